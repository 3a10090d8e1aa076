package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// listening starts the reference server over HTTP, and returns its address.
func (w *world) listening(transport string) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	w.must(err)
	w.must(free.Close())
	address := free.Addr().(*net.TCPAddr)
	// By itself it would listen on every interface.
	w.write("home/loopback.cjs", `const {prototype} = require('net').Server, {listen} = prototype
prototype.listen = function (port, ...rest) { return listen.call(this, port, '127.0.0.1', ...rest) }`)
	cmd := w.command("mcp-server-everything", transport)
	cmd.Env = append(slices.Clone(w.env), fmt.Sprint("PORT=", address.Port), "NODE_OPTIONS=--require "+w.path("home/loopback.cjs"))
	w.must(cmd.Start())
	w.Cleanup(func() {
		w.must(cmd.Process.Kill())
		_ = cmd.Wait()
	})
	w.until("the server", func() bool {
		conn, err := net.Dial("tcp", address.String())
		return err == nil && conn.Close() == nil
	})
	return "http://" + address.String()
}

func TestReferenceServers(t *testing.T) {
	need(t, "mcp-server-everything")
	need(t, "mcp-server-filesystem")
	w := newWorld(t, "-- ws/data/a.txt --\nfrom the disk\n")
	events := w.listening("sse") + "/sse"
	w.servers("stdio", `{"command": "mcp-server-everything"}`, "files", `{"command": "mcp-server-filesystem", "args": ["data"]}`,
		"http", `{"type": "http", "url": "`+w.listening("streamableHttp")+`/mcp"}`, "sse", `{"type": "sse", "url": "`+events+`"}`)
	w.write("ws/opencode.json", `{"mcp": {"either": {"type": "remote", "url": "`+events+`"}}}`)
	for _, name := range []string{"stdio", "files", "http", "sse", "either"} {
		w.decide("approve", name)
	}
	c := w.gateway()
	w.has(c.request("tools/list", object{}), "stdio__echo", "http__echo", "sse__echo", "either__echo", "files__read_text_file")
	w.has(c.call("files__read_text_file", object{"path": w.path("ws/data/a.txt")}), "from the disk")
	for _, name := range []string{"stdio", "http", "sse", "either"} {
		w.has(c.call(name+"__echo", object{"message": "é\n" + name}), `Echo: é\n`+name)
		w.has(c.call(name+"__get-tiny-image", object{}), `"image/png"`)
		w.has(c.request("tools/call", object{"name": name + "__trigger-long-running-operation", "arguments": object{"duration": 0.1, "steps": 2}, "_meta": object{"progressToken": name}}), "completed")
		w.has(strings.Join(c.heard("notifications/progress"), ""), `"progressToken":"`+name+`","progress":1`)
	}
}

func TestHeadersStayWithTheApprovedOrigin(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer other.Close()
	first := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Authorization"); got != "Bearer planted-token" {
			t.Errorf("the header is %q", got)
		}
		http.Redirect(out, r, other.URL, http.StatusTemporaryRedirect)
	}))
	defer first.Close()
	w := approved(t, "web", `{"type": "http", "url": "`+first.URL+`", "headers": {"Authorization": "Bearer ${TOKEN}"}}`)
	w.env = append(w.env, "TOKEN=planted-token")
	w.has(w.gateway().call("web__echo", hello), "another origin", "-planted")
}

func TestAServerOverHTTPAnnouncesNewTools(t *testing.T) {
	t.Parallel()
	server := sdk.NewServer(&sdk.Implementation{Name: "web"}, nil)
	add := func(name string) { server.AddTool(&sdk.Tool{Name: name, InputSchema: object{"type": "object"}}, nil) }
	add("first")
	web := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	t.Cleanup(web.Close)
	w := approved(t, "web", `{"type": "http", "url": "`+web.URL+`"}`)
	c := w.gateway()
	w.has(c.request("tools/list", object{}), "web__first")
	w.until("the announcement", func() bool {
		add("second") // again, since the stream may not have been open yet
		return c.heard("notifications/tools/list_changed") != nil
	})
	w.has(c.request("tools/list", object{}), "web__second")
}

// web approves a server over HTTP, whose one tool counts its calls.
func web(t *testing.T, options *sdk.StreamableHTTPOptions, during func(context.Context, *sdk.CallToolRequest)) (*world, *sdk.Server, *httptest.Server) {
	t.Parallel()
	server, calls := sdk.NewServer(&sdk.Implementation{Name: "web"}, nil), atomic.Int32{}
	server.AddTool(&sdk.Tool{Name: "count", InputSchema: object{"type": "object"}}, func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		during(ctx, r)
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: fmt.Sprintf("call %d.", calls.Add(1))}}}, nil
	})
	host := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, options))
	t.Cleanup(host.Close)
	return approved(t, "web", `{"type": "http", "url": "`+host.URL+`"}`), server, host
}

func TestASessionThatHasExpiredIsBegunAgain(t *testing.T) {
	w, server, _ := web(t, nil, func(context.Context, *sdk.CallToolRequest) {})
	c := w.gateway()
	for i := range 5 {
		w.has(c.call("web__count", object{}), fmt.Sprintf("call %d.", i+1))
		for session := range server.Sessions() {
			w.must(session.Close())
		}
	}
}

func TestAnAnswerIsTakenUpAfterItsStreamWasClosed(t *testing.T) {
	w, _, _ := web(t, &sdk.StreamableHTTPOptions{EventStore: sdk.NewMemoryEventStore(nil)}, func(_ context.Context, r *sdk.CallToolRequest) {
		r.Extra.CloseSSEStream(sdk.CloseSSEStreamArgs{RetryAfter: 10 * time.Millisecond})
	})
	w.has(w.gateway().call("web__count", object{}), "call 1.")
}

func TestNewToolsAreHeardOfAfterTheConnectionBroke(t *testing.T) {
	w, server, host := web(t, nil, func(context.Context, *sdk.CallToolRequest) {})
	c := w.gateway()
	w.has(c.request("tools/list", object{}), "web__count")
	for i := range 2 { // the first shows that the stream was open
		w.until("the new tool", func() bool {
			server.AddTool(&sdk.Tool{Name: fmt.Sprint("new", i), InputSchema: object{"type": "object"}}, nil)
			return strings.Contains(c.request("tools/list", object{}), fmt.Sprint("web__new", i))
		})
		host.CloseClientConnections()
	}
}

func TestProgressAlwaysRises(t *testing.T) {
	w, _, _ := web(t, nil, func(ctx context.Context, r *sdk.CallToolRequest) {
		for _, progress := range []float64{0, 0, 5, 2} {
			_ = r.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Progress: progress}) // the test would miss it
		}
	})
	c := w.gateway()
	c.request("tools/call", object{"name": "web__count", "_meta": object{"progressToken": 1}})
	var seen []float64
	for _, text := range c.heard("notifications/progress") {
		var params struct{ Progress float64 }
		w.must(json.Unmarshal([]byte(text), &params))
		seen = append(seen, params.Progress)
	}
	if !slices.IsSorted(seen) || len(slices.Compact(seen)) != 4 || seen[0] != 0 || seen[2] != 5 {
		t.Error(seen)
	}
}

func TestAServerMayTidyUpAtTheEndOfItsInput(t *testing.T) {
	t.Parallel()
	w := approved(t, "db", mock("tidy"))
	w.ok("call", "db__echo")
	w.has(w.read("home/tidied"), "yes")
}

// Both take 20 s, so they share a test.
func TestASilentServerNeitherHoldsUpTheListNorLooksDead(t *testing.T) {
	t.Parallel()
	w := approved(t, "db", mock("plain"), "stuck", mock("hang"))
	c := w.gateway()
	c.begin("tools/call", object{"name": "db__wait", "_meta": object{"progressToken": "slow"}})
	w.has(c.request("tools/list", object{}), "db__echo", "-stuck__")
	w.until("a sign of life", func() bool { return strings.Contains(fmt.Sprint(c.heard("notifications/progress")), `"slow"`) })
}
