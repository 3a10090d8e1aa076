// Package snapshot resolves what the adapters found, the user's decisions and
// policy into the state of every asset. It does no I/O, and a snapshot never changes.
package snapshot

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/decision"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/settings"
)

// A State is what the sidecar does with an asset.
type State string

// The states.
const (
	Discovered      State = "discovered"
	Applied         State = "applied"
	NeedsApproval   State = "needs-approval"
	Conflict        State = "conflict"
	Available       State = "available"
	PreviousVersion State = "previous-version"
	Limited         State = "limited"
	Stale           State = "stale"
	Disabled        State = "disabled"
	Unavailable     State = "unavailable"
)

// Serves reports whether an asset in this state is in use.
func (s State) Serves() bool { return s == Applied || s == Available || s == PreviousVersion }

// Waits reports whether an asset in this state awaits the user.
func (s State) Waits() bool { return s == NeedsApproval || s == Conflict }

// Input is all that a snapshot depends on.
type Input struct {
	Env       *place.Env
	Owners    []*Owner
	Providers []Provider
	Decisions *decision.State
	// StoreFault says why Decisions is empty, if the store is not usable.
	StoreFault error
	// Key is called only when a version is needed, so that a mere check writes nothing.
	Key      func() []byte
	SafeMode bool
	Settings *settings.Settings
	// Runtimes says what any process is doing with a server, by its version.
	Runtimes map[string]activity.Runtime
	// WalkCut says that the search for nested files stopped at its limit.
	WalkCut bool

	Now time.Time
	// Grace is how long something that cannot be read is stale, and StaleSince
	// when that began, by asset id.
	Grace      time.Duration
	StaleSince map[string]time.Time
}

// A Provider is the newest good result of one adapter.
type Provider struct {
	*discovery.Report
	// Fault says why the report may be out of date, and is empty if it is not.
	Fault string
}

// A Snapshot is the state of every asset at one moment.
type Snapshot struct {
	Input
	Items   []*Item
	Trusted bool
	// Stale is the StaleSince of the next snapshot.
	Stale map[string]time.Time

	named   map[name][]*Item
	matches map[asset.ModelRequest]*Match
	// These are worked out when first asked for.
	askers    func() map[string][]*Item // by request
	userFiles func() map[name]bool      // the real paths of the user's live assets
	macs      sync.Pool
}

// An Item is an asset with its state.
type Item struct {
	*asset.Asset
	Provider *Provider
	Owner    *Owner
	Assessment
	State   State
	Reasons []asset.Reason
	// Mirrors are the items of other agents that do the same, and itself. They share one state.
	Mirrors []*Item
	// Participants are all the items among which the user chooses, if there is a choice.
	Participants []*Item
	// Approved is the version that was approved last, if this one differs from it.
	Approved string
	// Outside says that the project points at content that is not its own.
	Outside bool
	// Model is what an agent, or a command with no agent's model to take, runs on. Runner is a command's agent.
	Model  *Match
	Runner *Item
	// Copy is what an import has made of it, and Originals are what it is such a copy of.
	Copy      *Item
	Originals []*Item
	// WithModel is the state that it has in a session with a model of its own, if that is all that it lacks.
	WithModel State
	// Exports are the tools that its file turned out to have when it was loaded, beyond those that reading it shows.
	Exports []string

	level settings.Level
}

// Title returns the name of the item's agent.
func (it *Item) Title() string { return it.Provider.Adapter.Title }

// Own reports whether the item is from the sidecar's own files.
func (it *Item) Own() bool { return it.Provider.Adapter.Own }

// Key returns the name under which rivals and mirrors meet.
func (it *Item) Key() string { return string(it.Kind) + "/" + it.Name }

// Asks reports whether the item can serve only once it is approved.
func (it *Item) Asks() bool { return it.Risk >= Runs || it.level == settings.Ask }

// Waits reports whether there is a decision to be made on the item.
func (it *Item) Waits() bool { return it.State.Waits() || it.WithModel.Waits() }

// Rivals returns one item for each other behaviour among the participants.
func (it *Item) Rivals() []*Item {
	return slices.DeleteFunc(slices.Clone(it.Participants), func(p *Item) bool { return p.Mirrors[0] != p || p.Mirrors[0] == it.Mirrors[0] })
}

func (it *Item) set(state State, code, message string) {
	it.State, it.WithModel, it.Reasons = state, "", []asset.Reason{{Code: code, Message: message}}
}

// Stands reports whether a call that began with a version of an item may go on.
// An edit does not end it, but safe mode and any decision against it do.
func (s *Snapshot) Stands(began *Item, version string) bool {
	if s.SafeMode || s.StoreFault != nil || s.Settings.Fault != "" {
		return false
	}
	then := *began
	approved, refused := s.verdict(began.Mirrors, version, &then)
	return s.allowed(&then) && !refused && (approved || s.sealed(began) || !then.Asks())
}

// Runtime returns what is being done with a server or a script tool that is in use. Any other item has no state.
func (s *Snapshot) Runtime(it *Item) activity.Runtime {
	if it.Kind != asset.KindServer && it.Kind != asset.KindTool || !it.State.Serves() {
		return activity.Runtime{}
	} else if len(s.Runtimes) == 0 {
		return activity.Runtime{State: activity.Idle}
	}
	runtime := s.Runtimes[s.Version(it)]
	runtime.State = cmp.Or(runtime.State, activity.Idle)
	return runtime
}

// SwitchedOff reports whether nothing of the project may be used, or that cannot be told.
func (s *Snapshot) SwitchedOff() bool {
	return s.StoreFault != nil || s.Settings.Fault != "" || s.Records().Trust.Position() == decision.Off ||
		slices.ContainsFunc([]*bool{s.Settings.Policy.Enabled, s.Settings.Ceiling.Enabled}, func(on *bool) bool { return on != nil && !*on })
}

// Records returns the decisions for this project.
func (s *Snapshot) Records() *decision.Records { return s.Decisions.In(s.Env.Project) }

// Find returns the item with an id, or the one thing that a name stands for.
func (s *Snapshot) Find(idOrName string) (*Item, error) {
	var named []*Item
	for _, it := range s.Items {
		if it.ID == idOrName {
			return it, nil
		}
		if (it.Name == idOrName || it.Key() == idOrName) && it.Mirrors[0] == it {
			named = append(named, it)
		}
	}
	if live := slices.DeleteFunc(slices.Clone(named), func(it *Item) bool { return !it.Native.Live() }); len(live) > 0 {
		named = live
	}
	switch len(named) {
	case 0:
		return nil, fault.New(fault.NotFound, "There is no asset %s. `obf-sidecar list` shows the ids.", redact.Quote(idOrName))
	case 1:
		return named[0], nil
	}
	var options []string
	for _, it := range named[:min(len(named), 8)] {
		options = append(options, it.ID+" ("+it.Title()+", "+it.Path+")")
	}
	return nil, fault.New(fault.Ambiguous, "%s names several assets; use an id: %s.", redact.Quote(idOrName), strings.Join(options, ", "))
}

// SplitKey is the inverse of Item.Key.
func SplitKey(key string) (asset.Kind, string) {
	kind, name, _ := strings.Cut(key, "/")
	return asset.Kind(kind), name
}

// Reason returns the code of the item's first reason, or "".
func (it *Item) Reason() string {
	if len(it.Reasons) == 0 {
		return ""
	}
	return it.Reasons[0].Code
}

// Provider returns that of an ecosystem, or nil.
func (s *Snapshot) Provider(ecosystem string) *Provider {
	if i := slices.IndexFunc(s.Providers, func(p Provider) bool { return p.Adapter.ID == ecosystem }); i >= 0 {
		return &s.Providers[i]
	}
	return nil
}

// Named returns the items of a kind and a name.
func (s *Snapshot) Named(kind asset.Kind, called string) []*Item { return s.named[name{kind, called}] }
