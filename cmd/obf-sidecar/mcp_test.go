package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A client speaks MCP in plain lines, so that a test sees the very bytes.
type client struct {
	*world
	process  *exec.Cmd
	stdin    io.WriteCloser
	replies  chan reply
	next     int
	greeting string

	mu   sync.Mutex
	told []reply // notifications
	// answer is the result for a request from the other side.
	answer object
}

type reply struct {
	ID             any
	Method         string
	Params, Result json.RawMessage
	Error          *struct {
		Code    int
		Message string
	}
}

func (w *world) gateway(flags ...string) *client {
	w.Helper()
	return w.dial(binary, append([]string{"gateway"}, flags...)...)
}

func (w *world) dial(program string, args ...string) *client {
	w.Helper()
	c := &client{world: w, process: w.command(program, args...), replies: make(chan reply, 64)}
	var err error
	c.stdin, err = c.process.StdinPipe()
	w.must(err)
	stdout, err := c.process.StdoutPipe()
	w.must(err)
	if program == binary {
		c.process.Stderr = cmp.Or(w.stderr, os.Stderr)
	}
	w.must(c.process.Start())
	w.Cleanup(c.quit)
	go c.listen(bufio.NewReaderSize(stdout, 1<<16))
	c.greeting = c.request("initialize", object{"protocolVersion": "2025-06-18", "capabilities": object{"elicitation": object{}}, "clientInfo": object{"name": "test", "version": "1"}})
	c.send(object{"method": "notifications/initialized"})
	return c
}

func (c *client) quit() {
	if c.stdin.Close() == nil {
		c.must(c.process.Wait())
	}
}

func (c *client) listen(in *bufio.Reader) {
	defer close(c.replies)
	for {
		var r reply
		if line, err := in.ReadBytes('\n'); err != nil || json.Unmarshal(line, &r) != nil {
			return
		}
		if r.Method == "" {
			c.replies <- r
			continue
		}
		c.mu.Lock()
		answer := c.answer
		c.told = append(c.told, r)
		c.mu.Unlock()
		if r.ID != nil {
			c.send(object{"id": r.ID, "result": answer})
		}
	}
}

func (c *client) send(m object) {
	m["jsonrpc"] = "2.0"
	if err := json.NewEncoder(c.stdin).Encode(m); err != nil {
		c.Error(err)
	}
}

func (c *client) begin(method string, params object) int {
	c.next++
	c.send(object{"id": c.next, "method": method, "params": params})
	return c.next
}

// reply returns the next one, which has to be to that request.
func (c *client) reply(id int) reply {
	c.Helper()
	select {
	case r := <-c.replies:
		if r.ID != float64(id) {
			c.Fatalf("got %v %s, want the reply to %d", r.ID, r.Result, id)
		}
		return r
	case <-time.After(time.Minute):
		c.Fatalf("no reply to %d", id)
		return reply{}
	}
}

func (c *client) request(method string, params object) string {
	c.Helper()
	r := c.reply(c.begin(method, params))
	if r.Error != nil {
		c.Fatalf("%s: %s", method, r.Error.Message)
	}
	return string(r.Result)
}

func (c *client) call(tool string, arguments object) string {
	c.Helper()
	return c.request("tools/call", object{"name": tool, "arguments": arguments})
}

// heard returns the parameters of the notifications of a method so far.
func (c *client) heard(method string) (params []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range c.told {
		if r.Method == method {
			params = append(params, string(r.Params))
		}
	}
	return params
}

// has wants each part in the text, and each that starts with a minus sign absent.
func (w *world) has(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if bare, absent := strings.CutPrefix(part, "-"); strings.Contains(text, bare) == absent {
			w.Fatalf("want %q in:\n%.6000s", part, text)
		}
	}
}

// until polls for what announces itself in no other way.
func (w *world) until(what string, holds func() bool) {
	w.Helper()
	for start := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > 30*time.Second {
			w.Fatalf("still waiting for %s", what)
		}
	}
}

// mock returns the entry of a server that this test program plays. It notes its processes in the home, in a file named after its manner.
func mock(manner string, more ...string) string {
	self, _ := os.Executable()
	return fmt.Sprintf(`{"command": %q, "args": ["mock-server", %q]%s}`, self, manner, strings.Join(more, ""))
}

// processes returns how many of a manner were started, and how many of those still run.
func (w *world) processes(manner string) (started, running int) {
	text, _ := os.ReadFile(w.path("home/" + manner + ".pids"))
	for word := range strings.FieldsSeq(string(text)) {
		pid, _ := strconv.Atoi(word)
		stat, _ := os.ReadFile("/proc/" + word + "/stat")
		if p, err := os.FindProcess(pid); err == nil && p.Signal(syscall.Signal(0)) == nil && !strings.Contains(string(stat), ") Z ") {
			running++
		}
		started++
	}
	return started, running
}

func (w *world) awaitGone(manner string) {
	w.Helper()
	w.until("the end of "+manner, func() bool {
		started, running := w.processes(manner)
		return started > 0 && running == 0
	})
}

// oddResult does not survive being decoded and encoded again.
const oddResult = `{"content":[],"z":9007199254740993,"a":1.0,"s":"\u00e9<"}`

func mockServer(manner string) {
	note := func(pid int) {
		if f, err := os.OpenFile(os.Getenv("HOME")+"/"+manner+".pids", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
			_, _ = fmt.Fprintln(f, pid)
			f.Close()
		}
	}
	note(os.Getpid())
	switch manner {
	case "hang":
		time.Sleep(time.Hour)
	case "crash":
		fmt.Fprintln(os.Stderr, "cannot log in with", os.Getenv("TOKEN"))
		os.Exit(3)
	case "parent":
		if child := exec.Command("sh", "-c", "trap '' TERM; exec sleep 600"); child.Start() == nil {
			note(child.Process.Pid)
		}
	}
	tools := `{"name":"echo","inputSchema":{"type":"object"},"x-odd":1.0}`
	for _, name := range []string{"env", "odd", "die", "flood", "wait", "grow", "a.b", "a-b", "a_b", strings.Repeat("long", 20), "ask"} {
		tools += fmt.Sprintf(`,{"name":%q,"inputSchema":{"type":"object"}}`, name)
	}
	text := func(s string) string {
		data, _ := json.Marshal(object{"content": []object{{"type": "text", "text": s}}})
		return string(data)
	}
	for in := json.NewDecoder(os.Stdin); ; {
		var m struct {
			ID     json.RawMessage
			Method string
			Params struct {
				Name      string
				Arguments struct{ Text string }
			}
		}
		if in.Decode(&m) != nil {
			switch manner {
			case "parent":
				time.Sleep(time.Hour) // the end of its input does not end it
			case "tidy":
				time.Sleep(20 * time.Millisecond) // its work
				_ = os.WriteFile(os.Getenv("HOME")+"/tidied", []byte("yes"), 0o600)
			}
			return
		}
		result := text(m.Params.Name + " says " + m.Params.Arguments.Text)
		switch m.Method + " " + m.Params.Name {
		case "initialize ":
			result = `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"mock","version":"1"}}`
		case "tools/list ":
			result = `{"tools":[` + tools + `]}`
		case "notifications/cancelled ":
			_ = os.WriteFile(os.Getenv("HOME")+"/cancelled", nil, 0o600)
		case "tools/call env":
			result = text(strings.Join(os.Environ(), " "))
		case "tools/call odd":
			result = oddResult
		case "tools/call die":
			os.Exit(4)
		case "tools/call flood":
			result = text(strings.Repeat("x", 100<<20))
		case "tools/call wait":
			_ = os.WriteFile(os.Getenv("HOME")+"/waiting", nil, 0o600)
			continue
		case "tools/call ask":
			fmt.Printf(`{"jsonrpc":"2.0","id":"q","method":%q,"params":{}}`+"\n", m.Params.Arguments.Text)
			var answer json.RawMessage
			_ = in.Decode(&answer) // the test misses it then
			result = text(string(answer))
		case "tools/call grow":
			tools += `,{"name":"grown","inputSchema":{"type":"object"}}`
			fmt.Println(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`)
		}
		if manner == "junk" {
			fmt.Print("Listening…\n{\"level\":\"info\"}\n[1,\n\xff\n")
		}
		if m.ID != nil {
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", m.ID, result)
		}
	}
}
