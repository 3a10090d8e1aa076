package asset

import (
	"cmp"
	"strconv"
	"strings"

	"obf-sidecar/workspace/document"
)

// An Agent is a prompt with a model and tools of its own.
type Agent struct {
	Prompt Body
	// Primary says that it can lead a session, and Subagent that work can be handed to it.
	Primary, Subagent bool
	Model             ModelRequest
	Permit            Permit

	Steps    int              // the most turns that it takes; 0 if it does not say
	Sampling []*document.Node // numbers for the request, under the names that the API has
	Skills   []string         // that it starts with
	Opening  string           // comes before the first message, where it leads
	Bare     bool             // it starts without the instructions
	// Ignored names the fields that would loosen a limit, or that mean something only in its own agent.
	Ignored []string

	Settings []*document.Node // its behaviour fields, but for Rules
	Rules    []*document.Node // those in which the order of keys matters
}

// Behaviour implements Definition.
func (a *Agent) Behaviour(d *Digest) {
	d.Strings(string(a.Prompt.Sum[:]), a.Role(), a.Model.String())
	d.Members(a.Settings)
	for _, rules := range a.Rules {
		if rules != nil {
			d.Ordered(rules)
		}
	}
}

// Role says in words how the agent can be used.
func (a *Agent) Role() string {
	switch {
	case !a.Subagent:
		return "primary"
	case !a.Primary:
		return "subagent"
	}
	return "primary or subagent"
}

// A Delegation is how a command runs as a task.
type Delegation struct {
	Agent string // the name that it asks for, if any
	// BuiltIn stands in for an agent that its ecosystem has without a file.
	BuiltIn *Agent
	Model   ModelRequest
	Permit  Permit
}

// A ModelRequest is what a definition asks of a model. The zero value takes the session's.
type ModelRequest struct {
	Reference       string // opaque; empty for the default, and for inherit
	Variant, Effort string
}

// Inherits reports whether any model of the session will do.
func (r ModelRequest) Inherits() bool { return r == ModelRequest{} }

// String spells the request, and is the key of its binding. No two requests are spelt alike.
func (r ModelRequest) String() string {
	word := func(text string) string {
		if strings.ContainsAny(text, ` "`) || text == "inherit" {
			return strconv.Quote(text)
		}
		return text
	}
	text := cmp.Or(word(r.Reference), "inherit")
	if r.Variant != "" {
		text += " variant " + word(r.Variant)
	}
	if r.Effort != "" {
		text += " effort " + word(r.Effort)
	}
	return text
}

// The sidecar's own tools.
const (
	ToolRead         = "read"
	ToolList         = "list"
	ToolGlob         = "glob"
	ToolSearch       = "search"
	ToolEdit         = "edit"
	ToolWrite        = "write"
	ToolShell        = "shell"
	ToolSkill        = "skill"
	ToolTask         = "task"
	ToolCommand      = "command"
	ToolInstructions = "instructions"
	// Reveal is no tool. It asks whether rules about paths let a search or a listing show a file.
	Reveal = "reveal"
)

// A Use is a call that rules may have a say on.
type Use struct {
	// Own is one of the sidecar's tools. Otherwise Tool is a script tool, or with Server one of that server's.
	Own, Server, Tool string
	// Subject is an absolute path, one simple command, or the name of a skill or an agent.
	// Without it, the question is whether the tool is good for anything.
	Subject string
}

// OnFile reports whether the subject is a path.
func (u Use) OnFile() bool {
	return u.Own == ToolRead || u.Own == ToolEdit || u.Own == ToolWrite || u.Own == Reveal
}

// An Access is what rules say of a use. A higher one is stricter.
type Access int

// The answers. Allow only means that these rules do not object.
const (
	Allow Access = iota
	Ask
	Deny
)

// A Permit is a set of rules in one agent's dialect. A nil one allows everything.
type Permit func(Use) Access

// Strictest returns the rules that hold back whatever any of these do.
func Strictest(permits ...Permit) Permit {
	return func(u Use) Access {
		access := Allow
		for _, permit := range permits {
			if permit != nil {
				access = max(access, permit(u))
			}
		}
		return access
	}
}

// ReadOnly changes nothing. Nothing confines a shell, so it has none, and what
// another's tool does is not known, so the person is asked.
func ReadOnly(u Use) Access {
	switch u.Own {
	case ToolEdit, ToolWrite, ToolShell:
		return Deny
	case "", ToolTask:
		return Ask
	}
	return Allow
}
