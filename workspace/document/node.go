package document

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// A Kind is the type of a value. Kinds are bits, so that they form sets.
type Kind uint8

// The kinds of value.
const (
	Null Kind = 1 << iota
	Bool
	Number
	String
	Date
	List
	Map
)

// String names the kind as a message would: "a list".
func (k Kind) String() string {
	var names []string
	for i, name := range [...]string{"empty", "a boolean", "a number", "a string", "a date", "a list", "a map"} {
		if k&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, " or ")
}

// A Node is a value in a document. Its getters take a nil receiver for a value
// that is absent, so lookups can be chained. Nodes are immutable.
type Node struct {
	Location // of the value; for a TOML table, of its header
	Kind     Kind
	Key      string // set on the members of a map
	KeySpan  Span
	Value    string  // a scalar, decoded
	Items    []*Node // the elements of a list, or the members of a map, each key once
}

// Is reports whether the value is present and of one of the kinds.
func (n *Node) Is(kinds Kind) bool { return n != nil && n.Kind&kinds != 0 }

// Get follows keys through nested maps.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		i := slices.IndexFunc(n.Members(), func(m *Node) bool { return m.Key == key })
		if i < 0 {
			return nil
		}
		n = n.Items[i]
	}
	return n
}

// Members returns the members of a map, in the order written.
func (n *Node) Members() []*Node {
	if !n.Is(Map) {
		return nil
	}
	return n.Items
}

// Elements returns the elements of a list.
func (n *Node) Elements() []*Node {
	if !n.Is(List) {
		return nil
	}
	return n.Items
}

// Str returns the value of a string, or "".
func (n *Node) Str() string {
	if !n.Is(String) {
		return ""
	}
	return n.Value
}

// Strings returns the strings in a list.
func (n *Node) Strings() []string {
	var out []string
	for _, e := range n.Elements() {
		if e.Is(String) {
			out = append(out, e.Value)
		}
	}
	return out
}

// True reports whether the value is the boolean true.
func (n *Node) True() bool { return n.Is(Bool) && n.Value == "true" }

// False reports whether the value is the boolean false.
func (n *Node) False() bool { return n.Is(Bool) && n.Value == "false" }

// Float returns the value of a number, or NaN.
func (n *Node) Float() float64 {
	if n.Is(Number) {
		digits := strings.ReplaceAll(n.Value, "_", "")
		if v, err := strconv.ParseFloat(digits, 64); err == nil {
			return v
		}
		if v, err := strconv.ParseInt(digits, 0, 64); err == nil {
			return float64(v)
		}
	}
	return math.NaN()
}

// KeyAt returns the location of a member's key, or else of the value.
func (n *Node) KeyAt() Location {
	if n.KeySpan.End == 0 {
		return n.Location
	}
	return Location{n.File, n.KeySpan}
}

// Extent returns a location that covers the key and all of the value.
func (n *Node) Extent() Location {
	at := n.Location
	at.Start = min(at.Start, n.KeyAt().Start)
	for _, item := range n.Items {
		if item.File == n.File {
			at.End = max(at.End, item.Extent().End)
		}
	}
	return at
}

// Find returns the location of the first text as it is written inside the
// value, or of the whole value if escapes hide it.
func (n *Node) Find(text string) Location {
	if i := strings.Index(n.Text(), text); i >= 0 {
		return n.File.At(n.Start+i, n.Start+i+len(text))
	}
	return n.Location
}

// Walk calls visit for n and everything below it, parents first.
func (n *Node) Walk(visit func(*Node)) {
	if n == nil {
		return
	}
	visit(n)
	for _, item := range n.Items {
		item.Walk(visit)
	}
}

// Without returns a copy of a map that lacks the members which drop accepts.
func (n *Node) Without(drop func(*Node) bool) *Node {
	c := *n
	c.Items = slices.DeleteFunc(slices.Clone(n.Items), drop)
	return &c
}

// Group returns a map of these members, which has no place of its own.
func Group(members []*Node) *Node { return &Node{Kind: Map, Items: members} }

// Merge lays high over low: maps merge key by key at every depth, and anything
// else is replaced. Every node of the result still points into its own file.
func Merge(low, high *Node) *Node {
	if high == nil {
		return low
	}
	if !low.Is(Map) || !high.Is(Map) {
		return high
	}
	merged := *high
	merged.Items = slices.Clone(low.Items)
	var index members
	for _, m := range high.Items {
		if i := index.find(&merged, m.Key); i >= 0 {
			merged.Items[i] = Merge(merged.Items[i], m)
		} else {
			merged.Items = append(merged.Items, m)
		}
	}
	return &merged
}

// members finds keys in one growing map in constant time.
type members map[string]int

func (index *members) find(n *Node, key string) int {
	if len(n.Items) < 16 {
		return slices.IndexFunc(n.Items, func(m *Node) bool { return m.Key == key })
	}
	if *index == nil {
		*index = members{}
	}
	for i := len(*index); i < len(n.Items); i++ {
		(*index)[n.Items[i].Key] = i
	}
	if i, ok := (*index)[key]; ok {
		return i
	}
	return -1
}

// put adds a member. Of two equal keys the last wins, as in JavaScript.
func (index *members) put(n, member *Node, t *Tree) {
	if i := index.find(n, member.Key); i >= 0 {
		t.Repeats = append(t.Repeats, Repeat{Map: n, Lost: n.Items[i], Kept: member})
		n.Items[i] = member
	} else {
		n.Items = append(n.Items, member)
	}
}
