// The verdict, the figures and the sections.

/** How many of the worst by a table's second measure are listed, however far down they rank. */
const PINNED = 10;
/** Only a runtime's frames have stages. */
const hasNoStages = run.sites.every((site) => site.stage === "Frame" || (site.kind === "stage" && !site.nanos && !site.heap.allocations));

/** @param {string} id @param {string} title @param {...(Node | string)} content */
const fill = (id, title, ...content) => byId(id).replaceChildren(element("h2", "", title), ...content);

/** @param {number} number @param {Cause} cause @param {number} position Where it is kept, or -1. */
function frameLink(number, cause, position = kept.findLastIndex((frame) => frame.number === number)) {
  if (position < 0) return formatCount(number);
  const link = element("button", "", formatCount(number));
  link.onclick = () => {
    choose(position, cause);
    byId("breakdown").focus({ preventScroll: true });
    byId("breakdown").scrollIntoView({ block: "nearest" });
  };
  return link;
}

/** The runtime's own part in a stage is mostly too small for a row. @param {Site} site @param {number} nanos @param {number} whole */
function isWorthARow(site, nanos, whole) {
  return site.kind !== "stage" || nanos * 200 >= whole;
}

/** A stutter matters more than an allocation. @param {Frame} frame @returns {Cause} */
const likelyCause = (frame) => (isUnexcused(frame.heap) && !isSlow(frame) ? "heap" : "time");

/** @param {number} position @param {Cause} cause */
function choose(position, cause = likelyCause(kept[position])) {
  const frame = kept[position];
  const facts = describeFrame(frame);
  if (isSlow(frame)) facts.splice(1, 0, `${formatTime((frame.nanos ?? 0) - run.budget)} over budget`);
  if (frame.live) facts.push(counted(frame.live[0], "timer"), counted(frame.live[1], "coroutine"));
  if (position < run.firstLatest) facts.push("older than the chart");
  fill("breakdown", `Frame ${formatCount(frame.number)}`, note(facts.join(" · ")), breakdown(frame, cause));
  chart.select(position);
}

/** @param {Frame} frame @param {Cause} cause */
function breakdown(frame, cause) {
  if (frame.costs === null) {
    /** @param {string} what @param {number | null} site */
    const leader = (what, site) => (site === null ? [] : [`${what} went to `, ...sitePhrase(run.sites[site]), ". "]);
    const leaders = [...leader("The most time", frame.slowestSite), ...leader("The most bytes", frame.heaviestSite)];
    return element("p", "note", ...leaders, "The full breakdown made way for newer frames: RecordOptions::spans keeps more.");
  }
  /** @param {Cost} cost */
  const matters = ({ site, nanos, heap }) => heap.allocations + heap.frees > 0 || isWorthARow(site, nanos ?? 0, frame.nanos ?? 0);
  const byTime = unpackCosts(frame.costs).filter(matters).sort((a, b) => slowestFirst(a, b) || heaviestFirst(a, b));
  if (byTime.length === 0) return note("Nothing was timed, and no heap call was seen.");
  const blamed = byTime.filter((cost) => isUnexcused(cost.heap)).sort(heaviestFirst);
  const rows = cause === "time" ? byTime : [...blamed, ...byTime.filter((cost) => !isUnexcused(cost.heap))];
  const omit = frame.nanos === null;
  return table(rows, [
    { title: "Source", cell: (cost) => sourceCell(cost.site, isUnexcused(cost.heap) && !frame.warmUp) },
    { title: "Stage", cell: (cost) => cost.site.stage, omit: hasNoStages },
    { title: "Runs", cell: (cost) => (cost.site.kind === "stage" ? "" : formatCount(cost.runs)), numeric: true },
    { title: "Own time", cell: (cost) => formatTime(cost.nanos), numeric: true, omit },
    { title: "Share of the frame", cell: (cost) => (cost.nanos === null ? "" : share(cost.nanos, frame.nanos ?? 0)), omit },
    ...heapColumns,
  ], (cause === "time" ? blamed : byTime).slice(0, PINNED));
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
    verdict.append(element("span", "heap", `${counted(run.allocatingFrames, "frame")} allocated`));
    verdict.append(`${afterWarmUp}, led by `, ...sitePhrase(allocators[0]), ". ");
  }
  if (run.timedFrames === 0) verdict.append("Timing was off.");
  else if (run.overBudget === 0) verdict.append("Every frame kept to the budget.");
  else {
    const leader = kept[run.slowest[0]]?.slowestSite ?? null;
    const blame = leader === null ? [] : [run.overBudget > 1 ? ", the worst led by " : ", led by ", ...sitePhrase(run.sites[leader])];
    verdict.append(element("span", "slow", `${counted(run.overBudget, "frame")} ran over the budget`), ...blame, ".");
  }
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
    const { allocations, allowed, frees } = run.heap;
    const remark = `${formatBytes(unexcusedBytes(run.heap))}, and ${allowed ? `${formatCount(allowed)} allowed` : counted(frees, "free")}`;
    add("Allocations", formatCount(allocations - allowed), remark, run.allocatingFrames ? "heap" : "");
  }
}

/** @param {string} id @param {string} title @param {number[]} positions @param {Cause} cause */
function showWorst(id, title, positions, cause) {
  if (positions.length === 0) return;
  const frames = positions.map((position) => ({ ...kept[position], position }));
  /** @param {number | null} site */
  const nameOf = (site) => (site === null ? "" : siteName(run.sites[site], false));
  fill(id, title, table(frames, [
    { title: "Frame", cell: (frame) => frameLink(frame.number, cause, frame.position) },
    { title: "Led by", cell: (frame) => nameOf(cause === "time" ? frame.slowestSite : frame.heaviestSite) },
    { title: "Time", cell: (frame) => element("span", isSlow(frame) ? "slow" : "", formatTime(frame.nanos)), numeric: true, omit: !run.timedFrames },
    heapColumns[1],
  ]));
}

function showSources() {
  /** @type {Column<Site>} */
  const stage = { title: "Stage", cell: (site) => site.stage, omit: hasNoStages };
  if (allocators.length) {
    fill("allocators", "Top allocators", table(allocators, [
      { title: "Source", cell: (site) => sourceCell(site, true) },
      stage,
      { title: "First in frame", cell: (site) => (site.allocatingFrames ? frameLink(site.firstAllocatingFrame, "heap") : "–"), numeric: true },
      { title: "Frames", cell: (site) => (site.allocatingFrames ? formatCount(site.allocatingFrames) : "–"), numeric: true },
      ...heapColumns,
    ]));
  }
  const timed = run.sites.filter((site) => site.nanos > 0 && isWorthARow(site, site.worstNanos, run.nanos / run.timedFrames));
  if (timed.length) {
    const rest = hasNoStages ? "" : " A stage's row is what no other row covers, such as timers, coroutines and scripts that were not timed one by one.";
    fill("sources", "Where the time goes", table(timed.toSorted((a, b) => b.worstNanos - a.worstNanos), [
      { title: "Source", cell: (site) => siteName(site) },
      stage,
      { title: "Worst", cell: (site) => formatTime(site.worstNanos), numeric: true },
      { title: "In frame", cell: (site) => frameLink(site.worstFrame, "time"), numeric: true },
      { title: "Mean", cell: (site) => formatTime(site.nanos / run.timedFrames), numeric: true },
      { title: "Share of all frames", cell: (site) => share(site.nanos, run.nanos) },
    ], timed.toSorted(slowestFirst).slice(0, PINNED)), note(`Each source ranks by its worst frame.${rest}`));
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
    fill("reserve", "What to reserve", note("These are the peaks of this run. A runtime that is built with them has room for all of it."), calls);
  }
}

const chart = new Chart(choose);
showVerdict();
showFigures();
showWorst("slowest", "Slowest frames", run.slowest, "time");
showWorst("heaviest", "Frames that allocated the most", run.heaviest, "heap");
showSources();
showPeaks();
if (kept.length) choose((run.overBudget ? run.slowest[0] : undefined) ?? run.heaviest[0] ?? run.slowest[0] ?? kept.length - 1);
else chart.draw();
