// Keeps the stage, the list of rounds, the pay table and the working on the same round.

import { byId, fill, scrollIntoView } from './dom.js';
import { gameTitle, onLanguage } from './language.js';
import { PayTable } from './pay-table.js';
import { Playback } from './playback.js';
import { RoundList } from './round-list.js';
import { Working } from './working.js';

/** @typedef {import('../verify/seeds.js').Seeds} Seeds */
/**
 * @typedef {object} ViewerContent
 * @property {import('./playback.js').RoundSource} source
 * @property {(nonce: number) => Seeds | null} seedsOf for the working
 * @property {import('./working.js').Subject['anchor']} anchor
 * @property {() => string} [note] a caution to show above the board
 */

/** @type {import('../replay/problem.js').ProblemCode[]} */
const LAST_BOARD_PROBLEMS = ['wrongMultiplierGems', 'wrongFactor', 'impossibleFactor', 'wrongScatters'];

export class Viewer {
  /** @type {ViewerContent | null} */
  #content = null;
  /** @type {import('../replay/score.js').Round | null} */
  #round = null;
  #spin = 0;
  #pays = new PayTable();
  #working = new Working((id) => this.playback.choose(id));

  /** Called whenever the stage is drawn, and when play stops. */
  onChange = () => {};

  /** @type {Playback} */
  playback = new Playback({
    onSpin: (index, { played, open }, spin) => {
      const rules = this.source?.rules ?? null;
      [this.#round, this.#spin] = [open ? null : played, spin];
      this.list.mark(index);
      this.#pays.follow(rules, (spin > 0 && rules?.levels[played.level - 1].feature?.number) || played.level);
      this.updateWorking();
    },
    onChange: () => this.onChange(),
    onChoose: (id) => {
      if (!this.#round || this.playback.isConcealing) return;
      this.playback.pause();
      this.#working.choose(id);
      scrollIntoView('working');
    },
  });

  list = new RoundList((index) => {
    this.playback.open(index);
    this.bringIntoView();
  });

  constructor() {
    onLanguage(() => this.#drawHeading());
  }

  get source() {
    return this.#content?.source ?? null;
  }

  /** Shows no round until `playback.open` is called. @param {ViewerContent | null} content */
  load(content) {
    const rules = content?.source.rules ?? null;
    [this.#content, this.#round] = [content, null];
    document.body.classList.add('started');
    byId('stage').hidden = !content;
    this.playback.load(content?.source ?? null);
    this.list.load(null);
    this.list.resetFilter();
    this.#pays.follow(rules);
    this.#drawHeading();
    this.updateWorking();
  }

  /** @param {number} level */
  showPays(level) {
    this.#pays.follow(this.source?.rules ?? null, level);
  }

  #drawHeading() {
    fill(byId('game-name'), this.source && gameTitle(this.source.rules.name));
    fill(byId('stage-note'), this.#content?.note?.());
  }

  /** Shows where a check failed. @param {number} index @param {import('../replay/problem.js').Problem} problem */
  showPlace(index, { place, code }) {
    const { spin = 0, step = null, cell = null } = place ?? {};
    this.playback.pause();
    // A round that is missing or unreadable cannot be shown, but the one before it can.
    const shown = Math.min(index, (this.source?.count ?? 0) - 1);
    // The cell is one of the board for a step or the last board, and otherwise one of the big matrix (spec 7.3).
    const isLanding = code === 'wrongLanding';
    const onBoard = step !== null || isLanding || LAST_BOARD_PROBLEMS.includes(code);
    if (onBoard) this.playback.openAtStep(shown, spin, step ?? (isLanding ? 0 : Infinity), isLanding);
    else this.playback.open(shown, (scene) => scene.spin === spin);
    const id = onBoard && cell !== null ? this.playback.gemIn(cell) : cell;
    if (typeof id === 'number' && id >= 0) this.#working.choose(id);
    this.bringIntoView();
  }

  bringIntoView() {
    scrollIntoView('stage');
  }

  /** To be called when the seeds become known. */
  updateWorking() {
    const [content, round] = [this.#content, this.#round];
    this.#working.follow(content && round && { rules: content.source.rules, round, spin: this.#spin, seeds: content.seedsOf(round.nonce), anchor: content.anchor });
  }
}
