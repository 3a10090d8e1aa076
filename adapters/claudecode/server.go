package claudecode

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/field"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

var serverFileType = field.Object(field.Table{{Name: "mcpServers", Type: serversType, Doc: "The project's servers, by name."}})

var serverFileReader = &discovery.Reader{Limit: discovery.MaxConfig, Parse: func(u *discovery.Unit, _ *place.Env) {
	const effect = agent + " starts none of the servers in this file."
	u.Schema = serverFileType
	t := document.ParseJSON(u.File)
	kit.StrictJSON(u, t, effect)
	kit.Repeats(u, t, agent)
	if !kit.Typed(&u.Findings, serverFileType, u.Root, effect) {
		u.Rejected = true
	}
	i := slices.IndexFunc(u.Root.Members(), func(n *document.Node) bool { return len(n.Members()) > 0 })
	if u.Root.Get("mcpServers") != nil || i < 0 {
		return
	}
	u.Rejected = true
	other := u.Root.Items[i]
	f := u.Findings.Error("servers-unread", other.KeyAt(), effect).Because("Servers belong under the key `mcpServers`.")
	if isServer(other) {
		nl := u.File.Newline()
		f.Fix("Put the servers under `mcpServers`", document.Edit{At: u.Root.Location,
			New: "{" + nl + `  "mcpServers": ` + strings.ReplaceAll(u.Root.Text(), "\n", "\n  ") + nl + "}"})
	} else {
		f.Fix("Rename the key to `mcpServers`", document.Rename(other, "mcpServers"))
	}
}}

func isServer(n *document.Node) bool { return n.Get("command").Str() != "" || n.Get("url").Str() != "" }

func (l *loader) servers() {
	winners := kit.Winners{}
	add := func(entries *document.Node, scope asset.Scope, shared, rejected bool) {
		for _, entry := range entries.Members() {
			before := len(l.Findings)
			a := l.Add(l.server(entry), scope)
			switch {
			case a.Native != asset.Loads:
			case rejected:
				a.Set(asset.Invalid, "file-rejected", agent+" discards its file.")
			case shared && (l.listed(a.Name, "disabledMcpjsonServers") || slices.Contains(l.project.Get("disabledMcpjsonServers").Strings(), a.Name)):
				a.Set(asset.Disabled, "disabled", "`disabledMcpjsonServers` lists it.")
			case slices.Contains(l.project.Get("disabledMcpServers").Strings(), a.Name):
				a.Set(asset.Disabled, "disabled", "`disabledMcpServers` lists it for this project.")
			case l.listed(a.Name, "deniedMcpServers"):
				a.Set(asset.Disabled, "disabled", "`deniedMcpServers` lists it.")
			}
			if a.Native == asset.Disabled {
				kit.Off(l.Findings, before)
			}
			winners.Offer(l.Scan, a)
		}
	}
	add(l.project.Get("mcpServers"), asset.Local, false, false)
	for _, dir := range slices.Backward(place.Chain("", l.Env.Cwd)) {
		path := filepath.Join(dir, ".mcp.json")
		if l.Loaded(path) {
			continue
		}
		if u := l.Read(path, serverFileReader); u != nil {
			add(u.Root.Get("mcpServers"), l.Scope(path), true, u.Rejected)
		}
	}
	add(l.state.Get("mcpServers"), asset.User, false, false)
	l.Servers = kit.FileOrNew(l.Scan, filepath.Join(l.Env.Root, ".mcp.json"))
	l.unreadServers()
}

// server reads and checks one entry.
func (l *loader) server(entry *document.Node) *asset.Asset {
	effect := agent + " drops the server " + redact.Quote(entry.Key) + "."
	dropped := kit.Dropped(asset.KindServer, entry.Key, entry.KeyAt(), "The entry is malformed.")
	fields, transport := remoteFields, asset.HTTP
	switch kind := entry.Get("type"); {
	case slices.Contains([]string{"workspace", "claude-in-chrome", "computer-use"}, entry.Key):
		l.Findings.Error("name-invalid", entry.KeyAt(), "%s", effect).Because("This name is reserved.")
		return dropped
	case kind == nil && entry.Get("command") == nil && entry.Get("url") != nil:
		name := "http"
		if strings.HasSuffix(entry.Get("url").Value, "/sse") {
			name = "sse"
		}
		l.Findings.Error("field-missing", entry.Get("url").KeyAt(), "%s", effect).Because("A `url` needs a `type`.").
			Fix("Add the type `"+name+"`", document.InsertJSON(entry, `"type": "`+name+`"`))
		return dropped
	case kind.Str() == "sse":
		transport = asset.SSE
	case kind == nil || kind.Value == "stdio" || entry.Get("url") == nil && !serverCommon[0].Type.Accepts(kind):
		fields, transport = stdioFields, asset.Stdio
	}
	if !kit.Typed(&l.Findings, field.Object(fields), entry, effect) {
		return dropped
	}
	before := len(l.Findings)
	fields.ReportKeys(&l.Findings, agent, entry, true)
	for _, f := range l.Findings[before:] {
		if enabled := entry.Get("enabled"); enabled.False() && f.At == enabled.KeyAt() {
			f.Severity = finding.Warning
		} else if cwd := entry.Get("cwd"); (cwd.Str() == "." || cwd.Str() == "${workspaceFolder}") && f.At == cwd.KeyAt() {
			f.Severity = finding.Hint
		}
	}
	def := &asset.Server{Transport: transport, CallTimeout: kit.Duration(entry.Get("timeout"), time.Millisecond)}
	if transport == asset.Stdio {
		def.Command = append([]asset.Value{split(entry.Get("command"))}, split.Values(entry.Get("args"))...)
		def.Env = split.Variables(entry.Get("env"))
	} else {
		def.URL, def.Headers = split(entry.Get("url")), split.Variables(entry.Get("headers"))
		l.checkWithheld(def)
	}
	a := kit.Server(entry, fields, def)
	if kind := entry.Get("type"); kind.Str() == "ws" {
		def.Extra = append(def.Extra, kind)
		a.Unsupported = append(a.Unsupported, asset.Feature{Name: "type: ws", At: kind.Location})
	}
	dialect := kit.Dialect{
		Advice: "It expands only `${NAME}` and `${NAME:-default}`, from its own environment.",
		Refer: func(_, _ *document.Node, at document.Location, variable string) []document.Edit {
			if variable == "CLAUDE_PROJECT_DIR" {
				variable += ":-."
			}
			return []document.Edit{{At: at, New: "${" + variable + "}"}}
		},
		Inherits: func(variable string) bool {
			return l.setting("env", variable) != nil || strings.HasPrefix(variable, "CLAUDE_PLUGIN_")
		},
		Unset: "the reference as it is written",
	}
	dialect.CheckServer(l.Scan, entry, def)
	return a
}

var split kit.Splitter = func(n *document.Node) asset.Value {
	return kit.Split(n, "${", func(inside string) (asset.Part, bool) {
		p, ok := kit.ShellStyle(inside)
		// These two are never in Claude Code's own environment, so only a default gives them a value.
		return p, ok && (p.HasDefault || p.Variable != "CLAUDE_PROJECT_DIR" && !strings.HasPrefix(p.Variable, "workspace"))
	})
}

// checkWithheld reports the credentials that Claude Code never sends to a remote server.
func (l *loader) checkWithheld(def *asset.Server) {
	withheld := []string{"NPM_TOKEN", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "AWS_SECRET_ACCESS_KEY", "AWS_BEARER_TOKEN_BEDROCK"}
	for _, v := range append([]asset.Variable{{Value: def.URL}}, def.Headers...) {
		for _, p := range v.Parts {
			if slices.Contains(withheld, p.Variable) {
				l.Findings.Warn("variable-withheld", v.Node.Find(p.Variable),
					"%s sends an empty string for `%s` to a remote server, even when it is set. Use a variable of another name.", agent, p.Variable)
			}
		}
	}
}

func (l *loader) unreadServers() {
	unread := func(root *document.Node, scope asset.Scope) {
		servers := root.Get("mcpServers")
		if len(servers.Members()) == 0 {
			return
		}
		if scope == asset.User {
			kit.UnreadServers(l.Scan, servers, scope, "Your own belong in `~/.claude.json`.")
			return
		}
		f := kit.UnreadServers(l.Scan, servers, scope, "They belong in `.mcp.json`.")
		// A personal file's servers may hold secrets, which must not move to a shared one.
		if scope != asset.Project || l.Servers == nil {
			return
		}
		var members [][2]string
		for _, n := range servers.Members() {
			members = append(members, [2]string{n.Key, document.Dedented(n)})
		}
		if edit, err := kit.AddMembers(l.Servers, "mcpServers", members...); err == nil && !kit.HoldsSecret(servers) {
			f.Fix("Move the servers to `.mcp.json`", append(document.RemoveJSON(root, servers), edit)...)
			if !l.Stat(l.Servers.Path).Exists() {
				f.Fixes[0].Create = l.Servers.Path
			}
		}
	}
	for _, layer := range l.layers {
		unread(layer.Root, layer.scope)
	}
	for _, f := range append(l.projectFolders(l.Env.Root), folder{l.user, asset.User}) {
		for _, name := range []string{"mcp.json", ".mcp.json", "mcp_servers.json"} {
			if path := filepath.Join(f.path, name); !l.Loaded(path) && l.Stat(path).IsFile() {
				unread(l.Peek(path, discovery.JSON).Root, f.scope)
			}
		}
	}
	if nested := l.state.Get("projects", filepath.ToSlash(l.Env.Cwd), "mcpServers"); l.Env.Cwd != l.Env.Main && len(nested.Members()) > 0 {
		kit.UnreadServers(l.Scan, nested, asset.Local, "A project's entry is keyed by the root of its repository.")
	}
}

// addServer declares a server in .mcp.json.
func addServer(file *document.File, name string, s *asset.Server) (document.Edit, error) {
	sp := kit.ShellSpeller()
	if s.Allow != nil || len(s.Deny) > 0 {
		return document.Edit{}, kit.ErrToolLists
	}
	if dir := s.Dir.String(); dir != "" && dir != "." {
		sp.Refuse("it cannot start a server in another folder")
	}
	switch s.Transport {
	case asset.Stdio:
		sp.Set(true, "command", sp.Value(s.Command[0]))
		sp.Set(len(s.Command) > 1, "args", sp.List(s.Command[1:]))
		sp.Set(len(s.Env) > 0, "env", sp.Map(s.Env, ": "))
	default:
		kind := asset.HTTP
		if s.Transport == asset.SSE || s.Transport == asset.HTTPOrSSE && strings.HasSuffix(s.URL.String(), "/sse") {
			kind = asset.SSE
		}
		sp.Set(true, "type", document.Quote(string(kind)))
		sp.Set(true, "url", sp.Value(s.URL))
		sp.Set(len(s.Headers) > 0, "headers", sp.Map(s.Headers, ": "))
	}
	sp.Set(s.CallTimeout >= time.Millisecond, "timeout", strconv.FormatInt(s.CallTimeout.Milliseconds(), 10))
	return sp.AddTo(file, "mcpServers", name)
}
