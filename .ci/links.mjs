// @ts-check
// Fails on a dead link or anchor, in the Markdown as a git host shows it or in rustdoc's front page
// and guide, and on a page of the manual that a list lacks.
//
//   cargo doc -p hitchless --no-deps --all-features && node .ci/links.mjs

import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

/** @param {string} file */
const read = (file) => readFileSync(file, "utf8");

/** @type {(text: string, pattern: RegExp) => string[]} */
const captures = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);

/** @param {string} glob */
const projectFiles = (glob) =>
  execFileSync("git", ["ls-files", "--cached", "--others", "--exclude-standard", glob], { encoding: "utf8" })
    .split("\n")
    .filter((file) => existsSync(file));

/** @param {string} file */
const prose = (file) => read(file).replace(/^ *```[^]*?^ *```/gm, "");

/** @param {string} file */
function linksIn(file) {
  if (file.endsWith(".html")) return captures(read(file).split('id="main-content"')[1], /(?:href|src)="([^"]*)"/g);
  const text = prose(file).replace(/`[^`]*`/g, "");
  return [...captures(text, /\]\(([^)\s]*)/g), ...captures(text, /^\[[^\]]+\]: *(\S+)/gm)];
}

/** @param {string} file */
function anchorsIn(file) {
  if (file.endsWith(".html")) return captures(read(file), / id="([^"]*)"/g);
  const slugs = captures(prose(file), /^#+ (.*)/gm).map((heading) =>
    heading.replace(/\]\([^)]*\)/g, "").toLowerCase().replace(/[^\p{L}\p{N}_ -]/gu, "").replaceAll(" ", "-"),
  );
  return slugs.map((slug, at) => {
    const earlier = slugs.slice(0, at).filter((other) => other === slug).length;
    return earlier === 0 ? slug : `${slug}-${earlier}`;
  });
}

/** @param {string} file */
function* deadLinks(file) {
  // Links to other crates and to source lines are rustdoc's own, and need not be built here.
  for (const link of linksIn(file).filter((link) => !/^(https?|mailto):|\.rs\.html#|allocator_api2|bytemuck/.test(link))) {
    const [path, anchor] = decodeURI(link).split("#");
    const target = path ? join(dirname(file), path) : file;
    if (!existsSync(target)) yield `${file}: ${link} leads to no file`;
    else if (anchor && /\.(md|html)$/.test(target) && !anchorsIn(target).includes(anchor)) {
      yield `${file}: ${link} leads to no heading`;
    }
  }
}

const rustdoc = join(process.env.CARGO_TARGET_DIR ?? "target", "doc/hitchless");

function* faults() {
  for (const file of projectFiles("*.md")) yield* deadLinks(file);
  for (const file of ["index.html", "guide/index.html"]) yield* deadLinks(join(rustdoc, file));

  for (const page of readdirSync("docs").filter((file) => file.endsWith(".md"))) {
    const name = basename(page, ".md").replaceAll("-", "_");
    const entry = `${name} "docs/${page}"`;
    const html = join(rustdoc, "guide", name, "index.html");
    if (!read("src/guide.rs").includes(entry)) yield `src/guide.rs lacks a page: add \`${entry},\``;
    else if (!existsSync(html)) yield `${html} is missing: run \`cargo doc\``;
    else yield* deadLinks(html);
    if (!linksIn("README.md").includes(`docs/${page}`)) yield `README.md has no link to docs/${page}`;
  }

  for (const file of projectFiles("src/*.rs")) {
    for (const page of captures(read(file), /include_str!\(".*(docs\/.*\.md)"\)/g)) {
      yield `${file} runs the doctests of ${page}, as src/guide.rs does`;
    }
  }
}

const found = [...faults()];
console.log(found.join("\n") || "every link leads somewhere");
process.exitCode = found.length === 0 ? 0 : 1;
