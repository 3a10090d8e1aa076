package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"obf-sidecar/owners/mcp"
	"obf-sidecar/owners/process"
	"obf-sidecar/owners/search"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/shell"
)

// MaxResult bounds what a model is given of one call.
const MaxResult = 64 << 10

const (
	shellTimeout, longestShell = 2 * time.Minute, 10 * time.Minute
	maxShellOutput             = 8 << 20
)

// Tools returns the tools that only an agent has.
var Tools = sync.OnceValue(func() []mcp.Tool {
	const path = "path string: From the project's root."
	return []mcp.Tool{
		mcp.OwnTool(asset.ToolRead, "Returns the lines of a text file, each after its number and a tab.", true, "!"+path, "offset integer: The first line, from 1.", "limit integer: The most lines."),
		mcp.OwnTool(asset.ToolList, "Lists a folder.", true, path),
		mcp.OwnTool(asset.ToolGlob, "Finds files by their names. It leaves out what git ignores.", true, "!pattern string: As in *.go or src/**/*.ts.", path),
		search.Tool(),
		mcp.OwnTool(asset.ToolEdit, "Replaces a text in a file, once the user has agreed.", false, "!"+path, "!old string: The exact text, which the file has once.", "!new string: What takes its place.", "all boolean: Replaces it wherever it stands."),
		mcp.OwnTool(asset.ToolWrite, "Creates or replaces a file, once the user has agreed.", false, "!"+path, "!content string: All of its text."),
		mcp.OwnTool(asset.ToolShell, "Runs a command in the workspace folder, once the user has agreed.", false, "!command string: A line for bash.", "timeout integer: In seconds, 120 by default and 600 at most."),
	}
})

// Hands are those tools, but for the search, under one agent's rules.
type Hands struct {
	Env    *place.Env
	Permit asset.Permit
	// Confirm returns nil only once a person has said yes.
	Confirm func(ctx context.Context, action, detail string) error
	// Joined returns the rules that apply now that a file has been read.
	Joined func(path string) string
}

// The keys are exact, so that a hook reads the same arguments as the tool.
type arguments struct {
	Path    string  `json:"path"`
	Pattern string  `json:"pattern"`
	Old     string  `json:"old"`
	Command string  `json:"command"`
	Content *string `json:"content"`
	New     *string `json:"new"`
	Offset  int     `json:"offset"`
	Limit   int     `json:"limit"`
	Timeout int     `json:"timeout"`
	All     bool    `json:"all"`
}

// Use calls one of them.
func (h *Hands) Use(ctx context.Context, tool string, text []byte) (string, error) {
	var args arguments
	if err := json.Unmarshal(text, &args); err != nil || tool == asset.ToolWrite && args.Content == nil || tool == asset.ToolEdit && args.New == nil {
		return "", fault.New(fault.InvalidRequest, "The arguments are not those that `%s` takes.", tool)
	}
	result, err := map[string]func(context.Context, arguments) (string, error){
		asset.ToolRead: h.read, asset.ToolList: h.list, asset.ToolGlob: h.glob, asset.ToolEdit: h.edit, asset.ToolWrite: h.write, asset.ToolShell: h.shell,
	}[tool](ctx, args)
	if _, typed := errors.AsType[*fault.Error](err); err != nil && !typed && ctx.Err() == nil {
		err = fault.New(fault.Refused, "`%s` has not worked: %s.", tool, document.Cause(err))
	}
	return result, err
}

func (h *Hands) shell(ctx context.Context, args arguments) (string, error) {
	commands, err := shell.Commands(args.Command)
	if err != nil || strings.TrimSpace(args.Command) == "" {
		return "", errors.New("`command` is empty, too long, or not valid for bash")
	} else if slices.ContainsFunc(commands, func(command string) bool {
		return h.Permit(asset.Use{Own: asset.ToolShell, Subject: command}) == asset.Deny
	}) {
		return "", errors.New("a rule denies a part of this command")
	}
	words, err := process.Shell(false)
	if err == nil {
		err = h.Confirm(ctx, "run a shell command", args.Command)
	}
	if err != nil {
		return "", err
	}
	patience := cmp.Or(min(time.Duration(min(max(args.Timeout, 0), 1<<20))*time.Second, longestShell), shellTimeout)
	r, err := process.Run(ctx, process.Spec{Dir: h.Env.Cwd, Words: append(words, args.Command), Env: append(h.Env.Baseline(), "PAGER=cat", "GIT_TERMINAL_PROMPT=0")}, "", patience, maxShellOutput)
	if r.Status != 0 {
		r.Stderr += fmt.Sprintf("\nIt ended with %s.", r.Exit)
	}
	return r.Stdout + r.Stderr, err
}

// Discreet asks before a file that tends to hold secrets goes to a model, whatever any rule says.
func Discreet(env *place.Env) asset.Permit {
	return func(u asset.Use) asset.Access {
		if !u.OnFile() || !env.InProject(u.Subject) {
			return asset.Allow
		}
		parts := strings.Split(strings.ToLower(env.Relative(u.Subject)), "/")
		name, ext := parts[len(parts)-1], filepath.Ext(parts[len(parts)-1])
		dotted := place.Within(env.Root, env.Home) && slices.ContainsFunc(parts, func(part string) bool { return len(part) > 1 && part[0] == '.' }) // a home that is a project
		if dotted || slices.Contains(parts, ".git") || ext == ".env" || ext == ".pem" || ext == ".key" || slices.Contains([]string{".netrc", ".npmrc", ".pypirc", "id_rsa", "id_ed25519"}, name) ||
			strings.HasPrefix(name, ".env.") && !slices.Contains([]string{".example", ".sample", ".template"}, ext) {
			return asset.Ask
		}
		return asset.Allow
	}
}
