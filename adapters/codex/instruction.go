package codex

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/place"
)

var instructionReader = kit.Verbatim(agent)

// A chain spends the byte budget on the files from the project root downwards.
type chain struct {
	*loader
	names  []string
	budget int
	// onceTrusted is the budget that an untrusted layer asks for. A cut that it
	// would avoid is only information, so that CI agrees with the team's machines.
	onceTrusted int
	spent       map[string][]*asset.Asset // the files down to and in each folder
}

func (l *loader) instructions() {
	l.userInstructions()
	c := &chain{loader: l, names: []string{"AGENTS.override.md", "AGENTS.md"}, budget: 32768, spent: map[string][]*asset.Asset{}}
	if n := l.config.Get("project_doc_max_bytes"); n != nil && integer.Accepts(n) {
		c.budget = int(min(n.Float(), 1<<40))
	}
	for _, y := range l.layers {
		if n := y.root.Get("project_doc_max_bytes"); y.trust == discovery.Undecided && n.Float() > 0 {
			c.onceTrusted = int(min(n.Float(), 1<<40))
		}
	}
	for _, n := range l.config.Get("project_doc_fallback_filenames").Elements() {
		if strings.Contains(n.Str(), "/") {
			l.Findings.Warn("pattern-never-matches", n.Location, "%s looks for plain names in each folder, so it never finds one with a slash.", agent)
		} else if n.Str() != "" && !slices.Contains(c.names, n.Value) {
			c.names = append(c.names, n.Value)
		}
	}
	c.through(l.Env.Cwd)
	for _, path := range l.Nested {
		c.through(filepath.Dir(path))
	}
	for _, u := range l.Units {
		kit.Unexpanded(l.Scan, u, l.Loaded)
	}
	l.strayInstructions()
}

// userInstructions adds the first of the user's two files that is not blank.
func (l *loader) userInstructions() {
	var winner *asset.Asset
	for _, name := range []string{"AGENTS.override.md", "AGENTS.md"} {
		u := l.Read(filepath.Join(l.home, name), instructionReader)
		if u == nil || len(u.Assets) == 0 {
			continue
		}
		if a := l.Add(u.Assets[0], asset.User); a.Native == asset.Loads && winner != nil {
			l.Shadow(a, winner, finding.Information)
		} else if a.Native == asset.Loads {
			winner = a
		}
	}
}

// through lists the file of each folder down to dir, and returns those that take from the budget.
func (c *chain) through(dir string) []*asset.Asset {
	files, done := c.spent[dir]
	if done || !place.Within(c.dirs[0], dir) {
		return files
	}
	if dir != c.dirs[0] {
		files = c.through(filepath.Dir(dir))
	}
	if a := c.choose(dir); a != nil && a.Native == asset.Loads {
		switch {
		case c.Trust == discovery.Distrusted:
			a.Set(asset.Disabled, "disabled", "The project is marked untrusted in "+agent+".")
		case c.budget == 0:
			a.Set(asset.Disabled, "disabled", "`project_doc_max_bytes` is 0.")
		default:
			if !place.Within(dir, c.Env.Cwd) {
				a.Set(asset.OnDemand, "nested", agent+" reads it when it starts in that folder.")
			}
			c.spend(a, files)
			files = append(slices.Clip(files), a)
		}
	}
	c.spent[dir] = files
	return files
}

// choose lists the candidates of a folder, and returns the first that exists.
func (c *chain) choose(dir string) *asset.Asset {
	var winner *asset.Asset
	for i, name := range c.names {
		path := filepath.Join(dir, name)
		if !c.Stat(path).IsFile() || winner != nil && i > 1 {
			continue
		}
		u := c.Read(path, instructionReader)
		if len(u.Assets) == 0 {
			return winner
		}
		a := c.Add(u.Assets[0], c.Scope(path))
		switch {
		case winner == nil:
			winner = a
			kit.Flattened(c.Scan, u.File)
		case a.Native != asset.Loads:
		case winner.At.File.Blank():
			a.Set(asset.Shadowed, "shadowed", "An empty `AGENTS.override.md` hides it.")
			a.Winner = &winner.At
			c.Findings.Warn("shadowed", winner.At, "This file is empty, and still hides %s from %s.", c.Quote(path), agent).See(a.At, "This file is hidden.")
		default:
			c.Shadow(a, winner, finding.Information)
		}
	}
	return winner
}

// spend reports the text of a that is past the budget, after the files before it.
func (c *chain) spend(a *asset.Asset, before []*asset.Asset) {
	f, left := a.At.File, c.budget
	for _, b := range before {
		left -= b.At.File.Size
	}
	if f.Size <= left || left >= len(f.Text) || strings.TrimSpace(f.Text[max(left, 0):]) == "" {
		return
	}
	when := ""
	if a.Native == asset.OnDemand {
		when = fmt.Sprintf("When it starts in %s, ", c.Quote(filepath.Dir(f.Path)))
	}
	cut := max(left, f.Top().Start)
	for cut > 0 && !utf8.RuneStart(f.Text[cut]) {
		cut--
	}
	cut += len(f.Text[cut:]) - len(strings.TrimLeft(f.Text[cut:], "\r\n"))
	line := f.At(cut, f.LineAt(cut).End)
	lost := c.Findings.Warn("instructions-cut", line, "%s%s stops reading here, and loses the last %s of this file. A project's instruction files share a budget of %s, which `project_doc_max_bytes` sets.",
		when, agent, document.ByteCount(int64(f.Size-max(left, 0))), document.ByteCount(int64(c.budget)))
	if a.Context = max(left, 0); left <= 0 {
		lost.Message = fmt.Sprintf("%s%s drops this file, because those above it use up the budget of %s.", when, agent, document.ByteCount(int64(c.budget)))
		if a.Native == asset.Loads {
			a.Set(asset.Shadowed, "instructions-cut", lost.Message)
		}
		if left < 0 {
			lost.Severity = finding.Information // the file that overflows is the cause
		}
	}
	if c.budget-left+f.Size <= c.onceTrusted || a.Native == asset.OnDemand && kit.Aside(c.Env, f.Path) {
		lost.Severity = finding.Information
	}
	for _, b := range before {
		lost.See(b.At, "This file takes "+document.ByteCount(int64(b.At.File.Size))+" first.")
	}
	if line.End < len(strings.TrimRight(f.Text, "\r\n")) {
		c.Findings.Hint("instructions-cut", f.At(line.End, len(f.Text)), "%s%s does not read this.", when, agent).Faded = true
	}
}

func (l *loader) strayInstructions() {
	root := l.dirs[0]
	right := filepath.Join(root, "AGENTS.md")
	stray := kit.Stray{Kind: asset.KindInstruction, Scope: asset.Project, Right: right, Why: "It reads `AGENTS.md` in each folder from the root to where it starts."}
	for _, name := range []string{"agents.md", "Agents.md", "AGENT.md", "AGENTS.local.md", ".codex/AGENTS.md", "CLAUDE.md"} {
		stray.Path = filepath.Join(root, name)
		// These have other readers, or are notes beside the real file.
		stray.Quiet = name == "AGENT.md" || name == "AGENTS.local.md" || name == "CLAUDE.md" || l.Stat(right).Exists() || name == ".codex/AGENTS.md" && kit.Dotfiles(l.Scan)
		if name != "CLAUDE.md" {
			kit.Misplace(l.Scan, stray)
		} else if l.Present && !l.Stat(right).Exists() {
			stray.Right, stray.Why = "", "It reads `AGENTS.md`, which may be a link, or the names in `project_doc_fallback_filenames`."
			kit.Misplace(l.Scan, stray)
		}
	}
	right = filepath.Join(l.home, "AGENTS.md")
	stray = kit.Stray{Kind: asset.KindInstruction, Scope: asset.User, Right: right, Why: "Your own instructions belong in " + l.Quote(right) + "."}
	for _, stray.Path = range []string{filepath.Join(l.home, "instructions.md"), filepath.Join(l.Env.Home, "AGENTS.md"), filepath.Join(l.Env.Home, ".agents", "AGENTS.md")} {
		stray.Quiet = filepath.Dir(stray.Path) != l.home
		kit.Misplace(l.Scan, stray)
	}
}
