// Package shell reads command lines without running them: which programs they
// call, which code those run, and which variables they use.
package shell

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// MaxLength bounds a command. The parser overflows its stack on long nesting.
const MaxLength = 16 << 10

// ErrTooLong is returned for a command past MaxLength.
var ErrTooLong = fmt.Errorf("the command is longer than the limit of %d KiB", MaxLength>>10)

// A Word is one argument after quotes and known variables are resolved.
type Word struct {
	Text    string
	Source  string // as written
	Start   int    // the offset of that
	Dynamic bool   // part of it is known only when it runs
	Split   bool   // an unquoted variable in it holds white space
}

// A Call is one simple command.
type Call struct {
	Words []Word
	// Guarded says that it is tested, follows a test or has a fallback, so its
	// author expects that it may be missing.
	Guarded bool
}

// A Script is a parsed command line.
type Script struct {
	Calls []Call
	Reads []string // the variables that it uses with no default, and never sets
}

// TopLevel is the key in vars for what `git rev-parse --show-toplevel` prints.
const TopLevel = "$(git rev-parse --show-toplevel)"

// Parse reads a command line, filling in the variables that vars has.
func Parse(command string, vars map[string]string) (*Script, error) {
	if len(command) > MaxLength {
		return nil, ErrTooLong
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil, err
	}
	r := &resolver{source: command, vars: vars, set: map[string]Word{}}
	script, guarded := &Script{}, false
	syntax.Walk(file, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.IfClause, *syntax.TestClause, *syntax.CaseClause:
			guarded = true
		case *syntax.BinaryCmd:
			guarded = guarded || n.Op == syntax.OrStmt
		case *syntax.Assign:
			if n.Name != nil {
				r.set[n.Name.Value] = r.word(n.Value)
			}
		case *syntax.WordIter:
			r.set[n.Name.Value] = Word{Dynamic: true}
		case *syntax.ParamExp:
			if n.Param != nil && n.Exp == nil {
				if _, own := r.set[n.Param.Value]; !own && !slices.Contains(script.Reads, n.Param.Value) {
					script.Reads = append(script.Reads, n.Param.Value)
				}
			}
		case *syntax.CallExpr:
			call := Call{Guarded: guarded}
			for _, arg := range n.Args {
				call.Words = append(call.Words, r.word(arg))
			}
			if len(call.Words) > 0 {
				guarded = guarded || call.Words[0].Text == "[" || call.Words[0].Text == "test"
				script.Calls = append(script.Calls, call)
			}
		}
		return true
	})
	return script, nil
}

// Commands returns each simple command of a line, also those of a pipeline or a substitution, as rules see them.
func Commands(line string) ([]string, error) {
	script, err := Parse(line, nil)
	if err != nil {
		return nil, err
	} else if len(script.Calls) == 0 {
		return []string{line}, nil
	}
	var commands []string
	for _, call := range script.Calls {
		var words []string
		for _, w := range call.Words {
			text := w.Text
			if w.Dynamic {
				text = w.Source
			}
			words = append(words, text)
		}
		commands = append(commands, cmp.Or(strings.Join(words, " "), " "))
	}
	return commands, nil
}

// Direct returns the call of words that no shell sees.
func Direct(words []string) Call {
	var call Call
	for _, w := range words {
		call.Words = append(call.Words, Word{Text: w, Source: w})
	}
	return call
}

type resolver struct {
	source string
	vars   map[string]string
	set    map[string]Word
}

func (r *resolver) word(w *syntax.Word) Word {
	if w == nil {
		return Word{}
	}
	out := Word{Source: r.source[w.Pos().Offset():w.End().Offset()], Start: int(w.Pos().Offset())}
	r.parts(&out, w.Parts, false)
	if home := r.vars["HOME"]; strings.HasPrefix(out.Source, "~/") && home != "" {
		out.Text = home + out.Text[1:]
	}
	return out
}

func (r *resolver) parts(out *Word, parts []syntax.WordPart, quoted bool) {
	for _, part := range parts {
		if len(out.Text) > MaxLength { // A=$A$A doubles at every step
			out.Text, out.Dynamic = "", true
		}
		value, known := "", false
		switch p := part.(type) {
		case *syntax.Lit:
			out.Dynamic = out.Dynamic || !quoted && strings.ContainsAny(p.Value, "*?{")
			out.Text += unescape(p.Value, quoted)
			continue
		case *syntax.SglQuoted:
			out.Text += p.Value
			continue
		case *syntax.DblQuoted:
			r.parts(out, p.Parts, true)
			continue
		case *syntax.ParamExp:
			value, known = r.variable(p)
		case *syntax.CmdSubst:
			text := strings.TrimSpace(strings.Trim(r.source[p.Pos().Offset():p.End().Offset()], "$(`)"))
			if text == "pwd" {
				value, known = r.vars["PWD"]
			} else if strings.HasPrefix(text, "git rev-parse --show-toplevel") {
				value, known = r.vars[TopLevel]
			}
		}
		out.Text += value
		out.Dynamic = out.Dynamic || !known
		out.Split = out.Split || !quoted && strings.ContainsAny(value, " \t")
	}
}

func (r *resolver) variable(p *syntax.ParamExp) (string, bool) {
	plain := p.Exp == nil || p.Exp.Op == syntax.DefaultUnset || p.Exp.Op == syntax.DefaultUnsetOrNull
	if p.Param == nil || !plain || p.Length || p.Excl || p.Index != nil || p.Slice != nil || p.Repl != nil {
		return "", false
	}
	if w, ok := r.set[p.Param.Value]; ok {
		return w.Text, !w.Dynamic
	}
	value, ok := r.vars[p.Param.Value]
	return value, ok
}

func unescape(s string, quoted bool) string {
	var out strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+1 < len(s) && (!quoted || strings.ContainsRune("$`\"\\", rune(s[i+1]))) {
			i++
		}
		out.WriteByte(s[i])
	}
	return out.String()
}

// Quote spells a word so that a shell takes it as it is.
func Quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// Join spells words as a command line that splits into the same words.
func Join(words []string) string {
	quoted := make([]string, len(words))
	for i, w := range words {
		if quoted[i] = w; w == "" || strings.ContainsAny(w, " \t\r\n'\"\\$`&|;<>()*?#") {
			quoted[i] = Quote(w)
		}
	}
	return strings.Join(quoted, " ")
}

// Group spells words as a person types the arguments of a prompt: only one with a space gets quotes.
func Group(words []string) string {
	words = slices.Clone(words)
	for i, w := range words {
		if w == "" || strings.ContainsAny(w, " \t\n") && !strings.Contains(w, `"`) {
			words[i] = `"` + w + `"`
		}
	}
	return strings.Join(words, " ")
}
