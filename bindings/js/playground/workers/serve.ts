/** The worker's end of `page/remote.ts`. */

export interface Question {
  name: string;
  parameters: unknown[];
}

export type Answer = { value: unknown } | { error: string };

/** Answers each question with the function of that name. The first message says that the worker is ready. */
export function serve(functions: object): void {
  self.onmessage = ({ data: { name, parameters } }: MessageEvent<Question>) => {
    let answer: Answer;
    try {
      answer = { value: (functions as Record<string, (...parameters: unknown[]) => unknown>)[name](...parameters) };
    } catch (error) {
      answer = { error: (error as Error).message };
    }
    self.postMessage(answer);
  };
  self.postMessage({ value: "ready" } satisfies Answer);
}
