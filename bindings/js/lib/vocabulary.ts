/** A model's tokens. */

import * as wasm from "../wasm/maskwright.js";
import * as read from "./arguments.js";
import { type Path, readFile, writeFile } from "./files.js";
import { Handle } from "./instance.js";
import type { Limits } from "./options.js";

/** A token's id. Tensors of 64-bit integers give bigints. */
export type Token = number | bigint;

export interface TokenizerOptions {
  /** The tokens that end an output. */
  eos: Token | Iterable<Token>;
  /** Tokens that are never text: a mask allows one only where the grammar names it. */
  special?: Token | Iterable<Token>;
  /** The width of the model's logits, where that is not the number of tokens. */
  size?: number;
  limits?: Limits;
}

export interface VocabularyOptions extends TokenizerOptions {
  /** Tokens that are text, and that a grammar can also name, such as `<think>`. */
  added?: Token | Iterable<Token>;
  /** Whether the decoder drops the space that begins an output, as SentencePiece's does. */
  dropsLeadingSpace?: boolean;
}

function ids(tokens: unknown, what: string): Uint32Array {
  const all = typeof tokens === "number" || typeof tokens === "bigint" ? [tokens] : (tokens ?? []);
  return Uint32Array.from(read.list(all, what, (token) => read.count(token, `a token of ${what}`)));
}

function requester(options: Partial<TokenizerOptions>): () => wasm.VocabularyRequest {
  const { eos, special, size, ...others } = options;
  const [ends, specials, width] = [ids(eos, "`eos`"), ids(special, "`special`"), read.optionalCount(size, "`size`")];
  const settings = read.json(others);
  return () => new wasm.VocabularyRequest(ends, specials, width, settings);
}

function listed(tokens: unknown, options: VocabularyOptions): Handle<wasm.Vocabulary> {
  const { added, dropsLeadingSpace = false, ...others } = read.optionsObject(options);
  if (typeof dropsLeadingSpace !== "boolean") throw new TypeError("the option `dropsLeadingSpace` must be a boolean");
  const [request, named] = [requester(others), ids(added, "`added`")];
  const pieces = read.list(tokens, "the tokens", (token) => read.textOrBytes(token, "a token"));
  const lengths = Uint32Array.from(pieces, (piece) => piece.length);
  const bytes = new Uint8Array(lengths.reduce((sum, length) => sum + length, 0));
  let offset = 0;
  for (const piece of pieces) {
    bytes.set(piece, offset);
    offset += piece.length;
  }
  return new Handle(maker(request, bytes, lengths, named, dropsLeadingSpace));
}

/** Apart from `listed`, so that the closure does not keep the user's list alive. */
function maker(request: () => wasm.VocabularyRequest, ...tokens: Parameters<wasm.VocabularyRequest["tokens"]>) {
  return () => request().tokens(...tokens);
}

/** A model's tokens, as bytes. It remembers masks across grammars, so make one for each model and keep it. */
export class Vocabulary {
  /** @internal */
  readonly handle: Handle<wasm.Vocabulary>;
  /** The width of the logits. */
  readonly size: number;
  /** The length of a bitmask: token `t` is bit `t % 32` of word `t >> 5`. */
  readonly bitmaskWords: number;

  /** The ids are the positions in `tokens`. A token may begin or end inside a UTF-8 character. */
  constructor(tokens: Iterable<Uint8Array | string>, options: VocabularyOptions);
  /** @internal */
  constructor(handle: Handle<wasm.Vocabulary>);
  constructor(source: Iterable<Uint8Array | string> | Handle<wasm.Vocabulary>, options: VocabularyOptions = { eos: [] }) {
    this.handle = source instanceof Handle ? source : listed(source, options);
    this.size = this.handle.use((vocabulary) => vocabulary.size());
    this.bitmaskWords = Math.ceil(this.size / 32);
  }

  /** Reads Hugging Face's `tokenizer.json`, as text or parsed. It names its special tokens, but not the end tokens. */
  static fromTokenizerJson(json: string | Uint8Array | object, options: TokenizerOptions): Vocabulary {
    const [text, request] = [read.schemaText(json, "the tokenizer"), requester(read.optionsObject(options))];
    return new Vocabulary(new Handle(() => request().tokenizer_json(text)));
  }

  /** Like `fromTokenizerJson`, from a file. Only in Node. */
  static fromTokenizerFile(path: Path, options: TokenizerOptions): Vocabulary {
    return Vocabulary.fromTokenizerJson(readFile(path), options);
  }

  /** Reads what `toBytes` wrote, in any of maskwright's languages. Damaged bytes throw a `LoadError`. */
  static fromBytes(data: Uint8Array | ArrayBuffer, options?: { limits?: Limits }): Vocabulary {
    const [bytes, settings] = [new Uint8Array(read.bytes(data, "the data")), read.json(read.optionsObject(options))];
    return new Vocabulary(new Handle(() => wasm.Vocabulary.from_bytes(bytes, settings)));
  }

  /** Reads a file that `save` wrote. Only in Node. */
  static load(path: Path): Vocabulary {
    return Vocabulary.fromBytes(readFile(path));
  }

  /** The vocabulary as a file's content. */
  toBytes(): Uint8Array<ArrayBuffer> {
    return this.handle.use((vocabulary) => vocabulary.bytes()) as Uint8Array<ArrayBuffer>;
  }

  /** Writes `toBytes` to a file, atomically. Only in Node. */
  save(path: Path): void {
    writeFile(path, this.toBytes());
  }

  /** The same tokens, for outputs that are decoded behind other text. A first token then keeps its leading space. */
  continuing(): Vocabulary {
    return new Vocabulary(new Handle(() => this.handle.get().continuing()));
  }

  /** The same tokens, of which `tokens` also end an output. It remembers masks of its own. */
  withEos(tokens: Token | Iterable<Token>): Vocabulary {
    const ends = ids(tokens, "the end tokens");
    return new Vocabulary(new Handle(() => this.handle.get().with_eos(ends)));
  }

  /** Whether a space that begins an output's tokens is no part of its text, as with SentencePiece. */
  get dropsLeadingSpace(): boolean {
    return this.handle.use((vocabulary) => vocabulary.drops_leading_space());
  }

  /** The tokens that end an output. */
  get eos(): number[] {
    return Array.from(this.handle.use((vocabulary) => vocabulary.eos()));
  }

  /** The bytes of a token, or the text of a special one. */
  token(token: Token): Uint8Array {
    const id = read.count(token, "the token");
    return this.handle.use((vocabulary) => vocabulary.token(id));
  }

  /** Whether a token is special: never allowed as text. */
  isSpecial(token: Token): boolean {
    const id = read.tokenId(token);
    return this.handle.use((vocabulary) => vocabulary.is_special(id));
  }

  /** Splits plain text by merging bytes in the order of the ids. No special token comes of it. */
  encode(text: string | Uint8Array): number[] {
    const bytes = read.textOrBytes(text, "the text");
    return Array.from(this.handle.use((vocabulary) => vocabulary.encode(bytes)));
  }

  /** The bytes of an output, from its first token on and without end tokens. */
  decode(tokens: Iterable<Token>): Uint8Array {
    const all = Uint32Array.from(read.list(tokens, "the tokens", read.tokenId));
    return this.handle.use((vocabulary) => vocabulary.decode(all));
  }

  /** Gives its memory back without waiting for the garbage collector. A later use reads it again. */
  free(): void {
    this.handle.free();
  }
}
