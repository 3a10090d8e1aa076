package opencode

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/field"
	"obf-sidecar/workspace/place"
)

// keys are the permission keys of those of the sidecar's tools that OpenCode calls otherwise.
var keys = map[string]string{asset.ToolSearch: "grep", asset.ToolWrite: "edit", asset.ToolShell: "bash", asset.Reveal: "read"}

// permit returns the rules of a file or an agent, of which the last that matches wins.
func permit(env *place.Env, owner *document.Node) asset.Permit {
	tools, permission := owner.Get("tools"), owner.Get("permission")
	return func(u asset.Use) asset.Access {
		key, subject := cmp.Or(keys[u.Own], u.Own, u.Tool), u.Subject
		if u.Server != "" {
			key = asset.ToolName(u.Server) + "_" + asset.ToolName(u.Tool)
		}
		if path, err := filepath.Rel(env.Root, subject); u.OnFile() && subject != "" && err == nil {
			subject = strings.ToLower(filepath.ToSlash(path)) // on some disks another case names the same file
		}
		access := asset.Allow
		if u.Own != asset.Reveal {
			access = accessOf(permission)
		}
		for _, n := range slices.Concat(tools.Members(), permission.Members()) {
			// OpenCode has one switch for both, so `write: false` may be undone there. Here it holds.
			if (n.Key == "write" || n.Key == "patch") && accessOf(n) == asset.Deny && u.Own == asset.ToolWrite {
				return asset.Deny
			}
			if !kit.Wildcard(n.Key, key) && (key != "edit" || n.Key != "write" && n.Key != "patch" || !n.Is(document.Bool) || tools.Get("edit").False()) {
				continue
			}
			if !n.Is(document.Map) && u.Own != asset.Reveal {
				access = accessOf(n)
			}
			for _, rule := range n.Members() {
				switch pattern := rule.Key; {
				case subject == "" && pattern != "*" && u.Own != "":
					access = min(access, accessOf(rule))
				case u.OnFile() && kit.Wildcard(strings.ToLower(pattern), subject), !u.OnFile() && kit.CommandFits(pattern, subject):
					access = accessOf(rule)
				}
			}
		}
		return access
	}
}

func accessOf(n *document.Node) asset.Access {
	switch {
	case n.False() || n.Str() == "deny":
		return asset.Deny
	case n.Str() == "ask":
		return asset.Ask
	}
	return asset.Allow
}

// builtIn returns what OpenCode knows of an agent before any file, or nil.
func builtIn(name string) *asset.Agent {
	leads, known := builtInAgents[name]
	if !known {
		return nil
	}
	def := &asset.Agent{Primary: leads, Subagent: !leads}
	if name != "build" && name != "general" {
		def.Permit = asset.ReadOnly
	}
	return def
}

func modelRequest(n *document.Node) asset.ModelRequest {
	model := n.Get("model")
	reference, variant, _ := strings.Cut(model.Str(), "#")
	if model.Is(document.Map) {
		reference, variant = model.Get("providerID").Str()+"/"+cmp.Or(model.Get("model").Str(), model.Get("id").Str()), model.Get("variant").Str()
	}
	r := asset.ModelRequest{Reference: reference, Effort: cmp.Or(n.Get("reasoningEffort").Str(), n.Get("options", "reasoningEffort").Str())}
	if reference != "" { // without a model of its own, a variant has no effect
		r.Variant = cmp.Or(n.Get("variant").Str(), variant)
	}
	return r
}

// newAgent returns the definition of a merged entry, without its prompt.
func newAgent(env *place.Env, n *document.Node) *asset.Agent {
	def := cmp.Or(builtIn(n.Key), &asset.Agent{Primary: true, Subagent: true})
	if mode := n.Get("mode").Str(); mode != "" {
		def.Primary, def.Subagent = mode != "subagent", mode != "primary"
	}
	def.Model, def.Steps = modelRequest(n), cmp.Or(kit.Count(n.Get("steps")), kit.Count(n.Get("maxSteps")))
	def.Rules, def.Permit = []*document.Node{n.Get("tools"), n.Get("permission")}, asset.Strictest(def.Permit, permit(env, n))
	for _, m := range append(agentType.Fields.Select(n, field.Behaviour, field.Misleading), agentType.Fields.Unknown(n)...) {
		switch m.Key {
		case "prompt", "tools", "permission":
			continue
		case "temperature", "top_p":
			def.Sampling = append(def.Sampling, m)
		case "mode", "model", "variant", "steps", "maxSteps", "reasoningEffort":
		default:
			def.Ignored = append(def.Ignored, m.Key) // OpenCode would send it to a provider that is not ours
		}
		def.Settings = append(def.Settings, m)
	}
	return def
}

// delegation returns how a command runs as a task, or nil if it is a plain prompt.
func (l *loader) delegation(n *document.Node) *asset.Delegation {
	d := &asset.Delegation{Agent: n.Get("agent").Str(), Model: modelRequest(n)}
	if d.Agent == "" && d.Model.Inherits() && !n.Get("subtask").True() {
		return nil
	}
	if l.agents.Parts[d.Agent] == nil && l.modes.Parts[d.Agent] == nil {
		d.BuiltIn = builtIn(cmp.Or(d.Agent, "build"))
	}
	return d
}
