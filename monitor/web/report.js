// report.html, which holds its results and asks for nothing.
import { captureSections } from "./capture.js";
import { box, el, place } from "./dom.js";
import { openingCard, warningList } from "./findings.js";
import { pageHeader } from "./header.js";
import { alertRow, tile } from "./live.js";
import { methodSections } from "./method.js";
import { resultsView } from "./results.js";
import { tableCard } from "./tables.js";
import { themeSwitch } from "./theme.js";
import { trendSections } from "./trend.js";

/** @type {View} */
const stored = JSON.parse(document.getElementById("data")?.textContent ?? "");
const drawResults = resultsView(drawReport, (run, part) => run[part]);
const themeButton = themeSwitch(drawReport);

function overview() {
  const tiles = stored.counts.map(({ label, count, of }) => tile(label, count, of));
  return [
    openingCard(stored),
    ...stored.first_answers.map(tableCard),
    stored.unfinished &&
      box("problems", "problems", alertRow("Unfinished campaign", "warn current", [stored.unfinished])),
    tiles.length > 0 && box("overview", "card", el("div", "tiles", ...tiles)),
  ];
}

function drawReport() {
  document.title = `${stored.name} · discobench report`;
  document.body.className = "report";
  const parts =
    stored.test === "capture"
      ? captureSections(stored, "From the first packet")
      : stored.test === "trend"
        ? trendSections(stored)
        : [...drawResults(stored), ...methodSections(stored)];
  const sections = box("results", "sections", ...parts);
  place(document.body, pageHeader(stored, themeButton), ...overview(), warningList(stored), sections);
}

drawReport();
