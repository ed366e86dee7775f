// The report's account of how its figures came about. docs/method.md has the full definitions.
import { box, el, folded, section } from "./dom.js";
import { facts, remarksOf } from "./findings.js";
import { asRanges, exact, quantity } from "./format.js";
import { isEmulated, rowsOf } from "./series.js";
import { tableCard } from "./tables.js";

/** @type {Record<string, [string, string][]>} */
const METHODS = {
  discovery: [
    [
      "A run",
      "Each participant is a process of its own. All are loaded first and stay silent; then they start at an instant that the hosts have agreed on. Nobody leaves until all are complete or the time is up.",
    ],
    [
      "Complete",
      "A participant is complete when each of its endpoints is matched with exactly those that the plan gives it, and it has authenticated its peers if the run is secure. A run is complete when all of it took place, and every participant is complete and still has its matches at the end.",
    ],
    [
      "Discovery time",
      "From a participant's scheduled start until it is complete. Starting the process is outside it; enabling the participant is inside. The maximum is the time until the whole system is up.",
    ],
    [
      "Bytes and CPU",
      "The UDP payload that a participant's sockets sent and received, and the CPU time that it used, until it was complete. One multicast is one send and many receives.",
    ],
    [
      "Memory",
      "Each process's resident, proportional and private size, read after discovery while all are still there.",
    ],
    [
      "Statistics",
      "A run gives the minimum, median and maximum over its participants, and a point gives the median of each over its runs. An incomplete run ranks as infinitely slow, so a point has a time only when most of its runs completed.",
    ],
  ],
  latency: [
    [
      "Latency",
      "Half the round trip of a full-size sample, on the sender's clock, after a warm-up. A percentile with too few samples is left empty.",
    ],
    ["Statistics", "A point gives the median over its runs. An incomplete run ranks as infinitely slow."],
  ],
  throughput: [
    ["Throughput", "The samples and their payload that reach the receiver each second, after a warm-up."],
    [
      "Best over bursts",
      "Of the points that differ only in burst and burst_interval, the one with the most Mbit/s.",
    ],
    ["Statistics", "A point gives the median over its runs. An incomplete run ranks as the slowest."],
  ],
};

/** @param {Results} results */
function methodCard(results) {
  const emulated = rowsOf(results.points).some(isEmulated);
  const statuses =
    "An incomplete run timed out, crashed or lost its matches, which is a finding. An invalid run is the lab's fault, and counts for nothing. A saturated run had a host with no CPU time to spare, so it measures that host too.";
  const slowed =
    "With a slowdown of K, the participants' clocks run K times slower than real time, and their times are read from those clocks. They are shown apart from real ones.";
  const entries = facts([
    ...METHODS[results.campaign.test],
    ["Statuses", statuses],
    ["Emulated", emulated && slowed],
  ]);
  return box("method-card", "card", entries);
}

/**
 * Each combination of these columns once, with the points that have it.
 * @param {Row[]} rows
 * @param {string[]} columns
 * @returns {Table}
 */
function combinations(rows, columns) {
  /** @type {Map<string, number[]>} */
  const points = new Map();
  for (const row of rows) {
    const values = JSON.stringify(columns.map((column) => row[column]));
    points.set(values, points.get(values) ?? []);
    points.get(values)?.push(Number(row.point));
  }
  return {
    columns: [...columns, "points"],
    rows: [...points].map(([values, ids]) => [...JSON.parse(values), asRanges(ids)]),
  };
}

/** @param {Results} results */
function environmentCards({ campaign, points, version }) {
  const rows = rowsOf(points);
  const machines = [...new Set(campaign.hosts.map((host) => host.machine))];
  const bytes = (/** @type {number} */ size) => quantity("bytes", size);
  const hosts = {
    columns: [
      "Host",
      "Machine",
      "CPU",
      "Cores",
      "CPU quota",
      "Memory",
      "Kernel",
      "Interface",
      "rmem_max",
      "wmem_max",
      "Agent",
    ],
    rows: campaign.hosts.map((host) => [
      ...[
        host.name,
        machines.indexOf(host.machine) + 1,
        host.cpu_model,
        host.cores,
        host.cpu_quota_cores ? `${host.cpu_quota_cores} cores` : "none",
        bytes(host.memory_bytes),
      ],
      ...[host.kernel, host.interface, host.rmem_max_bytes, host.wmem_max_bytes, host.agent_version],
    ]),
  };
  const valuesOf = (/** @type {string} */ key) =>
    [...new Set(rows.map((row) => exact(row[key])))].filter(Boolean);
  const settings = campaign.keys.map((key) => [key, valuesOf(key).join(", ")]).filter(([, values]) => values);
  const libraries = ["middleware", "middleware_version", "middleware_build_id", "openssl_version"];
  const lab = `Lab ${campaign.lab}. Hosts with the same machine number share one kernel, CPU and memory.`;
  const versions = `Measured by discobench ${campaign.version}; this report is by discobench ${version}.`;
  return [
    tableCard("host-table", "Hosts", lab, hosts),
    tableCard("libraries", "Libraries", versions, combinations(rows, libraries)),
    tableCard("settings", "Settings in force", "", { columns: ["Key", "Values"], rows: settings }),
  ];
}

/** @param {Results} results */
function overrideCards(results) {
  const { campaign, notes } = results;
  const rows = [...campaign.sets.map((set) => [`--set ${set}`, "all"]), ...remarksOf(results, "overrides")];
  const note =
    "Where the command line departs from the campaign's file, and discobench from the QoS or the library.";
  const documents = campaign.documents.map(({ name, text }, index) => {
    const points = notes.filter((one) => one.documents.includes(index)).map((one) => one.point);
    const title = points.length ? `${name} (points: ${asRanges(points)})` : name;
    return folded(`document-${index}`, title, () => [el("pre", "card", text)]);
  });
  return [
    rows.length
      ? tableCard("override-table", "Overrides", note, { columns: ["Override", "Points"], rows })
      : el("p", "card note", "Nothing was overridden."),
    folded("campaign-file", "The campaign's file", () => [el("pre", "card", campaign.text)], true),
    ...documents,
  ];
}

/** @param {Results} results */
export function methodSections(results) {
  return [
    section("method", "Method", methodCard(results)),
    section("environment", "Environment", ...environmentCards(results)),
    section("overrides", "Overrides and files", ...overrideCards(results)),
  ];
}
