package workspace

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/decision"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

// A Notice is something that the user is told once.
type Notice struct {
	Message string
	Sources []string // the ids of the sources that are new
	Changed []string // the ids of the assets that changed since their approval
}

// A teller remembers what this process has said.
type teller struct {
	sources map[string]bool
	changes map[string]bool // the ids and versions that were changed at the last look
}

func (t *teller) notices(ctx context.Context, s *Service, snap *snapshot.Snapshot) []Notice {
	return slices.DeleteFunc([]Notice{t.newSources(ctx, s, snap), t.changed(snap)}, func(n Notice) bool { return n.Message == "" })
}

func (t *teller) changed(snap *snapshot.Snapshot) Notice {
	var n Notice
	var names []string
	now := map[string]bool{}
	for _, it := range snap.Items {
		if it.Approved == "" || !it.State.Waits() || it.Mirrors[0] != it {
			continue
		}
		key := it.ID + snap.Version(it)
		if now[key] = true; !t.changes[key] {
			n.Changed, names = append(n.Changed, it.ID), append(names, redact.Quote(it.Name))
		}
	}
	switch t.changes = now; len(names) {
	case 0:
	case 1:
		n.Message = fmt.Sprintf("1 approved thing has changed, and is withdrawn until you review it: %s.", names[0])
	default:
		n.Message = fmt.Sprintf("%d approved things have changed, and are withdrawn until you review them: %s.", len(names), few(names))
	}
	return n
}

func few(names []string) string {
	if len(names) > 3 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:3], ", "), len(names)-3)
	}
	return strings.Join(names, ", ")
}

// newSources announces the sources whose text is applied without asking. Which
// process tells the user is settled under the store's lock.
func (t *teller) newSources(ctx context.Context, s *Service, snap *snapshot.Snapshot) Notice {
	if t.sources == nil {
		t.sources = map[string]bool{}
	}
	owner := func(it *snapshot.Item) string {
		if it.Scope == asset.User {
			return ""
		}
		return s.Env.Project
	}
	var fresh []*snapshot.Item
	for _, it := range snap.Items {
		if it.State != snapshot.Applied {
			continue
		}
		if id := discovery.SourceID(it.Asset); !t.sources[id] && !snap.Decisions.In(owner(it)).Announced[id] {
			t.sources[id], fresh = true, append(fresh, it)
		}
	}
	var n Notice
	var paths []string
	if len(fresh) == 0 || s.ReadOnly {
		return n
	}
	err := s.Store.Update(ctx, func(state *decision.State, _ uint64) error {
		for _, it := range fresh {
			if id, r := discovery.SourceID(it.Asset), state.Edit(owner(it)); !r.Announced[id] {
				r.Announce(id)
				if n.Sources = append(n.Sources, id); !slices.Contains(paths, redact.Quote(it.Source)) {
					paths = append(paths, redact.Quote(it.Source))
				}
			}
		}
		return nil
	})
	if err == nil && len(paths) > 0 {
		n.Message = "obf-sidecar now uses the text in " + few(paths) + ". Nothing in it runs. `obf-sidecar source list` has the details and the way to undo it."
	}
	return n
}
