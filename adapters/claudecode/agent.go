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
	"obf-sidecar/workspace/redact"
)

const dropsAgent = agent + " drops this agent."

var builtInAgents = []string{"claude", "Explore", "general-purpose", "Plan", "statusline-setup", "claude-code-guide"}

var agentType = field.Object(agentFields)

var agentReader = &discovery.Reader{Limit: discovery.MaxDefinition, Drops: 1 << 20, Prose: true, Brief: true, Parse: func(u *discovery.Unit, env *place.Env) {
	m := parseFrontMatter(u, agentType)
	a := &asset.Asset{Kind: asset.KindAgent, Name: u.Root.Get("name").Str(), At: kit.NameAt(u), Extent: kit.Whole(u.File), Description: u.Root.Get("description").Str()}
	u.Assets = append(u.Assets, a)
	if u.Rejected = !checkAgent(u, m) || !parseHooks(u, u.Root.Get("hooks"), dropsAgent); u.Rejected {
		if a.Name == "" {
			a.Name = strings.TrimSuffix(filepath.Base(u.File.Path), ".md")
		}
		a.Set(asset.Invalid, "invalid", "Its front matter is missing or malformed.")
		u.Assets = u.Assets[:1]
		return
	}
	a.Context = len(a.Name) + len(a.Description)
	a.Def = newAgent(u, env)
	a.Unsupport(agentFields.Select(u.Root, field.Unsupported)...)
	checkTools(u)
}}

// checkAgent reports whether Claude Code keeps the file.
func checkAgent(u *discovery.Unit, m *document.Markdown) bool {
	if kit.FrontMatterFault(u, m, finding.Error, dropsAgent) {
		return false
	}
	if u.Root.Get("name") == nil && u.Root.Get("description") == nil && kit.Documentation(u.File.Path) {
		u.Findings.Hint("field-missing", u.File.Top(), "%s passes over this file, since it has no `name` and `description`.", agent)
		return false
	}
	if !u.Root.Is(document.Map) {
		u.Findings.Error("field-missing", u.File.Top(), dropsAgent).Because("There is no front matter with `name` and `description`.")
		return false
	}
	kept := true
	for _, mismatch := range agentType.Check(u.Root) {
		switch n := mismatch.Node; {
		case mismatch.Missing != "" || n.Key == "name" || n.Key == "description" || n.Key == "hooks" && !n.Is(document.Null):
			mismatch.Report(&u.Findings, finding.Error, dropsAgent)
			kept = false
		case n.Key != "tools" && n.Key != "color" && !n.Is(document.Null):
			mismatch.Report(&u.Findings, finding.Warning, "%s loads the agent without this field.", agent)
		}
	}
	if name := u.Root.Get("name"); strings.Contains(name.Str(), ":") || strings.HasPrefix(name.Str(), "-") {
		u.Findings.Error("name-invalid", name.Location, dropsAgent).Because("A name cannot hold `:` or start with `-`.")
		return false
	}
	return kept
}

func toolNames(n *document.Node) []string {
	var names []string
	for _, item := range append(slices.Clone(n.Elements()), n) {
		names = append(names, splitOutside(item.Str(), ", ", '(', ')')...)
	}
	return names
}

func checkTools(u *discovery.Unit) {
	tools := u.Root.Get("tools")
	names := toolNames(tools)
	miscased := func(name string) bool {
		return !slices.Contains(matchers.Tools, name) && slices.ContainsFunc(matchers.Tools, func(tool string) bool { return strings.EqualFold(tool, name) })
	}
	scopedBash := func(name string) bool { return strings.HasPrefix(name, "Bash(") && name != "Bash(*)" }
	switch i := slices.IndexFunc(names, scopedBash); {
	case tools.Is(document.Map | document.Null):
		u.Findings.Warn("wrong-type", tools.KeyAt(), "%s gives this agent no tools at all.", agent).Because("`tools` must be a string or a list, but is %s.", tools.Kind)
	case slices.ContainsFunc(names, miscased):
		name := names[slices.IndexFunc(names, miscased)]
		u.Findings.Warn("reference-unknown", tools.Find(name), "%s knows its tools by their exact spelling, so it drops %s. With no tool left, the agent refuses to start.", agent, redact.Quote(name))
	case i >= 0 && !slices.Contains(names, "Bash"):
		u.Findings.Warn("guard-ineffective", tools.Find(names[i]), "%s ignores the parentheses in `tools`, so this agent gets all of Bash. Only permission rules limit it.", agent)
	}
	denied := u.Root.Get("disallowedTools")
	if names = toolNames(denied); slices.ContainsFunc(names, scopedBash) {
		u.Findings.Warn("field-ignored", denied.Find(names[slices.IndexFunc(names, scopedBash)]), "%s ignores the parentheses in `disallowedTools`, so this agent loses all of Bash.", agent)
	}
}

func (l *loader) agents() {
	winners := kit.Winners{}
	for _, f := range append(l.projectFolders(l.top()), folder{l.user, asset.User}) {
		root := filepath.Join(f.path, "agents")
		kit.BrokenFolder(l.Scan, root)
		here := map[string]*asset.Asset{}
		for _, a := range l.agentsIn(root, f.scope) {
			if twin := here[a.Name]; twin != nil {
				kit.Race(l.Scan, a, twin)
				continue
			}
			here[a.Name] = a
			if l.listed("Agent("+a.Name+")", "permissions", "deny") {
				a.Context = 0
				l.Findings.Inform("switched-off", a.At, "A deny rule hides this agent from the model in %s.", agent)
			} else if slices.Contains(builtInAgents, a.Name) {
				l.Findings.Inform("built-in-replaced", a.At, "This agent replaces %s's own `%s`.", agent, a.Name)
			}
			winners.Offer(l.Scan, a)
		}
		kit.MisplacedFolder(l.Scan, filepath.Join(f.path, "agent"), ".md", kit.Stray{Kind: asset.KindAgent, Scope: f.scope, Right: root, Why: "The folder is called `agents`."})
	}
}

// agentsIn lists the files of a folder, and returns those that are agents.
func (l *loader) agentsIn(root string, scope asset.Scope) []*asset.Asset {
	var agents []*asset.Asset
	for _, found := range l.Find(root, markdownFiles) {
		if !strings.HasSuffix(found.Path, ".md") {
			continue
		}
		if u := l.Read(found.Path, agentReader); u != nil && len(u.Assets) > 0 {
			if a := l.addWithHooks(u, scope); a.Native.Live() {
				agents = append(agents, a)
			}
		}
	}
	return agents
}

// checkReferences reports the agents and skills that a definition names in vain.
func (l *loader) checkReferences() {
	var agents, skills map[string]*asset.Asset
	for _, u := range l.Units {
		runner, preloads := u.Root.Get("agent"), u.Root.Get("skills")
		if u.Rejected || runner == nil && preloads == nil {
			continue
		}
		if agents == nil {
			agents, skills = l.named(asset.KindAgent), l.named(asset.KindSkill, asset.KindCommand)
		}
		// A plugin, which we do not read, may bring a name with a colon.
		if name := runner.Str(); u.Schema == skillType && u.Root.Get("context").Str() == "fork" && name != "" &&
			agents[name] == nil && !slices.Contains(builtInAgents, name) && !strings.Contains(name, ":") {
			l.Findings.Warn("reference-unknown", runner.Location, "%s has no agent %s, so it runs this without it.", agent, redact.Quote(name))
		}
		if u.Schema != agentType {
			continue
		}
		for _, name := range toolNames(preloads) {
			switch skill := skills[name]; {
			case skill == nil && !strings.Contains(name, ":") && len(l.setting("enabledPlugins").Members()) == 0:
				l.Findings.Warn("reference-unknown", preloads.Find(name), "%s has no skill %s, so the agent starts without it.", agent, redact.Quote(name))
			case skill != nil && skill.Kind == asset.KindSkill && skill.Manual:
				l.Findings.Warn("reference-unknown", preloads.Find(name), "The skill %s has `disable-model-invocation`, so %s starts the agent without it.", redact.Quote(name), agent).
					See(skill.At, "The skill.")
			}
		}
	}
}

// plugin lists what a plugin among the user's skills brings, and reports whether dir is one.
func (l *loader) plugin(dir string) bool {
	manifest := l.Peek(filepath.Join(dir, ".claude-plugin", "plugin.json"), discovery.JSON)
	if manifest == nil || manifest.Root.Get("name").Str() == "" {
		return false
	}
	prefix := manifest.Root.Get("name").Str() + ":"
	for _, a := range l.agentsIn(filepath.Join(dir, "agents"), asset.User) {
		a.Name = prefix + a.Name
	}
	if u := l.Peek(filepath.Join(dir, ".mcp.json"), discovery.JSON); u != nil {
		for _, entry := range u.Root.Get("mcpServers").Members() {
			l.Add(l.server(entry), asset.User).Name = "plugin:" + prefix + entry.Key
		}
	}
	return !l.Stat(filepath.Join(dir, "SKILL.md")).Exists()
}
