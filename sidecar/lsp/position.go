package lsp

import (
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/place"
)

// columns converts between our offsets, which are bytes, and the lines and UTF-16 units of one open file.
type columns struct {
	// bom says that the client has sent a byte order mark as text, and so counts it. Most keep it to themselves.
	bom bool
}

// columnsOf takes nil for a file that is not open.
func columnsOf(open *document.File) columns {
	return columns{bom: open != nil && strings.HasPrefix(open.Text, document.BOM)}
}

func (c columns) rangeOf(at document.Location) protocol.Range {
	position := func(offset int) protocol.Position {
		line, column := at.File.UTF16(offset)
		if c.bom && line == 0 && (offset > 0 || !strings.HasPrefix(at.File.Text, document.BOM)) {
			column++
		}
		return protocol.Position{Line: uint32(line), Character: uint32(column)}
	}
	return protocol.Range{Start: position(at.Start), End: position(at.End)}
}

func (c columns) offset(f *document.File, p protocol.Position) int {
	switch {
	case !c.bom || p.Line > 0:
		return f.Offset(int(p.Line), int(p.Character))
	case p.Character == 0:
		return 0
	}
	return f.Offset(0, int(p.Character)-1)
}

func (c columns) span(f *document.File, r protocol.Range) document.Span {
	start := c.offset(f, r.Start)
	return document.Span{Start: start, End: max(start, c.offset(f, r.End))}
}

// rangeOf converts a location in any file. It needs s.mu.
func (s *server) rangeOf(at document.Location) protocol.Range {
	var open *document.File
	for _, d := range s.docs {
		if d.Real == at.File.Real {
			open = d.File
		}
	}
	return columnsOf(open).rangeOf(at)
}

// urisOf returns the names under which the client knows a file: each that is
// open, or else the one below the folder as the client spelt it. It needs s.mu.
func (s *server) urisOf(realPath string) []uri.URI {
	var found []uri.URI
	for u, d := range s.docs {
		if d.Real == realPath {
			found = append(found, u)
		}
	}
	if found != nil {
		return found
	}
	for _, f := range s.folders {
		if cwd := f.config.Env.Cwd; place.Within(cwd, realPath) {
			return []uri.URI{uri.File(filepath.Join(f.uri.FsPath(), realPath[len(cwd):]))}
		}
	}
	return []uri.URI{uri.File(realPath)}
}

// uriOf returns one such name, ready to be sent. It needs s.mu.
func (s *server) uriOf(realPath string) uri.URI { return s.spell(s.urisOf(realPath)[0]) }

var escapedText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(%[89A-F][0-9A-F])+`) })

// spell leaves characters outside ASCII unescaped for Eglot, which does not find the file otherwise.
func (s *server) spell(u uri.URI) uri.URI {
	if !strings.EqualFold(s.clientName, "eglot") {
		return u
	}
	return uri.URI(escapedText().ReplaceAllStringFunc(string(u), func(escaped string) string {
		text, _ := url.PathUnescape(escaped) // the pattern matches only sound escapes
		return text
	}))
}
