/** The editor of the constraint, and the list of its problems. */

import { json } from "@codemirror/lang-json";
import { StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { Compartment, type Extension } from "@codemirror/state";
import { classHighlighter } from "@lezer/highlight";
import { basicSetup, EditorView } from "codemirror";

import type { Kind } from "../workers/constraints.js";
import type { Problem } from "../workers/engine.js";
import { button, byId, make, prose } from "./dom.js";

/** A language of single tokens: the first pattern that matches gives the style. */
function tokens(styles: Record<string, RegExp>): Extension {
  return StreamLanguage.define({
    token(stream) {
      const style = Object.keys(styles).find((name) => stream.match(styles[name]));
      if (!style) stream.next();
      return style ?? null;
    },
  });
}

const [string, variableName] = [/^"(\\.|[^"\\])*"/, /^[a-z_][\w-]*/];
const LANGUAGES: Partial<Record<Kind, Extension>> = {
  jsonSchema: json(),
  structuralTag: json(),
  composition: json(),
  lark: tokens({ comment: /^(\/\/|#).*/, string, number: /^\/(\\.|[^/\\])+\//, keyword: /^%\w+|^[A-Z]\w*/, variableName }),
  gbnf: tokens({ comment: /^#.*/, string, number: /^\[(\\.|[^\]\\])*\]/, keyword: /^::=/, variableName }),
  regex: tokens({ string: /^\\./, number: /^\[(\\.|[^\]\\])*\]/, keyword: /^[()|?*+]|^\{[\d,]+\}/ }),
};

const LABELS = { error: "Error", warning: "Warning", info: "Lint" };

export class Editor {
  readonly #language = new Compartment();
  readonly #list = byId("problems", HTMLUListElement);
  readonly #view: EditorView;

  constructor(onChange: () => void) {
    this.#view = new EditorView({
      parent: byId("editor", HTMLDivElement),
      extensions: [
        basicSetup,
        lintGutter(),
        syntaxHighlighting(classHighlighter),
        this.#language.of([]),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": "Constraint" }),
        EditorView.updateListener.of((update) => {
          if (update.docChanged) onChange();
        }),
      ],
    });
  }

  get text(): string {
    return this.#view.state.doc.toString();
  }

  load(kind: Kind, text: string): void {
    const changes = { from: 0, to: this.#view.state.doc.length, insert: text };
    this.#view.dispatch({ changes, effects: this.#language.reconfigure(LANGUAGES[kind] ?? []) });
    this.mark([]);
  }

  /** A problem without a place marks the first line. */
  mark(problems: Problem[]): void {
    const { state } = this.#view;
    const diagnostics = problems.map(({ range, severity, reason, help }) => {
      const [from, to] = (range ?? [0, state.doc.line(1).to]).map((offset) => Math.min(offset, state.doc.length));
      return { from, to, severity, message: help ? `${reason}\n${help}` : reason };
    });
    this.#view.dispatch(setDiagnostics(state, diagnostics));
    this.#list.replaceChildren(...problems.map((problem, index) => this.#item(problem, diagnostics[index].from)));
  }

  #item({ severity, kind, place, reason, help }: Problem, offset: number): HTMLLIElement {
    const jump = () => {
      this.#view.dispatch({ selection: { anchor: Math.min(offset, this.#view.state.doc.length) }, scrollIntoView: true });
      this.#view.focus();
    };
    const heading = make("strong", "", [`${LABELS[severity]}: ${kind}`, place].filter(Boolean).join(" · "));
    const advice = help ? [make("span", "muted", ...prose(help))] : [];
    return make("li", "", button(`problem ${severity}`, jump, heading, make("span", "", ...prose(reason)), ...advice));
  }
}
