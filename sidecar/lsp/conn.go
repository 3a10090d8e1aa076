// Package lsp serves the sidecar over the Language Server Protocol, and lets the
// command line be a client of such a server. It decides and parses nothing.
package lsp

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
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
	conn := newConn(&frames{in: bufio.NewReader(in), ended: stop}, out)
	s := newServer(ctx, stop, conn, options)
	dispatch := protocol.ServerHandler(s, nil)
	// protocol.NewServer would handle notifications out of order, and close the connection on the first error.
	handle := protocol.CancelHandler(func(ctx context.Context, r *jsonrpc2.Request) (any, error) {
		if !r.IsCall() {
			return dispatch(jsonrpc2.DetachContext(ctx), r)
		}
		if r.Method() != protocol.MethodInitialize {
			jsonrpc2.Async(ctx)
			return dispatch(ctx, r)
		}
		result, err := dispatch(jsonrpc2.DetachContext(ctx), r) // before any later message is read
		jsonrpc2.Async(ctx)
		return result, err
	})
	conn.Go(ctx, func(ctx context.Context, r *jsonrpc2.Request) (result any, err error) {
		isCall := r.IsCall()
		defer func() {
			if v := recover(); v != nil {
				err = fault.New(fault.Internal, "An internal error: %v", v)
			}
			if err = wireError(err); !isCall {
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

func wireError(err error) error {
	if errors.Is(err, context.Canceled) {
		return protocol.ErrRequestCancelled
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

// maxFrame bounds a message, since the library allocates whatever a header claims.
const maxFrame = 128 << 20

// frames passes messages through, and ends at one that is too large.
type frames struct {
	in      *bufio.Reader
	ended   func(error)
	header  []byte
	pending int // bytes of the body that are still to come
}

func (f *frames) Read(p []byte) (n int, err error) {
	defer func() {
		if err != nil {
			f.ended(err)
		}
	}()
	if len(f.header) == 0 && f.pending == 0 {
		if err := f.readHeader(); err != nil {
			return 0, err
		}
	}
	if len(f.header) > 0 {
		n = copy(p, f.header)
		f.header = f.header[n:]
		return n, nil
	}
	n, err = f.in.Read(p[:min(len(p), f.pending)])
	f.pending -= n
	return n, err
}

func (f *frames) readHeader() error {
	for len(f.header) < 4096 {
		line, err := f.in.ReadSlice('\n')
		if err != nil {
			return err
		}
		f.header = append(f.header, line...)
		name, value, _ := strings.Cut(strings.TrimSpace(string(line)), ":")
		if name == "" {
			return nil
		}
		if !strings.EqualFold(name, "Content-Length") {
			continue
		}
		if f.pending, err = strconv.Atoi(strings.TrimSpace(value)); err != nil || f.pending <= 0 || f.pending > maxFrame {
			return fmt.Errorf("a message's length must be from 1 byte to the limit of %d MiB", maxFrame>>20)
		}
	}
	return errors.New("the input is not the Language Server Protocol")
}
