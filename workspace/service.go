// Package workspace is the service: one loop that turns edits, file events and
// decisions into the next snapshot. It knows no adapter, owner or protocol.
package workspace

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"obf-sidecar/workspace/decision"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/private"
	"obf-sidecar/workspace/settings"
	"obf-sidecar/workspace/snapshot"
)

// Config says what a service works on, and with what.
type Config struct {
	Env      *place.Env
	Adapters []*discovery.Adapter
	Owners   []*snapshot.Owner
	ReadOnly bool
	// Publish, if set, makes the service follow the disk. It gets each view, in
	// order, and the loop waits for it.
	Publish func(*View)
	// Glance, if set, gets the findings of an open file ahead of Publish, on the same goroutine.
	Glance func(*Glance)
	// Notices says that a person reads what is published.
	Notices bool
	// Patience is how long one adapter can hold up the others, and Grace how long
	// its last result outlives it. They default to 5 s and 30 s.
	Patience, Grace time.Duration
}

// A View is the workspace at one moment.
type View struct {
	// Disk is of the saved files, and alone can authorise. Edit has the unsaved text too.
	Disk, Edit *snapshot.Snapshot
	// Scanning says that an adapter or the search for nested files has not answered yet.
	Scanning bool
	// Polling says that the system allows no more watches.
	Polling bool
	Notices []Notice

	reads []*discovery.ReadSet
}

// A Service serves one workspace folder. Its methods are safe for concurrent use.
type Service struct {
	Config
	Store *decision.Store

	wake chan struct{}
	done <-chan struct{}

	mu      sync.Mutex
	next    work
	buffers map[string]*buffer

	witness atomic.Pointer[witness]
	mounted sync.Map // presets, by name
}

// Mount returns a preset as it was when this process first used it.
func (s *Service) Mount(from *settings.Settings, name string) (*settings.Preset, error) {
	known, mounted := s.mounted.Load(name)
	if !mounted {
		preset, err := from.Preset(name)
		if err != nil {
			return nil, err
		}
		known, _ = s.mounted.LoadOrStore(name, preset)
	}
	return known.(*settings.Preset), nil
}

// work is what the next round has to do.
type work struct {
	disk    bool     // scan everything, whether or not it seems to have changed
	verify  bool     // anything on disk may have changed
	own     bool     // the sidecar's own files may have
	walk    bool     // look for nested files again
	paths   []string // these may have changed
	edited  []string // buffers whose unsaved text has changed
	exact   bool     // somebody is about to act on the result, so nothing is held back
	waiters []waiter
}

type waiter struct {
	reply  chan *View
	nested bool // wants the walk to have ended
}

// Start returns a service that runs until ctx ends.
func Start(ctx context.Context, config Config) *Service {
	if config.Patience == 0 {
		config.Patience = 5 * time.Second
	}
	if config.Grace == 0 {
		config.Grace = 30 * time.Second
	}
	s := &Service{Config: config, Store: decision.Open(config.Env), wake: make(chan struct{}, 1), done: ctx.Done(), buffers: map[string]*buffer{}}
	if !config.ReadOnly {
		_ = private.Recover(ctx, config.Env.StateDir()) // the next write reports the same
	}
	s.post(func(w *work) { w.disk, w.walk = true, true })
	go newLoop(ctx, s).run(ctx)
	return s
}

func (s *Service) post(add func(*work)) {
	s.mu.Lock()
	add(&s.next)
	s.mu.Unlock()
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *Service) await(ctx context.Context, nested bool, add func(*work)) (*View, error) {
	reply := make(chan *View, 1)
	s.post(func(w *work) {
		add(w)
		w.waiters = append(w.waiters, waiter{reply, nested})
	})
	select {
	case view := <-reply:
		return view, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-s.done:
		return nil, context.Canceled
	}
}

// Current returns a view that has every edit so far.
func (s *Service) Current(ctx context.Context) (*View, error) {
	return s.await(ctx, false, func(*work) {})
}

// Complete returns a view of the disk as it is now, nested files included.
func (s *Service) Complete(ctx context.Context) (*View, error) {
	// A command's service has only just read everything.
	return s.await(ctx, true, func(w *work) { w.verify, w.exact = w.verify || s.Publish != nil, true })
}

// Refresh is Complete, and looks for nested files again.
func (s *Service) Refresh(ctx context.Context) (*View, error) {
	return s.await(ctx, true, func(w *work) { w.disk, w.walk, w.exact = true, true, true })
}

// Verified returns a view to decide or act on. It never waits for a file event.
func (s *Service) Verified(ctx context.Context) (*View, error) {
	return s.await(ctx, true, func(w *work) { w.verify, w.exact = true, true })
}

// Reload returns a view that has the sidecar's own files as they are now.
func (s *Service) Reload(ctx context.Context) (*View, error) {
	return s.await(ctx, false, func(w *work) { w.own = true })
}

// Settled is Current once the nested files are known.
func (s *Service) Settled(ctx context.Context) (*View, error) {
	return s.await(ctx, true, func(*work) {})
}
