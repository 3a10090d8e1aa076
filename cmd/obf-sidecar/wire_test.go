package main

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
)

// malformed are messages with the JSON-RPC error that each is owed.
var malformed = map[string]int{
	`{`: -32700, "\xff\xfe": -32700, strings.Repeat("[", 1<<20): -32700,
	`null`: -32600, `{}`: -32600, `[]`: -32600, `{"id": 7, "method": "ping"}`: -32600, `{"jsonrpc": "2.0", "id": {}, "method": "ping"}`: -32600,
	`{"jsonrpc": "2.0", "id": 7, "method": "nothing"}`: -32601,
}

func TestAMalformedMessageCostsOnlyItself(t *testing.T) {
	t.Parallel()
	w := newWorld(t, oneServer)
	e, g := w.editor(), w.gateway()
	for text, code := range malformed {
		e.now(func() { clear(e.replies) })
		_, err := fmt.Fprintf(e.stdin, "Content-Length: %d\r\n\r\n%s", len(text), text)
		w.must(err)
		e.await("an error", func() bool {
			reply := cmp.Or(e.replies[-1], e.replies[7])
			return reply != nil && reply.Error.Code == code
		})
		_, err = fmt.Fprintln(g.stdin, text)
		if w.must(err); (<-g.replies).Error.Code != code {
			t.Errorf("the gateway does not answer %.40q with %d", text, code)
		}
	}
	if reply := e.request("textDocument/hover", object{"position": "x"}); reply.Error == nil || reply.Error.Code != -32602 {
		t.Errorf("%+v", reply)
	}
	e.do(invocation{Command: "obf.status"})
	g.unknown("nothing")
}

func TestNoActionIsOfferedToASave(t *testing.T) {
	t.Parallel()
	w := newWorld(t, oneServer)
	e := w.editor()
	e.open("ws/.mcp.json")
	for trigger, want := range map[int]bool{1: true, 2: false} {
		var all []action
		e.call("textDocument/codeAction", object{"textDocument": e.document("ws/.mcp.json"), "range": e.find("ws/.mcp.json", `"db"`),
			"context": object{"diagnostics": []any{}, "only": []string{"quickfix", "source"}, "triggerKind": trigger}}, &all)
		if len(all) > 0 != want {
			t.Errorf("with the trigger %d: %+v", trigger, all)
		}
	}
}

// unknown calls a tool that must not exist, and returns the error.
func (c *client) unknown(tool string) string {
	c.Helper()
	r := c.reply(c.begin("tools/call", object{"name": tool}))
	if r.Error == nil || r.Error.Code != -32602 {
		c.Fatalf("%s gets %s %+v", tool, r.Result, r.Error)
	}
	return r.Error.Message
}
