package snapshot

import (
	"cmp"
	"slices"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/settings"
)

// The reasons why a task cannot run, which a binding or an approval mends.
const (
	ModelUnbound = "model-unbound"
	AgentUnbound = "agent-unbound"
	NeedsAgent   = "needs-agent"
)

// A Match is what becomes of a request for a model.
type Match struct {
	Request asset.ModelRequest
	// Model is nil if there is none, and How then says why. Otherwise it says how the model was found.
	Model *settings.Model
	How   string
}

// Unbound reports whether the request needs a binding that it lacks.
func (m *Match) Unbound() bool { return m != nil && m.Model == nil && !m.Request.Inherits() }

// identity is what an approval binds of the model. The session's is chosen at each call, so it has none.
func (m *Match) identity() []string {
	if m == nil || m.Model == nil || m.Request.Inherits() {
		return nil
	}
	return []string{m.Model.Endpoint, m.Model.Name, m.Model.KeySource(), m.Model.Effort}
}

// AgentRequest is the key under which the name of an agent that does not exist is bound. No model's request is spelt so.
func AgentRequest(name string) string { return "agent: " + name }

// binding returns what the user has bound a request to, here or else everywhere.
func (s *Snapshot) binding(request string) (target, where string) {
	if target := s.Records().Bindings[request].Target(); target != "" {
		return target, "in this project"
	}
	return s.Decisions.In("").Bindings[request].Target(), "everywhere"
}

// Match finds the model for a request. Nothing falls back.
func (s *Snapshot) Match(r asset.ModelRequest) *Match {
	if s.matches[r] == nil {
		return s.match(r)
	}
	return s.matches[r]
}

func (s *Snapshot) match(r asset.ModelRequest) *Match {
	m, models := &Match{Request: r}, &s.Settings.Agents
	asks := "It asks for the model " + redact.Quote(r.String())
	target, where := s.binding(r.String())
	var err error
	switch exact := models.Referred(r.Reference); {
	case r.Inherits():
		if m.Model, err = models.Find(settings.Primary); err != nil {
			m.How = "It takes the session's model, and " + err.Error() + ". Set that, or pass `--model`."
		} else {
			m.How = "It takes the session's model when a call starts."
		}
	case target != "":
		if m.Model, err = models.Find(target); err != nil {
			m.How = asks + ", which is bound to " + redact.Quote(target) + ", but " + err.Error() + "."
		} else {
			m.How = "You bound it to " + redact.Quote(target) + ", " + where + "."
		}
	case r.Variant != "" || r.Effort != "":
		m.How = asks + ". A variant or an effort always needs a binding, which `obf-sidecar bind` makes."
	case len(exact) > 1:
		m.How = asks + ", which fits several of yours. `obf-sidecar bind` says which."
	case len(exact) == 0:
		m.How = asks + ", which is none of yours. `obf-sidecar bind` says which stands for it."
	default:
		if m.Model, err = models.ByID(exact[0].ID); err != nil {
			m.How = asks + ", but " + err.Error() + "."
		} else {
			m.How = "It names this model exactly."
		}
	}
	return m
}

// equip finds the model and the agent that an item runs with. The agents are settled before any command.
func (s *Snapshot) equip(it *Item) {
	var request asset.ModelRequest
	switch def := it.Def.(type) {
	case *asset.Agent:
		request = def.Model
	case *asset.Command:
		if def.Task == nil {
			return
		}
		if request = def.Task.Model; s.findRunner(it, def.Task) && request.Inherits() {
			return
		}
	default:
		return
	}
	it.Model = s.Match(request)
	if s.matches[request] = it.Model; it.Model.Unbound() && it.Note.Code == "" {
		it.Note = asset.Reason{Code: ModelUnbound, Message: it.Model.How}
	}
}

// findRunner reports whether a command runs with an agent that has, or should have, a definition.
func (s *Snapshot) findRunner(it *Item, task *asset.Delegation) bool {
	agents := func(called string) []*Item {
		return slices.DeleteFunc(slices.Clone(s.Named(asset.KindAgent, called)), func(a *Item) bool { return !a.Native.Live() && a.Kept == 0 })
	}
	called := task.Agent
	if !slices.ContainsFunc(agents(called), func(a *Item) bool { return a.Ecosystem == it.Ecosystem }) {
		if task.BuiltIn != nil {
			return false
		}
		called, _ = s.binding(AgentRequest(task.Agent))
	}
	named := agents(called)
	if len(named) == 0 {
		it.Note = asset.Reason{Code: AgentUnbound, Message: "It asks for the agent " + redact.Quote(task.Agent) + ", which " + it.Title() + " does not have. `obf-sidecar bind` says which stands for it."}
		return true
	}
	if i := slices.IndexFunc(named, func(a *Item) bool { return cmp.Or(a.WithModel, a.State).Serves() }); i >= 0 {
		it.Runner = named[i]
	} else {
		it.Note = asset.Reason{Code: NeedsAgent, Message: "It runs with the agent " + redact.Quote(called) + ", which is not in use: see `obf-sidecar list agent`."}
	}
	return true
}

// RunsOn returns the match of the model that the item's task would use, or nil if it is no task.
func (it *Item) RunsOn() *Match {
	if it.Model == nil && it.Runner != nil {
		return it.Runner.Model
	}
	return it.Model
}

// Request returns what the item asks for, which is the key of its binding, or "".
func (it *Item) Request() string {
	if def, ok := it.Def.(*asset.Command); ok && def.Task != nil && (it.Note.Code == AgentUnbound || it.Runner != nil && it.Runner.Name != def.Task.Agent) {
		return AgentRequest(def.Task.Agent)
	} else if it.Model != nil {
		return it.Model.Request.String()
	}
	return ""
}

// Askers returns the things that make a request, each set of mirrors once. The list must not be changed.
func (s *Snapshot) Askers(request string) []*Item { return s.askers()[request] }

func (s *Snapshot) groupAskers() map[string][]*Item {
	askers := map[string][]*Item{}
	for _, it := range s.Items {
		if request := it.Request(); request != "" && it.Mirrors[0] == it && it.State != Disabled && it.State != Discovered {
			askers[request] = append(askers[request], it)
		}
	}
	return askers
}

// withoutModel withdraws what would take the session's model, where the settings name none.
func withoutModel(it *Item) {
	if m := it.RunsOn(); m != nil && m.Model == nil && (it.State.Serves() || it.State == NeedsApproval) {
		state := it.State
		it.set(Unavailable, ModelUnbound, m.How)
		it.WithModel = state
	}
}
