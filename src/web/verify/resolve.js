// Plays a round by the rules (spec sections 3, 8 and 9).

import { exchanged, frameAfter, frameSwapped, gemAt, openingFrame } from '../replay/frames.js';
import { cellsHolding, findGroups } from '../replay/matching.js';
import { Scorer } from '../replay/score.js';
import { firstLegalSwap, isLegal } from './moves.js';

/** @typedef {import('./dealing.js').Dealer} Dealer */
/** @typedef {(move: number, board: number[]) => import('../replay/score.js').Swap | undefined} SwapChooser */

/**
 * Plays the scorer's next spin.
 * @param {Scorer} scorer after `startSpin` @param {Dealer} dealer @param {SwapChooser} swapFor
 * @returns {{ spin: import('../replay/score.js').Spin, complete: boolean, open: boolean }}
 *   `complete` is false if the rows ran out. `open` is true if the swaps ran out, or one was not legal, before the round was over
 */
export function resolveSpin(scorer, dealer, swapFor) {
  const { level } = scorer;
  /** @type {number[][]} */
  const matrix = [];
  /** @param {number[]} board the last */
  const end = (board, open = false) => {
    const { multiplier, scatter } = level.gemWithRole;
    scorer.addMultiplierGems(cellsHolding(board, multiplier).map((cell) => ({ cell, factor: dealer.factorAt(cell) })));
    scorer.addScatters(cellsHolding(board, scatter));
    return { spin: scorer.endSpin(matrix), complete: true, open };
  };
  for (let frame = openingFrame(level), height = level.rows; ;) {
    while (matrix.length < height) {
      const row = dealer.nextRow();
      if (!row) return { spin: scorer.endSpin(matrix), complete: false, open: false };
      matrix.push(row);
    }
    const board = frame.board.map((id) => gemAt(matrix, id));
    if (scorer.isCapped) return end(board);
    let groups = findGroups(level, board);
    let swap;
    if (groups.length === 0) {
      if (scorer.moves === level.moves) return end(board);
      swap = swapFor(scorer.moves, board);
      if (!swap || !isLegal(level, board, swap)) return end(board, Boolean(firstLegalSwap(level, board)));
      groups = findGroups(level, exchanged(board, swap));
    }
    scorer.addStep(groups, swap);
    const after = frameAfter(level, frameSwapped(frame, swap), groups);
    // 3.7: the most holes and the shortest queue need not be in the same column.
    const needRows = Math.max(...after.nextRow.map((row, column) => row - frame.nextRow[column]));
    const availRows = height - Math.max(...frame.nextRow);
    height += Math.max(needRows - availRows, 0);
    frame = after;
  }
}

/**
 * @param {import('../replay/rules.js').Rules} rules
 * @param {import('../replay/rules.js').Level} level
 * @param {number} nonce
 * @param {(spin: number) => Dealer} dealerOf one whose rows never run out
 * @param {SwapChooser} [swapFor] by default, the first legal one
 * @returns {{ round: import('../replay/score.js').Round, stops: Dealer['stops'][], open: boolean }}
 */
export function resolveRound(rules, level, nonce, dealerOf, swapFor = (_, board) => firstLegalSwap(level, board)) {
  const scorer = new Scorer(rules, level);
  const stops = [];
  let open = false;
  while (scorer.hasNextSpin) {
    const dealer = dealerOf(scorer.spins.length);
    stops.push(dealer.stops);
    scorer.startSpin();
    ({ open } = resolveSpin(scorer, dealer, swapFor));
  }
  return { round: scorer.round(nonce), stops, open };
}
