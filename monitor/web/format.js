// Numbers and names as people read them. A column's name tells its unit.

/** @type {(names: string[], step: number, first: number) => Unit[]} */
const ladder = (names, step, first) => names.map((name, rung) => ({ name, size: first * step ** rung }));

/** @type {[RegExp, Unit[]][]} */
const UNITS = [
  [/^mbit_per_s/, ladder(["Mbit/s"], 1, 1)],
  [/bytes.*_per_s/, ladder(["B/s", "KiB/s", "MiB/s", "GiB/s"], 1024, 1)],
  [/packets.*_per_s/, ladder(["packets/s"], 1, 1)],
  [/_per_s/, ladder(["samples/s"], 1, 1)],
  [/_percent/, ladder(["%"], 1, 1)],
  [/_us(_|$)/, ladder(["µs", "ms", "s"], 1000, 1)],
  [/_s(_|$)/, ladder(["ms", "s"], 1000, 0.001)],
  [/bytes/, ladder(["B", "KiB", "MiB", "GiB"], 1024, 1)],
  [/packets|udp_drops/, ladder(["packets"], 1, 1)],
  [/^samples/, ladder(["samples"], 1, 1)],
  [/^instances_seen/, ladder(["instances"], 1, 1)],
];

/**
 * The unit in which values up to `largest` read best.
 * @param {string} column
 * @param {number} largest
 * @returns {Unit}
 */
export function unitOf(column, largest) {
  const units = UNITS.find(([pattern]) => pattern.test(column))?.[1] ?? [{ name: "", size: 1 }];
  return units.findLast((unit) => Math.abs(largest) >= unit.size) ?? units[0];
}

const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const wholeNumber = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

/** @param {number} number */
export function rounded(number) {
  return (Math.abs(number) >= 1000 ? wholeNumber : threeDigits).format(number);
}

/**
 * "1.5 MiB".
 * @param {string} column
 * @param {number} value
 */
export function quantity(column, value) {
  const unit = unitOf(column, value);
  return `${rounded(value / unit.size)} ${unit.name}`.trim();
}

/** @param {number} seconds */
export function duration(seconds) {
  const whole = Math.round(seconds);
  const two = (/** @type {number} */ number) => String(Math.floor(number)).padStart(2, "0");
  if (whole >= 3600) return `${Math.floor(whole / 3600)} h ${two((whole / 60) % 60)} min`;
  return whole >= 120 ? `${Math.floor(whole / 60)} min ${two(whole % 60)} s` : `${whole} s`;
}

/**
 * "1 run", "2 runs".
 * @param {number} count
 * @param {string} noun
 */
export function countOf(count, noun) {
  return `${rounded(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * As the export writes it: without an exponent.
 * @param {Value | undefined} value
 */
export function exact(value) {
  const text = String(value ?? "");
  return typeof value === "number" && text.includes("e-") ? value.toFixed(9).replace(/\.?0+$/, "") : text;
}

/**
 * "Sample size (bytes)" for `sample_size_bytes`.
 * @param {string} column
 */
export function keyTitle(column) {
  const title = column
    .replace(/_(s|bytes)$/, " ($1)")
    .replace(/_percent$/, " (%)")
    .replaceAll("_", " ");
  return title.charAt(0).toUpperCase() + title.slice(1);
}

/**
 * A row's values of these keys. A middleware or a security level speaks for itself.
 * @param {Row} row
 * @param {string[]} keys
 */
export function describeKeys(row, keys) {
  const plain = ["middleware", "transport", "reliability", "identity"];
  return keys
    .filter((key) => exact(row[key]) !== "")
    .map((key) => {
      const value = exact(row[key]);
      if (plain.includes(key) || (key === "security" && value !== "none")) return value;
      const [, name, unit] = /^(.*?)(?:_(s|bytes|percent))?$/.exec(key) ?? [];
      return `${name.replaceAll("_", " ")} ${value}${{ s: " s", bytes: " B", percent: "%" }[unit] ?? ""}`;
    })
    .join(" · ");
}

/**
 * "1-3, 7".
 * @param {number[]} numbers Ascending
 */
export function asRanges(numbers) {
  return numbers
    .map((number, at) => {
      if (numbers[at - 1] !== number - 1) return `${at ? ", " : ""}${number}`;
      return numbers[at + 1] === number + 1 ? "" : `-${number}`;
    })
    .join("");
}
