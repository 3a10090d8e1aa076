// Package script parses JavaScript and TypeScript from a stranger, within a
// bound on memory and time. It evaluates nothing.
//
// Only esbuild reads TypeScript, and it has no such bounds. No look at the
// tokens can tell how deep it will go, since what is a token depends on the
// parse. So it gets only a text that is too small to do harm however it is read,
// or one that a parser with limits has taken before.
package script

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"
	"unsafe"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"

	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/redact"
)

const (
	// maxSigns bounds the signs of a text for esbuild, whose stack takes up to 8 KB for each.
	maxSigns = 16384
	// maxBrackets bounds those for the other parser, which limits all nesting but that of patterns.
	maxBrackets = 131072
	maxDepth    = 2048
	// patience is twenty times what esbuild takes for the largest sound text.
	patience = 400 * time.Millisecond
)

func init() { js.NestedExprLimit, js.NestedStmtLimit = maxDepth, maxDepth }

// Loader returns how esbuild is to read a file.
func Loader(path string) api.Loader {
	switch filepath.Ext(path) {
	case ".ts", ".mts", ".cts":
		return api.LoaderTS
	case ".tsx":
		return api.LoaderTSX
	case ".json":
		return api.LoaderJSON
	case ".txt", ".md", ".sql", ".html":
		return api.LoaderText
	}
	return api.LoaderJSX
}

// Parse returns the tree of a script without its types. Local names may have
// changed in it. It is nil for a sound script in a syntax that we cannot follow.
func Parse(f *document.File) (*js.AST, *document.SyntaxError) {
	code := strings.TrimPrefix(f.Text, document.BOM)
	large := signs(code) > maxSigns
	if !large {
		var fault *document.SyntaxError
		if code, fault = strip(f, code); fault != nil {
			return nil, fault
		}
	}
	switch tree, deep := parsePlain(code); {
	case deep:
		return nil, pastLimit(f, "it is nested deeper than the limit of %d levels, or has more than %d brackets", maxDepth, maxBrackets)
	case tree == nil && large:
		return nil, pastLimit(f, "it is not plain JavaScript, and has more than the limit of %d operators and brackets", maxSigns)
	default:
		return tree, nil
	}
}

// Admit says why esbuild must not bundle a file, if so.
func Admit(f *document.File) (fault *document.SyntaxError) {
	switch Loader(f.Path) {
	case api.LoaderText:
	case api.LoaderJSON:
		fault = document.CheckDepth(f)
	case api.LoaderJSX:
		if tree, _ := parsePlain(f.Text); tree != nil {
			break
		}
		fallthrough
	case api.LoaderTS, api.LoaderTSX:
		// Types are read by trial even where there are none, so a large file cannot pass as plain.
		if signs(f.Text) > maxSigns {
			return pastLimit(f, "it is not plain JavaScript, and has more than the limit of %d operators and brackets", maxSigns)
		}
		_, fault = Parse(f)
	}
	return fault
}

func pastLimit(f *document.File, format string, args ...any) *document.SyntaxError {
	return &document.SyntaxError{At: f.Top(), Message: fmt.Sprintf(format, args...), TooDeep: true}
}

// signs counts all that could take a parser one level down, in strings and comments too.
func signs(text string) (n int) {
	for sign := range strings.FieldsSeq("( [ { < ! ~ + - = ? : * & | @ . , ` abstract await declare delete do export extends keyof new readonly typeof void yield") {
		n += strings.Count(text, sign)
	}
	return n + strings.Count(text, ",") // twice, since a row of them takes it quadratic time
}

// keepNames is a line that keeps esbuild from shortening the names of the top level.
const keepNames = "eval(0);\n"

// stripping lets one deep stack grow at a time.
var stripping sync.Mutex

// strip has esbuild turn a script into plain JavaScript.
func strip(f *document.File, text string) (string, *document.SyntaxError) {
	stripping.Lock()
	defer stripping.Unlock()
	if strings.HasPrefix(text, "#!") {
		text = "//" + text[2:] // it is no longer the first line
	}
	// It tries both ways to read a ? (b) : c => d, which doubles its time with each one inside another, and
	// it cannot be cancelled. Wiping its copy of the text makes every way fail at its next token.
	own := []byte(keepNames + text)
	fuse := time.AfterFunc(patience, func() { wipe(own) })
	result := api.Transform(unsafe.String(unsafe.SliceData(own), len(own)), api.TransformOptions{
		Loader: Loader(f.Path), Target: api.ES2022, LogLevel: api.LogLevelSilent,
		MinifyWhitespace: true, MinifyIdentifiers: true, // otherwise its output takes quadratic space, and its names cubic time
	})
	if !fuse.Stop() {
		return "", pastLimit(f, "it takes longer than the limit of %v", patience)
	} else if len(result.Errors) == 0 {
		return string(result.Code), nil
	}
	at := f.Top()
	if where := result.Errors[0].Location; where != nil {
		start := min(f.Offset(max(where.Line-2, 0), 0)+where.Column, len(f.Text))
		at = f.At(start, max(start, min(start+max(where.Length, 1), f.LineAt(start).End)))
	}
	message, _, _ := strings.Cut(result.Errors[0].Text, " but found")
	return "", &document.SyntaxError{At: at, Message: redact.Inert(redact.Shorten(redact.Secrets(message), 80))}
}

// wipe races with a reader on purpose. Whatever that makes of the bytes is thrown away.
//
//go:norace
func wipe(text []byte) {
	for i := range text {
		text[i] = 0xff
	}
}

// parsePlain returns nil for a text that is not plain JavaScript, or is too deep.
func parsePlain(code string) (tree *js.AST, deep bool) {
	if strings.Count(code, "[")+strings.Count(code, "{") > maxBrackets {
		return nil, true
	}
	code += "\n" // after a byte that is not UTF-8, the lexer can step past the end
	tree, err := js.Parse(parse.NewInputString(code), js.Options{})
	if deep = err != nil && strings.HasPrefix(err.Error(), "too many nested"); err != nil && !deep && strings.Contains(code, "return") {
		tree, err = js.Parse(parse.NewInputString(code), js.Options{Inline: true}) // CommonJS may return at its top level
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
