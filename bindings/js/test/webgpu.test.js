// The GPU's batches in Chromium, on its software adapter, against the matcher.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { browse, CASES, PACKAGE } from "./support.js";

const { browser, url, close } = await browse(PACKAGE, ["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader"]);
after(close);
const page = await browser.newPage();
await page.goto(new URL("package.json", url).href);

// What the tests share in the page. One device serves them all, since the kernels take a minute to compile for it.
await page.evaluate(async () => {
  const mw = { ...(await import("/dist/index.js")), ...(await import("/dist/webgpu/index.js")) };
  const device = await (await navigator.gpu.requestAdapter()).requestDevice();
  const faults = [];
  device.addEventListener("uncapturederror", (event) => faults.push(event.error.message));

  let state = 1;
  const random = (bound) => (state = (state * 48271) % 0x7fffffff) % bound;
  const pieces = ["a", "e", "m", "n", "1", " ", "é", "a", "e", "name", '"', '",', '":', "}", "[", "\n"];
  const longer = Array.from({ length: 900 }, () => Array.from({ length: 2 + random(3) }, () => pieces[random(16)]).join(""));
  const bytes = Array.from({ length: 256 }, (_, byte) => Uint8Array.of(byte));
  const vocabulary = new mw.Vocabulary([...bytes, "<end>", ...new Set(longer)], { eos: [256] });

  const upload = (elements) => {
    const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
    const buffer = device.createBuffer({ size: elements.byteLength, usage });
    device.queue.writeBuffer(buffer, 0, elements);
    return buffer;
  };
  const run = async (record, buffer, Elements = Uint32Array) => {
    const copy = device.createBuffer({ size: buffer.size, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
    const encoder = device.createCommandEncoder();
    record(encoder);
    encoder.copyBufferToBuffer(buffer, 0, copy, 0, buffer.size);
    device.queue.submit([encoder.finish()]);
    await copy.mapAsync(GPUMapMode.READ);
    if (faults.length > 0) throw new Error(faults.splice(0).join("\n"));
    return new Elements(copy.getMappedRange());
  };
  const batch = await mw.GpuBatch.create(device, vocabulary, 16);
  const masks = async () => {
    const bitmask = upload(new Uint32Array(batch.rows * vocabulary.bitmaskWords).fill(0xaaaaaaaa));
    return run((encoder) => batch.encodeBitmask(encoder, bitmask), bitmask);
  };
  const allowedIn = (words, row) =>
    Array.from({ length: vocabulary.size }, (_, token) => token).filter(
      (token) => (words[row * vocabulary.bitmaskWords + (token >> 5)] >>> (token & 31)) & 1,
    );
  const advance = (tokens) => {
    const buffer = upload(Uint32Array.from({ length: batch.rows }, (_, row) => tokens[row] ?? mw.NO_TOKEN));
    const encoder = device.createCommandEncoder();
    batch.encodeAdvance(encoder, buffer);
    device.queue.submit([encoder.finish()]);
    return batch.readStatuses();
  };
  const thrown = async (action) => {
    try {
      await action();
    } catch (error) {
      return `${error.name}${error.kind ? ` ${error.kind}` : ""}: ${error.message}`;
    }
  };
  globalThis.shared = { mw, device, vocabulary, batch, random, upload, run, masks, allowedIn, advance, thrown };
});

test("masks and statuses equal the matcher's at every step", async () => {
  const keys = { type: "object", properties: { name: { type: "string", minLength: 2, maxLength: 9 } } };
  const fromCases = CASES.filter(({ kind, accept }) => ["schema", "lark", "regex"].includes(kind) && accept[0]?.length > 4);
  const runs = [
    { kind: "schema", source: keys, text: '{"name": "a mane", "nam": [1], "é": "e"}' },
    { kind: "schema", source: { type: "string" }, text: '"a name, a name and a name"', maxTokens: 6 },
    { kind: "schema", source: { type: "integer" }, text: "23456", maxTokens: 3 },
    ...fromCases.filter((_, index) => index % 3 === 0).map((it) => ({ ...it, text: it.accept[0].slice(0, 24) })),
  ].slice(0, 16);
  assert.equal(runs.length, 16);

  const steps = await page.evaluate(async (runs) => {
    const { mw, vocabulary, batch, masks, allowedIn, advance } = globalThis.shared;
    const rows = runs.map(({ kind, source, options, text, maxTokens }, row) => {
      const grammar = kind === "schema" ? mw.Grammar.jsonSchema(source) : mw.Grammar[kind](source, options);
      batch.setRow(row, grammar, { maxTokens });
      return { matcher: new mw.Matcher(grammar, vocabulary, { maxTokens }), tokens: [...vocabulary.encode(text), 256] };
    });
    const steps = [];
    for (let step = 0; rows.some(({ tokens }) => step < tokens.length); step++) {
      const found = await masks();
      const statuses = await advance(rows.map(({ tokens }) => tokens[step]));
      rows.forEach((it, row) => {
        const { matcher, tokens } = it;
        const bitmask = new Uint32Array(vocabulary.bitmaskWords);
        matcher.fillBitmask(bitmask);
        it.wasRejected = (step < tokens.length && !matcher.acceptToken(tokens[step])) || it.wasRejected === true;
        const [isComplete, isFinished, steering] = [matcher.isComplete(), matcher.isFinished(), matcher.steering()];
        steps.push({
          place: `step ${step} of row ${row}`,
          device: { mask: allowedIn(found, row).join(), ...statuses[row] },
          host: { mask: allowedIn(bitmask, 0).join(), isComplete, isFinished, wasRejected: it.wasRejected, wasNarrowed: false, steering },
        });
      });
    }
    return steps;
  }, runs);
  for (const { place, device, host } of steps) assert.deepEqual(device, host, place);
  assert.deepEqual(new Set(steps.map(({ device }) => device.steering)), new Set(["none", "shortened", "decided"]));
});

test("one submission picks and advances whole outputs, and only its first step allocates", async () => {
  const { made, outputs, best, statuses } = await page.evaluate(async () => {
    const { mw, device, vocabulary, batch, random, upload, run, allowedIn } = globalThis.shared;
    const STEPS = 24;
    const grammar = mw.Grammar.jsonSchema({ type: "array", items: { type: "string", maxLength: 6 }, minItems: 2 });
    for (let row = 0; row < batch.rows; row++) {
      batch.setRow(row, grammar, { maxTokens: STEPS - 1, temperature: row === 0 ? 0 : 1, seed: row });
    }
    const scores = Float32Array.from({ length: vocabulary.size }, () => random(1 << 20) / (1 << 20));
    const logits = upload(Float32Array.from({ length: batch.rows * vocabulary.size }, (_, at) => scores[at % vocabulary.size]));
    const tokens = upload(new Uint32Array(batch.rows * STEPS));
    const made = [];
    const picked = await run((encoder) => {
      for (const name of ["createBuffer", "createBindGroup"]) {
        device[name] = (descriptor) => (made[made.length - 1]++, GPUDevice.prototype[name].call(device, descriptor));
      }
      for (let step = 0; step < STEPS; step++) {
        const column = { buffer: tokens, offset: step, stride: STEPS };
        made.push(0);
        batch.encodePick(encoder, logits, column);
        batch.encodeAdvance(encoder, column);
      }
      delete device.createBuffer;
      delete device.createBindGroup;
    }, tokens);

    const matcher = new mw.Matcher(grammar, vocabulary, { maxTokens: STEPS - 1 });
    const bitmask = new Uint32Array(vocabulary.bitmaskWords);
    for (let step = 0; step < STEPS; step++) {
      matcher.fillBitmask(bitmask);
      matcher.acceptToken(allowedIn(bitmask, 0).reduce((best, token) => (scores[token] > scores[best] ? token : best)));
    }
    const outputs = Array.from({ length: batch.rows }, (_, row) => vocabulary.decode(picked.slice(row * STEPS, (row + 1) * STEPS)));
    const text = (decoded) => (typeof decoded === "string" ? decoded : new TextDecoder().decode(decoded));
    return { made, outputs: outputs.map(text), best: text(vocabulary.decode(matcher.tokens)), statuses: await batch.readStatuses() };
  });
  assert.ok(made[0] > 0);
  assert.deepEqual(made.slice(1), Array(23).fill(0));
  assert.equal(outputs[0], best);
  assert.ok(new Set(outputs).size > 8);
  for (const items of outputs.map((output) => JSON.parse(output))) {
    assert.ok(items.length >= 2 && items.every((item) => typeof item === "string" && [...item].length <= 6));
  }
  assert.ok(statuses.every((status) => status.isFinished && !status.wasRejected));
});

test("masking changes only the refused logits, in each format and wherever the rows lie", async () => {
  const kept = await page.evaluate(async () => {
    const { mw, vocabulary, batch, upload, run } = globalThis.shared;
    const grammar = mw.Grammar.regex("[x-z]");
    for (let row = 0; row < batch.rows; row++) batch.setRow(row, grammar);
    const stride = vocabulary.size + 2;
    const kept = [];
    for (const [format, Elements, infinity] of [["f32", Uint32Array, 0xff800000], ["f16", Uint16Array, 0xfc00], ["bf16", Uint16Array, 0xff80]]) {
      const buffer = upload(new Elements(16 * stride + 200).fill(7));
      const after = await run((encoder) => batch.encodeMask(encoder, { buffer, format, offset: 131, stride }), buffer, Elements);
      const lastRow = Array.from(after.subarray(131 + 15 * stride - 1).slice(0, stride));
      kept.push(lastRow.flatMap((bits, at) => (bits === infinity ? [] : [[at - 1 === vocabulary.size ? "end" : at - 1, bits]])));
    }
    return kept;
  });
  assert.deepEqual(kept, Array(3).fill([-1, 120, 121, 122, "end"].map((at) => [at, 7])));
});

test("restoring undoes a draft in the rows that were not set since", async () => {
  const allowed = await page.evaluate(async () => {
    const { mw, device, batch, masks, allowedIn, advance } = globalThis.shared;
    const submit = (record) => {
      const encoder = device.createCommandEncoder();
      record(encoder);
      device.queue.submit([encoder.finish()]);
    };
    const firstRows = () => masks().then((words) => [0, 1, 2].map((row) => String.fromCharCode(...allowedIn(words, row))));
    [0, 1, 2].forEach((row) => batch.setRow(row, mw.Grammar.regex("wxyz")));
    await advance([119, 119, 119]);
    const snapshot = batch.createSnapshot();
    submit((encoder) => batch.encodeSnapshot(encoder, snapshot));
    await advance([120, 120, 120]);
    batch.setRow(1, mw.Grammar.regex("qr"));
    submit((encoder) => batch.encodeRestore(encoder, snapshot));
    return firstRows();
  });
  assert.deepEqual(allowed, ["x", "q", "x"]);
});

// The last, since it ends the device.
test("what a caller or a device gets wrong is a typed error", async () => {
  const errors = await page.evaluate(async () => {
    const { mw, device, vocabulary, batch, upload, thrown } = globalThis.shared;
    const [encoder, word, small] = [device.createCommandEncoder(), mw.Grammar.choice(["wxyz"]), upload(new Uint32Array(15))];
    const cramped = await mw.GpuBatch.create(device, vocabulary, 1, { arenaWords: 1, stepWords: 1 });
    const mistakes = [
      () => mw.GpuBatch.create({}, vocabulary, 1),
      () => mw.GpuBatch.create(device, vocabulary, 0),
      () => mw.GpuBatch.create(device, vocabulary, 60000),
      () => mw.GpuBatch.create(device, vocabulary, 1, { thread: 1 }),
      () => batch.setRow(16, word),
      () => batch.setRow(0, word, { temperature: -1 }),
      () => batch.setRow(0, word, { maxTokens: 2 }),
      () => cramped.setRow(0, word),
      () => batch.encodeAdvance(encoder, small),
      () => batch.encodeAdvance(encoder, new Uint32Array(16)),
      () => batch.encodeMask(encoder, { buffer: small, format: "f64" }),
    ];
    const errors = await Promise.all(mistakes.map(thrown));
    device.destroy();
    await device.lost;
    const late = [() => batch.setRow(0, null), () => batch.readStatuses(), () => mw.GpuBatch.create(device, vocabulary, 1)];
    return [...errors, ...(await Promise.all(late.map(thrown)))];
  });
  const expected = [
    /^TypeError: a GpuBatch takes/,
    /^RangeError: .*at least one row/,
    /^GpuError pastLimit: the bytes of the states/,
    /^TypeError: there is no option `thread`/,
    /^RangeError: there is no row 16/,
    /^RangeError: the temperature/,
    /^TokenLimitError/,
    /^GpuError stateTooSmall: .*`arenaWords` of \d+/,
    /^RangeError: the buffer of tokens has 60 bytes/,
    /^TypeError/,
    /^RangeError: the format/,
    ...Array(3).fill(/^GpuError deviceLost/),
  ];
  assert.equal(errors.length, expected.length);
  errors.forEach((error, index) => assert.match(error, expected[index]));
});
