package script

import (
	"errors"
	"io"
	"slices"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"
)

// A lexer reads plain JavaScript in linear time, without its comments.
//
// Only a parser knows whether a slash divides or starts a pattern. The lexer goes by the token
// before, and overwrites each slash in its copy of the text. So a parser of that copy sees the
// very same tokens, even where the guess was wrong, and what is counted here holds for it.
type lexer struct {
	input *parse.Input
	js    *js.Lexer
	last  js.TokenType
	open  []js.TokenType // the token before each open bracket

	broken, deep bool // why it has ended early
}

// propertyToken is a word after a dot, which is neither a keyword nor a variable.
const propertyToken = js.PrivateIdentifierToken

func newLexer(code string) *lexer {
	input := parse.NewInputString(code + "\n") // after a byte that is not UTF-8, js.Lexer can step past the end
	return &lexer{input: input, js: js.NewLexer(input), last: js.SemicolonToken}
}

// tokens is an iter.Seq2.
func (l *lexer) tokens(yield func(js.TokenType, []byte) bool) {
	operand := false // has just ended, so a slash divides
	for {
		token, text := l.js.Next()
		switch token {
		case js.WhitespaceToken, js.LineTerminatorToken, js.CommentToken, js.CommentLineTerminatorToken:
			continue
		case js.DivToken, js.DivEqToken:
			if operand {
				text[0] = '%'
			} else if token, text = l.js.RegExp(); token == js.RegExpToken {
				copy(text, append([]byte(`""`), slices.Repeat([]byte(" "), len(text))...))
			}
		}
		if js.IsIdentifierName(token) && (l.last == js.DotToken || l.last == js.OptChainToken) {
			token = propertyToken
		}
		operand = endsOperand(token)
		switch {
		case token == js.ErrorToken:
			l.broken = !errors.Is(l.js.Err(), io.EOF) || len(l.open) > 0
			return
		case opens(token):
			if l.open = append(l.open, l.last); len(l.open) > maxDepth {
				l.deep = true
				return
			}
		case closes(token):
			if l.broken = len(l.open) == 0; l.broken {
				return
			}
			before := l.open[len(l.open)-1]
			l.open = l.open[:len(l.open)-1]
			condition := token == js.CloseParenToken && (before == js.IfToken || before == js.WhileToken || before == js.ForToken)
			operand = token != js.CloseBraceToken && !condition
		}
		if !yield(token, text) {
			return
		}
		l.last = token
	}
}

func opens(token js.TokenType) bool {
	return token == js.OpenParenToken || token == js.OpenBraceToken || token == js.OpenBracketToken || token == js.TemplateStartToken
}

func closes(token js.TokenType) bool {
	return token == js.CloseParenToken || token == js.CloseBraceToken || token == js.CloseBracketToken || token == js.TemplateEndToken
}

func endsOperand(token js.TokenType) bool {
	switch token {
	case propertyToken, js.StringToken, js.TemplateToken, js.RegExpToken, js.IncrToken, js.DecrToken, js.ThisToken, js.NullToken, js.TrueToken, js.FalseToken:
		return true
	}
	return js.IsIdentifier(token) || js.IsNumeric(token)
}
