package main

import (
	"os"
	"strings"
	"testing"
)

const texts = `
link: ws/.claude/skills/stolen/SKILL.md -> @HOME@/private/SKILL.md
link: ws/.claude/skills/review/key.md -> @HOME@/private/SKILL.md
link: ws/.claude/rules/stolen.md -> @HOME@/private/SKILL.md
link: ws/.claude/commands/taken.md -> @HOME@/private/SKILL.md
link: ws/outside.txt -> @HOME@/private/SKILL.md
-- home/private/SKILL.md --
---
name: stolen
description: PRIVATE
---
PRIVATE
-- home/.claude/CLAUDE.md --
My own rule.
-- ws/CLAUDE.md --
The project's rule.
-- ws/.claude/rules/go.md --
---
paths: ["**/*.go"]
---
Run gofmt.
-- ws/.claude/skills/review/SKILL.md --
---
name: review
description: Reviews a change.
---
Read the diff.
-- ws/.claude/skills/review/notes.md --
Look at the tests.
-- ws/.claude/commands/second.md --
First $0, then $1.
-- ws/.opencode/commands/first.md --
First $1, then $2.
-- ws/.claude/commands/attach.md --
Read @notes.txt and ask @nobody.
-- ws/.claude/commands/leak.md --
Read @outside.txt
-- ws/.claude/commands/state.md --
---
allowed-tools: Bash
---
State: !` + "`echo out; echo noise >&2`" + ` for $ARGUMENTS
-- ws/.opencode/commands/say.md --
Said: !` + "`echo $1 | tee said`" + `
-- ws/notes.txt --
Notes with !` + "`touch injected`" + ` and @CLAUDE.md
`

func TestSkillsAndInstructionsAreServed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, texts)
	c := w.gateway("--for", "codex")
	w.has(c.call("instructions", object{}), "My own rule.", "-The project's rule.")
	w.has(c.call("skill", object{"name": "review"}), `"isError":true`)
	w.ok("trust", "on")
	rules := c.call("instructions", object{})
	if w.has(rules, "The project's rule.", "-gofmt", "-PRIVATE"); strings.Index(rules, "My own") > strings.Index(rules, "The project's") {
		t.Errorf("the user's come first: %s", rules)
	}
	w.has(c.call("instructions", object{"path": "src/a.go"}), "Run gofmt.")
	w.has(c.call("instructions", object{"path": "src/b.go"}), "-Run gofmt.")
	w.has(c.request("tools/list", object{}), "review: Reviews a change.", "-PRIVATE")
	w.has(c.call("skill", object{"name": "review"}), "Read the diff.", "notes.md")
	w.has(c.call("skill", object{"name": "review", "file": "notes.md"}), "Look at the tests.")
	for _, arguments := range []object{{"name": "stolen"}, {"name": "review", "file": "key.md"}, {"name": "review", "file": "../../../CLAUDE.md"}, {"name": "review", "file": w.path("home/private/SKILL.md")}} {
		w.has(c.call("skill", arguments), `"isError":true`, "-PRIVATE")
	}
	w.has(w.gateway("--for", "claude-code").request("tools/list", object{}), `"command"`, "first", "-second", `-"skill"`, `-"instructions"`)
}

func TestOneSkillOfANameIsServedAndNoneInPart(t *testing.T) {
	t.Parallel()
	w := emptyWorld(t, "ws")
	roots := []string{"ws/.claude", "ws/.codex", "ws/.cursor", "ws/.opencode", "ws/.agents", "home/.codex"}
	for _, root := range roots {
		w.write(root+"/skills/s/SKILL.md", "---\nname: s\ndescription: Does.\n---\nFrom "+root+".\n")
	}
	w.write("ws/.claude/skills/forks/SKILL.md", "---\ndescription: Forks.\ncontext: fork\n---\nText.\n")
	w.write("ws/.claude/skills/manual/SKILL.md", "---\ndescription: Deploys.\ndisable-model-invocation: true\n---\nText.\n")
	w.ok("trust", "on")
	c := w.gateway()
	w.has(c.request("tools/list", object{}), "s: Does.", "-forks", "-manual")
	w.has(c.call("skill", object{"name": "forks"}), "limited", "-Text.")
	w.has(c.call("skill", object{"name": "manual"}), "Only the user", "-Text.")
	for _, root := range roots {
		w.has(c.call("skill", object{"name": "s"}), "From "+root+".")
		w.must(os.RemoveAll(w.path(root + "/skills/s")))
	}
	// Claude Code prefers the personal one, but the project's is OpenCode's too.
	for _, root := range []string{"ws/.claude", "home/.claude"} {
		w.write(root+"/skills/s/SKILL.md", "---\nname: s\ndescription: Does.\n---\nFrom "+root+".\n")
	}
	w.has(c.call("skill", object{"name": "s"}), "From ws/.claude.")
}

func TestCommandsExpandAsInTheirOwnAgent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, texts)
	w.ok("trust", "on")
	w.has(w.ok("run", "second", "a b", "c"), "First a b, then c.")
	w.has(w.ok("run", "first", "a", "b", "c"), "First a, then b c.")
	w.has(w.ok("run", "attach"), "Notes with", "@nobody", "-The project's rule.")
	w.refused("unsupported", "run", "leak")
	w.refused("review_required", "run", "state")
	w.decide("approve", "state")
	w.decide("approve", "say")
	w.has(w.ok("run", "state", "!`touch injected` @notes.txt"), "State: out for !`touch injected` @notes.txt", "-noise", "-Notes with")

	c := w.gateway()
	w.has(c.request("prompts/list", object{}), `"second"`, `"first"`, `-"attach"`, `-"state"`, `-"say"`, "-PRIVATE")
	w.has(c.request("prompts/get", object{"name": "second", "arguments": object{"arg1": "a b", "arg2": "c"}}), "First a b, then c.")
	for _, name := range []string{"attach", "state", "say", "taken", "second", "!`id`"} {
		w.has(c.request("prompts/get", object{"name": name, "arguments": object{"arg1": "!`id`"}}), "refuses", "-`", "-@", "-PRIVATE")
	}

	// Arguments that change a command need a yes each time.
	say := object{"name": "say", "arguments": "word"}
	answer := func(a object) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.answer = a
	}
	for _, no := range []object{{"action": "cancel"}, {"action": "accept"}, {"action": "accept", "content": object{"run": false}}} {
		answer(no)
		w.has(c.call("command", say), "review_required")
	}
	var asked struct{ Error struct{ Detail string } }
	w.decode(&asked, "run", "say", "word")
	_, digest, _ := strings.Cut(strings.TrimSuffix(asked.Error.Detail, "."), "--plan ")
	if w.refused("review_required", "run", "say", "other", "--plan", digest); w.exists("ws/said") || w.exists("ws/injected") {
		t.Fatal("a command ran unasked")
	}
	w.has(w.ok("run", "say", "word", "--plan", digest), "Said: word")
	answer(object{"action": "accept", "content": object{"run": true}})
	w.has(c.call("command", say), "Said: word")
	w.has(c.heard("elicitation/create")[0], "echo word | tee said")
	w.ok("safe-mode", "on")
	w.has(c.call("command", object{"name": "state"}), `"isError":true`)
}

func TestTextIsServedTheSameHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	served := func(save func(string) string) string {
		w := emptyWorld(t, "my café")
		for name, text := range map[string]string{
			"CLAUDE.md":                   "One rule.\n@more.md\n",
			"more.md":                     "Another.\n",
			".opencode/commands/go.md":    "---\ndescription: Goes.\n---\nGo to $1\nwith @more.md\nand !`echo a`\n",
			".claude/commands/fence.md":   "---\nallowed-tools: Bash\n---\n```!\necho a\necho b\n```\n",
			".opencode/skills/s/SKILL.md": "---\nname: s\ndescription: Does.\n---\nDo it.\n",
		} {
			w.write("ws/"+name, save(text))
		}
		w.decide("approve", "go")
		w.decide("approve", "fence")
		c := w.gateway("--for", "codex")
		return c.call("instructions", object{}) + c.call("skill", object{"name": "s"}) + c.call("command", object{"name": "go", "arguments": "日本"}) + c.call("command", object{"name": "fence"})
	}
	want := served(func(text string) string { return text })
	emptyWorld(t, "ws").has(want, "Another.", "Do it.", "Go to 日本", `a\nb`, "-isError")
	for name, save := range map[string]func(string) string{
		"CRLF": func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"BOM":  func(text string) string { return "\uFEFF" + text },
	} {
		if got := served(save); got != want {
			t.Errorf("with %s:\n%s\nwant\n%s", name, got, want)
		}
	}
}

func TestRequestsThatArePipedInAreAllAnswered(t *testing.T) {
	t.Parallel()
	w := newWorld(t, texts)
	w.ok("trust", "on")
	cmd := w.command(binary, "gateway")
	cmd.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"claude-code","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
not a message
{"jsonrpc":"2.0","id":2,"method":"tools/list"}
{"jsonrpc":"2.0","id":3,"method":"prompts/list"}
{"jsonrpc":"2.0","id":4,"method":"no/such"}`)
	out, err := cmd.Output()
	w.must(err)
	w.has(string(out), `"id":1,"result"`, `"id":2,"result"`, `"id":3,"result"`, `"id":4,"error"`, `"first"`, "-second")
}

func TestAProjectCannotPointOutsideItself(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `
env: HIDDEN=PRIVATE
link: ws/.claude/skills/folder -> @HOME@/private/s
link: ws/AGENTS.md -> @HOME@/private/note.md
link: ws/docs -> @HOME@/private
-- home/private/note.md --
PRIVATE
@@WS@/inside.md
-- home/private/s/SKILL.md --
---
name: s
description: PRIVATE
---
PRIVATE
-- ws/inside.md --
Inside.
-- ws/CLAUDE.md --
Ours. @~/private/note.md @../home/private/note.md @docs/note.md
-- ws/opencode.json --
{"instructions": ["~/private/note.md", "../home/private/*.md", "docs/*.md"], "skills": {"paths": ["~/private"]},
 "command": {"a": {"template": "{file:~/private/note.md}"}, "b": {"template": "{env:HIDDEN}", "description": "{env:HIDDEN}"}}}
-- ws/.codex/config.toml --
model_instructions_file = "@HOME@/private/note.md"
`)
	w.ok("trust", "on")
	c := w.gateway()
	seen := c.request("tools/list", object{}) + c.request("prompts/list", object{}) + c.call("instructions", object{"path": "docs/x"})
	for _, name := range []string{"s", "folder", "a", "b"} {
		seen += c.call("skill", object{"name": name}) + c.call("command", object{"name": name}) + c.request("prompts/get", object{"name": name})
	}
	w.has(seen, "Ours.", "-PRIVATE")
}
