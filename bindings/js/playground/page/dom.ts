/** Building the page. Strings only ever become text nodes. */

import { Superseded } from "./remote.js";

export function byId<Type extends HTMLElement>(id: string, type: new () => Type): Type {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new TypeError(`the page has no ${type.name} #${id}`);
  return element;
}

export function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

export function button(className: string, onclick: () => void, ...children: (Node | string)[]): HTMLButtonElement {
  return Object.assign(make("button", className, ...children), { onclick });
}

/** A message of maskwright's, with what stands between backticks set as code. */
export function prose(message: string): (Node | string)[] {
  return message.split(/`(.+?)`(?!`)/s).map((piece, index) => (index % 2 ? make("code", "", piece) : piece));
}

/** Hands the answer to `show`, or else puts the error into `place`. */
export function whenAnswered<Value>(answer: Promise<Value>, place: HTMLElement, show: (value: Value) => void): void {
  answer.then(show, (error: unknown) => {
    if (!(error instanceof Superseded)) place.replaceChildren(make("span", "bad", ...prose((error as Error).message)));
  });
}

/** Makes white space visible. */
export function visible(text: string): string {
  return text.replaceAll(" ", "␣").replaceAll("\n", "↵").replaceAll("\t", "⇥").replaceAll("\r", "␍");
}

export function number(value: number): string {
  return value.toLocaleString("en");
}

export function counted(count: number, noun: string): string {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Browsers blur their clocks, and less so for a page that is isolated. */
export function duration(milliseconds: number): string {
  const tick = crossOriginIsolated ? 0.005 : 0.1;
  if (milliseconds < tick / 2) return `<${number(tick * 1000)} µs`;
  return milliseconds < 1 ? `${number(Math.round(milliseconds * 1000))} µs` : `${milliseconds.toFixed(1)} ms`;
}
