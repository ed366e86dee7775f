// The top of both pages.
import { box, el } from "./dom.js";

/**
 * @param {View} view
 * @param {Child[]} more To its right
 */
export function pageHeader({ name, about }, ...more) {
  const title = el(
    "div",
    "grow",
    el("div", "brand", "discobench"),
    el("h1", "", name),
    el("span", "note", about),
  );
  return box("header", "header", title, ...more);
}
