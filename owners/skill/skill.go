// Package skill owns skills. It knows no ecosystem.
package skill

import (
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/snapshot"
)

// Owner ranks skills: the project's before the user's, and then by their root.
var Owner = &snapshot.Owner{Kind: asset.KindSkill, Rivalry: snapshot.Ranked, Assess: func(a *asset.Asset) snapshot.Assessment {
	rank := int(a.Def.(*asset.Skill).Root)
	if a.Scope == asset.User {
		rank += int(asset.RootAgents) + 1
	}
	return snapshot.Assessment{Risk: snapshot.Passive, Rank: rank}
}}
