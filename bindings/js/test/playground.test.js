// The built playground, in Chromium.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";

import { Grammar } from "maskwright";

import { browse, PACKAGE } from "./support.js";

const { browser, url, close } = await browse(join(PACKAGE, "playground/site"));
after(close);

/** Opens the page, and fails the test if the page throws or asks another host for anything. */
async function open(context, { address = url, ...options } = {}) {
  const page = await browser.newPage(options);
  page.setDefaultTimeout(120_000);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => request.url().includes(url) || faults.push(request.url()));
  context.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(address);
  await shows(page, "#status", /^Compiled/);
  return page;
}

function shows(page, selector, text) {
  return page.locator(selector, { hasText: text }).first().waitFor();
}

function settled(page) {
  return page.locator("#status .good").waitFor().then(() => page.locator("body:not(:has(.stale))").waitFor());
}

async function write(page, kind, text) {
  await page.getByLabel("Kind").selectOption(kind);
  await page.getByRole("textbox", { name: "Constraint" }).fill(text);
}

function press(page, name) {
  return page.getByRole("button", { name, exact: true }).click();
}

async function output(page) {
  const tokens = await page.locator("#output .token:not(.special)").allTextContents();
  return tokens.join("").replaceAll("␣", " ").replaceAll("↵", "\n");
}

test("the example of each kind compiles, is sampled, checked, stepped through and drawn", async (context) => {
  const page = await open(context);
  const kinds = await page.locator("#kind option").allTextContents();
  assert.equal(kinds.length, 9);
  for (const label of kinds) {
    await page.getByLabel("Kind").selectOption({ label });
    await settled(page);
    await shows(page, "#verdict", /^Valid/);
    assert.equal(await page.locator(".sample").count(), 4, label);
    for (const stage of ["#before", "#after"]) assert.ok((await page.locator(`${stage} svg .edge`).count()) > 0, label);
    await press(page, "Finish");
    await shows(page, "#step-status", "Finished");
    assert.equal(await output(page), await page.getByLabel("Text to check").inputValue());
  }
});

test("errors, warnings and lints are marked where they are", async (context) => {
  const page = await open(context);
  await write(page, "jsonSchema", '{"title": "😀😀", "type": "text"}');
  await shows(page, ".cm-lintRange-error", /^"text"$/);
  assert.ok(await page.getByRole("button", { name: "Download" }).isDisabled());
  await write(page, "jsonSchema", '{"type": "integer", "minimum": 2, "maximum": 1}');
  await page.locator(".cm-lintRange-warning").first().waitFor();
  await write(page, "lark", 'start: "a" WORD\nWORD: /[a-z]+/');
  await page.locator(".cm-line:nth-child(2) .cm-lintRange-info").first().waitFor();
  await shows(page, "#problems", "Lint: unbounded · line 2");
  await page.getByLabel("Options").fill('{"parser": "lr"}');
  await shows(page, "#problems", /parser.*lalr/);
});

test("a check says what was expected, and a sample is valid", async (context) => {
  const page = await open(context);
  await page.getByLabel("Text to check").fill('{"name": "😀", "rarity": "epic"}');
  await shows(page, "#verdict", /column 26.*Expected common", legendary", rare"/);
  assert.equal(await page.locator("#verdict mark").textContent(), "e");
  await page.locator(".sample").first().click();
  await shows(page, "#verdict", /^Valid/);
});

test("a step shows its tokens, forced text and time, and a limit closes the output", async (context) => {
  const page = await open(context);
  await shows(page, "#allowed-count", /^\d of 49,152$/);
  await shows(page, "#mask-time", /\d (µs|ms)$/);
  await page.locator("#forced button", { hasText: '{"name' }).click();
  await shows(page, "#output", "name");
  await page.getByLabel("Token limit").fill("2");
  await shows(page, "#step-status", /shortest valid output takes \d+ tokens/);
  await press(page, "Try a tight one");
  await shows(page, "#step-status", "Finished");
  await shows(page, "#limit-effect", /It has (shortened|decided)/);
  const limit = Number(await page.getByLabel("Token limit").inputValue());
  assert.ok((await page.locator("#output .token:not(.special)").count()) <= limit);
  assert.equal(await page.locator("#output .forced").first().textContent(), '{"');
  assert.ok((await page.locator("#output .steered").count()) > 0);
  assert.deepEqual(Object.keys(JSON.parse(await output(page))), ["name", "rarity", "level"]);
});

test("a link holds the state, a download the grammar, and users' text stays text", async (context) => {
  const hostile = '<img src=x onerror="document.title=1">&lt;\\N"]';
  const page = await open(context);
  await write(page, "choice", hostile);
  await page.getByLabel("Text to check").fill(`${hostile}<b>`);
  await settled(page);
  await press(page, "Next token");
  await shows(page, "#step-status", "1 token ");
  await press(page, "Share link");
  await page.waitForURL(/#./);

  const opened = await open(context, { address: page.url() });
  await settled(opened);
  await shows(opened, "#step-status", "1 token ");
  assert.equal(await opened.locator(".sample").first().textContent(), hostile);
  assert.ok((await opened.locator("#verdict .excerpt").textContent()).endsWith(`${hostile.slice(-9)}<b>`));
  assert.equal((await opened.locator("#after .edge text").textContent()).trim(), `'${hostile.replaceAll(" ", "␣")}'`);
  assert.equal(await opened.locator("main img, main b").count(), 0);

  const [download] = await Promise.all([opened.waitForEvent("download"), press(opened, "Download compiled file")]);
  assert.deepEqual(Grammar.load(await download.path()).toBytes(), Grammar.choice([hostile]).toBytes());

  await opened.goto(`${url}#damaged`);
  await shows(opened, "#notice", "damaged");
});

test("a compile that never ends holds up neither the page nor the next", async (context) => {
  const page = await open(context);
  await settled(page);
  const engine = page.workers().find((worker) => worker.url().endsWith("engine.js"));
  await engine.evaluate(() => {
    self.onmessage = () => {
      console.log("stalled");
      for (;;);
    };
  });
  await Promise.all([page.waitForEvent("console"), page.getByRole("textbox", { name: "Constraint" }).fill("true")]);
  await page.getByLabel("Text to check").pressSequentially("typing goes on");
  assert.equal(await page.locator("#status").textContent(), "Compiling…");
  await page.getByLabel("Kind").selectOption("choice");
  await settled(page);
});

test("it works by keyboard alone, at a phone's width", async (context) => {
  const page = await open(context, { viewport: { width: 340, height: 700 } });
  await settled(page);
  const tabTo = async (selector) => {
    for (let presses = 0; (await page.locator(`${selector}:focus`).count()) === 0; presses++) {
      assert.ok(presses < 60, `Tab does not reach ${selector}`);
      await page.keyboard.press("Tab");
    }
  };
  await tabTo("#next");
  for (let presses = 0; presses < 3; presses++) await page.keyboard.press("Enter");
  await shows(page, "#step-status", "3 tokens");
  await tabTo("#allowed button");
  for (const tokens of ["4 tokens", "5 tokens"]) {
    await page.keyboard.press("Enter");
    await shows(page, "#step-status", tokens);
  }
  await tabTo("#after");
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
});
