package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"obf-sidecar/sidecar"
	"obf-sidecar/sidecar/lsp"
	"obf-sidecar/workspace"
	"obf-sidecar/workspace/fault"
)

// call runs an action on this machine, or on the host. Nothing falls back from the one to the other.
func call[A, R any](cmd *cobra.Command, a *app, action sidecar.Action[A, R], args A) (result R, err error) {
	if a.host == "" {
		if a.local == nil {
			env, err := a.env()
			if err != nil {
				return result, err
			}
			a.local = &sidecar.Host{Service: workspace.Start(cmd.Context(), a.Config(env)), Person: a.person()}
		}
		return action.Run(cmd.Context(), a.local, args)
	}
	if a.remote == nil {
		if err := a.dial(cmd.Context()); err != nil {
			return result, err
		}
	}
	return result, a.remote.Call(cmd.Context(), action.Name, args, &result)
}

func (a *app) dial(ctx context.Context) error {
	if a.dir != "" && !path.IsAbs(a.dir) && !strings.Contains(a.dir, `:\`) || a.home != "" {
		return usage("with --host, the folder is an absolute path on that machine, and --home belongs in the host's command")
	}
	child := exec.CommandContext(ctx, "sh", "-c", a.host)
	if runtime.GOOS == "windows" {
		child = exec.CommandContext(ctx, "cmd", "/C", a.host)
	}
	child.Stderr = os.Stderr
	in, err := child.StdinPipe()
	var out io.Reader
	if err == nil {
		out, err = child.StdoutPipe()
	}
	if err == nil {
		err = child.Start()
	}
	if err != nil {
		return fault.New(fault.Unavailable, "The host's command cannot be started: %v", err)
	}
	a.hangUp = func() { _ = errors.Join(in.Close(), child.Process.Kill()) } // its work is done either way
	a.remote, err = lsp.Dial(ctx, out, in, a.dir, a.person())
	return err
}

// run returns the body of a command that sends one action and prints its answer.
func run[A, R any](a *app, action sidecar.Action[A, R], args func([]string) (A, error), text func(R)) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, words []string) error {
		var value A
		if args != nil {
			var err error
			if value, err = args(words); err != nil {
				return err
			}
		}
		result, err := call(cmd, a, action, value)
		if err != nil {
			return err
		}
		return a.answer(result, func() { text(result) })
	}
}

func (a *app) answer(result any, text func()) error {
	if a.format == "json" {
		return a.json(result)
	}
	text()
	return nil
}
