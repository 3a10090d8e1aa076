package opencode

import (
	"maps"
	"path/filepath"
	"slices"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/place"
)

// finish gives the exports of one file what they share: the program, and what stands in its way.
func (g *graph) finish(entry *discovery.Unit, assets []*asset.Asset, scope asset.Scope) {
	var covered []asset.Covered
	var looked []string
	packages := map[string]*asset.Digest{}
	for _, path := range slices.Sorted(maps.Keys(g.modules)) {
		switch m := g.modules[path]; {
		case m.Package != "":
			if packages[m.Package] == nil {
				packages[m.Package], looked = &asset.Digest{}, append(looked, filepath.Join(m.Package, "package.json"))
			}
			packages[m.Package].Strings(path[len(m.Package):], string(m.Source.Sum[:]))
		case path != entry.File.Real:
			covered, looked = append(covered, asset.Covered{Path: g.Env.Display(path), Sum: m.Source.Sum}), append(looked, path)
			if scope != asset.User && !g.Env.InProject(path) {
				g.withheld = &asset.Reason{Code: "outside-project", Message: "It imports a file outside the project, which is never used."}
			}
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(packages)) {
		covered = append(covered, asset.Covered{Path: g.Env.Display(dir), Sum: packages[dir].Sum()})
	}
	if g.tool && g.withheld == nil && len(assets) > 0 && !g.OnPath("node") {
		g.withheld = &asset.Reason{Code: "node-missing", Message: "It runs in Node. Install Node.js 20 or later, and put `node` on PATH."}
	}
	program := &asset.Program{Entry: entry.File.Real, Modules: g.modules, Stem: kit.Stem(entry.File.Path)}
	for _, a := range assets {
		if a.Covered = covered; !g.sound {
			a.Set(asset.Invalid, "invalid", "Its file cannot be imported.")
		}
		if def := *a.Def.(*asset.Code); g.tool {
			def.Program, program.Exports = program, append(program.Exports, def.Export)
			a.Def, a.Withheld, a.Unsupported = &def, g.withheld, g.unsupported
			a.Looked = append(slices.Clip(looked), filepath.Dir(a.At.File.Path))
		}
	}
}

// tools returns what a file exports as tools, with those that it takes from other files.
func (l *loader) tools(u *discovery.Unit, seen map[string]bool) []*asset.Asset {
	var tools []*asset.Asset
	seen[u.File.Real] = true
	for _, a := range u.Assets {
		def := a.Def.(*asset.Code)
		if def.From == "" {
			tools = append(tools, a)
			continue
		}
		path := l.resolveFile(place.Join(filepath.Dir(u.File.Real), def.From))
		if path == "" || seen[l.Stat(path).Real] || l.budget <= 0 {
			continue
		}
		l.budget--
		for _, theirs := range l.tools(l.Peek(path, toolReader), seen) {
			export := theirs.Def.(*asset.Code).Export
			if all := def.Original == "*"; theirs.Native == "" && (all && export != "default" || export == def.Original) {
				taken := *a
				if !all {
					export = def.Export
				}
				taken.Name, taken.Def = (&asset.Program{Stem: kit.Stem(u.File.Path)}).ToolName(export), &asset.Code{Export: export, Source: def.Source}
				taken.Description, taken.Context = theirs.Description, theirs.Context
				tools = append(tools, &taken)
			}
		}
	}
	delete(seen, u.File.Real)
	return tools
}
