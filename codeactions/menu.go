package codeactions

import (
	"cmp"
	"fmt"
	"slices"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

// An Input is an argument that the user types.
type Input struct {
	Name     string `json:"name"`
	Prompt   string `json:"prompt"`
	Optional bool   `json:"optional,omitzero"`
}

// Plain returns an action that no decision made elsewhere can outdate.
func Plain(title, command string, args Args, inputs ...Input) Action {
	return Action{Title: title, Intent: &Intent{command, args}, Inputs: inputs}
}

// Topic returns the action that opens a menu.
func Topic(title, topic, id string) Action {
	return Plain(title+"…", "obf.menu", Args{Topic: topic, ID: id})
}

// Project returns what can be done with the project as a whole, the most pressing first.
func Project(snap *snapshot.Snapshot) []Action {
	var actions []Action
	add := func(wanted bool, action Action) {
		if wanted {
			actions = append(actions, action)
		}
	}
	on, off := new(true), new(false)
	waiting, conflicts := len(Waiting(snap)), slices.ContainsFunc(snap.Items, func(it *snapshot.Item) bool { return it.State == snapshot.Conflict })
	add(snap.StoreFault != nil, Plain("Set the damaged decision store aside", "obf.resetStore", Args{}))
	add(snap.SafeMode, safeMode(snap))
	add(waiting > 0, Topic(fmt.Sprintf("Review what awaits approval (%d)", waiting), "waiting", ""))
	add(conflicts, Topic("Settle a conflict", "conflicts", ""))
	add(!snap.Trusted, intent(snap, "Trust this project", "obf.trust", Args{Enabled: on}))
	add(!snap.SafeMode, safeMode(snap))
	actions = append(actions,
		Plain("Explain what each agent loads", "obf.explain", Args{}),
		Topic("Find an asset", "assets", ""),
		Topic("Run a command or an agent", "run", ""),
		Plain("Search the repository…", "obf.search", Args{}, Input{Name: "query", Prompt: "What are you looking for?"}),
		Topic("Import", "imports", ""),
		Topic("Bind a model", "models", ""),
		Topic("Switch the preset", "presets", ""),
		Topic("Switch a source", "sources", ""),
		Topic("Revoke an approval", "approved", ""),
		Topic("Test a server or call a tool", "tools", ""),
		Topic("Connect an agent to the gateway", "connect", ""),
		Topic("Settings", "settings", ""),
		Plain("Show the activity", "obf.activity", Args{}),
		Plain("Scan again", "obf.refresh", Args{}))
	add(snap.Trusted, intent(snap, "Distrust this project: use nothing of it", "obf.trust", Args{Enabled: off}))
	return actions
}

// each collects the actions of the items, mirrors once, and says with each where its item is defined.
func each(snap *snapshot.Snapshot, of func(*snapshot.Item) []Action) []Action {
	var actions []Action
	for _, it := range snap.Items {
		if it.Mirrors[0] != it {
			continue
		}
		for _, action := range of(it) {
			action.Detail = cmp.Or(action.Detail, fmt.Sprintf("%s · %s · %s:%d", it.State, it.Title(), redact.Inert(it.Path), it.At.Line()))
			actions = append(actions, action)
		}
	}
	return actions
}

// Waiting offers the review of each thing that awaits approval.
func Waiting(snap *snapshot.Snapshot) []Action {
	return each(snap, func(it *snapshot.Item) []Action {
		if !it.Waits() || it.State == snapshot.Conflict {
			return nil
		}
		return []Action{review(snap, it)}
	})
}

// Conflicts offers each side of each conflict. One that runs is chosen in its review.
func Conflicts(snap *snapshot.Snapshot) []Action {
	var all []Action
	sides := each(snap, func(it *snapshot.Item) []Action {
		if it.State != snapshot.Conflict {
			return nil
		}
		if !slices.ContainsFunc(all, func(a Action) bool { return a.Detail == it.Title()+" · "+it.Kind.Noun() }) {
			for _, action := range chooseAll(snap, it) {
				action.Detail = it.Title() + " · " + it.Kind.Noun()
				all = append(all, action)
			}
		}
		if !it.Asks() {
			return Verdicts(snap, it)[:1]
		}
		action := review(snap, it)
		action.Title = "Review " + it.Title() + "'s " + it.Kind.Noun() + " " + redact.Quote(it.Name)
		return []Action{action}
	})
	return append(all, sides...)
}

// Approved offers to revoke each approval and choice.
func Approved(snap *snapshot.Snapshot) []Action {
	return each(snap, func(it *snapshot.Item) []Action {
		if !decidable(it) {
			return nil
		}
		return slices.DeleteFunc(Verdicts(snap, it), func(a Action) bool { return a.Intent.Command != "obf.revoke" })
	})
}

// Usable offers to use each thing of some kinds.
func Usable(snap *snapshot.Snapshot, kinds ...asset.Kind) []Action {
	return each(snap, func(it *snapshot.Item) []Action {
		if !slices.Contains(kinds, it.Kind) {
			return nil
		}
		return typed(snap, it)
	})
}

// typed is uses for a client that can ask for text.
func typed(snap *snapshot.Snapshot, it *snapshot.Item) []Action {
	actions := uses(snap, it)
	if it.Kind == asset.KindCommand && actions != nil {
		actions[0].Inputs = []Input{{Name: "arguments", Prompt: "The arguments of " + redact.Quote(it.Name) + ", if any", Optional: true}}
	} else if it.Kind == asset.KindAgent && it.State.Serves() {
		return []Action{Plain("Run "+named(it), "obf.run", Args{Agent: it.ID}, Input{Name: "arguments", Prompt: "The task for " + redact.Quote(it.Name)})}
	}
	return actions
}

// Assets leads to the menu of each asset.
func Assets(snap *snapshot.Snapshot) []Action {
	return each(snap, func(it *snapshot.Item) []Action {
		return []Action{Topic(it.Kind.Noun()+" "+redact.Quote(it.Name), "asset", it.ID)}
	})
}

// Copies offers what can be done with each imported thing.
func Copies(snap *snapshot.Snapshot) []Action {
	seen := map[string]bool{} // the hooks of a source are one copy
	return each(snap, func(it *snapshot.Item) []Action {
		if it.Origin == nil {
			it = it.Copy
		}
		if it == nil || seen[it.Origin.Candidate] {
			return nil
		}
		seen[it.Origin.Candidate] = true
		return onCopy(snap, it, false)
	})
}

// OfAsset returns all that can be done with one asset. It approves nothing, since a menu shows no review.
func OfAsset(snap *snapshot.Snapshot, it *snapshot.Item) []Action {
	var actions []Action
	if decidable(it) {
		actions = slices.DeleteFunc(Verdicts(snap, it), func(a Action) bool { return it.Asks() && grants(a) })
	}
	actions = slices.Concat([]Action{review(snap, it)}, typed(snap, it), bindings(snap, it), actions, imported(snap, it, false))
	var ids []string
	for _, m := range it.Mirrors[:min(len(it.Mirrors), maxBatch)] {
		ids = append(ids, m.ID)
	}
	if it.State.Serves() || it.State.Waits() {
		actions = append(actions, intent(snap, "Stop using "+named(it)+" in this project", "obf.setSourceEnabled", Args{IDs: ids, Enabled: new(false)}))
	} else if it.Reason() == "suppressed" {
		actions = append(actions, useAgain(snap, it))
	}
	return append(actions, Plain("Go to the definition", "obf.reveal", Args{ID: it.ID}))
}

// Bind offers each target of a request, and to undo or review what it is bound to.
func Bind(snap *snapshot.Snapshot, request string) []Action {
	askers := snap.Askers(request)
	if len(askers) == 0 {
		return nil
	}
	return slices.Concat(bindTo(snap, askers[0], "Bind to "), reviewAll(snap, request, 1), unbind(snap, request))
}
