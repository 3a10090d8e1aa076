package asset

import (
	"strconv"

	"obf-sidecar/workspace/document"
)

// A Definition is the typed content of an asset.
type Definition interface {
	// Behaviour adds everything that changes what the asset does, and nothing
	// else. Definitions of two agents that do the same add the same.
	Behaviour(*Digest)
}

// A Launcher is a definition that starts programs.
type Launcher interface {
	Launches() []Launch
}

// A Launch is one command: words that are run as they are, or text for a shell.
type Launch struct {
	Dir   string // relative to the workspace folder, or absolute
	Words []string
	Shell string
	Env   map[string]string
	Code  []string // files that it is known to load
}

// An Instruction is standing guidance.
type Instruction struct {
	Body  Body
	Paths []string // the patterns that scope it, if any
}

// Behaviour implements Definition.
func (i *Instruction) Behaviour(d *Digest) {
	d.Strings(string(i.Body.Sum[:]))
	d.Strings(i.Paths...)
}

// A Skill is guidance that is loaded by name.
type Skill struct {
	Body Body
	Root SkillRoot
}

// A SkillRoot ranks the folders that hold skills. Within a scope, the lowest
// serves a name that several have.
type SkillRoot int

// The roots, by their folders.
const (
	RootNative SkillRoot = iota
	RootClaude
	RootCodex
	RootCursor
	RootConfigured
	RootOpenCode
	RootAgents
)

// Behaviour implements Definition.
func (s *Skill) Behaviour(d *Digest) { d.Strings(string(s.Body.Sum[:])) }

// A Command is a prompt template.
type Command struct {
	Body  Body
	Shell []string          // the commands whose output it takes in
	Vars  map[string]string // what its agent substitutes in those
	// Positional says that it uses numbered arguments, and First is the number
	// of the first one in its agent's dialect.
	Positional bool
	First      int
	Settings   []*document.Node // its other behaviour fields
	Syntax     *Syntax
	Task       *Delegation // nil for a plain prompt
}

// A Syntax is one agent's way to fill in a template.
type Syntax struct {
	// Directives finds the shell commands in a template.
	Directives func(template string) []Directive
	// Filler returns how to fill in a piece of the template, as prose or as a
	// command, and how to learn whether any piece has taken the arguments.
	Filler func(c *Command, template, arguments string) (fill func(piece string, prose bool) string, used func() bool)
	// Appendix comes before arguments that no placeholder has taken.
	Appendix string
	// FilesFromRoot says that an @file starts at the project's root, and Strict that a command which fails cancels the prompt.
	FilesFromRoot, Strict bool
}

// A Directive is a shell command in a template.
type Directive struct {
	document.Span
	Command string
}

// Behaviour implements Definition.
func (c *Command) Behaviour(d *Digest) {
	d.Strings(string(c.Body.Sum[:]))
	d.Strings(c.Shell...)
	if c.Positional {
		d.Strings(strconv.Itoa(c.First))
	}
	d.Members(c.Settings)
	if c.Task != nil {
		d.Strings(c.Task.Agent, c.Task.Model.String())
	}
}

// Launches implements Launcher.
func (c *Command) Launches() []Launch {
	var launches []Launch
	for _, command := range c.Shell {
		launches = append(launches, Launch{Shell: command, Env: c.Vars})
	}
	return launches
}

// BodyOf returns the prompt or code of a definition, if it has one.
func BodyOf(def Definition) *Body {
	switch d := def.(type) {
	case *Instruction:
		return &d.Body
	case *Skill:
		return &d.Body
	case *Command:
		return &d.Body
	case *Agent:
		return &d.Prompt
	case *Code:
		return &d.Source
	}
	return nil
}
