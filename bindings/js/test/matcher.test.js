import assert from "node:assert/strict";
import { test } from "node:test";

import { allocateBitmask, applyBitmask, Grammar, Matcher, TokenLimitError, Vocabulary, VocabularyError } from "maskwright";

import { allowed, BYTES, END } from "./support.js";

const vocabulary = new Vocabulary(["att", "ack", "flee", "<end>"], { eos: [3] });
const action = Grammar.choice(["attack", "flee"]);

test("a matcher masks, accepts, forks and rolls back", () => {
  const matcher = new Matcher(action, vocabulary);
  assert.deepEqual(allowed(matcher), [0, 2]);
  assert.deepEqual([matcher.allowsToken(1), matcher.acceptToken(1), matcher.acceptToken(0n)], [false, false, true]);
  assert.deepEqual(matcher.forcedTokens(), [1]);
  const fork = matcher.fork();
  assert.equal(matcher.validateTokens([1, 3, 0]), 2);
  assert.ok(matcher.acceptToken(1) && matcher.isComplete() && !matcher.isFinished());
  assert.ok(matcher.acceptToken(3) && matcher.isFinished());
  assert.deepEqual([matcher.tokens, fork.tokens, allowed(fork)], [[0, 1, 3], [0], [1]]);
  assert.throws(() => matcher.rollback(4), RangeError);
  matcher.rollback(2);
  assert.deepEqual([matcher.tokens, allowed(matcher)], [[0], [1]]);
  matcher.reset();
  assert.deepEqual([matcher.tokens, allowed(matcher)], [[], [0, 2]]);
});

test("a number that is no token is not allowed, though its low bits are", () => {
  const matcher = new Matcher(action, vocabulary);
  for (const token of [-1, 0.5, NaN, 2 ** 32, 2n ** 32n, 4]) assert.equal(matcher.acceptToken(token), false);
  for (const token of ["0", null, undefined]) assert.throws(() => matcher.acceptToken(token), TypeError);
});

test("a bitmask has rows, and its shape is checked", () => {
  const [matcher, bitmask] = [new Matcher(action, vocabulary), allocateBitmask(4, vocabulary)];
  matcher.fillBitmask(new Int32Array(bitmask.buffer), 1);
  assert.deepEqual([...bitmask], [2 ** 32 - 1, 0b101, 2 ** 32 - 1, 2 ** 32 - 1]);
  assert.equal(matcher.fillDraftBitmasks([0, 2], bitmask, 1), 1);
  assert.deepEqual([...bitmask.subarray(1)], [0b101, 0b10, 0]);
  assert.throws(() => matcher.fillBitmask(bitmask, 4), RangeError);
  assert.throws(() => matcher.fillDraftBitmasks([0], bitmask, 3), RangeError);
  assert.throws(() => new Matcher(action, BYTES).fillBitmask(new Uint32Array(10)), RangeError);
  for (const wrong of [[0], new Uint8Array(4), new Float32Array(1)]) {
    assert.throws(() => matcher.fillBitmask(wrong), TypeError);
  }
});

test("a bitmask is applied to logits, which may be wider", () => {
  const logits = new Float32Array(70);
  applyBitmask(logits, Uint32Array.of(0x80000001, 0b10));
  assert.deepEqual([...logits.keys()].filter((token) => logits[token] === 0), [0, 31, 33]);
  assert.throws(() => applyBitmask(logits, new Uint32Array(4)), RangeError);
  assert.throws(() => applyBitmask(new Uint16Array(32), new Uint32Array(1)), TypeError);
});

test("a limit on tokens closes the output in time", () => {
  const string = Grammar.jsonSchema({ type: "string" });
  const matcher = new Matcher(string, BYTES, { maxTokens: 5 });
  while (!matcher.isFinished()) {
    const tokens = allowed(matcher);
    matcher.acceptToken([0x61, 0x22, END].find((token) => tokens.includes(token)));
  }
  assert.match(Buffer.from(BYTES.decode(matcher.tokens)).toString(), /^"a{2,3}"$/);
  assert.deepEqual([matcher.steering(), matcher.wasSteered(), matcher.wasNarrowed()], ["shortened", true, false]);
  const refusal = (error) => error instanceof TokenLimitError && error.needed >= 2;
  assert.throws(() => new Matcher(string, BYTES, { maxTokens: 1 }), refusal);
  assert.throws(() => new Matcher(string, BYTES, { maxTokens: -1 }), RangeError);
  assert.throws(() => new Matcher(string, BYTES, { max_tokens: 5 }), TypeError);
  assert.ok(allowed(new Matcher(string, BYTES, { maxTokens: 2 ** 32 - 1 })).includes(0x22));
});

test("a vocabulary spells, and says what it cannot", () => {
  assert.deepEqual([vocabulary.size, vocabulary.bitmaskWords, vocabulary.eos], [4, 1, [3]]);
  assert.deepEqual([vocabulary.isSpecial(3), vocabulary.isSpecial(0)], [true, false]);
  assert.deepEqual(BYTES.encode("é"), [0xc3, 0xa9]);
  assert.deepEqual(vocabulary.withEos(2).eos, [3, 2]);
  assert.throws(() => vocabulary.token(4), RangeError);
  assert.throws(() => vocabulary.encode("z"), VocabularyError);
  assert.throws(() => new Matcher(Grammar.choice(["z"]), vocabulary), VocabularyError);
  for (const options of [undefined, { eos: [1] }, { eos: 0, size: 2 ** 32 - 1 }]) {
    assert.throws(() => new Vocabulary(["a"], options), VocabularyError);
  }
  assert.throws(() => new Vocabulary([[97]], { eos: 0 }), TypeError);
  assert.throws(() => Vocabulary.fromTokenizerJson("{}", { eos: 0 }), VocabularyError);

  const pieces = new Vocabulary([" yes", "yes", "</s>"], { eos: 2, dropsLeadingSpace: true, size: 40 });
  const yes = Grammar.choice(["yes"]);
  assert.deepEqual([allowed(new Matcher(yes, pieces)), allowed(new Matcher(yes, pieces.continuing()))], [[0, 1], [1]]);
});
