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
	def, out := a.Def.(*asset.Command), snapshot.Assessment{Risk: snapshot.Passive}
	if len(def.Shell) > 0 {
		out.Risk = snapshot.Runs
	}
	for _, n := range def.Settings {
		switch {
		case n.Key == "agent" || n.Key == "model" && n.Value != "inherit" || n.Key == "subtask" && n.True() || n.Key == "context" && n.Value == "fork":
			out.Note = asset.Reason{Code: "needs-agent", Message: "It asks for an agent or a model of its own, and obf-sidecar runs none."}
		case n.Key == "disallowed-tools" || n.Key == "disallowedTools":
			out.Limits = append(out.Limits, asset.Feature{Name: n.Key, At: n.KeyAt()})
		}
	}
	return out
}

func describe(a *asset.Asset, r *snapshot.Review) {
	def := a.Def.(*asset.Command)
	for _, line := range def.Shell {
		r.Add("Shell", line)
	}
	if shell, err := shellOf(def); len(def.Shell) > 0 && err == nil {
		r.Add("Run by", shell[0]+", in the workspace folder")
		r.Uncovered = append(r.Uncovered, "programs that are installed", "the files that a covered script imports or reads")
	}
	if def.Positional {
		r.Add("First argument", "$"+strconv.Itoa(def.First))
	}
	r.Settings(def.Settings)
}
