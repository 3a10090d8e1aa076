package claudecode

import (
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/field"
)

var (
	models = &field.Type{Kinds: document.String, Offer: []string{"inherit", "sonnet", "opus", "haiku"}}
	effort = field.Either(field.Enum("low", "medium", "high", "xhigh", "max"), field.Whole)
	words  = field.Either(field.String, field.List)
	// flag also takes the spellings that YAML 1.2 reads as strings.
	flag = &field.Type{Kinds: document.Bool | document.String | document.Number}
)

// skillFields are those of skills and commands. No wrong type keeps one from loading.
var skillFields = field.Table{
	{Name: "name", Type: field.String, Class: field.Display, Doc: "Shown in the menu, and a second way to invoke a skill. A command ignores it."},
	{Name: "description", Type: field.String, Class: field.Display, Doc: "What the model chooses by. Without it, the first line of the body is used."},
	{Name: "when_to_use", Type: field.String, Class: field.Display, Doc: "Appended to the description. The model sees 1,536 characters of the two."},
	{Name: "argument-hint", Type: field.String, Class: field.Display, Doc: "Shown after the name while the user types."},
	{Name: "arguments", Type: words, Doc: "Names for the arguments, which the body uses as `$name`."},
	{Name: "disable-model-invocation", Type: flag, Doc: "Only the user can invoke it."},
	{Name: "user-invocable", Type: flag, Doc: "With `false`, only the model can invoke it."},
	{Name: "paths", Type: words, Doc: "Hides a skill until a file matches one of these gitignore patterns. No effect on a command."},
	{Name: "allowed-tools", Type: words, Doc: "Permission rules that are allowed while it runs."},
	{Name: "disallowed-tools", Type: words, Doc: "Tools that are taken away while it runs."},
	{Name: "disallowedTools", Type: words, Doc: "Another spelling of `disallowed-tools`."},
	{Name: "model", Type: models, Doc: "The model to run it with."},
	{Name: "effort", Type: effort, Doc: "How hard the model thinks."},
	{Name: "shell", Type: field.Enum("bash", "powershell"), Doc: "The shell for the `!` commands in the body."},
	{Name: "context", Type: field.Enum("inline", "fork"), Doc: "With `fork`, it runs in a subagent."},
	{Name: "agent", Type: field.String, Doc: "The agent that runs it. Needs `context: fork`."},
	{Name: "background", Type: flag, Doc: "Runs a fork in the background."},
	{Name: "hooks", Type: hooksType, Class: field.Unsupported, Doc: "Hooks that are active once it is invoked."},
	{Name: "metadata", Class: field.Display, Doc: "Free data for other tools."},
	{Name: "license", Class: field.Display, Doc: "The licence, for people."},
	{Name: "compatibility", Class: field.Display, Doc: "What it needs, for people."},
	{Name: "version", Class: field.Display, Doc: "The version, for people."},
	{Name: "tools", Class: field.Ignored, Instead: "allowed-tools", Doc: "That key belongs to agents."},
}

var agentFields = field.Table{
	{Name: "name", Type: field.Text, Class: field.Display, Required: true, Doc: "The agent's identity. The file's name plays no part."},
	{Name: "description", Type: field.Text, Class: field.Display, Required: true, Doc: "When the model should hand work to this agent."},
	{Name: "tools", Type: words, Doc: "The tools that it gets: all if absent, none if empty."},
	{Name: "disallowedTools", Type: words, Doc: "Tools that are taken away."},
	{Name: "model", Type: models, Doc: "The model to run it with."},
	{Name: "effort", Type: effort, Doc: "How hard the model thinks."},
	{Name: "permissionMode", Type: permissionMode, Doc: "How it asks for permission."},
	{Name: "maxTurns", Type: field.Count, Doc: "The most turns that it takes."},
	{Name: "background", Type: field.Either(field.Bool, field.Enum("true", "false")), Doc: "Always runs in the background."},
	{Name: "skills", Type: words, Doc: "Skills that are put into its context at start."},
	{Name: "initialPrompt", Type: field.String, Doc: "The first turn, when it is the main agent."},
	{Name: "omitClaudeMd", Type: flag, Doc: "Starts without the instruction files."},
	{Name: "autoCompactWindow", Type: field.Number, Doc: "The context size at which it compacts."},
	{Name: "memory", Type: field.Enum("user", "project", "local"), Class: field.Unsupported, Doc: "Where it keeps notes between sessions."},
	{Name: "isolation", Type: field.Enum("worktree", "remote"), Class: field.Unsupported, Doc: "Runs it apart from the checkout."},
	{Name: "mcpServers", Class: field.Unsupported, Doc: "Servers that only this agent has."},
	{Name: "hooks", Type: hooksType, Class: field.Unsupported, Doc: "Hooks that are active while it runs."},
	{Name: "experimental", Class: field.Unsupported, Doc: "Options that may change."},
	{Name: "observer", Class: field.Unsupported, Doc: "An agent that watches this one."},
	{Name: "observerMessage", Class: field.Unsupported, Doc: "What the observer is told."},
	{Name: "observeSubagents", Class: field.Unsupported, Doc: "The observer also watches its subagents."},
	{Name: "observeToolResults", Class: field.Unsupported, Doc: "The observer also sees tool results."},
	{Name: "color", Type: &field.Type{Kinds: document.String, Offer: []string{"red", "blue", "green", "yellow", "purple", "orange", "pink", "cyan"}}, Class: field.Display, Doc: "Its colour in the terminal."},
	{Name: "allowed-tools", Class: field.Misleading, Instead: "tools", Doc: "Without `tools`, the agent gets every tool."},
	{Name: "allowedTools", Class: field.Misleading, Instead: "tools", Doc: "Without `tools`, the agent gets every tool."},
	{Name: "disallowed-tools", Class: field.Misleading, Instead: "disallowedTools", Doc: "The agent keeps those tools."},
}

var ruleFields = field.Table{
	{Name: "paths", Type: words, Doc: "The rule is added once a file matches one of these gitignore patterns."},
	{Name: "description", Class: field.Display, Doc: "For people."},
	{Name: "globs", Class: field.Misleading, Instead: "paths", Doc: "The rule applies everywhere; `paths` scopes it."},
	{Name: "applyTo", Class: field.Misleading, Instead: "paths", Doc: "The rule applies everywhere; `paths` scopes it."},
	{Name: "path", Class: field.Misleading, Instead: "paths", Doc: "The rule applies everywhere; `paths` scopes it."},
}

var serverCommon = field.Table{
	{Name: "type", Type: field.Enum("stdio", "http", "streamable-http", "sse", "ws"), Doc: "The transport. Without it, the server is `stdio`."},
	{Name: "timeout", Type: field.Positive, Doc: "The longest tool call, in milliseconds."},
	{Name: "alwaysLoad", Type: field.Bool, Class: field.Display, Doc: "Its tools are offered at once, not found by search."},
	{Name: "description", Class: field.Display, Doc: "For people."},
	{Name: "disabled", Class: field.Misleading, Doc: "The server starts; `disabledMcpjsonServers` in the settings keeps it off."},
	{Name: "enabled", Class: field.Ignored, Doc: "The server starts; `disabledMcpjsonServers` in the settings keeps it off."},
	{Name: "alwaysAllow", Class: field.Ignored, Doc: "`permissions.allow` in the settings allows tools."},
	{Name: "autoApprove", Class: field.Ignored, Doc: "`permissions.allow` in the settings allows tools."},
}

var stdioFields = append(field.Table{
	{Name: "command", Type: field.Text, Required: true, Doc: "The program. It is never split at spaces."},
	{Name: "args", Type: field.Strings, Doc: "Its arguments. `${VAR}` and `${VAR:-default}` are expanded."},
	{Name: "env", Type: field.StringMap, Doc: "Variables to add to its environment."},
	{Name: "cwd", Class: field.Misleading, Doc: "The server starts in the folder where Claude Code does."},
	{Name: "environment", Class: field.Misleading, Instead: "env", Doc: "The server does not get these variables."},
}, serverCommon...)

var remoteFields = append(field.Table{
	{Name: "url", Type: field.String, Required: true, Doc: "The server's address. Needs a `type`."},
	{Name: "headers", Type: field.StringMap, Doc: "Headers for every request."},
	{Name: "headersHelper", Type: field.String, Class: field.Unsupported, Doc: "A command that prints further headers."},
	{Name: "oauth", Type: field.Map, Class: field.Unsupported, Doc: "How to sign in."},
	{Name: "tools", Class: field.Unsupported, Doc: "A policy for each tool."},
	{Name: "toolPermissions", Class: field.Unsupported, Doc: "A permission for each tool."},
	{Name: "role", Class: field.Unsupported, Doc: "The part that the server plays."},
	{Name: "bareElicitationCapability", Class: field.Unsupported, Doc: "How elicitation is announced."},
	{Name: "request_timeout_ms", Class: field.Display, Doc: "The longest request, in milliseconds."},
	{Name: "displayName", Class: field.Display, Doc: "The name that is shown."},
	{Name: "discoveryCache", Class: field.Display, Doc: "Whether its tool list is cached."},
	{Name: "env", Class: field.Misleading, Doc: "A remote server has no environment; use `headers`."},
}, serverCommon...)

var serversType = field.Lax(field.MapOf(field.Object(append(stdioFields[:3:3], remoteFields...))))
