package codex

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/shell"
)

var foreignServerKeys = []string{"mcpServers", "mcp", "mcp-servers", "servers"}

// serverFaults adds what makes Codex refuse a merged entry.
func serverFaults(found *finding.List, entry *document.Node, effect string) {
	if !entry.Is(document.Map) || !kit.Typed(found, serverType, entry, effect) {
		return
	}
	name := redact.Quote(entry.Key)
	command, url, other := entry.Get("command"), entry.Get("url"), stdioFields
	switch {
	case command == nil && url == nil:
		found.Error("transport-invalid", entry.KeyAt(), "%s", effect).Because("No layer gives the server %s a `command` or a `url`, which even one that is switched off needs.", name)
		return
	case command != nil && url != nil:
		f := found.Error("transport-invalid", entry.KeyAt(), "%s", effect).Because("The server %s has both `command` and `url`.", name)
		for _, n := range []*document.Node{command, url} {
			if n.File != entry.File {
				f.See(n.KeyAt(), "This layer adds to it.").Message += " Layers merge field by field, and `" + n.Key + "` comes from a lower one."
			}
		}
		return
	case command != nil:
		other = httpFields
	}
	for _, n := range entry.Members() {
		if other.Find(n.Key) != nil {
			found.Error("transport-invalid", n.KeyAt(), "%s", effect).Because("`%s` is only for a server with a `%s`.", n.Key, other[0].Name)
		}
	}
	if n := entry.Get("bearer_token"); n != nil {
		found.Error("setting-refused", n.KeyAt(), "%s", effect).Because("A token cannot stand in the file; name its variable in `bearer_token_env_var`.")
	}
	if n := entry.Get("http_headers_helper_env_vars"); n != nil && url != nil && !filepath.IsAbs(entry.Get("http_headers_helper").Str()) {
		found.Error("transport-invalid", n.KeyAt(), "%s", effect).Because("These variables need an `http_headers_helper` with an absolute path.")
	}
}

func (l *loader) servers() {
	var active, all kit.Layered
	gates := map[string]*layer{}
	for _, y := range l.layers {
		for _, entry := range y.root.Get("mcp_servers").Members() {
			if all.Add(entry, y.scope); y.active() {
				active.Add(entry, y.scope)
			} else {
				gates[entry.Key] = y
			}
		}
	}
	for _, name := range all.Names {
		if parts := active.Parts[name]; parts != nil {
			kit.AddMerged(l.Scan, l.server(kit.Merged(parts)), parts, "command", "url")
		}
		if y := gates[name]; y != nil {
			a := l.server(kit.Merged(all.Parts[name]))
			y.gate(a)
			kit.AddMerged(l.Scan, a, all.Parts[name])
		}
	}
	l.Servers = kit.FileOrNew(l.Scan, filepath.Join(l.Env.Root, ".codex", "config.toml"))
	for _, y := range l.layers {
		for _, key := range foreignServerKeys {
			servers := y.root.Get(key)
			if len(servers.Members()) == 0 {
				continue
			}
			f := kit.UnreadServers(l.Scan, servers, y.scope, "The key is `mcp_servers`.")
			if edits := renameTable(servers, "mcp_servers"); y.root.Get("mcp_servers") == nil && edits != nil {
				f.Fix("Rename the key to `mcp_servers`", edits...)
			}
		}
	}
	kit.ForeignServers(l.Scan, "It looks under `[mcp_servers]` in `.codex/config.toml`.")
}

// server reads and checks one merged entry.
func (l *loader) server(entry *document.Node) *asset.Asset {
	var faults finding.List
	if serverFaults(&faults, entry, ""); len(faults) > 0 || !entry.Is(document.Map) {
		return kit.Dropped(asset.KindServer, entry.Key, entry.KeyAt(), "The entry is malformed.")
	}
	def := definition(entry)
	a := kit.Server(entry, serverType.Fields, def)
	a.Native = asset.Loads
	before := len(l.Findings)
	serverType.Fields.ReportKeys(&l.Findings, agent, entry, true)
	dialect.CheckServer(l.Scan, entry, def)
	l.checkInherited(def)
	if dir := def.Dir.String(); dir != "" && !filepath.IsAbs(dir) && !strings.ContainsAny(dir[:1], "~$") {
		l.Findings.Inform("path-relative", def.Dir.Node.Location, "%s takes this folder from where it starts, not from this file, so it changes when %s starts in a subfolder.", agent, agent)
	}
	if enabled := entry.Get("enabled"); enabled.False() {
		a.Set(asset.Disabled, "disabled", "`enabled = false` is set in "+l.Quote(enabled.File.Path)+".")
		kit.Off(l.Findings, before)
		if enabled.File != entry.File {
			l.Findings.Inform("switched-off", entry.KeyAt(), "%s keeps this server off, because %s sets `enabled = false` and layers merge.", agent, l.Quote(enabled.File.Path)).See(enabled.KeyAt(), "Switched off here.")
		}
	} else if !validName(entry.Key) {
		a.Set(asset.Invalid, "name-invalid", "Its name has a character that "+agent+" refuses.")
		l.Findings.Error("name-invalid", entry.KeyAt(), "%s does not start this server.", agent).Because("A server's name can hold only ASCII letters, digits and `_:@/.-`.")
	}
	return a
}

func validName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool { return !kit.WordRune(r) && !strings.ContainsRune(":@/.-", r) })
}

func definition(entry *document.Node) *asset.Server {
	literal := kit.Splitter(asset.Literal)
	reference := func(n *document.Node, prefix ...asset.Part) asset.Value {
		return asset.Value{Parts: append(prefix, asset.Part{Variable: n.Str()}), Node: n}
	}
	def := &asset.Server{
		Transport:    asset.HTTP,
		URL:          literal(entry.Get("url")),
		Dir:          literal(entry.Get("cwd")),
		Env:          literal.Variables(entry.Get("env")),
		Headers:      literal.Variables(entry.Get("http_headers")),
		Deny:         entry.Get("disabled_tools").Strings(),
		StartTimeout: kit.Duration(entry.Get("startup_timeout_ms"), time.Millisecond),
		CallTimeout:  kit.Duration(entry.Get("tool_timeout_sec"), time.Second),
	}
	if command := entry.Get("command"); command != nil {
		def.Transport, def.Command = asset.Stdio, append([]asset.Value{literal(command)}, literal.Values(entry.Get("args"))...)
	}
	if n := entry.Get("startup_timeout_sec"); n != nil {
		def.StartTimeout = kit.Duration(n, time.Second)
	}
	if n := entry.Get("enabled_tools"); n != nil {
		def.Allow = append([]string{}, n.Strings()...)
	}
	for _, n := range entry.Get("env_vars").Elements() {
		if n.Is(document.Map) {
			n = n.Get("name")
		}
		if entry.Get("env", n.Value) == nil {
			def.Env = append(def.Env, asset.Variable{Name: n.Value, Value: reference(n)})
		}
	}
	for _, n := range entry.Get("env_http_headers").Members() {
		def.Headers = append(def.Headers, asset.Variable{Name: n.Key, Value: reference(n)})
	}
	if n := entry.Get("bearer_token_env_var"); n != nil {
		def.Headers = append(def.Headers, asset.Variable{Name: "Authorization", Value: reference(n, asset.Part{Text: "Bearer "})})
	}
	return def
}

var dialect = &kit.Dialect{
	Advice: "It expands nothing; `env_vars`, `bearer_token_env_var` and `env_http_headers` pass variables on.",
	Refer:  refer,
	Unset:  "nothing in its place",
}

// checkInherited reports a variable that the command asks for, and that Codex does not hand down.
func (l *loader) checkInherited(def *asset.Server) {
	words := def.Words()
	report := func(n *document.Node, name string) {
		given := slices.Contains([]string{"HOME", "PATH", "SHELL", "USER", "LOGNAME", "LANG", "TERM", "TMPDIR", "TZ", "PWD", "UID", "RANDOM", "OSTYPE"}, name)
		if kit.Identifier(name) && !given && !slices.ContainsFunc(def.Env, func(v asset.Variable) bool { return v.Name == name }) {
			l.Findings.Warn("variable-withheld", n.Find(name), "%s gives a server only a few variables, so %s is empty there unless `env_vars` lists it.", agent, redact.Quote(name))
		}
	}
	for i := 1; i < len(words); i++ {
		switch flag := words[i-1]; {
		case (flag == "-e" || flag == "--env") && (words[0] == "docker" || words[0] == "podman"):
			report(def.Command[i].Node, words[i])
		case flag == "-c" && strings.HasSuffix(words[0], "sh") && !strings.Contains(words[i], "source ") && !strings.Contains(words[i], ". "):
			if script, err := shell.Parse(words[i], nil); err == nil {
				for _, name := range script.Reads {
					report(def.Command[i].Node, name)
				}
			}
		}
	}
}
