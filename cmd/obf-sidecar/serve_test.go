package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

const oneServer = `
-- ws/.mcp.json --
{
  "mcpServers": {
    "db": {"command": "node", "args": ["db.js", "--read-only"], "env": {"LEVEL": "quiet"}}
  }
}
-- ws/db.js --
console.log(1)
`

func TestApproveByQuickFix(t *testing.T) {
	w := newWorld(t, oneServer)
	e := w.editor()
	e.now(func() {
		if first := e.statuses[0]; first.State != "scanning" || first.Counts != nil || len(e.diagnostics)+len(e.messages) > 0 {
			t.Errorf("a healthy project opens with %+v, %+v and %q", first, e.diagnostics, e.messages)
		}
	})
	e.open("ws/.mcp.json")
	d := e.awaitCode("ws/.mcp.json", "needs-approval")
	if d.Range != e.find("ws/.mcp.json", `"db"`) || !strings.Contains(d.Message, "node db.js --read-only") || !strings.Contains(d.Message, "LEVEL") || strings.Contains(d.Message, "quiet") {
		t.Errorf("got %+v", d)
	}
	approve := e.action("ws/.mcp.json", `"db"`, "Approve")

	e.edit("ws/.mcp.json", "\n}", "\n }")
	if code := e.execute(approve.Command); code != "unsaved_changes" {
		t.Errorf("approving a dirty buffer gives %q", code)
	}
	e.edit("ws/.mcp.json", "\n }", "\n}")
	e.do(approve.Command)
	e.awaitNo("ws/.mcp.json", "needs-approval")
	w.wantState("db", "available")

	e.edit("ws/.mcp.json", "--read-only", "--write")
	e.awaitCode("ws/.mcp.json", "approval-changed")
	w.wantState("db", "available") // unsaved text feeds diagnostics only
	e.save("ws/.mcp.json")
	if code := e.execute(approve.Command); code != "stale_version" {
		t.Errorf("the old action gives %q", code)
	}
	if slices.ContainsFunc(e.actions("ws/.mcp.json", d.Range), func(a action) bool { return a.Command.Command == "obf.approve" }) {
		t.Error("a change can be approved without its review")
	}

	e.do(e.action("ws/.mcp.json", `"db"`, "Review what has changed").Command)
	e.await("the page", func() bool { return len(e.shown) == 1 })
	page := strings.TrimPrefix(e.shown[0], w.dir)
	if info, err := os.Stat(e.shown[0]); err != nil || info.Mode().Perm() != 0o600 || !strings.Contains(w.read(page), "+Command:  node db.js --write") {
		t.Errorf("the page: %v, %v\n%s", info, err, w.read(page))
	}
	// An editor attaches another server, with no folder, to a file outside the project.
	other := w.spawn()
	other.call("initialize", object{"capabilities": object{}}, nil)
	other.open(page)
	other.do(other.action(page, "#", "Approve").Command)
	e.awaitNo("ws/.mcp.json", "approval-changed")

	e.do(e.action("ws/.mcp.json", `"db"`, "Turn safe mode on").Command)
	e.await("safe mode", func() bool { return e.status().SafeMode })
	w.wantState("db", "unavailable/safe-mode")
	e.do(e.action("ws/.mcp.json", `"db"`, "Turn safe mode off").Command)
	e.do(e.action("ws/.mcp.json", `"db"`, "Revoke").Command)
	e.do(e.action("ws/.mcp.json", `"db"`, "Reject").Command)
	w.wantState("db", "disabled/refused")
}

func TestDiagnosticsFollowTypingAndDisk(t *testing.T) {
	w := newWorld(t, oneServer+"-- ws/.codex/config.toml --\nmodel = 3\n")
	e := w.editor()
	e.awaitCode("ws/.codex/config.toml", "wrong-type") // never opened

	e.open("ws/.mcp.json")
	e.edit("ws/.mcp.json", `"quiet"`, `"😀", "PORT": 8080`)
	if d := e.awaitCode("ws/.mcp.json", "wrong-type"); d.Range != e.find("ws/.mcp.json", "8080") || d.Severity != 1 {
		t.Errorf("got %+v", d)
	}
	for i := range 300 {
		e.edit("ws/.mcp.json", fmt.Sprint(8080+i), fmt.Sprint(8081+i))
	}
	e.edit("ws/.mcp.json", "8380", `"8380"`)
	e.awaitNo("ws/.mcp.json", "wrong-type")
	e.edit("ws/.mcp.json", `"8380"`, "")
	e.awaitCode("ws/.mcp.json", "syntax-error")
	e.notify("textDocument/didClose", object{"textDocument": e.document("ws/.mcp.json")})
	e.await("no diagnostics for the closed file", func() bool { return len(e.diagnostics[w.path("ws/.mcp.json")]) == 0 })

	w.must(os.RemoveAll(w.path("ws/.codex")))
	e.awaitNo("ws/.codex/config.toml", "wrong-type")
	w.write("ws/.claude/agents/deep/new.md", "No front matter.\n")
	e.awaitCode("ws/.claude/agents/deep/new.md", "field-missing")

	e.open("ws/.claude/commands/unsaved.md")
	e.edit("ws/.claude/commands/unsaved.md", "", "Fix $1.\n")
	e.awaitCode("ws/.claude/commands/unsaved.md", "argument-off-by-one")

	w.write("ws/pkg/CLAUDE.md", "@gone.md\n")
	e.open("ws/pkg/CLAUDE.md")
	e.awaitCode("ws/pkg/CLAUDE.md", "import-missing")
}

func TestLinkTargetsAreWatched(t *testing.T) {
	w := newWorld(t, "link: home/.claude -> ../dotfiles/claude\n-- dotfiles/claude/settings.json --\n{}\n")
	e := w.editor()
	w.write("dotfiles/claude/settings.json", `{"model": 3}`)
	e.awaitCode("dotfiles/claude/settings.json", "wrong-type")
}

func TestLifecycle(t *testing.T) {
	e := newWorld(t, oneServer).spawn()
	if reply := e.request("textDocument/hover", object{}); reply.Error == nil || reply.Error.Code != -32002 {
		t.Errorf("before initialize: %+v", reply)
	}
	e.initialize("vscode-vfs://github/owner/repo")
	e.await("the status", func() bool { return e.status().State == "unsupported" })
	if code := e.execute(invocation{Command: "obf.list"}); code != "unsupported" {
		t.Errorf("a remote folder gives %q", code)
	}
	e.notify("$/unknown", object{})
	e.notify("textDocument/didChange", object{"textDocument": 3})
	if code := e.execute(invocation{Command: "obf.nothing"}); code != "invalid_request" {
		t.Errorf("an unknown command gives %q", code)
	}
	e.call("shutdown", nil, nil)
	e.notify("exit", nil)
	e.must(e.process.Wait())
}

func TestOversizedFrameEndsTheServer(t *testing.T) {
	cmd := newWorld(t, "").command(binary, "serve")
	cmd.Stdin = strings.NewReader("Content-Length: 900000000\r\n\r\n")
	if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), "limit of 128 MiB") {
		t.Errorf("got %v: %s", err, out)
	}
}

func TestReadOnly(t *testing.T) {
	w := newWorld(t, oneServer)
	e, db := w.editor("--read-only"), w.asset("db")
	for _, c := range []invocation{
		{Command: "obf.approve", Arguments: []object{{"id": db.ID, "version": db.Version}}},
		{Command: "obf.setSafeMode", Arguments: []object{{"enabled": true}}},
		{Command: "obf.setSetting", Arguments: []object{{"path": "policy.enabled", "value": "false"}}},
	} {
		if code := e.execute(c); code != "read_only" {
			t.Errorf("%s gives %q", c.Command, code)
		}
	}
	if e.now(func() {
		if !e.status().ReadOnly {
			t.Error("the status does not say so")
		}
	}); w.list().Revision != 0 {
		t.Error("something was written")
	}
}

func TestUnderstanding(t *testing.T) {
	w := newWorld(t, oneServer+`
-- home/.codex/config.toml --
project_doc_max_bytes = 10
-- home/.claude/commands/ship.md --
Mine.
-- ws/opencode.json --
{"share": "", }
-- ws/.codex/config.toml --
[mcp_servers.x]
command = "x"
st
-- ws/AGENTS.md --
Ten bytes, and then
more lines.
-- ws/CLAUDE.local.md --
See @notes.md.
-- ws/notes.md --
Notes.
-- ws/.claude/commands/ship.md --
---
context: f
---
Ours.
`)
	e := w.editor()
	for _, name := range []string{"AGENTS.md", "CLAUDE.local.md", ".mcp.json", "opencode.json", ".codex/config.toml", ".claude/commands/ship.md"} {
		e.open("ws/" + name)
	}
	e.await("the faded text", func() bool {
		return slices.ContainsFunc(e.diagnostics[w.path("ws/AGENTS.md")], func(d diagnostic) bool { return slices.Equal(d.Tags, []int{1}) && d.Range.End.Line == 2 })
	})

	w.write("ws/opencode.json", "{}")
	e.edit("ws/opencode.json", `"share": "", `, "")
	var lenses []struct{ Command invocation }
	e.at("codeLens", "ws/AGENTS.md", position{}, &lenses)
	if want := "Read by Codex and OpenCode · hidden from Claude Code by CLAUDE.local.md"; len(lenses) != 1 || lenses[0].Command.Title != want {
		t.Fatalf("the lens is %+v", lenses)
	}
	e.do(lenses[0].Command)
	e.await("the page", func() bool { return len(e.shown) == 1 })
	if page := w.read(strings.TrimPrefix(e.shown[0], w.dir)); !strings.Contains(page, "| `AGENTS.md` | shadowed [1] | loads 10 B | loads 32 B |") {
		t.Errorf("the page is\n%s", page)
	}

	var hover struct{ Contents struct{ Value string } }
	if e.at("hover", "ws/.mcp.json", e.find("ws/.mcp.json", "ommand").Start, &hover); !strings.Contains(hover.Contents.Value, "never split at spaces") {
		t.Errorf("the hover is %q", hover.Contents.Value)
	}
	if e.at("hover", "ws/.mcp.json", e.find("ws/.mcp.json", `db"`).Start, &hover); !strings.Contains(hover.Contents.Value, "needs-approval") {
		t.Errorf("the hover is %q", hover.Contents.Value)
	}

	e.edit("ws/opencode.json", "{}", `{"permission": {"bash": "`)
	for _, c := range []struct{ file, after, want, not string }{
		{"ws/opencode.json", `"bash": "`, "deny", "bash"},
		{"ws/opencode.json", `{"perm`, "instructions", "plugins"},
		{"ws/.mcp.json", `"db": {`, `"timeout"`, `"args"`},
		{"ws/.codex/config.toml", "\nst", "startup_timeout_sec", "model"},
		{"ws/.claude/commands/ship.md", "context: f", "fork", "model"},
		{"ws/.claude/commands/ship.md", "---\ncon", "argument-hint", "fork"},
		{"ws/.claude/commands/ship.md", "Ours", "", "model"},
	} {
		var list struct{ Items []struct{ TextEdit textEdit } }
		e.at("completion", c.file, e.find(c.file, c.after).End, &list)
		texts := []string{""}
		for _, item := range list.Items {
			texts = append(texts, item.TextEdit.NewText)
		}
		if !slices.Contains(texts, c.want) || slices.Contains(texts, c.not) {
			t.Errorf("after %q in %s: %q", c.after, c.file, texts)
		}
	}

	var links []struct{ Target string }
	if e.at("documentLink", "ws/CLAUDE.local.md", position{}, &links); len(links) != 1 || pathOf(links[0].Target) != w.path("ws/notes.md") {
		t.Errorf("the links are %+v", links)
	}
	for _, c := range [][3]string{{"ws/.mcp.json", "b.js", "ws/db.js"}, {"ws/.claude/commands/ship.md", "--", "home/.claude/commands/ship.md"}} {
		var to []struct{ URI string }
		if e.at("definition", c[0], e.find(c[0], c[1]).Start, &to); len(to) != 1 || pathOf(to[0].URI) != w.path(c[2]) {
			t.Errorf("%s in %s leads to %+v", c[1], c[0], to)
		}
	}
}

func TestCopyServer(t *testing.T) {
	w := newWorld(t, `
-- ws/.mcp.json --
{"mcpServers": {
  "db": {"command": "db", "args": ["a \"b\""], "env": {"TOKEN": "${TOKEN}", "LEVEL": "1"}},
  "web": {"type": "http", "url": "https://example.com", "headers": {"Authorization": "Bearer ${T}", "X-Id": "${ID}"}},
  "renamed": {"command": "x", "env": {"A": "${B}"}},
  "secret": {"command": "x", "env": {"API_KEY": "abc"}}
}}
-- ws/opencode.jsonc --
{
	// keep me
	"share": "manual",
}
`)
	e := w.editor()
	e.open("ws/.mcp.json")
	for _, name := range []string{"db", "web"} {
		for _, agent := range []string{"Codex", "OpenCode"} {
			e.apply(e.action("ws/.mcp.json", `"`+name+`"`, "Copy this server to "+agent))
			e.do(invocation{Command: "obf.refresh"})
		}
		// A faithful copy is a mirror.
		if a := w.asset(name); len(a.Mirrors) != 2 || a.State != "needs-approval" {
			t.Errorf("%+v\n%s\n%s", a, w.read("ws/.codex/config.toml"), w.read("ws/opencode.jsonc"))
		}
	}
	if !strings.Contains(w.read("ws/opencode.jsonc"), "keep me") {
		t.Error("a comment is lost")
	}
	for name, why := range map[string]string{"renamed": "no way to write the reference to `B`", "secret": "may be a secret"} {
		if a := e.action("ws/.mcp.json", `"`+name+`"`, "Copy this server to Codex"); a.Edit != nil || !strings.Contains(a.Disabled.Reason, why) {
			t.Errorf("%s: %+v", name, a)
		}
	}
	w.must(os.Remove(w.path("ws/.mcp.json")))
	e.open("ws/.codex/config.toml")
	e.do(invocation{Command: "obf.refresh"})
	e.apply(e.action("ws/.codex/config.toml", "web", "Copy this server to Claude Code"))
	if a := w.asset("claude-code:web"); len(a.Mirrors) != 2 || !json.Valid([]byte(w.read("ws/.mcp.json"))) {
		t.Errorf("%+v\n%s", a, w.read("ws/.mcp.json"))
	}
}
