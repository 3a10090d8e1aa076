package document

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// An Edit replaces the bytes at a location. Edits are spliced into the text,
// never printed from a tree, so comments and line ends survive.
type Edit struct {
	At  Location
	New string
}

// Apply returns text after edits that do not overlap.
func Apply(text string, edits []Edit) string {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b Edit) int { return a.At.Start - b.At.Start })
	var out strings.Builder
	done := 0
	for _, e := range edits {
		out.WriteString(text[done:e.At.Start])
		out.WriteString(e.New)
		done = e.At.End
	}
	return out.String() + text[done:]
}

// Quote spells s as a string that JSON, TOML and YAML all read back as s.
func Quote(s string) string {
	quoted, _ := jsontext.AppendQuote(nil, s) // invalid UTF-8 becomes U+FFFD
	return strings.ReplaceAll(string(quoted), "\x7f", `\u007f`)
}

// QuoteList is Quote for a list.
func QuoteList(values []string) string {
	quoted := make([]string, len(values))
	for i, v := range values {
		quoted[i] = Quote(v)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// JSON spells a value on one line, whatever format it came from.
func (n *Node) JSON() string {
	var items []string
	for _, item := range n.Items {
		if items = append(items, item.JSON()); n.Is(Map) {
			items[len(items)-1] = Quote(item.Key) + ": " + items[len(items)-1]
		}
	}
	switch number := n.Float(); {
	case n.Is(Map):
		return "{" + strings.Join(items, ", ") + "}"
	case n.Is(List):
		return "[" + strings.Join(items, ", ") + "]"
	case n.Is(String | Date):
		return Quote(n.Value)
	case n.Is(Bool):
		return n.Value
	case !math.IsNaN(number) && !math.IsInf(number, 0):
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return "null"
}

// Rename changes the key of a member, keeping its quotes.
func Rename(member *Node, key string) Edit {
	at := member.KeyAt()
	if strings.ContainsAny(at.Text()[:1], `"'`) {
		at.Start, at.End = at.Start+1, at.End-1
	}
	return Edit{at, key}
}

// Delete removes a location, with its line if nothing else is on it.
func Delete(at Location) Edit {
	text := at.File.Text
	before := strings.TrimRight(text[:at.Start], " \t")
	after := strings.TrimLeft(text[at.End:], " \t")
	rest, endsLine := strings.CutPrefix(strings.TrimPrefix(after, "\r"), "\n")
	switch {
	case endsLine && (len(before) == at.File.start() || strings.HasSuffix(before, "\n")):
		at.Span = Span{len(before), len(text) - len(rest)}
	case endsLine:
		at.Start = len(before)
	}
	return Edit{At: at}
}

// RemoveJSON removes an item, and one comma, from a JSON object or array.
func RemoveJSON(parent, item *Node) []Edit {
	f, at := item.File, item.Extent()
	if comma := nextComma(f, at.End); comma == at.End {
		return []Edit{Delete(f.At(at.Start, comma+1))}
	} else if comma >= 0 {
		return []Edit{{At: at}, {At: f.At(comma, comma+1)}}
	}
	edits := []Edit{Delete(at)}
	if i := slices.Index(parent.Items, item); i > 0 {
		if comma := nextComma(f, parent.Items[i-1].End); comma >= 0 {
			edits = append(edits, Edit{At: f.At(comma, comma+1)})
		}
	}
	return edits
}

func nextComma(f *File, offset int) int {
	for {
		rest := strings.TrimLeft(f.Text[offset:], " \t\r\n")
		offset = len(f.Text) - len(rest)
		if strings.HasPrefix(rest, ",") {
			return offset
		}
		n := commentLength(rest)
		if n == 0 {
			return -1
		}
		offset += n
	}
}

// InsertJSON adds the text of members at the start of a JSON object, each line
// indented like their siblings. An object on one line stays so if it can.
func InsertJSON(object *Node, members string) Edit {
	f := object.File
	outer := indentAt(f, object.Start)
	indent, closing := outer+"  ", f.Newline()+outer
	if len(object.Items) > 0 {
		closing = ","
		if first := object.Items[0].KeyAt().Start; f.LineAt(first) != f.LineAt(object.Start) {
			indent = indentAt(f, first)
		} else if !strings.Contains(members, "\n") {
			return Edit{f.At(first, first), members + ", "}
		}
	} else if strings.Contains(object.Text(), "\n") {
		closing = ""
	}
	return Edit{f.At(object.Start+1, object.Start+1), strings.ReplaceAll("\n"+members, "\n", f.Newline()+indent) + closing}
}

// Dedented returns the text of a value with the indentation of its first line
// removed from the others, and plain line ends.
func Dedented(n *Node) string {
	text := strings.ReplaceAll(n.Text(), "\r\n", "\n")
	return strings.ReplaceAll(text, "\n"+indentAt(n.File, n.Start), "\n")
}

func indentAt(f *File, offset int) string {
	line := f.LineAt(offset).Text()
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}
