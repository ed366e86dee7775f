// What casts doubt on the figures: warnings, and the runs that did not complete.
import { badge, box, el, folded } from "./dom.js";
import { asRanges, countOf } from "./format.js";
import { pointNamer, tableCard } from "./tables.js";

const OPEN_FINDINGS = 3;

/**
 * Each text once, with the points that it is about.
 * @param {Results} results
 * @param {"overrides" | "warnings"} kind
 * @returns {[text: string, points: string][]}
 */
export function remarksOf(results, kind) {
  /** @type {Map<string, number[]>} */
  const points = new Map();
  for (const note of results.notes) {
    for (const text of note[kind]) {
      points.set(text, points.get(text) ?? []);
      points.get(text)?.push(note.point);
    }
  }
  return [...points].map(([text, ids]) => [
    text,
    ids.length === results.notes.length ? "all" : asRanges(ids),
  ]);
}

/** @param {Results} results */
export function warningList(results) {
  const own = remarksOf(results, "warnings").map(([text, points]) => `${text} (points: ${points})`);
  const items = [...results.campaign.warnings, ...own].map((text) => el("li", "", text));
  return (
    items.length > 0 &&
    box("warnings", "card caution", el("h3", "", "Read with care"), el("ul", "", ...items))
  );
}

/** @param {[name: string, value: Child][]} entries Those without a value are left out */
export function facts(entries) {
  const items = entries.flatMap(([name, value]) => (value ? [el("dt", "", name), el("dd", "", value)] : []));
  return el("dl", "", ...items);
}

/** @param {Run} run */
function findingOf(run) {
  const { diagnosis, log_groups: groups = [] } = run;
  const gaps = diagnosis?.gaps ?? [];
  const key = `finding-${run.id}`;
  return [
    facts([
      ["Outcome", run.reason],
      ["Phase", diagnosis?.phase],
      ["Cause", el("strong", "", diagnosis?.cause || "unknown")],
      ["Evidence", diagnosis?.evidence],
      ["Remedy", diagnosis?.remedy],
      [
        "Missing",
        Boolean(diagnosis?.matches_missing) && `${diagnosis?.matches_missing} of the planned matches`,
      ],
      ["Load", run.saturated && badge("a host was saturated", "warn")],
    ]),
    gaps.length > 0 &&
      tableCard(`${key}-gaps`, `Gaps between hosts in run ${run.id}`, "", {
        columns: ["Host", "Peer's host", "Matches missing", "Example"],
        rows: gaps.map((gap) => [gap.host, gap.peer_host, gap.matches_missing, gap.example]),
      }),
    groups.length > 0 &&
      tableCard(`${key}-log`, `The library's log in run ${run.id}`, "", {
        columns: ["Lines", "Participants", "Text"],
        rows: groups.map((group) => [group.lines, group.participants, group.text]),
      }),
  ];
}

/** @param {Results} results */
export function findingCards(results) {
  const pointOf = pointNamer(results);
  const incomplete = results.runs.filter((run) => run.status === "incomplete");
  const cards = incomplete.map((run, at) => {
    const cause =
      run.diagnosis?.cause && run.diagnosis.cause !== "unknown" ? run.diagnosis.cause : "cause unknown";
    const { settings, emulated } = pointOf(run);
    const title = `Run ${run.id}, ${settings}${emulated ? " (emulated)" : ""}: ${cause}`;
    return folded(`finding-${run.id}`, title, () => findingOf(run), at < OPEN_FINDINGS);
  });
  const note = `${countOf(incomplete.length, "run")} timed out, crashed or lost matches. Each ranks as infinitely slow.`;
  return cards.length > 0 && box("finding-list", "card findings", el("p", "note", note), ...cards);
}
