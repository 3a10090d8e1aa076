package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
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

// confine makes each later process a user's in a namespace of its own, in which 0 is root.
func (w *world) confine(user int) {
	w.attributes = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: user, HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: user, HostID: os.Getgid(), Size: 1}}}
	if err := w.command("true").Run(); err != nil {
		w.Skipf("there are no user namespaces: %v", err)
	}
}

func TestUnreadableFoldersAndAReadOnlyHome(t *testing.T) {
	t.Parallel()
	w := newWorld(t, oneServer+"-- ws/.claude/commands/good.md --\nGo.\n-- ws/.claude/agents/a.md --\n-- ws/.claude/skills/s/SKILL.md --\n-- ws/.codex/config.toml --\n-- ws/src/AGENTS.md --\n")
	if os.Getuid() == 0 {
		w.confine(1000) // nothing is closed to root
	}
	db := w.asset("db")
	chmod := func(mode os.FileMode, names ...string) {
		for _, name := range names {
			w.must(os.Chmod(w.path(name), mode))
		}
	}
	closed := []string{"ws/.claude/agents", "ws/.claude/skills/s", "ws/.codex", "ws/src"}
	chmod(0, closed...)
	chmod(0o500, stateDir)
	t.Cleanup(func() { chmod(0o700, append(closed, stateDir)...) })
	w.has(w.ok("check"), ".claude/agents:1:1: warning: This folder cannot be read: permission denied", ".claude/skills/s:1:1", ".codex:1:1")
	w.has(w.ok("list"), "good")
	_, message, _ := w.run("approve", db.ID+"@"+db.Version)
	w.has(message, "permission denied", "store_unavailable")
	w.wantState("claude-code:db", "needs-approval")

	e := w.editor()
	e.awaitCode("ws/.claude/agents", "file-unreadable")
	chmod(0o700, "ws/.claude/agents")
	e.awaitNo("ws/.claude/agents", "file-unreadable")
}

func TestWithoutWatchesItPolls(t *testing.T) {
	t.Parallel()
	for _, limit := range []string{"max_inotify_watches", "max_inotify_instances"} {
		w := newWorld(t, oneServer)
		w.confine(0)
		lower := "echo 0 > /proc/sys/user/" + limit // of that namespace alone
		if err := w.command("sh", "-c", lower).Run(); err != nil {
			t.Skipf("a namespace cannot set its own limits: %v", err)
		}
		e := w.attach(w.command("sh", "-c", lower+` && exec "$0" serve`, binary))
		e.initialize(uriOf(w.ws))
		e.await("the status to say so", func() bool { return strings.Contains(fmt.Sprint(e.status().Problems), "no more file watches") })
		w.write("ws/.mcp.json", "{,")
		e.awaitCode("ws/.mcp.json", "syntax-error")
	}
}
