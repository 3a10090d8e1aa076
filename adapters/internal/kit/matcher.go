package kit

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/field"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/redact"
)

// Matchers is how one agent compares a hook's matcher.
type Matchers struct {
	Agent string
	// Separators may stand between exact names; any other sign makes a regular expression.
	Separators string
	Tools      []string          // its own tools; others may exist
	Absent     map[string]string // tools that authors expect, and what to write instead
	LookAround bool
}

// Valid reports whether the agent can compile the matcher.
func (m *Matchers) Valid(matcher string) bool {
	if matcher == "*" || m.exact(matcher) {
		return true
	}
	_, err := syntax.Parse(matcher, syntax.Perl)
	e, invalid := errors.AsType[*syntax.Error](err)
	if !invalid {
		return true
	}
	switch e.Code {
	case syntax.ErrMissingRepeatArgument, syntax.ErrMissingParen, syntax.ErrUnexpectedParen, syntax.ErrMissingBracket, syntax.ErrTrailingBackslash:
		return false
	case syntax.ErrInvalidPerlOp, syntax.ErrInvalidNamedCapture:
		return m.LookAround
	}
	return true // where the dialects differ, we cannot tell
}

func (m *Matchers) exact(matcher string) bool {
	return !strings.ContainsFunc(matcher, func(r rune) bool { return !WordRune(r) && !strings.ContainsRune(m.Separators, r) })
}

// Check reports a matcher that does not select what its author means.
func (m *Matchers) Check(u *discovery.Unit, event *Event, n *document.Node) {
	matcher := n.Str()
	never := func(at document.Location, why string) *finding.Finding {
		return u.Findings.Warn("matcher-never-matches", at, "%s %s", why, m.Agent+" never runs the hook for it.")
	}
	switch {
	case matcher == "" || matcher == "*" || matcher == ".*" || len(matcher) > 1024:
	case event.Match == MatchNothing:
		u.Findings.Warn("field-ignored", n.KeyAt(), "%s ignores a matcher on %s, so the hook runs every time.", m.Agent, event.Name)
	case !m.Valid(matcher):
		never(n.Location, "This matcher is not a valid regular expression.")
	case m.exact(matcher):
		names := m.names(matcher)
		for _, name := range names {
			name = strings.TrimSpace(name)
			if why, instead := m.dead(event, name, names); why != "" {
				if f := never(n.Find(name), why); instead != "" && f.At.Text() == name && strings.Count(matcher, name) == 1 {
					f.Replace("Change it to "+redact.Quote(instead), instead)
				}
				return
			}
		}
	case event.Match == MatchTool:
		re, err := regexp.Compile(matcher)
		tool, _, ruleLike := strings.Cut(matcher, "(")
		first, _, listLike := strings.Cut(matcher, ",")
		if err != nil || slices.ContainsFunc(m.Tools, re.MatchString) || strings.Contains(matcher, "mcp_") {
			break
		}
		switch {
		case ruleLike && slices.Contains(m.Tools, tool):
			never(n.Location, "A matcher sees only the tool's name, not its arguments.")
		case listLike && slices.Contains(m.Tools, first):
			never(n.Location, "Names in a matcher are joined with `|`, not with commas.").
				Replace("Join the names with `|`", document.Quote(strings.Join(strings.FieldsFunc(matcher, func(r rune) bool { return r == ',' || r == ' ' }), "|")))
		case strings.Contains(matcher, " == ") || strings.Contains(matcher, " && "):
			never(n.Location, "A matcher is a tool's name or a regular expression, not a condition.")
		}
	}
}

// dead says why one of the exact names can never fit, if that loses anything.
func (m *Matchers) dead(event *Event, name string, names []string) (why, instead string) {
	known := event.Values
	if event.Match == MatchTool {
		known = m.Tools
	}
	near, respelt := field.Nearest(name, known)
	instead, absent := m.Absent[name]
	switch {
	case known == nil || slices.Contains(known, name) || slices.Contains(names, near):
	case respelt:
		return fmt.Sprintf("A matcher must have the exact spelling, which is `%s`.", near), near
	case event.Match != MatchTool:
		return fmt.Sprintf("On %s the matcher is compared with %s.", event.Name, field.Alternatives(known)), near
	case strings.HasPrefix(name, "mcp__") && strings.Count(name, "__") == 1:
		return "A server's tools are called `mcp__SERVER__TOOL`, and a plain name is compared as a whole.", name + "__.*"
	case absent && !slices.ContainsFunc(names, func(other string) bool { return slices.Contains(known, strings.TrimSpace(other)) }):
		return "There is no tool " + redact.Quote(name) + ".", instead
	}
	return "", ""
}

// Selects reports whether a matcher takes in one of the values.
func (m *Matchers) Selects(matcher string, values []string) bool {
	if matcher == "" || matcher == "*" {
		return true
	} else if m.exact(matcher) {
		return slices.ContainsFunc(m.names(matcher), func(name string) bool { return slices.Contains(values, strings.TrimSpace(name)) })
	}
	re, err := regexp.Compile(matcher)
	return err == nil && slices.ContainsFunc(values, re.MatchString)
}

// Foreign reports whether a matcher works in its agent, in a syntax that the sidecar lacks.
func (m *Matchers) Foreign(matcher string) bool {
	if matcher == "*" || m.exact(matcher) || !m.Valid(matcher) {
		return false
	}
	_, err := regexp.Compile(matcher)
	return err != nil
}

func (m *Matchers) names(matcher string) []string {
	return strings.FieldsFunc(matcher, func(r rune) bool { return r != ' ' && r != '-' && strings.ContainsRune(m.Separators, r) })
}
