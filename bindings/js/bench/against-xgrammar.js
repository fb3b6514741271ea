// Times this package beside @mlc-ai/web-xgrammar, in one run: `node bench/against-xgrammar.js TOKENIZER.json FOLDER [EVERY]`.
//
// FOLDER holds MaskBench's files, each a `schema` with `tests`, and the tokenizer is a byte-level BPE. The first mask is
// the compile, a matcher and its first mask. A step is one mask and one accept, along the schema's first valid text.
// The figures cover the schemas whose text both engines accept.

import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

import { PreTrainedTokenizer } from "@huggingface/transformers";
import { Grammar, Matcher, Vocabulary } from "maskwright";

const [tokenizerPath, folder, every = "1"] = process.argv.slice(2);
if (!folder) throw new Error("usage: node bench/against-xgrammar.js TOKENIZER.json FOLDER [EVERY]");
const tokenizerJson = JSON.parse(readFileSync(tokenizerPath, "utf8"));
const tokenizer = new PreTrainedTokenizer(tokenizerJson, {});
const end = tokenizerJson.added_tokens.find((token) => token.special).id;

// With CLOCK=cpu, a busy machine matters less, but the compilers of V8 count too.
function now() {
  if (process.env.CLOCK !== "cpu") return performance.now();
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

function maskwright() {
  const vocabulary = Vocabulary.fromTokenizerJson(tokenizerJson, { eos: end });
  const bitmask = new Uint32Array(vocabulary.bitmaskWords);
  return (schema) => {
    const grammar = Grammar.jsonSchema(schema);
    const matcher = new Matcher(grammar, vocabulary);
    return {
      mask: () => (matcher.fillBitmask(bitmask), bitmask),
      accept: (token) => matcher.acceptToken(token),
      free: () => [matcher, grammar].forEach((object) => object.free()),
    };
  };
}

async function xgrammar() {
  // Node loads it as an ES module, but it looks for CommonJS's names, and puts its own into a global.
  Object.assign(globalThis, { require: createRequire(import.meta.url), __filename: import.meta.filename });
  await import("@mlc-ai/web-xgrammar");
  const { GrammarCompiler, GrammarMatcher, TokenizerInfo } = globalThis.xgrammar;
  const names = [];
  for (const [name, id] of Object.entries(tokenizerJson.model.vocab)) names[id] = name;
  for (const { id, content } of tokenizerJson.added_tokens) names[id] = content;
  const info = await TokenizerInfo.createTokenizerInfo(names, "byte_level", false, names.length, [end]);
  const compiler = await GrammarCompiler.createGrammarCompiler(info, false);
  return async (schema) => {
    const grammar = await compiler.compileJSONSchema(schema, true, undefined, undefined, false);
    const matcher = await GrammarMatcher.createGrammarMatcher(grammar);
    return {
      mask: () => matcher.getNextTokenBitmask(),
      accept: (token) => matcher.acceptToken(token),
      free: () => [matcher, grammar].forEach((object) => object.dispose()),
    };
  };
}

/** The times of one engine on one text, or nothing if it refuses the schema or the text. */
async function replay(compile, schema, tokens) {
  let matcher;
  try {
    const start = now();
    matcher = await compile(schema);
    let mask = await matcher.mask();
    const firstMask = now() - start;
    for (const token of tokens) {
      if (!((mask[token >> 5] >>> token % 32) & 1 && matcher.accept(token))) return undefined;
      mask = await matcher.mask();
    }
    return { firstMask, steps: now() - start - firstMask, tokens: tokens.length };
  } catch {
    return undefined;
  } finally {
    matcher?.free();
  }
}

const engines = { maskwright: maskwright(), "web-xgrammar": await xgrammar() };
const results = [];
for (const name of readdirSync(folder).sort().filter((_, index) => index % Number(every) === 0)) {
  const { schema, tests = [] } = JSON.parse(readFileSync(join(folder, name), "utf8"));
  const valid = tests.find((test) => test.valid);
  if (!valid) continue;
  const tokens = tokenizer.encode(JSON.stringify(valid.data), { add_special_tokens: false });
  const result = {};
  for (const [engine, compile] of Object.entries(engines)) {
    result[engine] = await replay(compile, JSON.stringify(schema), tokens);
  }
  results.push(result);
}

const shared = results.filter((result) => Object.values(result).every(Boolean));
const table = {};
for (const engine of Object.keys(engines)) {
  const sum = (field) => shared.reduce((total, result) => total + result[engine][field], 0);
  const firstMasks = shared.map((result) => result[engine].firstMask).sort((a, b) => a - b);
  table[engine] = {
    passed: results.filter((result) => result[engine]).length,
    "first mask, median ms": firstMasks[firstMasks.length >> 1],
    "first mask, mean ms": sum("firstMask") / shared.length,
    "step, mean µs": (1000 * sum("steps")) / sum("tokens"),
  };
}
const [ours, theirs] = Object.values(table);
table.ratio = Object.fromEntries(Object.keys(ours).map((column) => [column, ours[column] / theirs[column]]));
for (const row of Object.values(table)) for (const column in row) row[column] = Number(row[column].toPrecision(3));
console.log(`${results.length} schemas, of which both engines pass ${shared.length}`);
console.table(table);
