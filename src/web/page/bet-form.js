// The stake, the level or bet mode, and the client seed: what the player decides before a round.

import { costOf, levelAt } from '../replay/journey.js';
import { MAX_STAKE } from '../replay/log.js';
import { Problem, asProblem } from '../replay/problem.js';
import { typedClientSeed, typedStake } from '../verify/typed.js';
import { byId, field, fill, html, setText } from './dom.js';
import { focusFirstProblem, readField, showFieldProblem } from './fields.js';
import { gemIcon, gemStyles } from './gem-styles.js';
import { levelOptions, onLanguage, say, withCommas } from './language.js';
import { modeGives, spinsBought } from './pay-table.js';

/** @typedef {import('../practice/session.js').Session} Session */
/** @typedef {import('../practice/api.js').Game} Game */

/** The game whose levels are on offer. @type {import('../replay/rules.js').Rules | null} */
let listed = null;

/** @param {number} chosen */
function listLevels(chosen) {
  if (!listed) return;
  fill(byId('bet-level'), ...levelOptions(listed.levels));
  field('bet-level').value = String(chosen);
}

onLanguage(() => listLevels(Number(field('bet-level').value)));

/** The level of the next round. @param {Session} session */
export const nextLevel = ({ rules, journey }) => levelAt(rules, journey.progress) ?? (Number(field('bet-level').value) || 1);

/** What the next round costs, or null while the stake cannot be read. @param {Session} session */
export function nextCost(session) {
  try {
    return costOf(session.rules, { level: nextLevel(session), stake: typedStake(field('bet-stake').value, session.rules.stakeStep, MAX_STAKE) });
  } catch (error) {
    asProblem(error);
    return null;
  }
}

/** @param {Session} session */
export const isBuying = (session) => spinsBought(session.rules.levels[nextLevel(session) - 1]) > 0;

/** @param {Session} session @param {Game} [game] as the server offers it */
function stakeLimits({ rules: { stakeStep: step } }, game) {
  const [least, most] = [Number(game?.min_stake) || step, Number(game?.max_stake) || MAX_STAKE];
  return { step, min: Math.ceil(least / step) * step, max: Math.floor(most / step) * step };
}

/** @param {Session} session @param {Game} [game] */
function limitsInWords(session, game) {
  const { step, min, max } = stakeLimits(session, game);
  return [max < MAX_STAKE ? `${withCommas(min)}–${withCommas(max)}` : min > step && `≥ ${withCommas(min)}`, step > 1 && say('inSteps', { step })].filter(Boolean).join(', ');
}

/** The stake's limits, and what the chosen mode gives. @param {Session} session @param {Game} [game] */
export function drawTerms(session, game) {
  setText('bet-limits', limitsInWords(session, game));
  setText('mode-gives', modeGives(session.rules, session.rules.levels[nextLevel(session) - 1]));
}

/**
 * @param {Session} session @param {number} balance @param {Game} [game]
 * @returns {{ stake: number, clientSeed: string } | null} null if a field cannot be used, or the player declines a feature buy
 */
export function readBet(session, balance, game) {
  const stake = readField('bet-stake', (text) => {
    const { step, min, max } = stakeLimits(session, game);
    const [typed, cost] = [typedStake(text, step, max, min), nextCost(session) ?? 0];
    if (cost > balance) throw new Problem('costOverPoints', { cost: withCommas(cost), points: withCommas(balance) });
    return typed;
  }, true);
  const clientSeed = session.seedIsFree ? readField('own-seed', typedClientSeed, true) : session.stored.clientSeed;
  if (focusFirstProblem(byId('bet')) || focusFirstProblem(byId('practice')) || !stake || !clientSeed) return null;
  if (isBuying(session) && !confirm(say('confirmBuy', { cost: withCommas(nextCost(session) ?? 0) }))) return null;
  return { stake, clientSeed };
}

/** Sets the fields for another session. The stake stays as the player left it. @param {Session} session */
export function resetBet({ rules, stored, receipts }) {
  // In another game, the same number could be a feature buy.
  const chosen = receipts.at(-1)?.level ?? (listed?.hash === rules.hash ? Number(field('bet-level').value) : 1);
  listed = rules;
  listLevels(chosen);
  byId('bet-level-box').hidden = rules.bricks > 0 || rules.levels.length === 1;
  field('own-seed').value = stored.clientSeed;
  for (const id of ['bet-stake', 'own-seed']) showFieldProblem(id, null);
}

/** Makes a double click, or a key that is held down, count as one press of a button. @param {HTMLElement} container */
export function ignoreRepeats(container) {
  container.addEventListener('click', (event) => {
    if (event.detail < 2 || !(event.target instanceof HTMLButtonElement)) return;
    event.preventDefault();
    event.stopPropagation();
  }, true);
  container.addEventListener('keydown', (event) => event.repeat && event.key === 'Enter' && event.preventDefault());
}

/** Stands in for the board until the first round. @param {Session} session @param {Game} [game] */
export function drawWaitingBoard(session, game) {
  const { rules, journey, isOpen } = session;
  const [level, limits] = [rules.levels[nextLevel(session) - 1], limitsInWords(session, game)];
  fill(byId('board'), html('div', { class: 'waiting' },
    html('div', {}, ...gemStyles(level).map(gemIcon)),
    html('p', {}, say(isOpen ? 'waiting' : 'listEmpty')),
    level.moves > 0 && html('p', {}, say('swapGoal', { size: level.minGroup })),
    limits && html('p', { class: 'hint' }, say('stakeLimits', { limits })),
    journey.progress > 0 && html('p', { id: 'bricks-carried', class: 'chip' }, say('bricksCarried', { count: journey.progress }))));
}
