package sidecar

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"obf-sidecar/sidecar/session"
	"obf-sidecar/workspace"
	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/redact"
)

// RunArgs name a prompt command. Plan is the digest of a plan that the person has confirmed.
type RunArgs struct {
	ID        string `json:"id"`
	Arguments string `json:"arguments,omitempty"`
	Plan      string `json:"plan,omitempty"`
}

// A Prompt is an expanded command, or else the plan that has to be confirmed first.
type Prompt struct {
	SchemaVersion int           `json:"schemaVersion"`
	Text          string        `json:"text"`
	Plan          *session.Plan `json:"plan,omitzero"`
}

// Run expands a prompt command.
var Run = Action[RunArgs, *Prompt]{Name: "obf.run", changes: true, run: func(ctx context.Context, s *workspace.Service, args RunArgs) (*Prompt, error) {
	use, end := session.Brief(ctx, s)
	defer end()
	var err error
	prompt := &Prompt{SchemaVersion: SchemaVersion}
	prompt.Text, err = use.Run(ctx, args.ID, args.Arguments, func(plan *session.Plan) bool {
		if plan.Digest != args.Plan {
			prompt.Plan = plan
		}
		return prompt.Plan == nil
	})
	if prompt.Plan != nil {
		return prompt, nil
	}
	return prompt, err
}}

// CallArgs name a tool as the gateway does.
type CallArgs struct {
	Tool      string         `json:"tool"`
	Arguments jsontext.Value `json:"arguments,omitempty"`
}

// A Result is a tool's answer, as MCP spells it.
type Result struct {
	SchemaVersion int            `json:"schemaVersion"`
	Result        jsontext.Value `json:"result"`
}

// Call calls one tool, and stops its server again.
var Call = Action[CallArgs, *Result]{Name: "obf.call", changes: true, run: func(ctx context.Context, s *workspace.Service, args CallArgs) (*Result, error) {
	use, end := session.Brief(ctx, s)
	defer end()
	if len(args.Arguments) == 0 {
		args.Arguments = jsontext.Value("{}")
	}
	result, err := use.Call(ctx, session.Call{Name: args.Tool, Arguments: args.Arguments})
	if own, ok := errors.AsType[*jsonrpc.Error](err); ok {
		err = fault.New(fault.Failed, "The server refuses the call: %s", redact.Secrets(own.Message))
	}
	return &Result{SchemaVersion, result}, err
}}

// A Catalog is the tools of one server.
type Catalog struct {
	SchemaVersion int      `json:"schemaVersion"`
	Server        string   `json:"server"`
	Tools         []string `json:"tools"`
}

func (c *Catalog) String() string {
	return fmt.Sprintf("The server %s starts, and has %d tools: %s", redact.Quote(c.Server), len(c.Tools), redact.Inert(redact.Shorten(strings.Join(c.Tools, ", "), 2000)))
}

// TestServer starts an approved server and lists its tools. It also lets every gateway try one again that has failed.
var TestServer = Action[ShowArgs, *Catalog]{Name: "obf.testServer", changes: true, run: func(ctx context.Context, s *workspace.Service, args ShowArgs) (*Catalog, error) {
	use, end := session.Brief(ctx, s)
	defer end()
	name, tools, err := use.Test(ctx, args.ID)
	return &Catalog{SchemaVersion, name, tools}, err
}}

// ActivityArgs ask for a page of the newest nodes, or of those before one.
type ActivityArgs struct {
	Before string `json:"before,omitempty"`
	Limit  int    `json:"limit,omitzero"`
}

// An ActivityPage is what the sessions of a project have done, oldest first.
type ActivityPage struct {
	SchemaVersion int             `json:"schemaVersion"`
	Nodes         []activity.Node `json:"nodes"`
	More          bool            `json:"more"` // there are older ones
}

// Activity reads the logs of every process.
var Activity = Action[ActivityArgs, *ActivityPage]{Name: "obf.activity", run: func(_ context.Context, s *workspace.Service, args ActivityArgs) (*ActivityPage, error) {
	nodes := activity.NewReader(s.Env).Poll()
	for i, n := range nodes {
		if n.Key == args.Before {
			nodes = nodes[:i]
			break
		}
	}
	if args.Limit <= 0 {
		args.Limit = 200
	}
	return &ActivityPage{SchemaVersion, nodes[max(len(nodes)-args.Limit, 0):], len(nodes) > args.Limit}, nil
}}

// Line spells a node for people.
func Line(n activity.Node) string {
	took := ""
	if n.State != "running" && n.State != "interrupted" {
		took = " in " + (time.Duration(n.Updated-n.Started) * time.Microsecond).Round(100*time.Microsecond).String()
	}
	return redact.Inert(strings.TrimSpace(fmt.Sprintf("%s  %-8s %s: %s%s  %s", time.UnixMicro(n.Started).Format("Jan 02 15:04:05"), n.Kind, n.Title, n.State, took, n.Detail)))
}

// Markdown spells the page with the newest first.
func (p *ActivityPage) Markdown() string {
	text := "# Activity\n\n"
	for _, n := range slices.Backward(p.Nodes) {
		text += "    " + Line(n) + "\n"
	}
	return text
}
