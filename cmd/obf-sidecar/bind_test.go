package main

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"obf-sidecar/sidecar"
)

const manyModels = `[agents]
primary = "big"
fast = "small"
models = [
  {id = "big", provider = "anthropic", name = "claude-opus-4-5", endpoint = "https://one.example/v1", key_env = "ONE_KEY"},
  {id = "small", provider = "ollama", name = "qwen3:8b", endpoint = "http://127.0.0.1:11434/v1"},
  {id = "GPT-4.1", provider = "openai", name = "gpt-4.1", endpoint = "https://two.example/v1"},
  {id = "routed", provider = "openrouter", name = "meta-llama/llama-4", endpoint = "https://three.example/v1"},
  {id = "east", provider = "zorb", name = "flux@7", endpoint = "https://east.example/v1"},
  {id = "west", provider = "zorb", name = "flux@7", endpoint = "https://west.example/v1"},
  {id = "zorb/quux", provider = "other", name = "x", endpoint = "https://four.example/v1"},
  {id = "quux", provider = "zorb", name = "quux", endpoint = "https://five.example/v1"},
  {id = "half", name = "no-endpoint"},
]
`

func TestWhichModelARequestGets(t *testing.T) {
	claude := func(fields string) [2]string { return [2]string{helperFile, claudeAgent("helper", fields, "Help.")} }
	openCode := func(key, fields string) [2]string {
		return [2]string{"ws/opencode.json", `{"` + key + `": {"helper": {` + fields + `}}}`}
	}
	codex := func(fields string) [2]string {
		return [2]string{"ws/.codex/agents/h.toml", "name = \"helper\"\ndescription = \"Helps.\"\ndeveloper_instructions = \"Help.\"\n" + fields}
	}
	for _, c := range []struct {
		file           [2]string
		request, model string
	}{
		{claude(""), "inherit", "big"},
		{claude("model: inherit"), "inherit", "big"},
		{claude("model: small"), "small", "small"},
		{claude("model: sonnet"), "sonnet", ""},
		{claude("model: claude-opus-4-5"), "claude-opus-4-5", ""},
		{claude("model: primary"), "primary", ""},
		{claude("model: half"), "half", ""},
		{claude("model: small\neffort: high"), "small effort high", ""},
		{claude("effort: 3"), "inherit effort 3", ""},
		{claude("model: small effort high"), `"small effort high"`, ""},
		{openCode("agent", `"model": "anthropic/claude-opus-4-5"`), "anthropic/claude-opus-4-5", "big"},
		{openCode("agent", `"model": "ollama/qwen3:8b"`), "ollama/qwen3:8b", "small"},
		{openCode("agent", `"model": "openrouter/meta-llama/llama-4"`), "openrouter/meta-llama/llama-4", "routed"},
		{openCode("agent", `"model": "meta-llama/llama-4"`), "meta-llama/llama-4", ""},
		{openCode("agent", `"model": "zorb/flux@7"`), "zorb/flux@7", ""},
		{openCode("agent", `"model": "zorb/quux"`), "zorb/quux", ""},
		{openCode("agent", `"model": "openai/gpt-4.1", "variant": "max"`), "openai/gpt-4.1 variant max", ""},
		{openCode("agent", `"variant": "max"`), "inherit", "big"},
		{openCode("agents", `"model": "openai/gpt-4.1#max"`), "openai/gpt-4.1 variant max", ""},
		{codex(`model = "GPT-4.1"`), "GPT-4.1", "GPT-4.1"},
		{codex(`model = "gpt-4.1"`), "gpt-4.1", ""},
		{codex("model = \"GPT-4.1\"\nmodel_reasoning_effort = \"low\""), "GPT-4.1 effort low", ""},
	} {
		t.Run(c.request, func(t *testing.T) {
			t.Parallel()
			w := emptyWorld(t, "ws")
			w.write(settingsFile, manyModels)
			w.write(c.file[0], c.file[1])
			gets := func() string {
				var l sidecar.ModelListing
				if w.decode(&l, "models"); len(l.Requests) != 1 || l.Requests[0].Request != c.request {
					t.Fatalf("%+v", l.Requests)
				}
				return cmp.Or(l.Requests[0].Model, &sidecar.Model{}).ID
			}
			if got := gets(); got != c.model {
				t.Fatalf("it gets %q, want %q", got, c.model)
			}
			w.wantState("helper", map[bool]string{true: "unavailable/model-unbound", false: "needs-approval"}[c.model == ""])
			if c.request == "inherit" {
				w.refused("invalid_request", "bind", "helper", "fast")
			} else if w.ok("bind", "helper", "fast"); gets() != "small" {
				t.Fatal("the binding does not hold")
			}
		})
	}
}

func TestAnApprovalCoversTheBoundModel(t *testing.T) {
	t.Parallel()
	w := emptyWorld(t, "ws")
	w.write(settingsFile, manyModels)
	w.write(helperFile, claudeAgent("helper", "model: sonnet", "Help."))
	w.refused("unsupported", "approve", "helper", "--version", w.asset("helper").Version)
	w.refused("not_found", "bind", "sonnet", "nothing")
	w.refused("not_found", "bind", "sonet", "big")
	w.has(w.ok("bind", "sonnet", "primary"), "1 agent asks for `sonnet`", "claude-opus-4-5 at https://one.example/v1", "You bound it to `primary`, in this project", "the variable ONE_KEY")
	w.decide("approve", "helper")
	for _, c := range []struct{ old, with, want string }{
		{`"anthropic"`, `"renamed"`, "available"},
		{"one.example", "other.example", "needs-approval/changed"},
		{"opus-4-5", "opus-5", "needs-approval/changed"},
		{"ONE_KEY", "TWO_KEY", "needs-approval/changed"},
		{`primary = "big"`, `primary = "small"`, "needs-approval/changed"},
		{`id = "big"`, `id = "gone"`, "unavailable/model-unbound"},
		{`id = "small"`, `id = "big"`, "unavailable/model-unbound"},
	} {
		w.replace(settingsFile, c.old, c.with)
		w.wantState("helper", c.want)
		w.write(settingsFile, manyModels)
	}
	w.replace(helperFile, "Helps.", "Helps a lot.")
	w.wantState("helper", "available")

	// Another project has nothing of that, until a binding is for everywhere.
	other := *w
	other.ws, other.cwd = w.path("other"), w.path("other")
	w.write("other/.git/HEAD", "ref: refs/heads/main\n")
	other.write(helperFile, w.read(helperFile))
	other.wantState("helper", "unavailable/model-unbound")
	other.ok("bind", "sonnet", "fast", "--everywhere")
	other.wantState("helper", "needs-approval")
	w.wantState("helper", "available")
	w.refused("stale_revision", "bind", "sonnet", "fast", "--revision", "0")
	w.has(w.ok("bind", "sonnet", "--clear"), "You bound it to `fast`, everywhere")
	w.wantState("helper", "needs-approval/changed")
}

func TestTheSessionsModel(t *testing.T) {
	t.Parallel()
	w, e := withHelper(t, "model: inherit")
	w.replace(settingsFile, `primary = "local"`, "")
	w.wantState("helper", "unavailable/model-unbound")
	w.refused("refused", "run", "--agent", "helper", "Go.")
	w.refused("not_found", "run", "--agent", "helper", "--model", "other", "Go.")
	w.has(w.gateway().request("tools/list", object{}), `-"task"`)
	e.play(says("One."), says("Two."))
	w.has(w.ok("run", "--agent", "helper", "--model", "local", "Go."), "One.")
	w.has(w.gateway("--model", "local").call("task", work), "Two.")
	w.ok("revoke", "helper")
	w.refused("review_required", "run", "--agent", "helper", "--model", "local", "Go.")
}

func TestBindingInTheEditor(t *testing.T) {
	t.Parallel()
	w := emptyWorld(t, "ws")
	w.write(settingsFile, manyModels)
	for i := range 71 {
		w.write(fmt.Sprintf("ws/.claude/agents/a%d.md", i), claudeAgent(fmt.Sprint("a", i), "model: sonnet", fmt.Sprint("Prompt ", i, ".")))
	}
	w.write(helperFile, claudeAgent("helper", "model: opus", "Help."))
	const file = "ws/.claude/agents/a3.md"
	e := w.editor()
	e.open(file)
	e.awaitCode(file, "model-unbound")
	e.do(e.action(file, "a3", "71 agents ask for `sonnet`: bind to `fast` (qwen3:8b)").Command)
	page := e.page()
	w.has(w.read(page), "71 agents ask for `sonnet`", "qwen3:8b", "You bound it to `fast`", "Prompt 0.", "Prompt 70.", "-Help.")
	e.action(file, "a3", "71 agents ask for `sonnet`: review the 71")
	e.do(e.action(page, "request", "Approve all 71 agents").Command)
	e.awaitState("available", 71)
	w.wantState("helper", "unavailable/model-unbound")
}

// page waits for the next page that the server shows, and opens it.
func (e *editor) page() (name string) {
	e.Helper()
	e.await("a page", func() bool { return len(e.shown) > 0 })
	e.now(func() { name, e.shown = strings.TrimPrefix(e.shown[0], e.dir+"/"), e.shown[1:] })
	e.open(name)
	return name
}
