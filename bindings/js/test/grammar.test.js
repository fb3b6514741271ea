import assert from "node:assert/strict";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { CompileError, Grammar, LoadError, MismatchError, Vocabulary } from "maskwright";

import { BYTES, CASES, passes, ROOT } from "./support.js";

function thrownBy(work) {
  try {
    work();
  } catch (error) {
    return error;
  }
  assert.fail("nothing was thrown");
}

function verdicts(grammar, ...texts) {
  return texts.map((text) => passes(grammar, text));
}

test("each case of the corpus gets its verdicts, also once saved and loaded", () => {
  assert.ok(CASES.length > 50);
  for (const { id, kind, source, options, accept, reject } of CASES) {
    const grammar = Grammar[kind === "schema" ? "jsonSchema" : kind](source, options);
    for (const each of [grammar, Grammar.fromBytes(grammar.toBytes())]) {
      assert.deepEqual([...accept, ...reject].filter((text) => passes(each, text)), accept, id);
    }
  }
});

test("quotes, banned words and structural tags", () => {
  assert.deepEqual(verdicts(Grammar.substring("a red fox"), "red fox", "ed"), [true, false]);
  assert.deepEqual(verdicts(Grammar.substring("a red fox", { unit: "character" }), "ed", "fx"), [true, false]);
  const line = Grammar.text({ ban: ["damn"], maxWords: 2 });
  assert.deepEqual(verdicts(line, "a dam", "a DAMN", "a b c"), [true, false, false]);
  const tag = { format: { begin: "<a>", content: { json_schema: { const: [1, 2] } }, end: "</a>" } };
  const tagged = Grammar.structuralTag(tag, { whitespace: "compact" });
  assert.deepEqual(verdicts(tagged, "<a>[1,2]</a>", "<a>[1, 2]</a>"), [true, false]);
});

test("grammars compose", () => {
  const digit = Grammar.regex("[0-9]");
  const list = Grammar.sequence(["[", Grammar.repeat(Grammar.alternatives([digit, "x"]), { min: 1, max: 2 }), "]"]);
  assert.deepEqual(verdicts(list, "[1x]", "[]", "[123]"), [true, false, false]);
  const thought = Grammar.sequence([Grammar.marker("<t>"), Grammar.limited(Grammar.until("."), { maxTokens: 3 })]);
  assert.deepEqual(verdicts(thought, "<t>ab.", "<t>abc."), [true, false]);
  assert.deepEqual(verdicts(Grammar.freeText(new Map([["#", digit]])), "see #1 here", "see #x"), [true, false]);
  const quoted = Grammar.jsonSchema({ type: "array", items: { type: "string" } }, { strings: { "/items": digit } });
  assert.deepEqual(verdicts(quoted, '["1"]', '["a"]'), [true, false]);
});

test("options go by their names in camelCase, and are checked", () => {
  const schema = { properties: { a: { $ref: "n.json" }, b: true }, required: ["a", "b"], type: "object" };
  const documents = { "n.json": { type: "null" } };
  const swapped = '{"b":1,"a":null}';
  assert.equal(Grammar.jsonSchema(schema, { documents, keyOrder: undefined, draft: 7 }).matches(swapped), false);
  assert.equal(Grammar.jsonSchema(schema, { documents, keyOrder: "any" }).matches(swapped), true);
  assert.ok(Grammar.lark("%import words.W\nline: W", { start: "line", imports: { "words.lark": 'W: "w"' } }).matches("w"));

  assert.throws(() => Grammar.jsonSchema({}, { key_order: "any" }), { name: "TypeError", message: /`key_order`/ });
  assert.throws(() => Grammar.jsonSchema({}, { keyOrder: "some" }), { name: "RangeError", message: /`keyOrder` is/ });
  assert.throws(() => Grammar.jsonSchema({}, { strict: "false" }), { name: "TypeError", message: /boolean/ });
  assert.throws(() => Grammar.jsonSchema({}, { maxDepth: 1.5 }), RangeError);
  assert.throws(() => Grammar.regex("a", { strict: true }), TypeError);
  assert.throws(() => Grammar.regex("a", { limits: { works: 1 } }), TypeError);
  assert.throws(() => Grammar.regex("abc", { limits: { sourceBytes: 2 } }), { name: "CompileError", kind: "limit" });
  assert.ok(Grammar.regex("abc", { limits: { sourceBytes: 2 ** 32 - 1, work: 2 ** 40 } }).matches("abc"));
});

test("a schema is text, a file's bytes, data or a Standard JSON Schema", () => {
  const standard = { "~standard": { jsonSchema: { input: () => ({ const: 1 }) } } };
  for (const schema of ['\uFEFF{"const": 1}\r\n', Buffer.from('{"const": 1}'), { allOf: [standard] }, standard]) {
    assert.deepEqual(verdicts(Grammar.jsonSchema(schema), "1", "2"), [true, false]);
  }
  assert.ok(Grammar.jsonSchema(false).isUnsatisfiable());
});

test("what JSON would change is refused", () => {
  const circle = {};
  circle.not = circle;
  const lossy = [undefined, { const: NaN }, { not: new Map() }, Promise.resolve({}), { items: () => ({}) }, circle];
  for (const schema of [...lossy, { "~standard": {} }]) assert.throws(() => Grammar.jsonSchema(schema), TypeError);
  for (const choices of ["ab", [1], ["\uD800"]]) assert.throws(() => Grammar.choice(choices), TypeError);
  assert.throws(() => Grammar.regex(/a/i), TypeError);
  assert.throws(() => Grammar.sequence([{}]), TypeError);
  assert.throws(() => Grammar.repeat("a", { max: -1 }), RangeError);
});

test("errors, warnings and findings have their place", () => {
  const error = thrownBy(() => Grammar.jsonSchema('{"title": "😀",\n "😀": 1, "type": "text"}'));
  assert.ok(error instanceof CompileError && error instanceof Error);
  const { kind, line, column, endLine, endColumn, pointer } = error;
  assert.deepEqual([kind, line, column, endLine, endColumn, pointer], ["invalid", 2, 18, 2, 24, "/type"]);
  assert.match(error.message, /line 2, column 18/);

  const [warning] = Grammar.jsonSchema({ type: "integer", minimum: 2, maximum: 1 }).warnings;
  assert.equal(warning.kind, "unsatisfiable");
  const [finding] = Grammar.regex("a[0-9]+").lint();
  assert.deepEqual([finding.kind, finding.line, typeof finding.help], ["unbounded", 1, "string"]);

  const mismatch = thrownBy(() => Grammar.choice(["élan", "éte"]).check("élk"));
  assert.ok(mismatch instanceof MismatchError);
  assert.deepEqual([mismatch.offset, mismatch.column, mismatch.expected], [3, 3, ["`an`"]]);
});

test("a grammar is sampled, described and listed", () => {
  const grammar = Grammar.regex("(ab|ac){1,3}&lt;");
  const samples = grammar.sample(20, { seed: 7 });
  assert.deepEqual(samples, grammar.sample(20, { seed: 7 }));
  assert.ok(new Set(samples).size > 3 && samples.every((text) => /^(a[bc]){1,3}&lt;$/.test(text)));
  assert.match(Grammar.choice(["attack", "flee"]).describe(), /attack/);
  const lark = Grammar.lark('start: a | b\na: "xy"\nb: "xz"');
  assert.notEqual(lark.list("unoptimized-dot"), lark.list("dot"));
  assert.throws(() => grammar.describe("long"), RangeError);
});

test("files are saved, loaded and checked", (context) => {
  const folder = mkdtempSync(join(tmpdir(), "maskwright-"));
  context.after(() => rmSync(folder, { recursive: true }));
  Grammar.choice(["a"]).save(join(folder, "a.mwg"));
  BYTES.save(join(folder, "a.mwv"));
  assert.deepEqual(readdirSync(folder), ["a.mwg", "a.mwv"]);
  assert.ok(Grammar.load(join(folder, "a.mwg")).matches("a"));
  assert.deepEqual(Vocabulary.load(join(folder, "a.mwv")).eos, BYTES.eos);
  assert.throws(() => Grammar.load(join(folder, "a.mwv")), LoadError);

  const bytes = Grammar.regex("a+b").toBytes();
  for (let at = 0; at < bytes.length; at++) {
    assert.throws(() => Grammar.fromBytes(bytes.subarray(0, at)), LoadError);
    assert.throws(() => Grammar.fromBytes(bytes.with(at, bytes[at] ^ 0xff)), LoadError);
  }
  for (const version of ["version-1", "version-2"].map((name) => join(ROOT, "tests/data", name))) {
    const files = readdirSync(version).filter((name) => name.endsWith(".mwg"));
    assert.ok(files.length > 0 && files.every((name) => !Grammar.load(join(version, name)).isUnsatisfiable()));
  }
});
