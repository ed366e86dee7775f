// The live page. All that it shows comes from the server each second, so reloading loses nothing.
import { badge, box, el, meter, place } from "./dom.js";
import { warningList } from "./findings.js";
import { countOf, duration } from "./format.js";
import { pageHeader } from "./header.js";
import { alertRow, attemptCard, hostsCard, problemRow } from "./live.js";
import { resultsView } from "./results.js";
import { themeSwitch } from "./theme.js";

const PERIOD_MS = 1000;
const PATIENCE_MS = 30_000;

/** @type {Record<string, [word: string, tone: string]>} */
const STATES = {
  STATE_RUNNING: ["running", "live"],
  STATE_FINISHED: ["finished", "good"],
  STATE_STOPPED: ["stopped", "bad"],
  STATE_SILENT: ["silent", "bad"],
  STATE_STORED: ["stored", ""],
};

/** @type {{live?: Live, results?: View, revision: string, fault: string}} */
const latest = { revision: "", fault: "" };
/** @type {Map<string, unknown[]>} Each is asked for once, and is empty until its answer comes. */
const details = new Map();
const viewer = Math.random().toString(36).slice(2);

/** @param {string} path */
async function ask(path) {
  const response = await fetch(path, { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/**
 * @template {"distribution" | "timeline"} Part
 * @param {Run} run
 * @param {Part} part
 * @returns {Run[Part]}
 */
function detailOf(run, part) {
  if (/** @type {unknown[]} */ (run[part]).length > 0) return run[part];
  const path = `api/${part}?run=${run.id}&attempt=${run.attempt}`;
  if (!details.has(path) && !latest.fault) {
    details.set(path, []);
    const show = (/** @type {unknown[]} */ answer) => {
      details.set(path, answer);
      drawAll();
    };
    ask(path).then(show, () => details.delete(path));
  }
  return /** @type {Run[Part]} */ (details.get(path) ?? []);
}

const drawResults = resultsView(drawAll, detailOf);
const themeButton = themeSwitch(drawAll);

/** @param {Live} live */
function progressOf(live) {
  const [word, tone] = latest.fault ? ["not connected", "bad"] : STATES[live.state];
  const times = [
    live.elapsed_s > 0 && `${duration(live.elapsed_s)} elapsed`,
    live.remaining_s !== undefined &&
      !latest.fault &&
      `about ${duration(Math.max(1, live.remaining_s))} remaining`,
  ];
  const count = el("b", "", `${live.runs_done} of ${countOf(live.runs, "run")}`);
  const line = el(
    "div",
    "head",
    badge(word, tone),
    count,
    el("span", "note grow", times.filter(Boolean).join(" · ")),
  );
  return box("progress", "progress", line, meter(live.runs_done / live.runs));
}

/** @param {Live} [live] */
function alertsOf(live) {
  const gone = "What is shown is old. If the campaign has ended, open report.html in its results folder.";
  const silent =
    "Nothing has been written for a while: discobench run was killed or suspended, or its disk is full.";
  const alerts = [
    latest.fault && alertRow("Dashboard not connected", "bad current", `${gone} (${latest.fault})`),
    live?.state === "STATE_SILENT" && alertRow("Campaign silent", "bad current", silent),
    live?.state === "STATE_STOPPED" && alertRow("Campaign stopped", "bad current", live.stop_cause),
    ...(live?.problems ?? []).map(problemRow),
  ];
  const grave = alerts.some((row) => row && row.matches(".bad.current"));
  const list = box(
    "problems",
    grave && live?.state === "STATE_RUNNING" ? "problems pinned" : "problems",
    ...alerts,
  );
  return { list, grave };
}

function drawLive() {
  const { live, results } = latest;
  const { list, grave } = alertsOf(live);
  if (!live || !results) {
    place(document.body, list);
    return;
  }
  const running = live.state === "STATE_RUNNING" && !latest.fault;
  // A tab in the background still tells.
  document.title = `${grave ? "⚠ " : ""}${live.runs_done}/${live.runs} ${results.name} · discobench`;
  document.body.className = "dashboard";
  place(
    document.body,
    pageHeader(results, progressOf(live), themeButton),
    list,
    live.attempt &&
      box(
        "now",
        "now",
        attemptCard(live.attempt, running, results.test !== "discovery"),
        hostsCard(live.hosts, running, results),
      ),
    resultsBox,
  );
}

const resultsBox = box("results", "sections");

function drawAll() {
  if (latest.results) {
    const [real, slowed, modelled, ...rest] = drawResults(latest.results);
    place(resultsBox, real, slowed, modelled, warningList(latest.results), ...rest);
  }
  drawLive();
}

async function poll() {
  const began = performance.now();
  let changed = false;
  let last = false;
  try {
    const { live, closing, revision, results } = await ask(
      `api/state?viewer=${viewer}&revision=${latest.revision}`,
    );
    Object.assign(latest, { live, revision, results: results ?? latest.results, fault: "" });
    changed = Boolean(results);
    last = closing;
  } catch (error) {
    latest.fault = error instanceof Error ? error.message.trim() : "no answer";
  }
  // The server of `discobench run` ends with the campaign. That of `discobench-monitor` stays.
  if (!last) setTimeout(poll, PERIOD_MS - (performance.now() - began));
  if (changed) drawAll();
  else drawLive();
}

poll();
