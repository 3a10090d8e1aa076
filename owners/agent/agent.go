// Package agent owns agents: prompts with a model and tools of their own. It knows no ecosystem.
package agent

import (
	"cmp"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

// Owner judges and describes agents.
var Owner = &snapshot.Owner{
	Kind:    asset.KindAgent,
	Rivalry: snapshot.Chosen,
	Assess:  func(*asset.Asset) snapshot.Assessment { return snapshot.Assessment{Risk: snapshot.Runs} },
	Describe: func(a *asset.Asset, r *snapshot.Review) {
		def := a.Def.(*asset.Agent)
		r.Add("Role", def.Role())
		r.Settings(def.Settings)
		for _, rules := range def.Rules {
			if rules != nil {
				r.Settings([]*document.Node{rules})
			}
		}
		var granted []string
		for _, t := range Tools() {
			if asset.Strictest(def.Permit)(asset.Use{Own: t.Name}) != asset.Deny {
				granted = append(granted, t.Name)
			}
		}
		r.Notes = append(r.Notes, "Of the sidecar's own tools it gets "+cmp.Or(strings.Join(granted, ", "), "none")+". You are asked before each change to a file and each shell command, whatever it allows itself.")
		for _, key := range def.Ignored {
			r.Notes = append(r.Notes, redact.Quote(key)+" is ignored: it would loosen a limit, or means something only in its own agent.")
		}
		r.Uncovered = append(r.Uncovered, "the skills, instructions and other tools that the session has", "the project's own permission rules, which can only narrow it")
	},
}
