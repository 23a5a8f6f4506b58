// The canonical form of a game, and every limit that spec section 1 puts on it.

import { isPlainText } from './bytes.js';
import { MAX_WEIGHT_SUM, checkChoice, checkList, checkNumber, checkNumbers, checkObject, checkOpenEndedList, checkOptionalNumber } from './form-checks.js';
import { allowOnlyIf, checkTable, checkWeightedList, forbid, isObject, need, sum } from './form-checks.js';
import { MATCH_KINDS } from './matching.js';
import { MECHANICS_KEYS, WORDS, checkEffects, checkFactors, checkLayout, firstMechanic } from './mechanics-form.js';

/** @typedef {(typeof ROLES)[number]} Role */
/** @typedef {(typeof KEEPS)[number]} Keep */
/**
 * @typedef {object} GemForm
 * @property {string} name
 * @property {number[]} [weights]
 * @property {number[]} [refill_weights]
 * @property {Role} [role]
 * @property {number} [counts_as]
 * @property {number} [factor]
 * @property {number} [min_group]
 * @property {number[]} [pays]
 * @property {number[]} [spins]
 * @property {true} [clears]
 * @property {{ factor: number, weight: number }[]} [values]
 */
/** @typedef {{ weight: number, strips: number[][], refill_strips?: number[][] }} ReelSetForm */
/**
 * A level or a feature.
 * @typedef {object} LevelForm
 * @property {string} [name]
 * @property {number} columns
 * @property {number} rows
 * @property {number} min_group
 * @property {import('./matching.js').MatchKind} [match]
 * @property {number[][]} [paylines]
 * @property {true} [diagonals]
 * @property {number[]} [multipliers]
 * @property {number[]} [cell_multipliers]
 * @property {ReelSetForm[]} [reels]
 * @property {number} [cost]
 * @property {string} [feature]
 * @property {Keep[]} [keep]
 * @property {number} [bricks]
 * @property {Partial<Record<import('./lines.js').Shape, number>>} [shape_factors]
 * @property {number} [moves]
 * @property {GemForm[]} gems
 * @property {'multiply' | 'split'} [factors]
 * @property {number} [max_group_factor]
 * @property {false} [cascade]
 * @property {import('./mechanics-form.js').ChoiceForm[]} [heights]
 * @property {number[]} [tall_columns]
 * @property {{ columns: number[], strip: number[] }[]} [side_reels]
 * @property {import('./mechanics-form.js').EffectForm[]} [effects]
 */
/**
 * @typedef {object} GameForm
 * @property {1 | 2} format
 * @property {string} name
 * @property {number} [max_pay]
 * @property {number} [max_steps]
 * @property {number} [max_spins]
 * @property {{ pay: number, weight: number }[]} [bonus]
 * @property {LevelForm[]} levels
 * @property {LevelForm[]} [features]
 */

export const MAX_PAY = 100_000_000;
export const DEFAULT_MAX_STEPS = 256;
export const DEFAULT_MAX_SPINS = 250;
export const DEFAULT_COST = 100;
const MAX_BRICKS = 10_000;
const ROLES = /** @type {const} */ (['drill', 'wild', 'blocker', 'scatter', 'multiplier']);
const KEEPS = /** @type {const} */ (['cell_multipliers', 'meter', 'multiplier_gems', 'multipliers']);
/** Connected groups are the default, so the form never names them. */
const MATCHES = Object.keys(MATCH_KINDS).filter((kind) => kind !== 'groups');
const NUMBER = /^[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]+)?$/;

/** The keys of each kind of object. */
const KEYS = {
  game: ['format', 'name', 'max_pay', 'max_steps', 'max_spins', 'bonus', 'levels', 'features'],
  level: [
    'name', 'columns', 'rows', 'min_group', 'match', 'paylines', 'diagonals', 'multipliers', 'cell_multipliers', 'reels',
    'cost', 'feature', 'keep', 'bricks', 'shape_factors', 'moves', 'gems', ...MECHANICS_KEYS.level,
  ],
  gem: ['name', 'weights', 'refill_weights', 'role', 'pays', 'spins', 'clears', 'values', ...MECHANICS_KEYS.gem],
  reelSet: ['weight', 'strips', 'refill_strips'],
  value: ['factor', 'weight'],
  prize: ['pay', 'weight'],
  shapeFactors: ['L', 'T', 'cross', 'other'],
};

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

/** Whether parsed JSON, valid or not, uses something that only a later version can have added (5.5). @param {unknown} game */
export function isLaterForm(game) {
  /** @param {unknown} list */
  const objectsIn = (list) => (Array.isArray(list) ? list.filter(isObject) : []);
  /** @param {unknown} object @param {string[]} keys */
  const hasNewKey = (object, keys) => isObject(object) && Object.keys(object).some((key) => !keys.includes(key));
  /** @param {unknown} word @param {readonly string[]} known */
  const isNewWord = (word, known) => typeof word === 'string' && !known.includes(word);
  /** @param {Record<string, any>} gem */
  const isLaterGem = (gem) => hasNewKey(gem, KEYS.gem) || isNewWord(gem.role, ROLES) || objectsIn(gem.values).some((value) => hasNewKey(value, KEYS.value));
  /** @param {Record<string, any>} effect */
  const isLaterEffect = (effect) => hasNewKey(effect, MECHANICS_KEYS.effect) || isNewWord(effect.on, WORDS.on) || isNewWord(effect.area, WORDS.area);
  /** @param {Record<string, any>} level */
  const isLaterLevel = (level) => hasNewKey(level, KEYS.level) || isNewWord(level.match, Object.keys(MATCH_KINDS)) || hasNewKey(level.shape_factors, KEYS.shapeFactors)
    || (Array.isArray(level.keep) && level.keep.some((word) => isNewWord(word, KEEPS)))
    || isNewWord(level.factors, WORDS.factors) || objectsIn(level.effects).some(isLaterEffect) || objectsIn(level.side_reels).some((reel) => hasNewKey(reel, MECHANICS_KEYS.sideReel))
    || objectsIn(level.reels).some((set) => hasNewKey(set, KEYS.reelSet)) || objectsIn(level.gems).some(isLaterGem);
  return isObject(game) && ((Number.isInteger(game.format) && game.format > 2) || hasNewKey(game, KEYS.game)
    || objectsIn(game.bonus).some((prize) => hasNewKey(prize, KEYS.prize)) || [...objectsIn(game.levels), ...objectsIn(game.features)].some(isLaterLevel));
}

/** @param {LevelForm} level */
const wholeGrid = ({ columns, rows, side_reels: sides = [] }) => ({ columns, rows: rows + sides.length });

/** @param {LevelForm} level */
const largestGroup = (level) => MATCH_KINDS[level.match ?? 'groups'].largestGroup(wholeGrid(level));

/** Spec 12.4. @param {GemForm} gem @param {number} number its base's @param {string} path @param {GemForm[]} gems @returns {GemForm} its base */
function checkVariant(gem, number, path, gems) {
  checkNumber(number, `${path}.counts_as`, 1, gems.length);
  const base = gems[number - 1];
  need(isObject(base) && base.counts_as === undefined && base.role !== 'drill' && base.role !== 'multiplier', 'rulesVariant', `${path}.counts_as`);
  forbid(gem, path, ['role', 'pays', 'spins', 'min_group', 'clears', 'values'], 'counts_as');
  return base;
}

/** @param {GemForm} gem @param {string} path @param {LevelForm} level */
function checkGem(gem, path, level) {
  checkObject(gem, path, KEYS.gem);
  need(isPlainText(gem.name, 64), 'rulesName', `${path}.name`);
  if (gem.role !== undefined) checkChoice(gem.role, `${path}.role`, ROLES);
  const { role } = gem.counts_as === undefined ? gem : checkVariant(gem, gem.counts_as, path, level.gems);
  allowOnlyIf(gem, path, ['factor'], !role || role === 'wild', 'pays, "role":"wild"');
  checkOptionalNumber(gem.factor, `${path}.factor`, 10_000, 1);
  if (gem.counts_as !== undefined) return;

  const isPaying = !role || (role === 'wild' && gem.pays !== undefined);
  allowOnlyIf(gem, path, ['min_group'], isPaying, 'pays');
  allowOnlyIf(gem, path, ['spins'], isPaying || role === 'scatter', 'pays, "role":"scatter"');
  allowOnlyIf(gem, path, ['clears'], role === 'scatter', '"role":"scatter"');
  allowOnlyIf(gem, path, ['values'], gem.role === 'multiplier', '"role":"multiplier"');
  if (gem.role === 'scatter') {
    const counts = level.columns * wholeGrid(level).rows + 1;
    checkOpenEndedList(gem.pays, `${path}.pays`, counts, [0, MAX_PAY], 0);
    checkOpenEndedList(gem.spins, `${path}.spins`, counts, [0, 1000], 0);
    if (gem.clears !== undefined) checkChoice(gem.clears, `${path}.clears`, [true]);
    if (gem.pays?.[0] || gem.spins?.[0]) forbid(gem, path, ['clears'], gem.pays?.[0] ? 'pays[0] > 0' : 'spins[0] > 0');
  } else {
    need(isPaying === (gem.pays !== undefined), 'rulesPaysOrRole', path);
  }
  if (isPaying) {
    const { min_group: least = level.min_group } = gem;
    checkNumber(least, `${path}.min_group`, 2, largestGroup(level));
    need(gem.min_group !== level.min_group, 'rulesDefault', `${path}.min_group`);
    checkOpenEndedList(gem.pays, `${path}.pays`, largestGroup(level) - least + 1, [0, MAX_PAY]);
    checkOpenEndedList(gem.spins, `${path}.spins`, largestGroup(level) - least + 1, [0, 1000], 0);
  }
  if (gem.role !== 'multiplier') return;
  checkWeightedList(gem.values ?? [], `${path}.values`, 256, KEYS.value, ({ factor }, at) => checkNumber(factor, `${at}.factor`, 1, 10_000));
}

/** @param {LevelForm} level @param {string} path */
function checkWeights({ columns, gems }, path) {
  gems.forEach(({ weights = [], refill_weights: refill }, i) => {
    checkNumbers(weights, `${path}.gems[${i}].weights`, [columns, columns], [0, MAX_WEIGHT_SUM]);
    if (refill === undefined) return;
    checkNumbers(refill, `${path}.gems[${i}].refill_weights`, [columns, columns], [0, MAX_WEIGHT_SUM]);
    need(refill.join() !== weights.join(), 'rulesDefault', `${path}.gems[${i}].refill_weights`);
  });
  for (let column = 0; column < columns; column++) {
    checkTable(gems.map(({ weights = [] }) => weights[column]), `${path}.gems[*].weights[${column}]`);
    checkTable(gems.map(({ weights = [], refill_weights: refill = weights }) => refill[column]), `${path}.gems[*].refill_weights[${column}]`);
  }
}

/** @param {ReelSetForm[]} reels @param {LevelForm} level @param {string} path */
function checkReels(reels, { columns, gems }, path) {
  gems.forEach((gem, i) => forbid(gem, `${path}.gems[${i}]`, ['weights', 'refill_weights'], 'reels'));
  /** @param {number[][]} strips @param {string} at */
  const checkStrips = (strips, at) => {
    checkList(strips, at, columns, columns);
    strips.forEach((strip, column) => checkNumbers(strip, `${at}[${column}]`, [1, 4096], [1, gems.length]));
  };
  checkWeightedList(reels, `${path}.reels`, 16, KEYS.reelSet, (set, at) => {
    checkStrips(set.strips, `${at}.strips`);
    if (set.refill_strips !== undefined) checkStrips(set.refill_strips, `${at}.refill_strips`);
  });
}

/** Spec 1.6. @param {LevelForm} level */
function canDrawDrill({ gems, reels }) {
  const index = gems.findIndex(({ role }) => role === 'drill');
  if (index < 0) return false;
  if (!reels) return sum(gems[index].weights ?? []) + sum(gems[index].refill_weights ?? []) > 0;
  return reels.some(({ weight, strips, refill_strips: refill = [] }) => weight > 0 && [...strips, ...refill].some((strip) => strip.includes(index + 1)));
}

/** @param {LevelForm} level @param {string} path */
function checkMatching(level, path) {
  const { columns, rows, paylines, shape_factors: shapeFactors } = level;
  if (level.match !== undefined) checkChoice(level.match, `${path}.match`, MATCHES);
  checkNumber(level.min_group, `${path}.min_group`, 2, largestGroup(level));
  allowOnlyIf(level, path, ['diagonals', 'shape_factors', 'moves'], level.match === 'lines', '"match":"lines"');
  allowOnlyIf(level, path, ['paylines'], level.match === 'paylines', '"match":"paylines"');
  if (level.diagonals !== undefined) checkChoice(level.diagonals, `${path}.diagonals`, [true]);
  if (level.match === 'paylines') checkList(paylines, `${path}.paylines`, 1, 256);
  paylines?.forEach((line, i) => checkNumbers(line, `${path}.paylines[${i}]`, [columns, columns], [1, rows]));
  if (shapeFactors === undefined) return;
  checkObject(shapeFactors, `${path}.shape_factors`, KEYS.shapeFactors);
  need(Object.keys(shapeFactors).length > 0, 'rulesDefault', `${path}.shape_factors`);
  for (const [shape, factor] of Object.entries(shapeFactors)) checkNumber(factor, `${path}.shape_factors.${shape}`, 2, 1000);
}

/** @param {number} moves @param {LevelForm} level @param {string} path */
function checkMoves(moves, level, path) {
  const { columns, diagonals, gems } = level;
  checkNumber(moves, `${path}.moves`, 1, 100);
  forbid(level, path, ['cost', 'cell_multipliers', 'reels'], 'moves');
  gems.forEach((gem, i) => (gem.role === 'scatter' || gem.role === 'multiplier') && forbid(gem, `${path}.gems[${i}]`, ['role'], 'moves'));
  // Each direction can bar one gem from a cell of the opening board, and enough weight must be left to fill it (8.1).
  const barred = diagonals ? 4 : 2;
  for (let column = 0; column < columns; column++) {
    /** @param {GemForm[]} some */
    const weightsOf = (some) => some.map(({ weights = [] }) => weights[column]);
    const lighter = weightsOf(gems.filter(({ role }) => !role)).sort((a, b) => b - a).slice(barred);
    const left = sum(lighter) + sum(weightsOf(gems.filter(({ role }) => role === 'blocker')));
    need(left * 1000 >= sum(weightsOf(gems)), 'rulesOpening', path, { column, barred });
  }
}

/** What levels and features have in common. @param {LevelForm} level @param {string} path */
function checkBoardAndGems(level, path) {
  checkObject(level, path, KEYS.level);
  if (level.name !== undefined) {
    need(isPlainText(level.name, 64), 'rulesName', `${path}.name`);
    const bare = level.name.replace(/^\p{White_Space}+|\p{White_Space}+$/gu, '').replaceAll('_', '');
    need(!NUMBER.test(bare), 'rulesNumericName', `${path}.name`);
  }
  checkNumber(level.columns, `${path}.columns`, 2, 16);
  checkNumber(level.rows, `${path}.rows`, 2, 16);
  checkList(level.gems, `${path}.gems`, 1, 64);
  checkLayout(level, path);
  checkMatching(level, path);
  checkFactors(level, path);
  checkOpenEndedList(level.multipliers, `${path}.multipliers`, 256, [1, 1000], 1);
  checkOpenEndedList(level.cell_multipliers, `${path}.cell_multipliers`, 256, [0, 10_000], 0);

  const { gems } = level;
  gems.forEach((gem, i) => {
    const gemPath = `${path}.gems[${i}]`;
    checkGem(gem, gemPath, level);
    const earlier = gems.slice(0, i);
    need(earlier.every(({ name }) => name !== gem.name), 'rulesTwice', `${gemPath}.name`);
    need(!gem.role || earlier.every(({ role }) => role !== gem.role), 'rulesTwice', `${gemPath}.role`);
  });
  if (level.reels === undefined) checkWeights(level, path);
  else checkReels(level.reels, level, path);
  checkEffects(level, path);
  const mechanic = firstMechanic(level);
  need(!mechanic || (level.moves === undefined && gems.every(({ role }) => role !== 'drill')), 'rulesForbids', `${path}.${mechanic}`, { other: 'moves, "role":"drill"' });
}

/** @param {LevelForm} level @param {string} path @param {LevelForm[]} features */
function checkLevel(level, path, features) {
  checkBoardAndGems(level, path);
  forbid(level, path, ['keep'], 'levels');
  checkOptionalNumber(level.cost, `${path}.cost`, 1_000_000, DEFAULT_COST);
  const winsSpins = level.gems.some(({ spins }) => spins);
  need(winsSpins ? features.some(({ name }) => name === level.feature) : level.feature === undefined, 'rulesFeature', `${path}.feature`);
  if (level.moves !== undefined) checkMoves(level.moves, level, path);
  if (level.bricks === undefined) return;
  checkNumber(level.bricks, `${path}.bricks`, 1, MAX_BRICKS);
  forbid(level, path, ['cost'], 'bricks');
  need(canDrawDrill(level), 'rulesNoDrill', path);
}

/** @param {LevelForm} feature @param {string} path */
function checkFeature(feature, path) {
  checkBoardAndGems(feature, path);
  need(feature.name !== undefined, 'rulesName', `${path}.name`);
  forbid(feature, path, ['cost', 'feature', 'bricks', 'moves'], 'features');
  need(!canDrawDrill(feature), 'rulesFeatureDrill', path);
  const { keep } = feature;
  if (keep === undefined) return;
  checkList(keep, `${path}.keep`, 1, KEEPS.length);
  keep.forEach((word, i) => checkChoice(word, `${path}.keep[${i}]`, KEEPS.slice(KEEPS.indexOf(keep[i - 1]) + 1)));
}

/**
 * Throws a `Problem` unless parsed JSON, whatever it holds, is what its type claims.
 * @param {GameForm} game
 */
export function checkGame(game) {
  checkObject(game, '$', KEYS.game);
  need(isPlainText(game.name, 64), 'rulesName', 'name');
  checkOptionalNumber(game.max_pay, 'max_pay', MAX_PAY, MAX_PAY);
  checkOptionalNumber(game.max_steps, 'max_steps', 1024, DEFAULT_MAX_STEPS);
  checkOptionalNumber(game.max_spins, 'max_spins', 1000, DEFAULT_MAX_SPINS);
  const { levels, features = [] } = game;
  if (game.features !== undefined) checkList(features, 'features', 1, 16);
  features.forEach((feature, i) => checkFeature(feature, `features[${i}]`));
  checkList(levels, 'levels', 1, 16);
  levels.forEach((level, i) => checkLevel(level, `levels[${i}]`, features));
  checkChoice(game.format, 'format', [[...levels, ...features].some((level) => level.gems.length > 16 || firstMechanic(level)) ? 2 : 1]);
  const names = [...levels, ...features].flatMap(({ name }) => name ?? []);
  need(new Set(names).size === names.length, 'rulesSameName', 'levels');

  const bricks = levels.map((level) => level.bricks ?? 0);
  need(sum(bricks) === 0 || (!bricks.includes(0) && sum(bricks) <= MAX_BRICKS), 'rulesBricks', 'levels');
  if (game.bonus === undefined) return;
  checkWeightedList(game.bonus, 'bonus', 256, KEYS.prize, ({ pay }, at) => checkNumber(pay, `${at}.pay`, 0, MAX_PAY));
  need(sum(bricks) > 0, 'rulesNeeds', 'bonus', { needed: 'bricks' });
}
