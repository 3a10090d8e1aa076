package document

import (
	"path/filepath"
	"slices"
	"strings"
)

// A Cursor says what an offset is in. It is found from the text before it
// alone, because a file that is being typed seldom parses.
type Cursor struct {
	// Path leads to the map whose key is being written, or to the value. A list's element is "".
	Path []string
	Key  bool
	// Word is the key or scalar under the cursor, without its quotes.
	Word   Span
	Quoted bool
	Format Format
}

// A Format is a syntax for trees.
type Format uint8

// The formats.
const (
	JSON Format = iota + 1
	TOML
	YAML
)

// CursorAt returns the cursor at an offset, or nil if that is in prose or a comment.
func CursorAt(f *File, offset int) *Cursor {
	var c *Cursor
	switch filepath.Ext(f.Path) {
	case ".json", ".jsonc":
		c = flowCursor(f.Text[:offset], f.start(), nil, JSON)
	case ".toml":
		c = tomlCursor(f, offset)
	case ".md":
		c = yamlCursor(f, offset)
	}
	if c == nil {
		return nil
	}
	stops := " \t\r\n\"',:={}[]#"
	if c.Format == TOML && c.Key {
		stops += "."
	}
	c.Word = Span{strings.LastIndexAny(f.Text[:offset], stops) + 1, offset + strings.IndexAny(f.Text[offset:]+" ", stops)}
	c.Word.Start = max(c.Word.Start, min(f.start(), offset))
	c.Quoted = c.Word.Start > 0 && strings.ContainsAny(f.Text[c.Word.Start-1:c.Word.Start], `"'`)
	return c
}

// flowCursor follows brackets from start to the end of text. It reads JSON, and
// the lines of one TOML table, which is a map without braces.
func flowCursor(text string, start int, base []string, format Format) *Cursor {
	type frame struct {
		list  bool
		keys  []string // of the member so far; several if dotted
		value bool
	}
	stack := []frame{{value: format == JSON}}
	for i := start; i < len(text); i++ {
		top := &stack[len(stack)-1]
		switch c := text[i]; {
		case c == '#' && format == TOML || c == '/' && commentLength(text[i:]) > 0:
			n := commentLength(text[i:])
			if c == '#' {
				n = strings.IndexByte(text[i:]+"\n", '\n')
			}
			if i += n - 1; i == len(text)-1 {
				return nil
			}
		case c == '{' || c == '[':
			stack = append(stack, frame{list: c == '[', value: c == '['})
		case (c == '}' || c == ']') && len(stack) > 1:
			stack = stack[:len(stack)-1]
		case c == ':' && format == JSON || c == '=':
			top.value = true
		case c == ',' && !top.list || c == '\n' && format == TOML && len(stack) == 1:
			*top = frame{}
		case !strings.ContainsRune(" \t\r\n,.}]", rune(c)):
			end, word := wordEnd(text, i)
			if i = end - 1; !top.value && (end < len(text) || word != text[end-len(word):]) {
				top.keys = append(top.keys, word)
			}
		}
	}
	cursor := &Cursor{Path: slices.Clone(base), Key: !stack[len(stack)-1].value, Format: format}
	for _, level := range stack {
		if cursor.Path = append(cursor.Path, level.keys...); level.list {
			cursor.Path = append(cursor.Path, "")
		}
	}
	return cursor
}

// wordEnd returns the end and the content of the string or bare word at i.
func wordEnd(text string, i int) (int, string) {
	quote := text[i : i+1]
	if quote != `"` && quote != "'" {
		n := 1 + strings.IndexAny(text[i+1:]+" ", " \t\r\n,.:={}[]#")
		return i + n, text[i : i+n]
	}
	if strings.HasPrefix(text[i:], quote+quote+quote) {
		quote += quote + quote
	}
	for j := i + len(quote); j < len(text); j++ {
		if strings.HasPrefix(text[j:], quote) || len(quote) == 1 && text[j] == '\n' {
			return j + len(quote), text[i+len(quote) : j]
		} else if text[j] == '\\' && quote[0] == '"' {
			j++
		}
	}
	return len(text), text[min(i+len(quote), len(text)):]
}

func tomlCursor(f *File, offset int) *Cursor {
	start, at := f.start(), f.start()
	var base []string
	for line := range strings.Lines(f.Text[at:max(offset, at)]) {
		at += len(line)
		header := strings.TrimLeft(line, " \t")
		if !strings.HasPrefix(header, "[") || strings.Contains(header, ",") {
			continue
		}
		inside, _, closed := strings.Cut(strings.TrimLeft(header, "["), "]")
		if !closed {
			return flowCursor(inside, 0, nil, TOML)
		}
		if c := flowCursor(inside+"=", 0, nil, TOML); c != nil {
			if start, base = at, c.Path; strings.HasPrefix(header, "[[") {
				base = append(base, "")
			}
		}
	}
	return flowCursor(f.Text[:offset], start, base, TOML)
}

func yamlCursor(f *File, offset int) *Cursor {
	head, opened := strings.CutPrefix(f.Text[f.start():max(offset, f.start())], "---")
	if !opened || !strings.Contains(head, "\n") || strings.Contains(head, "\n---") {
		return nil
	}
	type level struct {
		indent int
		key    string
	}
	var stack []level
	c := &Cursor{Format: YAML}
	lines := strings.Split(head, "\n")[1:]
	for i, line := range lines {
		rest := strings.TrimLeft(line, " \t")
		if i < len(lines)-1 && (strings.TrimSpace(rest) == "" || rest[0] == '#') {
			continue
		}
		item, isItem := strings.CutPrefix(rest, "- ")
		indent := len(line) - len(rest)
		// A list may stand at the indentation of its key.
		stack = slices.DeleteFunc(stack, func(l level) bool { return l.indent > indent || l.indent == indent && (!isItem || l.key == "") })
		if isItem {
			stack, indent = append(stack, level{indent, ""}), indent+2
		}
		key, _, hasValue := strings.Cut(item, ":")
		if c.Key = !hasValue; hasValue {
			stack = append(stack, level{indent, strings.Trim(key, `"' `)})
		}
	}
	for _, l := range stack {
		c.Path = append(c.Path, l.key)
	}
	return c
}
