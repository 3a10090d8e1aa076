package claudecode

import (
	"cmp"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/place"
)

// inputKeys are Claude Code's names for the arguments of the sidecar's tools, where they differ.
var inputKeys = map[string]map[string]string{
	asset.ToolRead:   {"path": "file_path"},
	asset.ToolWrite:  {"path": "file_path"},
	asset.ToolEdit:   {"path": "file_path", "old": "old_string", "new": "new_string", "all": "replace_all"},
	asset.ToolSearch: {"query": "pattern"},
	asset.ToolSkill:  {"name": "skill"},
	asset.ToolTask:   {"agent": "subagent_type"},
}

var hookDialect = &asset.HookDialect{
	Tool: func(_ *place.Env, e *asset.Event) ([]string, jsontext.Value) {
		if e.Use.Server != "" {
			return []string{kit.ServerTool(e.Use)}, e.Arguments
		} else if counterparts[e.Use.Own] == nil {
			return []string{cmp.Or(e.Use.Own, e.Use.Tool)}, e.Arguments
		}
		input := kit.Members(e.Arguments)
		for ours, theirs := range inputKeys[e.Use.Own] {
			if input[theirs] = input[ours]; input[ours] == nil {
				delete(input, theirs)
			}
			delete(input, ours)
		}
		if e.Use.OnFile() && len(e.Subjects) > 0 {
			input["file_path"] = e.Subjects[0]
		}
		return counterparts[e.Use.Own], kit.Encode(input)
	},
	Arguments: func(e *asset.Event, input jsontext.Value) jsontext.Value {
		if e.Use.Own == "" {
			return input
		}
		arguments := kit.Members(input)
		for ours, theirs := range inputKeys[e.Use.Own] {
			if value, given := arguments[theirs]; given {
				arguments[ours] = value
			}
		}
		return kit.Encode(arguments)
	},
	Selects: func(env *place.Env, h *asset.Hook, e *asset.Event, values []string) bool {
		condition := h.Setting("if").Str()
		if e.Failed || !matchers.Selects(h.Matcher, values) { // a call that fails has an event of its own
			return false
		} else if condition == "" {
			return true
		}
		r := parseRule(&document.Node{Value: condition}, "")
		return e.Use != asset.Use{} && !joinsRules(condition) && r.names(e.Use) && (e.Subjects == nil || slices.ContainsFunc(e.Subjects, func(subject string) bool {
			return r.fits(env, env.Cwd, asset.Use{Own: e.Use.Own, Subject: subject})
		}))
	},
	Start: func(_ *place.Env, h *asset.Hook, _ string) ([]string, time.Duration) {
		shell := map[string][]string{"": kit.Sh(), "bash": {"bash", "-c"}, "powershell": {"pwsh", "-NoProfile", "-NonInteractive", "-Command"}}[h.Setting("shell").Str()]
		return append(shell, h.Launch.Shell), cmp.Or(h.Timeout, 10*time.Minute)
	},
	Reply: kit.LenientReply,
}
