package opencode

import (
	"slices"
	"strings"

	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/redact"
)

// restricts reports whether a rule, or any in a map of them, holds something back.
func restricts(n *document.Node) bool {
	return n.Str() == "deny" || n.Str() == "ask" || slices.ContainsFunc(n.Members(), restricts)
}

// checkPermission reports the rules of a file or an agent that do not do what they say.
func checkPermission(l *finding.List, owner *document.Node) {
	permission := owner.Get("permission")
	checkOrder(l, permission)
	for _, n := range permission.Members() {
		checkKey(l, permission, n)
		checkOrder(l, n)
		for _, rule := range n.Members()[:min(len(n.Members()), 1000)] {
			why, instead := missed(n.Key, rule.Key)
			if why == "" || rule.Str() != "deny" || covered(n, instead) {
				continue
			}
			f := l.Warn("rule-never-matches", rule.KeyAt(), "%s %s lets through what this rule is meant to stop.", why, agent)
			if instead != "" && n.Get(instead) == nil {
				f.Replace("Change it to "+redact.Quote(instead), document.Quote(instead))
			}
		}
	}
	var last *document.Node
	for _, n := range owner.Get("tools").Members() {
		if n.Key != "write" && n.Key != "edit" && n.Key != "patch" {
			continue
		}
		if last.False() && n.True() && permission.Get("edit") == nil {
			l.Warn("guard-ineffective", last.KeyAt(), "%s has one switch for `write`, `edit` and `patch`, and the last one counts, so files can be written.", agent).See(n.KeyAt(), "This one counts.")
		}
		last = n
	}
}

func checkKey(l *finding.List, permission, n *document.Node) {
	right := map[string]string{"write": "edit", "patch": "edit", "shell": "bash"}[n.Key]
	if lower := strings.ToLower(n.Key); lower != n.Key && permissionType.For(document.Map).Fields.Find(lower) != nil {
		right = lower
	}
	if rest, ok := strings.CutPrefix(n.Key, "mcp__"); ok {
		right = strings.Replace(rest, "__", "_", 1)
	}
	if right == "" && n.Key != "mcp_*" || !restricts(n) {
		return
	}
	f := l.Warn("rule-never-matches", n.KeyAt(), "%s has no tool %s, so this restricts nothing.", agent, redact.Quote(n.Key))
	switch {
	case right == "":
		f.Message += " A server's tools are called `SERVER_TOOL`."
	case permission.Get(right) == nil:
		f.Fix("Rename the key to "+redact.Quote(right), document.Rename(n, right))
	case restricts(permission.Get(right)):
		f.Severity = finding.Hint // the key that works is there as well
	}
}

// checkOrder reports a catch-all that undoes the rules before it.
func checkOrder(l *finding.List, rules *document.Node) {
	all := rules.Get("*")
	if all.Str() == "" {
		return
	}
	before := rules.Items[:slices.Index(rules.Items, all)]
	if i := slices.IndexFunc(before, func(n *document.Node) bool { return n.Value != all.Value }); i >= 0 {
		l.Warn("rule-never-matches", all.KeyAt(), "In %s the last rule that matches wins, so this `*` undoes %s and the other rules above it. Put it first.", agent, redact.Quote(before[i].Key)).
			See(before[i].KeyAt(), "This rule never applies.")
	}
}

// missed says why a pattern for a tool matches less than it seems to, and what would match.
func missed(tool, pattern string) (why, instead string) {
	if tool == "bash" {
		prefix, legacy := strings.CutSuffix(pattern, ":*")
		switch {
		case legacy && !strings.Contains(prefix, " run "):
			return "Here `:*` is a colon and then any text.", prefix + " *"
		case strings.Contains(pattern, "|"):
			return "Each command of a pipeline is judged on its own, so no pattern with `|` matches.", ""
		case strings.Trim(pattern, "abcdefghijklmnopqrstuvwxyz ") == "" && strings.Contains(pattern, " "):
			return "A pattern without `*` matches only the bare command.", pattern + " *"
		}
	}
	if tool != "read" && tool != "edit" {
		return "", ""
	}
	const relative = "Patterns are compared with the path from the git root"
	switch {
	case strings.HasPrefix(pattern, "./"):
		return relative + ", which has no `./`.", pattern[2:]
	case strings.HasPrefix(pattern, "~/"):
		return relative + ", never with one from the home.", "*" + pattern[1:]
	case strings.HasPrefix(pattern, "/"):
		return relative + ", never with an absolute one.", ""
	case strings.HasPrefix(pattern, "**/") && pattern != "**/*":
		return relative + ", and `**/` needs a folder, so it misses the root.", "*" + strings.TrimLeft(pattern[3:], "*")
	}
	return "", ""
}

// covered reports whether another rule already denies what pattern would.
func covered(rules *document.Node, pattern string) bool {
	core := strings.Trim(pattern, "* /")
	return core != "" && slices.ContainsFunc(rules.Items, func(n *document.Node) bool {
		why, _ := missed(rules.Key, n.Key)
		return n.Str() == "deny" && why == "" && (n.Key == "*" || strings.Trim(n.Key, "* /") == core)
	})
}

// checkLifted reports a tool that an agent switches on, and so frees from the project's rules.
func (l *loader) checkLifted(n *document.Node) {
	for _, tool := range n.Get("tools").Members() {
		key := tool.Key
		if key == "write" || key == "patch" {
			key = "edit"
		}
		if rules := l.config.Get("permission", key); tool.True() && restricts(rules) && n.Get("permission", key) == nil {
			l.Findings.Warn("guard-ineffective", tool.KeyAt(), "In %s, `true` here allows this agent everything for %s, and lifts the rules in %s. Leave the tool out to keep them.",
				agent, redact.Quote(key), l.Quote(rules.File.Path)).See(rules.KeyAt(), "These rules are lifted.")
			return
		}
	}
}
