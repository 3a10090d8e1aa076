package lsp

import (
	"context"
	"path/filepath"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"obf-sidecar/diagnostics"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/snapshot"
)

// A subject is a file that a request is about, with all edits so far.
type subject struct {
	folder *folder
	snap   *snapshot.Snapshot
	// file has the bytes that the snapshot's offsets count, which a buffer's BOM and line ends may not.
	file    *document.File
	columns columns
}

func (at *subject) span(r protocol.Range) document.Span { return at.columns.span(at.file, r) }

func (at *subject) offset(p protocol.Position) int { return at.columns.offset(at.file, p) }

// look returns nil for a file that no folder can speak of.
func (s *server) look(ctx context.Context, u uri.URI) (*subject, error) {
	at := s.locate(u)
	if at == nil {
		return nil, nil
	}
	view, err := at.folder.service.Current(ctx)
	if err != nil {
		return nil, err
	}
	at.snap = view.Edit
	return at, nil
}

// findings returns those of the subject, with information and hints.
func (s *server) findings(u uri.URI, at *subject) finding.List {
	s.mu.Lock()
	f, d := at.folder, s.docs[u]
	current, published := f.view != nil && f.view.Edit == at.snap && d != nil && !d.fresh, f.findings[at.file.Real]
	s.mu.Unlock()
	if current {
		return published
	}
	return diagnostics.Run(at.snap, func(path string) bool { return path == at.file.Real })[at.file.Real]
}

// locate is look without the wait. The snapshot is the last that was published, if there is one.
func (s *server) locate(u uri.URI) *subject {
	if !u.IsFile() {
		return nil
	}
	open := s.open(u)
	path := filepath.Clean(u.FsPath())
	realPath := place.Real(path)
	s.mu.Lock()
	var f *folder
	for _, other := range s.folders {
		if f == nil || place.Within(other.config.Env.Cwd, realPath) && (!place.Within(f.config.Env.Cwd, realPath) || len(other.config.Env.Cwd) > len(f.config.Env.Cwd)) {
			f = other
		}
	}
	at := &subject{folder: f}
	if f != nil && f.view != nil {
		at.snap = f.view.Edit
	}
	s.mu.Unlock()
	if f == nil {
		return nil
	}
	text, _, _ := document.Read(realPath, discovery.MaxInstruction) // a file may exist only in the editor
	if open != nil && !document.SameText(open.Text, text) {
		text = document.AsSaved(open.Text, text)
	}
	at.file, at.columns = document.NewFile(path, realPath, text), columnsOf(open)
	return at
}
