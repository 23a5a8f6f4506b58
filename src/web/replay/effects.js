// Fires effects on a board (spec 12.5 and 12.6). Its caller makes each choice.

import { heightAt } from './frames.js';

/** @typedef {import('./rules.js').Level} Level */
/** @typedef {import('./rules.js').Effect} Effect */
/** @typedef {import('./frames.js').Frame} Frame */
/** A gem that may set off an effect, with the cells of the group that it won in. @typedef {{ cell: number, group: number[] }} Cause */
/** @typedef {'height' | 'sideStop' | 'chance' | 'count' | 'pick' | 'becomes'} Topic */
/**
 * Gives the index of an option. `of` numbers the column, side reel or effect from 1, and `odds` is a table or a number of equal options.
 * @typedef {(topic: Topic, of: number, odds: import('./rules.js').WeightTable | number) => number} Choose
 */

/** The cells of the gems in an effect's area, in order. @param {Level} level @param {Frame} frame @param {Effect['area']} area @param {Cause} cause */
function areaOf({ columns }, { gems }, area, { cell: source, group }) {
  if (area === 'cell') return [source];
  if (area === 'group') return group;
  const [across, up] = { row: [Infinity, 0], column: [0, Infinity], around: [1, 1], board: [Infinity, Infinity] }[area];
  /** @param {number} cell */
  const isNear = (cell) => Math.abs((cell % columns) - (source % columns)) <= across && Math.abs(Math.floor(cell / columns) - Math.floor(source / columns)) <= up;
  return [...gems.keys()].filter((cell) => gems[cell] > 0 && isNear(cell));
}

/** @param {Level} level @param {Frame} frame @param {Effect} effect @param {Cause[]} causes */
export const causesOf = (level, frame, effect, causes) => causes.filter(({ cell, group }) =>
  effect.sources.includes(frame.gems[cell]) && group.length >= effect.minCells && (effect.minHeight === 1 || heightAt(level, frame, cell) >= effect.minHeight));

/** @param {import('./score.js').Match[]} groups @returns {Cause[]} */
export const winners = (groups) => groups.flatMap(({ cells }) => cells.map((cell) => ({ cell, group: cells })));

/** @param {Frame} frame @returns {Cause[]} */
export const newcomers = ({ landed }) => landed.map((cell) => ({ cell, group: [] }));

/**
 * What some effects do at one moment. They all see the board as it was.
 * @param {Level} level @param {Frame} frame @param {Effect[]} effects @param {Cause[]} causes @param {Choose} choose
 * @returns {import('./score.js').Change[]} in the order of their cells
 */
export function fire(level, frame, effects, causes, choose) {
  /** @type {import('./score.js').Change[]} */
  const byCell = [];
  for (const effect of effects) {
    /** @param {Topic} topic @param {import('./rules.js').Choice} choice */
    const valueOf = (topic, { values, table }) => values[choose(topic, effect.number, table)];
    const fired = new Set();
    for (const cause of causesOf(level, frame, effect, causes)) {
      const area = areaOf(level, frame, effect.area, cause);
      if (!effect.each && fired.has(area.join())) continue;
      fired.add(area.join());
      const candidates = area.filter((cell) => effect.targets.includes(frame.gems[cell]) && effect.columns.includes(cell % level.columns));
      if (candidates.length === 0 || valueOf('chance', effect.chance) === 0) continue;
      const picked = !effect.count ? candidates
        : Array.from({ length: Math.min(valueOf('count', effect.count), candidates.length) }, () => candidates.splice(choose('pick', effect.number, candidates.length), 1)[0]);
      const gem = effect.becomes && picked.length > 0 ? valueOf('becomes', effect.becomes) : 0;
      for (const cell of picked) byCell[cell] = { cell, gem, effect: effect.number };
    }
  }
  return byCell.filter(Boolean);
}
