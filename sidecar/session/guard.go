package session

import (
	"cmp"
	"context"
	"time"

	"obf-sidecar/owners/mcp"
	"obf-sidecar/owners/tool"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

// Watch looks for what has to stop until ctx ends, for a session to which nothing is published.
func (s *Session) Watch(ctx context.Context) {
	for tick := time.Tick(100 * time.Millisecond); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		if view, err := s.service.Routes(ctx); err == nil {
			s.Follow(view.Disk)
		}
	}
}

// Follow stops what a snapshot no longer allows.
func (s *Session) Follow(snap *snapshot.Snapshot) {
	var servers []mcp.Route
	var files []*tool.Route
	routed := s.routing(snap)
	for _, r := range routed.servers {
		servers = append(servers, r.Route)
	}
	for _, sc := range routed.scripts {
		files = append(files, sc.file)
	}
	s.servers.Retain(servers, !snap.SafeMode)
	s.workers.Retain(files, !snap.SafeMode)
	s.mu.Lock()
	defer s.mu.Unlock()
	for g := range s.guards {
		g.check(snap)
	}
}

// A guard ends a command or a task once it may no longer go on. It keeps the versions that it began with.
type guard struct {
	began    *snapshot.Snapshot
	items    []*snapshot.Item
	versions []string
	cancel   context.CancelCauseFunc
}

func (g *guard) check(snap *snapshot.Snapshot) {
	for i, it := range g.items {
		if !snap.Now.Before(g.began.Now) && !snap.Stands(it, g.versions[i]) {
			by := "A decision of the user"
			if snap.SafeMode {
				by = "Safe mode"
			}
			g.cancel(fault.New(fault.Refused, "%s has stopped the %s %s.", by, it.Kind.Noun(), redact.Quote(it.Name)))
		}
	}
}

// guard returns a context that ends with the right to use the items, how to look at that now, and how to release it.
func (s *Session) guard(ctx context.Context, snap *snapshot.Snapshot, items ...*snapshot.Item) (guarded context.Context, look func() error, release func()) {
	g := &guard{began: snap, items: items}
	for _, it := range items {
		g.versions = append(g.versions, snap.Version(it))
	}
	guarded, g.cancel = context.WithCancelCause(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.guards[g] = struct{}{}
	look = func() error {
		view, err := s.service.Routes(guarded)
		if err == nil {
			g.check(view.Disk)
		}
		return cmp.Or(context.Cause(guarded), err)
	}
	return guarded, look, func() {
		g.cancel(nil)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.guards, g)
	}
}
