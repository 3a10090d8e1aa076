package main

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"obf-sidecar/diagnostics"
	"obf-sidecar/sidecar"
)

var update = flag.Bool("update", false, "rewrite the generated documentation")

var repeated = regexp.MustCompile(`(?m)^\[(\d+) times\] (.*\n)`)

// layOut writes the files of an example, in which a few things are described rather than spelt.
func (w *world) layOut(files []diagnostics.Example) {
	for _, f := range files {
		name := "ws/" + f.Path
		if rest, ok := strings.CutPrefix(f.Path, "~/"); ok {
			name = "home/" + rest
		}
		if target, ok := strings.CutPrefix(f.Text, "-> "); ok {
			w.link(name, strings.TrimSpace(target))
			continue
		}
		text := strings.NewReplacer("[BOM]", "\uFEFF", "[U+202E]", "\u202E", "/path/to/home", w.home, "/path/to/project", w.ws).Replace(f.Text)
		w.write(name, repeated.ReplaceAllStringFunc(text, func(line string) string {
			m := repeated.FindStringSubmatch(line)
			n, _ := strconv.Atoi(m[1]) // digits
			return strings.Repeat(m[2], n)
		}))
	}
}

func TestManualExamples(t *testing.T) {
	for _, code := range diagnostics.Codes(parts.Adapters) {
		if code == "scan-failed" {
			continue // no file causes it; the workspace package tests it
		}
		t.Run(code, func(t *testing.T) {
			t.Parallel()
			entry := diagnostics.Manual(parts.Adapters, code)
			check := func(files []diagnostics.Example, approveFirst bool) []sidecar.Diagnostic {
				w := emptyWorld(t, "ws")
				if w.layOut(entry.Before); approveFirst && entry.Before != nil {
					w.decide("approve", "db")
				}
				if code == "import-updatable" {
					w.ok("import", "mcp", "--apply")
				}
				if w.layOut(files); code == "server-failed" {
					w.run("test-server", "db")
				}
				return w.check()
			}
			if bad := check(entry.Bad, code != "needs-approval"); !slices.ContainsFunc(bad, func(d sidecar.Diagnostic) bool { return d.Code == code }) {
				t.Errorf("the bad example has only %+v", bad)
			}
			for _, d := range check(entry.Good, true) {
				if d.Code == code || d.Severity == "error" || d.Severity == "warning" {
					t.Errorf("the good example has %s", describe(d))
				}
			}
		})
	}
}

func TestEveryCodeHasAManual(t *testing.T) {
	reported := regexp.MustCompile(`\.(?:(?:Error|Warn|Inform|Hint)\(|Add\([\w.]+, )"([a-z]+(?:-[a-z]+)*)", `)
	codes, seen := diagnostics.Codes(parts.Adapters), 0
	err := filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		for _, m := range reported.FindAllSubmatch(source, -1) {
			if seen++; !slices.Contains(codes, string(m[1])) {
				t.Errorf("%s reports %s, which has no manual", path, m[1])
			}
		}
		return err
	})
	if err != nil || seen < len(codes) {
		t.Fatalf("found %d reports: %v", seen, err)
	}
}

func TestDiagnosticsPageIsCurrent(t *testing.T) {
	const path = "../../docs/diagnostics.md"
	page := "# Diagnostics\n\n<!-- Generated from the manual/ folders: go test ./cmd/obf-sidecar -run Page -update -->\n\n" +
		"`obf-sidecar explain CODE` prints one entry. [Checking](checking.md) has the severities, and how to silence a code.\n" +
		"In the examples, `-> TARGET` is a link, and `[N times]`, `[BOM]` and `[U+202E]` stand for what they name.\n\n| Code | Meaning |\n|---|---|\n"
	entries := ""
	for _, code := range diagnostics.Codes(parts.Adapters) {
		entry := diagnostics.Manual(parts.Adapters, code)
		page += "| [" + code + "](#" + code + ") | " + entry.Summary + " |\n"
		entries += "\n" + entry.Markdown("##")
	}
	if *update {
		if err := os.WriteFile(path, []byte(page+entries), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if have, err := os.ReadFile(path); err != nil || string(have) != page+entries {
		t.Errorf("%s is out of date; run this test with -update (%v)", path, err)
	}
}
