// Reads a .gfr file's header, records and checksum (spec 5.1 to 5.5). Rounds stay packed.

import { fromUtf8, isPlainText, toHex, toUtf8 } from './bytes.js';
import { isLaterForm } from './canonical.js';
import { linksUpTo } from './links.js';
import { Problem } from './problem.js';
import { MAX_RULES_BYTES, parseRules } from './rules.js';
import { sha256 } from './sha256.js';

/** @typedef {import('./rules.js').Rules} Rules */
/** @typedef {{ commitment: string, progress: number, stakeSum: number }} Carried */
/** @typedef {{ publicKey: string, practice: boolean, serial: number, signature: string }} Seal */
/** @typedef {{ closer: 'player' | 'operator' | 'limit', signature: string }} Close */
/** In a blind session, `link` is the round's client seed. @typedef {{ nonce: number, stake: number, packed: Uint8Array, link?: string }} RoundRecord */
/**
 * Hashes, keys, seeds and signatures are lower-case hex.
 * @typedef {object} Header
 * @property {Rules} rules
 * @property {string} commitment
 * @property {string} clientSeed
 * @property {boolean} blind
 * @property {boolean} trial
 * @property {number} firstNonce
 * @property {Carried | null} carried
 * @property {Seal | null} seal
 */
/** @typedef {Header & { records: RoundRecord[], serverSeed: string | null, close: Close | null }} Log */

const MAGIC = '894746520d0a1a';
export const MAX_STAKE = 1e9;
export const TRIAL_STAKE = 100;
const RECORD = { end: 0, stake: 1, round: 2, run: 3 };
const VERSION = { ordinary: 1, blind: 2 };
/** The rounds that one link in a blind log stands for (10.5). */
export const RUN_LENGTH = 4096;
const CLOSERS = /** @type {const} */ (['player', 'operator', 'limit']);
/** For each marker of a long number: its bytes, and the least value that needs them. */
const LONG_NUMBERS = new Map([[251, [2, 251]], [252, [4, 2 ** 16]], [253, [8, 2 ** 32]]]);

class ByteReader {
  offset = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
  }

  /** @param {number} length */
  take(length) {
    if (length > this.bytes.length - this.offset) throw new Problem('logCutShort');
    return this.bytes.subarray(this.offset, (this.offset += length));
  }

  /** @param {number} length */
  hex(length) {
    return toHex(this.take(length));
  }

  byte() {
    if (this.offset === this.bytes.length) throw new Problem('logCutShort');
    return this.bytes[this.offset++];
  }

  /** No field may pass 2^53 − 1, so every valid number is exact. */
  number(max = Number.MAX_SAFE_INTEGER) {
    const { offset } = this;
    let value = this.byte();
    if (value >= 251) {
      const [length, least] = LONG_NUMBERS.get(value) ?? [0, Infinity];
      value = this.take(length).reduceRight((high, byte) => high * 256 + byte, 0);
      if (value < least) throw new Problem('logNumber', { offset });
    }
    if (value > max) throw new Problem('logRange', { offset, max });
    return value;
  }

  flag() {
    return this.number(1) === 1;
  }

  /** @param {number} maxLength */
  string(maxLength) {
    return this.take(this.number(maxLength));
  }
}

/**
 * Whether a file starts like a log, even a damaged one.
 * @param {Uint8Array} bytes
 */
export function looksLikeLog(bytes) {
  return toHex(bytes.subarray(1, 4)) === MAGIC.slice(2, 8);
}

/** Whether a log could not be read only because a later version wrote it (5.5). @param {Problem} problem */
export const isFromLaterVersion = ({ code }) => code === 'logVersion' || code === 'logLaterRules';

/** Every version ends a log with this checksum, which tells a later format from a damaged file. @param {Uint8Array} bytes */
const checksumHolds = (bytes) => bytes.length >= 40 && toHex(sha256(bytes.subarray(0, -32))) === toHex(bytes.subarray(-32));

/** @param {string} text */
function hasLaterRules(text) {
  try {
    // JavaScript alone reads an escaped lone surrogate. No version writes one, so `toUtf8` is there to refuse it.
    return isLaterForm(JSON.parse(text, (key, value) => toUtf8(typeof value === 'string' ? `${key}:${value}` : key) && value));
  } catch {
    return false;
  }
}

/** @param {ByteReader} reader @param {Rules} rules @returns {Carried} */
function readCarried(reader, rules) {
  const [commitment, progress, stakeSum] = [reader.hex(32), reader.number(), reader.number()];
  const possible = progress < Math.max(rules.bricks, 1) && stakeSum % rules.stakeStep === 0
    && stakeSum >= progress * rules.stakeStep && stakeSum <= progress * MAX_STAKE;
  if (!possible) throw new Problem('logCarried', { progress, stakeSum });
  return { commitment, progress, stakeSum };
}

/** @param {ByteReader} reader @returns {Seal} */
function readSeal(reader) {
  const seal = { publicKey: reader.hex(32), practice: reader.flag(), serial: reader.number(), signature: reader.hex(64) };
  if (seal.serial === 0) throw new Problem('logSerial');
  return seal;
}

/** @param {ByteReader} reader @returns {Header} */
function readHeader(reader) {
  if (reader.bytes.length === 0) throw new Problem('logEmpty');
  if (!looksLikeLog(reader.bytes)) throw new Problem('logForeign');
  if (reader.hex(7) !== MAGIC) throw new Problem('logTextMode');
  const version = reader.byte();
  const blind = version === VERSION.blind;
  if (version > VERSION.blind && checksumHolds(reader.bytes)) throw new Problem('logVersion', { version });
  if (version !== VERSION.ordinary && !blind) throw new Problem('logVersionDamaged', { version });

  const rulesText = fromUtf8(reader.string(MAX_RULES_BYTES)) ?? '';
  if (hasLaterRules(rulesText) && checksumHolds(reader.bytes)) throw new Problem('logLaterRules');
  const rules = parseRules(rulesText);
  if (rules.canonical !== rulesText) throw new Problem('logRulesNotCanonical');
  const commitment = reader.hex(32);
  const clientSeed = fromUtf8(reader.string(256));
  if (clientSeed !== '' && !isPlainText(clientSeed, 256)) throw new Problem('logClientSeed');

  const trial = reader.number(1) === 0;
  if (trial && blind) throw new Problem('logBlindTrial');
  const firstNonce = trial ? reader.number() : 0;
  const carried = !trial && reader.flag() ? readCarried(reader, rules) : null;
  const seal = !trial && reader.flag() ? readSeal(reader) : null;
  return { rules, commitment, clientSeed, blind, trial, firstNonce, carried, seal };
}

/** @param {ByteReader} reader @param {Header} header */
function readRecords(reader, { rules, blind, trial, firstNonce }) {
  /** @type {RoundRecord[]} */
  const records = [];
  let stake = 0;
  /** Those of the run's rounds that are still to come, the next last. @type {string[]} */
  let links = [];
  for (let kind; (kind = reader.number(blind ? RECORD.run : RECORD.round)) !== RECORD.end;) {
    const nonce = firstNonce + records.length;
    if (kind === RECORD.run) {
      const length = reader.number(RUN_LENGTH);
      if (length === 0 || links.length > 0 || nonce % RUN_LENGTH !== 0) throw new Problem('logRun', { nonce });
      links = linksUpTo(reader.hex(32), length - 1).reverse();
      continue;
    }
    const link = links.pop();
    if (blind && !link) throw new Problem('logRun', { nonce });
    if (kind === RECORD.stake) {
      const before = stake;
      stake = reader.number(MAX_STAKE);
      if (stake === 0 || stake % rules.stakeStep !== 0) throw new Problem('logStake', { stake, step: rules.stakeStep });
      if (trial && stake !== TRIAL_STAKE) throw new Problem('logTrialStake', { stake });
      if (stake === before || reader.number() !== RECORD.round) throw new Problem('logNeedlessStake', { nonce });
    }
    if (stake === 0) throw new Problem('logNoStake');
    if (!Number.isSafeInteger(nonce)) throw new Problem('logLastNonce');
    records.push({ nonce, stake, packed: reader.string(2 ** 24), ...(link && { link }) });
  }
  if (links.length > 0) throw new Problem('logRun', { nonce: records.length });
  return records;
}

/**
 * @param {Uint8Array} bytes
 * @returns {Log}
 * @throws {Problem} if the log departs from the format in any way
 */
export function readLog(bytes) {
  const reader = new ByteReader(bytes);
  const header = readHeader(reader);
  const records = readRecords(reader, header);
  const count = reader.number();
  const serverSeed = reader.flag() ? reader.hex(32) : null;
  const close = reader.flag() ? { closer: CLOSERS[reader.number(2)], signature: reader.hex(64) } : null;

  const checksum = toHex(sha256(bytes.subarray(0, reader.offset)));
  if (reader.hex(32) !== checksum) throw new Problem('logChecksum');
  if (reader.offset !== bytes.length) throw new Problem('logTrailingBytes');
  if (count !== records.length) throw new Problem('logCount', { count, found: records.length });
  if ((header.clientSeed === '') !== (count === 0)) throw new Problem('logClientSeed');
  if (header.trial && !serverSeed) throw new Problem('logTrialSeed');
  if (Boolean(close) !== Boolean(header.seal && serverSeed)) throw new Problem('logClose');
  return { ...header, records, serverSeed, close };
}
