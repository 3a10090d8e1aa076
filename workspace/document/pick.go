package document

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// PickJSON is ParseJSON for a large file of which little matters: the tree has
// only the values at the given key paths. A file that is not strict JSON gives
// no tree, only its first error or extra.
func PickJSON(f *File, paths ...[]string) *Tree {
	t := &Tree{}
	dec := jsontext.NewDecoder(strings.NewReader(f.Text[f.start():]),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	root, err := t.pick(f, dec, paths)
	if err == nil {
		if _, err = dec.ReadToken(); errors.Is(err, io.EOF) {
			t.Root = root
			return t
		}
	}
	if t = (&Tree{}); t.scanJSON(f, Span{f.start(), len(f.Text)}) || t.Err != nil || len(t.Extras) > 0 {
		return t
	}
	offset := f.start() + int(dec.InputOffset())
	offset = len(f.Text) - len(strings.TrimLeft(f.Text[offset:], " \t\r\n"))
	return &Tree{Err: syntaxErrorAt(f, offset, "it is not valid JSON from here on")}
}

func (t *Tree) pick(f *File, dec *jsontext.Decoder, paths [][]string) (*Node, error) {
	offset := func() int { return f.start() + int(dec.InputOffset()) }
	if dec.PeekKind() != '{' || slices.ContainsFunc(paths, func(p []string) bool { return len(p) == 0 }) {
		raw, err := dec.ReadValue()
		if err != nil {
			return nil, err
		}
		part := parseJSON(f, Span{offset() - len(raw), offset()})
		if part.Err != nil {
			return nil, errors.New(part.Err.Message)
		}
		return part.Root, nil
	}
	if _, err := dec.ReadToken(); err != nil {
		return nil, err
	}
	n := &Node{Kind: Map, Location: f.At(offset()-1, 0)}
	var index members
	for dec.PeekKind() != '}' {
		raw, err := dec.ReadValue()
		if err != nil {
			return nil, err
		}
		keyAt := f.At(offset()-len(raw), offset())
		key := unquoteJSON(keyAt.Text())
		var below [][]string
		for _, p := range paths {
			if p[0] == key {
				below = append(below, p[1:])
			}
		}
		if below == nil {
			if err := dec.SkipValue(); err != nil {
				return nil, err
			}
			continue
		}
		m, err := t.pick(f, dec, below)
		if err != nil {
			return nil, err
		}
		m.Key, m.KeySpan = key, keyAt.Span
		index.put(n, m, t)
	}
	_, err := dec.ReadToken()
	n.End = offset()
	return n, err
}
