package main

import (
	"slices"
	"strings"
	"testing"

	"obf-sidecar/sidecar"
)

const presetDir = "home/.config/obf-sidecar/presets/"

const withPresets = `
-- ws/CLAUDE.md --
One word.
-- ws/b.txt --
One word.
-- ws/c.txt --
One word.
-- ws/.claude/skills/deploy/SKILL.md --
Deploys.
-- ws/.claude/skills/tidy/SKILL.md --
Tidies.
-- ` + presetDir + `calm.toml --
without = ["skill/dep*", "mcp/db"]
search.max_matches = 1
-- ` + presetDir + `other.toml --
capabilities = ["skill", "search"]
-- ` + presetDir + `typo.toml --
witout = ["skill/deploy"]
`

func TestAPresetNarrows(t *testing.T) {
	t.Parallel()
	w := approved(t, "db", mock("plain"))
	w.unpack(withPresets)
	for preset, want := range map[string][]string{
		"coding":  {"db__echo", "deploy", `"search"`, `"instructions"`},
		"minimal": {"db__echo", `-"skill"`, `-"search"`, `-"instructions"`},
		"calm":    {"-db__echo", "-deploy", "tidy", `"search"`},
		"other":   {"-db__echo", "deploy", `-"instructions"`},
	} {
		w.has(w.gateway("--preset", preset).request("tools/list", object{}), want...)
	}
	w.refused("not_found", "call", "db__echo", "--preset", "calm")
	w.refused("not_found", "call", "skill", `{"name": "deploy"}`, "--preset", "calm")
	w.refused("not_found", "search", "word", "--preset", "minimal")
	w.refused("not_found", "call", "skill", "--preset", "../settings")
	w.refused("invalid_request", "call", "skill", "--preset", "typo")
	if found := w.check(); !slices.ContainsFunc(found, func(d sidecar.Diagnostic) bool { return strings.HasSuffix(d.Path, "typo.toml") }) {
		t.Errorf("%+v", found)
	}

	passages := func(preset string, want int) {
		t.Helper()
		if got, _ := w.search("word", "--preset", preset); len(got) != want {
			t.Errorf("%s has %v", preset, got)
		}
	}
	passages("calm", 1)
	passages("other", 3)
	w.ok("settings", "set", "search.max_matches", "2")
	passages("calm", 2)
	w.ok("settings", "clear", "search.max_matches")
	passages("calm", 1)
}

func TestAChildHasThePresetThatIsMounted(t *testing.T) {
	t.Parallel()
	w, e := withHelper(t, "")
	w.unpack(withPresets)
	c := w.gateway("--preset", "calm")
	w.write(presetDir+"calm.toml", "")
	e.play(calls("skill", `{"name":"deploy"}`), says("Done."))
	w.has(c.call("task", work), "Done.")
	w.has(e.request(0).text, "tidy", "-deploy")
	w.has(e.request(1).results()[0], "left out by the preset `calm`")
}

func TestTheNearestScopeHasAName(t *testing.T) {
	need(t, "node")
	t.Parallel()
	w, e := withHelper(t, "")
	for _, name := range []string{"search", "read"} {
		w.write(toolDir+name+".ts", "export default { description: 'd', args: {}, execute: async () => 'the script' }")
	}
	w.approveTools()
	w.has(w.ok("call", "search", "--preset", "minimal")+w.ok("call", "read"), "the script\nthe script")
	w.has(w.ok("call", "search", `{"query": "helpful"}`), "helper.md")
	w.has(w.gateway().request("tools/list", object{}), `"name":"search_`)
	e.play(calls("read", `{"path":".git"}`, "read", `{"path":".opencode/tools/read.ts"}`), says("Done."))
	w.ok("run", "--agent", "helper", "Go.")
	w.has(e.request(1).results()[1]+e.request(1).tools(), "1\texport default", " read_")
}

func TestOnlyAnEmptySessionSwitches(t *testing.T) {
	t.Parallel()
	w := newWorld(t, withPresets)
	e := w.editor()
	search := invocation{Command: "obf.search", Arguments: []object{{"query": "word"}}}
	for i, step := range []struct {
		args          object
		code, current string
	}{
		{object{"preset": "minimal"}, "", "minimal"},
		{object{"preset": "typo"}, "invalid_request", "minimal"},
		{object{"preset": "calm"}, "", "calm"},
		{nil, "", "calm"},
		{object{"preset": "other"}, "conflict", "calm"},
		{object{"preset": "typo", "newSession": true}, "invalid_request", "calm"},
		{object{"preset": "other", "newSession": true}, "", "other"},
	} {
		command := invocation{Command: "obf.setPreset", Arguments: []object{step.args}}
		if step.args == nil {
			command = search
		}
		var l struct{ Current string }
		code := e.execute(command)
		if e.call("workspace/executeCommand", invocation{Command: "obf.presets"}, &l); code != step.code || l.Current != step.current {
			t.Fatalf("step %d: %q, with %s", i, code, l.Current)
		}
	}
	w.has(w.ok("activity"), "editor (preset calm)", "editor (preset other)", "-minimal", "-coding")
}
