// The small checks that the canonical form is built from (spec 1.3 and 1.4). Each throws a `Problem` that names the path.

import { Problem } from './problem.js';

export const MAX_WEIGHT_SUM = 1_000_000;

/** @type {(a: number, b: number) => number} */
export const gcd = (a, b) => (b === 0 ? a : gcd(b, a % b));

/** @param {number[]} numbers */
export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** @param {unknown} value @returns {value is Record<string, any>} */
export const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);

/**
 * @param {unknown} holds
 * @param {import('./problem.js').ProblemCode} code
 * @param {string} path
 * @param {import('../text/phrase.js').Values} [values]
 */
export function need(holds, code, path, values) {
  if (!holds) throw new Problem(code, { path, ...values });
}

/** @template {object} Form @param {Form} form @param {string} path @param {(keyof Form & string)[]} keys @param {unknown} allowed @param {string} needed */
export function allowOnlyIf(form, path, keys, allowed, needed) {
  for (const key of keys) need(allowed || form[key] === undefined, 'rulesNeeds', `${path}.${key}`, { needed });
}

/** @template {object} Form @param {Form} form @param {string} path @param {(keyof Form & string)[]} keys @param {string} other */
export function forbid(form, path, keys, other) {
  for (const key of keys) need(form[key] === undefined, 'rulesForbids', `${path}.${key}`, { other });
}

/** @param {unknown} value @param {string} path @param {readonly string[]} keys */
export function checkObject(value, path, keys) {
  need(isObject(value), 'rulesObject', path);
  for (const key of Object.keys(Object(value))) {
    need(keys.includes(key), 'rulesUnknownKey', path, { key: JSON.stringify(key.slice(0, 64)) });
  }
}

/** @param {unknown} value @param {string} path @param {readonly unknown[]} allowed */
export function checkChoice(value, path, allowed) {
  need(allowed.includes(value), 'rulesValue', path, { allowed: allowed.join(', ') });
}

/** @param {number} value @param {string} path @param {number} min @param {number} max */
export function checkNumber(value, path, min, max) {
  need(Number.isInteger(value) && value >= min && value <= max, 'rulesNumber', path, { min, max });
}

/** A number that is left out at its default. @param {number | undefined} value @param {string} path @param {number} max @param {number} byDefault */
export function checkOptionalNumber(value, path, max, byDefault) {
  if (value === undefined) return;
  checkNumber(value, path, 1, max);
  need(value !== byDefault, 'rulesDefault', path);
}

/** @param {unknown} value @param {string} path @param {number} min @param {number} max */
export function checkList(value, path, min, max) {
  need(Array.isArray(value) && value.length >= min && value.length <= max, 'rulesList', path, { min, max });
}

/** @param {number[]} list @param {string} path @param {[number, number]} length its least and most @param {[number, number]} range of each entry */
export function checkNumbers(list, path, length, [min, max]) {
  checkList(list, path, ...length);
  const bad = list.findIndex((entry) => !(Number.isInteger(entry) && entry >= min && entry <= max));
  if (bad >= 0) checkNumber(list[bad], `${path}[${bad}]`, min, max);
}

/**
 * A list whose last entry stands for all later ones.
 * @param {number[] | undefined} list @param {string} path @param {number} longest @param {[number, number]} range
 * @param {number} [byDefault] the one entry of the list that is left out
 */
export function checkOpenEndedList(list, path, longest, range, byDefault) {
  if (list === undefined && byDefault !== undefined) return;
  const entries = /** @type {number[]} */ (list);
  checkNumbers(entries, path, [1, longest], range);
  need(entries.at(-1) !== entries.at(-2), 'rulesRepeatedEnd', path);
  need(entries.length > 1 || entries[0] !== byDefault, 'rulesDefault', path);
}

/** @param {number[]} weights @param {string} path */
export function checkTable(weights, path) {
  need(sum(weights) <= MAX_WEIGHT_SUM && weights.reduce(gcd, 0) === 1, 'rulesWeights', path);
}

/**
 * A list of objects whose weights form a weight table.
 * @template {{ weight: number }} Entry
 * @param {Entry[]} entries @param {string} path @param {number} longest @param {readonly string[]} keys
 * @param {(entry: Entry, path: string) => void} checkEntry
 */
export function checkWeightedList(entries, path, longest, keys, checkEntry) {
  checkList(entries, path, 1, longest);
  entries.forEach((entry, i) => {
    checkObject(entry, `${path}[${i}]`, keys);
    checkNumber(entry.weight, `${path}[${i}].weight`, 0, MAX_WEIGHT_SUM);
    checkEntry(entry, `${path}[${i}]`);
  });
  checkTable(entries.map(({ weight }) => weight), `${path}[*].weight`);
}
