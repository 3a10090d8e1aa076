package sidecar

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/redact"
)

// ActivityArgs ask for a page of the newest nodes, or of those before one.
type ActivityArgs struct {
	Before string `json:"before,omitempty"`
	Limit  int    `json:"limit,omitzero"`
}

// An ActivityPage is what the sessions of a project have done, oldest first.
type ActivityPage struct {
	SchemaVersion int             `json:"schemaVersion"`
	Nodes         []activity.Node `json:"nodes"`
	More          bool            `json:"more"` // there are older ones
}

// Activity reads the logs of every process.
var Activity = Action[ActivityArgs, *ActivityPage]{Name: "obf.activity", run: func(_ context.Context, s *Host, args ActivityArgs) (*ActivityPage, error) {
	if args.Limit <= 0 {
		args.Limit = 200
	}
	nodes, more := activity.NewReader(s.Env).Poll(args.Limit, args.Before)
	return &ActivityPage{SchemaVersion, nodes, more}, nil
}}

// Line spells a node for people.
func Line(n activity.Node) string {
	took := ""
	if n.State != "running" && n.State != "interrupted" {
		took = " in " + (time.Duration(n.Updated-n.Started) * time.Microsecond).Round(100*time.Microsecond).String()
	}
	if n.Preset != "" {
		n.Title += " (preset " + n.Preset + ")"
	}
	for _, c := range n.Citations[:min(len(n.Citations), 3)] {
		n.Detail += fmt.Sprintf("  %s:%d", c.Path, c.Line)
	}
	return redact.Inert(strings.TrimSpace(fmt.Sprintf("%s  %-8s %s: %s%s  %s", time.UnixMicro(n.Started).Format("Jan 02 15:04:05"), n.Kind, n.Title, n.State, took, n.Detail)))
}

// Markdown spells the page with the newest first.
func (p *ActivityPage) Markdown() string {
	text := "# Activity\n\n"
	for _, n := range slices.Backward(p.Nodes) {
		text += "    " + Line(n) + "\n"
	}
	return text
}
