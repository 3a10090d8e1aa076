package session

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"obf-sidecar/owners/hook"
	"obf-sidecar/owners/mcp"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/snapshot"
)

// routeHooks returns those that are in use. No preset leaves one out, since it may be a guard.
func (s *Session) routeHooks(snap *snapshot.Snapshot) (handlers []hook.Handler) {
	for _, it := range snap.Items {
		def, ok := it.Def.(*asset.Hook)
		if !ok || !it.State.Serves() || it.Mirrors[0] != it {
			continue
		}
		if p := snap.Provider(def.Dialect); p != nil && p.Adapter.Hooks != nil {
			handlers = append(handlers, hook.Handler{Event: it.Name, Def: def, Dialect: p.Adapter.Hooks, Guard: func(ctx context.Context) (context.Context, func(), error) {
				view, err := s.service.Routes(ctx)
				if err != nil {
					return nil, nil, err
				} else if !slices.ContainsFunc(view.Disk.Items, func(now *snapshot.Item) bool {
					return now.ID == it.ID && now.State.Serves() && now.Digest() == it.Digest()
				}) {
					return nil, nil, fault.New(fault.StaleVersion, "A hook has been changed or withdrawn just now.")
				}
				guarded, _, release := s.guard(ctx, snap, it)
				return guarded, release, nil
			}})
		}
	}
	return handlers
}

// fire runs the hooks of an event, as the disk has them now.
func (s *Session) fire(ctx context.Context, e *asset.Event, call string) (asset.Verdict, error) {
	view, err := s.service.Routes(ctx)
	if err != nil {
		return asset.Verdict{}, err
	}
	return s.engine(view.Disk, call).Fire(ctx, e)
}

func (s *Session) engine(snap *snapshot.Snapshot, call string) *hook.Engine {
	return &hook.Engine{Env: snap.Env, Log: s.Log, Handlers: s.routing(snap).hooks, Model: cmp.Or(s.role, &role{}).model, Call: call}
}

func blocked(what string, v asset.Verdict) error {
	text := "A hook blocks this " + what + "."
	return fault.New(fault.Refused, "%s %s", text, strings.Join(strings.Fields(v.Block), " ")).Log(text)
}

// hooked makes a call between its hooks. They see it before the person is asked, since they may change it.
func (s *Session) hooked(ctx context.Context, snap *snapshot.Snapshot, t *target, c Call) ([]byte, error) {
	e, call := &asset.Event{Name: asset.PreToolUse, Use: t.use, Arguments: c.Arguments}, hook.NewCall()
	// A guard must not read other arguments than the tool does.
	if !c.Arguments.IsValid() || c.Arguments.Kind() != '{' {
		return nil, fault.New(fault.InvalidRequest, "The arguments must be one JSON object, with each key once.")
	}
	if e.Subjects = hook.Subjects(snap.Env, e); s.child {
		e.Agent = s.role.name
	}
	before, err := s.engine(snap, call).Fire(ctx, e)
	if err == nil && before.Block != "" {
		err = blocked("call", before)
	}
	access := t.access
	if before.Ask {
		access = max(access, asset.Ask)
	}
	if c.Arguments = e.Arguments; err == nil {
		err = s.clear(ctx, access, c)
	}
	if err == nil {
		err = s.role.look(ctx)
	}
	if err != nil {
		return nil, err
	}
	result, err := t.call(ctx, c)
	if err != nil {
		return nil, err
	}
	_, e.Failed = mcp.TextOf(result)
	e.Name, e.Result = asset.PostToolUse, result
	// The call has happened, so its result is not lost to what stops a hook.
	after, _ := s.fire(ctx, e, call)
	if after.Replace && after.Block != "" {
		return mcp.Text(after.Block, "isError", "true"), nil
	}
	return annotated(result, before.Context, after.Context, after.Block), nil
}

// annotated adds what hooks have said to a result. With nothing to add, it stays byte for byte.
func annotated(result []byte, notes ...string) []byte {
	var r struct {
		Content []jsontext.Value `json:"content"`
		Rest    jsontext.Value   `json:",embed"` //nolint:staticcheck // it does not know the option
	}
	text := strings.TrimSpace(strings.Join(notes, "\n\n"))
	if text == "" || json.Unmarshal(result, &r, mcp.Lenient) != nil {
		return result
	}
	r.Content = append(r.Content, mcp.Object("type", `"text"`, "text", document.Quote("From a hook: "+text)))
	more, _ := json.Marshal(r, mcp.Lenient) // it came from JSON
	return more
}

// A turn is a person's run, for which hooks hear of the session and its prompt too.
type turn struct {
	*Session
	context string
	began   bool
}

// start fires SessionStart. A nil turn is not a person's, and fires nothing.
func (t *turn) start(ctx context.Context) error {
	if t == nil {
		return nil
	}
	v, err := t.fire(ctx, &asset.Event{Name: asset.SessionStart}, "")
	t.context, t.began = v.Context, true
	return err
}

// submit returns the prompt with what hooks add to it, unless one drops it.
func (t *turn) submit(ctx context.Context, prompt string) (string, error) {
	if t == nil {
		return prompt, nil
	}
	v, err := t.fire(ctx, &asset.Event{Name: asset.UserPromptSubmit, Text: prompt}, "")
	if err == nil && v.Block != "" {
		err = blocked("prompt", v)
	}
	if more := strings.TrimSpace(t.context + "\n\n" + v.Context); more != "" {
		prompt += "\n\n" + more
	}
	return prompt, err
}

// end fires SessionEnd, unless the run was interrupted.
func (t *turn) end(ctx context.Context) {
	if t.began {
		_, _ = t.fire(ctx, &asset.Event{Name: asset.SessionEnd}, "") // the run has its outcome already
	}
}

// finisher returns how a task asks its hooks whether it may stop.
func (s *Session) finisher(ctx context.Context, j job) func(answer string) (more string) {
	var events []*asset.Event
	if !j.leads {
		events = append(events, &asset.Event{Name: asset.SubagentStop, Agent: s.role.name})
	}
	if j.turn {
		events = append(events, &asset.Event{Name: asset.Stop})
	}
	return func(answer string) string {
		for _, e := range events {
			e.Text = answer
			if v, _ := s.fire(ctx, e, ""); v.Block != "" { // the answer is not lost to what stops a hook
				e.Again = true
				return v.Block
			}
		}
		return ""
	}
}
