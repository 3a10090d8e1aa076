package activity

import (
	"bytes"
	"io"
	"io/fs"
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
// before that node. It reads no log that is older than they are, and says whether there are more.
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
	var starts []int64
	for _, info := range logs {
		// A file's clock is coarser than that of its events.
		written := info.ModTime().Add(clockSlack).UnixMicro()
		if slices.Sort(starts); before == "" && len(starts) > limit && starts[len(starts)-limit-1] > written {
			r.passed[info.Name()] = info.Size()
			continue
		}
		for _, e := range r.read(info.Name()) {
			if events = append(events, e); e.Title != "" {
				starts = append(starts, e.Time)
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

// read leaves a line that is not whole yet for later.
func (r *Reader) read(name string) (events []Event) {
	f, err := os.Open(filepath.Join(r.dir, name))
	if err != nil {
		return nil // pruned just now
	}
	defer f.Close()
	text, _ := io.ReadAll(io.NewSectionReader(f, r.offsets[name], 2*maxFile)) // what was read is used
	text = text[:bytes.LastIndexByte(text, '\n')+1]
	r.offsets[name] += int64(len(text))
	for line := range bytes.Lines(text) {
		var e Event
		if json.Unmarshal(line, &e) == nil {
			events = append(events, e)
		}
	}
	return events
}
