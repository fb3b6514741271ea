// Generates an inventory item with transformers.js: `node examples/generate.js [MODEL]`.
// MODEL is a name on Hugging Face or a folder, with weights in ONNX.

import { pipeline } from "@huggingface/transformers";
import { Grammar } from "maskwright";
import { GrammarLogitsProcessor } from "maskwright/transformers";

const MAX_TOKENS = 60;

const grammar = Grammar.jsonSchema(
  {
    type: "object",
    properties: {
      name: { type: "string", maxLength: 40 },
      rarity: { enum: ["common", "rare", "legendary", "unknown"] },
      level: { type: "integer", minimum: 1, maximum: 60 },
    },
    required: ["name", "rarity", "level"],
    additionalProperties: false,
  },
  { whitespace: "spaced" },
);

const generate = await pipeline("text-generation", process.argv[2] ?? "HuggingFaceTB/SmolLM2-135M-Instruct", {
  dtype: "fp32",
});
const masks = new GrammarLogitsProcessor(grammar, generate.tokenizer, { maxNewTokens: MAX_TOKENS });
const chat = [
  { role: "system", content: grammar.describe() },
  { role: "user", content: "A fire sword for a level 20 warrior" },
];
const [{ generated_text: messages }] = await generate(chat, { logits_processor: [masks], max_new_tokens: MAX_TOKENS });
console.log(JSON.parse(messages.at(-1).content));
