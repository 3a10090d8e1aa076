package field

import (
	"fmt"
	"slices"
	"strings"

	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/redact"
)

// A Mismatch is a value that its type does not accept.
type Mismatch struct {
	Node    *document.Node
	Want    *Type
	Key     string // the nearest key above the value
	Missing string // a required key that Node lacks
}

// Accepts reports whether n is of the type.
func (t *Type) Accepts(n *document.Node) bool { return len(t.Check(n)) == 0 }

// Check returns the innermost values in n that are not of their type. A value
// that is absent is accepted, and so is a key that no table has.
func (t *Type) Check(n *document.Node) []Mismatch { return t.check(n, "", nil) }

func (t *Type) check(n *document.Node, key string, out []Mismatch) []Mismatch {
	if t == nil || n == nil {
		return out
	}
	if n.Key != "" {
		key = n.Key
	}
	if t.Or != nil {
		if slices.ContainsFunc(t.Or, func(alt *Type) bool { return alt.Accepts(n) }) {
			return out
		}
		if alt := t.For(n.Kind); alt != t && n.Is(document.List|document.Map) {
			return alt.check(n, key, out)
		}
	}
	if !n.Is(t.Kinds) || t.Enum != nil && !slices.Contains(t.Enum, n.Value) || t.Valid != nil && !t.Valid(n) {
		return append(out, Mismatch{Node: n, Want: t, Key: key})
	}
	if t.Lax {
		return out
	}
	for i := range t.Fields {
		if f := &t.Fields[i]; f.Required && n.Get(f.Name) == nil {
			out = append(out, Mismatch{Node: n, Want: t, Key: key, Missing: f.Name})
		}
	}
	for _, item := range n.Items {
		if child, f := t.Child(item.Key); f == nil || f.Read() {
			out = child.check(item, key, out)
		}
	}
	return out
}

// Report adds a finding for the mismatch, with a repair where one is clear.
// The message gives the consequence.
func (m Mismatch) Report(l *finding.List, severity finding.Severity, format string, args ...any) *finding.Finding {
	n := m.Node
	if m.Missing != "" {
		at := n.KeyAt()
		if n.KeySpan.End == 0 {
			at = n.File.LineAt(n.Start)
			at.Start = max(at.Start, n.Start)
		}
		f := l.Add(severity, "field-missing", at, format, args...).Because("`%s` is missing.", m.Missing)
		for _, member := range m.Want.Fields.Unknown(n) {
			if near, _ := Nearest(member.Key, []string{m.Missing}); near != "" {
				f.Fix(fmt.Sprintf("Rename the key to `%s`", near), document.Rename(member, near))
			}
		}
		return f
	}
	subject := redact.Quote(m.Key)
	if m.Key == "" {
		subject = "The top level"
	} else if n.Key == "" {
		subject = "An item of " + subject
	}
	f := l.Add(severity, "wrong-type", n.Location, format, args...)
	if n.Is(m.Want.For(n.Kind).Kinds) {
		f.Because("%s must be %s.", subject, m.Want)
	} else {
		f.Because("%s must be %s, but is %s.", subject, m.Want, n.Kind)
	}
	m.repair(f)
	return f
}

func (m Mismatch) repair(f *finding.Finding) {
	n := m.Node
	fits := func(kind document.Kind, value string, items ...*document.Node) bool {
		return m.Want.Accepts(&document.Node{Kind: kind, Value: value, Items: items})
	}
	oneLine := !strings.Contains(n.Text(), "\n")
	flag, isFlag := map[string]string{"true": "true", "yes": "true", "on": "true", "false": "false", "no": "false", "off": "false"}[strings.ToLower(n.Value)]
	switch {
	case n.Is(document.Number|document.Bool|document.Date) && fits(document.String, n.Text()):
		f.Replace("Put the value in quotes", document.Quote(n.Text()))
	case n.Is(document.List) && oneLine && strings.HasSuffix(n.File.Path, ".md") && strings.HasPrefix(n.Text(), "[") && fits(document.String, n.Text()):
		f.Replace("Put the value in quotes", document.Quote(n.Text()))
	case n.Is(document.Null) && n.Span == n.KeySpan:
		// In YAML, "color: #fff" has a comment where its value should be.
		line := n.File.LineAt(n.Start)
		rest := strings.TrimLeft(n.File.Text[n.End:line.End], ": \t")
		if value := strings.TrimRight(rest, " \t"); strings.HasPrefix(value, "#") && fits(document.String, value) {
			f.At = n.File.At(line.End-len(rest), line.End-len(rest)+len(value))
			f.Because("An unquoted `#` starts a comment, which leaves %s empty.", redact.Quote(m.Key))
			f.Replace("Put the value in quotes", document.Quote(value))
		}
	case !n.Is(document.String):
	case isFlag && fits(document.Bool, flag):
		f.Replace("Write the value as `"+flag+"`", flag)
	case n.Value != "" && strings.Trim(n.Value, "0123456789") == "" && n.Value[0] != '0' && fits(document.Number, n.Value):
		f.Replace("Write the value as a number", n.Value)
	case oneLine && !strings.ContainsAny(n.Value, " ,") && fits(document.List, "", &document.Node{Kind: document.String, Value: n.Value}):
		f.Replace("Put the value in a list", "["+document.Quote(n.Value)+"]")
	default:
		if near, _ := Nearest(n.Value, m.Want.Values()); near != "" && fits(document.String, near) {
			f.Fix("Change the value to `"+near+"`", document.Edit{At: n.Location, New: document.Quote(near)})
		}
	}
}

// ReportKeys adds findings for the keys of n that agent does not read. Unless
// the table is complete, an unknown key is reported only if it is a near miss.
func (t Table) ReportKeys(l *finding.List, agent string, n *document.Node, complete bool) {
	unknown := 0
	for _, m := range n.Members() {
		var f *finding.Finding
		known, instead := t.Find(m.Key), ""
		switch {
		case known == nil:
			if unknown++; unknown > 1000 { // far more than a file's findings can show
				continue
			}
			near, respelt := Nearest(m.Key, t.Names())
			if near == "" && !complete {
				continue
			}
			if near == "" || n.Get(near) != nil {
				l.Hint("unknown-key", m.KeyAt(), "%s does not know the key %s, and ignores it.", agent, redact.Quote(m.Key))
				continue
			}
			if respelt && t.Find(near).Class != Display {
				f = l.Warn("field-ignored", m.KeyAt(), "%s ignores %s. It reads only the spelling `%s`.", agent, redact.Quote(m.Key), near)
			} else {
				f = l.Hint("unknown-key", m.KeyAt(), "%s does not know the key %s, and ignores it. Is `%s` meant?", agent, redact.Quote(m.Key), near)
			}
			instead = near
		case known.Read():
			continue
		default:
			f, instead = l.Hint("field-ignored", m.KeyAt(), "%s ignores `%s` here. %s", agent, m.Key, known.Doc), known.Instead
			// A switch that is off, or an empty list, asks for nothing.
			idle := m.False() && !strings.HasPrefix(m.Key, "enable") || m.Is(document.List|document.Map) && len(m.Items) == 0
			if known.Class == Misleading && !idle && n.Get(instead) == nil {
				f.Severity = finding.Warning
			}
		}
		if target := t.Find(instead); target != nil && n.Get(instead) == nil && target.Type.Accepts(m) {
			f.Fix(fmt.Sprintf("Rename the key to `%s`", instead), document.Rename(m, instead))
		}
	}
}

// Names returns the keys that the agent reads.
func (t Table) Names() []string {
	var names []string
	for i := range t {
		if t[i].Read() {
			names = append(names, t[i].Name)
		}
	}
	return names
}

// Nearest returns the candidate that word is one slip away from, or "".
// Respelt says that they differ only in case, hyphens and underscores.
func Nearest(word string, candidates []string) (near string, respelt bool) {
	folded := fold(word)
	for _, c := range candidates {
		if f := fold(c); f == folded {
			return c, true
		} else if near == "" && len(f) >= 4 && oneSlip(folded, f) {
			near = c
		}
	}
	return near, false
}

func fold(s string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' {
			return -1
		}
		return r
	}, strings.ToLower(s))
}

// oneSlip reports whether one added, lost, changed or swapped letter turns a into b.
func oneSlip(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}
