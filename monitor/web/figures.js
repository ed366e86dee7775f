// The charts of results, which the dashboard and the report share.
import { axis, chartConfig } from "./chart.js";
import { countOf, quantity, unitOf } from "./format.js";
import { colour, seriesColour } from "./theme.js";

const STATISTICS = ["minimum", "median", "maximum"];
const MARKERS = /** @type {const} */ (["circle", "rect", "triangle"]);
const MOST_MARKED_POINTS = 40;
const MOST_SHADED_SERIES = 2;
const MOST_OWN_TICKS = 24;

/**
 * A metric's minimum, median and maximum, each NaN if the mark lacks it.
 * @type {(mark: Mark, metric: Metric) => number[]}
 */
const spreadOf = (mark, metric) => mark.figures.slice(3 * metric.place, 3 * metric.place + 3).map(Number);

/** @type {(mark: Mark, metric: Metric) => boolean} */
export const hasValue = (mark, metric) => spreadOf(mark, metric).some(Number.isFinite);

/** @type {(plot: Plot, text: string) => string} */
const titled = (plot, text) => (plot.clock === "real" ? text : `${text} (${plot.clock})`);

/** @type {(mark: Mark) => boolean} */
const hasIncompleteRuns = (mark) => mark.runs_complete < mark.runs;

/** @type {(marks: Mark[]) => number} */
const markerRadius = (marks) => (marks.length > MOST_MARKED_POINTS ? 1 : 3);

/** @type {(numbers: number[]) => number} */
const largestOf = (numbers) => numbers.reduce((most, number) => (number > most ? number : most), 0);

/** @param {Plot} plot */
function captionOf(plot) {
  const published = plot.series.some((series) => series.published);
  return [
    plot.panel,
    plot.view.caption,
    published ? `Dotted: figures from ${plot.view.credit}, which this campaign did not measure.` : "",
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
  const scale = {
    ...axis(plot.x_title, plot.logX),
    beginAtZero: false,
    bounds: "data",
    ...(sizes.length === 1 && sizes[0] > 0 && { min: 0.994 * sizes[0], max: 1.006 * sizes[0] }),
  };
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
  const inUnit = [plot.clock !== "real" && plot.clock, unit.name].filter(Boolean).join(", ");
  return axis(inUnit ? `${label} (${inUnit})` : label, logarithmic);
}

/**
 * @param {Plot} plot
 * @param {Series} series
 * @param {Mark} mark
 * @param {Metric} metric
 */
function tipOf(plot, series, mark, metric) {
  const spread = spreadOf(mark, metric);
  const named = spread.filter(Number.isFinite).length > 1;
  const figures = spread.map((value, at) =>
    Number.isFinite(value)
      ? titled(plot, `${named ? `${STATISTICS[at]} ` : ""}${quantity(metric.units, value)}`)
      : "",
  );
  return [
    mark.label,
    series.name,
    ...figures.reverse(),
    mark.detail,
    series.published ? "" : `${mark.runs_complete} of ${countOf(mark.runs, "run")} complete`,
    mark.runs_saturated ? `${mark.runs_saturated} on a saturated host` : "",
  ].filter(Boolean);
}

/** @type {(series: Series) => Mark[]} */
function marksToDraw(series) {
  return series.marks.filter((mark) => series.published || mark.runs);
}

/**
 * A logarithmic scale would leave out the figures of 0 and less.
 * @type {(plot: Plot, figures: number[]) => {logY: boolean, remark: string}}
 */
function scaleFor(plot, figures) {
  const logY = plot.logY && !figures.some((figure) => figure <= 0);
  return { logY, remark: logY === plot.logY ? "" : "a linear scale, to show 0" };
}

/** @type {(series: Series, metric: Metric) => Forecast[]} */
const forecastsOf = (series, metric) => series.forecasts.filter((one) => one.metric === metric.name);

/**
 * Hollow diamonds with their intervals, on a line of its own kind from the last figure that was measured.
 * @param {Plot} plot
 * @param {Series} series
 * @param {Metric} metric
 * @param {Unit} unit
 * @returns {Line[]}
 */
function forecastLines(plot, series, metric, unit) {
  const forecasts = forecastsOf(series, metric);
  const last = marksToDraw(series).at(-1);
  if (!forecasts.length || !last) return [];
  const ink = seriesColour(series.colour);
  const words = (/** @type {number} */ figure) => quantity(metric.units, figure);
  const data = forecasts.map(({ x, figure, low, high, statistic }) => ({
    x,
    y: figure / unit.size,
    tip: [
      `${plot.x_title} ${x}: a forecast, not run`,
      series.name,
      titled(plot, `${metric.each ? `${STATISTICS[statistic]} ` : ""}${words(figure)}`),
      `from ${words(low)} to ${words(high)}`,
    ],
  }));
  const from = { x: last.x, y: spreadOf(last, metric)[forecasts[0].statistic] / unit.size };
  const common = { borderColor: ink, backgroundColor: colour("card"), borderWidth: 1.25, clip: 12 };
  return [
    {
      ...common,
      label: `${series.name}, forecast`,
      data,
      showLine: false,
      pointStyle: "rectRot",
      pointRadius: 6,
    },
    {
      ...common,
      data: [from, ...data.filter(({ x }) => x > last.x).map(({ x, y }) => ({ x, y }))],
      borderDash: [9, 3, 2, 3],
      borderWidth: 2,
      pointRadius: 0,
    },
    ...forecasts.map(({ x, low, high }) => ({
      ...common,
      data: [low, high].map((end) => ({ x, y: end / unit.size })),
      pointStyle: /** @type {const} */ ("line"),
      pointRadius: 5,
    })),
  ];
}

/**
 * @param {Plot} plot
 * @param {Series} series
 * @param {Metric} metric
 * @param {Unit} unit
 * @returns {Line[]}
 */
function linesOf(plot, series, metric, unit) {
  const marks = marksToDraw(series).filter((mark) => !series.published || hasValue(mark, metric));
  const ink = seriesColour(series.colour);
  const points = (/** @type {Mark[]} */ some, /** @type {number} */ statistic) =>
    some.map((mark) => ({
      x: mark.x,
      y: spreadOf(mark, metric)[statistic] / unit.size,
      tip: tipOf(plot, series, mark, metric),
    }));
  const common = { borderColor: ink, backgroundColor: ink, clip: 12 };
  const bound = { ...common, borderWidth: 1.25, borderDash: series.published ? [1, 3] : [5, 4] };
  // A point without neighbours has no line to show its bounds.
  const isLone = (/** @type {number} */ at) =>
    ![marks[at - 1], marks[at + 1]].some((mark) => mark && hasValue(mark, metric));
  const boundMarker = {
    pointRadius: marks.map((_, at) => (isLone(at) ? 6 : 0)),
    pointStyle: /** @type {const} */ ("line"),
  };
  const shaded = plot.series.length <= MOST_SHADED_SERIES;
  const middle = {
    ...common,
    label: marks.some((mark) => hasValue(mark, metric) || hasIncompleteRuns(mark)) ? series.name : "",
    data: points(marks, 1),
    borderWidth: 2,
    borderDash: series.published ? [2, 3] : [],
    pointStyle: series.published ? "rectRot" : MARKERS[series.colour % MARKERS.length],
    pointRadius: marks.map((mark) => markerRadius(marks) + (mark.runs_saturated ? 1 : 0)),
    pointBorderWidth: markerRadius(marks) / 2,
    pointBackgroundColor: marks.map((mark) => (mark.runs_saturated ? colour("card") : ink)),
  };
  const cross = { ...common, showLine: false, pointStyle: "crossRot", pointRadius: 8, pointBorderWidth: 2.5 };
  const failed = series.published ? [] : points(marks.filter(hasIncompleteRuns), 1);

  return /** @type {Line[]} */ ([
    middle,
    { ...bound, ...boundMarker, data: points(marks, 0) },
    { ...bound, ...boundMarker, data: points(marks, 2), fill: shaded && "-1", backgroundColor: `${ink}18` },
    { ...cross, data: failed.filter(({ y }) => !Number.isNaN(y)) },
    { ...cross, data: failed.filter(({ y }) => Number.isNaN(y)), yAxisID: "edge", pointRadius: 6 },
    ...forecastLines(plot, series, metric, unit),
  ]).filter((line) => line.yAxisID !== "edge" || line.data.length > 0);
}

/**
 * Series of one and the same size would hide each other, so each is drawn a little to the side.
 * @param {Line[][]} series
 * @returns {Line[]}
 */
function sideBySide(series) {
  const sizes = new Set(series.flat().flatMap((line) => line.data.map(({ x }) => x)));
  if (sizes.size !== 1 || series.length < 2) return series.flat();
  return series.flatMap((lines, order) => {
    const shift = 1 + (order - (series.length - 1) / 2) / (100 * series.length);
    return lines.map((line) => ({
      ...line,
      parsing: { xAxisKey: "beside" },
      data: line.data.map((point) => ({ ...point, beside: point.x * shift })),
    }));
  });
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
 * @param {Plot} plot
 * @param {Line[]} lines
 * @param {object} y
 */
function scalesOf(plot, lines, y) {
  const height = stackCrosses(lines);
  const strip = {
    type: "linear",
    position: "left",
    min: 0,
    max: height,
    ticks: { display: false },
    grid: { display: false, drawBorder: false },
  };
  return {
    x: horizontalAxis(plot, lines),
    y: { ...y, stack: "left", stackWeight: 12 },
    ...(height > 0 && { edge: { ...strip, stack: "left", stackWeight: Math.min(height, 4) } }),
  };
}

/**
 * One metric against the horizontal key.
 * @param {Plot} plot
 * @param {Metric} metric
 * @param {Series[]} beside Those of all the charts that share its scale
 * @returns {Figure}
 */
export function metricFigure(plot, metric, beside = plot.series) {
  const figures = beside.flatMap((series) => marksToDraw(series)).flatMap((mark) => spreadOf(mark, metric));
  const forecasts = beside.flatMap((series) => forecastsOf(series, metric));
  figures.push(...forecasts.map(({ high }) => high));
  const unit = unitOf(metric.units, largestOf(figures));
  const least = figures.reduce((so, one) => (one > 0 && one < so ? one : so), largestOf(figures));
  const shared = beside !== plot.series && {
    suggestedMin: least / unit.size,
    suggestedMax: largestOf(figures) / unit.size,
  };
  const own = plot.series.filter((series) => !series.published).flatMap((series) => series.marks);
  const { logY, remark } = scaleFor(plot, figures);
  const key = [
    metric.each && `Solid: the median ${metric.each}. Dashed: the minimum and the maximum.`,
    own.some(hasIncompleteRuns) && "Crosses: incomplete runs; above the scale, too many for a figure.",
    own.some((mark) => mark.runs_saturated) && "Hollow: a host was saturated.",
    forecasts.length > 0 && "Diamonds: a forecast and its interval, at a size that was not run.",
  ];
  return {
    title: titled(plot, metric.label),
    note: [metric.each ? `Per ${metric.each}; median of the runs` : "Median of the runs", plot.panel, remark]
      .filter(Boolean)
      .join("; "),
    caption: [...key.map((line) => line || ""), ...captionOf(plot)],
    config: (legend) => {
      const datasets = sideBySide(plot.series.map((series) => linesOf(plot, series, metric, unit)));
      const y = verticalAxis(plot, metric.label.length > 24 ? "Value" : metric.label, unit, logY);
      return chartConfig("line", { datasets }, scalesOf(plot, datasets, { ...y, ...shared }), legend);
    },
  };
}

/**
 * @param {Plot} plot
 * @param {Series} series
 * @returns {Figure}
 */
export function classFigure(plot, series) {
  const classes = plot.metrics.filter((metric) => metric.traffic_class);
  const marks = series.marks.filter(
    (mark) => hasIncompleteRuns(mark) || classes.some((metric) => hasValue(mark, metric)),
  );
  const labelOf = (/** @type {Mark} */ mark) => (hasIncompleteRuns(mark) ? `${mark.x} ✕` : String(mark.x));
  const sums = marks.map((mark) =>
    classes.reduce((sum, metric) => sum + (spreadOf(mark, metric)[1] || 0), 0),
  );
  const unit = unitOf(classes[0].units, largestOf(sums));
  const barsOf = (/** @type {Metric} */ metric, /** @type {number} */ index) => ({
    label: metric.traffic_class,
    // There is one class more than there are colours, and the last is what the others leave.
    backgroundColor: index === classes.length - 1 ? colour("rest") : seriesColour(index),
    maxBarThickness: 48,
    data: marks.map((mark) => {
      const bytes = spreadOf(mark, metric)[1];
      const tip = [mark.label, `${metric.traffic_class}: ${quantity(metric.units, bytes)}`];
      return { x: labelOf(mark), y: bytes / unit.size, tip };
    }),
  });
  return {
    title: titled(plot, "Bytes sent, by class of traffic"),
    note: `Of each class, the median ${classes[0].each}; ${series.name}${marks.some(hasIncompleteRuns) ? ". ✕: incomplete runs" : ""}`,
    caption: captionOf({ ...plot, series: [series] }),
    config: () => {
      const datasets = classes.map(barsOf).filter(({ data }) => data.some(({ y }) => y > 0));
      const title = { display: true, text: plot.x_title, padding: 2 };
      const scales = {
        x: { type: "category", stacked: true, title, grid: { display: false }, ticks: { maxRotation: 0 } },
        y: { ...verticalAxis(plot, "Bytes sent", unit, false), stacked: true },
      };
      return chartConfig("bar", { labels: marks.map(labelOf), datasets }, scales, true);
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
  const marks = marksToDraw(series);
  const milestones = plot.metrics.filter((metric) => metric.milestone);
  const times = marks.flatMap((mark) => milestones.map((metric) => spreadOf(mark, metric)[1]));
  const unit = unitOf(milestones[0].units, largestOf(times));
  const { logY, remark } = scaleFor(plot, times);
  const lineOf = (/** @type {Metric} */ metric, /** @type {number} */ index) => ({
    label: metric.milestone,
    borderColor: seriesColour(index),
    backgroundColor: seriesColour(index),
    borderWidth: 2,
    clip: 12,
    pointStyle: MARKERS[index % MARKERS.length],
    pointRadius: markerRadius(marks),
    data: marks.map((mark) => {
      const time = spreadOf(mark, metric)[1];
      const tip = [mark.label, titled(plot, `${metric.milestone}: ${quantity(metric.units, time)}`)];
      return { x: mark.x, y: time / unit.size, tip };
    }),
  });
  return {
    title: titled(plot, "Time by phase"),
    note: ["From the start, for the median participant", series.name, remark].filter(Boolean).join("; "),
    caption: captionOf({ ...plot, series: [series] }),
    config: () => {
      /** @type {Line[]} */
      const datasets = milestones.map(lineOf).filter(({ data }) => data.some(({ y }) => Number.isFinite(y)));
      const failed = marks
        .filter(hasIncompleteRuns)
        .map((mark) => ({ x: mark.x, y: 1, tip: [mark.label, "incomplete runs"] }));
      const cross = {
        showLine: false,
        pointRadius: 6,
        pointBorderWidth: 2.5,
        clip: 12,
        borderColor: colour("bad"),
      };
      if (failed.length > 0) {
        datasets.push({
          ...cross,
          pointStyle: "crossRot",
          label: "Incomplete runs",
          data: failed,
          yAxisID: "edge",
        });
      }
      const scales = scalesOf(plot, datasets, verticalAxis(plot, "Time", unit, logY));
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
  const [{ units }] = plot.metrics;
  const unit = unitOf(units, largestOf(shares.flatMap((share) => share.quartiles)));
  const labels = shares.map(({ host, incomplete }) =>
    incomplete ? `${host} (${incomplete} incomplete)` : host,
  );
  const spans = (/** @type {number} */ from, /** @type {number} */ to) =>
    shares.flatMap(({ quartiles, complete }, at) => {
      if (!complete) return [];
      const figures = STATISTICS.map((name, i) =>
        titled(plot, `${name} ${quantity(units, quartiles[2 * i])}`),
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
