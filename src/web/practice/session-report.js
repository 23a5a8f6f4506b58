// The verdict on a session's log, against nothing but what the player kept.

import { Problem } from '../replay/problem.js';
import { verifying } from '../verify/verify.js';

/** @typedef {import('../verify/verify.js').Report} Report */

/** A round that failed as it came fails the session, whatever the log says. @param {import('./session.js').Dispute} dispute @returns {Report} */
export function disputeReport({ code, values, place }) {
  return { verdict: 'failed', problem: Object.assign(new Problem(code, values), { place }) };
}

/**
 * @param {import('./session.js').Session} session
 * @param {Uint8Array} bytes
 * @returns {Generator<number, Report>}
 */
export function* verifyingSession({ stored, rules, receipts }, bytes) {
  const played = receipts.length > 0;
  const report = yield* verifying(bytes, {
    commitment: stored.commitment,
    rulesHash: rules.hash,
    // A session without rounds has neither.
    clientSeed: played ? stored.clientSeed : undefined,
    receipts: played ? receipts : undefined,
    serverSeed: stored.serverSeed ?? undefined,
    publicKeys: [stored.seal.publicKey],
  });
  if (report.verdict === 'failed' || stored.behind) return report;
  // Receipts cannot show that nothing follows them, but this page knows what it asked for.
  const asked = receipts.length + (stored.open || stored.pending?.route === 'rounds' ? 1 : 0);
  return report.log.records.length > asked ? { verdict: 'failed', problem: new Problem('roundAdded').at(asked) } : report;
}
