// The opening board and the legal swaps of a level with moves (spec 8.2 and 8.3).

import { exchanged } from '../replay/frames.js';
import { findGroups } from '../replay/matching.js';

/** @typedef {import('../replay/rules.js').Level} Level */
/** @typedef {import('../replay/score.js').Swap} Swap */

/** From a cell towards those drawn before it, as columns right and rows up. */
const STRAIGHT_BACK = [[-1, 0], [0, -1]];
const WITH_DIAGONALS_BACK = [...STRAIGHT_BACK, [-1, -1], [1, -1]];

/**
 * Whether a draw is repeated when it gives this gem.
 * @param {Level} level @param {number[]} gems those of the big matrix, at least up to the cell @param {number} cell @param {number} gem
 */
export function isRedrawn(level, gems, cell, gem) {
  const { columns, rows, minGroup } = level;
  if (!level.moves || cell >= columns * rows) return false;
  const { role } = level.gems[gem - 1];
  if (role) return role !== 'blocker';
  return (level.diagonals ? WITH_DIAGONALS_BACK : STRAIGHT_BACK).some(([right, up]) => {
    for (let distance = 1; distance < minGroup; distance++) {
      const [x, y] = [(cell % columns) + right * distance, Math.floor(cell / columns) + up * distance];
      if (x < 0 || x >= columns || y < 0 || gems[y * columns + x] !== gem) return false;
    }
    return true;
  });
}

/** @param {Level} level @param {number[]} board each cell's gem number @param {Swap} swap */
export function isLegal(level, board, swap) {
  return swap.every((cell) => level.gems[board[cell] - 1].role !== 'blocker') && findGroups(level, exchanged(board, swap)).length > 0;
}

/** In order, and one at a time, since the first is often enough. @param {Level} level @param {number[]} board @returns {Generator<Swap, undefined>} */
export function* legalSwaps(level, board) {
  const { columns } = level;
  for (let cell = 0; cell < board.length; cell++) {
    if ((cell + 1) % columns > 0 && isLegal(level, board, [cell, cell + 1])) yield [cell, cell + 1];
    if (cell + columns < board.length && isLegal(level, board, [cell, cell + columns])) yield [cell, cell + columns];
  }
}

/** The move that a reveal makes (8.6). @param {Level} level @param {number[]} board */
export const firstLegalSwap = (level, board) => legalSwaps(level, board).next().value;
