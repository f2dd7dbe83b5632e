// The figures and the tables.

const LISTED = 20;

/**
 * @template Row
 * @typedef {{ title: string, cell: (row: Row) => Node | string, numeric?: boolean, omit?: boolean }} Column
 */

/** @template Row @param {Row[]} rows @param {Column<Row>[]} columns */
function table(rows, columns) {
  const shown = columns.filter((column) => !column.omit);
  /** @param {string} tag @param {(column: Column<Row>) => Node | string} content */
  const line = (tag, content) =>
    element("tr", "", ...shown.map((column) => element(tag, column.numeric ? "number" : "", content(column))));
  const body = rows.map((row) => line("td", (column) => column.cell(row)));
  return element("div", "scroll", element("table", "", line("th", (column) => column.title), ...body));
}

/** @param {string} text */
const note = (text) => element("p", "note", text);

/** @param {string} id @param {string} title @param {...(Node | string)} content */
const fill = (id, title, ...content) => byId(id).replaceChildren(element("h2", "", title), ...content);

/** @param {Site} site @param {boolean} withPlace */
function siteName(site, withPlace = true) {
  const name = element("span", "", element("span", "name", site.label), " ", element("span", "kind", site.kind));
  if (withPlace && site.place) name.append(" ", element("span", "place", site.place));
  return name;
}

/** @param {number} number @param {number} position Where it is kept, or -1. */
function frameLink(number, position = kept.findLastIndex((frame) => frame.number === number)) {
  if (position < 0) return formatCount(number);
  const link = element("button", "", formatCount(number));
  link.onclick = () => {
    choose(position);
    byId("breakdown").scrollIntoView({ block: "nearest" });
  };
  return link;
}

/** @param {number} part @param {number} whole */
function share(part, whole) {
  const bar = element("span", "");
  bar.style.width = `${(100 * part) / (whole || 1)}%`;
  const track = element("span", "share", bar);
  track.title = `${Math.round((100 * part) / (whole || 1))}%`;
  return track;
}

/** @type {Column<{ heap: Heap }>[]} */
const heapColumns = [
  { title: "Allocations", cell: ({ heap }) => heapCell(heap, heap.allocations, formatAllocations(heap)) },
  { title: "Bytes", cell: ({ heap }) => heapCell(heap, heap.bytes, formatCount(heap.bytes)) },
  { title: "Frees", cell: ({ heap }) => element("span", heap.frees ? "" : "zero", formatCount(heap.frees)) },
];
for (const column of heapColumns) Object.assign(column, { numeric: true, omit: !run.counted });

/** @param {Heap} heap */
function formatAllocations({ allocations, allowed }) {
  if (allowed === 0) return formatCount(allocations);
  return `${allocations > allowed ? `${formatCount(allocations - allowed)} + ` : ""}${formatCount(allowed)} allowed`;
}

/** The runtime's own part in a stage is mostly too small for a row. @param {Site} site @param {number} nanos @param {number} whole */
function isWorthARow(site, nanos, whole) {
  return site.kind !== "stage" || nanos * 200 >= whole;
}

/** @param {Heap} heap @param {number} value @param {string} text */
function heapCell(heap, value, text) {
  return element("span", value === 0 ? "zero" : isUnexcused(heap) ? "heap" : "", text);
}

/** @param {{ heap: Heap }} a @param {{ heap: Heap }} b */
function heaviestFirst(a, b) {
  return Number(isUnexcused(b.heap)) - Number(isUnexcused(a.heap)) || b.heap.bytes - a.heap.bytes;
}

/** @param {number} position */
function choose(position) {
  const frame = kept[position];
  const facts = describeFrame(frame);
  if (isSlow(frame)) facts.splice(1, 0, `${formatTime((frame.nanos ?? 0) - run.budget)} over budget`);
  if (frame.live) facts.push(counted(frame.live[0], "timer"), counted(frame.live[1], "coroutine"));
  if (position < run.firstLatest) facts.push("older than the chart");
  fill("breakdown", `Frame ${formatCount(frame.number)}`, note(facts.join(" · ")), breakdown(frame));
  chart.select(position);
}

/** @param {Frame} frame */
function breakdown(frame) {
  if (frame.costs === null) {
    const leader = frame.heaviestSite ?? frame.slowestSite;
    const most = frame.heaviestSite === null ? "took the longest" : "allocated the most";
    const known = leader === null ? "" : `The ${run.sites[leader].kind} “${run.sites[leader].label}” ${most}. `;
    return note(`${known}The full breakdown made way for newer frames: RecordOptions::spans keeps more.`);
  }
  const costs = unpackCosts(frame.costs).sort((a, b) => heaviestFirst(a, b) || (b.nanos ?? 0) - (a.nanos ?? 0));
  if (costs.length === 0) return note("Nothing was timed, and no heap call was seen.");
  /** @param {Cost} cost */
  const matters = ({ site, nanos, heap }) => heap.allocations + heap.frees > 0 || isWorthARow(site, nanos ?? 0, frame.nanos ?? 0);
  const omit = frame.nanos === null;
  return table(costs.filter(matters), [
    { title: "Source", cell: (cost) => siteName(cost.site) },
    { title: "Stage", cell: (cost) => cost.site.stage },
    { title: "Runs", cell: (cost) => (cost.site.kind === "stage" ? "" : formatCount(cost.runs)), numeric: true },
    { title: "Own time", cell: (cost) => formatTime(cost.nanos), numeric: true, omit },
    { title: "Share of the frame", cell: (cost) => (cost.nanos === null ? "" : share(cost.nanos, frame.nanos ?? 0)), omit },
    ...heapColumns,
  ]);
}

const allocators = run.sites.filter(({ heap }) => heap.allocations + heap.frees > 0).sort(heaviestFirst);

function showVerdict() {
  const verdict = byId("verdict");
  const afterWarmUp = run.warmUpFrames ? " after warm-up" : "";
  if (run.frames === 0) return verdict.append(`No frame was recorded${afterWarmUp}.`);
  if (!run.counted) {
    verdict.append("Heap calls were not counted, because HeapWatch is not the global allocator. ");
  } else if (run.allocatingFrames === 0) {
    verdict.append(`No frame allocated${afterWarmUp}${run.heap.allowed ? ", except where it was allowed" : ""}. `);
  } else {
    const [{ label, kind }] = allocators;
    verdict.append(element("span", "heap", `${counted(run.allocatingFrames, "frame")} allocated`));
    verdict.append(`${afterWarmUp}, led by the ${kind} `, element("span", "name", label), ". ");
  }
  if (run.timedFrames === 0) verdict.append("Timing was off.");
  else if (run.overBudget === 0) verdict.append("Every frame kept to the budget.");
  else verdict.append(element("span", "slow", `${counted(run.overBudget, "frame")} ran over the budget`), ".");
  if (run.unnamedRuns) verdict.append(` There were too many sources to name: ${counted(run.unnamedRuns, "run")} went to the stages.`);
}

function showFigures() {
  /** @param {string} title @param {string} value @param {string} remark */
  const add = (title, value, remark, className = "") =>
    byId("figures").append(element("div", "", element("dt", "", title), element("dd", className, value), element("dd", "note", remark)));
  add("Frames", formatCount(run.frames), run.warmUpFrames ? `after a warm-up of ${formatCount(run.warmUpFrames)}` : "no warm-up");
  if (run.timedFrames) {
    add("Mean frame", formatTime(run.nanos / run.timedFrames), `recent p99 ${formatTime(run.p99)}`);
    const worst = kept[run.slowest[0]];
    add("Worst frame", formatTime(run.worstNanos), worst ? `frame ${formatCount(worst.number)}` : "", run.overBudget ? "slow" : "");
    add("Over budget", formatCount(run.overBudget), `budget ${formatTime(run.budget)}`, run.overBudget ? "slow" : "");
  }
  if (run.counted) {
    const { allocations, allowed, bytes, frees } = run.heap;
    const remark = allowed ? `and ${formatCount(allowed)} allowed` : `${formatBytes(bytes)}, and ${counted(frees, "free")}`;
    add("Allocations", formatCount(allocations - allowed), remark, run.allocatingFrames ? "heap" : "");
  }
}

/** @param {string} id @param {string} title @param {number[]} positions @param {"slowestSite" | "heaviestSite"} leader */
function showWorst(id, title, positions, leader) {
  if (positions.length === 0) return;
  const frames = positions.map((position) => ({ ...kept[position], position }));
  /** @param {number | null} site */
  const nameOf = (site) => (site === null ? "" : siteName(run.sites[site], false));
  fill(id, title, table(frames, [
    { title: "Frame", cell: (frame) => frameLink(frame.number, frame.position) },
    { title: "Led by", cell: (frame) => nameOf(frame[leader]) },
    { title: "Time", cell: (frame) => element("span", isSlow(frame) ? "slow" : "", formatTime(frame.nanos)), numeric: true, omit: !run.timedFrames },
    heapColumns[1],
  ]));
}

function showSources() {
  /** @type {Column<Site>[]} */
  const who = [{ title: "Source", cell: (site) => siteName(site) }, { title: "Stage", cell: (site) => site.stage }];
  /** @param {Site[]} sites */
  const rest = (sites) => (sites.length > LISTED ? note(`And ${formatCount(sites.length - LISTED)} more.`) : "");
  if (allocators.length) {
    fill("allocators", "Top allocators", table(allocators.slice(0, LISTED), [
      ...who,
      { title: "First in frame", cell: (site) => (site.allocatingFrames ? frameLink(site.firstAllocatingFrame) : "–"), numeric: true },
      { title: "Frames", cell: (site) => formatCount(site.allocatingFrames), numeric: true },
      ...heapColumns,
    ]), rest(allocators));
  }
  const timed = run.sites.filter((site) => site.nanos > 0 && isWorthARow(site, site.worstNanos, run.nanos / run.timedFrames));
  timed.sort((a, b) => b.nanos - a.nanos);
  if (timed.length) {
    fill("sources", "Where the time goes", table(timed.slice(0, LISTED), [
      ...who,
      { title: "Mean", cell: (site) => formatTime(site.nanos / run.timedFrames), numeric: true },
      { title: "Share of all frames", cell: (site) => share(site.nanos, run.nanos) },
      { title: "Worst", cell: (site) => formatTime(site.worstNanos), numeric: true },
      { title: "In frame", cell: (site) => frameLink(site.worstFrame), numeric: true },
    ]), rest(timed), note("A stage's row is what no other row covers, such as timers and coroutines that were not timed one by one."));
  }
}

function showPeaks() {
  if (run.peaks.length) {
    fill("peaks", "Peaks", table(run.peaks, [
      { title: "Count or allocator", cell: (peak) => element("span", "name", peak.name) },
      { title: "Peak", cell: (peak) => (peak.isBytes ? formatBytes : formatCount)(peak.value), numeric: true },
    ]));
  }
  if (run.reservations.length) {
    const calls = element("pre", "", run.reservations.join("\n"));
    fill("reserve", "What to reserve", note("With these on its builder, the runtime would not have grown."), calls);
  }
}

const chart = new Chart(choose);
showVerdict();
showFigures();
showWorst("slowest", "Slowest frames", run.slowest, "slowestSite");
showWorst("heaviest", "Frames that allocated the most", run.heaviest, "heaviestSite");
showSources();
showPeaks();
if (kept.length) choose(run.heaviest[0] ?? run.slowest[0] ?? kept.length - 1);
else chart.draw();
