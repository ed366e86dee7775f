// The dashboard's cards of what is happening now.
import { stepLine, withBands } from "./bands.js";
import { axis, chartCanvas, chartConfig } from "./chart.js";
import { badge, box, el, meter, prose } from "./dom.js";
import { countOf, duration, quantity, rounded } from "./format.js";
import { tableOf } from "./tables.js";
import { colour, seriesColour } from "./theme.js";

/** @type {Record<string, [title: string, tone: string]>} */
const PROBLEM_KINDS = {
  KIND_HOST_LOST: ["Host not connected", "bad"],
  KIND_CRASH: ["Participant crashed", "bad"],
  KIND_INVALID_RUN: ["Invalid run", "bad"],
  KIND_TIMEOUT: ["Timeout", "bad"],
  KIND_INCOMPLETE_RUN: ["Incomplete run", "bad"],
  KIND_LATE_HEARTBEAT: ["Late heartbeat", "bad"],
  KIND_LATE_START: ["Late start", "warn"],
  KIND_SATURATED: ["Host saturated", "warn"],
};

/** @type {Record<string, string>} */
const PAST_TITLES = { KIND_HOST_LOST: "Lost, and back again", KIND_INVALID_RUN: "Invalid, and run again" };

/** @type {Record<string, [word: string, tone: string]>} */
const LINKS = {
  LINK_IDLE: ["idle", ""],
  LINK_CONNECTED: ["up", "good"],
  LINK_LATE: ["late", "bad"],
  LINK_LOST: ["lost", "bad"],
};

/** @type {Record<string, string>} */
const STATUS_TONES = { complete: "good", incomplete: "bad", invalid: "bad" };

const MOST_NAMED_HOSTS = 12;
const SATURATED_PERCENT = 90;

/**
 * @param {string} title
 * @param {string} tone
 * @param {Child[]} content
 * @param {string} when
 */
export function alertRow(title, tone, content, when = "") {
  const body = el("span", "", ...content);
  return el("div", `alert ${tone}`, el("strong", "", title), body, el("span", "note", when));
}

/** @param {Problem} problem */
function causeOf({ cause, evidence, remedy }) {
  const parts = [`${cause}${evidence && `: ${evidence}`}.`, remedy && ` Remedy: ${remedy}.`];
  return cause && el("span", "cause", el("b", "", "Cause: "), ...prose(parts.join("")));
}

/** @param {Problem} problem */
export function problemRow(problem) {
  const { kind, hosts, text, run, settings, attempts, current, over } = problem;
  const [name, alarm] = PROBLEM_KINDS[kind] ?? ["Problem", "bad"];
  const [title, tone] = over ? [PAST_TITLES[kind] ?? `${name}, now over`, "warn"] : [name, alarm];
  const unnamed = hosts.length - MOST_NAMED_HOSTS;
  const sorted = hosts.toSorted(new Intl.Collator("en", { numeric: true }).compare);
  const where = sorted.slice(0, MOST_NAMED_HOSTS).join(", ") + (unnamed > 0 ? ` and ${unnamed} more` : "");
  const when = `run ${run} (${settings})${attempts > 1 ? `, and ${countOf(attempts - 1, "time")} before` : ""}`;
  // A crash's text ends in the participant's own lines.
  const what = kind === "KIND_CRASH" ? [text] : prose(text);
  const content = [where && `${where}: `, ...what, causeOf(problem)];
  return alertRow(title, current ? `${tone} current` : tone, content, when);
}

/**
 * @param {string} label
 * @param {number} value
 * @param {number} [goal]
 */
export function tile(label, value, goal) {
  const figure = el(
    "div",
    "figure",
    el("b", "", rounded(value)),
    goal !== undefined && ` / ${rounded(goal)}`,
  );
  const element = el(
    "div",
    "tile",
    el("div", "note", label),
    figure,
    goal !== undefined && meter(value / goal),
  );
  element.dataset.tile = label;
  return element;
}

/**
 * @param {string} key
 * @param {LiveAttempt} attempt
 * @param {string} title
 * @param {[field: keyof Tally, label: string, colour: number][]} lines
 * @param {number} [goal]
 */
function historyChart(key, attempt, title, lines, goal) {
  const origin = attempt.start_s ?? 0;
  const history = [...attempt.history, attempt.now];
  const [from, to] = [-origin, Math.max(attempt.now.at_s - origin, 1 - origin)];
  /** @type {object[]} */
  const datasets = lines.map(([field, label, index], depth) => ({
    label,
    data: history.map((tally) => {
      const x = tally.at_s - origin;
      return { x, y: tally[field], tip: [`${rounded(x)} s`, `${label}: ${rounded(tally[field])}`] };
    }),
    borderColor: seriesColour(index),
    backgroundColor: seriesColour(index),
    // Lines often coincide, so each is wider than the one on top of it.
    borderWidth: 2 + 2 * depth,
    borderJoinStyle: "round",
    pointRadius: 0,
    clip: 4,
  }));
  if (goal) {
    const data = [from, to].map((x) => ({ x, y: goal }));
    const look = {
      borderColor: colour("muted"),
      borderWidth: 1,
      borderDash: [4, 4],
      pointRadius: 0,
      clip: 4,
    };
    datasets.push({ label: "Expected", data, backgroundColor: colour("muted"), ...look });
  }
  const since = attempt.start_s === undefined ? "Real time preparing (s)" : "Real time since the start (s)";
  const [x, y] = [axis(since), axis(title)];
  const scales = {
    x: { ...x, min: from, max: to, ticks: { ...x.ticks, includeBounds: false }, grid: { display: false } },
    y: { ...y, suggestedMax: goal ?? attempt.participants, ticks: { ...y.ticks, precision: 0 } },
  };
  const bands = attempt.steps.map((step, at) => ({
    label: step.label,
    from_s: step.from_s - origin,
    return_s: step.return_s - origin,
    to_s: (attempt.steps[at + 1]?.from_s ?? attempt.now.at_s) - origin,
    failed: step.recovered === false,
  }));
  const config = withBands(chartConfig("line", { datasets }, scales, true), bands);
  return chartCanvas(key, config, `${title} over time`);
}

/** @param {LiveAttempt} attempt */
function stragglerList({ stragglers, more_stragglers: more, participants, servers, now }) {
  const items = stragglers.map(({ index, host, matches, matches_expected: expected }) =>
    el(
      "span",
      "straggler",
      el("span", "", `#${index} on ${host}`),
      el("b", "", expected ? `${matches}/${expected}` : String(matches)),
      expected > 0 && meter(matches / expected),
    ),
  );
  const waiting =
    now.started < participants ? 0 : participants - servers - now.complete - items.length - more;
  const title = el(
    "span",
    "note",
    items.length ? "Stragglers, by matches" : "No stragglers",
    waiting > 0 && `. With all their matches, but still to drop or confirm a peer: ${waiting}`,
  );
  return box("stragglers", "stragglers", title, ...items, more > 0 && el("span", "note", `and ${more} more`));
}

/**
 * @param {LiveAttempt} attempt
 * @param {boolean} running
 */
function stepsOf({ steps, steps_planned: planned, now, timed }, running) {
  const left = (steps.at(-1)?.return_s ?? 0) - now.at_s;
  const back = left > 0 ? `, returns in ${duration(left)}` : "";
  const state = running && timed ? `under way (step ${steps.length} of ${planned})${back}` : "no outcome";
  return stepLine("steps-now", steps, state);
}

/**
 * @param {LiveAttempt} attempt
 * @param {boolean} running Whether the campaign is
 * @param {boolean} exchange Whether it measures latency or throughput
 */
export function attemptCard(attempt, running, exchange) {
  const { now, participants } = attempt;
  const expected = attempt.matches_expected || undefined; // Nobody knows those of an app
  const again = attempt.attempt > 1 ? `, attempt ${attempt.attempt}` : "";
  const emulated = attempt.clock === "slowed" || attempt.clock === "modelled";
  const passed = Math.max(0, now.at_s - Number(attempt.start_s));
  const own = emulated ? ` (${duration(passed / attempt.slowdown)} ${attempt.clock})` : "";
  const { deadline_s: deadline } = attempt;
  const limit =
    deadline === undefined ? "" : `, times out at ${duration(deadline - Number(attempt.start_s))}`;
  const clock = attempt.timed && `${duration(passed)}${own}${limit}`;
  const head = el(
    "div",
    "head",
    el("h2", "", running ? "Current run" : "Last run"),
    el("span", "note grow", `Run ${attempt.run}, repetition ${attempt.repetition}${again}`),
    emulated && badge(`${attempt.clock}, slowdown ${Number(attempt.slowdown.toPrecision(3))}`, "warn"),
    el("span", "note", clock),
    badge(attempt.phase, STATUS_TONES[attempt.phase]),
    el("span", "settings", attempt.settings),
  );
  const tiles = el(
    "div",
    "tiles",
    tile("Ready", now.ready, participants),
    tile("Started", now.started, participants),
    ...(exchange
      ? [tile("Samples sent", now.samples_sent), tile("Samples received", now.samples_received)]
      : [
          tile("Complete", now.complete, participants - attempt.servers),
          tile("Matches", now.matches, expected),
        ]),
  );
  const charts = box(
    "attempt-charts",
    "pair",
    historyChart("participants-now", attempt, "Participants", [
      ["complete", "Complete", 2],
      ["started", "Started", 1],
      ["ready", "Ready", 0],
    ]),
    exchange
      ? historyChart("progress-now", attempt, "Samples", [
          ["samples_received", "Received", 2],
          ["samples_sent", "Sent", 1],
        ])
      : historyChart("progress-now", attempt, "Matches", [["matches", "Reached", 0]], expected),
  );
  return box(
    "attempt",
    "card",
    head,
    tiles,
    stepsOf(attempt, running),
    charts,
    !exchange && stragglerList(attempt),
  );
}

/** @param {number[]} percents */
function sparkline(percents) {
  const space = "http://www.w3.org/2000/svg";
  const [picture, area] = [
    document.createElementNS(space, "svg"),
    document.createElementNS(space, "polygon"),
  ];
  const [width, first] = [59, 60 - percents.length];
  const points = percents.map((percent, at) => `${first + at},${100 - percent}`);
  area.setAttribute("points", `${first},100 ${points.join(" ")} ${width},100`);
  picture.setAttribute("viewBox", `0 0 ${width} 100`);
  picture.setAttribute("preserveAspectRatio", "none");
  picture.append(area);
  return picture;
}

/**
 * @param {LiveHost} host
 * @param {boolean} running
 * @param {Unit[]} bytes
 */
function hostRow(host, running, bytes) {
  const [word, tone] = LINKS[host.link];
  const sampled = host.cpu_history_percent.length > 0 && host.link === "LINK_CONNECTED";
  const cell = (/** @type {string} */ text, alarm = false) =>
    el("td", sampled && alarm ? "number warn" : "number", sampled ? text : "–");
  const memory = cell(quantity(bytes, host.memory_used_bytes));
  memory.title = `of ${quantity(bytes, host.memory_bytes)}`;
  return [
    el("td", "tight name", Object.assign(el("span", "brief", host.name), { title: host.name })),
    el("td", "", running || tone === "bad" ? badge(word, tone) : badge("idle")),
    cell(`${host.complete}/${host.participants - host.servers}`),
    el("td", "spark", sparkline(host.cpu_history_percent)),
    cell(`${Math.round(host.cpu_busy_percent)}%`, host.cpu_busy_percent >= SATURATED_PERCENT),
    memory,
    cell(`${quantity(bytes, host.bytes_sent_per_s)}/s`),
    cell(`${quantity(bytes, host.bytes_received_per_s)}/s`),
    cell(rounded(host.udp_drops), host.udp_drops > 0),
  ];
}

/**
 * @param {LiveHost[]} hosts
 * @param {boolean} running
 * @param {View} view
 */
export function hostsCard(hosts, running, { hosts_share_machines: shared, byte_units: bytes }) {
  const titles = ["Complete", "", "CPU", "Memory", "Sent", "Received", "UDP drops"];
  const head = [el("th", "", "Host"), el("th"), ...titles.map((title) => el("th", "number", title))];
  const note = [!running && "The last samples.", shared && "Hosts on one machine share its CPU and memory."];
  return box(
    "hosts",
    "card",
    el("div", "head", el("h2", "", "Hosts"), el("span", "note grow", note.filter(Boolean).join(" "))),
    box(
      "hosts-scroll",
      "scroll",
      tableOf(
        [head],
        hosts.map((host) => hostRow(host, running, bytes)),
      ),
    ),
  );
}
