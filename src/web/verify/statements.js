// The texts that an operator signs, and the chain of digests that ties them together (spec section 6).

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
/** @typedef {{ commitment: string, nonce: number, level: number, stake: number, swaps: import('../replay/score.js').Swap[], signature: string }} MovesReceipt */

/** In the statement's order. */
export const RECEIPT_FIELDS = /** @type {const} */ (
  ['commitment', 'nonce', 'level', 'stake', 'win', 'bonus_win', 'result', 'previous']
);

/** @param {import('../replay/log.js').Seal} seal @param {string} rulesHash @param {string} commitment @param {boolean} [blind] */
export function sealStatement({ practice, serial }, rulesHash, commitment, blind = false) {
  return `gemfall/1/${blind ? 'seal-blind' : 'seal'}:${practice ? 'practice' : 'real'}:${serial}:${rulesHash}:${commitment}`;
}

/** @param {ReceiptFields} fields */
export function receiptStatement(fields) {
  return `gemfall/1/receipt:${RECEIPT_FIELDS.map((field) => fields[field]).join(':')}`;
}

/** @param {Omit<MovesReceipt, 'signature'>} moves */
export function movesStatement({ commitment, nonce, level, stake, swaps }) {
  return `gemfall/1/moves:${commitment}:${nonce}:${level}:${stake}:${swaps.map(([a, b]) => `${Math.min(a, b)}-${Math.max(a, b)}`).join(',')}`;
}

/** @param {string} commitment @param {string} nextCommitment */
export const nextStatement = (commitment, nextCommitment) => `gemfall/1/next:${commitment}:${nextCommitment}`;

/** A session's digests (6.3), one round at a time. */
export class Chain {
  rounds = 0;

  /** @param {Pick<Header, 'commitment' | 'carried' | 'clientSeed'>} header */
  constructor({ commitment, carried, clientSeed }) {
    const state = carried ? `${carried.commitment},${carried.progress},${carried.stakeSum}` : 'none';
    this.commitment = commitment;
    this.digest = hashText(`gemfall/1/opening:${commitment}:${state}:${clientSeed}`);
  }

  /**
   * @param {import('../replay/journey.js').Played} played
   * @param {Uint8Array} packed
   * @returns {ReceiptFields} what this round's receipt must say
   */
  add({ nonce, level, stake, win, bonus }, packed) {
    const { commitment, digest: previous } = this;
    const result = toHex(sha256(packed));
    const fields = { commitment, nonce, level, stake, win, bonus_win: bonus?.win ?? 0, result, previous };
    this.digest = hashText(receiptStatement(fields));
    this.rounds++;
    return fields;
  }

  /** @param {import('../replay/log.js').Close['closer']} closer */
  closeStatement(closer) {
    return `gemfall/1/close:${this.commitment}:${this.rounds}:${this.digest}:${closer}`;
  }
}
