package session

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"obf-sidecar/owners/mcp"
	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

// Tools returns every tool. A server or a file that fails is left out, and the editor says why.
func (s *Session) Tools(ctx context.Context) ([]mcp.Tool, error) {
	view, err := s.service.Routes(ctx)
	if err != nil {
		return nil, err
	}
	scripts := make(chan []mcp.Tool, 1)
	go func(snap *snapshot.Snapshot) { scripts <- s.scriptTools(ctx, snap) }(view.Disk)
	tools, _ := s.serverTools(ctx, s.servers.Offer)
	if view, err = s.service.Settled(ctx); err != nil {
		return nil, err
	}
	return slices.Concat(s.Builtins(view.Disk), <-scripts, tools), nil
}

// A Call is the use of a tool by its public name.
type Call struct {
	Name      string
	Arguments jsontext.Value
	Person
	// Relay, if set, gets a server's own notifications of progress.
	Relay func(params jsontext.Value)
	// ByHand says that a person makes it, who has no list of tools to fetch again.
	ByHand bool

	// looked is the disk as it was after the call came, if the call has waited for nothing since.
	looked *snapshot.Snapshot
}

// Call returns a result in MCP's shape, or a refusal.
func (s *Session) Call(ctx context.Context, c Call) (result []byte, err error) {
	ctx, node := s.begin(ctx, activity.Call, c.Name)
	defer func() {
		// A server's own error may repeat the arguments.
		if _, ours := errors.AsType[*fault.Error](err); err != nil && !ours && !errors.Is(err, context.Canceled) {
			node.End(errors.New("The server answered with an error.")) //nolint:revive,staticcheck // it is shown as a sentence
		} else {
			node.End(err)
		}
	}()
	if len(c.Arguments) == 0 || c.Arguments.Kind() == 'n' {
		c.Arguments = jsontext.Value("{}")
	}
	if err := s.role.look(ctx); err != nil {
		return nil, err
	}
	view, err := s.service.Routes(ctx)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	_, listed := s.names[c.Name] // or else a server may have to start to tell
	s.mu.Unlock()
	t, err := s.target(ctx, view.Disk, c.Name)
	if err != nil {
		return nil, err
	} else if len(s.routing(view.Disk).hooks) > 0 && t.access != asset.Deny {
		return s.hooked(ctx, view.Disk, t, c)
	} else if err := s.clear(ctx, t.access, c); err != nil {
		return nil, err
	}
	if listed && t.access == asset.Allow {
		c.looked = view.Disk
	}
	return t.call(ctx, c)
}

// A target is the tool behind a public name.
type target struct {
	use    asset.Use
	access asset.Access
	call   func(context.Context, Call) ([]byte, error)
}

// target resolves a name in the agent's scope, then in the preset's, then among the global ones.
func (s *Session) target(ctx context.Context, snap *snapshot.Snapshot, name string) (*target, error) {
	if s.reserves(name) {
		t := &target{use: asset.Use{Own: name}, call: func(ctx context.Context, c Call) ([]byte, error) {
			text, err := s.builtin(ctx, c)
			return mcp.Text(text), err
		}}
		// The others ask once they know what the call is about.
		if access := s.role.allows(t.use); access == asset.Deny || name == asset.ToolSearch || name == asset.ToolList || name == asset.ToolGlob {
			t.access = access
		}
		return t, nil
	}
	for _, sc := range s.scriptsCalled(snap, name) {
		if use := (asset.Use{Tool: sc.name}); sc.public == name {
			return &target{use, s.role.allows(use), func(ctx context.Context, c Call) ([]byte, error) { return s.callScript(ctx, sc, c) }}, nil
		}
	}
	a, err := s.resolve(ctx, name)
	if err != nil {
		return nil, err
	}
	use := asset.Use{Server: a.server, Tool: a.tool}
	for _, r := range s.routing(snap).servers {
		if r.Name == a.server {
			use.Server = r.known
		}
	}
	return &target{use, s.role.allows(use), func(ctx context.Context, c Call) ([]byte, error) { return s.callServer(ctx, a, c) }}, nil
}

// clear acts on what rules have said of a call.
func (s *Session) clear(ctx context.Context, access asset.Access, c Call) error {
	switch access {
	case asset.Deny:
		return fault.New(fault.PolicyDenied, "A rule denies this use of the tool %s.", redact.Quote(c.Name))
	case asset.Ask:
		return s.confirm(ctx, c.Person, s.role.subject(), "call "+redact.Quote(c.Name), string(c.Arguments))
	}
	return nil
}

// Test starts a server or a script tool afresh, whatever failure is on record, and returns the names of its tools.
func (s *Session) Test(ctx context.Context, name string) (*snapshot.Item, []string, error) {
	view, err := s.service.Routes(ctx)
	if err != nil {
		return nil, nil, err
	}
	r, err := s.route(ctx, name)
	if err == nil {
		names, err := s.testServer(ctx, r)
		return r.item, names, err
	}
	for _, sc := range s.scripts(view.Disk) {
		if called(sc.item, name) {
			names, err := s.testScript(ctx, sc)
			return sc.item, names, err
		}
	}
	if it, _ := view.Disk.Find(name); it != nil && it.Kind == asset.KindTool {
		err = s.refusal(view.Disk, it.Kind, name)
	}
	return nil, nil, err
}

// Fingerprint changes when the tools do, but for a change in a catalog.
func (s *Session) Fingerprint(snap *snapshot.Snapshot) string {
	var d asset.Digest
	for _, t := range s.Builtins(snap) {
		d.Strings(t.Name, string(t.Rest))
	}
	for _, r := range s.routes(snap) {
		d.Strings(r.Name, r.Version, fmt.Sprint(s.servers.Pardoned(r.Route)))
	}
	for _, sc := range s.scripts(snap) {
		d.Strings(sc.public, string(sc.file.Code[:]), fmt.Sprint(s.workers.Pardoned(sc.file)))
	}
	sum := d.Sum()
	return string(sum[:])
}

// TextOf returns what the result of a call says in words, and whether it is an error.
func TextOf(result []byte) (text string, failed bool) { return mcp.TextOf(result) }
