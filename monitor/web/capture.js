// What the packets show, in the report of a capture and on the page of a watch.
import { chartCard } from "./chart.js";
import { box, section } from "./dom.js";
import { tableCard } from "./tables.js";
import { timelineFigures } from "./timeline.js";

const FINDINGS = ["problem", "event"];
const COVERAGE = ["unseen", "check"];

/**
 * @param {View} view
 * @param {string} origin What the times count from
 */
export function captureSections(view, origin) {
  const figures = timelineFigures({ view, clock: "real" }, origin, view.timeline[0], "Storms are shaded");
  const charts = figures.map((figure, at) => chartCard(`timeline-${at}`, figure));
  const cards = (/** @type {(key: string) => boolean} */ belongs) =>
    view.answers.filter(({ key }) => belongs(key)).map(tableCard);
  return [
    section("findings", "Findings", ...cards((key) => FINDINGS.includes(key))),
    section("timeline", "Over time", box("timeline-charts", "charts", ...charts)),
    section("tables", "Who is there", ...cards((key) => ![...FINDINGS, ...COVERAGE].includes(key))),
    section("coverage", "What the packets prove", ...cards((key) => COVERAGE.includes(key))),
  ];
}
