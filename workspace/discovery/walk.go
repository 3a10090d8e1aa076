package discovery

import (
	"context"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/git-pkgs/gitignore"

	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/place"
)

// maxWalked bounds the folders of the background walk.
const maxWalked = 65536

// Walk finds the files and folders with the given names below the workspace
// folder, sorted. It leaves out what git ignores, packages and other checkouts,
// and follows no link. Complete is false if it stopped at its limit.
func Walk(ctx context.Context, env *place.Env, names []string) (found []string, complete bool) {
	w := &walker{ctx: ctx, env: env, names: names, slots: make(chan struct{}, runtime.GOMAXPROCS(0))}
	rules := (*ignoreRules)(nil).with(env.Root, readIgnore(filepath.Join(env.Main, ".git", "info", "exclude")))
	for _, dir := range place.Chain(env.Root, env.Cwd) {
		if dir != env.Cwd {
			rules = rules.with(dir, readIgnore(child(dir, ".gitignore")))
		}
	}
	w.visit(env.Cwd, rules, 0)
	w.wg.Wait()
	slices.Sort(w.found)
	return w.found, w.folders.Load() <= maxWalked
}

type walker struct {
	ctx     context.Context
	env     *place.Env
	names   []string
	slots   chan struct{}
	wg      sync.WaitGroup
	folders atomic.Int64

	mu    sync.Mutex
	found []string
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
		if slices.Contains(w.names, name) {
			if depth > 0 {
				w.mu.Lock()
				w.found = append(w.found, child(dir, name))
				w.mu.Unlock()
			}
			continue
		}
		if !e.IsDir() || name == ".git" || name == "node_modules" {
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

func readIgnore(path string) string {
	text, _, _ := document.Read(path, MaxConfig) // git, too, goes on without it
	return text
}

// ignoreRules are the patterns of one ignore file, and of those above it.
type ignoreRules struct {
	parent  *ignoreRules
	dir     string
	matcher *gitignore.Matcher
}

func (r *ignoreRules) with(dir, patterns string) *ignoreRules {
	if patterns == "" {
		return r
	}
	matcher := gitignore.New("") // given a root, it would run git
	matcher.AddPatterns([]byte(strings.TrimPrefix(patterns, document.BOM)), "")
	return &ignoreRules{r, dir, matcher}
}

func (r *ignoreRules) ignores(path string, isDir bool) bool {
	for ; r != nil; r = r.parent {
		rel := filepath.ToSlash(strings.TrimPrefix(path[len(r.dir):], string(filepath.Separator)))
		if isDir {
			rel += "/"
		}
		if match := r.matcher.MatchDetail(rel); match.Matched {
			return match.Ignored
		}
	}
	return false
}

// Shared reports whether the file at path goes to everyone who clones the project.
func (s *Scan) Shared(path string) bool {
	if !s.Env.InProject(path) || strings.Contains(filepath.Base(path), ".local.") || !s.Env.InRepo && s.Env.Root == s.Env.Home {
		return false
	}
	var rules *ignoreRules
	add := func(dir, file string) {
		if u := s.Peek(file, Text); u != nil {
			rules = rules.with(dir, u.File.Text)
		}
	}
	add(s.Env.Root, filepath.Join(s.Env.Main, ".git", "info", "exclude"))
	for _, dir := range place.Chain(s.Env.Root, filepath.Dir(path)) {
		if dir != s.Env.Root && rules.ignores(dir, true) {
			return false
		}
		add(dir, child(dir, ".gitignore"))
	}
	return !rules.ignores(path, false)
}
