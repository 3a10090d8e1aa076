package opencode

import (
	"path/filepath"
	"slices"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

var importReader = &discovery.Reader{Limit: discovery.MaxConfig, Parse: func(u *discovery.Unit, _ *place.Env) {
	if slices.Contains(scriptExtensions, filepath.Ext(u.File.Path)) {
		parseModule(u, agent+" cannot import the tool or plugin that uses this file.")
	}
}}

var scriptExtensions = []string{".ts", ".js", ".tsx", ".jsx", ".mts", ".mjs", ".cts", ".cjs"}

// provided are the packages that need no install: those of Node and Bun, and what OpenCode installs itself.
const provided = " assert async_hooks buffer bun child_process cluster console constants crypto dgram diagnostics_channel dns domain events fs http http2 https" +
	" inspector module net os path perf_hooks process punycode querystring readline repl stream string_decoder timers tls tty url undici util v8 vm" +
	" worker_threads ws zlib @opencode-ai/plugin @opencode-ai/sdk effect zod "

// A graph follows the imports of one tool or plugin.
type graph struct {
	*loader
	effect  string
	seen    map[string]bool
	covered []asset.Covered
	sound   bool
}

func (g *graph) follow(u *discovery.Unit) {
	dir := filepath.Dir(u.File.Real)
	for _, ref := range u.Refs {
		if strings.IndexAny(ref.Target, "./") != 0 {
			if !g.installed(dir, ref.Target) {
				g.sound = false
				g.Findings.Error("import-missing", ref.At, "%s", g.effect).Because("The package %s is neither installed nor in a `package.json` above this file.", redact.Quote(ref.Target))
			}
			continue
		}
		path := g.resolveFile(place.Join(dir, ref.Target))
		if path == "" {
			g.sound = false
			g.Findings.Error("import-missing", ref.At, "%s", g.effect).Because("%s does not exist.", g.Quote(place.Join(dir, ref.Target)))
			continue
		}
		g.Link(ref.At, path)
		if e := g.Stat(path); !g.seen[e.Real] && len(g.seen) < 1024 {
			g.seen[e.Real] = true
			imported := g.Read(path, importReader)
			g.sound = g.sound && !imported.Rejected
			g.covered = append(g.covered, asset.Covered{Path: g.Env.Display(e.Real), Sum: asset.FileBody(imported.File, 0).Sum})
			g.follow(imported)
		}
	}
}

// resolveFile returns the file that Bun imports for a path, or "".
func (l *loader) resolveFile(path string) string {
	if path == "" || l.Stat(path).IsFile() {
		return path
	}
	stem := path
	if slices.Contains(scriptExtensions, filepath.Ext(path)) {
		stem = strings.TrimSuffix(path, filepath.Ext(path)) // TypeScript names a.ts as a.js
	}
	for _, base := range []string{stem, filepath.Join(path, "index")} {
		for _, ext := range append(slices.Clip(scriptExtensions), ".json") {
			if l.Stat(base + ext).IsFile() {
				return base + ext
			}
		}
	}
	return ""
}

// installed reports whether a package is there, or will be once the project is set up.
func (g *graph) installed(dir, specifier string) bool {
	parts := strings.SplitN(specifier, "/", 3)
	name := parts[0]
	if strings.HasPrefix(name, "@") && len(parts) > 1 {
		name += "/" + parts[1]
	}
	// The others are aliases, which a tsconfig.json or package.json may define.
	if strings.Contains(name, ":") || strings.Contains(provided, " "+name+" ") || strings.IndexAny(name, "#~$") == 0 || parts[0] == "@" {
		return true
	}
	for _, d := range slices.Backward(place.Chain("", dir)) {
		if g.Stat(filepath.Join(d, "node_modules", name)).Exists() {
			return true
		}
		for _, file := range []string{"package.json", "tsconfig.json"} {
			if u := g.Peek(filepath.Join(d, file), discovery.Text); u != nil && (strings.Contains(u.File.Text, `"`+name) || strings.Contains(u.File.Text, `"paths"`)) {
				return true
			}
		}
	}
	return false
}
