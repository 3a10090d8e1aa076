// Package watch says when the files that a result depends on may have changed.
// Its events are hints: only a scan can tell what did.
package watch

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"

	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/place"
)

const (
	// longest bounds the wait for a quiet window, so that a busy file holds up no other.
	longest  = time.Second
	pollEach = 2 * time.Second
)

// A Watcher follows the folders of some read sets.
type Watcher struct {
	// changed gets the paths of one burst, or nil if anything may have changed.
	changed func(paths []string)
	wake    chan struct{}
	events  atomic.Uint64
	polling atomic.Bool

	mu    sync.Mutex
	reads []*discovery.ReadSet
	quiet time.Duration
}

// Start returns a watcher that runs until ctx ends.
func Start(ctx context.Context, changed func(paths []string)) *Watcher {
	w := &Watcher{changed: changed, wake: make(chan struct{}, 1)}
	go w.run(ctx)
	return w
}

// Follow replaces the read sets, and the time that files must rest.
func (w *Watcher) Follow(reads []*discovery.ReadSet, quiet time.Duration) {
	w.mu.Lock()
	same := slices.Equal(w.reads, reads)
	w.reads, w.quiet = reads, quiet
	w.mu.Unlock()
	if !same {
		select {
		case w.wake <- struct{}{}:
		default:
		}
	}
}

// Events counts the events that mattered, reported or not. If it has moved
// since a scan began, that scan may have seen a save half done.
func (w *Watcher) Events() uint64 { return w.events.Load() }

// Polling reports whether some folder cannot be watched, so that all are read again at intervals.
func (w *Watcher) Polling() bool { return w.polling.Load() }

func (w *Watcher) current() ([]*discovery.ReadSet, time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.reads, w.quiet
}

func (w *Watcher) run(ctx context.Context) {
	notifier, err := fsnotify.NewWatcher()
	var events <-chan fsnotify.Event
	var failures <-chan error
	poll := time.NewTicker(pollEach)
	defer poll.Stop()
	if err == nil {
		defer notifier.Close()
		events, failures = notifier.Events, notifier.Errors
		poll.Stop()
	}
	watched, burst := map[string]bool{}, map[string]bool{}
	var began time.Time
	flush := time.NewTimer(time.Hour)
	flush.Stop()
	w.polling.Store(err != nil)
	note := func(path string) {
		if len(burst) == 0 {
			began = time.Now()
		}
		_, quiet := w.current()
		burst[path] = true
		flush.Reset(min(quiet, max(longest, quiet)-time.Since(began)))
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.wake:
			if notifier == nil {
				continue
			}
			added, failed := w.rewatch(notifier, watched)
			if w.polling.Store(failed); added {
				note("") // something may have changed between the scan and the watch
			}
			if poll.Stop(); failed {
				poll.Reset(pollEach)
			}
		case e := <-events:
			// A watch follows a folder that is moved, and dies with one that is deleted.
			if e.Has(fsnotify.Remove|fsnotify.Rename|fsnotify.Create) && watched[e.Name] {
				maps.DeleteFunc(watched, func(dir string, _ bool) bool {
					if place.Within(e.Name, dir) {
						_ = notifier.Remove(dir) // it may be gone already
					}
					return place.Within(e.Name, dir)
				})
			}
			if reads, _ := w.current(); slices.ContainsFunc(reads, func(r *discovery.ReadSet) bool { return r.Affected(e.Name) }) {
				w.events.Add(1)
				note(e.Name)
			}
		case <-failures:
			note("")
		case <-poll.C:
			note("")
		case <-flush.C:
			if burst[""] {
				w.changed(nil)
			} else {
				w.changed(slices.Collect(maps.Keys(burst)))
			}
			clear(burst)
		}
	}
}

// rewatch brings the watches in line with the read sets.
func (w *Watcher) rewatch(notifier *fsnotify.Watcher, watched map[string]bool) (added, failed bool) {
	wanted := map[string]bool{}
	reads, _ := w.current()
	for _, r := range reads {
		r.Folders(wanted)
	}
	for dir := range watched {
		if !wanted[dir] {
			_ = notifier.Remove(dir) // it may be gone already
			delete(watched, dir)
		}
	}
	for dir := range wanted {
		if watched[dir] {
			continue
		}
		switch err := notifier.Add(dir); {
		case err == nil:
			watched[dir], added = true, true
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.ENOTDIR):
			// Its parent's watch tells when that changes.
		default:
			failed = true
		}
	}
	return added, failed
}
