// transformers.js's own `generate`, around a stand-in for the network whose logits are random.

import assert from "node:assert/strict";
import { test } from "node:test";

import { LlamaForCausalLM, PretrainedConfig, PreTrainedTokenizer, Tensor } from "@huggingface/transformers";
import { Grammar } from "maskwright";
import { GrammarLogitsProcessor, vocabularyOf } from "maskwright/transformers";

const NAMES = ["<end>", ..."abc0123456789[],", "ab", "12", "],"];
/** Models pad their logits. */
const WIDTH = 40;

const flags = { single_word: false, lstrip: false, rstrip: false, normalized: false };
const tokenizer = new PreTrainedTokenizer(
  {
    added_tokens: [{ id: 0, content: "<end>", special: true, ...flags }],
    model: { type: "BPE", vocab: Object.fromEntries(NAMES.map((name, id) => [name, id])), merges: [] },
    decoder: { type: "ByteLevel" },
    normalizer: null,
    pre_tokenizer: null,
    post_processor: null,
  },
  { eos_token: "<end>" },
);
const vocabulary = vocabularyOf(tokenizer);

const model = new LlamaForCausalLM(new PretrainedConfig({ model_type: "llama" }), { model: { inputNames: [] } }, {});
model.forward = async ({ input_ids }) => {
  const [rows] = input_ids.dims;
  return { logits: new Tensor("float32", Float32Array.from({ length: rows * WIDTH }, Math.random), [rows, 1, WIDTH]) };
};

async function generate(prompts, processors, options) {
  const inputs = tokenizer(prompts);
  const settings = { eos_token_id: 0, max_new_tokens: 8, logits_processor: processors, ...options };
  const rows = (await model.generate({ ...inputs, ...settings })).tolist();
  return rows.map((row) => Buffer.from(vocabulary.decode(row.slice(inputs.input_ids.dims[1]))).toString());
}

const list = Grammar.regex(String.raw`\[[0-9]+(,[0-9]+)*\]`);

test("each row is valid and closed in time, in calls that follow each other or overlap", async () => {
  const masks = new GrammarLogitsProcessor(list, tokenizer, { maxNewTokens: 8 });
  for (const do_sample of [false, true]) {
    const calls = Array.from({ length: 10 }, () => generate(["ab", "ba", "cc"], [masks], { do_sample }));
    for (const text of (await Promise.all(calls)).flat()) assert.match(text, /^\[\d+(,\d+)*\]$/);
  }
  assert.equal(masks.steering().length, 3);
});

test("each prompt may have a grammar of its own, or none", async () => {
  const masks = new GrammarLogitsProcessor([Grammar.choice(["abc"]), null, Grammar.choice(["7"])], vocabulary);
  const [first, , third] = await generate(["a", "b", "c"], [masks]);
  assert.deepEqual([first, third, masks.wasSteered()], ["abc", "7", false]);
  await assert.rejects(generate(["a", "b"], [masks]), /3 grammars for a batch of 2/);
});

test("a further call goes on where the last was cut off", async () => {
  const masks = new GrammarLogitsProcessor(Grammar.choice(["3456"]), vocabulary);
  assert.deepEqual(await generate(["c"], [masks], { max_new_tokens: 2 }), ["34"]);
  assert.deepEqual(await generate(["c34"], [masks]), ["56"]);
  assert.deepEqual(await generate(["c3456<end>"], [masks]), ["3456"]);
});

test("it refuses to let other processors break the grammar", async () => {
  const masks = new GrammarLogitsProcessor(Grammar.choice(["3"]), vocabulary);
  await assert.rejects(generate(["c"], [masks], { min_new_tokens: 3 }), /rule out every token/);
  const override = (_, logits) => ((logits.data[1] = 99), logits);
  await assert.rejects(generate(["c"], [masks, override]), /put this logits processor last/);
  assert.throws(() => new GrammarLogitsProcessor(Grammar.choice([]), vocabulary), RangeError);
});
