//go:build unix

package process

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// ReaperArgument makes this program the reaper, if it is the only argument.
const ReaperArgument = "__reap"

// Channel is the descriptors on which a child that is started Apart reads and writes.
var Channel = []string{"3", "4"}

// reaper returns the pipe to a second process of this program. The pipe closes
// however this one ends, and the reaper then ends the groups that it was told of.
var reaper = sync.OnceValues(func() (io.Writer, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat("/proc/self/exe"); err == nil {
		self = "/proc/self/exe" // an upgrade may have replaced the file
	}
	cmd := &exec.Cmd{Path: self, Args: []string{"obf-sidecar", ReaperArgument}, Dir: "/", Env: []string{}, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	return pipe, cmd.Start()
})

// Reap is the reaper's main function. Each line adds a group, or as a negative number removes it.
func Reap(in io.Reader) {
	signal.Ignore(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	groups := map[int]bool{}
	for lines := bufio.NewScanner(in); lines.Scan(); {
		if id, _ := strconv.Atoi(lines.Text()); id > 1 {
			groups[id] = true
		} else {
			delete(groups, -id)
		}
	}
	for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		for id := range groups {
			if syscall.Kill(-id, sig) != nil {
				delete(groups, id)
			}
		}
		if len(groups) > 0 && sig == syscall.SIGTERM {
			time.Sleep(grace)
		}
	}
}

type group struct {
	id    int
	pipe  io.Writer
	ended *atomic.Bool // its number may then be another's
}

func startGroup(cmd *exec.Cmd) (group, error) {
	pipe, err := reaper()
	if err != nil {
		return group{}, err
	}
	// A session of its own also keeps it from the user's terminal.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return group{}, err
	}
	g := group{cmd.Process.Pid, pipe, &atomic.Bool{}}
	if _, err := fmt.Fprintln(pipe, g.id); err != nil {
		g.end()
		return g, errors.Join(errors.New("the reaper is gone"), cmd.Wait())
	}
	return g, nil
}

func (g group) ask() {
	if !g.ended.Load() {
		_ = syscall.Kill(-g.id, syscall.SIGTERM) // it may just have ended
	}
}

func (g group) end() {
	if !g.ended.Swap(true) {
		_ = syscall.Kill(-g.id, syscall.SIGKILL) // likewise
		_, _ = fmt.Fprintln(g.pipe, -g.id)
	}
}
