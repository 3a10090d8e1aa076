package session

import (
	"context"
	"fmt"

	"obf-sidecar/owners/agent"
	"obf-sidecar/owners/search"
	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

// A Query is a question about the repository.
type Query = search.Query

// An Answer is the passages that match one.
type Answer = search.Answer

// searchable says why the session's client cannot search, if so.
func (s *Session) searchable(snap *snapshot.Snapshot) error {
	switch {
	case !s.Preset().Has(asset.ToolSearch):
		return fault.New(fault.NotFound, "The preset %s has no search.", redact.Quote(s.Preset().Name))
	case snap.SwitchedOff():
		return fault.New(fault.Refused, "This project is switched off, by `obf-sidecar trust off` or by a policy, or the sidecar's own files have a fault.")
	case !snap.Env.InRepo && place.Within(snap.Env.Root, snap.Env.Home):
		return fault.New(fault.Refused, "This folder holds your home and is no repository, so it is not searched.")
	}
	return nil
}

// Search looks through the project. No agent's own rules can match this tool, so those of all keep files out of it.
func (s *Session) Search(ctx context.Context, query Query, p Person) (*Answer, error) {
	view, err := s.service.Routes(ctx)
	if err == nil && s.role == nil {
		err = s.searchable(view.Disk)
	}
	if err != nil {
		return nil, err
	}
	snap := view.Disk
	permits := []asset.Permit{agent.Discreet(snap.Env), s.role.allows}
	for _, provider := range snap.Providers {
		permits = append(permits, provider.Permit)
	}
	permit := asset.Strictest(permits...)
	ctx, node := s.begin(ctx, activity.Search, "repository")
	answer, err := (&search.Search{Query: query, Search: s.values(snap).Search, Env: snap.Env,
		Shows: func(path string) bool { return permit(asset.Use{Own: asset.Reveal, Subject: path}) == asset.Allow },
		Progress: func(files int) {
			text := fmt.Sprint("searching, at file ", files)
			node.Progress(text)
			p.tell(text)
		}}).Run(ctx)
	if err != nil {
		node.End(err)
		return nil, err
	}
	node.Done(fmt.Sprintf("passages: %d, files searched: %d", len(answer.Passages), answer.Files), answer.Citations()...)
	return answer, nil
}
