// Play for points: runs what the player asks for, one thing at a time, and keeps the stage and the verdict in step.

import { Api } from '../practice/api.js';
import { disputeReport, verifyingSession } from '../practice/session-report.js';
import { SessionStore } from '../practice/store.js';
import { STARTING_POINTS, PracticeClient } from '../practice/client.js';
import { isPlainText } from '../replay/bytes.js';
import { asProblem } from '../replay/problem.js';
import { Seeds } from '../verify/seeds.js';
import { drawWaitingBoard, nextLevel, readBet, resetBet } from './bet-form.js';
import { byId, field, fill, html } from './dom.js';
import { download, saveCopies, saveReceipts } from './downloads.js';
import { showFieldProblem } from './fields.js';
import { findingsOf } from './findings.js';
import { applyLanguage, onLanguage, say } from './language.js';
import { MoveBar } from './move-bar.js';
import { drawCard, drawHistory } from './session-card.js';
import { inSlices } from './slices.js';
import { WinsPanel } from './wins-panel.js';

/** @typedef {import('../practice/session.js').Session} Session */
/** @typedef {{ viewer: import('./viewer.js').Viewer, verdict: import('./verdict.js').VerdictPanel, clearStage: () => void }} Page */

class PracticePanel {
  /** The session on the card. @type {Session | null} */
  #session = null;
  /** @type {import('../replay/problem.js').Problem | null} */
  #problem = null;
  /** @type {(() => unknown) | null} */
  #lastAction = null;
  /** So that the log saved is the log judged. @type {WeakMap<Session, Uint8Array>} */
  #finalLogs = new WeakMap();
  #busy = false;
  #unseenWin = 0;

  /** @param {PracticeClient} client @param {Page} page */
  constructor(client, page) {
    this.client = client;
    this.page = page;
    /** @type {Record<string, (session: Session) => unknown>} */
    const actions = {
      'reveal': (session) => this.#advance(session, () => client.end(session, 'reveal')),
      'rotate': (session) => this.#advance(session, () => client.end(session, 'rotate')),
      'check': (session) => this.#advance(session, () => client.resume(session), true),
      'save-log': async (session) => download(session, 'gfr', this.#finalLogs.get(session) ?? (await client.api.log(session.stored))),
      'back-to-session': () => {
        this.#showCurrent();
        page.viewer.bringIntoView();
      },
      'refill': ({ stored }) => this.#refill(stored),
      'remove-session': (session) => this.#remove(session),
    };
    for (const [id, action] of Object.entries(actions)) byId(id).addEventListener('click', () => this.#runOnSession(action));
    // These need neither the server nor storage, so they work whatever else is going on.
    byId('save-receipts').addEventListener('click', () => this.#session && saveReceipts(this.#session));
    byId('save-copies').addEventListener('click', () => this.#session && saveCopies(this.#session));
    byId('retry').addEventListener('click', () => this.#retry());
    byId('bet').addEventListener('submit', (event) => {
      event.preventDefault();
      this.#runOnSession((session) => this.#bet(session));
    });
    byId('new-session').addEventListener('submit', (event) => {
      event.preventDefault();
      void this.run(() => this.#begin());
    });
    byId('bet').addEventListener('input', () => {
      showFieldProblem('bet-stake', null);
      this.#draw();
    });
    byId('own-seed').addEventListener('input', () => this.#runOnSession((session) => this.#editSeed(session)));
    this.moveBar = new MoveBar(page.viewer.playback, {
      onMove: (swap) => this.#runOnSession((session) => this.#move(session, swap)),
      onRetry: () => this.#retry(),
    });
    page.viewer.onScene = () => this.moveBar.draw();
    page.viewer.onStop = () => {
      this.#unseenWin = 0;
      byId('rounds').classList.remove('suspense');
      this.#draw();
    };
    onLanguage(() => this.#draw());
  }

  /** @param {import('../practice/api.js').Game[] | null} games null if they are still to be fetched */
  async open(games) {
    if (!this.#session) this.#show(this.client.current);
    const offered = games ?? (await this.client.api.practiceGames()) ?? [];
    fill(byId('game'), ...offered.map(({ name, rules_hash }) => html('option', { value: rules_hash }, name)));
    const session = this.#session;
    if (!session) return;
    if (offered.some((game) => game.rules_hash === session.rules.hash)) field('game').value = session.rules.hash;
    await this.#advance(session, () => this.client.resume(session));
  }

  /** @param {() => unknown} action */
  async run(action) {
    if (this.#busy) return;
    const focused = document.activeElement;
    [this.#problem, this.#lastAction] = [null, action];
    try {
      this.client.store.checkCurrent();
      const work = action();
      if (work instanceof Promise) {
        this.#busy = true;
        this.#draw();
        await work;
      }
    } catch (error) {
      this.#problem = asProblem(error);
      if (this.#problem.code === 'otherTab') {
        this.client.store.load();
        this.#showCurrent();
      }
    } finally {
      this.#busy = false;
      this.#draw();
    }
    // The control that was used may be gone, and the keyboard needs somewhere to go on from.
    const stranded = (focused?.closest('[hidden]') || !focused?.isConnected) && [focused, document.body].includes(document.activeElement ?? document.body);
    // The picker takes the focus itself, once a move has played out.
    if (stranded && byId('moves').hidden) byId(byId('bet').hidden ? 'practice' : 'bet-play').focus({ preventScroll: true });
  }

  /** @param {(session: Session) => unknown} action */
  #runOnSession(action) {
    const session = this.#session;
    if (session) void this.run(() => action(session));
  }

  #retry() {
    if (this.#session?.stored.pending) this.#runOnSession((session) => this.#advance(session, () => this.client.resume(session)));
    else if (this.#lastAction) void this.run(this.#lastAction);
  }

  async #begin() {
    if (!field('game').value) await this.open(null);
    if (!field('game').value) return;
    await this.client.begin(field('game').value);
    this.#showCurrent();
    this.page.viewer.bringIntoView();
  }

  /** @param {Session} session */
  #editSeed({ stored, seedIsFree }) {
    const { value } = field('own-seed');
    showFieldProblem('own-seed', null);
    if (seedIsFree && isPlainText(value, 256)) this.client.store.save(Object.assign(stored, { clientSeed: value }));
  }

  /** @param {import('../practice/session.js').StoredSession} stored */
  #refill(stored) {
    this.client.store.save(Object.assign(stored, { points: Math.max(stored.points, STARTING_POINTS) }));
    showFieldProblem('bet-stake', null);
  }

  /** @param {Session} session */
  #remove({ stored }) {
    if (!confirm(say('confirmRemove'))) return;
    this.client.store.remove(stored);
    this.#showCurrent();
  }

  /** @param {Session} session */
  #bet(session) {
    if (session.stored.pending || session.openRound || !session.isOpen) return this.#advance(session, () => this.client.resume(session));
    const bet = readBet(session);
    if (!bet) return null;
    session.stored.clientSeed = bet.clientSeed;
    // Trying again must never place a second bet.
    this.#lastAction = () => this.#advance(session, () => this.client.resume(session));
    this.page.verdict.clear();
    return this.#advance(session, () => this.client.play(session, bet.stake, nextLevel(session)));
  }

  /** @param {Session} session @param {import('../replay/score.js').Swap} swap */
  #move(session, swap) {
    // Trying again must never make a second move.
    this.#lastAction = () => this.#advance(session, () => this.client.resume(session));
    this.page.verdict.clear();
    return this.#advance(session, () => this.client.move(session, swap));
  }

  /**
   * Sends a request, and shows what came of it, even if a later part of it failed.
   * @param {Session} session @param {() => Promise<void>} request @param {boolean} [judgeAnyway]
   */
  async #advance(session, request, judgeAnyway = false) {
    const [count, open, current] = [session.timeline.count, session.openRound, this.client.current];
    let failure = null;
    try {
      await request();
    } catch (error) {
      failure = asProblem(error);
      if (failure.code === 'otherTab') throw failure;
    }
    const played = session.timeline.count > count || Boolean(session.openRound && session.openRound !== open);
    if (this.client.current !== current) {
      this.#showCurrent();
      // The rotation is done, so trying again can only mean fetching the old log.
      this.#lastAction = () => this.#judge(session);
    } else if (played) {
      this.#playLastRound(session, open?.replayed.played.steps.length);
    } else if (open && !session.openRound) {
      this.#show(session);
    }
    if (!session.isOpen || (judgeAnyway && !failure)) await this.#judge(session).catch((error) => (failure ??= asProblem(error)));
    // On a phone the verdict is off screen, but a new round or session has the better claim to it.
    const nothingNew = this.client.current === current && !played;
    if (nothingNew && !failure) document.querySelector('[data-verdict] .banner')?.scrollIntoView({ block: 'nearest' });
    if (failure) throw failure;
  }

  /** @param {Session} session @param {number} [stepsSeen] if the round was open before */
  #playLastRound(session, stepsSeen) {
    const { viewer } = this.page;
    const { timeline } = session;
    if (viewer.source !== session) this.#show(session);
    viewer.list.load(timeline);
    if (stepsSeen === undefined) viewer.playback.playFrom(session.count - 1);
    else viewer.playback.playMove(session.count - 1, stepsSeen + 1);
    if (session.openRound) return;
    this.#unseenWin = timeline.summaries[timeline.count - 1].win;
    byId('rounds').classList.add('suspense');
  }

  /** @param {Session} session @param {AbortSignal} signal */
  async #reportOnLog(session, signal) {
    const { verdict } = this.page;
    try {
      const bytes = await this.client.api.log(session.stored);
      if (session.stored.serverSeed) this.#finalLogs.set(session, bytes);
      return await inSlices(verifyingSession(session, bytes), signal, (share) => verdict.progress(share));
    } catch (error) {
      if (!signal.aborted) verdict.clear();
      throw error;
    }
  }

  /** @param {Session} session */
  async #judge(session) {
    const { viewer, verdict } = this.page;
    const { stored } = session;
    // The verdict must not stand beside some other log's replay.
    if (viewer.source !== this.#session) this.#show(this.#session);
    if (viewer.source === session && stored.serverSeed) viewer.setSeeds(new Seeds(stored.serverSeed, stored.clientSeed));
    const signal = verdict.begin();
    const report = stored.dispute ? disputeReport(stored.dispute) : await this.#reportOnLog(session, signal);
    if (!report) return;
    verdict.show(() => ({ ...findingsOf(report), subject: say('sessionN', { serial: stored.seal.serial }) }), (place) => {
      if (viewer.source !== session) this.#stage(session);
      viewer.showPlace(place.nonce, place);
    });
    this.client.store.save(Object.assign(stored, { verdict: report.verdict }));
  }

  #showCurrent() {
    this.#show(this.client.current);
  }

  /** @param {Session | null} session */
  #show(session) {
    this.page.clearStage();
    this.#stage(session);
  }

  /** @param {Session | null} session */
  #stage(session) {
    const { viewer } = this.page;
    if (session && session !== this.#session) resetBet(session);
    this.#session = session;
    if (!session) return;
    const { timeline, stored: { serverSeed, clientSeed, commitment } } = session;
    viewer.load({ source: session, seeds: serverSeed ? new Seeds(serverSeed, clientSeed) : null, commitment });
    if (session.count === 0) return;
    viewer.list.load(timeline);
    viewer.playback.open(session.count - 1, Infinity);
  }

  /** @param {import('../practice/session.js').StoredSession} stored */
  #choose(stored) {
    void this.run(async () => {
      const session = this.client.sessionOf(stored);
      if (!session) return;
      this.#show(session);
      if (!session.isOpen) await this.#judge(session);
    });
  }

  #draw() {
    const [session, { store, current }, { viewer }] = [this.#session, this.client, this.page];
    const staged = Boolean(session) && viewer.source === session;
    drawCard({ session, latest: session === current, staged, busy: this.#busy, problem: this.#problem, store, unseenWin: this.#unseenWin });
    drawHistory(store.sessions, session?.stored, (stored) => this.#choose(stored));
    const round = (staged && session === current && session?.openRound) || null;
    this.moveBar.draw({ round, busy: this.#busy, pending: Boolean(session?.stored.pending) });
    if (session && staged && session.count === 0) {
      drawWaitingBoard(session);
      viewer.showPays(nextLevel(session));
    }
  }
}

/** Adds practice to the page, if the page came from a server that offers it. @param {Page} page */
export async function offerPractice(page) {
  if (!location.protocol.startsWith('http')) return;
  const api = new Api(location.href);
  const store = new SessionStore(() => localStorage);
  let games = null;
  try {
    games = await api.practiceGames();
    if (!games) return;
  } catch (error) {
    asProblem(error);
    // With the server down, a returning player can still save what the browser holds.
    if (store.sessions.length === 0) return;
  } finally {
    document.body.dataset.probed = '';
  }
  document.body.classList.add('practising');
  byId('practice').hidden = false;
  byId('tagline').dataset.text = 'taglinePractice';
  byId('practice-intro').prepend(byId('showcase'));
  // Moved rather than reordered by style, so that Tab follows the eye.
  byId('side').append(byId('rounds'));
  byId('wins').after(byId('source'));
  const panel = new PracticePanel(new PracticeClient(api, store), page);
  new WinsPanel(api, page.viewer, page.clearStage);
  applyLanguage();
  await panel.run(() => panel.open(games));
}
