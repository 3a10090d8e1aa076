// Obf-sidecar shows what Claude Code, Codex and OpenCode really load in a
// repository, in the editor and on the command line.
package main

import (
	"os"

	"obf-sidecar/adapters/claudecode"
	"obf-sidecar/adapters/codex"
	"obf-sidecar/adapters/native"
	"obf-sidecar/adapters/opencode"
	"obf-sidecar/owners/agent"
	"obf-sidecar/owners/command"
	"obf-sidecar/owners/hook"
	"obf-sidecar/owners/instruction"
	"obf-sidecar/owners/mcp"
	"obf-sidecar/owners/skill"
	"obf-sidecar/owners/tool"
	"obf-sidecar/sidecar"
	"obf-sidecar/sidecar/cli"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/snapshot"
)

var parts = sidecar.Parts{
	Adapters: []*discovery.Adapter{claudecode.Adapter, codex.Adapter, opencode.Adapter, native.Adapter},
	Owners:   []*snapshot.Owner{instruction.Owner, skill.Owner, command.Owner, agent.Owner, mcp.Owner, hook.Owner, tool.Owner},
}

func main() { os.Exit(cli.Main(parts)) }
