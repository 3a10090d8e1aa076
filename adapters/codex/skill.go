package codex

import (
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

// frontMatter repairs an unquoted value with a colon inside, or that starts like a list, a map or a reserved sign.
var frontMatter = document.Dialect{Fence: document.FenceAlone, Repair: func(_ bool, key, value string) bool {
	if value == "" || strings.HasPrefix(key, "- ") || strings.ContainsAny(value[:1], `"'|>`) {
		return false
	}
	if strings.ContainsAny(value[:1], "[{@`") {
		return document.ParseYAML(document.NewFile("", "", value)).Err != nil
	}
	text, _, _ := strings.Cut(value, " #")
	return strings.Contains(text, ": ")
}}

var skillReader = &discovery.Reader{Limit: discovery.MaxDefinition, Prose: true, Brief: true, Parse: func(u *discovery.Unit, _ *place.Env) {
	m := document.ParseMarkdown(u.File, frontMatter)
	u.Root, u.Body, u.Schema = m.Root, m.Body, skillType
	a := &asset.Asset{Kind: asset.KindSkill, Name: scalar(u.Root.Get("name")), At: kit.NameAt(u), Extent: kit.Whole(u.File), Description: scalar(u.Root.Get("description"))}
	if a.Name == "" {
		a.Name = filepath.Base(filepath.Dir(u.File.Real))
	}
	u.Assets = append(u.Assets, a)
	if u.Rejected = !checkSkill(u, m); u.Rejected {
		a.Set(asset.Invalid, "invalid", "Its front matter is missing or malformed.")
		return
	}
	def := &asset.Skill{Body: asset.FileBody(u.File, m.Body), Root: asset.RootCodex}
	if strings.Contains(filepath.ToSlash(u.File.Path), "/.agents/skills/") {
		def.Root = asset.RootAgents
	}
	a.Def, a.Context = def, len(a.Name)+len(u.File.Real) // by default the model sees no description
	for _, n := range skillType.Fields.Select(u.Root, field.Ignored) {
		if !n.False() || n.Key == "user-invocable" {
			u.Findings.Hint("field-ignored", n.KeyAt(), "%s ignores `%s`. %s", agent, n.Key, skillType.Fields.Find(n.Key).Doc)
		}
	}
	if i := strings.Index(u.File.Text[m.Body:], "$ARGUMENTS"); i >= 0 {
		u.Findings.Hint("placeholder-literal", u.File.At(m.Body+i, m.Body+i+len("$ARGUMENTS")), "%s fills in nothing in a skill, so the model sees this text.", agent)
	}
	kit.CutShort(u, u.Root.Get("description"), agent)
	kit.Invisible(u, agent)
}}

func scalar(n *document.Node) string {
	if !n.Is(document.String | document.Number | document.Bool | document.Date) {
		return ""
	}
	return strings.Join(strings.Fields(n.Value), " ")
}

// checkSkill reports whether Codex keeps the file.
func checkSkill(u *discovery.Unit, m *document.Markdown) bool {
	const effect = agent + " drops this skill."
	f := u.File
	name, description, metadata := u.Root.Get("name"), u.Root.Get("description"), u.Root.Get("metadata")
	repeat := slices.IndexFunc(m.Repeats, func(r document.Repeat) bool {
		return r.Map == u.Root && (r.Kept.Key == "name" || r.Kept.Key == "description" || r.Kept.Key == "metadata")
	})
	wrong := func(n *document.Node, t *field.Type) { kit.Typed(&u.Findings, t, n, effect) }
	switch {
	case strings.HasPrefix(f.Text, document.BOM):
		u.Findings.Error("encoding-refused", f.Top(), "%s Save it as UTF-8 without one; the other agents take both.", effect).Because("The file starts with a byte order mark.")
	case u.Err == nil && !utf8.ValidString(f.Text):
		valid := len(f.Text) - len(strings.TrimLeftFunc(f.Text, func(r rune) bool { return r != utf8.RuneError }))
		u.Findings.Error("encoding-refused", f.At(valid, valid+1), effect).Because("This byte is not UTF-8.")
	case kit.FrontMatterFault(u, m, finding.Error, effect):
	case repeat >= 0:
		u.Findings.Error("duplicate-key", m.Repeats[repeat].Kept.KeyAt(), effect).Because("The key `%s` comes twice.", m.Repeats[repeat].Kept.Key)
	case description == nil:
		u.Findings.Error("field-missing", f.Top(), effect).Because("There is no front matter with a `description`.")
	case scalar(description) == "":
		wrong(description, &field.Type{Name: field.Text.Name, Kinds: document.String, Valid: func(n *document.Node) bool { return scalar(n) != "" }})
	case name.Is(document.List | document.Map):
		wrong(name, field.String)
	case utf8.RuneCountInString(scalar(name)) > 64:
		u.Findings.Error("name-invalid", name.Location, effect).Because("A name has at most 64 characters.")
	case metadata != nil && !metadata.Is(document.Map|document.Null):
		wrong(metadata, field.Map)
	case metadata.Get("short-description").Is(document.List | document.Map):
		wrong(metadata.Get("short-description"), field.String)
	default:
		return true
	}
	return false
}

var policyReader = &discovery.Reader{Limit: discovery.MaxDefinition, Parse: func(u *discovery.Unit, _ *place.Env) {
	t := document.ParseYAML(u.File)
	if u.Root = t.Root; t.Err != nil {
		u.Findings.Warn("syntax-error", t.Err.At, "%s loads the skill, but ignores this file and any policy in it.", agent).Because("Invalid YAML: %s.", t.Err.Message)
	}
}}

var builtInSkills = []string{"create-statusline", "imagegen", "match-settings-to-the-task", "openai-docs", "review-agent", "skill-creator", "skill-installer"}

// A catalogue gathers the skills of all roots.
type catalogue struct {
	*loader
	first   map[string]*asset.Asset // by name
	plugins map[string]string       // the prefix of the names below a folder
	strays  []func()
}

func (l *loader) skills() {
	c := &catalogue{loader: l, first: map[string]*asset.Asset{}, plugins: map[string]string{}}
	user := []string{filepath.Join(l.home, "skills"), filepath.Join(l.Env.Home, ".agents", "skills")}
	for _, dir := range slices.Backward(l.dirs) {
		for _, folder := range []string{".codex", ".agents"} {
			if root := filepath.Join(dir, folder, "skills"); !slices.Contains(user, root) {
				c.root(root, l.Scope(root))
			}
		}
	}
	for _, root := range user {
		c.root(root, asset.User)
	}
	// Only now is it known which files some other way leads to.
	for _, report := range c.strays {
		report()
	}
	for _, entry := range l.own.Get("skills", "config").Elements() {
		if n := entry.Get("path"); n.Str() != "" && l.Stat(l.named(n)).IsDir() {
			l.Findings.Warn("pattern-never-matches", n.Location, "%s compares this with the path of a `SKILL.md` file, so a folder switches nothing.", agent).
				Replace("Name the `SKILL.md` file", document.Quote(strings.TrimSuffix(n.Value, "/")+"/SKILL.md"))
		}
	}
	kit.Foreign(l.Scan, filepath.Join(l.Env.Root, ".claude", "skills"), asset.KindSkill, asset.Project, "It looks in `.agents/skills`, which may be a link.")
}

func (c *catalogue) root(root string, scope asset.Scope) {
	kit.BrokenFolder(c.Scan, root)
	for _, found := range c.Find(root, discovery.Search{Depth: 6, Suffix: ".md", SkipDots: true}) {
		switch {
		case filepath.Base(found.Path) != "SKILL.md":
			if strings.EqualFold(filepath.Base(found.Path), "SKILL.md") || !strings.Contains(found.Rel, "/") {
				c.strays = append(c.strays, func() { kit.StraySkill(c.Scan, root, found.Path, scope) })
			}
		case c.Stat(found.Path).Link:
			c.strays = append(c.strays, func() {
				kit.Misplace(c.Scan, kit.Stray{Path: found.Path, Kind: asset.KindSkill, Name: filepath.Base(filepath.Dir(found.Path)), Scope: scope,
					Why: "It follows a link to a skill's folder, but not one to `SKILL.md` itself."})
			})
		case !c.Loaded(found.Path):
			if u := c.Read(found.Path, skillReader); u != nil && len(u.Assets) > 0 {
				c.add(u, scope)
			}
		}
	}
	kit.MisplacedFolder(c.Scan, strings.TrimSuffix(root, "s"), "SKILL.md", kit.Stray{Kind: asset.KindSkill, Scope: scope, Right: root, Why: "The folder is called `skills`."})
}

func (c *catalogue) add(u *discovery.Unit, scope asset.Scope) {
	a := c.Add(u.Assets[0], scope)
	dir := filepath.Dir(u.File.Real)
	if a.Name = c.prefix(dir) + a.Name; a.Native != asset.Loads {
		return
	}
	for _, entry := range c.own.Get("skills", "config").Elements() {
		if path := entry.Get("path"); entry.Get("name").Str() == a.Name || path.Str() != "" && c.Stat(c.named(path)).Real == u.File.Real {
			if a.Set(asset.Loads, "", ""); entry.Get("enabled").False() {
				a.Set(asset.Disabled, "disabled", "`skills.config` switches it off.")
			}
		}
	}
	if a.Native != asset.Loads {
		return
	}
	policy := c.Read(filepath.Join(filepath.Dir(u.File.Path), "agents", "openai.yaml"), policyReader)
	if policy != nil && policy.Root.Get("policy", "allow_implicit_invocation").False() {
		a.Context, a.Manual = 0, true
	} else if n := u.Root.Get("disable-model-invocation"); n.True() && strings.Contains(filepath.ToSlash(u.File.Real), "/.codex/") {
		c.Findings.Warn("guard-ineffective", n.KeyAt(), "%s ignores this field. %s", agent, skillType.Fields.Find(n.Key).Doc)
	}
	if other := c.first[a.Name]; other != nil {
		c.Findings.Warn("name-ambiguous", other.At, "%s has another skill of this name, in %s, so a bare %s selects neither.",
			agent, c.Quote(a.At.File.Path), redact.Quote("$"+a.Name)).See(a.At, "The other one.")
	} else if c.first[a.Name] = a; slices.Contains(builtInSkills, a.Name) && !c.config.Get("skills", "bundled", "enabled").False() {
		c.Findings.Inform("name-ambiguous", a.At, "%s has a built-in skill of this name, so a bare `$%s` selects neither.", agent, a.Name)
	}
}

// prefix returns "PLUGIN:" for a real folder that lies in a plugin.
func (c *catalogue) prefix(dir string) string {
	prefix, known := c.plugins[dir]
	if known {
		return prefix
	}
	if parent := filepath.Dir(dir); parent != dir {
		prefix = c.prefix(parent)
	}
	for _, folder := range []string{".cursor-plugin", ".claude-plugin", ".codex-plugin"} {
		if !c.Stat(filepath.Join(dir, folder)).IsDir() {
			continue
		}
		if u := c.Peek(filepath.Join(dir, folder, "plugin.json"), discovery.JSON); u != nil && u.Root.Is(document.Map) {
			if prefix = u.Root.Get("name").Str() + ":"; prefix == ":" {
				prefix = filepath.Base(dir) + ":"
			}
		}
	}
	c.plugins[dir] = prefix
	return prefix
}
