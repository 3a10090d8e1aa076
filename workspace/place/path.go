package place

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// Chain returns the folders from top down to dir. If top is not above dir, it
// starts at the root of the file system.
func Chain(top, dir string) []string {
	chain := []string{dir}
	for dir != top && filepath.Dir(dir) != dir {
		dir = filepath.Dir(dir)
		chain = append(chain, dir)
	}
	slices.Reverse(chain)
	return chain
}

// Within reports whether path is dir or lies below it. Both must be clean.
func Within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(dir, string(filepath.Separator)))
	return ok && (rest == "" || rest[0] == filepath.Separator)
}

// Join returns path as seen from dir.
func Join(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Real returns an absolute path without links, as far as it exists.
func Real(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(Real(dir), filepath.Base(path))
	}
	return path
}

// Expand is Join for a path that may start with ~.
func (e *Env) Expand(dir, path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return filepath.Join(e.Home, path[1:])
	}
	return Join(dir, path)
}

// InProject reports whether path lies in the project.
func (e *Env) InProject(path string) bool { return Within(e.Root, path) }

// Relative spells a path in the project from its root, with slashes.
func (e *Env) Relative(path string) string {
	return cmp.Or(filepath.ToSlash(strings.TrimPrefix(path[len(e.Root):], string(filepath.Separator))), ".")
}

// Display spells a path relative to the project root, or from ~. It never
// holds the absolute path of the home.
func (e *Env) Display(path string) string {
	inHome := Within(e.Home, path)
	switch {
	case path == e.Root:
		return "."
	case e.InProject(path) && (!inHome || Within(e.Home, e.Root)):
		return e.Relative(path)
	case inHome && !e.aboveRoot(path):
		return strings.TrimSuffix("~/"+filepath.ToSlash(strings.TrimPrefix(path[len(e.Home):], string(filepath.Separator))), "/")
	}
	if rel, err := filepath.Rel(e.Root, path); err == nil && filepath.IsAbs(path) && !Within(e.Etc, path) {
		return filepath.ToSlash(rel)
	}
	return filepath.ToSlash(path)
}

// aboveRoot reports whether a path in the home belongs to a folder between the
// home and the project: it lies in that folder, or in a dot folder of it.
func (e *Env) aboveRoot(path string) bool {
	for dir := filepath.Dir(e.Root); dir != e.Home && Within(e.Home, dir); dir = filepath.Dir(dir) {
		if Within(dir, path) && dir != path {
			rest := path[len(dir)+1:]
			return rest[0] == '.' || !strings.ContainsRune(rest, filepath.Separator)
		}
	}
	return false
}
