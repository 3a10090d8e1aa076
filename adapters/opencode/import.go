package opencode

import (
	"path/filepath"
	"slices"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

var importReader = &discovery.Reader{Limit: discovery.MaxConfig, Parse: func(u *discovery.Unit, _ *place.Env) {
	if slices.Contains(scriptExtensions, filepath.Ext(u.File.Path)) {
		parseModule(u, agent+" cannot import the tool or plugin that uses this file.")
	}
}}

var scriptExtensions = []string{".ts", ".js", ".tsx", ".jsx", ".mts", ".mjs", ".cts", ".cjs"}

// These need no install: Node's own modules, and what Bun has or OpenCode installs itself.
const (
	nodeModules = " assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns domain events fs http http2 https" +
		" inspector module net os path perf_hooks process punycode querystring readline repl stream string_decoder sys timers tls trace_events tty url util v8 vm wasi worker_threads zlib "
	provided = nodeModules + "bun undici ws @opencode-ai/plugin @opencode-ai/sdk effect zod "
)

// A graph follows the imports of one tool or plugin.
type graph struct {
	*loader
	effect  string
	tool    bool // the sidecar may run it, and so needs its packages too
	modules map[string]*asset.Module
	sound   bool

	unsupported []asset.Feature
	withheld    *asset.Reason
}

func (g *graph) follow(u *discovery.Unit) {
	dir, m := filepath.Dir(u.File.Real), &asset.Module{Source: asset.FileBody(u.File, 0), Imports: map[string]string{}}
	g.modules[u.File.Real] = m
	if u.Err != nil || slices.ContainsFunc(u.Findings, func(f *finding.Finding) bool { return f.Code == "limit-exceeded" }) || len(g.modules) > maxModules {
		g.withheld = &asset.Reason{Code: "limit-exceeded", Message: g.Quote(u.File.Path) + " cannot be read, or is past a limit."}
		return
	}
	for _, ref := range u.Refs {
		if strings.IndexAny(ref.Target, "./") != 0 {
			if !ref.Loose && !g.installed(dir, ref.Target) {
				g.sound = false
				g.Findings.Error("import-missing", ref.At, "%s", g.effect).Because("The package %s is neither installed nor in a `package.json` above this file.", redact.Quote(ref.Target))
			} else if g.tool {
				g.include(m, dir, ref)
			}
			continue
		}
		path := g.resolveFile(place.Join(dir, ref.Target))
		if path == "" && !ref.Loose {
			g.sound = false
			g.Findings.Error("import-missing", ref.At, "%s", g.effect).Because("%s does not exist.", g.Quote(place.Join(dir, ref.Target)))
		} else if path != "" {
			g.Link(ref.At, path)
			if m.Imports[ref.Target] = g.Stat(path).Real; g.modules[g.Stat(path).Real] == nil {
				imported := g.Read(path, importReader)
				g.sound = g.sound && !imported.Rejected
				g.follow(imported)
			}
		}
	}
}

// maxModules bounds the files of one program, packages included.
const maxModules = 16384

// installed reports whether a package is there, or will be once the project is set up.
func (g *graph) installed(dir, specifier string) bool {
	name := asset.PackageName(specifier)
	// The others are aliases, which a tsconfig.json or package.json may define.
	if strings.Contains(name, ":") || strings.Contains(provided, " "+name+" ") || strings.IndexAny(name, "#~$") == 0 || strings.HasPrefix(name, "@/") {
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
	return g.resolveAlias(dir, specifier) != ""
}
