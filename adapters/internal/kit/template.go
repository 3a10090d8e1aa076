package kit

import (
	"iter"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
)

// Template describes a prompt whose arguments count from $1, and whose highest number takes all that are left.
func Template(text string) *asset.Command {
	def := &asset.Command{First: 1, Syntax: fromOne, Positional: highest(text) > 0}
	for _, d := range directives(text) {
		def.Shell = append(def.Shell, strings.Clone(d.Command))
	}
	return def
}

var fromOne = &asset.Syntax{Directives: directives, Filler: filler, FilesFromRoot: true}

func directives(text string) []asset.Directive {
	var found []asset.Directive
	for i := 0; ; {
		before, after, opens := strings.Cut(text[i:], "!`")
		command, _, closed := strings.Cut(after, "`")
		if !opens || !closed {
			return found
		}
		start := i + len(before)
		i = start + len("!`")
		if line := strings.TrimSpace(document.Normalize(command)); line != "" {
			i += len(command) + 1
			found = append(found, asset.Directive{Span: document.Span{Start: start, End: i}, Command: line})
		}
	}
}

// Dollars yields the offset of each dollar sign from offset on, with the digits that follow it.
func Dollars(text string, offset int) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i := offset; ; i++ {
			n := strings.IndexByte(text[i:], '$')
			if n < 0 {
				return
			}
			i += n
			if rest := text[i+1:]; !yield(i, rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]) {
				return
			}
		}
	}
}

// A price is no argument, though the agent that this follows takes it for one.
var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$(ARGUMENTS|\d+([.,]\d+)?)`) })

func highest(text string) int {
	most := 0
	if strings.Contains(text, "$") {
		for _, m := range placeholder().FindAllString(text, -1) {
			if n, _ := strconv.Atoi(m[1:]); n < 10 {
				most = max(most, n)
			}
		}
	}
	return most
}

func filler(_ *asset.Command, template, arguments string) (func(string, bool) string, func() bool) {
	words, last, used := Words(arguments), highest(template), false
	return func(piece string, _ bool) string {
		return placeholder().ReplaceAllStringFunc(piece, func(text string) string {
			n, _ := strconv.Atoi(text[1:])
			if text != "$ARGUMENTS" && (n == 0 || n > last) {
				return text
			}
			switch used = true; {
			case n == 0:
				return strings.TrimSpace(arguments)
			case n > len(words):
				return ""
			case n == last:
				return strings.Join(words[n-1:], " ")
			}
			return words[n-1]
		})
	}, func() bool { return used }
}

var word = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"([^"]*)"|'([^']*)'|(\S+)`) })

// Words splits arguments at white space. Quotes around a word group it, and one inside a word is text.
func Words(arguments string) []string {
	var words []string
	for _, m := range word().FindAllStringSubmatch(arguments, -1) {
		words = append(words, m[1]+m[2]+m[3])
	}
	return words
}

// LeadingWord returns the letters, digits and underscores that text starts with.
func LeadingWord(text string) string {
	if i := strings.IndexFunc(text, func(r rune) bool { return !WordRune(r) }); i >= 0 {
		return text[:i]
	}
	return text
}
