// Package hook owns hooks. It knows no ecosystem.
package hook

import (
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/snapshot"
)

// Owner runs the sidecar's own hooks and imported ones, and lists the rest.
var Owner = &snapshot.Owner{
	Kind: asset.KindHook,
	Assess: func(a *asset.Asset) snapshot.Assessment {
		if def, ok := a.Def.(*asset.Hook); ok && def.Dialect != "" {
			return snapshot.Assessment{Risk: snapshot.Code}
		}
		return snapshot.Assessment{Risk: snapshot.Listed, Note: asset.Reason{Code: "listed-only", Message: "obf-sidecar runs an agent's command hook only once it is imported, and never a plugin."}}
	},
	Describe: func(a *asset.Asset, r *snapshot.Review) {
		if def, ok := a.Def.(*asset.Hook); ok {
			if def.Matcher != "" {
				r.Add("Matcher", def.Matcher)
			}
			r.Settings(def.Settings)
			r.Uncovered = append(r.Uncovered, "programs that are installed", "what its scripts load from elsewhere")
		}
	},
}
