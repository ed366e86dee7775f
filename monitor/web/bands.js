// Shades a scenario's steps behind a chart over time: darker until the return, and lighter while it recovers.
import { box, el } from "./dom.js";
import { colour } from "./theme.js";

/**
 * @param {import("chart.js").Chart} chart
 * @param {unknown} _arguments
 * @param {{list?: Band[]}} options
 */
function drawBands({ ctx, chartArea: area, scales }, _arguments, { list = [] }) {
  const pixel = (/** @type {number} */ time) =>
    Math.min(area.right, Math.max(area.left, scales.x.getPixelForValue(time)));
  ctx.save();
  ctx.font = "11px system-ui, sans-serif";
  ctx.textBaseline = "bottom";
  for (const [at, { label, from_s: from, return_s: back, to_s: to, failed }] of list.entries()) {
    ctx.fillStyle = colour(failed ? "bad" : "muted");
    ctx.globalAlpha = 0.12;
    for (const until of [back, to])
      ctx.fillRect(pixel(from), area.top, pixel(until) - pixel(from), area.height);
    ctx.globalAlpha = 1;
    ctx.fillRect(pixel(from), area.top, 0.5, area.height);
    // A name stays over its own band. Where it has no room, its number leads to the line of steps.
    const room = pixel(to) - pixel(from) - 2;
    const name = [`${at + 1}. ${label}`, `${at + 1}`].find((text) => ctx.measureText(text).width <= room);
    if (name) ctx.fillText(name, pixel(from) + 1, area.top - 1);
  }
  ctx.restore();
}

Chart.register({ id: "bands", beforeDatasetsDraw: drawBands });

/**
 * @param {ChartConfig} config
 * @param {Band[]} list
 * @returns {ChartConfig}
 */
export function withBands(config, list) {
  const { options } = config;
  const plugins = { ...options?.plugins, bands: { list } };
  const layout = list.length > 0 ? { padding: { top: 16, right: 8 } } : options?.layout;
  return { ...config, options: { ...options, plugins, layout } };
}

/**
 * Names each step, and says whether it recovered. Neighbours that read alike share an entry.
 * @param {string} key
 * @param {{label: string, recovered?: boolean}[]} steps
 * @param {string} undecided What to say of a step that has no outcome
 */
export function stepLine(key, steps, undecided = "") {
  /** @type {{first: number, last: number, text: string, failed: boolean}[]} */
  const entries = [];
  steps.forEach(({ label, recovered }, at) => {
    const text = `${label}: ${recovered === undefined ? undecided : recovered ? "recovered" : "did not recover"}`;
    const before = entries.at(-1);
    if (before?.text === text) before.last = at + 1;
    else entries.push({ first: at + 1, last: at + 1, text, failed: recovered === false });
  });
  const items = entries.map(({ first, last, text, failed }) =>
    el("span", failed ? "bad" : "", `${first === last ? first : `${first}–${last}`}. ${text}`),
  );
  return items.length > 0 && box(key, "steps note", ...items);
}
