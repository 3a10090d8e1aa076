package claudecode

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/place"
)

var instructionReader = &discovery.Reader{Limit: discovery.MaxInstruction, Drops: 4 << 20, Prose: true, Parse: func(u *discovery.Unit, _ *place.Env) {
	parseInstruction(u)
}}

func parseInstruction(u *discovery.Unit) *document.Markdown {
	m := document.ParseMarkdown(u.File, dialect)
	u.Root, u.Body = m.Root, m.Body
	a := kit.Instruction(u, m.Body)
	if onlyComments(u.File.Text[m.Body:]) {
		a.Set(asset.Invalid, "empty", "The file has no text.")
	}
	u.Assets, u.Refs = append(u.Assets, a), kit.Mentions(u.File, m.Body, nil)
	kit.Invisible(u, agent)
	return m
}

func onlyComments(text string) bool {
	for {
		comment, ok := strings.CutPrefix(strings.TrimSpace(text), "<!--")
		if !ok {
			return comment == ""
		}
		if _, text, ok = strings.Cut(comment, "-->"); !ok {
			return false
		}
	}
}

// A memory gathers instruction files in the order in which Claude Code does.
type memory struct {
	*loader
	seen     map[string]*asset.Asset // by real path
	excludes []string
	lines    map[string]bool // of the files that load at start
	tooDeep  []discovery.Ref
}

func (l *loader) instructions() {
	m := &memory{loader: l, seen: map[string]*asset.Asset{}}
	for _, list := range l.values("claudeMdExcludes") {
		m.excludes = append(m.excludes, slices.DeleteFunc(list.Strings(), func(p string) bool { return !discovery.ValidGlob(p) })...)
	}
	mode := ""
	if len(l.layers) > 0 && l.layers[0].scope == asset.User && !l.layers[0].Rejected {
		mode = l.layers[0].Root.Get("pluginConfigs", "agents-md@builtin", "options", "instructionFiles").Str()
	}
	first := len(l.Assets)
	m.add(filepath.Join(l.user, "CLAUDE.md"), instructionReader, asset.User, asset.Loads)
	m.rules(l.user, asset.User, asset.Loads)
	var hiders []*asset.Asset
	walk := place.Chain("", l.Env.Cwd)
	for _, dir := range walk {
		hiders = append(hiders, m.folder(dir, asset.Loads)...)
	}
	for _, dir := range walk {
		m.agentsFiles(dir, asset.Loads, mode, hiders)
	}
	previous := ""
	for _, path := range l.Nested {
		if dir := filepath.Dir(path); dir != previous {
			previous = dir
			m.agentsFiles(dir, asset.OnDemand, mode, append(slices.Clip(hiders), m.folder(dir, asset.OnDemand)...))
		}
	}
	m.reportTooDeep()
	if off := l.Env.Getenv("CLAUDE_CODE_DISABLE_CLAUDE_MDS"); mode == "managed-only" || off == "1" || off == "true" {
		for _, a := range l.Assets[first:] {
			a.Set(asset.Disabled, "disabled", "Instruction files are switched off.")
		}
	} else {
		m.autoMemory()
	}
	m.strays()
}

// folder adds the files of one folder, and returns those that hide AGENTS.md.
func (m *memory) folder(dir string, native asset.Native) []*asset.Asset {
	var hiders []*asset.Asset
	add := func(path string) {
		if a := m.add(path, instructionReader, m.Scope(path), native); a != nil && a.Native.Live() {
			hiders = append(hiders, a)
		}
	}
	add(filepath.Join(dir, "CLAUDE.md"))
	if own := filepath.Join(dir, ".claude"); !m.isUserFolder(own) {
		add(filepath.Join(own, "CLAUDE.md"))
		m.rules(own, m.Scope(own), native)
	}
	add(filepath.Join(dir, "CLAUDE.local.md"))
	return hiders
}

// add lists a file and what it imports. A file that is already listed is returned as it is.
func (m *memory) add(path string, reader *discovery.Reader, scope asset.Scope, native asset.Native) *asset.Asset {
	a, u := m.one(path, reader, scope, native)
	if u != nil {
		if f, target := kit.Flattened(m.Scan, u.File); f != nil && m.Stat(target).IsFile() {
			f.Replace("Turn it into an import", "@"+strings.ReplaceAll(strings.TrimSpace(f.At.Text()), " ", `\ `))
		}
		m.imports(u, scope, native, 1)
	}
	return a
}

// one lists a file, and returns its unit if it is new and its imports count.
func (m *memory) one(path string, reader *discovery.Reader, scope asset.Scope, native asset.Native) (*asset.Asset, *discovery.Unit) {
	e := m.Stat(path)
	if a := m.seen[e.Real]; a != nil {
		if native == asset.Loads && a.Why.Code == "path-scoped" && reader != ruleReader {
			a.Set(asset.Loads, "", "")
		}
		return a, nil
	}
	u := m.Read(path, reader)
	if u == nil || len(u.Assets) == 0 {
		return nil, nil
	}
	a := m.Add(u.Assets[0], scope)
	m.seen[e.Real] = a
	switch {
	case !a.Native.Live():
	case m.excluded(path) || m.excluded(e.Real):
		a.Set(asset.Disabled, "disabled", "`claudeMdExcludes` matches it.")
	case native == asset.OnDemand:
		a.Set(native, "nested", "It is added when a file in its folder is read.")
		fallthrough
	default:
		return a, u
	}
	return a, nil
}

func (m *memory) excluded(path string) bool {
	return slices.ContainsFunc(m.excludes, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, filepath.ToSlash(path)) })
}

// agentsFiles adds a folder's AGENTS.md files, which load only where no CLAUDE.md does.
func (m *memory) agentsFiles(dir string, native asset.Native, mode string, hiders []*asset.Asset) {
	for _, path := range []string{filepath.Join(dir, "AGENTS.md"), filepath.Join(dir, ".claude", "AGENTS.md")} {
		if e := m.Stat(path); !e.IsFile() || m.seen[e.Real] != nil || m.isUserFolder(filepath.Dir(path)) {
			continue
		}
		if mode == "claude-md-and-agents-md" || len(hiders) == 0 && mode != "claude-md" {
			m.add(path, instructionReader, m.Scope(path), native)
			continue
		}
		u := m.Peek(path, instructionReader)
		if len(u.Assets) == 0 {
			continue
		}
		a := m.Add(u.Assets[0], m.Scope(path))
		m.seen[u.File.Real] = a
		switch {
		case a.Native != asset.Loads:
		case mode == "claude-md":
			a.Set(asset.Disabled, "disabled", "The user's settings choose `claude-md`.")
		default:
			m.hidden(a, hiders, native)
		}
	}
}

// hidden reports an AGENTS.md that Claude Code passes over, on the file that hides it.
func (m *memory) hidden(a *asset.Asset, hiders []*asset.Asset, native asset.Native) {
	file := a.At.File
	hider := hiders[len(hiders)-1]
	// The shared file of the same folder is the one to mend.
	if i := slices.IndexFunc(hiders, func(h *asset.Asset) bool { return filepath.Dir(h.At.File.Path) == filepath.Dir(file.Path) }); i >= 0 {
		hider = hiders[i]
	}
	by := hider.At.File
	a.Set(asset.Shadowed, "agents-md-hidden", fmt.Sprintf("%s hides it from %s.", m.Quote(by.Path), agent))
	a.Winner = &hider.At
	if strings.TrimSpace(by.Text) == filepath.Base(file.Path) {
		return // a flattened link, which is the cause
	}
	beside := place.Within(filepath.Dir(file.Path), by.Path)
	var f *finding.Finding
	if beside && m.Env.InProject(by.Path) {
		f = m.Findings.Warn("agents-md-hidden", hider.At, "%s does not read %s, because this file exists and does not import it.", agent, m.Quote(file.Path)).
			See(a.At, "This file is hidden.")
	} else {
		f = m.Findings.Warn("agents-md-hidden", a.At, "%s does not read this file, because %s exists and does not import it.", agent, m.Quote(by.Path)).
			See(hider.At, "This file hides it.")
	}
	text := strings.TrimSpace(document.Normalize(file.Text))
	switch {
	case len(text) < 1000 && strings.Contains(text, "CLAUDE.md"), m.covers(text, by):
		f.Severity = finding.Hint // it has nothing that Claude Code lacks
		return
	case native == asset.OnDemand && (!beside || kit.Aside(m.Env, file.Path)), !m.Env.InProject(file.Path), forAnother(file):
		f.Severity = finding.Information
	}
	if rel, err := filepath.Rel(filepath.Dir(by.Real), file.Path); err == nil && m.Env.InProject(by.Real) && (beside || native == asset.Loads) {
		line := "@" + strings.ReplaceAll(filepath.ToSlash(rel), " ", `\ `)
		at, insert := by.Top().Start, line+by.Newline()+by.Newline()
		if m := document.ParseMarkdown(by, dialect); m.Head.End > 0 {
			at, insert = m.Body, by.Newline()+by.Newline()+line+by.Newline()
		}
		f.Fix("Import it with `"+line+"`", document.Edit{At: by.At(at, at), New: insert})
	}
}

// forAnother reports whether a file's title addresses another agent, which makes two files look deliberate.
func forAnother(f *document.File) bool {
	title := f.Top().Text()
	return strings.HasPrefix(title, "#") && (strings.Contains(title, "Codex") || strings.Contains(title, "OpenCode")) && !strings.Contains(title, "Claude")
}

// covers reports whether the hider and the files that load have nearly every line of text, as with a generated copy.
func (m *memory) covers(text string, hider *document.File) bool {
	if strings.Contains(hider.Text, text) {
		return true
	}
	if m.lines == nil {
		m.lines = map[string]bool{}
		for _, a := range m.seen {
			if a.Native == asset.Loads {
				for line := range strings.Lines(a.At.File.Text) {
					m.lines[strings.TrimSpace(line)] = true
				}
			}
		}
	}
	own := map[string]bool{}
	for line := range strings.Lines(hider.Text) {
		own[strings.TrimSpace(line)] = true
	}
	lacking := 0
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); !m.lines[line] && !own[line] && !strings.HasPrefix(line, "<!--") {
			lacking += len(line)
		}
	}
	return lacking*20 <= len(text)
}

// autoMemory adds the notes that Claude Code keeps for the project.
func (m *memory) autoMemory() {
	slug := strings.Map(func(r rune) rune {
		if r != '_' && kit.WordRune(r) {
			return r
		}
		return '-'
	}, m.Env.Main)
	if m.setting("autoMemoryEnabled").False() || m.Env.IsSet("CLAUDE_CODE_DISABLE_AUTO_MEMORY") {
		return
	}
	a, u := m.one(filepath.Join(m.user, "projects", slug, "memory", "MEMORY.md"), instructionReader, asset.User, asset.Loads)
	if u == nil {
		return
	}
	a.Withhold("private", "These are Claude Code's own notes.")
	if cut := u.File.Offset(200, 0); strings.TrimSpace(u.File.Text[cut:]) != "" {
		a.Context = cut
		m.Findings.Warn("instructions-cut", u.File.LineAt(cut), "%s loads only the first 200 lines of this file.", agent)
	}
}

func (m *memory) strays() {
	stray := kit.Stray{Kind: asset.KindInstruction, Scope: asset.Project}
	for _, dir := range place.Chain(m.Env.Root, m.Env.Cwd) {
		for _, name := range []string{"claude.md", "Claude.md", "CLAUDE.MD"} {
			stray.Path, stray.Right, stray.Why = filepath.Join(dir, name), filepath.Join(dir, "CLAUDE.md"), "The name must be exactly `CLAUDE.md`."
			kit.Misplace(m.Scan, stray)
		}
		stray.Path, stray.Right = filepath.Join(dir, ".claude", "CLAUDE.local.md"), filepath.Join(dir, "CLAUDE.local.md")
		stray.Why = "`CLAUDE.local.md` belongs beside the `.claude` folder, not in it."
		kit.Misplace(m.Scan, stray)
	}
	stray.Scope, stray.Right, stray.Why = asset.User, filepath.Join(m.user, "CLAUDE.md"), "Your own instructions belong in "+m.Quote(filepath.Join(m.user, "CLAUDE.md"))+"."
	for _, stray.Path = range []string{filepath.Join(m.Env.Home, "CLAUDE.md"), filepath.Join(m.user, "AGENTS.md")} {
		kit.Misplace(m.Scan, stray)
	}
}
