package script

import (
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"
)

const (
	maxDepth = 2048
	// maxEntries bounds the entries in the parser's scopes. It notes a name in every scope around each use of it.
	maxEntries = 1 << 20
)

func init() { js.NestedExprLimit, js.NestedStmtLimit = maxDepth, maxDepth }

// parsePlain returns nil for a text that is not plain JavaScript, or is too deep.
// In the tree, patterns are empty strings and divisions are remainders.
func parsePlain(code string) (tree *js.AST, deep bool) {
	l := newLexer(code)
	if deep = l.crowded() || l.deep; deep || l.broken {
		return nil, deep
	}
	tree, err := js.Parse(parse.NewInputBytes(l.input.Bytes()), js.Options{})
	if deep = err != nil && strings.HasPrefix(err.Error(), "too many nested"); err != nil && !deep && strings.Contains(code, "return") {
		tree, err = js.Parse(parse.NewInputBytes(l.input.Bytes()), js.Options{Inline: true}) // CommonJS may return at its top level
	}
	if err != nil {
		return nil, deep
	}
	var g gauge
	if js.Walk(&g, tree); g.deep {
		return nil, true
	}
	return tree, false
}

// crowded reads to the end, unless the text could make more than maxEntries. It takes every
// bracket for a scope, and lets that of an arrow or a loop last for as long as it possibly can.
func (l *lexer) crowded() bool {
	var starts []int         // the number of the token at which each open scope began
	var kinds []js.TokenType // and that token
	leave := func(while ...js.TokenType) {
		for len(kinds) > 0 && slices.Contains(while, kinds[len(kinds)-1]) {
			starts, kinds = starts[:len(kinds)-1], kinds[:len(kinds)-1]
		}
	}
	used := map[string]int{} // the number of each name's last use
	number, entries := 0, 0
	for token, text := range l.tokens {
		number++
		if l.last == js.SemicolonToken && token != js.ElseToken && token != js.WhileToken || token == js.ConstToken || token == js.ExportToken || closes(token) {
			leave(js.ArrowToken, js.ForToken)
		}
		switch {
		case token == js.CommaToken:
			leave(js.ArrowToken)
		case closes(token):
			starts, kinds = starts[:len(kinds)-1], kinds[:len(kinds)-1]
		case opens(token), token == js.ArrowToken, token == js.ForToken:
			starts, kinds = append(starts, number), append(kinds, token)
		case js.IsIdentifier(token), token == js.AwaitToken, token == js.YieldToken:
			has, _ := slices.BinarySearch(starts, used[string(text)])
			used[string(text)] = number
			if entries += len(starts) - has + len(starts)/64; entries > maxEntries { // a look through those that have it is quick, but not free
				return true
			}
		}
	}
	return false
}

// A gauge finds whether a tree is too deep. It implements js.IVisitor.
type gauge struct {
	depth int
	deep  bool
}

func (g *gauge) Enter(js.INode) js.IVisitor {
	if g.deep = g.deep || g.depth > 2*maxDepth; g.deep { // most levels have a node for their parts too
		return nil
	}
	g.depth++
	return g
}

func (g *gauge) Exit(js.INode) { g.depth-- }
