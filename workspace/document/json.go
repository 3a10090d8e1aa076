package document

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// ParseJSON parses JSON that may have a BOM, comments and trailing commas.
func ParseJSON(f *File) *Tree { return parseJSON(f, Span{f.start(), len(f.Text)}) }

func parseJSON(f *File, part Span) *Tree {
	t := &Tree{}
	empty := t.scanJSON(f, part)
	if t.Err != nil || empty {
		return t
	}
	// hujson wants a line end after a final comment.
	src := append([]byte(f.Text[part.Start:part.End]), '\n')
	v, err := hujson.Parse(src)
	if err != nil {
		t.Err = jsonError(f, part.Start, src, err)
		return t
	}
	t.Root = t.convertJSON(f, part.Start, &v)
	return t
}

// scanJSON guards hujson against deep nesting and notes the comments and
// trailing commas, for which it gives no positions.
func (t *Tree) scanJSON(f *File, part Span) (empty bool) {
	text, depth, comma := f.Text[:part.End], 0, -1
	empty = true
	for i := part.Start; i < len(text); i++ {
		switch text[i] {
		case ' ', '\t', '\r', '\n':
			continue
		case '/':
			if n := commentLength(text[i:]); n > 0 {
				t.Extras = append(t.Extras, f.At(i, i+n))
				i += n - 1
				continue
			}
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '[', '{':
			if depth++; depth > MaxDepth {
				t.Err = tooDeep(f.At(i, i+1))
				return false
			}
		case ']', '}':
			depth--
			if comma >= 0 {
				t.Extras = append(t.Extras, f.At(comma, comma+1))
			}
		}
		empty, comma = false, -1
		if i < len(text) && text[i] == ',' {
			comma = i
		}
	}
	slices.SortFunc(t.Extras, func(a, b Location) int { return a.Start - b.Start })
	return empty
}

func commentLength(s string) int {
	if strings.HasPrefix(s, "//") {
		line, _, _ := strings.Cut(s, "\n")
		return len(strings.TrimSuffix(line, "\r"))
	}
	if rest, ok := strings.CutPrefix(s, "/*"); ok {
		if n := strings.Index(rest, "*/"); n >= 0 {
			return n + len("/**/")
		}
		return len(s)
	}
	return 0
}

// jsonError recovers the position that hujson gives only as text, and rewords
// messages that would quote the file.
func jsonError(f *File, base int, src []byte, err error) *SyntaxError {
	line, column, offset := 1, 1, 0
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &line, &column) // the start of the file will do
	for range line - 1 {
		offset += bytes.IndexByte(src[offset:], '\n') + 1
	}
	offset = min(base+offset+column-1, len(f.Text))
	message := "a value is expected here"
	switch text := err.Error(); {
	case strings.Contains(text, "invalid literal"):
		message = "this is not a JSON value; strings need double quotes"
		if strings.HasPrefix(f.Text[offset:], `"`) {
			message = "this string is not closed on its line, or has a bad escape"
		}
	case strings.Contains(text, "unexpected EOF"):
		message = "it ends before everything is closed"
	case strings.Contains(text, "after object value"):
		message = "a comma or `}` is expected before this"
	case strings.Contains(text, "after array value"):
		message = "a comma or `]` is expected before this"
	case strings.Contains(text, "after object name"):
		message = "a colon is expected before this"
	case strings.Contains(text, "object name"):
		message = "a key in double quotes is expected here"
	case strings.Contains(text, "after top-level value"):
		message = "there is text after the end of the document"
	}
	return syntaxErrorAt(f, offset, message)
}

func (t *Tree) convertJSON(f *File, base int, v *hujson.Value) *Node {
	n := &Node{Location: f.At(base+v.StartOffset, base+v.EndOffset)}
	switch value := v.Value.(type) {
	case *hujson.Object:
		n.Kind = Map
		var index members
		for i := range value.Members {
			name := &value.Members[i].Name
			m := t.convertJSON(f, base, &value.Members[i].Value)
			m.KeySpan = Span{base + name.StartOffset, base + name.EndOffset}
			m.Key = unquoteJSON(m.KeyAt().Text())
			index.put(n, m, t)
		}
	case *hujson.Array:
		n.Kind = List
		for i := range value.Elements {
			n.Items = append(n.Items, t.convertJSON(f, base, &value.Elements[i]))
		}
	default:
		n.Kind, n.Value = Number, n.Text()
		switch value.Kind() {
		case '"':
			n.Kind, n.Value = String, unquoteJSON(n.Value)
		case 't', 'f':
			n.Kind = Bool
		case 'n':
			n.Kind = Null
		}
	}
	return n
}

func unquoteJSON(quoted string) string {
	if !strings.Contains(quoted, `\`) {
		return quoted[1 : len(quoted)-1]
	}
	return hujson.Literal(quoted).String()
}
