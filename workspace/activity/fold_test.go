package activity

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

// history returns the events of three sessions that reuse each other's ids.
func history(r *rand.Rand) (events []Event, started int) {
	var seq [3]int
	var open [3][]Event
	for time := range int64(r.IntN(60)) {
		s := r.IntN(len(seq))
		seq[s]++
		e := Event{Session: strconv.Itoa(s), Seq: seq[s], Time: time / 3, Kind: []Kind{Call, Server}[r.IntN(2)], ID: strconv.Itoa(seq[s]), Title: "title"}
		if i := r.IntN(len(open[s]) + 1); i == len(open[s]) {
			open[s], started = append(open[s], e), started+1
		} else if e.Kind, e.ID, e.Title, e.Detail = open[s][i].Kind, open[s][i].ID, "", strconv.Itoa(r.Int()); r.IntN(2) == 0 {
			e.State, open[s] = "done", slices.Delete(open[s], i, i+1)
		}
		events = append(events, e)
	}
	return events, started
}

func TestReplacePrependAndAppendAgree(t *testing.T) {
	for seed := range uint64(500) {
		r := rand.New(rand.NewPCG(seed, 0))
		events, started := history(r)
		var whole, paged, live Fold
		whole.Add(events...)
		for end := len(events); end > 0; {
			start := r.IntN(end)
			paged.Add(events[start:min(end+1, len(events))]...) // pages may overlap
			end = start
		}
		told := map[string]Node{}
		for _, e := range events {
			for _, n := range live.Add(e) {
				told[n.Key] = n
			}
		}
		want := whole.Nodes()
		if len(want) != started || !slices.Equal(paged.Nodes(), want) || !slices.Equal(live.Nodes(), want) || slices.ContainsFunc(want, func(n Node) bool { return told[n.Key] != n }) {
			t.Fatalf("seed %d, %d nodes:\nreplace %v\nprepend %v\nappend  %v", seed, started, want, paged.Nodes(), live.Nodes())
		}
	}
}
