// The list of rounds. It shows a page at a time, so its size does not grow with the log.

import { byId, field, fill, html, setUsable } from './dom.js';
import { readField, showFieldProblem, wholeNumber } from './fields.js';
import { givenName, language, onLanguage, say, withCommas } from './language.js';
import { gemIcon } from './gem-styles.js';

const PAGE_SIZE = 8;

export class RoundList {
  /** @type {import('../replay/timeline.js').Timeline | null} */
  #timeline = null;
  /** The indexes of the rounds that pass the filter. @type {number[]} */
  #listed = [];
  #page = 0;
  #current = -1;

  /** @param {(index: number) => void} onOpen */
  constructor(onOpen) {
    this.onOpen = onOpen;
    byId('round-filter').addEventListener('change', () => this.#filter());
    byId('earlier-rounds').addEventListener('click', () => this.#turnTo(this.#page - 1));
    byId('later-rounds').addEventListener('click', () => this.#turnTo(this.#page + 1));
    byId('go-to').addEventListener('submit', (event) => {
      event.preventDefault();
      this.#goToNonce();
    });
    onLanguage(() => this.#turnTo(this.#page));
  }

  /** @param {import('../replay/timeline.js').Timeline | null} timeline */
  load(timeline) {
    this.#timeline = timeline;
    this.#current = -1;
    byId('rounds').hidden = !timeline;
    this.#filter();
  }

  /** Lists every round again, as for a new log. */
  resetFilter() {
    field('round-filter').value = 'all';
    field('go-to-nonce').value = '';
    showFieldProblem('go-to-nonce', null);
  }

  /** Marks the round on the stage, and follows it unless the reader has turned to another page. @param {number} index */
  mark(index) {
    const following = this.#current < 0 || this.#pageOf(this.#current) === this.#page;
    this.#current = index;
    const page = this.#pageOf(index);
    if (following && page >= 0 && page !== this.#page) this.#turnTo(page);
    else this.#drawMark();
  }

  /** @param {number} index */
  #pageOf(index) {
    return Math.floor(this.#listed.indexOf(index) / PAGE_SIZE);
  }

  #goToNonce() {
    if (!this.#timeline?.count) return;
    const { count, log: { firstNonce } } = this.#timeline;
    const nonce = readField('go-to-nonce', wholeNumber(firstNonce, firstNonce + (count - 1)), true);
    if (typeof nonce !== 'number') return;
    this.#current = -1;
    this.onOpen(nonce - firstNonce);
  }

  #filter() {
    const summaries = this.#timeline?.summaries ?? [];
    const filter = field('round-filter').value;
    this.#listed = [...summaries.keys()].filter((i) => filter === 'all' || (filter === 'bonuses' ? summaries[i].bonus || summaries[i].freeSpins > 0 : summaries[i].win > 0));
    if (filter === 'biggest') this.#listed.sort((a, b) => summaries[b].win - summaries[a].win);
    this.#turnTo(filter === 'all' ? this.#pageOf(this.#current) : 0);
  }

  /** @param {number} page */
  #turnTo(page) {
    if (!this.#timeline) return;
    const { summaries, problem, rules } = this.#timeline;
    const total = this.#listed.length;
    this.#page = Math.max(Math.min(page, Math.ceil(total / PAGE_SIZE) - 1), 0);
    const from = this.#page * PAGE_SIZE;
    const rows = this.#listed.slice(from, from + PAGE_SIZE).map((index) => {
      const { nonce, level, cost, win, bonus, freeSpins } = summaries[index];
      const row = html('tr', { 'data-index': index },
        html('td', {}, html('button', { type: 'button', 'aria-label': say('roundN', { nonce }) }, String(nonce))),
        html('td', {}, html('bdi', {}, givenName(rules.levels[level - 1]) ?? String(level))),
        html('td', {}, withCommas(cost)),
        html('td', { class: win > 0 ? 'won' : 'none' },
          bonus && html('span', { role: 'img', 'aria-label': say('hunt') }, gemIcon({ symbol: '#ball', colour: 'orange' })),
          freeSpins > 0 && html('span', { role: 'img', 'aria-label': say('freeSpins', { count: freeSpins }) }, gemIcon({ symbol: '#gem-scatter', colour: 'gold' })),
          withCommas(win)));
      row.addEventListener('click', () => this.onOpen(index));
      return row;
    });
    fill(byId('round-rows'), ...rows);
    const range = { from: withCommas(from + 1), to: withCommas(from + rows.length), total: withCommas(total) };
    fill(byId('round-range'), total > 0 ? say('listRange', range) : say('listEmpty'));
    fill(byId('round-problem'), problem?.place && say('listStops', { nonce: problem.place.nonce, reason: problem.explain(language()) }));
    setUsable('earlier-rounds', from > 0);
    setUsable('later-rounds', from + PAGE_SIZE < total);
    this.#drawMark();
  }

  #drawMark() {
    for (const row of byId('round-rows').children) {
      row.setAttribute('aria-current', String(row.getAttribute('data-index') === String(this.#current)));
    }
  }
}
