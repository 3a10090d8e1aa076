// Stands in for Zod 4 where that is not installed. It has what tools use to
// declare and check their arguments, and nothing for types.

type Json = Record<string, unknown>;
type Shape = Record<string, Schema>;
type Path = (string | number)[];
interface Issue {
  path: Path;
  message: string;
}
type Message = string | { message?: string; error?: string } | undefined;
type Result = { success: true; data: unknown } | { success: false; error: ZodError };
/** Returns the value as it is passed on, and adds to issues what is wrong with it. */
type Check = (value: unknown, path: Path, issues: Issue[]) => unknown;

export class ZodError extends Error {
  issues: Issue[];

  constructor(issues: Issue[]) {
    super(issues.map((i) => `${i.path.join(".")}: ${i.message}`).join("; "));
    this.issues = issues;
  }
}

class Schema {
  json: Json;
  check: Check;
  /** The key may be absent from an object. */
  omissible = false;
  shape: Shape = {};

  constructor(json: Json, check: Check) {
    this.json = json;
    this.check = check;
  }

  with(json: Json, check = this.check, omissible = this.omissible): Schema {
    return Object.assign(new Schema({ ...this.json, ...json }, check), { omissible, shape: this.shape });
  }

  /** Adds a step that sees only a value which is sound so far. */
  next(json: Json, step: Check): Schema {
    return this.with(json, (value, path, issues) => {
      const before = issues.length;
      const checked = this.check(value, path, issues);
      return issues.length > before ? checked : step(checked, path, issues);
    });
  }

  require(json: Json, holds: (value: never) => unknown, wanted: string, message?: Message): Schema {
    const text = typeof message === "string" ? message : (message?.message ?? message?.error ?? "Expected " + wanted);
    return this.next(json, (value, path, issues) => {
      if (!holds(value as never)) {
        issues.push({ path, message: text });
      }
      return value;
    });
  }

  bound(side: "min" | "max", n: number, message?: Message): Schema {
    const key = side + (this.json.type === "string" ? "Length" : this.json.type === "array" ? "Items" : "imum");
    return this.require({ [key]: n }, (value: number | string | unknown[]) => {
      const size = typeof value === "number" ? value : value.length;
      return side === "min" ? size >= n : size <= n;
    }, `a ${side}imum of ${String(n)}`, message);
  }

  format(format: string, pattern: RegExp, message?: Message): Schema {
    return this.require({ format }, (text: string) => pattern.test(text), "the format " + format, message);
  }

  get description(): unknown { return this.json.description; }
  get options(): unknown { return this.json.enum; }

  safeParse(value: unknown): Result {
    const issues: Issue[] = [];
    const data = this.check(value, [], issues);
    return issues.length > 0 ? { success: false, error: new ZodError(issues) } : { success: true, data };
  }

  parse(value: unknown): unknown {
    const result = this.safeParse(value);
    if (!result.success) {
      throw result.error;
    }
    return result.data;
  }

  safeParseAsync(value: unknown): Promise<Result> { return Promise.resolve(this.safeParse(value)); }
  parseAsync(value: unknown): Promise<unknown> { return Promise.resolve().then(() => this.parse(value)); }

  describe(description: string): Schema { return this.with({ description }); }
  meta(json: Json): Schema { return this.with(json); }
  readonly(): Schema { return this.with({ readOnly: true }); }
  brand(): Schema { return this.with({}); }
  optional(): Schema { return this.with({}, (value, path, issues) => (value === undefined ? value : this.check(value, path, issues)), true); }
  nullable(): Schema { return this.or(z.null()); }
  nullish(): Schema { return this.nullable().optional(); }
  array(): Schema { return array(this); }
  or(other: Schema): Schema { return union([this, other]); }
  pipe(other: Schema): Schema { return this.next({}, other.check); }
  transform(change: (value: never) => unknown): Schema { return this.next({}, (value) => change(value as never)); }
  refine(holds: (value: never) => unknown, message?: Message): Schema { return this.require({}, holds, "another value", message); }

  default(fallback: unknown): Schema {
    const make = (): unknown => (typeof fallback === "function" ? (fallback as () => unknown)() : structuredClone(fallback));
    return this.with({ default: make() }, (value, path, issues) => (value === undefined ? make() : this.check(value, path, issues)), true);
  }

  catch(fallback: unknown): Schema {
    return this.with({ default: fallback }, (value) => {
      const result = this.safeParse(value);
      return result.success ? result.data : fallback;
    });
  }

  min(n: number, message?: Message): Schema { return this.bound("min", n, message); }
  max(n: number, message?: Message): Schema { return this.bound("max", n, message); }
  gte(n: number, message?: Message): Schema { return this.min(n, message); }
  lte(n: number, message?: Message): Schema { return this.max(n, message); }
  gt(n: number, message?: Message): Schema { return this.require({ exclusiveMinimum: n }, (v: number) => v > n, `more than ${String(n)}`, message); }
  lt(n: number, message?: Message): Schema { return this.require({ exclusiveMaximum: n }, (v: number) => v < n, `less than ${String(n)}`, message); }
  positive(message?: Message): Schema { return this.gt(0, message); }
  negative(message?: Message): Schema { return this.lt(0, message); }
  nonnegative(message?: Message): Schema { return this.min(0, message); }
  nonpositive(message?: Message): Schema { return this.max(0, message); }
  int(message?: Message): Schema { return this.require({ type: "integer" }, Number.isSafeInteger, "a whole number", message); }
  finite(): Schema { return this.with({}); }
  multipleOf(n: number, message?: Message): Schema { return this.require({ multipleOf: n }, (v: number) => Math.abs(v / n - Math.round(v / n)) < 1e-9, `a multiple of ${String(n)}`, message); }
  length(n: number, message?: Message): Schema { return this.min(n, message).max(n, message); }
  nonempty(message?: Message): Schema { return this.min(1, message); }

  regex(pattern: RegExp, message?: Message): Schema { return this.require({ pattern: pattern.source }, (text: string) => text.search(pattern) >= 0, String(pattern), message); }
  startsWith(part: string, message?: Message): Schema { return this.require({}, (text: string) => text.startsWith(part), `the start "${part}"`, message); }
  endsWith(part: string, message?: Message): Schema { return this.require({}, (text: string) => text.endsWith(part), `the end "${part}"`, message); }
  includes(part: string, message?: Message): Schema { return this.require({}, (text: string) => text.includes(part), `"${part}" in it`, message); }
  url(message?: Message): Schema { return this.require({ format: "uri" }, (text: string) => URL.canParse(text), "an address", message); }
  email(message?: Message): Schema { return this.format("email", /^[^\s@]+@[^\s@]+\.[^\s@]+$/, message); }
  uuid(message?: Message): Schema { return this.format("uuid", /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i, message); }
  date(message?: Message): Schema { return this.format("date", /^\d{4}-\d\d-\d\d$/, message); }
  datetime(message?: Message): Schema { return this.format("date-time", /^\d{4}-\d\d-\d\dT\d\d:\d\d/, message); }
  trim(): Schema { return this.transform((text: string) => text.trim()); }
  toLowerCase(): Schema { return this.transform((text: string) => text.toLowerCase()); }
  toUpperCase(): Schema { return this.transform((text: string) => text.toUpperCase()); }

  reshape(change: (entries: [string, Schema][]) => [string, Schema][]): Schema { return object(Object.fromEntries(change(Object.entries(this.shape)))); }
  extend(more: Shape): Schema { return object({ ...this.shape, ...more }); }
  merge(other: Schema): Schema { return this.extend(other.shape); }
  pick(mask: Json): Schema { return this.reshape((all) => all.filter(([key]) => mask[key])); }
  omit(mask: Json): Schema { return this.reshape((all) => all.filter(([key]) => !mask[key])); }
  partial(): Schema { return this.reshape((all) => all.map(([key, member]) => [key, member.optional()])); }
  catchall(rest: Schema): Schema { return object(this.shape, rest); }
  passthrough(): Schema { return this.catchall(any()); }
  loose(): Schema { return this.passthrough(); }
  strict(): Schema { return this.catchall(never()).with({ additionalProperties: false }); }
}

const any = (): Schema => new Schema({}, (value) => value);
const never = (): Schema => any().require({ not: {} }, () => false, "no such value");
const typed = (type: string, holds: (value: unknown) => boolean): Schema => any().require({ type }, holds, type);
const string = (): Schema => typed("string", (value) => typeof value === "string");
const number = (): Schema => typed("number", Number.isFinite);
const boolean = (): Schema => typed("boolean", (value) => typeof value === "boolean");
const preprocess = (change: (value: unknown) => unknown, schema: Schema): Schema => schema.with({}, (value, path, issues) => schema.check(change(value), path, issues));

function array(item: Schema): Schema {
  return typed("array", Array.isArray).next({ items: item.json }, (list, path, issues) => (list as unknown[]).map((value, i) => item.check(value, [...path, i], issues)));
}

function tuple(items: Schema[]): Schema {
  return typed("array", Array.isArray).require({}, (list: unknown[]) => list.length === items.length, `${String(items.length)} items`)
    .next({ prefixItems: items.map((item) => item.json) }, (list, path, issues) => items.map((item, i) => item.check((list as unknown[])[i], [...path, i], issues)));
}

/** Keys that the shape lacks are checked by rest, or dropped without one. */
function object(shape: Shape, rest?: Schema): Schema {
  const members = Object.entries(shape);
  if (!members.every(([, member]) => member instanceof Schema)) {
    throw new Error("its arguments mix Zod types with other values");
  }
  const required = members.filter(([, member]) => !member.omissible).map(([key]) => key);
  const json = { properties: Object.fromEntries(members.map(([key, member]) => [key, member.json])), required: required.length > 0 ? required : undefined, additionalProperties: rest?.json };
  const schema = typed("object", (value) => typeof value === "object" && value !== null && !Array.isArray(value)).next(json, (value, path, issues) => {
    const given = new Map(Object.entries(value as Json));
    const others = rest ? [...given.keys()].filter((key) => !Object.hasOwn(shape, key)).map((key): [string, Schema] => [key, rest]) : [];
    return Object.fromEntries([...members, ...others].map(([key, member]) => [key, member.check(given.get(key), [...path, key], issues)]).filter(([, v]) => v !== undefined));
  });
  return Object.assign(schema, { shape });
}

function union(options: Schema[]): Schema {
  return new Schema({ anyOf: options.map((option) => option.json) }, (value, path, issues) => {
    const fitting = options.map((option) => option.safeParse(value)).find((result) => result.success);
    if (!fitting) {
      issues.push({ path, message: "Expected one of its alternatives" });
    }
    return fitting?.data;
  }).with({}, undefined, options.some((option) => option.omissible));
}

function among(values: unknown[], json: Json): Schema {
  const type = values.every((value) => typeof value === typeof values[0] && value !== null) ? typeof values[0] : undefined;
  return any().require({ type, ...json }, (value) => values.includes(value), values.map((value) => JSON.stringify(value)).join(" or "));
}

const enumeration = (values: unknown[] | Json): Schema => among(Object.values(values), { enum: Object.values(values) });

export const z = {
  ZodError, any, never, string, number, boolean, array, tuple, union, preprocess,
  unknown: any,
  enum: enumeration,
  nativeEnum: enumeration,
  literal: (value: unknown): Schema => (Array.isArray(value) ? enumeration(value) : among([value], { const: value })),
  null: (): Schema => typed("null", (value) => value === null),
  int: (): Schema => number().int(),
  url: (): Schema => string().url(),
  email: (): Schema => string().email(),
  uuid: (): Schema => string().uuid(),
  iso: { date: (): Schema => string().date(), datetime: (): Schema => string().datetime() },
  coerce: { string: (): Schema => preprocess(String, string()), number: (): Schema => preprocess(Number, number()), boolean: (): Schema => preprocess(Boolean, boolean()) },
  object: (shape: Shape = {}): Schema => object(shape),
  looseObject: (shape: Shape): Schema => object(shape, any()),
  strictObject: (shape: Shape): Schema => object(shape).strict(),
  record: (key: Schema, value?: Schema): Schema => object({}, value ?? key).with({ properties: undefined, propertyNames: value && key.json }),
  discriminatedUnion: (_: string, options: Schema[]): Schema => union(options),
  optional: (schema: Schema): Schema => schema.optional(),
  nullable: (schema: Schema): Schema => schema.nullable(),
  lazy: (make: () => Schema): Schema => new Schema({}, (value, path, issues) => make().check(value, path, issues)),
  toJSONSchema: (schema: Schema): Json => JSON.parse(JSON.stringify(schema.json)) as Json,
};

export default z;
