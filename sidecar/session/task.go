package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"obf-sidecar/owners/agent"
	"obf-sidecar/owners/mcp"
	"obf-sidecar/owners/skill"
	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

// A role is the agent whose scope a session is. A nil one is the client's, which no rules of ours narrow.
type role struct {
	name, prompt string
	model        string
	permit       asset.Permit
	// stands says why the agent may no longer act, if so.
	stands func(context.Context) error
}

func (r *role) allows(u asset.Use) asset.Access {
	if r == nil {
		return asset.Allow
	}
	return r.permit(u)
}

func (r *role) look(ctx context.Context) error {
	if r == nil {
		return context.Cause(ctx)
	}
	return r.stands(ctx)
}

func (r *role) called() string { return cmp.Or(r, &role{name: mcp.Name}).name }

func (r *role) subject() string {
	if r == nil {
		return "A hook asks first. The caller"
	}
	return "The agent " + redact.Quote(r.name)
}

// A job is work for an agent. A command may have none but the one that is built into its ecosystem.
type job struct {
	agent, command *snapshot.Item
	prompt         string
	// turn says that the person has started it, and leads that it is no subagent either.
	turn, leads bool
}

func (j job) items() []*snapshot.Item {
	return slices.DeleteFunc([]*snapshot.Item{j.agent, j.command}, func(it *snapshot.Item) bool { return it == nil })
}

func (j job) def() *asset.Agent {
	if j.agent == nil {
		return j.command.Def.(*asset.Command).Task.BuiltIn
	}
	return j.agent.Def.(*asset.Agent)
}

// cast returns the role for a job. Every limit holds: of the agent, the command, their mirrors, and their ecosystems' settings.
func (s *Session) cast(snap *snapshot.Snapshot, j job) (*role, error) {
	prompt, err := j.def().Prompt.Text()
	permits := []asset.Permit{j.def().Permit, agent.Discreet(snap.Env), func(u asset.Use) asset.Access {
		// A command could run a shell unasked, and a subagent hands nothing on.
		if u.Own == asset.ToolCommand || u.Own == asset.ToolTask && !j.leads {
			return asset.Deny
		}
		return asset.Allow
	}}
	for _, it := range j.items() {
		for _, m := range it.Mirrors {
			permits = append(permits, m.Provider.Permit)
			switch def := m.Def.(type) {
			case *asset.Agent:
				permits = append(permits, def.Permit)
			case *asset.Command:
				permits = append(permits, def.Task.Permit)
			}
		}
	}
	strictest := asset.Strictest(permits...)
	r := &role{name: j.items()[0].Name, prompt: prompt, permit: func(u asset.Use) asset.Access {
		if u.Own == asset.ToolInstructions {
			return asset.Allow
		}
		return strictest(u)
	}}
	return r, err
}

// RunAgent lets an agent answer a person. One that can lead may hand work on to others.
func (s *Session) RunAgent(ctx context.Context, name, prompt string, p Person) (string, error) {
	snap, err := s.verified(ctx)
	if err != nil {
		return "", err
	}
	it, err := s.find(snap, asset.KindAgent, name)
	if err != nil {
		return "", err
	}
	t := &turn{Session: s}
	defer t.end(ctx)
	if err = t.start(ctx); err == nil {
		prompt, err = t.submit(ctx, prompt)
	}
	if err != nil {
		return "", err
	}
	return s.task(ctx, snap, job{agent: it, prompt: prompt, turn: true, leads: it.Def.(*asset.Agent).Primary}, p)
}

// Lead makes an agent the session's own prompt and tool set, before its first use. The client's model runs it.
func (s *Session) Lead(ctx context.Context, name string) error {
	snap, err := s.verified(ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(snap.Items, func(it *snapshot.Item) bool {
		return it.Kind == asset.KindAgent && called(it, name) && cmp.Or(it.WithModel, it.State).Serves() && !it.Outside && it.Withheld == nil && s.Preset().Sees(it.Kind, it.Name)
	})
	if i < 0 {
		return s.refusal(snap, asset.KindAgent, name)
	}
	it := snap.Items[i]
	if !it.Def.(*asset.Agent).Primary {
		return fault.New(fault.Unsupported, "The agent %s is a subagent, and cannot lead a session.", redact.Quote(it.Name))
	}
	r, err := s.cast(snap, job{agent: it, leads: true})
	r.stands = func(ctx context.Context) error {
		_, look, release := s.guard(ctx, snap, it)
		defer release()
		return look()
	}
	s.role = r
	return err
}

// Prompted returns the prompt of the agent that leads the session, or "".
func (s *Session) Prompted() string { return cmp.Or(s.role, &role{}).prompt }

// task runs a fresh child, which has the preset that is mounted here and nothing of the conversation.
func (s *Session) task(ctx context.Context, snap *snapshot.Snapshot, j job, p Person) (answer string, err error) {
	if strings.TrimSpace(j.prompt) == "" {
		return "", fault.New(fault.InvalidRequest, "A task needs a prompt.")
	}
	child := &Session{parts: s.parts, joined: map[asset.Sum]bool{}, child: true}
	if child.role, err = s.cast(snap, j); err != nil {
		return "", err
	}
	match := cmp.Or(j.command, j.agent).RunsOn()
	model := match.Model
	if match.Request.Inherits() {
		if model, err = s.ownModel(snap); err != nil {
			return "", fault.New(fault.Refused, "The task takes the session's model, and %v.", err)
		}
	}
	ctx, node := s.begin(ctx, activity.Task, child.role.name+" on "+model.ID)
	defer func() { node.End(err) }()
	ctx, look, release := s.guard(ctx, snap, j.items()...)
	defer release()
	child.role.model, child.role.stands = model.Name, func(context.Context) error { return look() }
	t := &agent.Task{Env: snap.Env, Def: j.def(), Model: model, MaxSteps: s.values(snap).Agents.MaxSteps, System: child.system(snap, j.def()), Prompt: j.prompt, Allowed: look}
	if j.leads {
		t.Prompt = strings.TrimSpace(t.Def.Opening + "\n\n" + t.Prompt)
	}
	t.Progress = func(text string) {
		node.Progress(text)
		p.tell(redact.Inert(child.role.name) + ": " + text)
	}
	t.Call = func(ctx context.Context, name string, arguments jsontext.Value) string {
		p.tell(redact.Inert(child.role.name + ": " + name))
		result, err := child.Call(ctx, Call{Name: name, Arguments: arguments, Person: p})
		text, failed := mcp.TextOf(result)
		if err != nil {
			return "Error: " + err.Error()
		} else if failed {
			return "Error: " + text
		}
		return text
	}
	if t.Finish = child.finisher(ctx, j); !j.leads {
		v, err := child.fire(ctx, &asset.Event{Name: asset.SubagentStart, Agent: child.role.name}, "")
		if t.System = strings.TrimSpace(t.System + "\n\n" + v.Context); err != nil {
			return "", err
		}
	}
	if t.Tools, err = child.Tools(ctx); err == nil {
		answer, err = t.Run(ctx)
	}
	if errors.Is(err, context.Canceled) {
		err = cmp.Or(context.Cause(ctx), err)
	}
	return answer, err
}

// system returns what a child is told first.
func (s *Session) system(snap *snapshot.Snapshot, def *asset.Agent) string {
	parts := []string{cmp.Or(s.role.prompt, "You are a coding agent. Do what is asked, with the tools that you have."),
		fmt.Sprintf("The paths that your tools take start at the project's root, and the workspace folder is %s. Your last message is all that the caller sees.", document.Quote(snap.Env.Relative(snap.Env.Cwd)))}
	if !def.Bare {
		parts = append(parts, s.instructions(snap, "", true))
	}
	for _, name := range def.Skills {
		if it, err := s.find(snap, asset.KindSkill, name); err == nil && !manual(it) {
			text, _ := skill.Load(it.Asset) // one that has changed just now is left out, like one that is missing
			parts = append(parts, fmt.Sprintf("<skill name=%s>\n%s\n</skill>", document.Quote(it.Name), text))
		}
	}
	return strings.Join(parts, "\n\n")
}

func (s *Session) hands(ctx context.Context, p Person) *agent.Hands {
	return &agent.Hands{Env: s.service.Env, Permit: s.role.permit,
		Confirm: func(ctx context.Context, action, detail string) error {
			return s.confirm(ctx, p, s.role.subject(), action, detail)
		},
		Joined: func(path string) string {
			view, err := s.service.Settled(ctx)
			if err != nil {
				return ""
			}
			return s.instructions(view.Disk, path, false)
		}}
}
