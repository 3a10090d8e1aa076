package snapshot

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/decision"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/settings"
)

type name struct {
	kind asset.Kind
	name string
}

// Resolve gives every asset its state.
func Resolve(in Input) *Snapshot {
	s := &Snapshot{Input: in, Stale: map[string]time.Time{}, matches: map[asset.ModelRequest]*Match{}}
	s.Trusted, s.askers, s.userFiles = s.trusted(), sync.OnceValue(s.groupAskers), sync.OnceValue(s.findUserFiles)
	count := 0
	for _, p := range in.Providers {
		count += len(p.Assets)
	}
	items := make([]Item, 0, count)
	s.Items = make([]*Item, 0, count)
	named := make(map[name][]*Item, count)
	for i := range in.Providers {
		for _, a := range in.Providers[i].Assets {
			items = append(items, Item{Asset: a, Provider: &in.Providers[i]})
			it := &items[len(items)-1]
			s.Items = append(s.Items, it)
			it.Mirrors = s.Items[len(s.Items)-1 : len(s.Items) : len(s.Items)]
			if key := (name{a.Kind, a.Name}); named[key] == nil {
				named[key] = it.Mirrors
			} else {
				named[key] = append(named[key], it)
			}
		}
	}
	s.named = named
	s.link()
	for _, agents := range []bool{true, false} { // a command may run with an agent
		for key, group := range named {
			if agents == (key.kind == asset.KindAgent) {
				s.settle(group)
			}
		}
	}
	return s
}

// trusted reports whether the project's passive content may be used.
func (s *Snapshot) trusted() bool {
	own, trust := s.Records().Trust.Position(), discovery.Undecided
	for _, p := range s.Providers {
		trust = max(trust, p.Trust)
	}
	return own != decision.Off && trust != discovery.Distrusted && (own == decision.On || trust == discovery.Trusted)
}

// settle resolves the items of one kind and name.
func (s *Snapshot) settle(group []*Item) {
	var things [][]*Item // the candidates, as sets of mirrors
	var few [4]*Item
	candidates := few[:0]
	for _, it := range group {
		if s.admit(it, group) {
			candidates = append(candidates, it)
		}
	}
	index := map[asset.Sum]int{}
	for _, it := range candidates {
		var sum asset.Sum
		if len(candidates) > 1 {
			sum = it.Digest()
		}
		if i, mirrored := index[sum]; mirrored {
			things[i] = append(things[i], it)
		} else {
			index[sum], things = len(things), append(things, it.Mirrors)
		}
	}
	things = slices.DeleteFunc(things, func(mirrors []*Item) bool {
		for _, it := range mirrors {
			it.Mirrors = mirrors
		}
		s.judge(mirrors)
		return mirrors[0].State == Disabled
	})
	if len(things) > 0 {
		switch things[0][0].Owner.Rivalry {
		case Chosen:
			s.choose(things)
		case Ranked:
			rank(things)
		}
	}
	for _, it := range group {
		if it.Kept != 0 {
			keep(it)
		}
	}
}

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

// choose applies the user's choice among things of one name, or asks for one.
func (s *Snapshot) choose(things [][]*Item) {
	var made []decision.Choice
	if r := s.Decisions.Projects[s.Env.Project]; r != nil && len(r.Choices) > 0 && r.Choices[things[0][0].Key()] != nil {
		made = r.Choices[things[0][0].Key()].Made
	}
	if len(things) == 1 && len(made) == 0 {
		return
	}
	all := slices.Concat(things...)
	winner := ""
	if len(made) > 0 {
		now := s.Participants(all)
		if i := slices.IndexFunc(made, func(c decision.Choice) bool { return maps.Equal(c.Participants, now) }); i >= 0 {
			winner = made[i].Winner
		}
		// Once the user has confirmed a thing that has no rival, its later edits are no conflict.
		last := made[len(made)-1]
		if len(things) == 1 && len(slices.Compact(slices.Collect(maps.Values(last.Participants)))) == 1 && now[last.Winner] != "" {
			return
		}
	}
	for _, mirrors := range things {
		first := mirrors[0]
		switch won := slices.ContainsFunc(mirrors, func(it *Item) bool { return it.ID == winner }); {
		case won, winner == "" && (first.State == Stale || first.State == Limited || slices.ContainsFunc(mirrors, (*Item).Own)):
		case winner != "":
			first.set(Disabled, "not-chosen", "Another of this name was chosen.")
		case len(made) > 0:
			first.set(Conflict, "choose-again", "One of the definitions that were chosen among has changed, come or gone.")
		default:
			first.set(Conflict, "name-conflict", "Other definitions of this name do something else.")
		}
		for _, it := range mirrors {
			it.Participants = all
		}
		share(mirrors)
	}
}

// Participants returns what a choice among the items records.
func (s *Snapshot) Participants(items []*Item) map[string]string {
	versions := make(map[string]string, len(items))
	for _, it := range items {
		versions[it.ID] = s.Written(it)
	}
	return versions
}

// rank leaves a name to the best of the things that could serve it.
func rank(things [][]*Item) {
	if len(things) == 1 {
		return
	}
	best := func(items []*Item) *Item {
		return slices.MinFunc(items, func(a, b *Item) int { return a.Rank - b.Rank })
	}
	things = slices.DeleteFunc(things, func(mirrors []*Item) bool { return mirrors[0].State == Discovered })
	if len(things) == 0 {
		return
	}
	winner := best(slices.Concat(things...))
	for _, mirrors := range things {
		if mirrors[0] != winner.Mirrors[0] {
			mirrors[0].set(Discovered, "outranked", "The "+winner.Kind.Noun()+" in "+redact.Quote(winner.Path)+" serves this name.")
			share(mirrors)
		}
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
