package opencode

import (
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2/js"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

const (
	failsPrompts = agent + " fails every prompt while a tool cannot be imported."
	dropsPlugin  = agent + " leaves this plugin out."
)

var toolReader = &discovery.Reader{Limit: discovery.MaxConfig, Parse: func(u *discovery.Unit, _ *place.Env) {
	m := parseModule(u, failsPrompts)
	if m == nil {
		return
	}
	program := &asset.Program{Stem: kit.Stem(u.File.Path)}
	for _, e := range m.exports {
		m.addTool(program.ToolName(e.name), e, m.findExport(e.name))
	}
	for _, def := range m.reexports {
		at := m.findExport(def.Export)
		def.Source = asset.FileBody(u.File, 0)
		u.Assets = append(u.Assets, &asset.Asset{Kind: asset.KindTool, At: at, Extent: at.Span, Def: &def})
	}
}}

// addTool adds a value that is a tool, or reports one that nearly is.
func (m *module) addTool(name string, e export, at document.Location) {
	list, complete := m.properties(e.value)
	missing := slices.DeleteFunc([]string{"description", "args", "execute"}, func(key string) bool { return find(list, key) != nil })
	_, made := m.resolve(e.value).(*js.CallExpr)
	a := m.newAsset(asset.KindTool, name, e.name, at)
	switch {
	case len(missing) == 0 || len(missing) < 3 && !complete:
		if text, ok := m.resolve(find(list, "description")).(*js.LiteralExpr); ok && text.TokenType == js.StringToken {
			a.Description = string(text.Data[1 : len(text.Data)-1])
		}
		a.Context = len(name) + len(a.Description)
	case len(missing) == 1:
		a.Set(asset.Invalid, "invalid", "It lacks `"+missing[0]+"`.")
		m.unit.Findings.Error("field-missing", at, "%s passes over this export, so there is no tool %s.", agent, redact.Quote(name)).Because("`%s` is missing.", missing[0])
	case e.name == "default" && (made || m.resolve(e.value) == nil), made && strings.Contains(strings.ToLower(m.resolve(e.value).(*js.CallExpr).X.String()), "tool"):
		// It is made at run time, and loading it will tell.
	default:
		return
	}
	m.unit.Assets = append(m.unit.Assets, a)
}

func find(list []property, key string) js.IExpr {
	if i := slices.IndexFunc(list, func(p property) bool { return p.key == key }); i >= 0 {
		return list[i].value
	}
	return nil
}

func (m *module) newAsset(kind asset.Kind, name, exported string, at document.Location) *asset.Asset {
	return &asset.Asset{Kind: kind, Name: name, At: at, Extent: at.Span, Def: &asset.Code{Export: exported, Source: asset.FileBody(m.unit.File, 0)}}
}

var pluginReader = &discovery.Reader{Limit: discovery.MaxConfig, Parse: func(u *discovery.Unit, _ *place.Env) {
	m := parseModule(u, dropsPlugin)
	if m == nil {
		return
	}
	for _, e := range m.exports {
		// The default export may be {id, server}, and then the others do not count.
		if list, _ := m.properties(e.value); e.name == "default" && (find(list, "server") != nil || find(list, "tui") != nil) {
			m.exports = []export{{e.name, find(list, "server")}}
		}
	}
	for _, def := range m.reexports {
		u.Assets = append(u.Assets, m.newAsset(asset.KindHook, "opaque", def.Export, m.findExport(def.Export)))
	}
	var seen []js.IExpr
	for _, e := range m.exports {
		switch value := m.resolve(e.value); value.(type) {
		case *js.LiteralExpr, *js.ObjectExpr, *js.ArrayExpr, *js.TemplateExpr, *js.NewExpr:
			u.Rejected = true
			u.Findings.Error("wrong-type", m.findExport(e.name), dropsPlugin).Because("Every export of a plugin must be a function, and %s is not.", redact.Quote(e.name))
		default:
			if !slices.Contains(seen, value) {
				seen = append(seen, value)
				m.addHooks(e)
			}
		}
	}
}}

var hookNames = []string{"event", "tool", "config", "auth", "provider", "dispose", "chat.message", "chat.params", "chat.headers", "permission.ask",
	"command.execute.before", "shell.env", "tool.definition", "tool.execute.before", "tool.execute.after"}

func (m *module) addHooks(e export) {
	hooks, _ := m.returned(e.value)
	list, complete := m.properties(hooks)
	if _, isFunction := m.returned(e.value); !complete && (hooks != nil || !isFunction) && e.value != nil {
		m.unit.Assets = append(m.unit.Assets, m.newAsset(asset.KindHook, "opaque", e.name, m.findExport(e.name))) // only running it would tell
	}
	for _, p := range list {
		at := m.find(p.key, `"`+p.key+`"`, "'"+p.key+"'", p.key+":", p.key+"(")
		if p.key == "tool" {
			tools, _ := m.properties(p.value)
			for _, t := range tools {
				m.addTool(t.key, export{e.name, t.value}, m.find(t.key, t.key+":", `"`+t.key+`"`))
			}
			continue
		}
		a := m.newAsset(asset.KindHook, p.key, e.name, at)
		a.Def.(*asset.Code).Phase = map[string]string{"tool.execute.before": asset.ToolBefore, "tool.execute.after": asset.ToolAfter}[p.key]
		if !slices.Contains(hookNames, p.key) && !strings.HasPrefix(p.key, "experimental.") {
			if _, isFunction := m.returned(p.value); !isFunction {
				continue
			}
			a.Set(asset.Invalid, "invalid", agent+" has no such hook.")
			m.unit.Findings.Warn("hook-event-unknown", at, "%s has no hook %s, so this never runs. Events of the bus, such as `session.idle`, arrive at the hook `event`.", agent, redact.Quote(p.key))
		}
		m.unit.Assets = append(m.unit.Assets, a)
	}
}
