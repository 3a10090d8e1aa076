package snapshot

import (
	"maps"
	"slices"

	"obf-sidecar/workspace/decision"
	"obf-sidecar/workspace/redact"
)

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
