package script

import (
	"strings"
	"sync"
	"time"
	"unicode"
	"unsafe"

	"github.com/evanw/esbuild/pkg/api"

	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/redact"
)

const (
	// maxSigns bounds the signs of a text for esbuild, whose stack takes up to 8 KB for each.
	maxSigns = 16384
	// maxLookups bounds its words times its scopes, since a name is looked up in each scope around it.
	maxLookups = 1e8
	// patience is twenty times what esbuild takes for the largest sound text.
	patience = 400 * time.Millisecond
)

// small reports whether a text can do no harm in esbuild, however it is read. So strings and comments count too.
func small(text string) bool {
	count := func(signs string) (n int) {
		for sign := range strings.FieldsSeq(signs) {
			n += strings.Count(text, sign)
		}
		return n
	}
	// These can take a parser one level down. The comma stands twice, since a row of them takes quadratic time.
	if count("( [ { < ! ~ + - = ? : * & | @ . , , ` abstract await declare delete do export extends keyof new readonly typeof void yield") > maxSigns {
		return false
	}
	words := 0
	for range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && r != '_' && r != '$' }) {
		words++
	}
	return words*count("{ => : for with") <= maxLookups
}

// keepNames is a line that keeps esbuild from shortening the names of the top level.
const keepNames = "eval(0);\n"

// stripping lets one deep stack grow at a time.
var stripping sync.Mutex

// strip has esbuild turn a script into plain JavaScript.
func strip(f *document.File, text string) (string, *document.SyntaxError) {
	stripping.Lock()
	defer stripping.Unlock()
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
