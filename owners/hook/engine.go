package hook

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"obf-sidecar/owners/mcp"
	"obf-sidecar/owners/process"
	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/shell"
)

const (
	maxOutput = 1 << 20
	maxSaid   = 10000 // characters of one hook's text that are passed on
)

// A Handler is an approved hook, with the rules that it runs by.
type Handler struct {
	Event   string
	Def     *asset.Hook
	Dialect *asset.HookDialect
	// Guard is the last look before it runs. Its context ends when it has to stop.
	Guard func(context.Context) (_ context.Context, release func(), err error)
}

// An Engine runs the hooks of one session.
type Engine struct {
	Env      *place.Env
	Log      *activity.Log
	Handlers []Handler
	// Model and Call name the model, and the call that an event belongs to.
	Model, Call string
}

// NewCall returns a name for a call.
func NewCall() string { return "call_" + rand.Text()[:16] }

// Fire runs the hooks of an event in turn, up to the first that blocks. Each
// sees the arguments as the ones before have left them, and so does the caller.
func (n *Engine) Fire(ctx context.Context, e *asset.Event) (all asset.Verdict, err error) {
	for _, h := range n.Handlers {
		if h.Event != e.Name {
			continue
		}
		values, fields := n.describe(h, e)
		if !h.Dialect.Selects(n.Env, h.Def, e, values) {
			continue
		}
		v, err := n.run(ctx, h, string(mcp.Object(fields...)))
		if err != nil {
			return all, err
		}
		if v.Input.Kind() == '{' {
			e.Arguments = h.Dialect.Arguments(e, v.Input)
			e.Subjects = Subjects(n.Env, e)
		}
		all.Ask, all.Context = all.Ask || v.Ask, strings.TrimSpace(all.Context+"\n\n"+redact.Shorten(v.Context, maxSaid))
		if all.Block, all.Replace = redact.Shorten(v.Block, maxSaid), v.Replace; all.Block != "" {
			break
		}
	}
	return all, nil
}

// describe returns what a matcher is compared with, and the members of the hook's input.
func (n *Engine) describe(h Handler, e *asset.Event) (values, fields []string) {
	quote := document.Quote
	fields = []string{"session_id", quote(n.Log.ID()), "transcript_path", "null", "cwd", quote(n.Env.Cwd), "hook_event_name", quote(e.Name), "model", quote(n.Model), "permission_mode", `"default"`}
	if e.Agent != "" {
		values, fields = []string{e.Agent}, append(fields, "agent_type", quote(e.Agent), "agent_id", quote(n.Log.ID()+"-"+asset.ToolName(e.Agent)))
	}
	switch e.Name {
	case asset.PreToolUse, asset.PostToolUse:
		names, input := h.Dialect.Tool(n.Env, e)
		return names, append(fields, "tool_name", quote(names[0]), "tool_input", string(input), "tool_use_id", quote(n.Call), "tool_response", string(e.Result))
	case asset.SessionStart:
		return []string{"startup"}, append(fields, "source", `"startup"`)
	case asset.SessionEnd:
		return []string{"other"}, append(fields, "reason", `"other"`)
	case asset.UserPromptSubmit:
		return nil, append(fields, "prompt", quote(e.Text))
	case asset.Stop, asset.SubagentStop:
		fields = append(fields, "stop_hook_active", strconv.FormatBool(e.Again), "last_assistant_message", quote(e.Text))
	}
	return values, fields
}

// run returns an error only if the work around the hook has to end. A hook that fails lets it go on, as in its own agent.
func (n *Engine) run(ctx context.Context, h Handler, input string) (v asset.Verdict, err error) {
	ctx, release, err := h.Guard(ctx)
	if err != nil {
		return v, err
	}
	defer release()
	ctx, node := n.Log.Begin(ctx, activity.Hook, strings.TrimSpace(h.Event+" "+h.Def.Matcher))
	env := append(n.Env.Baseline(), "PYTHONDONTWRITEBYTECODE=1") // a snapshot is not written to
	for name, value := range h.Def.Launch.Env {
		env = append(env, name+"="+value)
	}
	if h.Def.Import != nil {
		env = append(env, asset.HookFiles+"="+h.Def.Import.Dir)
	}
	words, patience := h.Dialect.Start(n.Env, h.Def, h.Event)
	r, err := process.Run(ctx, process.Spec{Dir: n.Env.Cwd, Words: words, Env: env}, strings.NewReplacer("\n", " ", "\r", " ").Replace(input)+"\n", patience, maxOutput)
	switch {
	case ctx.Err() != nil:
		node.End(context.Cause(ctx))
		return v, context.Cause(ctx)
	case err != nil:
		v.Failure = err.Error()
	default:
		v = h.Dialect.Reply(h.Event, r.Status, strings.TrimPrefix(r.Stdout, document.BOM), r.Stderr)
	}
	if v.Failure == "" {
		outcome := ""
		if v.Block != "" {
			outcome = "it blocks"
		}
		node.Done(outcome)
	} else if node.End(errors.New(v.Failure)); h.Def.Setting("onFailure").Str() == "block" {
		v.Block = cmp.Or(strings.TrimSpace(r.Stderr), "The hook has failed: "+v.Failure+".")
	}
	return v, nil
}

// Subjects returns the path, or the commands, that the call of an event is about. It is nil if that cannot be told.
func Subjects(env *place.Env, e *asset.Event) []string {
	var args struct {
		Path    string `json:"path"`
		Command string `json:"command"`
		Name    string `json:"name"`
		Agent   string `json:"agent"`
	}
	if e.Use.Own == "" || json.Unmarshal(e.Arguments, &args) != nil {
		return nil
	}
	if e.Use.OnFile() {
		return []string{place.Real(place.Join(env.Root, args.Path))}
	} else if e.Use.Own != asset.ToolShell {
		return []string{args.Name, args.Agent}
	}
	commands, _ := shell.Commands(args.Command) // the tool refuses it then
	return commands
}
