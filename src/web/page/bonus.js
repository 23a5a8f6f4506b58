// The bonus, the Dragon Ball hunt: a ball for each prize, and a light that runs to the one drawn.

import { fill, html, svg } from './dom.js';
import { withCommas, say, times } from './language.js';
import { gemIcon } from './gem-styles.js';

const MAX_BALLS = 5;
const LAPS = 2;

/**
 * @param {HTMLElement} element
 * @param {number[]} pays every prize's
 * @param {import('../replay/journey.js').Bonus} bonus
 * @param {number} averageStake of the drills that broke the bricks
 * @param {boolean} found whether the light has stopped
 * @param {number} duration in milliseconds
 */
export function drawBonus(element, pays, bonus, averageStake, found, duration) {
  const first = Math.floor((bonus.prize - 1) / MAX_BALLS) * MAX_BALLS;
  const winner = bonus.prize - 1 - first;
  const balls = pays.slice(first, first + MAX_BALLS).map((pay, i) =>
    html('li', { class: found ? (i === winner ? 'won' : 'lost') : '' }, gemIcon({ symbol: '#ball', colour: 'orange' }), times(pay)));
  fill(element,
    svg('svg', { class: 'dragon', viewBox: '0 0 400 150', 'aria-hidden': 'true' }, svg('use', { href: '#dragon' })),
    html('h3', {}, say('hunt')),
    html('ul', {}, ...balls),
    html('p', {}, found ? say('bonusWin', { win: withCommas(bonus.win) }) : say('hunting'),
      found && html('small', {}, say('bonusWorking', { pay: times(bonus.pay), stake: withCommas(averageStake) }))));
  if (duration === 0) return;

  const raised = { transform: 'translateY(-10px) scale(1.2)', filter: 'brightness(1.35)' };
  if (found) {
    balls[winner].animate([{ transform: 'none' }, { transform: 'scale(1.7)' }, {}], { duration, easing: 'ease-out' });
    return;
  }
  const hops = LAPS * balls.length + winner + 1;
  for (let hop = 0; hop < hops; hop++) {
    balls[hop % balls.length].animate([raised, {}], { delay: (duration * hop) / hops, duration: (2 * duration) / hops });
  }
}
