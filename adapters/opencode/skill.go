package opencode

import (
	"path/filepath"
	"slices"
	"strings"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/place"
)

var skillReader = &discovery.Reader{Limit: discovery.MaxDefinition, Prose: true, Brief: true, Parse: func(u *discovery.Unit, _ *place.Env) {
	const effect = agent + " drops this skill."
	a := parseMarkdown(u, asset.KindSkill, skillType, "", effect)
	folder := filepath.Base(filepath.Dir(u.File.Path))
	if !u.Rejected && u.Root == nil && a.Withheld == nil {
		u.Rejected = true
		u.Findings.Error("field-missing", u.File.Top(), effect).Because("There is no front matter with a `name`.")
		a.Set(asset.Invalid, "invalid", "It has no name.")
	}
	if u.Root != nil && u.Root.Get("name") == nil {
		i, at := slices.IndexFunc(u.Findings, func(f *finding.Finding) bool { return f.Code == "field-missing" }), u.File.LineAt(u.Root.Start).Start
		if i >= 0 && !strings.HasPrefix(u.Root.Text(), "{") && at == u.Root.Start && len(u.Findings[i].Fixes) == 0 {
			u.Findings[i].Fix("Name the skill after its folder", document.Edit{At: u.File.At(at, at), New: "name: " + document.Quote(folder) + u.File.Newline()})
		}
	}
	if a.Name == "" {
		a.Name = folder
	}
	if a.Def = (&asset.Skill{Body: asset.FileBody(u.File, u.Body)}); a.Description != "" {
		a.Context = len(a.Name) + len(a.Description) + len(u.File.Path)
	} else if !u.Rejected && a.Withheld == nil {
		u.Findings.Warn("field-missing", a.At, "%s loads the skill, but never offers it to the model.", agent).Because("`description` is missing.")
	}
}}

// A shelf gathers skills in the order in which OpenCode starts to read them.
type shelf struct {
	*loader
	last map[string]*asset.Asset // by name
}

func (l *loader) listSkills() {
	s := shelf{l, map[string]*asset.Asset{}}
	foreign := func(dir string, scope asset.Scope) {
		if !l.on("DISABLE_EXTERNAL_SKILLS", "DISABLE_CLAUDE_CODE", "DISABLE_CLAUDE_CODE_SKILLS") {
			s.root(filepath.Join(dir, ".claude", "skills"), scope, asset.RootClaude)
		}
		if !l.on("DISABLE_EXTERNAL_SKILLS") {
			s.root(filepath.Join(dir, ".agents", "skills"), scope, asset.RootAgents)
		}
	}
	foreign(l.Env.Home, asset.User)
	for _, dir := range slices.Backward(l.walk) {
		foreign(dir, l.Scope(dir))
	}
	for _, f := range l.folders {
		s.root(filepath.Join(f.path, "skill"), f.scope, asset.RootOpenCode)
		s.root(filepath.Join(f.path, "skills"), f.scope, asset.RootOpenCode)
	}
	skills := l.config.Get("skills")
	for _, n := range slices.Concat(skills.Elements(), skills.Get("paths").Elements()) {
		path, known := expand(l.Env, n.Str())
		if !known || path == "" || strings.Contains(path, "://") {
			continue
		}
		if root := l.Env.Expand(l.Env.Cwd, path); l.Stat(root).IsDir() {
			s.root(root, l.scopeOf(n, root), asset.RootConfigured)
		} else if f := l.Findings.Warn("pattern-never-matches", n.Location, "%s finds no skills here, because %s is not a folder. The path starts at the working folder.", agent, l.Quote(root)); !l.Shared(root) || l.scopes[n.File] == asset.User {
			f.Severity = finding.Information
		}
	}
}

func (s shelf) root(root string, scope asset.Scope, rank asset.SkillRoot) {
	search := discovery.Search{Depth: -1, Suffix: "SKILL.md", SkipDots: rank == asset.RootOpenCode || rank == asset.RootConfigured}
	if rank == asset.RootOpenCode {
		kit.BrokenFolder(s.Scan, root)
		search.Suffix = ".md"
	}
	for _, found := range s.Find(root, search) {
		if filepath.Base(found.Path) != "SKILL.md" {
			if rank == asset.RootOpenCode {
				kit.StraySkill(s.Scan, root, found.Path, scope)
			}
			continue
		}
		if s.Loaded(found.Path) {
			continue
		}
		u := s.Read(found.Path, skillReader)
		if u == nil || len(u.Assets) == 0 {
			continue
		}
		a := s.Add(u.Assets[0], scope)
		if a.Def = (&asset.Skill{Body: a.Def.(*asset.Skill).Body, Root: rank}); a.Native != asset.Loads {
			continue
		}
		if earlier := s.last[a.Name]; earlier != nil {
			kit.Race(s.Scan, earlier, a)
		}
		s.last[a.Name] = a
	}
}
