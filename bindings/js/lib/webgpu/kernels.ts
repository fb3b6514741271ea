/** Records the shader's kernels, on a batch's own buffers and the caller's. */

import * as wasm from "../../wasm/webgpu/maskwright.js";
import * as read from "../arguments.js";
import { call } from "./instance.js";
import type { Pipelines } from "./pipelines.js";

/** @internal `GPUBufferUsage`, for which TypeScript's library has no names. */
export const USAGE = { mapRead: 0x1, copySource: 0x4, copyDestination: 0x8, uniform: 0x40, storage: 0x80 } as const;
/** The size of the binding of a view. */
const VIEW_BYTES = 16;
/** For how many layouts bind groups and views are kept. An engine's stride may change with each prompt. */
const MOST_KEPT = 8;

/** A storage buffer with `u32`s for each row, or one together with where the rows lie in it. */
export type Words = GPUBuffer | Strided;

/** A storage buffer with a vocabulary's `size` of logits for each row. A plain buffer holds `f32`s. */
export type Logits = GPUBuffer | (Strided & { format?: "f32" | "f16" | "bf16" });

/** Offsets and strides count elements, and need no alignment. */
export interface Strided {
  buffer: GPUBuffer;
  /** How many lie before the first row. */
  offset?: number;
  /** How many lie between the starts of two rows, if the rows do not touch. */
  stride?: number;
}

/** @internal A bind group, and how far to move its two bindings. */
export interface Bound {
  group: GPUBindGroup;
  offsets: number[];
  format: string;
}

/** @internal */
export function bindingBytes({ limits }: GPUDevice): number {
  return Math.min(limits.maxStorageBufferBindingSize, limits.maxBufferSize);
}

function remembered<Value>(known: Map<string, Value>, key: string, make: () => Value): Value {
  const value = known.get(key) ?? make();
  known.delete(key);
  const [oldest] = known.keys();
  if (known.size === MOST_KEPT) known.delete(oldest);
  known.set(key, value);
  return value;
}

/** @internal */
export class Kernels {
  readonly #device: GPUDevice;
  readonly #workgroups: Record<string, [number, number]>;
  readonly #pipelines: Pipelines;
  readonly #ownBuffers: GPUBindGroup;
  readonly #views = new Map<string, GPUBuffer>();
  readonly #groups = new WeakMap<GPUBuffer, Map<string, GPUBindGroup>>();

  constructor(device: GPUDevice, pipelines: Pipelines, own: GPUBuffer[], workgroups: Record<string, [number, number]>) {
    [this.#device, this.#pipelines, this.#workgroups] = [device, pipelines, workgroups];
    this.#ownBuffers = this.#group(pipelines.ownLayout, own.map((buffer) => ({ buffer })));
  }

  /** Binds `shape`, some rows of some width, in a buffer. Only a new buffer, stride or format allocates. */
  bind(given: Logits, name: string, shape: [number, number]): Bound {
    const place: Partial<Exclude<Logits, GPUBuffer>> =
      read.classOf(given) === "GPUBuffer" ? { buffer: given as GPUBuffer } : read.optionsObject(given as Strided);
    const { buffer, offset = 0, stride, format = "f32", ...others } = place;
    refuseOthers(name === "logits" || format === "f32" ? others : { format });
    if (!buffer || read.classOf(buffer) !== "GPUBuffer") throw new TypeError(`the ${name} must be in a GPUBuffer`);
    if (!(buffer.usage & USAGE.storage)) throw new RangeError(`the buffer of ${name} lacks the usage STORAGE`);
    const where = [read.text(format, "`format`"), read.count(offset, "`offset`"), read.optionalCount(stride, "`stride`")] as const;
    const sizes = [Uint32Array.from(shape), buffer.size, bindingBytes(this.#device)] as const;
    const [start, size, elements, code, ...offsets] = call(() => wasm.window_on(name, ...where, ...sizes));

    const groups = this.#groups.get(buffer) ?? new Map<string, GPUBindGroup>();
    this.#groups.set(buffer, groups);
    const group = remembered(groups, [start, size, elements, code].join(), () => {
      const views = remembered(this.#views, [elements, code].join(), () => this.#tableOfViews(elements, code));
      return this.#group(this.#pipelines.viewLayout, [
        { buffer: views, size: VIEW_BYTES },
        { buffer, offset: start, size },
      ]);
    });
    return { group, offsets, format };
  }

  record(encoder: GPUCommandEncoder, logits: Bound, words: Bound, kernels: string[]): void {
    const pass = encoder.beginComputePass({ label: "maskwright" });
    pass.setBindGroup(0, this.#ownBuffers);
    pass.setBindGroup(1, logits.group, logits.offsets);
    pass.setBindGroup(2, words.group, words.offsets);
    for (const kernel of kernels) {
      pass.setPipeline(this.#pipelines.byKernel[kernel]);
      pass.dispatchWorkgroups(...this.#workgroups[kernel]);
    }
    pass.end();
  }

  #tableOfViews(stride: number, format: number): GPUBuffer {
    const words = call(() => wasm.views(stride, format));
    const buffer = this.#device.createBuffer({ size: words.byteLength, usage: USAGE.uniform | USAGE.copyDestination });
    this.#device.queue.writeBuffer(buffer, 0, words);
    return buffer;
  }

  #group(layout: GPUBindGroupLayout, resources: GPUBufferBinding[]): GPUBindGroup {
    return this.#device.createBindGroup({ layout, entries: resources.map((resource, binding) => ({ binding, resource })) });
  }
}

/** @internal */
export function refuseOthers(options: object): void {
  for (const name of Object.keys(options)) throw new TypeError(`there is no option \`${name}\` here`);
}
