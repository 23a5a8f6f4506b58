// The canonical form of a game, and every limit that spec section 1 puts on it.

import { isPlainText } from './bytes.js';
import { Problem } from './problem.js';

/** @typedef {'drill' | 'wild' | 'blocker'} Role */
/** @typedef {{ name: string, weights: number[], refill_weights?: number[], role?: Role, pays?: number[] }} GemForm */
/**
 * @typedef {object} LevelForm
 * @property {number} columns
 * @property {number} rows
 * @property {number} min_group
 * @property {'lines'} [match]
 * @property {true} [diagonals]
 * @property {number[]} [multipliers]
 * @property {number} [bricks]
 * @property {Partial<Record<import('./lines.js').Shape, number>>} [shape_factors]
 * @property {number} [moves]
 * @property {GemForm[]} gems
 */
/** @typedef {{ pay: number, weight: number }} Prize */
/**
 * @typedef {object} GameForm
 * @property {1} format
 * @property {string} name
 * @property {number} [max_pay]
 * @property {number} [max_steps]
 * @property {Prize[]} [bonus]
 * @property {LevelForm[]} levels
 */

export const MAX_PAY = 100_000_000;
export const DEFAULT_MAX_STEPS = 256;
const MAX_WEIGHT_SUM = 1_000_000;
const MAX_BRICKS = 10_000;
const ROLES = ['drill', 'wild', 'blocker'];
const FACTORED_SHAPES = ['L', 'T', 'cross', 'other'];

/** @type {(a: number, b: number) => number} */
export const gcd = (a, b) => (b === 0 ? a : gcd(b, a % b));

/** @param {number[]} numbers */
export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/**
 * RFC 8785, for values that `checkGame` accepts.
 * @param {unknown} value
 * @returns {string}
 */
export function canonicalJson(value) {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(',')}]`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  const entries = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return `{${entries.map(([key, item]) => `"${key}":${canonicalJson(item)}`).join(',')}}`;
}

/**
 * @param {unknown} holds
 * @param {import('./problem.js').ProblemCode} code
 * @param {string} path
 * @param {import('../text/phrase.js').Values} [values]
 */
function need(holds, code, path, values) {
  if (!holds) throw new Problem(code, { path, ...values });
}

/** @param {unknown} value @param {string} path @param {string[]} keys */
function checkObject(value, path, keys) {
  need(typeof value === 'object' && value !== null && !Array.isArray(value), 'rulesObject', path);
  for (const key of Object.keys(Object(value))) {
    need(keys.includes(key), 'rulesUnknownKey', path, { key: JSON.stringify(key.slice(0, 64)) });
  }
}

/** @param {number} value @param {string} path @param {number} min @param {number} max */
function checkNumber(value, path, min, max) {
  need(Number.isInteger(value) && value >= min && value <= max, 'rulesNumber', path, { min, max });
}

/** @param {unknown} value @param {string} path @param {number} min @param {number} max */
function checkList(value, path, min, max) {
  need(Array.isArray(value) && value.length >= min && value.length <= max, 'rulesList', path, { min, max });
}

/**
 * A list whose last entry covers all later ones (1.4).
 * @param {number[]} list @param {string} path @param {number} longest @param {number} min @param {number} max
 */
function checkOpenEndedList(list, path, longest, min, max) {
  checkList(list, path, 1, longest);
  list.forEach((entry, i) => checkNumber(entry, `${path}[${i}]`, min, max));
  need(list.at(-1) !== list.at(-2), 'rulesRepeatedEnd', path);
}

/** @param {number[]} weights @param {string} path */
function checkTable(weights, path) {
  need(sum(weights) <= MAX_WEIGHT_SUM && weights.reduce(gcd, 0) === 1, 'rulesWeights', path);
}

/** @param {GemForm} gem @param {string} path @param {LevelForm} level */
function checkGem(gem, path, level) {
  checkObject(gem, path, ['name', 'weights', 'refill_weights', 'role', 'pays']);
  need(isPlainText(gem.name, 64), 'rulesName', `${path}.name`);
  /** @param {number[]} weights @param {string} key */
  const checkWeights = (weights, key) => {
    checkList(weights, `${path}.${key}`, level.columns, level.columns);
    weights.forEach((weight, i) => checkNumber(weight, `${path}.${key}[${i}]`, 0, MAX_WEIGHT_SUM));
  };
  checkWeights(gem.weights, 'weights');
  if (gem.refill_weights !== undefined) {
    checkWeights(gem.refill_weights, 'refill_weights');
    need(gem.refill_weights.join() !== gem.weights.join(), 'rulesDefault', `${path}.refill_weights`);
  }
  need((gem.role === undefined) !== (gem.pays === undefined), 'rulesPaysOrRole', path);
  if (gem.role !== undefined) need(ROLES.includes(gem.role), 'rulesValue', `${path}.role`, { allowed: ROLES.join(', ') });
  if (gem.pays !== undefined) {
    checkOpenEndedList(gem.pays, `${path}.pays`, level.columns * level.rows - level.min_group + 1, 0, MAX_PAY);
  }
}

/** @param {NonNullable<LevelForm['shape_factors']>} factors @param {string} path */
function checkShapeFactors(factors, path) {
  checkObject(factors, path, FACTORED_SHAPES);
  need(Object.keys(factors).length > 0, 'rulesDefault', path);
  for (const [shape, factor] of Object.entries(factors)) checkNumber(factor, `${path}.${shape}`, 2, 1000);
}

/** Each direction can bar one gem from a cell, and enough weight must be left to fill it (8.1). @param {LevelForm} level @param {string} path */
function checkOpeningEnds({ columns, diagonals, gems }, path) {
  const barred = diagonals ? 4 : 2;
  for (let column = 0; column < columns; column++) {
    /** @param {Role} [role] */
    const weightsOf = (role) => gems.filter((gem) => gem.role === role).map(({ weights }) => weights[column]);
    const left = sum(weightsOf().sort((a, b) => b - a).slice(barred)) + sum(weightsOf('blocker'));
    need(left * 1000 >= sum(gems.map(({ weights }) => weights[column])), 'rulesOpening', path, { column, barred });
  }
}

/** @param {LevelForm} level @param {string} path */
function checkLevel(level, path) {
  checkObject(level, path, ['columns', 'rows', 'min_group', 'match', 'diagonals', 'multipliers', 'bricks', 'shape_factors', 'moves', 'gems']);
  checkNumber(level.columns, `${path}.columns`, 2, 16);
  checkNumber(level.rows, `${path}.rows`, 2, 16);
  checkNumber(level.min_group, `${path}.min_group`, 2, level.columns * level.rows);
  if (level.match !== undefined) need(level.match === 'lines', 'rulesValue', `${path}.match`, { allowed: 'lines' });
  if (level.diagonals !== undefined) need(level.diagonals === true, 'rulesValue', `${path}.diagonals`, { allowed: 'true' });
  if (level.shape_factors !== undefined) checkShapeFactors(level.shape_factors, `${path}.shape_factors`);
  if (level.moves !== undefined) checkNumber(level.moves, `${path}.moves`, 1, 100);
  for (const key of /** @type {const} */ (['diagonals', 'shape_factors', 'moves'])) {
    need(level.match || level[key] === undefined, 'rulesNeeds', `${path}.${key}`, { needed: '"match":"lines"' });
  }
  if (level.multipliers !== undefined) {
    checkOpenEndedList(level.multipliers, `${path}.multipliers`, 256, 1, 1000);
    need(level.multipliers.join() !== '1', 'rulesDefault', `${path}.multipliers`);
  }

  const { gems } = level;
  checkList(gems, `${path}.gems`, 1, 16);
  gems.forEach((gem, i) => {
    const gemPath = `${path}.gems[${i}]`;
    checkGem(gem, gemPath, level);
    const earlier = gems.slice(0, i);
    need(earlier.every(({ name }) => name !== gem.name), 'rulesTwice', `${gemPath}.name`);
    need(!gem.role || earlier.every(({ role }) => role !== gem.role), 'rulesTwice', `${gemPath}.role`);
  });
  for (let column = 0; column < level.columns; column++) {
    checkTable(gems.map((gem) => gem.weights[column]), `${path}.gems[*].weights[${column}]`);
    const refill = gems.map((gem) => (gem.refill_weights ?? gem.weights)[column]);
    checkTable(refill, `${path}.gems[*].refill_weights[${column}]`);
  }
  if (level.moves) checkOpeningEnds(level, path);

  if (level.bricks !== undefined) {
    checkNumber(level.bricks, `${path}.bricks`, 1, MAX_BRICKS);
    const drill = gems.find(({ role }) => role === 'drill');
    need(drill && sum(drill.weights) + sum(drill.refill_weights ?? []) > 0, 'rulesNoDrill', path);
  }
}

/** @param {Prize[]} bonus */
function checkBonus(bonus) {
  checkList(bonus, 'bonus', 1, 256);
  bonus.forEach((prize, i) => {
    checkObject(prize, `bonus[${i}]`, ['pay', 'weight']);
    checkNumber(prize.pay, `bonus[${i}].pay`, 0, MAX_PAY);
    checkNumber(prize.weight, `bonus[${i}].weight`, 0, MAX_WEIGHT_SUM);
  });
  checkTable(bonus.map(({ weight }) => weight), 'bonus[*].weight');
}

/**
 * Throws a `Problem` unless parsed JSON, whatever it holds, is what its type claims.
 * @param {GameForm} game
 */
export function checkGame(game) {
  checkObject(game, '$', ['format', 'name', 'max_pay', 'max_steps', 'bonus', 'levels']);
  need(game.format === 1, 'rulesValue', 'format', { allowed: '1' });
  need(isPlainText(game.name, 64), 'rulesName', 'name');
  if (game.max_pay !== undefined) {
    checkNumber(game.max_pay, 'max_pay', 1, MAX_PAY);
    need(game.max_pay !== MAX_PAY, 'rulesDefault', 'max_pay');
  }
  if (game.max_steps !== undefined) {
    checkNumber(game.max_steps, 'max_steps', 1, 1024);
    need(game.max_steps !== DEFAULT_MAX_STEPS, 'rulesDefault', 'max_steps');
  }
  checkList(game.levels, 'levels', 1, 16);
  game.levels.forEach((level, i) => checkLevel(level, `levels[${i}]`));

  const bricks = game.levels.map((level) => level.bricks ?? 0);
  need(sum(bricks) === 0 || (!bricks.includes(0) && sum(bricks) <= MAX_BRICKS), 'rulesBricks', 'levels');
  if (game.bonus !== undefined) {
    checkBonus(game.bonus);
    need(sum(bricks) > 0, 'rulesNeeds', 'bonus', { needed: 'bricks' });
  }
}
