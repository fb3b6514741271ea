// Serves a folder on 127.0.0.1: `node serve.js FOLDER PORT`. Any host of static files does as well.

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";

const TYPES = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".json": "application/json",
  ".wasm": "application/wasm",
};
// An isolated page has a clock that is fine enough to time a mask.
const ISOLATION = { "Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "require-corp" };

export async function serve(folder, port) {
  const server = createServer(async (request, response) => {
    try {
      // Parsing resolves `..`, and nothing is decoded after it.
      const path = new URL(request.url, "http://127.0.0.1").pathname.replace(/\/$/, "/index.html");
      const content = await readFile(join(folder, path));
      const type = TYPES[extname(path)] ?? "application/octet-stream";
      response.writeHead(200, { "Content-Type": type, "Cache-Control": "no-cache", ...ISOLATION }).end(content);
    } catch {
      response.writeHead(404).end();
    }
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  return { server, url: `http://127.0.0.1:${server.address().port}/` };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  console.log(`Serving ${(await serve(process.argv[2], Number(process.argv[3]))).url}`);
}
