package codex

import (
	"path/filepath"
	"slices"
	"strings"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/field"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/redact"
)

// checkConfig reports what stops Codex from starting. Types are judged after
// merging, so a higher layer can mask a fault.
func (l *loader) checkConfig() {
	if faults := l.faults(l.config); len(faults) > 0 {
		l.Findings = append(l.Findings, faults...)
		l.Block(faults[0].At.File)
	}
	// What is not trusted yet is checked as if it were, which is all that CI can do.
	var whole *document.Node
	for _, y := range l.layers {
		whole = document.Merge(whole, y.root)
		l.checkLayer(y)
	}
	if slices.ContainsFunc(l.layers, func(y *layer) bool { return !y.active() }) {
		l.Findings = append(l.Findings, l.faults(whole)...)
	}
	for _, profile := range whole.Get("permissions").Members() {
		proxy := whole.Get("features", "network_proxy")
		if domains := profile.Get("network", "domains"); len(domains.Members()) > 0 && !proxy.True() && !proxy.Get("enabled").True() {
			l.Findings.Warn("guard-ineffective", domains.KeyAt(), "%s enforces no domain rule without `features.network_proxy = true`, so a denied host is reached.", agent)
		}
	}
}

func (l *loader) faults(config *document.Node) finding.List {
	var found finding.List
	kit.Typed(&found, configType, config, noStart)
	for _, f := range found {
		if strings.Trim(f.At.Text(), `"'`) == "untrusted" {
			f.Because("The approval policy `untrusted` is no longer supported.")
		}
	}
	for _, n := range config.Get("agents").Members() {
		// A misspelt setting is taken for a role.
		if near, _ := field.Nearest(n.Key, agentSettings.Names()); near != "" && near != n.Key && !n.Is(document.Map) && config.Get("agents", near) == nil {
			if i := slices.IndexFunc(found, func(f *finding.Finding) bool { return f.At == n.Location }); i >= 0 {
				found[i].Fix("Rename the key to `"+near+"`", document.Rename(n, near))
			}
		}
	}
	for _, entry := range config.Get("mcp_servers").Members() {
		serverFaults(&found, entry, noStart)
	}
	refuse := func(n *document.Node, format string, args ...any) {
		found.Error("setting-refused", n.KeyAt(), noStart).Because(format, args...)
	}
	if n := config.Get("profile"); n != nil {
		refuse(n, "`profile` is no longer supported; a profile is the file `NAME.config.toml`, chosen with `--profile`.")
	}
	if n := config.Get("experimental_thread_store_endpoint"); n != nil {
		refuse(n, "This setting is no longer supported.")
	}
	builtIn := []string{"openai", "ollama", "lmstudio"}
	if n := config.Get("model_provider"); n.Str() != "" && config.Get("model_providers", n.Value) == nil && !slices.Contains(builtIn, n.Value) && !strings.HasPrefix(n.Value, "amazon-") {
		refuse(n, "`model_providers` has no provider %s.", redact.Quote(n.Value))
	}
	for _, name := range builtIn {
		if n := config.Get("model_providers", name); n != nil {
			refuse(n, "A built-in provider cannot be redefined.")
		}
	}
	profiles, chosen := config.Get("permissions"), config.Get("default_permissions")
	switch name := chosen.Str(); {
	case chosen == nil && len(profiles.Members()) > 0 && config.Get("sandbox_mode") == nil:
		refuse(profiles.Items[0], "Permission profiles need `default_permissions`.")
	case name != "" && profiles.Get(name) == nil && !slices.Contains([]string{":workspace", ":read-only", ":danger-full-access"}, name):
		refuse(chosen, "There is no permission profile %s.", redact.Quote(name))
	case profiles.Get(name, "extends").Str() == ":danger-full-access":
		refuse(profiles.Get(name, "extends"), "A profile cannot extend `:danger-full-access`.")
	}
	for _, key := range []string{"model_instructions_file", "experimental_compact_prompt_file", "model_catalog_json"} {
		if n := config.Get(key); n.Str() != "" && !l.Stat(l.named(n)).IsFile() {
			found.Error("file-missing", n.Location, noStart).Because("%s does not exist. The path starts at the folder of this file.", l.Quote(l.named(n)))
		}
	}
	return found
}

// named returns the file that a value names, from the folder of its own file.
func (l *loader) named(n *document.Node) string {
	return l.Env.Expand(filepath.Dir(n.File.Path), n.Value)
}

func (l *loader) checkLayer(y *layer) {
	if n := y.root.Get("profiles"); len(n.Members()) > 0 {
		l.Findings.Warn("field-ignored", n.Items[0].KeyAt(), "%s no longer reads profiles from this file, and refuses `--profile` with this name. Move the settings to %s.",
			agent, redact.Quote(n.Items[0].Key+".config.toml"))
	}
	if y.root.Get("default_permissions") != nil {
		for _, key := range []string{"sandbox_mode", "sandbox_workspace_write"} {
			if n := y.root.Get(key); n != nil {
				l.Findings.Warn("field-ignored", n.KeyAt(), "%s ignores `%s`, because `default_permissions` in the same file wins.", agent, key)
			}
		}
	}
	if u := l.Peek(filepath.Join(y.dir, "config.local.toml"), configReader); u != nil && len(u.Root.Members()) > 0 {
		l.Findings.Warn("file-misplaced", u.File.Top(), "%s does not read this file. A folder has only `config.toml`.", agent)
		if servers := u.Root.Get("mcp_servers"); servers != nil {
			kit.UnreadServers(l.Scan, servers, y.scope, "They belong in `config.toml`.").Severity = finding.Hint
		}
	}
	if y.dir != l.home {
		return
	}
	other := filepath.Join(l.Env.Home, ".config", "codex")
	if u := l.Peek(filepath.Join(other, "config.toml"), configReader); u != nil && !l.Loaded(u.File.Path) && y.unit == nil {
		l.Findings.Warn("file-misplaced", u.File.Top(), "%s does not read this file unless `CODEX_HOME` names its folder.", agent)
	}
	for _, dir := range l.layers {
		kit.MisplacedFolder(l.Scan, filepath.Join(dir.dir, "prompts"), ".md", kit.Stray{Kind: asset.KindCommand, Scope: dir.scope,
			Why: "It has no prompt commands any more; a skill takes their place."})
	}
}
