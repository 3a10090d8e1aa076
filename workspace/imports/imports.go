// Package imports copies what the agents define into the sidecar's own files. It never changes a source.
//
// All kinds share one mechanism: a plan with a fingerprint over all that it was
// made of, and an apply that makes the plan again under the lock, and writes all or nothing.
package imports

import (
	"context"
	"errors"
	"slices"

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
