package document

import (
	"strings"

	"github.com/adrg/frontmatter"
)

// A Fence is an agent's rule for where front matter ends.
type Fence uint8

// The rules for the closing dashes.
const (
	FenceAlone     Fence = iota // on a line of their own, indented or not
	FenceLineStart              // at the start of a line, or else the end of the file
	FenceAnywhere               // even in the middle of a line
)

// A Dialect is how one agent reads front matter.
type Dialect struct {
	Fence Fence
	// Repair is asked about each one-line "key: value" after a YAML error. It
	// reports whether the agent tries again with that value taken as text.
	Repair func(indented bool, key, value string) bool
	// Tabs allows indentation with tabs.
	Tabs bool
}

// Markdown is a Markdown file, split. Root is its front matter.
type Markdown struct {
	Tree
	Head     Span   // between the fences; zero without front matter
	Body     int    // where the text after the front matter starts
	Language string // what follows the opening dashes, as in ---js
	Repaired bool   // the dialect's repair applied, whether or not it helped

	// Late is the text before front matter that does not start on line 1, and
	// Unclosed says that it never ends. Neither counts as front matter, except
	// an unclosed one under FenceLineStart.
	Late     Span
	Unclosed bool
}

// ParseMarkdown splits f and parses its front matter. The body is left alone.
func ParseMarkdown(f *File, d Dialect) *Markdown {
	m := &Markdown{Body: f.start()}
	text := f.Text[m.Body:]
	opening, _, found := strings.Cut(text, "\n")
	if d.Fence == FenceAlone {
		opening = strings.TrimSpace(opening)
	}
	language, ok := strings.CutPrefix(opening, "---")
	if !ok || !found || strings.HasPrefix(language, "-") {
		if rest := strings.TrimLeft(text, " \t\r\n"); len(rest) < len(text) && fenced(rest) >= 0 {
			m.Late = Span{m.Body, len(f.Text) - len(rest)}
		}
		return m
	}
	language = strings.Clone(strings.TrimSpace(language))
	if language != "" && d.Fence != FenceLineStart {
		return m
	}
	m.Language = language
	start := m.Body + strings.IndexByte(text, '\n') + 1
	var n int
	switch d.Fence {
	case FenceAlone:
		n = fenced(text)
	case FenceLineStart:
		n = strings.Index(f.Text[start-1:], "\n---")
	case FenceAnywhere:
		n = strings.Index(f.Text[start:], "---")
	}
	if m.Unclosed = n < 0; !m.Unclosed {
		m.Body = start + n + strings.Index(f.Text[start+n:], "---") + len("---")
	} else if d.Fence == FenceLineStart {
		n, m.Body = len(f.Text)-start, len(f.Text)
	} else {
		return m
	}
	m.Head = Span{start, start + n}
	m.Tree, m.Repaired = parseYAML(f, m.Head, d)
	return m
}

// fenced returns the length of what lies between two lines of dashes at the
// start of text, or -1.
func fenced(text string) int {
	if !strings.HasPrefix(strings.TrimLeft(text, " \t"), "---") {
		return -1
	}
	n := -1
	rest := strings.NewReader(text)
	format := frontmatter.NewFormat("---", "---", func(head []byte, _ any) error {
		n = len(head)
		rest.Reset("") // spares the library a copy of the body
		return nil
	})
	if _, err := frontmatter.MustParse(rest, nil, format); err != nil {
		return -1
	}
	return n
}
