// Uneven boards and effects in words: as rules for the pay table, and as captions for what an effect just did.

import { causesOf, newcomers, winners } from '../replay/effects.js';
import { html } from './dom.js';
import { gemIcon, gemName, gemStyles } from './gem-styles.js';
import { language, percent, say, withCommas } from './language.js';

/** @typedef {import('../replay/rules.js').Level} Level */
/** @typedef {import('../replay/rules.js').Effect} Effect */
/** @typedef {import('./dom.js').Child} Child */

const MAX_CHANGES_NAMED = 3;

/** @param {string[]} words */
const anyOf = (words) => [words.slice(0, -1).join(', '), words.at(-1)].filter(Boolean).join(say('listOr'));

/** @param {Level} level @param {number[]} gems */
const namesOf = (level, gems) => anyOf(gems.map((gem) => gemName(level, gem)));

/** @param {number[]} columns from 0 */
const columnList = (columns) => columns.map((column) => column + 1).join(', ');

/** Its one value, or each with its chance. @param {import('../replay/rules.js').Choice} choice @param {(value: number) => string} show */
const optionsOf = ({ values, table }, show) => anyOf(values.map((value, i) => show(value) + (values.length > 1 ? ` (${percent(table.weights[i] / table.total)})` : '')));

/** What sets an effect off. @param {Level} level @param {Effect} effect @param {number[]} sources those to name */
function causeOf(level, { on, meter, minCells, minHeight, sources: all }, sources) {
  if (on === 'settle') return meter > 0 ? say('causeMeter', { count: meter }) : say('causeSettle');
  const isAny = all.length === level.gems.length;
  if (isAny && minCells > 1 && minHeight === 1) return say('causeGroup', { count: minCells });
  const named = isAny ? say('anyGem') : namesOf(level, sources);
  const names = minHeight > 1 ? say('effectTall', { names: named, height: minHeight }) : named;
  return [minCells > 1 && say('causeGroup', { count: minCells }), say(on === 'win' ? 'causeWin' : 'causeLand', { names })].filter(Boolean).join(' ');
}

/** @param {Level} level @param {Effect} effect */
function effectInWords(level, effect) {
  const { targets, columns, chance, count, becomes } = effect;
  const plain = level.gems.flatMap(({ base }, i) => (level.gems[base - 1].role ? [] : [i + 1]));
  const names = targets.length === level.gems.length ? say('effectGems') : targets.join() === plain.join() ? say('effectPlainGems') : namesOf(level, targets);
  return [
    causeOf(level, effect, effect.sources),
    effect.each && say('effectEach'),
    chance.values.length > 1 && say('effectChance', { chance: percent(chance.table.weights[1] / chance.table.total) }),
    count && say('effectPicks', { count: optionsOf(count, String) }),
    say(`area_${effect.area}`, { names }),
    columns.length < level.columns && say('effectColumns', { columns: columnList(columns) }),
    becomes ? say('effectBecomes', { names: optionsOf(becomes, (gem) => gemName(level, gem)) }) : say('effectClears'),
  ].filter(Boolean).join(language() === 'zh' ? '' : ' ');
}

/** Sentences for the pay table. @param {Level} level */
export function layoutNotes({ cascade, heights, tallColumns, sideReels, gems, factors, maxGroupFactor }) {
  const hasFactors = gems.some(({ factor }) => factor > 1);
  return [
    !cascade && say('plainNote'),
    heights && say('heightsNote', { heights: heights.map(({ values }) => [...new Set([values[0], values.at(-1)])].join('–')).join(', ') }),
    tallColumns.length > 0 && say('tallNote', { columns: columnList(tallColumns) }),
    ...sideReels.map(({ columns }) => say('sideReelNote', { columns: columnList(columns) })),
    hasFactors && say(`factors_${factors}`),
    hasFactors && maxGroupFactor < Infinity && say('factorCapNote', { most: withCommas(maxGroupFactor) }),
  ];
}

/** @param {Level} level */
export const effectList = (level) => level.effects.length > 0 && html('ol', { id: 'effects' }, ...level.effects.map((effect) => html('li', {}, effectInWords(level, effect))));

/** For each effect and each gem that it made, the cause and the result. @param {Level} level @param {import('./scenes.js').Scene} scene @param {import('./scenes.js').Scene} before @returns {Child[]} */
export function changeChips(level, { kind, changes }, before) {
  const styles = gemStyles(level);
  const causes = kind === 'land' ? newcomers(before.frame) : winners(before.groups);
  const kinds = changes.filter((change, i) => changes.findIndex(({ effect, gem }) => effect === change.effect && gem === change.gem) === i);
  const chips = kinds.slice(0, MAX_CHANGES_NAMED).map(({ effect: number, gem }) => {
    const effect = level.effects[number - 1];
    const cells = changes.filter((change) => change.effect === number && change.gem === gem).map(({ cell }) => cell);
    const setOffBy = causesOf(level, before.frame, effect, causes).filter(({ cell }) => effect.area !== 'cell' || cells.includes(cell));
    const cause = causeOf(level, effect, [...new Set(setOffBy.map(({ cell }) => before.frame.gems[cell]))]);
    const result = gem ? say('changeInto', { count: cells.length, name: gemName(level, gem) }) : say('changeClears', { count: cells.length });
    return html('span', { class: 'chip change' }, html('span', {}, html('b', {}, cause), ' ', result), gem > 0 && gemIcon(styles[gem - 1]));
  });
  return [...chips, kinds.length > chips.length && say('moreGroups', { count: kinds.length - chips.length })];
}
