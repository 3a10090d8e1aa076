// Package finding describes something wrong with a file, and its repairs. It
// is the vocabulary that adapters, checks and code actions share.
package finding

import (
	"fmt"

	"obf-sidecar/workspace/document"
)

// A Severity says what a finding costs the user. The values are those of LSP.
type Severity int

// The severities.
const (
	Error       Severity = iota + 1 // the agent refuses to start, or drops the file or entry
	Warning                         // it loads, but does not do what it says
	Information                     // it awaits a decision, or looks deliberate
	Hint                            // it does no harm
)

func (s Severity) String() string {
	return [...]string{Error: "error", Warning: "warning", Information: "information", Hint: "hint"}[s]
}

// A Finding is one problem at one place. Text from a repository enters its
// messages only through redact.Quote.
type Finding struct {
	Code     string // names an entry of the manual
	Severity Severity
	At       document.Location
	// Cause, if set, says what is wrong without naming an agent. Findings of
	// several agents with one code, place and cause are shown as one.
	Cause   string
	Message string // names the agent and the consequence
	Related []Related
	Fixes   []Fix
	Faded   bool // the text at At has no effect
	// Local says that it follows from its file alone.
	Local bool
	Asset string // the id of the asset that awaits a decision
	// Private goes on after Message in an editor only, because it shows a command.
	Private string
}

// Related is the other side of a finding.
type Related struct {
	At      document.Location
	Message string
}

// A Fix is a repair that touches only the bytes at fault.
type Fix struct {
	Title  string
	Edits  []document.Edit
	Create string // a file that does not exist yet, which Edits then fill
	Move   *Move
}

// A Move renames a file, given by absolute paths.
type Move struct{ From, To string }

// Text returns the whole message.
func (f *Finding) Text() string {
	if f.Cause == "" {
		return f.Message
	}
	return f.Cause + " " + f.Message
}

// Because sets the cause.
func (f *Finding) Because(format string, args ...any) *Finding {
	f.Cause = fmt.Sprintf(format, args...)
	return f
}

// See adds a related location.
func (f *Finding) See(at document.Location, message string) *Finding {
	f.Related = append(f.Related, Related{at, message})
	return f
}

// Fix adds a repair made of edits.
func (f *Finding) Fix(title string, edits ...document.Edit) *Finding {
	f.Fixes = append(f.Fixes, Fix{Title: title, Edits: edits})
	return f
}

// Replace adds a repair that replaces the text which the finding marks.
func (f *Finding) Replace(title, text string) *Finding {
	return f.Fix(title, document.Edit{At: f.At, New: text})
}

// A List collects findings.
type List []*Finding

// Add appends a finding and returns it, for the caller to complete.
func (l *List) Add(severity Severity, code string, at document.Location, format string, args ...any) *Finding {
	f := &Finding{Code: code, Severity: severity, At: at, Message: fmt.Sprintf(format, args...)}
	*l = append(*l, f)
	return f
}

// Error adds a finding about something that an agent drops or refuses.
func (l *List) Error(code string, at document.Location, format string, args ...any) *Finding {
	return l.Add(Error, code, at, format, args...)
}

// Warn adds a finding about something that does not do what it says.
func (l *List) Warn(code string, at document.Location, format string, args ...any) *Finding {
	return l.Add(Warning, code, at, format, args...)
}

// Inform adds a finding that is worth knowing and may be intended.
func (l *List) Inform(code string, at document.Location, format string, args ...any) *Finding {
	return l.Add(Information, code, at, format, args...)
}

// Hint adds a finding that does no harm.
func (l *List) Hint(code string, at document.Location, format string, args ...any) *Finding {
	return l.Add(Hint, code, at, format, args...)
}
