// Package place says where things are: the home, the project, and the
// sidecar's own folders. It also spells paths for people.
package place

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"obf-sidecar/workspace/document"
)

// An Env is the place in which an agent would start. Its paths are real.
type Env struct {
	Home   string
	Cwd    string // the workspace folder
	Root   string // the checkout that holds Cwd, else Cwd
	Main   string // the main checkout if Root is a linked worktree, else Root
	InRepo bool
	// Project is the same in all worktrees of a repository, and nowhere else.
	Project string
	Etc     string // the folder of machine-wide configuration

	vars map[string]string
}

// New describes the folder dir for a process with that environment.
func New(dir string, environ []string) (*Env, error) {
	e := &Env{Etc: "/etc", vars: make(map[string]string, len(environ))}
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		e.vars[varKey(name)] = value
	}
	home := e.Getenv("HOME")
	if runtime.GOOS == "windows" {
		home, e.Etc = e.Getenv("USERPROFILE"), e.Getenv("ProgramData")
	}
	if !filepath.IsAbs(home) {
		return nil, errors.New("the home folder is unknown: set HOME to an absolute path")
	}
	e.Home = Real(home)
	return e.In(dir)
}

// In describes another folder for the same process.
func (e *Env) In(dir string) (*Env, error) {
	e = &Env{Home: e.Home, Etc: e.Etc, vars: e.vars}
	if info, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("cannot open the folder %s: %s", dir, document.Cause(err))
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", dir)
	}
	e.Cwd = Real(dir)
	e.Root, e.Main = e.Cwd, e.Cwd
	identity := e.Cwd
	for _, d := range slices.Backward(Chain("", e.Cwd)) {
		if info, err := os.Lstat(filepath.Join(d, ".git")); err == nil {
			e.Root, e.Main, e.InRepo, identity = d, d, true, d
			if info.IsDir() {
				identity = filepath.Join(d, ".git")
			} else if common := commonFolder(d); common != "" {
				identity = common
				if filepath.Base(common) == ".git" {
					e.Main = filepath.Dir(common)
				}
			}
			break
		}
	}
	sum := sha256.Sum256([]byte(identity))
	e.Project = hex.EncodeToString(sum[:12])
	return e, nil
}

// commonFolder returns the git folder that the linked worktree at root shares.
// That folder must point back, or any download could claim another
// repository's approvals.
func commonFolder(root string) string {
	follow := func(dir, name, prefix string) string {
		text, _, err := document.Read(filepath.Join(dir, name), 4096)
		if err != nil {
			return ""
		}
		return Real(Join(dir, strings.TrimSpace(strings.TrimPrefix(text, prefix))))
	}
	private := follow(root, ".git", "gitdir:")
	if private == "" {
		return ""
	}
	common := follow(private, "commondir", "")
	if filepath.Dir(private) != filepath.Join(common, "worktrees") || follow(private, "gitdir", "") != filepath.Join(root, ".git") {
		return ""
	}
	return common
}

func varKey(name string) string {
	if runtime.GOOS == "windows" {
		return strings.ToUpper(name)
	}
	return name
}

// Getenv returns a variable of the environment, or "".
func (e *Env) Getenv(name string) string { return e.vars[varKey(name)] }

// IsSet reports whether a variable exists, even if it is empty.
func (e *Env) IsSet(name string) bool {
	_, ok := e.vars[varKey(name)]
	return ok
}

// Baseline returns the few variables that every child gets.
func (e *Env) Baseline() []string {
	const names = " PATH HOME USER LOGNAME SHELL TMPDIR TZ LANG "
	const onWindows = " PATHEXT SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC TEMP TMP USERNAME USERPROFILE APPDATA LOCALAPPDATA PROGRAMFILES PROGRAMDATA "
	var pairs []string
	for name, value := range e.vars {
		if name == "PATH" { // a relative entry would run what the repository brings
			value = strings.Join(slices.DeleteFunc(filepath.SplitList(value), func(dir string) bool { return !filepath.IsAbs(dir) }), string(filepath.ListSeparator))
		}
		if strings.Contains(names, " "+name+" ") || strings.HasPrefix(name, "LC_") || runtime.GOOS == "windows" && strings.Contains(onWindows, " "+name+" ") {
			pairs = append(pairs, name+"="+value)
		}
	}
	slices.Sort(pairs)
	return pairs
}

// Dir returns the folder that a variable names, or else fallback below the home.
func (e *Env) Dir(variable string, fallback ...string) string {
	if dir := e.Getenv(variable); dir != "" {
		return Join(e.Cwd, dir)
	}
	return filepath.Join(e.Home, filepath.Join(fallback...))
}

// ConfigDir returns the folder of the user's own sidecar files.
func (e *Env) ConfigDir() string { return e.own("XDG_CONFIG_HOME", "APPDATA", ".config") }

// StateDir returns the folder of decisions and other private state.
func (e *Env) StateDir() string { return e.own("XDG_STATE_HOME", "LOCALAPPDATA", ".local/state") }

// FixedStateDir is where StateDir is without variables. Every process agrees
// on it, even one that an agent starts with an almost empty environment.
func (e *Env) FixedStateDir() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(e.Home, "AppData", "Local", "obf-sidecar")
	}
	return filepath.Join(e.Home, ".local", "state", "obf-sidecar")
}

// own ignores a relative variable, as the XDG specification asks: it would
// lead into the repository.
func (e *Env) own(xdg, windows, fallback string) string {
	base := e.Getenv(xdg)
	if !filepath.IsAbs(base) && runtime.GOOS == "windows" {
		base = e.Getenv(windows)
	}
	if !filepath.IsAbs(base) {
		base = filepath.Join(e.Home, fallback)
	}
	return filepath.Join(base, "obf-sidecar")
}
