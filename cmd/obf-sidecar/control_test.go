package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"obf-sidecar/sidecar"
)

func TestPull(t *testing.T) {
	need(t, "git")
	w := newWorld(t, `
-- ws/.mcp.json --
{"mcpServers": {
  "same": {"command": "same", "env": {"A": "1", "B": "2"}},
  "args": {"command": "args", "args": ["--token", "a1b2c3d4e5f6a7b8c9d0", "--safe"]},
  "script": {"command": "npm", "args": ["run", "serve"]}
}}
-- ws/package.json --
{"scripts": {"serve": "node serve.js data.json"}}
-- ws/serve.js --
one()
-- ws/data.json --
1
`)
	w.must(os.RemoveAll(w.path("ws/.git")))
	w.git("init", "-b", "main")
	w.git("add", ".")
	w.git("commit", "-m", "one")
	w.git("switch", "-c", "upstream")
	w.replace("ws/.mcp.json", `{"command": "same", "env": {"A": "1", "B": "2"}}`, "{\n \"env\": {\"B\": \"2\", \"A\": \"1\"},\n \"type\": \"stdio\", \"command\": \"same\"}")
	w.replace("ws/.mcp.json", "--safe", "--fast")
	w.write("ws/serve.js", "two()\n")
	w.git("commit", "-am", "two")
	w.git("switch", "main")
	for _, name := range []string{"same", "args", "script"} {
		w.decide("approve", name)
	}
	w.write("ws/data.json", "2\n")
	w.wantState("script", "available") // data is not code

	e := w.editor()
	w.git("switch", "upstream")
	e.await("the notice", func() bool { return len(e.messages) > 0 })
	e.awaitState("needs-approval", 2)
	w.wantState("same", "available")
	var detail sidecar.Detail
	if w.decode(&detail, "show", "args"); !strings.Contains(detail.Diff, "+Command:  args --token •••• --fast") {
		t.Errorf("the diff is\n%s", detail.Diff)
	}
	if w.decode(&detail, "show", "script"); !strings.Contains(detail.Diff, "+Covers:   serve.js") || strings.Contains(detail.Diff, "+Covers:   package.json") {
		t.Errorf("the diff is\n%s", detail.Diff)
	}
	w.git("switch", "main")
	e.awaitState("available", 3)
	e.now(func() {
		if len(e.messages) != 1 || !strings.HasPrefix(e.messages[0], "2 approved things have changed") {
			t.Errorf("the notices are %q", e.messages)
		}
	})

	w.git("worktree", "add", "../tree", "-b", "tree")
	w.git("clone", ".", "../clone")
	w.write("forged/.git", "gitdir: "+w.path("ws/.git/worktrees/tree")+"\n")
	w.write("forged/.mcp.json", w.read("ws/.mcp.json"))
	for dir, want := range map[string]string{"tree": "available", "clone": "needs-approval", "forged": "needs-approval"} {
		w.cwd = w.path(dir)
		w.wantState("same", want)
	}
}

const threeMirrors = `
-- ws/.mcp.json --
{"mcpServers": {"db": {"command": "db", "args": ["v1"], "env": {"T": "${T}"}}}}
-- ws/.codex/config.toml --
[mcp_servers.db]
command = "db"
args = ["v1"]
env_vars = ["T"]
-- ws/opencode.json --
{"mcp": {"db": {"type": "local", "command": ["db", "v1"], "environment": {"T": "{env:T}"}}}}
`

func TestMirrorsAndChoices(t *testing.T) {
	w := newWorld(t, threeMirrors)
	w.ok("approve", "db", "--version", w.asset("db").Version)
	for _, name := range []string{"claude-code:db", "codex:db", "opencode:db"} {
		w.wantState(name, "available")
	}

	w.replace("ws/opencode.json", "v1", "v2")
	w.wantState("codex:db", "conflict")
	if !slices.ContainsFunc(w.check(), func(d sidecar.Diagnostic) bool {
		return d.Code == "name-conflict" && d.Path == ".mcp.json" && strings.Contains(d.Message, "`opencode.json` (command)") && len(d.Related) == 1
	}) {
		t.Errorf("got %+v", w.check())
	}
	w.refused("ambiguous", "show", "db")
	drifted := w.asset("opencode:db")
	w.refused("conflict", "approve", drifted.ID, "--version", drifted.Version)

	e := w.editor()
	e.open("ws/.mcp.json")
	shown := e.action("ws/.mcp.json", `"db"`, "Choose and approve")
	w.replace("ws/opencode.json", "v2", "v3")
	if code := e.execute(shown.Command); code != "stale_version" {
		t.Errorf("a choice among rivals that have changed gives %q", code)
	}
	w.decide("choose", "opencode:db")
	w.wantState("opencode:db", "available")
	w.wantState("codex:db", "disabled/not-chosen")

	w.replace("ws/.mcp.json", "v1", "v4")
	w.wantState("opencode:db", "conflict/choose-again")
	w.replace("ws/.mcp.json", "v4", "v1")
	w.wantState("opencode:db", "available")

	w.must(os.Remove(w.path("ws/.mcp.json")))
	w.must(os.RemoveAll(w.path("ws/.codex")))
	w.wantState("opencode:db", "conflict/choose-again")
	w.decide("choose", "opencode:db")
	w.wantState("opencode:db", "available")
}

func TestThirtyConflictsInOneAction(t *testing.T) {
	w := newWorld(t, "")
	for i := range 30 {
		w.write(fmt.Sprintf("ws/.claude/commands/c%d.md", i), "One way.")
		w.write(fmt.Sprintf("ws/.opencode/commands/c%d.md", i), "Another.")
	}
	e := w.editor()
	e.open("ws/.claude/commands/c7.md")
	e.do(e.action("ws/.claude/commands/c7.md", "One", "Choose Claude Code's for all 30").Command)
	e.awaitState("applied", 30)
	if w.wantState("claude-code:c29", "applied"); w.list().Revision != 1 {
		t.Error("it took several writes")
	}
	for i := range 30 {
		w.write(fmt.Sprintf("ws/.opencode/commands/c%d.md", i), "A third.")
	}
	w.ok("choose", "--prefer", "opencode", "command")
	w.wantState("opencode:c29", "applied")
}

func TestAtomicSavesWithdrawNothing(t *testing.T) {
	w := newWorld(t, oneServer)
	w.decide("approve", "db")
	e := w.editor()
	for i := range 1000 {
		name := []string{"ws/.mcp.json", "ws/db.js"}[i%2]
		text := w.read(name)
		switch i % 3 {
		case 0: // Vim
			w.must(os.Rename(w.path(name), w.path(name+"~")))
			w.write(name, text)
			w.must(os.Remove(w.path(name + "~")))
		case 1: // VS Code
			w.write(name+".tmp", text)
			w.must(os.Rename(w.path(name+".tmp"), w.path(name)))
		case 2: // git
			w.must(os.Remove(w.path(name)))
			w.write(name, text)
		}
	}
	w.write("ws/.claude/agents/end.md", "The mark that all has been seen.")
	e.awaitCode("ws/.claude/agents/end.md", "field-missing")
	e.now(func() {
		if len(e.messages) > 0 || slices.ContainsFunc(e.statuses[1:], func(s status) bool { return s.Counts.States["available"] != 1 }) {
			t.Errorf("got %q and %+v", e.messages, e.statuses)
		}
	})
}

func TestLastGoodVersion(t *testing.T) {
	w := newWorld(t, oneServer+"-- home/.claude.json --\n"+`{"mcpServers": {"db": {"command": "mine"}}}`)
	whole := w.read("ws/.mcp.json")
	w.must(os.Remove(w.path("ws/.mcp.json")))
	w.decide("approve", "db")
	w.write("ws/.mcp.json", whole)
	w.decide("approve", "db")
	e := w.editor()
	breakIt := func() {
		w.write("ws/.mcp.json", whole)
		e.do(invocation{Command: "obf.refresh"})
		w.write("ws/.mcp.json", whole[:40])
		e.awaitState("previous-version", 1)
		e.awaitState("available", 0) // the user's own, lower one does not step in
	}
	breakIt()
	w.write("ws/db.js", "changed()")
	e.awaitState("previous-version", 0)
	e.awaitState("unavailable", 1)
	w.write("ws/db.js", "console.log(1)\n")

	breakIt()
	w.must(os.Remove(w.path("ws/.mcp.json")))
	e.awaitState("previous-version", 0)

	w.write("ws/.mcp.json", `{"mcpServers": {"db": {"command": 3}}}`)
	if i := slices.IndexFunc(w.list().Assets, func(a sidecar.Asset) bool { return a.Scope == "user" }); w.list().Assets[i].State != "unavailable" {
		t.Errorf("a broken entry uncovers %+v", w.list().Assets[i])
	}

	breakIt()
	w.ok("revoke", "db")
	e.awaitState("previous-version", 0)
}

func TestProcessesShareDecisions(t *testing.T) {
	w := newWorld(t, "")
	var entries []string
	for i := range 51 {
		entries = append(entries, fmt.Sprintf(`"s%d": {"command": "s%d"}`, i, i))
	}
	w.write("ws/.mcp.json", `{"mcpServers": {`+strings.Join(entries, ",\n")+`}}`)
	one, two := w.editor(), w.editor()
	one.open("ws/.mcp.json")
	two.open("ws/.mcp.json")
	stale, unrelated := two.action("ws/.mcp.json", `"s0"`, "Approve"), two.action("ws/.mcp.json", `"s1"`, "Approve")
	one.do(one.action("ws/.mcp.json", `"s0"`, "Reject").Command)
	two.awaitState("disabled", 1)
	if code := two.execute(stale.Command); code != "stale_revision" {
		t.Errorf("a stale approval gives %q", code)
	}
	two.do(unrelated.Command)

	var wg sync.WaitGroup
	for _, a := range w.list().Assets {
		if a.Name != "s1" {
			wg.Go(func() {
				if out, err := w.command(binary, "approve", a.ID, "--version", a.Version).CombinedOutput(); err != nil {
					t.Errorf("%v: %s", err, out)
				}
			})
		}
	}
	wg.Wait()
	one.awaitState("available", 51)
	two.await("every write", func() bool { return two.status().Revision == 52 })
}

func TestSuppressionAndNotices(t *testing.T) {
	w := newWorld(t, "-- home/.claude/commands/mine.md --\nMine.\n-- ws/.claude/commands/ours.md --\nOurs.\n-- other/.git/HEAD --\n")
	w.wantState("ours", "discovered/project-untrusted")
	e := w.editor()
	e.await("the notice", func() bool { return len(e.messages) == 1 && strings.Contains(e.messages[0], "`~/.claude/commands`") })
	if w.list().Revision != 0 {
		t.Error("a notice has advanced the revision")
	}
	e.open("ws/.claude/commands/ours.md")
	e.do(e.action("ws/.claude/commands/ours.md", "Ours", "Trust").Command)
	e.await("the second notice", func() bool { return len(e.messages) == 2 && strings.Contains(e.messages[1], "`.claude/commands`") })
	e.do(e.action("ws/.claude/commands/ours.md", "Ours", "Ask before").Command)
	w.wantState("ours", "needs-approval")
	e.do(e.action("ws/.claude/commands/ours.md", "Ours", "Stop using").Command)

	w.must(os.RemoveAll(w.path("ws/.claude")))
	e.awaitState("disabled", 0)
	w.write("ws/.claude/commands/new.md", "New.")
	e.awaitState("disabled", 1)
	w.ok("source", "disable", "mine")
	w.wantState("mine", "disabled/suppressed")

	w.cwd = w.path("other")
	elsewhere := w.editor()
	w.wantState("mine", "applied")
	w.ok("source", "disable", "~/.claude/commands", "--everywhere")
	elsewhere.awaitState("disabled", 1)
	elsewhere.now(func() {
		if len(elsewhere.messages) > 0 {
			t.Errorf("a user source is announced again: %q", elsewhere.messages)
		}
	})
}

func TestUserAssetEverywhere(t *testing.T) {
	w := newWorld(t, `-- home/.codex/config.toml --
[mcp_servers.db]
command = "db"
[projects."@WS@"]
trust_level = "trusted"
-- other/.git/HEAD --
`)
	w.decide("approve", "db", "--everywhere")
	w.write("ws/.codex/config.toml", "[mcp_servers.db]\nenv = { NODE_OPTIONS = \"--require ./x.js\" }\n")
	if a := w.asset("db"); a.Scope != "project" || a.State != "needs-approval" || !strings.Contains(w.ok("show", "db"), "NODE_OPTIONS = --require ./x.js") {
		t.Errorf("with a project's layer it is %+v", a)
	}
	w.cwd = w.path("other")
	w.wantState("db", "needs-approval")
	w.ok("trust", "on")
	w.wantState("db", "available")
}
