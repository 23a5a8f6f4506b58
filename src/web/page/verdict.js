// The verdict panel. It has `data-verdict` only while a verdict stands for the inputs as they are.

import { byId, code, fill, html } from './dom.js';
import { onLanguage, say } from './language.js';

/** @typedef {import('./findings.js').Findings} Findings */
/** @typedef {import('../replay/problem.js').Place} Place */
/** @typedef {(place: Place, problem: import('../replay/problem.js').Problem) => void} PlaceListener */

const MARKS = { verified: '✓', consistent: '≈', unrevealed: '…', failed: '✕', later: '↑', unchecked: '?', checking: '…' };

/** @param {'proved' | 'unproved'} kind @param {string[]} [items] */
function list(kind, items) {
  return items?.length ? html('div', { class: kind }, html('h3', {}, say(kind)), html('ul', {}, ...items.map((item) => html('li', {}, item)))) : null;
}

/** @param {NonNullable<Findings['notes']>[number]} note */
function noteLine({ text, onShow }) {
  const button = onShow && html('button', { type: 'button' }, say('showPlace'));
  if (onShow) button?.addEventListener('click', onShow);
  return html('p', { class: 'note' }, html('span', {}, text), button);
}

export class VerdictPanel {
  /** A function, so that a change of language can word it again. @type {(() => Findings) | null} */
  #findings = null;
  /** @type {PlaceListener | undefined} */
  #onShowPlace;
  /** Who showed the verdict that stands, so that only a change of its own inputs withdraws it. @type {unknown} */
  owner = null;
  #run = new AbortController();
  #checking = false;
  #bar = /** @type {HTMLProgressElement} */ (byId('verify-progress'));

  constructor() {
    onLanguage(() => this.#draw());
  }

  /** Withdraws the verdict, and stops any check that is running. */
  clear() {
    this.show(null);
  }

  /** @returns {AbortSignal} aborts once the inputs change, or another check begins */
  begin() {
    this.clear();
    this.#run = new AbortController();
    this.#checking = true;
    this.#bar.value = 0;
    this.#draw();
    return this.#run.signal;
  }

  /** @param {number} share */
  progress(share) {
    this.#bar.value = share;
  }

  /** @param {(() => Findings) | null} findings @param {{ owner?: unknown, onShowPlace?: PlaceListener }} [options] */
  show(findings, { owner = null, onShowPlace } = {}) {
    this.owner = owner;
    this.#onShowPlace = onShowPlace;
    this.#run.abort();
    this.#checking = false;
    this.#findings = findings;
    this.#draw();
  }

  /** @param {import('../replay/problem.js').Problem | undefined} problem */
  #placeLine(problem) {
    const place = problem?.place;
    if (!place) return [];
    const { nonce, spin, step, cell } = place;
    const parts = [say('roundN', { nonce }), spin && say('spinN', { spin }), step !== null && say('stepN', { step }), cell !== null && say('cellN', { cell })];
    const button = html('button', { type: 'button', id: 'show-place' }, say('showPlace'));
    button.addEventListener('click', () => this.#onShowPlace?.(place, problem));
    return [html('b', { id: 'place' }, say('failedAt', { place: parts.filter(Boolean).join(' · ') })), button];
  }

  #draw() {
    const findings = this.#findings?.();
    const panel = byId('verdict');
    const state = findings ? (findings.verdict ?? 'later') : this.#checking ? 'checking' : 'unchecked';
    panel.dataset.state = state;
    if (findings?.verdict) panel.dataset.verdict = findings.verdict;
    else delete panel.dataset.verdict;
    panel.setAttribute('aria-busy', String(this.#checking));
    this.#bar.hidden = !this.#checking;

    fill(byId('verdict-mark'), MARKS[state]);
    for (const id of ['verdict-word', 'verdict-badge']) fill(byId(id), say(state));
    fill(byId('verdict-subject'), findings?.subject);
    fill(byId('verdict-reason'), findings?.reason ?? say(this.#checking ? 'reason_checking' : 'reason_unchecked'));
    const facts = findings?.facts?.flatMap(([label, value]) => [html('dt', {}, label), html('dd', {}, code(value))]);
    fill(byId('place-line'), ...this.#placeLine(findings?.problem));
    fill(byId('findings'),
      ...(findings?.notes ?? []).map(noteLine),
      list('proved', findings?.proved),
      list('unproved', findings?.unproved),
      facts && html('details', {}, html('summary', {}, say('facts')), html('dl', { class: 'facts' }, ...facts)));
  }
}
