package main

import (
	"fmt"
	"slices"
	"testing"
)

// In a large project a file's own findings come ahead of the rest. No publication may have a finding
// that the whole scan then takes back, and none after a keystroke may lack one that stays.
func TestEarlyFindingsAreTrue(t *testing.T) {
	t.Parallel()
	const agent, skill = "ws/.claude/agents/helper.md", "ws/.agents/skills/shared/SKILL.md"
	w := newWorld(t, "link: ws/.claude/skills/shared -> ../../.agents/skills/shared\n-- ws/.codex/config.toml --\n"+
		"-- "+agent+" --\n---\nname: helper\ndescription: Helps.\nskills: [d0]\nallowed-tools: Read\nmodel: sonnet\n---\nText.\n"+
		"-- "+skill+" --\n---\nname: shared\nallowed_tools: Read\n---\nText.\n")
	w.define(200)
	codes := func(list []diagnostic) (all []string) {
		for _, d := range list {
			all = append(all, d.Code)
		}
		return slices.Sorted(slices.Values(all))
	}
	for _, file := range []string{agent, skill} {
		e := w.spawn()
		e.initialize(uriOf(w.cwd))
		e.open(file)
		e.await("the first scan", func() bool { return e.status().State == "ready" })
		var whole []string
		e.now(func() {
			whole = codes(e.diagnostics[w.path(file)])
			for _, list := range e.history[w.path(file)] {
				if slices.ContainsFunc(codes(list), func(code string) bool { return !slices.Contains(whole, code) }) || len(whole) < 2 {
					t.Errorf("%s opens with %v, and has %v", file, codes(list), whole)
				}
			}
			clear(e.history)
		})
		for i := range 5 {
			e.edit(file, "name:", fmt.Sprint("# ", i, "\nname:"))
			e.at("hover", file, position{}, nil)
		}
		e.now(func() {
			if history := e.history[w.path(file)]; len(history) < 5 || slices.ContainsFunc(history, func(list []diagnostic) bool { return !slices.Equal(codes(list), whole) }) {
				t.Errorf("%s has %v, and while it is typed in %+v", file, whole, history)
			}
		})
	}
}
