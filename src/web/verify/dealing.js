// Each way to deal a spin: from weights (spec 3.1 and 8.2) and from reel strips (9.2).

import { Problem } from '../replay/problem.js';
import { bySource } from '../replay/rules.js';
import { isRedrawn } from './moves.js';

/** @typedef {import('../replay/rules.js').Level} Level */
/** @typedef {import('../replay/rules.js').WeightTable} WeightTable */
/** @typedef {import('../replay/packed.js').Stops} Stops */
/** @typedef {{ next(): number }} WordSource */
/**
 * Gives one spin all that is drawn for it.
 * @typedef {object} Dealer
 * @property {Stops | null} stops
 * @property {() => number[] | undefined} nextRow of the big matrix, or undefined if a log has no more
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
function drawTicket(total, words) {
  let ticket;
  do ticket = ticketOf(total, words.next());
  while (ticket >= total);
  return ticket;
}

/** One draw (2.6). @param {WeightTable} table @param {WordSource} words @returns {number} the entry, from 1 */
export const draw = (table, words) => entryOf(table, drawTicket(table.total, words));

/** The table that a cell of the big matrix is drawn from. @param {Level} level @param {import('../replay/rules.js').Weights} source @param {number} cell */
export const tableAt = ({ columns, rows }, source, cell) => (cell < columns * rows ? source.opening : source.refill)[cell % columns];

/** @param {Level} level @param {import('../replay/rules.js').Weights} source @param {number[]} gems the big matrix so far @param {WordSource} words */
export function drawNextCell(level, source, gems, words) {
  const table = tableAt(level, source, gems.length);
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
 * @param {Level} level @param {import('../replay/rules.js').Reels} source @param {Stops} stops @param {number} cell
 */
export function stripEntryAt({ columns, rows }, { sets }, { set, stops }, cell) {
  const [row, column, { strips, refillStrips }] = [Math.floor(cell / columns), cell % columns, sets[set]];
  const isRefill = row >= rows && refillStrips !== null;
  const [strip, stop] = isRefill ? [refillStrips[column], stops[columns + column]] : [strips[column], stops[column]];
  const entry = (((stop - row) % strip.length) + strip.length) % strip.length;
  return { gem: strip[entry], entry, stop, length: strip.length, isRefill };
}

/**
 * @param {Level} level @param {WordSource} words the spin's @param {() => WordSource} openFactorWords its multiplier gems'
 * @returns {Dealer}
 */
export function dealerFromWords(level, words, openFactorWords) {
  /** @type {number[]} */
  const gems = [];
  /** @type {{ stops: Stops | null, nextGem: () => number }} */
  const { stops, nextGem } = bySource(level, {
    weights: (source) => ({ stops: /** @type {Stops | null} */ (null), nextGem: () => drawNextCell(level, source, gems, words) }),
    reels(source) {
      const drawn = drawStops(source, words);
      return { stops: drawn, nextGem: () => stripEntryAt(level, source, drawn, gems.length).gem };
    },
  });
  /** @type {WordSource | undefined} */
  let factorWords;
  return {
    stops,
    nextRow() {
      for (let column = 0; column < level.columns; column++) gems.push(nextGem());
      return gems.slice(-level.columns);
    },
    factorAt(cell) {
      const { values } = level.gems[(level.gemWithRole.multiplier ?? 0) - 1];
      if (!values) throw new Error(`cell ${cell} holds no multiplier gem`);
      return values.factors[draw(values.table, (factorWords ??= openFactorWords())) - 1];
    },
  };
}

/**
 * Deals what a log holds. A factor that it lacks counts as 1, and the comparison then names the cell.
 * @param {import('../replay/score.js').Spin} spin @param {Stops | null} stops
 * @returns {Dealer}
 */
export function dealerFromLog({ matrix, multiplier_gems: gems = [] }, stops) {
  let rowsUsed = 0;
  return { stops, nextRow: () => matrix[rowsUsed++], factorAt: (cell) => gems.find((gem) => gem.cell === cell)?.factor ?? 1 };
}

/**
 * Throws unless some words would deal this spin. That is all that can be said without the seeds.
 * @param {Level} level @param {Pick<import('../replay/score.js').Spin, 'matrix' | 'multiplier_gems'>} logged @param {Stops | null} stops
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
      refuseFirst('impossibleGem', (gem, cell) => tableAt(level, source, cell).weights[gem - 1] === 0);
      if (level.moves) refuseFirst('gemNotRedrawn', (gem, cell) => isRedrawn(level, gems, cell, gem));
    },
    reels(source) {
      if (!stops || source.table.weights[stops.set] === 0) throw new Problem('impossibleReelSet').at(nonce, { spin });
      refuseFirst('gemNotOnStrip', (gem, cell) => gem !== stripEntryAt(level, source, stops, cell).gem);
    },
  });
  const values = level.gems[(level.gemWithRole.multiplier ?? 0) - 1]?.values;
  for (const { cell, factor } of logged.multiplier_gems ?? []) {
    if (values?.factors.some((listed, i) => listed === factor && values.table.weights[i] > 0)) continue;
    throw new Problem('impossibleFactor', { factor }).at(nonce, { spin, cell });
  }
}
