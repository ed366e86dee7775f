// Numbers as people read them.

/**
 * The unit in which values up to `largest` read best.
 * @param {Unit[]} units
 * @param {number} largest
 */
export function unitOf(units, largest) {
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
 * @param {Unit[]} units
 * @param {number} value
 */
export function quantity(units, value) {
  const unit = unitOf(units, value);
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
