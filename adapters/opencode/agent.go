package opencode

import (
	"path/filepath"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

var (
	agentReader = newAgentReader(noStart)
	modeReader  = newAgentReader(agent + " drops this agent.")
)

func newAgentReader(mistyped string) *discovery.Reader {
	return &discovery.Reader{Limit: discovery.MaxDefinition, Prose: true, Brief: true, Parse: func(u *discovery.Unit, _ *place.Env) {
		a := parseMarkdown(u, asset.KindAgent, agentType, "loads the agent without its mode and permissions, and with this front matter in its prompt.", mistyped)
		a.Def = &asset.Agent{Prompt: asset.HeldBody(u.File, u.Body)}
		if u.Root == nil && len(u.Findings) == 0 && kit.Documentation(u.File.Path) {
			u.Findings.Warn("file-misplaced", a.At, "%s takes every Markdown file here for an agent, so this one becomes an agent with all tools.", agent)
		}
	}}
}

// builtInAgents says whether each can be the default one.
var builtInAgents = map[string]bool{"build": true, "plan": true, "general": false, "explore": false, "title": false, "summary": false, "compaction": false}

func (l *loader) knowsAgent(name string) bool {
	return builtIn(name) != nil || l.agents.Parts[name] != nil || l.modes.Parts[name] != nil
}

func (l *loader) listAgents() {
	for _, name := range l.modes.Names {
		for _, p := range l.modes.Parts[name] {
			l.agents.Add(document.Merge(p.Node, &document.Node{Key: name, KeySpan: p.Node.KeySpan, Location: p.Node.Location, Kind: document.Map,
				Items: []*document.Node{primary(p.Node.Location)}}), p.Scope)
		}
	}
	for _, name := range l.agents.Names {
		parts := l.agents.Parts[name]
		n := kit.Merged(parts)
		a, file := l.merged(asset.KindAgent, n, n.Get("prompt"))
		def := newAgent(l.Env, n)
		if file != nil {
			def.Prompt = file.Def.(*asset.Agent).Prompt
		} else {
			def.Prompt = asset.InlineBody(l.text(a, n.Get("prompt")))
		}
		a.Def, a.Context = def, len(name)+len(a.Description)
		before := len(l.Findings)
		l.checkAgent(n, parts)
		if off := n.Get("disable"); off.True() {
			a.Set(asset.Disabled, "disabled", "`disable` is set in "+l.Quote(off.File.Path)+".")
			kit.Off(l.Findings, before)
			l.reportInherited(off, n)
		}
		kit.AddMerged(l.Scan, a, parts, "prompt")
	}
	l.checkDefaultAgent()
	kit.Foreign(l.Scan, filepath.Join(l.Env.Root, ".claude", "agents"), asset.KindAgent, asset.Project, "It looks in `.opencode/agents`, and takes other fields.")
}

func (l *loader) checkAgent(n *document.Node, parts []kit.Part) {
	for _, p := range parts {
		if _, inJSON := l.scopes[p.Node.File]; inJSON {
			agentType.Fields.ReportKeys(&l.Findings, agent, p.Node, false)
		}
		checkPermission(&l.Findings, p.Node)
	}
	l.checkModel(n.Get("model"))
	l.checkLifted(n)
	if variant := n.Get("variant"); variant != nil && n.Get("model") == nil {
		l.Findings.Inform("field-ignored", variant.KeyAt(), "%s applies `variant` only together with the agent's own `model`.", agent)
	}
}

// reportInherited says that a switch in a lower layer keeps a definition off.
func (l *loader) reportInherited(off, merged *document.Node) {
	if off.File != merged.File {
		l.Findings.Warn("switched-off", merged.KeyAt(), "%s keeps %s off, because layers merge and %s switches it off.", agent, redact.Quote(merged.Key), l.Quote(off.File.Path)).
			See(off.KeyAt(), "Switched off here.")
	}
}

func (l *loader) checkDefaultAgent() {
	n := l.config.Get("default_agent")
	if n.Str() == "" || !split(n).IsLiteral() {
		return
	}
	defined := kit.Merged(l.agents.Parts[n.Value])
	leads, known := builtInAgents[n.Value]
	if mode := defined.Get("mode"); mode != nil || !known {
		leads = mode.Str() != "subagent"
	}
	switch {
	case !l.knowsAgent(n.Value) && len(l.plugins) == 0:
		l.Findings.Error("reference-unknown", n.Location, "%s fails every prompt that names no agent.", agent).Because("There is no agent %s.", redact.Quote(n.Value))
	case !leads || defined.Get("hidden").True() || defined.Get("disable").True():
		l.Findings.Error("reference-unknown", n.Location, "%s fails every prompt that names no agent.", agent).Because("The default agent cannot be a subagent, hidden or disabled.")
	}
}
