package opencode

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/script"
)

// The bounds on what the tools of one scan take from packages.
const (
	maxPackageFile  = 8 << 20
	maxPackageBytes = 32 << 20
	maxImports      = 32768
)

var packageReader = &discovery.Reader{Limit: maxPackageFile, Parse: func(u *discovery.Unit, _ *place.Env) {
	u.Linked = &discovery.Linked{Source: asset.FileBody(u.File, 0)}
	u.Linked.Imports, u.Linked.Fault = script.Imports(u.File)
	u.File.Text = "" // it is read again when the tool runs
}}

// packages has the files that were reached from a specifier that is no path.
type packages struct {
	files map[string]linked // by real path
	bytes int
	steps int // of resolving; see spend
}

type linked struct {
	module *asset.Module
	leads  []string // its imports in order, so that the first fault is the same each time
	err    error
}

// include adds an installed package, or what an alias names, to a tool's program.
func (g *graph) include(from *asset.Module, dir string, ref discovery.Ref) {
	name := asset.PackageName(ref.Target)
	if name == "bun" || strings.HasPrefix(name, "bun:") {
		g.unsupported = append(g.unsupported, asset.Feature{Name: "Bun's API", At: ref.At})
		return
	} else if asset.Shimmed(ref.Target) && !g.hasCurrent(dir, name) {
		return
	}
	entry, err := g.resolve(dir, script.Import{Specifier: ref.Target})
	if errors.Is(err, errMissing) {
		if !ref.Loose {
			g.withheld = &asset.Reason{Code: "package-missing", Message: "The package " + redact.Quote(ref.Target) + " is not installed in a `node_modules` above it. Install it there."}
		}
		return
	}
	var queue []string
	if entry != "" {
		from.Imports[ref.Target], queue = entry, []string{entry}
	}
	for ; len(queue) > 0 && err == nil; queue = queue[1:] {
		if path := queue[0]; g.modules[path] == nil {
			file := g.link(path)
			if err = file.err; err == nil {
				g.modules[path], queue = file.module, append(queue, file.leads...)
			}
		}
	}
	if err != nil {
		g.withheld = &asset.Reason{Code: "package-unusable", Message: fmt.Sprintf("%s cannot be bundled: %v.", redact.Quote(ref.Target), err)}
	}
}

// link reads one file of a package, and resolves its imports.
func (l *loader) link(path string) (file linked) {
	if known, ok := l.packages.files[path]; ok {
		return known
	}
	defer func() { l.packages.files[path] = file }()
	if l.packages.bytes > maxPackageBytes {
		return linked{err: fmt.Errorf("the packages of all tools are larger than the limit of %s", document.ByteCount(maxPackageBytes))}
	}
	u := l.Peek(path, packageReader)
	if u.Err != nil {
		return linked{err: fmt.Errorf("%s: %s", l.Quote(path), document.Cause(u.Err))}
	} else if l.packages.bytes += u.File.Size; u.Linked.Fault != nil {
		return linked{err: fmt.Errorf("%s: %s", l.Quote(path), u.Linked.Fault.Message)}
	}
	file.module = &asset.Module{Source: u.Linked.Source, Imports: map[string]string{}, Package: packageOf(path)}
	for _, i := range u.Linked.Imports {
		switch to, err := l.resolve(filepath.Dir(path), i); {
		case errors.Is(err, errMissing) && i.Call && !i.Top:
			// Packages try for what is optional.
		case err != nil:
			return linked{err: fmt.Errorf("%s imports %s, %w", l.Quote(path), redact.Quote(i.Specifier), err)}
		case to != "":
			file.module.Imports[i.Specifier], file.leads = to, append(file.leads, to)
		}
	}
	return file
}

// packageOf returns the folder of the installed package that a path is in, or "".
func packageOf(path string) string {
	const folder = "/node_modules/"
	path = filepath.ToSlash(path)
	i := strings.LastIndex(path, folder)
	if i < 0 {
		return ""
	}
	return filepath.FromSlash(path[:i] + folder + asset.PackageName(path[i+len(folder):]))
}

// hasCurrent reports whether a package is installed, and is no Zod from before the one that OpenCode would install beside the tool.
func (g *graph) hasCurrent(dir, name string) bool {
	for _, d := range slices.Backward(place.Chain("", dir)) {
		if u := g.Peek(filepath.Join(d, "node_modules", name, "package.json"), discovery.JSON); u != nil {
			return name != "zod" || !strings.HasPrefix(u.Root.Get("version").Str(), "3.")
		}
	}
	return false
}
