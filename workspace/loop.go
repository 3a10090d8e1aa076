package workspace

import (
	"context"
	"runtime/debug"
	"slices"
	"time"

	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/snapshot"
	"obf-sidecar/workspace/watch"
)

// restTime is how long after its last new view a service gives its spare memory back.
const restTime = time.Second

// A loop owns all that changes. It works in rounds: take the work, ask the
// lanes that it concerns, wait for them, resolve, publish.
type loop struct {
	*Service
	providers []*provider
	results   chan discovery.Result
	watcher   *watch.Watcher // nil for a command

	walked         chan []string
	nested         []string
	nestedNames    []string
	walking, again bool
	walkCut        bool

	input    snapshot.Input
	ownReads *discovery.ReadSet
	overlays document.Overlays
	view     *View
	waiters  []waiter
	teller   teller
}

func newLoop(ctx context.Context, s *Service) *loop {
	l := &loop{Service: s, results: make(chan discovery.Result), walked: make(chan []string, 1)}
	l.input = snapshot.Input{Env: s.Env, Owners: s.Owners, Grace: s.Grace}
	for _, adapter := range s.Adapters {
		l.nestedNames = append(l.nestedNames, adapter.Nested...)
		l.providers = append(l.providers, &provider{lane: discovery.NewLane(adapter, s.Env, func(r discovery.Result) {
			select {
			case l.results <- r:
			case <-ctx.Done():
			}
		})})
	}
	if s.Publish != nil {
		l.watcher = watch.Start(ctx, func(paths []string) {
			s.post(func(w *work) { w.paths, w.verify = append(w.paths, paths...), w.verify || paths == nil })
		})
	}
	return l
}

func (l *loop) run(ctx context.Context) {
	alarm := time.NewTimer(time.Hour)
	// A service that follows the disk stays up for days, mostly at rest.
	rest := time.AfterFunc(time.Hour, debug.FreeOSMemory)
	defer rest.Stop()
	if l.Glance != nil {
		l.awaitFile(ctx)
	}
	for {
		changed := false
		select {
		case <-ctx.Done():
			return
		case <-l.wake:
		case r := <-l.results:
			l.receive(r, false)
			changed = true
		case found := <-l.walked:
			l.nested, l.walking, changed = found, false, true
		case <-alarm.C:
			changed = true
		}
		before := l.view
		if l.round(ctx, changed); l.Publish != nil && l.view != before {
			rest.Reset(restTime)
		}
		if alarm.Stop(); !l.deadline().IsZero() {
			alarm.Reset(time.Until(l.deadline()))
		}
	}
}

func (l *loop) round(ctx context.Context, changed bool) {
	w, overlays := l.take()
	l.overlays, l.waiters = overlays, append(l.waiters, w.waiters...)
	if w.disk || w.verify || w.own || slices.ContainsFunc(w.paths, l.ownReads.Affected) {
		changed = l.loadOwn() || changed
	}
	if l.Glance != nil && (l.view == nil || !w.disk && !w.verify && len(w.paths) == 0) {
		l.glance(w.edited)
	}
	if l.again = l.again || w.walk || slices.ContainsFunc(w.paths, l.movesNested); l.again && !l.walking {
		l.walk(ctx)
	}
	var stale []*provider
	if w.verify && !w.disk {
		stale = l.verify()
	}
	asked := l.scan(ctx, w.exact, func(p *provider) (wanted, fresh bool) {
		fresh = w.disk || slices.Contains(stale, p) || p.affected(w.paths)
		return fresh || p.sees(w.edited), fresh
	})
	select {
	case l.nested = <-l.walked: // it has ended meanwhile, which spares a view that would be replaced at once
		l.walking, changed = false, true
		l.scan(ctx, w.exact, func(*provider) (wanted, fresh bool) { return false, false })
		l.post(func(*work) {}) // another walk may be due
	default:
	}
	for _, p := range l.providers {
		changed = p.release(w.exact, l.events(), l.quiet()) || changed
	}
	if changed || asked || len(w.edited) > 0 || l.view.Polling != l.polling() {
		l.resolve(ctx)
	} else if l.Publish != nil && len(w.paths) > 0 {
		l.Publish(&View{Disk: l.view.Disk, Edit: l.view.Edit, Scanning: l.view.Scanning, Polling: l.view.Polling, reads: l.view.reads}) // a file was opened
	}
	if l.watcher != nil {
		l.follow()
	}
	l.waiters = slices.DeleteFunc(l.waiters, func(w waiter) bool {
		if w.nested && l.walking {
			return false
		}
		w.reply <- l.view
		return true
	})
}

// verify returns the providers whose result may no longer be true to the disk.
// It costs one look at each file, which is far less than their scans.
func (l *loop) verify() []*provider {
	events := l.events()
	var sets []*discovery.ReadSet
	for _, p := range l.providers {
		if p.sound() {
			sets = append(sets, p.reads)
		}
	}
	answer := make(chan []string, 1)
	go func() { answer <- discovery.Changed(sets) }()
	var changed []string
	select {
	case changed = <-answer:
	case <-time.After(l.Patience / 2):
		return l.providers // a disk that hangs is then the fault of the lanes that read it
	}
	var stale []*provider
	for _, p := range l.providers {
		if !p.sound() || p.affected(changed) {
			stale = append(stale, p)
		} else {
			p.events = events
		}
	}
	return stale
}

// scan asks the lanes that are wanted, and those that lack the nested files, and waits for them.
// It reports whether any was idle.
func (l *loop) scan(ctx context.Context, exact bool, needs func(*provider) (wanted, fresh bool)) bool {
	var asked []*provider
	for _, p := range l.providers {
		if wanted, fresh := needs(p); wanted || !slices.Equal(l.nested, p.nested) {
			if !p.busy() {
				asked = append(asked, p)
			}
			p.request(discovery.Request{Fresh: fresh, Overlays: l.overlays, Nested: l.nested}, l.events())
		}
	}
	l.collect(ctx, asked, exact)
	return len(asked) > 0
}

// collect waits for the lanes that were idle when asked. One that is still on an earlier scan holds up nobody.
func (l *loop) collect(ctx context.Context, asked []*provider, exact bool) {
	if len(asked) == 0 {
		return
	}
	patience := time.NewTimer(l.Patience)
	defer patience.Stop()
	for slices.ContainsFunc(asked, (*provider).busy) {
		select {
		case r := <-l.results:
			l.receive(r, exact)
		case <-patience.C:
			return
		case <-ctx.Done():
			return
		}
	}
}

func (l *loop) receive(r discovery.Result, exact bool) {
	p := l.providers[slices.IndexFunc(l.providers, func(p *provider) bool { return p.lane == r.Lane })]
	p.receive(r, exact || l.watcher == nil)
}

func (l *loop) events() uint64 {
	if l.watcher == nil {
		return 0
	}
	return l.watcher.Events()
}

func (l *loop) polling() bool { return l.watcher != nil && l.watcher.Polling() }

func (l *loop) quiet() time.Duration {
	return time.Duration(l.input.Settings.Watch.QuietMS) * time.Millisecond
}

// follow tells the watcher all that the results depend on.
func (l *loop) follow() {
	reads := []*discovery.ReadSet{l.ownReads}
	for _, p := range l.providers {
		if p.reads != nil {
			reads = append(reads, p.reads)
		}
	}
	l.watcher.Follow(reads, l.quiet())
}

// deadline returns when time alone next changes something, or zero.
func (l *loop) deadline() time.Time {
	var next time.Time
	now := time.Now()
	consider := func(t time.Time) {
		if next.IsZero() || t.Before(next) {
			next = t
		}
	}
	for _, since := range l.input.StaleSince {
		if end := since.Add(l.Grace); end.After(l.view.Disk.Now) {
			consider(end)
		}
	}
	for _, p := range l.providers {
		if end := p.since.Add(l.Grace); p.busy() && end.After(l.view.Disk.Now) {
			consider(end)
		}
		if p.held != nil {
			consider(now.Add(l.quiet()))
		}
	}
	return next
}
