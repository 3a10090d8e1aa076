package search

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/redact"
)

// maxLine is how many bytes of a line a passage has, around its match.
const maxLine = 400

// An Answer is the passages that match best, the best first.
type Answer struct {
	Passages []Passage `json:"passages"`
	Files    int       `json:"files"` // that were searched
	// Notes say what was left out.
	Notes []string `json:"notes,omitempty"`
}

// A Passage is some lines of a file. It has no citation if those are switched off.
type Passage struct {
	Citation activity.Citation `json:"citation,omitzero"`
	Text     string            `json:"text"`
}

func (s *Search) answer(complete bool) *Answer {
	a, r, room := &Answer{Passages: []Passage{}, Files: int(s.searched.Load())}, &reader{Search: s}, s.ContextBytes
	if s.large > 0 {
		a.Notes = append(a.Notes, fmt.Sprintf("Not searched, as larger than %s: %d of the files.", document.ByteCount(maxFile), s.large))
	}
	if !complete {
		a.Notes = append(a.Notes, "The search stopped at its limit of folders.")
	}
	var taken []spot
	var lines [][]byte
	for _, sp := range s.ranked() {
		if slices.ContainsFunc(taken, func(t spot) bool { return t.path == sp.path && max(t.line-sp.line, sp.line-t.line) <= margin }) {
			continue
		} else if len(taken) == s.MaxMatches || room <= 0 {
			a.Notes = append(a.Notes, "There are more matches. Ask more narrowly to see them.")
			break
		}
		if len(taken) == 0 || taken[len(taken)-1].path != sp.path {
			lines = slices.Collect(bytes.Lines(r.read(sp.path)))
		}
		if taken = append(taken, sp); sp.line >= len(lines) {
			continue // it has changed just now
		}
		first, last := max(sp.line-margin, 0), min(sp.line+margin, len(lines)-1)
		text := s.quote(lines[first : last+1])
		if len(text) > room {
			first, last, text = sp.line, sp.line, s.quote(lines[sp.line:sp.line+1])
		}
		p := Passage{Text: strings.ToValidUTF8(text[:min(len(text), room)], "")}
		if room -= len(text); s.Citations {
			p.Citation = activity.Citation{Path: s.Env.Relative(sp.path), Line: first + 1, EndLine: last + 1}
		}
		a.Passages = append(a.Passages, p)
	}
	return a
}

// quote joins lines, with long ones cut around their first match and secrets masked.
func (s *Search) quote(lines [][]byte) string {
	var out []string
	for _, line := range lines {
		line = bytes.TrimRight(line, "\r\n")
		if len(line) <= maxLine {
			out = append(out, redact.Secrets(string(line)))
			continue
		}
		line = []byte(redact.Secrets(string(line))) // before the cut, which could hide what a secret is
		at, folded := 0, fold(nil, line)
		for _, t := range slices.Backward(s.terms) {
			t.find(line, folded, func(offset int) { at = offset })
		}
		start := max(at-maxLine/4, 0)
		out = append(out, "…"+string(line[start:min(start+maxLine, len(line))])+"…")
	}
	return strings.ToValidUTF8(strings.Join(out, "\n"), string(utf8.RuneError))
}

// Citations returns those of all passages.
func (a *Answer) Citations() (citations []activity.Citation) {
	for _, p := range a.Passages {
		if p.Citation.Path != "" {
			citations = append(citations, p.Citation)
		}
	}
	return citations
}

// String spells the answer for a model, or a terminal.
func (a *Answer) String() string {
	var parts []string
	for _, p := range a.Passages {
		if c := p.Citation; c.Path != "" {
			p.Text = fmt.Sprintf("%s:%d-%d\n%s", redact.Inert(c.Path), c.Line, c.EndLine, p.Text)
		}
		parts = append(parts, p.Text)
	}
	if parts == nil {
		parts = []string{"Nothing matches."}
	}
	return strings.Join(append(parts, a.Notes...), "\n\n")
}
