// The page of `discobench watch`. All that it shows comes from the server, so reloading loses nothing.
import { captureSections } from "./capture.js";
import { box, el, place } from "./dom.js";
import { openingCard, warningList } from "./findings.js";
import { pageHeader } from "./header.js";
import { alertRow, tile } from "./live.js";
import { themeSwitch } from "./theme.js";

const PERIOD_MS = 500;
const PATIENCE_MS = 6000;

/** @type {{view?: View, connected: boolean}} */
const latest = { connected: true };
const themeButton = themeSwitch(drawWatch);

function drawWatch() {
  const { view, connected } = latest;
  const gone = "What is shown is old: discobench watch has ended, or is suspended.";
  const alert = !connected && box("problems", "problems", alertRow("Not connected", "bad current", [gone]));
  if (!view) {
    place(document.body, alert);
    return;
  }
  // A tab in the background still tells.
  const grave = !connected || view.opening.some(({ tone }) => tone === "bad");
  document.title = `${grave ? "⚠ " : ""}${view.name} · discobench watch`;
  document.body.className = "dashboard";
  const tiles = view.counts.map(({ label, count }) => tile(label, count));
  place(
    document.body,
    pageHeader(view, themeButton),
    alert,
    openingCard(view),
    warningList(view),
    box("overview", "card", el("div", "tiles", ...tiles)),
    box("results", "sections", ...captureSections(view, "The last five minutes; 0 is now")),
  );
}

async function poll() {
  try {
    const response = await fetch("api/state", { signal: AbortSignal.timeout(PATIENCE_MS) });
    Object.assign(latest, { view: await response.json(), connected: true });
  } catch {
    latest.connected = false;
  }
  setTimeout(poll, PERIOD_MS);
  drawWatch();
}

poll();
