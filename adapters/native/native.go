// Package native reads the assets that the user keeps for the sidecar itself.
// No agent reads them, and they need approval like any other.
package native

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/field"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/own"
	"obf-sidecar/workspace/place"
)

const id, title = "native", "obf-sidecar"

// Adapter reads the sidecar's own files.
var Adapter = &discovery.Adapter{ID: id, Title: title, Own: true, Load: load, Hooks: hookDialect, Syntax: kit.Template("").Syntax, ServerFile: &discovery.ServerFile{Add: addServer}}

var instructionReader = kit.Verbatim(title)

func load(s *discovery.Scan) {
	dir := s.Env.ConfigDir()
	addAll := func(path string, reader *discovery.Reader, scope asset.Scope) (last *asset.Asset) {
		if u := s.Read(path, reader); u != nil {
			for _, a := range u.Assets {
				last = s.Add(a, scope)
			}
		}
		return last
	}
	addAll(filepath.Join(dir, "AGENTS.md"), instructionReader, asset.User)
	addAll(filepath.Join(dir, "hooks.json"), hooksReader, asset.User)
	importedHooks(s)
	servers(s, own.Servers(s.Env))
	type root struct {
		path   string
		reader *discovery.Reader
		scope  asset.Scope
	}
	roots := []root{{filepath.Join(s.Env.Root, ".openbitfun", "skills"), skillReader, asset.Project}, {filepath.Join(dir, "agents"), agentReader, asset.User}}
	for _, scope := range []asset.Scope{asset.Local, asset.User} {
		content := own.Content(s.Env, scope == asset.Local)
		if !s.Stat(content).Exists() {
			continue
		}
		for i, kind := range []asset.Kind{asset.KindInstruction, asset.KindSkill, asset.KindCommand, asset.KindReference} {
			roots = append(roots, root{filepath.Join(content, own.Folder(kind)), []*discovery.Reader{ruleReader, skillReader, commandReader, referenceReader}[i], scope})
		}
	}
	for _, root := range roots {
		for _, found := range s.Find(root.path, discovery.Search{Depth: 4, Suffix: ".md", SkipDots: true}) {
			name, wanted := strings.TrimSuffix(found.Rel, ".md"), !kit.Documentation(found.Path)
			if root.reader == skillReader {
				name, wanted = filepath.Base(filepath.Dir(found.Path)), filepath.Base(found.Path) == "SKILL.md"
			}
			if !wanted {
				continue
			}
			if a := addAll(found.Path, root.reader, root.scope); a != nil {
				// A repository cannot make its own file stand for another's.
				if a.Name = cmp.Or(a.Name, name); root.scope == asset.Project {
					a.Origin = nil
				}
			}
		}
	}
	s.Present = len(s.Units) > 0
	// Cursor's skills are served too. They are not ours to judge, so their faults are not reported.
	for _, base := range []string{s.Env.Root, s.Env.Home} {
		for _, found := range s.Find(filepath.Join(base, ".cursor", "skills"), discovery.Search{Depth: 1, Suffix: "SKILL.md"}) {
			if u := s.Peek(found.Path, skillReader); u != nil && len(u.Assets) > 0 && !u.Rejected {
				scope := asset.Project
				if base == s.Env.Home {
					scope = asset.User
				}
				a := s.Add(u.Assets[0], scope)
				a.Origin = nil
				a.Name, a.Def = cmp.Or(a.Name, filepath.Base(filepath.Dir(found.Path))), &asset.Skill{Body: *asset.BodyOf(a.Def), Root: asset.RootCursor}
			}
		}
	}
}

var header = field.Table{
	{Name: "name", Type: field.Text, Class: field.Display, Doc: "Replaces the name of the file, or of a skill's folder."},
	{Name: "description", Type: field.String, Class: field.Display, Doc: "What it is for."},
	{Name: "manual", Type: field.Bool, Class: field.Display, Doc: "Only you can invoke it, and no model."},
	originField,
}

var originField = field.Field{Name: own.OriginKey, Type: field.Map, Class: field.Display, Doc: "What it is a copy of. An import writes it."}

var agentType = field.Object(append(field.Table{
	{Name: "model", Type: field.String, Doc: "The id of a model in the settings."},
	{Name: "tools", Type: field.Strings, Doc: "The only tools that it gets."},
}, header...))

var (
	ruleReader = markdown(asset.KindInstruction, field.Object(append(field.Table{{Name: "paths", Type: field.Strings, Doc: "It applies only to the files that match one of these gitignore patterns."}}, header...)),
		func(u *discovery.Unit) asset.Definition {
			return &asset.Instruction{Body: asset.FileBody(u.File, u.Body), Paths: u.Root.Get("paths").Strings()}
		})
	referenceReader = markdown(asset.KindReference, field.Object(append(field.Table{{Name: "path", Type: field.String, Doc: "The folder. It is listed, and grants nothing."}}, header...)),
		func(u *discovery.Unit) asset.Definition { return &asset.Reference{Path: u.Root.Get("path").Str()} })
	skillReader = markdown(asset.KindSkill, field.Object(header), func(u *discovery.Unit) asset.Definition {
		return &asset.Skill{Body: asset.FileBody(u.File, u.Body), Root: asset.RootNative}
	})
	commandReader = markdown(asset.KindCommand, field.Object(header), func(u *discovery.Unit) asset.Definition {
		def := kit.Template(u.File.Text[u.Body:])
		def.Body = asset.FileBody(u.File, u.Body)
		return def
	})
	agentReader = markdown(asset.KindAgent, agentType, func(u *discovery.Unit) asset.Definition {
		def := &asset.Agent{Prompt: asset.HeldBody(u.File, u.Body), Primary: true, Subagent: true, Permit: only(u.Root.Get("tools")), Settings: agentType.Fields.Select(u.Root, field.Behaviour)}
		if model := u.Root.Get("model").Str(); model != "inherit" {
			def.Model.Reference = model
		}
		return def
	})
)

// only allows the tools that a list names as the gateway does, where * stands for any text.
func only(tools *document.Node) asset.Permit {
	return func(u asset.Use) asset.Access {
		name := cmp.Or(u.Own, u.Tool)
		if u.Server != "" {
			name = asset.ToolName(u.Server) + "__" + asset.ToolName(u.Tool)
		}
		if tools == nil || u.Own == asset.Reveal || slices.ContainsFunc(tools.Strings(), func(pattern string) bool { return kit.Wildcard(pattern, name) }) {
			return asset.Allow
		}
		return asset.Deny
	}
}

func markdown(kind asset.Kind, t *field.Type, define func(*discovery.Unit) asset.Definition) *discovery.Reader {
	effect := title + " drops this " + kind.Noun() + "."
	dialect := document.Dialect{Tabs: true, Repair: func(indented bool, _, value string) bool { return !indented && strings.Contains(value, ": ") }}
	limit := int64(discovery.MaxDefinition)
	if kind == asset.KindInstruction {
		limit = discovery.MaxInstruction
	}
	return &discovery.Reader{Limit: limit, Prose: true, Brief: true, Parse: func(u *discovery.Unit, _ *place.Env) {
		m := document.ParseMarkdown(u.File, dialect)
		u.Root, u.Body, u.Schema = m.Root, m.Body, t
		a := &asset.Asset{Kind: kind, Name: u.Root.Get("name").Str(), At: kit.NameAt(u), Extent: kit.Whole(u.File), Description: u.Root.Get("description").Str(),
			Manual: u.Root.Get("manual").True(), Origin: asset.OriginOf(u.Root.Get(own.OriginKey))}
		if u.Rejected = kit.FrontMatterFault(u, m, finding.Error, effect) || u.Root.Is(document.Map) && !kit.Typed(&u.Findings, t, u.Root, effect); u.Rejected {
			a.Set(asset.Invalid, "invalid", "Its front matter is malformed.")
		} else if a.Def = define(u); kind == asset.KindInstruction && u.Root.Get("paths").Strings() != nil {
			a.Set(asset.OnDemand, "path-scoped", "It applies once a file matches its `paths`.")
		}
		kit.Invisible(u, title)
		u.Assets = append(u.Assets, a)
	}}
}
