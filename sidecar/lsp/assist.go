package lsp

import (
	"context"
	"path/filepath"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"obf-sidecar/codeactions"
	"obf-sidecar/diagnostics"
	"obf-sidecar/sidecar"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/explain"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/snapshot"
)

// A subject is a file that a request is about, with all edits so far.
type subject struct {
	folder   *folder
	snap     *snapshot.Snapshot
	findings finding.List
	// file has the bytes that the snapshot's offsets count, which a buffer's BOM and line ends may not.
	file *document.File
}

func (at *subject) span(r protocol.Range) document.Span { return spanOf(at.file, r) }

// look returns nil for a file that no folder can speak of.
func (s *server) look(ctx context.Context, u uri.URI) (*subject, error) {
	if !u.IsFile() {
		return nil, nil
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
	s.mu.Unlock()
	if f == nil {
		return nil, nil
	}
	view, err := f.service.Current(ctx)
	if err != nil {
		return nil, err
	}
	text, _, _ := document.Read(realPath, discovery.MaxInstruction) // a file may exist only in the editor
	if open != nil && !document.SameText(open.Text, text) {
		text = document.AsSaved(open.Text, text)
	}
	at := &subject{folder: f, snap: view.Edit, file: document.NewFile(path, realPath, text)}
	s.mu.Lock()
	current := f.view != nil && f.view.Edit == view.Edit && open != nil && !s.docs[u].isFresh()
	at.findings = f.findings[realPath]
	s.mu.Unlock()
	if !current {
		at.findings = diagnostics.Run(view.Edit, func(path string) bool { return path == realPath })[realPath]
	}
	return at, nil
}

func (d *doc) isFresh() bool { return d == nil || d.fresh }

func (s *server) Hover(ctx context.Context, params *protocol.HoverParams) (*protocol.Hover, error) {
	at, err := s.look(ctx, params.TextDocument.URI)
	if at == nil {
		return nil, err
	}
	text, span := explain.Hover(at.snap, at.file, offsetOf(at.file, params.Position))
	if text == "" {
		return nil, nil
	}
	return &protocol.Hover{Contents: &protocol.MarkupContent{Kind: protocol.MarkupKindMarkdown, Value: text},
		Range: new(rangeOf(at.file.At(min(span.Start, len(at.file.Text)), min(span.End, len(at.file.Text)))))}, nil
}

func (s *server) Completion(ctx context.Context, params *protocol.CompletionParams) (protocol.CompletionResult, error) {
	list := &protocol.CompletionList{Items: []protocol.CompletionItem{}}
	at, err := s.look(ctx, params.TextDocument.URI)
	if at == nil {
		return list, err
	}
	for _, c := range explain.Complete(at.snap, at.file, offsetOf(at.file, params.Position)) {
		item := protocol.CompletionItem{Label: c.Label, Kind: protocol.CompletionItemKindValue, TextEdit: &protocol.TextEdit{Range: rangeOf(c.Edit.At), NewText: c.Edit.New}}
		if c.Key {
			item.Kind, item.Documentation = protocol.CompletionItemKindProperty, &protocol.MarkupContent{Kind: protocol.MarkupKindMarkdown, Value: c.Doc}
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
		links = append(links, protocol.DocumentLink{Range: rangeOf(link.From), Target: new(s.uriOf(link.To))})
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
	for _, to := range explain.Definitions(at.snap, at.file.Real, offsetOf(at.file, params.Position)) {
		locations = append(locations, protocol.Location{URI: s.uriOf(to.File.Real), Range: rangeOf(to)})
	}
	return locations, nil
}
