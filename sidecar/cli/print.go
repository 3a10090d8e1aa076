package cli

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/fatih/color"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/width"

	"obf-sidecar/sidecar"
	"obf-sidecar/workspace/redact"
)

// The colours switch themselves off unless stdout is a terminal.
var (
	bold   = color.New(color.Bold).SprintFunc()
	faint  = color.New(color.Faint).SprintFunc()
	red    = color.New(color.FgRed).SprintFunc()
	yellow = color.New(color.FgYellow).SprintFunc()
	green  = color.New(color.FgGreen).SprintFunc()
	blue   = color.New(color.FgBlue).SprintFunc()
)

// tint colours text by the severity or state that it starts with.
func tint(word, text string) string {
	word, _, _ = strings.Cut(word, " ")
	switch word {
	case "error", "invalid", "blocked", "unavailable":
		return red(text)
	case "warning", "needs-approval", "conflict", "misplaced", "shadowed", "stale", "previous-version", "limited":
		return yellow(text)
	case "information", "untrusted":
		return blue(text)
	case "loads", "available", "applied", "applies":
		return green(text)
	case "hint", "discovered", "disabled", "-":
		return faint(text)
	}
	return text
}

// A printer buffers the output, and keeps its first error for Flush.
type printer struct{ *bufio.Writer }

func newPrinter(w io.Writer) *printer { return &printer{bufio.NewWriterSize(w, 32<<10)} }

func (p *printer) printf(format string, args ...any) { _, _ = fmt.Fprintf(p, format, args...) }

func (p *printer) json(v any) error {
	text, err := sidecar.Marshal(v, jsontext.WithIndent("  "))
	p.printf("%s\n", redact.JSON(string(text)))
	return err
}

// cells returns how many columns of a terminal text takes.
func cells(text string) int {
	n := 0
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			n += 2
		case r < 0x300 || !unicode.Is(unicode.Mn, r):
			n++
		}
	}
	return n
}

// table aligns rows, of which the first is the header. A row with one cell is a heading.
func (p *printer) table(rows [][]string, indent string) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i := range row {
			if row[i] = redact.Inert(row[i]); len(row) > 1 {
				widths[i] = max(widths[i], min(cells(row[i]), 64))
			}
		}
	}
	for n, row := range rows {
		line := indent
		if len(row) == 1 {
			line = ""
		}
		for i, cell := range row {
			if n == 0 || len(row) == 1 {
				line += bold(cell)
			} else {
				line += tint(cell, cell)
			}
			if i < len(row)-1 {
				line += strings.Repeat(" ", max(widths[i]-cells(cell), 0)+2)
			}
		}
		p.printf("%s\n", strings.TrimRight(line, " "))
	}
}

// block prints text of several lines, indented. With diff it colours the changes.
func (p *printer) block(text string, diff bool) {
	for line := range strings.Lines(text) {
		line = redact.Inert(strings.TrimSuffix(line, "\n"))
		switch {
		case diff && strings.HasPrefix(line, "+"):
			line = green(line)
		case diff && strings.HasPrefix(line, "-"):
			line = red(line)
		}
		p.printf("%s\n", strings.TrimRight("    "+line, " "))
	}
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func (p *printer) problems(problems []string) {
	for _, text := range problems {
		p.printf("%s %s\n", red("error:"), redact.Inert(text))
	}
}
