// Tables on the page, and saving them as CSV.
import { badge, box, button, download, el } from "./dom.js";
import { describeKeys, exact, keyTitle, quantity, rounded, unitOf } from "./format.js";
import { isEmulated, rowsOf, spreadOf } from "./series.js";

/** @type {Record<string, string>} */
const STATUS_TONES = { complete: "good", incomplete: "bad", invalid: "bad" };

/** @param {string} status */
export function statusBadge(status) {
  return badge(status, STATUS_TONES[status]);
}

/**
 * By the rules of monitor/export/csv.cpp: no text can become a spreadsheet's formula.
 * @param {Value} value
 */
function csvCell(value) {
  if (typeof value !== "string") return exact(value);
  const text = /^\s*[=+\-@]/.test(value) ? `'${value}` : value;
  return /[,;\t"\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/**
 * @param {string} name
 * @param {Table} table
 */
function saveCsv(name, table) {
  const lines = [table.columns, ...table.rows].map((row) => `${row.map(csvCell).join(",")}\n`);
  download(`${name}.csv`, new Blob(lines, { type: "text/csv" }));
}

/**
 * @param {HTMLElement[][]} head
 * @param {HTMLElement[][]} body
 */
export function tableOf(head, body) {
  const rows = (/** @type {HTMLElement[][]} */ some) => some.map((cells) => el("tr", "", ...cells));
  return el("table", "", el("thead", "", ...rows(head)), el("tbody", "", ...rows(body)));
}

/** @param {Table} table */
function plainTable(table) {
  const isFigure = (/** @type {Value} */ value) =>
    value === null || /^[-+]?\d[\d,]*(\.\d+)? ?[^\d\s]{0,7}$|^-?$/.test(exact(value));
  const classes = table.columns.map((_, at) =>
    table.rows.every((row) => isFigure(row[at])) ? "number" : "",
  );
  return tableOf(
    [table.columns.map((column, at) => el("th", classes[at], column))],
    table.rows.map((row) =>
      row.map((value, at) => el("td", classes[at], value === null ? "–" : exact(value))),
    ),
  );
}

/**
 * @param {string} key
 * @param {string} title
 * @param {string} note
 * @param {Table} table What is saved
 * @param {HTMLElement} shown
 */
export function tableCard(key, title, note, table, shown = plainTable(table)) {
  const save = button(`${key}-save`, "CSV", () => saveCsv(title, table));
  save.title = "Save this table";
  return box(
    key,
    "card",
    box(`${key}-head`, "head", el("h3", "", title), save),
    note && el("p", "note lines", note),
    box(`${key}-scroll`, "scroll", shown),
  );
}

/**
 * The main metrics of the real points, or of the emulated ones. Their CSV has every column of the export.
 * @param {Results} results
 * @param {Metric[]} metrics
 * @param {boolean} emulated
 */
export function pointsCard(results, metrics, emulated) {
  const all = rowsOf(results.points);
  const rows = all.filter((row) => isEmulated(row) === emulated);
  if (!rows.length) return null;
  const { axes, test } = results.campaign;
  const keys = rows.some((row) => row.batched_by) ? [...axes, "batched_by"] : axes;
  const suffixes = test === "discovery" ? ["_min", "_median", "_max"] : [""];
  const units = metrics.map(({ name }) =>
    unitOf(
      name,
      rows.reduce((most, row) => Math.max(most, spreadOf(row, name)[1] || 0), 0),
    ),
  );
  const titles = metrics.map(({ label }, at) => {
    const title = el("th", "group", `${label} (${emulated ? "emulated, " : ""}${units[at].name})`);
    return Object.assign(title, { colSpan: suffixes.length });
  });
  const lead = ["Point", ...keys.map(keyTitle), "Complete"].map((title) => el("th", "", title));
  const blank = Object.assign(el("th"), { colSpan: lead.length });
  const statistics = metrics.flatMap(() => suffixes.map((suffix) => el("th", "number", suffix.slice(1))));
  const head =
    suffixes.length > 1
      ? [
          [blank, ...titles, el("th")],
          [...lead, ...statistics, el("th", "", "Remarks")],
        ]
      : [[...lead, ...titles, el("th", "", "Remarks")]];

  const figureCell = (/** @type {Row} */ row, /** @type {string} */ column, /** @type {Unit} */ unit) => {
    const value = row[column];
    const cell = el("td", "number", typeof value === "number" ? rounded(value / unit.size) : "–");
    cell.dataset.column = column;
    cell.title = exact(value);
    return cell;
  };
  const body = rows.map((row) => [
    ...["point", ...keys].map((key) => el("td", "tight", exact(row[key]))),
    el(
      "td",
      Number(row.runs_complete) < Number(row.runs) ? "bad" : "",
      row.runs ? `${row.runs_complete}/${row.runs}` : "–",
    ),
    ...metrics.flatMap(({ name }, at) => suffixes.map((suffix) => figureCell(row, name + suffix, units[at]))),
    el("td", "remark", Boolean(row.runs_saturated) && badge("saturated", "warn"), brief(exact(row.reason))),
  ]);
  const table = {
    ...results.points,
    rows: results.points.rows.filter((_, at) => isEmulated(all[at]) === emulated),
  };
  const note = "Each figure is the median over the point's runs. The CSV has every column, unrounded.";
  const [key, title] = emulated ? ["emulated-points", "Emulated points"] : ["points", "Points"];
  return tableCard(key, title, note, table, tableOf(head, body));
}

/**
 * One line, with the whole text as its tooltip.
 * @param {string} text
 */
function brief(text) {
  return text && Object.assign(el("span", "", text), { title: text });
}

/**
 * Gives the settings of a run's point, in words, and whether it is emulated.
 * @param {Results} results
 */
export function pointNamer(results) {
  const rows = new Map(rowsOf(results.points).map((row) => [row.point, row]));
  return (/** @type {Run} */ run) => {
    const row = rows.get(run.point) ?? {};
    return { settings: describeKeys(row, results.campaign.axes), emulated: isEmulated(row) };
  };
}

/** @param {Results} results */
export function runsCard(results) {
  const { runs, headline, metrics, campaign } = results;
  const pointOf = pointNamer(results);
  const label = metrics.find(({ name }) => name === headline)?.label ?? headline;
  const [column, title] =
    campaign.test === "discovery" ? [`${headline}_max`, `${label}, max`] : [headline, label];
  const table = {
    columns: [
      "run",
      "point",
      "settings",
      "repetition",
      "attempt",
      "status",
      "saturated",
      "emulated",
      column,
      "reason",
    ],
    rows: runs.map((run) => {
      const { settings, emulated } = pointOf(run);
      const { id, point, repetition, attempt, status, saturated, reason } = run;
      return [id, point, settings, repetition, attempt, status, saturated, emulated, run.headline, reason];
    }),
  };
  const body = runs.map((run) => {
    const { settings, emulated } = pointOf(run);
    const figure =
      run.headline === null ? "–" : quantity(headline, run.headline) + (emulated ? " (emulated)" : "");
    return [
      ...[run.id, run.point, settings, run.repetition, run.attempt].map((value) =>
        el("td", "", exact(value)),
      ),
      el("td", "", figure),
      el("td", "tight", statusBadge(run.status), run.saturated && badge("saturated", "warn")),
      el("td", "remark", brief(run.reason)),
    ];
  });
  const head = ["Run", "Point", "Settings", "Repetition", "Attempt", title, "Status", "Reason"];
  const shown = tableOf([head.map((text) => el("th", "", text))], body);
  return tableCard("runs", "Runs", "The last attempt at each, in the order of the schedule.", table, shown);
}
