// The live page. All that it shows comes from the server each second, so reloading loses nothing.
import { badge, box, el, meter, place, prose } from "./dom.js";
import { openingCard, warningList } from "./findings.js";
import { countOf, duration } from "./format.js";
import { pageHeader } from "./header.js";
import { alertRow, attemptCard, hostsCard, problemRow } from "./live.js";
import { resultsView } from "./results.js";
import { tableCard } from "./tables.js";
import { themeSwitch } from "./theme.js";

const PERIOD_MS = 1000;
const SLOW_MS = 6000;
const PATIENCE_MS = 60_000;

/** @type {Record<string, [word: string, tone: string]>} */
const STATES = {
  STATE_RUNNING: ["running", "live"],
  STATE_FINISHED: ["finished", "good"],
  STATE_STOPPED: ["stopped", "bad"],
  STATE_SILENT: ["silent", "bad"],
  STATE_STORED: ["stored", ""],
};

/** @type {{live?: Live, results?: View, revision: string, folder: string, fault: string, closed: boolean}} */
const latest = { revision: "", folder: "DIR", fault: "", closed: false };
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
function stateOf(live) {
  if (latest.fault) return ["not connected", "bad"];
  const failed =
    live.state === "STATE_FINISHED" && latest.results?.opening.some(({ tone }) => tone === "bad");
  return failed ? ["finished, with failures", "bad"] : STATES[live.state];
}

/** @param {Live} live */
function progressOf(live) {
  const [word, tone] = stateOf(live);
  const times = [
    live.elapsed_s > 0 && `${duration(live.elapsed_s)} elapsed`,
    live.remaining_s !== undefined &&
      !latest.fault &&
      `about ${duration(Math.max(1, live.remaining_s))} remaining`,
  ];
  const { runs, runs_done: done } = live;
  const count = el("b", "", runs === undefined ? countOf(done, "run") : `${done} of ${countOf(runs, "run")}`);
  const line = el(
    "div",
    "head",
    badge(word, tone),
    count,
    el("span", "note grow", times.filter(Boolean).join(" · ")),
  );
  return box("progress", "progress", line, runs !== undefined && meter(done / runs));
}

/** @param {Live} [live] */
function alertsOf(live) {
  const onward =
    `The finished runs are in ${latest.folder}. To see them: discobench report ${latest.folder}` +
    ` · To go on: discobench run --resume --out ${latest.folder}`;
  const gone = `What is shown is old: discobench has ended, or is suspended (${latest.fault}). ${onward}`;
  const silent = `Nothing is being written: discobench run was killed or suspended, or its disk is full. ${onward}`;
  const alerts = [
    latest.fault && alertRow("Dashboard not connected", "bad current", [gone]),
    live?.state === "STATE_SILENT" && alertRow("Campaign silent", "bad current", [silent]),
    live?.state === "STATE_STOPPED" &&
      alertRow("Campaign stopped", "bad current", [...prose(live.stop_cause), `. ${onward}`]),
    live?.state === "STATE_STORED" &&
      live.runs_done < (live.runs ?? 0) &&
      alertRow("Unfinished campaign", "warn current", [onward]),
    ...(live?.problems ?? []).map(problemRow),
  ];
  const grave = alerts.some((row) => row && row.matches(".bad.current"));
  // A lost host is back within a second, so it stays pinned until the next run.
  const lost = live?.problems.some(({ kind, run }) => kind === "KIND_HOST_LOST" && run === live.attempt?.run);
  const pinned = (grave || lost) && (live?.state === "STATE_RUNNING" || live?.state === "STATE_SILENT");
  const list = box("problems", pinned ? "problems pinned" : "problems", ...alerts);
  return { list, grave };
}

/** @param {Live} live */
function reportLine({ state }) {
  const where = {
    STATE_FINISHED: ["The report is ", el("code", "", `${latest.folder}/report.html`)],
    STATE_STORED: ["To write the report: ", el("code", "", `discobench report ${latest.folder}`)],
  }[/** @type {string} */ (state)];
  return where && box("report-line", "card", ...where);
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
  document.title = `${grave ? "⚠ " : ""}${live.runs_done}/${live.runs ?? "?"} ${results.name} · discobench`;
  document.body.className = "dashboard";
  place(
    document.body,
    pageHeader(results, progressOf(live), themeButton),
    live.state !== "STATE_RUNNING" && openingCard(results),
    ...results.first_answers.map(tableCard),
    reportLine(live),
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

/** @param {string} fault */
function lose(fault) {
  // The server of `discobench run` ends with the campaign, and the next one may take its port.
  if (!latest.closed) latest.fault = fault;
  drawLive();
}

async function poll() {
  const began = performance.now();
  const slow = setTimeout(lose, SLOW_MS, "no answer");
  let draw = drawLive;
  try {
    // A server waits for its viewers to see the end.
    const query = `viewer=${latest.closed ? "" : viewer}&revision=${latest.revision}`;
    const { live, closing, revision, folder, results } = await ask(`api/state?${query}`);
    if (results && results.identity !== latest.results?.identity) details.clear();
    Object.assign(latest, {
      live,
      revision,
      folder,
      results: results ?? latest.results,
      fault: "",
      closed: closing,
    });
    if (results) draw = drawAll;
  } catch (error) {
    lose(error instanceof Error ? error.message.trim() : "no answer");
  }
  clearTimeout(slow);
  setTimeout(poll, PERIOD_MS - (performance.now() - began));
  draw();
}

poll();
