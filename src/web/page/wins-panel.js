// The live feed and the top 20 of practice rounds.

import { isEntry, replayEntry } from '../practice/wins.js';
import { asProblem } from '../replay/problem.js';
import { byId, fill, fillRows, html } from './dom.js';
import { gameTitle, withCommas, language, onLanguage, say, times } from './language.js';

/** @typedef {import('../practice/wins.js').Entry} Entry */

const LIST_LENGTH = 20;
/** However busy the server, the lists change no more often than this. */
const REDRAW_MS = 400;
const RECONNECT_MS = 5000;
const FEED_KEY = 'gemfall/1/feed';
/** Older rounds would not pass for the latest. */
const FEED_KEPT_MS = 3_600_000;
/** The sessions need the rest of the storage, and one round of a large game can take many kilobytes. */
const FEED_KEPT_CHARACTERS = 50_000;

/** The service sends only new rounds, so the browser keeps those that it has heard, for a reload or a new tab. @returns {Entry[]} */
function keptFeed() {
  try {
    const { heardAt, entries } = JSON.parse(localStorage.getItem(FEED_KEY) ?? '');
    return Date.now() - heardAt < FEED_KEPT_MS ? entries.filter(isEntry) : [];
  } catch {
    return [];
  }
}

/** @param {Entry[]} feed newest first */
function keepFeed(feed) {
  let characters = 0;
  const entries = feed.filter((entry) => (characters += JSON.stringify(entry).length) <= FEED_KEPT_CHARACTERS);
  try {
    localStorage.setItem(FEED_KEY, JSON.stringify({ heardAt: Date.now(), entries }));
  } catch {
    // The feed then starts empty after a reload.
  }
}

export class WinsPanel {
  /** @type {{ feed: Entry[], top: Entry[] }} */
  #lists = { feed: keptFeed(), top: [] };
  /** @type {EventSource | null} */
  #stream = null;
  /** Why the top 20 could not be fetched. @type {import('../replay/problem.js').Problem | null} */
  #topProblem = null;
  /** Why the chosen round could not be shown. @type {import('../replay/problem.js').Problem | null} */
  #entryProblem = null;
  #feedIsKept = true;
  #topIsStale = true;
  #updating = false;

  /**
   * @param {import('../practice/api.js').Api} api @param {import('./viewer.js').Viewer} viewer @param {() => void} clearStage
   * @param {() => boolean} isHeld whether the lists could give away a round that the player has yet to see
   */
  constructor(api, viewer, clearStage, isHeld) {
    this.isHeld = isHeld;
    this.api = api;
    this.viewer = viewer;
    this.clearStage = clearStage;
    byId('wins').hidden = false;
    document.addEventListener('visibilitychange', () => this.#listen());
    for (const event of ['pointerleave', 'focusout']) byId('feed').addEventListener(event, () => this.#updateSoon());
    onLanguage(() => this.#draw());
    this.#listen();
    this.#updateSoon();
  }

  /** A hidden tab lets go of its stream, since a browser allows one host only six connections. */
  #listen() {
    this.#stream?.close();
    if (document.hidden) return;
    const stream = (this.#stream = new EventSource(`${this.api.base}practice/feed`));
    for (const event of ['open', 'missed']) {
      stream.addEventListener(event, () => {
        this.#topIsStale = true;
        this.#updateSoon();
      });
    }
    stream.addEventListener('round', ({ data }) => this.#hear(data));
    stream.addEventListener('error', () => {
      // The browser reconnects after a lost connection, but not after a refusal.
      if (stream.readyState === EventSource.CLOSED) setTimeout(() => this.#stream === stream && this.#listen(), RECONNECT_MS);
      this.#updateSoon();
    });
  }

  /** @param {string} data */
  #hear(data) {
    let entry;
    try {
      entry = JSON.parse(data);
    } catch {
      return;
    }
    if (!isEntry(entry)) return;
    this.#lists.feed = [entry, ...this.#lists.feed].slice(0, LIST_LENGTH);
    this.#feedIsKept = false;
    if (entry.pay > (this.#lists.top[LIST_LENGTH - 1]?.pay ?? 0)) this.#topIsStale = true;
    this.#updateSoon();
  }

  #updateSoon() {
    if (this.#updating) return;
    this.#updating = true;
    setTimeout(async () => {
      if (this.#topIsStale) await this.#fetchTop();
      this.#updating = false;
      if (!this.#feedIsKept) keepFeed(this.#lists.feed);
      this.#feedIsKept = true;
      this.#draw();
      if (this.#topIsStale) this.#updateSoon();
    }, REDRAW_MS);
  }

  async #fetchTop() {
    this.#topIsStale = false;
    try {
      this.#lists.top = (await this.api.topWins()).filter(isEntry).slice(0, LIST_LENGTH);
      this.#topProblem = null;
    } catch (error) {
      this.#topProblem = asProblem(error);
    }
  }

  /** @param {Entry} entry */
  async #open(entry) {
    try {
      const rules = await this.api.rules(entry.rules_hash);
      const replayed = replayEntry(rules, entry);
      const note = () => say(entry.bonus_win > 0 ? 'loneRoundWithBonus' : 'loneRound', { bonus: withCommas(entry.bonus_win) });
      this.clearStage();
      this.viewer.load({ source: { rules, count: 1, at: () => replayed }, seedsOf: () => null, anchor: null, note });
      this.viewer.playback.playFrom(0);
      byId('stage').focus({ preventScroll: true });
      this.viewer.bringIntoView();
      this.#entryProblem = null;
    } catch (error) {
      this.#entryProblem = asProblem(error);
    }
    this.#draw();
  }

  /** @param {Entry} entry */
  #row(entry) {
    const amounts = { win: withCommas(entry.win), bonus: withCommas(entry.bonus_win) };
    const button = html('button', { type: 'button', class: entry.win + entry.bonus_win > 0 ? 'won' : '' },
      html('bdi', {}, gameTitle(entry.name)), html('b', {}, times(entry.pay)), html('span', {}, say(entry.bonus_win > 0 ? 'entryWinWithBonus' : 'entryWin', amounts)));
    return html('li', {}, button);
  }

  #draw() {
    const live = this.#stream?.readyState === EventSource.OPEN;
    byId('feed-state').dataset.live = String(live);
    fill(byId('feed-state'), say(live ? 'feedLive' : 'feedOff'));
    fill(byId('wins-problem'), (this.#entryProblem ?? this.#topProblem)?.explain(language()));
    if (this.isHeld()) return this.#updateSoon();
    for (const [id, entries] of Object.entries(this.#lists)) {
      const list = byId(id);
      // The feed holds still under a pointer or the focus, so that a row can be chosen.
      const held = list.matches(':focus-within') || (list.matches(':hover') && matchMedia('(hover: hover)').matches);
      if (id === 'feed' && held && list.querySelector('button')) continue;
      const rows = entries.length > 0 ? entries.map((entry) => this.#row(entry)) : [html('li', { class: 'hint' }, say('noRoundsYet'))];
      fillRows(list, rows, (index) => void this.#open(entries[index]));
    }
  }
}
