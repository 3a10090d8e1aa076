package discovery

import (
	"cmp"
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
		go l.work()
	}
}

func (l *Lane) work() {
	for r := l.next(); r != nil; r = l.next() {
		l.deliver(l.serve(r))
	}
}

// Glance scans as if some files were the only definitions, so only its Local findings hold.
// What it parses is kept for the next scan. A lane that is busy answers nil.
func (l *Lane) Glance(realPaths []string, overlays document.Overlays) <-chan *Report {
	reply := make(chan *Report, 1)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.running {
		reply <- nil
		return reply
	}
	l.running = true
	go func() {
		if l.fs == nil {
			l.forget()
		}
		focus := slices.Clone(realPaths)
		for _, u := range cmp.Or(l.disk, &Report{}).Units {
			if u.File.Path != u.File.Real && slices.Contains(realPaths, u.File.Real) {
				focus = append(focus, u.File.Path)
			}
		}
		reply <- l.scan(l.fsFor(overlays), overlays, nil, focus)
		l.work()
	}()
	return reply
}

func (l *Lane) next() *Request {
	l.mu.Lock()
	defer l.mu.Unlock()
	r := l.pending
	l.pending, l.running = nil, r != nil
	return r
}

// forget begins a new look at the disk. Files that prove unchanged are not parsed again.
func (l *Lane) forget() {
	l.fs, l.draft, l.disk = NewFS(), nil, nil
	l.cache = cache{current: map[unitKey]*Unit{}, previous: l.cache.current, unsaved: l.cache.unsaved, shown: map[string][2]string{}}
	if l.cache.unsaved == nil {
		l.cache.unsaved = map[unitKey]*Unit{}
	}
}

func (l *Lane) serve(r *Request) Result {
	if r.Fresh || l.fs == nil {
		l.forget()
	}
	if l.disk == nil || !slices.Equal(l.nested, r.Nested) {
		l.nested = r.Nested
		l.disk = l.scan(l.fs, nil, r.Last, nil)
	}
	result := Result{Lane: l, Seq: r.Seq, Disk: l.disk, Edit: l.disk}
	maps.DeleteFunc(l.cache.unsaved, func(_ unitKey, u *Unit) bool {
		_, open := r.Overlays[u.File.Real]
		return !open
	})
	if fs := l.fsFor(r.Overlays); fs != l.fs || slices.ContainsFunc(slices.Collect(maps.Keys(r.Overlays)), l.fs.Reads().Has) {
		result.Edit = l.scan(fs, r.Overlays, nil, nil)
	}
	result.Reads = l.fs.Reads()
	return result
}

// fsFor returns the disk as an editor has it: a file that was never saved changes what folders hold.
func (l *Lane) fsFor(overlays document.Overlays) *FS {
	var unsaved []string
	for _, path := range slices.Sorted(maps.Keys(overlays)) {
		if reads := l.fs.Reads(); !reads.Has(path) && (l.disk == nil || reads.Expects(path)) && !l.fs.Stat(path).Exists() {
			unsaved = append(unsaved, path)
		}
	}
	if unsaved == nil {
		return l.fs
	}
	if l.draft == nil || !slices.Equal(l.draft.unsaved, unsaved) {
		l.draft = NewFS()
		l.draft.unsaved = unsaved
	}
	return l.draft
}

func (l *Lane) scan(fs *FS, overlays document.Overlays, last *Report, focus []string) (report *Report) {
	s := &Scan{FS: fs, Report: &Report{Adapter: l.Adapter}, Env: l.env, Nested: l.nested, cache: &l.cache, overlays: overlays, focus: focus, roots: map[string]bool{}}
	size := 0
	if l.disk != nil && focus == nil {
		size = len(l.disk.Units)
	}
	s.taken, s.loaded = make(map[*Unit]bool, size), make(map[string]bool, size)
	defer func() {
		if v := recover(); v != nil {
			report = &Report{Adapter: l.Adapter, Present: true, Failure: fmt.Sprintf("its scan failed with an internal error: %v", v)}
		}
	}()
	l.Adapter.Load(s)
	if focus == nil {
		s.finish()
		s.keep(last)
	}
	return s.Report
}
