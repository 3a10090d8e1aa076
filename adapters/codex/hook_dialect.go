package codex

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/place"
)

var hookDialect = &asset.HookDialect{
	Tool: func(_ *place.Env, e *asset.Event) ([]string, jsontext.Value) {
		switch e.Use.Own {
		case asset.ToolShell:
			return []string{"Bash"}, kit.Encode(map[string]any{"command": kit.Members(e.Arguments)["command"]})
		case asset.ToolEdit, asset.ToolWrite:
			return []string{"apply_patch", "Edit", "Write"}, kit.Encode(map[string]any{"command": patch(e)})
		case asset.ToolTask:
			return []string{"spawn_agent", "Agent"}, e.Arguments
		}
		if name := kit.ServerTool(e.Use); e.Use.Server != "" {
			return []string{strings.ReplaceAll(name, "-", "_"), name}, e.Arguments
		}
		return []string{cmp.Or(e.Use.Own, e.Use.Tool)}, e.Arguments
	},
	// A patch that is rewritten leaves the file tools without their arguments, so they refuse.
	Arguments: func(_ *asset.Event, input jsontext.Value) jsontext.Value { return input },
	Selects: func(_ *place.Env, h *asset.Hook, _ *asset.Event, values []string) bool {
		return matchers.Selects(h.Matcher, values)
	},
	Start: func(env *place.Env, h *asset.Hook, event string) ([]string, time.Duration) {
		patience := cmp.Or(h.Timeout, 10*time.Minute)
		if event == asset.SessionEnd {
			patience = min(cmp.Or(h.Timeout, time.Second), 3*time.Second)
		}
		if command := h.Setting("commandWindows").Str() + h.Setting("command_windows").Str(); runtime.GOOS == "windows" && command != "" {
			return []string{"cmd", "/C", command}, patience
		}
		return []string{cmp.Or(env.Getenv("SHELL"), kit.Sh()[0]), "-c", h.Launch.Shell}, patience
	},
	Reply: reply,
}

// patch spells a change to a file as Codex's own tool takes it.
func patch(e *asset.Event) string {
	args := kit.Members(e.Arguments)
	lines := func(sign, key string) string {
		text, _ := args[key].(string)
		return sign + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+sign) + "\n"
	}
	if e.Use.Own == asset.ToolWrite {
		return fmt.Sprintf("*** Begin Patch\n*** Add File: %v\n%s*** End Patch\n", args["path"], lines("+", "content"))
	}
	return fmt.Sprintf("*** Begin Patch\n*** Update File: %v\n@@\n%s%s*** End Patch\n", args["path"], lines("-", "old"), lines("+", "new"))
}

// reply counts as a failure much that another agent would act on.
func reply(event string, status int, stdout, stderr string) asset.Verdict {
	v := kit.LenientReply(event, status, stdout, stderr)
	v.Replace = event == asset.PostToolUse
	var r kit.Reply
	switch stdout = strings.TrimSpace(stdout); {
	case status == 2 && strings.TrimSpace(stderr) == "":
		return asset.Verdict{Failure: "it ended with status 2, and gave no reason on stderr"}
	case status != 0 || stdout == "" || !strings.HasPrefix(stdout, "{") && event != asset.Stop:
	case json.Unmarshal([]byte(stdout), &r, json.RejectUnknownMembers(true)) != nil:
		return asset.Verdict{Failure: "its reply is not the JSON that " + agent + " takes"}
	case r.Decision == "block" && r.Reason == "" || r.Specific.Decision == "deny" && r.Specific.Reason == "":
		return asset.Verdict{Failure: "it refuses without a reason"}
	case event == asset.PreToolUse && (r.Continue != nil && !*r.Continue || v.Ask || v.Block == "" && (r.Specific.Decision == "allow") != (r.Specific.Input != nil)):
		return asset.Verdict{Failure: agent + " does not take this decision"}
	}
	return v
}
