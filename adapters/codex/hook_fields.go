package codex

import (
	"slices"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/field"
)

var events = kit.Events{
	{Name: "PreToolUse", Match: kit.MatchTool, Doc: "Before a tool call. Exit 2 with text on stderr blocks it; any other failure lets it go ahead."},
	{Name: "PostToolUse", Match: kit.MatchTool, Doc: "After a tool call. Exit 2 replaces the result."},
	{Name: "PermissionRequest", Match: kit.MatchTool, Doc: "When the user would be asked for permission."},
	{Name: "UserPromptSubmit", Doc: "Before a prompt is sent. Stdout reaches the model; exit 2 blocks the prompt."},
	{Name: "SessionStart", Match: kit.MatchOther, Values: []string{"startup", "resume", "clear", "compact", "fork"}, Doc: "When a session begins. Stdout reaches the model."},
	{Name: "SessionEnd", Match: kit.MatchOther, Doc: "When a session ends. It gets at most 3 seconds."},
	{Name: "Stop", Doc: "When the model has finished. Exit 2 continues the turn."},
	{Name: "SubagentStart", Match: kit.MatchOther, Doc: "When a subagent starts."},
	{Name: "SubagentStop", Match: kit.MatchOther, Doc: "When a subagent has finished."},
	{Name: "PreCompact", Match: kit.MatchOther, Values: []string{"manual", "auto"}, Doc: "Before the context is compacted."},
	{Name: "PostCompact", Match: kit.MatchOther, Values: []string{"manual", "auto"}, Doc: "After the context was compacted."},
	{Name: "PreModelRequest", Doc: "Before each request to the model."},
	{Name: "PostModelRequest", Doc: "After each request to the model."},
	{Name: "Interrupt", Doc: "When the user interrupts."},
}

var matchers = &kit.Matchers{
	Agent:      agent,
	Separators: "|",
	Tools:      []string{"Bash", "apply_patch", "Edit", "Write", "spawn_agent", "Agent", "update_plan", "view_image"},
	Absent:     map[string]string{"MultiEdit": "Edit", "Task": "Agent", "shell": "Bash", "Read": "", "Grep": "", "Glob": ""},
}

// optional lets a JSON null stand for a value that is absent, as Codex does.
func optional(t *field.Type) *field.Type {
	return &field.Type{Name: t.String(), Or: []*field.Type{t, {Kinds: document.Null}}}
}

var handlerCommon = field.Table{
	{Name: "type", Type: field.Enum("command", "mcp_tool", "prompt", "agent"), Required: true, Doc: "What the hook runs. Codex skips `prompt` and `agent`."},
	{Name: "timeout", Type: optional(integer), Doc: "The longest run, in whole seconds. The default is 600."},
	{Name: "statusMessage", Type: optional(field.String), Class: field.Display, Doc: "Shown while it runs."},
	{Name: "onFailure", Type: field.Enum("continue", "block"), Doc: "With `block`, a hook that fails blocks the action too."},
	{Name: "if", Class: field.Misleading, Doc: "The hook runs for every call that the matcher selects."},
	{Name: "args", Class: field.Misleading, Doc: "The command runs without them."},
}

var commandHandler = field.Object(slices.Concat(handlerCommon, field.Table{
	{Name: "command", Type: field.String, Required: true, Doc: "Run by the user's shell where Codex started, with JSON on stdin."},
	{Name: "commandWindows", Type: optional(field.String), Doc: "Run instead on Windows."},
	{Name: "command_windows", Type: optional(field.String), Doc: "Another name for `commandWindows`."},
	{Name: "async", Type: field.Bool, Class: field.Unsupported, Doc: "Runs in the background, and cannot block."},
	{Name: "additionalContextLimit", Type: optional(integer), Doc: "The most tokens of output that reach the model."},
}))

var toolHandler = field.Object(slices.Concat(handlerCommon, field.Table{
	{Name: "server", Type: field.String, Required: true, Class: field.Unsupported, Doc: "The server to call."},
	{Name: "tool", Type: field.String, Required: true, Doc: "Its tool."},
	{Name: "input", Type: field.Map, Doc: "The tool's arguments."},
}))

func handlerType(n *document.Node) *field.Type {
	switch n.Get("type").Str() {
	case "command":
		return commandHandler
	case "mcp_tool":
		return toolHandler
	}
	return field.Object(handlerCommon[:1])
}

var hooksType = field.Object(events.Table(field.ListOf(field.Object(field.Table{
	{Name: "matcher", Type: optional(&field.Type{Kinds: document.String, Offer: matchers.Tools}), Doc: "Exact names joined by `|`, or a regular expression. Empty or `*` matches all."},
	{Name: "hooks", Type: field.Lax(field.ListOf(commandHandler)), Doc: "The handlers to run."},
}))))

var hooksFileType = field.Object(field.Table{
	{Name: "description", Type: optional(field.String), Class: field.Display, Doc: "For people."},
	{Name: "hooks", Type: field.Lax(hooksType), Doc: "The hooks, by event. No other key may stand beside this one, not even `$schema`."},
})
