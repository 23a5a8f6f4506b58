// Verifies a log: the checks of spec 7.2 in their order, and the verdict of 7.4.

import { openingJourney } from '../replay/journey.js';
import { RUN_LENGTH, isFromLaterVersion, readLog } from '../replay/log.js';
import { linkBefore } from '../replay/links.js';
import { Problem, asProblem } from '../replay/problem.js';
import { checkAnchors, checkServerSeed } from './copies.js';
import { signatureCheck } from './ed25519.js';
import { checkAgainstCheckpoint } from './public-log.js';
import { compareMoves, compareReceipt, compareShown } from './receipts.js';
import { checkRound } from './round.js';
import { Seeds } from './seeds.js';
import { Chain, movesStatement, receiptStatement, sealStatement } from './statements.js';

/** @typedef {import('../replay/log.js').Log} Log */
/** @typedef {import('./copies.js').Copies} Copies */
/** @typedef {import('./native-ed25519.js').SignedReceipts} SignedReceipts */
/** @typedef {'verified' | 'consistent' | 'unrevealed' | 'failed'} Verdict */
/** A log from a later version gets no verdict (5.5). @typedef {{ verdict: 'failed' | null, problem: Problem }} Failure */
/**
 * @typedef {object} Pass
 * @property {Exclude<Verdict, 'failed'>} verdict
 * @property {Log} log
 * @property {string | null} serverSeed
 * @property {('commitment' | 'rulesHash' | 'clientSeed')[]} missingAnchors
 * @property {boolean} keyGiven whether the seal's key was compared with the player's copy
 * @property {boolean} blindGiven whether the player said that the session was blind
 * @property {'seal' | 'close' | null} inPublicLog the last of the session's statements that a checkpoint was shown to hold
 * @property {number} roundsReceipted how many of the log's rounds, from the first, a receipt covers
 * @property {number} receiptsPastEnd receipts that an unrevealed log is too old to hold
 * @property {bigint} totalStake
 * @property {bigint} totalCost
 * @property {bigint} totalWin with bonuses
 */
/** @typedef {Pass | Failure} Report */

const ANCHORS = /** @type {const} */ (['commitment', 'rulesHash', 'clientSeed']);
/** Roughly how many rounds can be checked in the time of one signature. It only paces the progress. */
const ROUNDS_PER_SIGNATURE = 30;

/** @param {Copies} copies */
const hasSignedRecords = ({ receipts, moves, seals }) => [receipts, moves, seals].some((records) => records?.length);

/**
 * @param {Log} log @param {Copies} copies
 * @returns {import('./ed25519.js').SignatureCheck} for the seal's key; without a seal, nothing is signed
 */
function checkSeal({ seal, rules, commitment, blind }, copies) {
  const { publicKeys = [], checkpoint } = copies;
  if (!seal) {
    if (publicKeys.length > 0 || hasSignedRecords(copies) || checkpoint) throw new Problem('noSeal');
    return () => false;
  }
  if (publicKeys.length > 0 && !publicKeys.includes(seal.publicKey)) throw new Problem('otherKey', { logged: seal.publicKey });
  const isSigned = signatureCheck(seal.publicKey);
  if (!isSigned(sealStatement(seal, rules.hash, commitment, blind), seal.signature)) throw new Problem('badSeal');
  return isSigned;
}

/** The records that are of this session, with those of rounds in order of nonce. @param {Log} log @param {Copies} copies */
function recordsOf({ commitment, seal }, copies) {
  /** @template {{ commitment: string, nonce?: number }} T @param {T[]} [records] */
  const own = (records = []) => records.filter((record) => record.commitment === commitment).sort((a, b) => (a.nonce ?? 0) - (b.nonce ?? 0));
  const [receipts, moves, shown, seals] = [own(copies.receipts), own(copies.moves), own(copies.shown), own(copies.seals)];
  if (hasSignedRecords(copies) && receipts.length + moves.length + seals.length === 0) throw new Problem('receiptsOfAnotherSession');
  const other = seals.find(({ serial, signature }) => serial !== seal?.serial || signature !== seal.signature);
  if (other) throw new Problem('otherSeal', { kept: other.serial, logged: seal?.serial ?? 0 });
  return { receipts, moves, shown, seals };
}

/** Hands out records as their rounds come. @template {{ nonce: number }} T */
class ByNonce {
  taken = 0;

  /** @param {T[]} records in order of nonce */
  constructor(records) {
    this.records = records;
  }

  /** @param {number} nonce @param {(record: T) => void} compare */
  forRound(nonce, compare) {
    while (this.records[this.taken]?.nonce === nonce) compare(this.records[this.taken++]);
  }

  get nextNonce() {
    return this.records[this.taken]?.nonce ?? Infinity;
  }
}

/** Within a run, each link was worked out from the next. Only a run's first can break the chain (10.5). @param {Log} log @param {import('../replay/log.js').RoundRecord} record */
function checkLink({ clientSeed, records }, { nonce, link }) {
  if (link && nonce % RUN_LENGTH === 0 && linkBefore(link) !== (records[nonce - 1]?.link ?? clientSeed)) throw new Problem('brokenLink').at(nonce);
}

/**
 * Checks 8 and 9.
 * @param {Log} log @param {Chain} chain after the last round @param {import('./ed25519.js').SignatureCheck} isSigned
 * @param {NonNullable<Copies['seals']>} seals @param {Copies['checkpoint']} checkpoint
 * @returns {Pass['inPublicLog']}
 */
function checkClose({ seal, close, rules, commitment, blind }, chain, isSigned, seals, checkpoint) {
  const closeStatement = close ? chain.closeStatement(close.closer) : undefined;
  if (close && closeStatement) {
    if (!isSigned(closeStatement, close.signature)) throw new Problem('badClose');
    if (seals.some(({ closeSignature = close.signature }) => closeSignature !== close.signature)) throw new Problem('otherClose');
  }
  if (!seal || !checkpoint) return null;
  checkAgainstCheckpoint(checkpoint, seal, { seal: sealStatement(seal, rules.hash, commitment, blind), close: closeStatement });
  if (typeof checkpoint === 'string') return null;
  return checkpoint.close && close ? 'close' : 'seal';
}

/** @param {Log} log @param {Copies} copies @param {SignedReceipts} [signed] @returns {Generator<number, Pass>} */
function* checks(log, copies, signed) {
  checkAnchors(log, copies);
  const serverSeed = checkServerSeed(log, copies);
  const isSigned = checkSeal(log, copies);

  const records = recordsOf(log, copies);
  const known = signed && signed.publicKey === log.seal?.publicKey ? signed.receipts : new Set();
  const unchecked = [...records.receipts.filter((receipt) => !known.has(receipt)), ...records.moves].sort((a, b) => a.nonce - b.nonce);
  const work = unchecked.length * ROUNDS_PER_SIGNATURE + log.records.length;
  let done = 0;
  for (const receipt of unchecked) {
    const statement = 'result' in receipt ? receiptStatement(receipt) : movesStatement(receipt);
    if (!isSigned(statement, receipt.signature)) throw new Problem('badReceipt').at(receipt.nonce);
    yield (done += ROUNDS_PER_SIGNATURE) / work;
  }

  const [receipts, moves, shown] = [new ByNonce(records.receipts), new ByNonce(records.moves), new ByNonce(records.shown)];
  const seeds = serverSeed ? new Seeds(serverSeed, log.clientSeed) : null;
  const chain = new Chain(log);
  let journey = openingJourney(log);
  let [totalStake, totalCost, totalWin] = [0n, 0n, 0n];
  for (const record of log.records) {
    checkLink(log, record);
    const { played, after } = checkRound(log.rules, seeds && record.link ? new Seeds(seeds.serverSeed, record.link) : seeds, journey, record);
    journey = after;
    totalStake += BigInt(played.stake);
    totalCost += BigInt(played.cost);
    totalWin += BigInt(played.win + (played.bonus?.win ?? 0));
    if (log.seal) {
      const expected = chain.add(played, record.packed);
      receipts.forRound(record.nonce, (receipt) => compareReceipt(receipt, expected));
      moves.forRound(record.nonce, (receipt) => compareMoves(receipt, played));
      shown.forRound(record.nonce, (figures) => compareShown(figures, played));
    }
    yield ++done / work;
  }
  const pastEnd = Math.min(receipts.nextNonce, moves.nextNonce);
  if (serverSeed && pastEnd !== Infinity) throw new Problem('roundDropped').at(pastEnd);
  const inPublicLog = checkClose(log, chain, isSigned, records.seals, copies.checkpoint);

  const missingAnchors = ANCHORS.filter((anchor) => copies[anchor] === undefined || (anchor === 'clientSeed' && log.records.length === 0));
  const anchored = !log.trial && missingAnchors.length === 0;
  return {
    verdict: !serverSeed ? 'unrevealed' : anchored ? 'verified' : 'consistent',
    log,
    serverSeed,
    missingAnchors,
    keyGiven: Boolean(copies.publicKeys?.length),
    blindGiven: Boolean(copies.blind),
    inPublicLog,
    roundsReceipted: (records.receipts[receipts.taken - 1]?.nonce ?? -1) + 1,
    receiptsPastEnd: records.receipts.length - receipts.taken,
    totalStake,
    totalCost,
    totalWin,
  };
}

/**
 * Verifies in small pieces, and yields the share done after each, so that a page can stay responsive.
 * @param {Uint8Array | Log} log as a file, or read already
 * @param {Copies} [copies]
 * @param {SignedReceipts} [signed] receipts whose signatures have been checked already
 * @returns {Generator<number, Report>}
 */
export function* verifying(log, copies = {}, signed = undefined) {
  try {
    return yield* checks('records' in log ? log : readLog(log), copies, signed);
  } catch (error) {
    const problem = asProblem(error);
    return { verdict: isFromLaterVersion(problem) ? null : 'failed', problem };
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
