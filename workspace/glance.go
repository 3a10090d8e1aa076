package workspace

import (
	"context"
	"maps"
	"slices"
	"time"

	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/snapshot"
)

// A Glance is what open files show by themselves. It comes before the view that has the rest.
type Glance struct {
	Paths []string
	// Partial has the settings, and reports that lack all other definitions. It has no items, so it can authorise nothing.
	Partial *snapshot.Snapshot
}

// FewItems is the size of a workspace below which a whole scan is as quick as a glance and a scan.
const FewItems = 100

// awaitFile puts off the first scan for the moment in which an editor opens the file that it has started the server for.
func (l *loop) awaitFile(ctx context.Context) {
	moment := time.NewTimer(5 * time.Millisecond)
	defer moment.Stop()
	defer l.post(func(*work) {})
	for {
		l.mu.Lock()
		wanted := len(l.buffers) > 0 || len(l.next.waiters) > 0
		l.mu.Unlock()
		if wanted {
			return
		}
		select {
		case <-l.wake:
		case <-moment.C:
			return
		case <-ctx.Done():
			return
		}
	}
}

// glance tells what the edited files show, or before the first scan all open ones, in a time
// that does not grow with the number of definitions. If any lane is busy or slow, it tells nothing.
func (l *loop) glance(edited []string) {
	if l.view == nil {
		l.mu.Lock()
		edited = slices.Collect(maps.Keys(l.buffers))
		l.mu.Unlock()
	} else if len(l.view.Edit.Items) < FewItems || slices.ContainsFunc(edited, l.ownReads.Affected) {
		return
	}
	var replies []<-chan *discovery.Report
	var asked []*provider
	for _, p := range l.providers {
		if p.sees(edited) {
			replies, asked = append(replies, p.lane.Glance(edited, l.overlays)), append(asked, p)
		}
	}
	g := &Glance{Paths: edited, Partial: &snapshot.Snapshot{Input: snapshot.Input{Env: l.Env, Settings: l.input.Settings}}}
	patience := time.NewTimer(20 * time.Millisecond)
	defer patience.Stop()
	for i, reply := range replies {
		select {
		case report := <-reply:
			if report == nil || report.Failure != "" {
				return
			}
			report.Present = report.Present || asked[i].report(asked[i].edit).Present
			g.Partial.Providers = append(g.Partial.Providers, snapshot.Provider{Report: report})
		case <-patience.C:
			return
		}
	}
	if len(replies) > 0 {
		l.Glance(g)
	}
}
