package document

import (
	"fmt"
	"strings"
)

// MaxDepth bounds nesting in every format. Deeper input would overflow the
// stack of some parsers, which recover cannot catch.
const MaxDepth = 256

// A SyntaxError says where and why a document cannot be parsed. Its message
// quotes nothing from the file.
type SyntaxError struct {
	At      Location
	Message string
	TooDeep bool // past MaxDepth, though perhaps well-formed
}

func (e *SyntaxError) Error() string { return e.Message }

func tooDeep(at Location) *SyntaxError {
	return &SyntaxError{At: at, Message: fmt.Sprintf("it is nested deeper than the limit of %d levels", MaxDepth), TooDeep: true}
}

// syntaxErrorAt marks the word at offset, or the last one before it, so that
// the range is never empty in a file that has any text.
func syntaxErrorAt(f *File, offset int, message string) *SyntaxError {
	const stops = " \t\r\n,:{}[]"
	offset = min(offset, len(f.Text))
	if offset == len(f.Text) || strings.ContainsRune("\r\n", rune(f.Text[offset])) {
		before := strings.TrimRight(f.Text[:offset], " \t\r\n")
		start := min(strings.LastIndexAny(before, stops)+1, max(len(before)-1, 0))
		return &SyntaxError{At: f.At(start, len(before)), Message: message}
	}
	n := strings.IndexAny(f.Text[offset+1:], stops)
	if n < 0 {
		n = len(f.Text) - offset - 1
	}
	return &SyntaxError{At: f.At(offset, offset+1+n), Message: message}
}

// A Tree is a parsed document, with the liberties that it takes. Each agent
// judges those for itself.
type Tree struct {
	Root    *Node        // nil if there is no value, or on an error
	Err     *SyntaxError // the first one
	Repeats []Repeat
	Extras  []Location // the comments and trailing commas of a JSON document
}

// A Repeat is a key that a map has twice.
type Repeat struct{ Map, Lost, Kept *Node }
