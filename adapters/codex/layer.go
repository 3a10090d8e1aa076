package codex

import (
	"path/filepath"
	"slices"
	"strings"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

// A layer is one folder of configuration, which need not have a config.toml.
type layer struct {
	dir   string
	scope asset.Scope
	trust discovery.Trust
	unit  *discovery.Unit // nil without a config.toml
	root  *document.Node  // the part of it that counts
}

func (y *layer) active() bool { return y.trust == discovery.Trusted }

// gate marks an asset of a layer that Codex does not use.
func (y *layer) gate(a *asset.Asset) {
	switch {
	case !a.Native.Live() || y.active():
	case y.trust == discovery.Distrusted:
		a.Set(asset.Disabled, "disabled", "The project is marked untrusted in "+agent+".")
	default:
		a.Set(asset.Untrusted, "agent-untrusted", agent+" skips it until the project is trusted there.")
	}
}

var configReader = &discovery.Reader{Limit: discovery.MaxConfig, Parse: func(u *discovery.Unit, _ *place.Env) {
	u.Schema = configType
	kit.Parsed(u, document.ParseTOML(u.File), "TOML", noStart)
	u.Fatal = u.Rejected
	reportKeys(u)
}}

func reportKeys(u *discovery.Unit) {
	known := document.Group(slices.DeleteFunc(slices.Clone(u.Root.Members()), func(n *document.Node) bool { return slices.Contains(foreignServerKeys, n.Key) }))
	configType.Fields.ReportKeys(&u.Findings, agent, known, true)
	// In TOML, a key below a header belongs to that table.
	for _, name := range []string{"shell_environment_policy", "sandbox_workspace_write", "history", "tui", "notice", "skills", "analytics", "feedback", "windows"} {
		for _, n := range u.Root.Get(name).Members() {
			reportSunk(u, n, name)
		}
	}
	for _, project := range u.Root.Get("projects").Members() {
		for _, n := range project.Members() {
			reportSunk(u, n, "projects")
		}
	}
}

func reportSunk(u *discovery.Unit, n *document.Node, table string) {
	if f := configType.Fields.Find(n.Key); f == nil || n.Is(document.Map) || !f.Type.Accepts(n) || f.Type == nil {
		return
	}
	f := u.Findings.Warn("field-ignored", n.KeyAt(), "This line comes after the header of `%s`, so it is a key of that table, where %s ignores it.", table, agent)
	line, top := n.Extent(), u.File.Top().Start
	if u.Root.Get(n.Key) == nil && strings.TrimSpace(u.File.Text[u.File.LineAt(line.Start).Start:line.Start]) == "" {
		line.End = u.File.LineAt(line.End).End
		if strings.HasPrefix(u.File.Top().Text(), "#:schema") {
			top = u.File.Top().End + len(u.File.Newline())
		}
		f.Fix("Move it to the top of the file", document.Edit{At: u.File.At(top, top), New: line.Text() + u.File.Newline()}, document.Delete(line))
	}
}

func (l *loader) readLayers() {
	if l.Env.Getenv("CODEX_HOME") != "" && !l.Stat(l.home).IsDir() {
		at := l.Whole(l.home)
		l.Findings.Error("file-missing", at, noStart).Because("`CODEX_HOME` names a folder that does not exist.")
		l.Block(at.File)
	}
	l.addLayer(filepath.Join(l.Env.Etc, "codex"), asset.User, discovery.Trusted)
	l.addLayer(l.home, asset.User, discovery.Trusted)
	l.own = l.config
	l.dirs = place.Chain(l.projectRoot(), l.Env.Cwd)
	for _, dir := range l.dirs {
		if folder := filepath.Join(dir, ".codex"); l.Stat(folder).IsDir() && l.Stat(folder).Real != l.Stat(l.home).Real {
			l.addLayer(folder, l.Scope(folder), l.trustOf(dir))
		}
	}
	l.Trust = l.trustOf(l.Env.Cwd)
}

func (l *loader) addLayer(dir string, scope asset.Scope, trust discovery.Trust) {
	y := &layer{dir: dir, scope: scope, trust: trust, unit: l.Read(filepath.Join(dir, "config.toml"), configReader)}
	l.layers = append(l.layers, y)
	if y.unit == nil {
		return
	}
	if y.root = y.unit.Root; scope != asset.User {
		l.dropUserOnly(y)
	}
	if y.active() {
		l.config = document.Merge(l.config, y.root)
		if y.unit.Fatal {
			l.Block(y.unit.File)
		}
	}
}

func (l *loader) dropUserOnly(y *layer) {
	for _, keys := range userOnly {
		n := y.root.Get(keys...)
		if n == nil {
			continue
		}
		f := l.Findings.Warn("user-only-setting", n.KeyAt(), "%s ignores %s in a project's file. Only the user's own `config.toml` can set it.", agent, redact.Quote(strings.Join(keys, ".")))
		if kit.Dotfiles(l.Scan) {
			f.Severity = finding.Hint
		}
		parent := y.root.Get(keys[:len(keys)-1]...).Without(func(m *document.Node) bool { return m == n })
		if len(keys) == 1 {
			y.root = parent
			continue
		}
		y.root = y.root.Without(func(m *document.Node) bool { return m.Key == keys[0] })
		y.root.Items = append(y.root.Items, parent)
	}
}

// projectRoot returns the nearest folder with a marker, or the workspace folder.
func (l *loader) projectRoot() string {
	markers := []string{".git"}
	if n := l.own.Get("project_root_markers"); n != nil {
		markers = n.Strings()
	}
	for _, dir := range slices.Backward(place.Chain("", l.Env.Cwd)) {
		if slices.ContainsFunc(markers, func(name string) bool { return l.Stat(filepath.Join(dir, name)).Exists() }) {
			return dir
		}
	}
	return l.Env.Cwd
}

// trustOf returns the user's decision on a folder of the project. Keys are compared as text.
func (l *loader) trustOf(dir string) discovery.Trust {
	for _, key := range []string{dir, l.dirs[0], l.Env.Main} {
		switch l.own.Get("projects", key, "trust_level").Str() {
		case "trusted":
			return discovery.Trusted
		case "untrusted":
			return discovery.Distrusted
		}
	}
	return discovery.Undecided
}

// reportUntrusted says once for each layer that Codex leaves it out.
func (l *loader) reportUntrusted() {
	for _, y := range l.layers {
		if y.active() {
			continue
		}
		i := slices.IndexFunc(l.Units, func(u *discovery.Unit) bool {
			return place.Within(y.dir, u.File.Path) && !strings.HasSuffix(u.File.Path, ".md")
		})
		if i >= 0 {
			l.Findings.Inform("agent-untrusted", l.Units[i].File.Top(), "%s skips the settings, servers, roles and hooks in %s, because the project is not trusted there.", agent, l.Quote(y.dir))
		}
	}
}
