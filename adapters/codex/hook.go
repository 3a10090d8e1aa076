package codex

import (
	"path/filepath"
	"slices"
	"strings"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

var hooksReader = &discovery.Reader{Limit: discovery.MaxConfig, Parse: func(u *discovery.Unit, _ *place.Env) {
	const effect = agent + " runs none of the hooks in this file."
	u.Schema = hooksFileType
	t := document.ParseJSON(u.File)
	if kit.StrictJSON(u, t, effect) && u.Root == nil {
		u.Findings.Error("syntax-error", u.File.Top(), effect).Because("The file is empty, which is not JSON.")
	}
	if strings.HasPrefix(u.File.Text, document.BOM) {
		u.Findings.Error("encoding-refused", u.File.Top(), "%s Save it as UTF-8 without one.", effect).Because("The file starts with a byte order mark.")
	}
	for _, r := range t.Repeats {
		if r.Map == u.Root || events.Find(r.Kept.Key) != nil || commandHandler.Fields.Find(r.Kept.Key) != nil || r.Kept.Key == "hooks" || r.Kept.Key == "matcher" {
			u.Findings.Error("duplicate-key", r.Kept.KeyAt(), effect).Because("The key %s comes twice.", redact.Quote(r.Kept.Key))
		}
	}
	if unknown := hooksFileType.Fields.Unknown(u.Root); len(unknown) > 0 {
		n := unknown[0]
		f := u.Findings.Error("unknown-key", n.KeyAt(), effect)
		if events.Find(n.Key) != nil {
			f.Because("Events belong under the key `hooks`.")
		} else {
			f.Because("This file can have only the keys `hooks` and `description`.").Fix("Remove "+redact.Quote(n.Key), document.RemoveJSON(u.Root, n)...)
		}
	}
	kit.Typed(&u.Findings, hooksFileType, u.Root, effect)
	hookFaults(&u.Findings, u.Root.Get("hooks"), effect)
	u.Rejected = len(u.Findings) > 0
}}

// hookFaults adds the faults of shape, which cost more than their own entry.
func hookFaults(found *finding.List, hooks *document.Node, effect string) {
	if !hooks.Is(document.Map) || !kit.Typed(found, hooksType, hooks, effect) {
		return
	}
	for _, event := range events {
		for _, group := range hooks.Get(event.Name).Elements() {
			for _, handler := range group.Get("hooks").Elements() {
				kit.Typed(found, handlerType(handler), handler, effect)
			}
		}
	}
}

func (l *loader) hooks() {
	off := l.config.Get("features", "hooks")
	if off == nil {
		off = l.config.Get("features", "codex_hooks")
	}
	first := len(l.Assets)
	for _, y := range l.layers {
		dir, config := y.dir, y.unit
		if y.scope != asset.User && l.Env.Main != l.Env.Root && l.Env.InProject(dir) {
			dir = filepath.Join(l.Env.Main, strings.TrimPrefix(dir, l.Env.Root))
			config = l.Peek(filepath.Join(dir, "config.toml"), configReader)
			l.worktreeHooks(y, dir)
		}
		if u := l.Read(filepath.Join(dir, "hooks.json"), hooksReader); u != nil {
			l.addHooks(y, u.Root.Get("hooks"), u.Rejected)
		}
		if config == nil {
			continue
		}
		before := len(l.Findings)
		hookFaults(&l.Findings, config.Root.Get("hooks"), noStart)
		broken := len(l.Findings) > before
		if l.addHooks(y, config.Root.Get("hooks"), broken); broken && y.active() {
			l.Block(config.File)
		}
	}
	if !off.False() || len(l.Assets) == first {
		return
	}
	l.Findings = slices.DeleteFunc(l.Findings, func(f *finding.Finding) bool { return f.Code == "hook-unapproved" })
	l.Findings.Inform("switched-off", off.KeyAt(), "%s runs no hook of any layer here.", agent)
	for _, a := range l.Assets[first:] {
		if a.Native.Live() {
			a.Set(asset.Disabled, "disabled", "Hooks are switched off in "+l.Quote(off.File.Path)+".")
		}
	}
}

// worktreeHooks reports a linked worktree's own hooks, if they differ from those that count.
func (l *loader) worktreeHooks(y *layer, main string) {
	own, theirs := l.Peek(filepath.Join(y.dir, "hooks.json"), hooksReader), l.Peek(filepath.Join(main, "hooks.json"), hooksReader)
	if own != nil && (theirs == nil || !document.SameText(own.File.Text, theirs.File.Text)) {
		kit.UnreadHooks(l.Scan, own.Root.Get("hooks"), y.scope, "In a linked worktree it takes them from the main checkout.")
	}
}

func (l *loader) addHooks(y *layer, hooks *document.Node, rejected bool) {
	checks := &discovery.Unit{}
	for _, n := range hooks.Members() {
		drop := func(at document.Location, why string) { l.Add(kit.Dropped(asset.KindHook, n.Key, at, why), y.scope) }
		event := events.Find(n.Key)
		switch {
		case n.Key == "state" || !n.Is(document.List|document.Map):
			continue
		case rejected:
			drop(n.KeyAt(), agent+" discards its file.")
			continue
		case event == nil:
			events.Unknown(&l.Findings, agent, hooks, n)
			drop(n.KeyAt(), agent+" has no such event.")
			continue
		}
		for i, group := range n.Elements() {
			matcher := group.Get("matcher")
			switch {
			case group.Get("hooks") == nil && len(group.Items) > 0:
				l.Findings.Error("field-missing", kit.Start(group), "%s never runs this hook.", agent).Because("A handler belongs in a `hooks` list, not directly under its event.")
				drop(kit.Start(group), "It is not in a `hooks` list.")
				continue
			case event.Match != kit.MatchNothing && !matchers.Valid(matcher.Str()):
				l.Findings.Error("matcher-never-matches", matcher.Location, "%s drops these hooks.", agent).Because("This matcher is not a valid regular expression.")
				drop(matcher.Location, "Its matcher is not valid.")
				continue
			}
			matchers.Check(checks, event, matcher)
			for j, handler := range group.Get("hooks").Elements() {
				if kind := handler.Get("type"); kind.Value != "mcp_tool" && strings.TrimSpace(handler.Get("command").Str()) == "" || kind.Value == "prompt" || kind.Value == "agent" {
					l.Findings.Error("hook-never-runs", kind.Location, "%s skips this hook.", agent).Because("Only a `command` that is not blank, or an `mcp_tool`, can run.")
					drop(kit.Start(handler), "It has no command.")
					continue
				}
				a := l.addHook(event, group, handler, y.scope)
				if y.gate(a); y.active() {
					l.checkApproval(a, approvalKey(handler.File.Path, event, i, j), approvalHash(event, matcher, handler))
				}
			}
		}
	}
	l.Findings = append(l.Findings, checks.Findings...)
}

func (l *loader) addHook(event *kit.Event, group, handler *document.Node, scope asset.Scope) *asset.Asset {
	fields := handlerType(handler).Fields
	fields.ReportKeys(&l.Findings, agent, handler, true)
	a := l.Add(kit.Hook(event.Name, group, handler, fields), scope)
	def := a.Def.(*asset.Hook)
	if event.Match == kit.MatchNothing {
		def.Matcher = ""
	}
	if matchers.Foreign(def.Matcher) {
		a.Unsupport(group.Get("matcher"))
	}
	if def.Type != "command" {
		return a
	}
	dialect.CheckSecret(l.Scan, nil, handler.Get("command"), false, "")
	kit.HookCommand{
		Node:   handler.Get("command"),
		Launch: def.Launch,
		Guard:  (event.Name == "PreToolUse" || event.Name == "UserPromptSubmit") && handler.Get("onFailure").Str() != "block",
		Root:   `"$(git rev-parse --show-toplevel)"`,
		Drifts: "when it starts in a subfolder",
		NeverSet: func(variable string) string {
			switch {
			case variable == "CLAUDE_PROJECT_DIR" || variable == "CODEX_PROJECT_DIR":
				return "`$(git rev-parse --show-toplevel)` gives the project's folder."
			case strings.HasPrefix(variable, "CLAUDE_TOOL_") || strings.HasPrefix(variable, "CLAUDE_FILE_") || strings.HasPrefix(variable, "TOOL_INPUT"):
				return "The input is JSON on stdin."
			}
			return ""
		},
	}.Check(l.Scan)
	return a
}
