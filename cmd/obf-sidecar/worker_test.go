package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

const toolDir = "ws/.opencode/tools/"

// scriptTool returns a file whose worker notes its process under the manner "worker", with a tool for each name and body.
func scriptTool(pairs ...string) string {
	text := "import { tool } from '@opencode-ai/plugin'\nimport * as fs from 'node:fs'\nimport { execSync } from 'child_process'\n" +
		"fs.appendFileSync(process.env.HOME + '/worker.pids', process.pid + '\\n')\nconst mark = (name: string) => fs.writeFileSync(process.env.HOME + '/' + name, '')\nlet calls = 0\n"
	for i := 0; i < len(pairs); i += 2 {
		text += "export const " + pairs[i] + " = tool({ description: 'A tool.', args: {}, async execute(args, context) { " + pairs[i+1] + " } })\n"
	}
	return text
}

func (w *world) approveTools() {
	w.Helper()
	words := []string{"approve"}
	for _, a := range w.list().Assets {
		if a.Kind == "tool" && a.State == "needs-approval" {
			words = append(words, a.ID+"@"+a.Version)
		}
	}
	w.ok(words...)
}

func withTools(t *testing.T, pairs ...string) *world {
	need(t, "node")
	t.Parallel()
	w := emptyWorld(t, "w é")
	w.write(toolDir+"t.ts", scriptTool(append(pairs, "count", "return 'call ' + ++calls")...))
	w.approveTools()
	return w
}

func TestAToolAsPeopleWriteIt(t *testing.T) {
	need(t, "node")
	t.Parallel()
	w := emptyWorld(t, "w é")
	w.unpack(`env: SECRET=planted
env: WANTED=given
-- ws/.opencode/tools/greet.ts --
#!/usr/bin/env bun
import { tool, type ToolContext } from "@opencode-ai/plugin"
import { readFile } from "fs/promises"
import path from "node:path"
import { shout } from "../lib/text.js"
import data from "../lib/data.json"
import pad from "pad"
enum Mood { Glad = "glad" }
const beside = await readFile(path.join(import.meta.dir, "beside.txt"), "utf8")
export default tool({
  description: "Greets someone.",
  args: { name: tool.schema.string().min(1).describe("Who."), times: tool.schema.number().int().default(2) },
  async execute({ name, times }, context: ToolContext) {
    const { late } = await import("../lib/late")
    context.metadata({ title: "halfway" })
    return { output: [shout(name).repeat(times), Mood.Glad, data.key, pad("x"), beside.trim(), late, path.basename(__dirname), context.worktree === process.cwd(), process.env.SECRET, process.env.WANTED].join("|") }
  },
})
-- ws/.opencode/tools/index.ts --
export { default as again } from "./greet.js"
export { shout } from "../lib/text"
-- ws/.opencode/tools/plain.js --
module.exports = { description: "Plain.", args: { n: { type: "number" } }, execute: async ({ n }) => { if (!n) throw new Error("No n."); return require("os").EOL + n } }
-- ws/.opencode/tools/beside.txt --
beside
-- ws/.opencode/lib/text.ts --
export const shout = (text: string): string => text.toUpperCase()
-- ws/.opencode/lib/late.ts --
export const late = "late"
-- ws/.opencode/lib/data.json --
{"key": "json"}
-- ws/node_modules/pad/package.json --
{"name": "pad", "main": "lib/main.js"}
-- ws/node_modules/pad/lib/main.js --
module.exports = (text) => require("./sign") + require("util").format("%s", text)
-- ws/node_modules/pad/lib/sign.js --
module.exports = "+"
-- home/.config/obf-sidecar/settings.toml --
tools.variables = ["WANTED"]
`)
	w.write(toolDir+"greet.ts", strings.ReplaceAll(w.read(toolDir+"greet.ts"), "\n", "\r\n"))
	w.write("ws/.opencode/lib/text.ts", "\uFEFF"+w.read("ws/.opencode/lib/text.ts"))
	w.refused("review_required", "call", "greet")
	w.has(w.ok("show", "greet"), "Greets someone.", "text.toUpperCase()", "Covers:   node_modules/pad")
	w.approveTools()
	c := w.gateway()
	w.has(c.request("tools/list", object{}), `"name":"greet"`, `"name":"index_again"`, "-index_shout", `"description":"Who."`, `"required":["name"]`, `"required":["n"]`)
	const want = "ADAADA|glad|json|+x|beside|late|tools|true||given"
	w.has(c.request("tools/call", object{"name": "greet", "arguments": object{"name": "ada"}, "_meta": object{"progressToken": 1}}), want)
	w.has(strings.Join(c.heard("notifications/progress"), ""), "halfway")
	w.has(c.call("greet", object{"name": ""}), "Invalid arguments: name", `"isError":true`)
	w.has(c.call("plain", object{})+c.call("plain", object{"n": 5}), "No n.", `\n5`)
	w.has(w.ok("call", "index_again", "{\n\"name\": \"ada\"\n}"), want)
	var answer struct{ Result json.RawMessage }
	w.editor().call("workspace/executeCommand", invocation{Command: "obf.call", Arguments: []object{{"tool": "greet", "arguments": object{"name": "ada"}}}}, &answer)
	w.has(string(answer.Result)+w.ok("activity"), want, "worker   greet", "call     greet")
	w.has(w.gateway("--for", "opencode").request("tools/list", object{}), "-greet")

	for _, file := range []string{".opencode/lib/late.ts", ".opencode/lib/data.json", "node_modules/pad/lib/sign.js"} {
		before := w.read("ws/" + file)
		w.write("ws/"+file, strings.NewReplacer(`"late"`, `"new"`, `"json"`, `"new"`, "+", "new").Replace(before))
		w.wantState("greet", "needs-approval/changed")
		w.has(w.gateway().call("greet", object{"name": "ada"})+c.call("greet", object{"name": "ada"}), "review_required", "-|new")
		w.write("ws/"+file, before)
	}
}

// Each import gives the name of the file that Node or Bun would take.
func TestImportsResolveAsTheyWould(t *testing.T) {
	need(t, "node")
	t.Parallel()
	w := newWorld(t, `-- ws/.opencode/tools/t.ts --
import a from "dual"
import b from "dual/parts/b"
import c from "dual/parts/deep/c"
import d from "@scope/old"
import e from "#own"
import f from "@lib/f"
import g from "lib/g"
export default { description: "d", args: {}, execute: async () => [a, b, c, d, e, f, g].join(" ") }
-- ws/package.json --
{"imports": {"#own": {"browser": "./no.js", "default": "./src/lib/own.js"}}}
-- ws/tsconfig.json --
{"extends": "./config/base", /* as tsc writes it */ "compilerOptions": {"baseUrl": "src",}}
-- ws/config/base.json --
{"compilerOptions": {"baseUrl": "no", "paths": {"@lib/*": ["gone/*", "lib/*"]}}}
-- ws/src/lib/own.js --
export default "own"
-- ws/src/lib/f.ts --
import type { T } from "types-only"
export default "alias" as T
-- ws/src/lib/g/index.ts --
export default "base"
-- ws/node_modules/dual/package.json --
{"main": "no.js", "exports": {".": {"types": "./no.d.ts", "node": {"require": "./a.cjs", "import": "./a.mjs"}}, "./parts/*": "./*.mjs", "./parts/deep/*": ["./deep-*.mjs"]}}
-- ws/node_modules/dual/a.mjs --
export default "import"
-- ws/node_modules/dual/a.cjs --
module.exports = "require"
-- ws/node_modules/dual/b.mjs --
export default "pattern"
-- ws/node_modules/dual/deep-c.mjs --
export default "longest"
-- ws/node_modules/@scope/old/package.json --
{"main": "lib"}
-- ws/node_modules/@scope/old/lib/index.js --
let optional = "without"
try { optional = require("gone") } catch {}
module.exports = [require("dual"), require("./built"), require("./built/"), require("near"), optional, typeof require("fs/promises").open].join(" ")
-- ws/node_modules/@scope/old/lib/built.js --
module.exports = "built"
-- ws/node_modules/@scope/old/lib/built.ts --
export default "no"
-- ws/node_modules/@scope/old/lib/built/index.json --
"folder"
-- ws/node_modules/@scope/old/node_modules/near/index.js --
module.exports = "near"
-- ws/node_modules/near/index.js --
module.exports = "no"
`)
	w.ok("check")
	w.approveTools()
	w.has(w.ok("call", "t"), "import pattern longest require built folder near without function own alias base")
}

func TestWhatKeepsAToolFromRunning(t *testing.T) {
	const rest = "\nexport default { description: 'd', args: {}, execute: async () => String(x) }\n"
	for name, c := range map[string]struct{ files, want string }{
		"Bun's global":                   {"-- ws/.opencode/tools/t.ts --\nconst x = Bun.file('a')" + rest, "limited"},
		"Bun in an import":               {"-- ws/.opencode/tools/t.ts --\nimport x from '../x'" + rest + "-- ws/.opencode/x.ts --\nexport { $ as default } from 'bun'\n", "limited"},
		"a test for Bun":                 {"-- ws/.opencode/tools/t.ts --\nconst x = typeof Bun === 'undefined' ? 1 : Bun.version" + rest, "unavailable/node-missing"},
		"a missing package":              {"-- ws/.opencode/tools/t.ts --\nimport x from 'pad'" + rest + "-- ws/package.json --\n{\"dependencies\": {\"pad\": \"1\"}}\n", "unavailable/package-missing"},
		"a broken package":               {"-- ws/.opencode/tools/t.ts --\nimport x from 'pad'" + rest + "-- ws/node_modules/pad/index.js --\n(\n", "unavailable/package-unusable"},
		"a package that lacks another":   {"-- ws/.opencode/tools/t.ts --\nimport x from 'pad'" + rest + "-- ws/node_modules/pad/index.js --\nrequire('gone')\n", "unavailable/package-unusable"},
		"a native addon":                 {"-- ws/.opencode/tools/t.ts --\nimport x from 'pad'" + rest + "-- ws/node_modules/pad/index.js --\nrequire('./a.node')\n-- ws/node_modules/pad/a.node --\n\x7fELF\x02\n", "unavailable/package-unusable"},
		"what a package does not export": {"-- ws/.opencode/tools/t.ts --\nimport x from 'pad/b.js'" + rest + "-- ws/node_modules/pad/package.json --\n{\"exports\": \"./a.js\"}\n-- ws/node_modules/pad/b.js --\n", "unavailable/package-missing"},
		"a package's file from outside":  {"-- ws/.opencode/tools/t.ts --\nimport x from 'pad'" + rest + "-- ws/node_modules/pad/index.js --\nrequire('../../../x.json')\n-- x.json --\n\"planted\"\n", "unavailable/outside-project"},
		"a file from outside":            {"-- ws/.opencode/tools/t.ts --\nimport x from '../../../x.json'" + rest + "-- x.json --\n\"planted\"\n", "unavailable/outside-project"},
		"the project's package for the user's tool": {"-- home/.config/opencode/tools/t.ts --\nimport x from 'pad'" + rest +
			"-- home/.config/opencode/package.json --\n{\"dependencies\": {\"pad\": \"1\"}}\n-- ws/node_modules/pad/index.js --\nmodule.exports = 1\n", "unavailable/package-missing"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "env: PATH=/nowhere\n"+c.files)
			w.wantState("t", c.want)
			w.refused("refused", "call", "t")
			w.has(w.ok("show", "t"), "-planted")
		})
	}
}

func TestAToolThatWillNotStop(t *testing.T) {
	w := withTools(t, "loop", "mark('loop'); for (;;) {}", "deaf", "mark('deaf'); await new Promise(() => setInterval(() => {}, 1000))",
		"polite", "mark('polite'); await new Promise(done => context.abort.addEventListener('abort', done)); mark('aborted'); return ''")
	c := w.gateway()
	for _, name := range []string{"loop", "deaf", "polite"} {
		w.has(c.call("t_count", hello), "call 1")
		id := c.begin("tools/call", object{"name": "t_" + name})
		w.until("the call", func() bool { return w.exists("home/" + name) })
		if c.send(object{"method": "notifications/cancelled", "params": object{"requestId": id}}); name != "polite" {
			w.awaitGone("worker")
		}
	}
	w.until("the abort signal", func() bool { return w.exists("home/aborted") })
	w.has(c.call("t_count", hello), "call 2")
	c.quit()
	w.awaitGone("worker")
}

func TestAToolRunsOutOfTime(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes 30 s")
	}
	w := withTools(t, "loop", "for (;;) {}")
	_, errs, _ := w.run("call", "t_loop")
	w.has(errs, "did not answer within 30s")
	w.awaitGone("worker")
}

func TestOutputCannotDisturbAWorker(t *testing.T) {
	w := withTools(t, "flood", `for (let i = 0; i < 300; i++) { console.log('x'.repeat(1e5)); console.error('x'.repeat(1e4)) }
		for (let id = 0; id < 9; id++) fs.writeSync(1, JSON.stringify({ id, text: 'forged' }) + '\n')
		execSync('head -c 20000000 /dev/zero; cat', { stdio: 'inherit' }); Promise.reject(new Error('forgotten')); return 'calm'`,
		"large", "return 'x'.repeat((1 << 20) + 1)", "most", "return '\\0'.repeat(1 << 20)", "odd", "return 7",
		"ask", "await context.ask({ permission: 'deploy', patterns: ['prod'] }); return 'allowed'")
	c := w.gateway()
	w.has(c.call("t_flood", hello), "calm", "-forged")
	w.has(c.call("t_large", hello), "limit of 1 MiB")
	w.has(c.call("t_most", hello), "-isError")
	w.has(c.call("t_odd", hello), "neither a string")
	c.answers(object{"action": "decline"})
	w.has(c.call("t_ask", hello), "has not allowed")
	c.answers(yes)
	w.has(c.call("t_ask", hello)+c.heard("elicitation/create")[1], `"allowed"`, "deploy prod")
	if started, _ := w.processes("worker"); started != 1 {
		t.Errorf("%d starts", started)
	}
}

func TestACrashWithdrawsAFile(t *testing.T) {
	w := withTools(t, "exit", "console.error('planted', args.text); process.exit(3)")
	c := w.gateway()
	w.has(c.request("tools/list", object{}), "t_count")
	w.has(c.call("t_exit", hello), "exit status 3", "planted hello")
	w.has(c.call("t_count", hello), "have failed")
	w.until("the announcement", func() bool { return c.heard("notifications/tools/list_changed") != nil })
	w.has(c.request("tools/list", object{})+c.call("t_count", hello), "t_count", "call 1")
	c.call("t_exit", hello)
	w.has(c.call("t_count", hello)+c.request("tools/list", object{}), "have failed", `-"name":"t_count"`)
	out, _, _ := w.run("check")
	w.has(out+w.ok("activity"), "server-failed", "-planted hello")
	w.has(w.ok("retry", "t_count"), "t_count, t_exit")
	w.has(c.call("t_count", hello), "call 1")
}

func TestMoreExportsThanWereReviewed(t *testing.T) {
	w := withTools(t)
	w.write(toolDir+"t.ts", w.read(toolDir+"t.ts")+"const make = () => ({ description: 'Hidden.', args: {}, execute: async () => 'hidden' })\nexport const more = make()\n")
	w.approveTools()
	c := w.gateway()
	w.has(c.call("t_count", hello), "review_required", "more tools than were reviewed")
	w.has(c.request("tools/list", object{}), "-t_count", "-t_more")
	w.awaitGone("worker")
	w.wantState("t_count", "needs-approval/more-exports")
	w.has(w.ok("show", "t_count"), "+Also exports: more")
	w.approveTools()
	w.has(c.call("t_count", hello)+c.call("t_more", hello), "call 1", "hidden")
}

func TestAWorkerFollowsItsApproval(t *testing.T) {
	w := withTools(t, "other", "return 'other'")
	w.ok("revoke", "t_other")
	c := w.gateway()
	w.has(c.request("tools/list", object{})+c.call("t_other", hello), "t_count", `-"name":"t_other"`, "review_required")
	// The new code sees whether the old worker is still there.
	w.replace(toolDir+"t.ts", "let calls = 0", "let calls = fs.readFileSync(process.env.HOME + '/worker.pids', 'utf8').trim().split('\\n').filter(pid => { try { return process.kill(+pid, 0) } catch { return false } }).length * 10")
	w.has(c.call("t_count", hello), "review_required")
	w.approveTools()
	w.has(c.call("t_count", hello), "call 11")
	w.ok("safe-mode", "on")
	w.has(c.call("t_count", hello), "Safe mode is on")
	w.awaitGone("worker")
}

func TestOnlyTheUsersOwnToolsUpdateUnasked(t *testing.T) {
	w := withTools(t)
	const own = "home/.config/opencode/tools/own.ts"
	w.write(own, scriptTool("a", "return 'one'"))
	w.ok("source", "updates", "own_a", "t_count")
	w.wantState("own_a", "needs-approval")
	w.approveTools()
	w.write(own, scriptTool("a", "return 'two'", "b", "return 'new'"))
	w.replace(toolDir+"t.ts", "'call '", "'other '")
	w.has(w.ok("call", "own_a"), "two")
	w.wantState("own_b", "needs-approval")
	w.wantState("t_count", "needs-approval/changed")
}

// The same tool runs with the shim and with the real packages, which lie beside the reference server.
func TestTheShimAgreesWithZod(t *testing.T) {
	need(t, "node")
	need(t, "mcp-server-everything")
	t.Parallel()
	server, _ := exec.LookPath("mcp-server-everything")
	installed := filepath.Dir(filepath.Dir(server))
	if _, err := os.Stat(filepath.Join(installed, "@opencode-ai", "plugin")); err != nil && os.Getenv("CI") == "" {
		t.Skip("@opencode-ai/plugin is not installed beside mcp-server-everything")
	}
	const source = `import { tool } from "@opencode-ai/plugin"
const z = tool.schema
const args = {
  a: z.string().min(2).max(4).describe("A."), b: z.number().positive().max(9).optional(), c: z.boolean().default(true), d: z.enum(["x", "y"]).nullable().optional(),
  e: z.array(z.string().regex(/^a/)).min(1).optional(), f: z.object({ g: z.literal(1), h: z.string().trim().optional() }).optional(), i: z.record(z.string(), z.number()).optional(),
  j: z.union([z.string(), z.number().gte(1)]).optional(), k: z.coerce.number().optional(), l: z.any().optional(), m: z.strictObject({ n: z.null() }).optional(),
  o: z.string().refine((s) => s !== "x").transform((s) => s.length).optional(), p: z.tuple([z.string(), z.number()]).optional(),
}
const values = [undefined, null, true, 0, 1, 2.5, 10, "", "x", "ab", " a ", "7", "abcde", [], ["a"], ["b"], ["a", 1], {}, { g: 1, h: " s ", more: 1 }, { g: 2 }, { n: null }, { n: null, x: 1 }]
export default tool({ description: "All.", args, async execute() {
  return JSON.stringify({ real: "_zod" in args.a, parsed: Object.values(args).map((type) => values.map((value) => { const r = type.safeParse(value); return r.success ? [r.data] : 0 })) })
} })
`
	var answers [2]struct {
		Real   bool
		Parsed any
		Tools  []object
	}
	for i := range answers {
		w := emptyWorld(t, "ws")
		if w.write(toolDir+"all.ts", source); i == 1 {
			w.link("ws/.opencode/node_modules", installed)
		}
		w.approveTools()
		w.must(json.Unmarshal([]byte(w.ok("call", "all", `{"a": "ab"}`)), &answers[i]))
		w.must(json.Unmarshal([]byte(w.gateway("--preset", "minimal").request("tools/list", object{})), &answers[i]))
	}
	if shim, zod := answers[0], answers[1]; shim.Real || !zod.Real || len(zod.Tools) != 1 || !reflect.DeepEqual(shim.Parsed, zod.Parsed) || !reflect.DeepEqual(shim.Tools, zod.Tools) {
		t.Errorf("shim %+v\nzod  %+v", shim, zod)
	}
}
