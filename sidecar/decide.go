package sidecar

import (
	"context"
	"slices"

	"obf-sidecar/workspace"
	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/decision"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/snapshot"
)

// A Decision names one asset, or under Assets several of one kind.
type Decision struct {
	workspace.Target
	Assets []workspace.Target `json:"assets,omitempty"`
	workspace.Fence
}

// The decisions about assets. Each answers with those assets as they then are.
var (
	Approve = decide("obf.approve", workspace.Approve)
	Reject  = decide("obf.reject", workspace.Reject)
	Revoke  = decide("obf.revoke", workspace.Revoke)
	Choose  = decide("obf.choose", workspace.Choose)
)

func decide(name string, verb workspace.Verb) Action[Decision, *Listing] {
	return Action[Decision, *Listing]{Name: name, changes: true, run: func(ctx context.Context, s *Host, d Decision) (*Listing, error) {
		if d.ID != "" {
			d.Assets = append(d.Assets, d.Target)
		}
		view, ids, err := s.Decide(ctx, verb, d.Assets, d.Fence)
		if err != nil {
			return nil, err
		}
		l := listing(view.Disk, func(it *snapshot.Item) bool { return slices.Contains(ids, it.ID) })
		var titles []string
		for _, a := range l.Assets {
			titles = append(titles, string(verb)+" "+a.Kind.Noun()+" "+a.Name)
		}
		s.note(activity.Decision, titles...)
		return l, nil
	}}
}

// A Switch turns something on or off.
type Switch struct {
	Enabled *bool `json:"enabled,omitzero"`
	// Ask, with Enabled, makes even the text of a source wait for approval.
	Ask bool `json:"ask,omitzero"`
	// Updates, with Enabled, lets the user's own script tools change their code unasked, once they are approved.
	Updates bool `json:"updates,omitzero"`
	// ID and IDs name sources or assets.
	ID  string   `json:"id,omitempty"`
	IDs []string `json:"ids,omitempty"`
	workspace.Fence
}

func switching[R any](name string, run func(context.Context, *Host, Switch, decision.Mode) (R, error)) Action[Switch, R] {
	return Action[Switch, R]{Name: name, changes: true, run: func(ctx context.Context, s *Host, args Switch) (R, error) {
		switch {
		case args.Enabled == nil:
			var none R
			return none, fault.New(fault.InvalidRequest, "%s needs `enabled`, true or false.", name)
		case !*args.Enabled:
			return run(ctx, s, args, decision.Off)
		}
		return run(ctx, s, args, decision.On)
	}}
}

// Trust says whether the project is used.
var Trust = switching("obf.trust", func(ctx context.Context, s *Host, args Switch, mode decision.Mode) (*Summary, error) {
	view, err := s.SetTrust(ctx, mode, args.Fence)
	return summary(s, view, err)
})

// SetSourceEnabled suppresses sources or assets, or brings them back.
var SetSourceEnabled = switching("obf.setSourceEnabled", func(ctx context.Context, s *Host, args Switch, mode decision.Mode) (*SourceListing, error) {
	if args.ID != "" {
		args.IDs = append(args.IDs, args.ID)
	}
	if len(args.IDs) == 0 {
		return nil, fault.New(fault.InvalidRequest, "obf.setSourceEnabled needs the `id` of a source or an asset.")
	}
	if args.Ask && mode == decision.On {
		mode = decision.Ask
	} else if args.Updates && mode == decision.On {
		mode = decision.Updates
	}
	view, err := s.SetSource(ctx, args.IDs, mode, args.Fence)
	if err != nil {
		return nil, err
	}
	return sources(view.Disk), nil
})

// SetSafeMode makes every process of this project start nothing, or lets them again.
var SetSafeMode = switching("obf.setSafeMode", func(ctx context.Context, s *Host, _ Switch, mode decision.Mode) (*Summary, error) {
	if err := s.Store.SetSafeMode(mode == decision.On); err != nil {
		return nil, err
	}
	view, err := s.Reload(ctx)
	return summary(s, view, err)
})

// A Reset says where the old decisions are.
type Reset struct {
	SchemaVersion int    `json:"schemaVersion"`
	KeptAs        string `json:"keptAs"`
}

// ResetStore sets aside a store that is not usable, and starts an empty one.
var ResetStore = Action[None, *Reset]{Name: "obf.resetStore", changes: true, run: func(ctx context.Context, s *Host, _ None) (*Reset, error) {
	if _, err := s.Store.Load(); err == nil {
		return nil, fault.New(fault.InvalidRequest, "The decision store is sound, so it is left alone. `obf-sidecar revoke` takes back a decision.")
	}
	path, err := s.Store.Reset(ctx)
	if err == nil {
		_, err = s.Reload(ctx)
	}
	return &Reset{SchemaVersion, s.Env.Display(path)}, err
}}
