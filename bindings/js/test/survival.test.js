// No input and no trap may break a later call.

import assert from "node:assert/strict";
import { test } from "node:test";

import { CompileError, Grammar, InternalError, Matcher, Vocabulary } from "maskwright";

import { allowed, BYTES } from "./support.js";

/** Makes objects of each class, and gives a check that they are as they were. */
function survivors() {
  const letters = ["a", "b", '"', "<end>"].map((text) => Buffer.from(text));
  const vocabulary = new Vocabulary(letters, { eos: 3 }).continuing();
  const schema = { type: "string" };
  const grammar = Grammar.sequence([Grammar.jsonSchema(schema), "b"]);
  const first = new Matcher(grammar, vocabulary, { maxTokens: 6 });
  [2, 0, 0].forEach((token) => first.acceptToken(token));
  const fork = first.fork();
  first.rollback(3);
  schema.type = "null";
  letters[0].fill(0);

  const state = () => [allowed(first), allowed(fork), fork.steering(), grammar.toBytes()];
  const before = state();
  return { objects: [vocabulary, grammar, first, fork], check: () => assert.deepEqual(state(), before) };
}

function nested(open, inside, close, depth) {
  return open.repeat(depth) + inside + close.repeat(depth);
}

const DEEP = {
  schema: (depth) => Grammar.jsonSchema(nested('{"items":', "{}", "}", depth)),
  negations: (depth) => Grammar.jsonSchema(nested('{"not":', "{}", "}", depth)),
  constant: (depth) => Grammar.jsonSchema(`{"const":${nested("[", "", "]", depth)}}`),
  object: (depth) => Grammar.jsonSchema(Array.from({ length: depth }).reduce((items) => ({ items }), {})),
  regex: (depth) => Grammar.regex(nested("(a", "", ")?", depth)),
  lark: (depth) => Grammar.lark(`start: ${nested('("a" ', "", ")?", depth)}`),
  gbnf: (depth) => Grammar.gbnf(`root ::= ${nested('("a" ', "", ")?", depth)}`),
  tag: (depth) => {
    const leaf = '{"type":"const_string","value":"a"}';
    return Grammar.structuralTag(`{"format":${nested('{"type":"optional","content":', leaf, "}", depth)}}`);
  },
};

for (const [name, compile] of Object.entries(DEEP)) {
  test(`a deep ${name} compiles or is refused by a CompileError`, () => {
    assert.throws(() => compile(100_000), CompileError);
    for (const depth of [90, 240, 490, 990]) {
      try {
        const grammar = compile(depth);
        grammar.lint();
        grammar.describe("full");
        assert.deepEqual(Grammar.fromBytes(grammar.toBytes()).toBytes(), grammar.toBytes());
      } catch (error) {
        if (!(error instanceof CompileError)) throw error;
      }
    }
  });
}

test("a stack that runs out inside the module breaks nothing", () => {
  const { check } = survivors();
  const schema = nested('{"items":', "{}", "}", 20);
  let traps = 0;
  // V8 compiles a function at its first call, which takes more stack than there will be.
  assert.ok(new InternalError(""));
  // On the way back up from the end of the stack, each call has a little more room than the one before.
  const descend = (depth) => {
    try {
      if (descend(depth + 1)) return true;
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
    }
    try {
      return depth % 16 === 0 && !Grammar.jsonSchema(schema).isUnsatisfiable();
    } catch (error) {
      if (error instanceof InternalError) traps++;
      return false;
    }
  };
  assert.ok(descend(0) && traps > 0);
  check();
});

test("a loop that frees nothing does not run out of memory", () => {
  const { check } = survivors();
  // Some gigabytes in all, with no turn of the event loop in which a finalizer could run.
  const large = new Vocabulary(["a", "b", new Uint8Array(2 ** 26)], { eos: 2 });
  const vocabularies = Array.from({ length: 36 }, () => large.withEos(1));
  assert.deepEqual(vocabularies[0].encode("aa"), [0, 0]);
  check();
});

test("a call that needs more memory than there is breaks nothing", () => {
  const { check } = survivors();
  assert.throws(() => Grammar.choice(["a"]).check(new Uint8Array(2 ** 31 - 2 ** 20)), InternalError);
  check();
});

test("an object that was freed still works", () => {
  const { objects, check } = survivors();
  for (const object of [...objects, ...objects, BYTES]) object.free();
  check();
});
