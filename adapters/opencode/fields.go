package opencode

import (
	"slices"
	"strings"

	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/field"
)

var (
	action = field.Enum("allow", "ask", "deny")
	rules  = field.Either(action, field.MapOf(action))
)

var permissionType = field.Either(action, &field.Type{Kinds: document.Map, Elem: rules, Fields: slices.Concat(
	field.Table{
		{Name: "bash", Type: rules, Doc: "Shell commands, one to a pattern. The last rule that matches wins."},
		{Name: "edit", Type: rules, Doc: "Every change to a file, by its path from the git root."},
		{Name: "read", Type: rules, Doc: "Reading a file, by its path from the git root."},
		{Name: "external_directory", Type: rules, Doc: "Paths outside the project."},
		{Name: "task", Type: rules, Doc: "Starting a subagent, by its name."},
		{Name: "skill", Type: rules, Doc: "Loading a skill, by its name."},
	},
	field.Keys(rules, field.Behaviour, "", "glob grep list lsp"),
	field.Keys(action, field.Behaviour, "Takes an action, and no patterns.", "todowrite question webfetch websearch doom_loop"),
)})

var themeColors = []string{"primary", "secondary", "accent", "success", "warning", "error", "info"}

var color = &field.Type{Name: "a quoted `#rrggbb` or a theme colour such as `accent`", Kinds: document.String, Offer: themeColors, Valid: func(n *document.Node) bool {
	return slices.Contains(themeColors, n.Value) || len(n.Value) == 7 && n.Value[0] == '#' && strings.Trim(n.Value[1:], "0123456789abcdefABCDEF") == ""
}}

const toProvider = "It restricts nothing, and is sent to the model's provider."

var agentType = field.Object(field.Table{
	{Name: "description", Type: field.String, Class: field.Display, Doc: "When to use the agent."},
	{Name: "name", Class: field.Display, Doc: "In Markdown, replaces the file's name."},
	{Name: "prompt", Type: field.String, Doc: "Replaces the stock system prompt. In Markdown it is the body."},
	{Name: "mode", Type: field.Enum("primary", "subagent", "all"), Doc: "Who can use it. The default is `all`."},
	{Name: "model", Type: field.String, Doc: "As `provider/model`."},
	{Name: "variant", Type: field.String, Doc: "A variant of the agent's own `model`."},
	{Name: "temperature", Type: field.Number, Doc: "The sampling temperature."},
	{Name: "top_p", Type: field.Number, Doc: "The sampling cut-off."},
	{Name: "steps", Type: field.Count, Doc: "The most steps that it takes."},
	{Name: "maxSteps", Type: field.Count, Doc: "An older name for `steps`."},
	{Name: "disable", Type: field.Bool, Class: field.Display, Doc: "Switches it off, in higher layers too."},
	{Name: "hidden", Type: field.Bool, Class: field.Display, Doc: "Keeps it out of the menu."},
	{Name: "color", Type: color, Class: field.Display, Doc: "Its colour."},
	{Name: "tools", Type: &field.Type{Name: "a map of tool names to `true` or `false`", Kinds: document.Map, Elem: field.Bool}, Doc: "An older form of `permission`. `true` lifts the project's rules for that tool."},
	{Name: "permission", Type: permissionType, Doc: "What its tools may do. The last rule that matches wins."},
	{Name: "options", Type: field.Map, Doc: "Put into the request to the provider, as any unknown key is."},
	{Name: "permissions", Class: field.Misleading, Instead: "permission", Doc: toProvider},
	{Name: "allowed-tools", Class: field.Misleading, Doc: toProvider},
	{Name: "disallowedTools", Class: field.Misleading, Doc: toProvider},
	{Name: "permissionMode", Class: field.Misleading, Doc: toProvider},
	{Name: "disabled", Class: field.Misleading, Instead: "disable", Doc: "The agent stays on."},
})

// agentV2Type is an entry of the plural key, which OpenCode 2 introduced.
var agentV2Type = field.Object(field.Table{
	{Name: "system", Type: field.String, Doc: "The system prompt."},
	{Name: "description", Type: field.String, Class: field.Display, Doc: "When to use the agent."},
	{Name: "mode", Type: field.Enum("primary", "subagent", "all"), Doc: "Who can use it."},
	{Name: "model", Type: field.Either(field.String, field.Map), Doc: "As `provider/model`, perhaps with `#variant`."},
	{Name: "disabled", Type: field.Bool, Doc: "Switches it off."},
	{Name: "hidden", Type: field.Bool, Class: field.Display, Doc: "Keeps it out of the menu."},
	{Name: "color", Type: color, Class: field.Display, Doc: "Its colour."},
	{Name: "steps", Type: field.Count, Doc: "The most steps that it takes."},
	{Name: "request", Type: field.Map, Doc: "Put into the request to the provider."},
	{Name: "prompt", Class: field.Misleading, Instead: "system", Doc: "Under `agents` the key is `system`."},
	{Name: "permission", Class: field.Misleading, Doc: "The agent has no limits of its own; define it under `agent`."},
	{Name: "tools", Class: field.Misleading, Doc: "The agent has no limits of its own; define it under `agent`."},
})

var commandFields = field.Table{
	{Name: "description", Type: field.String, Class: field.Display, Doc: "Shown in the menu."},
	{Name: "agent", Type: field.String, Doc: "The agent that runs it."},
	{Name: "model", Type: field.String, Doc: "As `provider/model`."},
	{Name: "variant", Type: field.String, Doc: "A variant of the model."},
	{Name: "subtask", Type: field.Bool, Doc: "Runs it in a subagent."},
}

var (
	commandType     = field.Object(append(field.Table{{Name: "template", Type: field.String, Required: true, Doc: "The prompt. `$1` is the first argument."}}, commandFields...))
	commandFileType = field.Object(append(field.Table{
		{Name: "name", Class: field.Display, Doc: "Replaces the file's name."},
		{Name: "allowed-tools", Class: field.Ignored, Doc: "It neither grants nor limits anything."},
	}, commandFields...))
)

var skillType = field.Object(field.Table{
	{Name: "name", Type: field.String, Class: field.Display, Required: true, Doc: "The skill's name. The folder's plays no part."},
	{Name: "description", Type: field.String, Class: field.Display, Doc: "Without it, the skill is not offered to the model."},
})

var serverCommon = field.Table{
	{Name: "type", Type: field.Enum("local", "remote"), Required: true, Doc: "A program, or an address."},
	{Name: "enabled", Type: field.Bool, Doc: "With `false` it stays off, in higher layers too."},
	{Name: "disabled", Doc: "The opposite of `enabled`, which wins. It has no effect beside a numeric `timeout`."},
	{Name: "timeout", Type: field.Either(field.Count, field.MapOf(field.Count)), Doc: "The longest start, in milliseconds."},
	{Name: "codemode", Class: field.Ignored, Doc: "It belongs to OpenCode 2."},
	{Name: "description", Class: field.Display, Doc: "For people."},
}

var localFields = append(field.Table{
	{Name: "command", Type: field.Strings, Required: true, Doc: "The program and its arguments."},
	{Name: "environment", Type: field.StringMap, Doc: "Variables to add. `{env:NAME}` is replaced."},
	{Name: "cwd", Type: field.String, Doc: "Its folder."},
	{Name: "env", Class: field.Misleading, Instead: "environment", Doc: "The server does not get these variables."},
	{Name: "args", Class: field.Misleading, Doc: "The server starts without them; they belong in the `command` list."},
}, serverCommon...)

var remoteFields = append(field.Table{
	{Name: "url", Type: field.String, Required: true, Doc: "The server's address."},
	{Name: "headers", Type: field.StringMap, Doc: "Headers for every request. `{env:NAME}` is replaced."},
	{Name: "oauth", Type: field.Either(&field.Type{Name: "`false`", Kinds: document.Bool, Valid: (*document.Node).False}, field.Map), Class: field.Unsupported, Doc: "How to sign in."},
}, serverCommon...)

var references = field.MapOf(field.Either(field.String, field.Map))

var configType = field.Object(slices.Concat(field.Table{
	{Name: "$schema", Type: field.String, Class: field.Display, Doc: "The schema, for editors."},
	{Name: "model", Type: field.String, Doc: "The default model, as `provider/model`."},
	{Name: "instructions", Type: field.Strings, Doc: "Files and globs, tried in each folder up to the git root. Layers add up."},
	{Name: "mcp", Type: field.Lax(field.MapOf(field.Object(append(localFields[:3:3], remoteFields...)))), Doc: "Servers, by name. Layers merge field by field."},
	{Name: "agent", Type: field.MapOf(agentType), Doc: "Agents, by name."},
	{Name: "mode", Type: field.MapOf(agentType), Doc: "An older key for primary agents. It beats every other layer."},
	{Name: "command", Type: field.MapOf(commandType), Doc: "Commands, by name."},
	{Name: "agents", Type: &field.Type{Kinds: ^document.Kind(0), Elem: agentV2Type, Lax: true}, Doc: "Agents in the form of OpenCode 2."},
	{Name: "commands", Type: &field.Type{Kinds: ^document.Kind(0), Elem: commandType, Lax: true}, Doc: "Commands in the form of OpenCode 2."},
	{Name: "default_agent", Type: field.String, Doc: "The primary agent of a prompt that names none."},
	{Name: "permission", Type: permissionType, Doc: "What tools may do. The last rule that matches wins."},
	{Name: "tools", Type: field.MapOf(field.Bool), Doc: "An older form of `permission`."},
	{Name: "skills", Type: field.Either(field.Object(field.Table{
		{Name: "paths", Type: field.Strings, Doc: "Further folders of skills, from the working folder."},
		{Name: "urls", Type: field.Strings, Doc: "Addresses of skills."},
	}), field.Strings), Doc: "Further places for skills."},
	{Name: "plugin", Type: field.ListOf(field.Either(field.String, field.List)), Doc: "Packages, and files from this one's folder. Layers add up."},
	{Name: "references", Type: references, Doc: "Folders and repositories that agents may consult."},
	{Name: "reference", Type: references, Doc: "An older name for `references`."},
	{Name: "formatter", Type: field.Either(field.Bool, field.MapOf(field.Object(field.Table{
		{Name: "command", Type: field.Strings, Doc: "The program and its arguments."},
		{Name: "extensions", Type: field.Strings, Doc: "The endings of its files, each with its dot."},
		{Name: "environment", Type: field.StringMap, Doc: "Variables to add."},
		{Name: "disabled", Type: field.Bool, Doc: "Switches it off."},
	}))), Doc: "Formatters that run after an edit."},
	{Name: "lsp", Type: field.Either(field.Bool, field.MapOf(field.Map)), Doc: "Language servers."},
	{Name: "provider", Type: field.MapOf(field.Object(field.Table{
		{Name: "npm", Type: field.String, Doc: "The package that speaks to it."},
		{Name: "name", Type: field.String, Doc: "The name that is shown."},
		{Name: "options", Type: field.Map, Doc: "Its address and key."},
		{Name: "models", Type: field.MapOf(field.Object(field.Table{{Name: "limit", Type: field.Object(field.Table{
			{Name: "context", Type: field.Number, Required: true, Doc: "The context size."},
			{Name: "output", Type: field.Number, Required: true, Doc: "The longest answer."},
		}), Doc: "The model's limits."}})), Doc: "Its models."},
	})), Doc: "Model providers."},
	{Name: "logLevel", Type: field.Enum("DEBUG", "INFO", "WARN", "ERROR"), Doc: "What is logged."},
	{Name: "share", Type: field.Enum("manual", "auto", "disabled"), Doc: "When sessions are shared."},
	{Name: "autoupdate", Type: field.Either(field.Bool, field.Enum("notify")), Doc: "Whether OpenCode updates itself."},
	{Name: "layout", Type: field.Enum("auto", "stretch"), Doc: "No longer used."},
	{Name: "subagent_depth", Type: field.Whole, Doc: "How deep subagents nest."},
	{Name: "watcher", Type: field.Object(field.Table{{Name: "ignore", Type: field.Strings, Doc: "Globs that are not watched."}}), Doc: "The file watcher."},
	{Name: "tool_output", Type: field.Object(field.Keys(field.Count, field.Behaviour, "", "max_lines max_bytes")), Doc: "Where a tool's output is cut."},
	{Name: "compaction", Type: field.Object(slices.Concat(field.Keys(field.Bool, field.Behaviour, "", "auto prune"),
		field.Keys(field.Whole, field.Behaviour, "", "tail_turns preserve_recent_tokens reserved"))), Doc: "How the context is compacted."},
	{Name: "plugins", Class: field.Misleading, Instead: "plugin", Doc: "These plugins are not loaded."},
	{Name: "instruction", Class: field.Misleading, Instead: "instructions", Doc: "These files are not loaded."},
	{Name: "providers", Class: field.Ignored, Instead: "provider", Doc: "The key is `provider`."},
},
	field.Keys(field.String, field.Behaviour, "", "shell small_model username"),
	field.Keys(field.Bool, field.Behaviour, "", "snapshot autoshare"),
	field.Keys(field.Strings, field.Behaviour, "", "disabled_providers enabled_providers"),
	field.Keys(field.Map, field.Behaviour, "", "server attachment enterprise experimental"),
	field.Keys(nil, field.Display, "Belongs in `tui.json`.", "theme keybinds tui"),
	field.Keys(nil, field.Display, "Not read by OpenCode.", "mcpServers hooks permissions"),
))

var builtInLanguageServers = []string{"deno", "typescript", "vue", "eslint", "oxlint", "biome", "gopls", "ruby-lsp", "ty", "pyright", "elixir-ls", "zls",
	"csharp", "razor", "fsharp", "sourcekit-lsp", "rust", "clangd", "svelte", "astro", "jdtls", "kotlin-ls", "yaml-ls", "lua-ls", "php intelephense", "prisma",
	"dart", "ocaml-lsp", "bash", "terraform", "texlab", "dockerfile", "gleam", "clojure-lsp", "nixd", "tinymist", "haskell-language-server", "julials"}
