// Package imports copies what the agents define into the sidecar's own files. It never changes a source.
//
// All kinds share one mechanism: a plan with a fingerprint over all that it was
// made of, and an apply that makes the plan again under the lock, and writes all or nothing.
package imports

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/private"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

// maxSelected bounds the candidates that one request names.
const maxSelected = 256

// A Kind is one of the imports.
type Kind = asset.Import

// The kinds.
const (
	Servers = asset.ImportServers
	Hooks   = asset.ImportHooks
	Config  = asset.ImportConfig
)

// Kinds lists them.
var Kinds = []Kind{Servers, Hooks, Config}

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

// A Request previews an import, or applies it.
type Request struct {
	Kind  Kind `json:"kind"`
	Apply bool `json:"apply,omitzero"`
	// Candidates narrows it. Without them it takes all that are eligible.
	Candidates  []string `json:"candidates,omitempty"`
	Fingerprint string   `json:"fingerprint,omitempty"`
	NativeID    string   `json:"nativeId,omitempty"`
	// Scope is where configuration goes: user or project. By default each field keeps its own.
	Scope asset.Scope `json:"scope,omitempty"`
}

// The outcomes of a request.
const (
	Previewed = "preview"
	Applied   = "applied"
	Unchanged = "unchanged" // there was nothing to import
	Stale     = "stale"     // nothing was written, and the plan is the new one
)

// A Plan is what an import would do, or has done.
type Plan struct {
	Kind        Kind         `json:"kind"`
	Outcome     string       `json:"outcome"`
	Fingerprint string       `json:"fingerprint"`
	Target      string       `json:"target"`
	Candidates  []*Candidate `json:"candidates"`
}

// Selected returns the ids of what is selected.
func (p *Plan) Selected() (ids []string) {
	for _, c := range p.Candidates {
		if c.Selected {
			ids = append(ids, c.ID)
		}
	}
	return ids
}

// A Source returns the disk as it is now.
type Source func(context.Context) (*snapshot.Snapshot, error)

// Run carries out a request. Only with Apply does it change what the sidecar uses.
func Run(ctx context.Context, source Source, req Request, readOnly bool) (plan *Plan, err error) {
	switch {
	case !slices.Contains(Kinds, req.Kind):
		return nil, fault.New(fault.InvalidRequest, "There is no import %s. The kinds are mcp, hooks and config.", redact.Quote(string(req.Kind)))
	case len(req.Candidates) > maxSelected:
		return nil, fault.New(fault.InvalidRequest, "A request names at most %d candidates.", maxSelected)
	case req.NativeID != "" && (req.Kind != Servers || len(req.Candidates) != 1 || asset.ToolName(req.NativeID) != req.NativeID || len(req.NativeID) > maxID):
		return nil, fault.New(fault.InvalidRequest, "A native id is for one server that is named, and has up to %d letters, digits, `-` and `_`.", maxID)
	case req.Scope != "" && (req.Kind != Config || req.Scope != asset.User && req.Scope != asset.Project):
		return nil, fault.New(fault.InvalidRequest, "A scope is for configuration, and is user or project.")
	case req.Apply && req.Kind == Hooks && req.Fingerprint == "":
		return nil, fault.New(fault.ReviewRequired, "Hooks run code, so applying needs the fingerprint of the preview that you have read.")
	}
	snap, err := source(ctx)
	if err != nil {
		return nil, err
	}
	if !req.Apply {
		r := newRun(snap, req)
		if plan, err = r.plan(); err == nil && !readOnly {
			r.remember(plan)
		}
		return plan, err
	}
	err = transact(ctx, snap, source, func(r *run) (err error) {
		r.Request = req
		if plan, err = r.plan(); err != nil || plan.Outcome == Stale {
			return err
		}
		plan.Outcome = Unchanged
		for _, c := range plan.Candidates {
			if c.Selected && err == nil {
				plan.Outcome, err = Applied, c.apply()
			}
		}
		return err
	})
	return plan, err
}

// transact lets change edit the files of a fresh run under the lock, and writes all of that or nothing.
func transact(ctx context.Context, snap *snapshot.Snapshot, source Source, change func(*run) error) error {
	env := snap.Env
	err := private.Transact(ctx, env.StateDir(), func() ([]private.Change, error) {
		now, err := source(ctx)
		if err != nil {
			return nil, err
		}
		r := newRun(now, Request{})
		if err := change(r); err != nil {
			return nil, err
		}
		return r.changes()
	})
	if _, typed := errors.AsType[*fault.Error](err); err != nil && !typed {
		return fault.New(fault.StoreUnavailable, "Nothing is changed, because the sidecar's own files cannot be written: %s.", document.Cause(err))
	} else if err == nil {
		sweep(ctx, snap)
	}
	return err
}

func (r *run) plan() (*Plan, error) {
	if r.snap.StoreFault != nil {
		return nil, r.snap.StoreFault
	} else if r.snap.Settings.Fault != "" {
		return nil, fault.New(fault.PolicyDenied, "%s Nothing is imported until it is mended.", r.snap.Settings.Fault)
	} else if i := slices.IndexFunc(r.snap.Providers, func(p snapshot.Provider) bool { return p.Fault != "" }); i >= 0 {
		return nil, fault.New(fault.Unavailable, "What %s loads is not known just now.", r.snap.Providers[i].Adapter.Title)
	}
	p := &Plan{Kind: r.Kind, Outcome: Previewed, Candidates: []*Candidate{}}
	r.digest.Strings(string(r.Kind), string(r.Scope), r.env.Project)
	err := map[Kind]func(*Plan) error{Servers: r.planServers, Hooks: r.planHooks, Config: r.planConfig}[r.Kind](p)
	if err != nil {
		return nil, err
	}
	for _, c := range p.Candidates {
		r.digest.Strings(c.ID, string(c.Disposition), c.NativeID, c.Review)
	}
	if p.Fingerprint = r.snap.Seal(r.digest.Sum()); r.Fingerprint != "" && r.Fingerprint != p.Fingerprint {
		p.Outcome = Stale
	}
	return p, r.choose(p)
}

// choose marks what is selected. Of a stale plan that is only what was selected before, and still can be.
func (r *run) choose(p *Plan) error {
	names := r.Candidates
	if p.Outcome == Stale && names == nil {
		names = r.recall()
	}
	for _, c := range p.Candidates {
		c.Selected = names == nil && p.Outcome != Stale && c.Open() && !c.byName
	}
	for _, name := range names {
		fitting := slices.DeleteFunc(slices.Clone(p.Candidates), func(c *Candidate) bool {
			// A name may have come to stand for a candidate that the user has never seen.
			return c.ID != name && !slices.Contains(c.Mirrors, name) && (p.Outcome == Stale || c.Name != name && c.Field != name)
		})
		switch {
		case p.Outcome == Stale:
			for _, c := range fitting {
				c.Selected = c.Open()
			}
		case len(fitting) == 0:
			return fault.New(fault.NotFound, "There is no candidate %s. `obf-sidecar import %s` lists them.", redact.Quote(name), r.Kind)
		case len(fitting) > 1:
			return fault.New(fault.Ambiguous, "%s names several candidates; use an id.", redact.Quote(name))
		case fitting[0].Selected || slices.Contains(names[slices.Index(names, name)+1:], name):
			return fault.New(fault.InvalidRequest, "The candidate %s is selected twice.", redact.Quote(name))
		case r.Apply && !fitting[0].Open() && fitting[0].Disposition != Imported:
			return fault.New(fault.Unsupported, "%s cannot be imported, so nothing is. %s", redact.Quote(fitting[0].Name), fitting[0].Reason.Message)
		default:
			fitting[0].Selected = fitting[0].Open()
		}
	}
	if r.NativeID != "" && p.Outcome != Stale {
		return r.rename(p)
	}
	return nil
}

// remember keeps what the last preview of a kind had selected, for an apply that finds it stale.
func (r *run) remember(p *Plan) {
	if len(p.Selected()) > 0 {
		_ = private.Write(r.previewPath(), strings.Join(append([]string{p.Fingerprint}, p.Selected()...), "\n")) // without it nothing stays selected
	}
}

func (r *run) recall() []string {
	text, _, _ := document.Read(r.previewPath(), 1<<20) // see remember
	if lines := strings.Split(text, "\n"); lines[0] == r.Fingerprint {
		return lines[1:]
	}
	return nil
}

func (r *run) previewPath() string {
	return filepath.Join(r.env.StateDir(), "previews", r.env.Project, string(r.Kind))
}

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
