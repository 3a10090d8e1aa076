package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

// usage returns a process's resident megabytes, threads and open files.
func usage(pid int) (now [3]int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	for line := range strings.Lines(string(status)) {
		_, _ = fmt.Sscanf(line, "VmRSS: %d", &now[0])
		_, _ = fmt.Sscanf(line, "Threads: %d", &now[1])
	}
	files, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	return [3]int{now[0] >> 10, now[1], len(files)}
}

// goroutines ends a process in the way that makes it print them, and counts all but the runtime's.
func (w *world) goroutines(process *exec.Cmd) (n int) {
	w.must(process.Process.Signal(syscall.SIGQUIT))
	_ = process.Wait() // it ends with status 2
	dump, err := os.ReadFile(w.stderr.Name())
	w.must(err)
	w.has(string(dump), "SIGQUIT", "-DATA RACE")
	for stack := range strings.SplitSeq(string(dump), "\n\n") {
		if strings.HasPrefix(stack, "goroutine ") && !strings.Contains(stack, "created by runtime.") && !strings.HasPrefix(stack, "goroutine 0 ") {
			n++
		}
	}
	return n
}

func (w *world) keepStderr() {
	var err error
	w.stderr, err = os.Create(filepath.Join(w.TempDir(), "stderr"))
	w.must(err)
	w.Cleanup(func() { w.must(w.stderr.Close()) })
}

// staysFlat runs ten rounds, and compares what a process holds after the last with that after the third. Then it ends the process.
func (w *world) staysFlat(process *exec.Cmd, round func()) {
	w.Helper()
	var early, late [3]int
	for i := range 10 {
		round()
		if late = usage(process.Process.Pid); i == 2 {
			early = late
		}
	}
	goroutines := w.goroutines(process)
	w.Logf("MB, threads and files: %v, and then %v, with %d goroutines", early, late, goroutines)
	if !race && late[0] > early[0]+25 || late[2] > early[2]+12 || goroutines > 30 {
		w.Errorf("it grows from %v to %v, with %d goroutines", early, late, goroutines)
	}
}

func TestEditsAndFileEventsLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	w := newWorld(t, oneServer+"-- ws/.claude/commands/a.md --\nFix $0.\n")
	const file = "ws/.claude/commands/a.md"
	w.keepStderr()
	e, n := w.editor(), 0
	e.open(file)
	w.staysFlat(e.process, func() {
		for range 50 * *rounds {
			e.edit(file, "$0", "$1")
			e.awaitCode(file, "argument-off-by-one")
			n++
			w.write(fmt.Sprintf("ws/.claude/skills/s%d/SKILL.md", n), "Text.")
			w.must(os.RemoveAll(w.path(fmt.Sprint("ws/.claude/skills/s", n-3))))
			e.edit(file, "$1", "$0")
			e.awaitNo(file, "argument-off-by-one")
		}
	})
}

// A call that begins after a revocation has been acknowledged is refused, and every answer is its own call's.
func TestCallsAmidRevocations(t *testing.T) {
	t.Parallel()
	w := approved(t, "db", mock("plain"))
	w.keepStderr()
	g, db := w.gateway(), w.asset("db")
	var answers sync.Map
	var next, epoch, served atomic.Int64 // the epoch is odd while the server is revoked for certain
	next.Store(1000)
	go func() {
		for r := range g.replies {
			if waiting, ok := answers.LoadAndDelete(fmt.Sprint(r.ID)); ok {
				waiting.(chan reply) <- r
			}
		}
	}()
	var sending sync.Mutex
	call := func() {
		id, began, answer := next.Add(1), epoch.Load(), make(chan reply, 1)
		answers.Store(fmt.Sprint(float64(id)), answer)
		sending.Lock()
		g.send(object{"id": id, "method": "tools/call", "params": object{"name": "db__echo", "arguments": object{"text": fmt.Sprint("<", id, "!")}}})
		sending.Unlock()
		r := <-answer
		if result := string(r.Result); r.Error == nil && !strings.Contains(result, `"isError":true`) {
			if served.Add(1); !strings.Contains(result, fmt.Sprint(id, "!")) || began%2 == 1 && epoch.Load() == began {
				t.Errorf("call %d in epoch %d gets %s", id, began, result)
			}
		}
	}
	calls := func(n int) *sync.WaitGroup {
		var callers sync.WaitGroup
		for range 32 {
			callers.Go(func() {
				for range n {
					call()
				}
			})
		}
		return &callers
	}
	w.staysFlat(g.process, func() {
		calls(3 * *rounds).Wait()
		amid := calls(3)
		w.ok("revoke", db.ID)
		epoch.Add(1)
		calls(1).Wait()
		amid.Wait()
		epoch.Add(1)
		w.ok("approve", db.ID+"@"+db.Version)
	})
	if served.Load() < int64(32*3*10**rounds) {
		t.Errorf("only %d calls were served", served.Load())
	}
}
