package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	openai "github.com/sashabaranov/go-openai"

	"obf-sidecar/owners/mcp"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/settings"
)

// A Task is one run of an agent, with all that it had when it began.
type Task struct {
	Env            *place.Env
	Def            *asset.Agent
	Model          *settings.Model
	MaxSteps       int
	System, Prompt string
	Tools          []mcp.Tool

	// Call returns what a tool says, or why it may not be used.
	Call     func(ctx context.Context, name string, arguments jsontext.Value) string
	Progress func(string)
	// Allowed is asked before each request.
	Allowed func() error
	// Finish sees an answer, and returns what the model is told if it has to go on.
	Finish func(answer string) string
}

// Run lets the model call tools until it answers.
func (t *Task) Run(ctx context.Context) (string, error) {
	model, err := newEndpoint(t.Env, t.Model)
	if err != nil {
		return "", err
	}
	model.progress = t.Progress
	for _, n := range t.Def.Sampling {
		if value := n.Float(); value-value == 0 { // JSON has no infinity
			model.extra = append(model.extra, n.Key, strconv.FormatFloat(value, 'g', -1, 64))
		}
	}
	if t.Model.Effort != "" {
		model.extra = append(model.extra, "reasoning_effort", document.Quote(t.Model.Effort))
	}
	request := openai.ChatCompletionRequest{Model: t.Model.Name, Messages: []openai.ChatCompletionMessage{
		{Role: openai.ChatMessageRoleSystem, Content: t.System}, {Role: openai.ChatMessageRoleUser, Content: t.Prompt}}}
	readOnly := map[string]bool{}
	for _, tool := range t.Tools {
		var rest struct {
			Description string
			InputSchema jsontext.Value
			Annotations struct{ ReadOnlyHint bool }
		}
		_ = json.Unmarshal(tool.Rest, &rest, mcp.Lenient, json.MatchCaseInsensitiveNames(true)) // what a server has got wrong is left out
		if readOnly[tool.Name] = rest.Annotations.ReadOnlyHint; rest.InputSchema.Kind() != '{' {
			rest.InputSchema = jsontext.Value(`{"type":"object","properties":{}}`)
		}
		request.Tools = append(request.Tools, openai.Tool{Type: openai.ToolTypeFunction, Function: &openai.FunctionDefinition{Name: tool.Name, Description: rest.Description, Parameters: rest.InputSchema}})
	}
	steps := min(cmp.Or(t.Def.Steps, t.MaxSteps), t.MaxSteps)
	for step := 1; step <= steps; step++ {
		if err := t.Allowed(); err != nil {
			return "", err
		}
		t.Progress(fmt.Sprintf("step %d of at most %d", step, steps))
		message, err := model.turn(ctx, request)
		if err != nil {
			return "", err
		}
		if len(message.ToolCalls) == 0 {
			more := t.Finish(message.Content)
			if more == "" {
				return message.Content, nil
			}
			message.Content = cmp.Or(message.Content, "(nothing)")
			request.Messages = append(request.Messages, message, openai.ChatCompletionMessage{Role: openai.ChatMessageRoleUser, Content: more})
		} else if step < steps { // the model would never see what the last calls did
			results := t.calls(ctx, step, message.ToolCalls, readOnly)
			request.Messages = append(append(request.Messages, message), results...)
		}
	}
	return "", fault.New(fault.Failed, "The task has not come to an answer within its limit of %d steps.", steps)
}

// calls answers each call, and mends what an endpoint would refuse to be shown
// again. They run side by side only if none of them changes anything.
func (t *Task) calls(ctx context.Context, step int, calls []openai.ToolCall, readOnly map[string]bool) []openai.ChatCompletionMessage {
	results := make([]openai.ChatCompletionMessage, len(calls))
	inTurn := slices.ContainsFunc(calls, func(c openai.ToolCall) bool { return !readOnly[c.Function.Name] })
	var wg sync.WaitGroup
	for i := range calls {
		c := &calls[i]
		if c.ID == "" || slices.ContainsFunc(calls[:i], func(earlier openai.ToolCall) bool { return earlier.ID == c.ID }) {
			c.ID = fmt.Sprintf("call_%d_%d", step, i)
		}
		c.Function.Name, c.Function.Arguments = cmp.Or(c.Function.Name, "unnamed"), cmp.Or(strings.TrimSpace(c.Function.Arguments), "{}")
		results[i].Role, results[i].ToolCallID = openai.ChatMessageRoleTool, c.ID
		arguments, result := jsontext.Value(c.Function.Arguments), &results[i].Content
		switch _, offered := readOnly[c.Function.Name]; {
		case !arguments.IsValid() || arguments.Kind() != '{':
			c.Function.Arguments, *result = "{}", "Error: the arguments are not one valid JSON object: "+redact.Shorten(c.Function.Arguments, 200)
		case !offered:
			*result = "Error: you have no tool of this name."
		default:
			wg.Go(func() { *result = clip(t.Call(ctx, c.Function.Name, arguments)) })
		}
		if inTurn {
			wg.Wait()
		}
	}
	wg.Wait()
	return results
}

// clip keeps both ends of a long result. The protocol takes no empty one.
func clip(text string) string {
	if len(text) > MaxResult+100 {
		text = fmt.Sprintf("%s\n[%d bytes are left out]\n%s", text[:MaxResult/2], len(text)-MaxResult, text[len(text)-MaxResult/2:])
	}
	return cmp.Or(strings.ToValidUTF8(text, "\uFFFD"), "(no output)")
}
