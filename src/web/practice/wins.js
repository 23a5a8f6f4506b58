// Reads a round of the feed or the top 20. It comes without seeds or a receipt, so it can be shown but never verified.

import { isHex } from '../replay/bytes.js';
import { Problem } from '../replay/problem.js';
import { replayRound } from '../replay/replay.js';
import { isPacked, packedFrom } from './session.js';

/**
 * @typedef {object} Entry
 * @property {string} name
 * @property {string} rules_hash
 * @property {number} nonce
 * @property {number} pay
 * @property {number} stake
 * @property {number} win
 * @property {number} bonus_win
 * @property {string} packed
 */

/** @param {any} value @returns {value is Entry} */
export function isEntry(value) {
  return typeof value?.name === 'string' && isHex(value.rules_hash, 32) && isPacked(value.packed)
    && ['nonce', 'pay', 'stake', 'win', 'bonus_win'].every((field) => Number.isSafeInteger(value[field]) && value[field] >= 0);
}

/** An entry has no journey, so its bricks and bonus are not replayed. @param {import('../replay/rules.js').Rules} rules @param {Entry} entry */
export function replayEntry(rules, { nonce, stake, packed, pay, win }) {
  const replayed = replayRound(rules, null, { nonce, stake, packed: packedFrom(packed) });
  if (replayed.played.pay !== pay || replayed.played.win !== win) throw new Problem('entryOtherWin');
  return replayed;
}
