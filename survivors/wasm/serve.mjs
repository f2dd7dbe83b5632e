// @ts-check
// Plays survivors in a browser.
//
//   node survivors/wasm/serve.mjs [--port N] [--profile NAME]

import { serveUntilStopped } from "../../arcade/wasm/site.mjs";

serveUntilStopped({ name: "survivors", bin: "survivors-window" });
