package sidecar

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

// A Listing is the assets of a workspace.
type Listing struct {
	SchemaVersion int     `json:"schemaVersion"`
	Revision      uint64  `json:"revision"`
	SafeMode      bool    `json:"safeMode"`
	Assets        []Asset `json:"assets"`
	// Problems says why the list may be incomplete, or nothing approved.
	Problems []string `json:"problems,omitempty"`
}

// An Asset is the public summary of one definition.
type Asset struct {
	ID        string         `json:"id"`
	Ecosystem string         `json:"ecosystem"`
	Kind      asset.Kind     `json:"kind"`
	Name      string         `json:"name"`
	Scope     asset.Scope    `json:"scope"`
	Path      string         `json:"path"`
	Line      int            `json:"line"`
	Native    asset.Native   `json:"native"`
	State     snapshot.State `json:"state"`
	Version   string         `json:"version"`
	Reasons   []asset.Reason `json:"reasons"`
	Source    string         `json:"source"`
	Risk      snapshot.Risk  `json:"risk"`
	Runtime   string         `json:"runtime,omitempty"`
	Request   string         `json:"request,omitempty"` // the model, or the agent, that it asks for
	Hook      *HookSummary   `json:"hook,omitzero"`
	// CopyOf is the candidate that it was imported from, and Updatable says that this has changed since.
	CopyOf    string   `json:"copyOf,omitempty"`
	Updatable bool     `json:"updatable,omitzero"`
	Mirrors   []string `json:"mirrors,omitempty"`
	Rivals    []string `json:"rivals,omitempty"`
}

// A HookSummary is the catalog's entry for a hook. It has nothing of the handler's body.
type HookSummary struct {
	Event   string `json:"event"` // tool-before, tool-after, opaque, or its own name
	Matcher string `json:"matcher"`
	Handler string `json:"handler"` // its type
}

func summarize(snap *snapshot.Snapshot, it *snapshot.Item) Asset {
	a := Asset{
		ID: it.ID, Ecosystem: it.Ecosystem, Kind: it.Kind, Name: redact.Shorten(it.Name, 256), Scope: it.Scope, Path: it.Path, Line: it.At.Line(),
		Native: it.Native, State: it.State, Version: snap.Version(it), Reasons: it.Reasons, Source: discovery.SourceID(it.Asset), Risk: it.Risk, Runtime: snap.Runtime(it).State, Request: redact.Shorten(redact.Secrets(it.Request()), 256),
	}
	if it.Origin != nil {
		if a.CopyOf, a.Updatable = it.Origin.Candidate, snap.Updatable(it); a.Updatable {
			a.Reasons = append(slices.Clip(a.Reasons), asset.Reason{Code: "updatable", Message: "Its original has changed since it was imported."})
		}
	}
	if def, ok := it.Def.(*asset.Hook); ok {
		a.Hook = &HookSummary{cmp.Or(map[string]string{asset.PreToolUse: asset.ToolBefore, asset.PostToolUse: asset.ToolAfter}[it.Name], a.Name), redact.Shorten(redact.Secrets(def.Matcher), 256), def.Type}
	} else if def, ok := it.Def.(*asset.Code); ok && it.Kind == asset.KindHook {
		a.Hook = &HookSummary{Event: cmp.Or(def.Phase, a.Name), Handler: "function"}
	}
	if it.Why.Code != "" && !slices.Contains(a.Reasons, it.Why) {
		a.Reasons = append(slices.Clip(a.Reasons), it.Why)
	}
	for _, m := range it.Mirrors[:min(len(it.Mirrors), 16)] {
		if m != it {
			a.Mirrors = append(a.Mirrors, m.ID)
		}
	}
	for _, rival := range it.Rivals() {
		a.Rivals = append(a.Rivals, rival.ID)
	}
	return a
}

func listing(snap *snapshot.Snapshot, wanted func(*snapshot.Item) bool) *Listing {
	l := &Listing{SchemaVersion: SchemaVersion, Revision: snap.Decisions.Revision, SafeMode: snap.SafeMode, Problems: problems(snap)}
	items := slices.DeleteFunc(slices.Clone(snap.Items), func(it *snapshot.Item) bool { return !wanted(it) })
	slices.SortStableFunc(items, func(a, b *snapshot.Item) int {
		if a.Kind != b.Kind {
			return slices.Index(asset.Kinds, a.Kind) - slices.Index(asset.Kinds, b.Kind)
		}
		return strings.Compare(a.Name, b.Name)
	})
	l.Assets = make([]Asset, len(items))
	for i, it := range items {
		l.Assets[i] = summarize(snap, it)
	}
	return l
}

// SameListing reports whether two snapshots list the same assets, at the same places and in the same states.
func SameListing(a, b *snapshot.Snapshot) bool {
	return a == b || slices.EqualFunc(a.Items, b.Items, func(x, y *snapshot.Item) bool {
		return x.ID == y.ID && x.At.Start == y.At.Start && x.Native == y.Native && x.State == y.State && slices.Equal(x.Reasons, y.Reasons) &&
			a.Runtime(x).State == b.Runtime(y).State && (x.Origin == nil || a.Updatable(x) == b.Updatable(y))
	})
}

func problems(snap *snapshot.Snapshot) []string {
	var found []string
	for _, p := range snap.Providers {
		if p.Fault != "" {
			found = append(found, "What "+p.Adapter.Title+" loads is not known just now: "+redact.Inert(p.Fault)+".")
		}
	}
	if snap.StoreFault != nil {
		found = append(found, snap.StoreFault.Error())
	}
	if snap.Settings.Fault != "" {
		found = append(found, snap.Settings.Fault+" Nothing is used until it is mended.")
	}
	return found
}

// ListArgs narrow a listing.
type ListArgs struct {
	Kind asset.Kind `json:"kind,omitempty"`
}

// List lists the assets.
var List = Action[ListArgs, *Listing]{Name: "obf.list", run: func(ctx context.Context, s *Host, args ListArgs) (*Listing, error) {
	if args.Kind != "" && !slices.Contains(asset.Kinds, args.Kind) {
		return nil, fault.New(fault.InvalidRequest, "There is no kind %s. The kinds are %v.", redact.Quote(string(args.Kind)), asset.Kinds)
	}
	view, err := s.Complete(ctx)
	if err != nil {
		return nil, err
	}
	return listing(view.Disk, func(it *snapshot.Item) bool { return args.Kind == "" || it.Kind == args.Kind }), nil
}}
