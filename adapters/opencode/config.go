package opencode

import (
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

var configReader = &discovery.Reader{Limit: discovery.MaxConfig, Parse: func(u *discovery.Unit, env *place.Env) {
	u.Schema = configType
	t := parseConfig(u, env)
	if kit.Parsed(u, t, "JSON", noStart) && u.Root == nil && u.File.Text != "" {
		u.Rejected = true
		u.Findings.Error("syntax-error", u.File.Top(), noStart).Because("The file has only white space or comments; it needs `{}`, or no bytes at all.")
	}
	kit.Repeats(u, t, agent)
	fillIn(u, env)
	if n := u.Root.Get("permissions"); n != nil {
		u.Rejected = true
		f := u.Findings.Error("setting-refused", n.KeyAt(), noStart).Because("`permissions` belongs to OpenCode 2; the key is `permission`.")
		if u.Root.Get("permission") == nil && permissionType.Accepts(n) {
			f.Fix("Rename the key to `permission`", document.Rename(n, "permission"))
		}
	}
	u.Rejected = !typed(&u.Findings, configType, u.Root, noStart) || u.Rejected
	u.Fatal = u.Rejected
	configType.Fields.ReportKeys(&u.Findings, agent, u.Root, true)
	u.Refs = fileReferences(u.File)
}}

// typed is kit.Typed, but for strings that are known only once they are filled in.
func typed(l *finding.List, t *field.Type, n *document.Node, effect string) bool {
	mismatches := slices.DeleteFunc(t.Check(n), func(m field.Mismatch) bool {
		return m.Missing == "" && m.Want.For(document.String).Kinds&document.String != 0 && !split(m.Node).IsLiteral()
	})
	for _, m := range mismatches {
		m.Report(l, finding.Error, "%s", effect)
	}
	return len(mismatches) == 0
}

func (l *loader) readConfig(path string, scope asset.Scope) {
	if l.Loaded(path) {
		return
	}
	if u := l.Read(path, configReader); u != nil {
		l.Present = true
		l.addConfig(u, scope)
	}
}

// addConfig lays one JSON file over what there is.
func (l *loader) addConfig(u *discovery.Unit, scope asset.Scope) {
	if u.Fatal {
		l.Block(u.File)
	}
	l.checkFiles(u)
	if !u.Root.Is(document.Map) {
		return
	}
	l.scopes[u.File], l.config = scope, document.Merge(l.config, u.Root)
	if scope == asset.User {
		l.own = document.Merge(l.own, u.Root)
	}
	l.instructions = append(l.instructions, u.Root.Get("instructions").Elements()...)
	l.plugins = append(l.plugins, u.Root.Get("plugin").Elements()...)
	for _, n := range u.Root.Get("agents").Members() {
		if u.Root.Get("agent", n.Key) == nil && l.translatable(asset.KindAgent, agentV2Type, n, scope) {
			l.agents.Add(translateAgent(n), scope)
		}
	}
	for _, n := range u.Root.Get("commands").Members() {
		if u.Root.Get("command", n.Key) == nil && l.translatable(asset.KindCommand, commandType, n, scope) {
			l.commands.Add(n, scope)
		}
	}
	for key, into := range map[string]*kit.Layered{"agent": &l.agents, "mode": &l.modes, "command": &l.commands} {
		for _, n := range u.Root.Get(key).Members() {
			into.Add(n, scope)
		}
	}
	l.addServers(u, scope)
	l.checkLayer(u, scope)
}

// translatable checks an entry under a key of OpenCode 2, where a fault costs only the entry.
func (l *loader) translatable(kind asset.Kind, t *field.Type, n *document.Node, scope asset.Scope) bool {
	if !typed(&l.Findings, t, n, agent+" drops the "+kind.Noun()+" "+redact.Quote(n.Key)+".") {
		l.Add(kit.Dropped(kind, n.Key, n.KeyAt(), "The entry is malformed."), scope)
		return false
	}
	t.Fields.ReportKeys(&l.Findings, agent, n, true)
	return true
}

func translateAgent(n *document.Node) *document.Node {
	out := *n
	out.Items = nil
	for _, m := range agentV2Type.Fields.Select(n, field.Behaviour, field.Display) {
		out.Items = append(out.Items, renamed(m, map[string]string{"system": "prompt", "disabled": "disable", "request": "options"}[m.Key]))
	}
	return &out
}

func renamed(n *document.Node, key string) *document.Node {
	if key == "" {
		return n
	}
	c := *n
	c.Key = key
	return &c
}

// checkLayer reports the settings of one file that do nothing.
func (l *loader) checkLayer(u *discovery.Unit, scope asset.Scope) {
	kit.UnreadHooks(l.Scan, u.Root.Get("hooks"), scope, "Its hooks are JavaScript plugins.")
	checkPermission(&l.Findings, u.Root)
	for _, provider := range u.Root.Get("provider").Members() {
		if key := provider.Get("options", "apiKey"); key != nil {
			dialect.CheckSecret(l.Scan, provider, key, true, kit.VariableName(provider.Key)+"_API_KEY")
		}
	}
	for _, formatter := range u.Root.Get("formatter").Members() {
		for _, n := range formatter.Get("extensions").Elements() {
			if n.Str() != "" && !strings.Contains(n.Value, ".") {
				l.Findings.Warn("pattern-never-matches", n.Location, "%s compares this with an ending that has its dot, so the formatter never runs for these files.", agent).
					Replace("Add the dot", document.Quote("."+n.Value))
			}
		}
	}
	for _, n := range u.Root.Get("lsp").Members() {
		if n.Get("extensions") == nil && !n.Get("disabled").True() && !slices.Contains(builtInLanguageServers, n.Key) {
			l.Findings.Error("field-missing", n.KeyAt(), "%s drops this entry.", agent).Because("A language server that is not built in needs `extensions`.")
		}
	}
	for _, key := range []string{"theme", "keybinds", "tui"} {
		if n := u.Root.Get(key); n != nil && l.Stat(filepath.Join(filepath.Dir(u.File.Path), "tui.json")).Exists() {
			l.Findings.Warn("field-ignored", n.KeyAt(), "%s ignores `%s` here, because there is a `tui.json` beside this file.", agent, key)
		}
	}
	for _, key := range []string{"lsp", "formatter", "theme", "keybinds"} {
		if n := u.Root.Get(key); n != nil && !n.False() {
			l.Unsupported = append(l.Unsupported, asset.Feature{Name: key, At: n.KeyAt()})
		}
	}
}

// checkConfig reports what only the merged configuration shows.
func (l *loader) checkConfig() {
	for _, n := range document.Merge(l.config.Get("reference"), l.config.Get("references")).Members() {
		if path := n.Str() + n.Get("path").Str(); n.Get("path") != nil || strings.IndexAny(path, "./~") == 0 {
			l.Add(&asset.Asset{Kind: asset.KindReference, Name: n.Key, At: n.KeyAt(), Extent: n.Extent().Span, Description: n.Get("description").Str(),
				Def: &asset.Reference{Path: l.Env.Expand(filepath.Dir(n.File.Path), path)}}, l.scopes[n.File])
		}
	}
	for _, f := range l.folders {
		u := l.Peek(filepath.Join(f.path, "config.json"), discovery.JSON)
		if u == nil || l.Loaded(u.File.Path) {
			continue
		}
		const why = "In this folder the file is called `opencode.json`."
		if servers := u.Root.Get("mcp"); len(servers.Members()) > 0 {
			kit.UnreadServers(l.Scan, servers, f.scope, why)
		} else if strings.Contains(u.Root.Get("$schema").Str(), "opencode.ai") {
			l.Findings.Warn("file-misplaced", u.File.Top(), "%s does not read this file. %s", agent, why)
		}
	}
}
