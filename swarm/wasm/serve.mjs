// @ts-check
// Plays swarm in a browser.
//
//   node swarm/wasm/serve.mjs [--port N] [--profile NAME]

import { serveUntilStopped } from "../../arcade/wasm/site.mjs";

serveUntilStopped({ name: "swarm", bin: "window" });
