/** Errors, warnings and findings. The WebAssembly module describes each as JSON. */

/** What went wrong, and where. Lines and columns count characters from 1, and a part that is not known is `null`. */
export interface Report<Kind extends string = string> {
  /** The place and the reason, on one line. */
  readonly message: string;
  readonly kind: Kind;
  /** The cause, naming the construct. */
  readonly reason: string;
  /** A way out. */
  readonly help: string | null;
  /** The name of the other document, when the place is in one. */
  readonly document: string | null;
  readonly line: number | null;
  readonly column: number | null;
  /** With `endColumn`, the position just after the place. */
  readonly endLine: number | null;
  readonly endColumn: number | null;
  /** The JSON pointer, in a schema. */
  readonly pointer: string | null;
}

export type GrammarWarning = Report<"narrowed" | "annotation" | "unsatisfiable" | "outdated">;

/** One finding of `Grammar.lint`. Its `kind` is the lint's name, and its `help` the fix. */
export type Finding = Report;

/** The parent of this package's errors. A wrong argument is a plain `TypeError` or `RangeError`. */
export class MaskwrightError extends Error {}

const ReportedError = MaskwrightError as unknown as new <Kind extends string>(message: string) => MaskwrightError & Report<Kind>;

/** A refusal to compile. */
export class CompileError extends ReportedError<"invalid" | "unsupported" | "limit"> {
  override name = "CompileError";
}

/** A text that `Grammar.check` refuses. `line` and `column` are in that text. */
export class MismatchError extends ReportedError<"mismatch"> {
  override name = "MismatchError";
  /** How many of its UTF-8 bytes a valid text can begin with. */
  declare readonly offset: number;
  /** What could come next, for people to read. */
  declare readonly expected: string[];
}

/** No valid output fits in `maxTokens`, or no text of a limited part in its own limit. */
export class TokenLimitError extends MaskwrightError {
  override name = "TokenLimitError";
  /** The least limit that would do, if one is known. */
  declare readonly needed: number | null;
}

/** Tokens that make no vocabulary, or that cannot spell what is required. */
export class VocabularyError extends MaskwrightError {
  override name = "VocabularyError";
}

/** Bytes that are not a saved grammar or vocabulary: truncated, damaged, newer, or something else. */
export class LoadError extends MaskwrightError {
  override name = "LoadError";
}

/** A call ran out of memory or stack, or met a fault in maskwright. Every object is still as it was before the call. */
export class InternalError extends MaskwrightError {
  override name = "InternalError";
}

const CLASSES = {
  CompileError,
  LoadError,
  MismatchError,
  RangeError,
  TokenLimitError,
  TypeError,
  VocabularyError,
};

/** @internal The error that a `Refusal` of `src/reports.rs` describes. */
export function errorOf(json: string): Error {
  const refusal = JSON.parse(json) as { class: keyof typeof CLASSES; message: string; fields: object | null };
  return Object.assign(new CLASSES[refusal.class](refusal.message), refusal.fields);
}

/** @internal A refusal of a source that is past a limit before it reaches the module. */
export function limitError(message: string): CompileError {
  const place = { document: null, line: null, column: null, endLine: null, endColumn: null, pointer: null };
  const report: Report = { ...place, message, kind: "limit", reason: message, help: null };
  return Object.assign(new CompileError(message), report);
}
