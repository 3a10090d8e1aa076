package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"obf-sidecar/owners/instruction"
	"obf-sidecar/owners/mcp"
	"obf-sidecar/owners/skill"
	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

// maxDescription is where Claude Code cuts the description of a tool.
const maxDescription = 4096

// forModel returns what is served of a kind, but for what only a person may invoke.
func (s *Session) forModel(snap *snapshot.Snapshot, kind asset.Kind) []*snapshot.Item {
	return slices.DeleteFunc(s.served(snap, kind), manual)
}

func manual(it *snapshot.Item) bool {
	return slices.ContainsFunc(it.Mirrors, func(m *snapshot.Item) bool { return m.Manual })
}

// Builtins returns the sidecar's own tools, each only if it has something to offer.
func (s *Session) Builtins(snap *snapshot.Snapshot) []mcp.Tool {
	var tools []mcp.Tool
	add := func(name, description string, readOnly bool, properties ...string) {
		for i := 1; i < len(properties); i += 2 {
			properties[i] = string(mcp.Object("type", `"string"`, "description", document.Quote(properties[i])))
		}
		tools = append(tools, mcp.Tool{Name: name, Rest: mcp.Object(
			"description", document.Quote(description),
			"inputSchema", string(mcp.Object("type", `"object"`, "properties", string(mcp.Object(properties...)))),
			"annotations", fmt.Sprintf(`{"readOnlyHint":%v}`, readOnly),
			"_meta", `{"anthropic/alwaysLoad":true}`)})
	}
	if len(s.served(snap, asset.KindInstruction)) > 0 {
		add("instructions", "Returns further rules of this user and project, which you have not been given. Call it before you start, and again with the path of a file before you change it.",
			true, "path", "A file or folder in the project.")
	}
	if skills := s.forModel(snap, asset.KindSkill); len(skills) > 0 {
		add("skill", index("Loads a skill, or one of its files. Load one when its description fits the task.", skills, maxDescription), true,
			"name", "The skill. Without it, all are listed.", "file", "One of the skill's own files.")
	}
	if commands := s.forModel(snap, asset.KindCommand); len(commands) > 0 {
		add("command", index("Returns the prompt of a command, for you to follow. Call it when the user names one, as in /name.", commands, maxDescription),
			!slices.ContainsFunc(commands, func(it *snapshot.Item) bool { return it.Risk >= snapshot.Runs }),
			"name", "The command. Without it, all are listed.", "arguments", "What the user wrote after its name.")
	}
	return tools
}

// index lists things within a size. Descriptions get shorter before any name is left out.
func index(head string, items []*snapshot.Item, size int) string {
	const rest = "\n%d more are left out here; call this tool with no name for all."
	for room := 1024; ; room /= 2 {
		text := head
		for i, it := range items {
			line := "\n- " + redact.Inert(redact.Shorten(it.Name, 100))
			if it.Description != "" && room >= 32 {
				line += ": " + redact.Inert(redact.Shorten(strings.Join(strings.Fields(it.Description), " "), room))
			}
			if text += line; len(text)+len(rest)+8 > size && room < 32 {
				return strings.TrimSuffix(text, line) + fmt.Sprintf(rest, len(items)-i)
			}
		}
		if len(text) <= size {
			return text
		}
	}
}

// Tools returns every tool. A server that fails is left out, and the editor says why.
func (s *Session) Tools(ctx context.Context) ([]mcp.Tool, error) {
	tools, _ := s.serverTools(ctx, s.Pool.Offer)
	view, err := s.service.Settled(ctx)
	if err != nil {
		return nil, err
	}
	return append(s.Builtins(view.Disk), tools...), nil
}

// A Call is the use of a tool by its public name.
type Call struct {
	Name      string
	Arguments jsontext.Value
	Progress  func(params jsontext.Value)
	// Confirm asks the person about a plan. It is nil where nobody can be asked.
	Confirm func(*Plan) bool
}

// Call returns a result in MCP's shape, or a refusal.
func (s *Session) Call(ctx context.Context, c Call) (result []byte, err error) {
	node := s.Log.Start(activity.Call, c.Name)
	defer func() {
		// A server's own error may repeat the arguments.
		if _, ours := errors.AsType[*fault.Error](err); err != nil && !ours && !errors.Is(err, context.Canceled) {
			node.End(errors.New("The server answered with an error.")) //nolint:revive,staticcheck // it is shown as a sentence
		} else {
			node.End(err)
		}
	}()
	if c.Name != "instructions" && c.Name != "skill" && c.Name != "command" {
		return s.callServer(ctx, c.Name, c.Arguments, c.Progress)
	}
	text, err := s.builtin(ctx, c)
	return Text(text), err
}

// Text returns the result that is one text.
func Text(text string, more ...string) []byte {
	return mcp.Object(append([]string{"content", "[" + string(mcp.Object("type", `"text"`, "text", document.Quote(text))) + "]"}, more...)...)
}

func (s *Session) builtin(ctx context.Context, c Call) (string, error) {
	var args struct{ Name, File, Path, Arguments string }
	if json.Unmarshal([]byte(cmp.Or(string(c.Arguments), "{}")), &args, mcp.Lenient, json.MatchCaseInsensitiveNames(true)) != nil {
		return "", fault.New(fault.InvalidRequest, "The arguments of `%s` are an object of strings.", c.Name)
	}
	snap, err := s.verified(ctx)
	if err != nil {
		return "", err
	}
	if c.Name == "instructions" {
		var assets []*asset.Asset
		for _, it := range s.served(snap, asset.KindInstruction) {
			assets = append(assets, it.Asset)
		}
		if args.Path != "" {
			args.Path = place.Real(place.Join(snap.Env.Cwd, args.Path))
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		return instruction.Serve(snap.Env, assets, args.Path, s.joined), nil
	}
	kind := asset.Kind(c.Name)
	if args.Name == "" {
		return index("These are served:", s.forModel(snap, kind), 256<<10), nil
	}
	it, err := s.find(snap, kind, strings.TrimPrefix(args.Name, "/"))
	switch {
	case err != nil:
		return "", err
	case manual(it):
		return "", fault.New(fault.PolicyDenied, "Only the user may invoke the %s %s.", kind, redact.Quote(it.Name))
	case kind == asset.KindCommand:
		return s.run(ctx, snap, it, args.Arguments, c.Confirm)
	case args.File != "":
		return skill.Read(it.Asset, args.File)
	}
	return skill.Load(it.Asset)
}

// Fingerprint changes when the tools do, but for a change in a server's own catalog.
func (s *Session) Fingerprint(snap *snapshot.Snapshot) string {
	var d asset.Digest
	for _, t := range s.Builtins(snap) {
		d.Strings(t.Name, string(t.Rest))
	}
	for _, r := range s.routes(snap) {
		d.Strings(r.Name, r.Version, fmt.Sprint(s.Pool.Pardoned(r.Route)))
	}
	sum := d.Sum()
	return string(sum[:])
}
