package lsp

import (
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"obf-sidecar/codeactions"
	"obf-sidecar/sidecar"
	"obf-sidecar/workspace"
)

func (s *server) sendStatus(f *folder, summary *sidecar.Summary) {
	summary.Folder = string(f.uri)
	text, _ := sidecar.Marshal(summary) // plain data
	s.mu.Lock()
	same := f.status == string(text)
	f.status = string(text)
	s.mu.Unlock()
	if !same {
		s.notify("obf/status", summary)
	}
}

func (s *server) sendUnsupported(u uri.URI) {
	s.notify("obf/status", &sidecar.Summary{SchemaVersion: sidecar.SchemaVersion, Folder: string(u), Phase: "unsupported", ReadOnly: s.ReadOnly,
		Problems: []string{"This is not a folder on the machine where obf-sidecar runs."}})
}

func (s *server) notify(method string, params any) {
	if text, err := sidecar.Marshal(params); err == nil && !s.options.Headless {
		_ = s.conn.Notify(s.ctx, method, protocol.LSPAny(text)) // fails only once the client is gone
	}
}

// sendNotice never asks: in several editors a question is a dialog that takes the keyboard.
func (s *server) sendNotice(f *folder, n workspace.Notice) {
	offer := func(title, command string, args codeactions.Args) sidecar.Offer {
		args.Folder = string(f.uri)
		return sidecar.Offer{Title: title, Intent: codeactions.Intent{Command: command, Args: args}}
	}
	kind, offers := protocol.MessageTypeInfo, []sidecar.Offer{
		offer("Details", sidecar.Explain.Name, codeactions.Args{}),
		offer("Undo", sidecar.SetSourceEnabled.Name, codeactions.Args{IDs: n.Sources, Enabled: new(false)}),
		offer("Ask first", sidecar.SetSourceEnabled.Name, codeactions.Args{IDs: n.Sources, Enabled: new(true), Ask: true}),
	}
	if n.Changed != nil {
		kind, offers = protocol.MessageTypeWarning, []sidecar.Offer{offer("Review", sidecar.Review.Name, codeactions.Args{ID: n.Changed[0]})}
	}
	s.notify("obf/notice", map[string]any{"folder": f.uri, "message": n.Message, "actions": offers})
	if !s.options.Notices {
		_ = s.client.ShowMessage(s.ctx, &protocol.ShowMessageParams{Type: kind, Message: n.Message}) // as above
	}
}
