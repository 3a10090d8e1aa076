package workspace

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/settings"
	"obf-sidecar/workspace/snapshot"
)

// loadOwn reads the store, the marker and the settings, and reports whether any has changed.
func (l *loop) loadOwn() bool {
	if l.watcher != nil && (l.ownReads == nil || discovery.Changed([]*discovery.ReadSet{l.ownReads}) != nil) {
		fs := discovery.NewFS()
		for _, path := range slices.Concat(l.Store.Files(), settings.Files(l.Env), l.gitFiles()) {
			fs.Stat(path)
		}
		_, _ = fs.List(activity.RuntimeDir(l.Env)) // only so that it is watched
		_, _ = fs.List(settings.PresetDir(l.Env))  // likewise
		l.ownReads = fs.Reads()
	}
	was, now := l.input, l.input
	now.Runtimes = activity.Runtimes(l.Env)
	now.Decisions, now.StoreFault = l.Store.Load()
	now.Key, now.SafeMode, now.Settings = sync.OnceValue(l.Store.Key), l.Store.SafeMode(), settings.Load(l.Env, nil)
	if now.Decisions == was.Decisions && now.SafeMode == was.SafeMode && now.Settings.Same(was.Settings) && reflect.DeepEqual(now.Runtimes, was.Runtimes) {
		return false
	}
	l.input = now
	return true
}

func (l *loop) resolve(ctx context.Context) {
	in := l.input
	in.Now, in.Providers = time.Now(), nil
	l.mu.Lock()
	in.WalkCut = l.walkCut
	l.mu.Unlock()
	view, edit := &View{Scanning: l.walking, Polling: l.polling()}, in
	for _, p := range l.providers {
		fault := p.failure
		if waited := in.Now.Sub(p.since); p.busy() && waited >= l.Grace {
			fault = fmt.Sprintf("its scan has not ended after %v, so it is isolated", l.Grace)
		} else if p.busy() {
			fault, view.Scanning = "its scan is slow", true
		}
		in.Providers = append(in.Providers, snapshot.Provider{Report: p.report(p.disk), Fault: fault})
		edit.Providers = append(edit.Providers, snapshot.Provider{Report: p.report(p.edit), Fault: fault})
		if p.reads != nil {
			view.reads = append(view.reads, p.reads)
		}
	}
	// A keystroke leaves the disk's snapshot as it was.
	if last := l.view; last != nil && len(last.Disk.Stale) == 0 && last.Disk.Settings == in.Settings && last.Disk.WalkCut == in.WalkCut && slices.Equal(last.Disk.Providers, in.Providers) {
		view.Disk = last.Disk
	} else {
		view.Disk = snapshot.Resolve(in)
	}
	view.Edit, l.input.StaleSince = view.Disk, view.Disk.Stale
	for path := range l.overlays {
		if l.ownReads.Affected(path) {
			edit.Settings = settings.Load(l.Env, l.overlays)
		}
	}
	if edit.Settings != in.Settings || !slices.Equal(edit.Providers, in.Providers) {
		view.Edit = snapshot.Resolve(edit)
	}
	if l.Notices && (l.view == nil || view.Disk != l.view.Disk || l.view.Scanning) && !view.Scanning {
		view.Notices = l.teller.notices(ctx, l.Service, view.Disk)
	}
	if l.view = view; l.Publish != nil {
		l.Publish(view)
	}
}
