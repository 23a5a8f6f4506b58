// The points, the stake, the level and the client seed: what the player decides before a round.

import { levelAt } from '../replay/journey.js';
import { MAX_STAKE } from '../replay/log.js';
import { Problem } from '../replay/problem.js';
import { typedClientSeed, typedNumber } from '../verify/typed.js';
import { byId, field, fill, html } from './dom.js';
import { showFieldProblem, readField, focusFirstProblem } from './fields.js';
import { withCommas, say } from './language.js';
import { gemIcon, gemStyles } from './gem-styles.js';

/** @typedef {import('../practice/session.js').Session} Session */

/** @param {string} text @param {Session} session */
function typedStake(text, { rules, stored }) {
  const stake = typedNumber(text, rules.stakeStep, MAX_STAKE);
  if (stake % rules.stakeStep !== 0) throw new Problem('stakeOffStep', { step: rules.stakeStep });
  if (stake > stored.points) throw new Problem('stakeOverPoints', { points: withCommas(stored.points) });
  return stake;
}

/** The level of the next round. @param {Session} session */
export const nextLevel = ({ rules, journey }) => levelAt(rules, journey.progress) ?? (Number(field('bet-level').value) || 1);

/** @param {Session} session @returns {{ stake: number, clientSeed: string } | null} null after a complaint */
export function readBet(session) {
  const stake = readField('bet-stake', (text) => typedStake(text, session), true);
  const clientSeed = session.seedIsFree ? readField('own-seed', typedClientSeed, true) : session.stored.clientSeed;
  if (focusFirstProblem(byId('bet')) || focusFirstProblem(byId('practice')) || !stake || !clientSeed) return null;
  return { stake, clientSeed };
}

/** Sets the fields for another session. @param {Session} session */
export function resetBet({ rules, stored, receipts }) {
  const last = receipts.at(-1);
  const level = last?.level ?? Math.min(Number(field('bet-level').value) || 1, rules.levels.length);
  fill(byId('bet-level'), ...rules.levels.map(({ number }) => html('option', {}, String(number))));
  field('bet-level').value = String(level);
  byId('bet-level-box').hidden = rules.bricks > 0 || rules.levels.length === 1;
  Object.assign(field('bet-stake'), { min: rules.stakeStep, step: rules.stakeStep }, last && { value: last.stake });
  field('own-seed').value = stored.clientSeed;
  for (const id of ['bet-stake', 'own-seed']) showFieldProblem(id, null);
}

/** Stands in for the board until the first round. @param {Session} session */
export function drawWaitingBoard(session) {
  const { rules, journey, isOpen } = session;
  fill(byId('board'), html('div', { class: 'waiting' },
    html('div', {}, ...gemStyles(rules.levels[nextLevel(session) - 1]).map(gemIcon)),
    html('p', {}, say(isOpen ? 'waiting' : 'listEmpty')),
    journey.progress > 0 && html('p', { id: 'bricks-carried', class: 'chip' }, say('bricksCarried', { count: journey.progress }))));
}
