// The keys that format 2 adds to a level, and their limits (spec 12.10).

import { allowOnlyIf, checkChoice, checkList, checkNumber, checkNumbers, checkObject, checkOptionalNumber, checkWeightedList, forbid, need } from './form-checks.js';

/** @typedef {import('./canonical.js').LevelForm} LevelForm */
/** @typedef {{ value: number, weight: number }[]} ChoiceForm */

/**
 * @typedef {object} EffectForm
 * @property {(typeof WORDS.on)[number]} on
 * @property {(typeof WORDS.area)[number]} area
 * @property {number[]} [sources]
 * @property {number[]} [targets]
 * @property {number[]} [columns]
 * @property {number} [min_cells]
 * @property {number} [min_height]
 * @property {number} [meter]
 * @property {true} [each]
 * @property {ChoiceForm} [chance]
 * @property {ChoiceForm} [count]
 * @property {ChoiceForm} [becomes]
 */

export const MECHANICS_KEYS = {
  level: ['factors', 'max_group_factor', 'cascade', 'heights', 'tall_columns', 'side_reels', 'effects'],
  gem: ['counts_as', 'factor', 'min_group'],
  sideReel: ['columns', 'strip'],
  effect: ['on', 'area', 'sources', 'targets', 'columns', 'min_cells', 'min_height', 'meter', 'each', 'chance', 'count', 'becomes'],
};

export const WORDS = /** @type {const} */ ({
  factors: ['add', 'multiply', 'split'],
  on: ['win', 'land', 'settle'],
  area: ['cell', 'group', 'row', 'column', 'around', 'board'],
});

/** A key of format 2 that the level has, if any. Its gems must be valid. @param {LevelForm} level */
export function firstMechanic(level) {
  /** @param {object} form @param {string[]} keys */
  const keyOf = (form, keys) => keys.find((key) => key in form);
  const ofGems = level.gems.map((gem) => keyOf(gem, [...MECHANICS_KEYS.gem, ...(gem.role === 'scatter' ? [] : ['spins']), ...(gem.role === 'wild' ? ['pays'] : [])]));
  const keepsMeter = Array.isArray(level.keep) && level.keep.includes('meter');
  return keyOf(level, MECHANICS_KEYS.level) ?? ofGems.find(Boolean) ?? (keepsMeter ? 'keep' : undefined);
}

/** @param {number[]} numbers @param {string} path */
const checkRising = (numbers, path) => need(numbers.every((number, i) => i === 0 || number > numbers[i - 1]), 'rulesRising', path);

/** Some of the numbers from 1 to `count`. @param {number[] | undefined} numbers @param {string} path @param {number} count @param {number} longest */
function checkSubset(numbers, path, count, longest) {
  if (numbers === undefined) return;
  checkNumbers(numbers, path, [1, longest], [1, count]);
  checkRising(numbers, path);
}

/** @param {ChoiceForm} options @param {string} path @param {number} min @param {number} max */
function checkOptions(options, path, min, max) {
  checkWeightedList(options, path, 256, ['value', 'weight'], ({ value, weight }, at) => {
    checkNumber(value, `${at}.value`, min, max);
    checkNumber(weight, `${at}.weight`, 1, 1_000_000);
  });
  checkRising(options.map(({ value }) => value), `${path}[*].value`);
}

/** @param {LevelForm} level @param {string} path */
export function checkLayout(level, path) {
  const { columns, rows, heights, side_reels: sideReels } = level;
  allowOnlyIf(level, path, ['heights', 'tall_columns', 'side_reels'], level.match === 'ways' || level.match === 'anywhere', '"match":"ways", "match":"anywhere"');
  checkSubset(level.tall_columns, `${path}.tall_columns`, columns, columns);
  if (heights !== undefined) {
    checkList(heights, `${path}.heights`, columns, columns);
    heights.forEach((options, i) => checkOptions(options, `${path}.heights[${i}]`, 1, rows));
    need(heights.some(([{ value }]) => value < rows), 'rulesDefault', `${path}.heights`);
  }
  if (sideReels === undefined) return;
  checkList(sideReels, `${path}.side_reels`, 1, Math.min(2, 16 - rows));
  sideReels.forEach((reel, i) => {
    const at = `${path}.side_reels[${i}]`;
    checkObject(reel, at, MECHANICS_KEYS.sideReel);
    checkNumbers(reel.columns, `${at}.columns`, [1, columns], [1, columns]);
    checkRising([...reel.columns].sort((a, b) => a - b), `${at}.columns`);
    checkNumbers(reel.strip, `${at}.strip`, [1, 4096], [1, level.gems.length]);
  });
}

/** @param {LevelForm} level @param {string} path */
export function checkFactors(level, path) {
  if (level.factors !== undefined) checkChoice(level.factors, `${path}.factors`, level.match === 'ways' ? ['multiply', 'split'] : ['multiply']);
  if (level.factors === 'split') forbid(level, path, ['max_group_factor'], '"factors":"split"');
  if (level.max_group_factor !== undefined) checkNumber(level.max_group_factor, `${path}.max_group_factor`, 2, 1_000_000);
}

/** @param {EffectForm} effect @param {string} path @param {LevelForm} level */
function checkEffect(effect, path, { columns, gems, cascade }) {
  checkObject(effect, path, MECHANICS_KEYS.effect);
  const { on, chance, count, becomes } = effect;
  checkChoice(on, `${path}.on`, cascade === false ? ['land'] : WORDS.on);
  checkChoice(effect.area, `${path}.area`, on === 'settle' ? ['board'] : WORDS.area.filter((area) => on === 'win' || area !== 'group'));
  allowOnlyIf(effect, path, ['sources', 'min_height', 'each'], on !== 'settle', '"on":"win", "on":"land"');
  allowOnlyIf(effect, path, ['min_cells'], on === 'win', '"on":"win"');
  allowOnlyIf(effect, path, ['meter'], on === 'settle', '"on":"settle"');

  checkSubset(effect.sources, `${path}.sources`, gems.length, gems.length - 1);
  checkSubset(effect.targets, `${path}.targets`, gems.length, gems.length - 1);
  checkSubset(effect.columns, `${path}.columns`, columns, columns - 1);
  checkOptionalNumber(effect.min_cells, `${path}.min_cells`, 256, 0);
  checkOptionalNumber(effect.min_height, `${path}.min_height`, 16, 1);
  checkOptionalNumber(effect.meter, `${path}.meter`, 1_000_000, 0);
  if (effect.each !== undefined) checkChoice(effect.each, `${path}.each`, [true]);
  if (chance !== undefined) {
    checkList(chance, `${path}.chance`, 2, 2);
    checkOptions(chance, `${path}.chance`, 0, 1);
  }
  if (count !== undefined) checkOptions(count, `${path}.count`, 0, 256);
  if (becomes !== undefined || on === 'land') checkOptions(becomes ?? [], `${path}.becomes`, 1, gems.length);
}

/** @param {LevelForm} level @param {string} path */
export function checkEffects(level, path) {
  if (level.cascade !== undefined) checkChoice(level.cascade, `${path}.cascade`, [false]);
  if (level.effects === undefined) return;
  checkList(level.effects, `${path}.effects`, 1, 32);
  level.effects.forEach((effect, i) => checkEffect(effect, `${path}.effects[${i}]`, level));
}
