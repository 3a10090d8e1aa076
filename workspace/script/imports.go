package script

import (
	"slices"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/tdewolff/parse/v2/js"

	"obf-sidecar/workspace/document"
)

// An Import is a module that a script names with a literal.
type Import struct {
	Specifier string
	Require   bool // otherwise it is an import statement or call
	Call      bool // it is needed only when the code gets there
	Top       bool // it is a call of require outside every block, which is taken to run
}

// maxSpecifier is longer than any real one.
const maxSpecifier = 512

// Imports returns what a file of any kind imports. Plain JavaScript is only lexed, so
// it may be large, and of its syntax errors only broken tokens and brackets are found.
func Imports(f *document.File) ([]Import, *document.SyntaxError) {
	switch Loader(f.Path) {
	case api.LoaderText, api.LoaderJSON:
		return nil, nil
	case api.LoaderJSX:
		l := newLexer(source(f))
		if list := l.imports(); !l.broken && !l.deep {
			return list, nil
		}
	}
	if !small(f.Text) {
		return nil, tooLarge(f)
	}
	code, fault := strip(f, source(f))
	return newLexer(code).imports(), fault
}

// imports reads to the end, and returns each import once.
func (l *lexer) imports() (list []Import) {
	seen := map[Import]bool{}
	var next Import // what the tokens so far have begun
	blocks, step := 0, 0
	for token, text := range l.tokens {
		literal := (token == js.StringToken || token == js.TemplateToken) && len(text) > 2 && len(text) <= maxSpecifier
		found := false
		switch {
		case literal && token == js.StringToken && (l.last == js.ImportToken || l.last == js.FromToken):
			next, step, found = Import{Specifier: string(text[1 : len(text)-1])}, 0, true
		case token == js.ImportToken:
			next, step = Import{Call: true}, 1
		case token == js.IdentifierToken && string(text) == "require":
			next, step = Import{Require: true, Call: true, Top: blocks == 0}, 1
		case step == 1 && token == js.OpenParenToken:
			step = 2
		case step == 2 && literal:
			next.Specifier, step = string(text[1:len(text)-1]), 3
		default:
			step, found = 0, step == 3 && (token == js.CloseParenToken || token == js.CommaToken)
		}
		switch token {
		case js.OpenBraceToken:
			blocks++
		case js.CloseBraceToken:
			blocks--
		}
		if found && !seen[next] {
			seen[next], list = true, append(list, next)
		}
	}
	return slices.Clip(list)
}
