/** The worker that runs maskwright. Each question carries all that it needs, so the page may replace a busy worker. */

import { CompileError, type Grammar, Matcher, MismatchError, type Report, TokenLimitError, Vocabulary } from "maskwright";

import { compile, type Source } from "./constraints.js";
import { serve } from "./serve.js";
import { type Step, Stepper, tokenTexts } from "./stepper.js";

export interface Problem extends Pick<Report, "kind" | "reason" | "help"> {
  severity: "error" | "warning" | "info";
  /** Its range in the editor's text, in UTF-16 units. */
  range: [number, number] | null;
  place: string;
}

export interface Compiled {
  problems: Problem[];
  /** Missing after an error. */
  result?: { milliseconds: number; fileBytes: number };
}

export interface Move {
  tokens: number[];
  maxTokens: number | undefined;
  filter: string;
  advance?: { text: string; isToEnd: boolean };
}

const MOST_PROBLEMS = 100;
const SAMPLES = 4;
/** These hand the editor's text to the compiler as it is, so places in the one are places in the other. */
const VERBATIM = ["jsonSchema", "regex", "lark", "gbnf", "structuralTag"];

const response = await fetch(new URL("../vocabulary.mwv", import.meta.url));
const vocabulary = Vocabulary.fromBytes(await response.arrayBuffer());
const texts = tokenTexts(vocabulary);

/** Keeps what `make` gave for the latest arguments. */
function latest<Key extends unknown[], Value extends { free(): void }>(make: (...key: Key) => Value) {
  let kept: { json: string; value: Value } | undefined;
  return (...key: Key): Value => {
    const json = JSON.stringify(key);
    if (kept?.json !== json) {
      const value = make(...key);
      kept?.value.free();
      kept = { json, value };
    }
    return kept.value;
  };
}

/** How long the latest grammar took. */
let compileMilliseconds = 0;
const grammarOf = latest((source: Source) => {
  const start = performance.now();
  const grammar = compile(source);
  compileMilliseconds = performance.now() - start;
  return grammar;
});
const stepperOf = latest(
  (source: Source, maxTokens: number | undefined) => new Stepper(grammarOf(source), vocabulary, texts, maxTokens),
);

/** Reports count characters, and JavaScript counts UTF-16 units. */
function offsetOf(lines: string[], line: number, column: number): number {
  const before = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
  const characters = Array.from((lines[line - 1] ?? "").slice(0, 2 * column));
  return before + characters.slice(0, column - 1).join("").length;
}

function problemOf(report: Report, severity: Problem["severity"], source: Source): Problem {
  const { kind, reason, help, document, line, column, endLine, endColumn, pointer } = report;
  if (!VERBATIM.includes(source.kind) || document !== null || !line || !column || !endLine || !endColumn) {
    return { severity, kind, reason, help, range: null, place: [document, pointer].filter(Boolean).join("#") };
  }
  const lines = source.text.split("\n", endLine);
  const range: Problem["range"] = [offsetOf(lines, line, column), offsetOf(lines, endLine, endColumn)];
  return { severity, kind, reason, help, range, place: `line ${String(line)}` };
}

function problemsOf(grammar: Grammar, source: Source): Problem[] {
  const warnings = grammar.warnings.slice(0, MOST_PROBLEMS).map((it) => problemOf(it, "warning", source));
  const findings = grammar.lint().slice(0, MOST_PROBLEMS);
  return [...warnings, ...findings.map((it) => problemOf(it, "info", source))];
}

const engine = {
  compile(source: Source): Compiled {
    try {
      const grammar = grammarOf(source);
      const result = { milliseconds: compileMilliseconds, fileBytes: grammar.toBytes().length };
      return { problems: problemsOf(grammar, source), result };
    } catch (error) {
      if (error instanceof CompileError) return { problems: [problemOf(error, "error", source)] };
      const reason = (error as Error).message;
      // `JSON.parse` gives its place only in words, and not in every browser.
      const at = error instanceof SyntaxError ? /position (\d+)/.exec(reason)?.[1] : undefined;
      const range: Problem["range"] = at === undefined ? null : [Number(at), Number(at) + 1];
      return { problems: [{ severity: "error", kind: "invalid", reason, help: null, range, place: "" }] };
    }
  },

  samples(source: Source, seed: number): string[] {
    return grammarOf(source).sample(SAMPLES, { seed });
  },

  /** Where `text` fails, in UTF-16 units, and what could stand there. `null` if it is valid. */
  check(source: Source, text: string): { offset: number; place: string; expected: string[] } | null {
    try {
      grammarOf(source).check(text);
      return null;
    } catch (error) {
      if (!(error instanceof MismatchError)) throw error;
      const [line, column] = [error.line ?? 1, error.column ?? 1];
      const place = `line ${String(line)}, column ${String(column)}`;
      return { offset: offsetOf(text.split("\n"), line, column), place, expected: error.expected };
    }
  },

  step(source: Source, { tokens, maxTokens, filter, advance }: Move): Step {
    const stepper = stepperOf(source, maxTokens);
    stepper.moveTo(tokens);
    if (advance) stepper.advance(advance.text, advance.isToEnd);
    return stepper.view(filter);
  },

  /** A limit in which `text` does not fit, unless no smaller one holds any output. */
  tightLimit(source: Source, text: string): number {
    const limit = Math.max(1, vocabulary.encode(text).length - 1);
    try {
      new Matcher(grammarOf(source), vocabulary, { maxTokens: limit }).free();
      return limit;
    } catch (error) {
      if (error instanceof TokenLimitError && error.needed !== null) return error.needed;
      throw error;
    }
  },

  dot(source: Source, stage: "unoptimized-dot" | "dot"): string {
    return grammarOf(source).list(stage);
  },

  file(source: Source): Uint8Array<ArrayBuffer> {
    return grammarOf(source).toBytes();
  },
};

// A browser compiles each function of WebAssembly at its first call, and the first times shown should not count that.
const sample = { kind: "jsonSchema", text: '{"properties": {"a": {"enum": [1]}}, "type": "object"}', options: "" } as const;
engine.step(sample, { tokens: [], maxTokens: 20, filter: "", advance: { text: '{"a": 1}', isToEnd: true } });

export type Engine = typeof engine;
serve(engine);
