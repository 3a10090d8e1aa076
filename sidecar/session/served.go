package session

import (
	"cmp"
	"slices"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/settings"
	"obf-sidecar/workspace/snapshot"
)

// values returns the settings under the session's preset.
func (s *Session) values(snap *snapshot.Snapshot) *settings.Values { return s.routing(snap).values }

// ownModel returns the model for what asks for none.
func (s *Session) ownModel(snap *snapshot.Snapshot) (*settings.Model, error) {
	return s.values(snap).Agents.Find(cmp.Or(s.model, settings.Primary))
}

// inUse returns the things of a kind that the preset lets the session use. Of mirrors it takes one.
func (s *Session) inUse(snap *snapshot.Snapshot, kind asset.Kind) []*snapshot.Item {
	var items []*snapshot.Item
	preset := s.Preset()
	for _, it := range snap.Items {
		if it.Kind != kind || it.Mirrors[0] != it || !cmp.Or(it.WithModel, it.State).Serves() || !preset.Sees(kind, it.Name) {
			continue
		}
		if it.WithModel != "" {
			if _, err := s.ownModel(snap); err != nil {
				continue
			}
		}
		// A mirror may be in use though its own text cannot be served.
		if i := slices.IndexFunc(it.Mirrors, func(m *snapshot.Item) bool { return !m.Outside && m.Withheld == nil }); i >= 0 {
			items = append(items, it.Mirrors[i])
		}
	}
	return items
}

// callerHas returns a test for the things of a kind that the client loads itself.
func (s *Session) callerHas(snap *snapshot.Snapshot, kind asset.Kind) func(*snapshot.Item) bool {
	s.mu.Lock()
	caller := s.caller
	s.mu.Unlock()
	has := map[string]bool{}
	for _, it := range snap.Items {
		if it.Kind != kind || it.Ecosystem != caller || it.Native != asset.Loads && it.Native != asset.OnDemand {
			continue
		}
		if has[it.At.File.Real] = it.At.File.Markdown() || kind == asset.KindInstruction; kind != asset.KindInstruction {
			has["name "+it.Name] = true
		}
		has["thing "+it.Mirrors[0].ID] = true
	}
	return func(it *snapshot.Item) bool {
		return slices.ContainsFunc(append([]*snapshot.Item{it}, it.Originals...), func(it *snapshot.Item) bool {
			return has["thing "+it.Mirrors[0].ID] || has["name "+it.Name] || has[it.At.File.Real]
		})
	}
}

// served is inUse without what the client has itself. An agent that runs here has nothing of its own.
func (s *Session) served(snap *snapshot.Snapshot, kind asset.Kind) []*snapshot.Item {
	if s.child {
		return s.inUse(snap, kind)
	}
	return slices.DeleteFunc(s.inUse(snap, kind), s.callerHas(snap, kind))
}

// find returns the thing of a name that is served, or says why there is none.
func (s *Session) find(snap *snapshot.Snapshot, kind asset.Kind, name string) (*snapshot.Item, error) {
	for _, it := range s.served(snap, kind) {
		if called(it, name) {
			return it, nil
		}
	}
	return nil, s.refusal(snap, kind, name)
}

func called(it *snapshot.Item, name string) bool {
	return slices.ContainsFunc(it.Mirrors, func(m *snapshot.Item) bool { return m.Name == name || m.ID == name })
}

func (s *Session) refusal(snap *snapshot.Snapshot, kind asset.Kind, name string) error {
	var known *snapshot.Item
	for _, it := range snap.Items {
		if it.Kind == kind && (it.Name == name || it.ID == name) && (known == nil || it.Native.Live() && (!known.Native.Live() || known.Reason() == "not-chosen" || known.Reason() == "imported")) {
			known = it
		}
	}
	what := "The " + kind.Noun() + " " + redact.Quote(name)
	switch {
	case known == nil:
		return fault.New(fault.NotFound, "There is no %s %s.", kind.Noun(), redact.Quote(name))
	case !s.Preset().Sees(kind, known.Name):
		return fault.New(fault.NotFound, "%s is left out by the preset %s.", what, redact.Quote(s.Preset().Name))
	case known.State.Serves():
		return fault.New(fault.NotFound, "%s is one that you have yourself, so it is not served here.", what)
	case known.State.Waits() || known.Waits() && s.model != "":
		return fault.New(fault.ReviewRequired, "%s is withheld (%s). Only the user can decide on it, with `obf-sidecar review`.", what, cmp.Or(known.WithModel, known.State))
	}
	return fault.New(fault.Refused, "%s is %s (%s). %s", what, known.State, known.Reason(), known.Reasons[0].Message)
}

// forModel returns what is served of a kind, but for what only a person may invoke, or an agent's rules hide.
func (s *Session) forModel(snap *snapshot.Snapshot, kind asset.Kind) []*snapshot.Item {
	return slices.DeleteFunc(s.served(snap, kind), func(it *snapshot.Item) bool {
		def, isAgent := it.Def.(*asset.Agent)
		return manual(it) || isAgent && !def.Subagent || s.rules(it)(useOf(it)) == asset.Deny
	})
}

// useOf is the use of a skill, an agent or a command.
func useOf(it *snapshot.Item) asset.Use {
	return asset.Use{Own: map[asset.Kind]string{asset.KindAgent: asset.ToolTask, asset.KindSkill: asset.ToolSkill, asset.KindCommand: asset.ToolCommand}[it.Kind], Subject: it.Name}
}

func manual(it *snapshot.Item) bool {
	return slices.ContainsFunc(it.Mirrors, func(m *snapshot.Item) bool { return m.Manual })
}

// rules returns what governs the use of a thing here: the rules of the agent that
// runs, and the denials of those ecosystems that declare it. Their own callers are asked by them.
func (s *Session) rules(it *snapshot.Item) asset.Permit {
	return func(u asset.Use) asset.Access {
		if it.Kind != asset.KindSkill && it.Kind != asset.KindCommand &&
			slices.ContainsFunc(it.Mirrors, func(m *snapshot.Item) bool { return m.Provider.Permit != nil && m.Provider.Permit(u) == asset.Deny }) {
			return asset.Deny
		}
		return s.role.allows(u)
	}
}
