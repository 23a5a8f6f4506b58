// Replays a log from the log alone. Nothing in this directory can draw a gem, and nothing here proves one.

import { openingJourney, settle } from './journey.js';
import { unpackRound } from './packed.js';

/** @typedef {import('./journey.js').Journey} Journey */
/** @typedef {Pick<import('./log.js').Log, 'rules' | 'trial' | 'firstNonce' | 'carried' | 'records'>} Rounds */
/**
 * An `open` round awaits a move. Its ending means nothing yet, and nor do its standby gems.
 * @typedef {{ played: import('./journey.js').Played, before: Journey | null, after: Journey | null, open?: boolean }} Replayed
 */

/**
 * One round, from a log or straight from a server.
 * @param {import('./rules.js').Rules} rules
 * @param {Journey | null} before null in a trial
 * @param {import('./log.js').RoundRecord} record
 * @returns {Replayed}
 */
export function replayRound(rules, before, { nonce, stake, packed, link }) {
  const { played, after } = settle(rules, before, stake, unpackRound(rules, nonce, packed));
  if (link) played.link = link;
  return { played, before, after };
}

/**
 * Every round in order, unpacked only when it is reached.
 * @param {Rounds} log
 * @returns {Generator<Replayed, void>}
 */
export function* replayLog(log) {
  let journey = openingJourney(log);
  for (const record of log.records) {
    const replayed = replayRound(log.rules, journey, record);
    journey = replayed.after;
    yield replayed;
  }
}
