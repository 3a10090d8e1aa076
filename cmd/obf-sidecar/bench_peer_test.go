package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"
)

// The text of an opened skill: both have a finding for either server, and not the same ones.
var skillTexts = []string{
	"---\nname: Bench_Mark\nallowed_tools: Read\n---\nRead the code.\n",
	"---\n\nname: Bench_Mark\nallowed_tools: Read\n---\nRead the code.\n",
}

// aSkill returns one of the project's, or else one that exists only in the editor. No benchmark writes in a folder that it is given.
func (w *world) aSkill() string {
	for _, a := range w.list().Assets {
		if a.Kind == "skill" && a.Scope == "project" && a.Ecosystem == "claude-code" && a.Native == "loads" {
			return w.shown(a.Path)
		}
	}
	return w.path("ws/.claude/skills/benchmark/SKILL.md")
}

// eachServer names ours and the peer's, if that is on PATH, by the unit of its times.
func (w *world) eachServer(use func(unit string, start func() *editor)) {
	use("ms", func() *editor { return w.spawn() })
	if peer, err := exec.LookPath("agnix-lsp"); err == nil {
		use("agnix-lsp-ms", func() *editor { return w.attach(w.command(peer)) })
	}
}

// show sends the whole text of a file, and waits for findings that differ from the last.
func (e *editor) show(path string, version int) {
	var before string
	e.now(func() { before = fmt.Sprint(e.diagnostics[path]) })
	if document, text := (object{"uri": uriOf(path), "version": version}), skillTexts[version%2]; version == 0 {
		document["languageId"], document["text"] = "markdown", text
		e.notify("textDocument/didOpen", object{"textDocument": document})
	} else {
		e.notify("textDocument/didChange", object{"textDocument": document, "contentChanges": []object{{"text": text}}})
	}
	e.await("other findings", func() bool { return len(e.diagnostics[path]) > 0 && fmt.Sprint(e.diagnostics[path]) != before })
}

func (e *editor) kill() {
	e.must(e.process.Process.Kill())
	_ = e.process.Wait() // it was killed
}

// BenchmarkStart is from spawning a server to the first finding in an opened file, and for ours to the end of its scan, beside a check.
func BenchmarkStart(b *testing.B) {
	eachProject(b, func(b *testing.B, w *world) {
		c, path := clock{}, w.aSkill()
		for b.Loop() {
			w.eachServer(func(unit string, start func() *editor) {
				began := time.Now()
				e := start()
				e.initialize(uriOf(w.cwd))
				e.show(path, 0)
				if c[unit] = append(c[unit], time.Since(began)); unit == "ms" {
					e.await("the first scan", func() bool { return e.status().State == "ready" })
					c["all-ms"] = append(c["all-ms"], time.Since(began))
				}
				e.kill()
			})
			c.time("check-ms", func() { w.run("check") })
		}
		c.report(b, "agnix-lsp")
	})
}

// BenchmarkEdit is from a keystroke to the diagnostics that it changes. On Linux it gives the memory too, at once and after a rest.
func BenchmarkEdit(b *testing.B) {
	eachProject(b, func(b *testing.B, w *world) {
		c, path, editors := clock{}, w.aSkill(), map[string]*editor{}
		w.eachServer(func(unit string, start func() *editor) {
			editors[unit] = start()
			editors[unit].initialize(uriOf(w.cwd))
			editors[unit].show(path, 0)
			editors[unit].rest()
		})
		for version := 1; b.Loop(); version++ {
			for unit, e := range editors {
				c.time(unit, func() { e.show(path, version) })
				time.Sleep(20 * time.Millisecond) // a quick typist's pause, so that neither is timed while the other still works
			}
		}
		c.report(b, "agnix-lsp")
		for unit, e := range editors {
			b.ReportMetric(e.resident(), strings.TrimSuffix(unit, "ms")+"busy-MB")
			time.Sleep(1500 * time.Millisecond)
			b.ReportMetric(e.resident(), strings.TrimSuffix(unit, "ms")+"MB")
			e.kill()
		}
	})
}

func (e *editor) proc(name string) []string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", e.process.Process.Pid, name)) // only Linux has it
	return append(strings.Fields(string(text)), make([]string, 16)...)
}

// rest waits until the server has used no processor time for a while.
func (e *editor) rest() {
	for before := ""; before != fmt.Sprint(e.proc("stat")[13:15]); time.Sleep(200 * time.Millisecond) {
		before = fmt.Sprint(e.proc("stat")[13:15])
	}
}

// resident returns the server's memory in megabytes, or 0.
func (e *editor) resident() float64 {
	pages, _ := strconv.ParseFloat(e.proc("statm")[1], 64)
	return pages * float64(os.Getpagesize()) / 1e6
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
		c.report(b, "agnix")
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

// relay is the least that can stand in the path of a call: it copies whole lines.
func relay(program string) {
	server := exec.Command(program)
	in, _ := server.StdinPipe()
	out, _ := server.StdoutPipe()
	if server.Start() != nil {
		return
	}
	copyLines := func(to io.Writer, from io.Reader) {
		for lines := bufio.NewReaderSize(from, 1<<16); ; {
			line, err := lines.ReadBytes('\n')
			if _, failed := to.Write(line); err != nil || failed != nil {
				return
			}
		}
	}
	go copyLines(os.Stdout, out)
	copyLines(in, os.Stdin)
	_ = server.Process.Kill()
}

// BenchmarkCall has the reference server echo a text, through a gateway, directly and through a relay in turn.
func BenchmarkCall(b *testing.B) {
	if _, err := exec.LookPath("mcp-server-everything"); err != nil {
		b.Skip(err)
	}
	for _, size := range []int{16, 1 << 20} {
		b.Run(fmt.Sprint(size, "-bytes"), func(b *testing.B) {
			c, w := clock{}, approved(b, "db", `{"command": "mcp-server-everything"}`)
			gateway, direct, text := w.gateway(), w.dial("mcp-server-everything"), object{"message": strings.Repeat("x", size)}
			relayed := w.dial(os.Args[0], "relay", "mcp-server-everything")
			w.has(gateway.call("db__echo", text), "Echo: x")
			for b.Loop() {
				c.time("ms", func() { gateway.call("db__echo", text) })
				c.time("direct-ms", func() { direct.call("echo", text) })
				c.time("relay-ms", func() { relayed.call("echo", text) })
			}
			c.report(b, "direct", "relay")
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
