package codex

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

const dropsRole = agent + " drops this role."

var roleReader = &discovery.Reader{Limit: discovery.MaxDefinition, Parse: func(u *discovery.Unit, _ *place.Env) {
	u.Schema = roleFileType
	if !kit.Parsed(u, document.ParseTOML(u.File), "TOML", dropsRole) {
		return
	}
	kit.Typed(&u.Findings, roleFileType, u.Root, dropsRole)
	for _, entry := range u.Root.Get("mcp_servers").Members() {
		serverFaults(&u.Findings, entry, dropsRole)
	}
	for _, n := range roleFileType.Fields.Unknown(u.Root) {
		f := u.Findings.Error("unknown-key", n.KeyAt(), dropsRole).Because("A role's file cannot have the key %s.", redact.Quote(n.Key))
		if near, _ := field.Nearest(n.Key, roleFileType.Fields.Names()); near != "" && u.Root.Get(near) == nil && !n.Is(document.Map) {
			f.Fix("Rename the key to `"+near+"`", document.Rename(n, near))
		}
	}
	if u.Rejected = len(u.Findings) > 0; u.Rejected {
		return
	}
	if n := u.Root.Get("sandbox_mode"); n != nil {
		f := u.Findings.Hint("field-ignored", n.KeyAt(), "%s gives a subagent its parent's sandbox, whatever the role says.", agent)
		if n.Value == "read-only" {
			f.Severity, f.Code = finding.Warning, "guard-ineffective"
			f.Message += " This one can write wherever its parent can."
		}
	}
	if n := u.Root.Get("mcp_servers"); len(n.Members()) > 0 {
		u.Findings.Warn("field-ignored", n.KeyAt(), "%s gives a subagent its parent's servers, and starts none that a role's file declares.", agent)
	}
	kit.Invisible(u, agent)
}}

// A role is what one layer declares under a name.
type role struct {
	name        string
	at          document.Location
	extent      document.Span
	description string
	file        *discovery.Unit
}

func (l *loader) roles() {
	active, all := map[string]*role{}, map[string]*role{}
	listed := map[string]*asset.Asset{}
	off := l.config.Get("agents", "enabled").False() || l.config.Get("features", "multi_agent").False()
	for _, y := range l.layers {
		for _, r := range l.rolesOf(y) {
			lower := all[r.name]
			if y.active() {
				lower = active[r.name]
			}
			a := l.addRole(r, lower, y)
			if a.Native == asset.Invalid {
				continue
			}
			all[r.name] = r
			if y.gate(a); !y.active() {
				continue
			}
			if loser := listed[r.name]; loser != nil {
				l.Shadow(loser, a, finding.Information)
			} else if slices.Contains([]string{"default", "explorer", "worker"}, r.name) {
				l.Findings.Inform("built-in-replaced", a.At, "This role replaces %s's own `%s`.", agent, r.name)
			}
			if active[r.name], listed[r.name] = r, a; off {
				a.Set(asset.Disabled, "disabled", "Subagents are switched off.")
			}
		}
	}
	kit.Foreign(l.Scan, filepath.Join(l.Env.Root, ".claude", "agents"), asset.KindAgent, asset.Project, "Its roles are TOML files in `.codex/agents`.")
}

// addRole lists a role, which inherits what it lacks from the lower one of its name.
func (l *loader) addRole(r, lower *role, y *layer) *asset.Asset {
	a := l.Add(&asset.Asset{Kind: asset.KindAgent, Name: r.name, At: r.at, Extent: r.extent}, y.scope)
	if lower != nil && r.description == "" {
		r.description = lower.description
	}
	if lower != nil && r.file == nil {
		r.file = lower.file
	}
	if a.Description, a.Context = r.description, len(r.name)+len(r.description); r.description == "" {
		l.Findings.Error("field-missing", r.at, dropsRole).Because("`description` is missing.")
		a.Set(asset.Invalid, "invalid", "It has no description.")
	}
	if r.file == nil {
		l.define(a, nil)
	} else if l.define(a, r.file.Root); r.file.File != r.at.File {
		a.Layers = append(a.Layers, r.file.File.Top())
	}
	return a
}

// rolesOf returns the sound roles of a layer: its tables, then its files.
func (l *loader) rolesOf(y *layer) []*role {
	var roles []*role
	taken := map[string]*role{}
	keep := func(r *role, sound bool) {
		winner := taken[r.name]
		switch {
		case !sound:
			l.Add(kit.Dropped(asset.KindAgent, r.name, r.at, "Its definition is malformed."), y.scope)
		case winner != nil:
			a := l.Add(&asset.Asset{Kind: asset.KindAgent, Name: r.name, At: r.at, Extent: r.extent}, y.scope)
			f := l.Findings.Warn("shadowed", r.at, "%s already has the role %s from %s, and drops this one.", agent, redact.Quote(r.name), l.Quote(winner.at.File.Path)).See(winner.at, "This one is used.")
			a.Set(asset.Shadowed, "shadowed", f.Message)
			a.Winner = &winner.at
		default:
			taken[r.name], roles = r, append(roles, r)
		}
	}
	tables := y.root.Get("agents")
	alias := tables.Get("max_threads")
	clash := alias != nil && tables.Get("max_concurrent_threads_per_session") != nil
	if clash {
		l.Findings.Error("duplicate-key", alias.KeyAt(), "%s drops every role table of this file.", agent).Because("`max_threads` is another name for `max_concurrent_threads_per_session`, which is set too.")
	}
	declared := map[string]bool{}
	for _, n := range tables.Members() {
		if n.Is(document.Map) && agentSettings.Find(n.Key) == nil {
			r, sound := l.tableRole(n)
			if keep(r, sound && !clash); r.file != nil && !clash {
				declared[r.file.File.Real] = true
			}
		}
	}
	dir := filepath.Join(y.dir, "agents")
	for _, found := range l.Find(dir, discovery.Search{Depth: -1, Suffix: ".toml"}) {
		if strings.HasSuffix(found.Path, ".toml") && !declared[l.Stat(found.Path).Real] {
			if u := l.Read(found.Path, roleReader); u != nil {
				keep(l.fileRole(u))
			}
		}
	}
	kit.MisplacedFolder(l.Scan, dir, ".md", kit.Stray{Kind: asset.KindAgent, Scope: y.scope, Why: "A role is a TOML file."})
	return roles
}

func (l *loader) tableRole(n *document.Node) (*role, bool) {
	roleTableType.Fields.ReportKeys(&l.Findings, agent, n, true)
	r := &role{name: n.Key, at: n.KeyAt(), extent: n.Extent().Span, description: strings.TrimSpace(n.Get("description").Str())}
	if list := n.Get(nicknames.Name); list.Is(document.List) && len(list.Items) == 0 {
		l.Findings.Error("wrong-type", list.Location, dropsRole).Because("`%s` must not be empty.", list.Key)
		return r, false
	}
	path := n.Get("config_file")
	if path.Str() == "" {
		return r, true
	}
	if r.file = l.Read(l.named(path), roleReader); r.file == nil {
		l.Findings.Error("file-missing", path.Location, dropsRole).Because("%s does not exist. The path starts at the folder of this file.", l.Quote(l.named(path)))
		return r, false
	}
	l.Link(path.Location, r.file.File.Path)
	if name := strings.TrimSpace(r.file.Root.Get("name").Str()); name != "" {
		r.name = name
	}
	if description := strings.TrimSpace(r.file.Root.Get("description").Str()); description != "" {
		r.description = description
	}
	return r, r.file.Root != nil && !r.file.Rejected
}

func (l *loader) fileRole(u *discovery.Unit) (*role, bool) {
	r := &role{name: strings.TrimSpace(u.Root.Get("name").Str()), at: kit.NameAt(u), extent: kit.Whole(u.File), description: strings.TrimSpace(u.Root.Get("description").Str()), file: u}
	sound := u.Root != nil && !u.Rejected
	for _, key := range []string{"name", "developer_instructions"} {
		if sound && strings.TrimSpace(u.Root.Get(key).Str()) == "" {
			f := l.Findings.Error("field-missing", u.File.Top(), dropsRole).Because("`%s` is missing.", key)
			if top := u.File.Top().Start; u.Root.Get(key) == nil && key == "name" && u.Root.Get("developer_instructions") != nil {
				f.Fix("Name the role after its file", document.Edit{At: u.File.At(top, top), New: "name = " + document.Quote(kit.Stem(u.File.Path)) + u.File.Newline()})
			}
			sound = false
		}
	}
	if r.name == "" {
		r.name = kit.Stem(u.File.Path)
	}
	return r, sound
}
