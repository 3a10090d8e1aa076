package snapshot

import (
	"slices"
	"sync"
	"time"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/decision"
	"obf-sidecar/workspace/discovery"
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
