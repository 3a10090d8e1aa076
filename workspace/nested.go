package workspace

import (
	"context"
	"path/filepath"
	"slices"

	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/place"
)

// movesNested reports whether a change at path suggests that there are other nested files now.
func (l *loop) movesNested(path string) bool {
	if slices.Contains(l.gitFiles(), path) {
		return true
	}
	for ; place.Within(l.Env.Cwd, path) && filepath.Dir(path) != l.Env.Cwd && path != l.Env.Cwd; path = filepath.Dir(path) {
		if _, known := slices.BinarySearch(l.nested, path); slices.Contains(l.nestedNames, filepath.Base(path)) {
			return !known
		}
	}
	return false
}

// gitFiles change with a checkout and a pull.
func (l *loop) gitFiles() []string {
	return []string{filepath.Join(l.Env.Root, ".git", "HEAD"), filepath.Join(l.Env.Root, ".git", "ORIG_HEAD")}
}

func (l *loop) walk(ctx context.Context) {
	l.walking, l.again = true, false
	go func() {
		found, complete := discovery.Walk(ctx, l.Env, l.nestedNames)
		l.mu.Lock()
		l.walkCut = !complete
		l.mu.Unlock()
		l.walked <- found
	}()
}
