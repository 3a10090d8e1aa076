// Package hook owns hooks. It knows no ecosystem.
package hook

import (
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/snapshot"
)

// Owner lists hooks.
var Owner = &snapshot.Owner{
	Kind: asset.KindHook,
	Assess: func(*asset.Asset) snapshot.Assessment {
		return snapshot.Assessment{Risk: snapshot.Listed, Note: asset.Reason{Code: "listed-only", Message: "obf-sidecar lists hooks, and runs none."}}
	},
	Describe: func(a *asset.Asset, r *snapshot.Review) {
		if def, ok := a.Def.(*asset.Hook); ok {
			if def.Matcher != "" {
				r.Add("Matcher", def.Matcher)
			}
			r.Settings(def.Settings)
		}
	},
}
