// The journey: a wall of bricks for each level, and the dragon ball beyond the last.

import { levelAt } from '../replay/journey.js';
import { fill, html } from './dom.js';
import { say } from './language.js';
import { gemIcon } from './gem-styles.js';

/** A longer wall is drawn to scale, and its count stays exact. */
const MAX_BRICKS_DRAWN = 20;
const MAX_WALLS_DRAWN = 3;

/**
 * @param {HTMLElement} element
 * @param {import('../replay/rules.js').Rules} rules
 * @param {number} progress
 * @param {number} earlier the progress before the drills that have just cleared
 * @param {number} duration of the breaking, in milliseconds
 * @returns {DOMPoint | null} where on screen a brick is about to break
 */
export function drawWalls(element, rules, progress, earlier, duration) {
  const current = levelAt(rules, earlier) ?? rules.levels.length;
  const first = Math.max(Math.min(current - 2, rules.levels.length - MAX_WALLS_DRAWN), 0);
  /** @type {HTMLElement[]} */
  const breaking = [];
  let start = 0;
  const walls = rules.levels.map(({ number, bricks }) => {
    const [broken, brokenEarlier] = [progress, earlier].map((drills) => Math.min(Math.max(drills - start, 0), bricks));
    start += bricks;
    const drawn = Math.min(bricks, MAX_BRICKS_DRAWN);
    const slots = Array.from({ length: drawn }, (_, i) => {
      /** @param {number} count */
      const goneAt = (count) => (i + 1) * bricks <= count * drawn;
      const brick = html('b', goneAt(broken) ? { class: 'broken' } : {});
      if (goneAt(broken) && !goneAt(brokenEarlier)) breaking.push(brick);
      return html('i', {}, brick);
    });
    return html('div', { class: number === current ? 'wall current' : 'wall' },
      html('p', {}, say('levelN', { level: number }), html('span', {}, `${broken}/${bricks}`)),
      html('div', { class: 'bricks' }, ...slots));
  });
  const goal = rules.bonus && html('div', { class: progress === rules.bricks ? 'goal current' : 'goal' },
    gemIcon({ symbol: '#ball', colour: 'orange' }), html('span', {}, say('hunt')));
  fill(element, ...walls.slice(first, first + MAX_WALLS_DRAWN), goal);

  const target = duration > 0 && breaking.find((brick) => brick.isConnected)?.getBoundingClientRect();
  if (!target) return null;
  for (const brick of breaking) {
    brick.animate([
      { opacity: 1 },
      { opacity: 1, transform: 'scale(1.5)', filter: 'brightness(2.5)', offset: 0.25 },
      { opacity: 0, transform: 'translateY(28px) rotate(50deg) scale(.5)' },
    ], { delay: duration * 0.6, duration: duration * 0.6, fill: 'backwards' });
  }
  return new DOMPoint(target.x + target.width / 2, target.y + target.height / 2);
}
