package main

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// servers declares each name and entry for Claude Code.
func (w *world) servers(pairs ...string) {
	var entries []string
	for pair := range slices.Chunk(pairs, 2) {
		entries = append(entries, `"`+pair[0]+`": `+pair[1])
	}
	w.write("ws/.mcp.json", `{"mcpServers": {`+"\n"+strings.Join(entries, ",\n")+"\n}}\n")
}

// approved returns a project whose servers are all approved.
func approved(t testing.TB, pairs ...string) *world {
	w := emptyWorld(t, "ws")
	w.servers(pairs...)
	for pair := range slices.Chunk(pairs, 2) {
		w.decide("approve", pair[0])
	}
	return w
}

func (w *world) exists(name string) bool {
	_, err := os.Stat(w.path(name))
	return err == nil
}

var hello = object{"text": "hello"}

func TestNothingStartsBeforeApproval(t *testing.T) {
	t.Parallel()
	w := emptyWorld(t, "ws")
	w.servers("db", mock("plain"))
	c := w.gateway()
	w.has(c.request("tools/list", object{}), "-db__")
	w.has(c.call("db__echo", hello), `"isError":true`, "review_required")
	w.refused("review_required", "call", "db__echo")
	w.refused("review_required", "test-server", "db")
	if started, _ := w.processes("plain"); started > 0 {
		t.Fatal("it was started")
	}
	w.decide("approve", "db")
	w.has(c.call("db__echo", hello), "echo says hello")
	w.until("the announcement", func() bool { return c.heard("notifications/tools/list_changed") != nil })
	w.has(c.request("tools/list", object{}), `"db__echo"`)
	c.quit()
	w.awaitGone("plain")

	// The catalog is kept, so the next session lists with no start.
	w.has(w.gateway().request("tools/list", object{}), `"db__echo"`)
	if started, _ := w.processes("plain"); started != 1 {
		t.Fatalf("%d starts", started)
	}
	w.has(w.gateway("--for", "claude-code", "--preset", "minimal").request("tools/list", object{}), `"tools":[]`)
	w.has(w.ok("call", "db__echo", `{"text":"there"}`), "echo says there")
}

func TestTheVeryNextCallIsRefused(t *testing.T) {
	for name, withdraw := range map[string]func(*world){
		"revoked":         func(w *world) { w.ok("revoke", "db") },
		"safe mode":       func(w *world) { w.ok("safe-mode", "on") },
		"distrusted":      func(w *world) { w.ok("trust", "off") },
		"changed command": func(w *world) { w.replace("ws/.mcp.json", "run.sh", "ruN.sh") },
		"changed script":  func(w *world) { w.replace("ws/run.sh", "plain", "other") },
		"deleted":         func(w *world) { w.must(os.Remove(w.path("ws/.mcp.json"))) },
		"a rival": func(w *world) {
			w.write("ws/opencode.json", `{"mcp": {"db": {"type": "local", "command": ["other"]}}}`)
		},
		"a deny rule": func(w *world) { w.write("ws/.claude/settings.json", `{"permissions": {"deny": ["mcp__db"]}}`) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := emptyWorld(t, "ws")
			self, _ := os.Executable()
			w.write("ws/run.sh", "#!/bin/sh\nexec '"+self+"' mock-server plain\n")
			w.servers("db", `{"command": "./run.sh"}`)
			w.decide("approve", "db")
			c := w.gateway()
			w.has(c.request("tools/list", object{}), `"db__echo"`)
			// Only once the files are 50 ms old does a call go by their identity, and not scan.
			for start := time.Now(); time.Since(start) < 150*time.Millisecond; {
				w.has(c.call("db__echo", hello), "echo says hello")
			}
			withdraw(w)
			w.has(c.call("db__echo", hello), `"isError":true`, "-echo says")
			w.has(c.request("tools/list", object{}), "-db__echo")
			if name != "a deny rule" {
				w.awaitGone("plain")
			}
		})
	}
}

func TestWhatRunsIsStoppedInAnyProcess(t *testing.T) {
	self, _ := os.Executable()
	for name, c := range map[string]struct{ use, withdraw []string }{
		"a call, by safe mode":    {[]string{"call", "db__wait"}, []string{"safe-mode", "on"}},
		"a call, by a revocation": {[]string{"call", "db__wait"}, []string{"revoke", "db"}},
		"a shell, by safe mode":   {[]string{"run", "slow"}, []string{"safe-mode", "on"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := approved(t, "db", mock("hang-in-call"))
			w.write("ws/.opencode/commands/slow.md", "!`touch $HOME/waiting; '"+self+"' mock-server hang`\n")
			w.decide("approve", "slow")
			var said strings.Builder
			cmd := w.command(binary, c.use...)
			cmd.Stderr = &said
			w.must(cmd.Start())
			defer time.AfterFunc(20*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
			w.until("the start", func() bool { return w.exists("home/waiting") })
			w.ok(c.withdraw...)
			if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(said.String(), "stopped") {
				t.Fatalf("%v: %s", cmd.ProcessState, &said)
			}
		})
	}
}

func TestServersGetOnlyWhatTheyDeclareAndNoSecretIsKept(t *testing.T) {
	t.Parallel()
	const secret, literal, argument = "planted-by-variable", "planted-in-the-file", "planted-in-a-call"
	w := approved(t,
		"db", mock("plain", `, "env": {"TOKEN": "${DB_TOKEN}", "MODE": "${UNSET:-fast}", "API_KEY": "`+literal+`"}`),
		"broken", mock("crash", `, "env": {"TOKEN": "${DB_TOKEN}"}`),
		"needy", mock("needy", `, "env": {"TOKEN": "${NOT_THERE}"}`))
	w.env = append(w.env, "DB_TOKEN="+secret, "OTHER_KEY=undeclared", "LC_TIME=C")
	c := w.gateway()
	seen := c.request("tools/list", object{})
	w.has(c.call("db__env", object{"text": argument}), "TOKEN="+secret, "MODE=fast", "API_KEY="+literal, "LC_TIME=C", "HOME=", "-OTHER_KEY", "-DB_TOKEN")
	failure := c.call("broken__echo", hello)
	w.has(failure, "exit status 3", "cannot log in with")
	w.has(c.call("needy__echo", hello), "NOT_THERE", "is not set")
	w.has(w.ok("connect", "codex"), `"DB_TOKEN"`, `"CODEX_HOME"`, "-"+secret)
	c.quit()
	for _, args := range [][]string{{"list"}, {"activity"}, {"show", "db"}, {"show", "broken"}, {"check"}, {"status"}} {
		out, errs, _ := w.run(append(args, "--format", "json")...)
		seen += out + errs
	}
	w.must(filepath.WalkDir(w.path("home/.local"), func(path string, _ fs.DirEntry, err error) error {
		text, _ := os.ReadFile(path)
		seen += string(text)
		return err
	}))
	w.has(seen+failure, "db__env", "-"+secret, "-"+literal, "-"+argument)
}

func TestABadServerCostsOnlyItself(t *testing.T) {
	t.Parallel()
	w := approved(t, "db", mock("plain"), "junk", mock("junk"), "frail", mock("frail"), "absent", `{"command": "no-such-program"}`, "self", `{"command": "sh", "args": ["-c", "exec \"$0\" gate\"\"way", "`+binary+`"]}`)
	w.write("home/.codex/config.toml", "[mcp_servers.slow]\ncommand = \"sh\"\nargs = [\"-c\", \"sleep 600\"]\nstartup_timeout_sec = 1\n")
	w.decide("approve", "slow")
	c := w.gateway()
	slow := c.begin("tools/call", object{"name": "slow__echo"})
	w.has(string(c.reply(slow).Result), "did not answer within 1s")
	w.has(c.request("tools/list", object{}), "db__echo", "junk__echo", "-slow__", "-absent__", "-self__")
	w.has(c.call("junk__echo", hello), "echo says hello")
	w.has(c.call("absent__echo", hello), "no-such-program", "not on PATH")
	w.has(c.call("self__echo", hello), "does not serve a gateway")
	w.has(c.call("frail__die", hello), `"isError":true`, "exit status 4")
	w.has(c.call("frail__flood", hello), `"isError":true`, "larger than the limit of 32 MiB")
	w.has(c.call("frail__echo", hello), "echo says hello")

	// After a third death it stays down until the user asks.
	c.call("frail__die", hello)
	w.until("the failure", func() bool { return strings.Contains(w.ok("check", "--format", "json"), "exit status 4") })
	w.has(c.call("frail__echo", hello), "has failed")
	w.has(w.ok("retry", "frail"), "12 tools")
	w.has(c.call("frail__echo", hello), "echo says hello")

	// A call that never ends holds up no other, and can be cancelled.
	waiting := c.begin("tools/call", object{"name": "db__wait"})
	w.until("the call", func() bool { return w.exists("home/waiting") })
	w.has(c.call("db__echo", hello), "echo says hello")
	c.send(object{"method": "notifications/cancelled", "params": object{"requestId": waiting}})
	w.until("the cancellation", func() bool { return w.exists("home/cancelled") })
}

func TestARetryBringsBackTheTools(t *testing.T) {
	t.Parallel()
	self, _ := os.Executable()
	w := approved(t, "db", `{"command": "sh", "args": ["-c", "test -e $HOME/ready && exec \"$0\" mock-server plain", "`+self+`"]}`)
	c := w.gateway()
	w.has(c.request("tools/list", object{}), "-db__echo")
	w.write("home/ready", "")
	w.has(c.request("tools/list", object{}), "-db__echo")
	w.ok("retry", "db")
	w.until("the announcement", func() bool { return c.heard("notifications/tools/list_changed") != nil })
	w.has(c.request("tools/list", object{}), "db__echo")
}

func TestAListDoesNotWaitForAServerThatFailedBefore(t *testing.T) {
	t.Parallel()
	self, _ := os.Executable()
	w := approved(t, "db", mock("plain"), "slow", `{"command": "sh", "args": ["-c", "read line < $HOME/gate && exec \"$0\" mock-server slow", "`+self+`"]}`)
	w.refused("failed", "test-server", "slow")
	w.must(w.command("mkfifo", w.path("home/gate")).Run())
	c := w.gateway()
	w.has(c.request("tools/list", object{}), "db__echo", "-slow__echo")
	w.write("home/gate", "open\n")
	w.until("the announcement", func() bool { return c.heard("notifications/tools/list_changed") != nil })
	w.has(c.request("tools/list", object{}), "slow__echo")
}

func TestAServersOwnSettingsHold(t *testing.T) {
	t.Parallel()
	self, _ := os.Executable()
	w := newWorld(t, "-- ws/sub/file --\n")
	w.write("home/.codex/config.toml", `[mcp_servers.db]
command = "sh"
args = ["-c", "pwd > $HOME/folder; exec \"$0\" mock-server plain", "`+self+`"]
cwd = "sub"
enabled_tools = ["echo", "wait", "env"]
disabled_tools = ["env"]
tool_timeout_sec = 1
`)
	w.decide("approve", "db")
	c := w.gateway()
	w.has(c.request("tools/list", object{}), "db__echo", "-db__env", "-db__odd")
	c.unknown("db__env")
	w.has(c.call("db__wait", hello), "did not answer within 1s")
	w.has(w.read("home/folder"), w.path("ws/sub"))
}

func TestAServerThatHangsAtItsStartHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	w := approved(t, "db", mock("plain"), "slow", mock("hang"))
	c := w.gateway()
	slow := c.begin("tools/call", object{"name": "slow__echo"})
	w.until("the start", func() bool { return w.exists("home/hang.pids") })
	w.has(c.call("db__echo", hello), "echo says hello")
	w.ok("revoke", "slow")
	w.has(string(c.reply(slow).Result), `"isError":true`)
	w.awaitGone("hang")
}

func TestNoChildOutlivesTheGateway(t *testing.T) {
	for _, end := range []string{"end of input", "interrupt", "kill"} {
		t.Run(end, func(t *testing.T) {
			t.Parallel()
			w := approved(t, "db", mock("parent"))
			c := w.gateway()
			c.call("db__echo", hello)
			if _, running := w.processes("parent"); running != 2 {
				t.Fatalf("%d run, want the server and its child", running)
			}
			if signal, ok := map[string]os.Signal{"interrupt": os.Interrupt, "kill": os.Kill}[end]; ok {
				w.must(c.process.Process.Signal(signal))
				_ = c.process.Wait()
			}
			c.quit()
			w.awaitGone("parent")
			w.has(w.ok("activity"), "-running")
		})
	}
}

func TestToolsPassAsTheyAre(t *testing.T) {
	t.Parallel()
	w := approved(t, "db", mock("plain"))
	c := w.gateway()
	listing := c.request("tools/list", object{})
	w.has(listing, `{"name":"db__echo","inputSchema":{"type":"object"},"x-odd":1.0}`)
	if got := c.call("db__odd", hello); got != oddResult {
		t.Errorf("got %s", got)
	}
	var list struct{ Tools []struct{ Name string } }
	w.must(json.Unmarshal([]byte(listing), &list))
	for i, own := range []string{"a.b", "a-b", "a_b", strings.Repeat("long", 20)} {
		name := list.Tools[8+i].Name
		if w.has(w.gateway().call(name, hello), own+" says"); len(name) > 64 {
			t.Errorf("%s is too long", name)
		}
	}
	for _, method := range []string{"roots/list", "sampling/createMessage", "elicitation/create"} {
		if w.has(c.call("db__ask", object{"text": method}), "passes on only tools"); c.heard(method) != nil {
			t.Errorf("%s has reached the agent", method)
		}
	}
	c.call("db__grow", hello)
	w.until("the announcement", func() bool { return c.heard("notifications/tools/list_changed") != nil })
	w.has(c.request("tools/list", object{}), "db__grown")
}

func TestTheEditorShowsWhatAGatewayDoes(t *testing.T) {
	t.Parallel()
	w := approved(t, "db", mock("plain"), "broken", mock("crash"))
	w.write("ws/.claude/commands/greet.md", "Greet $ARGUMENTS.\n")
	e := w.editor()
	e.open("ws/.mcp.json")
	e.awaitState("available", 2)
	c := w.gateway()
	c.request("tools/list", object{})
	c.call("db__echo", hello)
	e.awaitCode("ws/.mcp.json", "server-failed")
	e.await("the call", func() bool { return strings.Contains(e.activity, `"db__echo"`) })
	e.do(e.action("ws/.mcp.json", `"db"`, "Test the server").Command)
	e.await("the tools", func() bool { return strings.Contains(strings.Join(e.messages, "\n"), "has 12 tools: echo, env") })
	for want, command := range map[string]invocation{
		"db__echo: done": {Command: "obf.activity", Arguments: []object{{}}},
		"Greet Ada.":     {Command: "obf.run", Arguments: []object{{"id": "greet", "arguments": "Ada"}}},
	} {
		e.do(command)
		e.await(want, func() bool {
			return slices.ContainsFunc(e.shown, func(path string) bool {
				text, _ := os.ReadFile(path)
				return strings.Contains(string(text), want)
			})
		})
	}
}
