package discovery

import (
	"path/filepath"
	"strings"

	"github.com/git-pkgs/gitignore"

	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/place"
)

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
