/** Masking, sampling and advancing on the caller's `GPUDevice`, with nothing read back between steps. */

import * as wasm from "../../wasm/webgpu/maskwright.js";
import * as read from "../arguments.js";
import { Grammar } from "../grammar.js";
import type { Steering } from "../matcher.js";
import { InternalError } from "../reports.js";
import { Vocabulary } from "../vocabulary.js";
import { call, GpuError, restarts } from "./instance.js";
import { bindingBytes, type Bound, Kernels, type Logits, refuseOthers, USAGE, type Words } from "./kernels.js";
import { type Pipelines, pipelinesOf } from "./pipelines.js";

export { GpuError, type GpuErrorKind } from "./instance.js";
export type { Logits, Strided, Words } from "./kernels.js";

/** In a buffer of tokens: advancing leaves this row alone. Picking writes it for a row that allows no token. */
export const NO_TOKEN = 0xffffffff;

/** The device memory of a batch. An output that outgrows its row is narrowed, and stays valid. */
export interface BatchOptions {
  /** How many readings of the output a row follows at once. */
  threads?: number;
  /** The words that a row keeps between tokens. */
  arenaWords?: number;
  /** The words that one token can add to them. */
  stepWords?: number;
  /** The room for the grammars of all rows. */
  grammarBytes?: number;
}

export interface RowOptions {
  /** The masks close the output within so many tokens. */
  maxTokens?: number;
  /** Above 0, picking draws from the softmax of the allowed logits. */
  temperature?: number;
  /** A draw depends on the seed, the logits and how many tokens the row has taken. */
  seed?: number;
}

/** How a row stands. What has happened to it is remembered until it is set again or restored. */
export interface RowStatus {
  /** The output may end here. */
  isComplete: boolean;
  /** An end token was taken. */
  isFinished: boolean;
  /** It was given a token that it does not allow, and did not take it. */
  wasRejected: boolean;
  /** It ran out of room, so its masks may lack tokens that the grammar allows. */
  wasNarrowed: boolean;
  steering: Steering;
}

/** Room for a copy of the rows of one batch. */
export interface Snapshot {
  destroy(): void;
}

interface Description {
  buffers: { label: string; size: number; type: GPUBufferBindingType }[];
  workgroups: Record<string, [number, number]>;
  /** The buffers that hold the rows, each with the bytes of one row. */
  rowParts: [binding: number, bytes: number][];
}

/** A batch on the host, before it has anything on the device. */
interface Plan extends Description {
  native: wasm.Batch;
  /** How often the module had started afresh when it was made. */
  restarts: number;
}

interface Copies {
  buffers: GPUBuffer[];
  /** How often each row had been set when they were last taken. */
  settings?: Uint32Array;
}

const COPIED = USAGE.copySource | USAGE.copyDestination;
const lostDevices = new WeakSet<GPUDevice>();

/** Apart from the batch, so that a device does not keep its batches alive. */
function watch(device: GPUDevice): void {
  void device.lost.then(() => lostDevices.add(device));
}

function planOf(device: GPUDevice, vocabulary: Vocabulary, rows: number, options: BatchOptions | undefined): Plan {
  const { threads, arenaWords, stepWords, grammarBytes, ...others } = read.optionsObject(options);
  refuseOthers(others);
  const given = Object.entries({ threads, arenaWords, stepWords, grammarBytes });
  const sizes = given.map(([name, value]) => read.optionalCount(value, `\`${name}\``));
  const [saved, most] = [vocabulary.toBytes(), bindingBytes(device)];
  const native = call(() => new wasm.Batch(saved, rows, most, sizes[0], sizes[1], sizes[2], sizes[3]));
  return { ...(JSON.parse(call(() => native.describe())) as Description), native, restarts };
}

/** The status of each row, from a copy of a batch's `statusBuffer`. */
export function decodeStatuses(words: Uint32Array): RowStatus[] {
  if (read.classOf(words) !== "Uint32Array") throw new TypeError("the statuses must be a Uint32Array");
  return JSON.parse(call(() => wasm.statuses(words))) as RowStatus[];
}

/** Rows that decode side by side, each under its own grammar or none. It records on the caller's encoder. */
export class GpuBatch {
  readonly device: GPUDevice;
  readonly vocabulary: Vocabulary;
  readonly rows: number;
  /** The buffer to copy and give to `decodeStatuses`. */
  readonly statusBuffer: GPUBuffer;
  readonly #native: wasm.Batch;
  readonly #restarts: number;
  /** Rows with one grammar share its upload. */
  readonly #grammars = new WeakMap<Grammar, wasm.Grammar>();
  readonly #buffers: GPUBuffer[];
  readonly #rowParts: Description["rowParts"];
  readonly #kernels: Kernels;
  /** Masking logits goes through this bitmask. */
  readonly #ownBitmask: Bound;
  /** Stands in for the logits in kernels that read none. */
  readonly #noLogits: Bound;
  /** How often each row has been set. */
  readonly #settings: Uint32Array;
  readonly #snapshots = new WeakMap<Snapshot, Copies>();
  #isDestroyed = false;

  /**
   * A batch whose rows have no grammars yet, and so allow every token. The first for a device waits for the shader to
   * compile.
   */
  static async create(device: GPUDevice, vocabulary: Vocabulary, rows: number, options?: BatchOptions): Promise<GpuBatch> {
    if (read.classOf(device) !== "GPUDevice" || !(vocabulary instanceof Vocabulary)) {
      throw new TypeError("a GpuBatch takes a GPUDevice and a Vocabulary");
    }
    const count = read.count(rows, "the rows");
    const plan = planOf(device, vocabulary, count, options);
    watch(device);
    const pipelines = await pipelinesOf(device, plan.buffers.map(({ type }) => type), Object.keys(plan.workgroups));

    device.pushErrorScope("out-of-memory");
    let batch, scope;
    try {
      batch = new GpuBatch(device, vocabulary, count, plan, pipelines);
    } finally {
      scope = device.popErrorScope();
    }
    const cause = await scope;
    if (!cause) return batch;
    batch.destroy();
    throw new GpuError("pastLimit", "the device has no memory left for the batch", { cause });
  }

  private constructor(device: GPUDevice, vocabulary: Vocabulary, rows: number, plan: Plan, pipelines: Pipelines) {
    if (!((plan as Plan | undefined)?.native instanceof wasm.Batch)) throw new TypeError("make a batch with `GpuBatch.create`");
    const { buffers, workgroups, rowParts } = plan;
    this.device = device;
    this.vocabulary = vocabulary;
    this.rows = rows;
    this.#native = plan.native;
    this.#restarts = plan.restarts;
    this.#settings = new Uint32Array(rows);
    this.#checkAlive();
    const own = buffers.map(({ label, size, type }, binding) => {
      const buffer = device.createBuffer({ label, size, usage: COPIED | (type === "uniform" ? USAGE.uniform : USAGE.storage) });
      const words = call(() => this.#native.first_words(binding));
      device.queue.writeBuffer(buffer, 0, words);
      return buffer;
    });
    const [bitmask, nothing] = [this.rows * vocabulary.bitmaskWords, 1].map((words) =>
      device.createBuffer({ size: 4 * words, usage: USAGE.storage }),
    );
    this.#buffers = [...own, bitmask, nothing];
    this.#rowParts = rowParts;
    this.statusBuffer = own[buffers.findIndex(({ label }) => label === "statuses")];
    this.#kernels = new Kernels(device, pipelines, own, workgroups);
    this.#ownBitmask = this.#bindBitmask(bitmask);
    this.#noLogits = this.#kernels.bind(nothing, "logits", [1, 1]);
  }

  /** Starts a new output in `row`, before all commands of the next submission. Without a grammar it allows every token. */
  setRow(row: number, grammar: Grammar | null, options?: RowOptions): void {
    this.#checkAlive();
    if (grammar !== null && !(grammar instanceof Grammar)) throw new TypeError("a row takes a Grammar or null");
    const { maxTokens, temperature = 0, seed = 0, ...others } = read.optionsObject(options);
    refuseOthers(others);
    if (typeof temperature !== "number") throw new TypeError("`temperature` must be a number");
    const [index, draw] = [read.count(row, "the row"), read.count(seed, "`seed`")];
    const limit = read.optionalCount(maxTokens, "`maxTokens`");
    // The module knew where the grammars of the running rows lie.
    if (this.#restarts !== restarts) throw new InternalError("after an InternalError, only a new batch can set rows");
    const loaded = grammar && this.#load(grammar);
    const writes = call(() =>
      loaded ? this.#native.set_row(index, loaded, temperature, draw, limit) : this.#native.set_free_row(index, temperature, draw),
    );
    for (let at = 0; at < writes.length; at += 3 + writes[at + 2]) {
      this.device.queue.writeBuffer(this.#buffers[writes[at]], writes[at + 1], writes, at + 3, writes[at + 2]);
    }
    this.#settings[index]++;
  }

  /** Writes for each row the allowed token with the highest logit, or one drawn at its temperature. It needs no mask. */
  encodePick(encoder: GPUCommandEncoder, logits: Logits, tokens: Words): void {
    this.#record(encoder, this.#bindLogits(logits), this.#bindTokens(tokens), ["scan", "pick"]);
  }

  /** Sets the logit of each token that its row does not allow to negative infinity, for the caller's own sampler. */
  encodeMask(encoder: GPUCommandEncoder, logits: Logits): void {
    const bound = this.#bindLogits(logits);
    const apply = bound.format === "f32" ? "apply_single" : "apply_half";
    this.#record(encoder, bound, this.#ownBitmask, ["sift", "settle", apply]);
  }

  /** Writes each row's mask, as `Matcher.fillBitmask` does. */
  encodeBitmask(encoder: GPUCommandEncoder, bitmask: Words): void {
    this.#record(encoder, this.#noLogits, this.#bindBitmask(bitmask), ["sift", "settle"]);
  }

  /** Gives each row its token, unless that is `NO_TOKEN`. A row rejects a token that it does not allow. */
  encodeAdvance(encoder: GPUCommandEncoder, tokens: Words): void {
    this.#record(encoder, this.#noLogits, this.#bindTokens(tokens), ["advance"]);
  }

  /** A snapshot for this batch, which holds nothing yet and can be used any number of times. */
  createSnapshot(): Snapshot {
    const buffers = this.#rowParts.map(([, bytes]) => this.device.createBuffer({ size: this.rows * bytes, usage: COPIED }));
    const snapshot = {
      destroy() {
        for (const buffer of buffers) buffer.destroy();
      },
    };
    this.#snapshots.set(snapshot, { buffers });
    return snapshot;
  }

  /** Copies every row to `snapshot`, before a speculative draft. */
  encodeSnapshot(encoder: GPUCommandEncoder, snapshot: Snapshot): void {
    const copies = this.#copiesIn(snapshot);
    this.#rowParts.forEach(([binding, bytes], part) => {
      encoder.copyBufferToBuffer(this.#buffers[binding], 0, copies.buffers[part], 0, this.rows * bytes);
    });
    copies.settings = this.#settings.slice();
  }

  /** Returns each row to how it stood in `snapshot`, unless it has been set since. */
  encodeRestore(encoder: GPUCommandEncoder, snapshot: Snapshot): void {
    const { buffers, settings } = this.#copiesIn(snapshot);
    if (!settings) throw new RangeError("the snapshot has not been taken");
    for (let first = 0, end = 0; first < this.rows; first = ++end) {
      while (end < this.rows && settings[end] === this.#settings[end]) end++;
      this.#rowParts.forEach(([binding, bytes], part) => {
        encoder.copyBufferToBuffer(buffers[part], first * bytes, this.#buffers[binding], first * bytes, (end - first) * bytes);
      });
    }
  }

  /** Waits for all that was submitted, and reads the status of each row back. */
  async readStatuses(): Promise<RowStatus[]> {
    this.#checkAlive();
    const { size } = this.statusBuffer;
    const copy = this.device.createBuffer({ size, usage: USAGE.mapRead | USAGE.copyDestination });
    const encoder = this.device.createCommandEncoder();
    encoder.copyBufferToBuffer(this.statusBuffer, 0, copy, 0, size);
    this.device.queue.submit([encoder.finish()]);
    try {
      await copy.mapAsync(USAGE.mapRead).catch((cause: unknown) => {
        throw new GpuError("deviceLost", "the GPU device was lost", { cause });
      });
      return decodeStatuses(new Uint32Array(copy.getMappedRange()));
    } finally {
      copy.destroy();
    }
  }

  /** Gives its memory back, on the device and on the host. It cannot be used again. */
  destroy(): void {
    for (const buffer of this.#buffers) buffer.destroy();
    if (!this.#isDestroyed && this.#restarts === restarts) this.#native.free();
    this.#isDestroyed = true;
  }

  #checkAlive(): void {
    if (this.#isDestroyed) throw new TypeError("the batch has been destroyed");
    if (lostDevices.has(this.device)) throw new GpuError("deviceLost", "the GPU device was lost");
  }

  #bindLogits(logits: Logits): Bound {
    return this.#kernels.bind(logits, "logits", [this.rows, this.vocabulary.size]);
  }

  #bindTokens(tokens: Words): Bound {
    return this.#kernels.bind(tokens, "tokens", [this.rows, 1]);
  }

  #bindBitmask(bitmask: Words): Bound {
    return this.#kernels.bind(bitmask, "bitmasks", [this.rows, this.vocabulary.bitmaskWords]);
  }

  #record(encoder: GPUCommandEncoder, logits: Bound, words: Bound, kernels: string[]): void {
    this.#checkAlive();
    this.#kernels.record(encoder, logits, words, kernels);
  }

  #copiesIn(snapshot: Snapshot): Copies {
    this.#checkAlive();
    const copies = this.#snapshots.get(snapshot);
    if (!copies) throw new RangeError("the snapshot is not of this batch");
    return copies;
  }

  #load(grammar: Grammar): wasm.Grammar {
    let loaded = this.#grammars.get(grammar);
    if (!loaded) {
      const saved = grammar.toBytes();
      this.#grammars.set(grammar, (loaded = call(() => new wasm.Grammar(saved))));
    }
    return loaded;
  }
}
