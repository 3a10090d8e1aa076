package document

import (
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v4"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func text() *rapid.Generator[string] {
	return rapid.StringOfN(rapid.RuneFrom([]rune("ab é名😀\"'\\#:,[]{}=/*.")), 1, 6, -1)
}

func tree(depth int) *rapid.Generator[map[string]any] {
	values := []*rapid.Generator[any]{text().AsAny(), rapid.Bool().AsAny(), rapid.Just(1.5).AsAny()}
	if depth > 0 {
		values = append(values, tree(depth-1).AsAny(), rapid.SliceOfN(rapid.OneOf(text().AsAny(), tree(depth-1).AsAny()), 0, 3).AsAny())
	}
	return rapid.MapOfN(text(), rapid.OneOf(values...), 1, 3)
}

func plain(n *Node) any {
	switch n.Kind {
	case Map:
		m := map[string]any{}
		for _, item := range n.Items {
			m[item.Key] = plain(item)
		}
		return m
	case List:
		list := []any{}
		for _, item := range n.Items {
			list = append(list, plain(item))
		}
		return list
	case Bool:
		return n.True()
	case Number:
		return n.Float()
	}
	return n.Value
}

var formats = map[string]struct {
	write func(any) ([]byte, error)
	frame string // of a document, with %s for what write gives
	parse func(*File) *Tree
	alone string // a document that has the text of one value under v
}{
	"json": {func(v any) ([]byte, error) { return json.MarshalIndent(v, "", " ") }, "// é\n%s", ParseJSON, `{"v": %s}`},
	"toml": {toml.Marshal, "# é\n%s", ParseTOML, "v = %s"},
	"yaml": {yaml.Marshal, "---\n%s---\nBody", func(f *File) *Tree { return &ParseMarkdown(f, Dialect{Fence: FenceLineStart}).Tree }, "---\nv: %s\n---\n"},
}

// Every format gives back the value that was written, however the file is
// saved, and the range of each scalar and key holds exactly that scalar or key.
func TestValuesAndRanges(t *testing.T) {
	for name, format := range formats {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			want := tree(2).Draw(t, "tree")
			written, err := format.write(want)
			if err != nil {
				t.Fatal(err)
			}
			source := rapid.SampledFrom([]string{"", BOM}).Draw(t, "bom") + strings.Replace(format.frame, "%s", string(written), 1)
			source = strings.ReplaceAll(source, "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline"))
			parsed := format.parse(NewFile("", "", source))
			if parsed.Err != nil || !reflect.DeepEqual(plain(parsed.Root), any(want)) {
				t.Fatalf("%q gives %v", source, parsed)
			}
			reread := func(text string) *Node {
				return format.parse(NewFile("", "", strings.Replace(format.alone, "%s", text, 1))).Root.Get("v")
			}
			parsed.Root.Walk(func(n *Node) {
				if !n.Is(Map|List) && (reread(n.Text()) == nil || reread(n.Text()).Value != n.Value) {
					t.Fatalf("in %q the value %q is at %q", source, n.Value, n.Text())
				}
				if key := n.KeyAt().Text(); n.Key != "" && key != n.Key && reread(key).Str() != n.Key {
					t.Fatalf("in %q the key %q is at %q", source, n.Key, key)
				}
			})
		}))
	}
}

// Whatever is typed, no parser panics, and every range lies in the file.
func TestAnyText(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"{", "}", "[", "]", "[[", `"`, "'", `"""`, ":", ": ", "=", ",", ".", "\n", "\r\n", "\r", " ", "\t", "---", "---\n", "#", "//", "/*",
		"a", "1", "é", "\xff", "\\", "- ", "*a", "&a ", "|", ">", "? ", "!x ", "\u2028", BOM})
	rapid.Check(t, func(t *rapid.T) {
		source := rapid.SampledFrom([]string{"", "---\n", "{", "a = "}).Draw(t, "start") + strings.Join(rapid.SliceOfN(pieces, 0, 14).Draw(t, "pieces"), "")
		f := NewFile("", "", source)
		trees := []*Tree{ParseJSON(f), PickJSON(f, []string{"a"}), ParseTOML(f), ParseYAML(f)}
		for _, fence := range []Fence{FenceAlone, FenceLineStart, FenceAnywhere} {
			trees = append(trees, &ParseMarkdown(f, Dialect{Fence: fence, Tabs: true, Repair: func(bool, string, string) bool { return true }}).Tree)
		}
		inside := func(at Location) {
			if at.Start < 0 || at.Start > at.End || at.End > len(source) {
				t.Fatalf("%v is not in %q", at.Span, source)
			}
			f.LineAt(at.Start).Text()
			at.Column()
		}
		for _, parsed := range trees {
			if parsed.Err != nil {
				inside(parsed.Err.At)
			}
			parsed.Root.Walk(func(n *Node) { inside(n.Location); inside(n.KeyAt()); inside(n.Extent()) })
		}
		for _, name := range []string{"a.json", "a.toml", "a.md"} {
			if c := CursorAt(NewFile(name, name, source), rapid.IntRange(0, len(source)).Draw(t, "cursor")); c != nil {
				inside(Location{f, c.Word})
			}
		}
	})
}

func TestPositions(t *testing.T) {
	f := NewFile("", "", BOM+"a😀b\r\nc\rd")
	for _, c := range []struct{ offset, line, column int }{{3, 0, 0}, {8, 0, 3}, {11, 1, 0}, {13, 2, 0}, {14, 2, 1}} {
		if line, column := f.UTF16(c.offset); line != c.line || column != c.column || f.Offset(line, column) != c.offset {
			t.Errorf("offset %d is at %d:%d", c.offset, line, column)
		}
	}
}

func TestTOMLRefusesWhatIsDefinedTwice(t *testing.T) {
	for _, source := range []string{"a=1\na=2", "[a]\n[a]", "a=1\n[a]", "[a]\nb=1\n[a.b]", "a.b=1\n[a]", "a={}\n[a.b]", "a=[]\n[[a]]", "[a.b]\n[a]\n[a.c]", "[[a]]\n[a.b]\n[[a]]\n[a.b]", "a.b=1\na.c=2"} {
		var v any
		if got, want := ParseTOML(NewFile("", "", source)).Err != nil, toml.Unmarshal([]byte(source), &v) != nil; got != want {
			t.Errorf("%q is refused: %v", source, got)
		}
	}
}
