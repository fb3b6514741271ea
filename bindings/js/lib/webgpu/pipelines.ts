/** The shader's kernels, compiled once for each device. */

import * as wasm from "../../wasm/webgpu/maskwright.js";
import { call, GpuError } from "./instance.js";

/** `GPUShaderStage.COMPUTE`, for which TypeScript's library has no name. */
const COMPUTE = 0x4;

/** @internal */
export interface Pipelines {
  /** Of the batch's own buffers. */
  ownLayout: GPUBindGroupLayout;
  /** Of a caller's buffer and its view. */
  viewLayout: GPUBindGroupLayout;
  byKernel: Record<string, GPUComputePipeline>;
}

const compiled = new WeakMap<GPUDevice, Promise<Pipelines>>();

/** @internal `types` are those of a batch's own buffers. They and the kernels are the same for every batch. */
export function pipelinesOf(device: GPUDevice, types: GPUBufferBindingType[], kernels: string[]): Promise<Pipelines> {
  const pipelines = compiled.get(device) ?? compile(device, types, kernels);
  compiled.set(device, pipelines);
  return pipelines;
}

/** A blocking compile would stall the browser's GPU process, which draws every page. */
async function compile(device: GPUDevice, types: GPUBufferBindingType[], kernels: string[]): Promise<Pipelines> {
  const layoutOf = (bindings: GPUBufferBindingType[], hasDynamicOffset: boolean) =>
    device.createBindGroupLayout({
      entries: bindings.map((type, binding) => ({ binding, visibility: COMPUTE, buffer: { type, hasDynamicOffset } })),
    });
  const [ownLayout, viewLayout] = [layoutOf(types, false), layoutOf(["uniform", "storage"], true)];
  const layout = device.createPipelineLayout({ bindGroupLayouts: [ownLayout, viewLayout, viewLayout] });
  const module = device.createShaderModule({ label: "maskwright", code: call(wasm.shader) });
  const named = async (entryPoint: string) =>
    [entryPoint, await device.createComputePipelineAsync({ layout, compute: { module, entryPoint } })] as const;
  try {
    return { ownLayout, viewLayout, byKernel: Object.fromEntries(await Promise.all(kernels.map(named))) };
  } catch (cause) {
    throw new GpuError("unsupported", `the device cannot compile the shader: ${(cause as Error).message}`, { cause });
  }
}
