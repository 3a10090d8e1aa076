package discovery

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/place"
)

// A Request asks a lane for a scan.
type Request struct {
	Seq      uint64 // rises with every request
	Fresh    bool   // the disk may have changed
	Overlays document.Overlays
	Nested   []string
	Last     *Report // the one in use, whose definitions a fault does not withdraw
}

// A Result answers the request with its Seq, and all before it.
type Result struct {
	Lane  *Lane
	Seq   uint64
	Disk  *Report // of the saved files
	Edit  *Report // with unsaved text; Disk itself if none matters
	Reads *ReadSet
}

// A Lane runs the scans of one adapter, one at a time and in order. While it
// scans it keeps only the newest request.
type Lane struct {
	Adapter *Adapter
	env     *place.Env
	deliver func(Result)

	mu      sync.Mutex
	pending *Request
	running bool

	// Owned by the goroutine that is running.
	fs     *FS
	draft  *FS // the same disk, with the files that exist only in an editor
	cache  cache
	disk   *Report
	nested []string
}

// NewLane returns an idle lane, which calls deliver with each result.
func NewLane(adapter *Adapter, env *place.Env, deliver func(Result)) *Lane {
	return &Lane{Adapter: adapter, env: env, deliver: deliver}
}

// Request asks for a scan and returns at once.
func (l *Lane) Request(r Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pending != nil {
		r.Fresh = r.Fresh || l.pending.Fresh
	}
	l.pending = &r
	if !l.running {
		l.running = true
		go func() {
			for r := l.next(); r != nil; r = l.next() {
				l.deliver(l.serve(r))
			}
		}()
	}
}

func (l *Lane) next() *Request {
	l.mu.Lock()
	defer l.mu.Unlock()
	r := l.pending
	l.pending, l.running = nil, r != nil
	return r
}

func (l *Lane) serve(r *Request) Result {
	if r.Fresh || l.fs == nil {
		l.fs, l.draft, l.disk = NewFS(), nil, nil
		l.cache = cache{current: map[unitKey]*Unit{}, previous: l.cache.current, unsaved: map[unitKey]*Unit{}, shown: map[string][2]string{}, imports: l.cache.imports}
		if l.cache.imports == nil {
			l.cache.imports = map[importKey]*Import{}
		}
	}
	if l.disk == nil || !slices.Equal(l.nested, r.Nested) {
		l.nested = r.Nested
		l.disk = l.scan(l.fs, nil, r.Last)
	}
	result := Result{Lane: l, Seq: r.Seq, Disk: l.disk, Edit: l.disk}
	maps.DeleteFunc(l.cache.unsaved, func(_ unitKey, u *Unit) bool {
		_, open := r.Overlays[u.File.Real]
		return !open
	})
	reads, matters := l.fs.Reads(), false
	var unsaved []string
	for _, path := range slices.Sorted(maps.Keys(r.Overlays)) {
		if reads.Has(path) {
			matters = true
		} else if reads.Expects(path) && !l.fs.Stat(path).Exists() {
			unsaved = append(unsaved, path)
		}
	}
	switch {
	case unsaved != nil:
		// A file that was never saved changes what folders hold.
		if l.draft == nil || !slices.Equal(l.draft.unsaved, unsaved) {
			l.draft = NewFS()
			l.draft.unsaved = unsaved
		}
		result.Edit = l.scan(l.draft, r.Overlays, nil)
	case matters:
		result.Edit = l.scan(l.fs, r.Overlays, nil)
	}
	result.Reads = l.fs.Reads()
	return result
}

func (l *Lane) scan(fs *FS, overlays document.Overlays, last *Report) (report *Report) {
	s := &Scan{FS: fs, Report: &Report{Adapter: l.Adapter}, Env: l.env, Nested: l.nested, cache: &l.cache, overlays: overlays, taken: map[*Unit]bool{}, loaded: map[string]bool{}, roots: map[string]bool{}}
	defer func() {
		if v := recover(); v != nil {
			report = &Report{Adapter: l.Adapter, Present: true, Failure: fmt.Sprintf("its scan failed with an internal error: %v", v)}
		}
	}()
	l.Adapter.Load(s)
	s.finish()
	s.keep(last)
	return s.Report
}
