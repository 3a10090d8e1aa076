package claudecode

import (
	"slices"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/field"
)

var events = kit.Events{
	{Name: "PreToolUse", Match: kit.MatchTool, Doc: "Before a tool call. Exit 2 blocks it; any other failure lets it go ahead."},
	{Name: "PostToolUse", Match: kit.MatchTool, Doc: "After a tool call. With exit 2 the model gets stderr."},
	{Name: "PostToolUseFailure", Match: kit.MatchTool, Doc: "After a tool call that failed."},
	{Name: "PermissionRequest", Match: kit.MatchTool, Doc: "When the user would be asked for permission."},
	{Name: "PermissionDenied", Match: kit.MatchTool, Doc: "After a call was refused."},
	{Name: "UserPromptSubmit", Doc: "Before a prompt is sent. Stdout reaches the model; exit 2 drops the prompt."},
	{Name: "SessionStart", Match: kit.MatchOther, Values: []string{"startup", "resume", "clear", "compact", "fork"}, Doc: "When a session begins. Stdout reaches the model."},
	{Name: "SessionEnd", Match: kit.MatchOther, Doc: "When a session ends."},
	{Name: "Stop", Doc: "When the model has finished. Exit 2 forces another turn."},
	{Name: "StopFailure", Match: kit.MatchOther, Doc: "When a turn ends in an error."},
	{Name: "Notification", Match: kit.MatchOther, Doc: "When the user is notified."},
	{Name: "SubagentStart", Match: kit.MatchOther, Doc: "When a subagent starts."},
	{Name: "SubagentStop", Match: kit.MatchOther, Doc: "When a subagent has finished."},
	{Name: "PreCompact", Match: kit.MatchOther, Values: []string{"manual", "auto"}, Doc: "Before the context is compacted."},
	{Name: "PostCompact", Match: kit.MatchOther, Values: []string{"manual", "auto"}, Doc: "After the context was compacted."},
	{Name: "Setup", Match: kit.MatchOther, Values: []string{"init", "maintenance"}, Doc: "When the project is set up."},
	{Name: "UserPromptExpansion", Match: kit.MatchOther, Doc: "When a slash command is expanded."},
	{Name: "Interrupt", Match: kit.MatchOther, Doc: "When the user interrupts."},
	{Name: "PreModelSwitch", Match: kit.MatchOther, Doc: "Before the model changes."},
	{Name: "PostModelSwitch", Match: kit.MatchOther, Doc: "After the model changed."},
	{Name: "Elicitation", Match: kit.MatchOther, Doc: "When a server asks the user."},
	{Name: "ElicitationResult", Match: kit.MatchOther, Doc: "When the user has answered a server."},
	{Name: "ConfigChange", Match: kit.MatchOther, Doc: "When a settings file changes."},
	{Name: "InstructionsLoaded", Match: kit.MatchOther, Doc: "When an instruction file is loaded."},
	{Name: "FileChanged", Match: kit.MatchOther, Doc: "When a watched file changes."},
	{Name: "DirectoryAdded", Match: kit.MatchOther, Doc: "When a working folder is added."},
	{Name: "PreSkillShellCommand", Match: kit.MatchOther, Doc: "Before a skill's shell command."},
	{Name: "PostToolBatch", Doc: "After a batch of tool calls."},
	{Name: "TeammateIdle", Doc: "When a teammate has nothing to do."},
	{Name: "TaskCreated", Doc: "When a task is created."},
	{Name: "TaskCompleted", Doc: "When a task is completed."},
	{Name: "WorktreeCreate", Doc: "Creates a worktree."},
	{Name: "WorktreeRemove", Doc: "Removes a worktree."},
	{Name: "CwdChanged", Doc: "When the shell changes folder."},
	{Name: "MessageDisplay", Doc: "When a message is shown."},
}

var matchers = &kit.Matchers{
	Agent:      agent,
	Separators: "|, -",
	LookAround: true,
	Tools: []string{"Bash", "Read", "Edit", "Write", "Glob", "Grep", "Agent", "Task", "Skill", "WebFetch", "WebSearch", "NotebookEdit", "TodoWrite",
		"AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "TaskCreate", "TaskUpdate", "TaskGet", "TaskList", "TaskStop", "Monitor", "PowerShell", "LSP"},
	Absent: map[string]string{"MultiEdit": "Edit"},
}

var onFailure = field.Field{Name: "onFailure", Type: field.Enum("continue", "block"), Doc: "With `block`, a hook that fails blocks the action too."}

var handlerCommon = field.Table{
	{Name: "type", Type: field.Enum("command", "http", "mcp_tool", "prompt", "agent"), Required: true, Doc: "What the hook runs."},
	{Name: "if", Type: field.String, Doc: "One permission rule that the tool call must match, such as `Bash(git *)`."},
	{Name: "timeout", Type: field.Positive, Doc: "The longest run, in seconds."},
	{Name: "statusMessage", Type: field.String, Class: field.Display, Doc: "Shown while it runs."},
	{Name: "once", Type: field.Bool, Doc: "In a skill, runs it only the first time."},
	{Name: "description", Class: field.Display, Doc: "For people."},
	{Name: "matcher", Class: field.Misleading, Doc: "A matcher belongs one level up, beside `hooks`."},
}

var promptHandler = handler(
	field.Field{Name: "prompt", Type: field.String, Required: true, Class: field.Unsupported, Doc: "What the model is asked."},
	field.Field{Name: "model", Type: field.String, Doc: "The model to ask."},
	field.Field{Name: "continueOnBlock", Type: field.Bool, Doc: "The turn goes on after a block."},
)

var handlerTypes = map[string]*field.Type{
	"command": handler(onFailure,
		field.Field{Name: "command", Type: field.String, Required: true, Doc: "Run by `/bin/sh` in the shell's current folder, with JSON on stdin."},
		field.Field{Name: "args", Type: field.Strings, Doc: "Runs `command` as a program with these arguments, and no shell."},
		field.Field{Name: "shell", Type: field.Enum("bash", "powershell"), Doc: "The shell to use."},
		field.Field{Name: "async", Type: field.Bool, Class: field.Unsupported, Doc: "Runs in the background, and cannot block."},
		field.Field{Name: "asyncRewake", Type: field.Bool, Class: field.Unsupported, Doc: "Runs in the background, and wakes the model on exit 2."},
	),
	"http": handler(onFailure,
		field.Field{Name: "url", Type: field.String, Required: true, Class: field.Unsupported, Doc: "Where the event is posted."},
		field.Field{Name: "headers", Type: field.StringMap, Doc: "Headers, in which the allowed variables are expanded."},
		field.Field{Name: "allowedEnvVars", Type: field.Strings, Doc: "The variables that headers may use."},
	),
	"mcp_tool": handler(onFailure,
		field.Field{Name: "server", Type: field.String, Required: true, Class: field.Unsupported, Doc: "The server to call."},
		field.Field{Name: "tool", Type: field.String, Required: true, Doc: "Its tool."},
		field.Field{Name: "input", Type: field.Map, Doc: "The tool's arguments."},
	),
	"prompt": promptHandler,
	"agent":  promptHandler,
}

func handler(fields ...field.Field) *field.Type {
	return field.Object(slices.Concat(handlerCommon, fields))
}

func handlerType(n *document.Node) *field.Type {
	if t := handlerTypes[n.Get("type").Str()]; t != nil {
		return t
	}
	return field.Object(handlerCommon)
}

var groupType = field.Object(field.Table{
	{Name: "matcher", Type: &field.Type{Kinds: document.String, Offer: matchers.Tools}, Doc: "Exact names joined by `|`, or a regular expression. Empty or `*` matches all."},
	{Name: "hooks", Type: field.Lax(field.ListOf(handlerTypes["command"])), Required: true, Doc: "The handlers to run."},
	{Name: "description", Class: field.Display, Doc: "For people."},
	{Name: "if", Class: field.Misleading, Doc: "`if` belongs on each handler, so these run for every call."},
	{Name: "timeout", Class: field.Misleading, Doc: "`timeout` belongs on each handler."},
})

var (
	groupsType = field.Lax(field.ListOf(groupType))
	hooksType  = field.Lax(field.Object(events.Table(groupsType)))
)
