package discovery

import (
	"slices"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"
)

// TooDeep returns where code is nested past a limit, or -1. It guards esbuild, which recurses
// without one. Operators nest too, as in !!!x or a=>b=>c, so it also bounds the tokens of the
// statements that are open, at eight times the limit.
func TooDeep(text string, limit int) int {
	input := parse.NewInputString(text + "    ") // after a byte that is not UTF-8, the lexer can step past the end
	lexer := js.NewLexer(input)
	starts := []int{0} // the count at the top level, and at each open bracket
	tokens, previous, newLine := 0, js.SemicolonToken, false
	restart := func() { tokens = starts[len(starts)-1] }
	for at := 0; at < len(text); at = input.Offset() {
		token, _ := lexer.Next()
		switch token {
		case js.ErrorToken:
			if input.Offset() == at {
				input.Move(1)
				input.Skip()
			}
			continue
		case js.WhitespaceToken, js.CommentToken:
			continue
		case js.LineTerminatorToken, js.CommentLineTerminatorToken:
			newLine = true
			continue
		case js.DivToken, js.DivEqToken:
			if !endsValue(previous) {
				token, _ = lexer.RegExp()
			}
		case js.OpenParenToken, js.OpenBracketToken, js.OpenBraceToken, js.TemplateStartToken:
			starts = append(starts, tokens+1)
		case js.CloseParenToken, js.CloseBracketToken, js.CloseBraceToken, js.TemplateEndToken:
			restart()
			starts = starts[:max(len(starts)-1, 1)]
		case js.SemicolonToken, js.CommaToken, js.TemplateMiddleToken:
			restart()
		default:
			if newLine && endsValue(previous) && js.IsIdentifierName(token) && (previous != js.CloseParenToken || !nests(token)) && token != js.ElseToken {
				restart() // a statement has ended without a semicolon
			}
		}
		if tokens, previous, newLine = tokens+1, token, false; len(starts)-1 > limit || tokens > 8*limit {
			return at
		}
	}
	return -1
}

func endsValue(t js.TokenType) bool {
	return js.IsIdentifier(t) && t != js.AsyncToken || js.IsNumeric(t) || slices.Contains([]js.TokenType{js.StringToken, js.TemplateToken, js.TemplateEndToken, js.RegExpToken,
		js.CloseParenToken, js.CloseBracketToken, js.CloseBraceToken, js.ThisToken, js.TrueToken, js.FalseToken, js.NullToken}, t)
}

// nests reports whether a statement that starts with a token has another as its body.
func nests(t js.TokenType) bool {
	return slices.Contains([]js.TokenType{js.IfToken, js.ForToken, js.WhileToken, js.WithToken, js.DoToken}, t)
}
