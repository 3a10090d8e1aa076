package native

import (
	"time"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/field"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

var serverType = field.Object(field.Table{
	{Name: "command", Type: field.Text, Doc: "The program of a local server."},
	{Name: "args", Type: field.Strings, Doc: "Its arguments."},
	{Name: "env", Type: field.StringMap, Doc: "Its variables. `${NAME}` and `${NAME:-default}` are expanded."},
	{Name: "cwd", Type: field.String, Doc: "Its folder."},
	{Name: "url", Type: field.Text, Doc: "The address of a remote server."},
	{Name: "type", Type: field.Enum("stdio", "http", "sse"), Doc: "Needed only for `sse`."},
	{Name: "headers", Type: field.StringMap, Doc: "Its headers, expanded as `env` is."},
	{Name: "enabled", Type: field.Bool, Doc: "With `false` it stays off."},
	{Name: "project", Type: field.Text, Doc: "The root of the only project that has it."},
	{Name: "enabled_tools", Type: field.Strings, Doc: "The only tools that are offered."},
	{Name: "disabled_tools", Type: field.Strings, Doc: "Tools that are not offered."},
	{Name: "startup_timeout_sec", Type: field.Positive, Doc: "The longest start."},
	{Name: "tool_timeout_sec", Type: field.Positive, Doc: "The longest tool call."},
})

var serversReader = config(field.Object(field.Table{{Name: "mcp_servers", Type: field.Lax(field.MapOf(serverType)), Doc: "Your servers, by name."}}), func(*discovery.Unit) {})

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
	for _, entry := range u.Root.Get("mcp_servers").Members() {
		if project := entry.Get("project").Str(); project == "" || s.Stat(s.Env.Expand(s.Env.Home, project)).Real == s.Env.Main {
			s.Add(server(s, entry), asset.User)
		}
	}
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
		Transport:    asset.HTTP,
		URL:          split(entry.Get("url")),
		Headers:      split.Variables(entry.Get("headers")),
		Dir:          split(entry.Get("cwd")),
		Env:          split.Variables(entry.Get("env")),
		Deny:         entry.Get("disabled_tools").Strings(),
		StartTimeout: kit.Duration(entry.Get("startup_timeout_sec"), time.Second),
		CallTimeout:  kit.Duration(entry.Get("tool_timeout_sec"), time.Second),
	}
	if local {
		def.Transport, def.Command = asset.Stdio, append([]asset.Value{split(entry.Get("command"))}, split.Values(entry.Get("args"))...)
	} else if entry.Get("type").Str() == "sse" {
		def.Transport = asset.SSE
	}
	if n := entry.Get("enabled_tools"); n != nil {
		def.Allow = append([]string{}, n.Strings()...)
	}
	serverType.Fields.ReportKeys(&s.Findings, title, entry, true)
	dialect.CheckServer(s, entry, def)
	a := kit.Server(entry, serverType.Fields, def)
	if entry.Get("enabled").False() {
		a.Set(asset.Disabled, "disabled", "`enabled` is false.")
	}
	return a
}

var handlerFields = field.Table{
	{Name: "type", Type: field.Enum("command"), Required: true, Doc: "Always `command`."},
	{Name: "command", Type: field.Text, Required: true, Doc: "A line for the shell."},
	{Name: "timeout", Type: field.Positive, Doc: "The longest run, in seconds."},
}

var hooksReader = config(field.Object(field.Table{{Name: "hooks", Doc: "Your hooks, by event.", Type: field.MapOf(field.ListOf(field.Object(field.Table{
	{Name: "matcher", Type: field.String, Doc: "Which tools it is for."},
	{Name: "hooks", Type: field.ListOf(field.Object(handlerFields)), Required: true, Doc: "The handlers."},
})))}}), func(u *discovery.Unit) {
	for _, event := range u.Root.Get("hooks").Members() {
		for _, group := range event.Elements() {
			for _, handler := range group.Get("hooks").Elements() {
				u.Assets = append(u.Assets, kit.Hook(event.Key, group, handler, handlerFields))
			}
		}
	}
})
