// The packed file, installed outside the checkout.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { gzipSync } from "node:zlib";

import { browse, PACKAGE, ROOT } from "./support.js";

const PROGRAM = `
import { Grammar, Matcher, Vocabulary } from "maskwright";

const tokens = ["1", "x", "<end>"].map((text) => new TextEncoder().encode(text));
const grammar = Grammar.jsonSchema({ const: 1 }, { keyOrder: "any" });
const bitmask = new Uint32Array(1);
new Matcher(grammar, new Vocabulary(tokens, { eos: [2] }), { maxTokens: 9 }).fillBitmask(bitmask);
console.log(String(bitmask[0]));
`;

const folder = mkdtempSync(join(tmpdir(), "maskwright-"));
const run = (program, ...parameters) => execFileSync(program, parameters, { cwd: folder, encoding: "utf8" });

before(() => {
  run("npm", "pack", "--silent", PACKAGE);
  const [packed] = readdirSync(folder);
  writeFileSync(join(folder, "package.json"), '{"type": "module"}');
  run("npm", "install", "--offline", "--silent", `./${packed}`);
  writeFileSync(join(folder, "program.js"), PROGRAM);
});
after(() => rmSync(folder, { recursive: true }));

test("it has the version of the crates, no dependency, and a wasm file of at most 1 MB", () => {
  const { version } = JSON.parse(readFileSync(join(PACKAGE, "package.json")));
  assert.ok(readFileSync(join(ROOT, "Cargo.toml"), "utf8").includes(`\nversion = "${version}"`));
  assert.deepEqual(readdirSync(join(folder, "node_modules")).filter((name) => name[0] !== "."), ["maskwright"]);
  const size = gzipSync(readFileSync(join(folder, "node_modules/maskwright/wasm/maskwright_bg.wasm"))).length;
  assert.ok(size <= 1_000_000, `${size} bytes`);
});

test("it runs in Node", () => {
  assert.equal(run(process.execPath, "program.js"), "1\n");
});

test("its types stand alone", () => {
  writeFileSync(join(folder, "typed.ts"), `${PROGRAM}// @ts-expect-error\nGrammar.jsonSchema({}, { keyOrder: "some" });`);
  const flags = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2022"];
  assert.equal(run(join(PACKAGE, "node_modules/.bin/tsc"), ...flags, "typed.ts"), "");
});

test("it runs in a browser, with no bundler", async (context) => {
  const map = '<script type="importmap">{"imports": {"maskwright": "./node_modules/maskwright/dist/index.js"}}</script>';
  writeFileSync(join(folder, "index.html"), `${map}<link rel="icon" href="data:,"><script type="module" src="program.js"></script>`);
  const { browser, url, close } = await browse(folder);
  context.after(close);
  const page = await browser.newPage();
  const [message] = await Promise.all([page.waitForEvent("console"), page.goto(url)]);
  assert.equal(message.text(), "1");
});
