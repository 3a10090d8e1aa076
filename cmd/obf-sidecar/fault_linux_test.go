package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"obf-sidecar/sidecar"
)

var rounds = flag.Int("rounds", 1, "how many times as long the tests of kills and load go on")

const stateDir = "home/.local/state/obf-sidecar/"

// A write that has been acknowledged stays, and one that is killed is whole or absent.
func TestKillsLoseNothing(t *testing.T) {
	t.Parallel()
	w, random := emptyWorld(t, "ws"), rand.New(rand.NewPCG(7, 8))
	w.servers("db", `{"command": "db"}`, "docs", `{"command": "docs"}`)
	w.write(settingsFile, "# mine\n")
	db := w.asset("db")
	for _, c := range []struct {
		on, off []string
		isOn    func() bool
	}{
		{[]string{"approve", db.ID + "@" + db.Version}, []string{"revoke", db.ID}, func() bool { return w.asset("claude-code:db").State == "available" }},
		{[]string{"settings", "set", "search.max_matches", "7"}, []string{"settings", "clear", "search.max_matches"}, func() bool { return strings.Contains(w.read(settingsFile), "= 7") }},
		{[]string{"import", "mcp", "--apply", "--candidate", "docs"}, []string{"import", "undo", "mcp"}, func() bool {
			var l sidecar.Copies
			w.decode(&l, "import", "list")
			return len(l.Copies) == 1
		}},
	} {
		start := time.Now()
		w.ok(c.on...)
		whole, on := time.Since(start), true
		for killed := 0; killed < 10**rounds; {
			cmd := w.command(binary, map[bool][]string{true: c.off, false: c.on}[on]...)
			w.must(cmd.Start())
			kill := time.AfterFunc(time.Duration(random.Int64N(int64(whole*3/2))), func() { _ = cmd.Process.Kill() }) // it may have ended
			err := cmd.Wait()
			kill.Stop()
			was := on
			if on = c.isOn(); err == nil && on == was || cmd.ProcessState.ExitCode() > 0 {
				t.Fatalf("%v: %v, and it is %v", cmd.Args, err, on)
			} else if err != nil {
				killed++
			}
			if l := w.list(); l.Problems != nil || !strings.HasPrefix(w.read(settingsFile), "# mine\n") {
				t.Fatal(l.Problems, w.read(settingsFile))
			}
		}
		if !on {
			w.ok(c.on...)
		}
	}
	w.wantState("claude-code:db", "available") // through all the kills of the other writes
}

func TestWhatCannotBeStoredApprovesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, oneServer)
	w.write(settingsFile, "# mine\n")
	w.ok("trust", "on")
	w.write("ws/CLAUDE.md", "Text.")
	db, before := w.asset("db"), w.snapshot()
	// With no room for a byte, a write fails as it does on a full disk.
	for _, args := range [][]string{{"approve", db.ID + "@" + db.Version}, {"settings", "set", "search.max_matches", "7"}, {"import", "config", "--apply"}, {"safe-mode", "on"}} {
		out, err := w.command("sh", append([]string{"-c", `ulimit -f 0 && exec "$@"`, "sh", binary}, args...)...).CombinedOutput()
		if w.has(string(out), "file too large", "store_unavailable", "-"+w.home); err == nil {
			t.Errorf("%v succeeds", args)
		}
		w.wantState("claude-code:db", "needs-approval")
		w.wantFiles(before)
	}

	w.decide("approve", "db")
	key := w.read(stateDir + "key")
	w.must(os.Remove(w.path(stateDir + "key")))
	for range 2 { // the first look makes another key
		w.has(w.ok("show", "db"), "is lost", "reset-store", "unavailable", "-has changed")
	}
	w.write(stateDir+"key", key)
	w.wantState("db", "available")

	// A file in the place of the folder stops root too.
	w.must(os.RemoveAll(w.path("home/.local")))
	w.write("home/.local", "")
	_, errs, status := w.run("approve", db.ID+"@"+w.asset("db").Version)
	if w.has(errs, ".local/state/obf-sidecar"); status != 1 || w.asset("db").State.Serves() {
		t.Error(status, w.asset("db").State)
	}
}

// What the first release stores has to open, whole, in every later one. Never regenerate the sample.
func TestTheFirstFormatsOpen(t *testing.T) {
	t.Parallel()
	archive, err := txtar.ParseFile("testdata/formats/1.txtar")
	if err != nil {
		t.Fatal(err)
	}
	w := emptyWorld(t, "ws")
	place := strings.NewReplacer("@PROJECT@", w.place().Project, "@WS@", w.ws, "@HOME@", w.home)
	for _, f := range archive.Files {
		if text := place.Replace(string(f.Data)); f.Name == stateDir+"key" {
			w.write(f.Name, strings.TrimSpace(text))
		} else {
			w.write(place.Replace(f.Name), text)
		}
	}
	for line := range strings.Lines(string(archive.Comment)) {
		command, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		w.has(strings.Join(strings.Fields(w.ok(strings.Fields(command)...)), " "), want)
	}
}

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

// staysFlat runs ten rounds, and compares what a process holds after the last with that after the third.
func staysFlat(t *testing.T, pid int, round func()) {
	t.Helper()
	var early, late [3]int
	for i := range 10 {
		round()
		if late = usage(pid); i == 2 {
			early = late
		}
	}
	t.Logf("MB, threads and files: %v, and then %v", early, late)
	if !race && late[0] > early[0]+25 || late[2] > early[2]+12 {
		t.Errorf("it grows from %v to %v", early, late)
	}
}

func TestEditsAndFileEventsLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	w := newWorld(t, oneServer+"-- ws/.claude/commands/a.md --\nFix $0.\n")
	const file = "ws/.claude/commands/a.md"
	e, n := w.editor(), 0
	e.open(file)
	staysFlat(t, e.process.Process.Pid, func() {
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
	staysFlat(t, g.process.Process.Pid, func() {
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
