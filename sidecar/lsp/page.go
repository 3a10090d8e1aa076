package lsp

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"obf-sidecar/codeactions"
	"obf-sidecar/sidecar"
	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/private"
	"obf-sidecar/workspace/redact"
)

// Every page ends with its decisions, so that any server can offer them: the
// editor may well attach another one to a file outside the project. Only the
// last mark counts, so that text from a repository cannot pose as one.
const offersMark = "\n<!-- decisions: "

func (s *server) showReview(folder uri.URI, service *sidecar.Host, d *sidecar.Detail) error {
	for i := range d.Decisions {
		d.Decisions[i].Args.Folder = string(folder)
	}
	s.mu.Lock()
	s.reviewed[d.Asset.Version] = true
	s.mu.Unlock()
	return s.showPage(service, d.Asset.ID+"."+d.Asset.Version, withOffers(d.Markdown(), d.Decisions...))
}

func withOffers(page string, offers ...sidecar.Offer) string {
	text, _ := sidecar.Marshal(offers) // plain data
	return page + offersMark + base64.StdEncoding.EncodeToString(text) + " -->\n"
}

// showPrompt opens a prompt, or the plan that the user has to confirm for it.
func (s *server) showPrompt(service *sidecar.Host, p *sidecar.Prompt, again codeactions.Args) error {
	if p.Plan == nil {
		return s.showPage(service, "prompt", withOffers(redact.Lines(p.Text)+"\n"))
	}
	again.Plan = p.Plan.Digest
	return s.showPage(service, "plan."+again.Plan, withOffers("# Confirm these commands\n\n"+p.Plan.Question().String()+"\n\nTo run them, open the code actions on this page.\n",
		sidecar.Offer{Title: "Run these commands", Intent: codeactions.Intent{Command: sidecar.Run.Name, Args: again}}))
}

// showPage writes a real file, since only VS Code opens any other kind.
func (s *server) showPage(service *sidecar.Host, name, text string) error {
	path := service.Store.PagePath(name)
	if err := private.Write(path, text); err != nil {
		return err
	}
	go func() {
		// Helix and Eglot can do this, and do not say so.
		if shown, err := s.client.ShowDocument(s.ctx, &protocol.ShowDocumentParams{URI: s.spell(uri.File(path)), TakeFocus: new(true)}); err != nil || shown == nil || !shown.Success {
			_ = s.client.ShowMessage(s.ctx, &protocol.ShowMessageParams{Type: protocol.MessageTypeInfo, Message: "The page is in " + redact.Inert(s.Env.Display(path))})
		}
	}()
	return nil
}

func (s *server) isPage(realPath string) bool {
	return place.Within(place.Real(filepath.Join(s.Env.StateDir(), "pages")), realPath)
}

// pageOffers returns the decisions of the page as the editor shows it.
func (s *server) pageOffers(u uri.URI) []sidecar.Offer {
	if !u.IsFile() || !s.isPage(place.Real(u.FsPath())) {
		return nil
	}
	text, _, _ := document.Read(u.FsPath(), 16<<20) // unreadable, it offers nothing
	if f := s.open(u); f != nil {
		text = f.Text
	}
	var offers []sidecar.Offer
	if i := strings.LastIndex(text, offersMark); i >= 0 {
		encoded, _, _ := strings.Cut(text[i+len(offersMark):], " ")
		if data, err := base64.StdEncoding.DecodeString(encoded); err != nil || json.Unmarshal(data, &offers) != nil {
			return nil
		}
	}
	return offers
}

// openings offers to open the first citations.
func openings(folder uri.URI, citations []activity.Citation) (offers []sidecar.Offer) {
	for _, c := range citations[:min(len(citations), 50)] {
		offers = append(offers, sidecar.Offer{Title: "Open " + redact.Quote(fmt.Sprint(c.Path, ":", c.Line)),
			Intent: codeactions.Intent{Command: sidecar.OpenCitation.Name, Args: codeactions.Args{Folder: string(folder), Path: c.Path, Line: c.Line, EndLine: c.EndLine}}})
	}
	return offers
}

func (s *server) showCitation(c *sidecar.Opening) {
	s.mu.Lock()
	defer s.mu.Unlock()
	lines := protocol.Range{Start: protocol.Position{Line: uint32(c.Line - 1)}, End: protocol.Position{Line: uint32(c.EndLine)}}
	go s.client.ShowDocument(s.ctx, &protocol.ShowDocumentParams{URI: s.uriOf(c.File), TakeFocus: new(true), Selection: &lines}) //nolint:errcheck // the answer names the place too
}

// showOffers names a page by its content, so that an editor which has an earlier one open cannot show that instead.
func (s *server) showOffers(folder uri.URI, service *sidecar.Host, name, page string, offers []sidecar.Offer) error {
	for i := range offers {
		offers[i].Args.Folder = string(folder)
	}
	page = withOffers(page, offers...)
	return s.showPage(service, fmt.Sprintf("%s.%.6x", name, sha256.Sum256([]byte(page))), page)
}
