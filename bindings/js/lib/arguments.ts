/** Checks of what users pass. The glue checks nothing: it would take 2.5 for 2, and a string for a list of zeros. */

import { limitError } from "./reports.js";

/** JSON text, a UTF-8 file's bytes, plain data, or a schema with Standard JSON Schema's `~standard`, such as Zod's. */
export type Schema = string | Uint8Array | boolean | object;

export type Mapping<Value> = Readonly<Record<string, Value>> | ReadonlyMap<string, Value>;

interface StandardSchema {
  "~standard"?: { jsonSchema?: { input(options: { target: string }): unknown } };
}

const MOST = 2 ** 32 - 1;

/** The name of a built-in class. Unlike `instanceof`, it also knows the objects of other frames and of test runners. */
export function classOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

export function text(value: unknown, what: string): string {
  if (typeof value !== "string") throw new TypeError(`${what} must be a string, not ${classOf(value)}`);
  if (!value.isWellFormed()) throw new TypeError(`${what} holds half of a surrogate pair, which UTF-8 cannot spell`);
  return value;
}

export function bytes(value: unknown, what: string): Uint8Array {
  if (value instanceof Uint8Array || classOf(value) === "Uint8Array") return value as Uint8Array;
  if (classOf(value) === "ArrayBuffer") return new Uint8Array(value as ArrayBuffer);
  throw new TypeError(`${what} must be a Uint8Array, not ${classOf(value)}`);
}

const encoder = new TextEncoder();

export function textOrBytes(value: unknown, what: string): Uint8Array {
  return typeof value === "string" ? encoder.encode(text(value, what)) : bytes(value, what);
}

export function count(value: unknown, what: string): number {
  if (typeof value !== "number" && typeof value !== "bigint") {
    throw new TypeError(`${what} must be a number, not ${classOf(value)}`);
  }
  const number = Number(value);
  if (number >>> 0 !== number) {
    throw new RangeError(`${what} must be a whole number from 0 to ${String(MOST)}, not ${String(value)}`);
  }
  return number;
}

export function optionalCount(value: unknown, what: string): number | undefined {
  return value === undefined || value === null ? undefined : count(value, what);
}

/** Runtimes pad with -1, so an id that no vocabulary holds is a token that is not allowed, and no error. */
export function tokenId(value: unknown): number {
  if (typeof value === "number") return value >>> 0 === value ? value : MOST;
  if (typeof value === "bigint") return tokenId(Number(value));
  throw new TypeError(`a token must be a number, not ${classOf(value)}`);
}

export function list<Item>(value: unknown, what: string, read: (item: unknown) => Item): Item[] {
  if (typeof value !== "object" || value === null || !(Symbol.iterator in value)) {
    throw new TypeError(`${what} must be a list, not ${classOf(value)}`);
  }
  return Array.from(value as Iterable<unknown>, (item) => read(item));
}

export function entries<Value>(mapping: Mapping<Value> | undefined, what: string): [string, Value][] {
  if (classOf(mapping) === "Map") {
    return Array.from(mapping as ReadonlyMap<string, Value>, ([key, value]) => [text(key, "a key"), value]);
  }
  if (classOf(mapping ?? {}) !== "Object") throw new TypeError(`${what} must be an object, not ${classOf(mapping)}`);
  return Object.entries((mapping ?? {}) as Record<string, Value>).map(([key, value]) => [text(key, "a key"), value]);
}

/** `JSON.stringify` alone would write `null` for `NaN`, and `{}`, which allows anything, for a `Map` or a promise. */
function jsonValue(key: string, value: unknown): unknown {
  if (typeof value === "string" || typeof value === "boolean" || value === null || value === undefined) return value;
  const standard = (value as StandardSchema)["~standard"];
  if (standard?.jsonSchema) return standard.jsonSchema.input({ target: "draft-2020-12" });
  const isData = Array.isArray(value) || (classOf(value) === "Object" && !standard);
  if (isData || Number.isFinite(value)) return value;
  const what = typeof value === "number" ? String(value) : `this ${classOf(value)}`;
  throw new TypeError(`${what}${key && ` at the key ${JSON.stringify(key)}`} has no JSON form`);
}

export function json(value: unknown): string {
  try {
    return JSON.stringify(value ?? null, jsonValue);
  } catch (error) {
    if (error instanceof TypeError) throw error;
    // Browsers differ in what they throw when the stack runs out.
    const isOverflow = error instanceof RangeError || (error as Error).name === "InternalError";
    throw isOverflow ? limitError("the value is too deep or too large to write as JSON") : error;
  }
}

export function schemaText(schema: unknown, what: string): string {
  if (typeof schema === "string") return text(schema, what);
  if (schema === undefined) throw new TypeError(`${what} is missing`);
  if (classOf(schema) !== "Uint8Array") return json(schema);
  return new TextDecoder("utf-8", { fatal: true }).decode(schema as Uint8Array);
}

/** The options, for a function that takes some of them out. */
export function optionsObject<Options extends object>(options: Options | undefined): Partial<Options> {
  if (classOf(options ?? {}) !== "Object") throw new TypeError(`the options must be an object, not ${classOf(options)}`);
  return options ?? {};
}
