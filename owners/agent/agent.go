// Package agent owns agents: prompts with a model and tools of their own. It knows no ecosystem.
package agent

import (
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/snapshot"
)

// Owner judges and describes agents.
var Owner = &snapshot.Owner{
	Kind:    asset.KindAgent,
	Rivalry: snapshot.Chosen,
	Assess:  func(*asset.Asset) snapshot.Assessment { return snapshot.Assessment{Risk: snapshot.Runs} },
	Describe: func(a *asset.Asset, r *snapshot.Review) {
		def := a.Def.(*asset.Agent)
		r.Settings(def.Settings)
		for _, rules := range def.Rules {
			if rules != nil {
				r.Settings([]*document.Node{rules})
			}
		}
	},
}
