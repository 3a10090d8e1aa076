//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/place"
)

// A session questions one agent.
type session struct {
	ctx     context.Context
	env     *place.Env
	environ []string
	loads   map[string]bool

	// model is a stand-in that keeps each request and refuses it: what an agent sends is all that matters.
	model    string
	mu       sync.Mutex
	requests []*document.Node
}

func newSession(ctx context.Context, env *place.Env, environ []string) (*session, error) {
	temp, err := os.MkdirTemp(os.Getenv(scratchVariable), "tmp")
	s := &session{ctx: ctx, env: env, loads: map[string]bool{}, environ: append([]string{"TMPDIR=" + temp, "TERM=dumb"}, environ...)}
	s.model = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a request that breaks off holds nothing
		s.mu.Lock()
		defer s.mu.Unlock()
		s.requests = append(s.requests, parse(string(body)))
		http.Error(w, `{"error": {"type": "invalid_request_error", "message": "a stand-in"}}`, http.StatusBadRequest)
	})).URL
	return s, err
}

func parse(text string) *document.Node {
	return document.ParseJSON(document.NewFile("", "", text)).Root
}

// sent returns every string that the model was sent.
func (s *session) sent() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return allText(s.requests...)
}

func allText(trees ...*document.Node) string {
	var text strings.Builder
	for _, tree := range trees {
		tree.Walk(func(n *document.Node) { text.WriteString(n.Str() + "\n") })
	}
	return text.String()
}

// add notes something that loads. An instruction goes by its file.
func (s *session) add(kind asset.Kind, name string) {
	if kind == asset.KindInstruction {
		name = s.env.Display(place.Real(name))
	}
	s.loads[string(kind)+" "+name] = true
}

func (s *session) command(words ...string) (*exec.Cmd, *bytes.Buffer) {
	cmd, stderr := exec.CommandContext(s.ctx, words[0], words[1:]...), &bytes.Buffer{}
	cmd.Dir, cmd.Env, cmd.Stderr = s.env.Cwd, s.environ, stderr
	return cmd, stderr
}

// output runs a program that prints JSON. It goes to a file, since some agents exit before a pipe is drained.
func (s *session) output(words ...string) (*document.Node, error) {
	out, err := os.CreateTemp(os.Getenv(scratchVariable), "out")
	if err != nil {
		return nil, err
	}
	defer out.Close()
	cmd, stderr := s.command(words...)
	if cmd.Stdout = out; cmd.Run() != nil {
		return nil, fmt.Errorf("%w: %.300s", errRefused, stderr)
	}
	text, err := os.ReadFile(out.Name())
	return parse(string(text)), err
}

// A dialogue sends one JSON line, and returns the first line back that done accepts.
type dialogue func(message any, done func(*document.Node) bool) (*document.Node, error)

// talk starts a program that speaks JSON lines. It ends with the session.
func (s *session) talk(words ...string) (dialogue, error) {
	cmd, stderr := s.command(words...)
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	lines := json.NewDecoder(out)
	return func(message any, done func(*document.Node) bool) (*document.Node, error) {
		err := json.NewEncoder(in).Encode(message)
		for err == nil {
			var line json.RawMessage
			if err = lines.Decode(&line); err == nil && done(parse(string(line))) {
				return parse(string(line)), nil
			}
		}
		if cmd.Wait() != nil && s.ctx.Err() == nil {
			err = errRefused
		}
		return nil, fmt.Errorf("%w: %.300s", err, stderr)
	}, cmd.Start()
}
