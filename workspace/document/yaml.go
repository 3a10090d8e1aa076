package document

import (
	"errors"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// maxAliasNodes bounds what aliases may add to one document.
const maxAliasNodes = 10_000

// ParseYAML parses a file that is YAML as a whole.
func ParseYAML(f *File) *Tree {
	t, _ := parseYAML(f, Span{f.start(), len(f.Text)}, Dialect{})
	return &t
}

func parseYAML(f *File, head Span, d Dialect) (t Tree, repaired bool) {
	src := []byte(f.Text[head.Start:head.End])
	t = buildYAML(f, head.Start, src, nil)
	if t.Err == nil || t.Err.TooDeep {
		return t, false
	}
	// A repair overwrites the value with as many harmless bytes, so that every
	// offset still holds; the builder then takes the value from the file.
	masked := map[int]int{}
	offset, tabs, block := 0, false, -1
	for line := range strings.Lines(f.Text[head.Start:head.End]) {
		start := offset
		offset += len(line)
		line = strings.TrimRight(line, " \t\r\n")
		rest := strings.TrimLeft(line, " \t")
		indent := len(line) - len(rest)
		if rest == "" || block >= 0 && indent > block {
			continue
		}
		if d.Tabs && strings.Contains(line[:indent], "\t") {
			tabs = true
			copy(src[start:], strings.Repeat(" ", indent))
		}
		key, value, _ := strings.Cut(rest, ":")
		spaced := strings.HasPrefix(value, " ") || strings.HasPrefix(value, "\t")
		value, block = strings.TrimLeft(value, " \t"), -1
		switch {
		case value != "" && strings.Trim(value, "|>+-123456789") == "" && strings.ContainsAny(value[:1], "|>"):
			block = indent
		case spaced && d.Repair != nil && d.Repair(indent > 0, key, value):
			at := start + len(line) - len(value)
			masked[head.Start+at] = len(value)
			copy(src[at:], strings.Repeat("x", len(value)))
			if d.Fence != FenceLineStart && len(value) > 1 {
				// These agents quote the value, so it cannot go on below.
				src[at], src[at+len(value)-1] = '"', '"'
			}
		}
	}
	if len(masked) == 0 && !tabs {
		return t, false
	}
	return buildYAML(f, head.Start, src, masked), len(masked) > 0
}

type yamlBuilder struct {
	Tree
	file   *File
	base   int
	src    string
	masked map[int]int // offset to length
	copies int         // nodes made from aliases

	// The last position converted. Nodes come in order, so going on from it is linear.
	line, column, offset int
}

func buildYAML(f *File, base int, src []byte, masked map[int]int) Tree {
	b := &yamlBuilder{file: f, base: base, src: string(src), masked: masked, line: 1, column: 1}
	var doc yaml.Node
	if err := yaml.Unmarshal(src, &doc); err != nil {
		return Tree{Err: b.explain(err)}
	}
	if len(doc.Content) > 0 {
		b.Root = b.convert(doc.Content[0], 0, false)
	}
	if b.Err != nil {
		return Tree{Err: b.Err}
	}
	return b.Tree
}

func (b *yamlBuilder) explain(err error) *SyntaxError {
	e, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return syntaxErrorAt(b.file, b.base, "it is not valid YAML")
	}
	mark, message := e.Mark, e.Message
	switch {
	case strings.Contains(message, "max depth"):
		return tooDeep(b.file.LineAt(b.seek(mark.Line, mark.Column)))
	case strings.Contains(message, "anchor"), strings.Contains(e.ContextMsg, "alias"):
		message = "a value that starts with `*` or `&` needs quotes"
		if e.ContextMark.Line > 0 {
			mark = e.ContextMark
		}
	case strings.Contains(message, "mapping values are not allowed"):
		message = "a value that holds `: ` needs quotes"
	case strings.Contains(e.ContextMsg, "simple key"):
		message, mark = "this line is neither a `key: value` nor indented under one", e.ContextMark
	case strings.Contains(message, "did not find expected key"):
		message = "the value ends before this; quote it as a whole, or mend the indentation"
	case strings.Contains(message, "cannot start any token"):
		message = "a value cannot start with this character unless it is quoted"
	case strings.Contains(message, "end of stream") && e.ContextMark.Line > 0:
		message, mark = "this quote is never closed", e.ContextMark
	}
	return syntaxErrorAt(b.file, b.seek(mark.Line, mark.Column), message)
}

// seek converts the parser's line and column, which counts characters, to an
// offset in the file.
func (b *yamlBuilder) seek(line, column int) int {
	if line < b.line || line == b.line && column < b.column {
		b.line, b.column, b.offset = 1, 1, 0
	}
	for b.offset < len(b.src) && (b.line < line || b.line == line && b.column < column) {
		r, size := utf8.DecodeRuneInString(b.src[b.offset:])
		b.offset += size
		b.column++
		if r == '\n' || r == '\u0085' || r == '\u2028' || r == '\u2029' || r == '\r' && !strings.HasPrefix(b.src[b.offset:], "\n") {
			b.line, b.column = b.line+1, 1
		}
	}
	return b.base + b.offset
}

// convert builds the node for y. What an alias repeats has the alias's range.
func (b *yamlBuilder) convert(y *yaml.Node, depth int, aliased bool) *Node {
	start := b.base + b.offset
	if !aliased {
		start = b.seek(y.Line, y.Column)
	}
	n := &Node{Kind: Null, Location: b.file.At(start, start)}
	if aliased {
		b.copies++
	}
	switch {
	case b.Err != nil:
	case depth > MaxDepth:
		b.Err = tooDeep(b.file.LineAt(start))
	case b.copies > maxAliasNodes:
		b.Err = &SyntaxError{At: b.file.LineAt(start), Message: "its aliases expand past the limit of 10,000 values", TooDeep: true}
	case y.Kind == yaml.AliasNode:
		n = b.convert(y.Alias, depth+1, true)
		if !aliased {
			n.Walk(func(c *Node) { c.Span, c.KeySpan = Span{start, start + len("*") + len(y.Value)}, Span{} })
		}
	case y.Kind == yaml.ScalarNode:
		n.Kind, n.Value = scalarKind(y), y.Value
		if n.Kind == Bool {
			n.Value = strings.ToLower(n.Value)
		}
		if aliased {
			break
		}
		n.End = b.scalarEnd(y, start)
		if size, ok := b.masked[start]; ok {
			n.Value = b.file.Text[start:start+size] + strings.TrimLeft(y.Value, "x")
		}
	default:
		b.fill(n, y, depth, aliased)
	}
	return n
}

func (b *yamlBuilder) fill(n *Node, y *yaml.Node, depth int, aliased bool) {
	n.Kind = List
	if y.Kind == yaml.MappingNode {
		n.Kind = Map
	}
	var index members
	for i := 0; i < len(y.Content); i++ {
		item := b.convert(y.Content[i], depth+1, aliased)
		if n.Kind == List {
			n.Items = append(n.Items, item)
		} else {
			key := item
			i++
			item = b.convert(y.Content[i], depth+1, aliased)
			item.Key, item.KeySpan = key.Value, key.Span
			if item.Start == item.End {
				item.Span = key.Span
			}
			index.put(n, item, &b.Tree)
		}
		n.End = max(n.End, item.End)
	}
	if y.Style&yaml.FlowStyle != 0 && !aliased {
		n.End += strings.IndexAny(b.src[n.End-b.base:], "]}") + 1
	}
}

func scalarKind(y *yaml.Node) Kind {
	switch y.ShortTag() {
	case "!!null":
		return Null
	case "!!bool":
		return Bool
	case "!!int", "!!float":
		return Number
	case "!!timestamp":
		return Date
	}
	return String
}

// scalarEnd finds the end that the parser does not report.
func (b *yamlBuilder) scalarEnd(y *yaml.Node, start int) int {
	src, i := b.src, start-b.base
	switch {
	case y.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		i += max(strings.IndexAny(src[i:], `"'`), 0)
		quote := src[i]
		for i++; i < len(src); i++ {
			if quote == '"' && src[i] == '\\' || quote == '\'' && strings.HasPrefix(src[i:], "''") {
				i++
			} else if src[i] == quote {
				return b.base + i + 1
			}
		}
		return b.base + len(src)
	case y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		header, _, _ := strings.Cut(src[i:], "\n")
		i += len(strings.TrimSuffix(header, "\r"))
	}
	// Folding changes only white space, so the words follow each other in the source.
	for word := range strings.FieldsSeq(y.Value) {
		if n := strings.Index(src[i:], word); n >= 0 {
			i += n + len(word)
		}
	}
	return b.base + i
}
