package discovery

import (
	"strings"
	"testing"
)

func TestTooDeep(t *testing.T) {
	for unit, deep := range map[string]bool{
		"(": true, "(/*)*/": true, "!": true, "a=>": true, "typeof\n": true, "if (a)\n": true, "`${": true, "a ? ',' : ": true,
		"a();": false, "const a = b(c)\n": false, "a,": false, "'((('\nb\n": false, "x = /[(]/\n": false, "if (a) { b() }\n": false,
		"function f() {}\n": false, "// (((\n": false, "\x00": false, "@a b\n": false,
	} {
		if got := TooDeep(strings.Repeat(unit, 5000), 256) >= 0; got != deep {
			t.Errorf("%q many times is too deep: %v", unit, got)
		}
	}
}

func FuzzTooDeep(f *testing.F) {
	f.Add("a = `b${/[/]/.test(c)}` #\x90")
	f.Add("/\xf0")
	f.Fuzz(func(t *testing.T, text string) {
		if at := TooDeep(text, 2); at >= len(text) {
			t.Errorf("%d lies past the end", at)
		}
	})
}
