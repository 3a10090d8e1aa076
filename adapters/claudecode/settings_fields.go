package claudecode

import (
	"slices"

	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/field"
)

var permissionMode = field.Enum("default", "manual", "acceptEdits", "auto", "bypassPermissions", "dontAsk", "plan")

var permissionFields = field.Table{
	{Name: "allow", Type: field.List, Doc: "Rules for what runs without a prompt."},
	{Name: "ask", Type: field.List, Doc: "Rules for what always prompts."},
	{Name: "deny", Type: field.List, Doc: "Rules for what is refused. No allow rule makes an exception to one."},
	{Name: "defaultMode", Type: permissionMode, Doc: "How Claude Code asks. Only user settings can set `auto` or `bypassPermissions`."},
	{Name: "additionalDirectories", Type: field.Strings, Doc: "Folders outside the project that tools may use."},
	{Name: "disableBypassPermissionsMode", Type: field.Enum("disable"), Doc: "Forbids the mode that never asks."},
}

const underPermissions = "Modes and rules belong under `permissions`."

// settingsType has the keys whose wrong type makes Claude Code discard the file,
// and with no type those that it drops alone.
var settingsType = field.Object(slices.Concat(field.Table{
	{Name: "$schema", Type: field.String, Class: field.Display, Doc: "The schema, for editors."},
	{Name: "permissions", Type: field.Object(permissionFields), Doc: "What tools may do."},
	{Name: "hooks", Type: &field.Type{Kinds: ^document.List, Fields: hooksType.Fields, Lax: true, Name: "a map"}, Doc: "Commands that run on events. All layers add up."},
	{Name: "disableAllHooks", Type: field.Bool, Doc: "Switches off the hooks of every layer."},
	{Name: "env", Type: field.Map, Doc: "Variables for Claude Code and what it starts. Nothing in them is expanded."},
	{Name: "model", Type: models, Doc: "The default model."},
	{Name: "outputStyle", Type: &field.Type{Kinds: document.String, Offer: outputStyles}, Doc: "A built-in style, or one from `output-styles/`."},
	{Name: "statusLine", Type: field.Object(field.Table{
		{Name: "type", Type: field.Enum("command"), Required: true, Doc: "Always `command`."},
		{Name: "command", Type: field.String, Required: true, Doc: "Prints the status line."},
		{Name: "padding", Type: field.Number, Doc: "Space before the line."},
	}), Doc: "A command that draws the status line."},
	{Name: "sandbox", Type: field.Object(field.Table{
		{Name: "enabled", Type: field.Bool, Doc: "Runs shell commands in a sandbox."},
		{Name: "autoAllowBashIfSandboxed", Type: field.Bool, Doc: "Sandboxed commands need no prompt."},
		{Name: "allowUnsandboxedCommands", Type: field.Bool, Doc: "The model may ask to leave the sandbox."},
		{Name: "excludedCommands", Type: field.Strings, Doc: "Commands that run outside it."},
		{Name: "network", Type: field.Map, Doc: "The hosts that commands may reach."},
		{Name: "filesystem", Type: field.Map, Doc: "The paths that commands may use."},
	}), Doc: "Confines shell commands."},
	{Name: "enableAllProjectMcpServers", Type: field.Bool, Doc: "Starts the servers in `.mcp.json` without asking."},
	{Name: "enabledMcpjsonServers", Type: field.Strings, Doc: "The servers in `.mcp.json` that start without asking."},
	{Name: "disabledMcpjsonServers", Type: field.Strings, Doc: "The servers in `.mcp.json` that never start."},
	{Name: "deniedMcpServers", Doc: "Servers of any scope that never start, as `{\"serverName\": …}`."},
	{Name: "claudeMdExcludes", Type: field.Strings, Doc: "Globs for instruction files to leave out, matched against absolute paths."},
	{Name: "skillOverrides", Type: field.MapOf(field.Enum("on", "name-only", "user-invocable-only", "off")), Doc: "Switches skills and commands by name."},
	{Name: "skillListingBudgetFraction", Type: field.Number, Doc: "The share of the context that skill descriptions may take."},
	{Name: "cleanupPeriodDays", Type: field.Count, Doc: "How many days transcripts are kept."},
	{Name: "enabledPlugins", Type: field.Map, Doc: "Switches plugins, by `plugin@marketplace`."},
	{Name: "attribution", Type: field.Either(field.Bool, field.Map), Doc: "What is added to commits and pull requests."},
	{Name: "defaultShell", Type: field.Enum("bash", "powershell"), Doc: "The shell for `!` commands."},
	{Name: "autoUpdatesChannel", Type: field.Enum("latest", "stable", "rc"), Doc: "Which releases are installed."},
	{Name: "tui", Type: field.Enum("default", "fullscreen"), Doc: "How the terminal is drawn."},
	{Name: "mcpServers", Class: field.Display, Doc: "Not read here. Servers belong in `.mcp.json` or `~/.claude.json`."},
	{Name: "defaultMode", Class: field.Misleading, Doc: underPermissions},
	{Name: "allow", Class: field.Misleading, Doc: underPermissions},
	{Name: "ask", Class: field.Misleading, Doc: underPermissions},
	{Name: "deny", Class: field.Misleading, Doc: underPermissions},
	{Name: "allowedTools", Class: field.Misleading, Doc: underPermissions},
	{Name: "disallowedTools", Class: field.Misleading, Doc: underPermissions},
	{Name: "ignorePatterns", Class: field.Misleading, Doc: "To keep files from it, deny `Read(path)` under `permissions`."},
},
	field.Keys(nil, field.Misleading, "Only managed settings can set it, so nothing is enforced.", `claudeMd allowManagedHooksOnly
		allowManagedPermissionRulesOnly allowManagedMcpServersOnly requiredMinimumVersion requiredMaximumVersion managedMcpServers deniedModels
		allowedProviders strictKnownMarketplaces blockedMarketplaces attributionProjectPolicy lockedEffortLevel availableModelsMatch`),
	field.Keys(field.String, field.Behaviour, "", `apiKeyHelper customHeadersHelper proxyAuthHelper awsCredentialExport awsAuthRefresh gcpAuthRefresh
		processWrapper otelHeadersHelper prUrlTemplate language advisorModel agent minimumVersion plansDirectory timeZone autoMemoryDirectory`),
	field.Keys(field.Bool, field.Behaviour, "", `respectGitignore includeCoAuthoredBy includeGitInstructions disableBundledSkills disableRemoteControl
		disableSkillShellExecution disableClaudeAiConnectors disableWorkflows enableWorkflows respondToBashCommands skipWebFetchPreflight spinnerTipsEnabled
		syntaxHighlightingDisabled alwaysThinkingEnabled fastMode promptSuggestionEnabled showClearContextOnPlanAccept prefersReducedMotion autoMemoryEnabled
		autoDreamEnabled showThinkingSummaries skipDangerousModePermissionPrompt skipAutoPermissionPrompt verbose autoCompactEnabled autoScrollEnabled
		fileCheckpointingEnabled showTurnDuration showMessageTimestamps terminalProgressBarEnabled todoFeatureEnabled remoteControlAtStartup voiceEnabled
		inputNeededNotifEnabled agentPushNotifEnabled useAutoModeDuringPlan enforceAvailableModels channelsEnabled`),
	field.Keys(field.Number, field.Behaviour, "", `skillListingMaxDescChars feedbackSurveyRate`),
	field.Keys(field.Strings, field.Behaviour, "", `availableModels companyAnnouncements allowedHttpHookUrls httpHookAllowedEnvVars`),
	field.Keys(field.Map, field.Behaviour, "", `fileSuggestion modelOverrides worktree spinnerVerbs pluginConfigs remote voice autoMode`),
	field.Keys(nil, field.Behaviour, "", `effortLevel maxEffortLevel theme editorMode viewMode teammateMode preferredNotifChannel forceLoginMethod forceLoginOrgUUID
		extraKnownMarketplaces allowedMcpServers subagentStatusLine spinnerTipsOverride spellcheck footerLinksRegexes askUserQuestionTimeout autoCompactWindow
		fallbackModel modelSettings promptCacheTtl bashOutputMaxChars`),
))

var outputStyles = []string{"default", "Proactive", "Concise", "Explanatory", "Learning"}

// userOnly are the keys that a project's settings cannot set.
var userOnly = [][]string{
	{"autoMode"}, {"pluginConfigs"}, {"processWrapper"}, {"askUserQuestionTimeout"}, {"spellcheck"}, {"footerLinksRegexes"},
	{"sandbox", "ripgrep"}, {"sandbox", "allowAppleEvents"}, {"sandbox", "filesystem", "disabled"}, {"sandbox", "network", "strictAllowlist"},
}

// userOnlyVariables are those that it drops from a project's env.
var userOnlyVariables = []string{
	"HOME", "TMPDIR", "TMP", "TEMP", "XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_TMPDIR", "CLAUDE_CODE_ENABLE_TELEMETRY",
	"CLAUDE_CODE_PLUGIN_CACHE_DIR", "CLAUDE_CODE_DISABLE_ATTACHMENTS", "OTEL_LOGS_EXPORTER", "OTEL_METRICS_EXPORTER", "OTEL_TRACES_EXPORTER",
	"OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_HEADERS", "OTEL_LOG_USER_PROMPTS", "OTEL_LOG_TOOL_DETAILS", "OTEL_LOG_RAW_API_BODIES",
}
