// Cuts a round into the moments that a viewer steps through. Each can be drawn without the ones before.

import { frameChanged, frameSwapped, framesOf } from '../replay/frames.js';
import { Scorer, spinsOf } from '../replay/score.js';

/**
 * @typedef {object} Scene
 * @property {'deal' | 'swap' | 'match' | 'change' | 'fall' | 'land' | 'multiply' | 'scatter' | 'award' | 'total' | 'hunt' | 'prize'} kind
 * @property {number} spin 0 for the paid one
 * @property {import('../replay/frames.js').Frame} frame
 * @property {import('../replay/score.js').Group[]} groups those that win in this scene
 * @property {import('../replay/score.js').Change[]} changes what effects do in this scene
 * @property {number} meter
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
    const { level, meter, moves, multiplier, runningSum, spinsLeft, spinPay, pay } = scorer;
    const cellValues = level.cellMultipliers ? Array.from({ length: level.cellCount }, (_, cell) => scorer.cellValue(cell)) : [];
    const progress = before && rules.bricks > 0 ? Math.min(before.progress + scorer.drills, rules.bricks) : null;
    const state = { kind, groups: [], changes: [], meter, step: scorer.steps.length, moves, multiplier, cellValues, runningSum, spinsLeft, spinPay, pay, progress };
    scenes.push({ ...scenes[scenes.length - 1], ...state, ...changes });
  };

  /** New gems come as they were dealt, and then land effects change them. @param {'deal' | 'fall'} kind @param {number} spin @param {Scene['frame']} frame @param {Scene['changes']} [landings] */
  const addBoard = (kind, spin, frame, landings) => {
    add(kind, { spin, frame: { ...frame, gems: frame.dealt } });
    if (landings) add('land', { frame, changes: landings });
  };

  spinsOf(paidLevel, played).forEach(({ level, spin }, index) => {
    const frames = framesOf(level, spin);
    scorer.startSpin();
    addBoard('deal', index, frames[0], spin.landings);
    spin.steps.forEach(({ swap, groups, changes, landings }, i) => {
      // Until its gems have cleared, a step shows the cells' values that priced it, and the bricks before it.
      const { cellValues, progress, pay } = scenes[scenes.length - 1];
      scorer.addStep(groups, swap, frames[i].gems);
      if (swap) add('swap', { frame: frameSwapped(frames[i], swap), progress, pay });
      if (groups.length > 0) add('match', { groups, cellValues, progress });
      if (changes) add('change', { frame: frameChanged(frames[i], changes), changes });
      if (level.cascade) addBoard('fall', index, frames[i + 1], landings);
    });
    const { multiplier: multiplierGem = 0, scatter: scatterGem = 0 } = level.gemWithRole;
    const { multiplier_gems: multiplierGems = [], scatter } = spin;
    if (scorer.addMultiplierGems(multiplierGems)) add('multiply', { groups: [{ gem: multiplierGem, cells: multiplierGems.map(({ cell }) => cell), pay: 0 }] });
    if (scatter && scorer.addScatters(scatter.cells) && scatter.cells.length > 0) add('scatter', { groups: [{ gem: scatterGem, ...scatter }] });
    if (scorer.endSpin({ matrix: spin.matrix }).spins_won) add('award');
  });
  if (played.free_spins || scenes[scenes.length - 1].pay !== played.pay) add('total');
  if (played.bonus) {
    add('hunt');
    add('prize');
  }
  return scenes;
}
