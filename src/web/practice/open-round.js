// A round that awaits a move. The operator signs its moves but not its gems, so the player's own record holds it to those.

import { exchanged, framesOf } from '../replay/frames.js';
import { settle } from '../replay/journey.js';
import { findGroups } from '../replay/matching.js';
import { Problem } from '../replay/problem.js';
import { bySource } from '../replay/rules.js';
import { Scorer, sameSwap } from '../replay/score.js';
import { checkDealPossible } from '../verify/dealing.js';
import { firstLegalSwap, legalSwaps } from '../verify/moves.js';
import { resolveRound } from '../verify/resolve.js';
import { expectReply } from './api.js';

/** @typedef {import('../replay/rules.js').Rules} Rules */
/** @typedef {import('../replay/score.js').Swap} Swap */
/**
 * Plain JSON.
 * @typedef {object} SeenRound
 * @property {number} stake
 * @property {number} level
 * @property {Swap[]} swaps the player's moves
 * @property {import('../verify/statements.js').MovesReceipt} [receipt] the operator's signature on those moves
 * @property {number[][]} columns each column of the big matrix, as far as it has been on the board
 */

/** @param {number[][]} columns as seen before @param {(row: number, column: number) => number | undefined} gemNow @param {number} nonce */
function checkSameGems(columns, gemNow, nonce) {
  columns.forEach((gems, column) => gems.forEach((gem, row) => {
    if (gemNow(row, column) !== gem) throw new Problem('gemChanged', { row, column, gem }).at(nonce, { cell: row * columns.length + column });
  }));
}

export class OpenRound {
  /**
   * Plays the player's moves on the gems seen, and throws unless the rules then await a move.
   * @param {Rules} rules @param {import('../replay/journey.js').Journey} before @param {number} nonce @param {SeenRound} seen
   */
  constructor(rules, before, nonce, { stake, level: number, swaps, columns }) {
    const level = rules.levels[number - 1];
    if (!level.moves) throw new Problem('openButOver').at(nonce);
    // Standby gems are secret. Any possible gem can stand in for one, since a round that uses it is refused below.
    const standIns = bySource(level, {
      weights: ({ refill }) => refill.map(({ weights }) => weights.findIndex((weight) => weight > 0) + 1),
      // A level with moves has no reels.
      reels: () => [],
    });
    let row = -1;
    const nextRow = () => {
      row++;
      return columns.map((gems, column) => gems[row] ?? standIns[column]);
    };
    const { round, open } = resolveRound(rules, level, nonce, () => ({ stops: null, nextRow, factorAt: () => 1, choose: () => 0 }), (move) => swaps[move]);
    const frame = framesOf(level, round)[round.steps.length];
    if (frame.nextRow.some((height, column) => height !== columns[column].length)) throw new Problem('openOtherGems').at(nonce);
    checkDealPossible(level, round, null, nonce);
    if (!open) throw new Problem('openButOver').at(nonce);

    this.rules = rules;
    this.level = level;
    /** @type {import('../replay/replay.js').Replayed} */
    this.replayed = { played: settle(rules, before, stake, { round, prize: null }).played, before, after: before, open: true };
    /** Each cell's gem number. */
    this.board = frame.gems;
    this.legal = [...legalSwaps(level, this.board)];
  }

  /** @param {Swap} swap */
  allows(swap) {
    return this.legal.some((legal) => sameSwap(legal, swap));
  }

  /** The legal swap whose own runs pay most. */
  hint() {
    const pays = this.legal.map((swap) => {
      const scorer = new Scorer(this.rules, this.level);
      scorer.addStep(findGroups(this.level, exchanged(this.board, swap)), swap);
      return scorer.pay;
    });
    return this.legal[pays.indexOf(Math.max(...pays))];
  }
}

/**
 * Takes only the gems from the server, since the rules give the rest.
 * @param {Rules} rules @param {number} nonce
 * @param {SeenRound} asked with the move just sent, and the gems seen before it
 * @param {any} reply an OpenRound of the API
 * @returns {SeenRound}
 */
export function seenIn(rules, nonce, asked, reply) {
  const fields = { nonce, stake: asked.stake, level: asked.level, moves: asked.swaps.length };
  for (const [field, value] of Object.entries(fields)) {
    expectReply(Number.isSafeInteger(reply[field]));
    if (reply[field] !== value) throw new Problem('openNotAsAsked', { field, asked: value, given: reply[field] }).at(nonce);
  }
  const level = rules.levels[asked.level - 1];
  const { columns } = reply;
  /** @param {any} gem */
  const isGem = (gem) => Number.isInteger(gem) && gem >= 1 && gem <= level.gems.length;
  expectReply(Array.isArray(columns) && columns.length === level.columns && columns.every((gems) => Array.isArray(gems) && gems.every(isGem)));
  checkSameGems(asked.columns, (row, column) => columns[column][row], nonce);
  return { ...asked, columns };
}

/**
 * Holds a finished round, which obeys the rules, to the gems that the player saw and the moves that the player made.
 * @param {import('../replay/rules.js').Level} level @param {import('../replay/score.js').Round} round
 * @param {Pick<SeenRound, 'swaps' | 'columns'>} seen
 * @param {{ revealed: boolean, sent?: Swap }} ending a reveal makes first legal swaps (8.6), and may come before or after a move that was sent
 */
export function checkAsPlayed(level, round, { swaps, columns }, { revealed, sent }) {
  const { nonce, matrix, steps } = round;
  checkSameGems(columns, (row, column) => matrix[row]?.[column], nonce);
  const frames = framesOf(level, round);
  let move = 0;
  steps.forEach(({ swap }, index) => {
    if (!swap) return;
    const own = sameSwap(swap, move === swaps.length ? sent : swaps[move]);
    const byReveal = revealed && move >= swaps.length && sameSwap(swap, firstLegalSwap(level, frames[index].gems));
    move++;
    if (!own && !byReveal) throw new Problem('moveNotYours', { move, a: swap[0], b: swap[1] }).at(nonce, { step: index + 1 });
  });
}
