/** The page's state as the fragment of a link, which no server sees. */

import type { Source } from "../workers/constraints.js";
import { EXAMPLES } from "./examples.js";

export interface State extends Source {
  /** The text to check. */
  output: string;
  maxTokens: string;
  tokens: number[];
}

/** A short link can inflate to gigabytes. */
const MOST_BYTES = 8 << 20;

export async function fragmentOf(state: State): Promise<string> {
  const packed = new Blob([JSON.stringify(state)]).stream().pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** Rejects a fragment that `fragmentOf` did not write. */
export async function stateOf(fragment: string): Promise<State> {
  const bytes = Uint8Array.from(atob(fragment.replaceAll("-", "+").replaceAll("_", "/")), (it) => it.charCodeAt(0));
  let size = 0;
  const bounded = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      if ((size += chunk.length) > MOST_BYTES) throw new RangeError("the link holds too much");
      controller.enqueue(chunk);
    },
  });
  const json = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")).pipeThrough(bounded);
  const state = (await new Response(json).json()) as State;
  const isWhole =
    EXAMPLES.some(({ kind }) => kind === state.kind) &&
    [state.text, state.options, state.output, state.maxTokens].every((field) => typeof field === "string") &&
    state.tokens.every(Number.isInteger);
  if (!isWhole) throw new TypeError("the link holds something else");
  return state;
}
