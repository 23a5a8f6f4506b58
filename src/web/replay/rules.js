// A validated game, with its defaults filled in and its weight tables ready.

import { toUtf8 } from './bytes.js';
import { DEFAULT_COST, DEFAULT_MAX_SPINS, DEFAULT_MAX_STEPS, MAX_PAY, canonicalJson, checkGame } from './canonical.js';
import { gcd, sum } from './form-checks.js';
import { Problem } from './problem.js';
import { hashText } from './sha256.js';

/** @typedef {{ weights: number[], total: number }} WeightTable */
/**
 * @typedef {object} Gem
 * @property {string} name
 * @property {import('./canonical.js').Role | null} role
 * @property {number[]} pays from size `minGroup`, or for a scatter from 0 scatters
 * @property {number[]} spins from 0 scatters
 * @property {boolean} clears
 * @property {{ factors: number[], table: WeightTable } | null} values a multiplier gem's
 */
/** One table for each column. @typedef {{ kind: 'weights', opening: WeightTable[], refill: WeightTable[] }} Weights */
/** @typedef {{ strips: number[][], refillStrips: number[][] | null }} ReelSet */
/** @typedef {{ kind: 'reels', table: WeightTable, sets: ReelSet[] }} Reels */
/**
 * A level or a feature: all that a spin is played by.
 * @typedef {object} Level
 * @property {number} number from 1. Features are numbered on from the last level
 * @property {string | null} name
 * @property {number} cost a round's price, in hundredths of the stake
 * @property {number} columns
 * @property {number} rows
 * @property {number} minGroup
 * @property {import('./matching.js').MatchKind} match
 * @property {number[][]} paylines each line's cells, from the left
 * @property {boolean} diagonals
 * @property {number[]} multipliers
 * @property {number[] | null} cellMultipliers
 * @property {number} bricks 0 in a game without them
 * @property {Partial<Record<import('./lines.js').Shape, number>>} shapeFactors any other shape has factor 1
 * @property {number} moves 0 on a level without them
 * @property {Gem[]} gems gem n is at n − 1
 * @property {Partial<Record<import('./canonical.js').Role, number>>} gemWithRole its number
 * @property {Weights | Reels} source where its gems come from
 * @property {Level | null} feature where its free spins are played
 * @property {import('./canonical.js').Keep[]} keep
 */
/**
 * @typedef {object} Rules
 * @property {string} name
 * @property {string} canonical
 * @property {string} hash
 * @property {number} maxPay
 * @property {number} maxSteps
 * @property {number} maxSpins
 * @property {Level[]} levels
 * @property {Level[]} features
 * @property {number} bricks over all levels
 * @property {{ pays: number[], table: WeightTable } | null} bonus
 * @property {number} stakeStep
 */

export const MAX_RULES_BYTES = 2 ** 20;

/** @param {number[]} weights */
const weightTable = (weights) => ({ weights, total: sum(weights) });

/** @param {{ weight: number }[]} entries */
const tableOf = (entries) => weightTable(entries.map(({ weight }) => weight));

/** @param {import('./canonical.js').LevelForm} form @returns {Level['source']} */
function sourceFrom({ columns, gems, reels }) {
  if (reels) return { kind: 'reels', table: tableOf(reels), sets: reels.map((set) => ({ strips: set.strips, refillStrips: set.refill_strips ?? null })) };
  /** @param {(gem: import('./canonical.js').GemForm) => number[] | undefined} weightsOf */
  const tables = (weightsOf) => Array.from({ length: columns }, (_, column) => weightTable(gems.map((gem) => weightsOf(gem)?.[column] ?? 0)));
  return { kind: 'weights', opening: tables((gem) => gem.weights), refill: tables((gem) => gem.refill_weights ?? gem.weights) };
}

/** @param {import('./canonical.js').GemForm} form @returns {Gem} */
function gemFrom({ name, role, pays = [0], spins = [0], clears, values }) {
  const factors = values && { factors: values.map(({ factor }) => factor), table: tableOf(values) };
  return { name, role: role ?? null, pays, spins, clears: clears ?? false, values: factors ?? null };
}

/** @param {import('./canonical.js').LevelForm} form @param {number} number @param {Level[]} features @returns {Level} */
function levelFrom(form, number, features) {
  const { columns, rows } = form;
  return {
    number,
    name: form.name ?? null,
    cost: form.cost ?? DEFAULT_COST,
    columns,
    rows,
    minGroup: form.min_group,
    match: form.match ?? 'groups',
    paylines: (form.paylines ?? []).map((line) => line.map((rowFromTop, column) => (rows - rowFromTop) * columns + column)),
    diagonals: form.diagonals ?? false,
    multipliers: form.multipliers ?? [1],
    cellMultipliers: form.cell_multipliers ?? null,
    bricks: form.bricks ?? 0,
    shapeFactors: form.shape_factors ?? {},
    moves: form.moves ?? 0,
    gems: form.gems.map(gemFrom),
    gemWithRole: Object.fromEntries(form.gems.flatMap(({ role }, i) => (role ? [[role, i + 1]] : []))),
    source: sourceFrom(form),
    feature: features.find(({ name }) => name === form.feature) ?? null,
    keep: form.keep ?? [],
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
  if (toUtf8(canonical).length > MAX_RULES_BYTES) throw new Problem('rulesTooLong');
  const features = (game.features ?? []).map((form, i) => levelFrom(form, game.levels.length + i + 1, []));
  const levels = game.levels.map((form, i) => levelFrom(form, i + 1, features));
  const maxPay = game.max_pay ?? MAX_PAY;
  const bonus = game.bonus && { pays: game.bonus.map(({ pay }) => pay), table: tableOf(game.bonus) };
  const amounts = [...levels, ...features].flatMap(({ cost, gems }) => [cost, ...gems.flatMap(({ pays }) => pays)]);
  return {
    name: game.name,
    canonical,
    hash: hashText(canonical),
    maxPay,
    maxSteps: game.max_steps ?? DEFAULT_MAX_STEPS,
    maxSpins: game.max_spins ?? DEFAULT_MAX_SPINS,
    levels,
    features,
    bricks: sum(levels.map(({ bricks }) => bricks)),
    bonus: bonus ?? null,
    stakeStep: 100 / [maxPay, ...amounts, ...(bonus?.pays ?? [])].reduce(gcd, 100),
  };
}

/**
 * The only way to ask where a level's gems come from. A new way to deal adds a case here, and `tsc` then lists every caller.
 * @template T
 * @param {Level} level @param {{ weights: (source: Weights) => T, reels: (source: Reels) => T }} cases
 * @returns {T}
 */
export function bySource({ source }, cases) {
  switch (source.kind) {
    case 'weights': return cases.weights(source);
    case 'reels': return cases.reels(source);
  }
}
