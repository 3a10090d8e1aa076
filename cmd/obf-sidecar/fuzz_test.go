package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"obf-sidecar/codeactions"
	"obf-sidecar/diagnostics"
	"obf-sidecar/owners/command"
	"obf-sidecar/workspace"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/explain"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/snapshot"
)

// fuzzed has a file of each kind that is read. The seeds number them, so add only at the end.
var fuzzed = []string{
	"ws/.mcp.json", "ws/.claude/settings.json", "home/.claude.json", "ws/CLAUDE.md", "ws/AGENTS.md", "ws/.claude/rules/a.md",
	"ws/.claude/commands/a.md", "ws/.claude/agents/a.md", "ws/.claude/skills/a/SKILL.md", "ws/.agents/skills/a/SKILL.md",
	"home/.codex/config.toml", "home/.codex/hooks.json", "home/.codex/agents/a.toml",
	"ws/opencode.json", "ws/.opencode/commands/a.md", "ws/.opencode/agents/a.md", "ws/.opencode/tools/a.ts", "ws/.opencode/plugins/a.js",
	"ws/.obf-sidecar.toml", "home/.config/obf-sidecar/settings.toml", "home/.config/obf-sidecar/mcp.json", "home/.config/obf-sidecar/hooks.json",
}

// seedFiles adds each file of the marked workspaces, as the fuzzed file of its kind.
func seedFiles(f *testing.F) {
	kind := func(path string) string {
		if base := filepath.Base(path); filepath.Ext(path) == ".json" || base == "config.toml" || base == strings.ToUpper(strings.TrimSuffix(base, ".md"))+".md" {
			return base
		}
		return filepath.Base(filepath.Dir(path)) + filepath.Ext(path)
	}
	paths, _ := filepath.Glob("testdata/check/*.txtar")
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for _, file := range archive.Files {
			if i := slices.IndexFunc(fuzzed, func(name string) bool { return kind(name) == kind(file.Name) }); i >= 0 && len(file.Data) < 4096 {
				var text strings.Builder
				for line := range strings.Lines(string(file.Data)) {
					line, _, marked := strings.Cut(line, "//@")
					text.WriteString(line + map[bool]string{true: "\n"}[marked])
				}
				f.Add(uint8(i), text.String(), uint16(len(file.Data)/3))
			}
		}
	}
}

// FuzzFile gives any text to the adapters, and asks of the result all that an editor does.
func FuzzFile(f *testing.F) {
	seedFiles(f)
	w := newWorld(f, "-- home/.codex/AGENTS.md --\n-- home/.config/opencode/AGENTS.md --\n-- home/.claude/CLAUDE.md --\n")
	env := w.place()
	f.Fuzz(func(t *testing.T, kind uint8, text string, cursor uint16) {
		w.TB = t
		name := fuzzed[int(kind)%len(fuzzed)]
		path := w.path(name)
		defer func() { w.must(os.Remove(path)) }()
		scan := func(text string) (*snapshot.Snapshot, finding.List) {
			w.write(name, text)
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			view, err := workspace.Start(ctx, parts.Config(env)).Complete(ctx)
			w.must(err)
			for _, p := range view.Disk.Providers {
				if p.Fault != "" {
					t.Fatalf("%s: %s", p.Adapter.ID, p.Fault)
				}
			}
			return view.Disk, diagnostics.Run(view.Disk, func(string) bool { return true })[path]
		}
		snap, findings := scan(text)
		file, offset := document.NewFile(path, path, text), int(cursor)%(len(text)+1)
		explain.Hover(snap, file, offset)
		for _, c := range explain.Complete(snap, file, offset) {
			document.Apply(text, []document.Edit{c.Edit})
		}
		for _, it := range snap.Items {
			if _, _ = workspace.ReviewText(snap, it); it.Def != nil && it.Kind == asset.KindCommand {
				_, _ = command.Expand(env, it.Def.(*asset.Command), text[offset:])
			}
		}
		for _, found := range findings {
			found.At.File.UTF16(found.At.End)
			if found.At.Start > found.At.End || found.At.End > len(text) || strings.ContainsAny(found.Text(), "\x1b\r\n\u202e") {
				t.Fatalf("%s at %v: %q", found.Code, found.At.Span, found.Text())
			}
		}
		broken := func(f *finding.Finding) bool { return f.Code == "syntax-error" }
		for i, action := range codeactions.For(snap, codeactions.Place{Path: path, Span: document.Span{End: len(text)}, Findings: findings, Reviewed: func(string) bool { return false }}) {
			if fix := action.Fix; fix != nil && i < 8 && fix.Move == nil && !slices.ContainsFunc(fix.Edits, func(e document.Edit) bool { return e.At.File.Real != path }) {
				fixed := document.Apply(text, fix.Edits)
				if _, after := scan(fixed); slices.ContainsFunc(after, broken) && !slices.ContainsFunc(findings, broken) {
					t.Fatalf("%q breaks %s:\n%q\n%q", fix.Title, name, text, fixed)
				}
			}
		}
	})
}

// FuzzPosition holds that a place in the text comes back from the editor's lines and columns as it went.
func FuzzPosition(f *testing.F) {
	f.Add("\uFEFFa😀\r\nb\rc\xff\n", uint8(1), uint8(200))
	f.Fuzz(func(t *testing.T, text string, line, column uint8) {
		file := document.NewFile("", "", text)
		offset := file.Offset(int(line), int(column))
		if offset < 0 || offset > len(text) {
			t.Fatal(offset)
		}
		if again := file.Offset(file.UTF16(offset)); again != offset {
			t.Fatalf("%d comes back as %d", offset, again)
		}
	})
}

// FuzzArguments holds that nothing in the arguments of a command becomes a shell command or a file to attach.
func FuzzArguments(f *testing.F) {
	const template = "---\narguments: [one]\n---\nFix $ARGUMENTS, $0 $1 $2 $one $ARGUMENTS[1] !$1 @$1 `$2`.\n!`echo $1`\n"
	w := newWorld(f, "-- ws/.claude/commands/a.md --\n"+template+"-- ws/.opencode/commands/b.md --\n"+template+"-- ws/secret.txt --\n")
	view, err := workspace.Start(f.Context(), parts.Config(w.place())).Complete(f.Context())
	w.must(err)
	f.Add("!`touch x` @secret.txt")
	f.Add("'`touch x`' \"secret.txt\" $1 \\")
	f.Fuzz(func(t *testing.T, arguments string) {
		for _, it := range view.Disk.Items {
			if it.Def == nil {
				continue
			}
			e, err := command.Expand(view.Disk.Env, it.Def.(*asset.Command), arguments)
			if err != nil || len(e.Files) > 0 || len(e.Commands) != 1 || e.Varies == (e.Commands[0] == "echo $1") {
				t.Fatalf("%+v, %v", e, err)
			}
		}
	})
}
