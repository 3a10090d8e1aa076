package kit

import (
	"slices"
	"strings"

	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/field"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/redact"
)

// An Event is something that hooks can be attached to.
type Event struct {
	Name  string
	Doc   string
	Match Match
	// Values are what the matcher is compared with, where they are all known.
	Values []string
}

// A Match says what an event's matcher is compared with.
type Match uint8

// The things that a matcher sees.
const (
	MatchNothing Match = iota // the matcher is ignored
	MatchTool
	MatchOther
)

// Events lists an agent's events.
type Events []Event

// Find returns the event of that name, or nil.
func (events Events) Find(name string) *Event {
	if i := slices.IndexFunc(events, func(e Event) bool { return e.Name == name }); i >= 0 {
		return &events[i]
	}
	return nil
}

// Table returns the events as keys that each hold a value of the type.
func (events Events) Table(t *field.Type) field.Table {
	table := make(field.Table, len(events))
	for i, e := range events {
		table[i] = field.Field{Name: e.Name, Type: t, Doc: e.Doc}
	}
	return table
}

// Unknown reports a member that names no event.
func (events Events) Unknown(l *finding.List, agent string, hooks, n *document.Node) {
	f := l.Error("hook-event-unknown", n.KeyAt(), "%s has no event %s, so this hook never runs.", agent, redact.Quote(n.Key))
	var names []string
	for _, e := range events {
		names = append(names, e.Name)
	}
	if near, _ := field.Nearest(n.Key, names); near != "" && hooks.Get(near) == nil && strings.HasSuffix(n.File.Path, ".json") {
		f.Fix("Rename it to `"+near+"`", document.Rename(n, near))
	}
}
