/** One output, token by token: what its mask allows, and what the token limit has taken out of that. */

import { type Grammar, Matcher, type Steering, type Vocabulary, VocabularyError } from "maskwright";

export interface ShownToken {
  id: number;
  text: string;
  isSpecial: boolean;
}

export interface Tokens {
  count: number;
  /** Some of those that pass the filter. */
  shown: ShownToken[];
  matching: number;
}

export interface MaskFacts {
  milliseconds: number;
  allowedCount: number;
  /** The grammar left no choice of text. */
  isForced: boolean;
  /** The limit took tokens out. */
  isSteered: boolean;
}

interface Mask {
  bitmask: Uint32Array;
  removed: Uint32Array;
  facts: MaskFacts;
}

export interface Step {
  /** Each with the mask that allowed it. */
  output: (ShownToken & MaskFacts)[];
  milliseconds: number;
  vocabularySize: number;
  allowed: Tokens;
  /** What the grammar allows and the limit does not. */
  removed: Tokens;
  forced: ShownToken[];
  steering: Steering;
  isComplete: boolean;
  isFinished: boolean;
}

const MOST_ALLOWED_SHOWN = 40;
const MOST_REMOVED_SHOWN = 12;
/** Without a limit, a random output need not end. */
const MOST_AT_ONCE = 200;
const LONGEST_TOKEN = 128;

const strictDecoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

export class Stepper {
  readonly #vocabulary: Vocabulary;
  readonly #texts: string[];
  readonly #matcher: Matcher;
  readonly #unlimited: Matcher;
  /** The mask before each token and after the last, as far as they were needed. */
  readonly #masks: Mask[] = [];

  /** `texts` comes from `tokenTexts`. */
  constructor(grammar: Grammar, vocabulary: Vocabulary, texts: string[], maxTokens: number | undefined) {
    this.#vocabulary = vocabulary;
    this.#texts = texts;
    this.#matcher = new Matcher(grammar, vocabulary, { maxTokens });
    this.#unlimited = new Matcher(grammar, vocabulary);
  }

  get tokens(): number[] {
    return this.#matcher.tokens;
  }

  /** Makes the output `tokens`, up to the first that is not allowed. */
  moveTo(tokens: number[]): void {
    const present = this.tokens;
    const differs = present.findIndex((token, index) => token !== tokens[index]);
    if (differs >= 0) {
      this.#matcher.rollback(present.length - differs);
      this.#unlimited.rollback(present.length - differs);
      this.#masks.length = differs + 1;
    }
    tokens.slice(this.tokens.length).every((token) => this.#accept(token));
  }

  /** Takes one token, or goes on to the end: along `text` for as long as the masks allow it, and then at random. */
  advance(text: string, isToEnd: boolean): void {
    for (let left = isToEnd ? MOST_AT_ONCE : 1; left > 0; left--) {
      const token = this.#along(text) ?? this.#matcher.forcedTokens().at(0) ?? this.#random();
      if (token === undefined || !this.#accept(token)) return;
    }
  }

  view(filter: string): Step {
    const { bitmask, removed, facts } = this.#mask();
    return {
      output: this.tokens.map((id, index) => ({ ...this.#shown(id), ...this.#masks[index].facts })),
      milliseconds: facts.milliseconds,
      vocabularySize: this.#vocabulary.size,
      allowed: this.#selection(bitmask, filter, MOST_ALLOWED_SHOWN),
      removed: this.#selection(removed, filter, MOST_REMOVED_SHOWN),
      forced: this.#matcher.forcedTokens().map((id) => this.#shown(id)),
      steering: this.#matcher.steering(),
      isComplete: this.#matcher.isComplete(),
      isFinished: this.#matcher.isFinished(),
    };
  }

  free(): void {
    this.#matcher.free();
    this.#unlimited.free();
  }

  #mask(): Mask {
    const position = this.tokens.length;
    if (position === this.#masks.length) {
      const [bitmask, unlimited] = [0, 1].map(() => new Uint32Array(this.#vocabulary.bitmaskWords));
      const start = performance.now();
      this.#matcher.fillBitmask(bitmask);
      const milliseconds = performance.now() - start;
      this.#unlimited.fillBitmask(unlimited);
      const removed = unlimited.map((word, index) => word & ~bitmask[index]);
      const [isForced, isSteered] = [this.#unlimited.forcedTokens().length > 0, removed.some(Boolean)];
      this.#masks.push({ bitmask, removed, facts: { milliseconds, allowedCount: ids(bitmask).length, isForced, isSteered } });
    }
    return this.#masks[position];
  }

  #accept(token: number): boolean {
    this.#mask();
    return !this.#matcher.isFinished() && this.#matcher.acceptToken(token) && this.#unlimited.acceptToken(token);
  }

  #along(text: string): number | undefined {
    const [bytes, written] = [new TextEncoder().encode(text), this.#vocabulary.decode(this.tokens)];
    if (text === "" || !written.every((byte, index) => byte === bytes[index])) return undefined;
    const rest = bytes.subarray(written.length);
    const next = rest.length === 0 ? this.#vocabulary.eos : this.#firstToken(rest);
    return next.find((token) => this.#matcher.allowsToken(token));
  }

  #firstToken(bytes: Uint8Array): number[] {
    try {
      return this.#vocabulary.encode(bytes.subarray(0, LONGEST_TOKEN)).slice(0, 1);
    } catch (error) {
      if (error instanceof VocabularyError) return [];
      throw error;
    }
  }

  /** Leans toward punctuation and the end, as a model does, since an even choice would hardly ever close a string. */
  #random(): number | undefined {
    const { bitmask, facts } = this.#mask();
    const allowed = ids(bitmask);
    // The first tokens of a vocabulary are its plainest.
    if (facts.isSteered) return allowed.at(0);
    const closers = allowed.filter((id) => /^["\]})]/.test(this.#texts[id]) || this.#vocabulary.eos.includes(id));
    const pool = closers.length > 0 && Math.random() < 0.25 ? closers : allowed;
    return pool.at(Math.floor(Math.random() * pool.length));
  }

  /** The end tokens, and others from all over the vocabulary, since its first are only single characters. */
  #selection(bitmask: Uint32Array, filter: string, most: number): Tokens {
    const all = ids(bitmask);
    const matching = all.filter((id) => this.#texts[id].includes(filter));
    const stride = Math.max(1, matching.length / most);
    const length = Math.min(most, matching.length);
    const spread = Array.from({ length }, (_, at) => matching[Math.floor((at + 0.5) * stride)]);
    const first = matching.filter((id) => this.#texts[id] === filter || this.#vocabulary.eos.includes(id));
    const shown = Array.from(new Set([...first, ...spread]), (id) => this.#shown(id));
    return { count: all.length, shown, matching: matching.length };
  }

  #shown(id: number): ShownToken {
    return { id, text: this.#texts[id], isSpecial: this.#vocabulary.isSpecial(id) };
  }
}

function ids(bitmask: Uint32Array): number[] {
  const set = [];
  for (let id = 0; id < bitmask.length * 32; id++) if ((bitmask[id >> 5] >>> (id & 31)) & 1) set.push(id);
  return set;
}

/** The text of each token, or its bytes as `\xE2\x80` if it holds part of a character. */
export function tokenTexts(vocabulary: Vocabulary): string[] {
  return Array.from({ length: vocabulary.size }, (_, id) => {
    const bytes = vocabulary.token(id);
    try {
      return strictDecoder.decode(bytes);
    } catch {
      return Array.from(bytes, (byte) => `\\x${byte.toString(16).toUpperCase().padStart(2, "0")}`).join("");
    }
  });
}
