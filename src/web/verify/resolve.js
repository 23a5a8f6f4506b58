// Plays a round by the rules (spec sections 3 and 8).

import { exchanged, frameAfter, frameSwapped, gemAt, openingFrame } from '../replay/frames.js';
import { Score } from '../replay/score.js';
import { findGroups } from './groups.js';
import { firstLegalSwap, isLegal } from './moves.js';

/**
 * @typedef {object} Resolved
 * @property {import('../replay/score.js').Round} round
 * @property {boolean} complete false if the rows ran out
 * @property {boolean} open true if the swaps ran out, or one was not legal, before the round was over
 */

/**
 * @param {import('../replay/rules.js').Rules} rules
 * @param {import('../replay/rules.js').Level} level
 * @param {number} nonce
 * @param {() => number[] | undefined} nextRow gives the big matrix, row by row
 * @param {(move: number, board: number[]) => import('../replay/score.js').Swap | undefined} [swapFor] by default, the first legal one
 * @returns {Resolved}
 */
export function resolveRound(rules, level, nonce, nextRow, swapFor = (_, board) => firstLegalSwap(level, board)) {
  const score = new Score(rules, level);
  /** @type {number[][]} */
  const matrix = [];
  const stop = ({ complete = true, open = false }) => ({ round: score.round(nonce, matrix), complete, open });
  for (let frame = openingFrame(level), height = level.rows; ;) {
    while (matrix.length < height) {
      const row = nextRow();
      if (!row) return stop({ complete: false });
      matrix.push(row);
    }
    if (score.cap) return stop({});
    const board = frame.board.map((id) => gemAt(matrix, id));
    let groups = findGroups(level, board);
    let swap;
    if (groups.length === 0) {
      if (score.moves === level.moves) return stop({});
      swap = swapFor(score.moves, board);
      if (!swap || !isLegal(level, board, swap)) return stop({ open: Boolean(firstLegalSwap(level, board)) });
      groups = findGroups(level, exchanged(board, swap));
    }
    score.addStep(groups, swap);
    const after = frameAfter(level, frameSwapped(frame, swap), groups);
    // 3.7: the most holes and the shortest queue need not be in the same column.
    const needRows = Math.max(...after.nextRow.map((row, column) => row - frame.nextRow[column]));
    const availRows = height - Math.max(...frame.nextRow);
    height += Math.max(needRows - availRows, 0);
    frame = after;
  }
}
