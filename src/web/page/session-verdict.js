// Checks a practice session against the operator's log of it and the public log, and shows the verdict.

import { isTemporary } from '../practice/api.js';
import { checkPublicLog } from '../practice/checkpoints.js';
import { copiesOf, disputeReport, refuseAddedRounds } from '../practice/session-report.js';
import { Problem, asProblem } from '../replay/problem.js';
import { checkLog } from './check-log.js';
import { findingsOf } from './findings.js';
import { language, say, withCommas } from './language.js';

/** @typedef {import('../practice/session.js').Session} Session */
/** @typedef {import('../practice/store.js').SessionStore} SessionStore */
/**
 * The latest results. They are stored apart from the session, so that checking it in one tab changes nothing for another.
 * @typedef {{ verdict?: import('../verify/verify.js').Verdict, publicLog?: import('../practice/checkpoints.js').PublicLogCheck }} Checks
 */

/** @param {{ commitment: string }} stored */
export const checksKey = ({ commitment }) => `checks/${commitment}`;

/** @param {SessionStore} store @param {{ commitment: string }} stored @returns {Checks} */
export const checksOf = (store, stored) => store.value(checksKey(stored)) ?? {};

/** @param {import('../practice/checkpoints.js').PublicLogCheck} [publicLog] */
export const publicLogFault = (publicLog) => publicLog?.fault && new Problem(publicLog.fault.code, publicLog.fault.values).explain(language());

export class SessionVerdict {
  /** So that the log saved is the log verified. @type {WeakMap<Session, Uint8Array>} */
  #finalLogs = new WeakMap();
  /** Those whose log the server has deleted. @type {WeakSet<Session>} */
  #pruned = new WeakSet();

  /** @param {import('../practice/client.js').PracticeClient} client @param {import('./verdict.js').VerdictPanel} panel */
  constructor({ api, store }, panel) {
    this.api = api;
    this.store = store;
    this.panel = panel;
  }

  /** @param {Session} session */
  async logOf(session) {
    const bytes = this.#finalLogs.get(session) ?? (await this.api.log(session.stored));
    if (session.stored.serverSeed) this.#finalLogs.set(session, bytes);
    return bytes;
  }

  /** A fault is kept for good, with its evidence. Without an answer, the last result stands. @param {Session} session */
  async checkPublicLog(session) {
    if (checksOf(this.store, session.stored).publicLog?.fault) return;
    try {
      this.#keep(session, { publicLog: await checkPublicLog(this.api, this.store, session) });
    } catch (error) {
      if (!isTemporary(asProblem(error))) throw error;
    }
  }

  /** @param {Session} session @param {Checks} results */
  #keep({ stored }, results) {
    this.store.setValue(checksKey(stored), { ...checksOf(this.store, stored), ...results });
  }

  /** @param {Session} session @param {AbortSignal} signal */
  async #report(session, signal) {
    const { stored } = session;
    if (stored.dispute) return disputeReport(stored.dispute);
    try {
      const log = await this.logOf(session).catch((error) => {
        if (asProblem(error).code !== 'pruned') throw error;
        this.#pruned.add(session);
        return session.ownLog;
      });
      await this.checkPublicLog(session);
      const copies = copiesOf(session, checksOf(this.store, stored).publicLog);
      const report = await checkLog(log, copies, stored.seal.publicKey, signal, (share) => this.panel.progress(share));
      return report && refuseAddedRounds(session, report);
    } catch (error) {
      if (!signal.aborted) this.panel.clear();
      throw error;
    }
  }

  /**
   * @param {Session} session
   * @param {{ onShowPlace: import('./verdict.js').PlaceListener, onShowRound: (round: import('../replay/replay.js').Replayed) => void }} listeners
   */
  async show(session, { onShowPlace, onShowRound }) {
    const report = await this.#report(session, this.panel.begin());
    if (!report) return;
    this.#keep(session, { verdict: report.verdict ?? undefined });
    const { forgoneRound, stored } = session;
    const { publicLog } = checksOf(this.store, stored);
    const findings = () => {
      const fault = publicLogFault(publicLog);
      /** @type {import('./findings.js').Findings['notes']} */
      const notes = fault ? [{ text: fault }] : [];
      if (this.#pruned.has(session)) notes.push({ text: say('checkedOwnRounds') });
      if (forgoneRound) {
        const { nonce, stake, win, bonus, level } = forgoneRound.played;
        const text = say('forgoneBet', { nonce, stake: withCommas(stake), win: withCommas(win + (bonus?.win ?? 0)) });
        notes.push({ text: session.rules.levels[level - 1].moves ? `${text} ${say('forgoneMoves')}` : text, onShow: () => onShowRound(forgoneRound) });
      }
      return { ...findingsOf(report), subject: say('sessionN', { serial: stored.seal.serial }), notes };
    };
    this.panel.show(findings, { owner: session, onShowPlace });
  }
}
