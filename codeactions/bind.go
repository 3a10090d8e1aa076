package codeactions

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/settings"
	"obf-sidecar/workspace/snapshot"
)

// maxBatch is the most assets that one decision takes.
const maxBatch = 256

// Targets returns what an item's request can be bound to, the likeliest first.
func Targets(snap *snapshot.Snapshot, it *snapshot.Item) []string {
	targets := []string{}
	name, ofAgent := strings.CutPrefix(it.Request(), snapshot.AgentRequest(""))
	switch {
	case ofAgent:
		for _, other := range snap.Items {
			if other.Kind != asset.KindAgent || !other.Native.Live() || slices.Contains(targets, other.Name) {
				continue
			}
			if strings.HasSuffix(name, ":"+other.Name) {
				targets = slices.Insert(targets, 0, other.Name)
			} else {
				targets = append(targets, other.Name)
			}
		}
	case it.Model != nil && !it.Model.Request.Inherits():
		names := []string{settings.Primary, settings.Fast}
		for _, m := range snap.Settings.Agents.Models {
			names = append(names, m.ID)
		}
		for _, name := range names {
			if _, err := snap.Settings.Agents.Find(name); err == nil && !slices.Contains(targets, name) {
				targets = append(targets, name)
			}
		}
	}
	return targets
}

// Unapproved returns the things that make a request, and lack only an approval.
func Unapproved(snap *snapshot.Snapshot, request string) []*snapshot.Item {
	return slices.DeleteFunc(slices.Clone(snap.Askers(request)), func(it *snapshot.Item) bool { return cmp.Or(it.WithModel, it.State) != snapshot.NeedsApproval })
}

// ApproveAll returns the decisions for someone who has seen the review of each item. None spans kinds.
func ApproveAll(snap *snapshot.Snapshot, items []*snapshot.Item) []Action {
	var actions []Action
	for _, kind := range asset.Kinds {
		ofKind := slices.DeleteFunc(slices.Clone(items), func(it *snapshot.Item) bool { return it.Kind != kind })
		for batch := range slices.Chunk(ofKind, maxBatch) {
			var args Args
			for _, it := range batch {
				args.Assets = append(args.Assets, target(snap, it))
			}
			title := fmt.Sprintf("Approve all %d %ss", len(batch), kind.Noun())
			if len(batch) == 1 {
				title = "Approve " + named(batch[0])
			} else if len(batch) < len(ofKind) {
				title = fmt.Sprintf("Approve the %d %ss from %s on", len(batch), kind.Noun(), redact.Quote(batch[0].Name))
			}
			actions = append(actions, intent(snap, title, "obf.approve", args))
		}
	}
	return actions
}

// bindings offers a model for all that make the item's request, and then one review of them.
func bindings(snap *snapshot.Snapshot, it *snapshot.Item) []Action {
	request := it.Request()
	askers := snap.Askers(request)
	if len(askers) == 0 {
		return nil
	}
	var actions []Action
	if it.Model.Unbound() || it.Note.Code == snapshot.AgentUnbound {
		actions = bindTo(snap, it, snapshot.Asking(askers, request)+": bind to ")
		return append(actions[:min(len(actions), 8)], unbind(snap, request)...)
	}
	return append(reviewAll(snap, request, 2), unbind(snap, request)...)
}

func bindTo(snap *snapshot.Snapshot, it *snapshot.Item, lead string) (actions []Action) {
	for _, to := range Targets(snap, it) {
		title := lead + redact.Quote(to)
		if m, _ := snap.Settings.Agents.Find(to); m != nil && !strings.HasPrefix(it.Request(), snapshot.AgentRequest("")) {
			title += " (" + redact.Inert(m.Name) + ")"
		}
		actions = append(actions, intent(snap, title, "obf.bindModel", Args{Request: it.Request(), Model: to}))
	}
	return actions
}

func reviewAll(snap *snapshot.Snapshot, request string, atLeast int) []Action {
	n := len(Unapproved(snap, request))
	if n < atLeast {
		return nil
	}
	return []Action{intent(snap, fmt.Sprintf("%s: review the %d that await approval", snapshot.Asking(snap.Askers(request), request), n), "obf.reviewRequest", Args{Request: request})}
}

func unbind(snap *snapshot.Snapshot, request string) []Action {
	if snap.Records().Bindings[request].Target() == "" {
		return nil
	}
	return []Action{intent(snap, "Undo the binding of "+redact.Quote(request), "obf.bindModel", Args{Request: request, Clear: true})}
}
