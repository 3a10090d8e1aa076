package sidecar

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"obf-sidecar/diagnostics"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/snapshot"
)

// CheckArgs say what a check covers.
type CheckArgs struct {
	User bool `json:"user,omitzero"` // the files outside the project too
	// Grave leaves out information and hints.
	Grave bool `json:"grave,omitzero"`
	Diff  bool `json:"diff,omitzero"`
}

// A Report is the result of a check.
type Report struct {
	SchemaVersion int          `json:"schemaVersion"`
	Diagnostics   []Diagnostic `json:"diagnostics"`
	// Elsewhere counts the errors and warnings in files that the check does not cover.
	Elsewhere int `json:"elsewhere"`
	// Waiting counts the things that await a decision.
	Waiting int `json:"waiting"`
	// Agents are those that the home or the project shows signs of.
	Agents []string `json:"agents"`
	Patch  string   `json:"patch,omitempty"`
	// LeftOut counts the fixes that the patch lacks.
	LeftOut int `json:"leftOut,omitzero"`
}

// A Diagnostic is the public form of a finding. Lines and columns count from 1, columns in characters.
type Diagnostic struct {
	Place
	EndLine   int       `json:"endLine"`
	EndColumn int       `json:"endColumn"`
	Severity  string    `json:"severity"`
	Code      string    `json:"code"`
	Message   string    `json:"message"`
	Related   []Related `json:"related,omitempty"`
	Fixes     []string  `json:"fixes,omitempty"`
	Excerpt   *Excerpt  `json:"excerpt,omitzero"`
}

// A Place is a position in a file.
type Place struct {
	Path   string `json:"path"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

// Related is the other side of a diagnostic.
type Related struct {
	Place
	Message string `json:"message"`
}

// Check reports what is wrong with the saved files.
var Check = Action[CheckArgs, *Report]{Name: "obf.check", run: func(ctx context.Context, s *Host, args CheckArgs) (*Report, error) {
	view, err := s.Complete(ctx)
	if err != nil {
		return nil, err
	}
	snap, report := view.Disk, &Report{SchemaVersion: SchemaVersion}
	var shown finding.List
	for _, list := range diagnostics.Run(snap, func(string) bool { return !args.Grave }) {
		q := newQuoter(snap, list)
		for _, f := range list {
			if args.User || snap.Env.InProject(f.At.File.Path) || snap.Env.InProject(f.At.File.Real) {
				shown, report.Diagnostics = append(shown, f), append(report.Diagnostics, diagnostic(snap, f, q))
			} else if f.Severity <= finding.Warning {
				report.Elsewhere++
			}
		}
	}
	slices.SortStableFunc(report.Diagnostics, func(a, b Diagnostic) int { return strings.Compare(a.Path, b.Path) })
	for _, it := range snap.Items {
		if it.State.Waits() && it.Mirrors[0] == it {
			report.Waiting++
		}
	}
	for _, p := range snap.Providers {
		if p.Present && !p.Adapter.Own {
			report.Agents = append(report.Agents, p.Adapter.Title)
		}
	}
	if args.Diff {
		slices.SortStableFunc(shown, func(a, b *finding.Finding) int {
			return cmp.Or(int(a.Severity-b.Severity), strings.Compare(a.At.File.Real, b.At.File.Real))
		})
		report.Patch, report.LeftOut = patch(snap, shown)
	}
	return report, nil
}}

// shownPath names a file by where it really is, unless only a link to it is in the project.
func shownPath(snap *snapshot.Snapshot, f *document.File) string {
	if snap.Env.InProject(f.Real) {
		return snap.Env.Display(f.Real)
	}
	return snap.Env.Display(f.Path)
}

func placeOf(snap *snapshot.Snapshot, at document.Location) Place {
	return Place{shownPath(snap, at.File), at.Line(), at.Column()}
}

func diagnostic(snap *snapshot.Snapshot, f *finding.Finding, q *quoter) Diagnostic {
	end := f.At.File.At(f.At.End, f.At.End)
	d := Diagnostic{Place: placeOf(snap, f.At), EndLine: end.Line(), EndColumn: end.Column(), Severity: f.Severity.String(), Code: f.Code, Message: f.Text()}
	if f.Severity <= finding.Warning {
		d.Excerpt = q.excerpt(f.At)
	}
	for _, r := range f.Related {
		d.Related = append(d.Related, Related{placeOf(snap, r.At), r.Message})
	}
	for _, fix := range f.Fixes {
		d.Fixes = append(d.Fixes, fix.Title)
	}
	return d
}
