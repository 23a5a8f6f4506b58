// What a player holds of one round, and how each piece is compared with that round (spec 7.2, check 6.5).

import { isHex } from '../replay/bytes.js';
import { Problem } from '../replay/problem.js';
import { sameSwap, swapsOf } from '../replay/score.js';
import { RECEIPT_FIELDS } from './statements.js';

/** @typedef {import('./statements.js').Receipt} Receipt */
/** @typedef {import('./statements.js').MovesReceipt} MovesReceipt */
/** @typedef {import('../replay/journey.js').Played} Played */
/**
 * The figures that came beside a receipt. They are not signed, but they are what the player saw.
 * @typedef {{ commitment: string, nonce: number, figures: Partial<Record<(typeof SHOWN_FIGURES)[number], number>> }} ShownFigures
 */

export const SHOWN_FIGURES = /** @type {const} */ (['nonce', 'level', 'stake', 'cost', 'win', 'pay', 'progress', 'bonus_win']);

/**
 * A copy with its hex in lower case, or null if a field is missing or malformed.
 * @param {any} value @param {Record<string, number>} hexFields with their lengths in bytes @param {string[]} numberFields
 */
function withFields(value, hexFields, numberFields) {
  const copy = { ...value };
  for (const [field, length] of Object.entries(hexFields)) {
    if (typeof copy[field] === 'string') copy[field] = copy[field].toLowerCase();
    if (!isHex(copy[field], length)) return null;
  }
  return numberFields.every((field) => Number.isSafeInteger(copy[field]) && copy[field] >= 0) ? copy : null;
}

/** @param {unknown} value parsed JSON @returns {Receipt | null} */
export const receiptFrom = (value) =>
  withFields(value, { commitment: 32, result: 32, previous: 32, signature: 64 }, ['nonce', 'level', 'stake', 'win', 'bonus_win']);

/** @param {unknown} value parsed JSON @returns {MovesReceipt | null} */
export function movesReceiptFrom(value) {
  const receipt = withFields(value, { commitment: 32, signature: 64 }, ['nonce', 'level', 'stake']);
  /** @param {unknown} swap */
  const isSwap = (swap) => Array.isArray(swap) && swap.length === 2 && swap.every(Number.isInteger);
  return Array.isArray(receipt?.swaps) && receipt.swaps.every(isSwap) ? receipt : null;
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

/** Throws unless a round went on from the moves that the operator signed. @param {MovesReceipt} receipt @param {Played} played */
export function compareMoves(receipt, played) {
  const field = /** @type {const} */ (['level', 'stake']).find((name) => receipt[name] !== played[name]);
  if (field) throw new Problem('receiptDiffers', { field, signed: receipt[field], logged: played[field] }).at(played.nonce);
  const made = swapsOf(played);
  const index = receipt.swaps.findIndex((swap, i) => !sameSwap(swap, made[i]));
  if (index >= 0) throw new Problem('movesDiffer', { move: index + 1 }).at(played.nonce);
}

/** @param {ShownFigures} shown @param {Played} played */
export function compareShown({ figures }, played) {
  const logged = { ...played, bonus_win: played.bonus?.win ?? 0 };
  const field = SHOWN_FIGURES.find((name) => name in figures && figures[name] !== logged[name]);
  if (field) throw new Problem('shownDiffers', { field, shown: figures[field] ?? 0, logged: logged[field] }).at(played.nonce);
}
