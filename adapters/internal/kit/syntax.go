// Package kit holds the reading and checking that several adapters do alike.
// It names no agent: each caller brings its own name, dialect and consequences.
package kit

import (
	"strings"
	"time"

	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/field"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/redact"
)

// Parsed takes over a tree, or reports why the file has none and rejects it.
// Effect is the consequence, as a sentence that names the agent.
func Parsed(u *discovery.Unit, t *document.Tree, format, effect string) bool {
	switch {
	case t.Err == nil:
		u.Root = t.Root
		return true
	case t.Err.TooDeep:
		u.Findings.Error("limit-exceeded", t.Err.At, "obf-sidecar reads nothing from it.").Because("This file cannot be parsed: %s.", t.Err.Message)
	default:
		u.Rejected = true
		u.Findings.Error("syntax-error", t.Err.At, "%s", effect).Because("Invalid %s: %s.", format, t.Err.Message)
	}
	return false
}

// StrictJSON is Parsed for an agent that takes no comments or trailing commas.
// The tree is kept in spite of them, to tell what the file would define.
func StrictJSON(u *discovery.Unit, t *document.Tree, effect string) bool {
	if !Parsed(u, t, "JSON", effect) {
		return false
	}
	if len(t.Extras) == 0 {
		return true
	}
	u.Rejected = true
	what := "a comment"
	if t.Extras[0].Text() == "," {
		what = "a trailing comma"
	}
	var edits []document.Edit
	done := 0
	for _, extra := range t.Extras {
		edit := document.Delete(extra)
		edit.At.Start = max(edit.At.Start, done)
		edits, done = append(edits, edit), edit.At.End
	}
	title := "Remove the comments and trailing commas"
	if len(edits) == 1 {
		title = "Remove the" + what[1:]
	}
	at := t.Extras[0]
	at.End = min(at.End, u.File.LineAt(at.Start).End)
	u.Findings.Error("syntax-error", at, "%s", effect).Because("Strict JSON does not allow %s.", what).Fix(title, edits...)
	return false
}

// Typed reports every value of n that is not of the type, and whether there was none.
func Typed(l *finding.List, t *field.Type, n *document.Node, effect string) bool {
	mismatches := t.Check(n)
	for _, m := range mismatches {
		m.Report(l, finding.Error, "%s", effect)
	}
	return len(mismatches) == 0
}

// Repeats reports keys whose first value is lost to a second.
func Repeats(u *discovery.Unit, t *document.Tree, agent string) {
	for _, r := range t.Repeats {
		severity := finding.Warning
		if r.Lost.Text() == r.Kept.Text() || strings.HasPrefix(r.Lost.Key, "/") || strings.HasPrefix(r.Lost.Key, "_") {
			severity = finding.Hint // nothing is lost, or the key stands in for a comment
		}
		u.Findings.Add(severity, "duplicate-key", r.Lost.KeyAt(), "%s keeps only the later value.", agent).
			Because("The key %s comes again on line %d.", redact.Quote(r.Lost.Key), r.Kept.KeyAt().Line()).See(r.Kept.KeyAt(), "This value is kept.")
	}
}

// Count returns a whole number above 0, and 0 for any other value.
func Count(n *document.Node) int {
	if n == nil || !field.Count.Accepts(n) {
		return 0
	}
	return int(min(n.Float(), 1<<30))
}

// Duration converts a number of units. Anything else is zero.
func Duration(n *document.Node, unit time.Duration) time.Duration {
	if v := n.Float(); v > 0 {
		return time.Duration(min(v*float64(unit), 1<<62))
	}
	return 0
}
