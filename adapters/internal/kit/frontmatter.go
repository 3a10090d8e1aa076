package kit

import (
	"strings"

	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/redact"
)

// FrontMatterFault reports front matter that is there but that the agent gets
// no fields from, and whether there was such a fault.
func FrontMatterFault(u *discovery.Unit, m *document.Markdown, severity finding.Severity, effect string) bool {
	f := u.File
	switch {
	case m.Err != nil && m.Err.TooDeep:
		u.Findings.Error("limit-exceeded", m.Err.At, "obf-sidecar reads no field from it.").Because("The front matter cannot be parsed: %s.", m.Err.Message)
	case m.Unclosed && m.Root == nil:
		u.Findings.Add(severity, "front-matter-ignored", f.Top(), "%s", effect).Because("The front matter has no closing `---`.")
	case m.Err != nil:
		found := u.Findings.Add(severity, "front-matter-invalid", m.Err.At, "%s", effect).Because("Invalid YAML: %s.", m.Err.Message)
		if edits := quoteValues(f, m.Head); edits != nil {
			found.Fix("Put the value in quotes", edits...)
		}
	case m.Late.End > 0 && hasFields(f.Text[m.Late.End:]):
		u.Findings.Add(severity, "front-matter-ignored", f.LineAt(m.Late.End), "%s", effect).
			Because("Front matter must start on the first line, in the first column.").
			Fix("Remove the space before the front matter", document.Edit{At: document.Location{File: f, Span: m.Late}})
	case m.Root != nil && !m.Root.Is(document.Map|document.Null):
		u.Findings.Add(severity, "front-matter-invalid", f.LineAt(m.Root.Start), "%s", effect).Because("The front matter is not a map of `key: value` lines.")
	default:
		return false
	}
	return true
}

// hasFields tells front matter from a pair of horizontal rules.
func hasFields(text string) bool {
	return document.ParseMarkdown(document.NewFile("", "", text), document.Dialect{Repair: func(bool, string, string) bool { return true }}).Root.Is(document.Map)
}

// quoteValues returns edits that make front matter valid for every agent by
// quoting what YAML cannot take bare, or nil if that does not cure it.
func quoteValues(f *document.File, head document.Span) []document.Edit {
	var edits []document.Edit
	entries := splitEntries(f, head)
	for _, entry := range entries {
		if !validYAML(entry.Text()) {
			edits = append(edits, quoteEntry(entry)...)
		}
	}
	if len(entries) == 0 || len(edits) == 0 || !validYAML(document.Apply(f.Text[:head.End], edits)[head.Start:]) {
		return nil
	}
	return edits
}

// splitEntries cuts front matter at each unindented key.
func splitEntries(f *document.File, head document.Span) []document.Location {
	var entries []document.Location
	offset := head.Start
	for line := range strings.Lines(f.Text[head.Start:head.End]) {
		key, _, isKey := strings.Cut(line, ":")
		// Examples pasted into a description look like keys, but are none.
		dialogue := key == "user" || key == "assistant" || key == "Context"
		if isKey && !dialogue && key != "" && !strings.ContainsAny(key, " \t<#") || len(entries) == 0 {
			entries = append(entries, f.At(offset, offset))
		}
		offset += len(line)
		entries[len(entries)-1].End = offset
	}
	if len(entries) > 200 {
		return nil
	}
	return entries
}

func quoteEntry(entry document.Location) []document.Edit {
	f := entry.File
	first := f.LineAt(entry.Start)
	first.Start, first.End = entry.Start, min(first.End, entry.End) // the fence may stand within a line
	_, value, _ := strings.Cut(first.Text(), ":")
	if value = strings.TrimLeft(value, " \t"); value != "" {
		// A value on the key's line goes on over the lines below it.
		at := f.At(first.End-len(value), entry.Start+len(strings.TrimRight(entry.Text(), " \t\r\n")))
		lines := strings.Split(at.Text(), "\n")
		for i := range lines {
			lines[i] = strings.TrimSpace(lines[i])
		}
		return []document.Edit{{At: at, New: document.Quote(strings.Join(lines, " "))}}
	}
	var edits []document.Edit
	offset := entry.Start
	for line := range strings.Lines(entry.Text()) {
		end := offset + len(strings.TrimRight(line, " \t\r\n"))
		offset += len(line)
		text := strings.TrimSpace(line)
		if validYAML(text) {
			continue
		}
		key, value, _ := strings.Cut(text, ": ")
		if item, ok := strings.CutPrefix(text, "- "); ok {
			value = item
		} else if !validYAML(key + ": x") {
			edits = append(edits, document.Edit{At: f.At(end-len(text), end-len(text)+len(key)), New: document.Quote(key)})
			continue
		}
		edits = append(edits, document.Edit{At: f.At(end-len(value), end), New: document.Quote(value)})
	}
	return edits
}

func validYAML(head string) bool {
	text := "---\n" + strings.TrimSuffix(head, "\n") + "\n---\n"
	return document.ParseMarkdown(document.NewFile("", "", text), document.Dialect{Fence: document.FenceLineStart}).Err == nil
}

// CutShort reports an unquoted value of which YAML takes the end for a comment.
func CutShort(u *discovery.Unit, n *document.Node, agent string) {
	if !n.Is(document.String) || n.Text() != n.Value {
		return
	}
	rest := strings.TrimRight(u.File.Text[n.End:u.File.LineAt(n.End).End], " \t")
	// With a space after it, the sign is meant as a comment.
	if comment := strings.TrimLeft(rest, " \t"); len(comment) > 1 && comment[0] == '#' && comment[1] != ' ' {
		whole := u.File.At(n.Start, n.End+len(rest))
		u.Findings.Warn("value-cut", u.File.At(whole.End-len(comment), whole.End), "%s loses the rest of the line.", agent).
			Because("An unquoted ` #` starts a comment in %s.", redact.Quote(n.Key)).
			Fix("Put the value in quotes", document.Edit{At: whole, New: document.Quote(whole.Text())})
	}
}

// NameAt returns where a Markdown definition is marked: at its name, or its first line.
func NameAt(u *discovery.Unit) document.Location {
	if name := u.Root.Get("name"); name.Is(document.String) {
		return name.Location
	}
	return u.File.Top()
}

// Whole is the extent of a definition that has a file to itself.
func Whole(f *document.File) document.Span { return document.Span{End: f.Size} }
