package opencode

import (
	"encoding/hex"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/field"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/redact"
)

var dialect = &kit.Dialect{
	Advice: "It expands only `{env:NAME}` and `{file:PATH}`.",
	Refer: func(_, _ *document.Node, at document.Location, variable string) []document.Edit {
		return []document.Edit{{At: at, New: "{env:" + variable + "}"}}
	},
	Unset: "an empty string",
}

func fieldsOf(entry *document.Node) field.Table {
	if kind := entry.Get("type").Str(); kind == "remote" || kind != "local" && entry.Get("url") != nil {
		return remoteFields
	}
	return localFields
}

// addServers takes the entries of one file, each of which is judged before any merging.
func (l *loader) addServers(u *discovery.Unit, scope asset.Scope) {
	mcp := u.Root.Get("mcp")
	for _, entry := range mcp.Members() {
		isServer := entry.Get("type").Is(document.String) || entry.Get("enabled").Is(document.Bool)
		switch {
		case entry.Key == "timeout" && entry.Is(document.Map) && !isServer:
		case entry.Key != "servers" || isServer || !entry.Is(document.Map):
			l.addEntry(entry, scope, true)
		default:
			for _, n := range entry.Members() {
				if mcp.Get(n.Key) == nil {
					l.addEntry(n, scope, false)
				}
			}
		}
	}
	if servers := u.Root.Get("mcpServers"); len(servers.Members()) > 0 {
		kit.UnreadServers(l.Scan, servers, scope, "The key is `mcp`, and its entries have a shape of their own.")
	}
}

func (l *loader) addEntry(entry *document.Node, scope asset.Scope, strict bool) {
	enabled, disabled := entry.Get("enabled"), entry.Get("disabled")
	effect := agent + " drops the server " + redact.Quote(entry.Key) + "."
	if strict = strict && !enabled.Is(document.Bool); strict {
		effect = noStart
	}
	var faults finding.List
	fields := fieldsOf(entry)
	if !typed(&faults, field.Object(fields), entry, effect) {
		if len(entry.Items) > 1 || !enabled.Is(document.Bool) {
			l.reportEntry(entry, faults, enabled.False())
			l.Add(kit.Dropped(asset.KindServer, entry.Key, entry.KeyAt(), "The entry is malformed."), scope)
		}
		if strict {
			l.Block(entry.File)
		} else if enabled.Is(document.Bool) {
			l.servers.Add(entry.Without(func(n *document.Node) bool { return n != enabled }), scope)
		}
		return
	}
	before := len(l.Findings)
	if fields.ReportKeys(&l.Findings, agent, entry, true); enabled.False() {
		kit.Off(l.Findings, before)
	}
	entry = entry.Without(func(n *document.Node) bool { return n == disabled })
	switch {
	case !disabled.Is(document.Bool) || enabled != nil:
	case !entry.Get("timeout").Is(document.Number):
		flag := renamed(disabled, "enabled")
		flag.Value, entry.Items = strconv.FormatBool(disabled.False()), append(entry.Items, flag)
	case disabled.True():
		l.Findings.Warn("field-ignored", disabled.KeyAt(), "%s ignores `disabled` beside a numeric `timeout`, so the server starts.", agent).
			Fix("Write it as `\"enabled\": false`", document.Edit{At: disabled.Extent(), New: `"enabled": false`})
	}
	l.servers.Add(entry, scope)
}

// reportEntry reports a malformed entry once, and offers to rewrite one that has Claude Code's shape.
func (l *loader) reportEntry(entry *document.Node, faults finding.List, off bool) {
	f := faults[0]
	if off {
		f.Severity = finding.Hint
	}
	l.Findings = append(l.Findings, f)
	kind, command, args := entry.Get("type"), entry.Get("command"), entry.Get("args")
	want := "local"
	if entry.Get("url") != nil {
		want = "remote"
	}
	var edits []document.Edit
	if kind == nil && entry.Is(document.Map) {
		edits = append(edits, document.InsertJSON(entry, `"type": "`+want+`"`))
	} else if kind != nil && kind.Value != want {
		edits = append(edits, document.Edit{At: kind.Location, New: document.Quote(want)})
	}
	if command.Is(document.String) && (args != nil || !slices.Contains([]rune(command.Value), ' ')) {
		list := command.Text()
		for _, n := range args.Elements() {
			list += ", " + n.Text()
		}
		if edits = append(edits, document.Edit{At: command.Location, New: "[" + list + "]"}); args != nil {
			edits = append(edits, document.RemoveJSON(entry, args)...)
		}
	}
	if env := entry.Get("env"); env != nil && entry.Get("environment") == nil {
		edits = append(edits, document.Rename(env, "environment"))
	}
	if after := document.ParseJSON(document.NewFile("", "", document.Apply(entry.File.Text[:entry.End], edits)[entry.Start:])).Root; after != nil && field.Object(fieldsOf(after)).Accepts(after) {
		f.Fixes = []finding.Fix{{Title: "Rewrite the entry in " + agent + "'s shape", Edits: edits}}
	}
}

func (l *loader) listServers() {
	for _, name := range l.servers.Names {
		parts := l.servers.Parts[name]
		entry := kit.Merged(parts)
		if entry.Get("type") == nil {
			continue // a switch for a server that this machine lacks
		}
		before := len(l.Findings)
		a := l.server(entry)
		if off := entry.Get("enabled"); off.False() {
			a.Set(asset.Disabled, "disabled", "It is switched off in "+l.Quote(off.File.Path)+".")
			kit.Off(l.Findings, before)
			l.reportInherited(off, entry)
		}
		kit.AddMerged(l.Scan, a, parts, "command", "url")
	}
	l.Servers = kit.FileOrNew(l.Scan, filepath.Join(l.Env.Root, configNames[0]))
	for _, name := range []string{".opencode/opencode.jsonc", ".opencode/opencode.json", "opencode.jsonc", "opencode.json"} {
		if path := filepath.Join(l.Env.Root, name); l.Stat(path).Exists() {
			l.Servers = kit.FileOrNew(l.Scan, path)
		}
	}
	kit.ForeignServers(l.Scan, "It looks under `mcp` in `opencode.json`.")
}

func (l *loader) server(entry *document.Node) *asset.Asset {
	fields, timeout := fieldsOf(entry), entry.Get("timeout")
	def := &asset.Server{
		StartTimeout:   max(kit.Duration(timeout, time.Millisecond), kit.Duration(timeout.Get("startup"), time.Millisecond)),
		CatalogTimeout: kit.Duration(timeout.Get("catalog"), time.Millisecond),
		CallTimeout:    kit.Duration(timeout.Get("execution"), time.Millisecond),
	}
	other := localFields
	if fields.Find("url") != nil {
		def.Transport, def.URL, def.Headers = asset.HTTPOrSSE, split(entry.Get("url")), split.Variables(entry.Get("headers"))
	} else {
		def.Transport, def.Command, def.Dir = asset.Stdio, split.Values(entry.Get("command")), split(entry.Get("cwd"))
		def.Env, other = split.Variables(entry.Get("environment")), remoteFields
	}
	// A lower layer of the other type leaves its fields behind.
	a := kit.Server(entry.Without(func(n *document.Node) bool { return fields.Find(n.Key) == nil && other.Find(n.Key) != nil }), fields, def)
	if a.Native = asset.Loads; def.Transport == asset.Stdio && len(def.Command) == 0 {
		a.Withhold("invalid", "Its command is empty.")
	}
	dialect.CheckServer(l.Scan, entry, def)
	for _, v := range slices.Concat(def.Env, def.Headers) {
		for i, p := range v.Parts {
			if p.File == "" {
				continue
			}
			// What the file holds is as much a part of the version as a literal value is.
			if path := l.target(v.Node.File, p.File); path == "" || l.leavesProject(v.Node.File, path) {
				a.Withhold("outside-project", "One of its values comes from a file outside the project.")
			} else if u := l.Peek(path, discovery.Text); u != nil && l.Env.InProject(u.File.Real) {
				sum := asset.InlineBody(u.File.Text).Sum
				v.Parts[i].Text, a.Looked = hex.EncodeToString(sum[:]), append(a.Looked, path)
			}
		}
	}
	return a
}

// addServer declares a server in opencode.json.
func addServer(file *document.File, name string, s *asset.Server) (document.Edit, error) {
	sp := &kit.Speller{Expands: []string{"{env:", "{file:"}, Reference: func(p asset.Part) string {
		if p.Variable == "" || p.HasDefault && p.Text != "" {
			return ""
		}
		return "{env:" + p.Variable + "}"
	}}
	if s.Allow != nil || len(s.Deny) > 0 {
		return document.Edit{}, kit.ErrToolLists
	}
	if s.Transport == asset.Stdio {
		sp.Set(true, "type", `"local"`)
		sp.Set(true, "command", sp.List(s.Command))
		sp.Set(s.Dir.String() != "", "cwd", sp.Value(s.Dir))
		sp.Set(len(s.Env) > 0, "environment", sp.Map(s.Env, ": "))
	} else {
		sp.Set(true, "type", `"remote"`)
		sp.Set(true, "url", sp.Value(s.URL))
		sp.Set(len(s.Headers) > 0, "headers", sp.Map(s.Headers, ": "))
	}
	longest := max(s.StartTimeout, s.CatalogTimeout, s.CallTimeout)
	sp.Set(longest >= time.Millisecond, "timeout", strconv.FormatInt(longest.Milliseconds(), 10))
	return sp.AddTo(file, "mcp", name)
}
