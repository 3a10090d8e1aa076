package discovery

import (
	"context"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"obf-sidecar/workspace/place"
)

// maxWalked bounds the folders of a walk.
const maxWalked = 65536

// Walk finds the files and folders with the given names below the workspace folder, sorted.
func Walk(ctx context.Context, env *place.Env, names []string) (found []string, complete bool) {
	var mu sync.Mutex
	complete = walk(ctx, env, env.Cwd, func(dir string, e fs.DirEntry, _ *ignoreRules) bool {
		wanted := slices.Contains(names, e.Name())
		if wanted && dir != env.Cwd {
			mu.Lock()
			defer mu.Unlock()
			found = append(found, child(dir, e.Name()))
		}
		return !wanted
	})
	slices.Sort(found)
	return found, complete
}

// Files calls visit, from several goroutines, for each regular file below a folder of the project that git does not ignore.
func Files(ctx context.Context, env *place.Env, dir string, visit func(path string)) (complete bool) {
	return walk(ctx, env, dir, func(dir string, e fs.DirEntry, rules *ignoreRules) bool {
		if e.Type().IsRegular() && e.Name() != ".git" {
			if path := child(dir, e.Name()); !rules.ignores(path, false) && ctx.Err() == nil {
				visit(path)
			}
		}
		return true
	})
}

// walk shows each entry to meet, which says whether to enter it. It enters no link, package, other
// checkout or folder that git ignores. It returns false if it stopped at its limit.
func walk(ctx context.Context, env *place.Env, from string, meet func(dir string, e fs.DirEntry, rules *ignoreRules) bool) bool {
	w := &walker{ctx: ctx, env: env, meet: meet, slots: make(chan struct{}, runtime.GOMAXPROCS(0))}
	rules := (*ignoreRules)(nil).with(env.Root, readIgnore(filepath.Join(env.Dir("XDG_CONFIG_HOME", ".config"), "git", "ignore")))
	rules = rules.with(env.Root, readIgnore(filepath.Join(env.Main, ".git", "info", "exclude")))
	for _, dir := range place.Chain(env.Root, from) {
		if !place.Within(dir, env.Cwd) && (rules.ignores(dir, true) || filepath.Base(dir) == ".git") {
			return true
		} else if dir != from {
			rules = rules.with(dir, readIgnore(child(dir, ".gitignore")))
		}
	}
	w.visit(from, rules, 0)
	w.wg.Wait()
	return w.folders.Load() <= maxWalked
}

type walker struct {
	ctx     context.Context
	env     *place.Env
	meet    func(string, fs.DirEntry, *ignoreRules) bool
	slots   chan struct{}
	wg      sync.WaitGroup
	folders atomic.Int64
}

func (w *walker) visit(dir string, rules *ignoreRules, depth int) {
	if depth > maxLevels || w.folders.Add(1) > maxWalked || w.ctx.Err() != nil {
		return
	}
	entries, _ := readDir(dir, maxEntries) // an agent cannot enter an unreadable folder either
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	if depth > 0 && has(".git") {
		return
	}
	if has(".gitignore") {
		rules = rules.with(dir, readIgnore(child(dir, ".gitignore")))
	}
	for _, e := range entries {
		name := e.Name()
		if !w.meet(dir, e, rules) || !e.IsDir() || name == ".git" || name == "node_modules" {
			continue
		}
		path := child(dir, name)
		// Outside a repository nothing says what to leave out, and the dot folders of a home are vast.
		if rules.ignores(path, true) || !w.env.InRepo && name[0] == '.' {
			continue
		}
		select {
		case w.slots <- struct{}{}:
			w.wg.Go(func() {
				w.visit(path, rules, depth+1)
				<-w.slots
			})
		default:
			w.visit(path, rules, depth+1)
		}
	}
}
