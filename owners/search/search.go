// Package search answers a question about the repository with passages of its files. It keeps no index.
package search

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"obf-sidecar/owners/mcp"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/settings"
)

const (
	maxFile  = 8 << 20
	maxQuery = 1024
	// margin is how many lines a passage has on each side of its match.
	margin = 2
)

// Tool describes the search.
func Tool() mcp.Tool {
	return mcp.OwnTool(asset.ToolSearch, "Answers a question about this repository with the passages that match it best. It leaves out what git ignores.", true,
		"!query string: A question, some words, or an exact text. Case is ignored.",
		"path string: Only this folder or file, from the project's root.",
		"glob string: Only the files that match, as in *.go or src/**/*.ts.",
		"regex boolean: Takes the query as a regular expression for one line, in the syntax of RE2.")
}

// A Query is what is asked.
type Query struct {
	Query string `json:"query"`
	Path  string `json:"path,omitempty"`
	Glob  string `json:"glob,omitempty"`
	Regex bool   `json:"regex,omitzero"`
}

// A Search is one run.
type Search struct {
	Query
	settings.Search
	Env *place.Env
	// Shows reports whether a file may be quoted.
	Shows    func(path string) bool
	Progress func(files int)

	terms    []term
	searched atomic.Int64
	mu       sync.Mutex
	spots    map[[3]uint16][]spot // by their sets of terms
	having   [maxTerms]int        // how many files have each term
	large    int
	asked    string // the file that Shows was last asked about
	shown    bool
}

// A spot is a line with a match. Its sets of terms are bits.
type spot struct {
	path               string
	line               int    // from 0
	own, near, inTitle uint16 // on the line, in its passage, and in the path
	score              float64
}

// Fits reports whether a path from the project's root matches a glob. One without a slash is for the file's name.
func Fits(glob, path string) bool {
	if glob = strings.TrimPrefix(glob, "./"); !strings.Contains(glob, "/") {
		glob = "**/" + cmp.Or(glob, "*")
	}
	return doublestar.MatchUnvalidated(glob, path)
}

// Run searches the files.
func (s *Search) Run(ctx context.Context) (*Answer, error) {
	from := place.Real(place.Join(s.Env.Root, s.Path))
	switch {
	case strings.TrimSpace(s.Query.Query) == "" || len(s.Query.Query) > maxQuery:
		return nil, fault.New(fault.InvalidRequest, "A search needs a `query` of 1 to %d bytes.", maxQuery)
	case !s.Env.InProject(from):
		return nil, fault.New(fault.Refused, "A search stays inside the project.")
	case !discovery.ValidGlob(s.Glob):
		return nil, fault.New(fault.InvalidRequest, "`glob` is not a valid pattern.")
	}
	if s.terms = terms(s.Query.Query); s.Regex {
		pattern, err := patternTerm(s.Query.Query)
		if err != nil {
			return nil, fault.New(fault.InvalidRequest, "%s.", redact.Secrets(err.Error())).Log("The pattern is not valid.")
		}
		s.terms = []term{pattern}
	}
	info, err := os.Stat(from)
	if err != nil {
		return nil, fault.New(fault.NotFound, "There is no such `path` in the project.")
	}
	dir := filepath.Dir(from)
	if info.IsDir() {
		dir = from
	}
	s.spots = map[[3]uint16][]spot{}
	paths, wg := make(chan string, 1024), sync.WaitGroup{}
	for range runtime.GOMAXPROCS(0) {
		wg.Go(func() {
			r := &reader{Search: s}
			for path := range paths {
				r.scan(path)
			}
		})
	}
	complete := discovery.Files(ctx, s.Env, dir, func(path string) {
		if place.Within(from, path) && (s.Glob == "" || Fits(s.Glob, s.Env.Relative(path))) {
			paths <- path
		}
	})
	close(paths)
	if wg.Wait(); ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return s.answer(complete), nil
}

// A reader has the buffers of one goroutine.
type reader struct {
	*Search
	text   bytes.Buffer
	folded []byte
	hits   []int // an offset, times maxTerms, plus a term
}

// read returns a file as text, or nil if it is none.
func (r *reader) read(path string) []byte {
	r.text.Reset()
	_, err := document.ReadInto(&r.text, path, maxFile)
	if _, large := errors.AsType[*document.TooLargeError](err); large {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.large++
		return nil
	} else if err != nil {
		return nil
	}
	text := r.text.Bytes()
	if bytes.HasPrefix(text, []byte("\xff\xfe")) || bytes.HasPrefix(text, []byte("\xfe\xff")) {
		text, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), text) // what it has decoded is searched
	}
	if bytes.IndexByte(text[:min(len(text), 8000)], 0) >= 0 {
		return nil
	}
	return bytes.TrimPrefix(text, []byte(document.BOM))
}

func (r *reader) scan(path string) {
	text := r.read(path)
	if n := r.searched.Add(1); n%2048 == 1 {
		r.Progress(int(n))
	}
	r.folded, r.hits = fold(r.folded, text), r.hits[:0]
	var found, inTitle uint16
	for i, t := range slices.Backward(r.terms) {
		if i == 0 && found|1 != 1<<len(r.terms)-1 {
			break // the whole question can stand only where all its words do
		}
		t.find(text, r.folded, func(offset int) { found, r.hits = found|1<<i, append(r.hits, offset*maxTerms+i) })
	}
	if found == 0 {
		return
	}
	title := fold(nil, []byte(path[len(r.Env.Root):]))
	for i, t := range r.terms {
		t.find(title, title, func(int) { inTitle |= 1 << i })
	}
	slices.Sort(r.hits)
	var lines []spot
	line, counted := 0, 0
	for _, hit := range r.hits {
		line, counted = line+bytes.Count(text[counted:hit/maxTerms], []byte("\n")), hit/maxTerms
		if len(lines) == 0 || lines[len(lines)-1].line != line {
			lines = append(lines, spot{path: path, line: line, inTitle: inTitle})
		}
		lines[len(lines)-1].own |= 1 << (hit % maxTerms)
	}
	for i := range lines {
		for _, other := range lines[max(i-margin, 0):min(i+margin+1, len(lines))] {
			if max(other.line-lines[i].line, lines[i].line-other.line) <= margin {
				lines[i].near |= other.own
			}
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range r.terms {
		r.having[i] += int(found >> i & 1)
	}
	r.keep(lines)
}

// keep adds the spots of one file. Which are best is known only at the end, but of
// those with the same terms no more are needed than an answer can have. It needs s.mu.
func (s *Search) keep(spots []spot) {
	for _, sp := range spots {
		key := [3]uint16{sp.own, sp.near, sp.inTitle}
		alike := s.spots[key]
		i, _ := slices.BinarySearchFunc(alike, sp, inOrder)
		if most := (2*margin + 1) * s.MaxMatches; i < most && s.shows(sp.path) {
			s.spots[key] = slices.Insert(alike[:min(len(alike), most-1)], i, sp)
		}
	}
}

// shows asks the rules once for each file.
func (s *Search) shows(path string) bool {
	if s.asked != path {
		s.asked, s.shown = path, s.Shows(path)
	}
	return s.shown
}

func inOrder(a, b spot) int { return cmp.Or(strings.Compare(a.path, b.path), a.line-b.line) }

// ranked returns the spots, the best first. A term counts for more the fewer files have it.
func (s *Search) ranked() []spot {
	weigh := func(set uint16) (weight float64) {
		for i := range s.terms {
			if set>>i&1 == 1 {
				weight += math.Log(1 + float64(s.searched.Load())/float64(max(s.having[i], 1)))
			}
		}
		return weight
	}
	var all []spot
	for _, alike := range s.spots {
		for _, sp := range alike {
			sp.score = weigh(sp.own) + weigh(sp.near) + weigh(sp.inTitle)/2
			all = append(all, sp)
		}
	}
	slices.SortFunc(all, func(a, b spot) int { return cmp.Or(cmp.Compare(b.score, a.score), inOrder(a, b)) })
	return all
}
