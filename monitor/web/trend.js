// The page of `discobench trend`: a chart for each figure of each point.
import { axis, chartCard, chartConfig } from "./chart.js";
import { box, el, section } from "./dom.js";
import { unitOf } from "./format.js";
import { tableCard } from "./tables.js";
import { colour, seriesColour } from "./theme.js";

const MOST_TRENDS = 60;
const LONGEST_TICK = 16;

/**
 * @param {View} view
 * @param {View["trends"][number]} trend
 * @returns {Figure}
 */
function trendFigure(view, { title, point, units, entries }) {
  const figures = entries.map(({ figure }) => Number(figure));
  const unit = unitOf(units, Math.max(0, ...figures.filter(Number.isFinite)));
  const inks = () => entries.map(({ tone }) => (tone ? colour(tone) : seriesColour(0)));
  const labels = entries.map(({ label, stalled }) => {
    const brief = label.length > LONGEST_TICK ? `${label.slice(0, LONGEST_TICK)}…` : label;
    return stalled ? [brief, "stalled"] : brief;
  });
  return {
    title,
    note: `${point}. A triangle marks a change.`,
    caption: [view.caption],
    config: () => {
      const line = {
        data: entries.map(({ label, detail }, x) => ({ x, y: figures[x] / unit.size, tip: [label, detail] })),
        borderColor: seriesColour(0),
        borderWidth: 2,
        clip: 12,
        pointBackgroundColor: inks(),
        pointBorderColor: inks(),
        pointStyle: entries.map(({ tone }) => (tone ? "triangle" : "circle")),
        pointRadius: entries.map(({ tone }) => (tone ? 9 : 3)),
      };
      const x = {
        type: "category",
        offset: true,
        title: { display: false, text: "Result" },
        grid: { display: false },
      };
      return chartConfig(
        "line",
        { labels, datasets: [line] },
        { x, y: axis(`Median (${unit.name})`) },
        false,
      );
    },
  };
}

/** @param {View} view */
export function trendSections(view) {
  const cards = view.trends
    .slice(0, MOST_TRENDS)
    .map((trend, at) => chartCard(`trend-${at}`, trendFigure(view, trend)));
  const more = view.trends.length - cards.length;
  const rest =
    more > 0 && el("p", "card note", `The table has ${more} more. Choose with --where or --metric.`);
  return [
    section("trends", "Across the results", box("trend-charts", "charts", ...cards), rest),
    section("tables", "Table", ...view.answers.map(tableCard)),
  ];
}
