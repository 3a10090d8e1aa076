package opencode

// This file resolves imports as Node and Bun do. esbuild's resolver would read
// each package.json and tsconfig.json on the way with no limit on size or depth.

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/script"
)

var (
	errMissing = errors.New("which is not there")
	errImports = fmt.Errorf("past the limit of %d imports in the packages of all tools", maxImports)
)

// The extensions that are tried. A package that ships its sources too means the built file.
var (
	sourceFirst = append(slices.Clip(scriptExtensions), ".json")
	builtFirst  = append([]string{".js", ".json"}, scriptExtensions...)
)

// importSteps is what one import spends, where a look at one entry of a manifest spends 1.
const importSteps = 256

// spend reports whether the scan may take so many more steps of resolving.
func (l *loader) spend(steps int) bool {
	l.packages.steps += steps
	return l.packages.steps <= maxImports*importSteps
}

// resolve returns the real path of the file that an import in dir means, or "" if the runtime has that module.
func (l *loader) resolve(dir string, i script.Import) (string, error) {
	specifier, path := i.Specifier, ""
	switch {
	case !l.spend(importSteps):
	case strings.IndexAny(specifier, "./") == 0:
		if path = place.Join(dir, specifier); strings.HasSuffix(specifier, "/") || strings.HasSuffix(specifier, ".") {
			path = l.resolveFolder(path)
		} else {
			path = l.resolveFile(path)
		}
	case strings.Contains(asset.PackageName(specifier), ":"), specifier == "bun", strings.Contains(nodeModules, " "+specifier+" "):
		return "", nil
	default:
		if packageOf(dir) == "" {
			path = l.resolveAlias(dir, specifier)
		}
		if path == "" {
			path = l.resolvePackage(dir, i)
		}
	}
	switch {
	case !l.spend(0):
		return "", errImports
	case path != "":
		return l.Stat(path).Real, nil
	case strings.Contains(nodeModules, " "+asset.PackageName(specifier)+" "):
		return "", nil // such as fs/promises
	}
	return "", errMissing
}

// resolveFile returns the file that Bun imports for a path, or "".
func (l *loader) resolveFile(path string) string {
	if file := l.extend(path); file != "" || path == "" {
		return file
	}
	return l.resolveFolder(path)
}

func (l *loader) resolveFolder(dir string) string {
	if !l.Stat(dir).IsDir() {
		return ""
	}
	for _, field := range []string{"main", "module"} {
		if main := l.manifest(dir, "package.json").Get(field).Str(); main != "" && l.spend(len(main)) {
			for _, path := range []string{place.Join(dir, main), filepath.Join(dir, main, "index")} {
				if file := l.extend(path); file != "" {
					return file
				}
			}
		}
	}
	return l.extend(filepath.Join(dir, "index"))
}

// extend returns the file at path, with an extension if it needs one, or "".
func (l *loader) extend(path string) string {
	if path == "" || l.Stat(path).IsFile() {
		return path
	}
	if slices.Contains(scriptExtensions, filepath.Ext(path)) {
		path = strings.TrimSuffix(path, filepath.Ext(path)) // TypeScript names a.ts as a.js
	}
	extensions := sourceFirst
	if packageOf(path) != "" {
		extensions = builtFirst
	}
	for _, ext := range extensions {
		if l.Stat(path + ext).IsFile() {
			return path + ext
		}
	}
	l.spend(importSteps + 8*len(path)) // each miss is remembered, with the folders above it
	return ""
}

// manifest returns the content of a JSON file, or nil.
func (l *loader) manifest(dir, name string) *document.Node {
	if u := l.Peek(filepath.Join(dir, name), discovery.JSON); u != nil && l.spend(len(u.Root.Members())) {
		return u.Root
	}
	return nil
}

// nearest returns the closest manifest at or above dir that has one of the names, and its folder.
func (l *loader) nearest(dir string, names ...string) (*document.Node, string) {
	for _, d := range slices.Backward(place.Chain("", dir)) {
		for _, name := range names {
			if root := l.manifest(d, name); root != nil || !l.spend(4) {
				return root, d
			}
		}
	}
	return nil, ""
}

func (l *loader) resolvePackage(dir string, i script.Import) string {
	own, home := l.nearest(dir, "package.json")
	if strings.HasPrefix(i.Specifier, "#") {
		if i.Specifier, dir = l.mapped(own.Get("imports"), i.Specifier, i), home; i.Specifier == "" {
			return ""
		} else if strings.HasPrefix(i.Specifier, "./") {
			return l.extend(filepath.Join(home, i.Specifier))
		}
	}
	name := asset.PackageName(i.Specifier)
	exported := func(folder string, exports *document.Node) string {
		key := "." + i.Specifier[len(name):]
		if members := exports.Members(); len(members) == 0 || !strings.HasPrefix(members[0].Key, ".") {
			main := *exports // it is the short form, for the package itself
			main.Key = "."
			exports = document.Group([]*document.Node{&main})
		}
		if target := l.mapped(exports, key, i); strings.HasPrefix(target, "./") {
			return l.extend(filepath.Join(folder, target))
		}
		return ""
	}
	const tables = document.String | document.List | document.Map
	if own.Get("name").Str() == name && own.Get("exports").Is(tables) {
		return exported(home, own.Get("exports"))
	}
	for _, d := range slices.Backward(place.Chain("", dir)) {
		if d = filepath.Join(d, "node_modules"); !l.spend(4) || !l.Stat(d).IsDir() {
			continue
		}
		if exports := l.manifest(filepath.Join(d, name), "package.json").Get("exports"); exports.Is(tables) {
			return exported(filepath.Join(d, name), exports)
		} else if path := l.resolveFile(filepath.Join(d, i.Specifier)); path != "" {
			return path
		}
	}
	return ""
}

// mapped looks a key up in the `exports` or `imports` of a package.
func (l *loader) mapped(table *document.Node, key string, i script.Import) string {
	conditions := []string{"import", "module", "node", "default"}
	if i.Require {
		conditions[0] = "require"
	}
	var choose func(n *document.Node) string
	choose = func(n *document.Node) string {
		if n == nil || !l.spend(len(n.Items)) {
			return ""
		}
		for _, option := range n.Items {
			if n.Is(document.List) || slices.Contains(conditions, option.Key) {
				if target := choose(option); target != "" {
					return target
				}
			}
		}
		return n.Str()
	}
	entry, star := l.match(table, key)
	return l.fill(choose(entry), star)
}

// match returns the entry of a table for a key, and what its * stands for. The longest start wins.
func (l *loader) match(table *document.Node, key string) (entry *document.Node, star string) {
	l.spend(len(table.Members()))
	longest := -1
	for _, m := range table.Members() {
		if m.Key == key {
			return m, ""
		} else if len(m.Key) > len(key) {
			continue
		}
		start, end, pattern := strings.Cut(m.Key, "*")
		if rank := len(start)*len(key) + len(end); pattern && rank > longest && strings.HasPrefix(key, start) && strings.HasSuffix(key, end) {
			entry, star, longest = m, key[len(start):len(key)-len(end)], rank
		}
	}
	return entry, star
}

// fill puts star for each * of a target.
func (l *loader) fill(target, star string) string {
	if !l.spend(len(target) + strings.Count(target, "*")*len(star)) {
		return ""
	}
	return strings.ReplaceAll(target, "*", star)
}

// resolveAlias follows `paths` and `baseUrl` of the nearest tsconfig.json, and of those that it extends.
func (l *loader) resolveAlias(dir, specifier string) string {
	var paths *document.Node
	var base, pathsDir string
	config, _ := l.nearest(dir, "tsconfig.json", "jsconfig.json")
	for queue, left := []*document.Node{config}, 16; len(queue) > 0 && queue[0] != nil && left > 0; left-- {
		config, queue = queue[0], queue[1:]
		home, options := filepath.Dir(config.File.Path), config.Get("compilerOptions")
		if url := options.Get("baseUrl").Str(); base == "" && url != "" {
			base = place.Join(home, url)
		}
		if paths == nil {
			paths, pathsDir = options.Get("paths"), home
		}
		for _, name := range append(config.Get("extends").Strings(), config.Get("extends").Str()) { // a later one wins
			if name == "" || !l.spend(importSteps+len(name)) {
				continue
			}
			path := place.Join(home, strings.TrimSuffix(name, ".json")+".json")
			if strings.IndexAny(name, "./") != 0 {
				path = l.resolvePackage(home, script.Import{Specifier: name, Require: true})
			}
			if path == "" {
				continue
			} else if parent := l.manifest(filepath.Split(path)); parent != nil {
				queue = slices.Insert(queue, 0, parent)
			}
		}
	}
	entry, star := l.match(paths, specifier)
	for _, target := range entry.Strings() {
		if target = l.fill(target, star); target != "" {
			if path := l.resolveFile(place.Join(cmp.Or(base, pathsDir), target)); path != "" {
				return path
			}
		}
	}
	if base == "" {
		return ""
	}
	return l.resolveFile(filepath.Join(base, specifier))
}
