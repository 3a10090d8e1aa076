package lsp

import (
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
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

// Every page ends with its decisions, so that any server can offer them: the
// editor may well attach another one to a file outside the project. Only the
// last mark counts, so that text from a repository cannot pose as one.
const offersMark = "\n<!-- decisions: "

// showPage writes a real file, since only VS Code opens any other kind.
func (s *server) showPage(host *sidecar.Host, name, text string, offers ...sidecar.Offer) (path string, err error) {
	encoded, _ := sidecar.Marshal(offers) // plain data
	if path, err = host.Store.WritePage(name, text+offersMark+base64.StdEncoding.EncodeToString(encoded)+" -->\n"); err != nil {
		return "", fault.New(fault.StoreUnavailable, "The page cannot be written: %s.", document.Cause(err))
	}
	go func() {
		// Helix and Eglot can do this, and do not say so.
		if shown, err := s.client.ShowDocument(s.ctx, &protocol.ShowDocumentParams{URI: s.spell(uri.File(path)), TakeFocus: new(true)}); err != nil || shown == nil || !shown.Success {
			s.say("The page is in " + s.Env.Display(path))
		}
	}()
	return path, nil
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
func openings(citations []activity.Citation) (offers []sidecar.Offer) {
	for _, c := range citations[:min(len(citations), 50)] {
		offers = append(offers, sidecar.Offer{Title: "Open " + redact.Quote(fmt.Sprint(c.Path, ":", c.Line)),
			Intent: codeactions.Intent{Command: sidecar.OpenCitation.Name, Args: codeactions.Args{Path: c.Path, Line: c.Line, EndLine: c.EndLine}}})
	}
	return offers
}
