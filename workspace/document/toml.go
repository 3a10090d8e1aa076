package document

import (
	"errors"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// ParseTOML parses TOML 1.1 that may have a BOM.
func ParseTOML(f *File) *Tree {
	b := tomlBuilder{file: f, base: f.start(), tables: map[*Node]*tomlTable{}}
	b.parser.Reset([]byte(f.Text[b.base:]))
	root := b.newTable(Span{b.base, b.base}, 0)
	current := root
	for b.err == nil && b.parser.NextExpression() {
		if e := b.parser.Expression(); e.Kind == unstable.KeyValue {
			b.assign(current, e)
		} else {
			current = b.header(root, e)
		}
	}
	if err, ok := errors.AsType[*unstable.ParserError](b.parser.Error()); ok && b.err == nil {
		offset := len(f.Text)
		if len(err.Highlight) > 0 {
			offset = b.span(b.parser.Range(err.Highlight)).Start
		}
		// What follows these marks is quoted from the file.
		message, _, _ := strings.Cut(err.Message, " U+")
		message, _, _ = strings.Cut(message, ": ")
		b.err = syntaxErrorAt(f, offset, strings.TrimSuffix(strings.TrimSuffix(message, " but got"), " but found"))
	}
	if b.err != nil {
		return &Tree{Err: b.err}
	}
	return &Tree{Root: root}
}

// A tomlBuilder assembles the parser's flat expressions. It also refuses what
// is defined twice, which the parser does not see and toml.Unmarshal finds only
// in quadratic time.
type tomlBuilder struct {
	parser unstable.Parser
	file   *File
	base   int
	tables map[*Node]*tomlTable // the tables and arrays of tables that may still grow
	err    *SyntaxError
}

type tomlTable struct {
	index  members
	depth  int
	header bool // has had its own [header]
	dotted bool // made by a dotted key
}

func (b *tomlBuilder) span(r unstable.Range) Span {
	return Span{b.base + int(r.Offset), b.base + int(r.Offset+r.Length)}
}

func (b *tomlBuilder) newTable(at Span, depth int) *Node {
	n := &Node{Kind: Map, Location: Location{b.file, at}}
	b.tables[n] = &tomlTable{depth: depth}
	if depth > MaxDepth && b.err == nil {
		b.err = tooDeep(n.Location)
	}
	return n
}

func (b *tomlBuilder) member(table *Node, key *unstable.Node) *Node {
	if i := b.tables[table].index.find(table, string(key.Data)); i >= 0 {
		return table.Items[i]
	}
	return nil
}

func (b *tomlBuilder) add(table *Node, key *unstable.Node, n *Node) *Node {
	n.Key, n.KeySpan = string(key.Data), b.span(key.Raw)
	table.Items = append(table.Items, n)
	return n
}

func (b *tomlBuilder) twice(key *unstable.Node) {
	b.err = &SyntaxError{At: Location{b.file, b.span(key.Raw)}, Message: "this key is already defined"}
}

// header returns the table that a [header] or [[header]] opens.
func (b *tomlBuilder) header(table *Node, e *unstable.Node) *Node {
	for keys := e.Key(); b.err == nil && keys.Next(); {
		key, last := keys.Node(), keys.IsLast()
		at, depth := b.span(key.Raw), b.tables[table].depth+1
		appends := last && e.Kind == unstable.ArrayTable
		next := b.member(table, key)
		if next == nil {
			next = b.add(table, key, b.newTable(at, depth))
			if appends {
				next.Kind = List
			}
		}
		state := b.tables[next]
		switch {
		case state == nil, last && (appends != next.Is(List) || state.header || state.dotted):
			b.twice(key)
		case appends:
			table = b.newTable(at, depth)
			next.Items = append(next.Items, table)
		case next.Is(List):
			table = next.Items[len(next.Items)-1]
		case last:
			table, state.header, next.Span, next.KeySpan = next, true, at, at
		default:
			table = next
		}
	}
	return table
}

// assign adds a key = value to table, and returns where it ends.
func (b *tomlBuilder) assign(table *Node, e *unstable.Node) (end int) {
	for keys := e.Key(); b.err == nil && keys.Next(); {
		key := keys.Node()
		next, depth := b.member(table, key), b.tables[table].depth+1
		switch {
		case next == nil && keys.IsLast():
			return b.add(table, key, b.value(e.Value(), b.span(key.Raw).End, depth)).End
		case next == nil:
			table = b.add(table, key, b.newTable(b.span(key.Raw), depth))
			b.tables[table].dotted = true
		case keys.IsLast() || b.tables[next] == nil || !b.tables[next].dotted:
			b.twice(key)
		default:
			table = next
		}
	}
	return b.base
}

// value converts the first value after offset from. The parser gives no range
// for arrays and inline tables, so their brackets are found between the items.
func (b *tomlBuilder) value(v *unstable.Node, from, depth int) *Node {
	if v.Kind != unstable.Array && v.Kind != unstable.InlineTable {
		n := &Node{Kind: Date, Value: string(v.Data), Location: Location{b.file, b.span(v.Raw)}}
		switch v.Kind {
		case unstable.String:
			n.Kind = String
		case unstable.Bool:
			n.Kind = Bool
		case unstable.Integer, unstable.Float:
			n.Kind = Number
		}
		return n
	}
	start := b.nextToken(from)
	n := b.newTable(Span{start, min(start+1, len(b.file.Text))}, depth)
	end := n.End
	for items := v.Children(); b.err == nil && items.Next(); {
		if v.Kind == unstable.InlineTable {
			end = b.assign(n, items.Node())
			continue
		}
		item := b.value(items.Node(), end, depth+1)
		n.Items, end = append(n.Items, item), item.End
	}
	if v.Kind == unstable.Array {
		n.Kind = List
	}
	n.End = min(b.nextToken(end)+1, len(b.file.Text))
	delete(b.tables, n)
	return n
}

func (b *tomlBuilder) nextToken(offset int) int {
	for text := b.file.Text; ; {
		rest := strings.TrimLeft(text[offset:], " \t\r\n=,")
		offset = len(text) - len(rest)
		if !strings.HasPrefix(rest, "#") {
			return offset
		}
		comment, _, _ := strings.Cut(rest, "\n")
		offset += len(comment)
	}
}
