// Shades a scenario's steps behind a chart over time: darker until the return, and lighter while it recovers.
import { colour } from "./theme.js";

/**
 * @param {import("chart.js").Chart} chart
 * @param {unknown} _arguments
 * @param {{list?: Band[]}} options
 */
function drawBands({ ctx, chartArea: area, scales }, _arguments, { list = [] }) {
  const pixel = (/** @type {number} */ time) =>
    Math.min(area.right, Math.max(area.left, scales.x.getPixelForValue(time)));
  let labelledTo = -Infinity;
  ctx.save();
  ctx.font = "11px system-ui, sans-serif";
  ctx.textBaseline = "bottom";
  for (const { label, from_s: from, return_s: back, to_s: to, failed } of list) {
    ctx.fillStyle = colour(failed ? "bad" : "muted");
    ctx.globalAlpha = 0.12;
    for (const until of [back, to])
      ctx.fillRect(pixel(from), area.top, pixel(until) - pixel(from), area.height);
    ctx.globalAlpha = 1;
    ctx.fillRect(pixel(from), area.top, 0.5, area.height);
    const width = ctx.measureText(label).width;
    const left = Math.min(pixel(from), area.right - width);
    if (left > labelledTo) {
      ctx.fillText(label, left, area.top - 1);
      labelledTo = left + width + 6;
    }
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
