// From the table of points to series. Nothing here knows about the page.
import { describeKeys, exact, keyTitle } from "./format.js";

/**
 * @param {Table} table
 * @returns {Row[]}
 */
export function rowsOf(table) {
  return table.rows.map((row) => Object.fromEntries(table.columns.map((column, at) => [column, row[at]])));
}

/** @param {Row | undefined} row */
export function isEmulated(row) {
  return Number(row?.slowdown) > 1;
}

/** @param {Results} results */
export function sizeKey(results) {
  return results.campaign.test === "discovery" ? "participants" : "sample_size_bytes";
}

/** @type {(rows: Row[], key: string) => Set<string>} */
const valuesOf = (rows, key) => new Set(rows.map((row) => exact(row[key])));

/**
 * The keys that can be the horizontal axis, the likeliest first.
 * @param {Results} results
 * @param {Row[]} rows
 */
export function horizontalKeys(results, rows) {
  const size = sizeKey(results);
  const others = results.campaign.axes.filter(
    (key) => key !== size && key !== "slowdown" && rows.every((row) => typeof row[key] === "number"),
  );
  return valuesOf(rows, size).size > 1 || results.reference ? [size, ...others] : [...others, size];
}

/**
 * A metric's minimum, median and maximum, each NaN if the row lacks it. One plain value is the median.
 * @param {Row} row
 * @param {string} metric
 */
export function spreadOf(row, metric) {
  return [row[`${metric}_min`], row[`${metric}_median`] ?? row[metric], row[`${metric}_max`]].map((value) =>
    typeof value === "number" ? value : NaN,
  );
}

/** @type {(row: Row, metric: string) => boolean} */
export const hasValue = (row, metric) => spreadOf(row, metric).some(Number.isFinite);

/**
 * @param {Row[]} rows
 * @param {string[]} keys
 * @param {string} x
 */
function groupBy(rows, keys, x) {
  /** @type {Map<string, Row[]>} */
  const groups = new Map();
  for (const row of rows.filter((one) => typeof one[x] === "number")) {
    const identity = JSON.stringify(keys.map((key) => row[key]));
    groups.set(identity, groups.get(identity) ?? []);
    groups.get(identity)?.push(row);
  }
  return [...groups.values()].map((group) => group.sort((a, b) => Number(a[x]) - Number(b[x])));
}

/**
 * The keys that tell series apart. A topology's robots and its participants grow as one.
 * @param {string[]} keys
 * @param {string} x
 */
function seriesKeys(keys, x) {
  const twins = ["robots", "participants"];
  const along = twins.includes(x) ? twins : [x];
  return keys.filter((key) => !along.includes(key));
}

/**
 * Every point counts, whether it has run yet or not, so that colours stay put during a campaign.
 * @param {Results} results
 * @param {Row[]} rows
 * @param {string} x
 * @param {boolean} best Whether each row is the best over its bursts
 * @returns {Series[]}
 */
export function ownSeries(results, rows, x, best) {
  const splitting = results.campaign.series_keys.filter(({ key }) => !(best && key.startsWith("burst")));
  const axes = splitting.map(({ key }) => key);
  const keys = seriesKeys(axes, x).filter((key) => key !== "slowdown");
  /** A row without the values that only follow from its size. */
  const own = (/** @type {Row} */ row) => ({
    ...row,
    ...Object.fromEntries(
      splitting.filter(({ key, follows }) => key !== x && row[follows]).map(({ key }) => [key, null]),
    ),
  });
  const byPoint = new Map(rows.map((row) => [row.point, row]));
  return groupBy(rows.map(own), [...keys, "slowdown"], x).map((reduced, colour) => {
    const [first] = reduced;
    const group = reduced.map((row) => byPoint.get(row.point) ?? row);
    const parts = [
      describeKeys(first, keys) || keys.map((key) => `${keyTitle(key).toLowerCase()} unset`).join(" · ") || exact(first.middleware),
      group.some((row) => row.batched_by === "application") && "batched by the application",
      isEmulated(first) && `emulated, slowdown ${exact(first.slowdown)}`,
    ];
    return { name: parts.filter(Boolean).join(" · "), colour, rows: group, published: false };
  });
}

/**
 * The series of a published table. Each has the colour of our series with the same settings, if one has.
 * @param {Results} results
 * @param {Series[]} own
 * @param {string} x
 * @param {boolean} emulated
 * @returns {Series[]}
 */
export function publishedSeries(results, own, x, emulated) {
  const { reference, campaign } = results;
  if (!reference) return [];
  const rows = rowsOf(reference).filter((row) => isEmulated(row) === emulated);
  const varying = campaign.keys.filter((key) => valuesOf(rows, key).size > 1);
  // Our own export also has keys that follow from another, or from the size, as `topics` may.
  let keys = seriesKeys(varying, x);
  for (const key of keys.toReversed()) {
    const without = keys.filter((other) => other !== key);
    const [parts, wholes] = [keys, without].map((some) => groupBy(rows, some, x));
    const followsSize =
      typeof rows[0][key] === "number" &&
      parts.length === rows.length &&
      groupBy(rows, [...without, x], x).length === rows.length;
    if (parts.length === wholes.length || followsSize) keys = without;
  }
  const shared = campaign.axes.filter((key) => key !== x && reference.columns.includes(key));
  const compared = [...new Set([...keys, ...seriesKeys(shared, x)])];
  let spare = own.length;
  return groupBy(rows, keys, x).map((group) => {
    const agrees = (/** @type {Series} */ series) =>
      compared.every(
        (key) => exact(series.rows[0][key]).toLowerCase() === exact(group[0][key]).toLowerCase(),
      );
    const name = [reference.credit, describeKeys(group[0], keys)].filter(Boolean).join(": ");
    return { name, colour: own.find(agrees)?.colour ?? spare++, rows: group, published: true };
  });
}
