package activity

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"

	"obf-sidecar/workspace/place"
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
		e.Preset = []string{"", "", "coding", "minimal"}[r.IntN(4)]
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
		want := shown(whole.nodes)
		if len(want) != started || !reflect.DeepEqual(shown(paged.nodes), want) || !reflect.DeepEqual(shown(live.nodes), want) || slices.ContainsFunc(want, func(n Node) bool { return !reflect.DeepEqual(told[n.Key], n) }) {
			t.Fatalf("seed %d, %d nodes:\nreplace %v\nprepend %v\nappend  %v", seed, started, want, shown(paged.nodes), shown(live.nodes))
		}
	}
}

func TestAReaderWaitsForAWholeLineAndKeepsOnlyWhatRuns(t *testing.T) {
	env, err := place.New(t.TempDir(), []string{"HOME=" + t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	log, reader := NewLog(env), NewReader(env)
	defer log.Close()
	long := log.Start(Server, "db")
	log.Start(Call, "echo").End(nil)
	if err := os.WriteFile(filepath.Join(Dir(env), "torn.jsonl"), []byte(`{"session":"1","seq":1,"tit`), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, _ := reader.Poll(10, ""); len(got) != 2 || len(reader.fold.nodes) != 1 {
		t.Fatalf("got %v, and %d are kept", got, len(reader.fold.nodes))
	}
	long.End(nil)
	if got, _ := reader.Poll(10, ""); len(got) != 1 || got[0].Title != "db" || got[0].State != "done" || len(reader.fold.nodes) != 0 {
		t.Fatalf("got %v, and %d are kept", got, len(reader.fold.nodes))
	}
}

func TestOldLogsAreReadOnlyWhenTheyMatter(t *testing.T) {
	env, err := place.New(t.TempDir(), []string{"HOME=" + t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	old := NewLog(env)
	defer old.Close()
	running := old.Start(Call, "old")
	long := time.Now().Add(-time.Hour)
	if err := os.Chtimes(old.file.Name(), long, long); err != nil {
		t.Fatal(err)
	}
	recent := NewLog(env)
	defer recent.Close()
	for _, title := range []string{"a", "b", "c"} {
		recent.Start(Call, title).End(nil)
	}
	reader := NewReader(env)
	nodes, more := reader.Poll(2, "")
	if len(nodes) != 2 || nodes[1].Title != "c" || !more || len(reader.offsets) != 1 {
		t.Fatal(nodes, more, reader.offsets)
	}
	if earlier, more := NewReader(env).Poll(2, nodes[0].Key); len(earlier) != 2 || earlier[0].Title != "old" || more {
		t.Error(earlier, more)
	}
	running.End(nil)
	if nodes, _ := reader.Poll(2, ""); len(nodes) != 1 || nodes[0].Title != "old" || nodes[0].State != "done" {
		t.Error(nodes)
	}
}
