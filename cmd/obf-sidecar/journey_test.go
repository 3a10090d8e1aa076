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
	line := regexp.MustCompile(`(?m)^[a-z].* \"?editors/` + editor + `.*$`).Find(readme)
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
	w.install(repo, "emacs")
	w.succeeds("emacs", "--batch", "-f", "package-activate-all", "-l", filepath.Join(repo, "cmd/obf-sidecar/testdata/editors/emacs.el"))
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

// until presses keys, again each second, until the screen is right. Helix does not tell when its server has answered.
func (s screen) until(what string, right func(shown string) bool, keys ...string) {
	s.Helper()
	shown := ""
	for next, end := time.Now(), time.Now().Add(30*time.Second); time.Now().Before(end); {
		if keys != nil && time.Now().After(next) {
			s.tmux(append([]string{"send-keys"}, keys...)...)
			next = time.Now().Add(time.Second)
		}
		if shown = s.tmux("capture-pane", "-p", "-e"); right(shown) {
			return
		}
	}
	s.Fatalf("no %q on the screen:\n%s", what, colours.ReplaceAllString(shown, ""))
}

var (
	colours  = regexp.MustCompile(`\x1b\[[0-9;]*m`)
	selected = regexp.MustCompile(`[\[;]7m(?:` + colours.String() + `)* (\w[^\x1b\n]+)`)
)

func (s screen) see(text string, keys ...string) {
	s.Helper()
	s.until(text, func(shown string) bool { return strings.Contains(colours.ReplaceAllString(shown, ""), text) }, keys...)
}

// act takes the code action that starts with a title.
func (s screen) act(title string) {
	s.Helper()
	row := ""
	moved := func(shown string) bool {
		before := row
		if m := selected.FindStringSubmatch(shown); m != nil {
			row = m[1]
		}
		return row != before
	}
	s.until("a menu", moved, "Space", "a")
	for n := 0; !strings.HasPrefix(row, title); n++ {
		if s.until(title, moved, "Down"); n > 40 {
			s.Fatalf("the menu has no %q", title)
		}
	}
	s.tmux("send-keys", "Enter")
	s.until("the menu's end", func(shown string) bool { return !selected.MatchString(shown) })
}

func (s screen) db(state string) {
	s.Helper()
	s.until(state, func(string) bool { return string(s.asset("claude-code:db").State) == state })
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
	s.see("needs a `type`", "]", "D")
	s.act("Add the type")
	s.see(`"type": "http"`)
	s.see("written", ":w", "Enter")

	s.see("3:7", ":o .mcp.json:3:7", "Enter")
	s.act("Approve the server `db`")
	s.db("available")
	w.replace("ws/.mcp.json", "--read-only", "--write")
	s.see("--write", ":reload", "Enter")
	s.see("has changed", ":o .mcp.json:3:7", "Enter")
	s.act("Review what has changed")
	s.see("+++ now")
	s.act("Approve")
	s.db("available")

	s.see("mcpServers", ":o .mcp.json:3:7", "Enter")
	s.act("Import the server")
	s.see("Candidates")
	s.act("Import `db`")
	s.see("Imported into")

	s.see("mcpServers", ":o .mcp.json:3:7", "Enter")
	s.act("Turn safe mode on")
	s.db("unavailable")
	s.act("More of obf-sidecar")
	s.see("Choices")
	s.act("Turn safe mode off")
	s.db("available")
	s.act("Switch the preset")
	s.see("The preset is `coding`")
	s.act("Switch to `minimal`")
	s.see("The preset is `minimal`")
}
