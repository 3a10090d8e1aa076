package document

import (
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
)

// Prose returns the spans of running text from offset on: everything but code,
// HTML and markup. It parses the body, so callers first look whether the text
// that they are after occurs at all.
func Prose(f *File, offset int) []Span {
	var spans []Span
	walkMarkdown(f, offset, func(n ast.Node) {
		t, ok := n.(*ast.Text)
		if !ok || t.Value.IsOwned() {
			return
		}
		at := t.Value.Index()
		if last := len(spans) - 1; last >= 0 && spans[last].End == offset+at.Start {
			spans[last].End = offset + at.Stop
		} else {
			spans = append(spans, Span{offset + at.Start, offset + at.Stop})
		}
	})
	return spans
}

// CodeBlocks returns the content of the code blocks from offset on.
func CodeBlocks(f *File, offset int) []Span {
	var spans []Span
	walkMarkdown(f, offset, func(n ast.Node) {
		if block, ok := n.(*ast.CodeBlock); ok {
			if lines := block.Value.Segments(); len(lines) > 0 {
				spans = append(spans, Span{offset + lines[0].Start, offset + lines[len(lines)-1].Stop})
			}
		}
	})
	return spans
}

func walkMarkdown(f *File, offset int, visit func(ast.Node)) {
	text := f.Text[offset:]
	if deep := deepLine(text); deep >= 0 {
		text = text[:deep]
	}
	// A loop, since inline markup can nest as deep as the text is long.
	for n := parser.New().ParseStringSource(text); n != nil; {
		visit(n)
		if child := n.FirstChild(); child != nil {
			n = child
			continue
		}
		for n != nil && n.NextSibling() == nil {
			n = n.Parent()
		}
		if n != nil {
			n = n.NextSibling()
		}
	}
}

// deepLine returns the start of the first line that opens more than MaxDepth
// quotes and lists, on which the parser would take quadratic time, or -1.
func deepLine(text string) int {
	offset := 0
	for line := range strings.Lines(text) {
		if len(line) > MaxDepth {
			rest := strings.TrimLeft(line, ">-+*.)0123456789 \t")
			if marks := line[:len(line)-len(rest)]; strings.Count(marks, ">")+len(strings.Fields(marks)) > MaxDepth {
				return offset
			}
		}
		offset += len(line)
	}
	return -1
}
