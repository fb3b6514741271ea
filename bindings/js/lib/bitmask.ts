/** Bitmasks: rows of `Vocabulary.bitmaskWords` words, in which token `t` is bit `t % 32` of word `t >> 5`. */

import { classOf, count } from "./arguments.js";
import type { Vocabulary } from "./vocabulary.js";

export type Bitmask = Uint32Array | Int32Array;

/** A bitmask of `rows` rows, one after another, that allows every token. */
export function allocateBitmask(rows: number, vocabulary: Vocabulary): Uint32Array<ArrayBuffer> {
  return new Uint32Array(count(rows, "`rows`") * count(vocabulary.bitmaskWords, "the vocabulary's width")).fill(~0);
}

function words(bitmask: Bitmask): Uint32Array {
  if (bitmask instanceof Uint32Array) return bitmask;
  if (!["Uint32Array", "Int32Array"].includes(classOf(bitmask))) {
    throw new TypeError(`the bitmask must be a Uint32Array, not ${classOf(bitmask)}`);
  }
  return new Uint32Array(bitmask.buffer, bitmask.byteOffset, bitmask.length);
}

/** @internal A view of `rows` rows from `first` on. */
export function rowsOf(bitmask: Bitmask, width: number, first: number, rows: number): Uint32Array {
  const all = words(bitmask);
  const end = (count(first, "`row`") + rows) * width;
  if (all.length % width !== 0 || end > all.length) {
    const needed = `${String(end / width)} or more whole rows of ${String(width)}`;
    throw new RangeError(`the bitmask has ${String(all.length)} words, but needs ${needed}`);
  }
  return all.length === rows * width ? all : all.subarray(end - rows * width, end);
}

/** Sets each logit that one row's `bitmask` forbids to `-Infinity`, and those past its end too. */
export function applyBitmask(logits: Float32Array | Float64Array | number[], bitmask: Bitmask): void {
  if (!/^(Float\d+)?Array$/.test(classOf(logits))) {
    throw new TypeError(`the logits must be a Float32Array, not ${classOf(logits)}`);
  }
  const row = words(bitmask);
  if (row.length > Math.ceil(logits.length / 32)) {
    throw new RangeError(`a bitmask of ${String(row.length)} words is too wide for ${String(logits.length)} logits`);
  }
  for (let word = 0; word < row.length; word++) {
    for (let forbidden = ~row[word]; forbidden !== 0; forbidden &= forbidden - 1) {
      const token = word * 32 + 31 - Math.clz32(forbidden & -forbidden);
      if (token < logits.length) logits[token] = -Infinity;
    }
  }
  logits.fill(-Infinity, row.length * 32);
}
