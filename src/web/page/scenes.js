// Cuts a round into the moments that a viewer steps through. Each can be drawn without the ones before.

import { frameSwapped, framesOf } from '../replay/frames.js';
import { Scorer, spinsOf } from '../replay/score.js';

/**
 * @typedef {object} Scene
 * @property {'deal' | 'swap' | 'match' | 'fall' | 'multiply' | 'scatter' | 'award' | 'total' | 'hunt' | 'prize'} kind
 * @property {number} spin 0 for the paid one
 * @property {import('../replay/frames.js').Frame} frame
 * @property {import('../replay/score.js').Group[]} groups those that win in this scene
 * @property {number} step from 1, and 0 before the first
 * @property {number} moves so far
 * @property {number} multiplier
 * @property {number[]} cellValues each cell's multiplier, or none on a level without them
 * @property {number} runningSum of the multiplier gems
 * @property {number} spinsLeft
 * @property {number} spinPay so far
 * @property {number} pay the round's so far
 * @property {number | null} progress so far, or null without a journey
 */

/**
 * @param {import('../replay/rules.js').Rules} rules
 * @param {import('../replay/replay.js').Replayed} replayed
 * @returns {Scene[]}
 */
export function scenesOf(rules, { played, before }) {
  const paidLevel = rules.levels[played.level - 1];
  const scorer = new Scorer(rules, paidLevel);
  /** @type {Scene[]} */
  const scenes = [];
  /** @param {Scene['kind']} kind @param {Partial<Scene>} [changes] to the scorer's state and the last scene's frame */
  const add = (kind, changes) => {
    const { level, moves, multiplier, runningSum, spinsLeft, spinPay, pay } = scorer;
    const cellValues = level.cellMultipliers ? Array.from({ length: level.columns * level.rows }, (_, cell) => scorer.cellValue(cell)) : [];
    const progress = before && rules.bricks > 0 ? Math.min(before.progress + scorer.drills, rules.bricks) : null;
    const state = { kind, groups: [], step: scorer.steps.length, moves, multiplier, cellValues, runningSum, spinsLeft, spinPay, pay, progress };
    scenes.push({ ...scenes[scenes.length - 1], ...state, ...changes });
  };

  spinsOf(paidLevel, played).forEach(({ level, spin }, index) => {
    const frames = framesOf(level, spin);
    scorer.startSpin();
    add('deal', { spin: index, frame: frames[0] });
    spin.steps.forEach(({ swap, groups }, i) => {
      // Until its gems have cleared, a step shows the cells' values that priced it, and the bricks before it.
      const { cellValues, progress, pay } = scenes[scenes.length - 1];
      scorer.addStep(groups, swap);
      if (swap) add('swap', { frame: frameSwapped(frames[i], swap), progress, pay });
      add('match', { groups, cellValues, progress });
      add('fall', { frame: frames[i + 1] });
    });
    const { multiplier: multiplierGem = 0, scatter: scatterGem = 0 } = level.gemWithRole;
    const { multiplier_gems: multiplierGems = [], scatter } = spin;
    if (scorer.addMultiplierGems(multiplierGems)) add('multiply', { groups: [{ gem: multiplierGem, cells: multiplierGems.map(({ cell }) => cell), pay: 0 }] });
    if (scatter && scorer.addScatters(scatter.cells) && scatter.cells.length > 0) add('scatter', { groups: [{ gem: scatterGem, ...scatter }] });
    if (scorer.endSpin(spin.matrix).spins_won) add('award');
  });
  if (played.free_spins || scenes[scenes.length - 1].pay !== played.pay) add('total');
  if (played.bonus) {
    add('hunt');
    add('prize');
  }
  return scenes;
}
