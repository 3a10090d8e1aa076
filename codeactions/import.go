package codeactions

import (
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/own"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

// Previews offers to look at whole imports.
func Previews(kinds ...asset.Import) (actions []Action) {
	for _, kind := range kinds {
		title := map[asset.Import]string{asset.ImportServers: "servers", asset.ImportHooks: "hooks", asset.ImportConfig: "configuration and models"}[kind]
		actions = append(actions, Plain("Preview the import of all "+title, "obf.import", Args{Kind: string(kind)}))
	}
	return actions
}

// importable names what an import of the item takes. The hooks of a file go together.
func importable(it *snapshot.Item, inFile bool) string {
	switch {
	case it.Kind != asset.KindHook:
		return named(it)
	case inFile:
		return "the hooks of this file"
	}
	return "the hooks of " + redact.Quote(it.Path)
}

func preview(title string, of *snapshot.Item) Action {
	return Plain(title, "obf.import", Args{Kind: string(of.Kind.Import()), Candidates: []string{snapshot.ImportID(of.Asset)}})
}

// imported offers to import a definition, or what can be done with its copy. Each import opens its preview first.
// With inFile, the user is looking at the definition.
func imported(snap *snapshot.Snapshot, it *snapshot.Item, inFile bool) []Action {
	switch _, isHook := it.Def.(*asset.Hook); {
	case it.Copy != nil || it.Origin != nil:
		return onCopy(snap, it, inFile)
	case it.Kind.Import() == "" || it.Own() || !it.Native.Live() || it.Outside || it.Kind == asset.KindHook && (!isHook || it.Native == asset.OnDemand):
		return nil
	}
	return []Action{preview("Import "+importable(it, inFile)+" into obf-sidecar…", it)}
}

// onCopy takes a copy, or its original.
func onCopy(snap *snapshot.Snapshot, it *snapshot.Item, inFile bool) []Action {
	what, copied := importable(it, inFile), it.Copy
	if it.Origin != nil {
		copied = it
	}
	if copied.Why.Code == own.Damaged {
		return []Action{intent(snap, "Reset the damaged copy of these hooks", "obf.resetHooks", Args{})}
	}
	var actions []Action
	id := copied.Origin.Candidate
	if snap.Updatable(copied) {
		actions = append(actions, preview("Update the imported copy of "+what+"…", copied.Originals[0]))
	}
	// In its own file, a server is enabled by a text edit.
	if on := copied.Native.Live(); it.Kind.Import() != asset.ImportConfig && (!inFile || it != copied || it.Kind == asset.KindHook || on) {
		verb := "Enable"
		if on {
			verb = "Disable"
		}
		actions = append(actions, intent(snap, verb+" the imported copy of "+what, "obf.setImportEnabled", Args{ID: id, Enabled: new(!on)}))
	}
	if it != copied && copied.Waits() {
		actions = append(actions, intent(snap, "Review the imported copy of "+what, "obf.review", target(snap, copied)))
	}
	return append(actions, intent(snap, "Undo the import of "+what, "obf.undoImport", Args{ID: id}))
}
