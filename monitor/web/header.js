// The top of both pages.
import { box, el } from "./dom.js";
import { countOf } from "./format.js";

/**
 * @param {Results} results
 * @param {Child[]} more To its right
 */
export function pageHeader({ campaign }, ...more) {
  const started = `${new Date(1000 * campaign.started_unix_s).toISOString().slice(0, 16).replace("T", " ")} UTC`;
  const about = [
    `${campaign.test} test`,
    `${countOf(campaign.hosts.length, "host")} (${campaign.lab})`,
    started,
  ];
  const title = el(
    "div",
    "grow",
    el("div", "brand", "discobench"),
    el("h1", "", campaign.name),
    el("span", "note", about.join(" · ")),
  );
  return box("header", "header", title, ...more);
}
