package main

import (
	"flag"
	"fmt"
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
	"obf-sidecar/workspace/field"
	"obf-sidecar/workspace/settings"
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
	wantPage(t, path, page+entries)
}

func wantPage(t *testing.T, path, text string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if have, err := os.ReadFile(path); err != nil || string(have) != text {
		t.Errorf("%s is out of date; run this test with -update (%v)", path, err)
	}
}

const generatedMark = "<!-- Generated from here on: go test ./cmd/obf-sidecar -run Page -update -->\n"

// wantEnd is wantPage for a page that starts with text of its own.
func wantEnd(t *testing.T, path, text string) {
	t.Helper()
	have, _ := os.ReadFile(path) // wantPage reports that
	start, _, _ := strings.Cut(string(have), generatedMark)
	wantPage(t, path, start+generatedMark+text)
}

func TestSettingsPageIsCurrent(t *testing.T) {
	var l sidecar.SettingsListing
	emptyWorld(t, "ws").decode(&l, "settings", "describe")
	defaults := map[string]string{}
	for _, ns := range l.Namespaces {
		for _, s := range ns.Settings {
			if s.Value != nil {
				defaults[s.Path] = fmt.Sprint(s.Value)
			}
		}
	}
	table := "\n| Setting | Takes | Default | Means |\n|---|---|---|---|\n"
	var add func(path string, of *field.Type, doc string)
	add = func(path string, of *field.Type, doc string) {
		item, _ := of.Child("")
		if of.Fields == nil {
			table += fmt.Sprintf("| `%s` | %s | %s | %s |\n", path[1:], of, defaults[path[1:]], doc)
		}
		// The tables below policy repeat its keys.
		if of.Fields == nil && item != nil && !strings.HasPrefix(path, ".policy.") {
			of, path = item, path+".N"
		}
		for _, f := range of.Fields {
			add(path+"."+f.Name, f.Type, f.Doc)
		}
	}
	add("", settings.Schema, "")
	wantEnd(t, "../../docs/settings.md", table)
}

func TestCommandsPageIsCurrent(t *testing.T) {
	w := emptyWorld(t, "ws")
	table := "\n| Command | Does | Flags |\n|---|---|---|\n"
	var add func(words ...string)
	add = func(words ...string) {
		// The shell's completion is the one list of commands and flags that the binary gives as data.
		complete := func(start string) (found [][]string) {
			for line := range strings.Lines(w.ok(slices.Concat([]string{"__complete"}, words, []string{start})...)) {
				if name, summary, ok := strings.Cut(strings.TrimSpace(line), "\t"); ok && name != "help" && name != "completion" {
					found = append(found, []string{name, summary})
				}
			}
			return found
		}
		for _, command := range complete("") {
			help := w.ok(append(slices.Clone(words), command[0], "--help")...)
			own, _, _ := strings.Cut(help, "Global Flags:")
			_, own, _ = strings.Cut(own, "Flags:")
			var flags []string
			for _, m := range regexp.MustCompile(`(?m)^ +(--[a-z-]+(?: [A-Za-z]+)?)`).FindAllStringSubmatch(own, -1) {
				flags = append(flags, "`"+m[1]+"`")
			}
			usage := strings.TrimSuffix(regexp.MustCompile(`Usage:\n  obf-sidecar (.*)`).FindStringSubmatch(help)[1], " [flags]")
			table += "| `" + strings.ReplaceAll(usage, "|", `\|`) + "` | " + command[1] + " | " + strings.Join(flags, " ") + " |\n"
			if strings.Contains(help, "Available Commands:") {
				add(append(slices.Clone(words), command[0])...)
			}
		}
	}
	add()
	wantEnd(t, "../../docs/commands.md", table)
}
