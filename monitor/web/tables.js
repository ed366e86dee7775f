// Draws the view's tables.
import { badge, box, button, download, el, prose } from "./dom.js";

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
  const lead = columns.filter((column) => !column.name).length;
  const linesOf = (/** @type {Row} */ row) => {
    const cells = columns.map((column, at) => {
      const { name, numeric } = column;
      const classes = [numeric && "number", row.stalled && at === lead - 1 && "bad"];
      const text = row.cells[at] || "–";
      const isVerdict = row.tone && at === columns.length - 1;
      const content = isVerdict ? [badge(text, row.tone)] : column.prose ? prose(text) : [text];
      const cell = el("td", classes.filter(Boolean).join(" "), ...content);
      if (name) Object.assign(cell, { title: row.exact[at - lead] }).dataset.column = name;
      return cell;
    });
    if (row.saturated) cells[lead - 1].append(" ", badge("saturated", "warn"));
    if (!row.remark) return [cells];
    // Under its row, and in view however wide the table is.
    const remark = el("td", "remark", el("div", "", ...prose(row.remark)));
    remark.colSpan = columns.length;
    return [cells, [remark]];
  };
  const head = [columns.map((column) => el("th", column.numeric ? "number" : "", column.title))];
  if (columns.some((column) => column.group)) head.unshift(groupCells(columns));
  const save = button(`${key}-save`, "CSV", () =>
    download(`${title}.csv`, new Blob([csv], { type: "text/csv" })),
  );
  save.title = "Save this table";
  return box(
    key,
    "card",
    box(`${key}-head`, "head", el("h3", "", title), save),
    note && el("p", "note lines", ...prose(note)),
    box(`${key}-scroll`, "scroll", tableOf(head, rows.flatMap(linesOf))),
  );
}
