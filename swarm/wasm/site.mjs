// @ts-check
// Builds the windowed swarm for a browser, and serves it on loopback.

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";

import { HERE, buildWasm } from "./build.mjs";

const HOST = "127.0.0.1";
// A browser gives an isolated page a finer clock.
const ISOLATION = {
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Embedder-Policy": "require-corp",
};

/**
 * @param {string} profile
 * @param {number} port Zero takes any free port.
 * @returns {Promise<{ url: string, server: import("node:http").Server }>}
 */
export async function serve(profile, port) {
  const { wasm, crates } = buildWasm(["--features", "window", "--bin", "window"], profile);
  // macroquad's loader is that of its backend, and must be of the version that was compiled.
  const backend = crates.find((crate) => crate.target.name === "miniquad");
  if (!backend) throw new Error("miniquad, which has the loader, was not built");
  const loader = join(dirname(backend.manifest_path), "js/gl.js");
  const files = new Map([
    ["/", { type: "text/html", body: readFileSync(join(HERE, "index.html")) }],
    ["/gl.js", { type: "text/javascript", body: readFileSync(loader) }],
    ["/swarm.wasm", { type: "application/wasm", body: readFileSync(wasm) }],
  ]);

  const server = createServer((request, response) => {
    const file = files.get(request.url?.split("?")[0] ?? "");
    if (!file) return response.writeHead(404).end();
    response.writeHead(200, {
      "Content-Type": file.type,
      "Cache-Control": "no-store",
      ...ISOLATION,
    });
    return response.end(file.body);
  });
  await once(server.listen(port, HOST), "listening");
  const address = /** @type {import("node:net").AddressInfo} */ (server.address());
  return { url: `http://${HOST}:${address.port}/`, server };
}
