package main

import (
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// bans says what the packages below a folder may not import, as prefixes.
var bans = map[string][]string{
	"adapters/":           {"obf-sidecar/adapters/", "obf-sidecar/owners/", "obf-sidecar/sidecar", "obf-sidecar/diagnostics", "obf-sidecar/workspace/snapshot", "obf-sidecar/workspace/decision", "obf-sidecar/workspace/private", "go.lsp.dev/", "os", "net", "syscall"},
	"owners/":             {"obf-sidecar/adapters/", "obf-sidecar/sidecar", "go.lsp.dev/"},
	"workspace":           {"obf-sidecar/adapters/", "obf-sidecar/owners/", "obf-sidecar/sidecar", "obf-sidecar/diagnostics", "obf-sidecar/codeactions", "go.lsp.dev/", "os/exec", "net"},
	"workspace/snapshot":  {"os"},
	"workspace/explain":   {"os"},
	"workspace/discovery": {"obf-sidecar/workspace/private"},
	"diagnostics":         {"obf-sidecar/adapters/", "obf-sidecar/owners/", "obf-sidecar/sidecar", "go.lsp.dev/", "os", "net"},
	"codeactions":         {"obf-sidecar/adapters/", "obf-sidecar/owners/", "obf-sidecar/sidecar", "go.lsp.dev/", "os", "net"},
	"sidecar":             {"obf-sidecar/adapters/", "obf-sidecar/owners/"},
	"sidecar/cli":         {"go.lsp.dev/"},
}

// excepted says what a package may import in spite of a ban. Only a session uses the owners.
var excepted = map[string]string{
	"obf-sidecar/sidecar/session": "obf-sidecar/owners/",
	"obf-sidecar/sidecar/gateway": "obf-sidecar/owners/mcp",     // for its frames
	"obf-sidecar/sidecar/cli":     "obf-sidecar/owners/process", // to be the reaper
}

func TestImportRules(t *testing.T) {
	out, err := exec.Command("go", "list", "-buildvcs=false", "-f", "{{.ImportPath}} {{join .Imports \" \"}}", "obf-sidecar/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	governed := map[string]bool{}
	for line := range strings.Lines(string(out)) {
		words := strings.Fields(line)
		for folder, banned := range bans {
			if !strings.HasPrefix(words[0], "obf-sidecar/"+folder) || words[0] == "obf-sidecar/adapters/internal/compare" {
				continue
			}
			governed[folder] = true
			for _, imported := range words[1:] {
				if prefix, ok := excepted[words[0]]; ok && strings.HasPrefix(imported, prefix) {
					continue
				}
				if imported != "obf-sidecar/adapters/internal/kit" && slices.ContainsFunc(banned, func(ban string) bool { return strings.HasPrefix(imported, ban) }) {
					t.Errorf("%s imports %s", words[0], imported)
				}
			}
		}
	}
	if len(governed) != len(bans) {
		t.Errorf("only these rules apply to a package: %v", governed)
	}
}

// A contributor's own agent would load a fixture that lay here as a real file.
func TestNoLiveAgentFiles(t *testing.T) {
	err := filepath.WalkDir("../..", func(path string, d fs.DirEntry, err error) error {
		if err == nil && strings.Contains(path, "testdata") && slices.Contains([]string{"CLAUDE.md", "AGENTS.md", ".claude", ".codex", ".agents", ".opencode", ".mcp.json", "opencode.json"}, d.Name()) {
			t.Errorf("%s belongs in a txtar archive", path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
