// Package process starts every child of the sidecar, and sees to it that none
// outlives it, with its descendants, even if the sidecar is killed.
package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"obf-sidecar/workspace/document"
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
