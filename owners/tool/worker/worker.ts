// Runs the tools of one file. It is sent the bundle, and never opens the file.
//
// Both ways, a message is a line of JSON on the descriptors that its two arguments name.

import { writeSync } from "node:fs";
import { Socket } from "node:net";

type Json = Record<string, unknown>;

interface Schema {
  safeParseAsync(value: unknown): Promise<{
    success: boolean;
    data?: unknown;
    error?: { issues: { path: PropertyKey[]; message: string }[] };
  }>;
}

interface Zod {
  looseObject(shape: Json): Schema;
  toJSONSchema(schema: Schema, options: Json): Json;
}

interface Tool {
  description: unknown;
  args: Json | null;
  execute(args: unknown, context: Json): unknown;
}

/** What the bundle's entry exports: the file's own exports, and each Zod that it imports. */
interface Bundle {
  tools: Json;
  zods: Zod[];
}

type Request =
  | { type: "load"; id: number; source: string }
  | { type: "invoke"; id: number; export: string; args?: Json; context: Json }
  | { type: "cancel"; id: number }
  | { type: "answer"; id: number; yes: boolean }
  | { type: "dispose" };

const maxOutput = 1 << 20;

const [input = 0, output = 1] = process.argv.splice(1).map(Number);
// A tool's own workers and forks would otherwise run this program again.
process.execArgv = [];
if (output === 1) {
  process.stdout.write = process.stderr.write.bind(process.stderr);
}

const { stringify, parse } = JSON;
const tools = new Map<string, { tool: Tool; schema?: Schema }>();
const calls = new Map<number, AbortController>();
const questions = new Map<number, (yes: boolean) => void>();
let asked = 0;

function send(message: Json): void {
  const frame = Buffer.from("\n" + stringify(message) + "\n");
  for (let done = 0; done < frame.length; ) {
    done += writeSync(output, frame, done);
  }
}

function isObject(value: unknown): value is Json {
  return typeof value === "object" && value !== null;
}

function isTool(value: unknown): value is Tool {
  return isObject(value) && "description" in value && "args" in value && typeof value.execute === "function";
}

/** Returns the JSON Schema of a tool's arguments, which are Zod types or JSON Schema already. */
function describe(args: Json, zods: Zod[]): { inputSchema: Json; schema?: Schema } {
  const shape = "safeParse" in args && isObject(args.shape) ? args.shape : args;
  const members = Object.entries(shape).filter(([, value]) => isObject(value));
  if (!members.some(([, value]) => "safeParse" in (value as Json))) {
    return { inputSchema: { type: "object", properties: Object.fromEntries(members), required: members.map(([key]) => key) } };
  }
  let failure: unknown = new Error("its arguments are not made with Zod 4");
  for (const z of zods) {
    try {
      const schema = z.looseObject(shape);
      const inputSchema = z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });
      delete inputSchema.$schema;
      delete inputSchema.additionalProperties;
      return { inputSchema, schema };
    } catch (error) {
      failure = error;
    }
  }
  throw failure;
}

async function load(source: string): Promise<Json> {
  const bundle = (await import("data:text/javascript;base64," + Buffer.from(source).toString("base64"))) as Bundle;
  const found: Json[] = [];
  for (const [name, tool] of Object.entries(bundle.tools)) {
    if (isTool(tool)) {
      const { inputSchema, schema } = describe(tool.args ?? {}, bundle.zods);
      tools.set(name, { tool, schema });
      found.push({ name, description: String(tool.description), inputSchema });
    }
  }
  return { tools: found };
}

function ask(id: number, question: unknown): Promise<void> {
  const about = isObject(question) ? [question.permission, question.patterns].flat().join(" ") : "";
  return new Promise((resolve, reject) => {
    questions.set(++asked, (yes) => {
      if (yes) {
        resolve();
      } else {
        reject(new Error("The user has not allowed this."));
      }
    });
    send({ id, question: asked, text: about.slice(0, 4096) });
  });
}

async function invoke(request: Extract<Request, { type: "invoke" }>): Promise<Json> {
  const { id } = request;
  const found = tools.get(request.export);
  if (!found) {
    throw new Error("This export is no tool.");
  }
  const call = new AbortController();
  calls.set(id, call);
  try {
    const checked = await found.schema?.safeParseAsync(request.args ?? {});
    if (checked?.error) {
      throw new Error("Invalid arguments: " + checked.error.issues.map((i) => `${i.path.map(String).join(".")}: ${i.message}`).join("; "));
    }
    const result: unknown = await found.tool.execute(checked?.data ?? request.args ?? {}, {
      ...request.context,
      abort: call.signal,
      ask: (question: unknown) => ask(id, question),
      metadata(update: unknown) {
        if (isObject(update) && typeof update.title === "string") {
          send({ id, progress: true, text: update.title.slice(0, 200) });
        }
      },
    });
    const text = isObject(result) ? result.output : result;
    if (typeof text !== "string") {
      throw new Error("The tool returned neither a string nor an object with a string `output`.");
    }
    if (Buffer.byteLength(text) > maxOutput) {
      throw new Error("The tool's output is larger than the limit of 1 MiB.");
    }
    return { text };
  } finally {
    calls.delete(id);
  }
}

function reply(id: number, work: Promise<Json>): void {
  work.then(
    (result) => {
      send({ id, ...result });
    },
    (error: unknown) => {
      const text = isObject(error) && typeof error.message === "string" ? error.message : String(error);
      send({ id, failed: true, text: text.replace(/data:text\/javascript;base64,\S*/g, "the bundle").slice(0, 65536) });
    },
  );
}

function handle(request: Request): void {
  switch (request.type) {
    case "load":
      reply(request.id, Number.parseInt(process.versions.node) < 20
        ? Promise.reject(new Error(`it needs Node.js 20 or later, and the one on PATH is ${process.version}`))
        : load(request.source));
      break;
    case "invoke":
      reply(request.id, invoke(request));
      break;
    case "cancel":
      calls.get(request.id)?.abort();
      break;
    case "answer":
      questions.get(request.id)?.(request.yes);
      questions.delete(request.id);
      break;
    case "dispose":
      process.exit(0);
  }
}

// A promise that a tool has forgotten is not worth the calls of the others.
process.on("unhandledRejection", () => undefined);
// Node would print the line at fault, which is the whole bundle.
process.on("uncaughtException", (error) => {
  writeSync(2, String(error).slice(0, 1000) + "\n");
  process.exit(1);
});

let pending = "";
new Socket({ fd: input, readable: true, writable: false })
  .setEncoding("utf8")
  .on("data", (chunk: string) => {
    const lines = chunk.split("\n");
    const rest = lines.pop() ?? "";
    for (const line of lines) {
      handle(parse(pending + line) as Request);
      pending = "";
    }
    pending += rest;
  })
  .on("end", () => process.exit(0));
