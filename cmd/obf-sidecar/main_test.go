package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/tools/txtar"

	"obf-sidecar/sidecar"
	"obf-sidecar/workspace/place"
)

// binary is the program under test, built as users build it.
var binary string

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == "mock-server" {
		mockServer(os.Args[2])
		return
	}
	if len(os.Args) > 2 && os.Args[1] == "relay" {
		relay(os.Args[2])
		return
	}
	dir, err := os.MkdirTemp("", "obf-sidecar-test-")
	if err != nil {
		panic(err)
	}
	binary = filepath.Join(dir, "obf-sidecar")
	build := exec.Command("go", "build", "-buildvcs=false", fmt.Sprint("-race=", race), "-o", binary, ".")
	if !race {
		build.Env = append(os.Environ(), "CGO_ENABLED=0") // as in the packages
	}
	if out, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	code := m.Run()
	if err := errors.Join(os.RemoveAll(dir), drawChart()); err != nil {
		panic(err)
	}
	os.Exit(code)
}

// A world is a scratch home beside a git repository, ws.
type world struct {
	testing.TB
	dir, home, ws, cwd string
	env                []string
	stderr             *os.File // of a server or a gateway, if not the test's own
	attributes         *syscall.SysProcAttr
}

func newWorld(t testing.TB, archive string) *world {
	t.Helper()
	w := emptyWorld(t, "ws")
	w.unpack(archive)
	return w
}

func emptyWorld(t testing.TB, name string) *world {
	dir := place.Real(t.TempDir())
	w := &world{TB: t, dir: dir, home: filepath.Join(dir, "home"), ws: filepath.Join(dir, name), cwd: filepath.Join(dir, name)}
	w.env = []string{"HOME=" + w.home, "PATH=" + os.Getenv("PATH"), "GORACE=halt_on_error=1 atexit_sleep_ms=0"}
	w.must(os.MkdirAll(w.home, 0o700))
	w.write(name+"/.git/HEAD", "ref: refs/heads/main\n")
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) expand(text string) string {
	return strings.NewReplacer("@WS@", w.ws, "@HOME@", w.home).Replace(text)
}

// unpack lays out a txtar archive. Its header may have cwd:, env: and link: lines.
func (w *world) unpack(text string) *txtar.Archive {
	w.Helper()
	archive := txtar.Parse([]byte(text))
	for _, f := range archive.Files {
		if f.Name != "want" {
			w.write(f.Name, w.expand(string(f.Data)))
		}
	}
	for line := range strings.Lines(string(archive.Comment)) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(w.expand(line)), ": "); key {
		case "cwd":
			w.cwd = w.path(value)
			w.must(os.MkdirAll(w.cwd, 0o755))
		case "env":
			w.env = append(w.env, value)
		case "link":
			from, to, _ := strings.Cut(value, " -> ")
			w.link(from, to)
		}
	}
	return archive
}

// path returns the file of a name below the world's folder, where ws stands for the repository.
func (w *world) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "ws/"); ok {
		return filepath.Join(w.ws, rest)
	}
	return filepath.Join(w.dir, name)
}

// shown returns the real file behind a path that the program has printed.
func (w *world) shown(path string) string {
	env := w.place()
	return place.Real(env.Expand(env.Root, path))
}

// write creates a file. A script is executable.
func (w *world) write(name, text string) {
	w.Helper()
	mode := os.FileMode(0o644)
	if strings.HasPrefix(text, "#!") {
		mode = 0o755
	}
	w.must(os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	w.must(os.WriteFile(w.path(name), []byte(text), mode))
}

func (w *world) link(name, target string) {
	w.Helper()
	w.must(os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	w.must(os.Symlink(target, w.path(name)))
}

func (w *world) read(name string) string {
	w.Helper()
	data, err := os.ReadFile(w.path(name))
	w.must(err)
	return string(data)
}

func (w *world) replace(name, old, with string) {
	w.Helper()
	if !strings.Contains(w.read(name), old) {
		w.Fatalf("%s does not have %q", name, old)
	}
	w.write(name, strings.Replace(w.read(name), old, with, 1))
}

func (w *world) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = w.cwd, w.env, w.attributes
	return cmd
}

// run returns what the program prints, and its exit status.
func (w *world) run(args ...string) (stdout, stderr string, status int) {
	w.Helper()
	var out, errs bytes.Buffer
	cmd := w.command(binary, args...)
	cmd.Stdout, cmd.Stderr = &out, &errs
	if err := cmd.Run(); err != nil {
		exit, ok := errors.AsType[*exec.ExitError](err)
		if !ok || exit.ExitCode() > 2 || strings.Contains(errs.String(), "goroutine ") {
			w.Fatalf("obf-sidecar %v: %v\n%s", args, err, &errs)
		}
		status = exit.ExitCode()
	}
	return out.String(), errs.String(), status
}

func (w *world) ok(args ...string) string {
	w.Helper()
	out, errs, status := w.run(args...)
	if status != 0 {
		w.Fatalf("obf-sidecar %v: exit %d\n%s%s", args, status, out, errs)
	}
	return out
}

func (w *world) decode(into any, args ...string) {
	w.Helper()
	out, errs, _ := w.run(append(args, "--format", "json")...)
	if err := json.Unmarshal([]byte(out), into); err != nil {
		w.Fatalf("obf-sidecar %v: %v\n%s%s", args, err, out, errs)
	}
}

// refused runs a command that must fail with the code.
func (w *world) refused(code string, args ...string) {
	w.Helper()
	var answer struct{ Error struct{ Code, Detail string } }
	if w.decode(&answer, args...); answer.Error.Code != code {
		w.Fatalf("obf-sidecar %v: got %+v, want %s", args, answer.Error, code)
	}
}

func (w *world) list() sidecar.Listing {
	w.Helper()
	var l sidecar.Listing
	w.decode(&l, "list")
	return l
}

func (w *world) check() []sidecar.Diagnostic {
	w.Helper()
	var r sidecar.Report
	w.decode(&r, "check", "--user")
	return r.Diagnostics
}

// asset returns the row of a name, which may be written ECOSYSTEM:NAME.
func (w *world) asset(name string) sidecar.Asset {
	w.Helper()
	assets := w.list().Assets
	i := slices.IndexFunc(assets, func(a sidecar.Asset) bool {
		return (a.Name == name || a.Ecosystem+":"+a.Name == name) && a.Native != "misplaced" && a.Native != "shadowed"
	})
	if i < 0 {
		w.Fatalf("no asset %s in %+v", name, assets)
	}
	return assets[i]
}

// decide applies a verb to the version that is on disk.
func (w *world) decide(verb, name string, more ...string) {
	w.Helper()
	a := w.asset(name)
	w.ok(append([]string{verb, a.ID, "--version", a.Version}, more...)...)
}

// wantState takes a state, perhaps with the code of its first reason after a slash.
func (w *world) wantState(name, want string) {
	w.Helper()
	a := w.asset(name)
	got := string(a.State)
	if strings.Contains(want, "/") && len(a.Reasons) > 0 {
		got += "/" + a.Reasons[0].Code
	}
	if got != want {
		w.Fatalf("%s is %s %v, want %s", name, a.State, a.Reasons, want)
	}
}

func (w *world) git(args ...string) {
	w.Helper()
	cmd := w.command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	if out, err := cmd.CombinedOutput(); err != nil {
		w.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

// need skips a test that lacks a program, except in CI.
func need(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") != "" {
		t.Fatalf("%s is not on PATH", program)
	} else if err != nil {
		t.Skipf("%s is not on PATH", program)
	}
}

// eachArchive runs a test for each txtar file that a pattern matches.
func eachArchive(t *testing.T, pattern string, test func(t *testing.T, path, text string)) {
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no files match %s: %v", pattern, err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(filepath.Dir(path))+"/"+strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			t.Parallel()
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			test(t, path, string(data))
		})
	}
}

func describe(d sidecar.Diagnostic) string {
	return d.Path + ":" + strconv.Itoa(d.Line) + ": " + d.Severity + " " + d.Code + ": " + d.Message
}

// snapshot returns the regular files of the project and the home, but for the sidecar's own state.
func (w *world) snapshot() map[string]string {
	w.Helper()
	files := map[string]string{}
	w.must(filepath.WalkDir(w.dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() || place.Within(w.path("home/.local/state"), path) {
			return err
		}
		data, err := os.ReadFile(path)
		files[path] = string(data)
		return err
	}))
	return files
}

func (w *world) restore(files map[string]string) {
	w.Helper()
	now := w.snapshot()
	for path := range now {
		if _, existed := files[path]; !existed {
			w.must(os.Remove(path))
			for dir := filepath.Dir(path); os.Remove(dir) == nil; {
				dir = filepath.Dir(dir)
			}
		}
	}
	for path, text := range files {
		if old, exists := now[path]; !exists || old != text {
			w.write(strings.TrimPrefix(path, w.dir), text)
		}
	}
}
