package claudecode

import (
	"path/filepath"
	"slices"
	"strings"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/field"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/place"
)

var ruleType = field.Object(ruleFields)

var ruleReader = &discovery.Reader{Limit: discovery.MaxInstruction, Drops: 4 << 20, Prose: true, Parse: func(u *discovery.Unit, _ *place.Env) {
	m := parseInstruction(u)
	u.Schema = ruleType
	severity := finding.Hint // without paths, the front matter says nothing to Claude Code
	if strings.Contains(u.File.Text[:max(m.Head.End, min(len(u.File.Text), 512))], "paths:") {
		severity = finding.Warning
	}
	kit.FrontMatterFault(u, m, severity, agent+" does not see its `paths`, so the rule applies everywhere.")
	// Cursor, whose keys these are, applies such a rule everywhere too.
	if !u.Root.Get("alwaysApply").True() {
		ruleFields.ReportKeys(&u.Findings, agent, document.Group(slices.DeleteFunc(slices.Clone(u.Root.Members()), matchesAll)), false)
	}
	a := u.Assets[0]
	if paths := scopePatterns(u); paths != nil && a.Native == "" {
		a.Def.(*asset.Instruction).Paths = paths
		a.Set(asset.OnDemand, "path-scoped", "It is added when a file matches its `paths`.")
	}
}}

func matchesAll(n *document.Node) bool {
	return n.Is(document.Null) || n.Is(document.String) && slices.Contains([]string{"", "*", "**", "**/*"}, n.Value)
}

// scopePatterns returns the patterns under paths, or nil if they scope nothing.
func scopePatterns(u *discovery.Unit) []string {
	var patterns []string
	paths := u.Root.Get("paths")
	for _, n := range append(slices.Clone(paths.Elements()), paths) {
		for _, pattern := range splitOutside(n.Str(), ",", '{', '}') {
			patterns = append(patterns, pattern)
			if rest, dotted := strings.CutPrefix(pattern, "./"); dotted {
				f := u.Findings.Warn("pattern-never-matches", n.Find(pattern), "%s never matches a pattern that starts with `./`.", agent)
				if f.At.Text() == pattern {
					f.Replace("Start it with `/`, the project folder", "/"+rest)
				}
			} else if strings.HasPrefix(pattern, "~/") || strings.HasPrefix(pattern, "/home/") || strings.HasPrefix(pattern, "/Users/") {
				u.Findings.Warn("pattern-never-matches", n.Find(pattern), "%s compares patterns with paths inside the project, so an absolute one never matches.", agent)
			}
		}
	}
	if !slices.ContainsFunc(patterns, func(p string) bool { return p != "**" && p != "**/**" }) {
		return nil
	}
	return patterns
}

// splitOutside cuts text at the separators that are not between brackets.
func splitOutside(text, separators string, opening, closing rune) []string {
	depth := 0
	parts := strings.FieldsFunc(text, func(r rune) bool {
		switch r {
		case opening:
			depth++
		case closing:
			depth--
		}
		return depth <= 0 && strings.ContainsRune(separators, r)
	})
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	return slices.DeleteFunc(parts, func(part string) bool { return part == "" })
}

func (m *memory) rules(folder string, scope asset.Scope, native asset.Native) {
	dir := filepath.Join(folder, "rules")
	kit.BrokenFolder(m.Scan, dir)
	stray := kit.Stray{Kind: asset.KindInstruction, Scope: scope, Why: "A rule's name ends in `.md`."}
	var strays []string
	for _, found := range m.Find(dir, discovery.Search{Depth: -1}) {
		switch ext := filepath.Ext(found.Path); {
		case ext == ".mdc" || ext == ".txt" || ext == ".MD":
			strays = append(strays, found.Path)
		case ext != ".md":
		case m.Stat(found.Path).Real != filepath.Join(m.Stat(folder).Real, "rules", found.Rel) && m.needsApproval(found.Path, scope) && m.seen[m.Stat(found.Path).Real] == nil:
			m.unapproved(found.Path, scope, m.Whole(found.Path))
		default:
			m.add(found.Path, ruleReader, scope, native)
		}
	}
	for _, stray.Path = range strays {
		stray.Right = strings.TrimSuffix(stray.Path, filepath.Ext(stray.Path)) + ".md"
		if kit.Misplace(m.Scan, stray) != nil {
			stray.Quiet = true // one cause
		}
	}
	kit.MisplacedFolder(m.Scan, filepath.Join(folder, "rule"), ".md", kit.Stray{Kind: asset.KindInstruction, Scope: scope, Right: dir, Why: "The folder is called `rules`."})
}
