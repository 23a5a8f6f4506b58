// The player's own record of one session, and the checks that a round must pass to enter it.

import { fromHex, isHex } from '../replay/bytes.js';
import { JOURNEY_START, costOf, settle } from '../replay/journey.js';
import { linksUpTo } from '../replay/links.js';
import { Problem } from '../replay/problem.js';
import { replayRound } from '../replay/replay.js';
import { parseRules } from '../replay/rules.js';
import { Timeline } from '../replay/timeline.js';
import { signatureCheck } from '../verify/ed25519.js';
import { compareReceipt, movesReceiptFrom, receiptFrom } from '../verify/receipts.js';
import { resolveRound } from '../verify/resolve.js';
import { checkRound } from '../verify/round.js';
import { Seeds, commitmentOf } from '../verify/seeds.js';
import { Chain, movesStatement, receiptStatement } from '../verify/statements.js';
import { expectReply } from './api.js';
import { OpenRound, checkAsPlayed, seenIn } from './open-round.js';

/** @typedef {{ route: 'rounds', stake: number, level: number }} Bet */
/** @typedef {{ route: 'moves', swap: import('../replay/score.js').Swap }} Move */
/** @typedef {Pick<Problem, 'code' | 'values' | 'place'> & { reply: unknown }} Dispute */
/**
 * @typedef {object} SessionState
 * @property {number} order among this browser's sessions
 * @property {string} clientSeed in a blind session, link 0
 * @property {{ last: string, length: number }} [links] a blind session's hash chain. It stays secret until the reveal
 * @property {[stake: number, packed: string, signature: string][]} rounds enough to rebuild each receipt
 * @property {import('./open-round.js').SeenRound | null} [open] the round that awaits a move
 * @property {Bet | Move | { route: 'reveal' | 'rotate' } | null} pending a request that has had no final answer
 * @property {Bet | null} [unplayed] a bet for the next nonce that the server refused, or had not answered when the session ended
 * @property {string | null} serverSeed as the server revealed it, unchecked
 * @property {'player' | 'operator' | 'limit' | null} closer
 * @property {Dispute | null} dispute a round that failed its checks
 * @property {boolean} [lost] the server no longer knows the session
 * @property {0 | 1} [behind] only versions before 2.0.0 wrote this: 1 if storage missed a change to this record
 * @property {number} [points] only version 1.0.0 wrote this: the balance
 * @property {import('../verify/verify.js').Verdict | null} [verdict] only version 1.0.0 wrote this
 */
/** Plain JSON. @typedef {import('./offer.js').Terms & SessionState} StoredSession */

/** @param {string} hex */
export const packedFrom = (hex) => fromHex(hex, hex.length / 2);

/** @param {unknown} hex */
export const isPacked = (hex) => typeof hex === 'string' && isHex(hex, hex.length >> 1);

export class Session {
  /** @type {import('../verify/statements.js').Receipt[]} */
  receipts = [];
  /** What the finished rounds won, less what they cost. */
  settledNet = 0;
  /** @type {string[] | null} */
  #links = null;
  /** @type {import('../verify/ed25519.js').SignatureCheck | null} */
  #signatureCheck = null;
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

  get isOpen() {
    return !this.stored.serverSeed && !this.stored.dispute && !this.stored.lost;
  }

  /** The bet that has had no round for an answer. Until the session is over, the server may have played it. */
  get unansweredBet() {
    const { pending, unplayed } = this.stored;
    return pending?.route === 'rounds' ? pending : (pending && unplayed) || null;
  }

  /** The session's effect on the balance. A round is paid for from the moment that its bet is sent. */
  get net() {
    const inPlay = this.isOpen && (this.stored.open ?? this.unansweredBet);
    return this.settledNet - (inPlay ? costOf(this.rules, inPlay) : 0);
  }

  /** The seed is fixed once a request has carried it. */
  get seedIsFree() {
    const { blind, pending, unplayed } = this.stored;
    return this.isOpen && !blind && !pending && !unplayed && this.count === 0;
  }

  /** Whether a blind session has played a round for every link. */
  get isOutOfLinks() {
    return this.stored.rounds.length === this.stored.links?.length;
  }

  /** The client seed that draws a round: in a blind session, the link that its bet carries. @param {number} nonce */
  clientSeedOf(nonce) {
    const { links, clientSeed } = this.stored;
    return links ? (this.#links ??= linksUpTo(links.last, links.length))[nonce + 1] : clientSeed;
  }

  /** @param {number} nonce @returns {Seeds | null} null before the reveal */
  seedsOf(nonce) {
    return this.stored.serverSeed ? new Seeds(this.stored.serverSeed, this.clientSeedOf(nonce)) : null;
  }

  /** The log that this record amounts to, without the operator's close. @returns {import('../replay/log.js').Log} */
  get ownLog() {
    const { commitment, blind = false, clientSeed, seal, carried, serverSeed, rounds } = this.stored;
    const records = rounds.map(([stake, hex], nonce) => ({ nonce, stake, packed: packedFrom(hex), link: blind ? this.clientSeedOf(nonce) : undefined }));
    return { ...this.timeline.log, commitment, blind, clientSeed: rounds.length > 0 ? clientSeed : '', seal, carried, records, serverSeed, close: null };
  }

  /** The journey after the first so many rounds. @param {number} count */
  journeyAfter(count) {
    return (count < this.timeline.count && this.timeline.at(count).before) || this.journey;
  }

  /**
   * The round that an unplayed bet would have had, once the committed seed is known. Any moves are the first legal ones.
   * @returns {import('../replay/replay.js').Replayed | null}
   */
  get forgoneRound() {
    const { rules, journey: before, stored: { unplayed, dispute, commitment, blind, rounds: { length: nonce } } } = this;
    const seeds = unplayed && !dispute && this.seedsOf(nonce);
    if (!seeds || commitmentOf(rules.hash, seeds.serverSeed, blind) !== commitment) return null;
    const level = rules.levels[unplayed.level - 1];
    const { round } = resolveRound(rules, level, nonce, seeds.dealers(level, nonce));
    const { played, after } = settle(rules, before, unplayed.stake, { round, prize: rules.bonus && seeds.prize(rules.bonus.table, nonce) });
    return { played, before, after };
  }

  /** What the player has asked for and seen of the round in play, and any move that awaits its answer. */
  get #asked() {
    const { open, pending } = this.stored;
    const bet = this.unansweredBet ?? this.stored.unplayed;
    const seen = open ?? (bet && { stake: bet.stake, level: bet.level, swaps: [], columns: [] });
    if (!seen) throw new Error('no round is in play');
    return { seen, sent: pending?.route === 'moves' ? pending.swap : undefined };
  }

  /** @param {string} statement @param {string} signature */
  #isSigned(statement, signature) {
    return (this.#signatureCheck ??= signatureCheck(this.stored.seal.publicKey))(statement, signature);
  }

  /** Checks a round that awaits a move, and keeps it. @param {any} reply an OpenRound of the API */
  acceptOpen(reply) {
    const { stored, rules } = this;
    const { seen, sent } = this.#asked;
    const now = seenIn(rules, stored.rounds.length, sent ? { ...seen, swaps: [...seen.swaps, sent] } : seen, reply);
    const moves = { commitment: stored.commitment, nonce: stored.rounds.length, level: now.level, stake: now.stake, swaps: now.swaps };
    const signature = movesReceiptFrom(reply.receipt)?.signature;
    expectReply(signature);
    if (!this.#isSigned(movesStatement(moves), signature)) throw new Problem('movesUnsigned').at(moves.nonce);
    this.#openRound = new OpenRound(rules, this.journey, moves.nonce, now);
    [stored.open, stored.unplayed] = [{ ...now, receipt: { ...moves, signature } }, null];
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
    if (!this.#isSigned(receiptStatement(receipt), receipt.signature)) throw new Problem('roundUnsigned').at(nonce);

    const record = { nonce, stake: bet.stake, packed: packedFrom(reply.packed) };
    const replayed = checkRound(this.rules, null, this.journey, record);
    const { played } = replayed;
    const asked = { commitment: stored.commitment, nonce, stake: bet.stake, level: bet.level };
    for (const field of /** @type {const} */ (['commitment', 'nonce', 'stake', 'level'])) {
      if (receipt[field] !== asked[field]) throw new Problem('roundNotAsAsked', { field, asked: asked[field], signed: receipt[field] }).at(nonce);
    }
    checkAsPlayed(this.rules.levels[played.level - 1], played, bet, { revealed, sent });
    // The chain of receipts starts only with the first round, since the client seed may be edited until then.
    this.#chain ??= new Chain(stored);
    const expected = this.#chain.add(played, record.packed);
    if (receipt.previous !== expected.previous) throw new Problem('roundOtherHistory').at(nonce);
    compareReceipt(receipt, expected);

    this.#enter(record, replayed, { ...expected, signature: receipt.signature });
    stored.rounds.push([bet.stake, reply.packed, receipt.signature]);
    [stored.open, stored.unplayed, this.#openRound] = [null, null, null];
  }

  /**
   * @param {import('../replay/log.js').RoundRecord} record
   * @param {import('../replay/replay.js').Replayed} replayed
   * @param {import('../verify/statements.js').Receipt} receipt
   */
  #enter(record, replayed, receipt) {
    this.timeline.append(record, replayed);
    this.receipts.push(receipt);
    this.settledNet += receipt.win + receipt.bonus_win - costOf(this.rules, receipt);
    this.journey = replayed.after ?? JOURNEY_START;
  }
}
