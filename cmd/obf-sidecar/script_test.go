package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestScripts runs the command line in ws, a repository beside a scratch home.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Cd = filepath.Join(env.WorkDir, "ws")
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("PATH", filepath.Dir(binary)+string(filepath.ListSeparator)+env.Getenv("PATH"))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return os.MkdirAll(filepath.Join(env.Cd, ".git"), 0o755)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits N ARGS runs the program, and wants exactly that status.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				got := "0"
				if err, ok := ts.Exec("obf-sidecar", args[1:]...).(interface{ ExitCode() int }); ok {
					got = strconv.Itoa(err.ExitCode())
				}
				if got != args[0] {
					ts.Fatalf("exit status %s, want %s", got, args[0])
				}
			},
			// capture NAME PATTERN sets a variable to the group that the pattern finds in stdout.
			"capture": func(ts *testscript.TestScript, _ bool, args []string) {
				m := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
				if m == nil {
					ts.Fatalf("no match for %s", args[1])
				}
				ts.Setenv(args[0], m[1])
			},
		},
	})
}
