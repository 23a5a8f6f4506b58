// Keeps the stage, the list of rounds, the pay table and the working on the same round.

import { byId, fill, prefersReducedMotion } from './dom.js';
import { onLanguage } from './language.js';
import { PayTable } from './pay-table.js';
import { Playback } from './playback.js';
import { RoundList } from './round-list.js';
import { Working } from './working.js';

/** @typedef {import('../verify/seeds.js').Seeds} Seeds */
/**
 * @typedef {object} ViewerContent
 * @property {import('./playback.js').RoundSource} source
 * @property {Seeds | null} seeds for the working
 * @property {string | null} commitment
 * @property {() => string} [note] a caution to show above the board
 */

export class Viewer {
  /** @type {ViewerContent | null} */
  #content = null;
  /** @type {import('../replay/score.js').Round | null} */
  #round = null;
  #pays = new PayTable();
  #working = new Working((id) => this.playback.choose(id));

  /** Called when play stops, and when something else takes the stage. */
  onStop = () => {};
  /** Called whenever the stage is drawn. */
  onScene = () => {};

  /** @type {Playback} */
  playback = new Playback({
    onRound: (index, { played, open }) => {
      this.#round = open ? null : played;
      this.list.mark(index);
      this.#pays.follow(this.#content?.source.rules ?? null, played.level);
      this.#updateWorking();
    },
    onStop: () => this.onStop(),
    onScene: () => this.onScene(),
    onChoose: (id) => {
      if (!this.#round) return;
      this.playback.pause();
      this.#working.choose(id);
    },
  });

  list = new RoundList((index) => {
    this.playback.open(index);
    this.bringIntoView();
  });

  constructor() {
    onLanguage(() => this.#drawNote());
  }

  get source() {
    return this.#content?.source ?? null;
  }

  /** Shows no round until `player.open` is called. @param {ViewerContent | null} content */
  load(content) {
    const rules = content?.source.rules ?? null;
    [this.#content, this.#round] = [content, null];
    document.body.classList.add('started');
    byId('stage').hidden = !content;
    fill(byId('game-name'), rules?.name);
    this.playback.load(content?.source ?? null);
    this.list.load(null);
    this.#pays.follow(rules);
    this.#drawNote();
    this.#updateWorking();
  }

  /** @param {number} level */
  showPays(level) {
    this.#pays.follow(this.source?.rules ?? null, level);
  }

  #drawNote() {
    fill(byId('stage-note'), this.#content?.note?.());
  }

  /** @param {Seeds | null} seeds */
  setSeeds(seeds) {
    if (this.#content) this.#content.seeds = seeds;
    this.#updateWorking();
  }

  /** Shows where a check failed. @param {number} index @param {import('../replay/problem.js').Place} place */
  showPlace(index, { step, cell }) {
    this.playback.pause();
    // A round that is missing or unreadable cannot be shown, but the one before it can.
    this.playback.open(Math.min(index, (this.#content?.source.count ?? 0) - 1), step);
    // With a step, the cell is one of the board. Without, it is one of the big matrix (spec 7.3).
    const id = step !== null && cell !== null ? this.playback.gemIn(cell) : cell;
    if (typeof id === 'number') this.#working.choose(id);
    this.bringIntoView();
  }

  bringIntoView() {
    byId('stage').scrollIntoView({ block: 'nearest', behavior: prefersReducedMotion() ? 'instant' : 'smooth' });
  }

  #updateWorking() {
    const [content, round] = [this.#content, this.#round];
    this.#working.follow(content && round && { ...content, rules: content.source.rules, round });
  }
}
