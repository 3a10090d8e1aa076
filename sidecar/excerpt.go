package sidecar

import (
	"slices"
	"strings"
	"unicode/utf8"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

// An Excerpt is a source line, cut around the text at fault. It is masked and inert.
type Excerpt struct {
	Before string `json:"before"`
	Text   string `json:"text"`
	After  string `json:"after"`
}

// margin is how many characters an excerpt has on each side.
const margin = 70

// A quoter quotes the lines of one file.
type quoter struct {
	snap     *snapshot.Snapshot
	findings finding.List
	file     *document.File
	secrets  []redact.Match
}

func newQuoter(snap *snapshot.Snapshot, findings finding.List) *quoter {
	return &quoter{snap: snap, findings: findings}
}

// quotable reports whether a file is the project's own, or one that the user keeps for an agent.
func quotable(snap *snapshot.Snapshot, f *document.File) bool {
	if snap.Env.InProject(f.Real) {
		return true
	}
	return !snap.Env.InProject(f.Path) && !slices.ContainsFunc(snap.Items, func(it *snapshot.Item) bool {
		return it.Scope == asset.Project && it.At.File.Real == f.Real || it.Outside && slices.ContainsFunc(it.Layers, func(at document.Location) bool { return at.File.Real == f.Real })
	})
}

// secretsOf returns what a line alone may not show to be a secret: any value
// of a variable or header, and the word after a flag that announces one.
func secretsOf(f *document.File, findings finding.List) []redact.Match {
	var found []redact.Match
	for _, other := range findings {
		if other.Code == "literal-secret" && other.At.File.Real == f.Real {
			found = append(found, redact.Match{Start: other.At.Start, End: other.At.End})
		}
	}
	var root *document.Node
	switch {
	case len(f.Text) > 1<<20:
	case strings.HasSuffix(f.Path, ".toml"):
		root = document.ParseTOML(f).Root
	case strings.HasSuffix(f.Path, ".json") || strings.HasSuffix(f.Path, ".jsonc"):
		root = document.ParseJSON(f).Root
	}
	root.Walk(func(n *document.Node) {
		private := redact.SecretTable(n.Key)
		for i, item := range n.Items {
			announced := redact.SecretName(item.Key) || i > 0 && n.Is(document.List) && redact.SecretFlag(n.Items[i-1].Str())
			if item.Is(document.String) && item.Value != "" && (private || announced) && !strings.Contains(item.Value, "${") && !strings.HasPrefix(item.Value, "$") && !strings.Contains(item.Value, "{env:") {
				found = append(found, redact.Match{Start: item.Start + 1, End: item.End - 1})
			}
		}
	})
	return found
}

// masks returns the secrets in a span of whole lines, by offsets in the file.
func (q *quoter) masks(at document.Location) []redact.Match {
	if q.file != at.File {
		q.file, q.secrets = at.File, secretsOf(at.File, q.findings)
	}
	// A flag and its value may each have a line.
	from := at.File.LineAt(max(at.Start-2, 0)).Start
	var found []redact.Match
	for _, start := range []int{min(from, at.Start), at.Start} {
		for _, m := range redact.Find(strings.NewReplacer("\n", " ", "\r", " ").Replace(at.File.Text[start:at.End])) {
			found = append(found, redact.Match{Start: start + m.Start, End: start + m.End})
		}
	}
	return slices.DeleteFunc(append(found, q.secrets...), func(m redact.Match) bool { return m.End <= at.Start || m.Start >= at.End })
}

func (q *quoter) excerpt(at document.Location) *Excerpt {
	line := at.File.LineAt(at.Start)
	if line.End == line.Start || at.Start < line.Start || line.End-line.Start > 1<<16 || !quotable(q.snap, at.File) {
		return nil
	}
	masks := q.masks(line)
	piece := func(start, end int) string {
		var inside []redact.Match
		for _, m := range masks {
			if m.Start < end && m.End > start {
				inside = append(inside, redact.Match{Start: max(m.Start, start) - start, End: min(m.End, end) - start})
			}
		}
		return redact.Inert(strings.ReplaceAll(redact.Apply(at.File.Text[start:end], inside), "\t", " "))
	}
	end := min(at.End, line.End)
	e := &Excerpt{piece(line.Start, at.Start), redact.Shorten(piece(at.Start, end), 2*margin), redact.Shorten(piece(end, line.End), margin)}
	if n := utf8.RuneCountInString(e.Before); n > margin {
		e.Before = "…" + string([]rune(e.Before)[n-margin:])
	}
	return e
}
