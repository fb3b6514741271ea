/** What the editor holds, as a grammar. A link can hold anything, so all of it is read as data and none as code. */

import { Grammar, type Part } from "maskwright";

export type Kind = keyof typeof COMPILERS;

export interface Source {
  kind: Kind;
  text: string;
  /** A JSON object, or nothing. */
  options: string;
}

type Fields = Record<string, unknown>;

function lines(text: string): string[] {
  return text.split("\n").filter((line) => line !== "");
}

function fields(value: unknown, what: string): Fields {
  if (typeof value !== "object" || value === null || Array.isArray(value)) {
    throw new TypeError(`${what} must be a JSON object`);
  }
  return value as Fields;
}

function named(parts: unknown, what: string): Record<string, Part> {
  return Object.fromEntries(Object.entries(fields(parts, what)).map(([name, value]) => [name, part(value)]));
}

function listed(parts: unknown): Part[] {
  if (!Array.isArray(parts)) throw new TypeError("`sequence` and `alternatives` take a list");
  return parts.map(part);
}

function schemaOptions({ strings = {}, ...others }: Fields) {
  return { ...others, strings: named(strings, "`strings`") };
}

/** A value may be any JSON, whatever its type says here: the package checks each argument. */
const FORMS: Record<string, ((value: string, options: Fields) => Grammar) | undefined> = {
  jsonSchema: (schema, options) => Grammar.jsonSchema(schema, schemaOptions(options)),
  choice: (choices, options) => Grammar.choice(choices, options),
  regex: (pattern, options) => Grammar.regex(pattern, options),
  lark: (text, options) => Grammar.lark(text, options),
  gbnf: (text, options) => Grammar.gbnf(text, options),
  structuralTag: (tag, options) => Grammar.structuralTag(tag, options),
  substring: (document, options) => Grammar.substring(document, options),
  text: (settings, options) => Grammar.text({ ...fields(settings, "`text`"), ...options }),
  marker: (text, options) => Grammar.marker(text, options),
  until: (marker, options) => Grammar.until(marker, options),
  sequence: (parts, options) => Grammar.sequence(listed(parts), options),
  alternatives: (parts, options) => Grammar.alternatives(listed(parts), options),
  repeat: (value, options) => Grammar.repeat(part(value), options),
  limited: (value, options) => Grammar.limited(part(value), options as { maxTokens: number }),
  freeText: (blocks, options) => Grammar.freeText(named(blocks, "`freeText`"), options),
};

/** A string, or an object whose first key names a method of `Grammar`: `{"repeat": "ha", "max": 3}`. */
function part(value: unknown): Part {
  if (typeof value === "string") return value;
  const [[name, argument] = ["", null], ...options] = Object.entries(fields(value, "a part that is no string"));
  const form = Object.hasOwn(FORMS, name) ? FORMS[name] : undefined;
  if (!form) throw new TypeError(`a part's first key must be one of ${Object.keys(FORMS).join(", ")}`);
  return form(argument as string, Object.fromEntries(options));
}

const COMPILERS = {
  jsonSchema: (text, options) => Grammar.jsonSchema(text, schemaOptions(options)),
  choice: (text, options) => Grammar.choice(lines(text), options),
  regex: (text, options) => Grammar.regex(text.replace(/\n$/, ""), options),
  lark: (text, options) => Grammar.lark(text, options),
  gbnf: (text, options) => Grammar.gbnf(text, options),
  structuralTag: (text, options) => Grammar.structuralTag(text, options),
  substring: (text, options) => Grammar.substring(text, options),
  text: (text, options) => Grammar.text({ ...options, ban: lines(text) }),
  composition: (text, options) => Grammar.sequence([part(JSON.parse(text))], options),
} satisfies Record<string, (text: string, options: Fields) => Grammar>;

export function compile({ kind, text, options }: Source): Grammar {
  let settings: unknown;
  try {
    settings = JSON.parse(options.trim() || "{}");
  } catch {
    throw new TypeError('the options must be a JSON object, such as {"keyOrder": "any"}');
  }
  return COMPILERS[kind](text, fields(settings, "the options"));
}
