// Where each gem is as a round goes on (spec 3.6, 3.8, 5.7 and 8.7).

import { Problem } from './problem.js';

/** @typedef {import('./rules.js').Level} Level */
/**
 * A gem's *id* is its cell in the big matrix. It never changes, so a renderer can follow the gem.
 * @typedef {object} Frame
 * @property {number[]} board for each cell, the id of the gem there
 * @property {number[]} nextRow for each column, the big-matrix row at the front of its queue
 */

/** @param {Level} level @returns {Frame} */
export function openingFrame({ columns, rows }) {
  const board = [];
  for (let cell = 0; cell < columns * rows; cell++) board.push(cell);
  return { board, nextRow: new Array(columns).fill(rows) };
}

/** A copy of a board with two cells exchanged. @param {number[]} board @param {import('./score.js').Swap} swap */
export function exchanged(board, [a, b]) {
  const after = board.slice();
  [after[a], after[b]] = [board[b], board[a]];
  return after;
}

/** The frame in which a step's groups lie. @param {Frame} frame @param {import('./score.js').Swap} [swap] the step's @returns {Frame} */
export const frameSwapped = (frame, swap) => (swap ? { ...frame, board: exchanged(frame.board, swap) } : frame);

/**
 * Clears a step's cells, drops the other gems, and fills the holes.
 * @param {Level} level
 * @param {Frame} frame
 * @param {import('./score.js').Match[]} groups
 * @returns {Frame}
 */
export function frameAfter({ columns, rows }, frame, groups) {
  const board = frame.board.slice();
  const nextRow = frame.nextRow.slice();
  for (const { cells } of groups) for (const cell of cells) board[cell] = -1;
  for (let column = 0; column < columns; column++) {
    let filled = 0;
    for (let row = 0; row < rows; row++) {
      const id = board[row * columns + column];
      if (id >= 0) board[filled++ * columns + column] = id;
    }
    while (filled < rows) board[filled++ * columns + column] = nextRow[column]++ * columns + column;
  }
  return { board, nextRow };
}

/**
 * The number of the gem with this id.
 * @param {number[][]} matrix @param {number} id
 */
export function gemAt(matrix, id) {
  const columns = matrix[0].length;
  return matrix[Math.floor(id / columns)][id % columns];
}

/**
 * The opening board, then the board after each step.
 * @param {Level} level for a free spin, the feature
 * @param {import('./score.js').Spin & { nonce?: number }} spin a round, for its paid spin, or one of its `free_spins`
 */
export function framesOf(level, spin) {
  const frames = [openingFrame(level)];
  for (const { swap, groups } of spin.steps) frames.push(frameAfter(level, frameSwapped(frames[frames.length - 1], swap), groups));
  if (Math.max(...frames[frames.length - 1].nextRow) <= spin.matrix.length) return frames;
  throw spin.nonce === undefined ? new Problem('tooFewRows') : new Problem('tooFewRows').at(spin.nonce);
}

/**
 * The id of each of a spin's `multiplier_gems`. Such a gem never clears, so a renderer can show its factor from the moment that it lands.
 * @param {Level} level @param {import('./score.js').Spin} spin
 */
export function multiplierGemIds(level, { steps, multiplier_gems: gems }) {
  if (!gems) return [];
  const { board } = steps.reduce((frame, { groups }) => frameAfter(level, frame, groups), openingFrame(level));
  return gems.map(({ cell }) => board[cell]);
}
