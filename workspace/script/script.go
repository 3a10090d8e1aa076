// Package script parses JavaScript and TypeScript from a stranger, within a
// bound on memory and time. It evaluates nothing.
//
// Only esbuild reads TypeScript, and it has no such bounds. No look at the
// tokens can tell how deep it will go, since what is a token depends on the
// parse. So it gets only a text that is too small to do harm. Plain JavaScript
// is measured by a lexer first, and may be larger.
package script

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/tdewolff/parse/v2/js"

	"obf-sidecar/workspace/document"
)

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

// Parse returns the tree and the imports of a script without its types. Local names may
// have changed in the tree. It is nil for a sound script in a syntax that we cannot follow.
func Parse(f *document.File) (tree *js.AST, imports []Import, fault *document.SyntaxError) {
	code := source(f)
	large := !small(code)
	if !large {
		if code, fault = strip(f, code); fault != nil {
			return nil, nil, fault
		}
	}
	switch tree, deep := parsePlain(code); {
	case deep:
		return nil, nil, pastLimit(f, "it is nested deeper than the limit of %d levels, or its names times their depth pass that of %d", maxDepth, maxEntries)
	case tree == nil && large:
		return nil, nil, tooLarge(f)
	default:
		return tree, newLexer(code).imports(), nil
	}
}

// source returns the code of a file, with a comment for the line that names its interpreter.
func source(f *document.File) string {
	code := strings.TrimPrefix(f.Text, document.BOM)
	if rest, ok := strings.CutPrefix(code, "#!"); ok {
		return "//" + rest
	}
	return code
}

func tooLarge(f *document.File) *document.SyntaxError {
	return pastLimit(f, "it is not plain JavaScript, and has more than the limit of %d operators and brackets, or too many words for its blocks", maxSigns)
}

func pastLimit(f *document.File, format string, args ...any) *document.SyntaxError {
	return &document.SyntaxError{At: f.Top(), Message: fmt.Sprintf(format, args...), TooDeep: true}
}
