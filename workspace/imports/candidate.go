package imports

import (
	"cmp"
	"slices"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

// A Disposition says whether a candidate can be imported.
type Disposition string

// The dispositions.
const (
	Eligible    Disposition = "eligible"
	Updatable   Disposition = "updatable" // its copy is of an earlier version
	Imported    Disposition = "already-imported"
	NeedsSetup  Disposition = "needs-setup" // a copy would have to hold what may be a secret
	Clash       Disposition = "clash"       // its place is taken
	Unsupported Disposition = "unsupported"
)

// A Candidate is one thing that could be imported. For a server it holds no argument, address or value.
type Candidate struct {
	ID          string        `json:"id"`
	Mirrors     []string      `json:"mirrors,omitempty"` // other ids that it answers to
	Name        string        `json:"name"`
	Ecosystem   string        `json:"ecosystem"`
	Scope       asset.Scope   `json:"scope"`
	Path        string        `json:"path"`
	Disposition Disposition   `json:"disposition"`
	Reason      *asset.Reason `json:"reason,omitzero"`
	Selected    bool          `json:"selected"`

	Transport asset.Transport `json:"transport,omitempty"`
	NativeID  string          `json:"nativeId,omitempty"`

	// Field is what it sets, with the new value and the present one in a few words.
	Field   string `json:"field,omitempty"`
	Value   string `json:"value,omitempty"`
	Present string `json:"present,omitempty"`

	// Handlers and Review are those of a source of hooks.
	Handlers []Handler `json:"handlers,omitempty"`
	Review   string    `json:"review,omitempty"`

	byName bool // it is imported only if it is asked for
	apply  func() error
}

func (c *Candidate) set(d Disposition, code, message string) *Candidate {
	c.Disposition, c.Reason = d, &asset.Reason{Code: code, Message: message}
	return c
}

// Open reports whether it can be selected.
func (c *Candidate) Open() bool { return c.Disposition == Eligible || c.Disposition == Updatable }

// originals returns the agents' things of some kinds, each set of mirrors once.
func (r *run) originals(kinds ...asset.Kind) (sets [][]*snapshot.Item) {
	index := map[string]int{}
	for _, it := range r.snap.Items {
		if !slices.Contains(kinds, it.Kind) || it.Own() || !it.Native.Live() || it.Def == nil {
			continue
		}
		sum := it.Digest()
		key := it.Key() + string(sum[:])
		if it.Kind == asset.KindHook {
			key = snapshot.ImportID(it.Asset)
		} else if it.Kind == asset.KindInstruction && it.Native == asset.OnDemand {
			key += it.Reach(r.env)
		}
		if i, known := index[key]; known {
			sets[i] = append(sets[i], it)
		} else {
			index[key], sets = len(sets), append(sets, []*snapshot.Item{it})
		}
	}
	return sets
}

// candidate returns that of a set, and its origin. It is not eligible if the sidecar would not use the original either.
func (r *run) candidate(set []*snapshot.Item) (*Candidate, *asset.Origin) {
	it := set[0]
	c := &Candidate{ID: snapshot.ImportID(it.Asset), Name: redact.Shorten(it.Name, 256), Ecosystem: it.Ecosystem, Scope: it.Scope, Path: it.Path, Disposition: Eligible}
	origin := &asset.Origin{Candidate: c.ID, Version: r.snap.VersionOf(set), Ecosystem: it.Ecosystem, Name: it.Name}
	for _, m := range set {
		if m.ID != c.ID {
			c.Mirrors = append(c.Mirrors, m.ID)
		}
		if m.Scope != asset.User {
			c.Scope, origin.Project = m.Scope, r.env.Project
		}
		switch reason := m.Reason(); {
		case m.Outside:
			c.set(Unsupported, "outside-project", "The project points at a file outside itself, which is never copied.")
		case m.Withheld != nil && m.Kind != asset.KindHook:
			c.set(Unsupported, m.Withheld.Code, m.Withheld.Message)
		case m.State == snapshot.Disabled || reason == "policy" || reason == "policy-ceiling" || reason == "outranked" || reason == "own-gateway" || reason == "broken-override" || m.Kept != 0:
			c.set(Unsupported, reason, m.Reasons[0].Message)
		case m.Kind != asset.KindHook && len(m.Unsupported)+len(m.Limits) > 0:
			c.set(Unsupported, "unsupported", "obf-sidecar cannot honour "+redact.Quote(slices.Concat(m.Unsupported, m.Limits)[0].Name)+".")
		}
	}
	if it.Kind != asset.KindHook {
		origin.Mirrors = c.Mirrors
	}
	r.digest.Strings(origin.Version)
	return c, origin
}

// against settles a candidate that has a copy. An update replaces only a copy that the user has not edited, and only when asked to.
func (c *Candidate) against(copied *Copy, same bool, replace func() error) {
	switch {
	case same:
		c.set(Imported, "already-imported", "Its copy is in "+redact.Quote(copied.Path)+".")
	case !c.Open():
	case copied.Edited:
		c.set(Clash, "copy-edited", "It has changed since it was imported, and so has its copy, which is never overwritten.")
	default:
		c.set(Updatable, "updatable", "It has changed since it was imported. Its copy is replaced only if you select it.")
		c.byName, c.apply = true, func() error { return cmp.Or(copied.undo(), replace()) }
	}
}
