// The charts of results, which the dashboard and the report share.
import { axis, chartConfig } from "./chart.js";
import { countOf, describeKeys, exact, keyTitle, quantity, unitOf } from "./format.js";
import { hasValue, spreadOf } from "./series.js";
import { colour, seriesColour } from "./theme.js";

const STATISTICS = ["minimum", "median", "maximum"];
const MARKERS = /** @type {const} */ (["circle", "rect", "triangle"]);
const MOST_MARKED_POINTS = 40;
const MOST_SHADED_SERIES = 2;
const MOST_OWN_TICKS = 24;

export const CLASS_METRIC = /^bytes_sent_(?!total$)/;
const PHASES = [
  ["enable_time_s", "Enabled"],
  ["participant_discovery_time_s", "Found all participants"],
  ["authentication_time_s", "Authenticated all peers"],
  ["discovery_time_s", "Complete"],
];

/** @type {(plot: Plot, text: string) => string} */
const titled = (plot, text) => (plot.emulated ? `${text} (emulated)` : text);

/** @type {(row: Row) => boolean} */
const hasIncompleteRuns = (row) => Number(row.runs_complete) < Number(row.runs);

/** @type {(rows: Row[]) => number} */
const markerRadius = (rows) => (rows.length > MOST_MARKED_POINTS ? 1 : 3);

/** @type {(numbers: number[]) => number} */
const largestOf = (numbers) => numbers.reduce((most, number) => (number > most ? number : most), 0);

/** @param {Plot} plot */
function captionOf(plot) {
  const { name, lab, version } = plot.results.campaign;
  const published = plot.series.some((series) => series.published);
  return [
    `${name}, on ${lab}. discobench ${version}.`,
    published
      ? `Dotted: figures from ${plot.results.reference?.credit}, which this campaign did not measure.`
      : "",
  ];
}

/**
 * @param {Plot} plot
 * @param {Line[]} lines
 */
function horizontalAxis(plot, lines) {
  const sizes = [...new Set(lines.flatMap((line) => line.data.map((point) => point.x)))].sort(
    (a, b) => a - b,
  );
  const scale = { ...axis(keyTitle(plot.x), plot.logX), beginAtZero: false, bounds: "data" };
  scale.grid.color = "transparent";
  if (sizes.length > MOST_OWN_TICKS) return { ...scale, bounds: "ticks" };
  // Ticks stand where the points are, unless they would crowd the one before.
  const along = plot.logX ? Math.log : Number;
  const room = (along(sizes.at(-1) ?? 1) - along(sizes[0])) / 12;
  /** @type {number[]} */
  const ticks = [];
  for (const size of sizes) {
    if (!ticks.length || along(size) - along(ticks[ticks.length - 1]) >= room) ticks.push(size);
  }
  scale.ticks.maxTicksLimit = MOST_OWN_TICKS;
  scale.afterBuildTicks = (built) => {
    built.ticks = ticks.map((value) => ({ value }));
  };
  return scale;
}

/**
 * @param {Plot} plot
 * @param {string} label
 * @param {Unit} unit
 * @param {boolean} logarithmic
 */
function verticalAxis(plot, label, unit, logarithmic) {
  const inUnit = [plot.emulated && "emulated", unit.name].filter(Boolean).join(", ");
  return axis(inUnit ? `${label} (${inUnit})` : label, logarithmic);
}

/**
 * @param {Plot} plot
 * @param {Series} series
 * @param {Row} row
 * @param {string} metric
 */
function tipOf(plot, series, row, metric) {
  const spread = spreadOf(row, metric);
  const named = spread.filter(Number.isFinite).length > 1;
  const figures = spread.map((value, at) =>
    Number.isFinite(value)
      ? titled(plot, `${named ? `${STATISTICS[at]} ` : ""}${quantity(metric, value)}`)
      : "",
  );
  return [
    describeKeys(row, [plot.x]),
    series.name,
    ...figures.reverse(),
    row.burst ? describeKeys(row, ["burst", "burst_interval_s"]) : "",
    series.published ? "" : `${exact(row.runs_complete)} of ${countOf(Number(row.runs), "run")} complete`,
    row.runs_saturated ? `${exact(row.runs_saturated)} on a saturated host` : "",
  ].filter(Boolean);
}

/** @type {(plot: Plot, series: Series) => Row[]} */
function rowsToDraw(plot, series) {
  return series.rows.filter((row) => (series.published || row.runs) && !(plot.logX && !row[plot.x]));
}

/** @type {(plot: Plot, value: number, unit: Unit) => number} */
const heightOf = (plot, value, unit) => (plot.logY && value <= 0 ? NaN : value / unit.size);

/**
 * @param {Plot} plot
 * @param {Series} series
 * @param {string} metric
 * @param {Unit} unit
 * @returns {Line[]}
 */
function linesOf(plot, series, metric, unit) {
  const rows = rowsToDraw(plot, series).filter((row) => !series.published || hasValue(row, metric));
  const ink = seriesColour(series.colour);
  const points = (/** @type {Row[]} */ some, /** @type {number} */ statistic) =>
    some.map((row) => ({
      x: Number(row[plot.x]),
      y: heightOf(plot, spreadOf(row, metric)[statistic], unit),
      tip: tipOf(plot, series, row, metric),
    }));
  const common = { borderColor: ink, backgroundColor: ink, clip: 12 };
  const bound = { ...common, borderWidth: 1.25, borderDash: series.published ? [1, 3] : [5, 4] };
  // A point without neighbours has no line to show its bounds.
  const isLone = (/** @type {number} */ at) =>
    ![rows[at - 1], rows[at + 1]].some((row) => row && hasValue(row, metric));
  const boundMarker = {
    pointRadius: rows.map((_, at) => (isLone(at) ? 6 : 0)),
    pointStyle: /** @type {const} */ ("line"),
  };
  const shaded = plot.series.length <= MOST_SHADED_SERIES;
  const middle = {
    ...common,
    label: rows.some((row) => hasValue(row, metric) || hasIncompleteRuns(row)) ? series.name : "",
    data: points(rows, 1),
    borderWidth: 2,
    borderDash: series.published ? [2, 3] : [],
    pointStyle: series.published ? "rectRot" : MARKERS[series.colour % MARKERS.length],
    pointRadius: rows.map((row) => markerRadius(rows) + (row.runs_saturated ? 1 : 0)),
    pointBorderWidth: markerRadius(rows) / 2,
    pointBackgroundColor: rows.map((row) => (row.runs_saturated ? colour("card") : ink)),
  };
  const cross = { ...common, showLine: false, pointStyle: "crossRot", pointRadius: 8, pointBorderWidth: 2.5 };
  const failed = series.published ? [] : points(rows.filter(hasIncompleteRuns), 1);

  return /** @type {Line[]} */ ([
    middle,
    { ...bound, ...boundMarker, data: points(rows, 0) },
    { ...bound, ...boundMarker, data: points(rows, 2), fill: shaded && "-1", backgroundColor: `${ink}18` },
    { ...cross, data: failed.filter(({ y }) => !Number.isNaN(y)) },
    { ...cross, data: failed.filter(({ y }) => Number.isNaN(y)), yAxisID: "edge", pointRadius: 6 },
  ]).filter((line) => line.yAxisID !== "edge" || line.data.length > 0);
}

/**
 * The crosses that have no figure go in a strip above the scale, where none can be read off.
 * Gives them their places, and the strip's height in rows.
 * @param {Line[]} lines
 */
function stackCrosses(lines) {
  /** @type {Map<number, number>} */
  const taken = new Map();
  for (const point of lines.flatMap((line) => (line.yAxisID === "edge" ? line.data : []))) {
    point.y = (taken.get(point.x) ?? 0) + 1;
    taken.set(point.x, point.y);
  }
  return largestOf([...taken.values()]);
}

/**
 * One metric against the horizontal key.
 * @param {Plot} plot
 * @param {Metric} metric
 * @returns {Figure}
 */
export function metricFigure(plot, metric) {
  const rows = plot.series.flatMap((series) => rowsToDraw(plot, series));
  const unit = unitOf(metric.name, largestOf(rows.flatMap((row) => spreadOf(row, metric.name))));
  const own = plot.series.filter((series) => !series.published).flatMap((series) => series.rows);
  const discovery = plot.results.campaign.test === "discovery";
  const key = [
    discovery && "Solid: the median participant. Dashed: the minimum and the maximum.",
    own.some(hasIncompleteRuns) && "Crosses: incomplete runs; above the scale, too many for a figure.",
    own.some((row) => row.runs_saturated) && "Hollow: a host was saturated.",
  ];
  return {
    title: titled(plot, metric.label),
    note: discovery ? "Per participant; median of the runs" : "Median of the runs",
    caption: [...key.map((line) => line || ""), ...captionOf(plot)],
    config: (legend) => {
      const datasets = plot.series.flatMap((series) => linesOf(plot, series, metric.name, unit));
      const height = stackCrosses(datasets);
      const y = verticalAxis(plot, metric.label.length > 24 ? "Value" : metric.label, unit, plot.logY);
      const strip = {
        type: "linear",
        position: "left",
        min: 0,
        max: height,
        ticks: { display: false },
        grid: { display: false, drawBorder: false },
      };
      const scales = {
        x: horizontalAxis(plot, datasets),
        y: { ...y, stack: "left", stackWeight: 12 },
        ...(height > 0 && { edge: { ...strip, stack: "left", stackWeight: Math.min(height, 4) } }),
      };
      return chartConfig("line", { datasets }, scales, legend);
    },
  };
}

/**
 * @param {Plot} plot
 * @param {Series} series
 * @returns {Figure}
 */
export function classFigure(plot, series) {
  const rows = series.rows.filter((row) => hasValue(row, "bytes_sent"));
  const classes = plot.results.metrics.filter(({ name }) => CLASS_METRIC.test(name));
  const unit = unitOf("bytes", largestOf(rows.map((row) => spreadOf(row, "bytes_sent")[1])));
  const barsOf = (/** @type {Metric} */ { name, label }, /** @type {number} */ index) => ({
    label,
    backgroundColor: seriesColour(index),
    maxBarThickness: 48,
    data: rows.map((row) => {
      const bytes = spreadOf(row, name)[1];
      const tip = [describeKeys(row, [plot.x]), `${label}: ${quantity(name, bytes)}`];
      return { x: exact(row[plot.x]), y: bytes / unit.size, tip };
    }),
  });
  return {
    title: titled(plot, "Bytes sent, by class of traffic"),
    note: `The median of each class; ${series.name}`,
    caption: captionOf({ ...plot, series: [series] }),
    config: () => {
      const datasets = classes.map(barsOf).filter(({ data }) => data.some(({ y }) => y > 0));
      const title = { display: true, text: keyTitle(plot.x), padding: 2 };
      const scales = {
        x: { type: "category", stacked: true, title, grid: { display: false }, ticks: { maxRotation: 0 } },
        y: { ...verticalAxis(plot, "Bytes sent", unit, false), stacked: true },
      };
      return chartConfig("bar", { labels: rows.map((row) => exact(row[plot.x])), datasets }, scales, true);
    },
  };
}

/**
 * The phases overlap, so they are lines from one start and not a stack.
 * @param {Plot} plot
 * @param {Series} series
 * @returns {Figure}
 */
export function phaseFigure(plot, series) {
  const rows = rowsToDraw(plot, series);
  const times = rows.flatMap((row) => PHASES.map(([name]) => spreadOf(row, name)[1]));
  const unit = unitOf("time_s", largestOf(times));
  const lineOf = (/** @type {string[]} */ [name, label], /** @type {number} */ index) => ({
    label,
    borderColor: seriesColour(index),
    backgroundColor: seriesColour(index),
    borderWidth: 2,
    clip: 12,
    pointStyle: MARKERS[index % MARKERS.length],
    pointRadius: markerRadius(rows),
    data: rows.map((row) => {
      const time = spreadOf(row, name)[1];
      const tip = [describeKeys(row, [plot.x]), titled(plot, `${label}: ${quantity(name, time)}`)];
      return { x: Number(row[plot.x]), y: heightOf(plot, time, unit), tip };
    }),
  });
  return {
    title: titled(plot, "Time by phase"),
    note: `From the start, for the median participant; ${series.name}`,
    caption: captionOf({ ...plot, series: [series] }),
    config: () => {
      const datasets = PHASES.map(lineOf).filter(({ data }) => data.some(({ y }) => Number.isFinite(y)));
      const scales = { x: horizontalAxis(plot, datasets), y: verticalAxis(plot, "Time", unit, plot.logY) };
      return chartConfig("line", { datasets }, scales, true);
    },
  };
}

/**
 * A box for each host: the whole range, the middle half, and the median.
 * @param {Plot} plot
 * @param {string} runName
 * @param {HostShare[]} shares
 * @returns {Figure}
 */
export function hostFigure(plot, runName, shares) {
  const unit = unitOf("time_s", largestOf(shares.flatMap((share) => share.quartiles)));
  const labels = shares.map(({ host, incomplete }) =>
    incomplete ? `${host} (${incomplete} incomplete)` : host,
  );
  const spans = (/** @type {number} */ from, /** @type {number} */ to) =>
    shares.flatMap(({ quartiles, complete }, at) => {
      if (!complete) return [];
      const figures = STATISTICS.map((name, i) =>
        titled(plot, `${name} ${quantity("time_s", quartiles[2 * i])}`),
      );
      const tip = [labels[at], ...figures.reverse(), `${countOf(complete, "participant")} complete`];
      return [{ y: labels[at], x: [quartiles[from] / unit.size, quartiles[to] / unit.size], tip }];
    });
  return {
    title: titled(plot, "Discovery time by host"),
    note: runName,
    caption: captionOf({ ...plot, series: [] }),
    config: () => {
      const bar = { grouped: false, minBarLength: 2, maxBarThickness: 16 };
      const ink = seriesColour(0);
      const datasets = [
        { ...bar, label: "Median", data: spans(2, 2), backgroundColor: colour("text") },
        { ...bar, label: "Middle half", data: spans(1, 3), backgroundColor: `${ink}99` },
        { ...bar, label: "Range", data: spans(0, 4), backgroundColor: ink, maxBarThickness: 2 },
      ];
      const scales = {
        x: verticalAxis(plot, "Discovery time", unit, false),
        y: {
          type: "category",
          grid: { display: false },
          ticks: { autoSkip: shares.length > 14, font: { size: 11 } },
        },
      };
      return chartConfig("bar", { labels, datasets }, scales, true, "y");
    },
  };
}
