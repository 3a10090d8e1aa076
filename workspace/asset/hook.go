package asset

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/place"
)

// The events that the sidecar fires.
const (
	SessionStart     = "SessionStart"
	SessionEnd       = "SessionEnd"
	UserPromptSubmit = "UserPromptSubmit"
	PreToolUse       = "PreToolUse"
	PostToolUse      = "PostToolUse"
	SubagentStart    = "SubagentStart"
	SubagentStop     = "SubagentStop"
	Stop             = "Stop"
)

// The catalog's names for the events that all ecosystems have.
const (
	ToolBefore = "tool-before"
	ToolAfter  = "tool-after"
)

// Fired reports whether the sidecar has an event.
func Fired(event string) bool {
	return slices.Contains([]string{SessionStart, SessionEnd, UserPromptSubmit, PreToolUse, PostToolUse, SubagentStart, SubagentStop, Stop}, event)
}

// A Hook is one handler of an event, which is the asset's name.
type Hook struct {
	Matcher  string
	Type     string
	Timeout  time.Duration
	Launch   Launch           // of a command handler
	Settings []*document.Node // the handler's behaviour fields
	// Dialect is the ecosystem by whose rules the sidecar runs it. It is empty for one that is only listed.
	Dialect string
	Import  *HookImport
}

// A HookImport ties a hook to the snapshot that it was imported with.
type HookImport struct {
	Dir string // holds the copied scripts
	Sum Sum    // of the whole snapshot
	// Seal is the version of Sum that the user applied, at that revision of the decision store.
	Seal     string
	Revision uint64
	// Pinned is the code in the project that it was reviewed with, and that has no copy.
	Pinned []Covered
}

// HookFiles is the variable through which an imported command finds the copied scripts.
const HookFiles = "OBF_HOOK_FILES"

// Behaviour implements Definition.
func (h *Hook) Behaviour(d *Digest) {
	d.Strings(h.Matcher, h.Type)
	if d.Members(h.Settings); h.Import != nil {
		d.Strings(string(h.Import.Sum[:]))
	}
}

// Launches implements Launcher.
func (h *Hook) Launches() []Launch { return []Launch{h.Launch} }

// Setting returns a field of the handler, or nil.
func (h *Hook) Setting(key string) *document.Node { return document.Group(h.Settings).Get(key) }

// An Event is something that hooks are told of.
type Event struct {
	Name string
	// Use, with its Subjects, is the call of a tool event. Result is as MCP spells it.
	Use               Use
	Subjects          []string
	Arguments, Result jsontext.Value
	Failed            bool
	Agent             string
	Text              string // the prompt, or the last answer
	Again             bool   // a hook has made the agent go on before
}

// A HookDialect is how one agent selects, starts and understands its command hooks.
type HookDialect struct {
	// Tool returns the names that a tool has there, the proper one first, and its arguments as a hook gets them.
	Tool func(env *place.Env, e *Event) (names []string, input jsontext.Value)
	// Arguments turns input that a hook has rewritten into the tool's own again.
	Arguments func(e *Event, input jsontext.Value) jsontext.Value
	// Selects reports whether a hook runs for an event whose matcher sees these values.
	Selects func(env *place.Env, h *Hook, e *Event, values []string) bool
	// Start returns the command line of a hook, and its time.
	Start func(env *place.Env, h *Hook, event string) ([]string, time.Duration)
	// Reply reads what a hook that ran to its end has left.
	Reply func(event string, status int, stdout, stderr string) Verdict
}

// A Verdict is what a hook has said. It can hold something back, and lifts nothing.
type Verdict struct {
	// Block is the reason to refuse a call or a prompt, to object to a result, or to make an agent go on.
	Block string
	// Replace says that after a call the reason takes the result's place.
	Replace bool
	Ask     bool
	Input   jsontext.Value // the call's new arguments
	Context string         // for the model
	// Failure says why its word does not count.
	Failure string
}
