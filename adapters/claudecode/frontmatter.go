package claudecode

import (
	"slices"
	"strings"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/field"
)

// dialect repairs an unindented value that YAML would take for syntax.
var dialect = document.Dialect{Fence: document.FenceAnywhere, Tabs: true, Repair: func(indented bool, key, value string) bool {
	plainKey := !strings.ContainsFunc(key, func(r rune) bool { return r != '-' && !kit.Identifier(string(r)) })
	quoted := len(value) > 1 && (value[0] == '"' || value[0] == '\'') && value[len(value)-1] == value[0]
	return !indented && plainKey && !quoted && (strings.ContainsAny(value, "{}[]*&#!|>%@`") || strings.Contains(value, ": "))
}}

func parseFrontMatter(u *discovery.Unit, t *field.Type) *document.Markdown {
	m := document.ParseMarkdown(u.File, dialect)
	u.Root, u.Body, u.Schema = m.Root, m.Body, t
	if end := m.Head.End; end > 0 && u.File.Text[end-1] != '\n' && strings.TrimSpace(u.File.Text[u.File.LineAt(end).Start:end]) != "" {
		u.Findings.Warn("value-cut", u.File.At(end, end+len("---")), "%s ends the front matter at these dashes, so the rest of it becomes part of the body.", agent)
	}
	t.Fields.ReportKeys(&u.Findings, agent, u.Root, false)
	kit.Repeats(u, &m.Tree, agent)
	kit.CutShort(u, u.Root.Get("description"), agent)
	kit.Invisible(u, agent)
	return m
}

func yes(n *document.Node) bool {
	return n.Is(document.Bool|document.String|document.Number) && slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(n.Value))
}
