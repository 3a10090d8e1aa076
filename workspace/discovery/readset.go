package discovery

import (
	"os"
	"runtime"
	"slices"
	"sync"
	"time"
)

// A ReadSet is the part of the disk that a result depends on. It is immutable.
type ReadSet struct {
	// Configs are the paths, as they were asked for, at which a configuration file or its folder is or could appear.
	Configs []string
	marks   map[string]mark // by real path
}

// A mark is what was at a path, and how much of it was looked at.
type mark struct {
	Stamp
	listed, read bool
}

func (m mark) holds(now Stamp) bool {
	if m.Mode.IsDir() && !m.listed {
		return m.Mode == now.Mode // whatever matters in it has a mark of its own
	}
	return m.Holds(now)
}

// Affected reports whether a change at path could change the result.
func (r *ReadSet) Affected(path string) bool {
	if r == nil {
		return false
	}
	_, marked := r.marks[path]
	return marked || r.marks[parent(path)].listed
}

// Has reports whether the content of the file at path was read.
func (r *ReadSet) Has(path string) bool { return r.marks[path].read }

// Expects reports whether making a file at path, with its folders, could change
// the result.
func (r *ReadSet) Expects(path string) bool {
	for ; parent(path) != path; path = parent(path) {
		if m, marked := r.marks[path]; marked {
			return !m.Exists
		} else if r.marks[parent(path)].listed {
			return true
		}
	}
	return false
}

// Folders adds the folders in which such changes show.
func (r *ReadSet) Folders(into map[string]bool) {
	for path, m := range r.marks {
		into[parent(path)] = true
		if m.listed {
			into[path] = true
		}
	}
}

// Changed returns the paths at which the disk may no longer be as the sets have
// it. It opens nothing, and looks only once at what several of them share.
func Changed(sets []*ReadSet) []string {
	var (
		mu      sync.Mutex
		changed []string
		wg      sync.WaitGroup
	)
	type look struct {
		path string
		mark
	}
	batches, now := make(chan []look, 64), time.Now()
	for range runtime.GOMAXPROCS(0) {
		wg.Go(func() {
			for batch := range batches {
				for _, l := range batch {
					if info, _ := os.Lstat(l.path); !l.holds(StampOf(info, now)) { // whatever the error, a scan finds nothing there either
						mu.Lock()
						changed = append(changed, l.path)
						mu.Unlock()
					}
				}
			}
		})
	}
	var batch []look
	for i, r := range sets {
		for path, m := range r.marks {
			covers := func(earlier *ReadSet) bool {
				other, marked := earlier.marks[path]
				return marked && other.Stamp == m.Stamp && (other.listed || !m.listed)
			}
			if slices.ContainsFunc(sets[:i], covers) {
				continue
			}
			if batch = append(batch, look{path, m}); len(batch) == 128 {
				batches <- batch
				batch = make([]look, 0, 128)
			}
		}
	}
	batches <- batch
	close(batches)
	wg.Wait()
	return changed
}
