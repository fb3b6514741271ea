import { accessSync, constants, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

import { Matcher, Vocabulary } from "maskwright";

import { serve } from "../playground/serve.js";

export const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
export const PACKAGE = join(ROOT, "bindings/js");

/** One token for each byte, and then the end token. */
export const END = 256;
export const BYTES = new Vocabulary([...Array.from({ length: 256 }, (_, byte) => Uint8Array.of(byte)), "<end>"], {
  eos: [END],
});

export function data(path) {
  return readFileSync(join(ROOT, "tests/data", path), "utf8");
}

export const CASES = data("cases.jsonl").trim().split("\n").map((line) => JSON.parse(line));

export function allowed(matcher) {
  const bitmask = new Uint32Array(matcher.vocabulary.bitmaskWords);
  matcher.fillBitmask(bitmask);
  const tokens = Array.from({ length: matcher.vocabulary.size }, (_, token) => token);
  return tokens.filter((token) => (bitmask[token >> 5] >>> token % 32) & 1);
}

/** Whether the masks let `text` through, a byte a token. */
export function passes(grammar, text, options) {
  const matcher = new Matcher(grammar, BYTES, options);
  const tokens = [...Buffer.from(text), END];
  return tokens.every((token) => allowed(matcher).includes(token) && matcher.acceptToken(token));
}

function isProgram(path) {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** Serves `folder`, and starts the browser that CHROMIUM names, or else the `chromium` on PATH. */
export async function browse(folder, flags = []) {
  const onPath = process.env.PATH.split(delimiter).map((place) => join(place, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find(isProgram);
  if (!executablePath) throw new Error("there is no chromium on PATH; install it, or name a browser in CHROMIUM");
  const { chromium } = await import("playwright-core");
  const browser = await chromium.launch({ executablePath, args: flags });
  const { server, url } = await serve(folder, 0);
  return { browser, url, close: () => browser.close().finally(() => server.close()) };
}
