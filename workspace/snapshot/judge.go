package snapshot

import (
	"maps"
	"slices"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/decision"
	"obf-sidecar/workspace/redact"
)

// judge gives one set of mirrors the state that it has apart from any rivals.
func (s *Snapshot) judge(mirrors []*Item) {
	first := mirrors[0]
	approved, refused := s.verdict(mirrors, "", first)
	if def, ok := first.Def.(*asset.Hook); ok && def.Import != nil && !approved {
		if approved = s.sealed(first); !approved && s.Records().Approvals[first.ID] == nil {
			first.Approved = def.Import.Seal
		}
	}
	has := func(test func(*Item) bool) *Item {
		if i := slices.IndexFunc(mirrors, test); i >= 0 {
			return mirrors[i]
		}
		return nil
	}
	limited := has(func(it *Item) bool { return len(it.Unsupported)+len(it.Limits) > 0 })
	unread := func(it *Item) bool { return it.Provider.Fault != "" || it.Kept == asset.KeptUnreadable }
	sound := has(func(it *Item) bool { return !it.Outside && it.Withheld == nil })
	switch {
	case refused:
		first.set(Disabled, "refused", "This version was refused.")
	case has(func(it *Item) bool { return !unread(it) }) == nil:
		s.stale(first)
	case limited != nil:
		var names []string
		for _, f := range slices.Concat(limited.Unsupported, limited.Limits) {
			names = append(names, redact.Quote(f.Name))
		}
		first.set(Limited, "unsupported", "obf-sidecar cannot honour "+strings.Join(slices.Compact(names[:min(len(names), 5)]), ", ")+", and runs nothing in part.")
	case sound == nil && first.Outside:
		first.set(Unavailable, "outside-project", "The project points at a file outside itself, which is never served.")
	case sound == nil:
		first.set(Unavailable, first.Withheld.Code, first.Withheld.Message)
	case first.Note.Code != "":
		first.set(Unavailable, first.Note.Code, first.Note.Message)
	case s.Settings.Fault != "":
		first.set(Unavailable, "policy-unreadable", s.Settings.Fault)
	case s.StoreFault != nil:
		first.set(Unavailable, "store-unavailable", s.StoreFault.Error())
	case !approved && first.Exports != nil:
		first.set(NeedsApproval, "more-exports", "When it was loaded, its file exported more tools than you had reviewed.")
	case has((*Item).Asks) != nil && !approved && first.Approved != "":
		first.set(NeedsApproval, "changed", "It has changed since it was approved.")
	case has((*Item).Asks) != nil && !approved:
		first.State = NeedsApproval
	case first.Risk >= Runs && s.SafeMode:
		first.set(Unavailable, "safe-mode", "Safe mode is on. `obf-sidecar safe-mode off` ends it.")
	case first.Risk >= Runs:
		first.State = Available
	case approved || s.Trusted || has(func(it *Item) bool { return it.Scope == asset.User || it.Origin != nil }) != nil:
		first.State = Applied
	default:
		first.set(Discovered, "project-untrusted", "The project is not trusted yet. `obf-sidecar trust on` uses its text.")
	}
	withoutModel(first)
	share(mirrors)
}

func share(mirrors []*Item) {
	for _, it := range mirrors[1:] {
		it.State, it.WithModel, it.Reasons, it.Approved = mirrors[0].State, mirrors[0].WithModel, mirrors[0].Reasons, mirrors[0].Approved
	}
}

// verdict looks up a version of a set of mirrors, or with "" their present one. An approval of another is noted in first.
func (s *Snapshot) verdict(mirrors []*Item, version string, first *Item) (approved, refused bool) {
	last := ""
	for _, r := range [...]*decision.Records{s.Decisions.Everywhere, s.Decisions.Projects[s.Env.Project]} {
		if r == nil {
			continue
		}
		var yes, no bool
		for _, it := range mirrors {
			record := r.Approvals[it.ID]
			if record == nil || r == s.Decisions.Everywhere && it.Scope != asset.User {
				continue
			}
			if version == "" {
				version = s.Version(it)
			}
			no = no || slices.Contains(record.Refused, version)
			if n := len(record.Approved); n > 0 && (r != s.Decisions.Everywhere || s.Trusted) {
				yes, last = yes || slices.Contains(record.Approved, version) || s.updates(it), record.Approved[n-1]
			}
		}
		if yes || no { // this project's word is the later
			approved, refused = yes && !no, no
		}
	}
	if !approved {
		first.Approved = last
	}
	return approved, refused
}

// updates reports whether any approval of a tool holds for its new code too. It never does for code that a pull can change.
func (s *Snapshot) updates(it *Item) bool {
	def, ok := it.Def.(*asset.Code)
	if !ok || def.Program == nil || it.Scope != asset.User || it.Exports != nil || s.switched(it) != decision.Updates {
		return false
	}
	return !slices.ContainsFunc(slices.Collect(maps.Keys(def.Program.Modules)), s.Env.InProject)
}

func (s *Snapshot) stale(it *Item) {
	since, known := s.StaleSince[it.ID]
	if !known {
		since = s.Now
	}
	if s.Stale[it.ID] = since; s.Now.Sub(since) < s.Grace {
		it.set(Stale, "unreadable", "Its source cannot be read just now.")
	} else {
		it.set(Unavailable, "unreadable", "Its source has been unreadable for too long, so it is withdrawn.")
	}
}

// keep lets a definition from an earlier scan go on only as what it was allowed to be.
func keep(it *Item) {
	switch {
	case it.State.Serves():
		it.set(PreviousVersion, "broken", "Its new text is broken, so the last good version still serves.")
	case it.State.Waits() || it.State == Limited:
		it.set(Discovered, it.Why.Code, it.Why.Message)
		it.Approved = ""
	}
}
