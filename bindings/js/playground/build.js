// Writes the playground to site/, as static files. Its vocabulary is SmolLM2's, from Hugging Face.

import { existsSync } from "node:fs";
import { cp } from "node:fs/promises";
import { fileURLToPath } from "node:url";

import { build } from "esbuild";
import { Vocabulary } from "maskwright";

const HUB = process.env.HF_ENDPOINT ?? "https://huggingface.co";
const TOKENIZER = `${HUB}/HuggingFaceTB/SmolLM2-135M-Instruct/resolve/main/tokenizer.json`;
const END_OF_TURN = 2;

process.chdir(fileURLToPath(new URL(".", import.meta.url)));
await build({
  absWorkingDir: process.cwd(),
  entryPoints: ["page/main.ts", "workers/engine.ts", "workers/layout.ts", "style.css"],
  entryNames: "[name]",
  outdir: "site/js",
  bundle: true,
  format: "esm",
  minify: true,
});
await cp("index.html", "site/index.html");
await cp("../wasm/maskwright_bg.wasm", "site/wasm/maskwright_bg.wasm");

if (!existsSync("site/vocabulary.mwv")) {
  const response = await fetch(TOKENIZER);
  if (!response.ok) throw new Error(`cannot download ${TOKENIZER}: status ${response.status}`);
  const whole = Vocabulary.fromTokenizerJson(await response.text(), { eos: END_OF_TURN });
  // The tokens alone are a third of the size.
  const ids = Array.from({ length: whole.size }, (_, id) => id);
  const [tokens, special] = [ids.map((id) => whole.token(id)), ids.filter((id) => whole.isSpecial(id))];
  new Vocabulary(tokens, { eos: END_OF_TURN, special }).save("site/vocabulary.mwv");
}
