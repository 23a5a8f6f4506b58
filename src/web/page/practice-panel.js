// Play for points: runs what the player asks for, one thing at a time, and keeps the stage and the verdict in step.

import { Session } from '../practice/session.js';
import { isPlainText } from '../replay/bytes.js';
import { Problem, asProblem } from '../replay/problem.js';
import { drawTerms, drawWaitingBoard, ignoreRepeats, nextLevel, readBet, resetBet } from './bet-form.js';
import { byId, field, scrollIntoView } from './dom.js';
import { download, fileName, saveCopies } from './downloads.js';
import { showFieldProblem } from './fields.js';
import { GamePicker } from './game-picker.js';
import { onLanguage, say } from './language.js';
import { MoveBar } from './move-bar.js';
import { rememberField } from './preferences.js';
import { drawCard, drawHistory } from './session-card.js';
import { SessionVerdict, checksKey, checksOf } from './session-verdict.js';

/** @typedef {{ viewer: import('./viewer.js').Viewer, verdict: import('./verdict.js').VerdictPanel, clearStage: () => void }} Page */

/** After this long without an answer, the page says that it is waiting. */
export const SLOW_MS = 1500;

/**
 * Lets one tab at a time change the sessions. A page from plain HTTP has no locks, and relies on the store's own check.
 * @param {() => Promise<void>} work @param {boolean} [wait] for another tab, instead of giving way to it
 */
function inOneTab(work, wait = false) {
  return navigator.locks?.request('gemfall', { ifAvailable: !wait }, (lock) => (lock ? work() : Promise.reject(new Problem('otherTab')))) ?? work();
}

export class PracticePanel {
  /** The session on the card. @type {Session | null} */
  #session = null;
  /** The session that was in play when the page last looked. @type {Session | null} */
  #current = null;
  /** @type {Problem | null} */
  #problem = null;
  /** @type {(() => unknown) | null} */
  #lastAction = null;
  #busy = false;
  #slow = false;
  /** Whether the last action began on the card. Its message is shown where it began. */
  #fromCard = false;

  /** @param {import('../practice/client.js').PracticeClient} client @param {Page} page */
  constructor(client, page) {
    this.client = client;
    this.page = page;
    this.games = new GamePicker(client);
    this.sessionVerdict = new SessionVerdict(client, page.verdict);
    /** @type {Record<string, (session: Session) => unknown>} */
    const actions = {
      'reveal': (session) => this.#mayLeaveRound() && this.#advance(session, () => client.end(session, 'reveal')),
      'check': (session) => this.#advance(session, () => client.resume(session), true),
      'go-on': ({ rules }) => this.#start(this.games.find(rules.hash) ?? this.games.chosen, true),
      'save-log': () => this.#saveLog(),
      'back-to-session': () => {
        this.#show(client.current);
        page.viewer.bringIntoView();
      },
      'refill': () => {
        client.points.refill();
        showFieldProblem('bet-stake', null);
      },
      'remove-session': (session) => this.#remove(session),
    };
    for (const [id, action] of Object.entries(actions)) byId(id).addEventListener('click', () => this.#runOnSession(action));
    for (const id of ['stage', 'practice']) byId(id).addEventListener('click', () => (this.#fromCard = this.#busy ? this.#fromCard : id === 'practice'), true);
    // This needs neither the server nor storage, so it works whatever else is going on.
    byId('save-copies').addEventListener('click', () => {
      const session = this.#sessionToSave;
      if (session) saveCopies(session, checksOf(client.store, session.stored).publicLog);
    });
    byId('retry').addEventListener('click', () => this.#retry());
    byId('change-game').addEventListener('click', () => {
      scrollIntoView('new-session');
      byId('game').focus({ preventScroll: true });
    });
    this.#listenToForms();
    this.moveBar = new MoveBar(page.viewer.playback, {
      onMove: (swap) => {
        this.#fromCard = false;
        this.#runOnSession((session) => this.#send(session, () => client.move(session, swap)));
      },
      onRetry: () => this.#retry(),
    });
    page.viewer.onChange = () => this.#draw();
    addEventListener('storage', () => {
      if (this.#busy) return;
      this.#catchUp();
      this.#draw();
    });
    onLanguage(() => this.#draw());
    this.#show(client.current);
  }

  #listenToForms() {
    for (const id of ['bet-stake', 'blind']) rememberField(id);
    for (const id of ['play-bar', 'new-session']) ignoreRepeats(byId(id));
    byId('bet').addEventListener('submit', (event) => {
      event.preventDefault();
      if (!this.isHidingWin) this.#runOnSession((session) => this.#bet(session));
    });
    byId('bet-level').addEventListener('input', () => this.#session && this.page.viewer.showPays(nextLevel(this.#session)));
    byId('bet').addEventListener('input', () => {
      showFieldProblem('bet-stake', null);
      this.#draw();
    });
    byId('new-session').addEventListener('submit', (event) => {
      event.preventDefault();
      const keepBricks = event.submitter?.id !== 'begin-afresh';
      if (this.#busy || !(keepBricks || confirm(say('confirmGiveUp'))) || !this.#mayLeaveRound()) return;
      void this.run(() => this.#start(this.games.chosen, keepBricks));
    });
    byId('new-session').addEventListener('input', () => this.#draw());
    byId('own-seed').addEventListener('input', () => this.#runOnSession((session) => this.#editSeed(session)));
  }

  /** @param {import('../practice/api.js').Game[] | null} games null if they are still to be fetched */
  async open(games) {
    await this.games.refresh(games);
    // Waits for a tab that is in the middle of a request, or for this tab's own page before a reload.
    await inOneTab(async () => void this.#catchUp(), true);
    const session = this.#session;
    if (session) await this.#advance(session, () => this.client.resume(session));
  }

  /** Whether a round has been asked for, and the player has yet to see its end. */
  get isHidingWin() {
    return this.#busy || this.page.viewer.playback.isConcealing;
  }

  /** The server finishes an open round when its session ends, which the player must agree to. */
  #mayLeaveRound() {
    return !this.client.current?.openRound || confirm(say('confirmLeaveRound'));
  }

  /** Takes in what other tabs have done. @returns {boolean} whether that has changed the session on the card */
  #catchUp() {
    const { client } = this;
    const shown = this.#session;
    client.store.sync();
    const followed = shown === this.#current ? null : client.sessions.find(({ stored }) => stored.commitment === shown?.stored.commitment);
    const session = followed ?? client.current;
    this.#current = client.current;
    if (session === shown) return false;
    // A log or another player's round stays on the stage.
    if (this.page.viewer.source === shown) this.#show(session);
    else this.#select(session);
    return true;
  }

  /** @param {() => unknown} action */
  async run(action) {
    if (this.#busy) return;
    const focused = document.activeElement;
    [this.#problem, this.#lastAction] = [null, action];
    const timer = setTimeout(() => {
      this.#slow = true;
      this.#draw();
    }, SLOW_MS);
    try {
      // The player acted on what the page showed, which is now out of date.
      if (this.#catchUp()) throw new Problem('otherTab');
      const work = action();
      if (work instanceof Promise) {
        this.#busy = true;
        this.#draw();
        await work;
      }
    } catch (error) {
      this.#problem = asProblem(error);
    } finally {
      clearTimeout(timer);
      [this.#busy, this.#slow] = [false, false];
      this.#catchUp();
      this.#draw();
    }
    this.#restoreFocus(focused);
  }

  /** The control that was used may be gone, and the keyboard needs somewhere to go on from. @param {Element | null} focused */
  #restoreFocus(focused) {
    const lost = (focused?.closest('[hidden]') || !focused?.isConnected) && [focused, document.body].includes(document.activeElement ?? document.body);
    if (!lost) return;
    // After a move it must not be the bet, or one more Enter would place it.
    const onBoard = focused?.closest('#moves') || !byId('moves').hidden;
    byId(onBoard ? 'board' : byId('bet').hidden ? 'practice' : 'bet-play').focus({ preventScroll: true });
    this.moveBar.draw();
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

  /** @param {import('../practice/api.js').Game | undefined} wanted @param {boolean} keepBricks */
  async #start(wanted, keepBricks) {
    // Asked first, so that no session is ended for a game that cannot follow it.
    await this.games.refresh();
    const game = wanted ? this.games.find(wanted.rules_hash) : this.games.chosen;
    if (!game) throw new Problem('gameWithdrawn');
    await this.#advance(this.client.current, () => this.client.start(game.rules_hash, { blind: field('blind').checked, keepBricks }));
  }

  /** @param {Session} session */
  #editSeed({ stored, seedIsFree }) {
    const { value } = field('own-seed');
    showFieldProblem('own-seed', null);
    if (seedIsFree && isPlainText(value, 256)) this.client.store.save(Object.assign(stored, { clientSeed: value }));
  }

  /** @param {Session} session */
  #remove(session) {
    const { client } = this;
    const holdsBricks = session.journey.progress > 0 && client.predecessor(session.rules.hash) === session;
    if (!confirm([say('confirmRemove'), holdsBricks ? say('confirmRemoveBricks') : ''].join(' ').trim())) return;
    client.remove(session);
    client.store.setValue(checksKey(session.stored), null);
    this.#show(client.current);
  }

  /** The session whose verdict stands, since those are the files that it speaks of. */
  get #sessionToSave() {
    const { owner } = this.page.verdict;
    return owner instanceof Session ? owner : this.#session;
  }

  async #saveLog() {
    const session = this.#sessionToSave;
    if (session) download(fileName(session, 'gfr'), await this.sessionVerdict.logOf(session));
  }

  /** @param {Session} session */
  #bet(session) {
    const { client } = this;
    if (session.stored.pending || session.openRound || !session.isOpen) return this.#advance(session, () => client.resume(session));
    const bet = readBet(session, client.points.balance, this.games.find(session.rules.hash));
    if (!bet) return null;
    session.stored.clientSeed = bet.clientSeed;
    return this.#send(session, () => client.play(session, bet.stake, nextLevel(session)));
  }

  /** Sends a bet or a move. @param {Session} session @param {() => Promise<void>} request */
  #send(session, request) {
    // Trying again must never place a second bet, or make a second move.
    this.#lastAction = () => this.#advance(session, () => this.client.resume(session));
    this.page.verdict.clear();
    return this.#advance(session, request);
  }

  /**
   * Sends a request, and shows what came of it, even if a later part of it failed.
   * @param {Session | null} session @param {() => Promise<void>} request @param {boolean} [verifyAnyway]
   */
  async #advance(session, request, verifyAnyway = false) {
    const [count, open, before] = [session?.timeline.count ?? 0, session?.openRound, this.client.current];
    let failure = null;
    try {
      await inOneTab(request);
    } catch (error) {
      failure = asProblem(error);
      if (failure.code === 'otherTab') throw failure;
      // The limits or the games may have changed since the page asked.
      if (failure.code.startsWith('betRefused')) await this.games.refresh().catch(asProblem);
    }
    const { current } = this.client;
    const played = session && (session.timeline.count > count || Boolean(session.openRound && session.openRound !== open));
    if (current !== before) {
      this.#show(current);
      this.#fromCard = false;
      // The new session has started, so trying again can only mean fetching the old log.
      this.#lastAction = () => session && this.#verify(session);
      this.#draw();
      byId('bet-play').focus({ preventScroll: true });
      this.page.viewer.bringIntoView();
    } else if (played) {
      this.#playLastRound(session, open?.replayed.played.steps.length);
    } else if (open && !session?.openRound) {
      this.#show(session);
    }
    if (current && current !== before) await this.sessionVerdict.checkPublicLog(current);
    if (session && !session.stored.lost && (!session.isOpen || (verifyAnyway && !failure))) await this.#verify(session).catch((error) => (failure ??= asProblem(error)));
    // On a phone the verdict is off screen. It is brought into view unless there is a new round or session to see.
    if (current === before && !played && !failure) document.querySelector('[data-verdict] .banner')?.scrollIntoView({ block: 'nearest' });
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
    if (session.openRound) byId('board').focus({ preventScroll: true });
    else viewer.playback.conceal();
  }

  /** @param {Session} session */
  async #verify(session) {
    const { viewer } = this.page;
    // The verdict must not stand beside some other log's replay.
    if (viewer.source !== this.#session) this.#show(this.#session);
    viewer.updateWorking();
    await this.sessionVerdict.show(session, {
      onShowPlace: (place, problem) => {
        if (viewer.source !== session) this.#stage(session);
        viewer.showPlace(place.nonce, problem);
      },
      onShowRound: (replayed) => {
        const source = { rules: session.rules, count: 1, at: () => replayed };
        viewer.load({ source, seedsOf: (nonce) => session.seedsOf(nonce), anchor: null, note: () => say('forgoneRound') });
        viewer.playback.playFrom(0);
        viewer.bringIntoView();
      },
    });
  }

  /** @param {Session | null} session */
  #show(session) {
    this.page.clearStage();
    this.#stage(session);
  }

  /** @param {Session | null} session */
  #select(session) {
    if (session && session !== this.#session) resetBet(session);
    [this.#session, this.#current] = [session, this.client.current];
  }

  /** @param {Session | null} session */
  #stage(session) {
    const { viewer } = this.page;
    this.#select(session);
    if (!session) return;
    viewer.load({ source: session, seedsOf: (nonce) => session.seedsOf(nonce), anchor: session.stored });
    if (session.count === 0) return;
    viewer.list.load(session.timeline);
    viewer.playback.openAtEnd(session.count - 1);
  }

  /** @param {Session} session */
  #choose(session) {
    void this.run(async () => {
      this.#show(session);
      if (!session.isOpen) await this.#verify(session);
    });
  }

  #draw() {
    const [session, { client }, { viewer }] = [this.#session, this, this.page];
    const [staged, latest] = [Boolean(session) && viewer.source === session, session === client.current];
    const unseenWin = staged && viewer.playback.isConcealing ? (session?.timeline.summaries.at(-1)?.win ?? 0) : null;
    const game = session ? this.games.find(session.rules.hash) : undefined;
    if (session) drawTerms(session, game);
    drawCard({
      client, games: this.games, session, latest, staged, busy: this.#busy, waiting: this.#slow && client.api.isWaiting, problem: this.#problem,
      fromCard: this.#fromCard, unseenWin, toSave: this.#sessionToSave,
    });
    drawHistory(client, session, (chosen) => this.#choose(chosen));
    this.moveBar.draw({ round: (staged && latest && session?.openRound) || null, busy: this.#busy, pending: Boolean(session?.stored.pending) });
    if (session && staged && session.count === 0) {
      drawWaitingBoard(session, game);
      viewer.showPays(nextLevel(session));
    }
  }
}
