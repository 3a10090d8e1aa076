package codeactions

import (
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/own"
	"obf-sidecar/workspace/snapshot"
)

// imported offers to import a definition, or what can be done with its copy. Each import opens its preview first.
func imported(snap *snapshot.Snapshot, it *snapshot.Item) []Action {
	kind, what, copied := string(it.Kind.Import()), named(it), it.Copy
	if it.Origin != nil {
		copied = it
	}
	if it.Kind == asset.KindHook {
		what = "the hooks of this file"
	}
	preview := func(title, id string) Action {
		return Action{Title: title, Intent: &Intent{"obf.import", Args{Kind: kind, Candidates: []string{id}}}}
	}
	switch _, isHook := it.Def.(*asset.Hook); {
	case copied != nil && copied.Why.Code == own.Damaged:
		return []Action{intent(snap, "Reset the damaged copy of these hooks", "obf.resetHooks", Args{})}
	case copied != nil:
	case kind == "" || it.Own() || !it.Native.Live() || it.Outside || it.Kind == asset.KindHook && (!isHook || it.Native == asset.OnDemand):
		return nil
	default:
		return []Action{preview("Import "+what+" into obf-sidecar…", snapshot.ImportID(it.Asset))}
	}
	var actions []Action
	id := copied.Origin.Candidate
	if snap.Updatable(copied) {
		actions = append(actions, preview("Update the imported copy of "+what+"…", snapshot.ImportID(copied.Originals[0].Asset)))
	}
	// In its own file, a server is enabled by a text edit.
	if on := copied.Native.Live(); kind != string(asset.ImportConfig) && (it != copied || it.Kind == asset.KindHook || on) {
		actions = append(actions, intent(snap, map[bool]string{true: "Disable", false: "Enable"}[on]+" the imported copy of "+what, "obf.setImportEnabled", Args{ID: id, Enabled: new(!on)}))
	}
	if it != copied && copied.Waits() {
		actions = append(actions, intent(snap, "Review the imported copy of "+what, "obf.review", target(snap, copied)))
	}
	return append(actions, intent(snap, "Undo the import of "+what, "obf.undoImport", Args{ID: id}))
}
