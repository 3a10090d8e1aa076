package main

import (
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
	"testing"
	"time"
)

// A standIn is a model that calls each of its tools in turn, and notes what it is sent.
type standIn struct {
	mu    sync.Mutex
	calls [][2]string
	last  string
}

func (s *standIn) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var request struct{ Tools []any }
	if json.Unmarshal(body, &request) != nil || r.URL.IsAbs() {
		http.NotFound(out, r) // as a proxy it passes nothing on
		return
	} else if strings.HasSuffix(r.URL.Path, "count_tokens") {
		_, _ = fmt.Fprint(out, `{"input_tokens":1}`)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	tool, arguments, id := "", "", fmt.Sprint("call_", len(s.calls))
	if len(request.Tools) > 0 {
		if s.last = string(body); len(s.calls) > 0 {
			tool, arguments, s.calls = s.calls[0][0], s.calls[0][1], s.calls[1:]
		}
	}
	out.Header().Set("Content-Type", "text/event-stream")
	send := func(event object) {
		data, _ := json.Marshal(event)
		if kind, named := event["type"]; named {
			_, _ = fmt.Fprintf(out, "event: %s\n", kind)
		}
		_, _ = fmt.Fprintf(out, "data: %s\n\n", data)
	}
	switch {
	case strings.HasSuffix(r.URL.Path, "/messages"):
		block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": "Done."}, "end_turn"
		if tool != "" {
			block, delta, stop = object{"type": "tool_use", "id": id, "name": "mcp__obf__" + tool, "input": object{}}, object{"type": "input_json_delta", "partial_json": arguments}, "tool_use"
		}
		usage := object{"input_tokens": 1, "output_tokens": 1}
		send(object{"type": "message_start", "message": object{"id": "msg_" + id, "type": "message", "role": "assistant", "model": "m", "content": []any{}, "usage": usage}})
		send(object{"type": "content_block_start", "index": 0, "content_block": block})
		send(object{"type": "content_block_delta", "index": 0, "delta": delta})
		send(object{"type": "content_block_stop", "index": 0})
		send(object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage})
		send(object{"type": "message_stop"})
	case strings.HasSuffix(r.URL.Path, "/responses"):
		item := object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": "Done."}}}
		if tool != "" {
			item = object{"type": "function_call", "call_id": id, "namespace": "mcp__obf", "name": tool, "arguments": arguments}
		}
		send(object{"type": "response.output_item.done", "item": item})
		send(object{"type": "response.completed", "response": object{"id": id}})
	default:
		delta, stop := object{"content": "Done."}, "stop"
		if tool != "" {
			delta, stop = object{"tool_calls": []object{{"index": 0, "id": id, "type": "function", "function": object{"name": "obf_" + tool, "arguments": arguments}}}}, "tool_calls"
		}
		send(object{"choices": []object{{"index": 0, "delta": delta, "finish_reason": stop}}})
		_, _ = fmt.Fprint(out, "data: [DONE]\n\n")
	}
}

// Each of these is read by one agent alone.
const threeAgents = `
-- ws/.claude/commands/ofclaude.md --
Prompt of claude for $ARGUMENTS.
-- ws/.opencode/commands/ofopencode.md --
Prompt of opencode for $ARGUMENTS.
-- home/.codex/skills/ofcodex/SKILL.md --
---
name: ofcodex
description: Index of codex.
---
Skill of codex.
-- ws/.opencode/skills/skopencode/SKILL.md --
---
name: skopencode
description: Index of opencode.
---
Skill of opencode.
-- ws/.mcp.json --
{"mcpServers": {"byclaude": {"command": "mcp-server-everything"}}}
-- ws/opencode.json --
{"mcp": {"byopencode": {"type": "local", "command": ["mcp-server-everything", "stdio"]}}}
`

func TestRealAgentsUseEachOthersThings(t *testing.T) {
	for agent, c := range map[string]struct {
		words, lacks []string
		other, skill string
		file, before string // before the entry that connect prints; %s is the model's address
		after        string
	}{
		"claude-code": {words: []string{"claude", "-p", "hi", "--allowedTools", "mcp__obf"}, other: "opencode", skill: "ofcodex", lacks: []string{"-obf__byclaude__", `-\n- ofclaude\n`}, file: "home/.claude.json"},
		"codex": {words: []string{"codex", "exec", "hi"}, other: "claude", skill: "skopencode", lacks: []string{"-bycodex__", "-Index of codex."}, file: "home/.codex/config.toml",
			before: "model = 'stub'\nmodel_provider = 's'\n[model_providers.s]\nname = 's'\nbase_url = '%s/v1'\n[features]\nplugins = false\napps = false\nshell_snapshot = false\ndaemon_auto_start = false\n" +
				"[mcp_servers.bycodex]\ncommand = 'mcp-server-everything'\n",
			after: "default_tools_approval_mode = 'approve'\n"},
		"opencode": {words: []string{"opencode", "run", "--pure", "--title", "t", "hi"}, other: "claude", skill: "ofcodex", lacks: []string{"-obf_byopencode__"}, file: "home/.config/opencode/opencode.json"},
	} {
		t.Run(agent, func(t *testing.T) {
			need(t, c.words[0])
			need(t, "mcp-server-everything")
			need(t, "node")
			w := newWorld(t, threeAgents)
			w.git("init", "-q")
			model := &standIn{calls: [][2]string{{"by" + c.other + "__echo", `{"message":"across"}`}, {"command", `{"name":"of` + c.other + `","arguments":"you"}`}, {"skill", `{"name":"` + c.skill + `"}`},
				{"by" + c.other + "__echo", `{"message":"forbidden"}`}, {"task", `{"agent":"helper","prompt":"Go."}`}}}
			if agent != "opencode" {
				model.calls = append(model.calls, [2]string{"t_count", "{}"})
			}
			w.endpoint().play(says("Answer of the helper."))
			w.write("home/.config/obf-sidecar/agents/helper.md", "Help.")
			w.decide("approve", "helper")
			w.write(toolDir+"t.ts", scriptTool("count", "return 'script call ' + ++calls"))
			w.approveTools()
			w.unpack(guarded)
			if w.importHooks(); agent != "codex" {
				w.must(os.RemoveAll(w.path("ws/.claude/hooks"))) // so that only the copy can block
			}
			if agent == "opencode" {
				w.must(os.RemoveAll(w.path(toolDir))) // it would install a package for its own tool
			} else {
				c.lacks = append(c.lacks, "script call 1")
			}
			server := httptest.NewServer(model)
			defer server.Close()
			w.env = append(w.env, "ANTHROPIC_BASE_URL="+server.URL, "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "npm_config_offline=true",
				"HTTP_PROXY="+server.URL, "HTTPS_PROXY="+server.URL, "NO_PROXY=127.0.0.1", "PWD="+w.ws,
				"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1")
			w.write("home/.config/opencode/config.json", `{"model": "s/m", "provider": {"s": {"npm": "@ai-sdk/openai-compatible", "models": {"m": {}}, "options": {"baseURL": "`+server.URL+`/v1", "apiKey": "dummy"}}}}`)
			w.decide("approve", "byclaude")
			w.decide("approve", "byopencode")
			w.write(c.file, strings.ReplaceAll(c.before, "%s", server.URL)+w.ok("connect", agent)+c.after)
			if agent == "codex" {
				w.decide("approve", "bycodex")
			}

			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
			defer cancel()
			cmd := exec.CommandContext(ctx, c.words[0], c.words[1:]...)
			cmd.Dir, cmd.Env, cmd.WaitDelay = w.ws, w.env, time.Second
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			model.mu.Lock()
			defer model.mu.Unlock()
			w.has(model.last, append(c.lacks, "Echo: across", "A hook blocks this call. Not that word.", "-Echo: forbidden", "Answer of the helper.", "Prompt of "+c.other+" for you.", "Skill of "+c.skill[2:]+".")...)
			for _, description := range []string{"Index of codex.", "Index of opencode."} {
				if n := strings.Count(model.last, description); n > 1 {
					t.Errorf("the model is told %d times of %q", n, description)
				}
			}
		})
	}
}
