// Cuts a round into the moments that a viewer steps through. Each can be drawn without the ones before.

import { frameSwapped, framesOf } from '../replay/frames.js';
import { Score } from '../replay/score.js';

/**
 * @typedef {object} Scene
 * @property {'deal' | 'swap' | 'match' | 'fall' | 'hunt' | 'prize'} kind
 * @property {import('../replay/frames.js').Frame} frame
 * @property {import('../replay/score.js').Group[]} groups those lit, or those that have just cleared
 * @property {number} step from 1, and 0 before the first
 * @property {number} moves so far
 * @property {number} multiplier
 * @property {number} pay so far
 * @property {number | null} progress so far, or null without a journey
 */

/**
 * @param {import('../replay/rules.js').Rules} rules
 * @param {import('../replay/replay.js').Replayed} replayed
 * @returns {Scene[]}
 */
export function scenesOf(rules, { played, before }) {
  const level = rules.levels[played.level - 1];
  const frames = framesOf(level, played);
  const score = new Score(rules, level);
  const progressNow = () => (before && rules.bricks > 0 ? Math.min(before.progress + score.drills, rules.bricks) : null);

  /** @type {Scene} */
  let scene = { kind: 'deal', frame: frames[0], groups: [], step: 0, moves: 0, multiplier: 1, pay: 0, progress: progressNow() };
  const scenes = [scene];
  /** @param {Partial<Scene>} changes */
  const then = (changes) => scenes.push((scene = { ...scene, ...changes }));
  played.steps.forEach(({ swap, groups }, i) => {
    score.addStep(groups, swap);
    if (swap) then({ kind: 'swap', frame: frameSwapped(frames[i], swap), groups: [], step: i + 1, moves: score.moves, multiplier: score.multiplier });
    then({ kind: 'match', groups, step: i + 1, multiplier: score.multiplier, pay: score.pay });
    then({ kind: 'fall', frame: frames[i + 1], progress: progressNow() });
  });
  if (played.bonus) {
    then({ kind: 'hunt', groups: [] });
    then({ kind: 'prize' });
  }
  return scenes;
}
