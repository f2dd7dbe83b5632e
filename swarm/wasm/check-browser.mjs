// @ts-check
// Plays swarm in headless Chromium, and judges it by the pixels of its canvas.
//
//   node swarm/wasm/check-browser.mjs [--profile NAME] [--screenshot FILE]

import { writeFileSync } from "node:fs";
import { parseArgs } from "node:util";

import { main } from "./build.mjs";
import { withPage } from "./chromium.mjs";
import { serve } from "./site.mjs";

const MOST_FRAMES = 100;
/** Well under what a camp of 50,000 lights in the part of the field that is looked at. */
const FEWEST_PIXELS = 2000;

/**
 * Counts of pixels.
 * @typedef {object} Picture
 * @property {number} blue Bright with the blue camp.
 * @property {number} orange Bright with the orange camp.
 * @property {number} changed Unlike the last picture at all.
 * @property {number} moved Unlike it by more than the glow of the search can explain.
 */

/**
 * Runs in the page. It waits for a frame, and looks at a band of the field that no panel covers.
 * @returns {Promise<Picture>}
 */
async function lookAtNextFrame() {
  // The game asked for its frame first, so it has drawn, and the canvas is not yet cleared.
  await new Promise(requestAnimationFrame);
  const [left, top, width, height] = [320, 20, 640, 180];
  const copy = /** @type {OffscreenCanvasRenderingContext2D} */ (
    new OffscreenCanvas(width, height).getContext("2d")
  );
  copy.fillRect(0, 0, width, height); // The black page behind the canvas.
  const canvas = document.querySelector("canvas");
  if (canvas) copy.drawImage(canvas, -left, -top);
  const { data } = copy.getImageData(0, 0, width, height);

  const page = /** @type {{ lastPixels?: Uint8ClampedArray }} */ (globalThis);
  const last = page.lastPixels ?? data;
  page.lastPixels = data;

  const picture = { blue: 0, orange: 0, changed: 0, moved: 0 };
  for (let index = 0; index < data.length; index += 4) {
    const [red, blue] = [data[index], data[index + 2]];
    if (blue > red + 120) picture.blue++;
    if (red > blue + 120) picture.orange++;
    if (red !== last[index]) picture.changed++;
    if (Math.abs(red - last[index]) > 120) picture.moved++;
  }
  return picture;
}

/** @param {Picture} picture */
const hasArmies = ({ blue, orange }) => Math.min(blue, orange) >= FEWEST_PIXELS;
/** @param {Picture} picture */
const isMarching = (picture) => hasArmies(picture) && picture.moved >= FEWEST_PIXELS / 2;
/** @param {Picture} picture */
const isStillAndDim = (picture) => !hasArmies(picture) && picture.changed === 0;

/**
 * @param {import("./chromium.mjs").Send} send
 * @param {string} url
 */
async function play(send, url) {
  /**
   * Watches until four frames in a row pass the test.
   * @param {string} what
   * @param {(picture: Picture) => boolean} test
   */
  async function expect(what, test) {
    const look = { expression: `(${lookAtNextFrame})()`, awaitPromise: true, returnByValue: true };
    /** @type {Picture[]} */
    const pictures = [];
    while (pictures.length < 4 || !pictures.slice(-4).every(test)) {
      if (pictures.length === MOST_FRAMES) {
        throw new Error(
          `never saw that ${what}; the last frame was ${JSON.stringify(pictures.at(-1))}`,
        );
      }
      pictures.push((await send("Runtime.evaluate", look)).result.value);
    }
    const { blue, orange } = pictures[pictures.length - 1];
    console.log(`ok: ${what} (${blue} bright blue and ${orange} bright orange pixels)`);
  }

  async function pressSpace() {
    for (const type of ["keyDown", "keyUp"])
      await send("Input.dispatchKeyEvent", { type, code: "Space", key: " " });
  }

  await send("Emulation.setDeviceMetricsOverride", {
    width: 1280,
    height: 720,
    deviceScaleFactor: 1,
    mobile: false,
  });
  await send("Page.navigate", { url });
  // Frames of an empty page are quick, and would use up the count while the module loads.
  const hasStarted = { expression: "Boolean(globalThis.wasm_exports)" };
  while (!(await send("Runtime.evaluate", hasStarted)).result.value) {
    await new Promise((resolve) => setTimeout(resolve, 100));
  }

  await expect("both armies are drawn and move", isMarching);
  await pressSpace();
  await expect("Space dims the field and holds it still", isStillAndDim);
  await pressSpace();
  await expect("Space sets it going again", isMarching);
}

main(async () => {
  const { profile, screenshot } = parseArgs({
    options: { profile: { type: "string", default: "release" }, screenshot: { type: "string" } },
  }).values;
  const { url, server } = await serve(profile, 0);
  try {
    await withPage(async (send) => {
      await play(send, url);
      if (screenshot)
        writeFileSync(screenshot, (await send("Page.captureScreenshot")).data, "base64");
    });
  } finally {
    server.close();
  }
});
