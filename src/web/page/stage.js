// Shows one scene of a round: the board, the meters, the walls, the bonus and a caption.

import { winOf } from '../replay/journey.js';
import { spinsOf } from '../replay/score.js';
import { Board } from './board.js';
import { drawBonus } from './bonus.js';
import { capNote, captionOf, endingOf } from './captions.js';
import { byId, fill, html } from './dom.js';
import { givenName, say, times, withCommas } from './language.js';
import { drawWalls } from './walls.js';

/** @typedef {import('./scenes.js').Scene} Scene */

/** @param {import('./language.js').Label} label @param {string} value */
const meter = (label, value) => html('div', { 'data-meter': label }, html('dt', {}, say(label)), html('dd', {}, value));

export class Stage {
  /** The board of the spin in view. @type {Board | null} */
  board = null;
  #spinInView = -1;

  /**
   * @param {import('../replay/rules.js').Rules} rules
   * @param {import('../replay/replay.js').Replayed} replayed
   * @param {(id: number) => void} onChoose gets the id of a gem that is clicked
   */
  constructor(rules, { played, before, open }, onChoose) {
    this.rules = rules;
    this.played = played;
    this.before = before;
    this.open = open;
    this.onChoose = onChoose;
    this.spins = spinsOf(rules.levels[played.level - 1], played);
  }

  /** @param {Scene[]} scenes @param {number} index @param {number} duration in milliseconds; 0 draws at once */
  draw(scenes, index, duration) {
    const { rules, played } = this;
    const scene = scenes[index];
    const { level, spin } = this.spins[scene.spin];
    if (!this.board || this.#spinInView !== scene.spin) {
      [this.board, this.#spinInView] = [new Board(level, spin, scene.frame.lanes, this.onChoose, this.open), scene.spin];
      fill(byId('board'), this.board.element);
    }
    byId('stage').dataset.scene = scene.kind;
    byId('stage').classList.toggle('free-spin', scene.spin > 0);
    this.#drawMeters(scene);

    byId('walls').hidden = scene.progress === null;
    const earlier = scenes[index - 1]?.progress;
    const target = scene.progress === null ? null : drawWalls(byId('walls'), rules, scene.progress, earlier ?? scene.progress, duration);
    this.board.draw(scene, duration, target);
    this.#drawBanner(scene);

    const hunting = scene.kind === 'hunt' || scene.kind === 'prize';
    byId('hunt').hidden = !hunting;
    if (hunting && rules.bonus && played.bonus && this.before) {
      const stakeSum = this.before.stakeSum + (rules.bricks - this.before.progress) * played.stake;
      drawBonus(byId('hunt'), rules.bonus.pays, played.bonus, stakeSum / rules.bricks, scene.kind === 'prize', duration);
    }
    if (index < scenes.length - 1) fill(byId('caption'), ...captionOf(level, spin, scene, scenes[index - 1]), capNote(rules, scene, scenes[index - 1]));
    else fill(byId('caption'), ...(this.open ? [html('b', {}, say('yourMove')), say('swapGoal', { size: level.minGroup })] : endingOf(rules, played, scene, scenes[index - 1])));
  }

  /** @param {Scene} scene */
  #drawMeters(scene) {
    const { rules, played } = this;
    const { level } = this.spins[scene.spin];
    const bonusWin = (scene.kind === 'prize' && played.bonus?.win) || 0;
    const inFeature = scene.spin > 0 || scene.spinsLeft > 0;
    fill(byId('meters'),
      meter('round', String(played.nonce)),
      !inFeature && rules.levels.length > 1 && meter('level', givenName(level) ?? String(played.level)),
      inFeature && meter('spinsLeft', String(scene.spinsLeft)),
      meter('stake', withCommas(played.stake)),
      level.moves > 0 && meter('movesLeft', String(level.moves - scene.moves)),
      level.multipliers.some((factor) => factor > 1) && meter('multiplier', `×${scene.multiplier}`),
      level.keep.includes('multiplier_gems') && meter('runningSum', scene.runningSum > 0 ? `×${withCommas(scene.runningSum)}` : '–'),
      level.effects.some((effect) => effect.meter > 0) && meter('meter', withCommas(scene.meter)),
      meter('pay', times(scene.pay)),
      meter('win', withCommas(winOf(played.stake, scene.pay) + bonusWin)));
    byId('meters').classList.toggle('winning', scene.pay + bonusWin > 0);
  }

  /** Announces free spins as they are won, and what the round won once they are over. @param {Scene} scene */
  #drawBanner({ kind, spin }) {
    const { win, free_spins: free } = this.played;
    const count = this.spins[spin].spin.spins_won ?? 0;
    const lines = kind === 'award' ? [say(spin > 0 ? 'moreFreeSpins' : 'freeSpins', { count })]
      : kind === 'total' && free ? [say('totalWin', { win: withCommas(win) }), say('afterFreeSpins', { count: free.length })] : [];
    byId('banner').hidden = lines.length === 0;
    fill(byId('banner'), html('b', {}, lines[0]), lines[1]);
  }
}
