package main

import (
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"obf-sidecar/workspace/place"
)

var folders = flag.String("folders", "", "benchmark these `repositories` too, separated as in PATH")

// generated returns a project with n definitions, shared between the three agents as real ones are.
func generated(b *testing.B, n int) *world {
	w := newWorld(b, oneServer+"-- ws/.codex/config.toml --\n-- ws/opencode.json --\n-- ws/CLAUDE.md --\n@AGENTS.md\n")
	body := strings.Repeat("Read the code first, then run `make test` and report what failed.\n", 45)
	w.write("ws/AGENTS.md", body)
	for i := range n {
		name := []string{"ws/.claude/skills/d%d/SKILL.md", "ws/.agents/skills/d%d/SKILL.md", "ws/.claude/commands/d%d.md", "ws/.claude/agents/d%d.md"}[i%4]
		w.write(fmt.Sprintf(name, i), fmt.Sprintf("---\nname: d%d\ndescription: Use it for job %d.\n---\n%s", i, i, body))
		w.write(fmt.Sprintf("ws/src/p%d/f%d.go", i/5, i), "")
	}
	return w
}

func eachProject(b *testing.B, run func(*testing.B, *world)) {
	for _, n := range []int{20, 2000} {
		b.Run(fmt.Sprint(n, "-definitions"), func(b *testing.B) { run(b, generated(b, n)) })
	}
	for _, dir := range filepath.SplitList(*folders) {
		b.Run(filepath.Base(dir), func(b *testing.B) {
			w := emptyWorld(b, "ws")
			w.ws, w.cwd = place.Real(dir), place.Real(dir)
			run(b, w)
		})
	}
}

// A clock reports medians, which a busy machine moves less than it does means.
type clock map[string][]time.Duration

func (c clock) time(unit string, work func()) {
	start := time.Now()
	work()
	c[unit] = append(c[unit], time.Since(start))
}

func (c clock) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	for unit, times := range c {
		slices.Sort(times)
		b.ReportMetric(times[len(times)/2].Seconds()*1000, unit)
	}
}

// The file that is typed in exists only in the editor, so that any repository can be measured without a write.
const typed, typedText = "ws/.claude/commands/benchmark.md", "Fix $1.\n"

func (e *editor) openTyped() {
	e.texts[typed] = typedText
	e.notify("textDocument/didOpen", object{"textDocument": object{"uri": uriOf(e.path(typed)), "languageId": "markdown", "version": 1, "text": typedText}})
	e.awaitCode(typed, "argument-off-by-one")
}

// BenchmarkStart is from spawning the server to the diagnostic of an opened file.
func BenchmarkStart(b *testing.B) {
	eachProject(b, func(b *testing.B, w *world) {
		c := clock{}
		for b.Loop() {
			var e *editor
			c.time("ms", func() {
				e = w.spawn()
				e.initialize(uriOf(w.cwd))
				e.openTyped()
			})
			e.quit()
		}
		c.report(b)
	})
}

// BenchmarkEdit is from a keystroke to the diagnostics that it changes.
func BenchmarkEdit(b *testing.B) {
	eachProject(b, func(b *testing.B, w *world) {
		c, e := clock{}, w.editor()
		e.openTyped()
		for b.Loop() {
			c.time("ms", func() {
				e.edit(typed, "$1", "$0")
				e.awaitNo(typed, "argument-off-by-one")
			})
			c.time("ms", func() {
				e.edit(typed, "$0", "$1")
				e.awaitCode(typed, "argument-off-by-one")
			})
			c.time("action-ms", func() { e.actions(typed, e.find(typed, "$1")) })
			c.time("hover-ms", func() { e.at("hover", typed, position{}, nil) })
		}
		c.report(b)
	})
}

// BenchmarkDecision is from one editor's decision to the status in another.
func BenchmarkDecision(b *testing.B) {
	w := generated(b, 200)
	c, one, two, db := clock{}, w.editor(), w.editor(), w.asset("db")
	for b.Loop() {
		for available, verb := range []string{"obf.reject", "obf.approve"} {
			c.time("ms", func() {
				one.do(invocation{Command: verb, Arguments: []object{{"id": db.ID, "version": db.Version}}})
				two.awaitState("available", available)
			})
		}
	}
	c.report(b)
}

// BenchmarkCheck runs the command, in turn with agnix if that is on PATH.
func BenchmarkCheck(b *testing.B) {
	eachProject(b, func(b *testing.B, w *world) {
		c := clock{}
		peer, absent := exec.LookPath("agnix")
		for b.Loop() {
			c.time("ms", func() { w.run("check") })
			if absent == nil {
				c.time("agnix-ms", func() { _ = w.command(peer, ".").Run() }) // it exits 1 on a finding
			}
		}
		c.report(b)
	})
}

// BenchmarkToolList is from spawning a gateway to its list for 20 servers, whose catalogs are kept.
func BenchmarkToolList(b *testing.B) {
	var pairs []string
	for i := range 20 {
		pairs = append(pairs, fmt.Sprint("s", i), mock(fmt.Sprint("m", i)))
	}
	c, w := clock{}, approved(b, pairs...)
	list := func() *client {
		g := w.gateway()
		w.has(g.request("tools/list", object{}), "s19__echo")
		return g
	}
	list().quit()
	for b.Loop() {
		var g *client
		c.time("ms", func() { g = list() })
		g.quit()
	}
	c.report(b)
}

// BenchmarkCall has the reference server echo a text, through a gateway and directly in turn.
func BenchmarkCall(b *testing.B) {
	if _, err := exec.LookPath("mcp-server-everything"); err != nil {
		b.Skip(err)
	}
	for _, size := range []int{16, 1 << 20} {
		b.Run(fmt.Sprint(size, "-bytes"), func(b *testing.B) {
			c, w := clock{}, approved(b, "db", `{"command": "mcp-server-everything"}`)
			gateway, direct, text := w.gateway(), w.dial("mcp-server-everything"), object{"message": strings.Repeat("x", size)}
			w.has(gateway.call("db__echo", text), "Echo: x")
			for b.Loop() {
				c.time("ms", func() { gateway.call("db__echo", text) })
				c.time("direct-ms", func() { direct.call("echo", text) })
			}
			c.report(b)
		})
	}
}

// BenchmarkScriptTool calls a tool that does nothing, in a worker that runs already, and in one that has to start.
func BenchmarkScriptTool(b *testing.B) {
	if _, err := exec.LookPath("node"); err != nil {
		b.Skip(err)
	}
	c, w := clock{}, emptyWorld(b, "ws")
	w.write(toolDir+"t.ts", scriptTool("nothing", "return 'done'"))
	w.approveTools()
	g := w.gateway()
	for i := 0; b.Loop(); i++ {
		if c.time("ms", func() { g.call("t_nothing", hello) }); i%20 == 0 {
			c.time("cold-ms", func() { w.ok("call", "t_nothing") })
		}
	}
	c.report(b)
}

// BenchmarkSearch runs the command, in turn with ripgrep if that is on PATH.
func BenchmarkSearch(b *testing.B) {
	eachProject(b, func(b *testing.B, w *world) {
		if w.exists("ws/src/p0") {
			for i := range 10000 {
				w.write(fmt.Sprintf("ws/lib/p%d/f%d.go", i/20, i), strings.Repeat(fmt.Sprintf("\tif err := handler%d.Serve(request); err != nil {\n\t\treturn err\n\t}\n", i), 80))
			}
		}
		c, g := clock{}, w.gateway()
		peer, absent := exec.LookPath("rg")
		for b.Loop() {
			for name, words := range map[string][]string{"word": {"handler7777"}, "question": {"timeout", "request", "cancel"}} {
				c.time(name+"-ms", func() { w.ok(append([]string{"search"}, words...)...) })
				c.time(name+"-gateway-ms", func() { g.call("search", object{"query": strings.Join(words, " ")}) })
				if absent == nil {
					c.time(name+"-rg-ms", func() { _ = w.command(peer, "--count", "--ignore-case", strings.Join(words, "|"), ".").Run() }) // it exits 1 on no match
				}
			}
		}
		c.report(b)
	})
}
