package claudecode

import (
	"slices"
	"strconv"
	"strings"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
)

var syntax = &asset.Syntax{Directives: directives, Filler: filler, Appendix: "ARGUMENTS: ", Strict: true}

// directives finds !`command` after white space, and the fences that open with !.
func directives(text string) []asset.Directive {
	var found []asset.Directive
	for i := 0; ; i++ {
		n := strings.IndexByte(text[i:], '!')
		if n < 0 {
			return found
		}
		i += n
		start, from, closer := i, i+2, "`"
		if strings.HasSuffix(text[:i], "```") {
			start, from, closer = i-3, i+1, "```"
		} else if !strings.HasPrefix(text[i:], "!`") || i > 0 && !strings.ContainsAny(text[i-1:i], " \t\r\n") {
			continue
		}
		command, _, closed := strings.Cut(text[from:], closer)
		if !closed {
			return found
		}
		if line := strings.TrimSpace(document.Normalize(command)); line != "" && (len(found) == 0 || start >= found[len(found)-1].End) {
			i = from + len(command) + len(closer) - 1
			found = append(found, asset.Directive{Span: document.Span{Start: start, End: i + 1}, Command: line})
		}
	}
}

// filler counts arguments from 0, and leaves a number as it is if there is no such argument.
func filler(c *asset.Command, _, arguments string) (func(string, bool) string, func() bool) {
	words, names, used := kit.Words(arguments), toolNames(document.Group(c.Settings).Get("arguments")), false
	placeholder := func(before, rest string, prose bool) (length int, value string) {
		name := kit.LeadingWord(rest)
		inside, _, _ := strings.Cut(rest[min(len(name)+1, len(rest)):], "]")
		number, numeric := strconv.Atoi(name)
		index, indexed := strconv.Atoi(inside)
		switch variable, _, _ := strings.Cut(strings.TrimPrefix(rest, "{"), "}"); {
		case name == "ARGUMENTS" && strings.HasPrefix(rest, "ARGUMENTS[") && indexed == nil:
			length, number = len("ARGUMENTS[]")+len(inside), index
		case strings.HasPrefix(name, "ARGUMENTS"):
			used = true
			return len("ARGUMENTS"), strings.TrimSpace(arguments)
		case numeric == nil && !continues(rest[len(name):]) && !strings.HasSuffix(before, "{print "):
			length = len(name)
		case name != "" && slices.Contains(names, name):
			used = true
			return len(name), append(words, make([]string, len(names))...)[slices.Index(names, name)]
		case prose && name == "" && c.Vars[variable] != "": // a shell gets these in its environment
			return len(variable) + len("{}"), c.Vars[variable]
		default:
			return 0, "$"
		}
		if number < 0 || number >= len(words) {
			return 0, "$"
		}
		used = true
		return length, words[number]
	}
	return func(piece string, prose bool) string {
		var out strings.Builder
		for {
			before, rest, found := strings.Cut(piece, "$")
			if !found {
				return out.String() + piece
			}
			length, value := 0, "$"
			if plain, escaped := strings.CutSuffix(before, `\`); !escaped {
				length, value = placeholder(before, rest, prose)
			} else if name := kit.LeadingWord(rest); name == "ARGUMENTS" || name != "" && name[0] <= '9' {
				before = plain
			}
			out.WriteString(before + value)
			piece = rest[length:]
		}
	}, func() bool { return used }
}
