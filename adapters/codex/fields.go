package codex

import (
	"slices"
	"strings"

	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/field"
)

// integer refuses 1.0 too, as Codex does.
var integer = &field.Type{Name: "a whole number", Kinds: document.Number, Valid: func(n *document.Node) bool {
	return n.Float() >= 0 && (strings.HasPrefix(n.Value, "0x") || !strings.ContainsAny(n.Value, ".eEn"))
}}

var (
	count    = &field.Type{Name: "a whole number above 0", Kinds: document.Number, Valid: func(n *document.Node) bool { return integer.Valid(n) && n.Float() > 0 }}
	seconds  = &field.Type{Name: "a number that is not negative", Kinds: document.Number, Valid: func(n *document.Node) bool { return n.Float() >= 0 }}
	effort   = &field.Type{Kinds: document.String, Offer: []string{"minimal", "low", "medium", "high", "xhigh"}}
	sandbox  = field.Enum("read-only", "workspace-write", "danger-full-access")
	approval = field.Enum("auto", "prompt", "writes", "approve")
)

var configType = field.Object(slices.Concat(field.Table{
	{Name: "model", Type: field.String, Doc: "The model to use."},
	{Name: "model_provider", Type: field.String, Doc: "A built-in provider, or one of `model_providers`. Ignored in a project."},
	{Name: "model_providers", Type: field.MapOf(field.Object(field.Table{
		{Name: "name", Type: field.Text, Required: true, Doc: "The name that is shown."},
		{Name: "base_url", Type: field.String, Doc: "The endpoint."},
		{Name: "env_key", Type: field.String, Doc: "The variable that holds the key."},
		{Name: "wire_api", Type: field.Enum("responses"), Doc: "The protocol."},
	})), Doc: "Further model endpoints. Ignored in a project."},
	{Name: "model_reasoning_effort", Type: effort, Doc: "How hard the model thinks."},
	{Name: "model_reasoning_summary", Type: field.Enum("auto", "concise", "detailed", "none"), Doc: "How reasoning is summarised."},
	{Name: "model_verbosity", Type: field.Enum("low", "medium", "high"), Doc: "How long answers are."},
	{Name: "model_instructions_file", Type: field.String, Doc: "Replaces the base prompt. Relative to this file."},
	{Name: "developer_instructions", Type: field.String, Doc: "A further message for the model."},
	{Name: "approval_policy", Type: field.Either(field.Enum("on-request", "never", "on-failure"), field.Map), Doc: "When Codex asks before a command."},
	{Name: "approvals_reviewer", Type: field.Enum("user", "auto_review", "guardian_subagent"), Doc: "Who is asked."},
	{Name: "sandbox_mode", Type: sandbox, Doc: "What commands may touch. `default_permissions` in the same file wins."},
	{Name: "sandbox_workspace_write", Type: field.Object(field.Table{
		{Name: "network_access", Type: field.Bool, Doc: "Commands may use the network."},
		{Name: "writable_roots", Type: field.Strings, Doc: "Further folders that they may write."},
		{Name: "exclude_tmpdir_env_var", Type: field.Bool, Doc: "They may not write `$TMPDIR`."},
		{Name: "exclude_slash_tmp", Type: field.Bool, Doc: "They may not write `/tmp`."},
	}), Doc: "Details of the `workspace-write` sandbox."},
	{Name: "default_permissions", Type: field.String, Doc: "The permission profile to use."},
	{Name: "permissions", Type: field.Map, Doc: "Permission profiles. They need `default_permissions`."},
	{Name: "shell_environment_policy", Type: field.Object(field.Table{
		{Name: "inherit", Type: field.Enum("core", "all", "none"), Doc: "The variables that commands start with."},
		{Name: "set", Type: field.StringMap, Doc: "Variables to add."},
		{Name: "exclude", Type: field.Strings, Doc: "Patterns of variables to drop."},
		{Name: "include_only", Type: field.Strings, Doc: "Patterns of the only variables to keep."},
	}), Doc: "The environment of commands."},
	{Name: "web_search", Type: field.Enum("disabled", "cached", "indexed", "live"), Doc: "How the model may search the web."},
	{Name: "personality", Type: field.Enum("none", "friendly", "pragmatic"), Doc: "The tone of answers."},
	{Name: "file_opener", Type: field.Enum("vscode", "vscode-insiders", "windsurf", "cursor", "none"), Doc: "The editor that links open."},
	{Name: "forced_login_method", Type: field.Enum("chatgpt", "api"), Doc: "The only way to sign in."},
	{Name: "cli_auth_credentials_store", Type: field.Enum("file", "keyring", "auto", "ephemeral"), Doc: "Where the sign-in is kept."},
	{Name: "mcp_oauth_credentials_store", Type: field.Enum("auto", "file", "keyring", "disabled"), Doc: "Where servers' sign-ins are kept."},
	{Name: "model_auto_compact_token_limit_scope", Type: field.Enum("total", "body_after_prefix"), Doc: "What counts towards compaction."},
	{Name: "history", Type: field.Object(field.Table{{Name: "persistence", Type: field.Enum("save-all", "none"), Doc: "Whether prompts are kept."}}), Doc: "The history of prompts."},
	{Name: "project_doc_max_bytes", Type: integer, Doc: "One budget for all of a project's instruction files, root first. The default is 32768."},
	{Name: "project_doc_fallback_filenames", Type: field.Strings, Doc: "Names to try in a folder that has no `AGENTS.md`."},
	{Name: "project_root_markers", Type: field.Strings, Doc: "The names that mark a project's root. Ignored in a project."},
	{Name: "projects", Type: field.MapOf(field.Object(field.Table{
		{Name: "trust_level", Type: field.Enum("trusted", "untrusted"), Doc: "Only a trusted project's `.codex` folder counts."},
	})), Doc: "Trust, by absolute path. Ignored in a project."},
	{Name: "mcp_servers", Type: field.MapOf(field.Lax(serverType)), Doc: "Servers, by name. Layers merge field by field."},
	{Name: "agents", Type: &field.Type{Kinds: document.Map, Fields: agentSettings, Elem: roleTableType}, Doc: "Settings for subagents, and a table for each role."},
	{Name: "hooks", Type: field.Lax(hooksType), Doc: "Commands that run on events. Each needs the user's approval in Codex."},
	{Name: "skills", Type: field.Object(field.Table{
		{Name: "config", Type: field.ListOf(field.Object(field.Table{
			{Name: "enabled", Type: field.Bool, Required: true, Doc: "Whether the skill is offered."},
			{Name: "name", Type: field.String, Doc: "The skill's name."},
			{Name: "path", Type: field.String, Doc: "Its `SKILL.md` file, not its folder."},
		})), Doc: "Switches single skills. Ignored in a project."},
		{Name: "bundled", Type: field.Object(field.Table{{Name: "enabled", Type: field.Bool, Doc: "Whether they are offered."}}), Doc: "The built-in skills."},
		{Name: "include_instructions", Type: field.Bool, Doc: "Whether the model is told about skills."},
		{Name: "max_context_tokens", Type: integer, Doc: "The budget of the skill list."},
	}), Doc: "Settings for skills."},
	{Name: "features", Type: &field.Type{Kinds: document.Map, Elem: field.Bool, Fields: slices.Concat(
		field.Table{{Name: "hooks", Type: field.Bool, Doc: "With `false`, no hook of any layer runs."}},
		field.Keys(field.Either(field.Bool, field.Map), field.Behaviour, "", `apps_mcp_path_override async_compaction code_mode code_mode_host context_management
			current_time_reminder guardianv2 guardianv3 multi_agent_v2 network_proxy non_prefixed_mcp_tool_names rollout_budget runtime_agent_instances
			send_message_to_user_async sleep_tool token_budget tool_registry`))}, Doc: "Switches for features."},
	{Name: "profiles", Type: field.MapOf(field.Object(field.Table{{Name: "sandbox_mode", Type: sandbox}})), Doc: "Ignored. A profile is a file, `NAME.config.toml`, beside the user's."},
	{Name: "profile", Type: field.String, Doc: "No longer supported. Use `--profile`."},
},
	field.Keys(field.String, field.Behaviour, "", `apps_mcp_product_sku chatgpt_base_url compact_prompt experimental_compact_prompt_file
		experimental_realtime_start_instructions experimental_realtime_webrtc_call_base_url experimental_realtime_ws_backend_prompt experimental_realtime_ws_base_url
		experimental_realtime_ws_model experimental_realtime_ws_startup_context experimental_thread_store_endpoint instructions js_repl_node_path log_dir
		mcp_oauth_callback_url model_catalog_json openai_base_url oss_provider plan_mode_reasoning_effort review_model service_tier sqlite_home`),
	field.Keys(field.Bool, field.Behaviour, "", `allow_login_shell allow_symlinked_codex_home check_for_update_on_startup daybreak disable_paste_burst
		experimental_use_unified_exec_tool hide_agent_reasoning include_apps_instructions include_collaboration_mode_instructions include_environment_context
		include_environment_context_time include_permissions_instructions show_raw_agent_reasoning suppress_unstable_features_warning`),
	field.Keys(integer, field.Behaviour, "", `background_terminal_max_timeout mcp_oauth_callback_port mcp_optional_startup_grace_ms
		model_post_turn_compact_threshold_percent thread_unload_delay_secs tool_output_token_limit`),
	field.Keys(field.Number, field.Behaviour, "", `model_auto_compact_token_limit model_context_window`),
	field.Keys(field.Strings, field.Behaviour, "", `notify js_repl_node_module_dirs`),
	field.Keys(field.Map, field.Behaviour, "", `analytics apps audio auto_review browser_use cloud code_mode computer_use desktop experimental_thread_store feedback
		ghost_snapshot goals marketplaces mcp_enterprise_managed_auth memories notice orchestrator otel plugins realtime responses responses_api_metadata
		rollout_trace tool_suggest tools tui windows`),
	field.Keys(nil, field.Behaviour, "", `forced_chatgpt_workspace_id`),
))

// userOnly are the keys that a project's file cannot set.
var userOnly = [][]string{
	{"model_provider"}, {"model_providers"}, {"openai_base_url"}, {"chatgpt_base_url"}, {"notify"}, {"profile"}, {"profiles"}, {"otel"},
	{"apps_mcp_product_sku"}, {"responses_api_metadata"}, {"experimental_realtime_ws_base_url"}, {"experimental_realtime_webrtc_call_base_url"},
	{"features", "respect_system_proxy"}, {"project_root_markers"}, {"projects"}, {"skills", "config"}, {"hooks", "state"},
}

var agentSettings = field.Table{
	{Name: "enabled", Type: field.Bool, Doc: "With `false`, there are no subagents."},
	{Name: "interrupt_message", Type: field.Bool, Doc: "Tells a subagent that it was interrupted."},
	{Name: "max_concurrent_threads_per_session", Type: count, Doc: "How many subagents run at once."},
	{Name: "max_threads", Type: count, Doc: "Another name for `max_concurrent_threads_per_session`."},
	{Name: "max_depth", Type: field.Number, Doc: "How deep subagents nest."},
	{Name: "job_max_runtime_seconds", Type: integer, Doc: "The longest job."},
	{Name: "default_subagent_model", Type: field.String, Doc: "The model of a role that names none."},
	{Name: "default_subagent_reasoning_effort", Type: effort, Doc: "The effort of a role that names none."},
}

var nicknames = field.Field{Name: "nickname_candidates", Type: field.Strings, Class: field.Display, Doc: "Names for its running instances."}

const inRoleFile = "It belongs in the role's own file, which `config_file` names."

var roleTableType = &field.Type{Name: "a role's table, since `[agents]` has no such setting", Kinds: document.Map, Fields: field.Table{
	{Name: "description", Type: field.String, Class: field.Display, Doc: "When the model should use the role."},
	{Name: "config_file", Type: field.String, Doc: "The role's own file, relative to this one."},
	nicknames,
	{Name: "model", Class: field.Misleading, Doc: inRoleFile},
	{Name: "model_reasoning_effort", Class: field.Misleading, Doc: inRoleFile},
	{Name: "developer_instructions", Class: field.Misleading, Doc: inRoleFile},
	{Name: "sandbox_mode", Class: field.Misleading, Doc: "A subagent has its parent's sandbox."},
	{Name: "enabled", Class: field.Misleading, Doc: "There is no switch for a single role."},
}}

var roleFileType = field.Object(slices.Concat(field.Table{
	{Name: "name", Type: field.String, Class: field.Display, Doc: "The role's name. The file's name is no fallback."},
	{Name: "description", Type: field.String, Class: field.Display, Doc: "When the model should use the role."},
	nicknames,
}, configType.Fields))

var stdioFields = field.Table{
	{Name: "command", Type: field.String, Doc: "The program."},
	{Name: "args", Type: field.Strings, Doc: "Its arguments. Nothing in them is expanded."},
	{Name: "env", Type: field.StringMap, Doc: "Variables with literal values."},
	{Name: "env_vars", Type: field.ListOf(field.Either(field.String, field.Object(field.Table{
		{Name: "name", Type: field.String, Required: true, Doc: "The variable."},
		{Name: "source", Type: field.Enum("local", "remote"), Doc: "Whose environment has it."},
	}))), Doc: "Variables to pass on. A server inherits only a few."},
	{Name: "cwd", Type: field.String, Doc: "Its folder. A relative one starts where Codex does."},
}

var httpFields = field.Table{
	{Name: "url", Type: field.String, Doc: "The server's address."},
	{Name: "bearer_token_env_var", Type: field.String, Doc: "The variable that holds the token."},
	{Name: "http_headers", Type: field.StringMap, Doc: "Headers with literal values."},
	{Name: "env_http_headers", Type: field.StringMap, Doc: "Headers, each with the name of the variable that holds its value."},
	{Name: "http_headers_helper", Type: field.String, Class: field.Unsupported, Doc: "A command that prints further headers."},
	{Name: "http_headers_helper_env_vars", Type: field.Strings, Class: field.Unsupported, Doc: "Variables to pass to that command."},
	{Name: "auth", Type: field.Enum("oauth", "chatgpt", "ema_auth"), Class: field.Unsupported, Doc: "How to sign in."},
	{Name: "oauth", Type: field.Map, Class: field.Unsupported, Doc: "The OAuth client."},
	{Name: "oauth_resource", Type: field.String, Class: field.Unsupported, Doc: "The OAuth resource."},
}

var serverType = field.Object(slices.Concat(stdioFields, httpFields, field.Table{
	{Name: "enabled", Type: field.Bool, Doc: "With `false` it stays off, until a higher layer sets `true`."},
	{Name: "required", Type: field.Bool, Class: field.Display, Doc: "Codex does not start without it."},
	{Name: "startup_timeout_sec", Type: seconds, Doc: "The longest start."},
	{Name: "startup_timeout_ms", Type: integer, Doc: "The same in milliseconds. It loses to `startup_timeout_sec`."},
	{Name: "tool_timeout_sec", Type: seconds, Doc: "The longest tool call."},
	{Name: "enabled_tools", Type: field.Strings, Doc: "The only tools that are offered."},
	{Name: "disabled_tools", Type: field.Strings, Doc: "Tools that are not offered."},
	{Name: "scopes", Type: field.Strings, Class: field.Unsupported, Doc: "The OAuth scopes."},
	{Name: "default_tools_approval_mode", Type: approval, Class: field.Unsupported, Doc: "When Codex asks before a call."},
	{Name: "tools", Type: field.MapOf(field.Object(field.Table{
		{Name: "approval_mode", Type: approval, Doc: "When Codex asks before this tool."},
		{Name: "output_token_limit", Type: integer, Doc: "The longest result."},
	})), Class: field.Unsupported, Doc: "Settings for single tools."},
	{Name: "environment_id", Type: field.String, Class: field.Unsupported, Doc: "Where it runs."},
	{Name: "startup_readiness", Type: field.Enum("connection", "catalog"), Class: field.Display, Doc: "When it counts as started."},
	{Name: "omit_tools_from", Type: field.ListOf(field.Enum("code_mode", "deferred", "direct")), Class: field.Display, Doc: "Where its tools are not offered."},
	{Name: "tool_input_schema_max_bytes", Type: count, Class: field.Display, Doc: "The largest schema of a tool."},
	{Name: "supports_parallel_tool_calls", Type: field.Bool, Class: field.Display, Doc: "Calls may overlap."},
	{Name: "name", Class: field.Display, Doc: "Ignored; the table's key is the name."},
	{Name: "bearer_token", Class: field.Display, Doc: "Stops Codex from starting. Use `bearer_token_env_var`."},
	{Name: "type", Class: field.Ignored, Doc: "`command` or `url` decides the transport."},
	{Name: "description", Class: field.Ignored, Doc: "It does no harm."},
	{Name: "headers", Class: field.Misleading, Instead: "http_headers", Doc: "The server does not get them; the key is `http_headers`."},
	{Name: "environment", Class: field.Misleading, Instead: "env", Doc: "The server does not get these variables; the key is `env`."},
	{Name: "disabled", Class: field.Misleading, Doc: "The server starts; `enabled = false` keeps it off."},
	{Name: "timeout", Class: field.Misleading, Doc: "The keys are `startup_timeout_sec` and `tool_timeout_sec`."},
}))

var skillType = field.Object(field.Table{
	{Name: "name", Class: field.Display, Doc: "At most 64 characters. Without it, the folder's name is used."},
	{Name: "description", Class: field.Display, Required: true, Doc: "What the skill is for."},
	{Name: "metadata", Class: field.Display, Doc: "A map, in which `short-description` is shown."},
	{Name: "disable-model-invocation", Class: field.Ignored, Doc: "The model can still choose it, unless `agents/openai.yaml` sets `policy.allow_implicit_invocation: false`."},
	{Name: "allowed-tools", Class: field.Ignored, Doc: "It neither grants nor limits anything."},
	{Name: "user-invocable", Class: field.Ignored, Doc: "The user can always invoke a skill."},
	{Name: "model", Class: field.Ignored, Doc: "The skill runs with the session's model."},
	{Name: "context", Class: field.Ignored, Doc: "The skill runs in the main conversation."},
})
