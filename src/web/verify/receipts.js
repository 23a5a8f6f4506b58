// Reads a player's receipts, and compares one with a round.

import { isHex } from '../replay/bytes.js';
import { Problem } from '../replay/problem.js';
import { RECEIPT_FIELDS } from './statements.js';

/** @typedef {import('./statements.js').Receipt} Receipt */

const HEX_FIELDS = { commitment: 32, result: 32, previous: 32, signature: 64 };
const NUMBER_FIELDS = ['nonce', 'level', 'stake', 'win', 'bonus_win'];

/**
 * @param {any} value parsed JSON: a receipt, or a played round with its `receipt`
 * @returns {Receipt | null}
 */
export function receiptFrom(value) {
  const receipt = { ...(value?.receipt ?? value) };
  for (const [field, length] of Object.entries(HEX_FIELDS)) {
    if (typeof receipt[field] === 'string') receipt[field] = receipt[field].toLowerCase();
    if (!isHex(receipt[field], length)) return null;
  }
  return NUMBER_FIELDS.every((field) => Number.isSafeInteger(receipt[field]) && receipt[field] >= 0) ? receipt : null;
}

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

/** @param {any} value @returns {(Receipt | null)[]} */
function receiptsIn(value) {
  const list = Array.isArray(value) ? value : value?.rounds;
  if (Array.isArray(list)) return list.flatMap(receiptsIn);
  // A round that awaits a move has no receipt yet.
  return value?.open && !value.receipt ? [] : [receiptFrom(value)];
}

/** @param {string} json */
function parseReceipts(json) {
  try {
    return receiptsIn(JSON.parse(json));
  } catch {
    return [null];
  }
}

/**
 * Reads JSON objects, one after another, in lists or in the service's replies, in any spacing. It yields the share done.
 * @param {string} text
 * @returns {Generator<number, Receipt[]>}
 */
export function* readingReceipts(text) {
  const receipts = [];
  for (let at = 0; at < text.length;) {
    if (/[\s,[\]]/.test(text[at])) {
      at++;
      continue;
    }
    const end = endOfObject(text, at);
    for (const receipt of parseReceipts(text.slice(at, end))) {
      if (!receipt) throw new Problem('receiptsLine', { line: text.slice(0, at).split('\n').length });
      receipts.push(receipt);
    }
    yield (at = end) / text.length;
  }
  if (receipts.length === 0) throw new Problem('receiptsEmpty');
  return receipts;
}

/**
 * Throws unless a receipt has a round's statement. Its signature is a separate check.
 * @param {Receipt} receipt
 * @param {import('./statements.js').ReceiptFields} expected from `Chain.add`
 */
export function compareReceipt(receipt, expected) {
  const field = RECEIPT_FIELDS.find((name) => receipt[name] !== expected[name]);
  if (!field) return;
  const values = { field, signed: receipt[field], logged: expected[field] };
  throw new Problem(field === 'previous' ? 'receiptHistory' : 'receiptDiffers', values).at(expected.nonce);
}
