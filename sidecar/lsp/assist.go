package lsp

import (
	"context"

	"go.lsp.dev/protocol"

	"obf-sidecar/codeactions"
	"obf-sidecar/sidecar"
	"obf-sidecar/workspace"
	"obf-sidecar/workspace/explain"
)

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
