// Plays one round straight from rules and seeds, for a player who has no log.

import { settle } from '../replay/journey.js';
import { TRIAL_STAKE } from '../replay/log.js';
import { asProblem } from '../replay/problem.js';
import { checkGivenSeed } from '../verify/copies.js';
import { resolveRound } from '../verify/resolve.js';
import { Seeds, commitmentOf } from '../verify/seeds.js';
import { typedClientSeed, typedHex, typedRules } from '../verify/typed.js';
import { byId } from './dom.js';
import { readField, focusFirstProblem, wholeNumber } from './fields.js';
import { findingsOf } from './findings.js';
import { say, times } from './language.js';

/**
 * Like a trial's, these seeds are the author's own choice, so the verdict is `consistent` at best.
 * @param {import('../replay/rules.js').Rules} rules @param {Seeds} seeds @param {number} nonce @param {string} [commitment]
 * @returns {import('./findings.js').Findings}
 */
function findings(rules, seeds, nonce, commitment) {
  try {
    if (commitment) checkGivenSeed(seeds.serverSeed, rules.hash, commitment);
  } catch (error) {
    return findingsOf({ verdict: 'failed', problem: asProblem(error) });
  }
  /** @type {[string, string][]} */
  const facts = [[say('rulesHash'), rules.hash], [say('commitment'), commitmentOf(rules.hash, seeds.serverSeed)]];
  if (rules.bonus) {
    const prize = seeds.prize(rules.bonus.table, nonce);
    facts.push([say('hunt'), say('prizeIfDue', { prize, pay: times(rules.bonus.pays[prize - 1]) })]);
  }
  return {
    verdict: 'consistent',
    reason: say('reason_seeds'),
    proved: commitment ? [say('provedSeed')] : [],
    unproved: [say('unprovedPlayed'), ...(commitment ? [] : [say('unprovedSeed')])],
    facts,
  };
}

/**
 * @param {import('./viewer.js').Viewer} viewer
 * @param {import('./verdict.js').VerdictPanel} verdict
 * @param {() => void} clearStage
 */
export function playFromSeeds(viewer, verdict, clearStage) {
  const rules = readField('seeds-rules', typedRules, true);
  const serverSeed = readField('seeds-server', typedHex, true);
  const clientSeed = readField('seeds-client', typedClientSeed, true);
  const levelNumber = readField('seeds-level', wholeNumber(1, rules?.levels.length ?? 16), true);
  const nonce = readField('seeds-nonce', wholeNumber(0, Number.MAX_SAFE_INTEGER), true);
  const commitment = readField('seeds-commitment', typedHex);
  if (focusFirstProblem(byId('seeds')) || !rules || !serverSeed || !clientSeed || !levelNumber || nonce === undefined) return;

  const seeds = new Seeds(serverSeed, clientSeed);
  const level = rules.levels[levelNumber - 1];
  const { round } = resolveRound(rules, level, nonce, seeds.rows(level, nonce));
  const { played } = settle(rules, null, TRIAL_STAKE, { round, prize: null });
  clearStage();
  const note = level.moves ? () => say('firstLegalMoves') : undefined;
  viewer.load({ source: { rules, count: 1, at: () => ({ played, before: null, after: null }) }, seeds, commitment: null, note });
  viewer.playback.playFrom(0);
  viewer.bringIntoView();
  verdict.show(() => findings(rules, seeds, nonce, commitment));
}
