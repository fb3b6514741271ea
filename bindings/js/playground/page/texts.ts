/** Samples, and the check of a text. */

import type { Source } from "../workers/constraints.js";
import type { Engine } from "../workers/engine.js";
import { button, byId, make, prose, visible, whenAnswered } from "./dom.js";
import type { Remote } from "./remote.js";

/** The characters that are shown on each side of a failure. */
const CONTEXT = 40;
const LONGEST_SAMPLE = 300;

export class Texts {
  readonly input = byId("text", HTMLTextAreaElement);
  readonly #samples = byId("samples", HTMLDivElement);
  readonly #verdict = byId("verdict", HTMLDivElement);
  readonly #engine: Remote<Engine>;
  #source: Source | undefined;
  #seed = 0;

  constructor(engine: Remote<Engine>) {
    this.#engine = engine;
    this.input.oninput = () => {
      this.#check();
    };
    byId("more-samples", HTMLButtonElement).onclick = () => {
      this.#seed++;
      this.#sample();
    };
  }

  /** Without a source, the constraint has an error. */
  show(source: Source | undefined): void {
    this.#source = source;
    this.#check();
    this.#sample();
  }

  #sample(): void {
    if (!this.#source) {
      this.#samples.replaceChildren();
      return;
    }
    whenAnswered(this.#engine.ask("samples", "samples", this.#source, this.#seed), this.#samples, (samples) => {
      this.#samples.replaceChildren(...samples.map((sample) => this.#sampleButton(sample)));
    });
  }

  #sampleButton(sample: string): HTMLButtonElement {
    const use = () => {
      this.input.value = sample;
      this.#check();
    };
    const shown = sample.length > LONGEST_SAMPLE ? `${sample.slice(0, LONGEST_SAMPLE)}…` : sample;
    return button("sample", use, sample.trim() ? shown : make("em", "muted", visible(shown) || "the empty text"));
  }

  #check(): void {
    if (!this.#source) {
      this.#verdict.replaceChildren();
      return;
    }
    const text = this.input.value.toWellFormed();
    whenAnswered(this.#engine.ask("check", "check", this.#source, text), this.#verdict, (failure) => {
      if (!failure) {
        this.#verdict.replaceChildren(make("p", "good", "Valid: the masks would let a model write this."));
        return;
      }
      const { offset, place, expected } = failure;
      const [culprit = "", ...after] = text.slice(offset, offset + CONTEXT);
      const before = text.slice(Math.max(0, offset - CONTEXT), offset);
      const options = expected.flatMap((option, index) => [index ? ", " : "", ...prose(option)]);
      this.#verdict.replaceChildren(
        make("p", "bad", `Fails at ${place}.`),
        make("pre", "excerpt", before, make("mark", "", visible(culprit) || " "), after.join("")),
        make("p", "", ...(expected.length > 0 ? ["Expected ", ...options] : ["No text satisfies the constraint."])),
      );
    });
  }
}
