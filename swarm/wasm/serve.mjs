// @ts-check
// Plays swarm in a browser.
//
//   node swarm/wasm/serve.mjs [--port N] [--profile NAME]

import { parseArgs } from "node:util";

import { main } from "./build.mjs";
import { serve } from "./site.mjs";

main(async () => {
  const { port, profile } = parseArgs({
    options: {
      port: { type: "string", default: "8000" },
      profile: { type: "string", default: "release" },
    },
  }).values;
  if (!/^\d+$/.test(port) || Number(port) > 65535) {
    throw new Error(`--port takes a whole number from 0 to 65535, not '${port}'`);
  }
  const { url } = await serve(profile, Number(port));
  console.log(`Open ${url} to play. Ctrl-C stops the server.`);
});
