// The order of play: commit, seed, rounds and their moves, reveal. A request is stored before it is sent, and until it is answered.

import { isHex } from '../replay/bytes.js';
import { levelAt } from '../replay/journey.js';
import { linksUpTo } from '../replay/links.js';
import { Problem, asProblem } from '../replay/problem.js';
import { expectReply, isLost, isTemporary } from './api.js';
import { checkOffer } from './offer.js';
import { Points } from './points.js';
import { Session } from './session.js';
import { randomHex } from './store.js';

/** @typedef {import('./session.js').StoredSession} StoredSession */

/** The rounds that a blind session can have. It is the service's default limit in practice. */
const CHAIN_LENGTH = 10_000;

/** @param {boolean} blind @returns {Pick<StoredSession, 'clientSeed' | 'links'>} */
function newClientSeed(blind) {
  if (!blind) return { clientSeed: randomHex(16) };
  const links = { last: randomHex(32), length: CHAIN_LENGTH };
  return { clientSeed: linksUpTo(links.last, links.length)[0], links };
}

export class PracticeClient {
  /** @type {WeakMap<StoredSession, Session | null>} */
  #sessions = new WeakMap();

  /** @param {import('./api.js').Api} api @param {import('./store.js').SessionStore} store */
  constructor(api, store) {
    this.api = api;
    this.store = store;
    this.points = new Points(store, (stored) => this.sessionOf(stored));
  }

  /** Replays a stored session the first time that it is needed. @param {StoredSession} stored @returns {Session | null} null if it is damaged */
  sessionOf(stored) {
    try {
      if (!this.#sessions.has(stored)) this.#sessions.set(stored, new Session(stored));
    } catch {
      this.#sessions.set(stored, null);
      this.store.warning = new Problem('keptDamaged');
    }
    return this.#sessions.get(stored) ?? null;
  }

  /** Oldest first, without any that is damaged. */
  get sessions() {
    return this.store.sessions.flatMap((stored) => this.sessionOf(stored) ?? []);
  }

  /** The session in play. */
  get current() {
    const stored = this.store.sessions.at(-1);
    return stored ? this.sessionOf(stored) : null;
  }

  /** The last session of a game, if a new one can follow from it. @param {string} rulesHash */
  predecessor(rulesHash) {
    const last = this.store.entries.filter((entry) => ('removed' in entry ? entry.rulesHash : this.sessionOf(entry)?.rules.hash) === rulesHash).at(-1);
    return last && !('removed' in last) && !last.dispute && !last.behind && !last.lost ? this.sessionOf(last) : null;
  }

  /**
   * Ends every unfinished session, and starts the next.
   * @param {string} rulesHash
   * @param {{ blind: boolean, keepBricks?: boolean }} options a session that carries bricks keeps the mode that they were won in
   */
  async start(rulesHash, { blind, keepBricks = true }) {
    const { current } = this;
    // A rotation whose answer was lost has started the next session already.
    if (current?.stored.pending?.route === 'rotate') {
      await this.#finish(current);
      if (this.current !== current && current.rules.hash === rulesHash && keepBricks) return;
    }
    const hadBricks = keepBricks && Boolean(this.predecessor(rulesHash)?.journey.progress);
    for (const session of this.sessions) await this.#finish(session);
    const predecessor = keepBricks ? this.predecessor(rulesHash) : null;
    const hasBricks = Boolean(predecessor?.journey.progress);
    if (hadBricks && (!predecessor || predecessor.isOpen)) throw new Problem('bricksLost');
    // Without bricks, a rotation is still worth having, for the commitment that was promised.
    if (predecessor && (hasBricks || (predecessor === current && !predecessor.isOpen && Boolean(predecessor.stored.blind) === blind))) {
      try {
        return await this.end(predecessor, 'rotate');
      } catch (error) {
        if (hasBricks && predecessor.stored.lost) throw new Problem('bricksLost');
        if (hasBricks || !['refused', 'unknownToServer', 'pruned'].includes(asProblem(error).code)) throw error;
      }
    }
    const rules = await this.api.rules(rulesHash);
    const offer = await this.api.commit(rulesHash, blind);
    this.#adopt(offer, { rules, blind, publicKeys: await this.api.publicKeys(), promised: null, carried: null });
  }

  /** Settles a session's pending request and open round, and reveals it. @param {Session} session */
  async #finish(session) {
    const { stored } = session;
    try {
      // A bet is not sent again, since the reveal tells whether it was played.
      if ((stored.pending && stored.pending.route !== 'rounds') || (stored.lost && session === this.current)) await this.resume(session);
      if (session.isOpen) await this.end(session, 'reveal');
    } catch (error) {
      // A session that the server has lost can never be finished, and must not stop play for good.
      if (asProblem(error).code !== 'unknownToServer') throw error;
    }
  }

  /** @param {unknown} offer @param {Omit<import('./offer.js').Expected, 'used'>} expected */
  #adopt(offer, expected) {
    const { entries } = this.store;
    const terms = checkOffer(offer, { ...expected, used: entries.map(({ commitment }) => commitment) });
    // Only now, with the commitment in hand: a server that knew the client seed first could search for a bad seed of its own.
    const seed = newClientSeed(expected.blind);
    const order = (entries.at(-1)?.order ?? 0) + 1;
    this.store.save({ ...terms, ...seed, order, rounds: [], pending: null, serverSeed: null, closer: null, dispute: null });
  }

  /** Forgets a session's rounds and copies. The balance stays as it is. @param {Session} session */
  remove({ stored: { commitment, order }, rules, net }) {
    this.store.save({ removed: true, commitment, order, rulesHash: rules.hash, net });
  }

  /** @param {Session} session @param {number} stake @param {number} chosenLevel counts only in a game without bricks */
  async play(session, stake, chosenLevel) {
    const level = levelAt(session.rules, session.journey.progress) ?? chosenLevel;
    await this.#ask(session, { route: 'rounds', stake, level });
  }

  /** @param {Session} session @param {import('../replay/score.js').Swap} swap a legal one */
  async move(session, swap) {
    await this.#ask(session, { route: 'moves', swap });
  }

  /** An unanswered bet does not stand in the way: it is kept, and settled by the reveal. @param {Session} session @param {'reveal' | 'rotate'} route */
  async end(session, route) {
    const { pending } = session.stored;
    if (pending?.route !== 'rounds') return this.#ask(session, { route });
    this.#update(session, { pending: { route }, unplayed: pending });
    await this.resume(session);
  }

  /** @param {Session} session @param {NonNullable<StoredSession['pending']>} request */
  async #ask(session, request) {
    if (session.stored.pending) throw new Problem('stillPending');
    this.#update(session, { pending: request });
    // After a reload, a stored request is sent again. One that was not stored would undo its round.
    if (this.store.isFull && (request.route === 'rounds' || request.route === 'moves')) {
      session.stored.pending = null;
      throw new Problem('notSent');
    }
    await this.resume(session);
  }

  /** Sends the unanswered request, unchanged. Without one, it finds out whether the session has been closed. @param {Session} session */
  async resume(session) {
    try {
      await this.#sendPending(session);
    } catch (error) {
      // That gives back the points of a bet in play.
      if (isLost(asProblem(error))) this.#update(session, { lost: true, pending: null, unplayed: session.unansweredBet ?? session.stored.unplayed });
      throw error;
    }
  }

  /** @param {Session} session */
  async #sendPending(session) {
    const { stored } = session;
    // The operator may have started on the wrong ledger, and put that right since.
    if (stored.lost) await this.api.state(stored).then(() => this.#update(session, { lost: false }));
    if (stored.behind && session.isOpen) stored.pending = { route: 'reveal' };
    if (stored.pending?.route === 'rounds') await this.#sendBet(session, stored.pending);
    else if (stored.pending?.route === 'moves') await this.#sendMove(session, stored.pending);
    else if (stored.pending?.route === 'rotate') await this.#sendRotation(session);
    else if (stored.pending) await this.#close(session, await this.api.post(stored, 'reveal'), null);
    else if (session.isOpen) await this.#refresh(session);
  }

  /** @param {Session} session @param {import('./session.js').Bet} bet */
  async #sendBet(session, bet) {
    const { stored, rules } = session;
    const nonce = stored.rounds.length;
    const link = stored.blind ? session.clientSeedOf(nonce) : undefined;
    let reply;
    try {
      reply = await this.api.post(stored, 'rounds', { nonce, stake: bet.stake, client_seed: stored.clientSeed, level: rules.bricks ? undefined : bet.level, link });
    } catch (error) {
      const { code, status } = asProblem(error).values;
      if (code === 'round_limit') return this.#close(session, await this.api.post(stored, 'reveal'), null);
      if (code === 'revealed' || code === 'pruned') return this.#close(session, await this.api.state(stored), null);
      // Only a 409 is final. Any other refusal, a 429 too, leaves open whether an earlier try was played.
      if (status !== 409) throw error;
      // In a blind session the server has now seen the round, so no other bet may take its nonce.
      const isOver = stored.blind || code === 'not_on_offer';
      this.#update(session, { pending: isOver ? { route: 'reveal' } : null, unplayed: bet });
      if (isOver) await this.resume(session);
      throw new Problem(isOver ? 'betRefusedForGood' : 'betRefused', asProblem(error).values);
    }
    await this.#receive(session, reply);
  }

  /** @param {Session} session @param {import('./session.js').Move} move */
  async #sendMove(session, { swap }) {
    const { stored } = session;
    let reply;
    try {
      reply = await this.api.post(stored, `rounds/${stored.rounds.length}/moves`, { move: stored.open?.swaps.length, swap });
    } catch (error) {
      if (asProblem(error).values.status !== 409) throw error;
      // A reveal may have finished the round first, which several codes can mean.
      await this.#refresh(session);
      if (!session.isOpen) return;
      this.#update(session, { pending: null });
      throw error;
    }
    await this.#receive(session, reply);
  }

  /** @param {Session} session @param {any} reply a Played of the API */
  async #receive(session, reply) {
    const revealed = reply.revealed === true;
    if (!this.#admit(session, reply, () => (reply.open && !reply.rounds?.length ? session.acceptOpen(reply.open) : session.accept(reply.rounds?.[0], revealed)))) return;
    // A server that says it has revealed, and so may have moved for the player, is held to that.
    const over = revealed || session.isOutOfLinks;
    this.#update(session, { pending: over ? { route: 'reveal' } : null });
    if (over) await this.resume(session);
  }

  /** Stops play if a check fails. @param {Session} session @param {unknown} reply @param {() => void} accept */
  #admit(session, reply, accept) {
    try {
      accept();
      return true;
    } catch (error) {
      const { code, values, place } = asProblem(error);
      if (code === 'badReply') throw error;
      this.#update(session, { pending: null, dispute: { code, values, place, reply } });
      return false;
    }
  }

  /** @param {Session} session */
  async #sendRotation(session) {
    const { stored, rules } = session;
    try {
      const { previous, next } = await this.api.post(stored, 'rotate');
      // The request stays pending until the next session is stored, so a reload in between repeats it.
      await this.#close(session, previous, stored.pending);
      if (stored.dispute) return this.#update(session, { pending: null });
      // A ledger that was restored lacks the last rounds. The verdict says so, and play goes on from those that it has.
      const { progress, stakeSum } = session.journeyAfter(previous.rounds);
      const carried = { commitment: stored.commitment, progress, stakeSum };
      // The next session is stored already if the page was closed just after that.
      const adopted = this.store.sessions.some((other) => other.carried?.commitment === stored.commitment);
      if (!adopted) this.#adopt(next, { rules, blind: Boolean(stored.blind), publicKeys: await this.api.publicKeys(), promised: stored.nextCommitment, carried });
    } catch (error) {
      if (!isTemporary(asProblem(error)) && asProblem(error).code !== 'otherTab') this.#update(session, { pending: null });
      throw error;
    }
    this.#update(session, { pending: null });
  }

  /** @param {Session} session */
  async #refresh(session) {
    const state = await this.api.state(session.stored);
    if (state.revealed) await this.#close(session, state, null);
  }

  /** @param {Session} session @param {any} state a Session of the API @param {StoredSession['pending']} pending */
  async #close(session, state, pending) {
    const closer = state?.close?.closed_by;
    expectReply(isHex(state?.server_seed, 32) && ['player', 'operator', 'limit'].includes(closer));
    const { stored } = session;
    const bet = session.unansweredBet;
    // The reveal has finished any round in play. That round is fetched first, so that a failure leaves all of this to be repeated.
    const finishedByReveal = session.openRound || (session.isOpen && bet && state.rounds > stored.rounds.length);
    if (finishedByReveal && !stored.behind) {
      const round = await this.api.round(stored, stored.rounds.length).catch((error) => {
        // A ledger that was pruned or restored no longer has it, and then it costs nothing.
        if (asProblem(error).code === 'pruned' || state.rounds <= stored.rounds.length) return null;
        throw error;
      });
      if (round) this.#admit(session, round, () => session.accept(round, true));
    } else if (bet && !stored.behind) {
      stored.unplayed = bet;
    }
    this.#update(session, { serverSeed: state.server_seed, closer, pending });
  }

  /** @param {Session} session @param {Partial<StoredSession>} changes */
  #update({ stored }, changes) {
    this.store.save(Object.assign(stored, changes));
  }
}
