/** A grammar compiler for constrained decoding. It is ready on import, in Node and in a browser. */

export type { Mapping, Schema } from "./arguments.js";
export { allocateBitmask, applyBitmask, type Bitmask } from "./bitmask.js";
export { Grammar, type Part } from "./grammar.js";
export { Matcher, type MatcherOptions, type Steering } from "./matcher.js";
export type { CompileOptions, LarkOptions, Limits, SchemaOptions } from "./options.js";
export {
  CompileError,
  type Finding,
  type GrammarWarning,
  InternalError,
  LoadError,
  MaskwrightError,
  MismatchError,
  type Report,
  TokenLimitError,
  VocabularyError,
} from "./reports.js";
export { type Token, type TokenizerOptions, Vocabulary, type VocabularyOptions } from "./vocabulary.js";
