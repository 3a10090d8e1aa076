package codex

import (
	"cmp"
	"slices"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/field"
)

// define fills in a role from its file, which may be nil. Codex gives a subagent
// its parent's sandbox and servers, but the limits that the file sets hold here.
func (l *loader) define(a *asset.Asset, n *document.Node) {
	defaults := l.config.Get("agents")
	def := &asset.Agent{Subagent: true, Prompt: asset.InlineBody(n.Get("developer_instructions").Str()), Model: asset.ModelRequest{
		Reference: cmp.Or(n.Get("model").Str(), defaults.Get("default_subagent_model").Str()),
		Effort:    cmp.Or(n.Get("model_reasoning_effort").Str(), defaults.Get("default_subagent_reasoning_effort").Str()),
	}}
	def.Permit = func(u asset.Use) asset.Access {
		server := n.Get("mcp_servers", u.Server)
		if only := server.Get("enabled_tools"); server.Get("enabled").False() || slices.Contains(server.Get("disabled_tools").Strings(), u.Tool) ||
			only != nil && !slices.Contains(only.Strings(), u.Tool) || u.Own == asset.ToolShell && n.Get("features", "shell_tool").False() {
			return asset.Deny
		}
		return asset.Allow
	}
	for _, m := range roleFileType.Fields.Select(n, field.Behaviour) {
		switch setting := m.Key + " " + m.Str(); {
		case m.Key == "developer_instructions":
			continue
		case setting == "sandbox_mode read-only" || setting == "default_permissions :read-only":
			def.Permit = asset.Strictest(def.Permit, asset.ReadOnly)
		case m.Key == "hooks" || m.Key == "default_permissions" && m.Value != ":workspace" && m.Value != ":danger-full-access":
			a.Unsupport(m)
		case !slices.Contains([]string{"model", "model_reasoning_effort", "mcp_servers", "features"}, m.Key) && setting != "sandbox_mode workspace-write":
			def.Ignored = append(def.Ignored, m.Key)
		}
		def.Settings = append(def.Settings, m)
	}
	a.Def = def
}
