package session

import (
	"cmp"
	"context"
	"strings"

	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/redact"
)

// A Person is whoever is behind a call.
type Person struct {
	// Confirm reports an explicit yes. It is nil where nobody can be asked.
	Confirm func(context.Context, *Question) bool
	// Tell, if set, gets news of progress.
	Tell func(string)
}

// A Question is something that needs a yes. Its text is inert, and whole, since all of it must be seen.
type Question struct {
	Title  string `json:"title"`
	Detail string `json:"detail,omitempty"`
	// Plan is set if it is about the shell commands of a prompt.
	Plan *Plan `json:"plan,omitzero"`
}

func (q *Question) String() string {
	if q.Detail == "" {
		return q.Title
	}
	return q.Title + "\n\n    " + strings.ReplaceAll(strings.TrimSuffix(q.Detail, "\n"), "\n", "\n    ")
}

func (p Person) tell(text string) {
	if p.Tell != nil {
		p.Tell(text)
	}
}

// confirm asks about one action, and looks again afterwards, since the answer may have taken long.
func (s *Session) confirm(ctx context.Context, p Person, who, action, detail string) error {
	select {
	case s.asking <- struct{}{}: // one question at a time
		defer func() { <-s.asking }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if p.Confirm == nil || !p.Confirm(ctx, &Question{Title: who + " wants to " + action + ".", Detail: redact.Lines(detail)}) {
		return cmp.Or(context.Cause(ctx), error(fault.New(fault.Refused, "This needs the user's yes, and the user has said no, or cannot be asked here.")))
	}
	return s.role.look(ctx)
}
