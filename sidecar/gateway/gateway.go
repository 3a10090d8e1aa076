// Package gateway serves a session to an agent, as an MCP server on stdio. It decides nothing.
package gateway

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"obf-sidecar/owners/mcp"
	"obf-sidecar/sidecar"
	"obf-sidecar/sidecar/session"
	"obf-sidecar/workspace"
	"obf-sidecar/workspace/discovery"
)

type gateway struct {
	ctx     context.Context
	caller  string // from the command line
	service *workspace.Service
	session *session.Session
	tap     *mcp.Tap
	work    sync.WaitGroup
	// greeted is closed unless initialize is under way. Only the read loop uses the field.
	greeted chan struct{}

	mu      sync.Mutex
	peer    *sdk.ServerSession
	cancels map[jsonrpc.ID]context.CancelFunc
	// owed has the requests that the SDK has yet to answer, each with a channel that is closed then.
	owed map[jsonrpc.ID]chan struct{}
	// told is what the client last listed, by the notification that says that it has changed.
	told map[string]string
}

// Options say whom a gateway serves, and what.
type Options struct {
	session.Options
	// Caller is the agent's ecosystem, or "" to go by what it says.
	Caller string
	// Agent, if set, leads the session.
	Agent string
}

// Serve answers one agent until its input or ctx ends.
func Serve(ctx context.Context, in io.Reader, out io.Writer, config workspace.Config, options Options) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	g := &gateway{ctx: ctx, caller: options.Caller, cancels: map[jsonrpc.ID]context.CancelFunc{}, owed: map[jsonrpc.ID]chan struct{}{}, told: map[string]string{}, greeted: make(chan struct{})}
	close(g.greeted)
	var ready atomic.Bool
	config.Publish = func(view *workspace.View) {
		if ready.Load() {
			g.session.Follow(view.Disk)
			g.announce(view.Disk)
		}
	}
	g.service = workspace.Start(ctx, config)
	var err error
	if g.session, err = session.New(g.service, options.Options, func() { g.notify(toolsChanged, nil) }); err == nil && options.Agent != "" {
		err = g.session.Lead(ctx, options.Agent)
	}
	if err != nil {
		return err
	}
	g.session.SetCaller(g.caller)
	ended := make(chan error, 1)
	link := mcp.NewLink(in, out, func() {})
	link.Serves = true
	g.tap = &mcp.Tap{Connection: ledger{link, g}, Take: g.take, Ended: func(err error) {
		g.finish() // before the SDK hears of the end, and drops what it has
		ended <- err
	}}
	ready.Store(true)

	server := sdk.NewServer(&sdk.Implementation{Name: mcp.Name, Version: sidecar.Version()}, &sdk.ServerOptions{
		Capabilities:              &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{ListChanged: true}, Prompts: &sdk.PromptCapabilities{ListChanged: true}},
		SupportedProtocolVersions: []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"},
	})
	server.AddReceivingMiddleware(g.intercept)
	_, err = server.Connect(ctx, g.tap, nil)
	if err == nil {
		select {
		case <-ctx.Done():
		case err = <-ended:
		}
	}
	stop(nil)
	if g.session.Close(); errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// owe notes a request that is left to the SDK.
func (g *gateway) owe(r *jsonrpc.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.owed[r.ID] != nil {
		return
	}
	g.work.Add(1)
	if g.owed[r.ID] = make(chan struct{}); r.Method == "initialize" {
		g.greeted = g.owed[r.ID]
	}
}

// A ledger notes the answers to those.
type ledger struct {
	sdk.Connection
	g *gateway
}

func (l ledger) Write(ctx context.Context, m jsonrpc.Message) error {
	err := l.Connection.Write(ctx, m)
	l.g.mu.Lock()
	defer l.g.mu.Unlock()
	if r, ok := m.(*jsonrpc.Response); ok && l.g.owed[r.ID] != nil {
		close(l.g.owed[r.ID])
		delete(l.g.owed, r.ID)
		l.g.work.Done()
	}
	return err
}

// finish gives the requests that came just before the end of input a moment to be answered.
func (g *gateway) finish() {
	done := make(chan struct{})
	go func() {
		g.work.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-g.ctx.Done():
	case <-time.After(time.Second):
	}
}

// intercept adds to the SDK what depends on the workspace.
func (g *gateway) intercept(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		switch params := request.GetParams().(type) {
		case *sdk.InitializeParams:
			client := cmp.Or(params.ClientInfo, &sdk.Implementation{}).Name
			if client == mcp.Name {
				return nil, errors.New("a gateway does not serve a gateway")
			}
			g.greet(request.GetSession().(*sdk.ServerSession), client)
			result, err := next(ctx, method, request)
			if greeting, ok := result.(*sdk.InitializeResult); ok && err == nil {
				greeting.Instructions, err = g.pointer(ctx)
			}
			return result, err
		case *sdk.GetPromptParams:
			return g.prompt(ctx, params), nil
		case *sdk.ListPromptsParams:
			if params != nil && params.Cursor != "" {
				return nil, errCursor
			}
		}
		if method == "prompts/list" {
			return g.prompts(ctx)
		}
		return next(ctx, method, request)
	}
}

func (g *gateway) greet(peer *sdk.ServerSession, client string) {
	adapters := g.service.Adapters
	if i := slices.IndexFunc(adapters, func(a *discovery.Adapter) bool { return a.Client != "" && a.Client == client }); i >= 0 && g.caller == "" {
		g.session.SetCaller(adapters[i].ID)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.peer = peer
	g.session.Open("gateway for " + cmp.Or(g.caller, client))
}

// pointer returns the server's instructions. Codex shows a model only about their first 250 characters.
func (g *gateway) pointer(ctx context.Context) (string, error) {
	view, err := g.service.Current(ctx)
	if err != nil {
		return "", err
	} else if prompt := g.session.Prompted(); prompt != "" {
		return "Take the role below, and use this server's tools. If the text is cut, its `instructions` tool has all of it.\n\n" + prompt, nil
	}
	text := ""
	for _, t := range g.session.Builtins(view.Disk) {
		text += map[string]string{
			"instructions": "Call this server's `instructions` tool before you start: it has rules that you lack. ",
			"skill":        "Its `skill` tool has more skills. ",
			"command":      "Its `command` tool expands a /command that you do not know. ",
		}[t.Name]
	}
	return text + "It serves what the user has set up for other agents.", nil
}
