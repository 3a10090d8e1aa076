package sidecar

import (
	"context"
	"sync"

	"obf-sidecar/sidecar/session"
	"obf-sidecar/workspace"
	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/settings"
	"obf-sidecar/workspace/snapshot"
)

// A Host is what an action runs on: one folder, and the person who asks.
type Host struct {
	*workspace.Service
	Person session.Person
	// Palette is an editor's session. Without one, each action has a session of its own.
	Palette *Palette
}

// A Palette is the session of an editor's commands in one folder. It begins at the first of them.
type Palette struct {
	mu      sync.Mutex
	session *session.Session
}

func (p *Palette) current() *session.Session {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.session
}

// Follow stops what a snapshot no longer allows.
func (p *Palette) Follow(snap *snapshot.Snapshot) {
	if s := p.current(); s != nil {
		s.Follow(snap)
	}
}

// Close ends the session, and all that runs in it.
func (p *Palette) Close() {
	if s := p.current(); s != nil {
		s.Close()
	}
}

// Preset returns the name of the one in force.
func (p *Palette) Preset() string {
	if s := p.current(); s != nil {
		return s.Preset().Name
	}
	return settings.DefaultPreset
}

// open returns the session. With a preset it begins another, and ends the old one once that has worked.
func (p *Palette) open(service *workspace.Service, preset string) (*session.Session, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.session != nil && preset == "" {
		return p.session, nil
	}
	s, err := session.New(service, session.Options{Preset: preset}, func() {})
	if err != nil {
		return nil, err
	}
	if s.Open("editor"); p.session != nil {
		go p.session.Close()
	}
	p.session = s
	return s, nil
}

// use returns the session for one action, and how to leave it. An action with options has one of its own.
func (h *Host) use(ctx context.Context, title string, options session.Options) (s *session.Session, leave func(), err error) {
	if h.Palette != nil && options == (session.Options{}) {
		s, err = h.Palette.open(h.Service, "")
		return s, func() {}, err
	}
	if s, err = session.New(h.Service, options, func() {}); err != nil {
		return nil, nil, err
	}
	s.Open(title)
	ctx, stop := context.WithCancel(ctx)
	go s.Watch(ctx)
	return s, func() {
		stop()
		s.Close()
	}, nil
}

// note logs things that are over as soon as they begin.
func (h *Host) note(kind activity.Kind, titles ...string) {
	log := activity.NewLog(h.Env)
	defer log.Close()
	for _, title := range titles {
		log.Start(kind, title).End(nil)
	}
}
