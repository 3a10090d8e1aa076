// Package document reads files within a limit and parses JSONC, TOML and
// Markdown front matter into one tree whose nodes have exact byte ranges.
//
// It knows no agent: where agents read a format differently, the caller passes
// the dialect. Offsets are bytes from the start of the file, a BOM included.
package document

import (
	"sort"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"
)

// BOM is the UTF-8 byte order mark. Editors hide it, so it has no column.
const BOM = "\uFEFF"

// A File is one reading of a file. It does not change once it is shared.
type File struct {
	Path string // absolute, as the agent finds it
	Real string // Path with links resolved
	Text string
	Size int // of the whole file, which Text may no longer hold

	index sync.Once
	lines []int
}

// NewFile returns a file that holds text.
func NewFile(path, realPath, text string) *File {
	return &File{Path: path, Real: realPath, Text: text, Size: len(text)}
}

// A Span is a half-open range of bytes.
type Span struct{ Start, End int }

// Contains reports whether a cursor at offset touches the span.
func (s Span) Contains(offset int) bool { return s.Start <= offset && offset <= s.End }

// Overlaps reports whether the spans touch.
func (s Span) Overlaps(t Span) bool { return s.Start <= t.End && t.Start <= s.End }

// A Location is a span of one reading of a file.
type Location struct {
	File *File
	Span
}

// Text returns the bytes at the location.
func (l Location) Text() string { return l.File.Text[l.Start:l.End] }

// Line returns the line on which the location starts, counting from 1.
func (l Location) Line() int {
	line, _ := l.File.lineOf(l.Start)
	return line + 1
}

// Column returns the character at which the location starts, counting from 1.
func (l Location) Column() int {
	_, start := l.File.lineOf(l.Start)
	return utf8.RuneCountInString(l.File.Text[start:max(start, l.Start)]) + 1
}

// At returns the location of the bytes from start to end.
func (f *File) At(start, end int) Location { return Location{f, Span{start, end}} }

// LineAt returns the line that holds offset, without its line end.
func (f *File) LineAt(offset int) Location {
	// Looking around is quicker than an index, unless the line is long and is asked for often.
	const near = 512
	offset = max(offset, f.start())
	from, to := max(offset-near, 0), min(offset+near, len(f.Text))
	before, after := strings.LastIndexAny(f.Text[from:offset], "\r\n"), strings.IndexAny(f.Text[offset:to], "\r\n")
	if (before >= 0 || from == 0) && after >= 0 {
		return f.At(max(from+before+1, f.start()), offset+after)
	}
	line, start := f.lineOf(offset)
	end := len(f.Text)
	if line+1 < len(f.lines) {
		end = start + len(strings.TrimRight(f.Text[start:f.lines[line+1]], "\r\n"))
	}
	return f.At(start, end)
}

// Top returns the first line, where a finding about the whole file belongs.
func (f *File) Top() Location { return f.LineAt(0) }

// Blank reports whether the file holds nothing but white space.
func (f *File) Blank() bool { return strings.TrimSpace(f.Text[f.start():]) == "" }

// Markdown reports whether the file's name says that it is Markdown.
func (f *File) Markdown() bool { return strings.HasSuffix(f.Path, ".md") }

// Newline returns the line end that the file uses.
func (f *File) Newline() string {
	if i := strings.IndexByte(f.Text, '\n'); i > 0 && f.Text[i-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

// Forget releases the text after the line that holds offset. It must be called
// before the file is shared.
func (f *File) Forget(offset int) {
	if n := strings.IndexByte(f.Text[offset:], '\n'); n >= 0 {
		f.Text, f.index, f.lines = strings.Clone(f.Text[:offset+n+1]), sync.Once{}, nil
	}
}

// UTF16 converts an offset to a line and a column in UTF-16 units, both from 0.
func (f *File) UTF16(offset int) (line, column int) {
	line, start := f.lineOf(offset)
	for _, r := range f.Text[start:max(start, offset)] {
		column += utf16.RuneLen(r)
	}
	return line, column
}

// Offset is the inverse of UTF16. A position past the end of its line, or of
// the file, means that end.
func (f *File) Offset(line, column int) int {
	starts := f.lineStarts()
	if line >= len(starts) {
		return len(f.Text)
	}
	for i, r := range f.Text[starts[line]:] {
		if column <= 0 || r == '\n' || r == '\r' {
			return starts[line] + i
		}
		column -= utf16.RuneLen(r)
	}
	return len(f.Text)
}

func (f *File) start() int {
	if strings.HasPrefix(f.Text, BOM) {
		return len(BOM)
	}
	return 0
}

func (f *File) lineOf(offset int) (line, start int) {
	starts := f.lineStarts()
	line = max(sort.SearchInts(starts, offset+1)-1, 0)
	return line, starts[line]
}

func (f *File) lineStarts() []int {
	f.index.Do(func() {
		f.lines = []int{f.start()}
		for i := range len(f.Text) {
			if c := f.Text[i]; c == '\n' || c == '\r' && !strings.HasPrefix(f.Text[i+1:], "\n") {
				f.lines = append(f.lines, i+1)
			}
		}
	})
	return f.lines
}
