package sidecar

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/field"
	"obf-sidecar/workspace/redact"
)

// A client is how one agent registers a server. In its entry, the first %s is
// the program, and the second the variables that it has to be told to pass on.
type client struct {
	file, entry string
	variable    string // spells one variable; empty if the agent passes on its whole environment
}

// Clients are the agents that connect knows. The entry's name is short, since every tool carries it.
var Clients = map[string]client{
	"claude-code": {file: "~/.claude.json", entry: `{"mcpServers": {"obf": {"type": "stdio", "command": %s, "args": ["gateway", "--for", "claude-code"]%s}}}`},
	"codex": {"~/.codex/config.toml", `[mcp_servers.obf]
command = %s
args = ["gateway", "--for", "codex"]
env_vars = [%s]
omit_tools_from = ["deferred"]
tool_timeout_sec = 660
required = true`, `"%[1]s"`},
	"opencode": {file: "~/.config/opencode/opencode.json", entry: `{"mcp": {"obf": {"type": "local", "command": [%s, "gateway", "--for", "opencode"]%s}}}`},
	"vscode":   {file: ".vscode/mcp.json", entry: `{"servers": {"obf": {"type": "stdio", "command": %s, "args": ["gateway", "-C", "${workspaceFolder}"]%s}}}`},
	"cursor":   {"~/.cursor/mcp.json", `{"mcpServers": {"obf": {"command": %s, "args": ["gateway", "-C", "${workspaceFolder}"], "env": {%s}}}}`, `"%[1]s": "${env:%[1]s}"`},
	"gemini":   {"~/.gemini/settings.json", `{"mcpServers": {"obf": {"command": %s, "args": ["gateway"], "env": {%s}}}}`, `"%[1]s": "$%[1]s"`},
}

// ConnectArgs name an agent.
type ConnectArgs struct {
	Agent string `json:"agent"`
}

// An Entry registers the gateway with an agent. The user adds it: no agent's file is ever written.
type Entry struct {
	SchemaVersion int      `json:"schemaVersion"`
	File          string   `json:"file"`
	Text          string   `json:"text"`
	Variables     []string `json:"variables"` // that the gateway needs, by name
}

// Connect returns that entry.
var Connect = Action[ConnectArgs, *Entry]{Name: "obf.connect", run: func(ctx context.Context, s *Host, args ConnectArgs) (*Entry, error) {
	c, known := Clients[args.Agent]
	if !known {
		return nil, fault.New(fault.InvalidRequest, "%s is none of %s.", redact.Quote(args.Agent), field.Alternatives(slices.Sorted(maps.Keys(Clients))))
	}
	view, err := s.Complete(ctx)
	if err != nil {
		return nil, err
	}
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// Without these, the gateway and the editor would disagree on where the files are.
	names := []string{"XDG_CONFIG_HOME", "XDG_STATE_HOME"}
	for _, adapter := range s.Adapters {
		names = append(names, adapter.Variables...)
	}
	names = append(names, view.Disk.Settings.Tools.Variables...)
	for _, m := range view.Disk.Settings.Agents.Models {
		names = append(names, m.KeyEnv)
	}
	for _, it := range view.Disk.Items {
		if def, ok := it.Def.(*asset.Server); ok && (it.State.Serves() || it.Reason() == "safe-mode") {
			for _, v := range slices.Concat(def.Env, def.Headers) {
				for _, p := range v.Parts {
					names = append(names, p.Variable)
				}
			}
		}
	}
	slices.Sort(names)
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" || asset.ToolName(name) != name })
	var passed []string
	for _, name := range names {
		// An agent that expands a reference would turn an unset variable into text.
		if c.variable != "" && (s.Env.IsSet(name) || !strings.Contains(c.variable, "$")) {
			passed = append(passed, fmt.Sprintf(c.variable, name))
		}
	}
	return &Entry{SchemaVersion, c.file, fmt.Sprintf(c.entry, document.Quote(program), strings.Join(passed, ", ")) + "\n", names}, nil
}}

// Markdown spells the entry as a page.
func (e *Entry) Markdown() string {
	var out strings.Builder
	out.WriteString("# The gateway's entry\n\nRestart the agent afterwards. Replace the entry when you approve a server that needs another variable.\n")
	block(&out, "Add this to "+redact.Quote(e.File), redact.Lines(e.Text))
	return out.String()
}
