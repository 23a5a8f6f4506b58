// Reads a player's receipts, and compares one with a round.

import { isHex } from '../replay/bytes.js';
import { Problem } from '../replay/problem.js';
import { RECEIPT_FIELDS } from './statements.js';

/** @typedef {import('./statements.js').Receipt} Receipt */

/**
 * @param {any} value parsed JSON: a receipt, or a played round with its `receipt`
 * @returns {Receipt | null}
 */
export function receiptFrom(value) {
  const receipt = value?.receipt ?? value;
  const sound = ['commitment', 'result', 'previous'].every((field) => isHex(receipt?.[field], 32))
    && ['nonce', 'level', 'stake', 'win', 'bonus_win'].every((field) => Number.isSafeInteger(receipt[field]) && receipt[field] >= 0)
    && isHex(receipt.signature, 64);
  return sound ? receipt : null;
}

/**
 * Reads one JSON object a line. It yields the share done, for a caller that must stay responsive.
 * @param {string} text
 * @returns {Generator<number, Receipt[]>}
 */
export function* readingReceipts(text) {
  const lines = text.split('\n');
  const receipts = [];
  for (const [index, line] of lines.entries()) {
    if (line.trim() === '') continue;
    let value;
    try {
      value = JSON.parse(line.trim());
    } catch {
      value = null;
    }
    const receipt = receiptFrom(value);
    if (!receipt) throw new Problem('receiptsLine', { line: index + 1 });
    receipts.push(receipt);
    yield index / lines.length;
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
