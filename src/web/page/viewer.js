// Keeps the stage, the list of rounds, the pay table and the working on the same round.

import { byId, fill, prefersStillness } from './dom.js';
import { onLanguage } from './language.js';
import { PayTable } from './pay-table.js';
import { Player } from './player.js';
import { RoundList } from './round-list.js';
import { Working } from './working.js';

/** @typedef {import('../verify/seeds.js').Seeds} Seeds */
/**
 * @typedef {object} Showing
 * @property {import('./player.js').RoundSource} source
 * @property {Seeds | null} seeds for the working
 * @property {string | null} commitment
 * @property {() => string} [note] a caution to show above the board
 */

export class Viewer {
  /** @type {Showing | null} */
  #showing = null;
  /** @type {import('../replay/score.js').Round | null} */
  #round = null;
  #pays = new PayTable();
  #working = new Working((id) => this.player.choose(id));

  /** Called when play stops, and when something else takes the stage. */
  onRest = () => {};
  /** Called whenever the stage is drawn. */
  onScene = () => {};

  /** @type {Player} */
  player = new Player({
    onRound: (index, { played, open }) => {
      this.#round = open ? null : played;
      this.list.mark(index);
      this.#pays.follow(this.#showing?.source.rules ?? null, played.level);
      this.#updateWorking();
    },
    onRest: () => this.onRest(),
    onScene: () => this.onScene(),
    onChoose: (id) => {
      if (!this.#round) return;
      this.player.pause();
      this.#working.choose(id);
    },
  });

  list = new RoundList((index) => {
    this.player.open(index);
    this.bringIntoView();
  });

  constructor() {
    onLanguage(() => this.#drawNote());
  }

  get source() {
    return this.#showing?.source ?? null;
  }

  /** Shows no round until `player.open` is called. @param {Showing | null} showing */
  load(showing) {
    const rules = showing?.source.rules ?? null;
    [this.#showing, this.#round] = [showing, null];
    document.body.classList.add('started');
    byId('stage').hidden = !showing;
    fill(byId('game-name'), rules?.name);
    this.player.load(showing?.source ?? null);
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
    fill(byId('stage-note'), this.#showing?.note?.());
  }

  /** @param {Seeds | null} seeds */
  setSeeds(seeds) {
    if (this.#showing) this.#showing.seeds = seeds;
    this.#updateWorking();
  }

  /** Shows where a check failed. @param {number} index @param {import('../replay/problem.js').Place} place */
  showPlace(index, { step, cell }) {
    this.player.pause();
    // A round that is missing or unreadable cannot be shown, but the one before it can.
    this.player.open(Math.min(index, (this.#showing?.source.count ?? 0) - 1), step);
    // With a step, the cell is one of the board. Without, it is one of the big matrix (spec 7.3).
    const id = step !== null && cell !== null ? this.player.gemIn(cell) : cell;
    if (typeof id === 'number') this.#working.choose(id);
    this.bringIntoView();
  }

  bringIntoView() {
    byId('stage').scrollIntoView({ block: 'nearest', behavior: prefersStillness() ? 'instant' : 'smooth' });
  }

  #updateWorking() {
    const [showing, round] = [this.#showing, this.#round];
    this.#working.follow(showing && round && { ...showing, rules: showing.source.rules, round });
  }
}
