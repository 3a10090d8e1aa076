package imports

import (
	"path/filepath"
	"slices"
	"strings"

	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/private"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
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
