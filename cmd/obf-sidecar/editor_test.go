package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/textproto"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf16"
)

// An editor is a plain LSP client of the real binary. It shares no code with the server.
type editor struct {
	*world
	process *exec.Cmd
	stdin   io.WriteCloser
	writing sync.Mutex

	mu          sync.Mutex
	changed     chan struct{} // closed and replaced at each message
	next        int
	replies     map[int]*message
	diagnostics map[string][]diagnostic // by path
	history     map[string][][]diagnostic
	statuses    []status
	messages    []string
	shown       []string // the paths of showDocument
	activity    string
	changes     int
	answer      func() string // picks the action of a prompt; with "" it fails, as in Helix
	texts       map[string]string
}

type message struct {
	ID     *int            `json:"id,omitempty"`
	Method string          `json:"method,omitempty"`
	Params json.RawMessage `json:"params,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  *struct {
		Code    int
		Message string
		Data    struct {
			Code, Stage, CorrelationID string
			RecoveryActions            []string
		}
	} `json:"error,omitempty"`
}

type position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

type span struct {
	Start position `json:"start"`
	End   position `json:"end"`
}

type diagnostic struct {
	Range              span
	Severity           int
	Code, Message      string
	Tags               []int
	RelatedInformation []struct{ Location struct{ URI string } }
}

type status struct {
	State              string
	Problems           []string
	Revision           int
	SafeMode, ReadOnly bool
	Counts             *struct {
		Errors, NeedsApproval, Conflicts int
		States                           map[string]int
	}
}

type textEdit struct {
	Range   span
	NewText string
}

type invocation struct {
	Title     string           `json:"title"`
	Command   string           `json:"command"`
	Arguments []map[string]any `json:"arguments"`
}

type action struct {
	Title       string
	Diagnostics []diagnostic
	Command     invocation
	Disabled    struct{ Reason string }
	Edit        *struct {
		Changes         map[string][]textEdit
		DocumentChanges []struct {
			Kind, URI, OldURI, NewURI string
			TextDocument              struct{ URI string }
			Edits                     []textEdit
		}
	}
}

type object = map[string]any

func uriOf(path string) string {
	return (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String()
}

func pathOf(uri string) string {
	u, err := url.Parse(uri)
	if err != nil {
		return uri
	}
	return u.Path
}

// spawn starts a server, and says nothing to it.
func (w *world) spawn(flags ...string) *editor {
	return w.attach(w.command(binary, append([]string{"serve"}, flags...)...))
}

func (w *world) attach(server *exec.Cmd) *editor {
	e := &editor{world: w, process: server, changed: make(chan struct{}),
		replies: map[int]*message{}, diagnostics: map[string][]diagnostic{}, history: map[string][][]diagnostic{}, texts: map[string]string{}}
	if server.Path == binary {
		server.Stderr = cmp.Or(w.stderr, os.Stderr)
	}
	var err error
	e.stdin, err = e.process.StdinPipe()
	w.must(err)
	stdout, err := e.process.StdoutPipe()
	w.must(err)
	w.must(e.process.Start())
	go e.listen(bufio.NewReader(stdout))
	w.Cleanup(e.quit)
	return e
}

// quit ends the server by closing its input, as an editor that dies does.
func (e *editor) quit() {
	if e.process.ProcessState == nil {
		e.must(e.stdin.Close())
		e.must(e.process.Wait())
	}
}

func (w *world) editor(flags ...string) *editor {
	e := w.spawn(flags...)
	e.initialize(uriOf(w.cwd))
	e.await("the first scan", func() bool { return e.status().State == "ready" })
	return e
}

func (e *editor) initialize(folder string) {
	e.call("initialize", object{"capabilities": object{"textDocument": object{"codeAction": object{"disabledSupport": true}}}, "workspaceFolders": []object{{"uri": folder, "name": "ws"}}}, nil)
	e.notify("initialized", object{})
}

func (e *editor) listen(in *bufio.Reader) {
	for {
		header, err := textproto.NewReader(in).ReadMIMEHeader()
		length, _ := strconv.Atoi(header.Get("Content-Length"))
		body, m := make([]byte, length), &message{}
		if _, cut := io.ReadFull(in, body); err != nil || cut != nil || json.Unmarshal(body, m) != nil {
			return
		}
		var params struct {
			URI, Message string
			Diagnostics  []diagnostic
			status
		}
		_ = json.Unmarshal(m.Params, &params) // each method has only some of these
		e.mu.Lock()
		switch m.Method {
		case "":
			e.replies[*cmp.Or(m.ID, new(-1))] = m
		case "textDocument/publishDiagnostics":
			e.diagnostics[pathOf(params.URI)] = params.Diagnostics
			e.history[pathOf(params.URI)] = append(e.history[pathOf(params.URI)], params.Diagnostics)
		case "obf/status":
			e.statuses = append(e.statuses, params.status)
		case "obf/changed":
			e.changes++
		case "obf/activity":
			e.activity += string(m.Params)
		case "window/showMessage":
			e.messages = append(e.messages, params.Message)
		case "window/showMessageRequest":
			reply := object{"id": *m.ID, "error": object{"code": -32601, "message": "no prompts"}}
			if title := e.answer(); title != "" {
				reply = object{"id": *m.ID, "result": object{"title": title}}
			}
			go e.send(reply)
		case "window/showDocument":
			e.shown = append(e.shown, pathOf(params.URI))
			go e.send(object{"id": *m.ID, "result": object{"success": true}})
		}
		close(e.changed)
		e.changed = make(chan struct{})
		e.mu.Unlock()
	}
}

func (e *editor) send(m object) {
	m["jsonrpc"] = "2.0"
	body, _ := json.Marshal(m) // plain data
	e.writing.Lock()
	defer e.writing.Unlock()
	_, _ = fmt.Fprintf(e.stdin, "Content-Length: %d\r\n\r\n%s", len(body), body) // a dead server shows as a wait that ends
}

func (e *editor) notify(method string, params any) {
	e.send(object{"method": method, "params": params})
}

// await waits until a condition holds. The condition runs under the editor's lock.
func (e *editor) await(what string, holds func() bool) {
	e.Helper()
	giveUp := time.NewTimer(15 * time.Second)
	defer giveUp.Stop()
	for {
		e.mu.Lock()
		ok, changed := holds(), e.changed
		e.mu.Unlock()
		if ok {
			return
		}
		select {
		case <-changed:
		case <-giveUp.C:
			e.mu.Lock()
			state := fmt.Sprintf("diagnostics: %+v\nstatus: %+v %+v\nmessages: %q", e.diagnostics, e.status(), e.status().Counts, e.messages)
			e.mu.Unlock()
			e.Fatalf("still waiting for %s\n%s", what, state)
		}
	}
}

// now runs a function under the editor's lock.
func (e *editor) now(look func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	look()
}

func (e *editor) status() status {
	if len(e.statuses) == 0 {
		return status{}
	}
	return e.statuses[len(e.statuses)-1]
}

func (e *editor) awaitState(state string, n int) {
	e.Helper()
	e.await(fmt.Sprint(n, " ", state), func() bool { return e.status().Counts != nil && e.status().Counts.States[state] == n })
}

func (e *editor) request(method string, params any) (reply *message) {
	e.Helper()
	var id int
	e.now(func() { e.next++; id = e.next })
	e.send(object{"id": id, "method": method, "params": params})
	e.await("the answer to "+method, func() bool { reply = e.replies[id]; return reply != nil })
	return reply
}

func (e *editor) call(method string, params, result any) {
	e.Helper()
	reply := e.request(method, params)
	if reply.Error != nil {
		e.Fatalf("%s: %+v", method, reply.Error)
	}
	if result != nil {
		e.must(json.Unmarshal(reply.Result, result))
	}
}

// execute returns the code of the refusal, or "".
func (e *editor) execute(c invocation) string {
	e.Helper()
	reply := e.request("workspace/executeCommand", c)
	if reply.Error == nil {
		return ""
	}
	if reply.Error.Data.CorrelationID == "" || reply.Error.Data.Stage == "" {
		e.Errorf("an untyped error: %+v", reply.Error)
	}
	return reply.Error.Data.Code
}

func (e *editor) do(c invocation) {
	e.Helper()
	if code := e.execute(c); code != "" {
		e.Fatalf("%s is refused: %s", c.Command, code)
	}
}

func (e *editor) document(name string) object { return object{"uri": uriOf(e.path(name))} }

// open shows a file as editors do, without its BOM.
func (e *editor) open(name string) {
	data, _ := os.ReadFile(e.path(name)) // it may be new
	e.texts[name] = strings.TrimPrefix(string(data), "\uFEFF")
	e.notify("textDocument/didOpen", object{"textDocument": object{"uri": uriOf(e.path(name)), "languageId": "", "version": 1, "text": e.texts[name]}})
}

// find returns where text first stands in an open file.
func (e *editor) find(name, text string) span {
	e.Helper()
	i := strings.Index(e.texts[name], text)
	if i < 0 {
		e.Fatalf("%s does not have %q", name, text)
	}
	at := func(offset int) position {
		before := e.texts[name][:offset]
		return position{strings.Count(before, "\n"), len(utf16.Encode([]rune(before[strings.LastIndexByte(before, '\n')+1:])))}
	}
	return span{at(i), at(i + len(text))}
}

// edit types over the first old text, and does not save.
func (e *editor) edit(name, old, with string) {
	e.Helper()
	change := object{"range": e.find(name, old), "text": with}
	e.texts[name] = strings.Replace(e.texts[name], old, with, 1)
	e.notify("textDocument/didChange", object{"textDocument": object{"uri": uriOf(e.path(name)), "version": 2}, "contentChanges": []object{change}})
}

func (e *editor) save(name string) {
	e.write(name, e.texts[name])
	e.notify("textDocument/didSave", object{"textDocument": e.document(name)})
}

func (e *editor) awaitCode(name, code string) (found diagnostic) {
	e.Helper()
	e.await(code+" in "+name, func() bool {
		i := slices.IndexFunc(e.diagnostics[e.path(name)], func(d diagnostic) bool { return d.Code == code })
		if i >= 0 {
			found = e.diagnostics[e.path(name)][i]
		}
		return i >= 0
	})
	return found
}

func (e *editor) awaitNo(name, code string) {
	e.Helper()
	e.await("the end of "+code+" in "+name, func() bool {
		return !slices.ContainsFunc(e.diagnostics[e.path(name)], func(d diagnostic) bool { return d.Code == code })
	})
}

func (e *editor) actions(name string, at span) (all []action) {
	e.Helper()
	e.call("textDocument/codeAction", object{"textDocument": e.document(name), "range": at, "context": object{"diagnostics": []any{}}}, &all)
	return all
}

// action returns the one at a text whose title starts so.
func (e *editor) action(name, text, title string) action {
	e.Helper()
	all := e.actions(name, e.find(name, text))
	i := slices.IndexFunc(all, func(a action) bool { return strings.HasPrefix(a.Title, title) })
	if i < 0 {
		e.Fatalf("no action %q in %+v", title, all)
	}
	return all[i]
}

func (e *editor) at(method, name string, p position, result any) {
	e.Helper()
	e.call("textDocument/"+method, object{"textDocument": e.document(name), "position": p}, result)
}

// apply carries out the edit of an action on the disk.
func (e *editor) apply(a action) {
	e.Helper()
	if a.Edit == nil {
		e.Fatalf("%q has no edit: %s", a.Title, a.Disabled.Reason)
	}
	for uri, edits := range a.Edit.Changes {
		e.splice(pathOf(uri), edits)
	}
	for _, change := range a.Edit.DocumentChanges {
		switch change.Kind {
		case "create":
			e.must(os.MkdirAll(filepath.Dir(pathOf(change.URI)), 0o755))
			f, err := os.OpenFile(pathOf(change.URI), os.O_CREATE, 0o644)
			e.must(err)
			e.must(f.Close())
		case "rename":
			e.must(os.MkdirAll(filepath.Dir(pathOf(change.NewURI)), 0o755))
			e.must(os.Rename(pathOf(change.OldURI), pathOf(change.NewURI)))
		default:
			e.splice(pathOf(change.TextDocument.URI), change.Edits)
		}
	}
}

func (e *editor) splice(path string, edits []textEdit) {
	e.Helper()
	data, err := os.ReadFile(path)
	e.must(err)
	text, bom := strings.CutPrefix(string(data), "\uFEFF")
	lines := strings.SplitAfter(text, "\n")
	offset := func(p position) int {
		return len(strings.Join(lines[:p.Line], "")) + len(string(utf16.Decode(utf16.Encode([]rune(lines[p.Line]))[:p.Character])))
	}
	slices.SortStableFunc(edits, func(a, b textEdit) int { return offset(a.Range.Start) - offset(b.Range.Start) })
	out, done := "", 0
	if bom {
		out = "\uFEFF"
	}
	for _, edit := range edits {
		if offset(edit.Range.Start) < done {
			e.Fatalf("edits overlap: %+v", edits)
		}
		out, done = out+text[done:offset(edit.Range.Start)]+edit.NewText, offset(edit.Range.End)
	}
	e.must(os.WriteFile(path, []byte(out+text[done:]), 0o644))
}
