package main

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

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
