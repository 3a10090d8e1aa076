// Package instruction owns instruction files and rules. It knows no ecosystem.
package instruction

import (
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/snapshot"
)

// Owner judges and describes instructions, which all add up.
var Owner = &snapshot.Owner{
	Kind:   asset.KindInstruction,
	Assess: func(*asset.Asset) snapshot.Assessment { return snapshot.Assessment{Risk: snapshot.Passive} },
	Describe: func(a *asset.Asset, r *snapshot.Review) {
		for _, pattern := range a.Def.(*asset.Instruction).Paths {
			r.Add("Applies to", pattern)
		}
	},
}
