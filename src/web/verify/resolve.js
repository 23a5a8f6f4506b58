// Plays a round by the rules (spec sections 3, 8, 9 and 12).

import { Cascade } from '../replay/cascade.js';
import { exchanged } from '../replay/frames.js';
import { asBaseGems, cellsHolding, findGroups } from '../replay/matching.js';
import { Scorer } from '../replay/score.js';
import { firstLegalSwap, isLegal } from './moves.js';

/** @typedef {import('./dealing.js').Dealer} Dealer */
/** @typedef {(move: number, board: number[]) => import('../replay/score.js').Swap | undefined} SwapChooser */

/**
 * Plays the scorer's next spin.
 * @param {Scorer} scorer after `startSpin` @param {Dealer} dealer @param {SwapChooser} swapFor
 * @returns {{ spin: import('../replay/score.js').Spin, choices: Cascade['choices'], complete: boolean, open: boolean }}
 *   `complete` is false if the rows ran out. `open` is true if the swaps ran out, or one was not legal, before the round was over
 */
export function resolveSpin(scorer, dealer, swapFor) {
  const { level } = scorer;
  const cascade = new Cascade(scorer, dealer);
  let open = false;
  while (cascade.complete && !scorer.isCapped) {
    const { gems } = cascade.frame;
    if (cascade.step(findGroups(level, gems))) continue;
    if (scorer.moves === level.moves) break;
    const swap = swapFor(scorer.moves, gems);
    if (!swap || !isLegal(level, gems, swap)) {
      open = Boolean(firstLegalSwap(level, gems));
      break;
    }
    cascade.step(findGroups(level, exchanged(gems, swap)), swap);
  }

  const { complete, choices, dealt, frame } = cascade;
  if (complete) {
    const [{ multiplier, scatter }, board] = [level.gemWithRole, asBaseGems(level, frame.gems)];
    scorer.addMultiplierGems(cellsHolding(board, multiplier).map((cell) => ({ cell, factor: dealer.factorAt(cell) })));
    scorer.addScatters(cellsHolding(board, scatter));
  }
  return { spin: scorer.endSpin(dealt), choices, complete, open };
}

/**
 * @param {import('../replay/rules.js').Rules} rules
 * @param {import('../replay/rules.js').Level} level
 * @param {number} nonce
 * @param {(spin: number) => Dealer} dealerOf one whose rows never run out
 * @param {SwapChooser} [swapFor] by default, the first legal one
 * @returns {{ round: import('../replay/score.js').Round, stops: Dealer['stops'][], choices: Cascade['choices'][], open: boolean }}
 */
export function resolveRound(rules, level, nonce, dealerOf, swapFor = (_, board) => firstLegalSwap(level, board)) {
  const scorer = new Scorer(rules, level);
  const [stops, choices] = [/** @type {Dealer['stops'][]} */ ([]), /** @type {Cascade['choices'][]} */ ([])];
  let open = false;
  while (scorer.hasNextSpin) {
    const dealer = dealerOf(scorer.spins.length);
    stops.push(dealer.stops);
    scorer.startSpin();
    const resolved = resolveSpin(scorer, dealer, swapFor);
    choices.push(resolved.choices);
    ({ open } = resolved);
  }
  return { round: scorer.round(nonce), stops, choices, open };
}
