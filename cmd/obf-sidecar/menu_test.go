package main

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"obf-sidecar/sidecar"
)

type choice struct {
	Title, Command string
	Args           object
	Inputs         []struct{ Name string }
}

func (e *editor) menu(args object) []choice {
	e.Helper()
	var m struct{ Choices []choice }
	args["quiet"] = true
	e.call("workspace/executeCommand", invocation{Command: "obf.menu", Arguments: []object{args}}, &m)
	return m.Choices
}

// choices returns all that the menus lead to.
func (e *editor) choices(args object) (all []choice) {
	for _, c := range e.menu(args) {
		if c.Command == "obf.menu" {
			all = append(all, e.choices(c.Args)...)
		} else {
			all = append(all, c)
		}
	}
	return all
}

func TestMenusReachEveryDecision(t *testing.T) {
	t.Parallel()
	w, _ := shop(t)
	w.ok("trust", "on")
	w.ok("bind", "sonnet", "local")
	w.decide("approve", "reviewer")
	w.ok("import", "mcp", "--apply")
	e := w.editor()
	all := e.choices(object{})
	for _, c := range sidecar.Commands {
		// Approving needs a review, and the other two a damaged file.
		reached := slices.ContainsFunc(all, func(o choice) bool { return o.Command == c.Command() })
		if want := !slices.Contains([]string{"obf.approve", "obf.resetStore", "obf.resetHooks", "obf.testServer"}, c.Command()); c.Changes() && reached != want {
			t.Errorf("%s is in a menu: %v", c.Command(), reached)
		}
	}
	// Each choice that needs no typing is a command that the server takes.
	const store = "home/.local/state/obf-sidecar/decisions.json"
	before, decided := w.snapshot(), w.read(store)
	for _, c := range all {
		w.write(store, decided)
		if w.restore(before); c.Inputs == nil {
			if code := e.execute(invocation{Command: c.Command, Arguments: []object{c.Args}}); code != "" {
				t.Errorf("%s: %s", c.Title, code)
			}
		}
	}
	for _, c := range w.editor("--read-only").choices(object{}) {
		if sidecar.Changes(c.Command) {
			t.Errorf("a read-only server offers %q", c.Title)
		}
	}
}

func TestListingCausesNoNewsOfChange(t *testing.T) {
	t.Parallel()
	w, _ := shop(t)
	e := w.editor()
	list := func() { e.call("workspace/executeCommand", invocation{Command: "obf.list"}, new(json.RawMessage)) }
	list()
	before := 0
	e.now(func() { before = e.changes })
	list()
	list()
	e.now(func() {
		if e.changes != before {
			t.Error("a list is told as a change")
		}
	})
	// The counts stay the same.
	w.must(os.Rename(w.path("ws/.claude/commands/fix-issue.md"), w.path("ws/.claude/commands/mend.md")))
	e.await("the news", func() bool { return e.changes > before })
}

func TestAMemberJoinsAnObjectOnOneLine(t *testing.T) {
	t.Parallel()
	w, _ := shop(t)
	e := w.editor()
	e.open("ws/.mcp.json")
	e.awaitCode("ws/.mcp.json", "field-missing")
	e.apply(e.action("ws/.mcp.json", `"url"`, "Add the type"))
	if text := w.read("ws/.mcp.json"); !strings.Contains(text, `"docs": {"type": "http", "url"`) {
		t.Error(text)
	}
}
