package codeactions

import (
	"slices"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/decision"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

// general returns the actions that are about a whole file, or its project.
func general(snap *snapshot.Snapshot, inFile []*snapshot.Item) []Action {
	var actions []Action
	has := func(holds func(*snapshot.Item) bool) bool { return slices.ContainsFunc(inFile, holds) }
	if snap.SafeMode || has(func(it *snapshot.Item) bool { return it.Risk >= snapshot.Runs }) {
		actions = append(actions, safeMode(snap))
	}
	if has(func(it *snapshot.Item) bool {
		return it.Reason() == "project-untrusted" || it.Reason() == "project-distrusted"
	}) {
		actions = append(actions, intent(snap, "Trust this project", "obf.trust", Args{Enabled: new(true)}))
	}
	seen := map[string]bool{}
	for _, it := range inFile {
		switch id := discovery.SourceID(it.Asset); {
		case seen[id]:
		case it.Reason() == "suppressed":
			again := useAgain(snap, it)
			actions, seen[id] = append(actions, again), again.Intent.Args.ID == id
		case it.State.Serves() || it.State.Waits():
			actions, seen[id] = append(actions, intent(snap, "Stop using "+source(it)+" in this project", "obf.setSourceEnabled", Args{ID: id, Enabled: new(false)})), true
			if it.State == snapshot.Applied && !it.Asks() {
				actions = append(actions, intent(snap, "Ask before using "+source(it), "obf.setSourceEnabled", Args{ID: id, Enabled: new(true), Ask: true}))
			}
		}
	}
	for _, kind := range []asset.Import{asset.ImportServers, asset.ImportHooks, asset.ImportConfig} {
		if has(func(it *snapshot.Item) bool {
			return it.Kind.Import() == kind && !it.Own() || it.Kind == asset.KindAgent && kind == asset.ImportConfig
		}) {
			actions = append(actions, Previews(kind)...)
		}
	}
	actions = append(actions,
		Plain("Explain what each agent loads", "obf.explain", Args{}),
		Plain("Show the activity of gateways", "obf.activity", Args{}),
		Plain("Scan again", "obf.refresh", Args{}),
		Topic("More of obf-sidecar", "project", ""))
	for i := range actions {
		actions[i].General = true
	}
	return actions
}

func source(it *snapshot.Item) string { return it.Title() + "'s " + redact.Quote(it.Source) }

func safeMode(snap *snapshot.Snapshot) Action {
	title := "Turn safe mode on: start nothing in this project"
	if snap.SafeMode {
		title = "Turn safe mode off"
	}
	return intent(snap, title, "obf.setSafeMode", Args{Enabled: new(!snap.SafeMode)})
}

// useAgain undoes the switch that suppresses an item: its own, or else its source's.
func useAgain(snap *snapshot.Snapshot, it *snapshot.Item) Action {
	if snap.Records().Switches[it.ID].Position() == decision.Off || snap.Decisions.In("").Switches[it.ID].Position() == decision.Off {
		return intent(snap, "Use "+named(it)+" again", "obf.setSourceEnabled", Args{ID: it.ID, Enabled: new(true)})
	}
	return intent(snap, "Use "+source(it)+" again", "obf.setSourceEnabled", Args{ID: discovery.SourceID(it.Asset), Enabled: new(true)})
}

// Switches offers each position of a source's switch but the present one.
func Switches(snap *snapshot.Snapshot, id, now string) []Action {
	var actions []Action
	for _, s := range [][2]string{{"on", "Use it"}, {"ask", "Ask before using even its text"}, {"off", "Stop using it in this project"}} {
		if s[0] != now {
			actions = append(actions, intent(snap, s[1], "obf.setSourceEnabled", Args{ID: id, Enabled: new(s[0] != "off"), Ask: s[0] == "ask"}))
		}
	}
	return actions
}
