package opencode

import (
	"path/filepath"
	"slices"
	"strings"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
)

func (l *loader) listCode() {
	var tools []*asset.Asset
	var broken *document.File
	for _, f := range l.folders {
		for _, path := range l.scripts(f, "tool", asset.KindTool) {
			assets, sound := l.addCode(path, toolReader, f.scope, failsPrompts)
			if tools = append(tools, assets...); !sound {
				broken = l.Peek(path, toolReader).File
			}
		}
	}
	addPlugin := func(path string, scope asset.Scope) {
		if l.Loaded(path) {
			return
		}
		assets, _ := l.addCode(path, pluginReader, scope, dropsPlugin)
		for _, a := range assets {
			if a.Kind == asset.KindTool {
				a.Unsupported = append(slices.Clip(a.Unsupported), asset.Feature{Name: "a plugin's tool", At: a.At})
				tools = append(tools, a)
			}
		}
	}
	for _, f := range l.folders {
		for _, path := range l.scripts(f, "plugin", asset.KindHook) {
			addPlugin(path, f.scope)
		}
	}
	for _, n := range l.plugins {
		if list := n.Elements(); len(list) > 0 {
			n = list[0]
		}
		spec := strings.TrimPrefix(n.Str(), "file://")
		if strings.IndexAny(spec, "./") != 0 {
			l.Unsupported = append(l.Unsupported, asset.Feature{Name: "a plugin package", At: n.Location})
		} else if path := l.target(n.File, spec); path != "" && !l.Stat(path).Exists() {
			l.Findings.Warn("script-missing", n.Location, dropsPlugin).Because("%s does not exist.", l.Quote(path))
		} else if path = l.resolveFile(path); path != "" {
			l.Link(n.Location, path)
			addPlugin(path, l.scopeOf(n, path))
		}
	}
	// Only now is it known which of these are imported by another file.
	for _, stray := range l.strayCode {
		if u := l.Peek(stray.Path, discovery.Text); u != nil && strings.Contains(u.File.Text, "export ") {
			stray.Quiet = !strings.Contains(u.File.Text, "execute") && !strings.Contains(u.File.Text, "@opencode-ai/plugin")
			kit.Misplace(l.Scan, stray)
		}
	}
	winners := kit.Winners{}
	for _, a := range slices.Backward(tools) {
		if winners.Offer(l.Scan, a); broken != nil && a.Native.Live() {
			a.Set(asset.Blocked, "blocked", "A fault in "+l.Quote(broken.Path)+" fails every prompt.")
		}
	}
}

// scripts returns the files that OpenCode imports from a folder, and reports those that look meant for it.
func (l *loader) scripts(f folder, singular string, kind asset.Kind) []string {
	var paths []string
	for _, dir := range []string{filepath.Join(f.path, singular), filepath.Join(f.path, singular+"s")} {
		names, _ := l.List(dir) // OpenCode finds nothing there either
		for _, name := range names {
			path := filepath.Join(dir, name)
			stray := kit.Stray{Path: path, Kind: kind, Scope: f.scope, Why: "It imports only the `.js` and `.ts` files that lie directly in `" + filepath.Base(dir) + "`."}
			switch ext := filepath.Ext(name); {
			case l.Stat(path).IsDir():
				stray.Path = l.resolveFile(path)
			case ext == ".js" || ext == ".ts":
				paths = append(paths, path)
				continue
			case ext != ".mjs" && ext != ".mts" && ext != ".cjs":
				continue
			}
			if stray.Path != "" {
				l.strayCode = append(l.strayCode, stray)
			}
		}
	}
	return paths
}

// addCode lists what a file exports, and reports whether it can be imported.
func (l *loader) addCode(path string, reader *discovery.Reader, scope asset.Scope, effect string) ([]*asset.Asset, bool) {
	u := l.Read(path, reader)
	if u == nil {
		return nil, true
	}
	g := &graph{loader: l, effect: effect, tool: reader == toolReader, modules: map[string]*asset.Module{}, sound: !u.Rejected}
	g.follow(u)
	l.budget = 1024
	var assets []*asset.Asset
	for _, parsed := range l.tools(u, map[string]bool{}) {
		assets = append(assets, l.Add(parsed, scope))
	}
	g.finish(u, assets, scope)
	return assets, g.sound
}
