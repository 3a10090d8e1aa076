// Package cli is the command line. Each command sends one action to a service,
// here or on another machine, and prints the answer.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"obf-sidecar/owners/process"
	"obf-sidecar/sidecar"
	"obf-sidecar/sidecar/lsp"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

// An app is one run of the program.
type app struct {
	sidecar.Parts
	*printer
	dir, home, host, format string

	local  *sidecar.Host
	remote *lsp.Remote
	hangUp func()
}

// errFindings ends a command with status 1, when all has been said.
var errFindings = errors.New("there are findings")

// A usageError ends a command with status 2.
type usageError struct{ error }

func usage(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Main runs the program, and returns its exit status.
func Main(parts sidecar.Parts) int {
	if len(os.Args) == 2 && os.Args[1] == process.ReaperArgument {
		process.Reap(os.Stdin)
		return 0
	}
	a := &app{Parts: parts, printer: newPrinter(os.Stdout), hangUp: func() {}}
	// A scan makes much garbage and keeps little, so collecting it less often is cheap.
	debug.SetGCPercent(300)
	debug.SetMemoryLimit(200 << 20) // soft: near it, that no longer holds
	root := a.root()
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if formats := append([]string{"text", "json"}, strings.Fields(cmd.Annotations["formats"])...); !slices.Contains(formats, a.format) {
			return fmt.Errorf("--format takes one of: %s", strings.Join(formats, ", "))
		}
		started = true
		return nil
	}
	cmd, err := root.ExecuteContextC(context.Background())
	a.hangUp()
	status := 1
	switch _, misused := errors.AsType[usageError](err); {
	case err == nil:
		status = 0
	case errors.Is(err, errFindings):
	case misused || !started:
		status = 2
		if a.format == "json" {
			a.fail(fault.New(fault.InvalidRequest, "%v", err))
		} else {
			fmt.Fprintf(os.Stderr, "obf-sidecar: %s\nSee `%s --help`.\n", redact.Lines(err.Error()), cmd.CommandPath())
		}
	case errors.Is(err, context.Canceled):
		a.fail(fault.New(fault.Failed, "It was interrupted."))
	default:
		a.fail(fault.From(err))
	}
	if a.Flush() != nil {
		return max(status, 1)
	}
	return status
}

func (a *app) fail(e *fault.Error) {
	if a.format == "json" {
		_ = a.json(map[string]any{"schemaVersion": sidecar.SchemaVersion, "error": e}) // the exit status says it too
	} else if a.Flush() == nil {
		fmt.Fprintf(os.Stderr, "obf-sidecar: %s (%s)\n", redact.Inert(e.Detail), e.Code)
	}
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "obf-sidecar",
		Short: "See what Claude Code, Codex and OpenCode really load, and approve what runs",
		Example: `  obf-sidecar check          what is broken in this project
  obf-sidecar explain        what each agent loads here, and why
  obf-sidecar review         go through what awaits your decision
  obf-sidecar demo           try all that on a sample`,
		Version:       sidecar.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	flags := root.PersistentFlags()
	flags.StringVarP(&a.dir, "directory", "C", "", "work as if started in `DIR`")
	flags.StringVar(&a.format, "format", "text", "text or json")
	flags.StringVar(&a.home, "home", "", "take `DIR` as the home, and ignore the variables that move its folders")
	flags.StringVar(&a.host, "host", "", "use the sidecar that `COMMAND` starts, such as 'ssh box obf-sidecar serve'")
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Look:", []*cobra.Command{a.check(), a.explain(), a.status(), a.list(), a.show(), a.models(), a.presets()}},
		{"Decide:", append(a.decisions(), a.review(), a.bind(), a.trust(), a.source(), a.safeMode())},
		{"Use:", []*cobra.Command{a.run(), a.call(), a.search(), a.testServer(), a.activity()}},
		{"Set up:", []*cobra.Command{a.serve(), a.gateway(), a.connect(), a.imports(), a.settings(), a.resetStore(), a.demo()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	return root
}

func (a *app) env() (*place.Env, error) {
	environ := os.Environ()
	if a.home != "" {
		// Only a few variables are kept, because adapters know others that lead back to the real home.
		environ = slices.DeleteFunc(environ, func(pair string) bool {
			name, _, _ := strings.Cut(pair, "=")
			return strings.HasPrefix(name, "XDG_") || strings.Contains(name, "CONFIG") || strings.HasSuffix(name, "HOME") || strings.HasSuffix(name, "APPDATA")
		})
		environ = append(environ, "HOME="+place.Real(a.home), "USERPROFILE="+place.Real(a.home))
	}
	dir := a.dir
	if dir == "" {
		dir = "."
	}
	env, err := place.New(dir, environ)
	if err != nil {
		return nil, usageError{err}
	}
	return env, nil
}
