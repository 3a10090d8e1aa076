package asset

import (
	"path/filepath"
	"strings"

	"obf-sidecar/workspace/place"

	"github.com/git-pkgs/gitignore"
)

// Matches reports whether the patterns of a rule take in a path from the project's root.
func (i *Instruction) Matches(path string) bool {
	matcher := gitignore.New("")
	for _, pattern := range i.Paths {
		matcher.AddPatterns([]byte(strings.Join(expandBraces(pattern, nil), "\n")), "")
	}
	return matcher.Match(path)
}

func expandBraces(pattern string, into []string) []string {
	before, rest, opens := strings.Cut(pattern, "{")
	group, after, closes := strings.Cut(rest, "}")
	if !opens || !closes || len(into) > 256 {
		return append(into, pattern)
	}
	for option := range strings.SplitSeq(group, ",") {
		into = expandBraces(before+option+after, into)
	}
	return into
}

// Reach returns the folder that an instruction is for, if it is not for all.
func (a *Asset) Reach(env *place.Env) string {
	if !env.InProject(a.At.File.Path) {
		return env.Root
	}
	// A file in an agent's dot folder is for the folder that holds that.
	before, _, _ := strings.Cut(strings.TrimPrefix(filepath.Dir(a.At.File.Path), env.Root), string(filepath.Separator)+".")
	return env.Root + before
}
