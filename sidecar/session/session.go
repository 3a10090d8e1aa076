// Package session is one consumer's use of the owners: a gateway's connection, a
// command, or an editor's action. Right before each use it looks at the disk again.
package session

import (
	"context"
	"slices"
	"sync"
	"time"

	"obf-sidecar/owners/mcp"
	"obf-sidecar/workspace"
	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

// A Session ends all that it has started when it is closed. It is safe for concurrent use.
type Session struct {
	service *workspace.Service
	Log     *activity.Log
	Pool    *mcp.Pool

	mu     sync.Mutex
	caller string               // the ecosystem that is not served what it has itself
	names  map[string]address   // every name that a server's tool has had
	joined map[asset.Sum]bool   // the rules that have been served
	shells map[*func()]struct{} // what safe mode cancels
	routed *routing
}

// New returns a session in which nothing runs yet.
func New(service *workspace.Service) *Session {
	log := activity.NewLog(service.Env)
	return &Session{service: service, Log: log, Pool: mcp.NewPool(service.Env, log),
		names: map[string]address{}, joined: map[asset.Sum]bool{}, shells: map[*func()]struct{}{}}
}

// Brief returns the session of one action, and how to end it. Nothing publishes
// to such a session, so it looks by itself for what has to stop.
func Brief(ctx context.Context, service *workspace.Service) (s *Session, end func()) {
	s = New(service)
	ctx, stop := context.WithCancel(ctx)
	go func() {
		for tick := time.Tick(100 * time.Millisecond); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
			if view, err := service.Servers(ctx); err == nil {
				s.Follow(view.Disk)
			}
		}
	}()
	return s, func() {
		stop()
		s.Close()
	}
}

// SetCaller names the ecosystem at the other end.
func (s *Session) SetCaller(ecosystem string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.caller, s.routed = ecosystem, nil
}

// Close stops the servers, and waits for them.
func (s *Session) Close() {
	s.Pool.Close()
	s.Log.Close()
}

// Follow stops what a snapshot no longer allows.
func (s *Session) Follow(snap *snapshot.Snapshot) {
	var routes []mcp.Route
	for _, r := range s.routes(snap) {
		routes = append(routes, r.Route)
	}
	s.Pool.Retain(routes, !snap.SafeMode)
	s.mu.Lock()
	defer s.mu.Unlock()
	for cancel := range s.shells {
		if snap.SafeMode {
			(*cancel)()
		}
	}
}

// served returns the things of a kind that are in use and that the caller lacks. Of mirrors it takes one.
func (s *Session) served(snap *snapshot.Snapshot, kind asset.Kind) []*snapshot.Item {
	s.mu.Lock()
	caller := s.caller
	s.mu.Unlock()
	has := map[string]bool{}
	for _, it := range snap.Items {
		if it.Kind != kind || it.Ecosystem != caller || it.Native != asset.Loads && it.Native != asset.OnDemand {
			continue
		}
		if has[it.At.File.Real] = it.At.File.Markdown() || kind == asset.KindInstruction; kind != asset.KindInstruction {
			has["name "+it.Name] = true
		}
		has["thing "+it.Mirrors[0].ID] = true
	}
	var items []*snapshot.Item
	for _, it := range snap.Items {
		if it.Kind != kind || !it.State.Serves() || it.Mirrors[0] != it || has["thing "+it.ID] || has["name "+it.Name] || has[it.At.File.Real] {
			continue
		}
		// A mirror may be in use though its own text cannot be served.
		if i := slices.IndexFunc(it.Mirrors, func(m *snapshot.Item) bool { return !m.Outside && m.Withheld == nil }); i >= 0 {
			items = append(items, it.Mirrors[i])
		}
	}
	return items
}

// find returns the thing of a name that is served, or says why there is none.
func (s *Session) find(snap *snapshot.Snapshot, kind asset.Kind, name string) (*snapshot.Item, error) {
	named := func(it *snapshot.Item) bool { return it.Kind == kind && (it.Name == name || it.ID == name) }
	for _, it := range s.served(snap, kind) {
		if slices.ContainsFunc(it.Mirrors, named) {
			return it, nil
		}
	}
	return nil, refusal(snap, kind, name)
}

func refusal(snap *snapshot.Snapshot, kind asset.Kind, name string) error {
	var known *snapshot.Item
	for _, it := range snap.Items {
		if it.Kind == kind && (it.Name == name || it.ID == name) && (known == nil || it.Native.Live() && !known.Native.Live()) {
			known = it
		}
	}
	what := "The " + kind.Noun() + " " + redact.Quote(name)
	switch {
	case known == nil:
		return fault.New(fault.NotFound, "There is no %s %s.", kind.Noun(), redact.Quote(name))
	case known.State.Serves():
		return fault.New(fault.NotFound, "%s is one that you have yourself, so it is not served here.", what)
	case known.State.Waits():
		return fault.New(fault.ReviewRequired, "%s is withheld (%s). Only the user can decide on it, with `obf-sidecar review`.", what, known.State)
	}
	return fault.New(fault.Refused, "%s is %s. %s", what, known.State, known.Reasons[0].Message)
}

// verified returns the disk as it is now.
func (s *Session) verified(ctx context.Context) (*snapshot.Snapshot, error) {
	view, err := s.service.Verified(ctx)
	if err != nil {
		return nil, err
	}
	return view.Disk, nil
}
