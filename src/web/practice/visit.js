// The order of play: commit, seed, rounds, reveal. A request is stored before it is sent, and until it is answered.

import { isHex } from '../replay/bytes.js';
import { levelAt } from '../replay/journey.js';
import { Problem, asProblem } from '../replay/problem.js';
import { expectReply } from './api.js';
import { checkOffer } from './offer.js';
import { Session } from './session.js';
import { randomHex } from './shelf.js';

export const STARTING_POINTS = 10_000;

export class Visit {
  /** @type {WeakMap<import('./session.js').Kept, Session>} */
  #sessions = new WeakMap();

  /** @param {import('./api.js').Api} api @param {import('./shelf.js').Shelf} shelf */
  constructor(api, shelf) {
    this.api = api;
    this.shelf = shelf;
  }

  /** Replays a record the first time that it is needed. @param {import('./session.js').Kept} kept @returns {Session | null} null if it is damaged */
  sessionOf(kept) {
    try {
      if (!this.#sessions.has(kept)) this.#sessions.set(kept, new Session(kept));
    } catch {
      this.shelf.warning = new Problem('keptDamaged');
    }
    return this.#sessions.get(kept) ?? null;
  }

  get current() {
    const kept = this.shelf.sessions.at(-1);
    return kept ? this.sessionOf(kept) : null;
  }

  /** @param {string} rulesHash */
  async begin(rulesHash) {
    const rules = await this.api.rules(rulesHash);
    const offer = await this.api.commit(rulesHash);
    this.#adopt(offer, { rules, publicKeys: await this.api.publicKeys(), promised: null, carried: null });
  }

  /** @param {unknown} offer @param {Omit<import('./offer.js').Expected, 'used'>} expected */
  #adopt(offer, expected) {
    const { sessions } = this.shelf;
    const terms = checkOffer(offer, { ...expected, used: sessions.map(({ commitment }) => commitment) });
    const { order = 0, points = STARTING_POINTS } = sessions.at(-1) ?? {};
    // Only now, with the commitment in hand: a server that knew the seed first could search for a bad one of its own.
    const clientSeed = randomHex(16);
    this.shelf.save({
      ...terms, order: order + 1, clientSeed, rounds: [], points,
      pending: null, serverSeed: null, closer: null, dispute: null, verdict: null, behind: 0,
    });
  }

  /** @param {Session} session @param {number} stake @param {number} chosenLevel counts only in a game without bricks */
  async play(session, stake, chosenLevel) {
    const level = levelAt(session.rules, session.journey.progress) ?? chosenLevel;
    await this.#ask(session, { route: 'rounds', stake, level });
  }

  /** @param {Session} session @param {'reveal' | 'rotate'} route */
  async end(session, route) {
    await this.#ask(session, { route });
  }

  /** @param {Session} session @param {NonNullable<import('./session.js').Kept['pending']>} request */
  async #ask(session, request) {
    if (session.kept.pending) throw new Problem('stillPending');
    this.#note(session, { pending: request });
    await this.resume(session);
  }

  /** Sends the unanswered request, unchanged. Without one, it finds out whether the session has been closed. @param {Session} session */
  async resume(session) {
    const { kept } = session;
    if (kept.behind && session.isOpen) kept.pending = { route: 'reveal' };
    if (kept.pending?.route === 'rounds') await this.#sendBet(session, kept.pending);
    else if (kept.pending?.route === 'rotate') await this.#sendRotation(session);
    else if (kept.pending) this.#close(session, await this.api.post(kept, 'reveal'), null);
    else if (session.isOpen) await this.#refresh(session);
  }

  /** @param {Session} session @param {import('./session.js').Bet} bet */
  async #sendBet(session, bet) {
    const { kept, rules } = session;
    const body = { nonce: kept.rounds.length, stake: bet.stake, client_seed: kept.clientSeed, level: rules.bricks ? undefined : bet.level };
    let reply;
    try {
      reply = await this.api.post(kept, 'rounds', body);
    } catch (error) {
      const { code, status } = asProblem(error).values;
      if (code === 'round_limit') return this.#close(session, await this.api.post(kept, 'reveal'), null);
      if (code === 'revealed') return this.#close(session, await this.api.state(kept), null);
      // Only a 409 is final. Any other refusal, a 429 too, leaves open whether an earlier try was played.
      if (status === 409) this.#note(session, { pending: null });
      throw error;
    }
    try {
      session.accept(bet, reply.rounds?.[0]);
    } catch (error) {
      const { code, values, place } = asProblem(error);
      if (code === 'badReply') throw error;
      return this.#note(session, { pending: null, dispute: { code, values, place, reply } });
    }
    this.#note(session, { pending: null, verdict: null });
    if (reply.revealed) await this.#refresh(session);
  }

  /** @param {Session} session */
  async #sendRotation(session) {
    const { kept, rules, journey: { progress, stakeSum } } = session;
    try {
      const { revealed, next } = await this.api.post(kept, 'rotate');
      // The request stays pending until the next session is stored, so a reload in between repeats it.
      this.#close(session, revealed, kept.pending);
      const carried = { commitment: kept.commitment, progress, stakeSum };
      this.#adopt(next, { rules, publicKeys: await this.api.publicKeys(), promised: kept.nextCommitment, carried });
    } catch (error) {
      if (!['noAnswer', 'serverBusy', 'tooFast', 'badReply'].includes(asProblem(error).code)) this.#note(session, { pending: null });
      throw error;
    }
    this.#note(session, { pending: null });
  }

  /** @param {Session} session */
  async #refresh(session) {
    const state = await this.api.state(session.kept);
    if (state.revealed) this.#close(session, state, null);
  }

  /** @param {Session} session @param {any} state a Session of the API @param {import('./session.js').Kept['pending']} pending */
  #close(session, state, pending) {
    const closer = state?.close?.closed_by;
    expectReply(isHex(state?.server_seed, 32) && ['player', 'operator', 'limit'].includes(closer));
    this.#note(session, { serverSeed: state.server_seed, closer, pending, verdict: null });
  }

  /** @param {Session} session @param {Partial<import('./session.js').Kept>} changes */
  #note({ kept }, changes) {
    this.shelf.save(Object.assign(kept, changes));
  }
}
