package claudecode

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/field"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

var (
	markdownFiles = discovery.Search{Depth: -1, Suffix: ".md"}
	skillType     = field.Object(skillFields)

	skillReader = &discovery.Reader{Limit: discovery.MaxDefinition, Drops: 1_000_000, Prose: true, Brief: true,
		Parse: func(u *discovery.Unit, env *place.Env) { parsePrompt(u, env, asset.KindSkill) }}
	commandReader = &discovery.Reader{Limit: discovery.MaxDefinition, Drops: 1 << 20, Prose: true, Brief: true,
		Parse: func(u *discovery.Unit, env *place.Env) { parsePrompt(u, env, asset.KindCommand) }}
)

// parsePrompt reads a skill or a command. Its first asset is that, and the rest are its hooks.
func parsePrompt(u *discovery.Unit, env *place.Env, kind asset.Kind) {
	m := parseFrontMatter(u, skillType)
	kit.FrontMatterFault(u, m, finding.Warning, agent+" loads the "+kind.Noun()+" without any of its fields.")
	a := &asset.Asset{Kind: kind, At: kit.NameAt(u), Extent: kit.Whole(u.File), Description: describe(u)}
	if a.Manual = yes(u.Root.Get("disable-model-invocation")); !a.Manual {
		a.Context = len(redact.Shorten(a.Description+u.Root.Get("when_to_use").Str(), 1536))
	}
	u.Assets, u.Refs = append(u.Assets, a), kit.Attachments(u)
	body, t := asset.FileBody(u.File, m.Body), parseTemplate(u, kind)
	a.Unsupport(skillFields.Select(u.Root, field.Unsupported)...)
	fork := u.Root.Get("context").Str() == "fork"
	if kind == asset.KindCommand {
		settings := slices.DeleteFunc(skillFields.Select(u.Root, field.Behaviour, field.Unsupported), func(n *document.Node) bool {
			return n.Key == "allowed-tools" || n.Key == "paths" // the one grants nothing here, the other nowhere
		})
		a.Def = &asset.Command{Body: body, Shell: t.shell, Positional: t.positional, Settings: settings, Syntax: syntax, Task: delegation(u.Root, env),
			Vars: map[string]string{"CLAUDE_PROJECT_DIR": env.Cwd}}
	} else {
		a.Def = &asset.Skill{Body: body, Root: asset.RootClaude}
		if fork {
			a.Unsupport(u.Root.Get("context"))
		}
		if len(t.shell) > 0 {
			a.Unsupported = append(a.Unsupported, asset.Feature{Name: "a shell command", At: t.shellAt})
		}
		if scopePatterns(u) != nil {
			a.Set(asset.OnDemand, "path-scoped", "It is offered once a file matches its `paths`.")
		}
	}
	if n := u.Root.Get("agent"); n != nil && !fork {
		u.Findings.Warn("field-ignored", n.KeyAt(), "%s ignores `agent` without `context: fork`, so this runs in the main conversation.", agent)
	}
	parseHooks(u, u.Root.Get("hooks"), "")
}

func describe(u *discovery.Unit) string {
	if n := u.Root.Get("description"); n.Is(document.String|document.Number) && n.Value != "" {
		return n.Value
	}
	line, _, _ := strings.Cut(strings.TrimSpace(u.File.Text[u.Body:]), "\n")
	return strings.Clone(redact.Shorten(strings.TrimSpace(strings.TrimLeft(line, "#")), 100))
}

func (l *loader) skillsAndCommands() {
	folders := append([]folder{{l.user, asset.User}}, l.projectFolders(l.top())...)
	winners := kit.Winners{}
	for _, f := range folders {
		l.skills(f, winners, false)
	}
	for _, f := range folders {
		l.commands(f, winners)
	}
	for _, path := range l.Nested {
		if filepath.Base(path) == ".claude" && !l.isUserFolder(path) {
			l.skills(folder{path, asset.Project}, kit.Winners{}, true)
		}
	}
	const why = "It looks in `.claude/skills`, which may be a link."
	kit.Foreign(l.Scan, filepath.Join(l.Env.Root, ".agents", "skills"), asset.KindSkill, asset.Project, why)
	kit.Foreign(l.Scan, filepath.Join(l.Env.Home, ".agents", "skills"), asset.KindSkill, asset.User, why)
	l.checkListing()
}

// addPrompt lists a skill or a command, with its hooks.
func (l *loader) addPrompt(path, name string, reader *discovery.Reader, scope asset.Scope) *asset.Asset {
	u := l.Read(path, reader)
	if u == nil || len(u.Assets) == 0 {
		return nil
	}
	a := l.addWithHooks(u, scope)
	a.Name = name
	kit.CheckAttachments(l.Scan, u, l.Env.Cwd, "the folder where it starts")
	if a.Context > 0 {
		a.Context += len(name)
	}
	switch l.setting("skillOverrides", name).Str() {
	case "off":
		a.Set(asset.Disabled, "disabled", "`skillOverrides` switches it off.")
	case "user-invocable-only":
		a.Context, a.Manual = 0, true
	case "name-only":
		a.Context = 0
	}
	if slices.Contains(builtInCommands, name) && a.Native.Live() {
		l.Findings.Inform("built-in-replaced", a.At, "This %s replaces %s's own `/%s`.", a.Kind.Noun(), agent, name)
	}
	return a
}

func (l *loader) addWithHooks(u *discovery.Unit, scope asset.Scope) *asset.Asset {
	a := l.Add(u.Assets[0], scope)
	for _, hook := range u.Assets[1:] {
		if h := l.addHook(hook, scope); h.Native == asset.Loads {
			h.Set(asset.OnDemand, "nested", "It is active while its "+a.Kind.Noun()+" runs.")
		}
	}
	return a
}

var builtInCommands = []string{"help", "init", "compact", "clear", "config", "context", "model", "mcp", "agents", "memory", "permissions",
	"resume", "status", "usage", "doctor", "hooks", "login", "logout", "exit", "plan", "review", "code-review", "security-review"}

func (l *loader) skills(f folder, winners kit.Winners, nested bool) {
	root := filepath.Join(f.path, "skills")
	kit.BrokenFolder(l.Scan, root)
	// A link to another agent's folder may hold what is right for that agent.
	borrowed := l.Stat(root).Link
	var strays []string
	for _, found := range l.Find(root, discovery.Search{Depth: 0, Suffix: ".md"}) {
		strays = append(strays, found.Path)
	}
	names, _ := l.List(root) // Find has reported a failure
	for _, name := range names {
		dir := filepath.Join(root, name)
		file := filepath.Join(dir, "SKILL.md")
		if !l.Stat(dir).IsDir() {
			kit.BrokenFolder(l.Scan, dir)
			continue
		}
		if f.scope == asset.User && l.plugin(dir) {
			continue
		}
		if !l.Stat(file).Exists() {
			strays = append(strays, dir)
			continue
		}
		twice := l.Loaded(file)
		a := l.addPrompt(file, name, skillReader, f.scope)
		switch {
		case a == nil:
			continue
		case twice && winners[name] == nil:
			a.Set(asset.Shadowed, "shadowed", "Another link leads to the same skill.")
		case name == "synced":
			a.Set(asset.Invalid, "name-invalid", "The folder name `synced` is reserved.")
			l.Findings.Error("name-invalid", a.At, "%s skips this skill.", agent).Because("The folder name `synced` is reserved.")
		case nested && a.Native == asset.Loads:
			a.Set(asset.OnDemand, "nested", "It is offered once a file in its folder is read.")
		case strings.Contains(name, " "):
			l.Findings.Inform("name-invalid", a.At, "The folder's name has a space, so nobody can type this skill in %s. The model can still choose it.", agent)
		}
		winners.Offer(l.Scan, a)
	}
	for _, path := range strays {
		l.straySkills(root, path, f.scope, borrowed)
	}
	kit.MisplacedFolder(l.Scan, filepath.Join(f.path, "skill"), "SKILL.md", kit.Stray{Kind: asset.KindSkill, Scope: f.scope, Right: root, Why: "The folder is called `skills`."})
}

// straySkills reports what is meant as a skill at path, which is a flat file or a folder with no SKILL.md.
func (l *loader) straySkills(root, path string, scope asset.Scope, quiet bool) {
	if !l.Stat(path).IsDir() {
		kit.StraySkill(l.Scan, root, path, scope)
		return
	}
	if l.Stat(filepath.Join(path, ".claude-plugin")).Exists() || filepath.Base(path) == "synced" {
		return
	}
	for _, found := range l.Find(path, discovery.Search{Depth: 3, Suffix: "SKILL.md", SkipDots: true}) {
		name := filepath.Base(filepath.Dir(found.Path))
		if !strings.Contains(found.Rel, "/") {
			kit.StraySkill(l.Scan, root, found.Path, scope)
		} else if filepath.Base(found.Path) == "SKILL.md" && kit.Misplace(l.Scan, kit.Stray{Path: found.Path, Kind: asset.KindSkill, Name: name, Scope: scope,
			Quiet: quiet || shelved(filepath.Base(path)), Why: "It looks only one level below `skills/`, so it finds no skill in " + l.Quote(path) + "."}) != nil {
			quiet = true // one cause
		}
	}
}

// shelved reports whether a folder's name says that what it holds is meant not to load.
func shelved(name string) bool {
	return name[0] == '.' || name[0] == '_' || slices.Contains([]string{"archive", "archived", "disabled", "deprecated", "drafts", "old"}, name)
}

func (l *loader) commands(f folder, winners kit.Winners) {
	root := filepath.Join(f.path, "commands")
	kit.BrokenFolder(l.Scan, root)
	files := l.Find(root, markdownFiles)
	wholes := map[string]string{} // folders that are one command, by their SKILL.md
	for _, found := range files {
		if strings.EqualFold(path.Base(found.Rel), "SKILL.md") && strings.HasSuffix(found.Rel, ".md") {
			wholes[path.Dir(found.Rel)] = found.Path
		}
	}
	here := map[string]*asset.Asset{}
	for _, found := range files {
		name, ok := strings.CutSuffix(found.Rel, ".md")
		whole := wholes[path.Dir(found.Rel)]
		if !ok || whole != "" && whole != found.Path || l.Loaded(found.Path) {
			continue
		}
		if whole != "" {
			if name = path.Dir(found.Rel); name == "." {
				name = "commands"
			}
		}
		a := l.addPrompt(found.Path, strings.ReplaceAll(name, "/", ":"), commandReader, f.scope)
		if a == nil {
			continue
		}
		if twin := here[a.Name]; twin != nil {
			kit.Race(l.Scan, a, twin)
		}
		here[a.Name] = a
		winners.Offer(l.Scan, a)
	}
	kit.MisplacedFolder(l.Scan, filepath.Join(f.path, "command"), ".md", kit.Stray{Kind: asset.KindCommand, Scope: f.scope, Right: root, Why: "The folder is called `commands`."})
}

// checkListing reports the first skill whose description no longer fits into the model's list.
func (l *loader) checkListing() {
	budget := 30_000
	if strings.Contains(l.setting("model").Str(), "haiku") {
		budget = 8_000
	}
	if l.setting("skillListingBudgetFraction") != nil || l.setting("env", "SLASH_COMMAND_TOOL_CHAR_BUDGET") != nil {
		return
	}
	used := 0
	for _, a := range l.Assets {
		if a.Native != asset.Loads || a.Kind != asset.KindSkill && a.Kind != asset.KindCommand || a.Context == 0 {
			continue
		}
		if used += min(a.Context, len(a.Name)+utf8.RuneCountInString(a.Description)); used > budget {
			l.Findings.Warn("listing-budget", a.At, "With this one, the descriptions of skills and commands pass %s's budget of %d characters, so it offers some by name alone. `skillListingBudgetFraction` raises the budget.", agent, budget)
			return
		}
	}
}
