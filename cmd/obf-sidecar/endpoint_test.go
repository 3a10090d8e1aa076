package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// An endpoint is a model on loopback that plays the turns it is given. It fails the
// test for a request that the reference of the Chat Completions API does not allow.
type endpoint struct {
	*world
	url string

	mu       sync.Mutex
	turns    []turn
	requests []completionRequest
}

type turn func(http.ResponseWriter, *http.Request)

// A completionRequest has every member that the sidecar may send.
type completionRequest struct {
	Model           string
	Stream          bool
	Temperature     *float64
	TopP            *float64 `json:"top_p"`
	ReasoningEffort string   `json:"reasoning_effort"`
	Messages        []struct {
		Role       string
		Content    *string
		ToolCallID string `json:"tool_call_id"`
		ToolCalls  []struct {
			ID, Type string
			Function struct{ Name, Arguments string }
		} `json:"tool_calls"`
	}
	Tools []struct {
		Type     string
		Function struct {
			Name, Description string
			Parameters        object
		}
	}

	key, text string
}

var functionName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

func (r *completionRequest) fault() string {
	var owed, names []string
	for _, m := range r.Messages {
		switch {
		case m.Content == nil && (m.Role != "assistant" || m.ToolCalls == nil):
			return "a message lacks its content"
		case m.Role == "tool" && !slices.Contains(owed, m.ToolCallID), m.Role != "tool" && len(owed) > 0:
			return "each call must be answered once, before any other message"
		}
		owed = slices.DeleteFunc(owed, func(id string) bool { return id == m.ToolCallID })
		for _, c := range m.ToolCalls {
			if c.ID == "" || c.Type != "function" || c.Function.Name == "" || !json.Valid([]byte(c.Function.Arguments)) {
				return "a call is malformed"
			}
			owed = append(owed, c.ID)
		}
	}
	for _, t := range r.Tools {
		if t.Type != "function" || !functionName.MatchString(t.Function.Name) || t.Function.Parameters["type"] != "object" || slices.Contains(names, t.Function.Name) {
			return "the tool " + t.Function.Name + " is malformed"
		}
		names = append(names, t.Function.Name)
	}
	if len(owed) > 0 || r.Model == "" || !r.Stream {
		return "it lacks a result, the model or `stream`"
	}
	return ""
}

// tools returns the names that are offered, between spaces.
func (r completionRequest) tools() string {
	names := " "
	for _, t := range r.Tools {
		names += t.Function.Name + " "
	}
	return names
}

// results returns what the calls of the turn before have come to.
func (r completionRequest) results() (texts []string) {
	for _, m := range r.Messages {
		if texts = append(texts, *cmp.Or(m.Content, new(""))); m.Role != "tool" {
			texts = nil
		}
	}
	return texts
}

// endpoint makes it the model `local`, which is also the primary one.
func (w *world) endpoint(more ...string) *endpoint {
	e := &endpoint{world: w}
	server := httptest.NewServer(e)
	w.Cleanup(server.Close)
	e.url = server.URL
	w.write(settingsFile, fmt.Sprintf("[agents]\nprimary = \"local\"\n\n[[agents.models]]\nid = \"local\"\nname = \"played\"\nendpoint = \"%s/v1\"\n%s\n", e.url, strings.Join(more, "\n")))
	return e
}

const settingsFile = "home/.config/obf-sidecar/settings.toml"

func (e *endpoint) ServeHTTP(out http.ResponseWriter, in *http.Request) {
	body, _ := io.ReadAll(in.Body) // then it does not decode
	r, decoder := completionRequest{key: in.Header.Get("Authorization"), text: string(body)}, json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&r); err != nil || r.fault() != "" || in.Method+" "+in.URL.Path != "POST /v1/chat/completions" {
		e.Errorf("%s %s: %v %s\n%s", in.Method, in.URL, err, r.fault(), body)
	}
	e.mu.Lock()
	next := says("There is no turn left.")
	if e.requests = append(e.requests, r); len(e.turns) > 0 {
		next, e.turns = e.turns[0], e.turns[1:]
	}
	e.mu.Unlock()
	next(out, in)
}

// play forgets what has been, and sets the next turns.
func (e *endpoint) play(turns ...turn) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.turns, e.requests = turns, nil
}

func (e *endpoint) asked() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.requests)
}

func (e *endpoint) request(i int) completionRequest {
	e.Helper()
	e.mu.Lock()
	defer e.mu.Unlock()
	if i >= len(e.requests) {
		e.Fatalf("there were only %d requests", len(e.requests))
	}
	return e.requests[i]
}

func chunk(out http.ResponseWriter, delta object, finish any) {
	text, _ := json.Marshal(object{"object": "chat.completion.chunk", "choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}}}) // plain data
	out.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprintf(out, ": keep-alive\n\ndata: %s\n\n", text)
	if finish != nil {
		_, _ = fmt.Fprint(out, "data: [DONE]\n\n")
	}
	out.(http.Flusher).Flush()
}

func says(text string) turn {
	return func(out http.ResponseWriter, _ *http.Request) {
		for _, word := range strings.SplitAfter(text, " ") {
			chunk(out, object{"content": word}, nil)
		}
		chunk(out, object{}, "stop")
	}
}

// calls takes names and their arguments, whose pieces it sends in turn.
func calls(pairs ...string) turn {
	return func(out http.ResponseWriter, _ *http.Request) {
		for half := range 2 {
			for i := 0; i < len(pairs); i += 2 {
				arguments := []rune(pairs[i+1])
				piece := object{"index": i / 2, "function": object{"arguments": string(arguments[len(arguments)/2:])}}
				if half == 0 {
					piece = object{"index": i / 2, "id": fmt.Sprint("c", i), "type": "function", "function": object{"name": pairs[i], "arguments": string(arguments[:len(arguments)/2])}}
				}
				chunk(out, object{"tool_calls": []object{piece}}, nil)
			}
		}
		chunk(out, object{}, "tool_calls")
	}
}

func fails(status int, message string) turn {
	return func(out http.ResponseWriter, _ *http.Request) {
		out.Header().Set("Retry-After", "0")
		out.WriteHeader(status)
		_ = json.NewEncoder(out).Encode(object{"error": object{"message": message, "type": "error"}})
	}
}

// stalls begins an answer, and says no more.
func stalls(out http.ResponseWriter, in *http.Request) {
	chunk(out, object{"content": "Let me"}, nil)
	<-in.Context().Done()
}

// after does something before a turn is played.
func after(act func(), next turn) turn {
	return func(out http.ResponseWriter, in *http.Request) {
		act()
		next(out, in)
	}
}
