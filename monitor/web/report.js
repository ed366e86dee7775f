// report.html, which holds its results and asks for nothing.
import { box, el, place } from "./dom.js";
import { warningList } from "./findings.js";
import { pageHeader } from "./header.js";
import { alertRow, tile } from "./live.js";
import { methodSections } from "./method.js";
import { resultsView } from "./results.js";
import { themeSwitch } from "./theme.js";

/** @type {View} */
const stored = JSON.parse(document.getElementById("data")?.textContent ?? "");
const drawResults = resultsView(drawReport, (run, part) => run[part]);
const themeButton = themeSwitch(drawReport);

function overview() {
  const tiles = stored.counts.map(({ label, count, of }) => tile(label, count, of));
  return [
    stored.unfinished &&
      box("problems", "problems", alertRow("Unfinished campaign", "warn current", stored.unfinished)),
    box("overview", "card", el("div", "tiles", ...tiles)),
  ];
}

function drawReport() {
  document.title = `${stored.name} · discobench report`;
  document.body.className = "report";
  const sections = box("results", "sections", ...drawResults(stored), ...methodSections(stored));
  place(document.body, pageHeader(stored, themeButton), ...overview(), warningList(stored), sections);
}

drawReport();
