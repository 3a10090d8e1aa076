// Package lsp serves the sidecar over the Language Server Protocol, and lets the
// command line be a client of such a server. It decides and parses nothing.
package lsp

import (
	"bufio"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"obf-sidecar/sidecar"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/place"
)

// Options say what a server is made of.
type Options struct {
	sidecar.Parts
	// Env is of the folder to serve if the client names none.
	Env      *place.Env
	ReadOnly bool
}

// ErrNoShutdown says that the client sent exit without shutdown, for which the protocol asks exit status 1.
var ErrNoShutdown = errors.New("the client sent exit without shutdown")

// Serve answers one client until it exits or its input ends.
func Serve(ctx context.Context, in io.Reader, out io.Writer, options Options) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	conn := newConn(&frames{in: bufio.NewReader(in), out: out, ended: stop}, out)
	s := newServer(ctx, stop, conn, options)
	dispatch := protocol.ServerHandler(s, nil)
	// protocol.NewServer would handle notifications out of order, and close the connection on the first error.
	handle := protocol.CancelHandler(func(ctx context.Context, r *jsonrpc2.Request) (any, error) {
		if !r.IsCall() {
			return dispatch(jsonrpc2.DetachContext(ctx), r)
		}
		if r.Method() != protocol.MethodInitialize {
			// The library reuses a request's context once it is answered, and what a command starts may look at its own later.
			own, cancel := context.WithCancel(jsonrpc2.DetachContext(ctx))
			defer cancel()
			defer context.AfterFunc(ctx, cancel)()
			jsonrpc2.Async(ctx)
			return dispatch(own, r)
		}
		result, err := dispatch(jsonrpc2.DetachContext(ctx), r) // before any later message is read
		jsonrpc2.Async(ctx)
		return result, err
	})
	conn.Go(ctx, func(ctx context.Context, r *jsonrpc2.Request) (result any, err error) {
		isCall, method := r.IsCall(), strings.Clone(r.Method())
		defer func() {
			if v := recover(); v != nil {
				err = fault.New(fault.Internal, "An internal error: %v", v)
			}
			if err = wireError(method, err); !isCall {
				err = nil
			}
		}()
		if err := s.admit(r.Method()); err != nil {
			return nil, err
		}
		return handle(ctx, r)
	})
	select {
	case <-ctx.Done():
	case <-conn.Done():
		stop(conn.Err())
	}
	s.mu.Lock()
	folders := slices.Clone(s.folders)
	s.mu.Unlock()
	for _, f := range folders {
		f.palette.Close()
	}
	if err := context.Cause(ctx); !errors.Is(err, io.EOF) && !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

func newConn(in io.Reader, out io.Writer) jsonrpc2.Conn {
	stream := struct {
		io.ReadCloser
		io.Writer
	}{io.NopCloser(in), out}
	return jsonrpc2.NewConn(jsonrpc2.NewStream(stream), jsonrpc2.WithCodec(codec{}))
}

type codec struct{}

func (codec) Marshal(v any) ([]byte, error)      { return protocol.Marshal(v) }
func (codec) Unmarshal(data []byte, v any) error { return protocol.Unmarshal(data, v) }

// requestFailed is the protocol's code for a request that was valid, and refused.
const requestFailed jsonrpc2.Code = -32803

func wireError(method string, err error) error {
	if errors.Is(err, context.Canceled) {
		return protocol.ErrRequestCancelled
	}
	// The library says this of parameters too, even of those that an unknown method lacks.
	if e, ok := errors.AsType[*jsonrpc2.Error](err); ok && e.Code == jsonrpc2.ParseError {
		if group, _, _ := strings.Cut(method, "/"); !slices.Contains([]string{"initialize", "textDocument", "workspace"}, group) {
			return jsonrpc2.NewError(jsonrpc2.MethodNotFound, "there is no such method")
		}
		return jsonrpc2.NewError(jsonrpc2.InvalidParams, "the parameters are not those of this method")
	}
	if _, isWire := errors.AsType[*jsonrpc2.Error](err); err == nil || isWire {
		return err
	}
	e := fault.From(err)
	data, _ := sidecar.Marshal(e) // only strings and a boolean
	if e.Code == fault.InvalidRequest {
		return &jsonrpc2.Error{Code: jsonrpc2.InvalidParams, Message: e.Detail, Data: data}
	}
	return &jsonrpc2.Error{Code: requestFailed, Message: e.Detail, Data: data}
}
