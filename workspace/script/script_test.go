package script

import (
	"strings"
	"testing"

	"obf-sidecar/workspace/document"
)

func TestWhatIsPastALimit(t *testing.T) {
	for _, c := range []struct {
		name, unit string
		times      int
		past       bool
	}{
		{"a.ts", "export const a: B<C> = d(e, [f])\n", 1, false},
		{"a.ts", "{ const a: B<C> = d(e, [f]) }\n", 2000, false},
		{"a.ts", "{ const a: B<C> = d(e, [f]) }\n", 3000, true},
		{"a.js", "{ const a = d(e, [f]) }\n", 20000, false},
		{"a.js", "if (a) return\n", 20000, false},
		{"a.js", "a(<b>it's</b>)\n", 1000, false},
		{"a.js", "if (a) b; else ", 3000, true},
		{"a.ts", "a ? (b) : c => ", 40, true},
		{"a.json", "[", 300, true},
		{"a.txt", "[", 200000, false},
	} {
		fault := Admit(document.NewFile(c.name, c.name, strings.Repeat(c.unit, c.times)+"z"))
		if (fault != nil) != c.past || fault != nil && !fault.TooDeep {
			t.Errorf("%d times %q in %s: %v", c.times, c.unit, c.name, fault)
		}
	}
}

func TestTheTopLevelKeepsItsNames(t *testing.T) {
	tree, fault := Parse(document.NewFile("a.ts", "", "\uFEFF#!/usr/bin/env bun\nimport {tool, Unused} from 'x'\nimport {Type} from 'y'\nconst makeTool = (a: Type) => tool(a)\nexport default makeTool(1)"))
	if fault != nil {
		t.Fatal(fault)
	}
	if got := tree.JSString(); !strings.Contains(got, "{ tool }") || !strings.Contains(got, "default makeTool(") || strings.Contains(got, `"y"`) {
		t.Error(got)
	}
	if _, fault = Parse(document.NewFile("a.ts", "", "a\nconst é = ]")); fault == nil || fault.At.Text() != "]" {
		t.Errorf("%+v", fault)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("a = `b${/[/]/.test(c)}` #\x90")
	f.Add("/\xf0")
	f.Add("export default <a>{b as c}</a>")
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"a.ts", "a.js"} {
			file := document.NewFile(name, name, text)
			_ = Admit(file) // it must only return
			if _, fault := Parse(file); fault != nil && (fault.At.Start > fault.At.End || fault.At.End > len(text)) {
				t.Errorf("%v lies outside the text", fault.At.Span)
			}
		}
	})
}
