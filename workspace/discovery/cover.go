package discovery

import (
	"crypto/sha256"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/shell"
)

// A coverage finds the code in the project that one asset runs, so that a pull
// which changes a script also changes the asset's version.
type coverage struct {
	*Scan
	asset *asset.Asset
	vars  map[string]string
	sums  map[string]asset.Sum
	seen  map[string]bool // command lines, which may call each other
}

func (c *coverage) line(dir, command string) {
	if c.seen[dir+"\x00"+command] || len(c.seen) > 256 {
		return
	}
	c.seen[dir+"\x00"+command] = true
	script, err := shell.Parse(command, c.vars)
	if errors.Is(err, shell.ErrTooLong) {
		c.asset.Withheld = &asset.Reason{Code: "limit-exceeded", Message: "A shell command in it is longer than the limit of 16 KiB."}
		return
	} else if err != nil {
		// Another shell may understand it, so its words are still looked at.
		script = &shell.Script{Calls: []shell.Call{shell.Direct(strings.Fields(command))}}
	}
	for _, call := range script.Calls {
		if moved := c.call(dir, call); call.Words[0].Text == "cd" {
			dir = moved
		}
	}
}

// call covers the operands of one call, and returns the last folder that it names.
func (c *coverage) call(dir string, call shell.Call) string {
	dirs := []string{dir}
	for _, op := range call.Operands() {
		if op.Text == "" || len(op.Text) > 4096 && op.Role != shell.Inline {
			continue
		}
		if op.Role == shell.Folder {
			dirs = []string{dir, place.Join(dir, op.Text)}
			continue
		}
		for _, d := range dirs {
			c.operand(d, op)
		}
	}
	return dirs[len(dirs)-1]
}

func (c *coverage) operand(dir string, op shell.Operand) {
	path := place.Join(dir, op.Text)
	switch op.Role {
	case shell.Inline:
		c.line(dir, op.Text)
	case shell.Program:
		c.file(path)
	case shell.Source:
		c.source(path)
	case shell.Module:
		module := filepath.FromSlash(strings.ReplaceAll(op.Text, ".", "/"))
		for _, base := range []string{dir, filepath.Join(dir, "src")} {
			c.file(filepath.Join(base, module+".py"))
			c.file(filepath.Join(base, module, "__main__.py"))
			c.file(filepath.Join(base, module, "__init__.py"))
		}
	case shell.Manifest:
		c.file(c.nearest(dir, op.Text))
	case shell.Task:
		if !c.task(dir, op.Text) {
			c.source(path)
		}
	default:
		// A bare word is looked up only if its name says that it is code.
		if shell.IsCode(op.Text) || strings.Contains(op.Text, "/") && c.executable(path) {
			c.file(path)
		}
	}
}

func (c *coverage) executable(path string) bool {
	if !c.Env.InProject(path) || filepath.Ext(path) != "" {
		return false
	}
	return c.Info(path).Mode&0o111 != 0
}

// nearest finds a manifest in dir or above it, within the project.
func (c *coverage) nearest(dir, name string) string {
	for _, d := range slices.Backward(place.Chain(c.Env.Root, dir)) {
		if path := place.Join(d, name); c.Env.InProject(path) && c.Stat(path).IsFile() {
			return path
		}
	}
	return place.Join(dir, name)
}

// task covers package.json, and what it runs, if it has a script of that name.
func (c *coverage) task(dir, name string) bool {
	path := c.nearest(dir, "package.json")
	if !c.Env.InProject(path) {
		return false
	}
	u := c.Peek(path, JSON)
	if u == nil || u.Root != nil && u.Root.Get("scripts", name) == nil {
		return false
	}
	c.file(path)
	for _, prefix := range []string{"pre", "", "post"} {
		c.line(filepath.Dir(path), u.Root.Get("scripts", prefix+name).Str())
	}
	return true
}

// source covers what an interpreter runs when it is given path.
func (c *coverage) source(path string) {
	if !c.Env.InProject(path) || !c.Stat(path).IsDir() {
		if !c.file(path) && c.Env.InProject(path) {
			for _, ext := range []string{".js", ".ts", ".mjs", ".cjs"} {
				c.file(path + ext)
			}
		}
		return
	}
	if u := c.Peek(filepath.Join(path, "package.json"), JSON); u != nil {
		c.file(u.File.Path)
		c.file(place.Join(path, u.Root.Get("main").Str()))
	}
	c.asset.Looked = append(c.asset.Looked, path)
	names, _ := c.List(path) // a folder that we cannot list, the interpreter cannot either
	for _, name := range names {
		if name == "index.js" || name == "index.ts" || name == "__main__.py" || strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
			c.file(filepath.Join(path, name))
		}
	}
}

// file covers one file, if it is the project's.
func (c *coverage) file(path string) bool {
	e := c.Stat(path)
	c.asset.Looked = append(c.asset.Looked, path)
	switch {
	case !e.IsFile():
		return false
	case c.Env.InProject(e.Real):
		sum, err := c.sum(e.Real)
		if err != nil {
			c.asset.Withheld = &asset.Reason{Code: "file-unreadable", Message: "The code in " + c.Quote(e.Real) + " cannot be read: " + document.Cause(err) + "."}
		}
		c.sums[c.Env.Display(e.Real)] = sum
		if path != e.Real && c.Env.InProject(path) {
			c.sums[c.Env.Display(path)] = sum // so that turning a link to other covered code shows
		}
	case c.Env.InProject(path):
		// What lies outside is not the project's to change, but the link is.
		c.sums[c.Env.Display(path)] = sha256.Sum256([]byte("link\x00" + e.Real))
	}
	return true
}

func (s *Scan) cover(a *asset.Asset, launches []asset.Launch) {
	if len(launches) == 0 {
		return
	}
	a.Looked = slices.Clip(a.Looked) // the reader's copy of the asset shares it
	c := &coverage{Scan: s, asset: a, sums: map[string]asset.Sum{}, seen: map[string]bool{}}
	for _, l := range launches {
		dir := place.Join(s.Env.Cwd, l.Dir)
		c.vars = ShellVars(s.Env, dir, l.Env)
		if l.Shell != "" {
			c.line(dir, l.Shell)
		} else if len(l.Words) > 0 {
			c.call(dir, shell.Direct(l.Words))
			for _, bin := range filepath.SplitList(l.Env["PATH"]) {
				c.file(place.Join(place.Join(dir, bin), l.Words[0]))
			}
		}
		for _, path := range l.Code {
			c.file(path)
		}
		// NODE_OPTIONS, BASH_ENV and their like load code too.
		for _, value := range l.Env {
			c.call(dir, shell.Direct(append([]string{"env"}, strings.Fields(value)...)))
		}
	}
	a.Covered = nil
	for _, path := range slices.Sorted(maps.Keys(c.sums)) {
		a.Covered = append(a.Covered, asset.Covered{Path: path, Sum: c.sums[path]})
	}
}

// ShellVars returns what is known of the variables of a shell started in dir.
func ShellVars(env *place.Env, dir string, declared map[string]string) map[string]string {
	vars := map[string]string{"HOME": env.Home, "PWD": dir, shell.TopLevel: env.Root}
	maps.Copy(vars, declared)
	return vars
}
