// The player's own record of one session, and the checks that a round must pass to enter it.

import { fromHex, isHex } from '../replay/bytes.js';
import { JOURNEY_START } from '../replay/journey.js';
import { Problem } from '../replay/problem.js';
import { replayRound } from '../replay/replay.js';
import { parseRules } from '../replay/rules.js';
import { Timeline } from '../replay/timeline.js';
import { signatureCheck } from '../verify/ed25519.js';
import { compareReceipt, receiptFrom } from '../verify/receipts.js';
import { checkRound } from '../verify/round.js';
import { Chain, receiptStatement } from '../verify/statements.js';
import { expectReply } from './api.js';
import { OpenRound, checkAsPlayed, seenIn } from './open-round.js';

/** @typedef {{ route: 'rounds', stake: number, level: number }} Bet */
/** @typedef {{ route: 'moves', swap: import('../replay/score.js').Swap }} Move */
/** @typedef {Pick<Problem, 'code' | 'values' | 'place'> & { reply: unknown }} Dispute */
/**
 * @typedef {object} Course
 * @property {number} order among this browser's sessions
 * @property {string} clientSeed
 * @property {[stake: number, packed: string, signature: string][]} rounds enough to rebuild each receipt
 * @property {import('./open-round.js').SeenRound | null} [open] the round that awaits a move
 * @property {number} points the balance before any open round
 * @property {Bet | Move | { route: 'reveal' | 'rotate' } | null} pending a request that has had no final answer
 * @property {string | null} serverSeed as the server revealed it, unchecked
 * @property {'player' | 'operator' | 'limit' | null} closer
 * @property {Dispute | null} dispute a round that failed its checks
 * @property {import('../verify/verify.js').Verdict | null} verdict the latest
 * @property {0 | 1} behind 1 if storage missed a change to this record
 */
/** Plain JSON. @typedef {import('./offer.js').Terms & Course} StoredSession */

/** @param {string} hex */
export const packedFrom = (hex) => fromHex(hex, hex.length / 2);

/** @param {unknown} hex */
export const isPacked = (hex) => typeof hex === 'string' && isHex(hex, hex.length >> 1);

export class Session {
  /** @type {import('../verify/statements.js').Receipt[]} */
  receipts = [];
  /** @type {Chain | null} */
  #chain = null;
  /** @type {OpenRound | null} */
  #openRound = null;

  /** @param {StoredSession} stored */
  constructor(stored) {
    this.stored = stored;
    this.rules = parseRules(stored.rules);
    /** @type {import('../replay/journey.js').Journey} */
    this.journey = stored.carried ?? JOURNEY_START;
    this.timeline = new Timeline({ rules: this.rules, trial: false, firstNonce: 0, carried: stored.carried, records: [] });
    stored.rounds.forEach(([stake, hex, signature], nonce) => {
      const record = { nonce, stake, packed: packedFrom(hex) };
      const replayed = replayRound(this.rules, this.journey, record);
      this.#chain ??= new Chain(stored);
      this.#enter(record, replayed, { ...this.#chain.add(replayed.played, record.packed), signature });
    });
    if (stored.open) this.#openRound = new OpenRound(this.rules, this.journey, stored.rounds.length, stored.open);
  }

  /** The round that awaits a move, while play can go on. */
  get openRound() {
    return this.isOpen ? this.#openRound : null;
  }

  /** With `rules` and `at`, this makes a session a source of rounds for the stage, the open one included. */
  get count() {
    return this.timeline.count + (this.openRound ? 1 : 0);
  }

  /** @param {number} index */
  at(index) {
    return (index === this.timeline.count && this.openRound?.replayed) || this.timeline.at(index);
  }

  get balance() {
    return this.stored.points - (this.openRound?.replayed.played.stake ?? 0);
  }

  get isOpen() {
    return !this.stored.serverSeed && !this.stored.dispute;
  }

  /** The seed is fixed once a request has carried it. */
  get seedIsFree() {
    return this.isOpen && !this.stored.pending && this.count === 0;
  }

  /** What the player has asked for and seen of the round in play, and any move that awaits its answer. */
  get #asked() {
    const { open, pending } = this.stored;
    const seen = open ?? (pending?.route === 'rounds' ? { stake: pending.stake, level: pending.level, swaps: [], columns: [] } : null);
    if (!seen) throw new Error('no round is in play');
    return { seen, sent: pending?.route === 'moves' ? pending.swap : undefined };
  }

  /** Checks a round that awaits a move, and keeps it. @param {unknown} reply an OpenRound of the API */
  acceptOpen(reply) {
    const { stored, rules } = this;
    const { seen, sent } = this.#asked;
    const now = seenIn(rules, stored.rounds.length, sent ? { ...seen, swaps: [...seen.swaps, sent] } : seen, reply);
    this.#openRound = new OpenRound(rules, this.journey, stored.rounds.length, now);
    stored.open = now;
  }

  /**
   * Checks all that can be checked before the reveal, and keeps the round.
   * @param {any} reply a Round of the API. Only its packed form and its receipt are believed
   * @param {boolean} revealed whether a reveal may have finished the round
   */
  accept(reply, revealed) {
    const { stored } = this;
    const { seen: bet, sent } = this.#asked;
    const nonce = stored.rounds.length;
    const receipt = receiptFrom(reply?.receipt);
    expectReply(receipt && isPacked(reply.packed));
    if (!signatureCheck(stored.seal.publicKey)(receiptStatement(receipt), receipt.signature)) throw new Problem('roundUnsigned').at(nonce);

    const record = { nonce, stake: bet.stake, packed: packedFrom(reply.packed) };
    const replayed = checkRound(this.rules, null, this.journey, record);
    const { played } = replayed;
    const asked = { commitment: stored.commitment, nonce, stake: bet.stake, level: bet.level };
    for (const field of /** @type {const} */ (['commitment', 'nonce', 'stake', 'level'])) {
      if (receipt[field] !== asked[field]) throw new Problem('roundNotAsAsked', { field, asked: asked[field], signed: receipt[field] }).at(nonce);
    }
    checkAsPlayed(this.rules.levels[played.level - 1], played, bet, { revealed, sent });
    // The first link waits for the first round, since the client seed may be edited until then.
    this.#chain ??= new Chain(stored);
    const expected = this.#chain.add(played, record.packed);
    if (receipt.previous !== expected.previous) throw new Problem('roundOtherHistory').at(nonce);
    compareReceipt(receipt, expected);

    this.#enter(record, replayed, { ...expected, signature: receipt.signature });
    stored.rounds.push([bet.stake, reply.packed, receipt.signature]);
    stored.points += played.win + (played.bonus?.win ?? 0) - bet.stake;
    [stored.open, this.#openRound] = [null, null];
  }

  /**
   * @param {import('../replay/log.js').RoundRecord} record
   * @param {import('../replay/replay.js').Replayed} replayed
   * @param {import('../verify/statements.js').Receipt} receipt
   */
  #enter(record, replayed, receipt) {
    this.timeline.append(record, replayed);
    this.receipts.push(receipt);
    this.journey = replayed.after ?? JOURNEY_START;
  }
}
