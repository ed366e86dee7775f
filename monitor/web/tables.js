// Draws the view's tables.
import { badge, box, button, download, el } from "./dom.js";

/**
 * @param {HTMLElement[][]} head
 * @param {HTMLElement[][]} body
 */
export function tableOf(head, body) {
  const rows = (/** @type {HTMLElement[][]} */ some) => some.map((cells) => el("tr", "", ...cells));
  return el("table", "", el("thead", "", ...rows(head)), el("tbody", "", ...rows(body)));
}

/** @param {Column[]} columns */
function groupCells(columns) {
  /** @type {HTMLTableCellElement[]} */
  const cells = [];
  columns.forEach(({ group }, at) => {
    if (group === columns[at - 1]?.group) cells[cells.length - 1].colSpan += 1;
    else cells.push(el("th", group && "group", group));
  });
  return cells;
}

/** @param {Table} table */
export function tableCard({ key, title, note, columns, rows, csv }) {
  const remarked = rows.some((row) => row.remark || row.saturated);
  const lead = columns.filter((column) => !column.name).length;
  const cellsOf = (/** @type {Row} */ row) => {
    const cells = columns.map(({ name, numeric }, at) => {
      const classes = [numeric && "number", row.stalled && at === lead - 1 && "bad"];
      const text = row.cells[at] || "–";
      const isVerdict = row.tone && at === columns.length - 1;
      const cell = el("td", classes.filter(Boolean).join(" "), isVerdict ? badge(text, row.tone) : text);
      if (name) Object.assign(cell, { title: row.exact[at - lead] }).dataset.column = name;
      return cell;
    });
    const remark = el("span", "", row.remark);
    return remarked
      ? [...cells, el("td", "remark", row.saturated && badge("saturated", "warn"), remark)]
      : cells;
  };
  const titles = columns.map((column) => el("th", column.numeric ? "number" : "", column.title));
  const head = [remarked ? [...titles, el("th", "", "Remarks")] : titles];
  if (columns.some((column) => column.group)) head.unshift(groupCells(columns));
  const save = button(`${key}-save`, "CSV", () =>
    download(`${title}.csv`, new Blob([csv], { type: "text/csv" })),
  );
  save.title = "Save this table";
  return box(
    key,
    "card",
    box(`${key}-head`, "head", el("h3", "", title), save),
    note && el("p", "note lines", note),
    box(`${key}-scroll`, "scroll", tableOf(head, rows.map(cellsOf))),
  );
}
