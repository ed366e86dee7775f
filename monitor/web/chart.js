// What all charts share: their look, their card on the page, and saving them as pictures.
import { box, button, download, el, keep, place } from "./dom.js";
import { rounded } from "./format.js";
import { colour } from "./theme.js";

const PICTURE = { width: 960, height: 600, pixelRatio: 2 };
const CAPTION_COLUMNS = 140;

/**
 * @param {string} title With its unit
 * @param {boolean} logarithmic
 */
export function axis(title, logarithmic = false) {
  /** A logarithmic axis has nine ticks in each decade, too many to label. */
  const thinOut = (/** @type {import("chart.js").Scale} */ scale) => {
    const digits = scale.max / scale.min > 1000 ? ["1"] : ["1", "2", "5"];
    const few = scale.ticks.filter(({ value }) =>
      digits.includes(value.toExponential(3).replace(/\.000e.*/, "")),
    );
    if (few.length > 1) scale.ticks = few;
  };
  return {
    type: /** @type {"linear"} */ (logarithmic ? "logarithmic" : "linear"),
    beginAtZero: !logarithmic,
    title: { display: true, text: title, padding: 2 },
    grid: { color: colour("grid"), drawBorder: false, tickLength: 5 },
    ticks: {
      callback: (/** @type {number | string} */ value) => rounded(Number(value)),
      maxRotation: 0,
      maxTicksLimit: logarithmic ? 20 : 7,
    },
    afterBuildTicks: logarithmic ? thinOut : undefined,
  };
}

/**
 * Datasets without a label stay out of the legend, and points without a `tip` have no tooltip.
 * @param {"line" | "bar"} type
 * @param {{labels?: (string | string[])[], datasets: object[]}} data
 * @param {object} scales
 * @param {boolean} legend
 * @param {"x" | "y"} indexAxis
 * @returns {ChartConfig}
 */
export function chartConfig(type, data, scales, legend, indexAxis = "x") {
  const tipOf = (/** @type {{raw: unknown}} */ item) => /** @type {Plotted} */ (item.raw).tip ?? [];
  return {
    type,
    data: /** @type {ChartConfig["data"]} */ (data),
    options: {
      animation: false,
      maintainAspectRatio: false,
      indexAxis,
      interaction: { mode: "nearest", intersect: type === "bar" },
      layout: { padding: { top: 10, right: 8 } },
      scales: { ...scales },
      plugins: {
        legend: {
          display: legend,
          position: "bottom",
          onClick: () => {},
          labels: {
            boxWidth: 16,
            boxHeight: type === "bar" ? 8 : 1,
            padding: 8,
            filter: (item) => Boolean(item.text),
          },
        },
        tooltip: {
          displayColors: false,
          filter: (item) => tipOf(item).length > 0,
          callbacks: {
            title: (items) => items[0] && tipOf(items[0])[0],
            label: (item) => tipOf(item).slice(1),
          },
        },
      },
    },
  };
}

/** @param {Figure} figure */
function savePicture(figure) {
  const config = figure.config(true);
  const caption = [figure.note, ...(figure.caption ?? [])].flatMap(
    (text) => text.match(new RegExp(`\\S.{0,${CAPTION_COLUMNS}}(?=\\s|$)|\\S+`, "g")) ?? [],
  );
  config.options = {
    ...config.options,
    responsive: false,
    devicePixelRatio: PICTURE.pixelRatio,
    layout: { padding: 20 },
    plugins: {
      ...config.options?.plugins,
      title: { display: true, text: figure.title, align: "start", color: colour("text"), font: { size: 20 } },
      subtitle: { display: true, text: caption, align: "start", padding: { bottom: 20 } },
    },
  };
  const canvas = Object.assign(el("canvas"), { width: PICTURE.width, height: PICTURE.height });
  const paintBackground = (/** @type {import("chart.js").Chart} */ { ctx, width, height }) => {
    ctx.fillStyle = colour("card");
    ctx.fillRect(0, 0, width, height);
  };
  const chart = new Chart(canvas, {
    ...config,
    plugins: [{ id: "background", beforeDraw: paintBackground }],
  });
  canvas.toBlob((picture) => {
    chart.destroy();
    if (picture) download(`${figure.title}.png`, picture);
  });
}

/**
 * @param {string} key
 * @param {ChartConfig} config
 * @param {string} description For those who cannot see it
 */
export function chartCanvas(key, config, description) {
  const canvas = keep(`${key}-canvas`, () => Object.assign(el("canvas"), { role: "img" }));
  canvas.ariaLabel = description;
  // Chart.js takes its size from the page, which the canvas joins only once the drawing is over.
  queueMicrotask(() => {
    const chart = Chart.getChart(canvas);
    if (chart) Object.assign(chart, { data: config.data, options: config.options }).update();
    else new Chart(canvas, config);
  });
  return box(`${key}-frame`, "frame", canvas);
}

/**
 * @param {string} key
 * @param {Figure} figure
 * @param {Child[]} more Below the chart
 */
export function chartCard(key, figure, ...more) {
  const save = button(`${key}-save`, "PNG", () => savePicture(figure));
  save.title = "Save this chart as a picture";
  return place(
    keep(key, () => Object.assign(el("figure", "card"), { id: key })),
    box(`${key}-head`, "head", el("h3", "", figure.title), save),
    el("p", "note", figure.note),
    chartCanvas(key, figure.config(false), `${figure.title}. ${figure.note}`),
    ...more,
  );
}
