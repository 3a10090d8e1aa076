package imports

import (
	"cmp"
	"context"
	"os"
	"slices"
	"time"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/own"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

// A Copy is something that was imported, and that this project has.
type Copy struct {
	Kind      Kind     `json:"kind"`
	ID        string   `json:"id"`               // of the candidate
	Assets    []string `json:"assets,omitempty"` // the ids of what the sidecar makes of it
	Name      string   `json:"name"`
	Path      string   `json:"path"`
	Enabled   bool     `json:"enabled"`
	Edited    bool     `json:"edited,omitzero"`
	Updatable bool     `json:"updatable,omitzero"`
	Damaged   bool     `json:"damaged,omitzero"`
	// Outcome says what has just been done with it.
	Outcome string `json:"outcome,omitempty"`

	origin *asset.Origin
	undo   func() error
	enable func(on bool) error // nil if it has no switch
}

// Switch says in a word whether it is on.
func (c *Copy) Switch() string {
	if c.Enabled {
		return "enabled"
	}
	return "disabled"
}

// newCopy returns one with what the snapshot knows of it.
func (r *run) newCopy(kind Kind, origin *asset.Origin, name, path string) *Copy {
	c := &Copy{Kind: kind, ID: origin.Candidate, Name: redact.Shorten(name, 256), Path: r.env.Display(path), Enabled: true, origin: origin}
	if r.copied == nil {
		r.copied = map[[2]string][]*snapshot.Item{}
		for _, it := range r.snap.Items {
			if it.Origin != nil {
				key := [2]string{it.Origin.Candidate, it.Origin.Project}
				r.copied[key] = append(r.copied[key], it)
			}
		}
	}
	for _, it := range r.copied[[2]string{origin.Candidate, origin.Project}] {
		c.Assets, c.Updatable, c.Damaged = append(c.Assets, it.ID), r.snap.Updatable(it), it.Why.Code == own.Damaged
	}
	return c
}

// A copyIndex finds a copy by any id that it is a copy of.
type copyIndex map[string]*Copy

func (r *run) indexCopies(copies []*Copy) copyIndex {
	index := copyIndex{}
	for _, copied := range slices.Backward(copies) {
		for _, id := range copied.origin.IDs(r.env.Project) {
			index[id] = copied
		}
	}
	return index
}

// of returns the copy of a candidate, or nil.
func (index copyIndex) of(c *Candidate) *Copy {
	copied := index[c.ID]
	for _, id := range c.Mirrors {
		copied = cmp.Or(copied, index[id])
	}
	return copied
}

func (r *run) copies(kinds ...Kind) (all []*Copy, err error) {
	for _, kind := range kinds {
		found, err := map[Kind]func() ([]*Copy, error){Servers: r.serverCopies, Hooks: r.hookCopies, Config: r.configCopies}[kind]()
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// List returns the copies.
func List(snap *snapshot.Snapshot) ([]*Copy, error) { return newRun(snap, Request{}).copies(Kinds...) }

// each does something to the copies that are named, or to all of the kinds.
func each(ctx context.Context, source Source, kinds []Kind, names []string, do func(*Copy) error) (touched []*Copy, err error) {
	snap, err := source(ctx)
	if err != nil {
		return nil, err
	}
	err = transact(ctx, snap, source, func(r *run) error {
		copies, err := r.copies(kinds...)
		if err != nil {
			return err
		} else if len(names) == 0 {
			touched = copies
		}
		for _, name := range names {
			fitting := slices.DeleteFunc(slices.Clone(copies), func(c *Copy) bool {
				return c.ID != name && c.Name != name && !slices.Contains(c.Assets, name) && !slices.Contains(c.origin.Mirrors, name)
			})
			if len(fitting) == 0 {
				return fault.New(fault.NotFound, "Nothing imported is called %s. `obf-sidecar import list` shows the ids.", redact.Quote(name))
			} else if len(fitting) > 1 {
				return fault.New(fault.Ambiguous, "%s names several copies; use an id.", redact.Quote(name))
			}
			if !slices.Contains(touched, fitting[0]) {
				touched = append(touched, fitting[0])
			}
		}
		for _, c := range touched {
			if err := do(c); err != nil {
				return err
			}
		}
		return nil
	})
	return touched, err
}

// Kept is the outcome of an undo for a copy that the user has edited.
const Kept = "kept, since you have edited it"

// Undo removes copies, which brings back their originals. Without names it takes all of a kind.
func Undo(ctx context.Context, source Source, kind Kind, names []string) ([]*Copy, error) {
	kinds := []Kind{kind}
	if kind == "" && len(names) > 0 {
		kinds = Kinds
	} else if !slices.Contains(Kinds, kind) {
		return nil, fault.New(fault.InvalidRequest, "An undo takes a kind, which is mcp, hooks or config, or the ids of copies.")
	}
	return each(ctx, source, kinds, names, func(c *Copy) error {
		if c.Outcome = "undone"; c.Edited {
			c.Outcome = Kept
			return nil
		}
		return c.undo()
	})
}

// Enable switches imported servers, or sources of hooks. A server still needs its approval.
func Enable(ctx context.Context, source Source, names []string, on bool) ([]*Copy, error) {
	if len(names) == 0 {
		return nil, fault.New(fault.InvalidRequest, "Name what is to be switched.")
	}
	return each(ctx, source, []Kind{Servers, Hooks}, names, func(c *Copy) error {
		c.Enabled = on
		c.Outcome = c.Switch()
		return c.enable(on)
	})
}

// Reset removes the snapshots of hooks that are damaged. An index that is not usable is set aside.
func Reset(ctx context.Context, source Source) (touched []*Copy, err error) {
	snap, err := source(ctx)
	if err != nil {
		return nil, err
	}
	err = transact(ctx, snap, source, func(r *run) error {
		copies, err := r.hookCopies()
		if path := own.IndexPath(r.env); err != nil {
			aside := path + "." + time.Now().UTC().Format("20060102T150405.000") + ".old"
			touched = []*Copy{{Kind: Hooks, Name: "the index", Path: r.env.Display(aside), Outcome: "set aside"}}
			return os.Rename(path, aside)
		}
		for _, c := range copies {
			if c.Damaged {
				c.Outcome, touched, err = "removed", append(touched, c), cmp.Or(err, c.undo())
			}
		}
		return err
	})
	return touched, err
}
