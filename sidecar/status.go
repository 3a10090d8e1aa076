package sidecar

import (
	"context"

	"obf-sidecar/diagnostics"
	"obf-sidecar/workspace"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/snapshot"
)

// A Summary is the state of one workspace folder.
type Summary struct {
	SchemaVersion int    `json:"schemaVersion"`
	Folder        string `json:"folder"`
	Phase         string `json:"state"` // scanning or ready
	Revision      uint64 `json:"revision"`
	SafeMode      bool   `json:"safeMode"`
	Trusted       bool   `json:"trusted"`
	ReadOnly      bool   `json:"readOnly"`
	// Allows lists what this host lets a client do.
	Allows []string `json:"allows"`
	// Counts is absent until the first scan has ended.
	Counts   *Counts        `json:"counts,omitzero"`
	Agents   []AgentSummary `json:"agents"`
	Problems []string       `json:"problems,omitempty"`
}

// Counts has the numbers of a summary. Mirrors count once, and so does a name in conflict.
type Counts struct {
	Errors        int                    `json:"errors"`
	Warnings      int                    `json:"warnings"`
	NeedsApproval int                    `json:"needsApproval"`
	Conflicts     int                    `json:"conflicts"`
	States        map[snapshot.State]int `json:"states"`
}

// An AgentSummary is what one agent loads.
type AgentSummary struct {
	Ecosystem string         `json:"ecosystem"`
	Title     string         `json:"title"`
	Present   bool           `json:"present"`
	Blocked   bool           `json:"blocked"`
	Loads     map[string]int `json:"loads"` // by kind
}

// Scanning returns the summary of a service that has no view yet.
func Scanning(c workspace.Config) *Summary {
	s := &Summary{SchemaVersion: SchemaVersion, Folder: c.Env.Display(c.Env.Cwd), Phase: "scanning", ReadOnly: c.ReadOnly, Allows: []string{"read"}}
	if !c.ReadOnly {
		s.Allows = append(s.Allows, "decide", "configure", "run")
	}
	return s
}

// Summarize returns the summary of a view, given its findings.
func Summarize(c workspace.Config, view *workspace.View, findings map[string]finding.List) *Summary {
	s, snap := Scanning(c), view.Disk
	s.Revision, s.SafeMode, s.Trusted, s.Problems = snap.Decisions.Revision, snap.SafeMode, snap.Trusted, problems(snap)
	if view.Polling {
		s.Problems = append(s.Problems, "The system allows no more file watches, so a change shows only after up to 2 s. On Linux, raise fs.inotify.max_user_watches and max_user_instances.")
	}
	if !view.Scanning {
		s.Phase = "ready"
	}
	s.Counts = &Counts{States: map[snapshot.State]int{}}
	for _, list := range findings {
		for _, f := range list {
			switch f.Severity {
			case finding.Error:
				s.Counts.Errors++
			case finding.Warning:
				s.Counts.Warnings++
			}
		}
	}
	conflicts := map[string]bool{}
	for _, it := range snap.Items {
		if it.Mirrors[0] == it {
			s.Counts.States[it.State]++
		}
		if it.State == snapshot.Conflict {
			conflicts[it.Key()] = true
		}
	}
	s.Counts.NeedsApproval, s.Counts.Conflicts = s.Counts.States[snapshot.NeedsApproval], len(conflicts)
	for _, p := range snap.Providers {
		if p.Adapter.Own && len(p.Assets) == 0 {
			continue
		}
		agent := AgentSummary{Ecosystem: p.Adapter.ID, Title: p.Adapter.Title, Present: p.Present, Blocked: p.Blocker != nil, Loads: map[string]int{}}
		for _, a := range p.Assets {
			if a.Native == asset.Loads {
				agent.Loads[string(a.Kind)]++
			}
		}
		s.Agents = append(s.Agents, agent)
	}
	return s
}

// summary finishes an action that answers with the state of the workspace.
func summary(s *Host, view *workspace.View, err error) (*Summary, error) {
	if err != nil {
		return nil, err
	}
	return Summarize(s.Config, view, diagnostics.Run(view.Disk, func(string) bool { return false })), nil
}

// Status sums the workspace up.
var Status = Action[None, *Summary]{Name: "obf.status", run: func(ctx context.Context, s *Host, _ None) (*Summary, error) {
	view, err := s.Complete(ctx)
	return summary(s, view, err)
}}

// Refresh reads everything again.
var Refresh = Action[None, *Summary]{Name: "obf.refresh", run: func(ctx context.Context, s *Host, _ None) (*Summary, error) {
	view, err := s.Refresh(ctx)
	return summary(s, view, err)
}}
