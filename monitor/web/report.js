// report.html, which holds its results and asks for nothing.
import { box, el, place } from "./dom.js";
import { warningList } from "./findings.js";
import { countOf } from "./format.js";
import { pageHeader } from "./header.js";
import { alertRow, tile } from "./live.js";
import { methodSections } from "./method.js";
import { resultsView } from "./results.js";
import { rowsOf } from "./series.js";
import { themeSwitch } from "./theme.js";

/** @type {Results} */
const stored = JSON.parse(document.getElementById("data")?.textContent ?? "");
const drawResults = resultsView(drawReport, (run) => run.distribution ?? []);
const themeButton = themeSwitch(drawReport);

function overview() {
  const count = (/** @type {string} */ status) => stored.runs.filter((run) => run.status === status).length;
  const points = rowsOf(stored.points);
  const tiles = [
    tile("Points measured", points.filter((row) => row.runs).length, points.length),
    tile("Runs complete", count("complete"), count("complete") + count("incomplete")),
    tile("Runs on a saturated host", stored.runs.filter((run) => run.saturated).length),
    tile("Runs skipped", count("skipped")),
    tile("Runs invalid", count("invalid")),
  ];
  const planned = points.reduce((sum, row) => sum + Number(row.repetitions), 0);
  const missing = stored.campaign.search ? 0 : planned - stored.runs.length + count("invalid");
  const text = `${countOf(missing, "run")} of ${planned} had no result when this report was written.`;
  return [
    missing > 0 && box("problems", "problems", alertRow("Unfinished campaign", "warn current", text)),
    box("overview", "card", el("div", "tiles", ...tiles)),
  ];
}

function drawReport() {
  document.title = `${stored.campaign.name} · discobench report`;
  document.body.className = "report";
  const sections = box("results", "sections", ...drawResults(stored), ...methodSections(stored));
  place(document.body, pageHeader(stored, themeButton), ...overview(), warningList(stored), sections);
}

drawReport();
