package session

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"obf-sidecar/owners/command"
	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

// A Plan is shell commands that depend on the arguments, as the person is shown them.
type Plan struct {
	Folder   string   `json:"folder"`
	Shell    string   `json:"shell"`
	Commands []string `json:"commands"`
	Digest   string   `json:"digest"`
}

// Question asks about the plan.
func (p *Plan) Question() *Question {
	return &Question{Title: fmt.Sprintf("In %s, %s would run:", redact.Quote(p.Folder), redact.Quote(p.Shell)), Detail: strings.Join(p.Commands, "\n"), Plan: p}
}

// Run returns the prompt of a command for a person, or the answer to it if it runs as a task.
func (s *Session) Run(ctx context.Context, name, arguments string, p Person) (string, error) {
	snap, err := s.verified(ctx)
	if err != nil {
		return "", err
	}
	it, err := s.find(snap, asset.KindCommand, strings.TrimPrefix(name, "/"))
	if err != nil {
		return "", err
	}
	t := &turn{Session: s}
	defer t.end(ctx)
	return s.run(ctx, snap, it, arguments, p, t)
}

// acts reports whether a command does more than return text.
func acts(it *snapshot.Item) bool {
	return it.Risk >= snapshot.Runs || it.Def.(*asset.Command).Task != nil
}

func (s *Session) run(ctx context.Context, snap *snapshot.Snapshot, it *snapshot.Item, arguments string, p Person, t *turn) (text string, err error) {
	def := it.Def.(*asset.Command)
	if it.Runner != nil && !s.Preset().Sees(asset.KindAgent, it.Runner.Name) {
		return "", s.refusal(snap, asset.KindAgent, it.Runner.Name)
	}
	e, err := command.Expand(snap.Env, def, arguments)
	if err != nil {
		return "", err
	}
	if e.Varies {
		plan := &Plan{Folder: snap.Env.Display(e.Dir), Shell: e.Shell[0], Digest: fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%s %q %q %q", snap.Version(it), e.Dir, e.Shell, e.Commands)))}
		for _, line := range e.Commands {
			plan.Commands = append(plan.Commands, redact.Inert(line)) // not masked: these are the person's own arguments, and all of it must be seen
		}
		if p.Confirm == nil || !p.Confirm(ctx, plan.Question()) {
			return "", fault.New(fault.ReviewRequired, "The arguments change what %s runs in the shell, so the user has to confirm each use, and has not.", redact.Quote(it.Name))
		}
	}
	ctx, node := s.begin(ctx, activity.Command, it.Name)
	defer func() { node.End(err) }()
	if err := t.start(ctx); err != nil {
		return "", err
	}
	guarded, _, release := s.guard(ctx, snap, it)
	defer release()
	text, err = e.Run(guarded, func() error {
		now, err := s.verified(ctx)
		if err != nil {
			return err
		}
		again, err := s.find(now, asset.KindCommand, it.Name)
		if err == nil && again.Digest() != it.Digest() {
			return fault.New(fault.StaleVersion, "The command %s has changed meanwhile.", redact.Quote(it.Name))
		}
		return err
	})
	if err == nil {
		text, err = t.submit(ctx, text)
	}
	if err == nil && def.Task != nil {
		return s.task(ctx, snap, job{agent: it.Runner, command: it, prompt: text, turn: t != nil}, p)
	} else if err == nil && t != nil {
		_, err = s.fire(ctx, &asset.Event{Name: asset.Stop}, "") // there is no model to go on
	}
	return text, err
}

// OpenCode takes the reply to a prompt for a template: it runs !`command` and attaches @file, unasked.
func inert(text string) bool {
	return !strings.Contains(text, "!`") && len(command.Mentions(text)) == 0
}

// Prompts returns the commands that can be MCP prompts.
func (s *Session) Prompts(snap *snapshot.Snapshot) []*snapshot.Item {
	return slices.DeleteFunc(s.served(snap, asset.KindCommand), func(it *snapshot.Item) bool {
		text, err := asset.BodyOf(it.Def).Text()
		return err != nil || acts(it) || !inert(text)
	})
}

// Prompt expands such a command. It has no side effect, since a client may ask for every prompt at its start.
func (s *Session) Prompt(ctx context.Context, name, arguments string) (string, error) {
	snap, err := s.verified(ctx)
	if err != nil {
		return "", err
	}
	it, err := s.find(snap, asset.KindCommand, name)
	if err != nil {
		return "", err
	}
	e, err := command.Expand(snap.Env, it.Def.(*asset.Command), arguments)
	if err != nil {
		return "", err
	}
	if len(e.Files) == 0 && !acts(it) {
		if text, err := e.Run(ctx, nil); err != nil || inert(text) {
			return text, err
		}
	}
	return "", fault.New(fault.Unsupported, "This prompt runs as a task, or would hold a shell command or a file, which a client may act on. Call the command tool with it instead.")
}
