// The live feed and the top 20 of practice rounds.

import { isEntry, replayEntry } from '../practice/wins.js';
import { asProblem } from '../replay/problem.js';
import { byId, fill, html } from './dom.js';
import { withCommas, language, onLanguage, say, times } from './language.js';

/** @typedef {import('../practice/wins.js').Entry} Entry */

const LIST_LENGTH = 20;
/** However busy the server, the lists change no more often than this. */
const REDRAW_MS = 400;
const RECONNECT_MS = 5000;
const FEED_KEY = 'gemfall/1/feed';

/** The service sends only new rounds, so the tab keeps those that it has heard. @returns {Entry[]} */
function feedBeforeReload() {
  try {
    return JSON.parse(sessionStorage.getItem(FEED_KEY) ?? '[]').filter(isEntry);
  } catch {
    return [];
  }
}

/** @param {Entry[]} entries */
function keepFeed(entries) {
  try {
    sessionStorage.setItem(FEED_KEY, JSON.stringify(entries));
  } catch {
    // The feed then starts empty after a reload.
  }
}

export class WinsPanel {
  /** @type {{ feed: Entry[], top: Entry[] }} */
  #lists = { feed: feedBeforeReload(), top: [] };
  /** @type {EventSource | null} */
  #stream = null;
  /** @type {import('../replay/problem.js').Problem | null} */
  #problem = null;
  #topIsStale = true;
  #updating = false;

  /** @param {import('../practice/api.js').Api} api @param {import('./viewer.js').Viewer} viewer @param {() => void} clearStage */
  constructor(api, viewer, clearStage) {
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
    if (entry.pay > (this.#lists.top[LIST_LENGTH - 1]?.pay ?? 0)) this.#topIsStale = true;
    this.#updateSoon();
  }

  #updateSoon() {
    if (this.#updating) return;
    this.#updating = true;
    setTimeout(async () => {
      if (this.#topIsStale) await this.#fetchTop();
      this.#updating = false;
      keepFeed(this.#lists.feed);
      this.#draw();
      if (this.#topIsStale) this.#updateSoon();
    }, REDRAW_MS);
  }

  async #fetchTop() {
    this.#topIsStale = false;
    try {
      this.#lists.top = (await this.api.topWins()).filter(isEntry).slice(0, LIST_LENGTH);
      this.#problem = null;
    } catch (error) {
      this.#problem = asProblem(error);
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
      this.#problem = null;
    } catch (error) {
      this.#problem = asProblem(error);
    }
    this.#draw();
  }

  /** @param {Entry} entry */
  #row(entry) {
    const amounts = { win: withCommas(entry.win), bonus: withCommas(entry.bonus_win) };
    const button = html('button', { type: 'button', class: entry.win + entry.bonus_win > 0 ? 'won' : '' },
      html('bdi', {}, entry.name), html('b', {}, times(entry.pay)), html('span', {}, say(entry.bonus_win > 0 ? 'entryWinWithBonus' : 'entryWin', amounts)));
    button.addEventListener('click', () => void this.#open(entry));
    return html('li', {}, button);
  }

  #draw() {
    const live = this.#stream?.readyState === EventSource.OPEN;
    byId('feed-state').dataset.live = String(live);
    fill(byId('feed-state'), say(live ? 'feedLive' : 'feedOff'));
    fill(byId('wins-problem'), this.#problem?.explain(language()));
    for (const [id, entries] of Object.entries(this.#lists)) {
      const list = byId(id);
      // The feed holds still under a pointer or the focus, so that a row can be chosen.
      const held = list.matches(':focus-within') || (list.matches(':hover') && matchMedia('(hover: hover)').matches);
      if (id === 'feed' && held && list.querySelector('button')) continue;
      const focused = [...list.children].findIndex((row) => row.matches(':focus-within'));
      fill(list, ...entries.map((entry) => this.#row(entry)), entries.length === 0 && html('li', { class: 'hint' }, say('noRoundsYet')));
      list.children[focused]?.querySelector('button')?.focus({ preventScroll: true });
    }
  }
}
