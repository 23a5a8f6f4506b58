// The spins of the round on the stage, with what each paid.

import { byId, field, fill, html } from './dom.js';
import { say, times } from './language.js';

/**
 * @param {import('./scenes.js').Scene[]} scenes @param {number} inView a spin's number
 * @param {boolean} concealing if so, only the spins before that one show their pay, and no later one is listed
 */
export function drawSpinList(scenes, inView, concealing) {
  // The last scene of each spin has its whole pay.
  const pays = [...new Map(scenes.map(({ spin, spinPay }) => [spin, spinPay])).values()];
  const labels = pays.slice(0, concealing ? inView + 1 : undefined).map((pay, spin) => {
    const name = spin > 0 ? say('freeSpinN', { spin }) : say('paidSpin');
    return concealing && spin === inView ? name : `${name} · ${times(pay)}`;
  });
  const select = byId('spin');
  select.hidden = labels.length < 2;
  // Replacing the options would close the list under the player's finger.
  if (select.textContent !== labels.join('')) fill(select, ...labels.map((label, value) => html('option', { value }, label)));
  field('spin').value = String(inView);
}
