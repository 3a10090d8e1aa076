package opencode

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

var commandReader = &discovery.Reader{Limit: discovery.MaxDefinition, Prose: true, Brief: true, Parse: func(u *discovery.Unit, _ *place.Env) {
	a := parseMarkdown(u, asset.KindCommand, commandFileType, "loads the command with no fields, and sends this front matter as part of the prompt.", noStart)
	def := kit.Template(u.File.Text[u.Body:])
	def.Body, a.Def = asset.FileBody(u.File, u.Body), def
	checkPlaceholders(u)
	u.Refs = kit.Attachments(u)
}}

// checkPlaceholders reports the first text that OpenCode fills in otherwise than its author expects.
func checkPlaceholders(u *discovery.Unit) {
	f := u.File
	for i, number := range kit.Dollars(f.Text, u.Body) {
		rest, digits := f.Text[i+1:], len(number)
		at, after := f.At(i, i+1+digits), rest[digits:]
		cents := len(after) > 1 && (after[0] == '.' || after[0] == ',') && '0' <= after[1] && after[1] <= '9'
		var found *finding.Finding
		switch {
		case strings.HasPrefix(rest, "ARGUMENTS["):
			found = u.Findings.Warn("placeholder-literal", f.At(i, i+len("$ARGUMENTS[")), "%s has no `$ARGUMENTS[N]`, and puts all the arguments here. The first is `$1`.", agent)
		case digits > 1 || digits == 1 && (cents || rest[0] > '2' && !strings.Contains(f.Text, "$"+string(rest[0]-1))):
			found = u.Findings.Warn("placeholder-unintended", at, "%s takes %s for an argument, and puts that or nothing here.", agent, redact.Quote(at.Text()))
		case digits == 1 && rest[0] == '0':
			found = u.Findings.Warn("argument-off-by-one", at, "%s counts arguments from 1, and puts `undefined` in place of `$0`.", agent)
			if !strings.Contains(f.Text, "$1") && strings.Count(f.Text, "$0") == 1 {
				found.Replace("Count from `$1`", "$1")
			}
		default:
			continue
		}
		if slices.ContainsFunc(document.CodeBlocks(f, u.Body), func(b document.Span) bool { return b.Contains(i) }) {
			found.Severity = finding.Information
		}
		return
	}
}

func (l *loader) listCommands() {
	for _, name := range l.commands.Names {
		parts := l.commands.Parts[name]
		n := kit.Merged(parts)
		a, file := l.merged(asset.KindCommand, n, n.Get("template"))
		var def asset.Command
		if file != nil {
			def = *file.Def.(*asset.Command)
		} else {
			text := l.text(a, n.Get("template"))
			def = *kit.Template(text)
			def.Body = asset.InlineBody(text)
		}
		def.Settings, def.Task, a.Def = commandFields.Select(n, field.Behaviour), l.delegation(n), &def
		kit.AddMerged(l.Scan, a, parts, "template")
		l.checkModel(n.Get("model"))
		if runner := n.Get("agent"); runner.Str() != "" && !l.knowsAgent(runner.Value) && len(l.plugins) == 0 {
			l.Findings.Warn("reference-unknown", runner.Location, "%s has no agent %s, so this command fails on use.", agent, redact.Quote(runner.Value))
		}
		if name == "init" || name == "review" {
			l.Findings.Inform("built-in-replaced", a.At, "This command replaces %s's own `/%s`.", agent, name)
		}
	}
	for _, u := range l.Units {
		if u.Schema == commandFileType {
			kit.CheckAttachments(l.Scan, u, l.Env.Root, "the git root")
		}
	}
	kit.Foreign(l.Scan, filepath.Join(l.Env.Root, ".claude", "commands"), asset.KindCommand, asset.Project, "It looks in `.opencode/commands`.")
}
