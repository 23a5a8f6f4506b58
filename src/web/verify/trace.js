// The words behind one gem or one factor, for a reader who wants to repeat the arithmetic.

import { bySource } from '../replay/rules.js';
import { draw, drawNextCell, drawStops, drawTicket, entryOf, purposeOf, stripEntryAt, tableAt, ticketOf } from './dealing.js';

/** @typedef {import('../replay/rules.js').Level} Level */
/** @typedef {import('../replay/rules.js').WeightTable} WeightTable */
/** @typedef {import('./chacha20.js').Words} Words */
/** A word, and its place in the stream from 0. @typedef {{ index: number, word: number }} Word */

/** Calls `use`, and notes each word that it takes. @template T @param {Words} words @param {(words: { next(): number }) => T} use */
function recording(words, use) {
  /** @type {Word[]} */
  const taken = [];
  const next = () => {
    const [index, word] = [words.taken, words.next()];
    taken.push({ index, word });
    return word;
  };
  return { result: use({ next }), taken };
}

/**
 * A gem drawn from weights. All attempts but the last were discarded: those with a `gem` by 8.2, and the others by 2.6.
 * @param {Level} level @param {import('../replay/rules.js').Weights} source @param {Words} words the spin's @param {number} cell of the big matrix @param {number[]} [heights]
 */
function traceWeights(level, source, words, cell, heights) {
  /** @type {number[]} */
  const gems = [];
  while (gems.length < cell) gems.push(drawNextCell(level, source, gems, words, heights));
  const table = tableAt(level, source, cell, heights);
  const { result: gem, taken } = recording(words, (recorded) => drawNextCell(level, source, gems, recorded, heights));
  const attempts = taken.map(({ index, word }) => {
    const ticket = ticketOf(table.total, word);
    return { index, word, ticket, gem: ticket < table.total ? entryOf(table, ticket) : null };
  });
  return { kind: /** @type {const} */ ('weights'), gem, table, attempts };
}

/**
 * A gem read from a strip, with the words that gave the reel set and the strip's stop.
 * @param {Level} level @param {import('../replay/rules.js').Reels} source @param {Words} words the spin's @param {number} cell of the big matrix @param {number[]} [heights]
 */
function traceReels(level, source, words, cell, heights) {
  const { result: stops, taken } = recording(words, (recorded) => drawStops(source, recorded));
  const { strips, refillStrips } = source.sets[stops.set];
  const totals = [source.table.total, ...[...strips, ...(refillStrips ?? [])].map(({ length }) => length)];
  let draws = 0;
  const accepted = taken.filter(({ word }) => ticketOf(totals[draws], word) < totals[draws] && ++draws);
  const place = stripEntryAt(level, source, stops, cell, heights);
  const stopWord = accepted[1 + (place.isRefill ? level.columns : 0) + (cell % level.columns)];
  return { kind: /** @type {const} */ ('reels'), ...place, set: stops.set, table: source.table, setWord: accepted[0], stopWord };
}

/** @typedef {ReturnType<typeof traceWeights>} WeightsTrace */
/** @typedef {ReturnType<typeof traceReels>} ReelsTrace */

/** @param {Level} level @param {Words} words the spin's @param {number} cell of the big matrix @param {number[]} [heights] @returns {WeightsTrace | ReelsTrace} */
export const traceGem = (level, words, cell, heights) => bySource(level, {
  weights: (source) => /** @type {WeightsTrace | ReelsTrace} */ (traceWeights(level, source, words, cell, heights)),
  reels: (source) => traceReels(level, source, words, cell, heights),
});

/**
 * @param {{ factors: number[], table: WeightTable }} values @param {Words} words the multiplier gems'
 * @param {number} earlier how many multiplier gems lie in lower cells of the last board
 */
export function traceFactor({ factors, table }, words, earlier) {
  for (let i = 0; i < earlier; i++) draw(table, words);
  const { result, taken } = recording(words, (recorded) => draw(table, recorded));
  return { factor: factors[result - 1], ...taken[taken.length - 1] };
}

/**
 * The word behind each of a spin's choices.
 * @param {import('../replay/cascade.js').ChoiceMade[]} choices @param {(purpose: import('./dealing.js').Purpose) => Words} open
 */
export function traceChoices(choices, open) {
  const [layout, effects] = [open('layout'), open('effects')];
  return choices.map((made) => {
    const { taken } = recording(purposeOf(made.topic) === 'layout' ? layout : effects, (recorded) => drawTicket(made.total, recorded));
    return { ...made, ...taken[taken.length - 1] };
  });
}
