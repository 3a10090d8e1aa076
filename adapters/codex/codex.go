// Package codex says what the Codex CLI loads. Its facts were observed on
// version 0.177.4.
package codex

import (
	"embed"
	"path/filepath"

	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/place"
)

const (
	agent   = "Codex"
	noStart = agent + " does not start."
)

//go:embed manual
var manual embed.FS

// Adapter reads Codex's files.
var Adapter = &discovery.Adapter{
	ID:         "codex",
	Title:      agent,
	Client:     "codex-mcp-client",
	Variables:  []string{"CODEX_HOME"},
	Nested:     []string{"AGENTS.md", "AGENTS.override.md"},
	Load:       load,
	Manual:     manual,
	Hooks:      hookDialect,
	ServerFile: &discovery.ServerFile{Add: addServer},
}

// A loader holds what one kind needs to know of the others.
type loader struct {
	*discovery.Scan
	home   string         // CODEX_HOME
	dirs   []string       // from Codex's project root down to the workspace folder
	layers []*layer       // lowest first
	own    *document.Node // the layers outside the project, merged
	config *document.Node // the layers in force, merged
}

func load(s *discovery.Scan) {
	l := &loader{Scan: s, home: s.Env.Dir("CODEX_HOME", ".codex")}
	s.Sign(l.home)
	for _, dir := range place.Chain(s.Env.Root, s.Env.Cwd) {
		s.Sign(filepath.Join(dir, ".codex"))
	}
	l.readLayers()
	l.checkConfig()
	l.instructions()
	l.skills()
	l.roles()
	l.servers()
	l.hooks()
	l.models()
	l.policies()
	l.reportUntrusted()
}
