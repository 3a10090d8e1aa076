package mcp

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Tap lets the SDK do the handshake, and keeps from it the messages that Take
// accepts. Its typed path drops unknown fields, and is slow on large results.
type Tap struct {
	sdk.Connection
	Take  func(jsonrpc.Message) bool
	Ended func(error)
}

// Connect implements sdk.Transport.
func (t *Tap) Connect(context.Context) (sdk.Connection, error) { return t, nil }

// Read implements sdk.Connection.
func (t *Tap) Read(ctx context.Context) (jsonrpc.Message, error) {
	for {
		m, err := t.Connection.Read(ctx)
		if err != nil {
			t.Ended(err)
			return nil, err
		}
		if !t.Take(m) {
			return m, nil
		}
	}
}
