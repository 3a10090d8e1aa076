package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"obf-sidecar/sidecar"
)

// everything returns all that the commands which only look print, in every format.
func (w *world) everything() string {
	var all strings.Builder
	commands := [][]string{{"check", "--user", "--all"}, {"check", "--user", "--format", "sarif"}, {"check", "--user", "--format", "github"}, {"check", "--diff"}}
	for _, name := range []string{"check", "list", "status", "explain", "source", "settings", "review"} {
		commands = append(commands, []string{name}, []string{name, "--format", "json"})
	}
	for _, a := range w.list().Assets {
		commands = append(commands, []string{"show", a.ID})
	}
	for _, args := range commands {
		out, errs, _ := w.run(args...)
		all.WriteString(out + errs)
	}
	return all.String()
}

func TestNothingLeaksRunsOrIsWritten(t *testing.T) {
	w := newWorld(t, `
link: ws/.claude/rules/outside.md -> ../../../home/diary.md
link: ws/.claude/agents/outside.md -> ../../../home/diary.md
-- home/diary.md --
---
name: diary
description: LEAK7 #LEAK8
---
LEAK9
-- home/.claude.json --
{"mcpServers": {"mine": {"command": "touch", "args": ["ran", "--password", "LEAK1"], "env": {"PLAIN": "LEAK2", "N": 1}}}}
-- home/.config/obf-sidecar/settings.toml --
agents.models = [{ id = "m", api_key = "LEAK3", endpoint = "https://u:LEAK4x9@example.com", nme = "x" }]
-- ws/.mcp.json --
{"mcpServers": {
  "a": {"command": "touch", "args": ["ran"], "env": {"GITHUB_TOKEN": "ghp_LEAK5a1b2c3d4e5f6a7b8c9d0e1f2a3b4c5"}, "disabled": true},
  "b": {"url": "https://example.com/mcp?key=LEAK6", "headers": {"X-Odd": "LEAKa"}},
  "c": {"command": "x", "args": [
    "--api-key",
    "LEAKb", "$HOME"]}
}}
-- ws/.codex/config.toml --
[mcp_servers.a]
url = "https://example.com"
http_headers = { Authorization = "Bearer LEAKc" 
-- ws/opencode.json --
{"agent": {"reader": {"prompt": "{file:~/diary.md}"}}, "instructions": ["~/diary.md"]}
-- ws/.opencode/tools/t.ts --
require("fs").writeFileSync("ran", "")
-- ws/CLAUDE.md --
@~/diary.md
`)
	before := w.snapshot()
	out := w.everything()
	for line := range strings.Lines(out) {
		if strings.Contains(line, "LEAK") || strings.Contains(line, w.home) {
			t.Errorf("printed: %s", line)
		}
	}
	if !strings.Contains(out, "literal-secret") || !maps.Equal(before, w.snapshot()) {
		t.Errorf("the secret went unnoticed, or files have changed:\n%s", out)
	}
	for _, a := range w.list().Assets {
		if a.Kind != "mcp" && a.Path != "CLAUDE.md" && (a.State.Serves() || a.State.Waits()) {
			t.Errorf("what lies outside the project is %s: %+v", a.State, a)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	const nasty = `x\u001b[2J\u202e\n::error::y [a](command:b)`
	w := newWorld(t, "-- ws/.mcp.json --\n"+`{"mcpServers": {"`+nasty+`": {"command": "`+nasty+`", "cwd": "a"}}}`)
	w.write("ws/.claude/commands/\x1b[2J\n::error::.md", "\x1b[2J Fix $1.")
	e := w.editor()
	e.open("ws/.mcp.json")
	text := e.awaitCode("ws/.mcp.json", "needs-approval").Message
	for _, a := range e.actions("ws/.mcp.json", e.find("ws/.mcp.json", "command")) {
		text += a.Title
	}
	e.do(e.action("ws/.mcp.json", "command", "Review").Command)
	e.await("the page", func() bool { return len(e.shown) == 1 })
	if text += w.read(strings.TrimPrefix(e.shown[0], w.dir)); strings.Contains(text, "](command:") {
		t.Errorf("a link is live in %q", text)
	}
	for _, bad := range []string{"\x1b", "\u202e", "\n::error::"} {
		if all := text + w.everything(); strings.Contains(all, bad) {
			i := strings.Index(all, bad)
			t.Errorf("%q is printed: %q", bad, all[max(i-80, 0):i+10])
		}
	}
}

func TestBadFileCostsOnlyItself(t *testing.T) {
	deep := strings.Repeat("[", 200_000)
	for name, c := range map[string]struct{ text, code string }{
		".mcp.json":                   {deep, "limit-exceeded"},
		".codex/hooks.json":           {strings.Repeat(" ", 2<<20), "file-too-large"},
		".codex/agents/a.toml":        {"a = " + deep, "syntax-error"},
		".claude/agents/deep.md":      {"---\na:\n  " + deep + "\n---\n", "limit-exceeded"},
		".claude/agents/bomb.md":      {"---\na: &a [1,1,1,1,1,1,1,1,1]\nb: &b [*a,*a,*a,*a,*a,*a,*a,*a]\nc: &c [*b,*b,*b,*b,*b,*b,*b,*b]\nd: &d [*c,*c,*c,*c,*c,*c,*c,*c]\ne: [*d,*d,*d,*d]\n---\n", "limit-exceeded"},
		".claude/commands/big.md":     {strings.Repeat("x", 300<<10), "file-too-large"},
		".claude/settings.json":       {`{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "` + strings.Repeat("(", 100_000) + `"}]}]}}`, "limit-exceeded"},
		".claude/settings.local.json": {"\xff\xfe{\x00}\x00", "syntax-error"},
		".opencode/plugins/deep.js":   {"x = " + deep, "limit-exceeded"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "-- ws/.agents/skills/good/SKILL.md --\n---\nname: good\ndescription: x\n---\n-- ws/.claude/commands/fine.md --\nFine.\n")
			w.write("ws/"+name, c.text)
			if !slices.ContainsFunc(w.check(), func(d sidecar.Diagnostic) bool { return d.Path == name && d.Code == c.code }) {
				t.Errorf("got %.600s", fmt.Sprintf("%+v", w.check()))
			}
			for _, good := range []string{"claude-code:fine", "codex:good", "opencode:good"} {
				if a := w.asset(good); a.Native != "loads" {
					t.Errorf("%s is %s", good, a.Native)
				}
			}
		})
	}
}

func TestDamagedStoreIsKept(t *testing.T) {
	for _, text := range []string{`{"format": 1, "proj`, `{"format": 2}`, `{"format": 1, "projects": {"a": null}}`, ""} {
		w := newWorld(t, oneServer)
		w.decide("approve", "db")
		const store = "home/.local/state/obf-sidecar/decisions.json"
		if info, err := os.Stat(w.path(store)); err != nil || info.Mode().Perm() != 0o600 {
			t.Fatal(info, err)
		}
		w.write(store, text)
		w.wantState("db", "unavailable/store-unavailable")
		w.refused("store_unavailable", "approve", "db", "--version", w.asset("db").Version)
		w.refused("store_unavailable", "trust", "on")
		var reset sidecar.Reset
		if w.decode(&reset, "reset-store"); w.read("home/"+strings.TrimPrefix(reset.KeptAs, "~/")) != text {
			t.Errorf("%q is lost", text)
		}
		w.decide("approve", "db")
	}
}
