// Play, pause, step and speed, over any source of rounds.

import { asProblem } from '../replay/problem.js';
import { byId, field, fill, prefersReducedMotion, setUsable } from './dom.js';
import { language, onLanguage, say } from './language.js';
import { rememberField } from './preferences.js';
import { scenesOf } from './scenes.js';
import { drawSpinList } from './spin-list.js';
import { Stage } from './stage.js';

/** @typedef {import('../replay/replay.js').Replayed} Replayed */
/** @typedef {import('./scenes.js').Scene} Scene */
/**
 * `count` may grow while the player holds the source.
 * @typedef {{ rules: import('../replay/rules.js').Rules, count: number, at(index: number): Replayed }} RoundSource
 */

/** For each kind of scene at normal speed, in milliseconds: its movement, and the rest after it. */
const SCENE_TIMING = {
  deal: [650, 300], swap: [380, 120], match: [0, 950], change: [600, 900], fall: [750, 200], land: [600, 900],
  multiply: [0, 1500], scatter: [0, 1200],
  award: [0, 1500], total: [0, 1500], hunt: [2000, 200], prize: [700, 1800],
};
const REST_BETWEEN_ROUNDS = 650;

export class Playback {
  /** @type {RoundSource | null} */
  #source = null;
  /** @type {Stage | null} */
  #stage = null;
  /** @type {Scene[]} */
  #scenes = [];
  /** @type {import('../replay/problem.js').Problem | null} */
  #problem = null;
  /** @type {Replayed | null} */
  #replayed = null;
  /** The spin that `onSpin` was last told of, or −1. */
  #spin = -1;
  #round = 0;
  #scene = 0;
  #playing = false;
  #timer = 0;
  /** Whether the round on the stage is a new one whose end the player has yet to see. Nothing else may show its win. */
  isConcealing = false;

  /**
   * @param {object} listeners
   * @param {(index: number, replayed: Replayed, spin: number) => void} listeners.onSpin another round or spin is in view
   * @param {(id: number) => void} listeners.onChoose
   * @param {() => void} listeners.onChange another scene is in view, or play has stopped
   */
  constructor(listeners) {
    this.listeners = listeners;
    /** @type {[id: string, key: string, action: () => void][]} */
    const controls = [
      ['previous-round', 'PageUp', () => this.open(this.#round - 1)],
      ['step-back', 'ArrowLeft', () => this.#step(-1)],
      ['play', ' ', () => (this.#playing ? this.pause() : this.play())],
      ['step', 'ArrowRight', () => this.#step(1)],
      ['next-round', 'PageDown', () => this.open(this.#round + 1)],
    ];
    for (const [id, , action] of controls) byId(id).addEventListener('click', action);
    byId('stage').addEventListener('keydown', (event) => {
      const control = controls.find(([, key]) => key === event.key);
      const { target } = event;
      const isButton = target instanceof HTMLButtonElement || target === byId('continuous');
      const native = isButton ? event.key === ' ' : target instanceof HTMLSelectElement || target instanceof HTMLInputElement;
      if (!control || native || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      control[2]();
    });
    byId('spin').addEventListener('change', () => {
      this.#scene = this.#scenes.findIndex(({ spin }) => spin === Number(field('spin').value));
      this.#draw(true);
    });
    byId('skip').addEventListener('click', () => {
      // Not on Play, where one more Enter would place a bet.
      byId('stage').focus({ preventScroll: true });
      this.#scene = this.#scenes.length - 1;
      this.#playing = false;
      this.#draw(false);
    });
    for (const id of ['speed', 'continuous']) rememberField(id);
    onLanguage(() => this.#draw(false));
  }

  /** Empties the stage, and takes rounds from this source from now on. @param {RoundSource | null} source */
  load(source) {
    this.#source = source;
    this.#round = 0;
    this.#clear();
    this.pause();
    this.#draw(false);
  }

  #clear() {
    [this.#stage, this.#problem, this.#scenes, this.#scene] = [null, null, [], 0];
    [this.#replayed, this.#spin, this.isConcealing] = [null, -1, false];
    for (const id of ['board', 'meters', 'caption']) fill(byId(id));
    for (const id of ['walls', 'banner', 'hunt']) byId(id).hidden = true;
    byId('stage').classList.remove('free-spin');
  }

  /**
   * An index outside the source does nothing.
   * @param {number} index
   * @param {(scene: Scene, index: number, scenes: Scene[]) => boolean} [isWanted] picks the scene to show at once, or else the last. Without it, the round is dealt
   */
  open(index, isWanted) {
    const source = this.#source;
    if (!source || index < 0 || index >= source.count) return;
    this.#clear();
    this.#round = index;
    const replayed = (this.#replayed = source.at(index));
    try {
      this.#scenes = scenesOf(source.rules, replayed);
      this.#stage = new Stage(source.rules, replayed, this.listeners.onChoose);
    } catch (error) {
      this.#problem = asProblem(error);
    }
    const found = isWanted ? this.#scenes.findIndex(isWanted) : 0;
    this.#scene = found < 0 ? Math.max(this.#scenes.length - 1, 0) : found;
    this.#draw(!isWanted);
  }

  /** @param {number} index */
  openAtEnd(index) {
    this.open(index, () => false);
  }

  /**
   * Shows the board that a step clears from, or the one after its fall, or a spin's last board where there is no such step.
   * @param {number} index @param {number} spin @param {number} step @param {boolean} afterFall
   */
  openAtStep(index, spin, step, afterFall) {
    const wanted = afterFall ? ['deal', 'fall'] : ['match', 'change'];
    this.open(index, (scene, i, scenes) => {
      const hasLastBoard = !['swap', 'match', 'change', 'fall', 'land'].includes(scenes[i + 1]?.kind);
      return scene.spin === spin && (hasLastBoard || (wanted.includes(scene.kind) && scene.step === step));
    });
  }

  /** Keeps the win of the round in play from view until its last scene. */
  conceal() {
    this.isConcealing = true;
    this.#drawControls();
  }

  /** The board of an open round, once the stage has caught up with it. */
  get boardAwaitingMove() {
    return this.#stage?.open && this.#scene === this.#scenes.length - 1 ? this.#stage.board : null;
  }

  /** Rings a gem on the board. @param {number} id */
  choose(id) {
    this.#stage?.board?.choose(id);
  }

  /** The id of the gem that is now in a cell of the board. @param {number} cell */
  gemIn(cell) {
    return this.#scenes.at(this.#scene)?.frame.board[cell];
  }

  /** At a round's end, it plays that round again unless Auto is on. */
  play() {
    this.#playing = true;
    if (this.#isAtEnd && !field('continuous').checked) this.playFrom(this.#round);
    else if (!this.#advance()) this.playFrom(0);
  }

  /** Plays a round from its deal. @param {number} index */
  playFrom(index) {
    this.#playing = index < (this.#source?.count ?? 0);
    this.open(index);
  }

  /** Plays a round on from the swap that leads to a step. @param {number} index @param {number} step */
  playMove(index, step) {
    this.openAtEnd(index);
    this.#scene = Math.max(this.#scenes.findIndex((scene) => scene.step === step) - 1, 0);
    this.#draw(false);
    this.play();
  }

  pause() {
    this.#playing = false;
    clearTimeout(this.#timer);
    this.#drawControls();
  }

  get #isAtEnd() {
    return this.#scene + 1 >= this.#scenes.length;
  }

  get #hasLaterRound() {
    return this.#round + 1 < (this.#source?.count ?? 0);
  }

  #advance() {
    if (!this.#isAtEnd) {
      this.#scene++;
      this.#draw(true);
    } else if (this.#hasLaterRound) {
      this.open(this.#round + 1);
    } else {
      return false;
    }
    return true;
  }

  /** @param {1 | -1} direction */
  #step(direction) {
    this.pause();
    if (direction === 1) {
      this.#advance();
    } else if (this.#scene + this.#round > 0) {
      if (this.#scene === 0) {
        this.open(this.#round - 1);
        this.#scene = this.#scenes.length;
      }
      this.#scene = Math.max(this.#scene - 1, 0);
      this.#draw(false);
    }
  }

  /** @param {boolean} moving */
  #draw(moving) {
    const speed = Number(field('speed').value);
    const [movement, rest] = SCENE_TIMING[this.#scenes[this.#scene]?.kind ?? 'deal'];
    this.#stage?.draw(this.#scenes, this.#scene, moving && !prefersReducedMotion() ? movement / speed : 0);
    const spin = this.#scenes[this.#scene]?.spin ?? 0;
    if (this.#replayed && spin !== this.#spin) this.listeners.onSpin(this.#round, this.#replayed, (this.#spin = spin));
    if (this.#problem) fill(byId('caption'), this.#problem.explain(language()));
    this.#drawControls();

    clearTimeout(this.#timer);
    if (!this.#playing) return;
    const atEnd = this.#isAtEnd;
    const stops = () => atEnd && !(field('continuous').checked && this.#hasLaterRound);
    const wait = stops() ? movement : movement + rest + (atEnd ? REST_BETWEEN_ROUNDS : 0);
    this.#timer = setTimeout(() => (stops() ? this.pause() : this.#advance()), wait / speed);
  }

  #drawControls() {
    if (this.#isAtEnd && !this.#playing) this.isConcealing = false;
    [byId('skip').hidden, byId('next-round').hidden] = [!this.isConcealing, this.isConcealing];
    drawSpinList(this.#scenes, this.#scenes[this.#scene]?.spin ?? 0, this.isConcealing);
    byId('play').classList.toggle('playing', this.#playing);
    byId('play-text').textContent = say(this.#playing ? 'pause' : 'play');
    // A screen reader could not keep up with play.
    byId('caption').setAttribute('aria-live', this.#playing ? 'off' : 'polite');
    setUsable('play', Boolean(this.#source?.count));
    setUsable('previous-round', this.#round > 0);
    setUsable('step-back', this.#round + this.#scene > 0);
    setUsable('step', !this.#isAtEnd || this.#hasLaterRound);
    setUsable('next-round', this.#hasLaterRound);
    this.listeners.onChange();
  }
}
