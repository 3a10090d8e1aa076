package main

import (
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/decision"
	"obf-sidecar/workspace/place"
)

// large has the ways in which a project or a home can be large. Each is added to 20 definitions.
var large = map[string]func(*world){
	"small":            func(*world) {},
	"4000-definitions": func(w *world) { w.define(4000) },
	"4000-imported": func(w *world) {
		w.define(4000)
		w.ok("trust", "on")
		w.ok("import", "config", "--apply")
	},
	"1000-agents-bound": func(w *world) {
		for i := range 1000 {
			w.write(fmt.Sprintf("ws/.claude/agents/a%d.md", i), fmt.Sprintf("---\nname: a%d\ndescription: Job %[1]d.\nmodel: small\n---\n%s", i, body))
		}
		w.write("home/.config/obf-sidecar/settings.toml", "[[agents.models]]\nid = 'local'\nname = 'm'\nendpoint = 'http://localhost:9/v1'\n")
		w.ok("bind", "small", "local")
	},
	"250-script-tools": func(w *world) {
		for i := range 10 {
			var pairs []string
			for j := range 25 {
				pairs = append(pairs, fmt.Sprint("e", j), "return 'done'")
			}
			w.write(fmt.Sprintf("%sf%d.ts", toolDir, i), scriptTool(pairs...))
		}
	},
	"200000-files": func(w *world) {
		for i := range 200000 {
			w.write(fmt.Sprintf("ws/%s/m%d/p%d/f%d.js", []string{"node_modules", "src"}[i%2], i/2000, i/40, i), "")
		}
	},
	"30MB-claude.json": func(w *world) {
		var projects []string
		for i := range 3000 {
			projects = append(projects, fmt.Sprintf(`"/src/p%d": {"history": [%s{}]}`, i, strings.Repeat(`{"display": "Fix the test that fails, and say why it did. Then run all the others.", "pastedContents": {}}, `, 93)))
		}
		w.write("home/.claude.json", `{"projects": {`+strings.Join(projects, ",\n")+"}}")
	},
	"1MiB-instructions": func(w *world) {
		w.write("ws/AGENTS.md", strings.Repeat("Read `src/main.go` first, then run [the tests](docs/tests.md) and say what failed.\n\n", 12400))
	},
	"5000-decisions": func(w *world) {
		w.must(decision.Open(w.place()).Update(w.Context(), func(state *decision.State, _ uint64) error {
			for i := range 50 {
				r := state.Edit(fmt.Sprint("project", i))
				r.Approvals = map[string]*decision.Approval{}
				for j := range 100 {
					r.Approvals[fmt.Sprint("mcp-", j)] = &decision.Approval{Name: "mcp/db", Approved: []string{"v1-0123456789abcdef"}}
				}
			}
			return nil
		}))
	},
	"100000-events": func(w *world) {
		for range 50 {
			log := activity.NewLog(w.place())
			for range 1000 {
				log.Start(activity.Call, "db__query").End(nil)
			}
			log.Close()
		}
	},
}

func (w *world) place() *place.Env {
	env, err := place.New(w.cwd, w.env)
	w.must(err)
	return env
}

// BenchmarkWide times each feature in the editor, on the command line and in the gateway, with each large input.
func BenchmarkWide(b *testing.B) {
	if _, err := exec.LookPath("node"); err != nil {
		b.Skip(err)
	}
	for _, name := range slices.Sorted(maps.Keys(large)) {
		b.Run(name, func(b *testing.B) {
			w := generated(b, 20)
			large[name](w)
			w.servers("db", mock("plain"))
			w.decide("approve", "db")
			w.write(toolDir+"t.ts", scriptTool("run", "return 'done'"))
			w.approveTools()
			c, e, g, db := clock{}, w.editor(), w.gateway(), w.asset("db")
			const skill, config, text = "ws/.claude/skills/d0/SKILL.md", "ws/.mcp.json", "ws/AGENTS.md"
			for _, file := range []string{skill, config, text} {
				e.open(file)
			}
			g.call("db__echo", hello)
			g.call("t_run", object{})
			g.request("tools/list", object{})
			e.rest()
			send := func(command string, args object) func() {
				args["quiet"] = true
				return func() { e.do(invocation{Command: command, Arguments: []object{args}}) }
			}
			typing := func(file, at, method string) func() {
				return func() {
					e.edit(file, at, at+" ")
					e.at(method, file, position{Line: 1}, nil)
				}
			}
			work := map[string]func(){
				"editor-type-skill": typing(skill, "Use it", "hover"),
				"editor-type-key":   typing(skill, "Use it", "completion"),
				"editor-type-text":  typing(text, "Read", "hover"),
				"editor-action":     func() { e.actions(config, e.find(config, "db")) },
				"editor-hover":      func() { e.at("hover", skill, position{Line: 1}, nil) },
				"editor-complete":   func() { e.at("completion", skill, position{Line: 1}, nil) },
				"editor-lens":       func() { e.call("textDocument/codeLens", object{"textDocument": e.document(text)}, nil) },
				"editor-list":       send("obf.list", object{}),
				"editor-menu":       send("obf.menu", object{}),
				"editor-explain":    send("obf.explain", object{}),
				"editor-approve":    send("obf.approve", object{"id": db.ID, "version": db.Version}),
				"editor-import":     send("obf.import", object{"kind": "mcp"}),
				"editor-run":        send("obf.run", object{"id": "d2"}),
				"editor-activity":   send("obf.activity", object{}),
				"gateway-list":      func() { g.request("tools/list", object{}) },
				"gateway-call":      func() { g.call("db__echo", hello) },
				"gateway-script":    func() { g.call("t_run", object{}) },
				"editor-script":     send("obf.call", object{"tool": "t_run"}),
				"editor-search":     send("obf.search", object{"query": "handler"}),
				"gateway-search":    func() { g.call("search", object{"query": "handler"}) },
				"gateway-skill":     func() { g.call("skill", object{"name": "d0"}) },
			}
			for _, line := range []string{"check", "list", "explain", "import config", "run d2", "call t_run", "search handler", "activity", "approve db@" + db.Version} {
				work["cli-"+strings.Fields(line)[0]] = func() { w.run(strings.Fields(line)...) }
			}
			for _, unit := range slices.Sorted(maps.Keys(work)) {
				b.Run(unit, func(b *testing.B) {
					clear(c)
					for b.Loop() {
						c.time("ms", work[unit])
						if strings.HasPrefix(unit, "editor-type") {
							time.Sleep(60 * time.Millisecond) // a quick typist's pause
						}
					}
					c.report(b)
				})
			}
		})
	}
}
