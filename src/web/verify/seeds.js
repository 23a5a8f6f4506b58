// From seeds to commitments, keys and words (spec section 2 and 9.1).

import { joinBytes, toUtf8 } from '../replay/bytes.js';
import { hashText, sha256 } from '../replay/sha256.js';
import { Words } from './chacha20.js';
import { dealerFromWords, draw } from './dealing.js';

/** @typedef {import('../replay/rules.js').WeightTable} WeightTable */
/** @typedef {import('../replay/rules.js').Level} Level */

/** @param {string} rulesHash @param {string} serverSeed @param {boolean} [blind] */
export const commitMessage = (rulesHash, serverSeed, blind = false) => `gemfall/1/${blind ? 'commit-blind' : 'commit'}:${rulesHash}:${serverSeed}`;

/** @param {string} rulesHash @param {string} serverSeed @param {boolean} [blind] */
export const commitmentOf = (rulesHash, serverSeed, blind = false) => hashText(commitMessage(rulesHash, serverSeed, blind));

/** @param {number | 'bonus'} level @param {string} clientSeed */
export const keyMessage = (level, clientSeed) => `gemfall/1/key:${level}:${clientSeed}`;

export class Seeds {
  /** @type {Map<number | 'bonus', Uint8Array>} */
  #keys = new Map();

  /** @param {string} serverSeed 64 lower-case hex digits @param {string} clientSeed */
  constructor(serverSeed, clientSeed) {
    this.serverSeed = serverSeed;
    this.clientSeed = clientSeed;
  }

  /** @param {number | 'bonus'} level */
  key(level) {
    let key = this.#keys.get(level);
    if (!key) {
      // HMAC. The seed's 64 digits are exactly one block, so they need no padding.
      const block = toUtf8(this.serverSeed);
      const inner = sha256(joinBytes(block.map((byte) => byte ^ 0x36), toUtf8(keyMessage(level, this.clientSeed))));
      key = sha256(joinBytes(block.map((byte) => byte ^ 0x5c), inner));
      this.#keys.set(level, key);
    }
    return key;
  }

  /** @param {Level} level the round's, also for a free spin @param {number} nonce @param {number} spin @param {import('./dealing.js').Purpose} [purpose] */
  spinWords(level, nonce, spin, purpose = 'gems') {
    return new Words(this.key(level.number), nonce, spin * 2 ** 32 + ['gems', 'layout', 'factors', 'effects'].indexOf(purpose) * 2 ** 30);
  }

  /** @param {Level} level the round's @param {number} nonce @param {number} spin */
  dealer(level, nonce, spin) {
    return dealerFromWords((spin > 0 && level.feature) || level, (purpose) => this.spinWords(level, nonce, spin, purpose));
  }

  /** A round's dealers, for `resolveRound`. @param {Level} level @param {number} nonce */
  dealers(level, nonce) {
    return (/** @type {number} */ spin) => this.dealer(level, nonce, spin);
  }

  /** The prize, from 1, if this round ends a journey (4.5). @param {WeightTable} table @param {number} nonce */
  prize(table, nonce) {
    return draw(table, new Words(this.key('bonus'), nonce));
  }
}
