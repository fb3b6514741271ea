/** Stepping through an output. */

import type { Source } from "../workers/constraints.js";
import type { Engine, Move } from "../workers/engine.js";
import type { MaskFacts, ShownToken, Step, Tokens } from "../workers/stepper.js";
import { button, byId, counted, duration, make, number, visible, whenAnswered } from "./dom.js";
import type { Remote } from "./remote.js";

const STEERING = {
  none: "",
  shortened: "It has shortened the output, and left every choice to the model.",
  decided: "It has decided a choice in place of the model.",
};

export class Steps {
  readonly limit = byId("limit", HTMLInputElement);
  /** The output. While the constraint has an error, it is kept for when that is mended. */
  tokens: number[] = [];
  readonly #filter = byId("filter", HTMLInputElement);
  readonly #status = byId("step-status", HTMLParagraphElement);
  readonly #view = byId("step", HTMLDivElement);
  readonly #next = byId("next", HTMLButtonElement);
  readonly #engine: Remote<Engine>;
  #source: Source | undefined;
  /** Each move starts from the output that the one before it left, however fast the keys are pressed. */
  #moves: Promise<unknown> = Promise.resolve();

  /** `guide` holds the text that the next tokens follow. */
  constructor(engine: Remote<Engine>, guide: HTMLTextAreaElement) {
    this.#engine = engine;
    const advance = (isToEnd: boolean) => () => ({ advance: { text: guide.value.toWellFormed(), isToEnd } });
    this.#next.onclick = this.#mover(advance(false));
    byId("finish", HTMLButtonElement).onclick = this.#mover(advance(true));
    byId("back", HTMLButtonElement).onclick = this.#mover(() => ({ tokens: this.tokens.slice(0, -1) }));
    byId("restart", HTMLButtonElement).onclick = this.#mover(() => ({ tokens: [] }));
    byId("tighten", HTMLButtonElement).onclick = () => {
      if (!this.#source) return;
      whenAnswered(engine.ask("limit", "tightLimit", this.#source, guide.value.toWellFormed()), this.#status, (limit) => {
        this.limit.value = String(limit);
        this.#mover(() => ({ tokens: [], ...advance(true)() }))();
      });
    };
    this.limit.oninput = this.#filter.oninput = this.#mover(() => ({}));
  }

  /** Without a source, the constraint has an error. */
  show(source: Source | undefined): void {
    this.#source = source;
    this.#mover(() => ({}))();
  }

  #mover(change: () => Partial<Move>): () => void {
    return () => {
      const moved = this.#moves.then(() => this.#move(change()));
      whenAnswered(moved, this.#status, () => undefined);
      this.#moves = moved.catch(() => undefined);
    };
  }

  async #move(change: Partial<Move>): Promise<void> {
    this.#view.classList.add("stale");
    if (!this.#source) {
      this.#status.replaceChildren();
      return;
    }
    const maxTokens = this.limit.value === "" ? undefined : Number(this.limit.value);
    const move = { tokens: this.tokens, maxTokens, filter: this.#filter.value, ...change };
    const step = await this.#engine.ask("step", "step", this.#source, move);
    this.tokens = step.output.map(({ id }) => id);
    this.#draw(step, maxTokens);
  }

  #draw(step: Step, maxTokens: number | undefined): void {
    const { output, allowed, removed, forced } = step;
    const hadFocus = this.#view.contains(document.activeElement) && document.activeElement !== this.#filter;
    const fill = (id: string, ...children: (Node | string)[]) => {
      byId(id, HTMLElement).replaceChildren(...children);
    };
    const taker = (tokens: ShownToken[]) => this.#mover(() => ({ tokens: [...this.tokens, ...tokens.map((it) => it.id)] }));

    const state = step.isFinished ? "Finished" : step.isComplete ? "Complete, so it may end here" : "Not complete yet";
    this.#status.replaceChildren(`${counted(output.length, "token")} so far. ${state}.`);
    fill("output", ...output.map(written), ...(step.isFinished ? [] : [make("li", "caret")]));
    fill("allowed-count", number(allowed.count), make("small", "", ` of ${number(step.vocabularySize)}`));
    fill("mask-time", duration(step.milliseconds));
    const forcedText = visible(forced.map(({ text }) => text).join(""));
    fill("forced", forced.length > 0 ? button("token forced", taker(forced), forcedText) : make("small", "", "none"));
    const choices = allowed.shown.map((token) => Object.assign(chip("button", token), { onclick: taker([token]) }));
    fill("allowed", ...choices, ...more(allowed));

    const effect = `The limit takes ${removed.count > 0 ? counted(removed.count, "token") : "nothing"} out of this mask.`;
    const unlimited = "With a token limit, the masks close the output in time.";
    fill("limit-effect", maxTokens === undefined ? unlimited : `${effect} ${STEERING[step.steering]}`);
    fill("removed", ...removed.shown.map((token) => chip("del", token)), ...more(removed));
    this.#view.classList.remove("stale");
    // The button that was pressed is gone.
    if (hadFocus) (choices.at(0) ?? this.#next).focus();
  }
}

function chip<Tag extends "span" | "button" | "del">(tag: Tag, { id, text, isSpecial }: ShownToken) {
  return Object.assign(make(tag, isSpecial ? "token special" : "token", visible(text)), { title: `Token ${String(id)}` });
}

function written(token: ShownToken & MaskFacts): HTMLLIElement {
  const shown = chip("span", token);
  if (token.isSteered || token.isForced) shown.classList.add(token.isSteered ? "steered" : "forced");
  return make("li", "", shown, make("small", "", number(token.allowedCount)), make("small", "", duration(token.milliseconds)));
}

function more({ shown, matching }: Tokens): HTMLElement[] {
  return matching > shown.length ? [make("small", "muted", `and ${number(matching - shown.length)} more`)] : [];
}
