// The report's account of how its figures came about.
import { box, el, folded, section } from "./dom.js";
import { facts } from "./findings.js";
import { tableCard } from "./tables.js";

/** @param {View} view */
export function methodSections(view) {
  const documents = view.documents.map(({ title, text }, at) =>
    folded(`document-${at}`, title, () => [el("pre", "card", text)], at === 0),
  );
  const overrides = view.overrides.rows.length
    ? tableCard(view.overrides)
    : el("p", "card note", "Nothing was overridden.");
  return [
    section("method", "Method", box("method-card", "card", facts(view.method))),
    section("environment", "Environment", ...view.environment.map(tableCard)),
    section("overrides", "Overrides and files", overrides, ...documents),
  ];
}
