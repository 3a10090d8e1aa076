//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/place"
)

type object = map[string]any

func askClaude(s *session) error {
	s.environ = append(s.environ, "ANTHROPIC_BASE_URL="+s.model, "ANTHROPIC_API_KEY=none", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"CLAUDE_CODE_TMPDIR="+os.Getenv(scratchVariable), "XDG_RUNTIME_DIR="+os.Getenv(scratchVariable))
	say, err := s.talk("claude", "--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json")
	if err != nil {
		return err
	}
	is := func(kind string) func(*document.Node) bool {
		return func(n *document.Node) bool { return n.Get("type").Str() == kind }
	}
	// AGENTS.md is read only at the first turn.
	if _, err = say(object{"type": "user", "message": object{"role": "user", "content": "hello"}}, is("result")); err != nil {
		return err
	}
	query := func(subtype string) *document.Node {
		reply, failed := say(object{"type": "control_request", "request_id": subtype, "request": object{"subtype": subtype}}, is("control_response"))
		err = errors.Join(err, failed)
		return reply.Get("response", "response")
	}
	usage := query("get_context_usage")
	for _, n := range usage.Get("memoryFiles").Elements() {
		s.add(asset.KindInstruction, n.Get("path").Str())
	}
	for _, n := range usage.Get("agents").Elements() {
		if n.Get("source").Str() != "built-in" {
			s.add(asset.KindAgent, n.Get("agentType").Str())
		}
	}
	for _, n := range query("mcp_status").Get("mcpServers").Elements() {
		if n.Get("status").Str() != "disabled" {
			s.add(asset.KindServer, n.Get("name").Str())
		}
	}
	for _, n := range query("get_skills_dialog").Get("skills").Elements() {
		if source, name := n.Get("source").Str(), n.Get("name").Str(); (source == "user" || source == "project") && n.Get("state").Str() != "off" {
			s.add(claudeKind(s.env, name), name)
		}
	}
	if listing := query("get_hooks_listing"); !listing.Get("policy", "allDisabled").True() {
		for _, n := range listing.Get("hooks").Elements() {
			s.add(asset.KindHook, n.Get("event").Str())
		}
	}
	return err
}

// claudeKind tells a skill from a command, which Claude Code lists together.
func claudeKind(env *place.Env, name string) asset.Kind {
	folders := []string{env.Dir("CLAUDE_CONFIG_DIR", ".claude")}
	for _, dir := range place.Chain(env.Root, env.Cwd) {
		folders = append(folders, filepath.Join(dir, ".claude"))
	}
	for _, folder := range folders {
		if _, err := os.Stat(filepath.Join(folder, "skills", name, "SKILL.md")); err == nil {
			return asset.KindSkill
		}
	}
	return asset.KindCommand
}

var (
	serverName = regexp.MustCompile(`^[\w:@/.-]+$`)
	role       = regexp.MustCompile(`(?m)^(.+): \{\n(.*)`)
)

func askCodex(s *session) error {
	words := []string{"codex", "app-server"}
	for _, setting := range []string{"model=none", "model_provider=compare", fmt.Sprintf(`model_providers.compare={name="none",base_url=%q}`, s.model),
		"skills.bundled.enabled=false", "features.plugins=false", "features.shell_snapshot=false", "features.daemon_auto_start=false"} {
		words = append(words, "-c", setting)
	}
	say, err := s.talk(words...)
	if err != nil {
		return err
	}
	call := func(method string, params object) *document.Node {
		if err != nil {
			return nil
		}
		var reply *document.Node
		reply, err = say(object{"id": method, "method": method, "params": params}, func(n *document.Node) bool {
			return n.Get("id").Str() == method && method != "turn/start" || n.Get("method").Str() == "turn/completed"
		})
		if refusal := reply.Get("error", "message"); refusal != nil {
			err = fmt.Errorf("%w: %s", errRefused, refusal.Value)
		}
		return reply.Get("result")
	}
	listed := func(method, key string) []*document.Node {
		var all []*document.Node
		for _, folder := range call(method, object{"cwds": []string{s.env.Cwd}}).Get("data").Elements() {
			all = append(all, folder.Get(key).Elements()...)
		}
		return all
	}
	call("initialize", object{"clientInfo": object{"name": "compare", "version": "0"}})
	for _, n := range call("config/read", object{"cwd": s.env.Cwd}).Get("config", "mcp_servers").Members() {
		if n.Get("enabled").True() && serverName.MatchString(n.Key) {
			s.add(asset.KindServer, n.Key)
		}
	}
	for _, n := range listed("skills/list", "skills") {
		if n.Get("enabled").True() && n.Get("scope").Str() != "system" {
			s.add(asset.KindSkill, n.Get("name").Str())
		}
	}
	for _, n := range listed("hooks/list", "hooks") {
		if event := n.Get("eventName").Str(); n.Get("enabled").True() && n.Get("trustStatus").Str() == "trusted" {
			s.add(asset.KindHook, strings.ToUpper(event[:1])+event[1:])
		}
	}
	// A thread that may write would mark the project as trusted.
	thread := call("thread/start", object{"ephemeral": true, "sandbox": "read-only"})
	for _, path := range thread.Get("instructionSources").Strings() {
		s.add(asset.KindInstruction, path)
	}
	call("turn/start", object{"threadId": thread.Get("thread", "id").Str(), "input": []object{{"type": "text", "text": "hello"}}})
	_, roles, _ := strings.Cut(s.sent(), "Available roles:\n")
	for _, m := range role.FindAllStringSubmatch(roles[:strings.Index(roles+"\n}\n\n", "\n}\n\n")], -1) {
		if !slices.ContainsFunc([]string{"Default agent.", "Use `explorer`", "Use for execution"}, func(own string) bool { return strings.HasPrefix(m[2], own) }) {
			s.add(asset.KindAgent, m[1])
		}
	}
	return err
}

var instructionsFrom = regexp.MustCompile(`(?m)^Instructions from: (/.*)$`)

func askOpenCode(s *session) error {
	s.environ = append(s.environ, "npm_config_offline=true", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_DISABLE_AUTOUPDATE=1")
	config, err := s.output("opencode", "debug", "config", "--pure")
	if err != nil {
		return err
	}
	for _, n := range config.Get("command").Members() {
		s.add(asset.KindCommand, n.Key)
	}
	for _, n := range config.Get("agent").Members() {
		if !n.Get("disable").True() {
			s.add(asset.KindAgent, n.Key)
		}
	}
	for _, n := range config.Get("mcp").Members() {
		if n.Get("type") != nil && !n.Get("enabled").False() {
			s.add(asset.KindServer, n.Key)
		}
	}
	skills, err := s.output("opencode", "debug", "skill", "--pure")
	for _, n := range skills.Elements() {
		if n.Get("location").Str() != "<built-in>" {
			s.add(asset.KindSkill, n.Get("name").Str())
		}
	}
	// Tools would be imported for the prompt, which alone shows the instructions.
	for _, dir := range append(place.Chain(s.env.Root, s.env.Cwd), s.env.Home, filepath.Join(s.env.Home, ".config")) {
		for _, name := range []string{".opencode/tool", ".opencode/tools", "opencode/tool", "opencode/tools"} {
			err = errors.Join(err, hide(filepath.Join(dir, name)))
		}
	}
	s.environ = append(s.environ, fmt.Sprintf(`OPENCODE_CONFIG_CONTENT={"snapshot": false, "agent": {"compare": {"mode": "primary"}}, "provider": {"compare":
		{"npm": "@ai-sdk/openai-compatible", "models": {"none": {}}, "options": {"baseURL": %q, "apiKey": "none"}}}}`, s.model))
	// It fails, since the stand-in refuses.
	if _, failure := s.output("opencode", "run", "hello", "--pure", "--agent", "compare", "--model", "compare/none", "--title", "compare"); s.sent() == "" {
		return fmt.Errorf("no prompt was sent: %s", fmt.Sprint(failure))
	}
	for _, m := range instructionsFrom.FindAllStringSubmatch(s.sent(), -1) {
		s.add(asset.KindInstruction, m[1])
	}
	return err
}
