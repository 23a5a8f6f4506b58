// Holds the operator to one history: each checkpoint of its public log must hold this session, and extend the last that this browser saw.

import { Problem, asProblem } from '../replay/problem.js';
import { checkAgainstCheckpoint, extendsTree, isSessionProof } from '../verify/public-log.js';
import { sealStatement } from '../verify/statements.js';
import { expectReply, isTemporary } from './api.js';

/** @typedef {import('../verify/public-log.js').Checkpoint & { note: string }} KeptCheckpoint */
/**
 * Plain JSON.
 * @typedef {object} PublicLogCheck
 * @property {import('../verify/public-log.js').SessionProof} [proof]
 * @property {number} [size] of the proof's checkpoint
 * @property {KeptCheckpoint} [earlier] the checkpoint that it was compared with
 * @property {Pick<Problem, 'code' | 'values'>} [fault]
 */

/** @param {import('./api.js').Api} api @param {import('../verify/public-log.js').Checkpoint} tree @param {KeptCheckpoint} earlier */
async function checkGrowth(api, tree, earlier) {
  if (tree.origin !== earlier.origin) throw new Problem('checkpointOtherLedger');
  const sizes = { earlier: earlier.size, later: tree.size };
  if (tree.size < earlier.size) throw new Problem('checkpointShrank', sizes);
  const { hashes } = await api.consistencyProof(earlier.size, tree.size);
  if (!extendsTree(tree, earlier, hashes)) throw new Problem('checkpointRewritten', sizes);
}

/**
 * A fault is returned, with the signed checkpoints that show it. Only a failure to get an answer is thrown.
 * @param {import('./api.js').Api} api @param {import('./store.js').SessionStore} store @param {import('./session.js').Session} session
 * @returns {Promise<PublicLogCheck>}
 */
export async function checkPublicLog(api, store, { stored, rules }) {
  /** Read before the request, or another tab could keep a newer one meanwhile. @type {PublicLogCheck} */
  const check = { earlier: store.value('checkpoint') ?? undefined };
  try {
    const proof = await api.sessionProof(stored.commitment);
    expectReply(isSessionProof(proof));
    // The close is compared with the log's when the session is verified.
    const tree = checkAgainstCheckpoint(proof, stored.seal, { seal: sealStatement(stored.seal, rules.hash, stored.commitment, stored.blind) });
    Object.assign(check, { proof, size: tree.size });
    if (stored.serverSeed && !proof.close) throw new Problem('closeNotInLog');
    // Another ledger is reported once and then followed. After any other fault, the earlier checkpoint stays the one to extend.
    const latest = { ...tree, note: proof.checkpoint };
    if (check.earlier && check.earlier.origin !== tree.origin) store.setValue('checkpoint', latest);
    if (check.earlier) await checkGrowth(api, tree, check.earlier);
    if (store.value('checkpoint')?.note === check.earlier?.note) store.setValue('checkpoint', latest);
  } catch (error) {
    const problem = asProblem(error);
    if (isTemporary(problem)) throw problem;
    const unproved = problem.code === 'unknownToServer' || problem.code === 'refused';
    check.fault = unproved ? { code: 'publicLogRefused', values: {} } : { code: problem.code, values: problem.values };
  }
  return check;
}
