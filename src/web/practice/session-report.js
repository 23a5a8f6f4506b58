// The verdict on a session's log, against nothing but what the player kept.

import { Problem } from '../replay/problem.js';

/** @typedef {import('../verify/verify.js').Report} Report */
/** @typedef {import('./session.js').Session} Session */

/** A round that failed as it came fails the session, whatever the log says. @param {import('./session.js').Dispute} dispute @returns {Report} */
export function disputeReport({ code, values, place }) {
  return { verdict: 'failed', problem: Object.assign(new Problem(code, values), { place }) };
}

/** @param {Session} session @param {import('./checkpoints.js').PublicLogCheck} [publicLog] @returns {import('../verify/copies.js').Copies} */
export function copiesOf({ stored, rules, receipts }, publicLog) {
  const played = receipts.length > 0;
  return {
    commitment: stored.commitment,
    rulesHash: rules.hash,
    // A session without rounds has neither.
    clientSeed: played ? stored.clientSeed : undefined,
    receipts: played ? receipts : undefined,
    blind: stored.blind,
    serverSeed: stored.serverSeed ?? undefined,
    publicKeys: [stored.seal.publicKey],
    seals: [{ commitment: stored.commitment, ...stored.seal }],
    checkpoint: publicLog?.proof,
  };
}

/**
 * Receipts cannot show that no round follows them, but this page knows what it asked for.
 * @param {Session} session @param {Report} report on its log
 * @returns {Report}
 */
export function refuseAddedRounds({ stored, receipts, isOpen, unansweredBet }, report) {
  if ('problem' in report || stored.behind) return report;
  const asked = receipts.length + (isOpen && (stored.open || unansweredBet) ? 1 : 0);
  return report.log.records.length > asked ? { verdict: 'failed', problem: new Problem('roundAdded').at(asked) } : report;
}
