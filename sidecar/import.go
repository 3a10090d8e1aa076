package sidecar

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"obf-sidecar/codeactions"
	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/imports"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

// ImportArgs ask for an import. ID is one more candidate, and Folder and Quiet are the protocol's own.
type ImportArgs struct {
	imports.Request
	ID     string `json:"id,omitempty"`
	Folder string `json:"folder,omitempty"`
	Quiet  bool   `json:"quiet,omitzero"`
}

// An ImportPlan is a preview, or what an apply has done.
type ImportPlan struct {
	SchemaVersion int `json:"schemaVersion"`
	*imports.Plan
	// Headline says what has happened, and what comes next.
	Headline string `json:"headline"`
	// Caveat is set where importing is approving.
	Caveat string `json:"caveat,omitempty"`
	// Decisions apply it, each bound to its fingerprint.
	Decisions []Offer `json:"decisions"`
}

func (h *Host) disk(ctx context.Context) (*snapshot.Snapshot, error) {
	view, err := h.Verified(ctx)
	if err != nil {
		return nil, err
	}
	return view.Disk, nil
}

// Import previews an import, or applies it.
var Import = Action[ImportArgs, *ImportPlan]{Name: "obf.import", strict: true, run: func(ctx context.Context, s *Host, args ImportArgs) (*ImportPlan, error) {
	if args.Apply && s.ReadOnly {
		return nil, errReadOnly()
	} else if args.ID != "" {
		args.Candidates = append(args.Candidates, args.ID)
	}
	plan, err := imports.Run(ctx, s.disk, args.Request, s.ReadOnly)
	if err != nil {
		return nil, err
	}
	p := &ImportPlan{SchemaVersion: SchemaVersion, Plan: plan}
	if plan.Kind == imports.Hooks {
		p.Caveat = Caveat
	}
	if p.Headline = p.headline(); plan.Outcome == imports.Applied {
		s.note(activity.Import, fmt.Sprintf("%s: %d imported", plan.Kind, len(plan.Selected())))
		_, err = s.disk(ctx)
	} else if !s.ReadOnly {
		p.offer(args.Request)
	}
	return p, err
}}

func (p *ImportPlan) offer(req imports.Request) {
	add := func(title string, ids []string, nativeID string) {
		p.Decisions = append(p.Decisions, Offer{Title: title, Intent: codeactions.Intent{Command: "obf.import",
			Args: codeactions.Args{Kind: string(p.Kind), Apply: true, Candidates: ids, Fingerprint: p.Fingerprint, Scope: string(req.Scope), NativeID: nativeID}}})
	}
	selected := p.Selected()
	if len(selected) > 256 && p.Outcome == imports.Previewed {
		add(fmt.Sprintf("Import all %d that are selected", len(selected)), nil, "")
	} else if len(selected) > 1 && len(selected) <= 256 {
		add(fmt.Sprintf("Import all %d that are selected", len(selected)), selected, "")
	}
	for _, c := range p.Candidates {
		if c.Open() && (req.Candidates == nil || c.Selected || p.Outcome == imports.Stale) && len(p.Decisions) < 100 {
			verb := "Import "
			if c.Disposition == imports.Updatable {
				verb = "Update "
			}
			add(verb+redact.Quote(cmp.Or(c.Field, c.Name))+" from "+c.Ecosystem, []string{c.ID}, req.NativeID)
		}
	}
	if p.Kind == imports.Config && len(selected) > 0 && len(selected) <= 256 {
		for _, scope := range [][2]string{{"project", "this project alone"}, {"user", "all your projects"}} {
			if scope[0] != string(req.Scope) {
				p.Decisions = append(p.Decisions, Offer{Title: "Preview it for " + scope[1], Intent: codeactions.Intent{Command: "obf.import", Args: codeactions.Args{Kind: string(p.Kind), Candidates: req.Candidates, Scope: scope[0]}}})
			}
		}
	}
}

func (p *ImportPlan) headline() string {
	n := len(p.Selected())
	switch {
	case p.Outcome == imports.Stale:
		return "The source or the target has changed since the preview, so nothing is written. This is the new plan."
	case p.Outcome == imports.Previewed:
		return fmt.Sprintf("Nothing is written yet. Selected: %d of %d.", n, len(p.Candidates))
	case p.Outcome == imports.Unchanged:
		return "There is nothing to import, and nothing is written."
	case p.Kind == imports.Servers:
		return fmt.Sprintf("Imported into %s: %d. Each is off until you enable and approve it.", redact.Quote(p.Target), n)
	case p.Kind == imports.Hooks:
		return fmt.Sprintf("Sources of hooks imported: %d. They run from now on.", n)
	}
	return fmt.Sprintf("Fields imported: %d.", n)
}

// Describe spells one candidate, without its review.
func Describe(c *imports.Candidate) string {
	box := "[ ]"
	if c.Selected {
		box = "[x]"
	}
	text := fmt.Sprintf("%s %s  %s (%s, %s)", box, c.ID, cmp.Or(c.Field, c.Name), c.Ecosystem, c.Scope)
	if c.NativeID != "" {
		text += fmt.Sprintf(", %s, as %s", c.Transport, c.NativeID)
	}
	if text = redact.Inert(text + ": " + string(c.Disposition)); c.Field != "" && c.Disposition != imports.Unsupported {
		text += "\n    new: " + redact.Inert(c.Value) + "; now: " + redact.Inert(cmp.Or(c.Present, "not set"))
	}
	if c.Reason != nil {
		text += "\n    " + redact.Inert(c.Reason.Message) + " [" + c.Reason.Code + "]"
	}
	return text
}

// Markdown spells the plan as a page.
func (p *ImportPlan) Markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "# Import: %s\n\n%s To go on, open the code actions anywhere on this page.\n", p.Kind, p.Headline)
	var all []string
	for _, c := range p.Candidates {
		all = append(all, Describe(c))
	}
	block(&out, "Candidates", strings.Join(all, "\n"))
	for _, c := range p.Candidates {
		if c.Open() {
			block(&out, "The hooks of "+redact.Quote(c.Name), c.Review)
		}
	}
	return strings.TrimSpace(out.String()+"\n"+p.Caveat) + "\n"
}
