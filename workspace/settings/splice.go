package settings

import (
	"slices"
	"strings"

	"obf-sidecar/workspace/document"
)

// splices returns ways to set keys to literal, or with "" to clear it, best
// first. TOML has many spellings, so the caller takes the first that parses as it should.
func splices(f *document.File, root *document.Node, keys []string, literal string) [][]document.Edit {
	nl := f.Newline()
	n, parent := lookup(root, keys), lookup(root, keys[:len(keys)-1])
	var cleared []document.Edit
	switch {
	case n == nil && literal == "":
		return [][]document.Edit{nil}
	case n != nil && literal == "":
		return [][]document.Edit{removeLines(n), document.RemoveJSON(parent, n)}
	case n != nil && written(n):
		return [][]document.Edit{{{At: n.Location, New: literal}}}
	case n != nil:
		cleared = removeLines(n)
	}
	var ways [][]document.Edit
	insert := func(offset int, text string) {
		inside := func(e document.Edit) bool { return e.At.Start < offset && offset < e.At.End }
		if !slices.ContainsFunc(cleared, inside) {
			ways = append(ways, append([]document.Edit{{At: f.At(offset, offset), New: text}}, cleared...))
		}
	}
	end := ""
	if f.Text != "" && !strings.HasSuffix(f.Text, "\n") {
		end = nl
	}
	if !f.Blank() {
		end += nl
	}
	newTable := func() {
		insert(len(f.Text), end+"["+strings.Join(keys[:len(keys)-1], ".")+"]"+nl+keys[len(keys)-1]+" = "+literal+nl)
	}
	if parent == nil {
		newTable()
	}
	for depth := len(keys) - 1; depth > 0; depth-- {
		table, line := lookup(root, keys[:depth]), strings.Join(keys[depth:], ".")+" = "+literal
		switch {
		case !table.Is(document.Map):
		case written(table):
			insert(table.Start+1, " "+line+",")
		default:
			insert(f.LineAt(table.Start).End, nl+line)
		}
	}
	newTable()
	insert(f.Top().Start, strings.Join(keys, ".")+" = "+literal+nl)
	return ways
}

// written reports whether a value stands after an equals sign, and is not made of headers or dotted keys.
func written(n *document.Node) bool {
	return !n.Is(document.Map|document.List) || strings.IndexAny(n.Text(), "{[") == 0
}

// removeLines deletes the lines that spell a value. A comment after one stays.
func removeLines(n *document.Node) []document.Edit {
	f := n.File
	var edits []document.Edit
	var remove func(*document.Node)
	remove = func(n *document.Node) {
		line := f.LineAt(n.KeyAt().Start)
		switch {
		case written(n):
			line.End = n.End
		case strings.HasPrefix(strings.TrimSpace(line.Text()), "[") && strings.HasPrefix(strings.TrimLeft(f.Text[n.End:], " "), "]") && n.Is(document.Map):
			line.End = line.Start + strings.LastIndexByte(strings.Split(line.Text(), "#")[0], ']') + 1
		default:
			line.End = line.Start
		}
		if line.End > line.Start {
			edits = append(edits, document.Delete(line))
		}
		if !written(n) {
			for _, item := range n.Items {
				remove(item)
			}
		}
	}
	remove(n)
	return edits
}
