package process

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"time"

	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/fault"
)

// A Result is what a program that ran to its end has left.
type Result struct {
	Stdout, Stderr string // of the latter, only the end
	Status         int    // -1 after a signal
	Exit           string // the same in words
}

// Run runs a program to its end. Past its time or its limit of output, it is ended with its descendants.
func Run(ctx context.Context, spec Spec, input string, patience time.Duration, limit int64) (Result, error) {
	c, err := Start(spec)
	if err != nil {
		return Result{}, err
	}
	defer c.Stop()
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("it did not end within %v", patience))
	defer cancel()
	ctx, flooded := context.WithCancelCause(ctx)
	defer flooded(nil)
	tooMuch := fmt.Errorf("it printed more than the limit of %s", document.ByteCount(limit))
	c.stderr.watch(limit, func() { flooded(tooMuch) })
	defer context.AfterFunc(ctx, c.Stop)()
	go func() {
		_, _ = io.WriteString(c.Stdin, input) // it need not read its input
		_ = c.Stdin.Close()
	}()
	out, _ := io.ReadAll(io.LimitReader(c.Stdout, limit+1)) // it fails only once the child is stopped
	if int64(len(out)) > limit {
		return Result{}, tooMuch
	}
	if <-c.Done; ctx.Err() != nil {
		return Result{}, context.Cause(ctx)
	}
	return Result{string(out), c.Stderr(), c.state.ExitCode(), c.Exit()}, nil
}

// Shell returns a shell that reads no profile, with its flags before the command. PowerShell is never replaced by another.
func Shell(powerShell bool) ([]string, error) {
	choices := [][]string{{"/bin/bash", "--noprofile", "--norc", "-c"}, {"/bin/sh", "-c"}}
	if powerShell {
		choices = [][]string{{"pwsh", "-NoProfile", "-NonInteractive", "-Command"}, {"powershell", "-NoProfile", "-NonInteractive", "-Command"}}
	} else if runtime.GOOS == "windows" {
		choices = [][]string{{"bash", "--noprofile", "--norc", "-c"}}
	}
	for _, words := range choices {
		if path, err := exec.LookPath(words[0]); err == nil {
			return append([]string{path}, words[1:]...), nil
		}
	}
	return nil, fault.New(fault.Unsupported, "This needs the shell `%s`, which is not here.", choices[0][0])
}
