// Package discovery runs adapters over a recording file system.
//
// Discovery only reads: it starts no process, opens no connection and
// evaluates no code. It knows no ecosystem.
package discovery

import (
	"encoding/base32"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

// An Adapter knows one ecosystem: its locations, its syntax and its precedence.
type Adapter struct {
	ID    string // "claude-code"
	Title string // "Claude Code"
	// Client is the name that the agent gives as an MCP client.
	Client string
	// Variables are those that change where the agent looks.
	Variables []string
	// Own marks the sidecar's own files. No agent reads them, and a conflict does not stop them.
	Own bool
	// Nested lists the names of the files and folders that matter below the
	// workspace folder. A background walk finds them.
	Nested []string
	// Load reports what the agent does when it starts in the workspace folder,
	// losers included. It reads through the scan, and does nothing else.
	Load func(*Scan)
	// Manual holds an entry for each code that only this adapter reports.
	Manual fs.FS
	// ServerFile, if set, says how the agent declares a project's servers.
	ServerFile *ServerFile
	// Hooks, if set, is how its command hooks are run.
	Hooks *asset.HookDialect
	// Syntax is how the sidecar's own commands are filled in.
	Syntax *asset.Syntax
}

// A ServerFile is how an agent declares a project's servers.
type ServerFile struct {
	// Add returns the edit that declares a server in file, or why the agent
	// cannot express it. The file has no text if it does not exist yet.
	Add func(file *document.File, name string, server *asset.Server) (document.Edit, error)
}

// Trust is what the user has told an agent about the project.
type Trust int

// The answers, in rising order of weight.
const (
	Undecided Trust = iota
	Trusted
	Distrusted
)

// A Report is the result of one scan. It is immutable once Load returns.
type Report struct {
	Adapter  *Adapter
	Assets   []*asset.Asset
	Findings finding.List
	Units    []*Unit
	Links    []Link
	// Unsupported lists the declarations that are no asset, and that the sidecar never runs.
	Unsupported []asset.Feature
	// Present says that the home or the project shows signs of the agent.
	Present bool
	Trust   Trust
	// Models are those that the user has defined for it.
	Models []asset.Model
	// Permit is the rules that the agent has for all its tools.
	Permit asset.Permit
	// Servers is the project's file for servers, with no text if it is absent.
	Servers *document.File
	// Blocker is the first file with a fault that stops the agent from starting.
	Blocker *document.File
	// Failure says why there is no result.
	Failure string
}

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

var idEncoding = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").WithPadding(base32.NoPadding)

// newID names an asset by what does not change when it is edited, nor between
// worktrees. It need not resist forgery, since an approval also binds the version.
func newID(a *asset.Asset, repeat int) string {
	matcher := ""
	if hook, ok := a.Def.(*asset.Hook); ok {
		matcher = hook.Matcher
	}
	return ShortID(string(a.Kind), a.Ecosystem, string(a.Scope), a.Path, matcher, strconv.Itoa(repeat), a.Name)
}

// SourceID names the source of an asset.
func SourceID(a *asset.Asset) string { return ShortID("source", a.Ecosystem, a.Source) }

// ShortID returns an id that is short enough to type.
func ShortID(prefix string, parts ...string) string {
	var buf [256]byte
	text := buf[:0]
	for _, part := range parts {
		text = append(append(text, part...), 0)
	}
	h := fnv.New64a()
	h.Write(text)
	// The multiplication spreads a late difference over the high bits too.
	var sum [8]byte
	binary.BigEndian.PutUint64(sum[:], h.Sum64()*0x9e3779b97f4a7c15)
	return string(idEncoding.AppendEncode(append(append(buf[:0], prefix...), '-'), sum[:5]))
}
