package discovery

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
)

// The limits of one scanned root.
const (
	maxMatches = 8192
	maxLevels  = 32
	maxFolders = 8192
	maxEntries = 65536
	maxBraces  = 8 // matching takes time exponential in their number
)

// A Search says which files below a root an agent takes.
type Search struct {
	Depth    int    // the most folders between the root and a file; negative for any
	Suffix   string // the end of the file's name, in either case
	SkipDots bool   // pass over hidden folders and files
	pattern  string
}

// A Found is a file below a root.
type Found struct {
	Path string
	Rel  string // from the root, with slashes
}

type searchKey struct {
	root string
	Search
}

type searched struct {
	Search
	found            []Found
	findings         finding.List
	folders, entries int
	full             bool
}

// Find returns the matching files below root in the order of their paths.
// Links are followed, except in a loop.
func (s *Scan) Find(root string, search Search) []Found {
	if !s.Stat(root).IsDir() {
		s.reportDenied(root)
		return nil
	}
	s.roots[root] = s.roots[root] || search.pattern == ""
	key := searchKey{root, search}
	result, known := s.searches[key]
	if !known || s.focus != nil {
		result = &searched{Search: search}
		s.descend(result, root, "", nil)
	}
	if s.focus == nil {
		s.searches[key] = result
	}
	s.Findings = append(s.Findings, result.findings...)
	return result.found
}

func (s *Scan) descend(r *searched, dir, rel string, above []string) {
	realDir := s.Stat(dir).Real
	if slices.Contains(above, realDir) {
		return
	}
	names, err := s.List(dir)
	if err != nil {
		r.findings.Warn("file-unreadable", s.Whole(dir), "This folder cannot be read: %s.", document.Cause(err))
	}
	r.folders++
	r.entries += len(names)
	switch {
	case len(above) > maxLevels:
		r.findings.Warn("limit-exceeded", s.Whole(dir), "This folder is deeper than the limit of %d levels, so obf-sidecar does not look into it.", maxLevels)
		return
	case r.folders > maxFolders:
		s.stop(r, dir, "8,192 folders")
	case r.entries > maxEntries:
		s.stop(r, dir, "65,536 entries")
	}
	for _, name := range names {
		if r.full || r.SkipDots && name[0] == '.' {
			continue
		}
		p := child(dir, name)
		switch e := s.Stat(p); {
		case e.IsDir() && (r.Depth < 0 || len(above) < r.Depth):
			if r.pattern == "" || name != ".git" && name != "node_modules" {
				s.descend(r, p, rel+name+"/", append(above, realDir))
			}
		case !e.Exists() || e.IsDir() || len(name) < len(r.Suffix) || !strings.EqualFold(name[len(name)-len(r.Suffix):], r.Suffix):
		case r.pattern != "" && !doublestar.MatchUnvalidated(r.pattern, rel+name):
		case len(r.found) == maxMatches:
			s.stop(r, p, "8,192 matching files")
		default:
			r.found = append(r.found, Found{p, rel + name})
		}
	}
}

// List returns the names in a folder, or in a glance only those that lead to its files.
func (s *Scan) List(dir string) (names []string, err error) {
	if s.focus == nil {
		return s.FS.List(dir)
	}
	for _, path := range s.focus {
		if rest, ok := strings.CutPrefix(path, child(dir, "")); ok {
			name, _, _ := strings.Cut(rest, string(filepath.Separator))
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func (s *Scan) stop(r *searched, at, limit string) {
	r.full = true
	r.findings.Warn("limit-exceeded", s.Whole(at), "The search for definitions passes the limit of %s here, so obf-sidecar does not list the rest.", limit)
}

// Glob returns the files that a pattern with ** and braces matches below dir.
func (s *Scan) Glob(dir, pattern string) []string {
	if !ValidGlob(pattern) {
		return nil
	}
	base, rest := doublestar.SplitPattern(path.Clean(pattern))
	dir = filepath.Join(dir, base)
	if !strings.ContainsAny(rest, "*?[{") {
		if p := filepath.Join(dir, rest); s.Stat(p).IsFile() {
			return []string{p}
		}
		return nil
	}
	search := Search{Depth: strings.Count(rest, "/"), pattern: rest}
	if strings.Contains(rest, "**") {
		search.Depth = -1
	}
	var paths []string
	for _, found := range s.Find(dir, search) {
		paths = append(paths, found.Path)
	}
	return paths
}

// ValidGlob reports whether a pattern is well-formed, and cheap enough to match.
func ValidGlob(pattern string) bool {
	ways := 1
	for _, group := range strings.Split(pattern, "{")[1:] {
		ways = min(ways*(strings.Count(group, ",")+2), 1<<20)
	}
	return len(pattern) <= 4096 && ways <= 3<<maxBraces && strings.Count(pattern, "**") <= maxBraces && doublestar.ValidatePattern(pattern)
}
