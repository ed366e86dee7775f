// What the figures say, and what casts doubt on them: warnings, and the runs that did not complete.
import { box, el, folded, prose } from "./dom.js";
import { countOf } from "./format.js";
import { tableCard } from "./tables.js";

const OPEN_FINDINGS = 3;

/** @param {View} view */
export function openingCard({ opening }) {
  const sentences = opening.map(({ text, tone }) => el("p", tone, ...prose(text)));
  return sentences.length > 0 && box("opening", "card opening", ...sentences);
}

/** @param {View} view */
export function warningList({ warnings }) {
  const items = warnings.map((text) => el("li", "", ...prose(text)));
  return (
    items.length > 0 &&
    box("warnings", "card caution", el("h3", "", "Read with care"), el("ul", "", ...items))
  );
}

/** @param {Titled[]} entries */
export function facts(entries) {
  const items = entries.flatMap(({ title, text }) => [el("dt", "", title), el("dd", "", ...prose(text))]);
  return el("dl", "", ...items);
}

/** @param {View} view */
export function findingCards({ findings }) {
  const cards = findings.map((finding, at) => {
    const body = () => [facts(finding.facts), ...finding.tables.map(tableCard)];
    return folded(finding.key, finding.title, body, at < OPEN_FINDINGS);
  });
  const note = `${countOf(findings.length, "run")} timed out, crashed or lost matches. Each ranks as infinitely slow.`;
  return cards.length > 0 && box("finding-list", "card findings", el("p", "note", note), ...cards);
}
