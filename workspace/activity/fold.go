package activity

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// A Node is one call, run of a server, or the like. Its key holds from its start to its end.
type Node struct {
	Key     string `json:"key"`
	Session string `json:"session"`
	Kind    Kind   `json:"kind"`
	Title   string `json:"title"`
	State   string `json:"state"` // running, done, failed, cancelled, or interrupted if its process is gone
	Detail  string `json:"detail,omitempty"`
	Started int64  `json:"started"`
	Updated int64  `json:"updated"`

	Parent    string     `json:"parent,omitempty"` // the key of the node that it is part of
	Preset    string     `json:"preset,omitempty"`
	Citations []Citation `json:"citations,omitempty"`

	first, last, switched int // the sequence numbers of its start, its newest update and its newest preset
}

// A Fold turns events into nodes. The order in which it gets them does not
// matter, so older pages and live events give the same as one whole window.
type Fold struct{ nodes map[string]*Node }

// Add folds events in, and returns the nodes that they have changed.
func (f *Fold) Add(events ...Event) []Node {
	if f.nodes == nil {
		f.nodes = map[string]*Node{}
	}
	touched := map[string]*Node{}
	for _, e := range events {
		key := e.Session + "/" + string(e.Kind) + "/" + e.ID
		n := f.nodes[key]
		if n == nil {
			n = &Node{Key: key, Session: e.Session, Kind: e.Kind}
			f.nodes[key] = n
		}
		if touched[key] = n; e.Title != "" {
			n.Title, n.Started, n.first = e.Title, e.Time, e.Seq
		}
		if e.Parent != "" {
			n.Parent = e.Session + "/" + e.Parent
		}
		if e.Preset != "" && e.Seq > n.switched {
			n.Preset, n.switched = e.Preset, e.Seq
		}
		if e.Seq > n.last {
			n.Citations = e.Citations
			n.State, n.Detail, n.Updated, n.last = cmp.Or(e.State, "running"), e.Detail, e.Time, e.Seq
		}
	}
	return shown(touched)
}

// shown returns the nodes whose start is known, oldest first. The others wait for it.
func shown(nodes map[string]*Node) []Node {
	list := []Node{}
	for _, n := range nodes {
		if n.first > 0 {
			list = append(list, *n)
		}
	}
	slices.SortFunc(list, func(a, b Node) int {
		return cmp.Or(cmp.Compare(a.Started, b.Started), strings.Compare(a.Session, b.Session), a.first-b.first)
	})
	return list
}

// settled marks the nodes that will never end, because their process is gone.
func settled(nodes []Node) []Node {
	for i, n := range nodes {
		number, _, _ := strings.Cut(n.Session, "-")
		if pid, _ := strconv.Atoi(number); n.State == "running" && !alive(pid) {
			nodes[i].State = "interrupted"
		}
	}
	return nodes
}
