// The results on a page: the reader's choices, and the charts and tables that follow from them.
import { stepLine } from "./bands.js";
import { chartCard } from "./chart.js";
import { box, button, choice, el, folded, place, prose, section } from "./dom.js";
import { classFigure, hasValue, hostFigure, metricFigure, phaseFigure } from "./figures.js";
import { findingCards } from "./findings.js";
import { recalled, remember } from "./memory.js";
import { tableCard } from "./tables.js";
import { seriesColour } from "./theme.js";
import { timelineFigures } from "./timeline.js";

const MOST_LEFT_OUT = 3;

/** @type {Record<string, {title: string, caution?: string}>} */
const CLOCKS = {
  real: { title: "Results" },
  slowed: {
    title: "Results on slowed clocks",
    caution: "These participants ran on slowed clocks. Their times are emulated, not measured in real time.",
  },
  modelled: {
    title: "Modelled results",
    caution:
      "These times are a model's prediction for hosts with the stated cores. No such lab was measured.",
  },
};

/** The charts of the points on one clock. */
class ChartSet {
  /**
   * @param {string} clock
   * @param {() => void} redraw
   * @param {DetailOf} detailOf
   */
  constructor(clock, redraw, detailOf) {
    this.key = clock;
    this.redraw = redraw;
    this.detailOf = detailOf;
    this.campaign = "";
  }

  /** @param {string} name Of a control */
  chosen(name) {
    return recalled(`${this.campaign} ${this.key} ${name}`);
  }

  /**
   * @param {string} name
   * @param {string} label
   * @param {boolean} preset
   * @returns {[boolean, HTMLElement]}
   */
  toggle(name, label, preset) {
    const on = Boolean(this.chosen(name) ?? preset);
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
    const value = options.find(([one]) => one === this.chosen(name))?.[0] ?? preset;
    const control = choice(`${this.key}-${name}`, label, options, value, (picked) => this.set(name, picked));
    return [value, options.length > 1 && control];
  }

  /**
   * @param {string} name
   * @param {string | boolean} value
   */
  set(name, value) {
    remember(`${this.campaign} ${this.key} ${name}`, value);
    this.redraw();
  }

  /** @param {View} view */
  draw(view) {
    const all = view.plots.filter((one) => one.clock === this.key);
    if (!all.length) return null;
    this.campaign = view.identity;
    const hasBursts = all[0].best;
    const [best, bestSwitch] = this.toggle("best", "Best over bursts", hasBursts);
    const plots = all.filter((one) => one.best === (best && hasBursts));
    const [x, xChoice] = this.select(
      "x",
      "Against",
      plots.map((one) => [one.x, one.x_title]),
    );
    const chosen = plots.find((one) => one.x === x) ?? plots[0];
    const [wantsLogX, logXSwitch] = this.toggle("log-x", "Log x", chosen.log_x);
    const canLogX = chosen.series.every((one) => one.marks.every((mark) => mark.x > 0));
    const logX = wantsLogX && canLogX;
    const [logY, logYSwitch] = this.toggle("log-y", "Log y", chosen.log_y);
    const [clipped, clipSwitch] = this.toggle("clip", "Measured range only", false);

    const joined = chosen.series.map((one) => ({
      ...one,
      marks: one.marks.map((mark) => ({ ...mark, ...view.points[mark.point] })),
    }));
    const measured = joined.flatMap((one) => one.marks.filter((mark) => mark.runs));
    if (!measured.length) return null;
    const reach = measured.reduce((most, mark) => Math.max(most, mark.x), 0);
    const published = joined.filter((one) => one.published && one.marks.length > 0);
    for (const one of clipped ? published : []) one.marks = one.marks.filter((mark) => mark.x <= reach);
    const own = joined.filter((one) => one.marks.some((mark) => mark.runs));
    const panels = [...new Set(own.map((one) => one.panel))];
    const [panel, panelChoice] = this.select(
      "panel",
      "Charts of",
      panels.map((one) => [one, one]),
    );
    const inPanel = (/** @type {string} */ name) =>
      [...own, ...published].filter((one) => [name, ""].includes(one.panel));
    const listed = inPanel(panel);
    const isOn = (/** @type {Series} */ { name }) => this.chosen(`series-${name}`) !== false;
    const series = listed.filter(isOn);
    const metrics = view.metrics.map((metric, at) => ({ ...metric, place: at }));
    const plot = { view, metrics, clock: this.key, x_title: chosen.x_title, series, logX, logY, panel };
    const controls = [
      listed.length > 2 && this.showChoice([...own, ...published], listed, series),
      xChoice,
      hasBursts && bestSwitch,
      published.length > 0 && clipSwitch,
      canLogX && logXSwitch,
      logYSwitch,
    ];
    const { caution } = CLOCKS[this.key];
    const title = el("h2", "", CLOCKS[this.key].title);
    return box(
      this.key,
      "section",
      box(`${this.key}-head`, "head", title, box(`${this.key}-controls`, "controls", ...controls)),
      caution && el("p", "card caution", caution),
      chosen.note && el("p", "card caution", chosen.note),
      this.legend(plot, listed),
      this.leftOut(joined),
      panels.length > 1 &&
        this.smallMultiples(
          plot,
          panels.map((name) => [name, inPanel(name).filter(isOn)]),
        ),
      panelChoice && box(`${this.key}-panel-head`, "head", panelChoice),
      this.grid(
        "main",
        plot,
        metrics.filter((metric) => metric.main),
      ),
      view.test === "discovery" &&
        this.breakdowns(
          plot,
          listed.filter((one) => !one.published),
        ),
      ...this.furtherMetrics(plot),
    );
  }

  /**
   * It sets the legend's switches, and reads as they stand.
   * @param {Series[]} all Of every panel
   * @param {Series[]} listed
   * @param {Series[]} shown
   */
  showChoice(all, listed, shown) {
    /** @type {[string, string][]} */
    const options = [["all", "all series"]];
    for (const { name } of listed) options.push([`only ${name}`, name]);
    const value =
      shown.length === listed.length ? "all" : shown.length === 1 ? `only ${shown[0].name}` : "some";
    if (value === "some") options.push([value, `${shown.length} of ${listed.length} series`]);
    return choice(`${this.key}-only`, "Show", options, value, (picked) => {
      for (const name of new Set(all.map((one) => one.name))) {
        remember(
          `${this.campaign} ${this.key} series-${name}`,
          picked === "all" || picked === `only ${name}`,
        );
      }
      this.redraw();
    });
  }

  /** @param {Series[]} all */
  leftOut(all) {
    /** @type {Map<string, string[]>} */
    const names = new Map();
    for (const { name, panel, marks } of all) {
      if (marks.length > 0 && marks.every((mark) => mark.skipped)) {
        const whole = [panel, name].filter(Boolean).join(" · ");
        names.set(marks[0].skipped, [...(names.get(marks[0].skipped) ?? []), whole]);
      }
    }
    const lines = [...names].map(([reason, some]) => {
      const more = some.length > MOST_LEFT_OUT ? `; and ${some.length - MOST_LEFT_OUT} more` : "";
      return el(
        "p",
        "note",
        `Skipped, so not drawn: ${some.slice(0, MOST_LEFT_OUT).join("; ")}${more} `,
        ...prose(`(${reason})`),
      );
    });
    return lines.length > 0 && box(`${this.key}-left-out`, "", ...lines);
  }

  /**
   * The first metric in every panel, on one scale.
   * @param {Plot} plot
   * @param {[name: string, series: Series[]][]} panels
   */
  smallMultiples(plot, panels) {
    const [metric] = plot.metrics;
    const all = panels.flatMap(([, series]) => series);
    const cards = panels.map(([panel, series], at) => {
      const figure = metricFigure({ ...plot, series, panel: "" }, metric, all);
      const inLegend = series.every((one) =>
        plot.series.some((shown) => shown.name === one.name && shown.colour === one.colour),
      );
      const config = (/** @type {boolean} */ legend) => figure.config(legend || !inLegend);
      return chartCard(`${this.key}-panel-${at}`, { ...figure, title: panel, note: figure.title, config });
    });
    return box(`${this.key}-panels`, "charts panels", ...cards);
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
    const marks = listed.flatMap((series) => (series.published ? [] : series.marks));
    const discovery = plot.view.test === "discovery";
    const sign = (/** @type {string} */ classes, /** @type {string} */ text) =>
      el("span", "", el("span", classes), text);
    const key = el(
      "span",
      "key",
      discovery && sign("swatch", "median"),
      discovery && sign("swatch dashed", "minimum, maximum"),
      marks.some((mark) => mark.runs_complete < mark.runs) &&
        sign("cross", "incomplete runs (on top: no figure)"),
      marks.some((mark) => mark.runs_saturated) && sign("ring", "saturated host"),
      listed.some((series) => series.forecasts.length > 0) && sign("ring diamond", "forecast, not run"),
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
        (one) => one.published && one.marks.some((mark) => hasValue(mark, metric)),
      );
      const series = plot.series.filter((one) => credited || !one.published);
      const credit = credited && el("p", "note credit", `Dotted: ${plot.view.credit}`);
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
    const sizes = new Map(series.marks.map((mark) => [mark.id, mark.x]));
    const runs = plot.view.runs
      .filter((run) => sizes.has(run.point))
      .sort((a, b) => Number(sizes.get(a.point)) - Number(sizes.get(b.point)));
    const largest = runs.findLast((run) => run.complete) ?? runs[runs.length - 1];
    if (!largest) return null;
    const [id, runChoice] = this.select(
      "run",
      "Run",
      runs.map((run) => [String(run.id), run.title]),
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
        chartCard(`${this.key}-hosts`, hostFigure(plot, run.title, this.detailOf(run, "distribution"))),
      ),
      ...this.detailOf(run, "timeline").flatMap((timeline) => [
        el("h3", "", "The run over time"),
        stepLine(
          `${this.key}-steps`,
          timeline.bands.map(({ label, failed }) => ({ label, recovered: !failed })),
        ),
        box(
          `${this.key}-timeline`,
          "charts",
          ...timelineFigures(plot, `All hosts together; ${run.title}`, timeline).map((figure, at) =>
            chartCard(`${this.key}-timeline-${at}`, figure),
          ),
        ),
      ]),
    );
  }

  /** @param {Plot} plot */
  furtherMetrics(plot) {
    const marks = plot.series.flatMap((series) => series.marks);
    const measured = plot.metrics.filter(
      (metric) => !metric.main && marks.some((mark) => hasValue(mark, metric)),
    );
    const groups = [...new Set(measured.map((metric) => metric.section))].filter(Boolean).map((title, at) => {
      const grid = this.grid(
        `charts-${at}`,
        plot,
        measured.filter((metric) => metric.section === title),
      );
      return box(`${this.key}-group-${at}`, "section", el("h3", "", title), grid);
    });
    const rest = measured.filter((metric) => !metric.section);
    const more = () => [this.grid("more-charts", plot, rest)];
    return [...groups, rest.length > 0 && folded(`${this.key}-more`, `${rest.length} more metrics`, more)];
  }
}

/**
 * Gives what draws the results, as sections of a page: the charts of each clock, and the rest.
 * @param {() => void} redraw
 * @param {DetailOf} detailOf
 */
export function resultsView(redraw, detailOf) {
  const sets = Object.keys(CLOCKS).map((clock) => new ChartSet(clock, redraw, detailOf));
  return (/** @type {View} */ view) => {
    const charts = sets.map((set) => set.draw(view));
    const { published } = view;
    return [
      ...charts,
      !charts.some(Boolean) &&
        section("no-results", "Results", el("p", "card note", "No run has given a result.")),
      section("answers", "Answers", ...view.answers.map(tableCard)),
      section("findings", "Incomplete runs", findingCards(view)),
      section(
        "tables",
        "Tables",
        ...view.point_tables.map(tableCard),
        published && folded("published", "The published table", () => [tableCard(published)]),
        folded("run-list", "Every run", () => [tableCard(view.run_table)]),
      ),
    ];
  };
}
