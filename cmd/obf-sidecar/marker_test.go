package main

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"obf-sidecar/sidecar"
)

// In testdata/check, a line that has a finding ends with a marker:
//
//	"args": "x" //@ error wrong-type `"x"`
//
// It gives the severity, the code and the text that is underlined. Markers are
// cut off before the file is written. Every error and warning needs one.
var marker = regexp.MustCompile(" ?//@ (error|warning|information|hint) ([a-z-]+) `(.*?`?)`")

// A form is a way in which people save files.
type form struct {
	name, folder string
	save         func(name, text string) string
}

var forms = []form{
	{"plain", "ws", func(_, text string) string { return text }},
	{"crlf", "wś 项目", func(_, text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }},
	{"bom", "ws", func(name, text string) string {
		// The agents themselves treat these otherwise with a BOM, which other cases show.
		if text == "" || strings.HasSuffix(name, "SKILL.md") || strings.HasSuffix(name, "hooks.json") || strings.Contains(name, "opencode/") && strings.HasSuffix(name, ".md") ||
			strings.HasPrefix(text, "#!") || strings.HasSuffix(name, "AGENTS.md") {
			return text
		}
		return "\uFEFF" + text
	}},
}

// marked lays out a marked archive, and returns its expectations.
func marked(t *testing.T, text string, f form) (*world, []string) {
	w, archive := emptyWorld(t, f.folder), txtar.Parse([]byte(text))
	var want []string
	for i, file := range archive.Files {
		for n, line := range strings.Split(string(file.Data), "\n") {
			for _, m := range marker.FindAllStringSubmatch(line, -1) {
				want = append(want, fmt.Sprintf("%s:%d: %s %s `%s`", file.Name, n+1, m[1], m[2], m[3]))
			}
		}
		w.write(file.Name, f.save(file.Name, w.expand(marker.ReplaceAllString(string(file.Data), ""))))
		archive.Files[i].Name = "want"
	}
	w.unpack(string(txtar.Format(archive)))
	return w, want
}

func (w *world) nameOf(d sidecar.Diagnostic) string {
	path := w.shown(d.Path)
	if rest, ok := strings.CutPrefix(path, w.ws); ok {
		return "ws" + rest
	}
	return strings.TrimPrefix(path, w.dir+"/")
}

func TestMarkers(t *testing.T) {
	eachArchive(t, "testdata/check/*.txtar", func(t *testing.T, _, text string) {
		for _, f := range forms {
			w, want := marked(t, text, f)
			for _, d := range w.check() {
				underlined := ""
				if d.EndLine > d.Line || d.EndColumn > d.Column {
					line := []rune(strings.TrimRight(strings.Split(strings.TrimPrefix(w.read(w.nameOf(d)), "\uFEFF"), "\n")[d.Line-1], "\r"))
					if d.EndLine == d.Line {
						line = line[:d.EndColumn-1]
					}
					underlined = string(line[d.Column-1:])
				}
				got := fmt.Sprintf("%s:%d: %s %s `%s`", w.nameOf(d), d.Line, d.Severity, d.Code, underlined)
				if i := slices.Index(want, got); i >= 0 {
					want = slices.Delete(want, i, i+1)
				} else if d.Severity == "error" || d.Severity == "warning" {
					t.Errorf("%s: unexpected %s\n\t%s", f.name, got, d.Message)
				}
			}
			for _, missing := range want {
				t.Errorf("%s: missing %s", f.name, missing)
			}
			if t.Failed() {
				return
			}
		}
	})
}

// TestFixes applies each fix of each marked workspace as an editor would. Then
// the finding must be gone, nothing may be broken that was not, the line ends
// and the BOM must be kept, and no comment may be lost but by a fix for that.
func TestFixes(t *testing.T) {
	eachArchive(t, "testdata/check/*.txtar", func(t *testing.T, _, text string) {
		for _, f := range forms[1:] {
			w, _ := marked(t, text, f)
			e, before := w.editor(), w.check()
			for _, d := range before {
				if len(d.Fixes) > 0 {
					tryFix(e, d, before, f)
				}
			}
			e.quit()
		}
	})
}

func tryFix(e *editor, d sidecar.Diagnostic, before []sidecar.Diagnostic, f form) {
	name, saved := e.nameOf(d), e.snapshot()
	defer e.restore(saved)
	e.do(invocation{Command: "obf.refresh"})
	line := span{position{d.Line - 1, 0}, position{d.Line - 1, 1 << 20}}
	all := e.actions(name, line)
	i := slices.IndexFunc(all, func(a action) bool { return a.Title == d.Fixes[0] && a.Diagnostics[0].Message == d.Message })
	if i < 0 {
		e.Errorf("%s: the editor is not offered %q", describe(d), d.Fixes[0])
		return
	}
	e.apply(all[i])
	tally := func(list []sidecar.Diagnostic) map[string]int {
		counts := map[string]int{}
		for _, other := range list {
			if other.Code == d.Code || other.Code == "syntax-error" || other.Severity == "error" && d.Severity != "error" && d.Code != "servers-unread" {
				counts[other.Code]++
			}
		}
		return counts
	}
	was, now, after := tally(before), tally(e.check()), e.snapshot()
	for code := range now {
		if now[code] > was[code] || code == d.Code && now[code] == was[code] {
			e.Errorf("%s: after %q there are %d of %s, and there were %d:\n%s", describe(d), d.Fixes[0], now[code], code, was[code], after[e.path(name)])
		}
	}
	for path, text := range after {
		old, existed := saved[path]
		if existed && f.name == "crlf" && strings.Count(text, "\n") != strings.Count(text, "\r\n") && strings.Contains(old, "\r\n") ||
			existed && strings.HasPrefix(old, "\uFEFF") != strings.HasPrefix(text, "\uFEFF") ||
			d.Code != "syntax-error" && strings.Count(text, "keep me") < strings.Count(old, "keep me") {
			e.Errorf("%s: %q has changed more than it should:\n%q", describe(d), d.Fixes[0], text)
		}
	}
	if maps.Equal(saved, after) {
		e.Errorf("%s: %q changes nothing", describe(d), d.Fixes[0])
	}
}
