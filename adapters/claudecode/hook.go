package claudecode

import (
	"path/filepath"
	"slices"
	"strings"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/redact"
)

// guards reports whether hooks on the event can refuse a tool call. Claude Code
// would rather lose a whole file than run without one of them.
func guards(event string) bool { return event == "PreToolUse" || event == "PermissionRequest" }

// parseHooks adds the hooks of a file to its assets. It returns false if a fault
// has the effect lostFile; where that is empty, no fault does.
func parseHooks(u *discovery.Unit, hooks *document.Node, lostFile string) bool {
	sound := true
	for _, n := range hooks.Members() {
		event := events.Find(n.Key)
		if event == nil {
			if n.Is(document.List | document.Map) {
				events.Unknown(&u.Findings, agent, hooks, n)
				u.Assets = append(u.Assets, kit.Dropped(asset.KindHook, n.Key, n.KeyAt(), agent+" has no such event."))
			}
			continue
		}
		effect, fatal := agent+" drops this hook.", guards(n.Key) && lostFile != ""
		if fatal {
			effect = lostFile
		}
		drop := func(at *document.Node) {
			sound = sound && !fatal
			u.Assets = append(u.Assets, kit.Dropped(asset.KindHook, n.Key, kit.Start(at), "The entry is malformed."))
		}
		if !n.Is(document.Null) && !kit.Typed(&u.Findings, groupsType, n, effect) {
			drop(n)
		}
		for _, group := range n.Elements() {
			if !kit.Typed(&u.Findings, groupType, group, effect) {
				drop(group)
				continue
			}
			matchers.Check(u, event, group.Get("matcher"))
			groupType.Fields.ReportKeys(&u.Findings, agent, group, true)
			for _, handler := range group.Get("hooks").Elements() {
				if t := handlerType(handler); kit.Typed(&u.Findings, t, handler, effect) {
					t.Fields.ReportKeys(&u.Findings, agent, handler, true)
					checkHandler(u, event, group, handler)
					u.Assets = append(u.Assets, newHook(event, group, handler))
				} else {
					drop(handler)
				}
			}
		}
	}
	return sound
}

func newHook(event *kit.Event, group, handler *document.Node) *asset.Asset {
	a := kit.Hook(event.Name, group, handler, handlerType(handler).Fields)
	def := a.Def.(*asset.Hook)
	if event.Match == kit.MatchNothing {
		def.Matcher = ""
	}
	if matchers.Foreign(def.Matcher) {
		a.Unsupport(group.Get("matcher"))
	}
	if args := handler.Get("args"); args != nil {
		def.Launch = asset.Launch{Words: append([]string{def.Launch.Shell}, args.Strings()...)}
	}
	return a
}

// checkHandler reports a handler that loads, but never runs or never blocks.
func checkHandler(u *discovery.Unit, event *kit.Event, group, handler *document.Node) {
	never := func(n *document.Node, why string) {
		u.Findings.Warn("hook-never-runs", n.Location, "%s %s never runs this hook.", why, agent)
	}
	if condition := handler.Get("if"); condition.Str() != "" {
		r := parseRule(condition, "")
		tools := strings.FieldsFunc(group.Get("matcher").Str(), func(r rune) bool { return r == '|' || r == ',' || r == ' ' })
		switch {
		case event.Match != kit.MatchTool:
			never(condition, "`if` is compared with a tool call, and "+event.Name+" has none.")
		case joinsRules(condition.Value):
			never(condition, "`if` holds one rule, and cannot join several.")
		case len(tools) > 0 && !slices.Contains(tools, r.tool) && slices.Contains(matchers.Tools, r.tool) &&
			!slices.ContainsFunc(tools, func(tool string) bool { return !slices.Contains(matchers.Tools, tool) || tool == "Task" }):
			never(condition, "`if` names the exact tool, and the matcher leaves out "+redact.Quote(r.tool)+".")
		}
	}
	command := handler.Get("command")
	switch program, _, spaced := strings.Cut(command.Str(), " "); {
	case handler.Get("args") != nil && spaced && !strings.ContainsAny(program, `/\$`):
		never(command, "With `args` there is no shell, so this whole text is taken as the program's name.")
	case handler.Get("type").Str() == "prompt" && event.Name == "SessionStart":
		never(handler.Get("type"), "A `prompt` hook cannot run on SessionStart.")
	}
	if async := handler.Get("async"); async.True() && guards(event.Name) {
		f := u.Findings.Inform("guard-ineffective", async.KeyAt(), "%s does not wait for an `async` hook, so this one cannot block the call.", agent)
		if strings.Contains(command.Str(), "exit 2") || strings.Contains(command.Str(), "guard") || strings.Contains(command.Str(), "block") {
			f.Severity = finding.Warning
		}
	}
	if once := handler.Get("once"); once.True() && strings.HasSuffix(u.File.Path, ".json") {
		u.Findings.Warn("field-ignored", once.KeyAt(), "%s honours `once` only in a skill, so this hook runs every time.", agent)
	}
	for _, header := range handler.Get("headers").Members() {
		name := strings.Trim(kit.Reference(header.Str()), "${}")
		if kit.Identifier(name) && !slices.Contains(handler.Get("allowedEnvVars").Strings(), name) {
			u.Findings.Warn("variable-withheld", header.Find(name), "%s sends an empty string for %s, because `allowedEnvVars` does not list it.", agent, redact.Quote(name))
		}
	}
}

func joinsRules(condition string) bool {
	tool, rest, scoped := strings.Cut(condition, "(")
	if !scoped {
		return strings.ContainsAny(tool, "|,")
	}
	return slices.ContainsFunc(strings.Split(rest, ")")[1:], func(after string) bool {
		next, _, opens := strings.Cut(strings.TrimLeft(after, "|&, "), "(")
		return opens && strings.ContainsAny(after[:len(after)-len(strings.TrimLeft(after, "|&, "))], "|&,") && slices.Contains(matchers.Tools, next)
	})
}

func (l *loader) hooks() {
	off := l.hooksOff()
	first := map[string]*asset.Asset{}
	for _, layer := range slices.Backward(l.layers) {
		for _, hook := range layer.Assets {
			a := l.addHook(hook, layer.scope)
			switch {
			case a.Def == nil:
			case layer.Rejected:
				a.Set(asset.Invalid, "file-rejected", agent+" discards its file.")
			case off != nil:
				a.Set(asset.Disabled, "disabled", "`disableAllHooks` is set in "+l.Quote(off.File.Path)+".")
			default:
				sum := a.Digest()
				if twin := first[a.Name+string(sum[:])]; twin == nil {
					first[a.Name+string(sum[:])] = a
				} else if twin.At.File != a.At.File {
					l.Findings.Hint("shadowed", a.At, "%s has the same hook in %s, and runs it once.", agent, l.Quote(twin.At.File.Path)).See(twin.At, "The same hook.")
				}
			}
		}
	}
	if off != nil && l.Env.InProject(off.File.Path) && slices.ContainsFunc(l.Assets, func(a *asset.Asset) bool { return a.Kind == asset.KindHook }) {
		l.Findings.Inform("switched-off", off.KeyAt(), "%s runs no hook of any layer here, the user's own included.", agent)
	}
	l.unreadHooks()
}

// hooksOff returns the setting that switches all hooks off, if there is one.
func (l *loader) hooksOff() *document.Node {
	var off *document.Node
	for _, layer := range l.layers {
		switch n := layer.Root.Get("disableAllHooks"); {
		case layer.Rejected:
		case n.True():
			off = n
		case n.False() && layer.scope == asset.Local:
			off = nil
		}
	}
	return off
}

// addHook lists a hook with the variables that it gets, and checks its command.
func (l *loader) addHook(hook *asset.Asset, scope asset.Scope) *asset.Asset {
	a := l.Add(hook, scope)
	parsed, ok := hook.Def.(*asset.Hook)
	if !ok {
		return a
	}
	def := *parsed
	a.Def = &def
	def.Launch.Env = map[string]string{"CLAUDE_PROJECT_DIR": l.Env.Cwd}
	def.Launch.Words = slices.Clone(def.Launch.Words)
	for i, word := range def.Launch.Words {
		def.Launch.Words[i] = strings.ReplaceAll(word, "${CLAUDE_PROJECT_DIR}", l.Env.Cwd)
	}
	handler := document.Group(def.Settings)
	for _, n := range append(handler.Get("headers").Members(), handler.Get("command"), handler.Get("url")) {
		(&kit.Dialect{}).CheckSecret(l.Scan, nil, n, false, "")
	}
	if def.Type != "command" || handler.Get("shell").Str() == "powershell" {
		return a
	}
	command := kit.HookCommand{
		Node:     handler.Get("command"),
		Launch:   def.Launch,
		Guard:    (guards(a.Name) || a.Name == "UserPromptSubmit") && handler.Get("onFailure").Str() != "block",
		NeverSet: l.neverSet,
		Root:     `"$CLAUDE_PROJECT_DIR"`,
	}
	if l.setting("env", "CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR") == nil && a.Name != "SessionStart" && a.Name != "Setup" {
		command.Drifts = "once the model has changed folder"
	}
	command.Check(l.Scan)
	return a
}

func (l *loader) neverSet(variable string) string {
	name := strings.TrimPrefix(variable, "CLAUDE_")
	if l.setting("env", variable) == nil && (strings.HasPrefix(name, "TOOL_") && (name != variable || strings.HasPrefix(name, "TOOL_INPUT")) ||
		name != variable && (strings.HasPrefix(name, "FILE_PATH") || name == "USER_PROMPT" || name == "NOTIFICATION")) {
		return "The input is JSON on stdin."
	}
	return ""
}

func (l *loader) unreadHooks() {
	const why = "They belong under `hooks` in `.claude/settings.json`."
	kit.UnreadHooks(l.Scan, l.state.Get("hooks"), asset.User, why)
	peek := func(path string, scope asset.Scope, why string) *document.Node {
		u := l.Peek(path, discovery.JSON)
		if u == nil || l.Loaded(path) {
			return nil
		}
		hooks := u.Root.Get("hooks")
		if hooks == nil && len(u.Root.Members()) > 0 && events.Find(u.Root.Items[0].Key) != nil {
			hooks = u.Root
		}
		if kit.UnreadHooks(l.Scan, hooks, scope, why) != nil {
			return nil
		}
		return u.Root
	}
	peek(filepath.Join(l.user, "settings.local.json"), asset.User, "The user's folder has only `settings.json`.")
	for _, f := range append(l.projectFolders(l.Env.Root), folder{l.user, asset.User}) {
		if !l.Stat(filepath.Join(f.path, ".claude-plugin")).Exists() {
			peek(filepath.Join(f.path, "hooks.json"), f.scope, why)
			peek(filepath.Join(f.path, "hooks", "hooks.json"), f.scope, why)
		}
		const deeper = "It reads `settings.json` only in the folder where it starts."
		if deny := peek(filepath.Join(f.path, "settings.json"), f.scope, deeper).Get("permissions", "deny"); len(deny.Elements()) > 0 {
			l.Findings.Warn("file-misplaced", deny.KeyAt(), "%s does not apply these rules when it starts in %s. %s", agent, l.Quote(l.Env.Cwd), deeper)
		}
	}
}
