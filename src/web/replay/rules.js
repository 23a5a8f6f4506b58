// A validated game, with its defaults filled in and its weight tables ready.

import { toUtf8 } from './bytes.js';
import { DEFAULT_COST, DEFAULT_MAX_SPINS, DEFAULT_MAX_STEPS, MAX_PAY, canonicalJson, checkGame } from './canonical.js';
import { gcd, sum } from './form-checks.js';
import { firstMechanic } from './mechanics-form.js';
import { Problem } from './problem.js';
import { hashText } from './sha256.js';

/** @typedef {{ weights: number[], total: number }} WeightTable */
/** @typedef {{ values: number[], table: WeightTable }} Choice */

/**
 * Spec 12.5, with its defaults filled in. Columns count from 0.
 * @typedef {object} Effect
 * @property {number} number from 1
 * @property {import('./mechanics-form.js').EffectForm['on']} on
 * @property {import('./mechanics-form.js').EffectForm['area']} area
 * @property {number[]} sources
 * @property {number[]} targets
 * @property {number[]} columns
 * @property {number} minCells
 * @property {number} minHeight
 * @property {number} meter
 * @property {boolean} each
 * @property {Choice} chance of 0 for no, and 1 for yes
 * @property {Choice | null} count
 * @property {Choice | null} becomes
 */

/**
 * @typedef {object} Gem
 * @property {string} name
 * @property {import('./canonical.js').Role | null} role
 * @property {number} base the gem that it counts as, which for most is itself
 * @property {number} factor
 * @property {number} least the least size of its groups if it is a paying gem, and otherwise 0
 * @property {number[]} pays from size `least`
 * @property {number[]} spins from size `least`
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
 * @property {number} rows without the side reels', which lie above them
 * @property {number} cellCount with the side reels' rows
 * @property {Choice[] | null} heights
 * @property {number[]} tallColumns from 0
 * @property {{ columns: number[], strip: number[] }[]} sideReels columns from 0
 * @property {Effect[]} effects
 * @property {boolean} cascade
 * @property {'add' | 'multiply' | 'split'} factors
 * @property {number} maxGroupFactor
 * @property {boolean} replaysOnBoard whether it takes the boards to tell what a spin did (5.8)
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

/** @param {import('./mechanics-form.js').ChoiceForm} options @returns {Choice} */
const choiceFrom = (options) => ({ values: options.map(({ value }) => value), table: tableOf(options) });

/** @param {number[]} columns */
const fromZero = (columns) => columns.map((column) => column - 1);

/** @param {import('./mechanics-form.js').EffectForm} form @param {number} number @param {import('./canonical.js').LevelForm} level @returns {Effect} */
function effectFrom(form, number, level) {
  /** @param {number} length */
  const all = (length) => Array.from({ length }, (_, i) => i + 1);
  const { on, area, sources = all(level.gems.length), targets = all(level.gems.length), columns = all(level.columns), meter = 0, each = false } = form;
  const [count, becomes] = [form.count, form.becomes].map((options) => (options ? choiceFrom(options) : null));
  const chance = choiceFrom(form.chance ?? [{ value: 1, weight: 1 }]);
  return { number, on, area, sources, targets, columns: fromZero(columns), minCells: form.min_cells ?? 0, minHeight: form.min_height ?? 1, meter, each, chance, count, becomes };
}

/** @param {import('./canonical.js').GemForm} form @param {number} number @param {number} minGroup the level's @returns {Gem} */
function gemFrom(form, number, minGroup) {
  const { name, role, counts_as: base = number, factor = 1, pays = [0], spins = [0], clears, values } = form;
  const least = form.pays && role !== 'scatter' ? (form.min_group ?? minGroup) : 0;
  const factors = values && { factors: values.map(({ factor }) => factor), table: tableOf(values) };
  return { name, role: role ?? null, base, factor, least, pays, spins, clears: clears ?? false, values: factors ?? null };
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
    cellCount: columns * (rows + (form.side_reels?.length ?? 0)),
    heights: form.heights?.map(choiceFrom) ?? null,
    tallColumns: fromZero(form.tall_columns ?? []),
    sideReels: (form.side_reels ?? []).map((reel) => ({ columns: fromZero(reel.columns), strip: reel.strip })),
    effects: (form.effects ?? []).map((effect, i) => effectFrom(effect, i + 1, form)),
    cascade: form.cascade ?? true,
    factors: form.factors ?? 'add',
    maxGroupFactor: form.max_group_factor ?? Infinity,
    replaysOnBoard: Boolean(firstMechanic(form)),
    minGroup: form.min_group,
    match: form.match ?? 'groups',
    paylines: (form.paylines ?? []).map((line) => line.map((rowFromTop, column) => (rows - rowFromTop) * columns + column)),
    diagonals: form.diagonals ?? false,
    multipliers: form.multipliers ?? [1],
    cellMultipliers: form.cell_multipliers ?? null,
    bricks: form.bricks ?? 0,
    shapeFactors: form.shape_factors ?? {},
    moves: form.moves ?? 0,
    gems: form.gems.map((gem, i) => gemFrom(gem, i + 1, form.min_group)),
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
