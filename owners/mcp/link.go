package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"obf-sidecar/workspace/document"
)

// MaxFrame bounds one message.
const MaxFrame = 32 << 20

// A Link is a connection over lines of JSON. Unlike the SDK's, it skips a line
// that is no message, and leaves parameters and results byte for byte.
type Link struct {
	// Serves makes it answer such a line with an error, as a server must.
	Serves bool

	in    *bufio.Reader
	batch []jsonrpc.Message // the rest of one
	close func()

	mu  sync.Mutex
	out io.Writer
}

// NewLink returns a link that calls end when it is closed.
func NewLink(in io.Reader, out io.Writer, end func()) *Link {
	return &Link{in: bufio.NewReaderSize(in, 64<<10), out: out, close: sync.OnceFunc(end)}
}

// Read implements sdk.Connection.
func (l *Link) Read(context.Context) (jsonrpc.Message, error) {
	for {
		if len(l.batch) > 0 {
			m := l.batch[0]
			l.batch = l.batch[1:]
			return m, nil
		}
		line, err := l.in.ReadSlice('\n')
		var long []byte
		for errors.Is(err, bufio.ErrBufferFull) {
			if long = append(long, line...); len(long) > MaxFrame {
				return nil, fmt.Errorf("it sent a message larger than the limit of %s", document.ByteCount(MaxFrame))
			}
			line, err = l.in.ReadSlice('\n')
		}
		if long != nil {
			line = append(long, line...)
		}
		if m := decode(line); m != nil {
			return m, nil
		} else if l.batch = decodeBatch(line); l.batch != nil {
			continue
		} else if err != nil {
			return nil, err
		}
		if l.Serves && len(bytes.TrimSpace(line)) > 0 {
			l.refuse(line)
		}
	}
}

func (l *Link) refuse(line []byte) {
	var frame struct {
		ID jsontext.Value `json:"id"`
	}
	_ = json.Unmarshal(line, &frame, Lenient) // the id may come before the fault
	if kind := frame.ID.Kind(); kind != '"' && kind != '0' {
		frame.ID = jsontext.Value("null")
	}
	code, message := jsonrpc.CodeInvalidRequest, "this is no JSON-RPC message"
	if !jsontext.Value(line).IsValid(Lenient) {
		code, message = jsonrpc.CodeParseError, "this is not JSON, or is nested too deeply"
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	_, _ = fmt.Fprintf(l.out, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%q}}`+"\n", frame.ID, code, message) // the next read tells if the peer is gone
}

func decode(line []byte) jsonrpc.Message {
	var frame struct {
		Version string         `json:"jsonrpc"`
		ID      any            `json:"id"`
		Method  string         `json:"method"`
		Params  jsontext.Value `json:"params"`
		Result  jsontext.Value `json:"result"`
		Error   *struct {
			Code    int64          `json:"code"`
			Message string         `json:"message"`
			Data    jsontext.Value `json:"data"`
		} `json:"error"`
	}
	if json.Unmarshal(line, &frame, Lenient) != nil || frame.Version != "2.0" {
		return nil
	}
	switch id, err := jsonrpc.MakeID(frame.ID); {
	case err != nil || frame.Method == "" && !id.IsValid():
		return nil
	case frame.Method != "":
		return &jsonrpc.Request{ID: id, Method: frame.Method, Params: []byte(frame.Params)}
	case frame.Error != nil:
		return &jsonrpc.Response{ID: id, Error: &jsonrpc.Error{Code: frame.Error.Code, Message: frame.Error.Message, Data: []byte(frame.Error.Data)}}
	default:
		return &jsonrpc.Response{ID: id, Result: []byte(frame.Result)}
	}
}

// decodeBatch returns the messages of a batch, which the revision 2025-03-26 has, or nil. Each is answered on its own.
func decodeBatch(line []byte) (batch []jsonrpc.Message) {
	const most = 1024
	in := jsontext.NewDecoder(bytes.NewBuffer(line), Lenient)
	if opening, err := in.ReadToken(); err != nil || opening.Kind() != '[' {
		return nil
	}
	for in.PeekKind() != ']' {
		part, _ := in.ReadValue() // after an error it is no message
		m := decode(part)
		if m == nil || len(batch) == most {
			return nil
		}
		batch = append(batch, m)
	}
	return batch
}

// Write implements sdk.Connection.
func (l *Link) Write(_ context.Context, m jsonrpc.Message) error {
	var key string
	var payload []byte
	switch bare := m.(type) {
	case *jsonrpc.Request:
		key, payload, m = `,"params":`, bare.Params, &jsonrpc.Request{ID: bare.ID, Method: bare.Method}
	case *jsonrpc.Response:
		key, payload, m = `,"result":`, bare.Result, &jsonrpc.Response{ID: bare.ID, Error: bare.Error}
	}
	line, err := jsonrpc.EncodeMessage(m)
	if err != nil {
		return err
	}
	if len(payload) > 0 {
		// What came over HTTP may span lines. Outside a string, where alone it can stand, a line end is white space.
		if bytes.ContainsAny(payload, "\r\n") {
			payload = bytes.ReplaceAll(bytes.ReplaceAll(payload, []byte("\n"), []byte(" ")), []byte("\r"), nil)
		}
		line = bytes.Join([][]byte{line[:len(line)-1], []byte(key), payload, []byte("}\n")}, nil)
	} else {
		line = append(line, '\n')
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if pipe, ok := l.out.(*os.File); ok {
		_ = pipe.SetWriteDeadline(time.Now().Add(30 * time.Second)) // against a peer that has stopped reading; not every file has one
	}
	_, err = l.out.Write(line)
	return err
}

// Close implements sdk.Connection.
func (l *Link) Close() error {
	l.close()
	return nil
}

// SessionID implements sdk.Connection.
func (*Link) SessionID() string { return "" }
