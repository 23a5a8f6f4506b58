// Each way to deal a spin: from weights (spec 3.1 and 8.2) and from reel strips (9.2).

import { Problem } from '../replay/problem.js';
import { bySource } from '../replay/rules.js';
import { isRedrawn } from './moves.js';

/** @typedef {import('../replay/rules.js').Level} Level */
/** @typedef {import('../replay/rules.js').WeightTable} WeightTable */
/** @typedef {import('../replay/packed.js').Stops} Stops */
/** @typedef {{ next(): number }} WordSource */
/** Each of a spin's streams, in the order of their blocks (9.1). @typedef {'gems' | 'layout' | 'factors' | 'effects'} Purpose */
/**
 * Gives one spin all that is drawn for it.
 * @typedef {object} Dealer
 * @property {Stops | null} stops
 * @property {import('../replay/cascade.js').Source['nextRow']} nextRow
 * @property {import('../replay/cascade.js').Source['choose']} choose
 * @property {(cell: number) => number} factorAt for each multiplier gem on the last board, in order of cell
 */

/** How many words stand for each ticket. @param {number} total the sum of the weights */
export const wordsPerTicket = (total) => Math.floor(2 ** 32 / total);

/** @param {number} total @param {number} word */
export const ticketOf = (total, word) => Math.floor(word / wordsPerTicket(total));

/** The entry, from 1, that holds a ticket. @param {WeightTable} table @param {number} ticket */
export function entryOf({ weights }, ticket) {
  let entry = 0;
  while (ticket >= 0) ticket -= weights[entry++];
  return entry;
}

/** @param {number} total @param {WordSource} words */
export function drawTicket(total, words) {
  let ticket;
  do ticket = ticketOf(total, words.next());
  while (ticket >= total);
  return ticket;
}

/** One draw (2.6). @param {WeightTable} table @param {WordSource} words @returns {number} the entry, from 1 */
export const draw = (table, words) => entryOf(table, drawTicket(table.total, words));

/** @param {import('../replay/effects.js').Topic} topic @returns {Purpose} */
export const purposeOf = (topic) => (topic === 'height' || topic === 'sideStop' ? 'layout' : 'effects');

/** Whether a cell of the big matrix is on the opening board. @param {Level} level @param {number} cell @param {number[]} [heights] the spin's */
export const isOpening = ({ columns, rows }, cell, heights) => Math.floor(cell / columns) < (heights?.[cell % columns] ?? rows);

/** The table that a cell of the big matrix is drawn from. @param {Level} level @param {import('../replay/rules.js').Weights} source @param {number} cell @param {number[]} [heights] */
export const tableAt = (level, source, cell, heights) => (isOpening(level, cell, heights) ? source.opening : source.refill)[cell % level.columns];

/** @param {Level} level @param {import('../replay/rules.js').Weights} source @param {number[]} gems the big matrix so far @param {WordSource} words @param {number[]} [heights] */
export function drawNextCell(level, source, gems, words, heights) {
  const table = tableAt(level, source, gems.length, heights);
  let gem;
  do gem = draw(table, words);
  while (isRedrawn(level, gems, gems.length, gem));
  return gem;
}

/** @param {import('../replay/rules.js').Reels} source @param {WordSource} words @returns {Stops} */
export function drawStops({ table, sets }, words) {
  const set = draw(table, words) - 1;
  const { strips, refillStrips } = sets[set];
  return { set, stops: [...strips, ...(refillStrips ?? [])].map((strip) => drawTicket(strip.length, words)) };
}

/**
 * Where on the strips a cell of the big matrix is.
 * @param {Level} level @param {import('../replay/rules.js').Reels} source @param {Stops} stops @param {number} cell @param {number[]} [heights]
 */
export function stripEntryAt(level, { sets }, { set, stops }, cell, heights) {
  const { columns } = level;
  const [row, column, { strips, refillStrips }] = [Math.floor(cell / columns), cell % columns, sets[set]];
  const isRefill = !isOpening(level, cell, heights) && refillStrips !== null;
  const [strip, stop] = isRefill ? [refillStrips[column], stops[columns + column]] : [strips[column], stops[column]];
  const entry = (((stop - row) % strip.length) + strip.length) % strip.length;
  return { gem: strip[entry], entry, stop, length: strip.length, isRefill };
}

/**
 * @param {Level} level @param {(purpose: Purpose) => WordSource} open gives a stream of the spin
 * @returns {Dealer}
 */
export function dealerFromWords(level, open) {
  /** @type {Partial<Record<Purpose, WordSource>>} */
  const streams = {};
  /** @param {Purpose} purpose */
  const wordsFor = (purpose) => (streams[purpose] ??= open(purpose));
  const words = wordsFor('gems');
  /** @type {number[]} */
  const gems = [];
  /** @type {{ stops: Stops | null, nextGem: (heights?: number[]) => number }} */
  const { stops, nextGem } = bySource(level, {
    weights: (source) => ({ stops: /** @type {Stops | null} */ (null), nextGem: (/** @type {number[] | undefined} */ heights) => drawNextCell(level, source, gems, words, heights) }),
    reels(source) {
      const drawn = drawStops(source, words);
      return { stops: drawn, nextGem: (/** @type {number[] | undefined} */ heights) => stripEntryAt(level, source, drawn, gems.length, heights).gem };
    },
  });
  return {
    stops,
    choose: (topic, of, odds) => (typeof odds === 'number' ? drawTicket(odds, wordsFor(purposeOf(topic))) : draw(odds, wordsFor(purposeOf(topic))) - 1),
    nextRow(heights) {
      for (let column = 0; column < level.columns; column++) gems.push(nextGem(heights));
      return gems.slice(-level.columns);
    },
    factorAt(cell) {
      const { values } = level.gems[(level.gemWithRole.multiplier ?? 0) - 1];
      if (!values) throw new Error(`cell ${cell} holds no multiplier gem`);
      return values.factors[draw(values.table, wordsFor('factors')) - 1];
    },
  };
}

/**
 * Deals what a log holds. A factor that it lacks counts as 1 and a choice as its first option, and the comparison then names the place.
 * @param {import('../replay/score.js').Spin} spin @param {Stops | null} stops @param {import('../replay/cascade.js').ChoiceMade[]} choices
 * @returns {Dealer}
 */
export function dealerFromLog({ matrix, multiplier_gems: gems = [] }, stops, choices) {
  let [rowsUsed, choicesUsed] = [0, 0];
  return {
    stops,
    nextRow: () => matrix[rowsUsed++],
    factorAt: (cell) => gems.find((gem) => gem.cell === cell)?.factor ?? 1,
    choose(topic, of, odds) {
      const made = choices[choicesUsed++];
      return made?.topic === topic && made.of === of && made.total === (typeof odds === 'number' ? odds : odds.total) ? made.option : 0;
    },
  };
}

/**
 * Throws unless some words would deal this spin. That is all that can be said without the seeds.
 * @param {Level} level @param {Pick<import('../replay/score.js').Spin, 'matrix' | 'heights' | 'multiplier_gems'>} logged @param {Stops | null} stops
 * @param {number} nonce @param {number} [spin]
 */
export function checkDealPossible(level, logged, stops, nonce, spin) {
  const gems = logged.matrix.flat();
  /** @param {import('../replay/problem.js').ProblemCode} code @param {(gem: number, cell: number) => boolean} isImpossible */
  const refuseFirst = (code, isImpossible) => {
    const cell = gems.findIndex(isImpossible);
    if (cell >= 0) throw new Problem(code, { row: Math.floor(cell / level.columns), column: cell % level.columns, gem: gems[cell] }).at(nonce, { spin, cell });
  };
  bySource(level, {
    weights(source) {
      refuseFirst('impossibleGem', (gem, cell) => tableAt(level, source, cell, logged.heights).weights[gem - 1] === 0);
      if (level.moves) refuseFirst('gemNotRedrawn', (gem, cell) => isRedrawn(level, gems, cell, gem));
    },
    reels(source) {
      if (!stops || source.table.weights[stops.set] === 0) throw new Problem('impossibleReelSet').at(nonce, { spin });
      refuseFirst('gemNotOnStrip', (gem, cell) => gem !== stripEntryAt(level, source, stops, cell, logged.heights).gem);
    },
  });
  const values = level.gems[(level.gemWithRole.multiplier ?? 0) - 1]?.values;
  for (const { cell, factor } of logged.multiplier_gems ?? []) {
    if (values?.factors.some((listed, i) => listed === factor && values.table.weights[i] > 0)) continue;
    throw new Problem('impossibleFactor', { factor }).at(nonce, { spin, cell });
  }
}
