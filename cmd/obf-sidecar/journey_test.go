package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

// Each editor goes the same way: see a fault, fix it, approve, see a change, review, import, safe mode on and off.

// shop returns the project of the journeys, with the binary on PATH, and the root of this repository.
func shop(t *testing.T) (w *world, repo string) {
	t.Helper()
	w = emptyWorld(t, "my café")
	text, err := os.ReadFile("testdata/editors/shop.txtar")
	w.must(err)
	w.unpack(string(text))
	w.env = append(w.env, "LANG=C.UTF-8", "PATH="+filepath.Dir(binary)+string(filepath.ListSeparator)+os.Getenv("PATH"))
	repo, err = filepath.Abs("../..")
	w.must(err)
	return w, repo
}

func (w *world) succeeds(program string, args ...string) string {
	w.Helper()
	out, err := w.command(program, args...).CombinedOutput()
	if err != nil {
		w.Fatalf("%s: %v\n%s", program, err, out)
	}
	return string(out)
}

// install runs the README's line that puts an editor's files in place.
func (w *world) install(repo, editor string) {
	w.Helper()
	readme, err := os.ReadFile(filepath.Join(repo, "README.md"))
	w.must(err)
	line := regexp.MustCompile(`(?m)^mkdir .*editors/` + editor + `.*$`).Find(readme)
	if line == nil {
		w.Fatal("the README does not say how to set up " + editor)
	}
	w.succeeds("sh", "-c", `cd "$0" && `+string(line), repo)
}

func TestNeovim(t *testing.T) {
	need(t, "nvim")
	w, repo := shop(t)
	w.install(repo, "nvim")
	w.write("home/init.lua", "")
	w.succeeds("nvim", "-u", w.path("home/init.lua"), "--headless", "-l", filepath.Join(repo, "cmd/obf-sidecar/testdata/editors/neovim.lua"))
}

func TestEmacs(t *testing.T) {
	need(t, "emacs")
	w, repo := shop(t)
	if w.succeeds("emacs", "-Q", "--batch", "--eval", "(princ (>= emacs-major-version 29))") != "t" && os.Getenv("CI") == "" {
		t.Skip("this Emacs is older than 29")
	}
	w.succeeds("git", "init", "--quiet") // Emacs asks git itself for the project
	w.succeeds("emacs", "-Q", "--batch", "-L", filepath.Join(repo, "editors/emacs"), "-l", filepath.Join(repo, "cmd/obf-sidecar/testdata/editors/emacs.el"))
}

// A screen is a program in tmux.
type screen struct {
	*world
	socket string
}

func (s screen) tmux(args ...string) string {
	s.Helper()
	return s.succeeds("tmux", append([]string{"-u", "-S", s.socket, "-f", os.DevNull}, args...)...)
}

// see presses keys until the screen has a text. The editor does not tell when its server has answered.
func (s screen) see(text string, keys ...string) {
	s.Helper()
	shown := ""
	for try := range 2000 {
		if try%100 == 0 && keys != nil {
			s.tmux(append([]string{"send-keys"}, keys...)...)
		}
		if shown = s.tmux("capture-pane", "-p"); strings.Contains(shown, text) {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	s.Fatalf("no %q on the screen:\n%s", text, shown)
}

// act takes a code action, by its place in the menu.
func (s screen) act(title string) {
	s.Helper()
	s.see(title, "C-c", "Space", "a")
	rows := strings.Split(s.tmux("capture-pane", "-p", "-e"), "\n")
	_ = rows
}

func TestHelix(t *testing.T) {
	need(t, "hx")
	need(t, "tmux")
	w, repo := shop(t)
	w.install(repo, "helix")
	s := screen{w, w.path("tmux")}
	s.tmux("new", "-d", "-x", "200", "-y", "50", "hx", ".mcp.json")
	defer s.tmux("kill-server")
	s.see("mcpServers")
	s.see("needs a `type`", "g", "g", "]", "D")
	s.see("Add the type", "Space", "a")
	t.Log(s.tmux("capture-pane", "-p", "-e"))
}
