package cli

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"obf-sidecar/sidecar"
	"obf-sidecar/sidecar/session"
	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/shell"
)

func sessionFlags(cmd *cobra.Command, options *session.Options) {
	cmd.Flags().StringVar(&options.Preset, "preset", "", "see only what the preset `NAME` has")
	cmd.Flags().StringVar(&options.Model, "model", "", "run the agents that ask for no model on the one with this `ID`")
}

// interruptible lets a command end what it has started, and log that, at the first interrupt.
func interruptible(cmd *cobra.Command) *cobra.Command {
	cmd.PreRun = func(cmd *cobra.Command, _ []string) {
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		context.AfterFunc(ctx, stop)
		cmd.SetContext(ctx)
	}
	return cmd
}

// verbatim prints text from a repository or a server: as it is for a program, and inert on a terminal.
func (a *app) verbatim(text string) {
	if term.IsTerminal(int(os.Stdout.Fd())) {
		text = redact.Lines(text)
	}
	a.printf("%s\n", text)
}

func (a *app) run() *cobra.Command {
	var args sidecar.RunArgs
	cmd := &cobra.Command{
		Use: "run NAME [ARGUMENT...]", Short: "Print the prompt of a command, or the answer of an agent", Args: cobra.MinimumNArgs(1),
		Example: "  obf-sidecar run fix-issue 123 | codex exec -\n  obf-sidecar run lint -- --fix\n  obf-sidecar run --agent reviewer 'Look at the last commit.'",
		RunE: func(cmd *cobra.Command, words []string) error {
			if args.ID, args.Arguments = words[0], strings.Join(words[1:], " "); args.Agent != "" {
				args.ID, args.Arguments = "", strings.Join(words, " ")
			} else if len(words) > 2 {
				args.Arguments = shell.Group(words[1:])
			}
			prompt, err := call(cmd, a, sidecar.Run, args)
			if err == nil && prompt.Plan != nil && a.interactive() && a.ask(prompt.Plan.Question().String()+"\n\n"+bold("Run it?")+" [y/N] ") == "y" {
				args.Plan = prompt.Plan.Digest
				prompt, err = call(cmd, a, sidecar.Run, args)
			}
			if err != nil {
				return err
			} else if prompt.Plan != nil {
				return fault.New(fault.ReviewRequired, "The arguments change what runs in the shell: %s. To confirm that, add --plan %s.", strings.Join(prompt.Plan.Commands, "; "), prompt.Plan.Digest)
			}
			return a.answer(prompt, func() { a.verbatim(prompt.Text) })
		},
	}
	cmd.Flags().StringVar(&args.Plan, "plan", "", "confirm the shell commands that have this `DIGEST`")
	cmd.Flags().StringVar(&args.Agent, "agent", "", "run the agent `NAME`, with all the words as its prompt")
	sessionFlags(cmd, &args.Options)
	return interruptible(cmd)
}

func (a *app) search() *cobra.Command {
	var args sidecar.SearchArgs
	cmd := &cobra.Command{
		Use: "search QUESTION...", Short: "Find the passages of this repository that answer a question", Args: cobra.MinimumNArgs(1),
		Example: "  obf-sidecar search where is the token refreshed\n  obf-sidecar search --regex --glob '*.go' 'func New\\w+'",
		RunE: run(a, sidecar.Search, func(words []string) (sidecar.SearchArgs, error) {
			args.Query.Query = strings.Join(words, " ")
			return args, nil
		}, func(p *sidecar.Passages) { a.verbatim(p.String()) }),
	}
	cmd.Flags().StringVar(&args.Path, "path", "", "only this `PATH`, from the project's root")
	cmd.Flags().StringVar(&args.Glob, "glob", "", "only the files that match `GLOB`")
	cmd.Flags().BoolVar(&args.Regex, "regex", false, "take the question as a regular expression")
	cmd.Flags().StringVar(&args.Preset, "preset", "", "with the settings of the preset `NAME`")
	return interruptible(cmd)
}

func (a *app) call() *cobra.Command {
	var options session.Options
	cmd := &cobra.Command{
		Use: "call TOOL [JSON]", Short: "Call a tool by the name that the gateway gives it", Args: cobra.RangeArgs(1, 2),
		Example: "  obf-sidecar call db__query '{\"sql\": \"select 1\"}'\n  obf-sidecar call skill",
		RunE: func(cmd *cobra.Command, words []string) error {
			args := sidecar.CallArgs{Tool: words[0], Arguments: jsontext.Value(strings.Join(words[1:], "")), Options: options}
			if len(words) > 1 && (!args.Arguments.IsValid() || args.Arguments.Kind() != '{') {
				return usage("the arguments are one JSON object")
			}
			answer, err := call(cmd, a, sidecar.Call, args)
			if err != nil {
				return err
			}
			var result struct {
				IsError bool
				Content []struct{ Type, Text string }
			}
			_ = json.Unmarshal(answer.Result, &result, json.MatchCaseInsensitiveNames(true), jsontext.AllowInvalidUTF8(true)) // of another shape, it is printed whole
			err = a.answer(answer, func() {
				if len(result.Content) == 0 || slices.ContainsFunc(result.Content, func(c struct{ Type, Text string }) bool { return c.Type != "text" }) {
					a.verbatim(string(answer.Result))
					return
				}
				for _, c := range result.Content {
					a.verbatim(c.Text)
				}
			})
			if err == nil && result.IsError {
				return errFindings
			}
			return err
		},
	}
	sessionFlags(cmd, &options)
	return interruptible(cmd)
}

func (a *app) testServer() *cobra.Command {
	return &cobra.Command{
		Use: "test-server ID", Aliases: []string{"retry"}, Short: "Start an approved server or script tool and list its tools, or try a failed one again", Args: cobra.ExactArgs(1),
		Example: "  obf-sidecar test-server db", ValidArgsFunction: a.completeAssets,
		RunE: run(a, sidecar.TestServer, func(words []string) (sidecar.ShowArgs, error) { return sidecar.ShowArgs{ID: words[0]}, nil }, func(c *sidecar.Catalog) { a.printf("%s\n", c) }),
	}
}

func (a *app) activity() *cobra.Command {
	var follow bool
	var args sidecar.ActivityArgs
	cmd := &cobra.Command{
		Use: "activity", Short: "Show what the gateways and commands of this project have done", Args: cobra.NoArgs, Example: "  obf-sidecar activity --follow",
		RunE: func(cmd *cobra.Command, _ []string) error {
			for shown := map[string]activity.Node{}; ; time.Sleep(250 * time.Millisecond) {
				page, err := call(cmd, a, sidecar.Activity, args)
				if err != nil {
					return err
				}
				before := shown
				shown = map[string]activity.Node{}
				for _, n := range page.Nodes {
					shown[n.Key] = n
				}
				page.Nodes = slices.DeleteFunc(page.Nodes, func(n activity.Node) bool {
					return before[n.Key].Updated == n.Updated && before[n.Key].State == n.State
				})
				if len(page.Nodes) > 0 || !follow {
					err = a.answer(page, func() {
						for _, n := range page.Nodes {
							a.printf("%s\n", sidecar.Line(n))
						}
					})
				}
				if err != nil || !follow || a.Flush() != nil {
					return err
				}
			}
		},
	}
	cmd.Flags().BoolVar(&follow, "follow", false, "go on, and print each change")
	cmd.Flags().IntVar(&args.Limit, "limit", 200, "show the newest `N`")
	cmd.Flags().StringVar(&args.Before, "before", "", "show those before the node with this `KEY`")
	return cmd
}
