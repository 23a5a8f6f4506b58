// Verifies a log: the checks of spec 7.2 in their order, and the verdict of 7.4.

import { openingJourney } from '../replay/journey.js';
import { readLog } from '../replay/log.js';
import { Problem, asProblem } from '../replay/problem.js';
import { checkAnchors, checkServerSeed } from './copies.js';
import { signatureCheck } from './ed25519.js';
import { compareReceipt } from './receipts.js';
import { checkRound } from './round.js';
import { Seeds } from './seeds.js';
import { Chain, receiptStatement, sealStatement } from './statements.js';

/** @typedef {import('../replay/log.js').Log} Log */
/** @typedef {import('./copies.js').Copies} Copies */
/** @typedef {'verified' | 'consistent' | 'unrevealed' | 'failed'} Verdict */
/** @typedef {{ verdict: 'failed', problem: Problem }} Failure */
/**
 * @typedef {object} Pass
 * @property {Exclude<Verdict, 'failed'>} verdict
 * @property {Log} log
 * @property {string | null} serverSeed
 * @property {('commitment' | 'rulesHash' | 'clientSeed')[]} missingAnchors
 * @property {boolean} keyGiven whether the seal's key was compared with the player's copy
 * @property {number} roundsReceipted how many of the log's rounds, from the first, a receipt covers
 * @property {number} receiptsPastEnd receipts that an unrevealed log is too old to hold
 * @property {bigint} totalStake
 * @property {bigint} totalWin with bonuses
 */
/** @typedef {Pass | Failure} Report */

const ANCHORS = /** @type {const} */ (['commitment', 'rulesHash', 'clientSeed']);
/** Roughly how many rounds can be checked in the time of one signature. It only paces the progress. */
const ROUNDS_PER_SIGNATURE = 30;

/**
 * @param {Log} log @param {Copies} copies
 * @returns {import('./ed25519.js').SignatureCheck} for the seal's key; without a seal, nothing is signed
 */
function checkSeal({ seal, rules, commitment }, { publicKeys = [], receipts }) {
  if (!seal) {
    if (publicKeys.length > 0 || receipts) throw new Problem('noSeal');
    return () => false;
  }
  if (publicKeys.length > 0 && !publicKeys.includes(seal.publicKey)) throw new Problem('otherKey', { logged: seal.publicKey });
  const isSigned = signatureCheck(seal.publicKey);
  if (!isSigned(sealStatement(seal, rules.hash, commitment), seal.signature)) throw new Problem('badSeal');
  return isSigned;
}

/** @param {Log} log @param {Copies} copies @returns {Generator<number, Pass>} */
function* checks(log, copies) {
  checkAnchors(log, copies);
  const serverSeed = checkServerSeed(log, copies);
  const isSigned = checkSeal(log, copies);

  const receipts = (copies.receipts ?? []).filter(({ commitment }) => commitment === log.commitment);
  if (copies.receipts && receipts.length === 0) throw new Problem('receiptsOfAnotherSession');
  receipts.sort((a, b) => a.nonce - b.nonce);
  const work = receipts.length * ROUNDS_PER_SIGNATURE + log.records.length;
  let done = 0;
  for (const receipt of receipts) {
    if (!isSigned(receiptStatement(receipt), receipt.signature)) throw new Problem('badReceipt').at(receipt.nonce);
    yield (done += ROUNDS_PER_SIGNATURE) / work;
  }

  const seeds = serverSeed ? new Seeds(serverSeed, log.clientSeed) : null;
  const chain = new Chain(log);
  let journey = openingJourney(log);
  let [compared, totalStake, totalWin] = [0, 0n, 0n];
  for (const record of log.records) {
    const { played, after } = checkRound(log.rules, seeds, journey, record);
    journey = after;
    totalStake += BigInt(played.stake);
    totalWin += BigInt(played.win + (played.bonus?.win ?? 0));
    if (log.seal) {
      const expected = chain.add(played, record.packed);
      while (receipts[compared]?.nonce === record.nonce) compareReceipt(receipts[compared++], expected);
    }
    yield ++done / work;
  }
  if (serverSeed && compared < receipts.length) throw new Problem('roundDropped').at(receipts[compared].nonce);
  if (log.close && !isSigned(chain.closeStatement(log.close.closer), log.close.signature)) throw new Problem('badClose');

  const missingAnchors = ANCHORS.filter((anchor) => copies[anchor] === undefined || (anchor === 'clientSeed' && log.records.length === 0));
  const anchored = !log.trial && missingAnchors.length === 0;
  return {
    verdict: !serverSeed ? 'unrevealed' : anchored ? 'verified' : 'consistent',
    log,
    serverSeed,
    missingAnchors,
    keyGiven: Boolean(copies.publicKeys?.length),
    roundsReceipted: compared > 0 ? receipts[compared - 1].nonce + 1 : 0,
    receiptsPastEnd: receipts.length - compared,
    totalStake,
    totalWin,
  };
}

/**
 * Verifies in small pieces, and yields the share done after each, so that a page can stay responsive.
 * @param {Uint8Array} bytes
 * @param {Copies} [copies]
 * @returns {Generator<number, Report>}
 */
export function* verifying(bytes, copies = {}) {
  try {
    return yield* checks(readLog(bytes), copies);
  } catch (error) {
    return { verdict: 'failed', problem: asProblem(error) };
  }
}

/**
 * Runs work such as `verifying` to its end, without a pause.
 * @template T
 * @param {Generator<number, T>} work
 */
export function finish(work) {
  for (;;) {
    const next = work.next();
    if (next.done) return next.value;
  }
}

/** @param {Uint8Array} bytes @param {Copies} [copies] */
export function verify(bytes, copies) {
  return finish(verifying(bytes, copies));
}
