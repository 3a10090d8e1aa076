// Package field describes the keys of a format, once. A table feeds the type
// checks, the findings about keys that do nothing, versions, hover and completion.
package field

import (
	"math"
	"slices"
	"strings"

	"obf-sidecar/workspace/document"
)

// A Class says what a key means to its agent and to the sidecar.
type Class uint8

// The classes.
const (
	Behaviour   Class = iota // changes what the definition does
	Display                  // changes only how it is shown or found
	Unsupported              // a behaviour that the sidecar cannot honour
	Ignored                  // its own agent ignores it, which does no harm
	Misleading               // its own agent ignores it, though its author relies on it
)

// A Field is one key. For a key that is ignored, Doc gives the consequence.
type Field struct {
	Name     string
	Type     *Type // nil accepts anything
	Class    Class
	Doc      string
	Required bool
	Instead  string // the key that was meant
}

// Read reports whether the agent reads the key.
func (f *Field) Read() bool { return f.Class < Ignored }

// A Table lists the keys of a map.
type Table []Field

// Find returns the field of that name, or nil.
func (t Table) Find(name string) *Field {
	for i := range t {
		if t[i].Name == name {
			return &t[i]
		}
	}
	return nil
}

// Select returns the members of n that are of one of the classes.
func (t Table) Select(n *document.Node, classes ...Class) []*document.Node {
	var out []*document.Node
	for _, m := range n.Members() {
		if f := t.Find(m.Key); f != nil && slices.Contains(classes, f.Class) {
			out = append(out, m)
		}
	}
	return out
}

// Unknown returns the members of n that the table lacks.
func (t Table) Unknown(n *document.Node) []*document.Node {
	var out []*document.Node
	for _, m := range n.Members() {
		if t.Find(m.Key) == nil {
			out = append(out, m)
		}
	}
	return out
}

// A Type is the set of values that an agent accepts.
type Type struct {
	Name   string // for messages; derived if empty
	Kinds  document.Kind
	Enum   []string // the strings that are accepted
	Offer  []string // strings to complete with, where others are accepted too
	Valid  func(*document.Node) bool
	Fields Table // the known keys of a map
	Elem   *Type // the elements of a list, or the values of a map's other keys
	Or     []*Type
	// Lax types describe their insides for hover and completion only, because
	// the agent judges those piece by piece.
	Lax bool
}

// The common types.
var (
	String    = &Type{Kinds: document.String}
	Bool      = &Type{Kinds: document.Bool}
	Number    = &Type{Kinds: document.Number}
	List      = &Type{Kinds: document.List}
	Map       = &Type{Kinds: document.Map}
	Strings   = &Type{Name: "a list of strings", Kinds: document.List, Elem: String}
	StringMap = &Type{Name: "a map of strings", Kinds: document.Map, Elem: String}
	Text      = &Type{Name: "a string that is not empty", Kinds: document.String, Valid: func(n *document.Node) bool { return n.Value != "" }}
	Positive  = &Type{Name: "a number above 0", Kinds: document.Number, Valid: func(n *document.Node) bool { return n.Float() > 0 }}
	Whole     = &Type{Name: "a whole number", Kinds: document.Number, Valid: whole}
	Count     = &Type{Name: "a whole number above 0", Kinds: document.Number, Valid: func(n *document.Node) bool { return whole(n) && n.Float() > 0 }}
)

func whole(n *document.Node) bool { return n.Float() >= 0 && n.Float() == math.Trunc(n.Float()) }

// Enum returns the type of these strings.
func Enum(values ...string) *Type { return &Type{Kinds: document.String, Enum: values} }

// Either returns the union of types.
func Either(types ...*Type) *Type { return &Type{Or: types} }

// Object returns the type of a map with these keys.
func Object(fields Table) *Type { return &Type{Kinds: document.Map, Fields: fields} }

// MapOf returns the type of a map with any keys.
func MapOf(elem *Type) *Type { return &Type{Kinds: document.Map, Elem: elem} }

// ListOf returns the type of a list.
func ListOf(elem *Type) *Type { return &Type{Kinds: document.List, Elem: elem} }

// Lax returns t without the checks of what is inside a value.
func Lax(t *Type) *Type {
	lax := *t
	lax.Lax = true
	return &lax
}

// String names the type as a message would.
func (t *Type) String() string {
	switch {
	case t == nil:
		return "any value"
	case t.Name != "":
		return t.Name
	case t.Enum != nil:
		return Alternatives(t.Enum)
	case t.Or != nil:
		names := make([]string, len(t.Or))
		for i, alt := range t.Or {
			names[i] = alt.String()
		}
		return strings.Join(names, " or ")
	}
	return t.Kinds.String()
}

// Alternatives spells "`a`, `b` or `c`".
func Alternatives(words []string) string {
	last := len(words) - 1
	if last == 0 {
		return "`" + words[0] + "`"
	}
	return "`" + strings.Join(words[:last], "`, `") + "` or `" + words[last] + "`"
}

// For returns the alternative of a union that fits a value of that kind, or t.
func (t *Type) For(kind document.Kind) *Type {
	if t != nil {
		for _, alt := range t.Or {
			if alt = alt.For(kind); alt.Kinds&kind != 0 {
				return alt
			}
		}
	}
	return t
}

// Child returns the type of the value under key, and its field if it has one.
// A list's elements have the key "".
func (t *Type) Child(key string) (*Type, *Field) {
	if t == nil {
		return nil, nil
	}
	if f := t.Fields.Find(key); f != nil {
		return f.Type, f
	}
	return t.Elem, nil
}

// Values returns the scalars to complete with.
func (t *Type) Values() []string {
	if t == nil {
		return nil
	}
	values := slices.Concat(t.Enum, t.Offer)
	if t.Kinds&document.Bool != 0 {
		values = append(values, "true", "false")
	}
	for _, alt := range t.Or {
		values = append(values, alt.Values()...)
	}
	return values
}

// Keys returns a table of the names, separated by white space, that are alike.
func Keys(t *Type, class Class, doc, names string) Table {
	var table Table
	for name := range strings.FieldsSeq(names) {
		table = append(table, Field{Name: name, Type: t, Class: class, Doc: doc})
	}
	return table
}
