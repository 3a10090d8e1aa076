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

func (p *Plan) String() string {
	return fmt.Sprintf("In %s, %s would run:\n\n    %s\n", redact.Quote(p.Folder), redact.Quote(p.Shell), strings.Join(p.Commands, "\n    "))
}

// Run expands a prompt command for a person. Confirm is as in a Call.
func (s *Session) Run(ctx context.Context, name, arguments string, confirm func(*Plan) bool) (string, error) {
	snap, err := s.verified(ctx)
	if err != nil {
		return "", err
	}
	it, err := s.find(snap, asset.KindCommand, strings.TrimPrefix(name, "/"))
	if err != nil {
		return "", err
	}
	return s.run(ctx, snap, it, arguments, confirm)
}

func (s *Session) run(ctx context.Context, snap *snapshot.Snapshot, it *snapshot.Item, arguments string, confirm func(*Plan) bool) (text string, err error) {
	e, err := command.Expand(snap.Env, it.Def.(*asset.Command), arguments)
	if err != nil {
		return "", err
	}
	if e.Varies {
		plan := &Plan{Folder: snap.Env.Display(e.Dir), Shell: e.Shell[0], Digest: fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%s %q %q %q", snap.Version(it), e.Dir, e.Shell, e.Commands)))}
		for _, line := range e.Commands {
			plan.Commands = append(plan.Commands, redact.Inert(line)) // not masked: these are the person's own arguments, and all of it must be seen
		}
		if confirm == nil || !confirm(plan) {
			return "", fault.New(fault.ReviewRequired, "The arguments change what %s runs in the shell, so the user has to confirm each use, and has not.", redact.Quote(it.Name))
		}
	}
	node := s.Log.Start(activity.Command, it.Name)
	defer func() { node.End(err) }()
	ctx, cancel := context.WithCancelCause(ctx)
	stop := func() {
		cancel(fault.New(fault.Refused, "Safe mode has stopped the command %s.", redact.Quote(it.Name)))
	}
	s.mu.Lock()
	s.shells[&stop] = struct{}{}
	s.mu.Unlock()
	defer func() {
		cancel(nil)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.shells, &stop)
	}()
	return e.Run(ctx, func() error {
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
}

// OpenCode takes the reply to a prompt for a template: it runs !`command` and attaches @file, unasked.
func inert(text string) bool {
	return !strings.Contains(text, "!`") && len(command.Mentions(text)) == 0
}

// Prompts returns the commands that can be MCP prompts.
func (s *Session) Prompts(snap *snapshot.Snapshot) []*snapshot.Item {
	return slices.DeleteFunc(s.served(snap, asset.KindCommand), func(it *snapshot.Item) bool {
		text, err := asset.BodyOf(it.Def).Text()
		return err != nil || it.Risk >= snapshot.Runs || !inert(text)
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
	if len(e.Commands)+len(e.Files) == 0 {
		if text, err := e.Run(ctx, nil); err != nil || inert(text) {
			return text, err
		}
	}
	return "", fault.New(fault.Unsupported, "This prompt would hold a shell command or a file, which a client may act on. Call the command tool with it instead.")
}
