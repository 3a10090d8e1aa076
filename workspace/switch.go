package workspace

import (
	"context"
	"slices"

	"obf-sidecar/workspace/decision"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/snapshot"
)

// SetTrust says whether the project is used.
func (s *Service) SetTrust(ctx context.Context, mode decision.Mode, fence Fence) (*View, error) {
	return s.write(ctx, func(state *decision.State, next uint64) error {
		here := state.Edit(s.Env.Project)
		if here.Trust != nil {
			if err := fence.check(here.Trust.Revision); err != nil {
				return err
			}
		}
		here.Trust = &decision.Switch{Mode: mode, Revision: next}
		return nil
	})
}

// SetSource moves the switch of sources or assets, each given by its id, its path or its name.
func (s *Service) SetSource(ctx context.Context, names []string, mode decision.Mode, fence Fence) (*View, error) {
	view, err := s.Verified(ctx)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, name := range names {
		found := len(ids)
		for _, it := range view.Disk.Items {
			if id := discovery.SourceID(it.Asset); id == name || it.Source == name {
				ids = append(ids, id)
			}
		}
		if len(ids) > found {
			continue
		}
		it, err := view.Disk.Find(name)
		if err != nil && !s.switched(view.Disk, name) {
			return nil, err
		} else if err != nil {
			ids = append(ids, name)
			continue
		}
		for _, other := range view.Disk.Items {
			if other.Key() == it.Key() && other.Digest() == it.Digest() && (other == it || other.Native.Live()) {
				ids = append(ids, other.ID)
			}
		}
	}
	slices.Sort(ids)
	return s.write(ctx, func(state *decision.State, next uint64) error {
		for _, id := range slices.Compact(ids) {
			if err := fence.check(state.In(s.scope(fence)).LastChange(id, "")); err != nil {
				return err
			}
			state.Edit(s.scope(fence)).Set(id, mode, next)
			// A decision for everywhere is meant for here too.
			if here := state.In(s.Env.Project); here.Switches[id] != nil {
				here.Set(id, mode, next)
			}
		}
		return nil
	})
}

func (s *Service) switched(snap *snapshot.Snapshot, id string) bool {
	return snap.Records().Switches[id] != nil || snap.Decisions.In("").Switches[id] != nil
}
