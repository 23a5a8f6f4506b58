// A validated game, with its defaults filled in and its weight tables ready.

import { DEFAULT_MAX_STEPS, MAX_PAY, canonicalJson, checkGame, gcd, sum } from './canonical.js';
import { Problem } from './problem.js';
import { hashText } from './sha256.js';

/** @typedef {{ weights: number[], total: number }} WeightTable */
/** @typedef {{ name: string, role: import('./canonical.js').Role | null, pays: number[] }} Gem */
/**
 * @typedef {object} Level
 * @property {number} number from 1
 * @property {number} columns
 * @property {number} rows
 * @property {number} minGroup
 * @property {boolean} lines
 * @property {boolean} diagonals
 * @property {number[]} multipliers
 * @property {number} bricks 0 in a game without them
 * @property {Partial<Record<import('./lines.js').Shape, number>>} shapeFactors any other shape has factor 1
 * @property {number} moves 0 on a level without them
 * @property {Gem[]} gems gem n is at n − 1
 * @property {WeightTable[]} openingTables one for each column
 * @property {WeightTable[]} refillTables
 */
/**
 * @typedef {object} Rules
 * @property {string} name
 * @property {string} canonical
 * @property {string} hash
 * @property {number} maxPay
 * @property {number} maxSteps
 * @property {Level[]} levels
 * @property {number} bricks over all levels
 * @property {{ pays: number[], table: WeightTable } | null} bonus
 * @property {number} stakeStep
 */

/** @param {number[]} weights */
const weightTable = (weights) => ({ weights, total: sum(weights) });

/**
 * @param {import('./canonical.js').LevelForm} form
 * @param {number} index
 * @returns {Level}
 */
function levelFrom(form, index) {
  /** @param {(gem: import('./canonical.js').GemForm) => number[]} weightsOf */
  const tables = (weightsOf) =>
    Array.from({ length: form.columns }, (_, column) => weightTable(form.gems.map((gem) => weightsOf(gem)[column])));
  return {
    number: index + 1,
    columns: form.columns,
    rows: form.rows,
    minGroup: form.min_group,
    lines: form.match === 'lines',
    diagonals: form.diagonals ?? false,
    multipliers: form.multipliers ?? [1],
    bricks: form.bricks ?? 0,
    shapeFactors: form.shape_factors ?? {},
    moves: form.moves ?? 0,
    gems: form.gems.map(({ name, role, pays }) => ({ name, role: role ?? null, pays: pays ?? [] })),
    openingTables: tables((gem) => gem.weights),
    refillTables: tables((gem) => gem.refill_weights ?? gem.weights),
  };
}

/**
 * Reads the canonical form, in any spacing and order of keys.
 * @param {string} json
 * @returns {Rules}
 */
export function parseRules(json) {
  /** @type {import('./canonical.js').GameForm} */
  let game;
  try {
    game = JSON.parse(json);
  } catch {
    throw new Problem('rulesNotJson');
  }
  checkGame(game);
  const canonical = canonicalJson(game);
  const levels = game.levels.map(levelFrom);
  const maxPay = game.max_pay ?? MAX_PAY;
  const bonus = game.bonus && {
    pays: game.bonus.map(({ pay }) => pay),
    table: weightTable(game.bonus.map(({ weight }) => weight)),
  };
  const gemPays = levels.flatMap(({ gems }) => gems.flatMap(({ pays }) => pays));
  return {
    name: game.name,
    canonical,
    hash: hashText(canonical),
    maxPay,
    maxSteps: game.max_steps ?? DEFAULT_MAX_STEPS,
    levels,
    bricks: sum(levels.map(({ bricks }) => bricks)),
    bonus: bonus ?? null,
    stakeStep: 100 / [maxPay, ...gemPays, ...(bonus?.pays ?? [])].reduce(gcd, 100),
  };
}

/**
 * The table that a place in the big matrix is drawn from (3.1).
 * @param {Level} level @param {number} row @param {number} column
 */
export function tableAt(level, row, column) {
  return (row < level.rows ? level.openingTables : level.refillTables)[column];
}
