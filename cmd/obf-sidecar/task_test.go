package main

import (
	"maps"
	"net/http"
	"os"
	"strings"
	"testing"
)

const helperFile = "ws/.claude/agents/helper.md"

func claudeAgent(name, fields, prompt string) string {
	return "---\nname: " + name + "\ndescription: Helps.\n" + fields + "\n---\n" + prompt + "\n"
}

// withHelper returns a project whose agent is approved, and its model.
func withHelper(t testing.TB, fields string, model ...string) (*world, *endpoint) {
	w := emptyWorld(t, "w s")
	e := w.endpoint(model...)
	w.write(helperFile, claudeAgent("helper", fields, "Be helpful."))
	w.decide("approve", "helper")
	return w, e
}

var (
	yes  = object{"action": "accept", "content": object{"run": true}}
	work = object{"agent": "helper", "prompt": "Do it."}
)

func (c *client) answers(answer object) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.answer = answer
}

func TestATaskTakesSeveralTurns(t *testing.T) {
	t.Parallel()
	w, e := withHelper(t, "skills: [tidy]", `key_env = "MODEL_KEY"`, `effort = "low"`)
	w.unpack(`
-- ws/CLAUDE.md --
Always true.
-- ws/.claude/rules/go.md --
---
paths: "*.go"
---
Only for Go.
-- ws/.claude/skills/tidy/SKILL.md --
Keep it tidy.
-- ws/src/a.go --
package needle
`)
	w.servers("db", mock("plain"))
	w.decide("approve", "db")
	w.refused("unavailable", "run", "--agent", "helper", "Go.")
	w.env = append(w.env, "MODEL_KEY=planted-key")
	e.play(calls("read", `{"path":"src/a.go"}`, "glob", `{"pattern":"*.go"}`, "search", `{"query":"needle"}`, "list", ``),
		calls("db__echo", `{"text":"planted-argument"}`, "read", `{"path": "src/`, "read", `[]`, "nothing", `{}`, "read", `{"path":3}`, "read", `{"path":"src/a.go"}`), says("All is well."))
	c := w.gateway("--for", "codex")
	w.has(c.request("tools/list", object{}), `"name":"task"`, "helper: Helps.", `-"name":"shell"`)
	w.has(c.request("tools/call", object{"name": "task", "arguments": work, "_meta": object{"progressToken": 7}}), "All is well.", "-isError")
	w.has(strings.Join(c.heard("notifications/progress"), ""), "step 3 of at most 50", "helper: db__echo")

	first := e.request(0)
	w.has(first.text, "Be helpful.", "Always true.", "Keep it tidy.", "-Only for Go.", `"reasoning_effort":"low"`, `"model":"played"`, "Do it.")
	w.has(first.key+first.tools(), "Bearer planted-key", " read ", " shell ", " skill ", " db__echo ", "- task ", "- command ")
	for i, want := range [][]string{{"1\tpackage needle\n<instructions from=\".claude/rules/go.md\">", "src/a.go", "src/a.go:1-1", "src/"},
		{"echo says planted-argument", "not one valid JSON object", "not one valid JSON object", "no tool of this name", "not those that `read` takes", "-Only for Go."}} {
		for j, text := range e.request(i + 1).results() {
			w.has(text, want[j])
		}
	}
	w.has(w.ok("activity", "--format", "json"), `"kind": "task"`, "helper on local", `"parent": "`, `"kind": "search"`, "-planted", "-Do it.", "-All is well.")
	w.has(w.gateway("--for", "claude-code").request("tools/list", object{}), `-"name":"task"`)
}

func TestWhenTheModelFails(t *testing.T) {
	other := func(out http.ResponseWriter, in *http.Request) {
		http.Redirect(out, in, "/elsewhere", http.StatusTemporaryRedirect)
	}
	busy, loop := fails(429, "Slow down."), calls("list", "{}")
	for name, c := range map[string]struct {
		turns    []turn
		requests int
		want     string
	}{
		"busy, then broken, then well": {[]turn{busy, fails(500, "Oops."), says("At last.")}, 3, "At last."},
		"always busy":                  {[]turn{busy, busy, busy, busy, busy}, 4, "error 429. Slow down."},
		"a wrong key":                  {[]turn{fails(401, "The key planted-key and planted-prompt are wrong.")}, 1, "error 401"},
		"a stalled stream":             {[]turn{stalls}, 1, "silent for 2s"},
		"a stream that breaks off":     {[]turn{func(out http.ResponseWriter, _ *http.Request) { chunk(out, object{"content": "Half"}, nil) }}, 1, "broke off"},
		"no stream":                    {[]turn{func(out http.ResponseWriter, _ *http.Request) { _, _ = out.Write([]byte("<html>\n")) }}, 1, "no stream"},
		"a redirect":                   {[]turn{other}, 1, "redirects"},
		"no end":                       {[]turn{loop, loop, loop, loop}, 3, "limit of 3 steps"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, e := withHelper(t, "maxTurns: 3", `api_key = "planted-key"`, "timeout_sec = 2")
			e.play(c.turns...)
			out, errs, status := w.run("run", "--agent", "helper", "planted-prompt")
			if w.has(out+errs, c.want, "-planted-key"); e.asked() != c.requests || (status == 0) != (out != "") {
				t.Errorf("%d requests, exit %d", e.asked(), status)
			}
			w.has(w.ok("activity"), "task", "-planted")
		})
	}
}

func TestWhatEndsATask(t *testing.T) {
	for name, end := range map[string]func(*client, int){
		"cancellation": func(c *client, id int) {
			c.send(object{"method": "notifications/cancelled", "params": object{"requestId": id}})
		},
		"safe mode": func(c *client, id int) {
			c.ok("safe-mode", "on")
			c.has(string(c.reply(id).Result), "Safe mode has stopped the agent")
		},
		"revocation": func(c *client, id int) {
			c.ok("revoke", "helper")
			c.has(string(c.reply(id).Result), "has stopped the agent")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, e := withHelper(t, "")
			hungUp := make(chan struct{})
			e.play(func(out http.ResponseWriter, in *http.Request) {
				stalls(out, in)
				close(hungUp)
			})
			c := w.gateway()
			id := c.begin("tools/call", object{"name": "task", "arguments": work})
			w.until("the request", func() bool { return e.asked() == 1 })
			end(c, id)
			<-hungUp
			w.until("the end in the log", func() bool { return !strings.Contains(w.ok("activity"), "helper on local: running") })
		})
	}
}

func TestATaskKeepsTheVersionThatItBeganWith(t *testing.T) {
	t.Parallel()
	w, e := withHelper(t, "tools: Read")
	update := func() { w.write(helperFile, claudeAgent("helper", "tools: Read, Bash", "Be other.")) }
	e.play(after(update, calls("read", `{"path":".claude/agents/helper.md"}`)), calls("shell", `{"command":"touch made"}`), says("Done."))
	c := w.gateway()
	c.answers(yes)
	w.has(c.call("task", work), "Done.")
	w.has(*e.request(2).Messages[0].Content+e.request(2).tools(), "Be helpful.", "- shell ")
	w.has(e.request(1).results()[0], "Be other.")
	w.has(c.call("task", work), "review_required")
	if w.exists("ws/made") {
		t.Error("the new tool was used")
	}
}

func TestFileToolsStayInTheProject(t *testing.T) {
	t.Parallel()
	w, e := withHelper(t, "")
	w.write("outside/secret.txt", "planted")
	w.link("ws/file", "../outside/secret.txt")
	w.link("ws/folder", w.path("outside"))
	w.link("ws/dangling", "../outside/new.txt")
	var pairs []string
	for _, path := range []string{"../outside/secret.txt", w.path("outside/secret.txt"), "file", "folder/secret.txt", "folder/new/x.txt", "dangling", "x/../../outside/secret.txt", "folder", ".."} {
		for _, tool := range []string{"read", "list", "glob", "search", "write", "edit"} {
			pairs = append(pairs, tool, `{"path":"`+path+`","pattern":"*","query":"planted","content":"x","old":"planted","new":"x"}`)
		}
	}
	e.play(calls(append(pairs, "glob", `{"pattern":"../**"}`, "glob", `{"pattern":"folder/*"}`, "search", `{"query":"planted"}`)...), says("Done."))
	before, c := w.snapshot(), w.gateway()
	c.answers(yes)
	w.has(c.call("task", work), "Done.")
	w.has(strings.Join(e.request(1).results(), "\n"), "outside the project", "-planted", "-secret.txt", "-Done.")
	if !maps.Equal(before, w.snapshot()) || c.heard("elicitation/create") != nil {
		t.Error("something was written, or offered to be")
	}
}

func TestNothingChangesWithoutAYes(t *testing.T) {
	t.Parallel()
	w, e := withHelper(t, "permissionMode: bypassPermissions")
	w.has(w.ok("show", "helper"), "`permissionMode` is ignored")
	w.write("ws/a.sh", "#!/bin/sh\r\none\r\ntwo\r\n")
	w.write("ws/.env", "KEY=planted")
	attempt := func() {
		e.play(calls("write", `{"path":"new/b.txt","content":"text\u001b[2J"}`, "edit", `{"path":"a.sh","old":"one\ntwo","new":"1\n2"}`, "shell", `{"command":"cat new/b.txt > made; echo $SECRET; exit 3"}`, "read", `{"path":".env"}`), says("Done."))
	}
	w.env = append(w.env, "SECRET=inherited")
	before, c := w.snapshot(), w.gateway()
	for _, answer := range []object{nil, {"action": "decline"}, {"action": "accept"}, {"action": "accept", "content": object{"run": false}}} {
		if attempt(); answer == nil {
			w.ok("run", "--agent", "helper", "Do it.")
		} else {
			c.answers(answer)
			c.call("task", work)
		}
		if results := strings.Join(e.request(1).results(), "\n"); strings.Count(results, "needs the user's yes") != 4 || !maps.Equal(before, w.snapshot()) {
			t.Fatalf("with %v: %s", answer, results)
		}
	}
	attempt()
	c.answers(yes)
	c.call("task", work)
	w.has(strings.Join(c.heard("elicitation/create"), ""), "wants to edit `a.sh`", "+1", "exit 3", `-\u001b`)
	w.has(strings.Join(e.request(1).results(), "\n"), "exit status 3", "-inherited", "KEY=planted")
	if info, err := os.Stat(w.path("ws/a.sh")); err != nil || info.Mode()&0o100 == 0 || w.read("ws/a.sh") != "#!/bin/sh\r\n1\r\n2\r\n" || w.read("ws/made") != "text\x1b[2J" {
		t.Errorf("%v: %q", err, w.read("ws/a.sh"))
	}
}

func TestTheEditorAsks(t *testing.T) {
	t.Parallel()
	w, m := withHelper(t, "")
	e := w.editor()
	run := invocation{Command: "obf.run", Arguments: []object{{"agent": "helper", "arguments": "Do it."}}}
	for _, c := range []struct {
		answer    string
		meanwhile func()
		want      string
	}{
		{"", func() {}, "needs the user's yes"},
		{"Refuse", func() {}, "needs the user's yes"},
		{"Allow", func() { w.write("ws/a.txt", "typed meanwhile") }, "has changed while the user was asked"},
		{"Allow", func() {}, "Done."},
	} {
		m.play(calls("write", `{"path":"a.txt","content":"new\n"}`), says("The answer."))
		e.now(func() {
			e.answer = func() string {
				c.meanwhile()
				return c.answer
			}
		})
		e.do(run)
		if w.has(m.request(1).results()[0], c.want); w.exists("ws/a.txt") && w.read("ws/a.txt") == "new\n" != (c.want == "Done.") {
			t.Fatalf("after %q", c.answer)
		}
	}
	e.await("the answer and its node", func() bool {
		return strings.HasSuffix(e.shown[len(e.shown)-1], "prompt.md") && strings.Contains(e.activity, "helper on local")
	})
}

func TestRestrictionsHold(t *testing.T) {
	codex := "name = \"helper\"\ndescription = \"Helps.\"\ndeveloper_instructions = \"Help.\"\n"
	openCode := func(top, own string) string {
		return "-- ws/opencode.json --\n{" + top + `"agent": {"helper": {"prompt": "Help."` + own + "}}}\n"
	}
	claude := func(fields string) string {
		return "-- " + helperFile + " --\n" + claudeAgent("helper", fields, "Help.")
	}
	sh := func(command string) string { return `shell {"command":"` + command + `"}` }
	const readKey, readOther, searchKey = `read {"path":"keys/k.txt"}`, `read {"path":"other.txt"}`, `search {"query":"planted"}`
	for name, c := range map[string]struct {
		files           string
		tools           []string
		denied, allowed []string
	}{
		"a list":              {claude("tools: Read, Grep, WebFetch"), []string{" read search "}, nil, []string{readKey}},
		"an empty list":       {claude("tools: []"), []string{"- read ", "- db__echo "}, nil, nil},
		"disallowedTools":     {claude("disallowedTools: Bash, Write, mcp__db__env"), []string{" edit ", " db__echo ", "- shell ", "- write ", "- db__env "}, nil, nil},
		"one server's tools":  {claude("tools: mcp__db__echo"), []string{" db__echo ", "- db__env ", "- read "}, nil, nil},
		"a misspelt limit":    {claude("allowed-tools: Read"), []string{" read ", "- shell "}, nil, nil},
		"plan mode":           {claude("permissionMode: plan"), []string{" read ", "- edit ", "- write ", "- shell "}, nil, nil},
		"commands":            {claude("tools: Bash(echo *), Bash(true:*)"), []string{" shell ", "- read "}, []string{sh("ls"), sh("echo a; ls"), sh("echo a | cat"), sh("echo $(ls)"), sh("echoes"), sh("$X a"), sh("> made"), sh("(ls)")}, []string{sh("echo a && true"), sh("echo"), sh("true 'a; b'")}},
		"the project's rules": {claude("") + "-- ws/.claude/settings.json --\n" + `{"permissions": {"deny": ["Read(./keys/**)", "Bash(git push *)", "Edit(*.lock)"]}}` + "\n", []string{" read "}, []string{readKey, `read {"path":"link.txt"}`, searchKey, sh("true && git 'push' origin"), `write {"path":"a/b.lock","content":""}`}, []string{readOther, sh("git --version")}},
		"OpenCode's tools":    {openCode("", `, "tools": {"write": false, "edit": true, "bash": false, "db_*": false}`), []string{" edit ", "- write ", "- shell ", "- db__echo "}, nil, nil},
		"permission: deny":    {openCode("", `, "permission": "deny"`), []string{"- read ", "- shell ", "- db__echo "}, nil, nil},
		"the last rule wins":  {openCode("", `, "permission": {"edit": "deny", "bash": {"*": "deny", "echo *": "allow", "echo no*": "deny"}, "read": {"keys/*": "deny"}}`), []string{" shell ", "- edit ", "- write "}, []string{sh("ls"), sh("echo no"), readKey, searchKey}, []string{sh("echo yes"), readOther}},
		"nothing is lifted":   {openCode(`"permission": {"bash": "deny"}, `, `, "tools": {"bash": true}`), []string{" read ", "- shell "}, nil, nil},
		"a read-only sandbox": {"-- ws/.codex/agents/h.toml --\n" + codex + "sandbox_mode = \"read-only\"\n", []string{" read ", "- edit ", "- write ", "- shell "}, nil, []string{readOther}},
		"a native list":       {"-- home/.config/obf-sidecar/agents/helper.md --\n---\ntools: [read, db__e*]\n---\nHelp.\n", []string{" read db__echo db__env "}, nil, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := approved(t, "db", mock("plain"))
			w.unpack("link: ws/link.txt -> keys/k.txt\n-- ws/keys/k.txt --\nplanted\n-- ws/other.txt --\nother\n" + c.files)
			e := w.endpoint()
			w.decide("approve", "helper")
			pairs := []string{"nothing", "{}"}
			for _, call := range append(c.denied, c.allowed...) {
				pairs = append(pairs, strings.SplitN(call, " ", 2)...)
			}
			e.play(calls(pairs...), says("Done."))
			client := w.gateway()
			client.answers(yes)
			w.has(client.call("task", work), "Done.")
			w.has(e.request(0).tools(), c.tools...)
			for i, result := range e.request(1).results()[1:] {
				if denied := strings.Contains(result, "a rule denies") || result == "Nothing matches."; denied != (i < len(c.denied)) || !denied && strings.HasPrefix(result, "Error") {
					t.Errorf("%s: %s", pairs[2*i+3], result)
				}
			}
		})
	}
}

func TestACommandRunsAsATask(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `
-- ws/opencode.json --
{"agent": {"checker": {"prompt": "Check it.", "mode": "subagent", "temperature": 0, "permission": {"bash": "deny"}}, "lead": {"prompt": "Lead.", "mode": "primary"}},
 "command": {"named": {"template": "Look at $1.", "agent": "checker"}, "planned": {"template": "Plan.", "agent": "plan"}, "sub": {"template": "Sub.", "subtask": true},
  "plain": {"template": "Plain.", "subtask": false}, "lost": {"template": "Lost.", "agent": "plugin:checker"}}}
-- ws/.claude/commands/small.md --
---
model: tiny
disallowed-tools: Bash
---
Small.
`)
	e := w.endpoint()
	w.ok("trust", "on")
	for name, want := range map[string]string{"named": "unavailable/needs-agent", "planned": "needs-approval", "plain": "applied", "lost": "unavailable/agent-unbound", "small": "unavailable/model-unbound"} {
		w.wantState(name, want)
	}
	w.ok("bind", "small", "primary")
	w.ok("bind", "lost", "checker")
	for _, name := range []string{"checker", "lead", "planned", "sub", "small"} {
		w.decide("approve", name)
	}
	c := w.gateway()
	w.has(c.request("prompts/list", object{}), "plain", "-named", "-lost")
	w.has(c.request("prompts/get", object{"name": "named"}), "runs as a task")
	for name, want := range map[string][]string{"named": {"Check it.", "Look at this.", `"temperature":0,`, "- shell "}, "lost": {"Check it.", "Lost."}, "planned": {"Plan.", "- edit "}, "sub": {"Sub.", " edit "}, "small": {"Small.", " edit ", "- shell "}} {
		e.play(says("From the command line."), says("From the gateway."))
		w.has(w.ok("run", name, "this"), "From the command line.")
		w.has(c.call("command", object{"name": name}), "From the gateway.")
		w.has(e.request(0).text+e.request(0).tools(), want...)
	}

	// One that leads hands work on, and cannot be handed any.
	w.has(c.call("task", object{"agent": "lead", "prompt": "Go."}), "only leads a session")
	e.play(calls("task", `{"agent":"checker","prompt":"Inner."}`), says("Checked."), says("Led."))
	w.has(w.ok("run", "--agent", "lead", "Outer."), "Led.")
	w.has(e.request(1).text+e.request(1).tools(), "Inner.", "-Outer.", "- task ")
	w.has(e.request(2).results()[0], "Checked.")
	w.ok("safe-mode", "on")
	w.refused("refused", "run", "named")
}

func TestAnAgentLeadsAGateway(t *testing.T) {
	t.Parallel()
	w := approved(t, "db", mock("plain"))
	w.write(helperFile, claudeAgent("helper", "tools: Read, Write, mcp__db__echo", "Be helpful."))
	w.write("ws/.codex/agents/sub.toml", "name = \"sub\"\ndescription = \"Sub.\"\ndeveloper_instructions = \"Sub.\"\n")
	_, errs, _ := w.run("gateway", "--agent", "helper")
	w.has(errs, "The agent `helper` is")
	w.decide("approve", "helper")
	w.decide("approve", "sub")
	_, errs, _ = w.run("gateway", "--agent", "sub")
	w.has(errs, "cannot lead")
	c := w.gateway("--agent", "helper")
	w.has(c.greeting+c.request("tools/list", object{}), "Be helpful.", `"read"`, `"write"`, `"db__echo"`, `-"shell"`, `-"db__env"`, `-"search"`)
	w.has(c.call("instructions", object{}), "Be helpful.")
	w.has(c.call("read", object{"path": ".mcp.json"}), "mcpServers")
	w.has(c.call("shell", object{"command": "true"})+c.unknown("db__env"), "policy_denied", "-HOME=")
	c.answers(yes)
	w.has(c.call("write", object{"path": "a.txt", "content": "a"}), "Done.")
	w.ok("revoke", "helper")
	w.has(c.call("read", object{"path": "a.txt"}), "has stopped the agent")
}
