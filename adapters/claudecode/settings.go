package claudecode

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/field"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

// A layer is one settings file.
type layer struct {
	*discovery.Unit
	scope asset.Scope
}

var stateReader = &discovery.Reader{Limit: discovery.MaxState, Parse: func(u *discovery.Unit, env *place.Env) {
	key := filepath.ToSlash(env.Main)
	paths := [][]string{{"mcpServers"}, {"hooks"}, {"projects", filepath.ToSlash(env.Cwd), "mcpServers"}}
	for _, name := range []string{"mcpServers", "disabledMcpServers", "disabledMcpjsonServers", "hasTrustDialogAccepted", "hasClaudeMdExternalIncludesApproved"} {
		paths = append(paths, []string{"projects", key, name})
	}
	u.Schema = field.Object(field.Table{{Name: "mcpServers", Type: serversType, Doc: "Your servers, for all projects."}})
	kit.StrictJSON(u, document.PickJSON(u.File, paths...), agent+" does not start.")
	u.Fatal = u.Rejected
}}

func (l *loader) readState() {
	u := l.Read(stateFile(l.Env), stateReader)
	if u == nil {
		return
	}
	if u.Fatal {
		l.Block(u.File)
	}
	l.state, l.project = u.Root, u.Root.Get("projects", filepath.ToSlash(l.Env.Main))
	if l.project.Get("hasTrustDialogAccepted").True() {
		l.Trust = discovery.Trusted
	}
}

var settingsReader = &discovery.Reader{Limit: discovery.MaxConfig, Drops: 2 << 20, Parse: func(u *discovery.Unit, _ *place.Env) {
	u.Schema = settingsType
	t := document.ParseJSON(u.File)
	effect := discardsAll(t.Root)
	kit.StrictJSON(u, t, effect)
	if u.Root == nil {
		return
	}
	kit.Repeats(u, t, agent)
	if !kit.Typed(&u.Findings, settingsType, u.Root, effect) {
		u.Rejected = true
	}
	settingsType.Fields.ReportKeys(&u.Findings, agent, u.Root, false)
	permissionFields.ReportKeys(&u.Findings, agent, u.Root.Get("permissions"), false)
	for _, n := range u.Root.Members() {
		if guards(n.Key) && len(n.Items) > 0 {
			u.Rejected = true
			u.Findings.Error("hooks-unread", n.KeyAt(), "%s", effect).Because("`%s` belongs under `hooks`.", n.Key)
		} else if events.Find(n.Key) != nil && n.Is(document.List) {
			u.Findings.Warn("hooks-unread", n.KeyAt(), "%s reads `%s` only under `hooks`, so this hook never runs.", agent, n.Key)
		}
	}
	if !parseHooks(u, u.Root.Get("hooks"), effect) {
		u.Rejected = true
	}
}}

// discardsAll words the loss of a settings file, with what goes down with it.
func discardsAll(root *document.Node) string {
	var lost []string
	count := func(n int, what string) {
		if n == 1 {
			lost = append(lost, "1 "+what)
		} else if n > 1 {
			lost = append(lost, fmt.Sprintf("%d %ss", n, what))
		}
	}
	handlers := 0
	for _, event := range root.Get("hooks").Members() {
		for _, group := range event.Elements() {
			handlers += len(group.Get("hooks").Elements())
		}
	}
	count(handlers, "hook")
	count(len(root.Get("permissions", "deny").Elements()), "deny rule")
	if lost == nil {
		return agent + " discards the whole file."
	}
	return agent + " discards the whole file, with its " + strings.Join(lost, " and ") + "."
}

func (l *loader) readSettings() {
	add := func(path string, scope asset.Scope) {
		if l.Loaded(path) {
			return
		}
		if u := l.Read(path, settingsReader); u != nil {
			l.layers = append(l.layers, layer{u, scope})
		}
	}
	add(filepath.Join(l.user, "settings.json"), asset.User)
	add(filepath.Join(l.Env.Cwd, ".claude", "settings.json"), asset.Project)
	add(filepath.Join(l.Env.Root, ".claude", "settings.local.json"), asset.Local)
	add(filepath.Join(l.Env.Cwd, ".claude", "settings.local.json"), asset.Local)
}

// values returns what each layer in force has under the keys, lowest first.
func (l *loader) values(keys ...string) []*document.Node {
	var found []*document.Node
	for _, layer := range l.layers {
		if n := layer.Root.Get(keys...); n != nil && !layer.Rejected {
			found = append(found, n)
		}
	}
	return found
}

// setting returns the value of the highest layer that has one.
func (l *loader) setting(keys ...string) *document.Node {
	if found := l.values(keys...); len(found) > 0 {
		return found[len(found)-1]
	}
	return nil
}

// listed reports whether a list under the keys holds name, in any layer.
func (l *loader) listed(name string, keys ...string) bool {
	return slices.ContainsFunc(l.values(keys...), func(list *document.Node) bool {
		return slices.ContainsFunc(list.Items, func(n *document.Node) bool { return n.Value == name || n.Get("serverName").Str() == name })
	})
}

func (l *loader) checkSettings() {
	for _, layer := range l.layers {
		l.checkPermissions(layer)
		l.checkVariables(layer)
		l.checkStyle(layer.Root.Get("outputStyle"))
		for _, pattern := range layer.Root.Get("claudeMdExcludes").Elements() {
			if p := pattern.Str(); p != "" && !strings.HasPrefix(p, "**") && !filepath.IsAbs(p) && p[0] != '/' && p[0] != '{' {
				f := l.Findings.Warn("pattern-never-matches", pattern.Location, "%s compares this pattern with absolute paths, so it excludes nothing.", agent)
				if p[0] != '~' {
					f.Replace("Put `**/` in front", document.Quote("**/"+strings.TrimPrefix(p, "./")))
				}
			}
		}
		if layer.scope != asset.User {
			l.checkUserOnly(layer)
		}
	}
	if u := l.Peek(filepath.Join(l.Env.Root, ".claudeignore"), discovery.Text); u != nil && !u.File.Blank() {
		l.Findings.Warn("file-misplaced", u.File.Top(), "%s has no ignore file, and reads these paths all the same. Deny `Read(path)` under `permissions` in the settings.", agent)
	}
}

// checkUserOnly reports what only the user's own settings can set.
func (l *loader) checkUserOnly(layer layer) {
	var ignored []*document.Node
	for _, keys := range userOnly {
		ignored = append(ignored, layer.Root.Get(keys...))
	}
	if mode := layer.Root.Get("permissions", "defaultMode"); mode.Str() == "auto" || mode.Str() == "bypassPermissions" {
		ignored = append(ignored, mode)
	}
	for _, n := range layer.Root.Get("env").Members() {
		if slices.Contains(userOnlyVariables, n.Key) && n.Value != "none" && n.Value != "0" {
			ignored = append(ignored, n)
		}
	}
	for _, n := range ignored {
		if n == nil {
			continue
		}
		f := l.Findings.Warn("user-only-setting", n.KeyAt(), "%s ignores this %s in a project's settings. Only the user's own settings can set it.", agent, redact.Quote(n.Key))
		if kit.Dotfiles(l.Scan) {
			f.Severity = finding.Hint
		}
	}
}

func (l *loader) checkVariables(layer layer) {
	for _, n := range layer.Root.Get("env").Members() {
		(&kit.Dialect{}).CheckSecret(l.Scan, nil, n, redact.SecretName(n.Key), "")
		text := kit.Reference(n.Str())
		if text == "" {
			continue
		}
		f := l.Findings.Warn("variable-literal", n.Find(text), "%s expands nothing in `env`, so %s gets that very text.", agent, redact.Quote(n.Key))
		if n.Key == "PATH" {
			f.Message += " The inherited path is lost."
		}
	}
}

func (l *loader) checkStyle(n *document.Node) {
	name := n.Str()
	known := func(style string) bool { return strings.EqualFold(style, name) }
	if name == "" || strings.Contains(name, ":") || slices.ContainsFunc(outputStyles, known) {
		return
	}
	for _, f := range append(l.projectFolders(l.top()), folder{path: l.user}) {
		for _, found := range l.Find(filepath.Join(f.path, "output-styles"), markdownFiles) {
			if known(strings.TrimSuffix(filepath.Base(found.Path), ".md")) || known(kit.Head(l.Scan, found.Path).Get("name").Str()) {
				return
			}
		}
	}
	f := l.Findings.Warn("reference-unknown", n.Location, "%s has no output style %s, so it uses the default one.", agent, redact.Quote(name))
	if near, _ := field.Nearest(name, outputStyles); near != "" {
		f.Replace("Change it to `"+near+"`", document.Quote(near))
	}
}
