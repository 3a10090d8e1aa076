package activity

import (
	"bytes"
	"io"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"obf-sidecar/workspace/place"
)

// A Reader follows the logs of a project. It is not safe for concurrent use.
type Reader struct {
	fold    Fold
	dir     string
	offsets map[string]int64
	passed  map[string]int64 // the sizes of logs that were too old to matter
}

// NewReader returns a reader that has read nothing.
func NewReader(env *place.Env) *Reader {
	return &Reader{dir: Dir(env), offsets: map[string]int64{}, passed: map[string]int64{}}
}

// Poll reads what is new, and returns the last nodes that have changed, or with a key the last
// before that node. It decodes nothing that is older than they are, and says whether there are more.
func (r *Reader) Poll(limit int, before string) (nodes []Node, more bool) {
	var logs []fs.FileInfo
	entries, _ := os.ReadDir(r.dir) // absent until the first event
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && info.Size() > max(r.offsets[info.Name()], r.passed[info.Name()]) {
			logs = append(logs, info)
		}
	}
	slices.SortFunc(logs, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var events []Event
	var starts []int64 // the newest, in order, and one more than the limit
	tooOld := func(time int64) bool { return before == "" && len(starts) > limit && starts[0] > time }
	for _, info := range logs {
		// A file's clock is coarser than that of its events.
		if tooOld(info.ModTime().Add(clockSlack).UnixMicro()) {
			r.passed[info.Name()] = info.Size()
			continue
		}
		followed := r.offsets[info.Name()] > 0 // then any event may end a node that is known
		for e := range r.read(info.Name()) {
			if !followed && tooOld(e.Time) {
				break
			}
			if events = append(events, e); e.Title != "" && before == "" {
				i, _ := slices.BinarySearch(starts, e.Time)
				starts = slices.Insert(starts, i, e.Time)
				starts = starts[max(len(starts)-limit-1, 0):]
			}
		}
	}
	nodes = r.fold.Add(events...)
	// An ended node gets no more events, and an editor reads on for days.
	maps.DeleteFunc(r.fold.nodes, func(_ string, n *Node) bool { return n.State != "running" })
	if i := slices.IndexFunc(nodes, func(n Node) bool { return n.Key == before }); i >= 0 {
		nodes = nodes[:i]
	}
	return settled(nodes[max(len(nodes)-limit, 0):]), len(nodes) > limit
}

const clockSlack = 20 * time.Millisecond

// read yields the new events of a log, the newest first. It leaves a line that is not whole yet for later.
func (r *Reader) read(name string) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		f, err := os.Open(filepath.Join(r.dir, name))
		if err != nil {
			return // pruned just now
		}
		defer f.Close()
		text, _ := io.ReadAll(io.NewSectionReader(f, r.offsets[name], 2*maxFile)) // what was read is used
		text = text[:bytes.LastIndexByte(text, '\n')+1]
		r.offsets[name] += int64(len(text))
		for len(text) > 0 {
			start := bytes.LastIndexByte(text[:len(text)-1], '\n') + 1
			var e Event
			if json.Unmarshal(text[start:], &e) == nil && !yield(e) {
				return
			}
			text = text[:start]
		}
	}
}
