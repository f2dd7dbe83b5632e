// Tables, and the cells that several of them share.

const LISTED = 12;
/** A table with more columns is stacked on a narrow screen. */
const NARROW_COLUMNS = 4;

/**
 * @template Row
 * @typedef {{ title: string, cell: (row: Row) => Node | string, numeric?: boolean, omit?: boolean }} Column
 */

/**
 * Rows after the first `LISTED` wait behind a button, unless they are `pinned`.
 * @template Row @param {Row[]} rows @param {Column<Row>[]} columns @param {Row[]} pinned
 */
function table(rows, columns, pinned = []) {
  const shown = columns.filter((column) => !column.omit);
  /** @param {string} tag @param {(column: Column<Row>) => Node | string} content */
  const line = (tag, content) =>
    element("tr", "", ...shown.map((column) => {
      const cell = element(tag, column.numeric ? "number" : "", content(column));
      cell.dataset.title = column.title;
      return cell;
    }));
  const grid = element("table", shown.length > NARROW_COLUMNS ? "wide" : "");
  /** @param {Row[]} listed */
  const list = (listed) =>
    grid.replaceChildren(line("th", (column) => column.title), ...listed.map((row) => line("td", (column) => column.cell(row))));
  const first = rows.filter((row, index) => index < LISTED || pinned.includes(row));
  const holder = element("div", "table", grid);
  if (first.length < rows.length) {
    const more = element("button", "more");
    /** @param {boolean} isOpen */
    const open = (isOpen) => {
      list(isOpen ? rows : first);
      more.textContent = isOpen ? "Show fewer" : `Show ${formatCount(rows.length - first.length)} more`;
      more.ariaExpanded = String(isOpen);
      more.onclick = () => open(!isOpen);
    };
    open(false);
    holder.append(more);
  } else list(rows);
  return holder;
}

/** @param {string} text */
const note = (text) => element("p", "note", text);

/** Whether `site` is what a frame does outside its stages and sources. @param {Site} site */
const isRestOfFrame = (site) => site.kind === "stage" && site.stage === "Frame";

/** A long path wraps between its modules. @param {Site} site */
const label = (site) => element("span", "name", ...site.label.split(/(?<=::)/).flatMap((part) => [part, element("wbr", "")]));

/** @param {Site} site @param {boolean} withPlace */
function siteName(site, withPlace = true) {
  if (isRestOfFrame(site)) return element("span", "rest", "outside any source");
  const name = element("span", "", label(site), " ", element("span", "kind", site.kind));
  if (withPlace && site.place) name.append(" ", element("span", "place", site.place));
  return name;
}

/** The site as part of a sentence. @param {Site} site */
function sitePhrase(site) {
  return isRestOfFrame(site) ? ["code outside any source"] : [`the ${site.kind} `, label(site)];
}

/** The site's name, and where it allocated if that was caught. @param {Site} site @param {boolean} withStack */
function sourceCell(site, withStack) {
  if (!withStack || !site.backtrace) return siteName(site);
  const calls = site.backtrace.split("\n").map((call) => call.trim());
  // The innermost calls are those of the collection that grew.
  const library = /^[<&]*(alloc|core|std|hashbrown|allocator_api2|hitchless|__rustc)::|^<\S+ as (alloc|core|std)::|^__rust| at \/rustc\//;
  const culprit = calls.find((call) => !library.test(call)) ?? calls[0];
  const summary = element("summary", "", "first allocated in ", element("code", "", culprit));
  return element("div", "", siteName(site), element("details", "", summary, element("pre", "", calls.join("\n"))));
}

/** @param {number} part @param {number} whole */
function share(part, whole) {
  const bar = element("span", "");
  bar.style.width = `${(100 * part) / (whole || 1)}%`;
  const track = element("span", "share", bar);
  track.title = `${Math.round((100 * part) / (whole || 1))}%`;
  return track;
}

/** What was not allowed, and under it what was. @param {number} all @param {number} allowed */
function blameCell(all, allowed) {
  const cell = element("span", "");
  if (all > allowed || all === 0) cell.append(element("span", all ? "heap" : "zero", formatCount(all - allowed)));
  if (allowed) cell.append(element("span", "allowed", `${all > allowed ? " + " : ""}${formatCount(allowed)} allowed`));
  return cell;
}

/** @type {Column<{ heap: Heap }>[]} */
const heapColumns = [
  { title: "Allocations", cell: ({ heap }) => blameCell(heap.allocations, heap.allowed) },
  { title: "Bytes", cell: ({ heap }) => blameCell(heap.bytes, heap.allowedBytes) },
  { title: "Frees", cell: ({ heap }) => element("span", heap.frees ? "" : "zero", formatCount(heap.frees)) },
];
for (const column of heapColumns) Object.assign(column, { numeric: true, omit: !run.counted });
