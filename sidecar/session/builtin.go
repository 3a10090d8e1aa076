package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"obf-sidecar/owners/agent"
	"obf-sidecar/owners/instruction"
	"obf-sidecar/owners/mcp"
	"obf-sidecar/owners/search"
	"obf-sidecar/owners/skill"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

// maxDescription is where Claude Code cuts the description of a tool.
const maxDescription = 4096

// kinds are what each built-in tool serves.
var kinds = map[string]asset.Kind{asset.ToolInstructions: asset.KindInstruction, asset.ToolSkill: asset.KindSkill, asset.ToolCommand: asset.KindCommand, asset.ToolTask: asset.KindAgent}

// reserves reports whether a name is the agent's or the preset's, which come before the global ones.
func (s *Session) reserves(name string) bool {
	if s.role != nil && slices.ContainsFunc(agent.Tools(), func(t mcp.Tool) bool { return t.Name == name }) {
		return true
	}
	return kinds[name] != "" && (s.role != nil || s.Preset().Has(string(kinds[name]))) || name == asset.ToolSearch && s.Preset().Has(name)
}

// Builtins returns the sidecar's own tools, each only if it has something to offer.
func (s *Session) Builtins(snap *snapshot.Snapshot) []mcp.Tool {
	var tools []mcp.Tool
	// An agent that runs here is given its instructions unasked.
	if !s.child && (s.role != nil || len(s.served(snap, asset.KindInstruction)) > 0) {
		tools = append(tools, mcp.OwnTool(asset.ToolInstructions, "Returns further rules of this user and project, which you have not been given. Call it before you start, and again with the path of a file before you change it.",
			true, "path string: A file or folder in the project."))
	}
	if skills := s.forModel(snap, asset.KindSkill); len(skills) > 0 {
		tools = append(tools, mcp.OwnTool(asset.ToolSkill, index("Loads a skill, or one of its files. Load one when its description fits the task.", skills, maxDescription), true,
			"name string: The skill. Without it, all are listed.", "file string: One of the skill's own files."))
	}
	if commands := s.forModel(snap, asset.KindCommand); len(commands) > 0 {
		tools = append(tools, mcp.OwnTool(asset.ToolCommand, index("Returns the prompt of a command, for you to follow, or the answer of the agent that it names. Call it when the user names one, as in /name.", commands, maxDescription),
			!slices.ContainsFunc(commands, acts), "name string: The command. Without it, all are listed.", "arguments string: What the user wrote after its name."))
	}
	if agents := s.forModel(snap, asset.KindAgent); len(agents) > 0 {
		tools = append(tools, mcp.OwnTool(asset.ToolTask, index("Hands work to an agent, and returns its answer. It knows nothing of this conversation.", agents, maxDescription), false,
			"agent string: The agent. Without it, all are listed.", "prompt string: All that it needs to know, and what it is to answer."))
	}
	if s.role != nil {
		tools = append(tools, agent.Tools()...)
	} else if s.searchable(snap) == nil {
		tools = append(tools, search.Tool())
	}
	return slices.DeleteFunc(tools, func(t mcp.Tool) bool { return s.role.allows(asset.Use{Own: t.Name}) == asset.Deny })
}

// index lists things within a size. Descriptions get shorter before any name is left out.
func index(head string, items []*snapshot.Item, size int) string {
	const rest = "\n%d more are left out here; call this tool with no name for all."
	const shortest = 32
	for room := 1024; ; room /= 2 {
		text := []byte(head)
		for i, it := range items {
			line := "\n- " + redact.Inert(redact.Shorten(it.Name, 100))
			if it.Description != "" && room >= shortest {
				line += ": " + redact.Inert(redact.Shorten(strings.Join(strings.Fields(it.Description), " "), room))
			}
			if room < shortest && len(text)+len(line)+len(rest)+8 > size {
				return string(fmt.Appendf(text, rest, len(items)-i))
			}
			if text = append(text, line...); len(text) > size {
				break
			}
		}
		if len(text) <= size {
			return string(text)
		}
	}
}

func (s *Session) builtin(ctx context.Context, c Call) (string, error) {
	if c.Name == asset.ToolSearch {
		var query Query
		if json.Unmarshal(c.Arguments, &query, mcp.Lenient) != nil {
			return "", fault.New(fault.InvalidRequest, "The arguments are not those that `search` takes.")
		}
		answer, err := s.Search(ctx, query, c.Person)
		if err != nil {
			return "", err
		}
		return answer.String(), nil
	} else if kinds[c.Name] == "" {
		return s.hands(ctx, c.Person).Use(ctx, c.Name, c.Arguments)
	}
	var args map[string]string
	if json.Unmarshal(c.Arguments, &args, mcp.Lenient) != nil {
		return "", fault.New(fault.InvalidRequest, "The arguments of `%s` are an object of strings.", c.Name)
	}
	snap, err := s.verified(ctx)
	if err != nil {
		return "", err
	}
	kind, name := kinds[c.Name], args["name"]
	if kind == asset.KindAgent {
		name = args["agent"]
	}
	switch {
	case kind == asset.KindInstruction && args["path"] == "":
		return cmp.Or(strings.TrimSpace(s.Prompted()+"\n\n"+s.instructions(snap, "", true)), "No further instructions apply."), nil
	case kind == asset.KindInstruction:
		return cmp.Or(s.instructions(snap, place.Real(place.Join(snap.Env.Cwd, args["path"])), true), "No further instructions apply."), nil
	case name == "" && args["prompt"] != "":
		return "", fault.New(fault.InvalidRequest, "A task needs the name of an `agent`.")
	case name == "":
		return index("These are served:", s.forModel(snap, kind), 256<<10), nil
	}
	it, err := s.find(snap, kind, strings.TrimPrefix(name, "/"))
	if err == nil && manual(it) {
		err = fault.New(fault.PolicyDenied, "Only the user may invoke the %s %s.", kind, redact.Quote(it.Name))
	} else if err == nil {
		err = s.clear(ctx, s.rules(it)(useOf(it)), c)
	}
	switch {
	case err != nil:
		return "", err
	case kind == asset.KindCommand:
		return s.run(ctx, snap, it, args["arguments"], c.Person, nil)
	case kind == asset.KindAgent && !it.Def.(*asset.Agent).Subagent:
		return "", fault.New(fault.Unsupported, "The agent %s only leads a session, as in `obf-sidecar run --agent`.", redact.Quote(it.Name))
	case kind == asset.KindAgent:
		return s.task(ctx, snap, job{agent: it, prompt: args["prompt"]}, c.Person)
	case args["file"] != "":
		return skill.Read(it.Asset, args["file"])
	}
	return skill.Load(it.Asset)
}

// instructions returns what applies to a real path. Without again, it is only what the session has not had yet.
func (s *Session) instructions(snap *snapshot.Snapshot, path string, again bool) string {
	var assets []*asset.Asset
	items := s.served(snap, asset.KindInstruction)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, it := range items {
		if again || it.Native == asset.OnDemand && !s.joined[it.Digest()] {
			assets = append(assets, it.Asset)
		}
	}
	return instruction.Serve(snap.Env, assets, path, s.joined)
}
