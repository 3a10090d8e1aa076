package sidecar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"obf-sidecar/sidecar/session"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/settings"
)

// RunArgs name a prompt command, or an agent whose prompt is Arguments. Plan is the digest of a plan that the person has confirmed.
type RunArgs struct {
	ID        string `json:"id,omitempty"`
	Agent     string `json:"agent,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	Plan      string `json:"plan,omitempty"`
	session.Options
}

// A Prompt is an expanded command or an agent's answer, or else the plan that has to be confirmed first.
type Prompt struct {
	SchemaVersion int           `json:"schemaVersion"`
	Text          string        `json:"text"`
	Plan          *session.Plan `json:"plan,omitzero"`
}

// Run expands a prompt command, or runs an agent.
var Run = Action[RunArgs, *Prompt]{Name: "obf.run", changes: true, run: func(ctx context.Context, s *Host, args RunArgs) (*Prompt, error) {
	use, leave, err := s.use(ctx, "run", args.Options)
	if err != nil {
		return nil, err
	}
	defer leave()
	prompt, person := &Prompt{SchemaVersion: SchemaVersion}, s.Person
	person.Confirm = func(ctx context.Context, q *session.Question) bool {
		if q.Plan == nil {
			return s.Person.Confirm != nil && s.Person.Confirm(ctx, q)
		} else if q.Plan.Digest != args.Plan {
			prompt.Plan = q.Plan
		}
		return prompt.Plan == nil
	}
	if args.Agent != "" {
		prompt.Text, err = use.RunAgent(ctx, args.Agent, args.Arguments, person)
	} else {
		prompt.Text, err = use.Run(ctx, args.ID, args.Arguments, person)
	}
	if prompt.Plan != nil {
		return prompt, nil
	}
	return prompt, err
}}

// CallArgs name a tool as the gateway does.
type CallArgs struct {
	Tool      string         `json:"tool"`
	Arguments jsontext.Value `json:"arguments,omitempty"`
	session.Options
}

// A Result is a tool's answer, as MCP spells it.
type Result struct {
	SchemaVersion int            `json:"schemaVersion"`
	Result        jsontext.Value `json:"result"`
}

// Markdown spells it as a page.
func (r *Result) Markdown() string {
	var out strings.Builder
	text, failed := session.TextOf(r.Result)
	out.WriteString("# A tool call\n")
	heading := "Its result"
	if failed {
		heading = "Its error"
	}
	block(&out, heading, redact.Lines(text))
	return out.String()
}

// Call calls one tool.
var Call = Action[CallArgs, *Result]{Name: "obf.call", changes: true, run: func(ctx context.Context, s *Host, args CallArgs) (*Result, error) {
	use, leave, err := s.use(ctx, "call", args.Options)
	if err != nil {
		return nil, err
	}
	defer leave()
	// A person who is asked for the arguments types them as text.
	if typed := ""; json.Unmarshal(args.Arguments, &typed) == nil {
		args.Arguments = jsontext.Value(cmp.Or(typed, "{}"))
	}
	result, err := use.Call(ctx, session.Call{Name: args.Tool, Arguments: args.Arguments, Person: s.Person, ByHand: true})
	if own, ok := errors.AsType[*jsonrpc.Error](err); ok {
		err = fault.New(fault.Failed, "The server refuses the call: %s", redact.Secrets(own.Message))
	}
	return &Result{SchemaVersion, result}, err
}}

// A Catalog is the tools of one server, or of a script tool's file.
type Catalog struct {
	SchemaVersion int        `json:"schemaVersion"`
	Kind          asset.Kind `json:"kind"`
	Server        string     `json:"server"`
	Tools         []string   `json:"tools"`
}

func (c *Catalog) String() string {
	return fmt.Sprintf("The %s %s starts, and has %d tools: %s", c.Kind.Noun(), redact.Quote(c.Server), len(c.Tools), redact.Inert(redact.Shorten(strings.Join(c.Tools, ", "), 2000)))
}

// TestServer starts an approved server or script tool, lists its tools and stops it. It also lets every gateway try one again that has failed.
var TestServer = Action[ShowArgs, *Catalog]{Name: "obf.testServer", changes: true, run: func(ctx context.Context, s *Host, args ShowArgs) (*Catalog, error) {
	use, leave, err := s.use(ctx, "test", session.Options{Preset: settings.DefaultPreset})
	if err != nil {
		return nil, err
	}
	defer leave()
	it, tools, err := use.Test(ctx, args.ID)
	if err != nil {
		return nil, err
	}
	return &Catalog{SchemaVersion, it.Kind, it.Name, tools}, nil
}}
