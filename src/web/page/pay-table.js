// The pays, odds and rules of one level or feature, and the bonus's prizes.

import { sum } from '../replay/form-checks.js';
import { entryOrLast } from '../replay/matching.js';
import { bySource } from '../replay/rules.js';
import { byId, field, fill, html, setText, svg } from './dom.js';
import { gemIcon, gemName, gemStyles } from './gem-styles.js';
import { givenName, levelOptions, onLanguage, percent, say, times, withCommas } from './language.js';
import { effectList, layoutNotes } from './mechanics.js';

/** @typedef {import('../replay/rules.js').Rules} Rules */
/** @typedef {import('../replay/rules.js').Level} Level */
/** @typedef {import('../replay/rules.js').Gem} Gem */

const SHAPES = /** @type {const} */ (['L', 'T', 'cross', 'other']);

/** @param {number[]} factors */
const factorList = (factors) => factors.map((factor) => `×${factor}`).join(', ');

/** The chance that a cell holds a gem: a range, where columns or refills differ. @param {Level} level @param {number} gem */
function chanceOf(level, gem) {
  const shares = bySource(level, {
    weights: ({ opening, refill }) => [...opening, ...refill].map(({ weights, total }) => weights[gem - 1] / total),
    reels: ({ table, sets }) => Array.from({ length: 2 * level.columns }, (_, i) => sum(sets.map(({ strips, refillStrips }, set) => {
      const strip = [...strips, ...(refillStrips ?? strips)][i];
      return (table.weights[set] / table.total) * (strip.filter((entry) => entry === gem).length / strip.length);
    }))),
  });
  return [...new Set([Math.min(...shares), Math.max(...shares)].map(percent))].join('–');
}

/**
 * The runs of sizes over which none of these lists changes.
 * @param {number[][]} lists @param {number} firstSize that of their first entries
 * @returns {{ index: number, label: string }[]}
 */
function sizeRanges(lists, firstSize) {
  const length = Math.max(1, ...lists.map((list) => list.length));
  const starts = [...Array(length).keys()].filter((i) => i === 0 || lists.some((list) => entryOrLast(list, i) !== entryOrLast(list, i - 1)));
  return starts.map((index, i) => {
    const [from, to] = [firstSize + index, firstSize + starts[i + 1] - 1];
    return { index, label: i === starts.length - 1 ? `${from}+` : from === to ? String(from) : `${from}–${to}` };
  });
}

/** @param {Level} level */
function gemTable(level) {
  const styles = gemStyles(level);
  const paying = level.gems.filter(({ least }) => least > 0);
  const firstSize = Math.min(level.minGroup, ...paying.map(({ least }) => least));
  /** Its pays from the first size, with −1 for those below its own least. @param {Gem} gem */
  const padded = ({ least, pays }) => [...new Array(least - firstSize).fill(-1), ...pays];
  const sizes = sizeRanges(paying.map(padded), firstSize);
  /** @param {Gem} gem */
  const payCells = (gem) => {
    const { role, base, least } = gem;
    if (least > 0) return sizes.map(({ index }) => entryOrLast(padded(gem), index)).map((pay) => html('td', {}, pay < 0 ? '' : withCommas(pay / 100)));
    const words = role ? say(role === 'drill' && level.bricks ? 'role_drillWithBricks' : `role_${role}`) : say('countsAs', { name: gemName(level, base) });
    return [html('td', { colspan: sizes.length, class: 'role' }, words)];
  };
  const rows = level.gems.map((gem, index) => html('tr', {},
    html('th', { scope: 'row' }, gemIcon(styles[index]), html('small', {}, String(index + 1)), html('bdi', {}, gemName(level, index + 1))),
    html('td', { class: 'none' }, chanceOf(level, index + 1)),
    ...payCells(gem)));
  const heads = [say('gem'), say('chance'), ...sizes.map(({ label }) => label)].map((head) => html('th', { scope: 'col' }, head));
  return html('table', {}, html('thead', {}, html('tr', {}, ...heads)), html('tbody', {}, ...rows));
}

/** The free spins that a level gives whatever lands, which makes it a feature buy. @param {Level} level */
export const spinsBought = ({ gems }) => gems.find(({ role }) => role === 'scatter')?.spins[0] ?? 0;

/** What a dearer bet mode gives for its price. @param {Rules} rules @param {Level} level */
export function modeGives({ levels }, level) {
  const base = levels.reduce((cheapest, other) => (other.cost < cheapest.cost ? other : cheapest));
  if (spinsBought(level) > 0) return say('buyGives', { count: spinsBought(level) });
  if (level.cost <= base.cost || !levels.includes(level)) return '';
  const [chance, usual] = [level, base].map((one) => one.gemWithRole.scatter && chanceOf(one, one.gemWithRole.scatter));
  return chance && usual && chance !== usual ? say('anteGives', { chance, usual }) : say('modeGivesOther');
}

/** @param {Rules} rules @param {Level} level */
function notes(rules, level) {
  const multiplied = level.multipliers.some((factor) => factor > 1);
  const shapes = SHAPES.filter((shape) => level.shapeFactors[shape]).map((shape) => `${say(`shape_${shape}`)}\u00a0×${level.shapeFactors[shape]}`);
  return [
    level.cost !== 100 && say('costNote', { cost: times(level.cost) }),
    modeGives(rules, level),
    say(level.diagonals ? 'matchDiagonals' : `match_${level.match}`, { columns: level.columns, rows: level.rows, size: level.minGroup }),
    bySource(level, { weights: () => null, reels: () => say('reelsNote') }),
    ...layoutNotes(level),
    level.moves > 0 && say('movesNote', { moves: level.moves }),
    level.moves > 0 && say('redrawNote'),
    shapes.length > 0 && say('shapeFactorsNote', { factors: shapes.join(', ') }),
    multiplied && say('multipliersNote', { factors: factorList(level.multipliers) }),
    multiplied && level.moves > 0 && say('multipliersPerMove'),
    level.cellMultipliers && say('cellMultipliersNote', { values: level.cellMultipliers.join(', ') }),
    ...level.keep.map((kept) => say(`keep_${kept}`)),
    level.feature && say('featureNote', { name: givenName(level.feature) ?? '', spins: rules.maxSpins }),
    level.bricks > 0 && say('bricksNote', { count: level.bricks }),
    say(rules.features.length > 0 ? 'capsNoteWithSpins' : 'capsNote', { pay: times(rules.maxPay), steps: rules.maxSteps }),
  ].filter(Boolean).join(' ');
}

/** @param {Gem} scatter */
function scatterList({ pays, spins, clears }) {
  const chips = sizeRanges([pays, spins], 0).map(({ index, label }) => {
    const [pay, count] = [entryOrLast(pays, index), entryOrLast(spins, index)];
    return pay + count > 0 && html('span', { class: 'chip' }, `${label}:`, pay > 0 && html('b', {}, times(pay)), pay > 0 && count > 0 && '+', count > 0 && html('b', {}, say('freeSpins', { count })));
  });
  return html('p', { class: 'prizes', id: 'scatter-pays' }, say(clears ? 'scatterClearsNote' : 'scatterNote'), ...chips);
}

/** The free spins that a paying gem wins. @param {Level} level @param {number} gem */
function spinsList(level, gem) {
  const { spins, least } = level.gems[gem - 1];
  const chips = sizeRanges([spins], least).filter(({ index }) => spins[index] > 0).map(({ index, label }) => html('span', { class: 'chip' }, `${label}:`, html('b', {}, say('freeSpins', { count: spins[index] }))));
  return chips.length > 0 && html('p', { class: 'prizes' }, say('gemSpinsNote', { name: gemName(level, gem) }), ...chips);
}

/** @param {NonNullable<Gem['values']>} values */
function factorChances({ factors, table }) {
  return html('p', { class: 'prizes', id: 'gem-factors' }, say('factorsNote'), ...factors.map((factor, i) =>
    table.weights[i] > 0 && html('span', { class: 'chip' }, html('b', {}, `×${factor}`), percent(table.weights[i] / table.total))));
}

/** A small board for each payline. @param {Level} level */
function paylineDiagrams({ columns, rows, paylines }) {
  return html('p', { id: 'paylines' }, ...paylines.map((cells, i) => {
    const rowsFromTop = cells.map((cell) => rows - Math.floor(cell / columns));
    const picture = { viewBox: `0 0 ${columns} ${rows}`, width: 9 * columns, role: 'img', 'aria-label': say('lineRows', { rows: rowsFromTop.join(', ') }) };
    return html('span', {}, String(i + 1), svg('svg', picture, ...rowsFromTop.map((row, x) => svg('rect', { x, y: row - 1, width: 1, height: 1, rx: 0.25 }))));
  }));
}

/** @param {NonNullable<Rules['bonus']>} bonus */
function prizeList({ pays, table }) {
  return html('p', { class: 'prizes' }, say('prizesNote'), ...pays.map((pay, i) =>
    html('span', { class: 'chip' }, html('b', {}, times(pay)), percent(table.weights[i] / table.total))));
}

export class PayTable {
  /** @type {Rules | null} */
  #rules = null;
  #levelOnStage = 0;

  constructor() {
    byId('pay-level').addEventListener('change', () => this.#draw(Number(field('pay-level').value)));
    onLanguage(() => this.#draw(Number(field('pay-level').value)));
  }

  /**
   * Turns to a level when the stage does, and otherwise leaves the reader's choice alone.
   * @param {Rules | null} rules @param {number} [level]
   */
  follow(rules, level = 1) {
    if (rules === this.#rules && level === this.#levelOnStage) return;
    [this.#rules, this.#levelOnStage] = [rules, level];
    this.#draw(level);
  }

  /** @param {number} levelNumber */
  #draw(levelNumber) {
    const rules = this.#rules;
    byId('pays').hidden = !rules;
    if (!rules) return;
    const select = field('pay-level');
    const all = [...rules.levels, ...rules.features];
    fill(select, ...levelOptions(all));
    select.value = String(levelNumber);
    select.hidden = all.length === 1;
    const level = all[levelNumber - 1];
    setText('pay-units', say(`payUnits_${level.match}`));
    fill(byId('pay-table'), gemTable(level));
    fill(byId('pay-notes'), html('p', {}, notes(rules, level)),
      effectList(level),
      ...level.gems.map((gem, i) => (gem.role === 'scatter' ? scatterList(gem) : gem.values ? factorChances(gem.values) : spinsList(level, i + 1))),
      level.paylines.length > 0 && paylineDiagrams(level),
      rules.levels.some(({ moves }) => moves > 0) && html('p', { id: 'skill-note' }, say('skillNote')), rules.bonus && prizeList(rules.bonus));
  }
}
