// Package decision keeps what the user has approved, refused, chosen and
// switched off. Every process of the sidecar shares it through one file.
package decision

import (
	"maps"
	"slices"
)

// Format is the version of the store's layout.
const Format = 1

// The most that one record remembers.
const (
	maxVersions = 64
	maxChoices  = 8
)

// State is the whole store. One that has been loaded is not changed again.
type State struct {
	Format int `json:"format"`
	// Key marks the key of its versions. Under another, every asset would seem to have changed.
	Key string `json:"key,omitempty"`
	// Revision counts the writes of decisions. Each record keeps the value at which it last changed.
	Revision   uint64              `json:"revision"`
	Everywhere *Records            `json:"everywhere,omitzero"`
	Projects   map[string]*Records `json:"projects,omitempty"`
}

// Records are the decisions for one project, or for all. A nil Records has none.
type Records struct {
	Trust     *Switch              `json:"trust,omitzero"`
	Approvals map[string]*Approval `json:"approvals,omitempty"` // by asset id
	Choices   map[string]*Choices  `json:"choices,omitempty"`   // by kind and name
	Switches  map[string]*Switch   `json:"switches,omitempty"`  // by source or asset id
	Bindings  map[string]*Binding  `json:"bindings,omitempty"`  // by request
	Announced map[string]bool      `json:"announced,omitempty"` // by source id
}

// An Approval holds the verdicts on the versions of one asset, oldest first.
type Approval struct {
	Name     string   `json:"name"` // with its kind
	Approved []string `json:"approved,omitempty"`
	Refused  []string `json:"refused,omitempty"`
	Revision uint64   `json:"revision"`
}

// Choices holds the newest choices among the assets of one name, oldest first.
type Choices struct {
	Made     []Choice `json:"made,omitempty"`
	Revision uint64   `json:"revision"`
}

// A Choice holds for as long as exactly these versions take part.
type Choice struct {
	Participants map[string]string `json:"participants"` // asset id to version
	Winner       string            `json:"winner"`
}

// A Binding says which model, or which agent, stands for what definitions ask for.
type Binding struct {
	To       string `json:"to,omitempty"` // empty once it is undone
	Revision uint64 `json:"revision"`
}

// Target returns what a binding that may be nil leads to.
func (b *Binding) Target() string {
	if b == nil {
		return ""
	}
	return b.To
}

// Bind sets a binding, or with "" undoes it.
func (r *Records) Bind(request, to string, revision uint64) {
	put(&r.Bindings, request, &Binding{to, revision})
}

// A Mode is the position of a switch.
type Mode string

// The positions. A switch that was never set has none.
const (
	On  Mode = "on"
	Off Mode = "off"
	Ask Mode = "ask" // even passive content needs approval
	// Updates lets the user's own script tools, once approved, change their code unasked.
	Updates Mode = "updates"
)

// A Switch is the trust in a project, or the use of a source or asset.
type Switch struct {
	Mode     Mode   `json:"mode"`
	Revision uint64 `json:"revision"`
}

// In returns the records of a project, or with "" those for all. It never
// returns nil, and what it returns must not be changed.
func (s *State) In(project string) *Records {
	r := s.Everywhere
	if project != "" {
		r = s.Projects[project]
	}
	if r == nil {
		return &Records{}
	}
	return r
}

// Edit is In for a change.
func (s *State) Edit(project string) *Records {
	r := s.In(project)
	if project == "" {
		s.Everywhere = r
	} else {
		put(&s.Projects, project, r)
	}
	return r
}

func put[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}

// Judge records a verdict on one version, which replaces any earlier one on it.
func (r *Records) Judge(id, name, version string, approve bool, revision uint64) {
	a := r.Approvals[id]
	if a == nil {
		a = &Approval{Name: name}
		put(&r.Approvals, id, a)
	}
	same := func(v string) bool { return v == version }
	a.Approved, a.Refused, a.Revision = slices.DeleteFunc(a.Approved, same), slices.DeleteFunc(a.Refused, same), revision
	if approve {
		a.Approved = newest(append(a.Approved, version), maxVersions)
	} else {
		a.Refused = newest(append(a.Refused, version), maxVersions)
	}
}

func newest[T any](list []T, n int) []T { return list[max(len(list)-n, 0):] }

// Forget drops every verdict and choice under a name. The empty records stay, so
// that a write from an older view is still found stale.
func (r *Records) Forget(name string, revision uint64) {
	for _, a := range r.Approvals {
		if a.Name == name {
			a.Approved, a.Refused, a.Revision = nil, nil, revision
		}
	}
	if c := r.Choices[name]; c != nil {
		c.Made, c.Revision = nil, revision
	}
}

// Choose records a choice, which replaces an earlier one among the same participants.
func (r *Records) Choose(name string, choice Choice, revision uint64) {
	var made []Choice
	if c := r.Choices[name]; c != nil {
		made = slices.DeleteFunc(c.Made, func(old Choice) bool { return maps.Equal(old.Participants, choice.Participants) })
	}
	put(&r.Choices, name, &Choices{newest(append(made, choice), maxChoices), revision})
}

// Set moves the switch of a source or asset.
func (r *Records) Set(id string, mode Mode, revision uint64) {
	put(&r.Switches, id, &Switch{mode, revision})
}

// Announce notes that the user has been told of a source.
func (r *Records) Announce(id string) { put(&r.Announced, id, true) }

// Position returns the mode of a switch that may be nil.
func (s *Switch) Position() Mode {
	if s == nil {
		return ""
	}
	return s.Mode
}

// LastChange returns the newest revision among the records of an asset and of its name.
func (r *Records) LastChange(id, name string) uint64 {
	var last uint64
	if a := r.Approvals[id]; a != nil {
		last = a.Revision
	}
	if c := r.Choices[name]; c != nil {
		last = max(last, c.Revision)
	}
	if s := r.Switches[id]; s != nil {
		last = max(last, s.Revision)
	}
	return last
}
