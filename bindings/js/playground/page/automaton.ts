/** The automaton at one stage of the compiler, drawn. */

import type { Source } from "../workers/constraints.js";
import type { Engine } from "../workers/engine.js";
import type { Drawing, Layout } from "../workers/layout.js";
import { byId, counted, whenAnswered } from "./dom.js";
import type { Remote } from "./remote.js";

type Stage = Parameters<Engine["dot"]>[1];

export class Automaton {
  readonly #stage: Stage;
  readonly #engine: Remote<Engine>;
  readonly #layout: Remote<Layout>;
  readonly #canvas: HTMLDivElement;
  readonly #size: HTMLElement;
  readonly #rule: HTMLSelectElement;

  constructor(id: string, stage: Stage, engine: Remote<Engine>, layout: Remote<Layout>) {
    [this.#stage, this.#engine, this.#layout] = [stage, engine, layout];
    this.#canvas = byId(id, HTMLDivElement);
    this.#size = byId(`${id}-size`, HTMLElement);
    this.#rule = byId(`${id}-rule`, HTMLSelectElement);
  }

  /** Without a source, the constraint has an error. */
  show(source: Source | undefined): void {
    this.#canvas.classList.add("stale");
    this.#rule.disabled = true;
    if (!source) return;
    whenAnswered(this.#engine.ask(this.#stage, "dot", source, this.#stage), this.#size, (dot) => {
      const draw = (rule: number | null) => {
        whenAnswered(this.#layout.ask(this.#stage, "draw", dot, rule), this.#size, (drawing) => {
          this.#draw(drawing, rule === null);
        });
      };
      this.#rule.onchange = () => {
        draw(this.#rule.value === "" ? null : Number(this.#rule.value));
      };
      draw(null);
    });
  }

  #draw({ svg, rules, rule, totals, omitted }: Drawing, isDefault: boolean): void {
    if (isDefault) {
      const options = rules.map((heading, index) => new Option(heading, String(index), false, index === rule));
      this.#rule.replaceChildren(...(rule === null ? [new Option("All rules", "")] : []), ...options);
    }
    const sizes = [counted(totals.rules, "rule"), counted(totals.states, "state"), counted(totals.edges, "edge")];
    this.#size.textContent = sizes.join(", ") + (omitted ? ` (${counted(omitted, "edge")} of this rule not drawn)` : "");
    // Graphviz escapes labels, and the listing sets no other attribute from a source.
    this.#canvas.replaceChildren(new DOMParser().parseFromString(svg, "image/svg+xml").documentElement);
    this.#canvas.classList.remove("stale");
    this.#rule.disabled = false;
  }
}
