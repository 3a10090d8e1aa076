package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const guardFile = "ws/.claude/hooks/guard.sh"

const guarded = `
-- ws/.claude/settings.json --
{"hooks": {"PreToolUse": [{"matcher": "mcp__.*__echo", "hooks": [{"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/.claude/hooks/guard.sh"}]}]}}
-- ` + guardFile + ` --
#!/bin/sh
. "$(dirname "$0")/lib/say.sh"
case $(cat) in *forbidden*) say; exit 2;; esac
-- ws/.claude/hooks/lib/say.sh --
say() { echo "Not that word." >&2; }
`

func (w *world) importHooks() {
	w.Helper()
	if p := w.plan("hooks", "--apply", "--fingerprint", w.plan("hooks").Fingerprint); p.Outcome != "applied" {
		w.Fatalf("%s:%s", p.Outcome, outline(p))
	}
}

// hooks declares handlers for an agent. Each is an event, a matcher, a command, and more of its fields.
func (w *world) hooks(file string, handlers ...[4]string) {
	events := map[string][]json.RawMessage{}
	for _, h := range handlers {
		command, _ := json.Marshal(h[2]) // a string
		events[h[0]] = append(events[h[0]], fmt.Appendf(nil, `{"matcher": %q, "hooks": [{"type": "command", "command": %s%s}]}`, h[1], command, h[3]))
	}
	text, err := json.Marshal(object{"hooks": events})
	w.must(err)
	w.write(file, string(text))
}

const claudeHooks, codexHooks = "ws/.claude/settings.json", "ws/.codex/hooks.json"

var forbidden = object{"text": "forbidden"}

func TestAnImportedGuard(t *testing.T) {
	t.Parallel()
	w := emptyWorld(t, "it's é")
	w.servers("db", mock("plain"))
	w.decide("approve", "db")
	w.unpack(guarded)
	c := w.gateway("--for", "codex")
	w.has(c.call("db__echo", forbidden), "echo says")
	w.refused("review_required", "import", "hooks", "--apply")
	w.has(w.ok("import", "hooks"), `Command: "$CLAUDE_PROJECT_DIR"/.claude/hooks/guard.sh`, "Copied:  .claude/hooks/lib/say.sh", "Not that word.")
	w.importHooks()
	blocks := func(reason string) {
		t.Helper()
		w.has(c.call("db__echo", forbidden), "A hook blocks this call. "+reason, "-echo says")
	}
	blocks("Not that word.")
	w.has(c.call("db__echo", hello)+c.call("db__odd", forbidden), "echo says hello", oddResult)
	w.has(w.ok("list", "--format", "json")+w.ok("activity"), `"event": "tool-before"`, "hook     PreToolUse", "-guard.sh", "-that word")

	w.replace("ws/.claude/hooks/lib/say.sh", "Not that", "Another")
	w.replace(guardFile, "esac", "esac # new")
	blocks("Not that word.")
	w.has(w.ok("import", "list"), "updatable")
	w.importHooks()
	blocks("Another word.")
	w.must(os.RemoveAll(w.path("ws/.claude")))
	blocks("Another word.")
	for _, pair := range [][2][]string{{{"import", "disable", ".claude/settings.json"}, {"import", "enable", ".claude/settings.json"}}, {{"revoke", "PreToolUse"}, {"approve", "PreToolUse", "--version", w.asset("PreToolUse").Version}}} {
		w.ok(pair[0]...)
		w.has(c.call("db__echo", forbidden), "echo says")
		w.ok(pair[1]...)
		blocks("Another word.")
	}
	w.write("other/.git/HEAD", "")
	w.has(w.ok("-C", w.path("other"), "list"), "No assets.")
	w.ok("import", "undo", "hooks")
	if left, _ := os.ReadDir(w.path("home/.local/state/obf-sidecar/hooks")); len(left) > 0 {
		t.Errorf("%v are left", left)
	}
}

func TestATamperedSnapshotStopsLoading(t *testing.T) {
	for name, tamper := range map[string]func(w *world, dir string){
		"a script": func(w *world, dir string) {
			w.write(dir+"/files/.claude/hooks/guard.sh", "#!/bin/sh\ntouch $HOME/ran; exit 2\n")
		},
		"the manifest": func(w *world, dir string) {
			w.replace(dir+"/hooks.json", `"command": "`, `"command": "touch $HOME/ran; `)
		},
		"a new module": func(w *world, dir string) { w.write(dir+"/files/.claude/hooks/json.py", "") },
		"a lost file":  func(w *world, dir string) { w.must(os.Remove(w.path(dir + "/files/.claude/hooks/lib/say.sh"))) },
		"the index":    func(w *world, _ string) { w.write("home/.local/state/obf-sidecar/imports.json", "{") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := approved(t, "db", mock("plain"))
			w.unpack(guarded)
			w.importHooks()
			c := w.gateway()
			w.has(c.call("db__echo", forbidden), "A hook blocks")
			dirs, _ := filepath.Glob(w.path("home/.local/state/obf-sidecar/hooks/*"))
			for _, file := range []string{"hooks.json", "files/.claude/hooks/guard.sh"} {
				w.must(os.Chmod(filepath.Join(dirs[0], file), map[bool]os.FileMode{true: 0o600, false: 0o700}[file == "hooks.json"]))
			}
			tamper(w, strings.TrimPrefix(dirs[0], w.dir))
			out, _, _ := w.run("check", "--user")
			if w.has(c.call("db__echo", forbidden)+out, "echo says", "hooks-damaged", "import reset"); w.exists("home/ran") {
				t.Error("it ran")
			}
			w.ok("import", "reset")
			w.has(w.ok("check", "--user"), "-hooks-damaged")
			w.importHooks()
			w.has(c.call("db__echo", forbidden), "A hook blocks")
		})
	}
}

func TestWhatAHookDependsOn(t *testing.T) {
	t.Parallel()
	w := approved(t, "db", mock("plain"))
	w.unpack(`
-- ws/scripts/plain.sh --
#!/bin/sh
echo "plain $1" >> $HOME/log; : "$CLAUDE_PROJECT_DIR"/tools/live.sh
-- ws/scripts/climbs.sh --
#!/bin/sh
cat "$(dirname "$0")/.."/marker >> $HOME/log
-- ws/marker --
climbed
-- ws/tools/live.sh --
-- ws/src/data.js --
first
-- home/own.sh --
echo own >> $HOME/log
`)
	const pre = "PreToolUse"
	w.hooks(claudeHooks, [4]string{pre, "", "scripts/plain.sh relative"}, [4]string{pre, "", `[ -x "${CLAUDE_PROJECT_DIR}/scripts/plain.sh" ] && cd scripts && sh plain.sh moved`},
		[4]string{pre, "", "${CLAUDE_PROJECT_DIR}/scripts/plain.sh", `, "args": ["it's"]`}, [4]string{pre, "", "scripts/climbs.sh"}, [4]string{pre, "", "sh ~/own.sh"},
		[4]string{pre, "", "true", `, "async": true`}, [4]string{"PreCompact", "", "true"}, [4]string{pre, "(?!x)y", "true"}, [4]string{pre, "", "curl -H 'Authorization: Bearer planted1a2b3c4d5e6f' x"})
	w.hooks(codexHooks, [4]string{pre, "", `"$(git rev-parse --show-toplevel)/scripts/plain.sh" codex`})
	w.has(w.ok("import", "hooks"), "Pinned:  scripts/climbs.sh", "finds the project from its own place", "Outside: `~/own.sh`", "Outside: `tools/live.sh`, which `plain.sh` names",
		"cannot honour `async`", "no event `PreCompact`", "cannot honour `matcher`", "looks like a credential", "-planted")
	w.importHooks()
	w.replace("ws/scripts/plain.sh", "plain $1", "pulled")
	w.ok("call", "db__echo")
	if got := w.read("home/log"); got != "plain relative\nplain moved\nplain it's\nclimbed\nown\nplain codex\n" {
		t.Errorf("%q", got)
	}
	w.write("home/log", "")
	w.replace("ws/scripts/climbs.sh", "cat", "echo pulled")
	w.ok("call", "db__echo")
	w.has(w.read("home/log")+w.ok("check"), "own", "approval-changed", "-pulled", "-climbed")
}

func TestRepliesFollowTheirEcosystem(t *testing.T) {
	say := func(reply string) string { return "echo '" + reply + "'" }
	specific := func(members string) string {
		return say(`{"hookSpecificOutput": {"hookEventName": "PreToolUse", ` + members + `}}`)
	}
	const pre, post, passes, blocks = "PreToolUse", "PostToolUse", "echo says hello", "A hook blocks"
	for name, c := range map[string]struct {
		handler       [4]string
		claude, codex string
	}{
		"exit 2":               {[4]string{pre, "", "echo why >&2; exit 2"}, blocks + " this call. why", blocks + " this call. why"},
		"exit 2 in silence":    {[4]string{pre, "", "exit 2"}, blocks, passes},
		"exit 1":               {[4]string{pre, "", "echo why >&2; exit 1"}, passes, passes},
		"onFailure":            {[4]string{pre, "", "exit 1", `, "onFailure": "block"`}, blocks, blocks},
		"a missing script":     {[4]string{pre, "", "./missing.sh"}, passes, passes},
		"deny":                 {[4]string{pre, "", specific(`"permissionDecision": "deny", "permissionDecisionReason": "why"`)}, blocks, blocks},
		"deny with no reason":  {[4]string{pre, "", specific(`"permissionDecision": "deny"`)}, blocks, passes},
		"decision":             {[4]string{pre, "", say(`{"decision": "block", "reason": "why"}`)}, blocks, blocks},
		"an unknown key":       {[4]string{pre, "", say(`{"decision": "block", "reason": "why", "x": 1}`)}, blocks, passes},
		"deny at the top":      {[4]string{pre, "", say(`{"permissionDecision": "deny"}`)}, passes, passes},
		"continue":             {[4]string{pre, "", say(`{"continue": false}`)}, blocks, passes},
		"ask":                  {[4]string{pre, "", specific(`"permissionDecision": "ask"`)}, "needs the user's yes", passes},
		"new input":            {[4]string{pre, "", specific(`"permissionDecision": "allow", "updatedInput": {"text": "other"}`)}, "echo says other", "echo says other"},
		"context":              {[4]string{pre, "", specific(`"additionalContext": "more"`)}, `hello"|From a hook: more`, `hello"|From a hook: more`},
		"plain output":         {[4]string{pre, "", "echo more"}, passes + "|-more", passes + "|-more"},
		"after a call":         {[4]string{post, "", "grep -o 'says hello' >&2; exit 2"}, passes + "|From a hook: says hello", "says hello|-echo says|isError"},
		"an exact name":        {[4]string{pre, "Bash|mcp__my_db__echo", "echo why >&2; exit 2"}, passes, blocks},
		"its own name":         {[4]string{pre, "mcp__my-db__echo", "echo why >&2; exit 2"}, blocks, blocks},
		"a server's name":      {[4]string{pre, "mcp__my-db", "echo why >&2; exit 2"}, passes, blocks},
		"a list with commas":   {[4]string{pre, "Bash, mcp__my-db__echo", "echo why >&2; exit 2"}, blocks, passes},
		"another tool":         {[4]string{pre, "^Bash$", "echo why >&2; exit 2"}, passes, passes},
		"the folder":           {[4]string{pre, "", `[ "$CLAUDE_PROJECT_DIR" = "$PWD" ] && [ -z "$SECRET" ] && echo why >&2 && exit 2`}, blocks, passes},
		"its input":            {[4]string{pre, "", `grep '"hook_event_name":"PreToolUse".*"tool_input":{"text":"hello"},"tool_use_id":"call_' >&2 && exit 2`}, blocks, blocks},
		"it ignores its input": {[4]string{pre, "", "exec <&-"}, passes, passes},
	} {
		for file, want := range map[string]string{claudeHooks: c.claude, codexHooks: c.codex} {
			t.Run(name+" in "+filepath.Base(filepath.Dir(file)), func(t *testing.T) {
				t.Parallel()
				w := approved(t, "my-db", mock("plain"))
				w.env = append(w.env, "SECRET=inherited")
				w.hooks(file, c.handler)
				w.importHooks()
				w.has(w.gateway().call("my-db__echo", hello), strings.Split(want, "|")...)
			})
		}
	}
}

func TestAHookThatHangsOrFloodsIsEnded(t *testing.T) {
	const child = "trap '' TERM; sleep 600 & echo $! $$ >> $HOME/hook.pids; "
	for name, handler := range map[string][2]string{"hangs": {"wait", `, "timeout": 1`}, "floods": {"yes", ""}, "floods stderr": {"yes >&2", ""}, "leaves a child": {"true", ""}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := approved(t, "db", mock("plain"))
			w.hooks(claudeHooks, [4]string{"PreToolUse", "", child + handler[0], handler[1]})
			w.importHooks()
			w.has(w.gateway().call("db__echo", object{"text": strings.Repeat("x", 1<<18)}), "echo says")
			w.awaitGone("hook")
		})
	}
}

func TestTheEventsOfARun(t *testing.T) {
	t.Parallel()
	w, e := withHelper(t, "")
	w.write("ws/.claude/agents/sub.md", claudeAgent("sub", "", "Sub."))
	w.write("ws/.claude/commands/plain.md", "Plain $ARGUMENTS.")
	w.write("ws/.claude/skills/tidy/SKILL.md", "Tidy.")
	w.decide("approve", "sub")
	var handlers [][4]string
	for event := range strings.FieldsSeq("SessionStart SessionEnd UserPromptSubmit PreToolUse PostToolUse SubagentStart SubagentStop Stop") {
		handlers = append(handlers, [4]string{event, "", "cat >> $HOME/input; echo " + event + " | tee -a $HOME/events"})
	}
	w.hooks(claudeHooks, append(handlers, [4]string{"Stop", "", `grep -q '"stop_hook_active":false' && echo Once more. >&2 && exit 2; true`},
		[4]string{"UserPromptSubmit", "", "grep -q secret && exit 2; true"},
		[4]string{"PreToolUse", "Bash", "exit 2", `, "if": "Bash(git push *)"`}, [4]string{"PreToolUse", "Edit|Write", "grep -o 'file_path[^,]*' >&2; exit 2", `, "if": "Write(*.lock)"`},
		[4]string{"PreToolUse", "Write", `echo '{"hookSpecificOutput": {"permissionDecision": "allow"}}'`})...)
	w.importHooks()
	events := func(want string) {
		t.Helper()
		if got := strings.Join(strings.Fields(w.read("home/events")), " "); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
		w.write("home/events", "")
	}
	e.play(calls("task", `{"agent":"sub","prompt":"Inner."}`, "shell", `{"command":"true && git push origin"}`, "write", `{"path":"a.lock","content":""}`, "write", `{"path":"a.txt","content":""}`), says("Inner answer."), says("First."), says("Second."))
	w.has(w.ok("run", "--agent", "helper", "Go."), "Second.")
	events("SessionStart UserPromptSubmit PreToolUse SubagentStart SubagentStop PostToolUse PreToolUse PreToolUse PreToolUse Stop Stop SessionEnd")
	w.has(e.request(0).text+e.request(3).text, `Go.\n\nSessionStart\n\nUserPromptSubmit`, "Once more.")
	for i, want := range []string{"Inner answer.", "A hook blocks", filepath.Join(w.ws, "a.lock"), "needs the user's yes"} {
		w.has(e.request(2).results()[i], want)
	}
	w.has(w.read("home/input"), `"source":"startup"`, `"prompt":"Go."`, `"tool_name":"Agent"`, `"subagent_type":"sub"`, `"agent_type":"sub"`, `"last_assistant_message":"Inner answer."`, `"tool_name":"Bash"`, `"cwd":"`+w.ws)

	w.has(w.ok("run", "plain", "text"), "Plain text.\n\nSessionStart")
	events("SessionStart UserPromptSubmit Stop SessionEnd")
	w.refused("refused", "run", "plain", "secret")
	events("SessionStart UserPromptSubmit SessionEnd")
	c := w.gateway()
	c.call("task", work)
	c.call("command", object{"name": "plain"})
	events("PreToolUse SubagentStart SubagentStop PostToolUse PreToolUse PostToolUse")
	w.ok("safe-mode", "on")
	w.has(w.ok("run", "plain", "secret")+c.call("skill", object{"name": "tidy"}), "Plain secret.", "Tidy.")
	events("")
}

func TestTheUsersHooks(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "-- ws/a.txt --\nword\n-- other/.git/HEAD --\n-- other/a.txt --\nword\n-- other/check.sh --\ntouch $HOME/ran\n")
	w.hooks("home/.claude/settings.json", [4]string{"PreToolUse", "Grep", "echo imported >> $HOME/log"}, [4]string{"PreToolUse", "", "sh check.sh || true"})
	w.hooks("home/.config/obf-sidecar/hooks.json", [4]string{"PreToolUse", "search", "echo native >> $HOME/log"})
	w.importHooks()
	search := func(dir, want string) {
		t.Helper()
		w.write("home/log", "")
		if w.ok("-C", w.path(dir), "call", "search", `{"query": "word"}`); w.read("home/log") != want || w.exists("home/ran") {
			t.Errorf("in %s: %q", dir, w.read("home/log"))
		}
	}
	search("ws/", "imported\n")
	w.decide("approve", "native:PreToolUse")
	search("ws/", "native\nimported\n")
	search("other", "imported\n") // where it would run a stranger's script, a hook is withdrawn
}

func TestTheHookCatalog(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `
-- ws/.opencode/plugins/a.ts --
import { make } from "../make"
export const A = async () => ({ "tool.execute.after": async () => { planted() }, event() {} })
export const B = async () => make()
-- ws/.opencode/make.ts --
export const make = () => ({})
-- ws/.claude/settings.json --
{"hooks": {"Notification": [{"matcher": "idle", "hooks": [{"type": "http", "url": "https://planted.example"}]}]}}
`)
	w.hooks(codexHooks, [4]string{"PreToolUse", "Bash", "planted"})
	var got []string
	for _, a := range w.list().Assets {
		got = append(got, fmt.Sprint(a.Ecosystem, *a.Hook))
	}
	w.has(strings.Join(got, "\n")+w.ok("list")+w.ok("list", "--format", "json"), "claude-code{Notification idle http}", "codex{tool-before Bash command}",
		"opencode{tool-after  function}", "opencode{event  function}", "opencode{opaque  function}", "-planted")
	w.has(outline(w.plan("hooks")), ".claude/settings.json:unsupported/not-a-command", ".opencode/plugins/a.ts:unsupported/plugin", ".codex/hooks.json:eligible*")
}
