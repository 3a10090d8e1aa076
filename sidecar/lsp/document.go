package lsp

import (
	"context"
	"path/filepath"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"obf-sidecar/workspace"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/place"
)

// A doc is an open file.
type doc struct {
	*document.File
	fresh bool // it has had no diagnostics since it was opened
}

func (s *server) DidOpen(_ context.Context, params *protocol.DidOpenTextDocumentParams) error {
	u := params.TextDocument.URI
	if !u.IsFile() {
		return nil
	}
	path := filepath.Clean(u.FsPath())
	d := &doc{document.NewFile(path, place.Real(path), params.TextDocument.Text), true}
	// An editor that names no folder gets one for each repository whose files it opens.
	if env, err := s.Env.In(filepath.Dir(path)); s.rootless && err == nil && !s.isPage(d.Real) && env.InRepo {
		s.addFolder(uri.File(env.Root))
	} else if s.rootless && !s.isPage(d.Real) {
		s.addFolder(uri.File(s.Env.Cwd))
	}
	s.update(u, d, func(service *workspace.Service) { service.Edit(d.Real, d.Text) })
	return nil
}

func (s *server) DidChange(_ context.Context, params *protocol.DidChangeTextDocumentParams) error {
	f := s.open(params.TextDocument.URI)
	if f == nil {
		return nil
	}
	for _, change := range params.ContentChanges {
		switch c := change.(type) {
		case *protocol.TextDocumentContentChangeWholeDocument:
			f = document.NewFile(f.Path, f.Real, c.Text)
		case *protocol.TextDocumentContentChangePartial:
			span := columnsOf(f).span(f, c.Range)
			f = document.NewFile(f.Path, f.Real, f.Text[:span.Start]+c.Text+f.Text[span.End:])
		}
	}
	s.update(params.TextDocument.URI, &doc{File: f}, func(service *workspace.Service) { service.Edit(f.Real, f.Text) })
	return nil
}

func (s *server) DidSave(_ context.Context, params *protocol.DidSaveTextDocumentParams) error {
	if f := s.open(params.TextDocument.URI); f != nil {
		s.update(params.TextDocument.URI, &doc{File: f}, func(service *workspace.Service) { service.Saved(f.Real) })
	}
	return nil
}

func (s *server) DidClose(_ context.Context, params *protocol.DidCloseTextDocumentParams) error {
	if f := s.open(params.TextDocument.URI); f != nil {
		s.update(params.TextDocument.URI, nil, func(service *workspace.Service) {
			service.Close(f.Real)
			for _, d := range s.docs {
				if d.Real == f.Real { // it is still open under another name
					service.Edit(d.Real, d.Text)
				}
			}
		})
		s.sendDiagnostics()
	}
	return nil
}

// update records a document, or with nil drops it, and tells every service.
func (s *server) update(u uri.URI, d *doc, tell func(*workspace.Service)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if old := s.docs[u]; d == nil {
		delete(s.docs, u)
	} else {
		s.docs[u], d.fresh = d, d.fresh || old != nil && old.fresh
	}
	for _, f := range s.folders {
		tell(f.service)
	}
}

func (s *server) open(u uri.URI) *document.File {
	s.mu.Lock()
	defer s.mu.Unlock()
	if d := s.docs[u]; d != nil {
		return d.File
	}
	return nil
}
