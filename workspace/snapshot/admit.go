package snapshot

import (
	"slices"
	"strings"

	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/decision"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/settings"
)

// admit reports whether an item is a candidate. If not, it has its state.
func (s *Snapshot) admit(it *Item, group []*Item) bool {
	if !it.Native.Live() && (it.Kept == 0 || it.Def == nil) {
		it.set(Discovered, it.Why.Code, it.Why.Message)
		return false
	}
	if i := slices.IndexFunc(s.Owners, func(o *Owner) bool { return o.Kind == it.Kind }); i >= 0 && it.Def != nil {
		it.Owner = s.Owners[i]
		it.Assessment = it.Owner.Assess(it.Asset)
		if s.equip(it); it.Kind == asset.KindTool && len(s.Runtimes) > 0 {
			it.Exports = s.Runtimes[activity.ExportsOf(s.Written(it))].Exports
		}
	} else {
		it.Note = asset.Reason{Code: "listed-only", Message: "It is listed, and grants nothing."}
	}
	if it.Outside = s.leavesProject(it); replaced(it) || !s.allowed(it) {
		return false
	}
	if it.Owner.Rivalry == Chosen && it.Kept == 0 && s.masked(it, group) {
		it.set(Unavailable, "broken-override", "A broken definition of this name is meant to replace it, so neither is used.")
		return false
	}
	return true
}

// allowed reports whether policy and the user's switches let an item be used. If not, it has its state.
func (s *Snapshot) allowed(it *Item) bool {
	own, ceiling := s.Settings.Policy.Level(it.Ecosystem, it.Kind), s.Settings.Ceiling.Level(it.Ecosystem, it.Kind)
	it.level = min(own, ceiling)
	code, by := "policy", "Your policy"
	if ceiling < own {
		code, by = "policy-ceiling", "Your organisation's policy"
	}
	mode := s.switched(it)
	if mode == decision.Ask {
		it.level = min(it.level, settings.Ask)
	}
	switch {
	case it.level == settings.Disabled:
		it.set(Disabled, code, by+" disables it.")
	case mode == decision.Off:
		it.set(Disabled, "suppressed", "It is switched off. `obf-sidecar source enable` brings it back.")
	case it.Scope != asset.User && s.Records().Trust.Position() == decision.Off:
		it.set(Disabled, "project-distrusted", "This project is switched off. `obf-sidecar trust on` brings it back.")
	case it.level == settings.DiscoverOnly:
		it.set(Discovered, code, by+" only lists it.")
	case it.Risk == Listed:
		it.set(Discovered, it.Note.Code, it.Note.Message)
	default:
		return true
	}
	return false
}

// switched returns the user's switch for an item: its own before its source's, this project's before that for all.
func (s *Snapshot) switched(it *Item) decision.Mode {
	for _, r := range [...]*decision.Records{s.Decisions.Projects[s.Env.Project], s.Decisions.Everywhere} {
		if r == nil || len(r.Switches) == 0 {
			continue
		}
		for _, id := range []string{it.ID, discovery.SourceID(it.Asset)} {
			if mode := r.Switches[id].Position(); mode != "" {
				return mode
			}
		}
	}
	return ""
}

// leavesProject reports whether the project points at a file that is neither its own nor served as the user's.
func (s *Snapshot) leavesProject(it *Item) bool {
	if it.Scope == asset.User {
		return false
	}
	leaves := func(at document.Location) bool {
		f := at.File
		declared := it.Scope == asset.Project && f == it.At.File || s.Env.InProject(f.Path)
		return declared && !s.Env.InProject(f.Real) && !s.userFiles()[name{it.Kind, f.Real}]
	}
	// In a linked worktree an agent may read the main checkout, which is the same project.
	return (leaves(it.At) || slices.ContainsFunc(it.Layers, leaves)) && (s.Env.Main == s.Env.Root || !place.Within(s.Env.Main, it.At.File.Real))
}

func (s *Snapshot) findUserFiles() map[name]bool {
	files := map[name]bool{}
	for _, it := range s.Items {
		if it.Scope == asset.User && it.Native.Live() {
			files[name{it.Kind, it.At.File.Real}] = true
		}
	}
	return files
}

// masked reports whether a higher definition of the item's name is broken, or may be in a file that does not parse.
func (s *Snapshot) masked(it *Item, group []*Item) bool {
	if it.Kind == asset.KindServer && it.Scope == asset.User && slices.ContainsFunc(it.Provider.Units, func(u *discovery.Unit) bool {
		return u.Rejected && u.Root == nil && !u.File.Markdown() && s.Env.InProject(u.File.Path) && strings.Contains(u.File.Text, document.Quote(it.Name))
	}) {
		return true
	}
	height := func(it *Item) int {
		return slices.Index([]asset.Scope{asset.User, asset.Project, asset.Local}, it.Scope)
	}
	return slices.ContainsFunc(group, func(other *Item) bool {
		return other.Native == asset.Invalid && other.Ecosystem == it.Ecosystem && height(other) > height(it)
	})
}
