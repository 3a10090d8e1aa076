package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"obf-sidecar/sidecar"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/shell"
)

// TestConformance compares the listing with what the real agent loaded from each workspace.
func TestConformance(t *testing.T) {
	eachArchive(t, "testdata/conformance/*/*.txtar", func(t *testing.T, path, text string) {
		w := emptyWorld(t, "ws")
		archive := w.unpack(text)
		realPath := func(name string) string { return place.Real(w.path(name)) }
		loaded := map[[3]string]bool{}
		for _, a := range w.list().Assets {
			if a.Kind == "instruction" {
				a.Name = "-"
			}
			if a.Ecosystem == filepath.Base(filepath.Dir(path)) && a.Native == "loads" {
				loaded[[3]string{string(a.Kind), a.Name, w.shown(a.Path)}] = true
			}
		}
		script, err := shell.Parse(string(archive.Files[0].Data), nil)
		w.must(err)
		wanted := map[[3]string]bool{}
		for _, line := range script.Calls {
			verb, file := line.Words[0].Text, realPath(line.Words[len(line.Words)-1].Text)
			if verb == "rejects" {
				if !slices.ContainsFunc(w.check(), func(d sidecar.Diagnostic) bool { return d.Severity == "error" && w.shown(d.Path) == file }) {
					t.Errorf("no error in %s", strings.TrimPrefix(file, w.dir))
				}
				continue
			}
			key := [3]string{line.Words[1].Text, line.Words[2].Text, file}
			if wanted[key] = wanted[key] || verb == "loads"; verb == "loads" && !loaded[key] {
				t.Errorf("does not load %v", key)
			}
		}
		for key := range loaded {
			if !wanted[key] {
				t.Errorf("loads %v", key)
			}
		}
	})
}
