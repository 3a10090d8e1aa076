package gateway

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"obf-sidecar/owners/mcp"
	"obf-sidecar/sidecar"
	"obf-sidecar/sidecar/session"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/snapshot"
)

const (
	toolsChanged   = "notifications/tools/list_changed"
	promptsChanged = "notifications/prompts/list_changed"
)

// take answers for tools, so that schemas, arguments and results pass byte for byte.
func (g *gateway) take(m jsonrpc.Message) bool {
	r, ok := m.(*jsonrpc.Request)
	switch {
	case !ok:
		return false
	case r.Method == "notifications/cancelled":
		var params struct {
			ID any `json:"requestId"`
		}
		_ = json.Unmarshal(r.Params, &params) // then it names no request
		id, _ := jsonrpc.MakeID(params.ID)
		g.mu.Lock()
		defer g.mu.Unlock()
		if cancel := g.cancels[id]; cancel != nil {
			cancel()
			return true
		}
		return false
	case r.IsCall() && r.Method == "server/discover":
		// Every client then falls back to initialize at once.
		g.reply(r.ID, nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "begin with initialize"})
		return true
	case !r.IsCall():
		return false
	case r.Method != "tools/list" && r.Method != "tools/call":
		g.owe(r)
		return false
	}
	ctx, cancel := context.WithCancel(g.ctx)
	g.mu.Lock()
	g.cancels[r.ID] = cancel
	g.mu.Unlock()
	greeted := g.greeted
	g.work.Go(func() {
		<-greeted // the handshake names the caller
		answer := g.call
		if r.Method == "tools/list" {
			answer = g.list
		}
		result, err := answer(ctx, r.Params)
		g.mu.Lock()
		delete(g.cancels, r.ID)
		g.mu.Unlock()
		if ctx.Err() == nil {
			g.reply(r.ID, result, err)
		}
		cancel()
	})
	return true
}

func (g *gateway) reply(id jsonrpc.ID, result []byte, err error) {
	if err != nil {
		result = nil
	}
	_ = g.tap.Write(g.ctx, &jsonrpc.Response{ID: id, Result: result, Error: err}) // fails only once the client is gone
}

func (g *gateway) notify(method string, params []byte) {
	_ = g.tap.Write(g.ctx, &jsonrpc.Request{Method: method, Params: params}) // likewise
}

// errCursor answers any cursor, since a list has one page and so gives out none.
var errCursor = &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "there is no such cursor"}

func (g *gateway) list(ctx context.Context, raw []byte) ([]byte, error) {
	var params struct {
		Cursor string `json:"cursor"`
	}
	if len(raw) > 0 && (json.Unmarshal(raw, &params, mcp.Lenient) != nil || params.Cursor != "") {
		return nil, errCursor
	}
	view, err := g.service.Settled(ctx)
	if err != nil {
		return nil, err
	}
	g.changed(toolsChanged, g.session.Fingerprint(view.Disk), true)
	tools, err := g.session.Tools(ctx)
	if err != nil {
		return nil, err
	}
	return json.Marshal(map[string]any{"tools": tools}, mcp.Lenient, jsontext.PreserveRawStrings(true))
}

// changed notes what a list is made of, and reports whether the client has had another.
func (g *gateway) changed(notification, fingerprint string, listing bool) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	before, listed := g.told[notification]
	if listed || listing {
		g.told[notification] = fingerprint
	}
	return listed && before != fingerprint
}

func (g *gateway) announce(snap *snapshot.Snapshot) {
	if g.changed(toolsChanged, g.session.Fingerprint(snap), false) {
		g.notify(toolsChanged, nil)
	}
	if g.changed(promptsChanged, g.commands(snap), false) {
		g.notify(promptsChanged, nil)
	}
}

func (g *gateway) call(ctx context.Context, raw []byte) ([]byte, error) {
	var params struct {
		Name      string         `json:"name"`
		Arguments jsontext.Value `json:"arguments"`
		Meta      struct {
			Token jsontext.Value `json:"progressToken"`
		} `json:"_meta"`
	}
	if json.Unmarshal(raw, &params, mcp.Lenient) != nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "the parameters are not those of tools/call"}
	}
	c := session.Call{Name: params.Name, Arguments: params.Arguments, Person: session.Person{Confirm: g.confirm}}
	if len(params.Meta.Token) > 0 {
		p := g.progress(params.Meta.Token)
		defer p.stop()
		c.Relay, c.Tell = p.relay, p.tell
	}
	result, err := g.session.Call(ctx, c)
	if own, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return nil, own
	} else if err == nil {
		return result, nil
	}
	// As a result, a refusal reaches the model, which can tell the user.
	refusal := fault.From(err)
	_, unknown := errors.AsType[session.NoSuchTool](err)
	data, err := sidecar.Marshal(refusal)
	if unknown {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: refusal.Detail, Data: data}
	}
	return mcp.Text(refusal.Detail, "isError", "true", "_meta", string(mcp.Object("obf/error", string(data)))), err
}

// confirm takes only an explicit yes, because Codex accepts a form without fields by itself.
func (g *gateway) confirm(ctx context.Context, q *session.Question) bool {
	g.mu.Lock()
	peer := g.peer
	g.mu.Unlock()
	if peer == nil {
		return false
	}
	answer, err := peer.Elicit(ctx, &sdk.ElicitParams{
		Message: q.String(),
		RequestedSchema: map[string]any{"type": "object", "required": []string{"run"},
			"properties": map[string]any{"run": map[string]any{"type": "boolean", "title": "Allow this"}}},
	})
	return err == nil && answer.Action == "accept" && answer.Content["run"] == true
}
