package opencode

import (
	"path/filepath"
	"slices"
	"strings"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/redact"
)

var (
	instructionNames  = []string{"AGENTS.md", "CLAUDE.md", "CONTEXT.md"}
	instructionReader = kit.Verbatim(agent)
)

// A prompt gathers the instruction files, each path once.
type prompt struct {
	*loader
	listed map[string]*asset.Asset
}

func (l *loader) listInstructions() {
	p := prompt{l, map[string]*asset.Asset{}}
	first := len(l.Units)
	names := instructionNames
	user := []string{filepath.Join(l.global, "AGENTS.md"), filepath.Join(l.Env.Home, ".claude", "CLAUDE.md")}
	if l.Env.Getenv("OPENCODE_CONFIG_DIR") != "" {
		user[0] = filepath.Join(l.Env.Dir("OPENCODE_CONFIG_DIR"), "AGENTS.md")
	}
	if l.on("DISABLE_CLAUDE_CODE", "DISABLE_CLAUDE_CODE_PROMPT") {
		names, user = []string{"AGENTS.md", "CONTEXT.md"}, user[:1]
	}
	var hidden [][2]string
	choose := func(groups [][]string, add func(path string)) {
		winner := ""
		for _, paths := range groups {
			paths = slices.DeleteFunc(paths, func(path string) bool { return !l.Stat(path).IsFile() })
			for _, path := range paths {
				if winner == "" {
					add(path)
				} else if filepath.Base(path) != "CONTEXT.md" {
					hidden = append(hidden, [2]string{path, winner})
				}
			}
			if winner == "" && len(paths) > 0 {
				winner = paths[0]
			}
		}
	}
	// One name is chosen for all the folders together.
	among := func(dirs ...string) (groups [][]string) {
		for _, name := range names {
			var paths []string
			for _, dir := range slices.Backward(dirs) {
				paths = append(paths, filepath.Join(dir, name))
			}
			groups = append(groups, paths)
		}
		return groups
	}
	choose([][]string{user[:1], user[1:]}, func(path string) { p.add(path, asset.User) })
	if !l.on("DISABLE_PROJECT_CONFIG") {
		choose(among(l.walk...), func(path string) { p.add(path, l.Scope(path)) })
	}
	for _, entry := range l.instructions {
		p.addEntry(entry)
	}
	previous := ""
	for _, path := range l.Nested {
		if dir := filepath.Dir(path); dir != previous && slices.Contains(names, filepath.Base(path)) {
			previous = dir
			choose(among(dir), func(path string) {
				if a := p.add(path, asset.Project); a != nil && a.Native == asset.Loads {
					a.Set(asset.OnDemand, "nested", "It is added when a file in its folder is read.")
				}
			})
		}
	}
	for _, pair := range hidden {
		p.hide(pair[0], p.listed[pair[1]])
	}
	for _, u := range l.Units[first:] {
		kit.Unexpanded(l.Scan, u, l.Loaded)
	}
	for _, f := range l.folders {
		if f.path != l.global {
			kit.Misplace(l.Scan, kit.Stray{Path: filepath.Join(f.path, "AGENTS.md"), Kind: asset.KindInstruction, Scope: f.scope,
				Quiet: l.Stat(filepath.Join(filepath.Dir(f.path), "AGENTS.md")).Exists(), Why: "At start it reads `AGENTS.md` beside the `.opencode` folder, and what `instructions` names."})
		}
	}
}

// add lists a file, and returns it if it is new.
func (p prompt) add(path string, scope asset.Scope) *asset.Asset {
	if p.listed[path] != nil {
		return nil
	}
	u := p.Read(path, instructionReader)
	if u == nil || len(u.Assets) == 0 {
		return nil
	}
	kit.Flattened(p.Scan, u.File)
	p.listed[path] = p.Add(u.Assets[0], scope)
	return p.listed[path]
}

func (p prompt) hide(path string, winner *asset.Asset) {
	if winner == nil || p.listed[path] != nil || p.Loaded(path) {
		return
	}
	u := p.Peek(path, instructionReader)
	if len(u.Assets) == 0 || u.File.Blank() {
		return
	}
	scope := p.Scope(path)
	if winner.Scope == asset.User {
		scope = asset.User
	}
	a := p.Add(u.Assets[0], scope)
	p.listed[path] = a
	a.Set(asset.Shadowed, "shadowed", p.Quote(winner.At.File.Path)+" hides it from "+agent+".")
	if a.Winner = &winner.At; winner.At.File.Blank() {
		p.Findings.Warn("shadowed", winner.At, "This file is empty, and still hides %s from %s.", p.Quote(path), agent).See(a.At, "This file is hidden.")
	} else {
		p.Findings.Hint("other-agent", a.At, "%s does not read this file, because it finds %s first.", agent, p.Quote(winner.At.File.Path)).See(winner.At, "This one is read.")
	}
}

// addEntry adds the files that one entry of the instructions list matches.
func (p prompt) addEntry(n *document.Node) {
	entry, known := expand(p.Env, n.Str())
	if !known || entry == "" || strings.Contains(entry, "://") {
		return
	}
	var paths []string
	why, fixed := "", ""
	absolute := strings.HasPrefix(entry, "~/") || filepath.IsAbs(entry)
	whole := p.Env.Expand(p.Env.Root, entry)
	switch {
	case absolute:
		paths = slices.DeleteFunc(p.Glob(filepath.Dir(whole), filepath.Base(whole)), func(path string) bool {
			return filepath.Base(path)[0] == '.' && filepath.Base(whole)[0] != '.'
		})
		if strings.ContainsAny(filepath.Dir(entry), "*{") {
			why = " In an absolute path only the last part can be a pattern."
		}
	case p.on("DISABLE_PROJECT_CONFIG"):
		return
	default:
		for _, dir := range slices.Backward(p.walk) {
			paths = append(paths, p.Glob(dir, entry)...)
		}
	}
	for _, path := range paths {
		p.add(path, p.scopeOf(n, path))
		p.Link(n.Location, path)
	}
	switch beside := filepath.Dir(n.File.Path); {
	case len(paths) > 0:
		return
	case p.Stat(whole).IsDir():
		why, fixed = " A folder needs a pattern for its files.", strings.TrimSuffix(n.Value, "/")+"/*.md"
	case !absolute && len(p.Glob(beside, entry)) > 0:
		why = " A relative path starts at the folders of the project, not at this file."
		fixed = p.Env.Display(filepath.Join(beside, entry))
	}
	f := p.Findings.Warn("pattern-never-matches", n.Location, "This entry matches no file, so %s loads nothing for it.%s", agent, why)
	if why == "" && (p.scopes[n.File] == asset.User && !absolute || p.scopes[n.File] != asset.User && !p.Shared(whole)) {
		f.Severity = finding.Information // meant for the projects, or the people, that have it
	}
	if fixed != "" && !strings.Contains(fixed, "**") {
		f.Replace("Change it to "+redact.Quote(fixed), document.Quote(fixed))
	}
}
