package codex

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
)

// checkApproval applies the record that Codex keeps of each hook in the user's file.
func (l *loader) checkApproval(a *asset.Asset, key, hash string) {
	state := l.own.Get("hooks", "state", key)
	switch approved := state.Get("trusted_hash").Str(); {
	case state.Get("enabled").False():
		a.Set(asset.Disabled, "disabled", "The user has switched it off in "+agent+".")
	case approved == "":
		a.Set(asset.Untrusted, "hook-unapproved", agent+" awaits the user's approval of it.")
		l.Findings.Inform("hook-unapproved", a.At, "%s does not run this hook until it is approved there, with `/hooks`.", agent)
	case approved != hash:
		a.Set(asset.Untrusted, "hook-unapproved", "It has changed or moved since it was approved in "+agent+".")
		l.Findings.Warn("hook-unapproved", a.At, "This hook has changed or moved since it was approved in %s, which silently stops running it. Approve it again with `/hooks`.", agent)
	}
}

func approvalKey(file string, event *kit.Event, group, index int) string {
	return fmt.Sprintf("%s:%s:%d:%d", file, snakeCase(event.Name), group, index)
}

func snakeCase(name string) string {
	var out strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) {
			out.WriteByte('_')
		}
		out.WriteRune(unicode.ToLower(r))
	}
	return out.String()
}

// approvalHash digests a handler as Codex does: as compact JSON with sorted
// keys, the defaults filled in and what has no effect left out.
func approvalHash(event *kit.Event, matcher, handler *document.Node) string {
	timeout, most := 600.0, 1e15
	if event.Name == "SessionEnd" || event.Name == "Interrupt" {
		timeout, most = 1, 3
	}
	if n := handler.Get("timeout"); n.Is(document.Number) {
		timeout = min(max(n.Float(), 1), most)
	}
	fields := []*document.Node{{Key: "timeout", Kind: document.Number, Value: strconv.Itoa(int(timeout))}}
	keys := []string{"type", "statusMessage", "onFailure"}
	if handler.Get("type").Value == "command" {
		fields = append(fields, &document.Node{Key: "async", Kind: document.Bool, Value: strconv.FormatBool(handler.Get("async").True())})
		keys = append(keys, "command")
		givesContext := slices.Contains([]string{"PreToolUse", "PostToolUse", "SessionStart", "UserPromptSubmit", "SubagentStart"}, event.Name)
		if givesContext && handler.Get("additionalContextLimit").Float() != 2500 {
			keys = append(keys, "additionalContextLimit")
		}
	} else {
		fields = append(fields, document.Merge(&document.Node{Key: "input", Kind: document.Map}, handler.Get("input")))
		keys = append(keys, "server", "tool")
	}
	for _, key := range keys {
		if n := handler.Get(key); n != nil && !n.Is(document.Null) {
			fields = append(fields, n)
		}
	}
	whole := []*document.Node{
		{Key: "event_name", Kind: document.String, Value: snakeCase(event.Name)},
		{Key: "hooks", Kind: document.List, Items: []*document.Node{document.Group(fields)}},
	}
	if matcher.Is(document.String) && event.Match != kit.MatchNothing {
		whole = append(whole, matcher)
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(compact(document.Group(whole)))))
}

func compact(n *document.Node) string {
	var items []string
	for _, item := range slices.SortedStableFunc(slices.Values(n.Items), func(a, b *document.Node) int { return strings.Compare(a.Key, b.Key) }) {
		if n.Is(document.Map) {
			items = append(items, document.Quote(item.Key)+":"+compact(item))
		} else {
			items = append(items, compact(item))
		}
	}
	switch n.Kind {
	case document.Map:
		return "{" + strings.Join(items, ",") + "}"
	case document.List:
		return "[" + strings.Join(items, ",") + "]"
	case document.String:
		return document.Quote(n.Value)
	}
	return n.Value
}
