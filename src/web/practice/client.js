// The order of play: commit, seed, rounds and their moves, reveal. A request is stored before it is sent, and until it is answered.

import { isHex } from '../replay/bytes.js';
import { levelAt } from '../replay/journey.js';
import { Problem, asProblem } from '../replay/problem.js';
import { expectReply } from './api.js';
import { checkOffer } from './offer.js';
import { Session } from './session.js';
import { randomHex } from './store.js';

export const STARTING_POINTS = 10_000;

export class PracticeClient {
  /** @type {WeakMap<import('./session.js').StoredSession, Session>} */
  #sessions = new WeakMap();

  /** @param {import('./api.js').Api} api @param {import('./store.js').SessionStore} store */
  constructor(api, store) {
    this.api = api;
    this.store = store;
  }

  /** Replays a record the first time that it is needed. @param {import('./session.js').StoredSession} stored @returns {Session | null} null if it is damaged */
  sessionOf(stored) {
    try {
      if (!this.#sessions.has(stored)) this.#sessions.set(stored, new Session(stored));
    } catch {
      this.store.warning = new Problem('keptDamaged');
    }
    return this.#sessions.get(stored) ?? null;
  }

  get current() {
    const stored = this.store.sessions.at(-1);
    return stored ? this.sessionOf(stored) : null;
  }

  /** @param {string} rulesHash */
  async begin(rulesHash) {
    const rules = await this.api.rules(rulesHash);
    const offer = await this.api.commit(rulesHash);
    this.#adopt(offer, { rules, publicKeys: await this.api.publicKeys(), promised: null, carried: null });
  }

  /** @param {unknown} offer @param {Omit<import('./offer.js').Expected, 'used'>} expected */
  #adopt(offer, expected) {
    const { sessions } = this.store;
    const terms = checkOffer(offer, { ...expected, used: sessions.map(({ commitment }) => commitment) });
    const { order = 0, points = STARTING_POINTS } = sessions.at(-1) ?? {};
    // Only now, with the commitment in hand: a server that knew the seed first could search for a bad one of its own.
    const clientSeed = randomHex(16);
    this.store.save({
      ...terms, order: order + 1, clientSeed, rounds: [], points,
      pending: null, serverSeed: null, closer: null, dispute: null, verdict: null, behind: 0,
    });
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

  /** @param {Session} session @param {'reveal' | 'rotate'} route */
  async end(session, route) {
    await this.#ask(session, { route });
  }

  /** @param {Session} session @param {NonNullable<import('./session.js').StoredSession['pending']>} request */
  async #ask(session, request) {
    if (session.stored.pending) throw new Problem('stillPending');
    this.#note(session, { pending: request });
    await this.resume(session);
  }

  /** Sends the unanswered request, unchanged. Without one, it finds out whether the session has been closed. @param {Session} session */
  async resume(session) {
    const { stored } = session;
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
    const body = { nonce: stored.rounds.length, stake: bet.stake, client_seed: stored.clientSeed, level: rules.bricks ? undefined : bet.level };
    let reply;
    try {
      reply = await this.api.post(stored, 'rounds', body);
    } catch (error) {
      const { code, status } = asProblem(error).values;
      if (code === 'round_limit') return this.#close(session, await this.api.post(stored, 'reveal'), null);
      if (code === 'revealed') return this.#close(session, await this.api.state(stored), null);
      // Only a 409 is final. Any other refusal, a 429 too, leaves open whether an earlier try was played.
      if (status === 409) this.#note(session, { pending: null });
      throw error;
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
      this.#note(session, { pending: null });
      throw error;
    }
    await this.#receive(session, reply);
  }

  /** @param {Session} session @param {any} reply a Played of the API */
  async #receive(session, reply) {
    const revealed = reply.revealed === true;
    if (!this.#admit(session, reply, () => (reply.open && !reply.rounds?.length ? session.acceptOpen(reply.open) : session.accept(reply.rounds?.[0], revealed)))) return;
    // A server that says it has revealed, and so may have moved for the player, is held to that.
    this.#note(session, { pending: revealed ? { route: 'reveal' } : null, verdict: null });
    if (revealed) await this.resume(session);
  }

  /** Stops play if a check fails. @param {Session} session @param {unknown} reply @param {() => void} accept */
  #admit(session, reply, accept) {
    try {
      accept();
      return true;
    } catch (error) {
      const { code, values, place } = asProblem(error);
      if (code === 'badReply') throw error;
      this.#note(session, { pending: null, dispute: { code, values, place, reply } });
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
      if (stored.dispute) return this.#note(session, { pending: null });
      const { progress, stakeSum } = session.journey;
      const carried = { commitment: stored.commitment, progress, stakeSum };
      this.#adopt(next, { rules, publicKeys: await this.api.publicKeys(), promised: stored.nextCommitment, carried });
    } catch (error) {
      if (!['noAnswer', 'serverBusy', 'tooFast', 'badReply'].includes(asProblem(error).code)) this.#note(session, { pending: null });
      throw error;
    }
    this.#note(session, { pending: null });
  }

  /** @param {Session} session */
  async #refresh(session) {
    const state = await this.api.state(session.stored);
    if (state.revealed) await this.#close(session, state, null);
  }

  /** @param {Session} session @param {any} state a Session of the API @param {import('./session.js').StoredSession['pending']} pending */
  async #close(session, state, pending) {
    const closer = state?.close?.closed_by;
    expectReply(isHex(state?.server_seed, 32) && ['player', 'operator', 'limit'].includes(closer));
    // The reveal has finished any open round. It is fetched first, so that a failure leaves all of this to be repeated.
    if (session.openRound && !session.stored.behind) {
      const round = await this.api.round(session.stored, session.stored.rounds.length);
      this.#admit(session, round, () => session.accept(round, true));
    }
    this.#note(session, { serverSeed: state.server_seed, closer, pending, verdict: null });
  }

  /** @param {Session} session @param {Partial<import('./session.js').StoredSession>} changes */
  #note({ stored }, changes) {
    this.store.save(Object.assign(stored, changes));
  }
}
