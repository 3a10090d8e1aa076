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
	// With an agent that the user has approved, and that agent's model, a task is only one more prompt for it.
	if len(def.Shell) > 0 || def.Task != nil && (def.Task.BuiltIn != nil || !def.Task.Model.Inherits()) {
		out.Risk = snapshot.Runs
	}
	for _, n := range def.Settings {
		if def.Task == nil && (n.Key == "disallowed-tools" || n.Key == "disallowedTools") {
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
	if r.Settings(def.Settings); def.Task != nil {
		r.Notes = append(r.Notes, "It runs as a task, in which you are asked before each change to a file and each shell command.")
	}
}
