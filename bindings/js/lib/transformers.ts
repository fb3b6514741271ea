/** Constrained decoding in transformers.js's `generate`. */

import { LogitsProcessor, type PreTrainedTokenizer, type Tensor } from "@huggingface/transformers";

import { optionsObject } from "./arguments.js";
import { applyBitmask } from "./bitmask.js";
import { Grammar } from "./grammar.js";
import { Matcher, type Steering } from "./matcher.js";
import { type TokenizerOptions, Vocabulary } from "./vocabulary.js";

/**
 * The vocabulary of a tokenizer. Make it once, since it remembers masks.
 *
 * `eos` defaults to the tokenizer's end token; pass `model.generation_config.eos_token_id` where that names others.
 */
export function vocabularyOf(tokenizer: PreTrainedTokenizer, options?: Partial<TokenizerOptions>): Vocabulary {
  const eos = options?.eos ?? tokenizer.eos_token_id;
  return Vocabulary.fromTokenizerJson(tokenizer._tokenizerJSON as object, { ...options, eos });
}

/** One call of `generate`. */
interface Generation {
  /** By row, with `null` for a row without a grammar. */
  matchers: (Matcher | null)[];
  /** The rows at the last step, prompts included. */
  seen: bigint[][];
}

/** Keeps each row of `generate` within a grammar. It serves any number of calls, also at the same time. */
export class GrammarLogitsProcessor extends LogitsProcessor {
  readonly #vocabulary: Vocabulary;
  readonly #starts: (Matcher | null)[];
  readonly #bitmask: Uint32Array;
  /** `generate` passes the same list of rows at each step, and appends to them. */
  readonly #generations = new WeakMap<bigint[][], Generation>();
  #latest: Generation | undefined;

  /**
   * @param grammar One for all prompts, or one for each prompt of the batch, where `null` leaves that prompt free.
   * @param vocabulary From `vocabularyOf`. A tokenizer also works, and is read anew for each processor.
   * @param options `maxNewTokens` is `generate`'s `max_new_tokens`. With it, every output is closed in time.
   */
  constructor(
    grammar: Grammar | (Grammar | null)[],
    vocabulary: Vocabulary | PreTrainedTokenizer,
    options?: { maxNewTokens?: number },
  ) {
    super();
    const { maxNewTokens: maxTokens, ...others } = optionsObject(options);
    const grammars = Array.isArray(grammar) ? grammar : [grammar];
    if (!grammars.some((each) => each instanceof Grammar)) throw new TypeError("there is no grammar");
    if (grammars.some((each) => each?.isUnsatisfiable())) throw new RangeError("no text satisfies the grammar");
    this.#vocabulary = vocabulary instanceof Vocabulary ? vocabulary : vocabularyOf(vocabulary);
    this.#starts = grammars.map((each) => each && new Matcher(each, this.#vocabulary, { ...others, maxTokens }));
    this.#bitmask = new Uint32Array(this.#vocabulary.bitmaskWords);
  }

  /** Takes the next input as a prompt. Needed only when that prompt is the last call's own output, cut off. */
  reset(): void {
    this.#latest = undefined;
  }

  /** What limits on tokens have done to each row of the latest generation. */
  steering(): Steering[] {
    return this.#latest?.matchers.map((matcher) => matcher?.steering() ?? "none") ?? [];
  }

  wasSteered(): boolean {
    return this.steering().some((steering) => steering !== "none");
  }

  override _call(rows: bigint[][], logits: Tensor): Tensor {
    const running = this.#generations.get(rows) ?? this.#resumed(rows);
    const generation = running && isOneStepAfter(rows, running) ? this.#advanced(running, rows) : this.#started(rows);
    generation.seen = rows.map((row) => row.slice());
    this.#generations.set(rows, generation);
    this.#latest = generation;

    const [scores, width] = [logits.data as Float32Array, logits.dims[logits.dims.length - 1]];
    generation.matchers.forEach((matcher, row) => {
      if (matcher) this.#mask(matcher, scores.subarray(row * width, (row + 1) * width));
    });
    return logits;
  }

  /** A loop of the user's, or a further call, goes on from the latest generation if that left an output open. */
  #resumed(rows: bigint[][]): Generation | undefined {
    if (!this.#latest || !isOneStepAfter(rows, this.#latest)) return undefined;
    const staysOpen = (matcher: Matcher | null, row: number) => {
      const token = lastOf(rows[row]);
      return matcher?.allowsToken(token) && !this.#vocabulary.eos.includes(Number(token));
    };
    return this.#latest.matchers.some(staysOpen) ? this.#latest : undefined;
  }

  #started(rows: bigint[][]): Generation {
    const copies = rows.length / this.#starts.length;
    if (!Number.isInteger(copies)) {
      throw new RangeError(`there are ${String(this.#starts.length)} grammars for a batch of ${String(rows.length)}`);
    }
    return { matchers: rows.map((_, row) => this.#starts[Math.floor(row / copies)]?.fork() ?? null), seen: [] };
  }

  #advanced(generation: Generation, rows: bigint[][]): Generation {
    generation.matchers.forEach((matcher, row) => {
      const token = lastOf(rows[row]);
      if (!matcher || matcher.isFinished() || matcher.acceptToken(token)) return;
      const advice = "although the grammar forbids it; put this logits processor last";
      throw new RangeError(`token ${String(token)} was chosen after ${textOf(matcher)} ${advice}`);
    });
    return generation;
  }

  #mask(matcher: Matcher, scores: Float32Array): void {
    // Left alone, a model spells forced text in pieces that it never saw in training. But another processor may have
    // ruled the natural piece out.
    const forced = matcher.forcedTokens().at(0);
    const only = matcher.isFinished() ? matcher.tokens.at(-1) : forced;
    if (only !== undefined && (matcher.isFinished() || scores[only] > -Infinity)) {
      scores.fill(-Infinity)[only] = 0;
      return;
    }
    matcher.fillBitmask(this.#bitmask);
    applyBitmask(scores, this.#bitmask.subarray(0, Math.ceil(scores.length / 32)));
    // From a row without any token, `generate` would pick one all the same.
    if (!scores.some((score) => score > -Infinity)) {
      const others = "other logits processors, such as `no_repeat_ngram_size` or `min_new_tokens`,";
      throw new RangeError(`${others} rule out every token that the grammar allows after ${textOf(matcher)}`);
    }
  }
}

function lastOf(row: bigint[]): bigint {
  return row[row.length - 1];
}

function isOneStepAfter(rows: bigint[][], { seen }: Generation): boolean {
  const grewByOne = (before: bigint[], row: number) =>
    rows[row].length === before.length + 1 && before.every((token, index) => token === rows[row][index]);
  return rows.length === seen.length && seen.every(grewByOne);
}

function textOf(matcher: Matcher): string {
  return JSON.stringify(new TextDecoder().decode(matcher.vocabulary.decode(matcher.tokens)).slice(-80));
}
