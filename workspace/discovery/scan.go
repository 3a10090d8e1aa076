// Package discovery runs adapters over a recording file system.
//
// Discovery only reads: it starts no process, opens no connection and
// evaluates no code. It knows no ecosystem.
package discovery

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

// A Link leads from a mention to a file.
type Link struct {
	From document.Location
	To   string
}

// A Scan is one run of an adapter.
type Scan struct {
	*FS
	*Report
	Env    *place.Env
	Nested []string // what the walk has found so far, sorted

	cache    *cache
	overlays document.Overlays
	focus    []string // if set, the only definitions that a search finds
	taken    map[*Unit]bool
	loaded   map[string]bool // the real paths of those units
	roots    map[string]bool // the folders that were searched for definitions
}

// maxServers bounds the servers of one ecosystem.
const maxServers = 256

// Add lists a copy of a, which loads unless it says otherwise.
func (s *Scan) Add(a *asset.Asset, scope asset.Scope) *asset.Asset {
	c := *a
	c.Ecosystem, c.Scope = s.Adapter.ID, scope
	if c.Native == "" {
		c.Native = asset.Loads
	}
	s.Assets = append(s.Assets, &c)
	return &c
}

// Scope returns the scope of a file that is not in one of the agent's user folders.
func (s *Scan) Scope(path string) asset.Scope {
	if !s.Env.InProject(path) || strings.Contains(filepath.Base(path), ".local.") {
		return asset.Local
	}
	return asset.Project
}

// Sign notes that the agent is in use if one of the paths exists.
func (s *Scan) Sign(paths ...string) {
	for _, path := range paths {
		s.Present = s.Present || s.Stat(path).Exists()
	}
}

// OnPath reports whether a child would find a program.
func (s *Scan) OnPath(name string) bool {
	return slices.ContainsFunc(filepath.SplitList(s.Env.Getenv("PATH")), func(dir string) bool {
		return filepath.IsAbs(dir) && (s.Stat(filepath.Join(dir, name)).IsFile() || s.Stat(filepath.Join(dir, name+".exe")).IsFile())
	})
}

// Whole returns a location for a finding about a file or folder that is not read.
func (s *Scan) Whole(path string) document.Location {
	realPath := s.Stat(path).Real
	if realPath == "" {
		realPath = path
	}
	return document.NewFile(path, realPath, "").At(0, 0)
}

// Quote spells a path for a message.
func (s *Scan) Quote(path string) string {
	shown := s.Env.Display(path)
	if strings.HasPrefix(shown, "../../") && !place.Within(s.Env.Home, path) {
		shown = path
	}
	return redact.Quote(shown)
}

// Link records that a mention leads to a file.
func (s *Scan) Link(from document.Location, to string) { s.Links = append(s.Links, Link{from, to}) }

// Block records that a fault in file stops the agent from starting.
func (s *Scan) Block(file *document.File) {
	if s.Blocker == nil {
		s.Blocker = file
	}
}

// Shadow records that the agent takes winner instead of loser. The severity is
// for a loser that differs; one that loses to a personal file always surprises.
func (s *Scan) Shadow(loser, winner *asset.Asset, severity finding.Severity) {
	message := fmt.Sprintf("%s uses the %s %s from %s instead of this %s.",
		s.Adapter.Title, winner.Kind.Noun(), redact.Quote(winner.Name), s.Quote(winner.At.File.Path), loser.Kind.Noun())
	loser.Set(asset.Shadowed, "shadowed", message)
	loser.Winner = &winner.At
	switch {
	case loser.At.File.Real == winner.At.File.Real && loser.At.Span == winner.At.Span:
		return
	case loser.Digest() == winner.Digest():
		severity, message = finding.Hint, message+" They do the same."
	case loser.Scope == asset.Project && winner.Scope == asset.User:
		severity, message = finding.Warning, message+" The personal one hides the team's."
	}
	s.Findings.Add(severity, "shadowed", loser.At, "%s", message).See(winner.At, "This one is used.")
}

// finish derives what is the same for every ecosystem.
func (s *Scan) finish() {
	ids := make(map[string]bool, len(s.Assets))
	repeats := map[string]int{}
	servers, kept := 0, s.Assets[:0]
	for _, a := range s.Assets {
		if a.Kind == asset.KindServer {
			if servers++; servers == maxServers+1 {
				s.Findings.Warn("limit-exceeded", a.At, "%s has more than the limit of %d servers, so obf-sidecar lists none from here on.", s.Adapter.Title, maxServers)
			}
			if servers > maxServers {
				continue
			}
		}
		kept = append(kept, a)
		a.Path, a.Source = s.shown(a.At.File.Path)
		first := newID(a, 0)
		for a.ID = first; ids[a.ID]; a.ID = newID(a, repeats[first]) {
			repeats[first]++
		}
		ids[a.ID] = true
		if !a.Native.Live() {
			continue
		}
		if s.Blocker != nil {
			a.Set(asset.Blocked, "blocked", fmt.Sprintf("A fault in %s stops %s from starting.", s.Quote(s.Blocker.Path), s.Adapter.Title))
		} else if launcher, ok := a.Def.(asset.Launcher); ok {
			s.cover(a, launcher.Launches())
		}
	}
	s.Assets = kept
}

// shown spells a file's path, and that of the searched folder which holds it, if one does.
func (s *Scan) shown(path string) (file, source string) {
	if known, ok := s.cache.shown[path]; ok {
		return known[0], known[1]
	}
	file = s.Env.Display(path)
	source = file
	for dir := filepath.Dir(path); dir != s.Env.Root && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if s.roots[dir] {
			source = s.Env.Display(dir)
		}
	}
	s.cache.shown[path] = [2]string{file, source}
	return file, source
}
