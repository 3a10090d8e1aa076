package lsp

import (
	"context"
	"encoding/base64"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"obf-sidecar/codeactions"
	"obf-sidecar/sidecar"
	"obf-sidecar/workspace"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/private"
	"obf-sidecar/workspace/redact"
)

func (s *server) ExecuteCommand(ctx context.Context, params *protocol.ExecuteCommandParams) (protocol.LSPAny, error) {
	i := slices.IndexFunc(sidecar.Commands, func(c sidecar.Command) bool { return c.Command() == params.Command })
	if i < 0 || len(params.Arguments) > 1 {
		return nil, fault.New(fault.InvalidRequest, "There is no command %s that takes these arguments. Each takes one object.", redact.Quote(params.Command))
	}
	var args []byte
	var where struct {
		Folder    uri.URI `json:"folder"`
		ID        string  `json:"id"`
		Arguments any     `json:"arguments"`
		// Quiet asks for the answer alone, with no page or message.
		Quiet bool `json:"quiet"`
	}
	if len(params.Arguments) == 1 {
		args = params.Arguments[0]
		_ = json.Unmarshal(args, &where) // the action reports an argument of the wrong shape
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	folder, service, err := s.serviceFor(ctx, where.Folder, where.ID)
	if err != nil {
		return nil, err
	}
	result, err := sidecar.Commands[i].Serve(ctx, service, args)
	if err != nil {
		return nil, err
	}
	if where.Quiet || s.options.Headless {
		return sidecar.Marshal(result)
	}
	switch r := result.(type) {
	case *sidecar.Catalog:
		err = s.client.ShowMessage(ctx, &protocol.ShowMessageParams{Type: protocol.MessageTypeInfo, Message: r.String()})
	case *sidecar.ActivityPage:
		err = s.showPage(service, "activity", withOffers(r.Markdown()))
	case *sidecar.Prompt:
		arguments, _ := where.Arguments.(string)
		err = s.showPrompt(service, r, codeactions.Args{Folder: string(folder), ID: where.ID, Arguments: arguments})
	case *sidecar.Explanation:
		err = s.showPage(service, "explain", withOffers(r.Markdown()))
	case *sidecar.Detail:
		if params.Command == sidecar.Review.Name {
			err = s.showReview(folder, service, r)
		}
	}
	if err != nil {
		return nil, fault.New(fault.StoreUnavailable, "The page cannot be written: %s.", document.Cause(err))
	}
	return sidecar.Marshal(result)
}

// serviceFor returns the service of the folder that is named, or that has the asset, or else of the first.
func (s *server) serviceFor(ctx context.Context, named uri.URI, id string) (uri.URI, *workspace.Service, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	matches := slices.DeleteFunc(slices.Clone(s.folders), func(f *folder) bool { return named != "" && f.uri != named })
	if having := slices.DeleteFunc(slices.Clone(matches), func(f *folder) bool { return f.view == nil || !has(f.view, id) }); len(having) > 1 {
		return "", nil, fault.New(fault.Ambiguous, "Several folders have this asset; name one in `folder`.")
	} else if len(having) == 1 {
		matches = having
	}
	switch {
	case len(matches) > 0:
		return matches[0].uri, matches[0].service, nil
	case named == "" && len(s.foreign) > 0:
		named = s.foreign[0]
	case named == "":
		named = uri.File(s.Env.Cwd)
	}
	// A page may be open in an editor, or a server, that does not have its folder.
	env, err := s.Env.In(named.FsPath())
	if !named.IsFile() || err != nil {
		return "", nil, fault.New(fault.Unsupported, "The folder is not one on the machine where obf-sidecar runs.")
	}
	config := s.Config(env)
	config.ReadOnly = s.ReadOnly
	return named, workspace.Start(ctx, config), nil
}

func has(view *workspace.View, id string) bool {
	_, err := view.Disk.Find(id)
	return id != "" && err == nil
}

// Every page ends with its decisions, so that any server can offer them: the
// editor may well attach another one to a file outside the project. Only the
// last mark counts, so that text from a repository cannot pose as one.
const offersMark = "\n<!-- decisions: "

func (s *server) showReview(folder uri.URI, service *workspace.Service, d *sidecar.Detail) error {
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
func (s *server) showPrompt(service *workspace.Service, p *sidecar.Prompt, again codeactions.Args) error {
	if p.Plan == nil {
		return s.showPage(service, "prompt", withOffers(redact.Lines(p.Text)+"\n"))
	}
	again.Plan = p.Plan.Digest
	return s.showPage(service, "plan."+again.Plan, withOffers("# Confirm these commands\n\n"+p.Plan.String()+"\nTo run them, open the code actions on this page.\n",
		sidecar.Offer{Title: "Run these commands", Intent: codeactions.Intent{Command: sidecar.Run.Name, Args: again}}))
}

// showPage writes a real file, since only VS Code opens any other kind.
func (s *server) showPage(service *workspace.Service, name, text string) error {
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
