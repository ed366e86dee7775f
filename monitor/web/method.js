// The report's account of how its figures came about. docs/method.md has the full definitions.
import { box, el, folded, section } from "./dom.js";
import { facts } from "./findings.js";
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

/** @param {View} view */
function methodCard(view) {
  const has = (/** @type {string} */ clock) => view.plots.some((plot) => plot.clock === clock);
  const statuses =
    "An incomplete run timed out, crashed or lost its matches, which is a finding. An invalid run is the lab's fault, and counts for nothing. A saturated run had a host with no CPU time to spare, so it measures that host too.";
  const slowed =
    "With a slowdown of K, the participants' clocks run K times slower than real time, and their times are read from those clocks. They are shown apart from real ones.";
  const modelled =
    "Each host's participants had a share of this machine's CPUs and a slowed clock, so that they ran as on the stated cores. The model leaves out caches, the cost of interrupts and a radio's retries.";
  const entries = facts([
    ...METHODS[view.test],
    ["Statuses", statuses],
    ["Slowed", has("slowed") && slowed],
    ["Modelled", has("modelled") && modelled],
  ]);
  return box("method-card", "card", entries);
}

/** @param {View} view */
export function methodSections(view) {
  const documents = view.documents.map(({ title, text }, at) =>
    folded(`document-${at}`, title, () => [el("pre", "card", text)], at === 0),
  );
  const overrides = view.overrides.rows.length
    ? tableCard(view.overrides)
    : el("p", "card note", "Nothing was overridden.");
  return [
    section("method", "Method", methodCard(view)),
    section("environment", "Environment", ...view.environment.map(tableCard)),
    section("overrides", "Overrides and files", overrides, ...documents),
  ];
}
