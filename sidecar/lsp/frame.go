package lsp

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.lsp.dev/jsonrpc2"
)

// maxFrame bounds a message, since the library allocates whatever a header claims.
const maxFrame = 128 << 20

// frames passes messages through. It answers one that is malformed itself, since the
// library would end the connection there, and ends at one that is too large.
type frames struct {
	in    *bufio.Reader
	out   io.Writer // each Write must be atomic, as a file's is
	ended func(error)
	ready bytes.Buffer
}

func (f *frames) Read(p []byte) (int, error) {
	for f.ready.Len() == 0 {
		if err := f.next(); err != nil {
			f.ended(err)
			return 0, err
		}
	}
	return f.ready.Read(p)
}

func (f *frames) next() error {
	length, err := f.readHeader()
	if err != nil {
		return err
	}
	f.ready = bytes.Buffer{}
	start, _ := fmt.Fprintf(&f.ready, "Content-Length: %d\r\n\r\n", length)
	if _, err := io.CopyN(&f.ready, f.in, int64(length)); err != nil {
		return err
	}
	body := f.ready.Bytes()[start:]
	if _, err := jsonrpc2.DecodeMessage(body); err != nil {
		code, message := jsonrpc2.InvalidRequest, "this is no JSON-RPC message"
		if !jsontext.Value(body).IsValid() {
			code, message = jsonrpc2.ParseError, "this is not JSON"
		}
		f.ready.Reset()
		reply := fmt.Sprintf(`{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}`, code, message)
		_, err = fmt.Fprintf(f.out, "Content-Length: %d\r\n\r\n%s", len(reply), reply)
		return err
	}
	return nil
}

func (f *frames) readHeader() (int, error) {
	for length := -1; ; {
		line, err := f.in.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return 0, err
		}
		switch name, value, isField := strings.Cut(strings.TrimSpace(string(line)), ":"); {
		case name == "" && length >= 0:
			return length, nil
		case err != nil || !isField:
			return 0, errors.New("the input is not the Language Server Protocol")
		case strings.EqualFold(name, "Content-Length"):
			if length, err = strconv.Atoi(strings.TrimSpace(value)); err != nil || length < 0 || length > maxFrame {
				return 0, fmt.Errorf("a message's length must be a number up to the limit of %d MiB", maxFrame>>20)
			}
		}
	}
}
