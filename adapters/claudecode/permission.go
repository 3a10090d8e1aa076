package claudecode

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/redact"
)

// A rule is a permission rule: Tool, or Tool(content).
type rule struct {
	node          *document.Node
	list          string // allow, ask or deny
	tool, content string
	scoped        bool // it has parentheses
}

func parseRule(n *document.Node, list string) rule {
	r := rule{node: n, list: list}
	r.tool, r.content, r.scoped = strings.Cut(n.Value, "(")
	r.content = strings.TrimSuffix(r.content, ")")
	return r
}

func (r rule) with(content string) string { return r.tool + "(" + content + ")" }

func (l *loader) checkPermissions(layer layer) {
	for _, list := range []string{"allow", "ask", "deny"} {
		rules := layer.Root.Get("permissions", list).Elements()
		for _, n := range rules[:min(len(rules), 2000)] {
			r := parseRule(n, list)
			if why, instead := r.malformed(); why != "" {
				offer(l.Findings.Error("rule-skipped", n.Location, "%s skips this rule.", agent).Because("%s", why), instead)
			} else if why, instead := l.misses(r, layer.scope); why != "" {
				f := l.Findings.Warn("rule-never-matches", n.Location, "%s %s", why, consequence(list))
				if instead != "" && l.listed(instead, "permissions", list) || list == "allow" && l.listed(strings.Split(instead, "(")[0], "permissions", list) {
					f.Severity = finding.Hint // the rule that works is there as well
				} else {
					offer(f, instead)
				}
			} else if list == "allow" {
				l.checkException(r)
			}
		}
	}
}

func offer(f *finding.Finding, instead string) {
	if instead != "" && redact.Secrets(instead) == instead {
		f.Replace("Change it to "+redact.Quote(instead), document.Quote(instead))
	}
}

func consequence(list string) string {
	if list == "allow" {
		return agent + " still asks."
	}
	return agent + " does not stop what this rule names."
}

// malformed says why Claude Code skips the rule, and what was meant if that is clear.
func (r rule) malformed() (why, instead string) {
	text := r.node.Value
	server, _, named := strings.Cut(strings.TrimPrefix(r.tool, "mcp__"), "__")
	mcp := strings.HasPrefix(r.tool, "mcp__")
	switch {
	case !r.node.Is(document.String) || strings.TrimSpace(text) == "":
		return "A rule is a string that names a tool.", ""
	case r.scoped && !strings.HasSuffix(text, ")"):
		return "A rule must end with its closing parenthesis.", ""
	case r.scoped && r.content == "":
		return "The parentheses are empty.", r.tool
	case r.list == "allow" && strings.Contains(r.tool, "*") && (!mcp || !named || strings.Contains(server, "*")):
		return "An allow rule takes `*` in a tool's name only after `mcp__SERVER__`.", ""
	case mcp && r.scoped && (r.list == "allow" || !strings.Contains(r.content, ":")):
		return "A rule for a server's tool takes parentheses only to deny or ask, as `(parameter:value)`.", ""
	case !mcp && 'a' <= text[0] && text[0] <= 'z' && !strings.Contains(r.tool, "_"):
		for _, tool := range matchers.Tools {
			if strings.EqualFold(tool, r.tool) {
				instead = tool + text[len(tool):]
			}
		}
		return "The names of tools start with a capital.", instead
	case r.content == "" || r.content == "*":
	case r.tool == "WebFetch" && !strings.HasPrefix(r.content, "domain:"):
		_, host, found := strings.Cut(r.content, "://")
		if !found {
			host = r.content
		}
		if host = strings.TrimRight(host, "/*"); host != "" && !strings.ContainsAny(host, "/:") {
			instead = r.with("domain:" + host)
		}
		return "A `WebFetch` rule is written `WebFetch(domain:HOST)`.", instead
	case r.tool == "WebSearch" && strings.ContainsAny(r.content, "*?"):
		return "A `WebSearch` rule takes no wildcards.", ""
	case r.tool == "Bash" && r.content == ":*":
		return "There is no command before `:*`.", ""
	case (r.tool == "Read" || r.tool == "Edit" || r.tool == "Write") && strings.Contains(r.content, ":*"):
		return "`:*` belongs to `Bash` rules; paths take `*` and `**`.", ""
	}
	return "", ""
}

// misses says why a well-formed rule does not match what its author means.
func (l *loader) misses(r rule, scope asset.Scope) (why, instead string) {
	if r.content == "" || r.content == "*" {
		return "", ""
	}
	switch r.tool {
	case "Write", "MultiEdit", "NotebookEdit":
		return "Only an `Edit(path)` rule applies to the files that are written.", "Edit(" + r.content + ")"
	case "Glob", "Grep":
		return "Only a `Read(path)` rule applies to the files that are searched.", "Read(" + r.content + ")"
	case "Read", "Edit":
		return l.missesPath(r, scope)
	case "Bash":
		return l.missesCommand(r)
	}
	return "", ""
}

func (l *loader) missesPath(r rule, scope asset.Scope) (why, instead string) {
	base, called := l.Env.Cwd, "the project folder"
	if scope == asset.User {
		base, called = l.user, l.Quote(l.user)
	}
	first, _, _ := strings.Cut(strings.TrimPrefix(r.content, "/"), "/")
	_, group, _ := strings.Cut(r.content, "{")
	system := []string{"etc", "home", "Users", "root", "tmp", "var", "usr", "opt", "private", "mnt", "proc", "sys", "dev", "Volumes", "Library", "System"}
	switch {
	case r.content[0] == '/' && slices.Contains(system, first) && !l.Stat(filepath.Join(base, first)).Exists():
		return "One slash starts at " + called + "; an absolute path starts with `//`.", r.with("/" + r.content)
	case strings.HasPrefix(r.content, "$HOME/") || strings.HasPrefix(r.content, "${HOME}/"):
		return "A rule has no variables; the home is `~`.", r.with("~" + r.content[strings.IndexByte(r.content, '/'):])
	case r.content[0] == '$':
		return "A rule has no variables.", ""
	case strings.Contains(group, ",") && strings.Contains(group, "}"):
		return "A rule has no brace lists; write one rule for each.", ""
	}
	return "", ""
}

func (l *loader) missesCommand(r rule) (why, instead string) {
	prefix, legacy := strings.CutSuffix(r.content, ":*")
	word, regular := strings.CutSuffix(r.content, ".*")
	left, right, piped := strings.Cut(r.content, " | ")
	switch {
	case strings.Contains(prefix, ":* "):
		return "`:*` works only at the end of a rule.", r.with(strings.ReplaceAll(prefix, ":* ", " * ") + r.content[len(prefix):])
	case legacy && strings.Contains(prefix, "*") && r.list == "allow":
		return "Before a final `:*`, a `*` is a plain character.", ""
	case r.list == "allow":
	case strings.HasPrefix(r.content, "command:") && r.content != "command:*":
		return "A `Bash` rule holds the command itself, with no `command:` before it.", r.with(strings.TrimPrefix(r.content, "command:"))
	case regular && !strings.ContainsAny(word, " /.*") && word != "mkfs" && word != "fsck":
		return "A rule is no regular expression; `*` alone stands for any text.", r.with(strings.TrimPrefix(word, "^") + " *")
	case r.content[0] == '^' || strings.Contains(r.content, `\s`):
		return "A rule is no regular expression; `*` alone stands for any text.", ""
	case piped && r.list == "deny" && l.allowsCommand(left) && l.allowsCommand(right):
		return "Each side of this pipe has an allow rule, and then the sides are judged apart.", ""
	}
	return "", ""
}

// allowsCommand reports whether an allow rule names the program that command starts with.
func (l *loader) allowsCommand(command string) bool {
	program, _, _ := strings.Cut(strings.TrimSuffix(command, ":*"), " ")
	return slices.ContainsFunc([]string{"", " *", ":*"}, func(rest string) bool { return l.listed("Bash("+program+rest+")", "permissions", "allow") })
}

// checkException reports an allow rule for a file that a deny rule covers.
func (l *loader) checkException(allow rule) {
	if allow.tool != "Read" && allow.tool != "Edit" || allow.content == "" || strings.ContainsAny(allow.content, "*?[") {
		return
	}
	for _, list := range l.values("permissions", "deny") {
		for _, n := range list.Elements() {
			deny := parseRule(n, "deny")
			pattern, path := strings.TrimPrefix(deny.content, "./"), strings.TrimPrefix(allow.content, "./")
			if deny.tool == allow.tool && !strings.Contains(pattern, "{") && discovery.ValidGlob(pattern) && doublestar.MatchUnvalidated(pattern, path) {
				l.Findings.Warn("rule-never-matches", allow.node.Location, "An allow rule makes no exception to the deny rule %s, so %s refuses this file.",
					redact.Quote(n.Value), agent).See(n.Location, "This rule wins.")
				return
			}
		}
	}
}
