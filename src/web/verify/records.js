// Reads a file of records: what a player kept of sessions and rounds, and the copies that the page saves (spec 6.7).

import { isHex } from '../replay/bytes.js';
import { isObject } from '../replay/form-checks.js';
import { Problem } from '../replay/problem.js';
import { isSessionProof } from './public-log.js';
import { SHOWN_FIGURES, movesReceiptFrom, receiptFrom } from './receipts.js';
import { typedClientSeed, typedHex } from './typed.js';

/** @typedef {import('./copies.js').Copies} Copies */
/** @typedef {Copies & Required<Pick<Copies, 'receipts' | 'moves' | 'seals' | 'shown'>>} Records */

export const COPIES_VERSION = 1;

/**
 * Where the JSON object that starts here ends, or the text's end if it never does.
 * @param {string} text @param {number} start
 */
function endOfObject(text, start) {
  let depth = 0;
  let quoted = false;
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (character === '"') quoted = !quoted;
    else if (character === '\\') at++;
    else if (character === '{' && !quoted) depth++;
    else if (character === '}' && !quoted && --depth === 0) return at + 1;
  }
  return text.length;
}

/** The caller words the error, since it knows the line. @template T @param {T | null | false} value */
function required(value) {
  if (value === null || value === false) throw new SyntaxError('not a record');
  return value;
}

/** @param {unknown} value */
const isGiven = (value) => value !== undefined && value !== null;

/** @param {unknown} value */
const wholeNumber = (value) => required(Number.isSafeInteger(value) && Number(value) >= 0 && Number(value));

/** @param {unknown} value */
const signatureFrom = (value) => required(isHex(String(value).toLowerCase(), 64) && String(value).toLowerCase());

/** @param {Record<string, any>} round @returns {import('./receipts.js').ShownFigures['figures']} */
function figuresOf(round) {
  const shown = { ...round, bonus_win: round.bonus?.win ?? (isGiven(round.win) && !round.bonus ? 0 : null) };
  return Object.fromEntries(Object.entries(shown).flatMap(([name, value]) =>
    (SHOWN_FIGURES.some((figure) => figure === name) && isGiven(value) ? [[name, wholeNumber(value)]] : [])));
}

/** @param {Record<string, any>} file @param {Records} records */
function addCopies(file, records) {
  if (file.gemfall_copies > COPIES_VERSION) throw new Problem('copiesLaterVersion');
  /** @template T @param {string} name @param {(value: any) => T} read */
  const field = (name, read) => {
    try {
      return read(file[name]);
    } catch {
      throw new Problem('copiesField', { name });
    }
  };
  /** @template T @param {string} name @param {(value: any) => T} read */
  const optional = (name, read) => (isGiven(file[name]) ? field(name, read) : undefined);
  const commitment = field('commitment', typedHex);
  Object.assign(records, {
    commitment,
    rulesHash: field('rules_hash', typedHex),
    clientSeed: optional('client_seed', typedClientSeed),
    serverSeed: optional('server_seed', typedHex),
    publicKeys: optional('public_key', (key) => [typedHex(key)]),
    blind: optional('blind', (flag) => required(typeof flag === 'boolean') && flag),
    checkpoint: optional('checkpoint', (kept) => required((typeof kept === 'string' || isSessionProof(kept)) && kept)),
  });
  optional('receipts', (list) => required(Array.isArray(list)));
  const signature = optional('seal_signature', signatureFrom);
  if (signature) records.seals.push({ commitment, serial: field('serial', wholeNumber), signature });
}

/** @param {unknown} value @param {Records} records */
function addRecords(value, records) {
  if (Array.isArray(value)) return value.forEach((entry) => addRecords(entry, records));
  const object = required(isObject(value) && value);
  const { receipt, seal, commitment, close, open } = object;
  const lists = [object.rounds, object.receipts].filter(Array.isArray);
  const isCopies = !seal && isGiven(object.gemfall_copies ?? (commitment && object.rules_hash));
  if (isCopies) addCopies(object, records);
  if (seal && commitment) {
    const kept = { commitment: typedHex(commitment), serial: wholeNumber(seal.serial), signature: signatureFrom(seal.signature) };
    records.seals.push(close ? { ...kept, closeSignature: signatureFrom(close.signature) } : kept);
  }
  if (receipt) {
    const read = required(receiptFrom(receipt));
    records.receipts.push(read);
    records.shown.push({ commitment: read.commitment, nonce: read.nonce, figures: figuresOf(object) });
  }
  if (open?.receipt) records.moves.push(required(movesReceiptFrom(open.receipt)));
  addRecords(lists, records);
  if (!isCopies && !(seal && commitment) && !receipt && !open && lists.length === 0) records.receipts.push(required(receiptFrom(object)));
}

/**
 * Reads JSON objects, one after another, in lists or in the service's replies, in any spacing. It yields the share done.
 * @param {string} text
 * @returns {Generator<number, Records>} for `verify`
 */
export function* readingRecords(text) {
  /** @type {Records} */
  const records = { receipts: [], moves: [], seals: [], shown: [] };
  for (let at = 0; at < text.length;) {
    if (/[\s,[\]]/.test(text[at])) {
      at++;
      continue;
    }
    const end = endOfObject(text, at);
    try {
      addRecords(JSON.parse(text.slice(at, end)), records);
    } catch (error) {
      if (error instanceof Problem && error.code.startsWith('copies')) throw error;
      throw new Problem('receiptsLine', { line: text.slice(0, at).split('\n').length });
    }
    yield (at = end) / text.length;
  }
  if (!records.commitment && records.receipts.length + records.moves.length + records.seals.length === 0) throw new Problem('receiptsEmpty');
  return records;
}
