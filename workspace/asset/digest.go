package asset

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"

	"obf-sidecar/workspace/document"
)

// A Sum is a SHA-256 digest.
type Sum [sha256.Size]byte

// A Digest gathers behaviour. Everything is framed by its length, so that no
// two different inputs run together.
type Digest struct{ buf []byte }

// Strings adds a list of strings.
func (d *Digest) Strings(values ...string) {
	d.count(len(values))
	for _, v := range values {
		d.count(len(v))
		d.buf = append(d.buf, v...)
	}
}

func (d *Digest) count(n int) { d.buf = binary.AppendUvarint(d.buf, uint64(n)) }

// Members adds the members of a map, whatever their order and formatting.
func (d *Digest) Members(members []*document.Node) {
	d.count(len(members))
	for _, m := range slices.SortedFunc(slices.Values(members), func(a, b *document.Node) int { return strings.Compare(a.Key, b.Key) }) {
		d.node(m, false)
	}
}

// Ordered adds a value in which the order of keys matters, as it does where the
// last matching rule wins.
func (d *Digest) Ordered(n *document.Node) {
	if n == nil {
		d.count(0)
		return
	}
	d.node(n, true)
}

func (d *Digest) node(n *document.Node, ordered bool) {
	value := n.Value
	if f := n.Float(); !math.IsNaN(f) && math.Abs(f) < 1<<53 {
		value = strconv.FormatFloat(f, 'g', -1, 64)
	}
	d.Strings(n.Key, strconv.Itoa(int(n.Kind)), value)
	if n.Is(document.Map) && !ordered {
		d.Members(n.Items)
		return
	}
	d.count(len(n.Items))
	for _, item := range n.Items {
		d.node(item, ordered)
	}
}

// Sum returns the digest of everything added.
func (d *Digest) Sum() Sum { return sha256.Sum256(d.buf) }
