package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"obf-sidecar/sidecar"
)

// TestModel takes random steps, and after each compares a running server with a
// model: a server is available exactly if its present version was approved, and
// not refused or revoked since, and safe mode is off.
func TestModel(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			w, random := newWorld(t, ""), rand.New(rand.NewPCG(seed, 1))
			e := w.editor()
			type version struct{ args, script int }
			var now version
			var shown sidecar.Asset
			var shownVersion version
			approved, file, safe, available := map[version]bool{}, "whole", false, 0
			for step := range 120 {
				target := []object{{"id": shown.ID, "version": shown.Version}}
				switch choice := random.IntN(12); choice {
				case 0:
					now.args, file = random.IntN(2), "whole"
				case 1:
					now.script = random.IntN(2)
				case 2:
					file = []string{"whole", "whole", "broken", "gone"}[random.IntN(4)]
				case 3, 4, 5, 6, 7:
					verb := map[bool]string{true: "obf.reject", false: "obf.approve"}[choice == 3]
					if e.execute(invocation{Command: verb, Arguments: target}) == "" {
						if approved[shownVersion] = choice != 3; shownVersion != now {
							t.Fatalf("step %d: a decision on %v was taken for %v", step, shownVersion, now)
						}
					}
				case 8:
					if e.execute(invocation{Command: "obf.revoke", Arguments: target}) == "" {
						clear(approved)
					}
				case 9:
					safe = random.IntN(3) == 0
					w.ok("safe-mode", map[bool]string{true: "on", false: "off"}[safe])
				case 10:
					e.quit()
					e = w.editor()
				}
				text := fmt.Sprintf(`{"mcpServers":%*s{"db": {"command": "sh", "args": ["db.sh", "%d"]}}}`, random.IntN(3), "", now.args)
				w.write("ws/db.sh", fmt.Sprint("echo ", now.script))
				if w.write("ws/.mcp.json", text); file == "broken" {
					w.write("ws/.mcp.json", text[:20])
				} else if file == "gone" {
					w.must(os.Remove(w.path("ws/.mcp.json")))
				}
				var l sidecar.Listing
				e.call("workspace/executeCommand", invocation{Command: "obf.list"}, &l)
				got := len(l.Assets) == 1 && l.Assets[0].State == "available"
				if want := file == "whole" && approved[now] && !safe; got != want {
					t.Fatalf("step %d: with the file %s at %v, approvals %v and safe mode %v: %+v", step, file, now, approved, safe, l.Assets)
				} else if got {
					available++
				}
				if file == "whole" && random.IntN(3) > 0 {
					shown, shownVersion = l.Assets[0], now
				}
			}
			if available == 0 {
				t.Error("the walk never came to an available server")
			}
		})
	}
}
