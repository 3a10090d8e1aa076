package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"obf-sidecar/sidecar"
)

func (w *world) search(args ...string) (cited []string, found sidecar.Passages) {
	w.Helper()
	w.decode(&found, append([]string{"search"}, args...)...)
	for _, p := range found.Passages {
		cited = append(cited, fmt.Sprintf("%s:%d-%d", p.Citation.Path, p.Citation.Line, p.Citation.EndLine))
	}
	return cited, found
}

const searched = `link: ws/out.txt -> ../outside/a.txt
link: ws/outdir -> ../outside
-- outside/a.txt --
token planted
-- ws/.gitignore --
build/
*.log
!kept.log
-- ws/build/a.txt --
token planted
-- ws/a.log --
token planted
-- ws/.env --
token=planted
-- ws/keys/k.txt --
token planted
-- ws/.claude/settings.json --
{"permissions": {"deny": ["Read(./keys/**)"]}}
-- ws/kept.log --
a token
-- ws/docs/auth.md --
Every request has a token.
-- ws/docs/другой файл.md --
Обновление ключа
会话令牌在这里刷新
-- ws/src/session.go --
package src

import "time"

// RefreshToken renews the token of a session.
func RefreshToken() {}

var key = "ghp_a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
`

func TestSearch(t *testing.T) {
	t.Parallel()
	w := newWorld(t, searched)
	w.write("ws/binary", "token\x00planted")
	w.write("ws/wide.txt", "\xff\xfew\x00i\x00d\x00e\x00")
	w.write("ws/long.js", "\uFEFF"+strings.Repeat("x", 1e5)+"needle"+strings.Repeat("y", 1e5)+"\r\n")
	for query, want := range map[string][]string{
		"Where is the token refreshed?":    {"src/session.go:3-7", "docs/auth.md:1-1", "kept.log:1-1"},
		"planted":                          nil,
		"обновление":                       {"docs/другой файл.md:1-2"},
		"令牌在哪里刷新":                          {"docs/другой файл.md:1-2"},
		"func RefreshToken(":               {"src/session.go:4-8"},
		"WIDE":                             {"wide.txt:1-1"},
		"--regex ^func.R\\w+":              {"src/session.go:4-8"},
		"--regex (?i)(EVERY|renews).+\\.$": {"docs/auth.md:1-1", "src/session.go:3-7"},
		"--regex ^\\w\\s\\w+$":             {"kept.log:1-1"},
		"--path docs token":                {"docs/auth.md:1-1"},
		"--path build token":               nil,
		"--path a.log token":               nil,
		"--glob *.log token":               {"kept.log:1-1"},
	} {
		if got, _ := w.search(strings.Fields(query)...); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", query, got, want)
		}
	}
	if out := w.ok("search", "needle"); len(out) > 500 || !strings.Contains(out, "xneedley") {
		t.Errorf("%.600s", out)
	}
	w.has(w.ok("search", "var key"), "var key", "-ghp_a1B2")
	for _, path := range []string{"..", "outdir", w.path("outside")} {
		w.refused("refused", "search", "--path", path, "token")
	}
	w.refused("invalid_request", "search", "--regex", "(")

	c := w.gateway()
	w.has(c.request("tools/call", object{"name": "search", "arguments": object{"query": "renews"}, "_meta": object{"progressToken": "p"}}), `src/session.go:3-7\n`)
	w.has(strings.Join(c.heard("notifications/progress"), "")+w.ok("activity"), "searching", "src/session.go:3", "-renews")
	w.ok("settings", "set", "search.max_matches", "1")
	w.has(c.call("search", object{"query": "token"}), "docs/auth.md", "more matches", "-kept.log")
	w.ok("settings", "set", "search.context_bytes", "13")
	w.ok("settings", "set", "search.citations", "false")
	w.has(c.call("search", object{"query": "token"}), `"Every request\n`, "-auth.md")
	w.ok("trust", "off")
	w.has(c.call("search", object{"query": "token"})+c.request("tools/list", object{}), "switched off", `"tools":[]`)
}

// TestSearchFindsEveryLine compares a search for one word with a plain reading of random files.
func TestSearchFindsEveryLine(t *testing.T) {
	t.Parallel()
	w, random := newWorld(t, "-- "+settingsFile+" --\nsearch = {max_matches = 1000, context_bytes = 1000000}\n"), rand.New(rand.NewPCG(1, 2))
	files, letters := map[string][]string{}, []rune("abzABZ@[`{é \t")
	for i := range 20 {
		name := fmt.Sprint("d", i%3, "/f", i)
		for range random.IntN(30) {
			line := make([]rune, random.IntN(12))
			for j := range line {
				line[j] = letters[random.IntN(len(letters))]
			}
			files[name] = append(files[name], string(line))
		}
		w.write("ws/"+name, strings.Join(files[name], []string{"\n", "\r\n"}[i%2]))
	}
	for _, word := range []string{"ab", "Za", "zzb", "aé", "ZZ"} {
		_, found := w.search(word)
		for name, lines := range files {
			for i, line := range lines {
				quoted := false
				for _, p := range found.Passages {
					if c := p.Citation; c.Path == name {
						quoted = quoted || c.Line <= i+1 && i+1 <= c.EndLine
						if p.Text != strings.Join(lines[c.Line-1:c.EndLine], "\n") || !strings.Contains(strings.ToLower(p.Text), strings.ToLower(word)) {
							t.Fatalf("%s: %+v", word, p)
						}
					}
				}
				if !quoted && strings.Contains(strings.ToLower(line), strings.ToLower(word)) {
					t.Fatalf("%s: %s:%d is missed", word, name, i+1)
				}
			}
		}
	}
}

func TestCitationsOpenInTheEditor(t *testing.T) {
	t.Parallel()
	w := newWorld(t, searched)
	e := w.editor()
	e.do(invocation{Command: "obf.search", Arguments: []object{{"query": "renews"}}})
	e.do(e.action(e.page(), "renews", "Open `src/session.go:3`").Command)
	if shown := e.page(); shown != "ws/src/session.go" {
		t.Errorf("it shows %s", shown)
	}
	e.await("the node", func() bool { return strings.Contains(e.activity, `"citations":[{"path":"src/session.go","line":3`) })
	for _, path := range []string{"../outside/a.txt", "out.txt", w.path("outside/a.txt")} {
		if code := e.execute(invocation{Command: "obf.openCitation", Arguments: []object{{"path": path}}}); code != "refused" {
			t.Errorf("%s: %q", path, code)
		}
	}
}
