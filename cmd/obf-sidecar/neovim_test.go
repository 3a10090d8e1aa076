package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestNeovim(t *testing.T) {
	need(t, "nvim")
	w := emptyWorld(t, "my café")
	w.unpack(oneServer)
	w.env = append(w.env, "LANG=C.UTF-8", "PATH="+filepath.Dir(binary)+string(filepath.ListSeparator)+os.Getenv("PATH"))
	here, err := os.Getwd()
	w.must(err)
	out, err := w.command("nvim", "--clean", "--headless", "-l", filepath.Join(here, "testdata/neovim.lua"), filepath.Join(here, "../../editors/nvim/init.lua"), "db").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestReadmeHasTheTestedNeovimLines(t *testing.T) {
	lines, err := os.ReadFile("../../editors/nvim/init.lua")
	if err != nil {
		t.Fatal(err)
	}
	if readme, err := os.ReadFile("../../README.md"); err != nil || !strings.Contains(string(readme), string(lines)) {
		t.Errorf("README.md does not have the lines of editors/nvim/init.lua (%v)", err)
	}
}
