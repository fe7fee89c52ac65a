// Values in words. All times are UTC.

/** @import { Json } from "./answers.js" */

export const NOTHING = "–";

/** @type {[unit: string, millis: number][]} */
const UNITS = [
  ["d", 864e5],
  ["h", 36e5],
  ["min", 6e4],
  ["s", 1e3],
];

/** @param {number | string | null | undefined} value */
export function number(value, digits = 4) {
  if (value == null) return NOTHING;
  if (typeof value !== "number") return String(value);
  if (value !== 0 && Math.abs(value) < 1e-4) return value.toExponential(1);
  const whole = Math.abs(value) >= 10 ** digits;
  return value.toLocaleString("en-US", whole ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits });
}

/** @param {number} share */
export function percent(share) {
  return `${number(100 * share, 3)}%`;
}

/** @param {number | null | undefined} millis */
export function duration(millis) {
  if (millis == null) return NOTHING;
  const [unit, size] = UNITS.find(([, least]) => millis >= least) ?? ["ms", 1];
  return `${number(millis / size, 3)} ${unit}`;
}

/**
 * To the millisecond, so that it names the same instant when it is pasted.
 * @param {number | string | null} instant
 */
export function time(instant) {
  return instant == null
    ? NOTHING
    : new Date(instant)
        .toISOString()
        .replace("T", " ")
        .replace(/(\.000)?Z$/, "");
}

/**
 * With a capital, unless it starts with a name.
 * @param {string} text
 */
export const sentence = (text) => text.replace(/^(the|about|if|not) /, (word) => word[0].toUpperCase() + word.slice(1));

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/**
 * A feature's value, with nothing rounded.
 * @param {Json} value
 */
export function exact(value) {
  if (value == null) return NOTHING;
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

/** @param {unknown} failure */
export function messageOf(failure) {
  return failure instanceof Error ? failure.message : String(failure);
}
