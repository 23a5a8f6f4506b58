// The texts that an operator signs, and the chain that links them (spec section 6).

import { toHex } from '../replay/bytes.js';
import { hashText, sha256 } from '../replay/sha256.js';

/** @typedef {import('../replay/log.js').Header} Header */
/**
 * @typedef {object} ReceiptFields
 * @property {string} commitment
 * @property {number} nonce
 * @property {number} level
 * @property {number} stake
 * @property {number} win
 * @property {number} bonus_win
 * @property {string} result
 * @property {string} previous
 */
/** @typedef {ReceiptFields & { signature: string }} Receipt */

/** In the statement's order. */
export const RECEIPT_FIELDS = /** @type {const} */ (
  ['commitment', 'nonce', 'level', 'stake', 'win', 'bonus_win', 'result', 'previous']
);

/** @param {import('../replay/log.js').Seal} seal @param {string} rulesHash @param {string} commitment */
export function sealStatement({ practice, serial }, rulesHash, commitment) {
  return `gemfall/1/seal:${practice ? 'practice' : 'real'}:${serial}:${rulesHash}:${commitment}`;
}

/** @param {ReceiptFields} fields */
export function receiptStatement(fields) {
  return `gemfall/1/receipt:${RECEIPT_FIELDS.map((field) => fields[field]).join(':')}`;
}

/** A session's links, one round at a time. */
export class Chain {
  rounds = 0;

  /** @param {Pick<Header, 'commitment' | 'carried' | 'clientSeed'>} header */
  constructor({ commitment, carried, clientSeed }) {
    const state = carried ? `${carried.commitment},${carried.progress},${carried.stakeSum}` : 'none';
    this.commitment = commitment;
    this.link = hashText(`gemfall/1/opening:${commitment}:${state}:${clientSeed}`);
  }

  /**
   * @param {import('../replay/journey.js').Played} played
   * @param {Uint8Array} packed
   * @returns {ReceiptFields} what this round's receipt must say
   */
  add({ nonce, level, stake, win, bonus }, packed) {
    const { commitment, link: previous } = this;
    const result = toHex(sha256(packed));
    const fields = { commitment, nonce, level, stake, win, bonus_win: bonus?.win ?? 0, result, previous };
    this.link = hashText(receiptStatement(fields));
    this.rounds++;
    return fields;
  }

  /** @param {import('../replay/log.js').Close['closer']} closer */
  closeStatement(closer) {
    return `gemfall/1/close:${this.commitment}:${this.rounds}:${this.link}:${closer}`;
  }
}
