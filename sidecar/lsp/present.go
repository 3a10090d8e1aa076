package lsp

import (
	"slices"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"obf-sidecar/codeactions"
	"obf-sidecar/sidecar"
	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/imports"
	"obf-sidecar/workspace/redact"
)

// present shows the result of a command to a client that does not render it itself: as a
// message, as a page whose code actions lead on, or by opening a file.
func (s *server) present(folder uri.URI, host *sidecar.Host, command string, args codeactions.Args, result any) error {
	page := func(name, text string, offers ...sidecar.Offer) error {
		for i := range offers {
			offers[i].Args.Folder = string(folder)
		}
		_, err := s.showPage(host, name, text, offers...)
		return err
	}
	switch r := result.(type) {
	case *sidecar.Catalog:
		s.say(r.String())
	case *sidecar.Copies:
		s.say(r.String())
	case *sidecar.Reset:
		s.say("The damaged store is kept as " + redact.Quote(r.KeptAs) + ".")
	case *sidecar.PresetListing:
		s.say("The preset is " + redact.Quote(r.Current) + ".")
	case *sidecar.Opening:
		s.showPlace(r)
	case *sidecar.Entry:
		return page("connect", r.Markdown())
	case *sidecar.SettingsListing:
		return page("settings", r.Markdown())
	case *sidecar.Result:
		return page("result", r.Markdown())
	case *sidecar.Explanation:
		return page("explain", r.Markdown())
	case *sidecar.Passages:
		return page("search", r.Markdown(), openings(r.Citations())...)
	case *sidecar.ActivityPage:
		var cited []activity.Citation
		for _, n := range slices.Backward(r.Nodes) {
			cited = append(cited, n.Citations...)
		}
		return page("activity", r.Markdown(), openings(cited)...)
	case *sidecar.Menu:
		if text, choices := r.Page(); len(choices) > 0 {
			return page("menu", text, choices...)
		}
		s.say(r.Empty)
	case *sidecar.ImportPlan:
		if r.Outcome != imports.Applied && r.Outcome != imports.Unchanged {
			return page("import", r.Markdown(), r.Decisions...)
		}
		s.say(r.Headline)
	case *sidecar.RequestReview:
		if len(r.Reviews) > 0 {
			return page("request", r.Markdown(), r.Decisions...)
		}
		s.say(r.Headline())
	case *sidecar.Prompt:
		if r.Plan == nil {
			return page("prompt", redact.Lines(r.Text)+"\n")
		}
		args.Plan = r.Plan.Digest
		return page("plan", "# Confirm these commands\n\n"+r.Plan.Question().String()+"\n\nTo run them, open the code actions on this page.\n",
			sidecar.Offer{Title: "Run these commands", Intent: codeactions.Intent{Command: command, Args: args}})
	case *sidecar.Detail:
		if command == sidecar.Review.Name {
			s.mu.Lock()
			s.reviewed[r.Asset.Version] = true
			s.mu.Unlock()
			return page("review", r.Markdown(), r.Decisions...)
		}
	}
	return nil
}

func (s *server) say(message string) {
	_ = s.client.ShowMessage(s.ctx, &protocol.ShowMessageParams{Type: protocol.MessageTypeInfo, Message: redact.Inert(redact.Shorten(message, 2200))}) // fails only once the client is gone
}

// showPlace selects the lines of a citation, or goes to those of a definition.
func (s *server) showPlace(c *sidecar.Opening) {
	s.mu.Lock()
	defer s.mu.Unlock()
	lines := protocol.Range{Start: protocol.Position{Line: uint32(c.Line - 1)}, End: protocol.Position{Line: uint32(max(c.EndLine, c.Line-1))}}
	go s.client.ShowDocument(s.ctx, &protocol.ShowDocumentParams{URI: s.spell(s.uriOf(c.File)), TakeFocus: new(true), Selection: &lines}) //nolint:errcheck // the answer names the place too
}
