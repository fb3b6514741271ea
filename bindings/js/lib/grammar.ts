/** Compiling, composing, inspecting and saving a grammar. */

import * as wasm from "../wasm/maskwright.js";
import * as read from "./arguments.js";
import type { Mapping, Schema } from "./arguments.js";
import { type Path, readFile, writeFile } from "./files.js";
import { Handle } from "./instance.js";
import { type CompileOptions, type LarkOptions, optionsJson, type SchemaOptions } from "./options.js";
import { type Finding, type GrammarWarning, MismatchError } from "./reports.js";

/** A part of a composed grammar. A string stands for itself. */
export type Part = Grammar | string;

function readPart(part: unknown): Part {
  if (part instanceof Grammar) return part;
  if (typeof part === "string") return read.text(part, "a part");
  throw new TypeError(`a part must be a Grammar or a string, not ${read.classOf(part)}`);
}

function namedParts(mapping: Mapping<Part> | undefined, what: string): [string[], Part[]] {
  const entries = read.entries(mapping, what);
  return [entries.map(([name]) => name), entries.map(([, part]) => readPart(part))];
}

function compile(
  options: LarkOptions | undefined,
  finish: (request: wasm.Request) => wasm.Grammar,
  parts: Part[] = [],
): Grammar {
  const settings = optionsJson(options);
  return Grammar.madeBy(() => {
    const request = new wasm.Request(settings);
    for (const part of parts) {
      if (typeof part === "string") request.add_literal(part);
      else request.add_grammar(part.handle.get());
    }
    return finish(request);
  });
}

/** A compiled constraint. It knows no vocabulary, so one grammar serves every model. */
export class Grammar {
  /** @internal */
  readonly handle: Handle<wasm.Grammar>;

  private constructor(handle: Handle<wasm.Grammar>) {
    if (!(handle instanceof Handle)) throw new TypeError("make a Grammar with a method such as `Grammar.jsonSchema`");
    this.handle = handle;
  }

  /** @internal */
  static madeBy(make: () => wasm.Grammar): Grammar {
    return new Grammar(new Handle(make));
  }

  /** The output is JSON that `schema` accepts. `strings` gives grammars for the content of strings, by JSON pointer. */
  static jsonSchema(schema: Schema, options?: SchemaOptions & { strings?: Mapping<Part> }): Grammar {
    const { strings, ...others } = read.optionsObject(options);
    const [pointers, contents] = namedParts(strings, "`strings`");
    const text = read.schemaText(schema, "the schema");
    return compile(others, (request) => request.json_schema(text, pointers), contents);
  }

  /** The output is one of `choices`. */
  static choice(choices: Iterable<string>, options?: CompileOptions): Grammar {
    const texts = read.list(choices, "the choices", (choice) => read.text(choice, "a choice"));
    return compile(options, (request) => request.choice(texts));
  }

  /** The whole output matches `pattern`. */
  static regex(pattern: string, options?: CompileOptions): Grammar {
    read.text(pattern, "the pattern");
    return compile(options, (request) => request.regex(pattern));
  }

  /** The output is a text that Python's `lark.Lark(text)` parses. */
  static lark(text: string, options?: LarkOptions): Grammar {
    read.text(text, "the grammar");
    return compile(options, (request) => request.lark(text));
  }

  /** The output is a text of the `root` rule of a grammar in llama.cpp's GBNF. */
  static gbnf(text: string, options?: CompileOptions): Grammar {
    read.text(text, "the grammar");
    return compile(options, (request) => request.gbnf(text));
  }

  /** The output is a quote from `document`, by whole words or with `unit: "character"` cut anywhere. */
  static substring(document: string, options?: CompileOptions & { unit?: "word" | "character" }): Grammar {
    const { unit = "word", ...others } = read.optionsObject(options);
    read.text(document, "the document");
    read.text(unit, "`unit`");
    return compile(others, (request) => request.substring(document, unit));
  }

  /** The output is any text of at most `maxWords` words, without the words and phrases of `ban` in any letter case. */
  static text(options?: CompileOptions & { ban?: Iterable<string>; maxWords?: number }): Grammar {
    const { ban, maxWords, ...others } = read.optionsObject(options);
    const bans = read.list(ban ?? [], "`ban`", (phrase) => read.text(phrase, "a ban"));
    const most = read.optionalCount(maxWords, "`maxWords`");
    return compile(others, (request) => request.text(bans, most));
  }

  /** The output is what a structural tag in XGrammar's notation describes. */
  static structuralTag(tag: Schema, options?: SchemaOptions): Grammar {
    const text = read.schemaText(tag, "the tag");
    return compile(options, (request) => request.structural_tag(text));
  }

  /** The output is a text of each of `parts` in turn. */
  static sequence(parts: Iterable<Part>, options?: CompileOptions): Grammar {
    return compile(options, (request) => request.sequence(), read.list(parts, "the parts", readPart));
  }

  /** The output is a text of one of `parts`. */
  static alternatives(parts: Iterable<Part>, options?: CompileOptions): Grammar {
    return compile(options, (request) => request.alternatives(), read.list(parts, "the parts", readPart));
  }

  /** The output is `min` to `max` texts of `part`. */
  static repeat(part: Part, options?: CompileOptions & { min?: number; max?: number }): Grammar {
    const { min, max, ...others } = read.optionsObject(options);
    const [least, most] = [read.count(min ?? 0, "`min`"), read.optionalCount(max, "`max`")];
    return compile(others, (request) => request.repeat(least, most), [readPart(part)]);
  }

  /** The output is a text of `part`, and at most `maxTokens` tokens hold a byte of it. The masks close it in time. */
  static limited(part: Part, options: CompileOptions & { maxTokens: number }): Grammar {
    const { maxTokens, ...others } = read.optionsObject(options);
    const most = read.count(maxTokens, "`maxTokens`");
    return compile(others, (request) => request.limited(most), [readPart(part)]);
  }

  /** The output is the marker `text`: the special token with that text, or the text itself. */
  static marker(text: string, options?: CompileOptions): Grammar {
    read.text(text, "the marker");
    return compile(options, (request) => request.marker(text));
  }

  /** The output is any text up to the first `marker`, and that marker. */
  static until(marker: string, options?: CompileOptions): Grammar {
    read.text(marker, "the marker");
    return compile(options, (request) => request.until(marker));
  }

  /** The output is any text, in which each marker of `blocks` is followed by a text of its grammar. */
  static freeText(blocks?: Mapping<Part>, options?: CompileOptions): Grammar {
    const [markers, parts] = namedParts(blocks, "the blocks");
    return compile(options, (request) => request.free_text(markers), parts);
  }

  /** Reads what `toBytes` wrote, in any of maskwright's languages. Damaged bytes throw a `LoadError`. */
  static fromBytes(data: Uint8Array | ArrayBuffer): Grammar {
    const bytes = new Uint8Array(read.bytes(data, "the data"));
    return Grammar.madeBy(() => wasm.Grammar.from_bytes(bytes));
  }

  /** Reads a file that `save` or `maskwright compile` wrote. Only in Node. */
  static load(path: Path): Grammar {
    return Grammar.fromBytes(readFile(path));
  }

  /** The grammar as a file's content. The same source and options always give the same bytes. */
  toBytes(): Uint8Array<ArrayBuffer> {
    return this.handle.use((grammar) => grammar.bytes()) as Uint8Array<ArrayBuffer>;
  }

  /** Writes `toBytes` to a file, atomically. Only in Node. */
  save(path: Path): void {
    writeFile(path, this.toBytes());
  }

  /** What was narrowed, what constrains nothing, and what nothing satisfies. */
  get warnings(): GrammarWarning[] {
    return JSON.parse(this.handle.use((grammar) => grammar.warnings())) as GrammarWarning[];
  }

  /** About how much memory the grammar takes. */
  get sizeInBytes(): number {
    return this.handle.use((grammar) => grammar.size_in_bytes());
  }

  /** Whether no text at all satisfies the grammar. Then its first mask is empty. */
  isUnsatisfiable(): boolean {
    return this.handle.use((grammar) => grammar.is_unsatisfiable());
  }

  /** The designs in the constraint that make answers worse. */
  lint(): Finding[] {
    return JSON.parse(this.handle.use((grammar) => grammar.lint())) as Finding[];
  }

  /** Instructions for a system message that describe the constraint. */
  describe(detail: "none" | "light" | "concise" | "full" = "concise"): string {
    read.text(detail, "the detail");
    return this.handle.use((grammar) => grammar.describe(detail));
  }

  /** Whether the masks would let a model write exactly `text`. */
  matches(text: string | Uint8Array): boolean {
    try {
      this.check(text);
      return true;
    } catch (error) {
      if (error instanceof MismatchError) return false;
      throw error;
    }
  }

  /** Like `matches`, but throws a `MismatchError` that says where the text fails and what was expected there. */
  check(text: string | Uint8Array): void {
    const bytes = read.textOrBytes(text, "the text");
    this.handle.use((grammar) => {
      grammar.check(bytes);
    });
  }

  /** `n` random texts that the grammar accepts, the same ones for the same `seed`. */
  sample(n = 1, options?: { seed?: number }): string[] {
    const [count, seed] = [read.count(n, "`n`"), read.count(read.optionsObject(options).seed ?? 0, "`seed`")];
    return this.handle.use((grammar) => grammar.sample(count, BigInt(seed)));
  }

  /** Compiles the constraint again and prints one stage. The texts may change between versions. */
  list(listing: "ir" | "dot" | "unoptimized-dot" | "stats"): string {
    read.text(listing, "the listing");
    return this.handle.use((grammar) => grammar.list(listing));
  }

  /** Gives its memory back without waiting for the garbage collector. A later use compiles it again. */
  free(): void {
    this.handle.free();
  }
}
