package native

import (
	"time"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/field"
	"obf-sidecar/workspace/own"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

var serverType = field.Object(field.Table{
	{Name: "command", Type: field.Text, Doc: "The program of a local server."},
	{Name: "args", Type: field.Strings, Doc: "Its arguments."},
	{Name: "env", Type: field.StringMap, Doc: "Its variables. `${NAME}` and `${NAME:-default}` are expanded."},
	{Name: "cwd", Type: field.String, Doc: "Its folder."},
	{Name: "url", Type: field.Text, Doc: "The address of a remote server."},
	{Name: "type", Type: field.Enum("stdio", "http", "sse", "http-or-sse"), Doc: "With a `url` it is `http`, unless it says otherwise."},
	{Name: "headers", Type: field.StringMap, Doc: "Its headers, expanded as `env` is."},
	{Name: "enabled", Type: field.Bool, Doc: "With `false` it stays off."},
	{Name: "autoStart", Type: field.Bool, Doc: "With `true` it starts when tools are listed, and not at its first call."},
	originField,
	{Name: "project", Type: field.Text, Doc: "The root of the only project that has it."},
	{Name: "enabled_tools", Type: field.Strings, Doc: "The only tools that are offered."},
	{Name: "disabled_tools", Type: field.Strings, Doc: "Tools that are not offered."},
	{Name: "startup_timeout_sec", Type: field.Positive, Doc: "The longest start."},
	{Name: "catalog_timeout_sec", Type: field.Positive, Doc: "The longest listing of its tools."},
	{Name: "tool_timeout_sec", Type: field.Positive, Doc: "The longest tool call."},
})

var serversReader = config(field.Object(field.Table{{Name: own.ServersKey, Type: field.Lax(field.MapOf(serverType)), Doc: "Your servers, by name."}}), func(*discovery.Unit) {})

// config returns the reader of a JSON file that may have comments.
func config(t *field.Type, then func(*discovery.Unit)) *discovery.Reader {
	return &discovery.Reader{Limit: discovery.MaxConfig, Parse: func(u *discovery.Unit, _ *place.Env) {
		const effect = title + " uses nothing in this file."
		tree := document.ParseJSON(u.File)
		if u.Schema = t; kit.Parsed(u, tree, "JSON", effect) && !kit.Typed(&u.Findings, t, u.Root, effect) {
			u.Rejected = true
		}
		kit.Repeats(u, tree, title)
		if t.Fields.ReportKeys(&u.Findings, title, u.Root, true); !u.Rejected {
			then(u)
		}
	}}
}

var split kit.Splitter = func(n *document.Node) asset.Value { return kit.Split(n, "${", kit.ShellStyle) }

var dialect = &kit.Dialect{
	Advice: "It expands only `${NAME}` and `${NAME:-default}`.",
	Refer: func(_, _ *document.Node, at document.Location, variable string) []document.Edit {
		return []document.Edit{{At: at, New: "${" + variable + "}"}}
	},
	Unset: "no start",
}

func servers(s *discovery.Scan, path string) {
	u := s.Read(path, serversReader)
	if u == nil {
		return
	}
	for _, entry := range u.Root.Get(own.ServersKey).Members() {
		if project := entry.Get("project").Str(); project == "" || s.Stat(s.Env.Expand(s.Env.Home, project)).Real == s.Env.Main {
			s.Add(server(s, entry), scopeOf(project)).Origin = asset.OriginOf(entry.Get(own.OriginKey))
		}
	}
}

// scopeOf returns the scope of an entry that is for one project, or with "" for all.
func scopeOf(project string) asset.Scope {
	if project == "" {
		return asset.User
	}
	return asset.Local
}

func server(s *discovery.Scan, entry *document.Node) *asset.Asset {
	effect := title + " drops the server " + redact.Quote(entry.Key) + "."
	sound, local := kit.Typed(&s.Findings, serverType, entry, effect), entry.Get("command") != nil
	if sound && local == (entry.Get("url") != nil) {
		sound = false
		s.Findings.Error("field-missing", entry.KeyAt(), "%s", effect).Because("A server has either a `command` or a `url`.")
	}
	if !sound {
		return kit.Dropped(asset.KindServer, entry.Key, entry.KeyAt(), "The entry is malformed.")
	}
	def := &asset.Server{
		Transport:      asset.HTTP,
		URL:            split(entry.Get("url")),
		Headers:        split.Variables(entry.Get("headers")),
		Dir:            split(entry.Get("cwd")),
		Env:            split.Variables(entry.Get("env")),
		Deny:           entry.Get("disabled_tools").Strings(),
		StartTimeout:   kit.Duration(entry.Get("startup_timeout_sec"), time.Second),
		CatalogTimeout: kit.Duration(entry.Get("catalog_timeout_sec"), time.Second),
		Eager:          entry.Get("autoStart").True(),
		CallTimeout:    kit.Duration(entry.Get("tool_timeout_sec"), time.Second),
	}
	if local {
		def.Transport, def.Command = asset.Stdio, append([]asset.Value{split(entry.Get("command"))}, split.Values(entry.Get("args"))...)
	} else if transport := asset.Transport(entry.Get("type").Str()); transport == asset.SSE || transport == asset.HTTPOrSSE {
		def.Transport = transport
	}
	if n := entry.Get("enabled_tools"); n != nil {
		def.Allow = append([]string{}, n.Strings()...)
	}
	serverType.Fields.ReportKeys(&s.Findings, title, entry, true)
	dialect.CheckServer(s, entry, def)
	a := kit.Server(entry, serverType.Fields, def)
	if off := entry.Get("enabled"); off.False() {
		if a.Set(asset.Disabled, "disabled", "`enabled` is false."); entry.Get(own.OriginKey) != nil {
			s.Findings.Inform("switched-off", off.KeyAt(), "This imported server is off. Once it is enabled and approved, it takes the place of its original.").
				Fix("Enable the server "+redact.Quote(entry.Key), document.Edit{At: off.Location, New: "true"})
		}
	}
	return a
}
