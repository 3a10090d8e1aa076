package kit

import (
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/field"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/shell"
)

// A script is a file that a command surely runs.
type script struct {
	shell.Operand
	path     string
	guarded  bool
	relative bool // to the folder that the command starts in
}

func scripts(dir string, calls []shell.Call) []script {
	var out []script
	moved := false
	for _, call := range calls {
		from, local := dir, moved
		for _, op := range call.Operands() {
			switch {
			case op.Role == shell.Folder && op.Dynamic:
				return out
			case op.Role == shell.Folder:
				from, local = place.Join(from, op.Text), true
				if call.Words[0].Text == "cd" {
					dir, moved = from, true
				}
			case op.Dynamic || strings.ContainsAny(op.Text, "\n;(") || strings.Contains(op.Text, "://"):
			case op.Role == shell.Program || op.Role == shell.Source && shell.IsCode(op.Text):
				out = append(out, script{op, place.Join(from, op.Text), call.Guarded, !local && !filepath.IsAbs(op.Text)})
			}
		}
	}
	return out
}

// check reports a script that is missing or cannot be started, and whether it is there.
func (sc script) check(s *discovery.Scan, n *document.Node, effect string) bool {
	at := n.Find(sc.Source)
	if at == n.Location {
		at = n.Find(filepath.Base(sc.Text))
	}
	if s.Stat(sc.path).Exists() {
		s.Link(at, sc.path)
		info := s.Info(sc.path)
		if sc.Role == shell.Program && runtime.GOOS != "windows" && info.Size > 0 && info.Mode&0o111 == 0 {
			s.Findings.Warn("script-not-executable", at, "%s", effect).Because("%s lacks the execute bit; `chmod +x` sets it.", s.Quote(sc.path))
		}
		return true
	}
	if sc.guarded {
		return false
	}
	f := s.Findings.Warn("script-missing", at, "%s", effect).Because("%s does not exist.", s.Quote(sc.path))
	// What is built, installed or personal may well be there when the agent runs.
	if s.Env.InProject(n.File.Path) && (!s.Shared(sc.path) || generated(s.Env.Display(sc.path))) {
		f.Severity = finding.Information
	}
	if near := NearFile(s, sc.path); near != "" && strings.HasSuffix(strings.TrimRight(at.Text(), `"'`), filepath.Base(sc.path)) {
		start := at.Start + strings.LastIndex(at.Text(), filepath.Base(sc.path))
		f.Fix("Change it to "+redact.Quote(near), document.Edit{At: n.File.At(start, start+len(filepath.Base(sc.path))), New: near})
	}
	return false
}

func generated(path string) bool {
	return slices.ContainsFunc(strings.Split(path, "/"), func(name string) bool {
		return slices.Contains([]string{"dist", "build", "out", "target", "node_modules", "vendor", ".venv", "venv"}, name)
	})
}

// NearFile returns the name of a file beside a missing one that is one slip away from it.
func NearFile(s *discovery.Scan, path string) string {
	if !s.Env.InProject(path) {
		return ""
	}
	names, _ := s.List(filepath.Dir(path)) // then there is no suggestion
	near, _ := field.Nearest(filepath.Base(path), names)
	if near == filepath.Base(path) || strings.ContainsAny(near, " \"'\\$`;&|<>()\n") {
		return ""
	}
	return near
}

func checkProgram(s *discovery.Scan, def *asset.Server) {
	call := shell.Direct(def.Words())
	if program := call.Words[0].Text; strings.Contains(program, " ") && !strings.ContainsAny(strings.Fields(program + " .")[0], `/\$`) {
		s.Findings.Warn("command-not-split", def.Command[0].Node.Location,
			"%s takes this whole text as the name of the program, so the server does not start. Give each argument on its own.", s.Adapter.Title)
		return
	}
	if slices.ContainsFunc(call.Words, func(w shell.Word) bool {
		return w.Text == "docker" || w.Text == "podman" || w.Text == "ssh" || w.Text == "wsl"
	}) {
		return // the paths are another machine's
	}
	for _, sc := range scripts(place.Join(s.Env.Cwd, def.Dir.String()), []shell.Call{call}) {
		i := slices.IndexFunc(def.Command, func(v asset.Value) bool { return v.String() == sc.Text })
		if i >= 0 && !strings.ContainsAny(sc.Text+def.Dir.String(), "~${") {
			sc.check(s, def.Command[i].Node, s.Adapter.Title+" cannot start the server.")
		}
	}
}

// A HookCommand is the command of a hook, with what its agent provides.
type HookCommand struct {
	Node   *document.Node
	Launch asset.Launch
	// Guard says that it runs before an action, and blocks it only by exit 2.
	Guard bool
	// NeverSet reports whether authors expect a variable that the agent lacks,
	// and what to do instead.
	NeverSet func(variable string) (advice string)
	// Root is shell text for the project folder, and Drifts says when a
	// relative path goes wrong. It is empty if that cannot happen.
	Root, Drifts string
}

// Check reports what keeps the command from doing its job.
func (h HookCommand) Check(s *discovery.Scan) {
	agent := s.Adapter.Title
	parsed := &shell.Script{Calls: []shell.Call{shell.Direct(h.Launch.Words)}}
	if h.Launch.Shell != "" {
		var err error
		if parsed, err = shell.Parse(h.Launch.Shell, discovery.ShellVars(s.Env, s.Env.Cwd, h.Launch.Env)); errors.Is(err, shell.ErrTooLong) {
			s.Findings.Warn("limit-exceeded", h.Node.KeyAt(), "obf-sidecar does not check this hook: %v.", err)
		}
		if err != nil {
			return
		}
	}
	h.checkVariables(s, append(parsed.Reads, lookups(h.Launch.Shell)...), "")
	code := h.Launch.Shell
	for _, sc := range scripts(s.Env.Cwd, parsed.Calls) {
		if strings.Contains(sc.Text, "$") {
			if h.Launch.Shell != "" {
				s.Findings.Warn("hook-path-quoting", h.Node.Find(sc.Source), "Single quotes keep the shell from filling in the variable, so %s never finds this script.", agent)
			}
			continue
		}
		if !sc.check(s, h.Node, agent+" cannot run the hook, and goes on without it.") {
			continue
		}
		h.checkPath(s, sc)
		if u := s.Peek(sc.path, discovery.Text); u != nil && (s.Env.InProject(u.File.Real) || !s.Env.InProject(h.Node.File.Path)) {
			code += "\n" + u.File.Text
			reads := lookups(u.File.Text)
			if strings.HasSuffix(sc.path, "sh") && (strings.Contains(u.File.Text, "CLAUDE_") || strings.Contains(u.File.Text, "TOOL_")) {
				if inner, err := shell.Parse(u.File.Text, nil); err == nil {
					reads = append(reads, inner.Reads...)
				}
			}
			h.checkVariables(s, reads, sc.path)
		}
	}
	if h.Guard && exitsWithOne(code) {
		s.Findings.Warn("guard-ineffective", h.Node.Find("exit 1"), "This hook refuses with exit status 1, on which %s lets the action go ahead. Only status 2 blocks it.", agent)
	}
}

// lookups returns the variables that code in another language reads, unless it reads stdin too.
func lookups(code string) []string {
	var names []string
	for _, mark := range []string{"environ.get(", "environ[", "getenv(", "process.env.", "ENV["} {
		for _, after := range strings.Split(code, mark)[1:] {
			names = append(names, LeadingWord(strings.TrimLeft(after, `"'\`)))
		}
	}
	if len(names) == 0 || strings.Contains(code, "stdin") {
		return nil
	}
	// Such code has a default for the project's folder more often than not.
	return slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "_DIR") })
}

func (h HookCommand) checkVariables(s *discovery.Scan, reads []string, file string) {
	for _, name := range reads {
		advice := h.NeverSet(name)
		if advice == "" {
			continue
		}
		who := "this hook"
		if file != "" {
			who = s.Quote(file)
		}
		s.Findings.Warn("hook-variable-unset", h.Node.Find(name), "%s never sets %s, so %s reads an empty string. %s", s.Adapter.Title, redact.Quote(name), who, advice)
		return
	}
}

func (h HookCommand) checkPath(s *discovery.Scan, sc script) {
	at := h.Node.Find(sc.Source)
	var f *finding.Finding
	var fixed string
	switch {
	case h.Launch.Shell == "":
		return
	case sc.Split:
		f = s.Findings.Warn("hook-path-quoting", at, "The path of this project has a space, at which the shell splits this word. %s cannot run the hook, and goes on without it.", s.Adapter.Title)
		fixed = `"` + sc.Source + `"`
	case sc.relative && h.Drifts != "" && s.Env.Cwd == s.Env.Root:
		f = s.Findings.Inform("hook-path-relative", at, "%s does not find this script %s, and goes on without the hook.", s.Adapter.Title, h.Drifts)
		fixed = h.Root + "/" + strings.TrimPrefix(sc.Source, "./")
	default:
		return
	}
	if !strings.ContainsAny(sc.Source, `"'`) && at.Text() == sc.Source && strings.Count(h.Node.Value, sc.Source) == 1 && strings.HasPrefix(h.Node.Text(), `"`) {
		quoted := document.Quote(fixed)
		f.Replace("Change it to "+redact.Quote(fixed), quoted[1:len(quoted)-1])
	}
}

// exitsWithOne reports whether code means to refuse, and has only status 1 to do it with.
func exitsWithOne(code string) bool {
	code = strings.ToLower(code)
	has := func(marks ...string) bool {
		return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(code, mark) })
	}
	return has("exit 1", "exit(1)") && has("block", "denied", "forbid", "not allowed", "refus") &&
		!has("exit 2", "exit(2)", "return 2", "exit $", `exit "$`, "exitcode", "decision")
}
