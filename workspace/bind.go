package workspace

import (
	"context"
	"slices"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/decision"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

// FindRequest returns the request that is spelt so, or else the one of the asset with that id or name.
func FindRequest(snap *snapshot.Snapshot, text string) (string, error) {
	for _, request := range []string{text, snapshot.AgentRequest(text)} {
		if len(snap.Askers(request)) > 0 || snap.Records().Bindings[request].Target() != "" || snap.Decisions.In("").Bindings[request].Target() != "" {
			return request, nil
		}
	}
	it, err := snap.Find(text)
	switch {
	case err != nil && fault.From(err).Code == fault.NotFound:
		return "", fault.New(fault.NotFound, "Nothing here asks for %s. `obf-sidecar models` lists the requests.", redact.Quote(text))
	case err != nil:
		return "", err
	case it.Request() == "":
		return "", fault.New(fault.InvalidRequest, "The %s %s asks for no model, so there is nothing to bind.", it.Kind.Noun(), redact.Quote(it.Name))
	}
	return it.Request(), nil
}

// Bind says which model or agent stands for a request, or with "" undoes that. It approves nothing.
func (s *Service) Bind(ctx context.Context, text, to string, fence Fence) (view *View, request string, err error) {
	if view, err = s.Verified(ctx); err != nil {
		return nil, "", err
	}
	if request, err = FindRequest(view.Disk, text); err != nil {
		return nil, "", err
	}
	switch _, err := view.Disk.Settings.Agents.Find(to); {
	case to == "":
	case request == (asset.ModelRequest{}).String():
		return nil, "", fault.New(fault.InvalidRequest, "That takes the session's model, which `agents.primary` or `--model` names, so there is nothing to bind.")
	case strings.HasPrefix(request, snapshot.AgentRequest("")):
		if !slices.ContainsFunc(view.Disk.Items, func(it *snapshot.Item) bool { return it.Kind == asset.KindAgent && it.Name == to && it.Native.Live() }) {
			return nil, "", fault.New(fault.NotFound, "There is no agent %s.", redact.Quote(to))
		}
	case err != nil:
		return nil, "", fault.New(fault.NotFound, "Nothing is bound, because %v.", err)
	}
	view, err = s.write(ctx, func(state *decision.State, next uint64) error {
		for _, scope := range slices.Compact([]string{s.scope(fence), s.Env.Project}) {
			r := state.In(scope)
			if b := r.Bindings[request]; b != nil {
				if err := fence.check(b.Revision); err != nil {
					return err
				}
				r.Bind(request, "", next) // a binding for everywhere is meant for here too
			}
		}
		state.Edit(s.scope(fence)).Bind(request, to, next)
		return nil
	})
	return view, request, err
}
