package kit

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/place"
)

// head reads a Markdown file that the agent does not load, leniently, to see what it is meant as.
var head = &discovery.Reader{Limit: discovery.MaxDefinition, Prose: true, Brief: true, Parse: func(u *discovery.Unit, _ *place.Env) {
	m := document.ParseMarkdown(u.File, document.Dialect{Tabs: true, Repair: func(bool, string, string) bool { return true }})
	u.Root, u.Body = m.Root, m.Body
}}

// A Stray is a file in a known wrong place.
type Stray struct {
	Path  string
	Kind  asset.Kind
	Name  string // the file's own name if empty
	Scope asset.Scope
	Why   string // what the agent reads instead, as a sentence without the agent's name
	Right string // where it would load, if that is clear
	// Quiet strays are no more than a hint, because they serve another purpose.
	Quiet bool
}

// Misplace lists a stray file and reports it, if it exists.
func Misplace(s *discovery.Scan, stray Stray) *finding.Finding {
	if s.Loaded(stray.Path) {
		return nil
	}
	u := s.Peek(stray.Path, head)
	// Where case does not matter, a near miss is the right file itself.
	if u == nil || u.File.Size == 0 || !exactName(s, stray.Path) || stray.Right != "" && strings.EqualFold(stray.Path, stray.Right) && s.Stat(stray.Right).Exists() {
		return nil
	}
	if stray.Name == "" {
		stray.Name = filepath.Base(stray.Path)
	}
	message := fmt.Sprintf("%s does not read this file. %s", s.Adapter.Title, stray.Why)
	a := s.Add(&asset.Asset{Kind: stray.Kind, Name: stray.Name, At: u.File.Top(), Extent: Whole(u.File)}, stray.Scope)
	a.Set(asset.Misplaced, "misplaced", message)
	f := s.Findings.Warn("file-misplaced", a.At, "%s", message)
	if stray.Quiet {
		f.Severity = finding.Hint
	}
	if stray.Right != "" && !s.Stat(stray.Right).Exists() && !s.Stat(stray.Path).Link {
		f.Fixes = []finding.Fix{{Title: "Move it to " + s.Quote(stray.Right), Move: &finding.Move{From: stray.Path, To: stray.Right}}}
	}
	return f
}

func exactName(s *discovery.Scan, path string) bool {
	names, _ := s.List(filepath.Dir(path)) // unlisted, it is not reported
	_, found := slices.BinarySearch(names, filepath.Base(path))
	return found
}

// MisplacedFolder reports the files below a folder of a wrong name. The first
// carries the finding for all.
func MisplacedFolder(s *discovery.Scan, dir, suffix string, stray Stray) {
	for _, found := range s.Find(dir, discovery.Search{Depth: 2, Suffix: suffix}) {
		if Documentation(found.Path) {
			continue
		}
		one := stray
		one.Path, one.Name = found.Path, strings.TrimSuffix(found.Rel, path.Ext(found.Rel))
		if stray.Kind == asset.KindSkill {
			one.Name = filepath.Base(filepath.Dir(found.Path))
		}
		if stray.Right != "" {
			one.Right = filepath.Join(stray.Right, found.Rel)
		}
		if f := Misplace(s, one); f != nil {
			stray.Quiet = true
			if len(f.Fixes) > 0 && !s.Stat(stray.Right).Exists() {
				f.Fixes = []finding.Fix{{Title: "Rename the folder to " + s.Quote(stray.Right), Move: &finding.Move{From: dir, To: stray.Right}}}
			}
		}
	}
}

// StraySkill reports a file among skills that is meant as one but is not called
// SKILL.md: a flat NAME.md at the root, or a name in the wrong case.
func StraySkill(s *discovery.Scan, root, file string, scope asset.Scope) {
	dir, name := filepath.Dir(file), filepath.Base(file)
	stray := Stray{Path: file, Kind: asset.KindSkill, Scope: scope, Why: "A skill is a folder with a file called exactly `SKILL.md`."}
	switch {
	case strings.EqualFold(name, "SKILL.md") && dir != root:
		stray.Name, stray.Right = filepath.Base(dir), filepath.Join(dir, "SKILL.md")
	case dir == root && strings.HasSuffix(name, ".md") && !Documentation(file):
		stray.Name = strings.TrimSuffix(name, ".md")
		stray.Right = filepath.Join(root, stray.Name, "SKILL.md")
		u := s.Peek(file, head)
		stray.Quiet = u == nil || u.Root.Get("description") == nil
	default:
		return
	}
	stray.Quiet = stray.Quiet || s.Stat(stray.Right).Exists()
	Misplace(s, stray)
}

// Documentation reports whether a file among definitions is named like a note
// for people: README.md, CHANGELOG.md, _template.md.
func Documentation(file string) bool {
	stem := Stem(file)
	return stem != "SKILL" && stem == strings.ToUpper(stem) && stem != strings.ToLower(stem) || strings.EqualFold(stem, "readme") || strings.HasPrefix(stem, "_")
}

// Head returns the front matter of a file that is not loaded as a definition.
func Head(s *discovery.Scan, path string) *document.Node {
	if u := s.Peek(path, head); u != nil {
		return u.Root
	}
	return nil
}

// Dotfiles reports whether the project mirrors a home, so that its agent folders
// are meant to become the user's own.
func Dotfiles(s *discovery.Scan) bool {
	return slices.ContainsFunc([]string{".zshrc", ".bashrc", ".bash_profile", ".gitconfig", ".vimrc", ".tmux.conf"}, func(name string) bool {
		return s.Stat(filepath.Join(s.Env.Root, name)).Exists()
	})
}

// Stem returns the name of a file without its ending.
func Stem(file string) string { return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) }
