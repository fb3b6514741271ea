/** Calls the functions of a worker. */

import type { Answer, Question } from "../workers/serve.js";

/** The caller has no more use for an answer. */
export class Superseded extends Error {}

type Functions<Api> = { [Name in keyof Api]: (...parameters: never[]) => unknown };

/** A worker that has been on one question for this long is replaced, once nobody waits for the answer. */
const PATIENCE_MS = 1000;

interface Pending extends Question {
  topic: string;
  resolve(value: unknown): void;
  reject(error: Error): void;
}

/** It asks one question at a time, so a newer question on the same topic can take the place of an older one. */
export class Remote<Api extends Functions<Api>> {
  readonly #url: URL;
  #worker: Worker;
  #queue: Pending[] = [];
  #asked: Pending | "starting" | undefined;
  #failure: Error | undefined;
  #timer: number | undefined;

  constructor(url: URL) {
    this.#url = url;
    this.#worker = this.#start();
  }

  ask<Name extends keyof Api & string>(
    topic: string,
    name: Name,
    ...parameters: Parameters<Api[Name]>
  ): Promise<ReturnType<Api[Name]>> {
    this.drop((other) => other === topic);
    return new Promise((resolve, reject) => {
      this.#queue.push({ topic, name, parameters, resolve, reject });
      this.#askNext();
    });
  }

  /** Rejects the open questions on some topics, or on all. */
  drop(isDropped: (topic: string) => boolean = () => true): void {
    for (const pending of this.#queue.filter(({ topic }) => isDropped(topic))) pending.reject(new Superseded());
    this.#queue = this.#queue.filter(({ topic }) => !isDropped(topic));
    if (typeof this.#asked === "object" && isDropped(this.#asked.topic)) {
      this.#asked.reject(new Superseded());
      this.#timer ??= setTimeout(() => {
        this.#worker.terminate();
        this.#worker = this.#start();
      }, PATIENCE_MS);
    }
  }

  #start(): Worker {
    const worker = new Worker(this.#url, { type: "module" });
    [this.#asked, this.#timer] = ["starting", undefined];
    worker.onmessage = ({ data: answer }: MessageEvent<Answer>) => {
      if (typeof this.#asked === "object") {
        if ("error" in answer) this.#asked.reject(new Error(answer.error));
        else this.#asked.resolve(answer.value);
      }
      clearTimeout(this.#timer);
      [this.#asked, this.#timer] = [undefined, undefined];
      this.#askNext();
    };
    worker.onerror = (event) => {
      this.#failure = new Error("the page could not load a part of itself", { cause: event });
      this.#askNext();
    };
    return worker;
  }

  #askNext(): void {
    if (this.#failure) for (const pending of this.#queue.splice(0)) pending.reject(this.#failure);
    if (this.#asked !== undefined) return;
    const next = (this.#asked = this.#queue.shift());
    if (next) this.#worker.postMessage({ name: next.name, parameters: next.parameters } satisfies Question);
  }
}
