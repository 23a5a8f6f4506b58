// Shows one scene of a round: the board, the meters, the walls, the bonus and a caption.

import { levelAt, winOf } from '../replay/journey.js';
import { Board } from './board.js';
import { byId, fill, html } from './dom.js';
import { drawBonus } from './bonus.js';
import { withCommas, say, times } from './language.js';
import { gemIcon, gemName } from './gem-styles.js';
import { drawWalls } from './walls.js';

/** @typedef {import('./scenes.js').Scene} Scene */

const MAX_GROUPS_NAMED = 4;

/** @param {import('./language.js').Label} label @param {string} value */
const meter = (label, value) => html('div', { 'data-meter': label }, html('dt', {}, say(label)), html('dd', {}, value));

export class Stage {
  /**
   * Puts a round on the stage, in place of the one before.
   * @param {import('../replay/rules.js').Rules} rules
   * @param {import('../replay/replay.js').Replayed} replayed
   * @param {(id: number) => void} onChoose gets the id of a gem that is clicked
   */
  constructor(rules, { played, open }, onChoose) {
    this.open = open;
    this.rules = rules;
    this.played = played;
    this.level = rules.levels[played.level - 1];
    this.board = new Board(this.level, played.matrix, onChoose, open);
    fill(byId('board'), this.board.element);
  }

  /** @param {Scene[]} scenes @param {number} index @param {number} duration in milliseconds; 0 draws at once */
  draw(scenes, index, duration) {
    const { rules, played, level } = this;
    const scene = scenes[index];
    byId('stage').dataset.scene = scene.kind;
    const bonusWin = (scene.kind === 'prize' && played.bonus?.win) || 0;
    fill(byId('meters'),
      meter('round', String(played.nonce)),
      rules.levels.length > 1 && meter('level', String(played.level)),
      meter('stake', withCommas(played.stake)),
      level.moves > 0 && meter('movesLeft', String(level.moves - scene.moves)),
      level.multipliers.some((factor) => factor > 1) && meter('multiplier', `×${scene.multiplier}`),
      meter('pay', times(scene.pay)),
      meter('win', withCommas(winOf(played.stake, scene.pay) + bonusWin)));
    byId('meters').classList.toggle('winning', scene.pay + bonusWin > 0);

    byId('walls').hidden = scene.progress === null;
    const earlier = scenes[index - 1]?.progress;
    const target = scene.progress === null ? null : drawWalls(byId('walls'), rules, scene.progress, earlier ?? scene.progress, duration);
    this.board.draw(scene, duration, target);

    const hunting = scene.kind === 'hunt' || scene.kind === 'prize';
    byId('hunt').hidden = !hunting;
    if (hunting && rules.bonus && played.bonus) drawBonus(byId('hunt'), rules.bonus.pays, played.bonus, scene.kind === 'prize', duration);
    fill(byId('caption'), ...(index === scenes.length - 1 ? this.#ending(scene) : this.#caption(scene)));
  }

  /** @param {Scene} scene */
  #caption({ kind, step, moves, groups, progress }) {
    if (kind === 'deal') return [say('sceneDeal')];
    if (kind === 'hunt') return [say('sceneHunt')];
    if (kind === 'swap') return [html('b', {}, say('moveOf', { move: moves, moves: this.level.moves })), say('sceneSwap')];
    const lead = html('b', {}, say('stepOf', { step, steps: this.played.steps.length }));
    if (kind === 'fall') return [lead, say('sceneFall')];
    const named = groups.slice(0, MAX_GROUPS_NAMED).map(({ gem, cells, pay, shape }) => {
      const result = this.level.gems[gem - 1].role !== 'drill' ? times(pay) : say(progress === null ? 'drillsClear' : 'drillsBreak', { count: cells.length });
      return html('span', { class: 'chip' },
        gemIcon(this.board.styles[gem - 1]), say('groupSize', { size: cells.length }), html('bdi', {}, gemName(this.level, gem)),
        shape && `· ${say(`shape_${shape}`)}`, html('b', {}, result));
    });
    return [lead, ...named, groups.length > named.length && say('moreGroups', { count: groups.length - named.length })];
  }

  /** @param {Scene} scene */
  #ending({ progress }) {
    if (this.open) return [html('b', {}, say('yourMove'))];
    const { pay, win, ended, bonus, steps, level } = this.played;
    const next = progress === null ? level : levelAt(this.rules, progress);
    const sentences = [
      pay > 0 ? say('roundPays', { pay: times(pay), win: withCommas(win) }) : say(steps.length > 0 || this.level.moves ? 'roundPaysNothing' : 'noGroup'),
      ended !== 'settled' && say(ended),
      next !== level && (next ? say('nextLevel', { level: next }) : say('journeyOver')),
      bonus && say('bonusPays', { prize: bonus.prize, pay: times(bonus.pay), win: withCommas(bonus.win) }),
    ];
    return sentences.map((sentence) => sentence && html('span', {}, sentence));
  }
}
