package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"obf-sidecar/owners/process"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

// Name is what the sidecar calls itself over MCP. One that meets it at the other end refuses, so that no gateway starts a gateway.
const Name = "obf-sidecar"

// protocol is the newest revision that begins with initialize. With a newer one the SDK first asks a question that some servers never answer.
const protocol = "2025-11-25"

// The time limits of a server that sets none.
const (
	startTimeout = 30 * time.Second
	callTimeout  = 10 * time.Minute
)

// An upstream is one run of one server.
type upstream struct {
	route Route
	env   *place.Env
	ctx   context.Context // ends with it, and its cause says why
	end   context.CancelCauseFunc
	// relist is called when the server says that its tools have changed.
	relist func()

	child    *process.Child
	client   *http.Client // of Streamable HTTP
	secrets  []string
	protocol atomic.Value
	// hasTools is what it has declared. It is asked either way, since some forget to.
	hasTools bool
	tap      *Tap

	mu      sync.Mutex
	next    int
	pending map[string]*pending
}

type pending struct {
	reply    chan *jsonrpc.Response
	progress func(params jsontext.Value)
}

// connect starts the server and greets it.
func (u *upstream) connect() error {
	patience := cmp.Or(u.route.Def.StartTimeout, startTimeout)
	timer := time.AfterFunc(patience, func() { u.end(fmt.Errorf("it did not answer within %v", patience)) })
	defer timer.Stop()
	err := u.greet(u.route.Def.Transport)
	if err != nil && u.route.Def.Transport == asset.HTTPOrSSE && u.ctx.Err() == nil {
		err = u.greet(asset.SSE)
	}
	return err
}

func (u *upstream) greet(transport asset.Transport) error {
	conn, err := u.dial(transport)
	if err != nil {
		return err
	}
	var greeted atomic.Bool
	u.tap = &Tap{Connection: conn, Take: u.take, Ended: func(err error) {
		if greeted.Load() || transport == asset.Stdio {
			u.end(err)
		}
	}}
	client := sdk.NewClient(&sdk.Implementation{Name: Name, Version: "1"}, &sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}})
	session, err := client.Connect(u.ctx, u.tap, &sdk.ClientSessionOptions{ProtocolVersion: protocol})
	if err != nil {
		return err
	}
	greeted.Store(true)
	context.AfterFunc(u.ctx, func() { _ = session.Close() }) // it may have ended by itself
	if info := session.InitializeResult().ServerInfo; info != nil && info.Name == Name {
		return errors.New("it is a gateway itself")
	}
	u.hasTools = session.InitializeResult().Capabilities != nil && session.InitializeResult().Capabilities.Tools != nil
	u.protocol.Store(session.InitializeResult().ProtocolVersion)
	if transport != asset.Stdio && transport != asset.SSE {
		go u.listen()
	}
	return nil
}

// take runs on the read loop, so that progress is passed on before the result that follows it.
func (u *upstream) take(m jsonrpc.Message) bool {
	waiting := func(id any) *pending {
		name, _ := id.(string)
		u.mu.Lock()
		defer u.mu.Unlock()
		return u.pending[name]
	}
	if r, ok := m.(*jsonrpc.Response); ok {
		if p := waiting(r.ID.Raw()); p != nil && len(p.reply) == 0 {
			p.reply <- r
		}
		_, ours := r.ID.Raw().(string)
		if !ours && r.Error != nil && u.child != nil {
			u.end(fmt.Errorf("it refuses the handshake: %w", r.Error)) // the SDK asks nothing else
		}
		return ours
	}
	switch r := m.(*jsonrpc.Request); {
	case r.IsCall() && r.Method == "ping":
		go u.tap.Write(u.ctx, &jsonrpc.Response{ID: r.ID, Result: Object()}) //nolint:errcheck // the server is gone then
	case r.IsCall():
		go u.tap.Write(u.ctx, &jsonrpc.Response{ID: r.ID, Error: &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "the gateway passes on only tools"}}) //nolint:errcheck // the server is gone then
	case r.Method == "notifications/tools/list_changed":
		go u.relist()
	case r.Method == "notifications/progress":
		var params struct {
			Token any `json:"progressToken"`
		}
		if json.Unmarshal(r.Params, &params, Lenient) == nil {
			if p := waiting(params.Token); p != nil && p.progress != nil {
				p.progress(jsontext.Value(r.Params))
			}
		}
	}
	return true
}

var errExpired = errors.New("it has ended the session")

// request sends what params makes of the request's id, and returns the result as it came.
func (u *upstream) request(ctx context.Context, patience time.Duration, method string, params func(id string) []byte, progress func(jsontext.Value)) ([]byte, error) {
	p := &pending{make(chan *jsonrpc.Response, 1), progress}
	u.mu.Lock()
	u.next++
	name := "obf-" + strconv.Itoa(u.next)
	u.pending[name] = p
	u.mu.Unlock()
	defer func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		delete(u.pending, name)
	}()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	defer context.AfterFunc(u.ctx, cancel)()
	id, _ := jsonrpc.MakeID(name) // any string is one
	err := u.tap.Write(ctx, &jsonrpc.Request{ID: id, Method: method, Params: params(document.Quote(name))})
	if err == nil {
		select {
		case r := <-p.reply:
			return r.Result, r.Error
		case <-ctx.Done():
		}
	}
	switch {
	case len(p.reply) > 0: // a server may answer, and exit at once
		r := <-p.reply
		return r.Result, r.Error
	case errors.Is(err, sdk.ErrSessionMissing):
		u.end(err)
		return nil, errExpired
	case u.ctx.Err() != nil || ctx.Err() == nil:
		return nil, u.failure(err)
	}
	go u.tap.Write(u.ctx, &jsonrpc.Request{Method: "notifications/cancelled", Params: Object("requestId", document.Quote(name))}) //nolint:errcheck // the server is gone then
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil, fmt.Errorf("it did not answer within %v", patience)
	}
	return nil, ctx.Err()
}

// failure words why the server has not answered, with nothing private in it.
func (u *upstream) failure(err error) error {
	cause := cmp.Or(context.Cause(u.ctx), err)
	text, tail := cause.Error(), ""
	if u.child != nil {
		select {
		case <-u.child.Done:
		case <-time.After(100 * time.Millisecond): // its output closes just before it exits
		}
		select {
		case <-u.child.Done:
			if !strings.HasPrefix(text, "it ") {
				text = "it ended with " + u.child.Exit()
			}
		default:
		}
		tail = strings.Join(strings.Fields(u.mask(u.child.Stderr())), " ")
	}
	if runes := []rune(tail); len(runes) > 400 {
		tail = "…" + string(runes[len(runes)-400:])
	}
	if text = redact.Shorten(u.mask(text), 300); tail != "" {
		text += ". Its last words: " + tail
	}
	return errors.New(redact.Inert(text))
}

func (u *upstream) mask(text string) string {
	for _, secret := range slices.SortedFunc(slices.Values(u.secrets), func(a, b string) int { return len(b) - len(a) }) {
		if len(secret) >= 6 {
			text = strings.ReplaceAll(text, secret, redact.Mask)
		}
	}
	return strings.ReplaceAll(redact.Secrets(text), u.env.Home, "~")
}

// maxTools bounds the catalog of one server.
const maxTools = 4096

// tools returns the server's tools, each as the server spelt it.
func (u *upstream) tools() ([]Tool, error) {
	patience := cmp.Or(u.route.Def.CatalogTimeout, u.route.Def.StartTimeout, startTimeout)
	ctx, cancel := context.WithTimeout(u.ctx, patience) // for all pages together
	defer cancel()
	tools, cursor := []Tool{}, ""
	for range maxTools {
		result, err := u.request(ctx, patience, "tools/list", func(string) []byte { return Object("cursor", cursor) }, nil)
		if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && (refusal.Code == jsonrpc.CodeMethodNotFound || !u.hasTools) {
			return tools, nil
		} else if ok {
			return nil, u.failure(fmt.Errorf("it refuses to list its tools: %w", err))
		} else if err != nil {
			return nil, err
		}
		var page struct {
			Tools []Tool `json:"tools"`
			Next  string `json:"nextCursor"`
		}
		if json.Unmarshal(result, &page, Lenient) != nil {
			return nil, errors.New("its list of tools is malformed")
		}
		if tools = append(tools, page.Tools...); len(tools) > maxTools {
			break
		} else if page.Next == "" {
			return tools, nil
		}
		cursor = document.Quote(page.Next)
	}
	return nil, fmt.Errorf("it has more than the limit of %d tools", maxTools)
}
