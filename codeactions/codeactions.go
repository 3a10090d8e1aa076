// Package codeactions says what can be done at a place in a file, as data: text
// edits, and intents that name a command. It carries out nothing.
package codeactions

import (
	"cmp"
	"fmt"
	"slices"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

// An Action is one entry of an editor's menu. It has a Fix, an Intent, or a Refusal.
type Action struct {
	Title   string
	Finding *finding.Finding // that it settles, if any
	Fix     *finding.Fix
	Intent  *Intent
	Refusal string
	// General says that it is about the file or the project, and not about the place.
	General bool
	// Detail and Inputs are for menus, which have a second line and can ask for text.
	Detail string
	Inputs []Input
}

// An Intent is a command with all that it needs, so that it can be sent at any later time.
type Intent struct {
	Command string `json:"command"`
	Args    Args   `json:"args"`
}

// Args are the arguments that intents use.
type Args struct {
	Folder       string            `json:"folder,omitempty"`
	ID           string            `json:"id,omitempty"`
	Version      string            `json:"version,omitempty"`
	Participants map[string]string `json:"participants,omitempty"`
	IDs          []string          `json:"ids,omitempty"`
	Assets       []Args            `json:"assets,omitempty"`
	Revision     *uint64           `json:"revision,omitzero"`
	Everywhere   bool              `json:"everywhere,omitzero"`
	Enabled      *bool             `json:"enabled,omitzero"`
	Ask          bool              `json:"ask,omitzero"`
	Path         string            `json:"path,omitempty"`
	Arguments    string            `json:"arguments,omitempty"`
	Plan         string            `json:"plan,omitempty"`
	Request      string            `json:"request,omitempty"`
	Model        string            `json:"model,omitempty"`
	Clear        bool              `json:"clear,omitzero"`
	Preset       string            `json:"preset,omitempty"`
	Kind         string            `json:"kind,omitempty"`
	Apply        bool              `json:"apply,omitzero"`
	Candidates   []string          `json:"candidates,omitempty"`
	Fingerprint  string            `json:"fingerprint,omitempty"`
	NativeID     string            `json:"nativeId,omitempty"`
	Scope        string            `json:"scope,omitempty"`
	Topic        string            `json:"topic,omitempty"`
	Agent        string            `json:"agent,omitempty"`
	NewSession   bool              `json:"newSession,omitzero"`
	Line         int               `json:"line,omitzero"`
	EndLine      int               `json:"endLine,omitzero"`
}

// A Place is where the user asks.
type Place struct {
	Path string // real
	document.Span
	// Findings are those of the file.
	Findings finding.List
	// Reviewed reports whether the user has had the review page of a version.
	Reviewed func(version string) bool
}

// For returns the actions at a place, the most fitting first.
func For(snap *snapshot.Snapshot, at Place) []Action {
	var actions []Action
	for _, f := range at.Findings {
		for i := range f.Fixes {
			if f.At.Overlaps(at.Span) {
				actions = append(actions, Action{Title: f.Fixes[i].Title, Finding: f, Fix: &f.Fixes[i]})
			}
		}
	}
	var inFile, here []*snapshot.Item
	for _, it := range snap.Items {
		if it.At.File.Real != at.Path {
			continue
		}
		inFile = append(inFile, it)
		if (it.Extent.Overlaps(at.Span) || it.At.Overlaps(at.Span)) && !slices.ContainsFunc(here, func(other *snapshot.Item) bool { return other.Mirrors[0] == it.Mirrors[0] }) {
			here = append(here, it)
		}
	}
	for _, it := range here[:min(len(here), 8)] {
		start := len(actions)
		actions = append(actions, uses(snap, it)...)
		actions = append(actions, bindings(snap, it)...)
		actions = append(actions, decisions(snap, it, at.Reviewed)...)
		if it.Copy != nil || it.Origin != nil {
			actions = append(actions, imported(snap, it, true)...)
		}
		if i := slices.IndexFunc(at.Findings, func(f *finding.Finding) bool { return f.Asset == it.ID }); i >= 0 {
			for j := range actions[start:] {
				actions[start+j].Finding = at.Findings[i]
			}
		}
		actions = append(actions, chooseAll(snap, it)...)
		if actions = append(actions, copies(snap, it)...); it.Copy == nil && it.Origin == nil {
			actions = append(actions, imported(snap, it, true)...)
		}
	}
	if len(inFile) > 0 {
		actions = append(actions, general(snap, inFile)...)
	}
	return actions
}

func intent(snap *snapshot.Snapshot, title, command string, args Args) Action {
	args.Revision = &snap.Decisions.Revision
	return Action{Title: title, Intent: &Intent{command, args}}
}

func target(snap *snapshot.Snapshot, it *snapshot.Item) Args {
	return Args{ID: it.ID, Version: snap.Version(it)}
}

func named(it *snapshot.Item) string { return "the " + it.Kind.Noun() + " " + redact.Quote(it.Name) }

func uses(snap *snapshot.Snapshot, it *snapshot.Item) []Action {
	switch {
	case it.State.Serves() && (it.Kind == asset.KindServer || it.Kind == asset.KindTool):
		return []Action{intent(snap, "Test "+named(it)+": start it, and list its tools", "obf.testServer", Args{ID: it.ID})}
	case it.State.Serves() && it.Kind == asset.KindCommand:
		result := "answer"
		if it.RunsOn() == nil {
			result = "prompt"
		}
		return []Action{intent(snap, "Run "+named(it)+", and show its "+result, "obf.run", Args{ID: it.ID})}
	}
	return nil
}

func decidable(it *snapshot.Item) bool {
	return it.Owner != nil && it.Risk != snapshot.Listed && (it.Asks() || it.Participants != nil)
}

func grants(a Action) bool {
	return a.Intent.Command == "obf.approve" || a.Intent.Command == "obf.choose"
}

func review(snap *snapshot.Snapshot, it *snapshot.Item) Action {
	action := intent(snap, "Review "+named(it), "obf.review", target(snap, it))
	if it.Approved != "" {
		action.Title = "Review what has changed in " + named(it)
	}
	return action
}

func decisions(snap *snapshot.Snapshot, it *snapshot.Item, reviewed func(string) bool) []Action {
	if !decidable(it) {
		return nil
	}
	// One step is enough where the diagnostic has shown all that is approved.
	if !it.Asks() || snap.Review(it).Line() != "" && it.Reason() != "refused" && it.Reason() != "not-chosen" || reviewed(snap.Version(it)) || !it.Waits() && it.State != snapshot.Disabled {
		return append(Verdicts(snap, it), review(snap, it))
	}
	return append([]Action{review(snap, it)}, slices.DeleteFunc(Verdicts(snap, it), grants)...)
}

// Verdicts returns the decisions that are open to someone who has seen the item's review.
func Verdicts(snap *snapshot.Snapshot, it *snapshot.Item) []Action {
	var actions []Action
	args := target(snap, it)
	add := func(title, command string, args Args) { actions = append(actions, intent(snap, title, command, args)) }
	switch {
	case it.State == snapshot.Conflict || it.Reason() == "not-chosen":
		choice, verb := args, "Choose "
		if choice.Participants = snap.Participants(it.Participants); it.Asks() {
			verb = "Choose and approve "
		}
		add(verb+it.Title()+"'s "+it.Kind.Noun()+" "+redact.Quote(it.Name), "obf.choose", choice)
	case cmp.Or(it.WithModel, it.State) == snapshot.NeedsApproval || it.Reason() == "refused":
		add("Approve "+named(it), "obf.approve", args)
		if everywhere := args; it.Scope == asset.User {
			everywhere.Everywhere = true
			add("Approve "+named(it)+" for all trusted projects", "obf.approve", everywhere)
		}
	}
	if it.Waits() {
		add("Reject "+named(it), "obf.reject", args)
	}
	if cmp.Or(it.WithModel, it.State).Serves() && (it.Asks() || it.Participants != nil) || it.Approved != "" || it.Reason() == "safe-mode" {
		add("Revoke the approval of "+named(it), "obf.revoke", args)
	}
	return actions
}

// chooseAll settles all the conflicts of a kind for one agent, where none needs a review.
func chooseAll(snap *snapshot.Snapshot, it *snapshot.Item) []Action {
	if it.State != snapshot.Conflict || it.Asks() {
		return nil
	}
	var args Args
	seen := map[string]bool{}
	for _, other := range snap.Items {
		if other.State == snapshot.Conflict && other.Kind == it.Kind && other.Ecosystem == it.Ecosystem && !other.Asks() && !seen[other.Name] && len(seen) < maxBatch {
			one := target(snap, other)
			one.Participants = snap.Participants(other.Participants)
			seen[other.Name], args.Assets = true, append(args.Assets, one)
		}
	}
	if len(seen) < 2 {
		return nil
	}
	return []Action{intent(snap, fmt.Sprintf("Choose %s's for all %d conflicting %ss", it.Title(), len(seen), it.Kind.Noun()), "obf.choose", args)}
}
