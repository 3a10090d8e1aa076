package lsp

import (
	"context"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"obf-sidecar/sidecar"
	"obf-sidecar/sidecar/session"
	"obf-sidecar/workspace/fault"
)

// A Remote is a sidecar at the other end of a pipe.
type Remote struct{ conn jsonrpc2.Conn }

// Dial greets a server. Dir is an absolute path on its machine, or "" for the folder that it runs in.
func Dial(ctx context.Context, in io.Reader, out io.Writer, dir string, person session.Person) (*Remote, error) {
	r := &Remote{newConn(in, out)}
	r.conn.Go(ctx, func(ctx context.Context, request *jsonrpc2.Request) (any, error) {
		var q session.Question
		if request.Method() != methodConfirm || person.Confirm == nil || json.Unmarshal(request.Params(), &q) != nil {
			return false, nil
		}
		jsonrpc2.Async(ctx)
		return person.Confirm(ctx, &q), nil
	})
	params := map[string]any{"capabilities": struct{}{}, "initializationOptions": clientOptions{Headless: true, Confirms: true}}
	if dir != "" {
		params["rootUri"] = uri.File(dir)
	}
	var result protocol.InitializeResult
	if _, err := r.conn.Call(ctx, protocol.MethodInitialize, params, &result); err != nil || result.ServerInfo.Name != name {
		return nil, fault.New(fault.Unavailable, "The host did not answer as `obf-sidecar serve` does.")
	}
	return r, nil
}

// Call runs an action there.
func (r *Remote) Call(ctx context.Context, action string, args, result any) error {
	text, err := sidecar.Marshal(args)
	if err != nil {
		return err
	}
	var answer protocol.LSPAny
	_, err = r.conn.Call(ctx, protocol.MethodWorkspaceExecuteCommand, &protocol.ExecuteCommandParams{Command: action, Arguments: []protocol.LSPAny{text}}, &answer)
	refusal := &fault.Error{}
	if e, ok := errors.AsType[*jsonrpc2.Error](err); ok && json.Unmarshal(e.Data, refusal) == nil {
		return refusal
	} else if err != nil {
		return fault.New(fault.Unavailable, "The host failed: %v", err)
	}
	return json.Unmarshal(answer, result)
}
