// Package process starts every child of the sidecar, and sees to it that none
// outlives it, with its descendants, even if the sidecar is killed.
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

// grace is how long a child has between the request to stop and its end.
const grace = 500 * time.Millisecond

// A Spec says what to start. The child gets exactly Env.
type Spec struct {
	Dir   string
	Words []string
	Env   []string
	// Apart puts Stdin and Stdout on the descriptors that Channel names, so that
	// nothing which the program or its children print gets among its messages.
	Apart bool
}

// A Child is a running program, in a group of its own.
type Child struct {
	Stdin, Stdout *os.File
	// Done is closed once the program has exited and its group is ended.
	Done <-chan struct{}

	group  group
	stderr tail
	state  *os.ProcessState
}

// Start launches a program.
func Start(spec Spec) (*Child, error) {
	path, err := find(spec)
	if err != nil {
		return nil, err
	}
	inRead, inWrite, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer inRead.Close()
	outRead, outWrite, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, inWrite.Close())
	}
	defer outWrite.Close()
	done := make(chan struct{})
	c := &Child{Stdin: inWrite, Stdout: outRead, Done: done}
	cmd := &exec.Cmd{Path: path, Args: spec.Words, Dir: spec.Dir, Env: append([]string{}, spec.Env...), Stdin: inRead, Stdout: outWrite, Stderr: &c.stderr, WaitDelay: 50 * time.Millisecond}
	if spec.Apart && Channel[0] != "0" {
		cmd.Stdin, cmd.Stdout, cmd.ExtraFiles = nil, nil, []*os.File{inRead, outWrite}
	}
	if c.group, err = startGroup(cmd); err != nil {
		return nil, errors.Join(fmt.Errorf("it cannot be started: %s", document.Cause(err)), inWrite.Close(), outRead.Close())
	}
	go func() {
		_ = cmd.Wait() // the state says how it ended
		c.state = cmd.ProcessState
		c.group.end()
		close(done)
	}()
	return c, nil
}

// find looks on the child's own PATH, as its agent would.
func find(spec Spec) (string, error) {
	name, dirs := spec.Words[0], []string{spec.Dir}
	if !strings.ContainsAny(name, `/\`) {
		dirs = nil
		for _, pair := range spec.Env {
			if key, list, _ := strings.Cut(pair, "="); strings.EqualFold(key, "PATH") {
				dirs = filepath.SplitList(list)
			}
		}
	}
	for _, dir := range dirs {
		if path, err := exec.LookPath(place.Join(place.Join(spec.Dir, dir), name)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("the program %s is not on PATH, or cannot be executed", redact.Quote(filepath.Base(name)))
}

// Stop ends the child and its descendants, and waits for that.
func (c *Child) Stop() {
	_ = c.Stdin.Close() // it may be closed already
	c.group.ask()
	select {
	case <-c.Done:
	case <-time.After(grace):
		c.group.end()
		<-c.Done
	}
	_ = c.Stdout.Close() // likewise
}

// Close is Stop for a child that ends by itself at the end of its input. It gets a moment for that.
func (c *Child) Close() {
	_ = c.Stdin.Close() // it may be closed already
	select {
	case <-c.Done:
	case <-time.After(grace / 2):
	}
	c.Stop()
}

// Kill is Stop for a child that has had its time to end.
func (c *Child) Kill() {
	c.group.end()
	c.Stop()
}

// Exit says how the child ended. It is valid once Done is closed.
func (c *Child) Exit() string { return c.state.String() }

// Stderr returns the last that the child has written there.
func (c *Child) Stderr() string { return c.stderr.String() }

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

// A tail keeps the end of what is written to it.
type tail struct {
	mu           sync.Mutex
	text         []byte
	total, limit int64
	past         func()
}

// watch calls past once more than limit has been written.
func (t *tail) watch(limit int64, past func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.limit, t.past = limit, past
}

func (t *tail) Write(p []byte) (int, error) {
	const most = 16 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.text, t.total = append(t.text, p...), t.total+int64(len(p)); t.past != nil && t.total > t.limit {
		t.past()
	}
	t.text = t.text[max(len(t.text)-most, 0):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text)
}
