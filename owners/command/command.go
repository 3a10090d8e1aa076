// Package command owns prompt commands. It knows no ecosystem.
package command

import (
	"strconv"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/snapshot"
)

// Owner judges and describes commands.
var Owner = &snapshot.Owner{Kind: asset.KindCommand, Rivalry: snapshot.Chosen, Assess: assess, Describe: describe}

func assess(a *asset.Asset) snapshot.Assessment {
	if len(a.Def.(*asset.Command).Shell) > 0 {
		return snapshot.Assessment{Risk: snapshot.Runs}
	}
	return snapshot.Assessment{Risk: snapshot.Passive}
}

func describe(a *asset.Asset, r *snapshot.Review) {
	def := a.Def.(*asset.Command)
	for _, line := range def.Shell {
		r.Add("Shell", line)
	}
	if len(def.Shell) > 0 {
		r.Uncovered = append(r.Uncovered, "programs that are installed", "the files that a covered script imports or reads")
	}
	if def.Positional {
		r.Add("First argument", "$"+strconv.Itoa(def.First))
	}
	r.Settings(def.Settings)
}
