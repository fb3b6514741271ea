/** One output under one grammar. */

import * as wasm from "../wasm/maskwright.js";
import * as read from "./arguments.js";
import { type Bitmask, rowsOf } from "./bitmask.js";
import { Grammar } from "./grammar.js";
import { Handle } from "./instance.js";
import type { Limits } from "./options.js";
import { type Token, Vocabulary } from "./vocabulary.js";

export interface MatcherOptions {
  /** The masks close the text within so many tokens. */
  maxTokens?: number;
  limits?: Limits;
}

/** What limits on tokens did: nothing, "shortened" an open part, or "decided" a choice in place of the model. */
export type Steering = "none" | "shortened" | "decided";

/** The state of one output. Whatever its masks allow can be finished, and whatever finishes satisfies the grammar. */
export class Matcher {
  readonly grammar: Grammar;
  readonly vocabulary: Vocabulary;
  readonly #maxTokens: number | undefined;
  readonly #settings: string;
  readonly #tokens: number[];
  readonly #handle: Handle<wasm.Matcher>;

  constructor(grammar: Grammar, vocabulary: Vocabulary, options?: MatcherOptions);
  /** @internal */
  constructor(grammar: Grammar, vocabulary: Vocabulary, options: undefined, parent: Matcher);
  constructor(grammar: Grammar, vocabulary: Vocabulary, options?: MatcherOptions, parent?: Matcher) {
    if (!(grammar instanceof Grammar && vocabulary instanceof Vocabulary)) {
      throw new TypeError("a Matcher takes a Grammar and a Vocabulary");
    }
    const { maxTokens, ...others } = read.optionsObject(options);
    this.grammar = grammar;
    this.vocabulary = vocabulary;
    this.#maxTokens = parent ? parent.#maxTokens : read.optionalCount(maxTokens, "`maxTokens`");
    this.#settings = parent ? parent.#settings : read.json(others);
    this.#tokens = parent?.tokens ?? [];
    // Bound, since a closure here would keep the parent alive, and so every earlier beam.
    this.#handle = new Handle(this.#replay.bind(this), parent && (() => parent.#handle.get().fork()));
  }

  /** Writes the mask of the next token into one row of `bitmask`. */
  fillBitmask(bitmask: Bitmask, row = 0): void {
    const words = rowsOf(bitmask, this.vocabulary.bitmaskWords, row, 1);
    this.#handle.use((matcher) => {
      matcher.fill_bitmask(words);
    });
  }

  /** Appends a token if it is allowed. `false` leaves the matcher as it was. */
  acceptToken(token: Token): boolean {
    const id = read.tokenId(token);
    const isAccepted = this.#handle.use((matcher) => matcher.accept_token(id));
    if (isAccepted) this.#tokens.push(id);
    return isAccepted;
  }

  /** Whether the mask would allow a token, without computing the mask. */
  allowsToken(token: Token): boolean {
    const id = read.tokenId(token);
    return this.#handle.use((matcher) => matcher.allows_token(id));
  }

  /** Whether the text so far satisfies the grammar. Exactly then the mask allows the end tokens. */
  isComplete(): boolean {
    return this.#handle.use((matcher) => matcher.is_complete());
  }

  /** Whether an end token was accepted. From then on the mask allows only end tokens. */
  isFinished(): boolean {
    return this.#handle.use((matcher) => matcher.is_finished());
  }

  steering(): Steering {
    return this.#handle.use((matcher) => matcher.steering()) as Steering;
  }

  /** Whether a limit on tokens has taken a token out of a mask so far. */
  wasSteered(): boolean {
    return this.steering() !== "none";
  }

  /** Whether a step passed the vocabulary's `stepWork`, and kept only the cheapest readings. The output is still valid. */
  wasNarrowed(): boolean {
    return this.#handle.use((matcher) => matcher.was_narrowed());
  }

  /** Takes back the last `count` tokens, end tokens too. */
  rollback(count = 1): void {
    const tokens = read.count(count, "the count");
    this.#handle.use((matcher) => {
      matcher.rollback(tokens);
    });
    this.#tokens.length -= tokens;
  }

  /** Takes back every token. */
  reset(): void {
    this.#handle.use((matcher) => {
      matcher.reset();
    });
    this.#tokens.length = 0;
  }

  /** An independent matcher in the same state. */
  fork(): Matcher {
    return new Matcher(this.grammar, this.vocabulary, undefined, this);
  }

  /** How many tokens from the start of `draft` would be accepted. The matcher stays as it is. */
  validateTokens(draft: Iterable<Token>): number {
    const ids = Uint32Array.from(read.list(draft, "the draft", read.tokenId));
    return this.#handle.use((matcher) => matcher.validate_tokens(ids));
  }

  /**
   * Fills one row more than `draft` has tokens, from `row` on: the mask before each token, and after the last. Returns
   * what `validateTokens` would. Rows after a refused token allow nothing. The matcher stays as it is.
   */
  fillDraftBitmasks(draft: Iterable<Token>, bitmask: Bitmask, row = 0): number {
    const ids = Uint32Array.from(read.list(draft, "the draft", read.tokenId));
    const rows = rowsOf(bitmask, this.vocabulary.bitmaskWords, row, ids.length + 1);
    return this.#handle.use((matcher) => matcher.fill_draft_bitmasks(ids, rows));
  }

  /** The tokens of the text that must come next. A tail that could merge with what follows is held back. */
  forcedTokens(): number[] {
    return Array.from(this.#handle.use((matcher) => matcher.forced_tokens()));
  }

  /** The tokens accepted so far. */
  get tokens(): number[] {
    return this.#tokens.slice();
  }

  /** Gives its memory back without waiting for the garbage collector. A later use reads its tokens again. */
  free(): void {
    this.#handle.free();
  }

  #replay(): wasm.Matcher {
    const [grammar, vocabulary] = [this.grammar.handle.get(), this.vocabulary.handle.get()];
    const matcher = new wasm.Matcher(grammar, vocabulary, this.#maxTokens, this.#settings);
    let bitmask: Uint32Array | undefined;
    for (const token of this.#tokens) {
      // It is the masks that record the steering.
      matcher.fill_bitmask((bitmask ??= new Uint32Array(this.vocabulary.bitmaskWords)));
      if (!matcher.accept_token(token)) throw new Error("the matcher narrowed in another place than before");
    }
    return matcher;
  }
}
