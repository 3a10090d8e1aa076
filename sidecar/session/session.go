// Package session is one consumer's use of the owners: a gateway's connection, a
// command, or an editor's palette. Right before each use it looks at the disk again.
package session

import (
	"cmp"
	"context"
	"sync"

	"obf-sidecar/owners/mcp"
	"obf-sidecar/owners/tool"
	"obf-sidecar/workspace"
	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/settings"
	"obf-sidecar/workspace/snapshot"
)

// Options say what a session sees, and runs on.
type Options struct {
	Preset string `json:"preset,omitempty"`
	// Model is the id of the model for agents that ask for none of their own.
	Model string `json:"model,omitempty"`
}

// A Session ends all that it has started when it is closed. It is safe for concurrent use.
// Its client has one, and each agent that runs in it has another, with the same parts.
type Session struct {
	*parts
	role   *role              // nil unless it is an agent's
	joined map[asset.Sum]bool // the rules that have been served; guarded by mu
	child  bool               // it is not the client's
}

type parts struct {
	service *workspace.Service
	Log     *activity.Log
	servers *mcp.Pool
	workers *tool.Pool
	model   string
	asking  chan struct{} // held while the person is asked

	mu       sync.Mutex
	preset   *settings.Preset
	node     *activity.Span
	produced bool
	caller   string             // the ecosystem that is not served what it has itself
	names    map[string]address // every name that a server's tool has had
	guards   map[*guard]struct{}
	routed   *routing
}

// New returns a session in which nothing runs yet. Changed is called when its tools have changed unbidden.
func New(service *workspace.Service, options Options, changed func()) (*Session, error) {
	log := activity.NewLog(service.Env)
	s := &Session{joined: map[asset.Sum]bool{}, parts: &parts{service: service, Log: log, model: options.Model, asking: make(chan struct{}, 1),
		servers: mcp.NewPool(service.Env, log), workers: tool.NewPool(service.Env, log), names: map[string]address{}, guards: map[*guard]struct{}{}}}
	s.servers.Changed, s.workers.Changed = changed, changed
	own := settings.Load(service.Env, nil) // the service may still be at its first scan
	if _, err := own.Agents.Find(options.Model); options.Model != "" && err != nil {
		return nil, fault.New(fault.NotFound, "That model cannot be used, because %v.", err)
	}
	var err error
	s.preset, err = service.Mount(own, cmp.Or(options.Preset, settings.DefaultPreset))
	return s, err
}

// Open writes the session's header.
func (s *Session) Open(title string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.node == nil {
		s.node = new(s.Log.Open(title, s.preset.Name))
	}
}

// Preset returns the one that is in force.
func (s *Session) Preset() *settings.Preset {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.preset
}

// Switch changes the preset of an open session that has produced nothing. After any failure it keeps the old one.
func (s *Session) Switch(own *settings.Settings, name string) error {
	preset, err := s.service.Mount(own, name)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case err != nil || preset == s.preset:
		return err
	case s.produced:
		return fault.New(fault.Conflict, "This session has made calls with the preset `%s`, so it keeps it. A new session can have another.", s.preset.Name)
	}
	s.preset, s.routed = preset, nil
	s.node.Switch(name)
	return nil
}

// begin starts the node of something that the session produces.
func (s *Session) begin(ctx context.Context, kind activity.Kind, title string) (context.Context, activity.Span) {
	s.mu.Lock()
	s.produced = true
	s.mu.Unlock()
	return s.Log.Begin(ctx, kind, title)
}

// SetCaller names the ecosystem at the other end.
func (s *Session) SetCaller(ecosystem string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.caller, s.routed = ecosystem, nil
}

// Close stops the servers and workers, and waits for them.
func (s *Session) Close() {
	var wg sync.WaitGroup
	wg.Go(s.workers.Close)
	s.servers.Close()
	wg.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.node != nil {
		s.node.End(nil)
	}
	s.Log.Close()
}

// verified returns the disk as it is now.
func (s *Session) verified(ctx context.Context) (*snapshot.Snapshot, error) {
	view, err := s.service.Verified(ctx)
	if err != nil {
		return nil, err
	}
	return view.Disk, nil
}
