/** The WebAssembly module that works out what a batch puts on the device, and its errors. */

import initialize, { __wbg_reset_state as resetState, Refusal } from "../../wasm/webgpu/maskwright.js";
import { load } from "../instance.js";
import { InternalError, LoadError, MaskwrightError, TokenLimitError, VocabularyError } from "../reports.js";

await initialize({ module_or_path: await load(new URL("../../wasm/webgpu/maskwright_bg.wasm", import.meta.url)) });

export type GpuErrorKind = "deviceLost" | "cutLoops" | "pastLimit" | "grammarsFull" | "stateTooSmall" | "unsupported";

/** A device, or the sizes of a batch, cannot do what was asked. The batch is as it was before. */
export class GpuError extends MaskwrightError {
  override name = "GpuError";
  readonly kind: GpuErrorKind;

  constructor(kind: GpuErrorKind, message: string, options?: ErrorOptions) {
    super(message, options);
    this.kind = kind;
  }
}

const CLASSES = { LoadError, RangeError, VocabularyError };

/** @internal How often the module has started afresh. Each time, all objects in it are gone. */
export let restarts = 0;

function errorOf({ kind, message, needed }: Pick<Refusal, "kind" | "message" | "needed">): Error {
  if (kind === "TokenLimitError") return Object.assign(new TokenLimitError(message), { needed: needed ?? null });
  return kind in CLASSES ? new CLASSES[kind as keyof typeof CLASSES](message) : new GpuError(kind as GpuErrorKind, message);
}

/** @internal Runs `work`, which may do nothing but call the module, and turns what it throws into this package's errors. */
export function call<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (thrown) {
    if (thrown instanceof Refusal) throw errorOf(thrown);
    restarts++;
    resetState();
    throw new InternalError("maskwright ran out of memory or stack, or met a fault of its own", { cause: thrown });
  }
}
