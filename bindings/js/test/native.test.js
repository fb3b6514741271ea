// The same inputs through the native library, by way of its Python package, must give the same files.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";

import { Grammar, Vocabulary, VocabularyError } from "maskwright";

import { CASES, ROOT } from "./support.js";

const PROGRAM = `
import json, sys, maskwright as mw
for owner, method, source, options in json.load(sys.stdin):
    print(getattr(getattr(mw, owner), method)(source, **options).to_bytes().hex())
`;

function assertSameFiles(calls) {
  const python = process.env.PYTHON ?? join(ROOT, ".venv/bin/python");
  const output = execFileSync(python, ["-c", PROGRAM], { input: JSON.stringify(calls), maxBuffer: 1 << 28 });
  const files = output.toString().trim().split("\n");
  assert.equal(files.length, calls.length);
  calls.forEach(([owner, method, source, options], index) => {
    const made = { Grammar, Vocabulary }[owner][method.replace(/_(.)/g, (_, it) => it.toUpperCase())](source, options);
    assert.ok(Buffer.from(made.toBytes()).toString("hex") === files[index], `${method}: ${source}`);
  });
}

function tokenizer(model, parts) {
  const flags = { single_word: false, lstrip: false, rstrip: false };
  const added = [
    { id: 4, content: "</s>", special: true, normalized: false, ...flags },
    { id: 5, content: "<tool> x", special: false, normalized: true, ...flags },
  ];
  return JSON.stringify({ version: "1.0", added_tokens: added, model, ...parts });
}

const bpe = (...names) => ({ type: "BPE", vocab: Object.fromEntries(names.map((it, id) => [it, id])), merges: [] });
const replace = (from, content) => ({ type: "Replace", pattern: { String: from }, content });

test("grammars are saved as the same bytes", () => {
  const fromCase = ({ kind, source, options = {} }) =>
    kind === "schema" ? ["json_schema", JSON.stringify(source), options] : [kind, source, options];
  const others = [
    ["substring", "a red fox, a red hen", {}],
    ["until", "</think>", {}],
    ["structural_tag", '{"format": {"begin": "<a>", "content": {"json_schema": {}}, "end": "</a>"}}', {}],
  ];
  assertSameFiles([...CASES.map(fromCase), ...others].map((call) => ["Grammar", ...call]));
});

test("tokenizers are read into the same bytes", () => {
  const byteLevel = { type: "ByteLevel", add_prefix_space: false, trim_offsets: true, use_regex: true };
  const metaspace = { type: "Metaspace", replacement: "▁", prepend_scheme: "always" };
  const strip = { type: "Strip", content: " ", start: 1, stop: 0 };
  const tokenizers = [
    tokenizer(bpe("a", "Ġa", "Ċ", "Ã"), { normalizer: { type: "NFC" }, pre_tokenizer: byteLevel, decoder: byteLevel }),
    tokenizer(bpe("a", "▁a", "<0x0A>", "▁"), {
      normalizer: { type: "Sequence", normalizers: [{ type: "Prepend", prepend: "▁" }, replace(" ", "▁")] },
      decoder: { type: "Sequence", decoders: [replace("▁", " "), { type: "ByteFallback" }, { type: "Fuse" }, strip] },
    }),
    tokenizer(
      { type: "Unigram", unk_id: 0, vocab: ["?", "▁a", "b", "▁"].map((name) => [name, -1]) },
      { pre_tokenizer: metaspace, decoder: metaspace },
    ),
  ];
  assertSameFiles(tokenizers.map((json) => ["Vocabulary", "from_tokenizer_json", json, { eos: [4] }]));

  const lowercase = tokenizer(bpe("a", "b", "c", "d"), { normalizer: { type: "Lowercase" }, decoder: byteLevel });
  assert.throws(() => Vocabulary.fromTokenizerJson(lowercase, { eos: 4 }), VocabularyError);
});
