// Light and dark. The colours themselves are in style.css.
import { button } from "./dom.js";
import { recalled, remember } from "./memory.js";

const SERIES_COLOURS = 8;
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

/** @param {string} name A custom property of style.css, without its dashes */
export function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/**
 * As #rrggbb. Past those of style.css, each turns the hue by the golden angle, so that none comes twice.
 * @param {number} index
 */
export function seriesColour(index) {
  if (index < SERIES_COLOURS) return colour(`series-${index}`);
  const painter = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
  painter.fillStyle = `hsl(${270 + 137.508 * (index - SERIES_COLOURS)} 70% ${index % 2 ? 42 : 60}%)`;
  return painter.fillStyle;
}

/**
 * Follows the system until the reader presses the button that this gives.
 * @param {() => void} redraw
 */
export function themeSwitch(redraw) {
  const root = document.documentElement;
  const apply = (/** @type {boolean} */ dark) => {
    root.dataset.theme = dark ? "dark" : "light";
    Chart.defaults.color = colour("muted");
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  };
  const change = (/** @type {boolean} */ dark) => {
    remember("dark", dark);
    apply(dark);
    redraw();
  };
  apply(Boolean(recalled("dark") ?? systemIsDark.matches));
  systemIsDark.addEventListener("change", () => change(systemIsDark.matches));
  return button("theme", "Light / dark", () => change(root.dataset.theme !== "dark"));
}
