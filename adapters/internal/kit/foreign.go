package kit

import (
	"path"
	"path/filepath"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
)

// Foreign lists the definitions in another agent's folder that this agent has
// nothing of the same name for. They are in their right place, so each is only
// a hint, and none is read. Why says where this agent looks.
func Foreign(s *discovery.Scan, dir string, kind asset.Kind, scope asset.Scope, why string) {
	if !s.Present || !s.Stat(dir).IsDir() {
		return
	}
	own := map[string]bool{}
	for _, a := range s.Assets {
		own[a.Name] = own[a.Name] || a.Kind == kind
	}
	var files []discovery.Found
	if kind == asset.KindSkill {
		names, _ := s.List(dir) // its own agent reports a folder that cannot be read
		for _, name := range names {
			files = append(files, discovery.Found{Path: filepath.Join(dir, name, "SKILL.md"), Rel: name + ".md"})
		}
	} else {
		files = s.Find(dir, discovery.Search{Depth: 2, Suffix: ".md"})
	}
	message := s.Adapter.Title + " does not read this " + kind.Noun() + ". " + why
	for _, found := range files {
		name := strings.TrimSuffix(found.Rel, path.Ext(found.Rel))
		if own[name] || Documentation(found.Path) || !s.Stat(found.Path).IsFile() || s.Loaded(found.Path) {
			continue
		}
		a := s.Add(&asset.Asset{Kind: kind, Name: name, At: s.Whole(found.Path)}, scope)
		a.Set(asset.Misplaced, "other-agent", message)
		s.Findings.Hint("other-agent", a.At, "%s", message)
	}
}

// ForeignServers is Foreign for the servers in a project's .mcp.json.
func ForeignServers(s *discovery.Scan, why string) {
	if !s.Present {
		return
	}
	u := s.Peek(filepath.Join(s.Env.Root, ".mcp.json"), discovery.JSON)
	if u == nil || u.Root.Get("mcpServers") == nil {
		return
	}
	before := len(s.Assets)
	f := UnreadServers(s, u.Root.Get("mcpServers"), asset.Project, why)
	Off(s.Findings, len(s.Findings)-1)
	f.Code = "other-agent"
	if len(s.Assets) == before {
		s.Findings = s.Findings[:len(s.Findings)-1]
	}
}
