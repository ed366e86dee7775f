// One run over time: a chart for each of its lines, all on the same axis of time.
import { withBands } from "./bands.js";
import { axis, chartConfig } from "./chart.js";
import { quantity, rounded } from "./format.js";
import { seriesColour } from "./theme.js";

/**
 * @param {{view: View, clock: string}} plot
 * @param {string} note
 * @param {RunTimeline} timeline
 * @param {string} shading What the bands are
 * @returns {Figure[]}
 */
export function timelineFigures(
  plot,
  note,
  { times_s: times, lines, bands },
  shading = "Steps are shaded, darker until the return",
) {
  const clock = plot.clock === "real" ? "" : `${plot.clock}, `;
  return lines.map(({ label, unit, values, has_gaps: hasGaps }) => ({
    title: `${label}, over time${plot.clock === "real" ? "" : ` (${plot.clock})`}`,
    note: `${note}${bands.length > 0 ? `. ${shading}` : ""}`,
    caption: [plot.view.caption],
    config: () => {
      const data = times
        .map((x, at) => ({ x, value: Number(values[at]) }))
        .filter(({ value }) => hasGaps || Number.isFinite(value))
        .map(({ x, value }) => ({
          x,
          y: value / unit.size,
          tip: [`Until ${rounded(x)} s`, quantity([unit], value)],
        }));
      const ink = seriesColour(0);
      const line = {
        data,
        borderColor: ink,
        backgroundColor: ink,
        borderWidth: 2,
        pointRadius: times.length > 64 ? 1 : 2,
        clip: 12,
      };
      const scales = {
        x: { ...axis(`Time (${clock}s)`), suggestedMax: times.at(-1) },
        y: axis(unit.name ? `${label} (${unit.name})` : label),
      };
      return withBands(chartConfig("line", { datasets: [line] }, scales, false), bands);
    },
  }));
}
