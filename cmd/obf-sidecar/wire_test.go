package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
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

func TestAnEditorGetsOnlyWhatItCanTake(t *testing.T) {
	t.Parallel()
	w := newWorld(t, oneServer+"-- ws/.claude/command/a.md --\nGo.\n")
	for operation, moves := range map[string]bool{"create": false, "rename": true} {
		e := w.spawn()
		e.call("initialize", object{"rootUri": uriOf(w.ws), "capabilities": object{"textDocument": object{"hover": object{"contentFormat": []string{"plaintext"}}},
			"workspace": object{"workspaceEdit": object{"documentChanges": true, "resourceOperations": []string{operation}}}}}, nil)
		e.open("ws/.mcp.json")
		var hover struct{ Contents struct{ Kind, Value string } }
		e.at("hover", "ws/.mcp.json", e.find("ws/.mcp.json", "db").Start, &hover)
		w.has(hover.Contents.Kind+" "+hover.Contents.Value, "plaintext", "Claude Code: loads.", "-**")
		e.open("ws/.claude/command/a.md")
		if all := fmt.Sprint(e.actions("ws/.claude/command/a.md", span{})); strings.Contains(all, "Rename the folder") != moves {
			t.Errorf("with %s: %s", operation, all)
		}
	}
}

func TestAnEditorThatSendsTheByteOrderMarkCountsIt(t *testing.T) {
	t.Parallel()
	const name, text = "ws/.mcp.json", "\uFEFF" + `{"mcpServers": {},}`
	w := newWorld(t, "-- "+name+" --\n"+text)
	e := w.editor()
	e.notify("textDocument/didOpen", object{"textDocument": object{"uri": uriOf(w.path(name)), "version": 1, "text": text}})
	comma := span{position{0, 18}, position{0, 19}}
	e.await("the comma's place", func() bool {
		return slices.ContainsFunc(e.diagnostics[w.path(name)], func(d diagnostic) bool { return d.Range == comma })
	})
	e.notify("textDocument/didChange", object{"textDocument": e.document(name), "contentChanges": []object{{"range": comma, "text": ""}}})
	e.awaitNo(name, "syntax-error")
}

func TestAFileStaysOpenUnderItsOtherName(t *testing.T) {
	t.Parallel()
	w := newWorld(t, oneServer)
	w.must(os.Symlink(".mcp.json", w.path("ws/link.json")))
	e := w.editor()
	e.open("ws/link.json")
	e.open("ws/.mcp.json")
	e.edit("ws/.mcp.json", "{", "{,")
	e.awaitCode("ws/.mcp.json", "syntax-error")
	e.notify("textDocument/didClose", object{"textDocument": e.document("ws/link.json")})
	var lenses []object
	e.call("textDocument/codeLens", object{"textDocument": e.document("ws/.mcp.json")}, &lenses)
	w.has(fmt.Sprint(lenses), "Dropped by Claude Code")
}

func TestTheGatewayTakesABatchAndNoCursor(t *testing.T) {
	t.Parallel()
	w := newWorld(t, oneServer)
	g := w.gateway()
	for _, method := range []string{"tools/list", "prompts/list"} {
		if r := g.reply(g.begin(method, object{"cursor": "2"})); r.Error == nil || r.Error.Code != -32602 {
			t.Errorf("%s gets %s %+v", method, r.Result, r.Error)
		}
	}
	_, err := fmt.Fprintln(g.stdin, `[{"jsonrpc": "2.0", "id": 71, "method": "ping"}, {"jsonrpc": "2.0", "id": 72, "method": "tools/list"}]`)
	w.must(err)
	if one, two := <-g.replies, <-g.replies; one.Error != nil || two.Error != nil || !strings.Contains(string(one.Result)+string(two.Result), "tools") {
		t.Errorf("%+v, %+v", one, two)
	}
}
