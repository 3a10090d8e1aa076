package kit

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"obf-sidecar/workspace/asset"
)

// A Reply is the JSON that a hook may print.
type Reply struct {
	Continue       *bool  `json:"continue"`
	StopReason     string `json:"stopReason"`
	SuppressOutput bool   `json:"suppressOutput"`
	SystemMessage  string `json:"systemMessage"`
	Decision       string `json:"decision"`
	Reason         string `json:"reason"`
	Specific       struct {
		Event    string         `json:"hookEventName"`
		Decision string         `json:"permissionDecision"`
		Reason   string         `json:"permissionDecisionReason"`
		Input    jsontext.Value `json:"updatedInput"`
		Context  string         `json:"additionalContext"`
	} `json:"hookSpecificOutput"`
}

// Speaks reports whether the plain output of a hook on the event reaches the model.
func Speaks(event string) bool { return event == asset.SessionStart || event == asset.UserPromptSubmit }

// LenientReply passes over what it does not know in a reply, and blocks even without a reason.
func LenientReply(event string, status int, stdout, stderr string) (v asset.Verdict) {
	const unexplained = "It gives no reason."
	var r Reply
	switch stdout = strings.TrimSpace(stdout); {
	case status == 2 && event != asset.SessionStart && event != asset.SessionEnd && event != asset.SubagentStart:
		return asset.Verdict{Block: cmp.Or(strings.TrimSpace(stderr), unexplained)}
	case status != 0:
		return asset.Verdict{Failure: fmt.Sprint("it ended with status ", status)}
	case !strings.HasPrefix(stdout, "{") || !jsontext.Value(stdout).IsValid(jsontext.AllowDuplicateNames(true)):
		if Speaks(event) {
			v.Context = stdout
		}
		return v
	case json.Unmarshal([]byte(stdout), &r, jsontext.AllowDuplicateNames(true)) != nil:
		return asset.Verdict{Failure: "a field of its reply has the wrong type"}
	}
	switch v.Context = r.Specific.Context; {
	case r.Continue != nil && !*r.Continue:
		if event != asset.Stop && event != asset.SubagentStop { // there it means what would happen anyway
			v.Block = cmp.Or(r.StopReason, unexplained)
		}
	case r.Decision == "block":
		v.Block = cmp.Or(r.Reason, unexplained)
	case event != asset.PreToolUse:
	case r.Specific.Decision == "deny":
		v.Block = cmp.Or(r.Specific.Reason, unexplained)
	default:
		v.Ask, v.Input = r.Specific.Decision == "ask" || r.Specific.Decision == "defer", r.Specific.Input
	}
	return v
}
