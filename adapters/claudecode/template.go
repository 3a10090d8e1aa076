package claudecode

import (
	"slices"
	"strconv"
	"strings"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
)

// A template is what the body of a skill or command asks Claude Code to fill in.
type template struct {
	shell      []string
	shellAt    document.Location // of the first command
	positional bool
}

func parseTemplate(u *discovery.Unit, kind asset.Kind) template {
	var t template
	f := u.File
	for _, d := range directives(f.Text[u.Body:]) {
		if t.shell == nil {
			t.shellAt = f.At(u.Body+d.Start, u.Body+d.Start+2)
		}
		t.shell = append(t.shell, strings.Clone(d.Command))
	}
	if i := strings.Index(f.Text[u.Body:], "=!`"); i >= 0 {
		u.Findings.Warn("placeholder-literal", f.At(u.Body+i+1, u.Body+i+3), "%s runs such a command only after white space, so this stays text.", agent)
	}
	var numbered []document.Location
	zero := false
	for i, number := range kit.Dollars(f.Text, u.Body) {
		rest, digits := f.Text[i+1:], len(number)
		switch {
		case i > 0 && f.Text[i-1] == '\\':
		case strings.HasPrefix(rest, "ARGUMENTS["):
			t.positional, zero = true, zero || strings.HasPrefix(rest, "ARGUMENTS[0]")
		case digits > 0 && !continues(rest[digits:]) && !strings.HasSuffix(f.Text[:i], "{print "):
			t.positional, zero = true, zero || number == "0"
			if digits == 1 && len(numbered) < 256 {
				numbered = append(numbered, f.At(i, i+2))
			}
		case strings.HasPrefix(rest, "CLAUDE_SKILL_DIR") && kind == asset.KindSkill:
			u.Findings.Warn("placeholder-literal", f.At(i, i+len("$CLAUDE_SKILL_DIR")), "%s fills in this variable only when it has braces, and a shell does not know it.", agent).
				Replace("Add the braces", "${CLAUDE_SKILL_DIR}")
		case strings.HasPrefix(rest, "{CLAUDE_SKILL_DIR}") && kind == asset.KindCommand && !strings.HasSuffix(f.Path, "SKILL.md"):
			u.Findings.Warn("placeholder-literal", f.At(i, i+len("${CLAUDE_SKILL_DIR}")), "%s fills in this variable only in a skill, so a command keeps the text.", agent)
		}
	}
	if len(numbered) > 0 {
		checkNumbers(u, kind, numbered, zero)
	}
	return t
}

// continues reports whether a number goes on as a word or a price, which Claude Code leaves alone.
func continues(rest string) bool {
	digit := func(i int) bool { return i < len(rest) && '0' <= rest[i] && rest[i] <= '9' }
	return rest != "" && (rest[0] == '_' || 'a' <= rest[0]|0x20 && rest[0]|0x20 <= 'z' || (rest[0] == '.' || rest[0] == ',') && digit(1))
}

// checkNumbers tells $1 that is meant as the first argument from $1 that is a script's own.
func checkNumbers(u *discovery.Unit, kind asset.Kind, numbered []document.Location, zero bool) {
	blocks := document.CodeBlocks(u.File, u.Body)
	var own, meant []document.Location
	for _, at := range numbered {
		near := u.File.Text[max(at.Start-200, 0):at.Start]
		near = near[strings.LastIndexByte(near, '\n')+1:]
		inCode := slices.ContainsFunc(blocks, func(b document.Span) bool { return b.Contains(at.Start) })
		if strings.Contains(near, "awk") || inCode && (kind == asset.KindSkill || strings.Contains(near, "local ") || u.Root.Get("argument-hint") == nil) {
			own = append(own, at)
		} else {
			meant = append(meant, at)
		}
	}
	if len(own) > 0 {
		var edits []document.Edit
		for _, at := range own {
			edits = append(edits, document.Edit{At: at, New: `\` + at.Text()})
		}
		u.Findings.Inform("placeholder-unintended", own[0], "%s puts an argument here too, in code as in prose, when it is given that many.", agent).Fix("Escape the dollar signs in code", edits...)
	}
	first := slices.IndexFunc(meant, func(at document.Location) bool { return at.Text() == "$1" })
	if zero || first < 0 || kind == asset.KindSkill && u.Root.Get("argument-hint") == nil && u.Root.Get("arguments") == nil {
		return
	}
	var edits []document.Edit
	for _, at := range meant {
		edits = append(edits, document.Edit{At: at, New: "$" + strconv.Itoa(int(at.Text()[1]-'1'))})
	}
	u.Findings.Warn("argument-off-by-one", meant[first], "%s counts arguments from 0, so `$1` is the second and nothing here uses the first.", agent).Fix("Count from `$0`", edits...)
}
