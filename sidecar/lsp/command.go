package lsp

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"obf-sidecar/codeactions"
	"obf-sidecar/sidecar"
	"obf-sidecar/sidecar/session"
	"obf-sidecar/workspace"
	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/imports"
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
		Preset    string  `json:"preset"`
		Model     string  `json:"model"`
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
	tell, end := s.progress(params.WorkDoneToken, params.Command)
	defer end()
	service.Person = session.Person{Tell: tell, Confirm: func(ctx context.Context, q *session.Question) bool { return s.confirm(ctx, service, q) }}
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
		var cited []activity.Citation
		for _, n := range slices.Backward(r.Nodes) {
			cited = append(cited, n.Citations...)
		}
		err = s.showPage(service, "activity", withOffers(r.Markdown(), openings(folder, cited)...))
	case *sidecar.Passages:
		err = s.showPage(service, "search", withOffers(r.Markdown(), openings(folder, r.Citations())...))
	case *sidecar.Copies:
		err = s.client.ShowMessage(ctx, &protocol.ShowMessageParams{Type: protocol.MessageTypeInfo, Message: redact.Shorten(r.String(), 1000)})
	case *sidecar.ImportPlan:
		if r.Outcome == imports.Applied || r.Outcome == imports.Unchanged {
			err = s.client.ShowMessage(ctx, &protocol.ShowMessageParams{Type: protocol.MessageTypeInfo, Message: r.Headline()})
		} else {
			err = s.showOffers(folder, service, "import", r.Markdown(), r.Decisions)
		}
	case *sidecar.Opening:
		s.showCitation(r)
	case *sidecar.RequestReview:
		if len(r.Reviews) > 0 {
			err = s.showOffers(folder, service, "request", r.Markdown(), r.Decisions)
		} else {
			err = s.client.ShowMessage(ctx, &protocol.ShowMessageParams{Type: protocol.MessageTypeInfo, Message: redact.Inert(r.Headline())})
		}
	case *sidecar.Prompt:
		arguments, _ := where.Arguments.(string)
		err = s.showPrompt(service, r, codeactions.Args{Folder: string(folder), ID: where.ID, Arguments: arguments, Preset: where.Preset, Model: where.Model})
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
func (s *server) serviceFor(ctx context.Context, named uri.URI, id string) (uri.URI, *sidecar.Host, error) {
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
		return matches[0].uri, &sidecar.Host{Service: matches[0].service, Palette: matches[0].palette}, nil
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
	return named, &sidecar.Host{Service: workspace.Start(ctx, config)}, nil
}

func has(view *workspace.View, id string) bool {
	_, err := view.Disk.Find(id)
	return id != "" && err == nil
}
