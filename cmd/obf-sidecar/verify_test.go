package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"obf-sidecar/diagnostics"
	"obf-sidecar/workspace"
	"obf-sidecar/workspace/snapshot"
)

// facts spells all that a snapshot says.
func facts(snap *snapshot.Snapshot) string {
	var out strings.Builder
	for _, it := range snap.Items {
		fmt.Fprintln(&out, it.Ecosystem, it.Key(), it.Path, it.Native, it.State, it.Description, snap.Version(it))
	}
	for _, p := range snap.Providers {
		for _, f := range p.Findings {
			fmt.Fprintln(&out, f.At.File.Path, f.Code, f.Text())
		}
	}
	fmt.Fprintln(&out, len(diagnostics.Run(snap, func(string) bool { return true })), snap.SafeMode, snap.Settings.Policy.Kinds)
	return out.String()
}

// With no watcher, a look at the stamps finds whatever a whole scan would, and spares the scan if there is nothing.
func TestVerifiedMissesNoChange(t *testing.T) {
	t.Parallel()
	const skill = "---\nname: a\ndescription: Job 0.\n---\nDo it.\n"
	w := newWorld(t, `-- ws/.mcp.json --
{"mcpServers": {"db": {"command": "./bin/db.sh", "args": ["0"]}}}
-- ws/bin/db.sh --
echo 0
-- ws/CLAUDE.md --
@docs/0.md
-- ws/one/SKILL.md --
`+skill+"-- ws/two/SKILL.md --\n"+strings.Replace(skill, "name: a", "name: b", 1)+"-- ws/.claude/skills/a/SKILL.md --\n"+skill+"-- ws/.codex/config.toml --\n-- ws/opencode.json --\n")
	toggle := func(name, text string) func(int) {
		return func(int) {
			if _, err := os.Lstat(w.path(name)); err == nil {
				w.must(os.Remove(w.path(name)))
			} else {
				w.write(name, text)
			}
		}
	}
	// It keeps the file's number, size and time of writing.
	quietly := func(name string) func(int) {
		return func(int) {
			info, err := os.Stat(w.path(name))
			w.must(err)
			w.must(os.WriteFile(w.path(name), []byte(strings.NewReplacer("0", "1", "1", "0").Replace(w.read(name))), 0o644))
			w.must(os.Chtimes(w.path(name), time.Time{}, info.ModTime()))
		}
	}
	changes := []func(round int){
		quietly("ws/.mcp.json"), quietly("ws/bin/db.sh"), quietly("ws/.claude/skills/a/SKILL.md"),
		toggle("ws/.claude/skills/a/deep/er/SKILL.md", skill), toggle("ws/.agents/skills/a/SKILL.md", skill), toggle("ws/docs/0.md", "Text.\n"),
		toggle("ws/.claude/commands/c.md", "Go.\n"), toggle("home/.claude/agents/x.md", skill), toggle("ws/AGENTS.md", "Text.\n"),
		toggle("home/.config/obf-sidecar/settings.toml", "policy.kinds.skill = 'disabled'\n"),
		func(round int) { w.must(os.Chmod(w.path("ws/bin/db.sh"), []os.FileMode{0o755, 0o644}[round])) },
		func(round int) { w.ok("safe-mode", []string{"on", "off"}[round]) },
		func(round int) { w.decide([]string{"approve", "reject"}[round], "db") },
		func(round int) {
			link := w.path("ws/.claude/skills/linked")
			w.must(os.RemoveAll(link))
			w.must(os.Symlink(filepath.Join(w.ws, []string{"one", "two"}[round]), link))
		},
	}
	scan := func(ctx context.Context, s *workspace.Service) *snapshot.Snapshot {
		view, err := s.Verified(ctx)
		w.must(err)
		return view.Disk
	}
	service, random := workspace.Start(t.Context(), parts.Config(w.place())), rand.New(rand.NewPCG(1, 2))
	for round := range 2 {
		for _, i := range random.Perm(len(changes)) {
			for deadline := time.Now().Add(20 * time.Second); scan(t.Context(), service) != scan(t.Context(), service); { //nolint:staticcheck // each is a new look
				if time.Now().After(deadline) {
					t.Fatal("a disk at rest is scanned again and again")
				}
			}
			changes[i](round)
			ctx, stop := context.WithCancel(t.Context())
			if got, want := facts(scan(ctx, service)), facts(scan(ctx, workspace.Start(ctx, parts.Config(w.place())))); got != want {
				t.Fatalf("after change %d in round %d:\n%s\nwant:\n%s", i, round, got, want)
			}
			stop()
		}
	}
}
