// From seeds to commitments, keys and draws (spec section 2).

import { joinBytes, toUtf8 } from '../replay/bytes.js';
import { tableAt } from '../replay/rules.js';
import { hashText, sha256 } from '../replay/sha256.js';
import { Words } from './chacha20.js';
import { isRedrawn } from './moves.js';

/** @typedef {import('../replay/rules.js').WeightTable} WeightTable */
/** @typedef {import('../replay/rules.js').Level} Level */

/** @param {string} rulesHash @param {string} serverSeed */
export const commitMessage = (rulesHash, serverSeed) => `gemfall/1/commit:${rulesHash}:${serverSeed}`;

/** @param {string} rulesHash @param {string} serverSeed */
export const commitmentOf = (rulesHash, serverSeed) => hashText(commitMessage(rulesHash, serverSeed));

/** @param {number | 'bonus'} level @param {string} clientSeed */
export const keyMessage = (level, clientSeed) => `gemfall/1/key:${level}:${clientSeed}`;

/** How many words stand for each ticket. @param {WeightTable} table */
export const wordsPerTicket = (table) => Math.floor(2 ** 32 / table.total);

/** @param {WeightTable} table @param {number} word */
export const ticketOf = (table, word) => Math.floor(word / wordsPerTicket(table));

/** @param {WeightTable} table @param {number} ticket */
function entryOf({ weights }, ticket) {
  let entry = 0;
  while (ticket >= 0) ticket -= weights[entry++];
  return entry;
}

/**
 * @param {WeightTable} table
 * @param {{ next(): number }} words
 * @returns {number} the entry, from 1
 */
export function draw(table, words) {
  let ticket;
  do ticket = ticketOf(table, words.next());
  while (ticket >= table.total);
  return entryOf(table, ticket);
}

/** @param {Level} level @param {number[]} gems the big matrix so far @param {{ next(): number }} words */
function drawNextCell(level, gems, words) {
  const cell = gems.length;
  const table = tableAt(level, Math.floor(cell / level.columns), cell % level.columns);
  let gem;
  do gem = draw(table, words);
  while (isRedrawn(level, gems, cell, gem));
  return gem;
}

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

  /**
   * Draws a round's big matrix, one row for each call.
   * @param {Level} level @param {number} nonce
   */
  rows(level, nonce) {
    const words = new Words(this.key(level.number), nonce);
    /** @type {number[]} */
    const gems = [];
    return () => {
      for (let column = 0; column < level.columns; column++) gems.push(drawNextCell(level, gems, words));
      return gems.slice(-level.columns);
    };
  }

  /** The prize, from 1, if this round ends a journey (4.5). @param {WeightTable} table @param {number} nonce */
  prize(table, nonce) {
    return draw(table, new Words(this.key('bonus'), nonce));
  }

  /**
   * The draw of one cell of the big matrix, with the words that it took. All but the last were discarded:
   * those with a `gem` by 8.2, and the others by 2.6.
   * @param {Level} level @param {number} nonce @param {number} cell
   */
  trace(level, nonce, cell) {
    const words = new Words(this.key(level.number), nonce);
    /** @type {number[]} */
    const gems = [];
    while (gems.length < cell) gems.push(drawNextCell(level, gems, words));

    const table = tableAt(level, Math.floor(cell / level.columns), cell % level.columns);
    /** @type {{ index: number, word: number, ticket: number, gem: number | null }[]} */
    const attempts = [];
    const next = () => {
      const [index, word] = [words.taken, words.next()];
      const ticket = ticketOf(table, word);
      attempts.push({ index, word, ticket, gem: ticket < table.total ? entryOf(table, ticket) : null });
      return word;
    };
    return { gem: drawNextCell(level, gems, { next }), table, attempts };
  }
}
