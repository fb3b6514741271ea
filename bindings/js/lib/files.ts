/** Node's files. They are asked for at run time, so that a bundler for browsers finds nothing to resolve. */

export type Path = string | URL;

function fileSystem() {
  if (typeof process === "undefined") throw new TypeError("there are no files here; use `toBytes` and `fromBytes`");
  return process.getBuiltinModule("node:fs");
}

export function readFile(path: Path): Uint8Array<ArrayBuffer> {
  return fileSystem().readFileSync(path);
}

/** A reader sees the old content or the new, and never a part. */
export function writeFile(path: Path, bytes: Uint8Array): void {
  const files = fileSystem();
  const name = typeof path === "string" ? path : process.getBuiltinModule("node:url").fileURLToPath(path);
  const temporary = `${name}.${crypto.randomUUID()}.tmp`;
  try {
    files.writeFileSync(temporary, bytes, { flush: true });
    files.renameSync(temporary, name);
  } finally {
    files.rmSync(temporary, { force: true });
  }
}
