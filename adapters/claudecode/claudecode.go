// Package claudecode says what Claude Code loads. Its facts were observed on
// version 2.1.358.
package claudecode

import (
	"embed"
	"path/filepath"
	"slices"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/place"
)

const agent = "Claude Code"

//go:embed manual
var manual embed.FS

// Adapter reads Claude Code's files.
var Adapter = &discovery.Adapter{
	ID:         "claude-code",
	Title:      agent,
	Client:     "claude-code",
	Variables:  []string{"CLAUDE_CONFIG_DIR"},
	Nested:     []string{"CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude"},
	Load:       load,
	Manual:     manual,
	Hooks:      hookDialect,
	ServerFile: &discovery.ServerFile{Add: addServer},
}

// A loader holds what one kind needs to know of the others.
type loader struct {
	*discovery.Scan
	user    string         // the user's folder
	state   *document.Node // ~/.claude.json
	project *document.Node // this project's entry there
	layers  []layer        // the settings in force, lowest first
}

// A folder is a .claude folder.
type folder struct {
	path  string
	scope asset.Scope
}

func load(s *discovery.Scan) {
	l := &loader{Scan: s, user: userFolder(s.Env)}
	s.Sign(l.user, stateFile(s.Env))
	for _, dir := range place.Chain(s.Env.Root, s.Env.Cwd) {
		for _, name := range []string{".claude", "CLAUDE.md", "CLAUDE.local.md", ".mcp.json"} {
			s.Sign(filepath.Join(dir, name))
		}
	}
	l.readState()
	l.readSettings()
	s.Permit = l.permit()
	l.instructions()
	l.skillsAndCommands()
	l.agents()
	l.servers()
	l.hooks()
	l.checkSettings()
	l.checkReferences()
}

func userFolder(env *place.Env) string { return env.Dir("CLAUDE_CONFIG_DIR", ".claude") }

func stateFile(env *place.Env) string {
	return filepath.Join(env.Dir("CLAUDE_CONFIG_DIR"), ".claude.json")
}

// projectFolders returns the .claude folders from the workspace folder up to
// top, nearest first. The user's own is not among them, even if it lies on the way.
func (l *loader) projectFolders(top string) []folder {
	var folders []folder
	for _, dir := range slices.Backward(place.Chain(top, l.Env.Cwd)) {
		if path := filepath.Join(dir, ".claude"); l.Stat(path).IsDir() && !l.isUserFolder(path) {
			folders = append(folders, folder{path, l.Scope(path)})
		}
	}
	return folders
}

func (l *loader) isUserFolder(path string) bool {
	return path == l.user || l.Stat(path).Exists() && l.Stat(path).Real == l.Stat(l.user).Real
}

// top returns where the walk for skills, commands and agents ends.
func (l *loader) top() string {
	if l.Env.InRepo {
		return l.Env.Root
	}
	return ""
}

// named returns the assets of a kind that the agent uses, by name.
func (l *loader) named(kinds ...asset.Kind) map[string]*asset.Asset {
	found := map[string]*asset.Asset{}
	for _, a := range l.Assets {
		if a.Native.Live() && slices.Contains(kinds, a.Kind) {
			found[a.Name] = a
		}
	}
	return found
}
