package lsp

import (
	"context"
	"slices"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"obf-sidecar/codeactions"
	"obf-sidecar/sidecar"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
)

func (s *server) CodeAction(ctx context.Context, params *protocol.CodeActionParams) ([]protocol.CommandOrCodeAction, error) {
	out := []protocol.CommandOrCodeAction{}
	// An editor that asks by itself for some kinds is about to apply them unseen, as on a save,
	// and a repository's settings can make it do so.
	only := params.Context.Only
	if len(only) > 0 && params.Context.TriggerKind == protocol.CodeActionTriggerKindAutomatic {
		return out, nil
	}
	add := func(action *protocol.CodeAction) {
		if len(only) == 0 || slices.Contains(only, *action.Kind) || slices.Contains(only, "") {
			out = append(out, action)
		}
	}
	for _, offer := range s.pageOffers(params.TextDocument.URI) {
		add(&protocol.CodeAction{Title: offer.Title, Kind: new(protocol.CodeActionKindQuickFix), Command: command(offer.Title, offer.Intent)})
	}
	at, err := s.look(ctx, params.TextDocument.URI)
	if at == nil {
		return out, err
	}
	findings := s.findings(params.TextDocument.URI, at)
	s.mu.Lock()
	defer s.mu.Unlock()
	place := codeactions.Place{Path: at.file.Real, Span: at.span(params.Range), Findings: findings, Reviewed: func(version string) bool { return s.reviewed[version] }}
	for _, a := range codeactions.For(at.snap, place) {
		action := &protocol.CodeAction{Title: a.Title, Kind: new(protocol.CodeActionKindQuickFix)}
		switch {
		case a.Finding != nil:
			action.Diagnostics = []protocol.Diagnostic{s.diagnostic(a.Finding)}
		case a.General:
			action.Kind = new(protocol.CodeActionKindSource)
		case a.Intent == nil:
			action.Kind = new(protocol.CodeActionKindRefactor)
		}
		switch {
		case a.Refusal != "":
			if !s.can.disabledActions {
				continue
			}
			action.Disabled = protocol.CodeActionDisabled{Reason: a.Refusal}
		case a.Fix != nil:
			if action.Edit = s.workspaceEdit(a.Fix); action.Edit == nil {
				continue
			}
		case s.ReadOnly && sidecar.Changes(a.Intent.Command):
			continue
		default:
			a.Intent.Args.Folder = string(at.folder.uri)
			action.Command = command(a.Title, *a.Intent)
		}
		add(action)
	}
	return out, nil
}

func command(title string, intent codeactions.Intent) protocol.Command {
	args, _ := sidecar.Marshal(intent.Args) // plain data
	return protocol.Command{Title: title, Command: intent.Command, Arguments: []protocol.LSPAny{args}}
}

// workspaceEdit returns nil if the client cannot apply the fix, or holds other text than it was made for. It needs s.mu.
func (s *server) workspaceEdit(fix *finding.Fix) *protocol.WorkspaceEdit {
	changes := map[uri.URI][]protocol.TextEdit{}
	var order []uri.URI
	for _, e := range fix.Edits {
		u := s.urisOf(e.At.File.Real)[0]
		if d := s.docs[u]; d != nil && !strings.HasPrefix(document.Normalize(d.Text), document.Normalize(e.At.File.Text)) {
			return nil
		}
		if u = s.spell(u); changes[u] == nil {
			order = append(order, u)
		}
		changes[u] = append(changes[u], protocol.TextEdit{Range: s.rangeOf(e.At), NewText: e.New})
	}
	if fix.Create == "" && fix.Move == nil {
		return &protocol.WorkspaceEdit{Changes: changes}
	}
	if fix.Move != nil && !s.can.rename || fix.Move == nil && !s.can.create {
		return nil
	}
	edit := &protocol.WorkspaceEdit{}
	if fix.Move != nil {
		edit.DocumentChanges = append(edit.DocumentChanges, &protocol.RenameFile{Kind: "rename", OldURI: s.uriOf(fix.Move.From), NewURI: s.uriOf(fix.Move.To)})
	} else {
		edit.DocumentChanges = append(edit.DocumentChanges, &protocol.CreateFile{Kind: "create", URI: s.uriOf(fix.Create), Options: &protocol.CreateFileOptions{IgnoreIfExists: new(true)}})
	}
	for _, u := range order {
		change := &protocol.TextDocumentEdit{}
		change.TextDocument.URI = u
		for i := range changes[u] {
			change.Edits = append(change.Edits, &changes[u][i])
		}
		edit.DocumentChanges = append(edit.DocumentChanges, change)
	}
	return edit
}
