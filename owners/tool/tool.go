// Package tool owns tools that are written in JavaScript or TypeScript. It knows no ecosystem.
package tool

import (
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/snapshot"
)

// Owner judges and describes tools. An approval binds the file and all that it imports.
var Owner = &snapshot.Owner{
	Kind:    asset.KindTool,
	Rivalry: snapshot.Chosen,
	Assess:  func(*asset.Asset) snapshot.Assessment { return snapshot.Assessment{Risk: snapshot.Code} },
	Describe: func(a *asset.Asset, r *snapshot.Review) {
		def := a.Def.(*asset.Code)
		r.Add("Export", def.Export)
		r.Uncovered = append(r.Uncovered, "Node itself", "the files and programs that it loads or starts while it runs")
		if def.Program == nil {
			return
		}
		for path, m := range def.Program.Modules {
			if m.Package == "" && path != def.Program.Entry {
				r.Show(path, &m.Source)
			}
		}
	},
}
