package lsp

import (
	"context"
	"io"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"obf-sidecar/sidecar"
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
