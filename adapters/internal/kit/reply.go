package kit

import (
	"cmp"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"obf-sidecar/workspace/asset"
)

// Selects reports whether a matcher takes in one of the values.
func (m *Matchers) Selects(matcher string, values []string) bool {
	if matcher == "" || matcher == "*" {
		return true
	} else if m.exact(matcher) {
		return slices.ContainsFunc(m.names(matcher), func(name string) bool { return slices.Contains(values, strings.TrimSpace(name)) })
	}
	re, err := regexp.Compile(matcher)
	return err == nil && slices.ContainsFunc(values, re.MatchString)
}

// Foreign reports whether a matcher works in its agent, in a syntax that the sidecar lacks.
func (m *Matchers) Foreign(matcher string) bool {
	if matcher == "*" || m.exact(matcher) || !m.Valid(matcher) {
		return false
	}
	_, err := regexp.Compile(matcher)
	return err != nil
}

func (m *Matchers) names(matcher string) []string {
	return strings.FieldsFunc(matcher, func(r rune) bool { return r != ' ' && r != '-' && strings.ContainsRune(m.Separators, r) })
}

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
		return asset.Verdict{Context: map[bool]string{true: stdout}[Speaks(event)]}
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

// ServerTool returns the name under which hooks know a server's tool.
func ServerTool(u asset.Use) string {
	return "mcp__" + asset.ToolName(u.Server) + "__" + asset.ToolName(u.Tool)
}

// Members decodes an object of arguments. Anything else has none.
func Members(arguments jsontext.Value) map[string]any {
	members := map[string]any{}
	_ = json.Unmarshal(arguments, &members, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) // the tool refuses it too
	return members
}

// Encode is the inverse of Members.
func Encode(members map[string]any) jsontext.Value {
	text, _ := json.Marshal(members, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // it came from JSON
	return text
}

// Sh returns the shell of a hook that names none.
func Sh() []string {
	if runtime.GOOS == "windows" {
		return []string{"bash", "-c"}
	}
	return []string{"/bin/sh", "-c"}
}
