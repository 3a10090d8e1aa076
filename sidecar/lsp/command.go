package lsp

import (
	"cmp"
	"context"
	"slices"

	"github.com/go-json-experiment/json"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"obf-sidecar/codeactions"
	"obf-sidecar/sidecar"
	"obf-sidecar/sidecar/session"
	"obf-sidecar/workspace"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/redact"
)

func (s *server) ExecuteCommand(ctx context.Context, params *protocol.ExecuteCommandParams) (protocol.LSPAny, error) {
	i := slices.IndexFunc(sidecar.Commands, func(c sidecar.Command) bool { return c.Command() == params.Command })
	if i < 0 || len(params.Arguments) > 1 {
		return nil, fault.New(fault.InvalidRequest, "There is no command %s that takes these arguments. Each takes one object.", redact.Quote(params.Command))
	}
	var args []byte
	var where struct {
		Folder uri.URI `json:"folder"`
		codeactions.Args
		// Quiet asks for the answer alone, with no page or message.
		Quiet bool `json:"quiet"`
		// Arguments is text for a command, and an object for a tool.
		Arguments any `json:"arguments"`
	}
	if len(params.Arguments) == 1 {
		args = params.Arguments[0]
		_ = json.Unmarshal(args, &where) // the action reports an argument of the wrong shape
	}
	folder, service, err := s.serviceFor(ctx, where.Folder, cmp.Or(where.ID, where.Agent))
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
	if where.Args.Arguments, _ = where.Arguments.(string); !where.Quiet && !s.options.Headless {
		if err := s.present(folder, service, params.Command, where.Args, result); err != nil {
			return nil, err
		}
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
