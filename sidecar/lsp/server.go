package lsp

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"obf-sidecar/sidecar"
	"obf-sidecar/workspace"
	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/place"
)

const name = "obf-sidecar"

type phase int

const (
	starting phase = iota
	running
	stopping
)

// clientOptions are the initializationOptions that we read.
type clientOptions struct {
	// Notices says that the client shows obf/notice, and so needs no plain message.
	Notices bool `json:"notices"`
	// Headless says that it only sends commands, and wants no diagnostics, notices or pages.
	Headless bool `json:"headless"`
	// Confirms says that it answers obf/confirm.
	Confirms bool `json:"confirms"`
}

type server struct {
	protocol.UnimplementedServer
	Options
	ctx    context.Context
	stop   func(error)
	conn   jsonrpc2.Conn
	client protocol.Client

	// Set by initialize.
	options    clientOptions
	clientName string
	can        abilities
	rootless   bool

	// ready is closed once the client may be sent notifications.
	ready   chan struct{}
	release func()

	mu       sync.Mutex
	phase    phase
	folders  []*folder
	foreign  []uri.URI // folders that are not on this machine
	docs     map[uri.URI]*doc
	reviewed map[string]bool // versions whose page was opened

	// sending keeps publications in order.
	sending   sync.Mutex
	published map[uri.URI]*publication
}

// A folder is a workspace folder with its service.
type folder struct {
	uri     uri.URI
	config  workspace.Config
	service *workspace.Service
	stop    context.CancelFunc
	palette *sidecar.Palette // nil for a headless client

	// Guarded by server.mu.
	view     *workspace.View
	findings map[string]finding.List
	status   string
}

// A doc is an open file.
type doc struct {
	*document.File
	fresh bool // it has had no diagnostics since it was opened
}

func newServer(ctx context.Context, stop func(error), conn jsonrpc2.Conn, options Options) *server {
	s := &server{Options: options, ctx: ctx, stop: stop, conn: conn, client: protocol.ClientDispatcher(conn), ready: make(chan struct{}),
		docs: map[uri.URI]*doc{}, reviewed: map[string]bool{}, published: map[uri.URI]*publication{}}
	s.release = sync.OnceFunc(func() {
		s.mu.Lock()
		folders, foreign := slices.Clone(s.folders), slices.Clone(s.foreign)
		s.mu.Unlock()
		for _, f := range folders {
			s.sendStatus(f, sidecar.Scanning(f.config))
		}
		for _, u := range foreign {
			s.sendUnsupported(u)
		}
		close(s.ready)
	})
	return s
}

// admit enforces the order of the lifecycle, which the library does not.
func (s *server) admit(method string) error {
	s.mu.Lock()
	now := s.phase
	s.mu.Unlock()
	switch {
	case method == protocol.MethodExit:
	case now == starting && method != protocol.MethodInitialize:
		return jsonrpc2.NewError(-32002, "initialize must come first")
	case now == stopping || now == running && method == protocol.MethodInitialize:
		return jsonrpc2.NewError(jsonrpc2.InvalidRequest, "the server is past that point")
	case now == running:
		s.release()
	}
	return nil
}

func (s *server) Initialize(_ context.Context, params *protocol.InitializeParams) (*protocol.InitializeResult, error) {
	_ = json.Unmarshal(params.InitializationOptions, &s.options) // they are optional
	s.clientName, s.can = params.ClientInfo.Name, abilitiesOf(params.Capabilities)
	folders, _ := params.WorkspaceFolders.Get()
	if root := params.RootURI; len(folders) == 0 && root != nil && *root != "" { //nolint:staticcheck // Eglot and older clients send only this
		folders = []protocol.WorkspaceFolder{{URI: *root}}
	}
	s.rootless = len(folders) == 0
	for _, f := range folders {
		s.addFolder(f.URI)
	}
	s.mu.Lock()
	s.phase = running
	s.mu.Unlock()
	var commands []string
	for _, c := range sidecar.Commands {
		commands = append(commands, c.Command())
	}
	return &protocol.InitializeResult{
		ServerInfo: protocol.ServerInfo{Name: name, Version: protocol.NewOptional(sidecar.Version())},
		Capabilities: protocol.ServerCapabilities{
			TextDocumentSync:       &protocol.TextDocumentSyncOptions{OpenClose: new(true), Change: new(protocol.TextDocumentSyncKindIncremental), Save: protocol.Boolean(true)},
			CodeActionProvider:     &protocol.CodeActionOptions{CodeActionKinds: []protocol.CodeActionKind{protocol.CodeActionKindQuickFix, protocol.CodeActionKindRefactor, protocol.CodeActionKindSource}},
			ExecuteCommandProvider: protocol.ExecuteCommandOptions{Commands: commands, WorkDoneProgressOptions: protocol.WorkDoneProgressOptions{WorkDoneProgress: new(true)}},
			HoverProvider:          protocol.Boolean(true),
			DefinitionProvider:     protocol.Boolean(true),
			CompletionProvider:     &protocol.CompletionOptions{TriggerCharacters: []string{`"`}},
			CodeLensProvider:       &protocol.CodeLensOptions{},
			DocumentLinkProvider:   &protocol.DocumentLinkOptions{},
			Workspace: &protocol.WorkspaceOptions{
				WorkspaceFolders: &protocol.WorkspaceFoldersServerCapabilities{Supported: new(true), ChangeNotifications: protocol.Boolean(true)},
			},
		},
	}, nil
}

func (s *server) Initialized(context.Context, *protocol.InitializedParams) error { return nil }

func (s *server) Shutdown(context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.phase = stopping
	return nil
}

func (s *server) Exit(context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.phase == stopping {
		s.stop(io.EOF)
	} else {
		s.stop(ErrNoShutdown)
	}
	return nil
}

// addFolder starts a service, unless the folder is not one on this machine.
func (s *server) addFolder(u uri.URI) *folder {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.folders, func(f *folder) bool { return f.uri == u }); i >= 0 {
		return s.folders[i]
	}
	env, err := s.Env.In(u.FsPath())
	if !u.IsFile() || err != nil {
		s.foreign = append(s.foreign, u)
		return nil
	}
	f := &folder{uri: u, config: s.Config(env)}
	if f.config.ReadOnly = s.ReadOnly; !s.options.Headless {
		f.config.Notices, f.palette = true, &sidecar.Palette{}
		f.config.Glance = func(g *workspace.Glance) { s.glance(f, g) }
		f.config.Publish = func(view *workspace.View) { s.publish(f, view) }
	}
	var ctx context.Context
	ctx, f.stop = context.WithCancel(s.ctx)
	f.service = workspace.Start(ctx, f.config)
	if !s.options.Headless {
		go workspace.FollowActivity(ctx, env, func(nodes []activity.Node) {
			<-s.ready
			s.notify("obf/activity", map[string]any{"folder": u, "nodes": nodes})
		})
	}
	for _, d := range s.docs {
		f.service.Edit(d.Real, d.Text)
	}
	s.folders = append(s.folders, f)
	return f
}

func (s *server) DidChangeWorkspaceFolders(_ context.Context, params *protocol.DidChangeWorkspaceFoldersParams) error {
	for _, removed := range params.Event.Removed {
		s.mu.Lock()
		if i := slices.IndexFunc(s.folders, func(f *folder) bool { return f.uri == removed.URI }); i >= 0 {
			s.folders[i].stop()
			go s.folders[i].palette.Close()
			s.folders = slices.Delete(s.folders, i, i+1)
		}
		s.foreign = slices.DeleteFunc(s.foreign, func(u uri.URI) bool { return u == removed.URI })
		s.mu.Unlock()
	}
	for _, added := range params.Event.Added {
		if s.addFolder(added.URI) == nil {
			s.sendUnsupported(added.URI)
		}
	}
	s.sendDiagnostics()
	return nil
}

func (s *server) DidOpen(_ context.Context, params *protocol.DidOpenTextDocumentParams) error {
	u := params.TextDocument.URI
	if !u.IsFile() {
		return nil
	}
	path := filepath.Clean(u.FsPath())
	d := &doc{document.NewFile(path, place.Real(path), params.TextDocument.Text), true}
	// An editor that names no folder gets one for each repository whose files it opens.
	if env, err := s.Env.In(filepath.Dir(path)); s.rootless && err == nil && !s.isPage(d.Real) && env.InRepo {
		s.addFolder(uri.File(env.Root))
	} else if s.rootless && !s.isPage(d.Real) {
		s.addFolder(uri.File(s.Env.Cwd))
	}
	s.update(u, d, func(service *workspace.Service) { service.Edit(d.Real, d.Text) })
	return nil
}

func (s *server) DidChange(_ context.Context, params *protocol.DidChangeTextDocumentParams) error {
	f := s.open(params.TextDocument.URI)
	if f == nil {
		return nil
	}
	for _, change := range params.ContentChanges {
		switch c := change.(type) {
		case *protocol.TextDocumentContentChangeWholeDocument:
			f = document.NewFile(f.Path, f.Real, c.Text)
		case *protocol.TextDocumentContentChangePartial:
			span := columnsOf(f).span(f, c.Range)
			f = document.NewFile(f.Path, f.Real, f.Text[:span.Start]+c.Text+f.Text[span.End:])
		}
	}
	s.update(params.TextDocument.URI, &doc{File: f}, func(service *workspace.Service) { service.Edit(f.Real, f.Text) })
	return nil
}

func (s *server) DidSave(_ context.Context, params *protocol.DidSaveTextDocumentParams) error {
	if f := s.open(params.TextDocument.URI); f != nil {
		s.update(params.TextDocument.URI, &doc{File: f}, func(service *workspace.Service) { service.Saved(f.Real) })
	}
	return nil
}

func (s *server) DidClose(_ context.Context, params *protocol.DidCloseTextDocumentParams) error {
	if f := s.open(params.TextDocument.URI); f != nil {
		s.update(params.TextDocument.URI, nil, func(service *workspace.Service) {
			service.Close(f.Real)
			for _, d := range s.docs {
				if d.Real == f.Real { // it is still open under another name
					service.Edit(d.Real, d.Text)
				}
			}
		})
		s.sendDiagnostics()
	}
	return nil
}

// update records a document, or with nil drops it, and tells every service.
func (s *server) update(u uri.URI, d *doc, tell func(*workspace.Service)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if old := s.docs[u]; d == nil {
		delete(s.docs, u)
	} else {
		s.docs[u], d.fresh = d, d.fresh || old != nil && old.fresh
	}
	for _, f := range s.folders {
		tell(f.service)
	}
}

func (s *server) open(u uri.URI) *document.File {
	s.mu.Lock()
	defer s.mu.Unlock()
	if d := s.docs[u]; d != nil {
		return d.File
	}
	return nil
}
