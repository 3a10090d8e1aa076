// Package opencode says what OpenCode loads. Its facts were observed on
// version 1.19.5.
package opencode

import (
	"embed"
	"path/filepath"
	"slices"
	"strings"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/place"
)

const (
	agent   = "OpenCode"
	noStart = agent + " does not start."
)

//go:embed manual
var manual embed.FS

// Adapter reads OpenCode's files.
var Adapter = &discovery.Adapter{
	ID:         "opencode",
	Title:      agent,
	Client:     "opencode",
	Variables:  []string{"OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR"},
	Nested:     instructionNames,
	Load:       load,
	Manual:     manual,
	ServerFile: &discovery.ServerFile{Add: addServer},
}

// A loader gathers the layers from the lowest to the highest.
type loader struct {
	*discovery.Scan
	global  string
	walk    []string // from the top down to the workspace folder
	folders []folder // the config folders

	config                  *document.Node // all JSON layers, merged
	own                     *document.Node // those of them that are the user's
	scopes                  map[*document.File]asset.Scope
	instructions, plugins   []*document.Node // the lists that add up
	agents, modes, commands kit.Layered
	servers                 kit.Layered
	markdown                map[*document.Node]*asset.Asset // the file behind a prompt
	strayCode               []kit.Stray
	packages                packages
	budget                  int // how many more re-exports of one file are followed
}

// A folder holds Markdown definitions, tools and plugins.
type folder struct {
	path  string
	scope asset.Scope
}

var configNames = []string{"opencode.json", "opencode.jsonc"}

func load(s *discovery.Scan) {
	l := &loader{
		packages: packages{files: map[string]linked{}},
		Scan:     s,
		global:   filepath.Join(s.Env.Dir("XDG_CONFIG_HOME", ".config"), "opencode"),
		walk:     place.Chain("", s.Env.Cwd),
		scopes:   map[*document.File]asset.Scope{},
		markdown: map[*document.Node]*asset.Asset{},
	}
	if s.Env.InRepo {
		l.walk = place.Chain(s.Env.Root, s.Env.Cwd)
	}
	s.Sign(l.global, filepath.Join(s.Env.Home, ".opencode"))
	for _, dir := range l.walk {
		s.Sign(filepath.Join(dir, ".opencode"), filepath.Join(dir, configNames[0]), filepath.Join(dir, configNames[1]))
	}
	l.readLayers()
	s.Permit = permit(s.Env, l.config)
	l.listInstructions()
	l.listSkills()
	l.listCommands()
	l.listAgents()
	l.listServers()
	l.listCode()
	l.listModels()
	l.checkConfig()
}

func (l *loader) readLayers() {
	for _, name := range append([]string{"config.json"}, configNames...) {
		l.readConfig(filepath.Join(l.global, name), asset.User)
	}
	// The global files are one layer, in which a later list replaces an earlier one.
	l.instructions, l.plugins = slices.Clone(l.config.Get("instructions").Elements()), slices.Clone(l.config.Get("plugin").Elements())
	if path := l.Env.Getenv("OPENCODE_CONFIG"); path != "" {
		l.readConfig(place.Join(l.Env.Cwd, path), asset.User)
	}
	project := l.walk
	if l.on("DISABLE_PROJECT_CONFIG") {
		project = nil
	}
	for _, dir := range project {
		l.readConfigs(dir, l.Scope(dir))
	}
	l.readFolder(folder{l.global, asset.User}, false)
	personal := filepath.Join(l.Env.Home, ".opencode")
	for _, dir := range slices.Backward(project) {
		if path := filepath.Join(dir, ".opencode"); path == personal {
			l.readFolder(folder{path, asset.User}, true)
		} else {
			l.readFolder(folder{path, l.Scope(path)}, true)
		}
	}
	l.readFolder(folder{personal, asset.User}, true)
	if l.Env.Getenv("OPENCODE_CONFIG_DIR") != "" {
		l.readFolder(folder{l.Env.Dir("OPENCODE_CONFIG_DIR"), asset.User}, true)
	}
	if text := l.Env.Getenv("OPENCODE_CONFIG_CONTENT"); text != "" {
		path := filepath.Join(l.Env.Home, "$OPENCODE_CONFIG_CONTENT")
		u := &discovery.Unit{File: document.NewFile(path, path, text)}
		configReader.Parse(u, l.Env)
		l.Findings, l.Present = append(l.Findings, u.Findings...), true
		l.addConfig(u, asset.User)
	}
	l.readConfigs(filepath.Join(l.Env.Etc, "opencode"), asset.User)
}

func (l *loader) readConfigs(dir string, scope asset.Scope) {
	for _, name := range configNames {
		l.readConfig(filepath.Join(dir, name), scope)
	}
}

func (l *loader) readFolder(f folder, withConfig bool) {
	e := l.Stat(f.path)
	if !e.IsDir() || slices.ContainsFunc(l.folders, func(known folder) bool { return l.Stat(known.path).Real == e.Real }) {
		return
	}
	l.folders, l.Present = append(l.folders, f), true
	if withConfig {
		l.readConfigs(f.path, f.scope)
	}
	l.readMarkdown(f, "command", commandReader, &l.commands)
	l.readMarkdown(f, "agent", agentReader, &l.agents)
	l.readMarkdown(f, "mode", modeReader, &l.agents)
}

// on reports whether one of OpenCode's switches is set in the environment.
func (l *loader) on(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		value := strings.ToLower(l.Env.Getenv("OPENCODE_" + name))
		return value == "1" || value == "true"
	})
}

// scopeOf returns the scope of a file that a value names: the user's only if both are.
func (l *loader) scopeOf(declared *document.Node, path string) asset.Scope {
	if l.scopes[declared.File] == asset.User && !l.Env.InProject(path) {
		return asset.User
	}
	return asset.Project
}
