package main

import (
	"flag"
	"fmt"
	"html"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"obf-sidecar/workspace/place"
)

var (
	folders = flag.String("folders", "", "benchmark these `repositories` too, separated as in PATH")
	chart   = flag.String("chart", "", "draw the comparisons into this SVG `file`")
)

// generated returns a project with n definitions, shared between the three agents as real ones are.
func generated(b *testing.B, n int) *world {
	w := newWorld(b, oneServer+"-- ws/.codex/config.toml --\n-- ws/opencode.json --\n-- ws/CLAUDE.md --\n@AGENTS.md\n")
	w.write("ws/AGENTS.md", body)
	w.define(n)
	return w
}

var body = strings.Repeat("Read the code first, then run `make test` and report what failed.\n", 45)

func (w *world) define(n int) {
	for i := range n {
		name := []string{"ws/.claude/skills/d%d/SKILL.md", "ws/.agents/skills/d%d/SKILL.md", "ws/.claude/commands/d%d.md", "ws/.claude/agents/d%d.md"}[i%4]
		w.write(fmt.Sprintf(name, i), fmt.Sprintf("---\nname: d%d\ndescription: Use it for job %d.\n---\n%s", i, i, body))
		w.write(fmt.Sprintf("ws/src/p%d/f%d.go", i/5, i), "")
	}
}

func eachProject(b *testing.B, run func(*testing.B, *world)) {
	for _, n := range []int{20, 200, 2000} {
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

func (c clock) median(unit string) float64 {
	slices.Sort(c[unit])
	return c[unit][len(c[unit])/2].Seconds() * 1000
}

// report gives each median, and for the unit PEER-ms also how many times as long as "ms" that is.
func (c clock) report(b *testing.B, peers ...string) {
	b.ReportMetric(0, "ns/op")
	for unit := range c {
		b.ReportMetric(c.median(unit), unit)
	}
	for _, peer := range peers {
		if c[peer+"-ms"] != nil {
			b.ReportMetric(c.median(peer+"-ms")/c.median("ms"), peer+"/ours")
			bars = append(bars, bar{strings.TrimPrefix(b.Name(), "Benchmark"), peer, c.median("ms"), c.median(peer + "-ms")})
		}
	}
}

// A bar is one comparison, in milliseconds.
type bar struct {
	work, peer   string
	ours, theirs float64
}

var bars []bar

// drawChart draws each pair of bars to the scale of its longer one.
func drawChart() error {
	if *chart == "" {
		return nil
	}
	const row, left, width = 40, 290, 300
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="760" height="%d" font-family="sans-serif" font-size="12">`+"\n", len(bars)*row+10)
	svg.WriteString(`<rect width="100%" height="100%" fill="white"/>` + "\n")
	for i, b := range bars {
		fmt.Fprintf(&svg, `<text x="8" y="%d">%s</text>`+"\n", i*row+28, html.EscapeString(b.work))
		for j, ms := range []float64{b.ours, b.theirs} {
			y, length := i*row+10+j*15, width*ms/max(b.ours, b.theirs)
			fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%.0f" height="13" fill="%s"/><text x="%.0f" y="%d">%s ms %s</text>`+"\n",
				left, y, length, []string{"#1f6feb", "#aab2bd"}[j], left+length+6, y+11, strconv.FormatFloat(ms, 'f', max(0, 2-int(math.Log10(ms*10))), 64), []string{"obf-sidecar", b.peer}[j])
		}
	}
	return os.WriteFile(*chart, []byte(svg.String()+"</svg>\n"), 0o644)
}
