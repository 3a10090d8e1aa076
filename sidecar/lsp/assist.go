package lsp

import (
	"context"
	"path/filepath"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"obf-sidecar/codeactions"
	"obf-sidecar/diagnostics"
	"obf-sidecar/sidecar"
	"obf-sidecar/workspace"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/explain"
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

func (s *server) Hover(ctx context.Context, params *protocol.HoverParams) (*protocol.Hover, error) {
	at, err := s.look(ctx, params.TextDocument.URI)
	if at == nil {
		return nil, err
	}
	text, span := explain.Hover(at.snap, at.file, at.offset(params.Position))
	if text == "" {
		return nil, nil
	}
	return &protocol.Hover{Contents: markup(s.can.hoverKind, text),
		Range: new(at.columns.rangeOf(at.file.At(min(span.Start, len(at.file.Text)), min(span.End, len(at.file.Text)))))}, nil
}

func (s *server) Completion(ctx context.Context, params *protocol.CompletionParams) (protocol.CompletionResult, error) {
	list := &protocol.CompletionList{Items: []protocol.CompletionItem{}}
	// It follows a keystroke at once, and needs only the file's schema. Among many
	// definitions it does not wait for the checks across files.
	at := s.locate(params.TextDocument.URI)
	if at == nil || at.snap == nil || len(at.snap.Items) < workspace.FewItems || !explain.HasSchema(at.snap, at.file.Real) {
		var err error
		if at, err = s.look(ctx, params.TextDocument.URI); at == nil {
			return list, err
		}
	}
	for _, c := range explain.Complete(at.snap, at.file, at.offset(params.Position)) {
		item := protocol.CompletionItem{Label: c.Label, Kind: protocol.CompletionItemKindValue, TextEdit: &protocol.TextEdit{Range: at.columns.rangeOf(c.Edit.At), NewText: c.Edit.New}}
		if c.Key {
			item.Kind, item.Documentation = protocol.CompletionItemKindProperty, markup(s.can.completionKind, c.Doc)
		}
		list.Items = append(list.Items, item)
	}
	return list, nil
}

func (s *server) CodeLens(ctx context.Context, params *protocol.CodeLensParams) (lenses []protocol.CodeLens, _ error) {
	if offers := s.pageOffers(params.TextDocument.URI); offers != nil {
		for _, offer := range offers[:min(len(offers), 4)] {
			// Below the heading: above the first line, VS Code scrolls a lens out of sight.
			lenses = append(lenses, protocol.CodeLens{Range: protocol.Range{Start: protocol.Position{Line: 2}, End: protocol.Position{Line: 2}}, Command: command(offer.Title, offer.Intent)})
		}
		return lenses, nil
	}
	at, err := s.look(ctx, params.TextDocument.URI)
	if at == nil {
		return nil, err
	}
	title := explain.Readers(at.snap, at.file.Real)
	if title == "" {
		return nil, nil
	}
	intent := codeactions.Intent{Command: sidecar.Explain.Name, Args: codeactions.Args{Folder: string(at.folder.uri), Path: at.file.Real}}
	return []protocol.CodeLens{{Command: command(title, intent)}}, nil
}

func (s *server) DocumentLink(ctx context.Context, params *protocol.DocumentLinkParams) ([]protocol.DocumentLink, error) {
	at, err := s.look(ctx, params.TextDocument.URI)
	if at == nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var links []protocol.DocumentLink
	for _, link := range explain.Links(at.snap, at.file.Real) {
		links = append(links, protocol.DocumentLink{Range: at.columns.rangeOf(link.From), Target: new(s.uriOf(link.To))})
	}
	return links, nil
}

func (s *server) Definition(ctx context.Context, params *protocol.DefinitionParams) (protocol.DefinitionResult, error) {
	locations := protocol.LocationSlice{}
	at, err := s.look(ctx, params.TextDocument.URI)
	if at == nil {
		return locations, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, to := range explain.Definitions(at.snap, at.file.Real, at.offset(params.Position)) {
		locations = append(locations, protocol.Location{URI: s.uriOf(to.File.Real), Range: s.rangeOf(to)})
	}
	return locations, nil
}
