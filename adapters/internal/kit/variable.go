package kit

import (
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
)

// A Splitter finds the references in a string, in one agent's syntax.
type Splitter func(*document.Node) asset.Value

// Values splits each element of a list.
func (split Splitter) Values(list *document.Node) []asset.Value {
	var values []asset.Value
	for _, n := range list.Elements() {
		values = append(values, split(n))
	}
	return values
}

// Variables splits each member of a map.
func (split Splitter) Variables(table *document.Node) []asset.Variable {
	var vars []asset.Variable
	for _, n := range table.Members() {
		vars = append(vars, asset.Variable{Name: n.Key, Value: split(n)})
	}
	return vars
}

// Split cuts a string at each reference that starts with open and ends with
// "}", and that parse accepts.
func Split(n *document.Node, open string, parse func(inside string) (asset.Part, bool)) asset.Value {
	v := asset.Value{Node: n}
	text, done := n.Str(), 0
	for i := 0; ; {
		start := strings.Index(text[i:], open)
		if start < 0 {
			break
		}
		start += i
		i = start + len(open)
		inside, _, closed := strings.Cut(text[i:min(i+4096, len(text))], "}")
		if part, ok := parse(inside); closed && ok {
			if start > done {
				v.Parts = append(v.Parts, asset.Part{Text: text[done:start]})
			}
			i += len(inside) + 1
			v.Parts, done = append(v.Parts, part), i
		}
	}
	if done < len(text) {
		v.Parts = append(v.Parts, asset.Part{Text: text[done:]})
	}
	return v
}

// ShellStyle reads what is inside ${NAME} or ${NAME:-default}.
func ShellStyle(inside string) (asset.Part, bool) {
	name, fallback, hasDefault := strings.Cut(inside, ":-")
	return asset.Part{Variable: name, Text: fallback, HasDefault: hasDefault}, Identifier(name) && !strings.Contains(fallback, "${")
}

// foreignReference finds the first thing in text that some tool would expand.
// Name is the variable, if the reference means no more than that.
func foreignReference(text string) (reference, name string) {
	for i := range len(text) {
		rest := text[i:]
		switch {
		case strings.HasPrefix(rest, "${"), strings.HasPrefix(rest, "{env:"):
			inside, _, closed := strings.Cut(rest[:min(len(rest), 256)], "}")
			if !closed {
				continue
			}
			name = strings.TrimPrefix(strings.TrimLeft(inside, "${"), "env:")
			if !Identifier(name) || strings.HasPrefix(name, "workspace") {
				name = ""
			}
			return inside + "}", name
		case rest[0] == '$' && (i == 0 || strings.ContainsRune(" =:/", rune(text[i-1]))):
			n := 1
			for n < len(rest) && (rest[n] == '_' || 'A' <= rest[n] && rest[n] <= 'Z' || n > 1 && '0' <= rest[n] && rest[n] <= '9') {
				n++
			}
			if n > 2 && (n == len(rest) || strings.ContainsRune(" /:@&", rune(rest[n]))) {
				return rest[:n], rest[1:n]
			}
		}
	}
	return "", ""
}

// Identifier reports whether name can be an environment variable's.
func Identifier(name string) bool {
	return name != "" && (name[0] < '0' || name[0] > '9') && !strings.ContainsFunc(name, func(r rune) bool { return !WordRune(r) })
}

// WordRune reports whether r is an ASCII letter, a digit or an underscore.
func WordRune(r rune) bool {
	return r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

// VariableName turns a name into that of an environment variable.
func VariableName(name string) string {
	name = strings.Map(func(r rune) rune {
		if WordRune(r) {
			return r
		}
		return '_'
	}, strings.ToUpper(name))
	if !Identifier(name) {
		return "MCP_" + name
	}
	return name
}

// Reference returns the first thing in text that looks like a variable or a home path.
func Reference(text string) string {
	if reference, _ := foreignReference(text); reference != "" {
		return reference
	}
	if strings.Contains(text, ":~/") || strings.HasPrefix(text, "~/") && strings.Contains(text, ":") {
		return "~"
	}
	return ""
}
