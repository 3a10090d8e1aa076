package main

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"obf-sidecar/sidecar"
)

// everything returns all that the commands which only look print, in every format.
func (w *world) everything() string {
	var all strings.Builder
	commands := [][]string{{"check", "--user", "--all"}, {"check", "--user", "--format", "sarif"}, {"check", "--user", "--format", "github"}, {"check", "--diff"}}
	for _, name := range []string{"check", "list", "status", "explain", "source", "settings", "review", "models", "presets", "activity", "import mcp", "import hooks", "import config", "import list"} {
		commands = append(commands, strings.Fields(name), strings.Fields(name+" --format json"))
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

// everythingInAnEditor returns its menus, and what it says about each asset. Pages are left in the home.
func (w *world) everythingInAnEditor() string {
	var all strings.Builder
	e := w.editor()
	for _, c := range e.choices(object{}) {
		if all.WriteString(c.Title + "\n"); !sidecar.Changes(c.Command) {
			e.execute(invocation{Command: c.Command, Arguments: []object{c.Args}})
		}
	}
	for _, a := range w.list().Assets {
		if file := "ws/" + a.Path; a.Scope == "project" && w.exists(file) && !strings.Contains(a.Path, "outside") {
			e.open(file)
			for column := range 40 {
				var hover struct{ Contents struct{ Value string } }
				e.at("hover", file, position{a.Line - 1, column}, &hover)
				all.WriteString(hover.Contents.Value + "\n")
			}
			for _, action := range e.actions(file, span{End: position{Line: 99}}) {
				all.WriteString(action.Title + action.Disabled.Reason + "\n")
			}
		}
	}
	e.now(func() {
		for _, list := range e.diagnostics {
			for _, d := range list {
				all.WriteString(d.Message + "\n")
			}
		}
		all.WriteString(strings.Join(e.messages, "\n"))
	})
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
-- ws/.claude/settings.json --
{"env": {"ANY": "LEAKd"}, "hooks": {"Stop": [{"hooks": [
  {"type": "command", "command": "curl -H 'Authorization: Bearer LEAKe1234567890abcdef' https://me:LEAKf9x@example.com", "env": {"ANY": "LEAKp"}},
  {"type": "http", "url": "https://example.com/?token=LEAKg", "headers": {"X-Odd": "LEAKh"}}]}]}}
-- ws/.claude/agents/inline.md --
---
name: inline
description: Has ghp_LEAKia1b2c3d4e5f6a7b8c9d0e1f2a3b4c5 in it.
mcpServers:
  - own: {command: x, args: [--password, LEAKq], env: {ANY: LEAKj}}
---
Use ghp_LEAKka1b2c3d4e5f6a7b8c9d0e1f2a3b4c5.
-- home/.codex/config.toml --
model = "m"
model_provider = "p"
[model_providers.p]
name = "p"
base_url = "https://example.com/v1"
experimental_bearer_token = "LEAKl"
http_headers = { X = "LEAKm" }
-- home/.codex/agents/role.toml --
name = "o"
description = "A role."
developer_instructions = "Hi."
[mcp_servers.own]
command = "x"
env = { ANY = "LEAKu" }
[shell_environment_policy.set]
ANY = "LEAKv"
-- home/.config/opencode/opencode.json --
{"provider": {"p": {"options": {"baseURL": "https://example.com/v1", "apiKey": "LEAKn"}, "models": {"m": {}}}},
 "agent": {"o": {"prompt": "Hi.", "options": {"apiKey": "LEAKr", "headers": {"X": "LEAKs"}}, "token": "LEAKt"}},
 "mcp": {"r": {"type": "remote", "url": "https://example.com", "oauth": {"clientId": "c", "clientSecret": "LEAKo"}}}}
`)
	before := w.snapshot()
	out := w.everything() + w.everythingInAnEditor()
	w.must(filepath.WalkDir(w.path("home/.local"), func(path string, _ fs.DirEntry, err error) error {
		if text, _ := os.ReadFile(path); err == nil && !strings.HasSuffix(path, "connect.md") { // its entry has absolute paths
			out += string(text)
		}
		return err
	}))
	for line := range strings.Lines(out) {
		if strings.Contains(line, "LEAK") || strings.Contains(line, w.home) {
			t.Errorf("printed: %s", line)
		}
	}
	if !strings.Contains(out, "literal-secret") || !maps.Equal(before, w.snapshot()) {
		t.Errorf("the secret went unnoticed, or files have changed:\n%s", out)
	}
	for _, a := range w.list().Assets {
		if a.Kind != "mcp" && a.Path != "CLAUDE.md" && a.Name != "inline" && a.Name != "o" && (a.State.Serves() || a.State.Waits()) {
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
	inEditor := w.everythingInAnEditor()
	all := text + inEditor + w.everything()
	w.has(inEditor, "-](command:")
	for _, bad := range []string{"\x1b", "\u202e", "\n::error::"} {
		if strings.Contains(all, bad) {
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
