package session

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"obf-sidecar/owners/mcp"
	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

// maxName is the longest name of a tool that every model takes.
const maxName = 64

// An address is a tool of a server, by their own names.
type address struct{ server, tool string }

type route struct {
	mcp.Route
	item    *snapshot.Item
	callers bool // the client has it itself
	// known is the name that rules and hooks have for it, and origin the rules of the agent that it was imported from.
	known  string
	origin asset.Permit
}

// denies reports whether the server's own lists, or any rules, forbid a tool.
func (s *Session) denies(r route, tool string) bool {
	return r.Def.Allow != nil && !slices.Contains(r.Def.Allow, tool) || slices.Contains(r.Def.Deny, tool) || s.rules(r.item)(asset.Use{Server: r.known, Tool: tool}) == asset.Deny ||
		r.origin != nil && r.origin(asset.Use{Server: r.known, Tool: tool}) == asset.Deny
}

// routes returns the servers that this session sees.
func (s *Session) routes(snap *snapshot.Snapshot) []route {
	return slices.DeleteFunc(slices.Clone(s.routing(snap).servers), func(r route) bool { return r.callers && !s.child })
}

// route is the last look before a start or a call.
func (s *Session) route(ctx context.Context, server string) (route, error) {
	view, err := s.service.Routes(ctx)
	if err != nil {
		return route{}, err
	}
	return s.routeIn(view.Disk, server)
}

func (s *Session) routeIn(snap *snapshot.Snapshot, server string) (route, error) {
	for _, r := range s.routes(snap) {
		if called(r.item, server) {
			return r, nil
		}
	}
	return route{}, s.refusal(snap, asset.KindServer, server)
}

// serverTools returns the tools of the servers, under their public names. It asks for their catalogs side by side.
func (s *Session) serverTools(ctx context.Context, catalog func(context.Context, mcp.Route) ([]mcp.Tool, error)) ([]mcp.Tool, error) {
	view, err := s.service.Routes(ctx)
	if err != nil {
		return nil, err
	}
	routes := s.routes(view.Disk)
	catalogs, failures := make([][]mcp.Tool, len(routes)), make([]error, len(routes))
	var wg sync.WaitGroup
	for i, r := range routes {
		wg.Go(func() { catalogs[i], failures[i] = catalog(ctx, r.Route) })
	}
	wg.Wait()
	var tools []mcp.Tool
	var addresses []address
	uses := map[string]int{}
	for _, sc := range s.scripts(view.Disk) {
		uses[folded(sc.public)]++
	}
	for i, r := range routes {
		// What was revoked while it started is never offered.
		if now, err := s.route(ctx, r.Name); err != nil || now.Version != r.Version {
			continue
		}
		seen := map[string]bool{}
		for _, t := range catalogs[i] {
			if a := (address{r.Name, t.Name}); !seen[t.Name] {
				seen[t.Name] = true
				if uses[folded(plainName(a))]++; !s.denies(r, t.Name) {
					tools, addresses = append(tools, t), append(addresses, a)
				}
			}
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, a := range addresses {
		name := plainName(a)
		if len(name) > maxName || uses[folded(name)] > 1 {
			name = suffixed(name, a.server+"\x00"+a.tool)
		}
		tools[i].Name, s.names[name] = name, a
	}
	return tools, errors.Join(failures...)
}

const suffixLength = len("_01234567")

// suffixed makes a name unique, in a way that depends on nothing but what it stands for.
func suffixed(name, identity string) string {
	return fmt.Sprintf("%.*s_%.4x", maxName-suffixLength, name, sha256.Sum256([]byte(identity)))
}

func plainName(a address) string { return asset.ToolName(a.server) + "__" + asset.ToolName(a.tool) }

// folded is a name as Codex compares it.
func folded(name string) string { return strings.ReplaceAll(name, "-", "_") }

// resolve finds a tool by its public name, also for a client that has never listed them.
func (s *Session) resolve(ctx context.Context, name string) (address, error) {
	lookup := func() (address, bool) {
		s.mu.Lock()
		defer s.mu.Unlock()
		a, ok := s.names[name]
		return a, ok
	}
	if a, ok := lookup(); ok {
		return a, nil
	}
	fits := func(server string) bool {
		prefix := folded(asset.ToolName(server)) + "__"
		return strings.HasPrefix(folded(name), prefix[:min(len(prefix), maxName-suffixLength)])
	}
	_, failure := s.serverTools(ctx, func(ctx context.Context, r mcp.Route) ([]mcp.Tool, error) {
		if !fits(r.Name) {
			return nil, nil
		}
		return s.servers.Tools(ctx, r, false)
	})
	if a, ok := lookup(); ok {
		return a, nil
	} else if failure != nil {
		return a, failure
	}
	view, err := s.service.Routes(ctx)
	if err != nil {
		return address{}, err
	}
	for _, it := range view.Disk.Items {
		if it.Kind == asset.KindTool && asset.ToolName(it.Name) == name && (!it.State.Serves() || !s.Preset().Sees(it.Kind, it.Name)) {
			return address{}, s.refusal(view.Disk, it.Kind, it.Name)
		} else if it.Kind == asset.KindServer && fits(it.Name) {
			if _, err := s.route(ctx, it.Name); err != nil {
				return address{}, err
			}
		}
	}
	return address{}, NoSuchTool{fault.New(fault.NotFound, "There is no tool %s.", redact.Quote(name))}
}

// NoSuchTool tells a name that nothing has from a tool that refuses.
type NoSuchTool struct{ error }

func (e NoSuchTool) Unwrap() error { return e.error }

func (s *Session) callServer(ctx context.Context, a address, c Call) ([]byte, error) {
	var r route
	allowed := func() error {
		var now route
		var err error
		if c.looked != nil && r.Version == "" {
			now, err = s.routeIn(c.looked, a.server)
		} else {
			now, err = s.route(ctx, a.server)
		}
		switch {
		case err != nil:
			return err
		case s.denies(now, a.tool):
			return fault.New(fault.PolicyDenied, "A rule beside the server's definition denies the tool %s.", redact.Quote(a.tool))
		case r.Version != "" && now.Version != r.Version:
			return fault.New(fault.StaleVersion, "The server %s has changed while it started.", redact.Quote(a.server))
		}
		r = now
		return nil
	}
	if err := allowed(); err != nil {
		return nil, err
	}
	return s.servers.Call(ctx, r.Route, mcp.Call{Tool: a.tool, Arguments: c.Arguments, Progress: c.Relay, Allowed: allowed})
}

func (s *Session) testServer(ctx context.Context, r route) ([]string, error) {
	activity.WriteRuntime(s.service.Env, r.Version, activity.Idle, activity.Retry)
	tools, err := s.servers.Tools(ctx, r.Route, true)
	names := []string{}
	for _, t := range tools {
		if !s.denies(r, t.Name) {
			names = append(names, t.Name)
		}
	}
	return names, err
}
