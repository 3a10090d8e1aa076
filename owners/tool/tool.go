// Package tool owns tools that are written in JavaScript or TypeScript. It knows no ecosystem.
package tool

import (
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/snapshot"
)

// Owner judges and describes tools. An approval binds the file and its local imports.
var Owner = &snapshot.Owner{
	Kind:    asset.KindTool,
	Rivalry: snapshot.Chosen,
	Assess:  func(*asset.Asset) snapshot.Assessment { return snapshot.Assessment{Risk: snapshot.Code} },
	Describe: func(a *asset.Asset, r *snapshot.Review) {
		r.Add("Export", a.Def.(*asset.Code).Export)
		r.Uncovered = append(r.Uncovered, "the packages that it imports", "files that it loads while it runs")
	},
}
