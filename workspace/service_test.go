package workspace_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"obf-sidecar/adapters/claudecode"
	"obf-sidecar/adapters/codex"
	"obf-sidecar/adapters/opencode"
	"obf-sidecar/diagnostics"
	"obf-sidecar/owners/command"
	"obf-sidecar/owners/mcp"
	"obf-sidecar/workspace"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/snapshot"
)

// A bench is a service that follows a scratch project, home and /etc.
type bench struct {
	*testing.T
	*workspace.Service
	dir string

	mu      sync.Mutex
	view    *workspace.View
	changed chan struct{}
}

func start(t *testing.T, files map[string]string, more ...*discovery.Adapter) *bench {
	b := &bench{T: t, dir: place.Real(t.TempDir()), changed: make(chan struct{})}
	b.write("ws/.git/HEAD", "")
	for name, text := range files {
		b.write(name, text)
	}
	env, err := place.New(filepath.Join(b.dir, "ws"), []string{"HOME=" + filepath.Join(b.dir, "home")})
	if err != nil {
		t.Fatal(err)
	}
	env.Etc = filepath.Join(b.dir, "etc")
	b.Service = workspace.Start(t.Context(), workspace.Config{
		Env:      env,
		Adapters: append([]*discovery.Adapter{claudecode.Adapter, codex.Adapter, opencode.Adapter}, more...),
		Owners:   []*snapshot.Owner{command.Owner, mcp.Owner},
		Patience: 300 * time.Millisecond,
		Grace:    1500 * time.Millisecond,
		Publish: func(view *workspace.View) {
			b.mu.Lock()
			defer b.mu.Unlock()
			close(b.changed)
			b.view, b.changed = view, make(chan struct{})
		},
	})
	return b
}

func (b *bench) write(name, text string) {
	path := filepath.Join(b.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		b.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		b.Fatal(err)
	}
}

// await waits for a view whose summary has all the phrases.
func (b *bench) await(phrases ...string) *snapshot.Snapshot {
	b.Helper()
	for giveUp := time.After(15 * time.Second); ; {
		b.mu.Lock()
		view, changed := b.view, b.changed
		b.mu.Unlock()
		summary, missing := "", false
		if view != nil {
			for _, it := range view.Disk.Items {
				summary += it.Name + " is " + string(it.State) + " " + it.Reason() + "\n"
			}
			for _, list := range diagnostics.Run(view.Disk, func(string) bool { return false }) {
				for _, f := range list {
					summary += f.Code + ": " + f.Message + "\n"
				}
			}
		}
		for _, phrase := range phrases {
			missing = missing || !strings.Contains(summary, phrase)
		}
		if !missing {
			return view.Disk
		}
		select {
		case <-changed:
		case <-giveUp:
			b.Fatalf("still waiting for %q in:\n%s", phrases, summary)
		}
	}
}

// TestFourthAdapter adds an agent from outside, which then misbehaves.
func TestFourthAdapter(t *testing.T) {
	var running, most atomic.Int32
	hanging, release := make(chan struct{}, 8), make(chan struct{})
	fourth := &discovery.Adapter{ID: "fourth", Title: "Fourth", Load: func(s *discovery.Scan) {
		most.Store(max(most.Load(), running.Add(1)))
		defer running.Add(-1)
		u := s.Read(filepath.Join(s.Env.Root, "fourth.txt"), discovery.Text)
		switch u.File.Text {
		case "panic":
			panic("on purpose")
		case "late":
			hanging <- struct{}{}
			<-release
		}
		s.Add(&asset.Asset{Kind: asset.KindCommand, Name: u.File.Text, At: u.File.Top(), Def: &asset.Command{}}, asset.User)
	}}
	b := start(t, map[string]string{"ws/fourth.txt": "panic", "home/.claude/commands/a.md": "A."}, fourth)
	b.await("a is applied", "scan-failed: What Fourth loads is not known just now: its scan failed with an internal error: on purpose")

	b.write("ws/fourth.txt", "first")
	b.await("first is applied")
	b.write("ws/fourth.txt", "panic")
	b.await("first is stale", "a is applied")
	b.await("first is unavailable")

	b.write("ws/fourth.txt", "second")
	b.await("second is applied")
	b.write("ws/fourth.txt", "late")
	<-hanging
	b.write("home/.claude/commands/b.md", "B.")
	b.await("b is applied", "second is stale")
	b.write("ws/fourth.txt", "newest")
	b.write("home/.claude/commands/c.md", "C.")
	b.await("c is applied", "so it is isolated", "second is unavailable")
	close(release)
	if snap := b.await("newest is applied"); len(snap.Providers[3].Assets) != 1 || most.Load() != 1 {
		t.Errorf("it has %d assets, and ran %d scans at once", len(snap.Providers[3].Assets), most.Load())
	}
	if view, err := b.Refresh(t.Context()); err != nil || view.Disk.Providers[3].Assets[0].Name != "newest" {
		t.Errorf("an old result has come back (%v)", err)
	}
}

func TestMachineWideFiles(t *testing.T) {
	b := start(t, map[string]string{
		"ws/.mcp.json":                           `{"mcpServers": {"db": {"command": "db"}}}`,
		"home/.claude/commands/a.md":             "A.",
		"etc/obf-sidecar/settings.toml":          "watch.quiet_ms = 5\n[policy.kinds]\ncommand = 'ask'\nmcp = 'disabled'\n",
		"home/.config/obf-sidecar/settings.toml": "policy.kinds.mcp = 'ask'\n",
	})
	snap := b.await("a is needs-approval", "db is needs-approval") // the user overrides only what is named
	db, err := snap.Find("db")
	if err != nil || snap.Settings.Watch.QuietMS != 5 {
		t.Fatal(err, snap.Settings.Values)
	}
	approve := func() error {
		_, _, err := b.Decide(t.Context(), workspace.Approve, []workspace.Target{{ID: db.ID, Version: snap.Version(db)}}, workspace.Fence{})
		return err
	}
	if err := approve(); err != nil {
		t.Fatal(err)
	}
	b.write("home/.config/obf-sidecar/settings.toml", "")
	b.await("db is disabled policy\n") // clearing brings back the base

	b.write("home/.config/obf-sidecar/settings.toml", "[policy.kinds]\nmcp = 'ask'\ncommand = 'auto'\n")
	b.await("db is available", "a is applied")
	b.write("etc/obf-sidecar/policy.toml", "[policy.ecosystems.claude-code]\nmode = 'discover-only'\n")
	b.await("db is discovered policy-ceiling", "a is discovered policy-ceiling")
	if err := approve(); err == nil || fault.From(err).Code != fault.PolicyDenied {
		t.Errorf("approving above the ceiling gives %v", err)
	}
	b.write("etc/obf-sidecar/policy.toml", "[policy")
	b.await("db is unavailable policy-unreadable")
}

func TestUnreadableIsStaleAndThenWithdrawn(t *testing.T) {
	b := start(t, map[string]string{"home/.claude/commands/a.md": "A."})
	b.await("a is applied")
	path := filepath.Join(b.dir, "home/.claude/commands/a.md")
	if err := os.Symlink(os.DevNull, path+".new"); err != nil {
		t.Fatal(err)
	}
	if err := os.Rename(path+".new", path); err != nil {
		t.Fatal(err)
	}
	b.await("a is stale", "file-unreadable")
	b.await("a is unavailable")
}
