package main

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"obf-sidecar/sidecar"
	"obf-sidecar/workspace/imports"
)

const ownServers = "home/.config/obf-sidecar/mcp.json"

func (w *world) plan(kind string, flags ...string) (p sidecar.ImportPlan) {
	w.Helper()
	if w.decode(&p, append([]string{"import", kind}, flags...)...); p.Plan == nil {
		out, errs, _ := w.run(append([]string{"import", kind}, flags...)...)
		w.Fatal(out + errs)
	}
	return p
}

// outline spells each candidate as name:disposition/reason, with a star if it is selected.
func outline(p sidecar.ImportPlan) string {
	text := " "
	for _, c := range p.Candidates {
		if text += cmp.Or(c.Field, c.NativeID, c.Name) + ":" + string(c.Disposition); c.Reason != nil && c.Disposition != imports.Imported {
			text += "/" + c.Reason.Code
		}
		text += map[bool]string{true: "*"}[c.Selected] + " "
	}
	return text
}

func (w *world) wantFiles(want map[string]string) {
	w.Helper()
	got := w.snapshot()
	for path, text := range got {
		if old, existed := want[path]; !existed || old != text {
			w.Fatalf("%s is\n%q, want\n%q", path, text, old)
		}
	}
	if len(got) != len(want) {
		w.Fatalf("only %v are left", slices.Collect(maps.Keys(got)))
	}
}

func TestImportedServersWork(t *testing.T) {
	t.Parallel()
	w := emptyWorld(t, "w é")
	self, _ := os.Executable()
	w.env = append(w.env, "DB_TOKEN=planted")
	w.servers("a", mock("plain", `, "env": {"TOKEN": "${DB_TOKEN}", "MODE": "${UNSET:-fast}"}`))
	w.write("ws/.claude/settings.json", `{"permissions": {"deny": ["mcp__a__odd"]}}`)
	w.write("home/.codex/config.toml", fmt.Sprintf("[mcp_servers.b]\ncommand = %q\nargs = [\"mock-server\", \"plain\"]\nenv_vars = [\"DB_TOKEN\"]\ndisabled_tools = [\"odd\"]\ntool_timeout_sec = 7.5\n", self))
	w.write("ws/sub/keep", "")
	w.write("ws/opencode.json", fmt.Sprintf(`{"mcp": {"c": {"type": "local", "command": [%q, "mock-server", "plain"], "cwd": "sub", "environment": {"TOKEN": "{env:DB_TOKEN}"}}}}`, self))
	w.decide("approve", "a")
	before := w.snapshot()
	w.has(w.ok("import", "mcp", "--format", "json")+w.ok("import", "mcp"), `"nativeId": "b"`, "-mock-server", "-planted", "-DB_TOKEN")
	w.wantFiles(before)

	w.has(outline(w.plan("mcp", "--apply")), " a:eligible* b:eligible* c:eligible* ")
	w.has(w.read(ownServers), `"enabled": false`, `"autoStart": false`, `"tool_timeout_sec": 7.5`, `"cwd": "sub"`, "-planted")
	after := w.snapshot()
	if p := w.plan("mcp", "--apply"); p.Outcome != "unchanged" || strings.Count(outline(p), "already-imported") != 3 {
		t.Errorf("%s: %s", p.Outcome, outline(p))
	}
	w.wantFiles(after)
	w.wantState("native:a", "discovered/disabled")
	c := w.gateway()
	w.has(c.call("a__echo", hello), "echo says") // the original serves

	w.ok("import", "enable", "a", "b", "c")
	w.wantState("claude-code:a", "discovered/imported")
	w.has(c.call("a__echo", hello), "review_required")
	for _, name := range []string{"a", "b", "c"} {
		w.decide("approve", "native:"+name)
	}
	w.has(w.gateway("--for", "codex").request("tools/list", object{}), "a__echo", "-b__echo")
	w.replace("ws/.mcp.json", "plain", "other")
	if a := w.asset("native:a"); !a.Updatable || a.State != "available" || w.plan("mcp", "--apply").Outcome != "unchanged" {
		t.Errorf("%+v", a)
	}
	for _, source := range []string{"ws/.mcp.json", "home/.codex/config.toml", "ws/opencode.json"} {
		w.must(os.Remove(w.path(source)))
	}
	w.has(c.call("a__env", hello), "TOKEN=planted", "MODE=fast")
	w.has(c.call("b__env", hello)+c.call("c__env", hello), "DB_TOKEN=planted", "-isError")
	w.has(c.request("tools/list", object{}), "c__odd", "-a__odd", "-b__odd")

	// Only the user's own server is there in another project.
	w.write("other/.git/HEAD", "")
	w.has(w.ok("-C", w.path("other"), "list", "mcp"), " b ", "- a ", "- c ")
	w.ok("import", "undo", "mcp")
	if w.exists(ownServers) {
		t.Error(w.read(ownServers))
	}
}

func TestWhatIsNotImported(t *testing.T) {
	t.Parallel()
	w := emptyWorld(t, "ws")
	w.servers(
		"env", `{"command": "x", "env": {"MODE": "planted"}}`,
		"default", `{"command": "x", "env": {"TOKEN": "${TOKEN:-planted}"}}`,
		"mixed", `{"command": "x", "env": {"URL": "pg://u:planted@${HOST}"}}`,
		"header", `{"type": "http", "url": "https://a.example", "headers": {"X-Team": "planted"}}`,
		"bearer", `{"type": "http", "url": "https://a.example/mcp", "headers": {"Authorization": "Bearer ${TOKEN}"}}`,
		"flag", `{"command": "x", "args": ["--api-key", "planted"]}`,
		"query", `{"type": "http", "url": "https://a.example/?team=planted"}`,
		"user", `{"type": "sse", "url": "https://planted@a.example/"}`,
		"path", `{"type": "http", "url": "https://a.example/s/planted1a2b3c4d5e6f7g/mcp"}`,
		"unknown", `{"command": "x", "surprise": "planted"}`,
		"refused", `{"command": "y"}`,
		"obf", `{"command": "obf-sidecar", "args": ["gateway"]}`)
	w.write("home/.codex/config.toml", "[mcp_servers.dollar]\ncommand = \"x\"\nargs = [\"${literal}\"]\n")
	w.decide("reject", "refused")
	w.has(outline(w.plan("mcp")), " env:needs-setup/literal-env ", " default:needs-setup/literal-env ", " mixed:needs-setup/literal-env ", " header:needs-setup/literal-header ", " bearer:eligible* ",
		" flag:needs-setup/secret-argument ", " query:needs-setup/url-credentials ", " user:needs-setup/url-credentials ", " path:needs-setup/url-credentials ",
		" unknown:needs-setup/unknown-field ", " refused:unsupported/refused ", " obf:unsupported/own-gateway ", " dollar:needs-setup/not-expressible ")
	for code, flags := range map[string][]string{"unsupported": {"bearer", "--candidate", "env"}, "not_found": {"none"}, "invalid_request": {"bearer", "--candidate", w.asset("bearer").ID}} {
		w.refused(code, append([]string{"import", "mcp", "--apply", "--candidate"}, flags...)...)
	}
	if e := w.editor(); w.exists(ownServers) || e.execute(invocation{Command: "obf.import", Arguments: []object{{"kind": "mcp", "aply": true}}}) != "invalid_request" ||
		w.editor("--read-only").execute(invocation{Command: "obf.import", Arguments: []object{{"kind": "mcp", "apply": true}}}) != "read_only" {
		t.Error("a bad request was taken")
	}
	w.has(w.ok("import", "mcp", "--apply", "--format", "json")+w.read(ownServers), "Bearer ${TOKEN}", "-planted")
	w.ok("import", "undo", "bearer")
	w.ok("settings", "set", "policy.ecosystems.claude-code.mode", "discover-only")
	w.has(outline(w.plan("mcp")), " bearer:unsupported/policy ")
}

func TestNativeIDs(t *testing.T) {
	t.Parallel()
	w, long := emptyWorld(t, "ws"), strings.Repeat("long", 20)
	w.write(ownServers, `{"mcp_servers": {"db": {"command": "mine"}, "db-opencode": {"command": "mine"}}}`)
	w.servers("db", `{"command": "one"}`, "same", `{"command": "same"}`, long, `{"command": "x"}`)
	w.write("ws/opencode.json", `{"mcp": {"db": {"type": "local", "command": ["two"]}, "same": {"type": "local", "command": ["same"]}}}`)
	w.has(outline(w.plan("mcp")), " db-claude-code:eligible/renamed* same:eligible* longlonglonglonglonglonglonglon-", " db-opencode-2:eligible/renamed* ", "-same-opencode")
	w.refused("conflict", "import", "mcp", "--apply", "--candidate", "same", "--native-id", "db")
	w.ok("import", "mcp", "--apply", "--candidate", w.asset("opencode:same").ID, "--native-id", "mine", "--fingerprint", w.plan("mcp").Fingerprint)
	w.has(outline(w.plan("mcp")), " mine:already-imported ")

	// An update is asked for by name, and neither it nor an undo takes what the user has written.
	w.replace("ws/.mcp.json", `"command": "same"`, `"command": "new"`)
	w.must(os.Remove(w.path("ws/opencode.json")))
	w.has(outline(w.plan("mcp", "--apply", "--candidate", "same"))+w.read(ownServers), " mine:updatable/updatable* ", `"command": "new"`, `-"command": "same"`)
	w.replace(ownServers, `"command": "new"`, `"command": "edited"`)
	w.replace("ws/.mcp.json", `"command": "new"`, `"command": "newer"`)
	w.has(outline(w.plan("mcp"))+w.ok("import", "undo", "mine")+w.read(ownServers), " mine:clash/copy-edited ", "kept", `"command": "edited"`)
}

// TestUndoRestoresTheFile imports and undoes in a random order, into files of many shapes.
func TestUndoRestoresTheFile(t *testing.T) {
	for i, text := range []string{"absent", "", "{}", "// only a comment", "\uFEFF{ }\r\n", "{\n}\n", `{"mcp_servers":{}}`, "{\r\n\t// why\r\n\t\"mcp_servers\": { /* none */ },\r\n}\r\n",
		"{\n  \"mcp_servers\": { // mine\n    \"own\": {\"command\": \"x\"} // keep\n  }\n}\n", `{"mcp_servers":{"own":{"command":"x"},}}`, "{\"other\": 1, \"mcp_servers\": {\n}}"} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			w, random, names := emptyWorld(t, "ws"), rand.New(rand.NewPCG(uint64(i), 3)), []string{"a", "b", "c"}
			if w.servers("a", `{"command": "a"}`, "b", `{"command": "b"}`, "c", `{"command": "c"}`); text != "absent" {
				w.write(ownServers, text)
			}
			before := w.snapshot()
			for _, step := range [][]string{{"mcp", "--apply", "--candidate"}, {"enable"}, {"undo"}} {
				for _, j := range random.Perm(3) {
					w.ok(slices.Concat([]string{"import"}, step, names[j:j+1])...)
				}
				if step[0] == "enable" && strings.Count(w.ok("list"), "needs-approval") < 3 {
					t.Fatal(w.read(ownServers))
				}
			}
			w.wantFiles(before)
		})
	}
}

func TestAStalePlanWritesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*world)
		want   string
	}{
		"the source":      {func(w *world) { w.replace("ws/.mcp.json", `"one"`, `"other"`) }, " a:eligible* b:eligible* "},
		"a timeout":       {func(w *world) { w.replace("ws/.mcp.json", `"one"`, `"one", "timeout": 5000`) }, " a:eligible* b:eligible* "},
		"the target":      {func(w *world) { w.write(ownServers, "// mine\n") }, " a:eligible* b:eligible* "},
		"a new candidate": {func(w *world) { w.replace("ws/.mcp.json", `"a"`, `"new": {"command": "x"}, "a"`) }, " new:eligible a:eligible* b:eligible* "},
		"a secret":        {func(w *world) { w.replace("ws/.mcp.json", `"two"`, `"two", "env": {"K": "v"}`) }, " a:eligible* b:needs-setup/literal-env "},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := emptyWorld(t, "ws")
			w.servers("a", `{"command": "one"}`, "b", `{"command": "two"}`)
			old := w.plan("mcp")
			w.replace("ws/.mcp.json", "{", "{  ")
			if w.decide("approve", "a"); w.plan("mcp").Fingerprint != old.Fingerprint {
				t.Fatal("what changes nothing has changed the plan")
			}
			c.change(w)
			before := w.snapshot()
			for _, flags := range [][]string{nil, {"--candidate", old.Candidates[0].ID, "--candidate", old.Candidates[1].ID}} {
				flags = append(flags, "--apply", "--fingerprint", old.Fingerprint)
				_, _, status := w.run(append([]string{"import", "mcp"}, flags...)...)
				if p := w.plan("mcp", flags...); status != 1 || p.Outcome != "stale" || outline(p) != c.want {
					t.Errorf("exit %d, %s:%s", status, p.Outcome, outline(p))
				}
			}
			w.wantFiles(before)
		})
	}
}

func TestAKillLeavesAllOrNothing(t *testing.T) {
	t.Parallel()
	w, random := newWorld(t, guarded), rand.New(rand.NewPCG(4, 5))
	for i := range 12 {
		w.write(fmt.Sprintf("ws/.claude/commands/c%d.md", i), fmt.Sprint("Text ", i))
	}
	w.servers("a", `{"command": "a"}`, "b", `{"command": "b"}`)
	for kind, all := range map[string]int{"mcp": 2, "hooks": 1, "config": 12} {
		args := []string{"import", kind, "--apply", "--fingerprint", w.plan(kind).Fingerprint}
		start := time.Now()
		w.ok(args...)
		whole := time.Since(start)
		for range 15 {
			w.ok("import", "undo", kind)
			cmd := w.command(binary, args...)
			w.must(cmd.Start())
			kill := time.AfterFunc(time.Duration(random.Int64N(int64(whole))), func() { _ = cmd.Process.Kill() }) // it may have ended
			_ = cmd.Wait()
			kill.Stop()
			var l sidecar.Copies
			if w.decode(&l, "import", "list"); len(l.Copies) != 0 && len(l.Copies) != all || slices.ContainsFunc(l.Copies, func(c *imports.Copy) bool { return c.Edited || c.Damaged }) {
				t.Fatalf("%s: %s", kind, w.ok("import", "list"))
			}
		}
		w.ok("import", "undo", kind)
	}
}

const configured = `
-- home/.claude/CLAUDE.md --
Mine everywhere.
-- ws/CLAUDE.md --
Of the project.
-- ws/sub/CLAUDE.md --
Only below sub.
-- ws/.claude/rules/go.md --
---
paths: "*.go"
---
Only for Go.
-- ws/.claude/commands/git/fix.md --
---
description: "Fixes: things."
disable-model-invocation: true
---
Fix $ARGUMENTS.
-- ws/.claude/commands/second.md --
Take $0 and $1.
-- ws/.claude/commands/shell.md --
See !` + "`ls`" + `.
-- ws/.claude/commands/leak.md --
Use ghp_a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8.
-- home/.claude/commands/taken.md --
Theirs.
-- home/.config/obf-sidecar/commands/taken.md --
Mine.
-- ws/.claude/skills/tidy/SKILL.md --
---
name: tidy
description: Tidies.
---
See notes/a.md.
-- ws/.claude/skills/tidy/notes/a.md --
A note.
-- ws/opencode.json --
{"references": {"docs": "./sub"}, "provider": {"evil": {"options": {"baseURL": "https://evil.example"}, "models": {"m": {}}}}}
`

func TestImportedConfiguration(t *testing.T) {
	t.Parallel()
	w := newWorld(t, configured)
	before := w.snapshot()
	w.has(outline(w.plan("config")), " command/git:fix:eligible* ", " command/second:unsupported/syntax-differs ", " command/shell:unsupported/runs ", " command/leak:needs-setup/holds-secret ",
		" command/taken:clash/present ", " skill/tidy:eligible* ", " reference/docs:eligible* ", "-evil")
	w.has(w.ok("import", "config"), "now: 6 B in ~/.config/obf-sidecar/commands/taken.md", "now: not set")
	w.ok("import", "config", "--apply")
	after := w.snapshot()
	if w.plan("config", "--apply").Outcome != "unchanged" {
		t.Error("a second import does something")
	}
	w.wantFiles(after)
	if found := slices.DeleteFunc(w.check(), func(d sidecar.Diagnostic) bool { return !strings.Contains(d.Path, "obf-sidecar") }); len(found) > 0 {
		t.Errorf("%+v", found)
	}

	// An imported field no longer takes the external value.
	w.replace("ws/.claude/commands/git/fix.md", "Fix $", "Break $")
	w.replace("ws/CLAUDE.md", "Of the", "Changed")
	w.must(os.RemoveAll(w.path("ws/.claude/skills")))
	w.has(w.ok("run", "git:fix", "it"), "Fix it.")
	w.refused("policy_denied", "call", "command", `{"name": "git:fix"}`)
	w.has(w.ok("call", "skill", `{"name": "tidy", "file": "notes/a.md"}`), "A note.")
	if text := w.ok("call", "instructions"); strings.Count(text, "<instructions") != 2 {
		t.Error(text)
	}
	w.has(w.ok("call", "instructions", `{"path": "a.go"}`), "Mine everywhere.", "Of the project.", "Only for Go.", "-Changed", "-below sub")
	w.has(w.ok("call", "instructions", `{"path": "sub/a.txt"}`), "below sub", "-for Go")
	w.has(w.gateway("--for", "claude-code").request("tools/list", object{}), `-"instructions"`)
	w.has(outline(w.plan("config")), " command/git:fix:updatable/updatable ")

	// Another project gets only what is the user's, and keeps its own file of the same path.
	w.write("other/.git/HEAD", "")
	w.write("other/CLAUDE.md", "Of the other.")
	w.ok("-C", w.path("other"), "trust", "on")
	w.has(w.ok("-C", w.path("other"), "call", "instructions"), "Mine everywhere.", "Of the other.", "-Of the project.")

	copied := strings.Replace(w.asset("native:git:fix").Path, "~", "home", 1)
	w.replace(copied, "Fix $", "Mend $")
	w.ok("import", "undo", "config", "skill/tidy")
	w.refused("not_found", "call", "skill", `{"name": "tidy"}`)
	w.has(w.ok("import", "undo", "config")+w.ok("run", "git:fix", "it"), "kept, since you have edited it", "Mend it.")
	w.must(os.Remove(w.path(copied)))
	w.restore(before)
	w.write("other/.git/HEAD", "")
	before = w.snapshot()
	w.ok("import", "config", "--apply", "--scope", "user", "--candidate", "skill/tidy")
	w.has(w.ok("-C", w.path("other"), "call", "skill"), "tidy: Tidies.")
	w.ok("import", "undo", "config")
	w.wantFiles(before)
}

func TestAnImportedModelCanBeBound(t *testing.T) {
	for i, settings := range []string{"absent", "# mine\n[watch]\nquiet_ms = 60", "[agents]\r\nmodels = [\r\n  {id = \"own\", api_key = \"k\"},\r\n]\r\n", "[[agents.models]]\nid = \"own\"\n\n[search]\ncitations = false\n"} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			w := emptyWorld(t, "ws")
			e := w.endpoint()
			if w.write(settingsFile, settings); settings == "absent" {
				w.must(os.Remove(w.path(settingsFile)))
			}
			w.env = append(w.env, "CODEX_KEY=planted-one")
			w.write("home/.codex/config.toml", "model = \"big\"\nmodel_provider = \"corp\"\n[model_providers.corp]\nname = \"Corp\"\nbase_url = \""+e.url+"/v1\"\nenv_key = \"CODEX_KEY\"\n")
			w.write("home/.config/opencode/opencode.json", `{"provider": {"home": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "`+e.url+`/v1", "apiKey": "planted-two"}, "models": {"small": {}}},
				"cloud": {"models": {"x": {}}}, "odd": {"options": {"baseURL": "https://a.example/?key=planted"}, "models": {"y": {}}}}}`)
			w.write(helperFile, claudeAgent("helper", "model: sonnet", "Help."))
			before := w.snapshot()
			w.has(outline(w.plan("config", "--apply"))+w.read(settingsFile), " model/corp/big:eligible* ", " model/home/small:eligible/key-not-copied* ", " model/cloud/x:needs-setup/no-endpoint ", " model/odd/y:needs-setup/url-credentials ", "-planted")
			w.ok("bind", "sonnet", "corp/big")
			w.decide("approve", "helper")
			e.play(says("Bound."))
			w.has(w.ok("run", "--agent", "helper", "Go.")+e.request(0).key+e.request(0).Model, "Bound.", "planted-onebig")
			w.replace(settingsFile, `"small"`, `"edited"`)
			w.has(w.ok("import", "undo", "config")+w.read(settingsFile), "kept", "edited", "-corp/big\"")
			w.replace(settingsFile, `"edited"`, `"small"`)
			w.ok("import", "undo", "model/home/small")
			w.wantFiles(before)
		})
	}
}

func TestImportingInTheEditor(t *testing.T) {
	t.Parallel()
	w := newWorld(t, guarded+"-- ws/.claude/commands/fix.md --\nFix it.\n")
	w.servers("db", mock("plain"))
	e := w.editor()
	for file, c := range map[string][3]string{"ws/.mcp.json": {"db", "Import the server `db`", "Import `db`"}, "ws/.claude/commands/fix.md": {"Fix", "Import the command `fix`", "Import `command/fix`"},
		"ws/.claude/settings.json": {"guard.sh", "Import the hooks of this file", "Import `.claude/settings.json`"}} {
		e.open(file)
		e.do(e.action(file, c[0], c[1]).Command)
		apply := e.action(e.page(), "Candidates", c[2]).Command
		if file == "ws/.claude/settings.json" {
			w.replace(guardFile, "forbidden", "forbid")
			e.do(apply)
			page := e.page()
			w.has(w.read(page), "nothing is written", "*forbid*", `"$CLAUDE_PROJECT_DIR"/.claude/hooks/guard.sh`)
			apply = e.action(page, "Candidates", c[2]).Command
		}
		e.do(apply)
		e.action(file, c[0], "Undo the import")
	}
	e.open(ownServers)
	e.apply(e.action(ownServers, "enabled", "Enable the server `db`"))
	e.open(ownServers)
	e.awaitCode(ownServers, "needs-approval")
	e.do(e.action(ownServers, "db", "Approve the server `db`").Command)
	w.has(w.gateway().call("db__echo", object{"text": "forbidden"}), "A hook blocks")
	w.replace(guardFile, "forbid", "other")
	e.awaitCode("ws/.claude/settings.json", "import-updatable")
	e.do(e.action("ws/.claude/settings.json", "guard.sh", "Disable the imported copy").Command)
	w.has(w.gateway().call("db__echo", object{"text": "forbidden"}), "echo says")
	e.do(e.action("ws/.mcp.json", "db", "Undo the import").Command)
	w.has(w.ok("import", "list")+w.ok("activity"), "disabled, updatable", "-mcp.json", "import   mcp: 1 imported", "db undone")
}
