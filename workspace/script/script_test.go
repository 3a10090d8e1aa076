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
		{"a.js", "a = b => c => d / e(/f/);", 20000, false},
		{"a.js", "for (const a of b) c(a);", 20000, false},
		{"a.ts", "a ? (b) : c => ", 40, true},
	} {
		_, _, fault := Parse(document.NewFile(c.name, c.name, strings.Repeat(c.unit, c.times)+"z"))
		if (fault != nil) != c.past || fault != nil && !fault.TooDeep {
			t.Errorf("%d times %q in %s: %v", c.times, c.unit, c.name, fault)
		}
	}
}

func TestTheTopLevelKeepsItsNames(t *testing.T) {
	tree, _, fault := Parse(document.NewFile("a.ts", "", "\uFEFF#!/usr/bin/env bun\nimport {tool, Unused} from 'x'\nimport {Type} from 'y'\nconst makeTool = (a: Type) => tool(a)\nexport default makeTool(1)"))
	if fault != nil {
		t.Fatal(fault)
	}
	if got := tree.JSString(); !strings.Contains(got, "{ tool }") || !strings.Contains(got, "default makeTool(") || strings.Contains(got, `"y"`) {
		t.Error(got)
	}
	if _, _, fault = Parse(document.NewFile("a.ts", "", "a\nconst é = ]")); fault == nil || fault.At.Text() != "]" {
		t.Errorf("%+v", fault)
	}
}

func TestImports(t *testing.T) {
	for _, c := range []struct{ name, code, want string }{
		{"a.js", "\uFEFF#!/bin/node\r\nimport 'a'; import b, {c} from \"b\"; export * from 'c'; import 'a'", "a b c"},
		{"a.js", "const a = require('a'); if (b) { require(`b`) } import('c', {with: {}})", "a! b? c?"},
		{"a.js", "// require('a')\n/** import('b') */ x.require('c'); x?.import('d'); require('e' + f); `require('g')`; Array.from('h')", ""},
		{"a.js", "if (a) /'/.test(b); a = (b) / require('a') / c.return / require('b') / 2; `${/`/}${require('c')}`", "a! b! c!"},
		{"a.js", "import a from 'a'; a(<b>it's</b>, require('b'))", "a b!"},
		{"a.ts", "import type A from 'a'; import {B} from 'b'; import {c} from 'c'; c as B", "c"},
		{"a.json", `{"a": "require('a')"}`, ""},
	} {
		list, fault := Imports(document.NewFile(c.name, c.name, c.code))
		var got []string
		for _, i := range list {
			switch {
			case i.Top:
				i.Specifier += "!"
			case i.Call:
				i.Specifier += "?"
			}
			got = append(got, i.Specifier)
		}
		if fault != nil || strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, %v; want %s", c.code, got, fault, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("a = `b${/[/]/.test(c)}` #\x90")
	f.Add("/\xf0")
	f.Add("export default <a>{b as c}</a>")
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"a.ts", "a.js"} {
			file := document.NewFile(name, name, text)
			_, _ = Imports(file) // it must only return
			if _, _, fault := Parse(file); fault != nil && (fault.At.Start > fault.At.End || fault.At.End > len(text)) {
				t.Errorf("%v lies outside the text", fault.At.Span)
			}
		}
	})
}
