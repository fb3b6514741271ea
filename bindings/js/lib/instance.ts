/**
 * The running WebAssembly module, and the objects in it.
 *
 * A trap stops Rust in mid-step, so nothing in the module's memory can be trusted after one. The module then starts
 * afresh, and each object is made again when it is next used. That also clears out whatever the garbage collector had
 * not come to yet, so a long loop that frees nothing does not run out of memory.
 */

import initialize, { __wbg_reset_state as resetState } from "../wasm/maskwright.js";
import { readFile } from "./files.js";
import { errorOf, InternalError } from "./reports.js";

/** The bytes of a file of this package. */
export async function load(url: URL): Promise<ArrayBuffer | Uint8Array> {
  if (url.protocol === "file:" && typeof process !== "undefined") return readFile(url);
  const response = await fetch(url);
  if (!response.ok) throw new Error(`cannot load ${url.href}: status ${String(response.status)}`);
  return response.arrayBuffer();
}

await initialize({ module_or_path: await load(new URL("../wasm/maskwright_bg.wasm", import.meta.url)) });

let restarts = 0;
let hasTrapped = false;

function restart(): void {
  restarts++;
  resetState();
  hasTrapped = false;
}

/** Runs `work`, which may do nothing but call the module, and turns what it throws into this package's errors. */
export function call<Result>(work: () => Result): Result {
  let trap: unknown;
  for (let attempt = 0; attempt < 2; attempt++) {
    try {
      if (hasTrapped) restart();
      return work();
    } catch (thrown) {
      if (typeof thrown === "string") throw errorOf(thrown);
      hasTrapped = true;
      trap = thrown;
    }
  }
  try {
    restart();
  } catch {
    // There is no stack for that either, so the next call does it.
  }
  throw new InternalError("maskwright ran out of memory or stack, or met a fault of its own", { cause: trap });
}

/** An object in the module, and the way to make it again. `make` must hold nothing that the user can change. */
export class Handle<Native extends { free(): void }> {
  readonly #make: () => Native;
  #native: Native | undefined;
  #restarts: number;

  constructor(make: () => Native, makeFirst = make) {
    this.#make = make;
    this.#native = call(makeFirst);
    this.#restarts = restarts;
  }

  /** The object. Only for use inside `call`. */
  get(): Native {
    if (this.#native === undefined || this.#restarts !== restarts) {
      this.#native = this.#make();
      this.#restarts = restarts;
    }
    return this.#native;
  }

  use<Result>(work: (native: Native) => Result): Result {
    return call(() => work(this.get()));
  }

  free(): void {
    call(() => {
      if (this.#restarts === restarts) this.#native?.free();
    });
    this.#native = undefined;
  }
}
