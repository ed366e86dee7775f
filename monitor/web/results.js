// The results on a page: the reader's choices, and the charts and tables that follow from them.
import { chartCard } from "./chart.js";
import { box, button, choice, el, folded, place, section } from "./dom.js";
import { CLASS_METRIC, classFigure, hostFigure, metricFigure, phaseFigure } from "./figures.js";
import { findingCards } from "./findings.js";
import { keyTitle } from "./format.js";
import { hasValue, horizontalKeys, isEmulated, ownSeries, publishedSeries, rowsOf } from "./series.js";
import { pointNamer, pointsCard, runsCard, tableCard } from "./tables.js";
import { seriesColour } from "./theme.js";

/** @type {Record<string, string[]>} */
const MAIN_METRICS = {
  discovery: ["discovery_time_s", "bytes_sent", "bytes_received", "rss_bytes"],
  latency: ["latency_p50_us", "latency_p90_us", "latency_p99_us", "latency_max_us"],
  throughput: ["mbit_per_s", "samples_per_s", "samples_lost_percent", "receiver_cpu_percent"],
};

/** @type {[prefix: string, title: string][]} */
const METRIC_GROUPS = [
  ["server_", "The discovery server"],
  ["joiner_", "Late joiners"],
  ["incumbent_", "What late joiners cost the others"],
  ["idle_", "After discovery"],
];

/** @type {(results: Results) => Metric[]} */
const mainMetrics = (results) =>
  MAIN_METRICS[results.campaign.test].flatMap((name) =>
    results.metrics.filter((metric) => metric.name === name),
  );

/** The charts of the real points, or of the emulated ones. */
class ChartSet {
  /**
   * @param {boolean} emulated
   * @param {() => void} redraw
   * @param {(run: Run) => HostShare[]} distributionOf
   */
  constructor(emulated, redraw, distributionOf) {
    this.emulated = emulated;
    this.key = emulated ? "emulated" : "real";
    this.redraw = redraw;
    this.distributionOf = distributionOf;
    /** @type {Map<string, string | boolean>} What the reader has set, by the name of its control */
    this.chosen = new Map();
  }

  /**
   * @param {string} name
   * @param {string} label
   * @param {boolean} preset
   * @returns {[boolean, HTMLElement]}
   */
  toggle(name, label, preset) {
    const on = Boolean(this.chosen.get(name) ?? preset);
    return [on, button(`${this.key}-${name}`, label, () => this.set(name, !on), on)];
  }

  /**
   * There is no control unless there is a choice.
   * @param {string} name
   * @param {string} label
   * @param {[string, string][]} options
   * @param {string} preset
   * @returns {[string, Child]}
   */
  select(name, label, options, preset = options[0][0]) {
    const value = options.find(([one]) => one === this.chosen.get(name))?.[0] ?? preset;
    const control = choice(`${this.key}-${name}`, label, options, value, (picked) => this.set(name, picked));
    return [value, options.length > 1 && control];
  }

  /**
   * @param {string} name
   * @param {string | boolean} value
   */
  set(name, value) {
    this.chosen.set(name, value);
    this.redraw();
  }

  /** @param {Results} results */
  draw(results) {
    const all = rowsOf(results.points).filter((row) => isEmulated(row) === this.emulated);
    if (!all.some((row) => row.runs)) return null;
    const hasBursts = results.best_points.length > 0 && results.best_points.length < all.length;
    const [best, bestSwitch] = this.toggle("best", "Best over bursts", hasBursts);
    const rows = best ? all.filter((row) => results.best_points.includes(Number(row.point))) : all;
    const keys = horizontalKeys(results, rows).filter((key) => !(best && key.startsWith("burst")));
    const [x, xChoice] = this.select(
      "x",
      "Against",
      keys.map((key) => [key, keyTitle(key)]),
    );
    const [logX, logXSwitch] = this.toggle("log-x", "Log x", x === "sample_size_bytes");
    const [logY, logYSwitch] = this.toggle("log-y", "Log y", false);
    const [clipped, clipSwitch] = this.toggle("clip", "Measured range only", false);

    const own = ownSeries(results, rows, x, best);
    const published = publishedSeries(results, own, x, this.emulated);
    const reach = rows.reduce((most, row) => (row.runs ? Math.max(most, Number(row[x])) : most), 0);
    for (const series of clipped ? published : []) {
      series.rows = series.rows.filter((row) => Number(row[x]) <= reach);
    }
    const listed = [...own.filter((series) => series.rows.some((row) => row.runs)), ...published];
    const series = listed.filter(({ name }) => this.chosen.get(`series-${name}`) !== false);
    const plot = { results, emulated: this.emulated, x, series, logX, logY };
    const controls = [
      xChoice,
      hasBursts && bestSwitch,
      published.length > 0 && clipSwitch,
      logXSwitch,
      logYSwitch,
    ];
    const title = el("h2", "", this.emulated ? "Emulated results" : "Results");
    return box(
      this.key,
      "section",
      box(`${this.key}-head`, "head", title, box(`${this.key}-controls`, "controls", ...controls)),
      this.emulated &&
        el(
          "p",
          "card caution",
          "These participants ran on slowed clocks. Their times are emulated, not measured in real time.",
        ),
      this.legend(plot, listed),
      this.grid("main", plot, mainMetrics(results)),
      results.campaign.test === "discovery" &&
        this.breakdowns(
          plot,
          listed.filter((one) => !one.published),
        ),
      ...this.furtherMetrics(plot),
    );
  }

  /**
   * @param {Plot} plot
   * @param {Series[]} listed
   */
  legend(plot, listed) {
    const switches = listed.map((series) => {
      const [, control] = this.toggle(`series-${series.name}`, series.name, true);
      const swatch = el("span", series.published ? "swatch dotted" : "swatch");
      swatch.style.color = seriesColour(series.colour);
      return place(control, swatch, series.name);
    });
    const rows = listed.flatMap((series) => (series.published ? [] : series.rows));
    const discovery = plot.results.campaign.test === "discovery";
    const sign = (/** @type {string} */ classes, /** @type {string} */ text) =>
      el("span", "", el("span", classes), text);
    const key = el(
      "span",
      "key",
      discovery && sign("swatch", "median"),
      discovery && sign("swatch dashed", "minimum, maximum"),
      rows.some((row) => Number(row.runs_complete) < Number(row.runs)) &&
        sign("cross", "incomplete runs (on top: no figure)"),
      rows.some((row) => row.runs_saturated) && sign("ring", "saturated host"),
      listed.some((series) => series.published) && sign("swatch dotted", "published, not measured here"),
    );
    return box(`${this.key}-legend`, "legend", ...switches, key);
  }

  /**
   * @param {string} name
   * @param {Plot} plot
   * @param {Metric[]} metrics
   */
  grid(name, plot, metrics) {
    const cards = metrics.map((metric) => {
      const credited = plot.series.some(
        (one) => one.published && one.rows.some((row) => hasValue(row, metric.name)),
      );
      const series = plot.series.filter((one) => credited || !one.published);
      const credit = credited && el("p", "note credit", `Dotted: ${plot.results.reference?.credit}`);
      return chartCard(`${this.key}-${metric.name}`, metricFigure({ ...plot, series }, metric), credit);
    });
    return box(`${this.key}-${name}`, "charts", ...cards);
  }

  /**
   * @param {Plot} plot
   * @param {Series[]} own
   */
  breakdowns(plot, own) {
    if (!own.length) return null;
    const [name, seriesChoice] = this.select(
      "detail",
      "Series",
      own.map((series) => [series.name, series.name]),
    );
    const series = own.find((one) => one.name === name) ?? own[0];
    const sizes = new Map(series.rows.map((row) => [row.point, Number(row[plot.x])]));
    const pointOf = pointNamer(plot.results);
    const nameOf = (/** @type {Run} */ run) =>
      `Run ${run.id}: ${pointOf(run).settings}${run.status === "complete" ? "" : `, ${run.status}`}${run.saturated ? ", saturated" : ""}`;
    const runs = plot.results.runs
      .filter((run) => sizes.has(run.point) && ["complete", "incomplete"].includes(run.status))
      .sort((a, b) => Number(sizes.get(a.point)) - Number(sizes.get(b.point)));
    const largest = runs.findLast((run) => run.status === "complete") ?? runs[runs.length - 1];
    if (!largest) return null;
    const [id, runChoice] = this.select(
      "run",
      "Run",
      runs.map((run) => [String(run.id), nameOf(run)]),
      String(largest.id),
    );
    const run = runs.find((one) => String(one.id) === id) ?? largest;
    const controls = box(`${this.key}-detail-controls`, "controls", seriesChoice, runChoice);
    return box(
      `${this.key}-breakdowns`,
      "section",
      box(`${this.key}-breakdowns-head`, "head", el("h3", "", "Where the bytes and the time go"), controls),
      box(
        `${this.key}-breakdown-charts`,
        "charts tall",
        chartCard(`${this.key}-classes`, classFigure(plot, series)),
        chartCard(`${this.key}-phases`, phaseFigure(plot, series)),
        chartCard(`${this.key}-hosts`, hostFigure(plot, nameOf(run), this.distributionOf(run))),
      ),
    );
  }

  /** @param {Plot} plot */
  furtherMetrics(plot) {
    const rows = plot.series.flatMap((series) => series.rows);
    const main = mainMetrics(plot.results);
    const measured = plot.results.metrics.filter(
      (metric) => !main.includes(metric) && rows.some((row) => hasValue(row, metric.name)),
    );
    const groups = METRIC_GROUPS.map(([prefix, title]) => {
      const metrics = measured.filter(({ name }) => name.startsWith(prefix));
      const grid = () => this.grid(`${prefix}charts`, plot, metrics);
      return metrics.length > 0 && box(`${this.key}-${prefix}group`, "section", el("h3", "", title), grid());
    });
    const rest = measured
      .filter(({ name }) => !METRIC_GROUPS.some(([prefix]) => name.startsWith(prefix)))
      .map(({ name, label }) => ({ name, label: CLASS_METRIC.test(name) ? `Bytes sent: ${label}` : label }));
    const more = () => [this.grid("more-charts", plot, rest)];
    return [...groups, rest.length > 0 && folded(`${this.key}-more`, `${rest.length} more metrics`, more)];
  }
}

/**
 * Gives what draws the results, as sections of a page: the real charts, the emulated ones, and the rest.
 * @param {() => void} redraw
 * @param {(run: Run) => HostShare[]} distributionOf
 */
export function resultsView(redraw, distributionOf) {
  const sets = [false, true].map((emulated) => new ChartSet(emulated, redraw, distributionOf));
  return (/** @type {Results} */ results) => {
    const charts = sets.map((set) => set.draw(results));
    const answers = results.answers.map((answer, at) =>
      tableCard(`answer-${at}`, answer.title, answer.note, answer),
    );
    return [
      ...charts,
      !charts.some(Boolean) &&
        section("no-results", "Results", el("p", "card note", "No run has given a result.")),
      section("answers", "Answers", ...answers),
      section("findings", "Incomplete runs", findingCards(results)),
      section(
        "tables",
        "Tables",
        ...sets.map(({ emulated }) => pointsCard(results, mainMetrics(results), emulated)),
        results.reference &&
          folded("published", "The published table", () => {
            const { reference } = results;
            return [reference && tableCard("reference", "Published figures", reference.credit, reference)];
          }),
        folded("run-list", "Every run", () => [runsCard(results)]),
      ),
    ];
  };
}
