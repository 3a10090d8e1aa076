package claudecode

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/field"
	"obf-sidecar/workspace/place"
)

// counterparts are Claude Code's names for the sidecar's tools. The first is the one that a hook sees.
var counterparts = map[string][]string{
	asset.ToolRead: {"Read"}, asset.ToolList: {"LS", "Glob"}, asset.ToolGlob: {"Glob"}, asset.ToolSearch: {"Grep"},
	asset.ToolEdit: {"Edit", "MultiEdit"}, asset.ToolWrite: {"Write"}, asset.ToolShell: {"Bash"},
	asset.ToolSkill: {"Skill"}, asset.ToolTask: {"Agent", "Task"},
}

// names reports whether a rule is about the tool of a use.
func (r rule) names(u asset.Use) bool {
	if u.Server != "" {
		prefix := "mcp__" + asset.ToolName(u.Server)
		return r.tool == prefix || kit.Wildcard(r.tool, prefix+"__"+asset.ToolName(u.Tool))
	}
	return r.tool == "*" || u.Own == "" && kit.Wildcard(r.tool, u.Tool) || slices.Contains(counterparts[u.Own], r.tool)
}

// whole reports whether a rule is about every use of its tool.
func (r rule) whole() bool { return r.content == "" || r.content == "*" }

// fits reports whether the parentheses take in the subject. A path with one slash starts at base.
func (r rule) fits(env *place.Env, base string, u asset.Use) bool {
	switch {
	case r.whole():
		return true
	case u.Own == asset.ToolShell:
		pattern := r.content
		if prefix, legacy := strings.CutSuffix(pattern, ":*"); legacy {
			pattern = prefix + " *"
		}
		return kit.CommandFits(pattern, u.Subject)
	case !u.OnFile():
		return slices.ContainsFunc(strings.Split(r.content, ","), func(name string) bool { return kit.Wildcard(strings.TrimSpace(name), u.Subject) })
	}
	pattern := r.content
	switch {
	case strings.HasPrefix(pattern, "//"):
		base = filepath.VolumeName(u.Subject) + string(filepath.Separator)
	case strings.HasPrefix(pattern, "~/"):
		base, pattern = env.Home, pattern[1:]
	case strings.HasPrefix(pattern, "/"):
	case !strings.Contains(strings.TrimSuffix(pattern, "/"), "/"):
		base, pattern = env.Root, "**/"+pattern
	default:
		base, pattern = env.Cwd, strings.TrimPrefix(pattern, "./")
	}
	path, err := filepath.Rel(base, u.Subject)
	// Case is folded, since on some disks it names the same file.
	return err == nil && discovery.ValidGlob(pattern) && doublestar.MatchUnvalidated(strings.ToLower(strings.Trim(pattern, "/"))+"/**", strings.ToLower(filepath.ToSlash(path)))
}

// holdsBack reports whether a deny or ask rule applies. One for some arguments of a server's tool counts for all.
func (r rule) holdsBack(env *place.Env, base string, u asset.Use) bool {
	if r.whole() || u.Own == "" {
		return r.names(u) || r.tool == "Edit" && u.Own == asset.ToolWrite
	}
	about := r.names(u) || u.OnFile() && r.tool == "Read" || r.tool == "Edit" && u.Own == asset.ToolWrite
	return about && u.Subject != "" && r.fits(env, base, u)
}

// permit returns the deny and ask rules of the settings.
func (l *loader) permit() asset.Permit {
	type placed struct {
		rule
		base   string
		access asset.Access
	}
	var rules []placed
	for _, layer := range l.layers {
		base := l.Env.Cwd
		if layer.scope == asset.User {
			base = l.user
		}
		for list, access := range map[string]asset.Access{"ask": asset.Ask, "deny": asset.Deny} {
			for _, n := range layer.Root.Get("permissions", list).Elements() {
				rules = append(rules, placed{parseRule(n, list), base, access})
			}
		}
	}
	env := l.Env
	return func(u asset.Use) asset.Access {
		access := asset.Allow
		for _, r := range rules {
			if r.access > access && r.holdsBack(env, r.base, u) && (u.Own != asset.Reveal || !r.whole()) {
				access = r.access
			}
		}
		return access
	}
}

func toolRules(n *document.Node) []rule {
	var rules []rule
	for _, name := range toolNames(n) {
		rules = append(rules, parseRule(&document.Node{Value: name}, ""))
	}
	return rules
}

// only allows what a list of tools names. Unlike Claude Code, it honours their parentheses.
func only(env *place.Env, tools *document.Node) asset.Permit {
	if tools == nil {
		return nil
	}
	return func(u asset.Use) asset.Access {
		rules := toolRules(tools)
		if u.Own == asset.Reveal {
			if u.Own = asset.ToolRead; !slices.ContainsFunc(rules, func(r rule) bool { return r.names(u) }) {
				return asset.Allow
			}
		}
		if slices.ContainsFunc(rules, func(r rule) bool {
			return r.names(u) && (r.whole() || u.Own != "" && (u.Subject == "" || r.fits(env, env.Cwd, u)))
		}) {
			return asset.Allow
		}
		return asset.Deny
	}
}

// without denies what lists of tools name. As in Claude Code, parentheses take all of the tool away.
func without(env *place.Env, lists ...*document.Node) asset.Permit {
	return func(u asset.Use) asset.Access {
		for _, list := range lists {
			if slices.ContainsFunc(toolRules(list), func(r rule) bool { return r.names(u) || !r.whole() && r.holdsBack(env, env.Cwd, u) }) {
				return asset.Deny
			}
		}
		return asset.Allow
	}
}

func modelRequest(n *document.Node) asset.ModelRequest {
	r := asset.ModelRequest{Reference: strings.TrimSpace(n.Get("model").Str())}
	if r.Reference == "inherit" {
		r.Reference = ""
	}
	if level := n.Get("effort"); level != nil && effort.Accepts(level) {
		r.Effort = level.Value
	}
	return r
}

func newAgent(u *discovery.Unit, env *place.Env) *asset.Agent {
	n := u.Root
	def := &asset.Agent{Prompt: asset.HeldBody(u.File, u.Body), Primary: true, Subagent: true, Model: modelRequest(n), Steps: kit.Count(n.Get("maxTurns")),
		Skills: toolNames(n.Get("skills")), Opening: n.Get("initialPrompt").Str(), Bare: yes(n.Get("omitClaudeMd")),
		Settings: agentFields.Select(n, field.Behaviour, field.Unsupported)}
	// Claude Code takes no notice of the other spellings, but their author meant a limit.
	def.Settings = append(def.Settings, agentFields.Select(n, field.Misleading)...)
	permits := []asset.Permit{only(env, n.Get("tools")), without(env, n.Get("disallowedTools"), n.Get("disallowed-tools"))}
	if n.Get("tools") == nil {
		permits = append(permits, only(env, n.Get("allowed-tools")), only(env, n.Get("allowedTools")))
	}
	switch n.Get("permissionMode").Str() {
	case "plan", "dontAsk":
		permits = append(permits, asset.ReadOnly)
	case "acceptEdits", "auto", "bypassPermissions":
		def.Ignored = append(def.Ignored, "permissionMode")
	}
	for _, key := range []string{"background", "autoCompactWindow"} {
		if n.Get(key) != nil {
			def.Ignored = append(def.Ignored, key)
		}
	}
	def.Permit = asset.Strictest(permits...)
	return def
}

// delegation returns how a command runs as a task, or nil if it is a plain prompt.
func delegation(n *document.Node, env *place.Env) *asset.Delegation {
	d, fork := &asset.Delegation{Model: modelRequest(n)}, n.Get("context").Str() == "fork"
	if !fork && d.Model.Reference == "" {
		return nil
	} else if fork {
		d.Agent = n.Get("agent").Str()
	}
	switch d.Permit = without(env, n.Get("disallowed-tools"), n.Get("disallowedTools")); d.Agent {
	case "", "general-purpose", "claude":
		d.BuiltIn = &asset.Agent{}
	case "Explore", "Plan":
		d.BuiltIn = &asset.Agent{Permit: asset.ReadOnly}
	}
	return d
}
