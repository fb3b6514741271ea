/** The playground: it compiles what the editor holds, and hands the result to each panel. */

import type { Kind, Source } from "../workers/constraints.js";
import type { Engine } from "../workers/engine.js";
import type { Layout } from "../workers/layout.js";
import { Automaton } from "./automaton.js";
import { byId, counted, duration, make, whenAnswered } from "./dom.js";
import { Editor } from "./editor.js";
import { EXAMPLES } from "./examples.js";
import { fragmentOf, type State, stateOf } from "./link.js";
import { Remote } from "./remote.js";
import { Steps } from "./steps.js";
import { Texts } from "./texts.js";

const TYPING_PAUSE_MS = 150;

const kind = byId("kind", HTMLSelectElement);
const options = byId("options", HTMLInputElement);
const status = byId("status", HTMLParagraphElement);
const notice = byId("notice", HTMLParagraphElement);
const download = byId("download", HTMLButtonElement);

const engine = new Remote<Engine>(new URL("engine.js", import.meta.url));
const layout = new Remote<Layout>(new URL("layout.js", import.meta.url));
const editor = new Editor(compileSoon);
const texts = new Texts(engine);
const steps = new Steps(engine, texts.input);
const panels = [
  steps,
  texts,
  new Automaton("before", "unoptimized-dot", engine, layout),
  new Automaton("after", "dot", engine, layout),
];

/** What was typed under each kind, so that a look at another loses nothing. */
const drafts = new Map<string, State>();
let shownKind: Kind = EXAMPLES[0].kind;
let timer: number | undefined;

function source(): Source {
  return { kind: shownKind, text: editor.text.toWellFormed(), options: options.value };
}

function state(): State {
  return { ...source(), output: texts.input.value, maxTokens: steps.limit.value, tokens: steps.tokens };
}

function exampleOf(name: string) {
  return EXAMPLES.find((example) => example.kind === name) ?? EXAMPLES[0];
}

function load(loaded: Omit<State, "maxTokens" | "tokens"> & Partial<State>): void {
  kind.value = shownKind = loaded.kind;
  byId("hint", HTMLParagraphElement).textContent = exampleOf(loaded.kind).hint;
  options.value = loaded.options;
  texts.input.value = loaded.output;
  steps.limit.value = loaded.maxTokens ?? "";
  steps.tokens = loaded.tokens ?? [];
  for (const panel of panels) panel.show(undefined);
  editor.load(loaded.kind, loaded.text);
  compileSoon();
}

function compileSoon(): void {
  engine.drop();
  layout.drop();
  download.disabled = true;
  status.textContent = "Compiling…";
  clearTimeout(timer);
  timer = setTimeout(compile, TYPING_PAUSE_MS);
}

function compile(): void {
  const compiled = source();
  whenAnswered(engine.ask("compile", "compile", compiled), status, ({ problems, result }) => {
    editor.mark(problems);
    status.replaceChildren(
      result
        ? make("span", "good", `Compiled in ${duration(result.milliseconds)} to ${counted(result.fileBytes, "byte")}.`)
        : make("span", "bad", "It does not compile."),
    );
    download.disabled = !result;
    for (const panel of panels) panel.show(result && compiled);
  });
}

async function share(): Promise<void> {
  history.replaceState(null, "", `#${await fragmentOf(state())}`);
  notice.textContent = "The address of this page now holds its state.";
  try {
    await navigator.clipboard.writeText(location.href);
    notice.textContent = "Link copied.";
  } catch {
    // The browser may refuse, and the address is still there to copy.
  }
}

async function openLink(): Promise<void> {
  try {
    load(location.hash.length > 1 ? await stateOf(location.hash.slice(1)) : EXAMPLES[0]);
  } catch {
    notice.textContent = "This link is damaged, so here is an example.";
    load(EXAMPLES[0]);
  }
}

kind.append(...EXAMPLES.map((example) => new Option(example.title, example.kind)));
kind.onchange = () => {
  drafts.set(shownKind, state());
  load(drafts.get(kind.value) ?? exampleOf(kind.value));
};
byId("example", HTMLButtonElement).onclick = () => {
  load(exampleOf(shownKind));
};
options.oninput = compileSoon;
byId("share", HTMLButtonElement).onclick = share;
download.onclick = () => {
  whenAnswered(engine.ask("file", "file", source()), notice, (bytes) => {
    const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
    Object.assign(make("a", ""), { href, download: "grammar.mwg" }).click();
    URL.revokeObjectURL(href);
  });
};
window.onhashchange = openLink;
await openLink();
