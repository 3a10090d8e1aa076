package diagnostics

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/settings"
)

// Guarded reports whether only the user's own settings can silence a code. These
// are about approvals, execution, secrets, and paths that leave the project.
func Guarded(code string) bool {
	return slices.Contains([]string{"needs-approval", "approval-changed", "name-conflict", "cannot-run", "hook-unapproved", "agent-untrusted", "literal-secret",
		"outside-project", "front-matter-executed", "invisible-characters", "store-unusable", "scan-failed", "server-failed", "hooks-damaged", "silence-refused"}, code)
}

// soften returns a finding as it is shown, or nil if it is silenced.
func (p *pass) soften(f *finding.Finding) *finding.Finding {
	if p.silenced(f, p.Settings.Diagnostics.Silence) || !Guarded(f.Code) && p.Env.InProject(f.At.File.Path) && p.silenced(f, p.Settings.Shared) {
		return nil
	}
	if f.Severity < finding.Hint && !Guarded(f.Code) && p.amongFixtures(f.At.File.Path) {
		hint := *f
		hint.Severity = finding.Hint
		return &hint
	}
	return f
}

func (p *pass) silenced(f *finding.Finding, rules []settings.Silence) bool {
	return slices.ContainsFunc(rules, func(rule settings.Silence) bool {
		return slices.Contains(rule.Codes, f.Code) && (len(rule.Paths) == 0 || p.matches(rule.Paths, f.At.File))
	})
}

// matches reports whether a pattern takes in a file, or a folder above it, under either of its names.
func (p *pass) matches(patterns []string, f *document.File) bool {
	names := slices.Compact([]string{p.Env.Display(f.Path), p.Env.Display(f.Real)})
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = path.Clean(strings.TrimPrefix(pattern, "/"))
		return discovery.ValidGlob(pattern) && slices.ContainsFunc(names, func(name string) bool {
			return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name)
		})
	})
}

// amongFixtures reports whether a file lies where projects keep samples, which are often broken on purpose.
func (p *pass) amongFixtures(file string) bool {
	if !place.Within(p.Env.Cwd, file) {
		return false
	}
	names := strings.FieldsFunc(file[len(p.Env.Cwd):], func(r rune) bool { return r == '/' || r == '\\' })
	below := -1 // how far below an agent's own folder
	for _, name := range names[:max(len(names)-1, 0)] {
		if below >= 0 || name[0] == '.' {
			below++
		}
		// In an agent's folder the first names are those of a kind and of a definition.
		fixture := strings.Contains(name, "fixture") || slices.Contains([]string{"testdata", "template", "templates"}, name)
		ofSkill := below >= 3 && slices.Contains(names, "skills")
		if fixture && (below < 0 || ofSkill) || ofSkill && slices.Contains([]string{"test", "tests", "examples"}, name) {
			return true
		}
	}
	return false
}
