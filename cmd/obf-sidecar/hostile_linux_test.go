package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// With OBF_MEASURE set, this binary runs that program for at most 20 s, and then prints its peak of memory.
func init() {
	if program := os.Getenv("OBF_MEASURE"); program != "" {
		ctx, stop := context.WithTimeout(context.Background(), 20*time.Second)
		cmd := exec.CommandContext(ctx, program, os.Args[1:]...)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		_ = cmd.Run() // its status is passed on
		stop()
		fmt.Print("\n", cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss>>10)
		os.Exit(cmd.ProcessState.ExitCode())
	}
}

// times repeats a text, with its number in place of each #.
func times(n int, text string) string {
	var out strings.Builder
	for i := range n {
		out.WriteString(strings.ReplaceAll(text, "#", fmt.Sprint(i)))
	}
	return out.String()
}

// hostile are files that are made to cost much, most of them just below a limit.
func hostile() map[string][2]string {
	const skill, command, agent, rule = ".claude/skills/a/SKILL.md", ".claude/commands/a.md", ".claude/agents/a.md", ".claude/rules/a.md"
	front := func(text string) string { return "---\nname: a\ndescription: b\n" + text + "\n---\nText.\n" }
	hook := func(command string) string {
		return `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "` + command + `"}]}]}}`
	}
	var ticks strings.Builder
	for i := range 2500 {
		ticks.WriteString(strings.Repeat("`", i+1) + " ")
	}
	return map[string][2]string{
		"json: keys":                    {".claude/settings.json", "{" + times(70000, `"k#": 1,`) + `"z": 1}`},
		"json: one key often":           {".mcp.json", `{"mcpServers": {` + times(100000, `"a": {},`) + `"z": 1}}`},
		"json: numbers":                 {".claude/settings.json", `{"permissions": {"allow": [` + times(500000, "1,") + "1]}}"},
		"json: rules":                   {".claude/settings.json", `{"permissions": {"deny": [` + times(40000, `"Read(./a#/**)",`) + `"x"]}}`},
		"json: comments":                {".mcp.json", times(200000, "/**/") + "{}"},
		"json: commas":                  {".mcp.json", `{"a": [` + times(150000, "[1,],") + "]}"},
		"json: servers":                 {"opencode.json", `{"mcp": {` + times(18000, `"s#": {"type": "local", "command": ["x"]},`) + "}}"},
		"json: commands":                {"opencode.json", `{"command": {` + times(30000, `"c#": {"template": "x"},`) + "}}"},
		"json: agents":                  {"opencode.json", `{"agent": {` + times(30000, `"c#": {"model": "a/m#"},`) + "}}"},
		"json: variables":               {".mcp.json", `{"mcpServers": {"a": {"command": "x", "env": {` + times(40000, `"V#": "${W#}",`) + `"z": ""}}}}`},
		"json: arguments":               {".mcp.json", `{"mcpServers": {"a": {"command": "node", "args": [` + times(60000, `"./a#.js",`) + `"z"]}}}`},
		"json: hooks":                   {".claude/settings.json", `{"hooks": {"Stop": [{"hooks": [` + times(20000, `{"type": "command", "command": "./a#"},`) + `{}]}]}}`},
		"json: substitutions":           {"opencode.json", `{"username": "` + times(40000, "{file:./AGENTS.md}") + `"}`},
		"json: globs":                   {"opencode.json", `{"instructions": [` + times(20000, `"**/{a,b}#/**/*.md",`) + `"x"]}`},
		"json: braces":                  {"opencode.json", `{"instructions": ["` + times(40, "{a,b}") + `"]}`},
		"json: file in itself":          {"opencode.json", `{"username": "{file:./opencode.json}"}`},
		"shell: substitutions":          {".claude/settings.json", hook(times(100000, "$("))},
		"shell: words":                  {".claude/settings.json", hook(times(60000, "./a#;"))},
		"shell: braces":                 {".claude/settings.json", hook("cat " + times(60, "{a,b}"))},
		"shell: shell in shell":         {".claude/settings.json", hook(times(5000, "env sh -c ") + "x")},
		"toml: tables":                  {".codex/config.toml", times(60000, "[t#]\n")},
		"toml: dotted":                  {".codex/config.toml", times(400000, "a.") + "a = 1\n"},
		"toml: inline":                  {".codex/config.toml", "a = " + times(100000, "{a = ")},
		"toml: servers":                 {".codex/config.toml", times(25000, "[mcp_servers.s#]\ncommand = 'x'\n")},
		"toml: arrays":                  {".codex/config.toml", times(80000, "[[a.b]]\n")},
		"toml: silences":                {".obf-sidecar.toml", times(14000, "[[diagnostics.silence]]\ncodes = ['c#']\npaths = ['**/a/**']\n")},
		"yaml: keys":                    {skill, front(times(20000, "k#: 1\n"))},
		"yaml: dashes":                  {skill, front("a:\n" + times(100000, "- "))},
		"yaml: marks":                   {skill, front("a:\n " + times(100000, "? "))},
		"yaml: merges":                  {agent, front("a: &a {x: 1}\n" + times(9000, "k#: {<<: *a}\n"))},
		"yaml: alias of itself":         {agent, front("a: &a [*a]")},
		"yaml: colons":                  {agent, front(times(12000, "k#: a: b\n"))},
		"yaml: tools":                   {agent, front("tools: " + times(25000, "T#, "))},
		"yaml: braces":                  {rule, front("paths: '" + times(40, "{a,b}") + "'")},
		"text: imports":                 {"CLAUDE.md", times(300000, "@a#.md ")},
		"text: one import":              {"CLAUDE.md", times(300000, "@AGENTS.md\n")},
		"text: import cycle":            {"CLAUDE.md", times(1000, "@CLAUDE.md\n")},
		"text: backticks":               {"CLAUDE.md", times(1000000, "` `` ")[:4<<20]},
		"text: longer ticks":            {"CLAUDE.md", ticks.String()},
		"text: fences":                  {"CLAUDE.md", times(800000, "```\n")},
		"text: comments":                {"CLAUDE.md", times(800000, "<!--")},
		"text: invisible":               {"CLAUDE.md", times(900000, "a\u202e")},
		"text: no UTF-8":                {"CLAUDE.md", times(1000000, "\xff\xc0\x80 ")},
		"text: secrets":                 {"CLAUDE.md", times(80000, "ghp_a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8 ")},
		"text: links":                   {skill, front("") + times(15000, "[a](b#.md)")},
		"text: brackets":                {skill, front("") + times(120000, "](")},
		"text: placeholders":            {command, times(80000, "$1 ")},
		"text: shell":                   {command, times(20000, "!`./a#` ")},
		"code: nesting":                 {".opencode/tools/a.ts", "export default " + times(100000, "(")},
		"code: chain":                   {".opencode/tools/a.ts", "export default 1" + times(100000, "+a")},
		"code: negations":               {".opencode/tools/a.ts", "export default " + times(200000, "!") + "1"},
		"code: arrows":                  {".opencode/plugins/a.ts", "export default " + times(60000, "a=>") + "1"},
		"code: generics":                {".opencode/tools/a.ts", "export default " + times(50000, "a<") + "1"},
		"code: conditions":              {".opencode/tools/a.ts", times(100000, "if (a)\n") + "b"},
		"code: comments":                {".opencode/tools/a.ts", "a = " + times(100000, "(/*)*/")},
		"code: words":                   {".opencode/tools/a.ts", "a = " + times(100000, "typeof\n")},
		"code: hidden by a pattern":     {".opencode/tools/a.ts", "if (a) /'/.b;" + times(900000, "(") + "//'"},
		"code: hidden by markup":        {".opencode/plugins/a.js", "a = <b>'</b>;" + times(900000, "[") + "//'"},
		"code: else":                    {".opencode/tools/a.ts", times(80000, "if(a)b;else ") + "c"},
		"code: patterns":                {".opencode/tools/a.js", "let " + times(130000, "[") + "a" + times(130000, "]") + " = b"},
		"code: more patterns":           {".opencode/tools/a.js", "let " + times(1000000, "[")},
		"code: trials":                  {".opencode/tools/a.ts", "a = " + times(40, "a?(b):c=>") + "d"},
		"code: declarations":            {".opencode/tools/a.ts", times(130000, "declare ") + "a"},
		"code: one name":                {".opencode/tools/a.ts", times(60000, "function a(b){}")},
		"code: texts":                   {".opencode/tools/a.ts", "a = " + times(200000, `"a"+`) + "b"},
		"code: most brackets":           {".opencode/tools/a.ts", "a = " + times(16000, "[") + times(16000, "]")},
		"code: most arrows":             {".opencode/tools/a.ts", "a = " + times(16000, "a=>") + "b"},
		"code: most commas":             {".opencode/tools/a.ts", "a = " + times(16000, "a,") + "b"},
		"code: most scopes":             {".opencode/tools/a.ts", times(16000, "{var a;") + times(16000, "}")},
		"code: most namespaces":         {".opencode/tools/a.ts", times(8000, "namespace a{f();") + times(8000, "}")},
		"code: most generics":           {".opencode/tools/a.ts", "a = " + times(16000, "a<") + "b"},
		"code: names in blocks":         {".opencode/tools/a.js", times(2000, "{") + times(80000, "a#.b;") + times(2000, "}")},
		"code: names in a few blocks":   {".opencode/tools/a.js", times(11, "{") + times(80000, "a#.b;") + times(11, "}")},
		"code: names in groups":         {".opencode/tools/a.js", times(1000, "(") + times(100000, "a#,") + "b" + times(1000, ")")},
		"code: names in arrows":         {".opencode/tools/a.js", times(1000, "a=>") + "[" + times(100000, "a#,") + "]"},
		"code: names in loops":          {".opencode/tools/a.js", times(600, "for(;;)if(a)b;else ") + "[" + times(100000, "a#,") + "]"},
		"code: names in classes":        {".opencode/tools/a.js", "a = " + times(900, "class extends ") + "[" + times(100000, "a#,") + "]" + times(900, "{}")},
		"code: names hidden by a block": {".opencode/tools/a.js", "a = {} /" + times(1000, "(") + times(100000, "a#,") + "b" + times(1000, ")") + "/ 1"},
		"code: one name in blocks":      {".opencode/tools/a.ts", times(2000, "{") + times(400000, "a;") + times(2000, "}")},
		"code: most lookups":            {".opencode/tools/a.ts", times(2000, "{") + times(24000, "var a#;") + times(2000, "}")},
		"silence: codes":                {".obf-sidecar.toml", "[[diagnostics.silence]]\ncodes = [" + times(100000, "'c#',") + "]"},
		"code: imports":                 {".opencode/tools/a.ts", times(30000, "import './a#'\n")},
		"code: exports":                 {".opencode/tools/a.ts", times(3500, "export const t# = {description: 'a', args: {}, execute() {}}\n")},
		"ignore: stars":                 {".gitignore", times(20000, "**/*a*a*a*a*a*a*a*a*b#/**\n")},
	}
}

// hostilePackages returns the files of projects where a tool imports the package p.
func hostilePackages() map[string]map[string]string {
	const index, manifest = "node_modules/p/index.js", "node_modules/p/package.json"
	optional := func(n int, specifier string) string { return "{" + times(n, "require('"+specifier+"');") + "}" }
	heavy, code := map[string]string{index: times(8, "import './f#.js';")}, times(900000, "a.b(c,d);")
	for i := range 8 {
		heavy[fmt.Sprintf("node_modules/p/f%d.js", i)] = code
	}
	return map[string]map[string]string{
		"heavy":          heavy,
		"deep manifest":  {index: "", manifest: times(1000000, "[")},
		"deep tsconfig":  {index: "", "tsconfig.json": times(1000000, "[")},
		"circular bases": {index: "", "tsconfig.json": `{"extends": [` + times(50000, `"./tsconfig",`) + "]}"},
		"many aliases":   {index: "", "tsconfig.json": `{"compilerOptions": {"paths": {"*": [` + times(90000, `"a#",`) + "]}}}"},
		"many misses":    {index: optional(300000, "./a#")},
		"long misses":    {index: optional(15000, "./a#"+times(240, "/b"))},
		"many patterns":  {index: optional(30000, "p/a#"), manifest: `{"name": "p", "exports": {".": "./index.js", ` + times(40000, `"./*#": "./b",`) + "}}"},
		"many stars":     {index: optional(1000, "p/#"+times(400, "a")), manifest: `{"name": "p", "exports": {".": "./index.js", "./*": "./` + times(900000, "*") + `"}}`},
		"long main":      {manifest: `{"main": "` + times(400000, "a/") + `"}`},
	}
}

// Each hostile file costs only itself: the rest is listed, and memory stays below 300 MB. With -v, it prints the times.
func TestHostileFiles(t *testing.T) {
	if race {
		t.Skip("the race detector multiplies memory")
	}
	check := func(name string, spoil func(*world)) {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "-- ws/.agents/skills/good/SKILL.md --\n---\nname: good\ndescription: x\n---\n-- ws/AGENTS.md --\nText.\n-- ws/src/aaaaaaaaaaaaaaaaaaaaaaaaaaaaaa/a.go --\n")
			w.write("home/.codex/config.toml", fmt.Sprintf("projects.%q.trust_level = 'trusted'", w.ws))
			spoil(w)
			for _, args := range [][]string{{"check", "--all"}, {"list"}} {
				// A child begins with its parent's peak of memory, so a fresh process stands between.
				cmd, start := w.command(os.Args[0], args...), time.Now()
				cmd.Env = append(slices.Clone(w.env), "OBF_MEASURE="+binary)
				out, _ := cmd.CombinedOutput() // it may well exit 1
				megabytes, err := strconv.Atoi(string(out[bytes.LastIndexByte(out, '\n')+1:]))
				w.must(err)
				t.Logf("%s: %d ms, %d MB", args[0], time.Since(start).Milliseconds(), megabytes)
				if text := string(out); !slices.Contains([]int{0, 1}, cmd.ProcessState.ExitCode()) || megabytes > 300 ||
					strings.Contains(text, "is not known just now") || args[0] == "list" && !strings.Contains(text, "good") {
					t.Errorf("%s: %v, %d MB\n%.400s", args[0], cmd.ProcessState, megabytes, out)
				}
			}
		})
	}
	for name, file := range hostile() {
		check(name, func(w *world) { w.write("ws/"+file[0], file[1]) })
	}
	const tool = "import 'p'\nexport default {description: 'a', args: {}, execute() {}}"
	for name, file := range hostile() {
		if strings.HasPrefix(name, "code: ") {
			check(name+" in a package", func(w *world) {
				w.write("ws/.opencode/tools/a.ts", tool)
				w.write("ws/node_modules/p/index"+filepath.Ext(file[0]), file[1])
			})
		}
	}
	for name, files := range hostilePackages() {
		check("package: "+name, func(w *world) {
			w.write("ws/.opencode/tools/a.ts", tool)
			for path, text := range files {
				w.write("ws/"+path, text)
			}
		})
	}
	for name, put := range map[string]func(path string) error{
		"pipes":      func(path string) error { return syscall.Mkfifo(path, 0o600) },
		"devices":    func(path string) error { return os.Symlink("/dev/zero", path) },
		"link loops": func(path string) error { return os.Symlink(path, path) },
		"folders":    func(path string) error { return os.Mkdir(path, 0o700) },
		"links up":   func(path string) error { return os.Symlink("..", path) },
		"sparse":     func(path string) error { return errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, 1<<36)) },
	} {
		check(name, func(w *world) {
			w.write("ws/.opencode/tools/uses-p.ts", tool)
			for _, file := range append(slices.Clone(fuzzed), "ws/.gitignore", "ws/.git/info/exclude", "ws/package.json", "ws/tsconfig.json", "ws/node_modules/p/package.json", "home/.local/state/obf-sidecar/key", "home/.local/state/obf-sidecar/journal.json") {
				w.write(file, "")
				w.must(os.Remove(w.path(file)))
				w.must(put(w.path(file)))
			}
		})
	}
}
