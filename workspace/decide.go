package workspace

import (
	"context"
	"maps"
	"slices"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/decision"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

// maxTargets bounds one decision.
const maxTargets = 256

// A Verb is a decision about assets.
type Verb string

// The verbs.
const (
	Approve Verb = "approve"
	Reject  Verb = "reject"
	Revoke  Verb = "revoke"
	Choose  Verb = "choose"
)

// A Target is an asset as the user saw it.
type Target struct {
	ID      string `json:"id,omitempty"`
	Version string `json:"version,omitempty"`
	// Participants are the rivals that a choice was shown among, as ids and versions.
	Participants map[string]string `json:"participants,omitempty"`
}

// A Fence limits a write.
type Fence struct {
	// Revision is the one that the user saw. A record that has changed since is not written.
	Revision *uint64 `json:"revision,omitzero"`
	// Everywhere makes a decision about the user's own asset hold in all trusted projects.
	Everywhere bool `json:"everywhere,omitzero"`
}

func (f Fence) check(last uint64) error {
	if f.Revision != nil && last > *f.Revision {
		return fault.New(fault.StaleRevision, "This was decided elsewhere after it was shown, so nothing is written. Look at it again.")
	}
	return nil
}

func (s *Service) scope(f Fence) string {
	if f.Everywhere {
		return ""
	}
	return s.Env.Project
}

// Decide applies a verb to assets of one kind, to all of them or to none. It
// returns them as they are afterwards.
func (s *Service) Decide(ctx context.Context, verb Verb, targets []Target, fence Fence) (*View, []string, error) {
	if len(targets) == 0 || len(targets) > maxTargets {
		return nil, nil, fault.New(fault.InvalidRequest, "A decision takes from 1 to %d assets.", maxTargets)
	}
	view, err := s.Verified(ctx)
	if err != nil {
		return nil, nil, err
	}
	snap := view.Disk
	if snap.StoreFault != nil {
		return nil, nil, snap.StoreFault
	}
	var items []*snapshot.Item
	var ids []string
	for _, target := range targets {
		it, err := s.target(snap, verb, target, fence)
		switch {
		case err != nil:
			return nil, nil, err
		case len(items) > 0 && it.Kind != items[0].Kind:
			return nil, nil, fault.New(fault.InvalidRequest, "One decision cannot span kinds, and these are of two: %s and %s.", items[0].Kind, it.Kind)
		case verb == Choose && slices.ContainsFunc(items, func(other *snapshot.Item) bool { return other.Key() == it.Key() }):
			return nil, nil, fault.New(fault.InvalidRequest, "Only one %s can be chosen.", redact.Quote(it.Name))
		}
		items, ids = append(items, it), append(ids, it.ID)
	}
	reviews := map[string]string{}
	for _, it := range items {
		if verb == Approve || verb == Choose && it.Asks() {
			if reviews[snap.Version(it)], err = ReviewText(snap, it); err != nil {
				return nil, nil, err
			}
		}
	}
	err = s.Store.Update(ctx, func(state *decision.State, next uint64) error {
		for _, it := range items {
			for _, m := range it.Mirrors {
				if err := fence.check(max(state.In(s.Env.Project).LastChange(m.ID, m.Key()), state.In("").LastChange(m.ID, m.Key()))); err != nil {
					return err
				}
			}
		}
		for version, text := range reviews {
			if err := s.Store.SaveReview(version, text); err != nil {
				return err
			}
		}
		for _, it := range items {
			s.record(state, snap, verb, it, fence, next)
		}
		state.Revision = next
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	view, err = s.Reload(ctx)
	return view, ids, err
}

func (s *Service) record(state *decision.State, snap *snapshot.Snapshot, verb Verb, it *snapshot.Item, fence Fence, next uint64) {
	here := state.Edit(s.Env.Project)
	if verb == Revoke {
		if here.Forget(it.Key(), next); slices.ContainsFunc(it.Mirrors, isUsers) {
			state.Edit("").Forget(it.Key(), next)
		}
		here.Judge(it.ID, it.Key(), "", false, next) // so that even a first approval from an older view is stale
		here.Approvals[it.ID].Refused = nil
		return
	}
	if verb == Choose {
		here.Choose(it.Key(), decision.Choice{Participants: snap.Participants(it.Participants), Winner: it.ID}, next)
	}
	for _, m := range it.Mirrors {
		if verb == Choose && (!it.Asks() || it.Model.Unbound()) { // the review follows the binding
			break
		}
		if fence.Everywhere && isUsers(m) {
			state.Edit("").Judge(m.ID, m.Key(), snap.Version(m), verb != Reject, next)
		}
		here.Judge(m.ID, m.Key(), snap.Version(m), verb != Reject, next)
	}
	if verb != Reject && !isUsers(it) && here.Trust == nil {
		here.Trust = &decision.Switch{Mode: decision.On, Revision: next}
	}
}

func isUsers(it *snapshot.Item) bool { return it.Scope == asset.User }

// target finds an asset, and checks that the verb can apply to it as it was shown.
func (s *Service) target(snap *snapshot.Snapshot, verb Verb, t Target, fence Fence) (*snapshot.Item, error) {
	it, err := snap.Find(t.ID)
	if err != nil && verb == Revoke {
		// What is gone from this branch may still be approved.
		for id, record := range snap.Records().Approvals {
			if kind, name := snapshot.SplitKey(record.Name); (id == t.ID || name == t.ID) && fault.From(err).Code == fault.NotFound {
				gone := &snapshot.Item{Asset: &asset.Asset{ID: id, Kind: kind, Name: name}}
				gone.Mirrors = []*snapshot.Item{gone}
				return gone, nil
			}
		}
	}
	if err != nil || verb == Revoke {
		return it, err
	}
	what := "The " + it.Kind.Noun() + " " + redact.Quote(it.Name)
	var files []string
	for _, m := range it.Mirrors {
		for _, f := range m.Files() {
			files = append(files, f.Real)
		}
	}
	for _, c := range it.Covered {
		files = append(files, place.Join(s.Env.Root, c.Path))
	}
	reason := asset.Reason{}
	if len(it.Reasons) > 0 {
		reason = it.Reasons[0]
	}
	open := it.State.Serves() || it.Waits() || it.WithModel != "" || slices.Contains([]string{"refused", "not-chosen", "safe-mode", "project-untrusted"}, reason.Code)
	switch dirty := s.unsaved(files); {
	case t.Version == "":
		return nil, fault.New(fault.ReviewRequired, "A decision needs the version that was reviewed. `obf-sidecar show %s` prints both.", it.ID)
	case dirty != "" && verb != Reject:
		return nil, fault.New(fault.UnsavedChanges, "%s has unsaved changes, and only what is on disk can be approved. Save it first.", redact.Quote(s.Env.Display(dirty)))
	case t.Version != snap.Version(it):
		return nil, fault.New(fault.StaleVersion, "%s has changed since it was shown, so nothing is written. Review it again.", what)
	case fence.Everywhere && !isUsers(it):
		return nil, fault.New(fault.InvalidRequest, "%s is the project's, so a decision on it holds only here.", what)
	case verb == Reject && it.Owner != nil && it.Risk > snapshot.Listed:
	case reason.Code == "policy" || reason.Code == "policy-ceiling":
		return nil, fault.New(fault.PolicyDenied, "%s cannot be used. %s", what, reason.Message)
	case !open || it.Kept != 0:
		return nil, fault.New(fault.Unsupported, "%s cannot be used, as it is %s. %s", what, it.State, reason.Message)
	case verb == Approve && (it.State == snapshot.Conflict || reason.Code == "not-chosen"):
		return nil, fault.New(fault.Conflict, "%s shares its name with others. `obf-sidecar choose %s` chooses and approves it.", what, it.ID)
	case verb == Choose && it.Participants == nil:
		return nil, fault.New(fault.InvalidRequest, "%s has no rival, so there is nothing to choose.", what)
	case verb == Choose && t.Participants != nil && !maps.Equal(t.Participants, snap.Participants(it.Participants)):
		return nil, fault.New(fault.StaleVersion, "The rivals of %s have changed since they were shown, so nothing is written.", redact.Quote(it.Name))
	}
	return it, nil
}

func (s *Service) write(ctx context.Context, change func(*decision.State, uint64) error) (*View, error) {
	err := s.Store.Update(ctx, func(state *decision.State, next uint64) error {
		state.Revision = next
		return change(state, next)
	})
	if err != nil {
		return nil, err
	}
	return s.Reload(ctx)
}
