package sidecar

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff"

	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/snapshot"
)

// contextLines is how many lines a patch shows on each side of a change.
const contextLines = 3

// A patched file is its whole text, which a snapshot need not hold, and the edits taken so far.
type patched struct {
	*quoter
	whole  *document.File
	edits  []document.Edit
	create bool
}

// patch returns the first fix of each finding as a patch for git apply. It leaves
// out a fix that moves a file, overlaps another, or would print a secret or a control character.
func patch(snap *snapshot.Snapshot, findings finding.List) (text string, leftOut int) {
	files := map[string]*patched{}
	for _, f := range findings {
		if len(f.Fixes) == 0 {
			continue
		}
		fix := f.Fixes[0]
		fits := fix.Move == nil
		for _, e := range fix.Edits {
			p := files[e.At.File.Real]
			if p == nil {
				whole, _, err := document.Read(e.At.File.Real, discovery.MaxInstruction)
				p = &patched{quoter: newQuoter(snap, findings), whole: document.NewFile(e.At.File.Path, e.At.File.Real, whole), create: err != nil}
				files[e.At.File.Real] = p
			}
			fits = fits && snap.Env.InProject(p.whole.Real) && strings.HasPrefix(p.whole.Text, e.At.File.Text) && p.takes(e)
		}
		if !fits {
			leftOut++
			continue
		}
		for _, e := range fix.Edits {
			files[e.At.File.Real].edits = append(files[e.At.File.Real].edits, e)
		}
	}
	var out strings.Builder
	for _, path := range slices.Sorted(maps.Keys(files)) {
		p, name := files[path], snap.Env.Display(path)
		before, after := patchName("a/"+name), patchName("b/"+name)
		if p.create {
			before = "/dev/null"
		}
		out.WriteString(udiff.Unified(before, after, p.whole.Text, document.Apply(p.whole.Text, p.edits)))
	}
	return out.String(), leftOut
}

// patchName ends a name that has a space with a tab, as git does.
func patchName(name string) string {
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}

func (p *patched) takes(e document.Edit) bool {
	// Fixes that touch each other, or add to one place, may each assume the text as it was.
	if slices.ContainsFunc(p.edits, func(other document.Edit) bool { return other.At.Overlaps(e.At.Span) }) {
		return false
	}
	first, _ := p.whole.UTF16(e.At.Start)
	last, _ := p.whole.UTF16(e.At.End)
	printed := p.whole.At(p.whole.Offset(max(first-contextLines, 0), 0), p.whole.Offset(last+contextLines+1, 0))
	return len(p.masks(printed)) == 0 && !strings.ContainsFunc(p.whole.Real, unicode.IsControl) &&
		!strings.ContainsFunc(printed.Text(), func(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune("\t\r\n", r) })
}
