/** The options of a compile. The module reads them by name, so these are only their types. */

import { entries, json, type Mapping, optionsObject, type Schema, schemaText } from "./arguments.js";

/** Bounds on time and memory. What is left out keeps its default. */
export interface Limits {
  sourceBytes?: number;
  nesting?: number;
  states?: number;
  work?: number;
  cacheBytes?: number;
  /** For a vocabulary. */
  memoBytes?: number;
  /** For a vocabulary. */
  stepWork?: number;
}

export interface CompileOptions {
  limits?: Limits;
}

export interface SchemaOptions extends CompileOptions {
  whitespace?: "flexible" | "compact" | "spaced";
  maxWhitespace?: number;
  keyOrder?: "schema" | "required" | "any";
  extraKeys?: "schema" | "forbid";
  formats?: "assert" | "annotate";
  draft?: 4 | 6 | 7 | "4" | "6" | "7" | "2019-09" | "2020-12";
  /** The schemas that `$ref` names. */
  documents?: Mapping<Schema>;
  shortestStrings?: boolean;
  strict?: boolean;
  exact?: boolean;
  maxStringLength?: number;
  maxArrayItems?: number;
  maxDepth?: number;
}

export interface LarkOptions extends SchemaOptions {
  parser?: "earley" | "lalr";
  lexer?: "dynamic" | "dynamic_complete" | "basic" | "contextual";
  postlex?: string;
  maxIndent?: number;
  dialect?: "lark" | "llguidance";
  start?: string;
  maxIgnored?: number;
  /** The grammars that `%import` names. */
  imports?: Mapping<string>;
}

/** @internal The options as `src/options.rs` reads them. */
export function optionsJson(options: LarkOptions | undefined): string {
  const { documents, imports, ...others } = optionsObject(options);
  const texts = (mapping: Mapping<Schema> | undefined, what: string) =>
    mapping && Object.fromEntries(entries(mapping, what).map(([name, it]) => [name, schemaText(it, name)]));
  return json({ ...others, documents: texts(documents, "`documents`"), imports: texts(imports, "`imports`") });
}
