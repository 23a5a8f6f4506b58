// Checks many receipts with the platform's own Ed25519, which is several times as fast as ours.
// It can only spare `verifying` work: whatever is not accepted here gets the usual strict check.

import { fromHex, toUtf8 } from '../replay/bytes.js';
import { isStrictKey, isStrictSignature } from './ed25519.js';
import { receiptStatement } from './statements.js';

/** @typedef {import('./statements.js').Receipt} Receipt */
/** @typedef {{ publicKey: string, receipts: Set<Receipt> }} SignedReceipts */

/** About as many as fit between two frames. */
const BATCH = 128;

/** A signature whose R has a part of small order. It is valid only if the equation is multiplied by the cofactor, which 6.1 forbids. */
export const COFACTORED_ONLY = {
  publicKey: 'b862409fb5c4c4123df2abf7462b88f041ad36dd6864ce872fd5472be363c5b1',
  message: 'm',
  signature: 'c891dd2fc0ca87a7460193895e046a914c11b66fdffa8e6b7c3ba83138499c70dce67ad5fd504ef82f807983862324aadd105d62d67848d9d844cc9c2b380e05',
};

/** @param {string} publicKey */
async function nativeCheck(publicKey) {
  const key = await crypto.subtle.importKey('raw', fromHex(publicKey, 32), 'Ed25519', false, ['verify']);
  /** @param {string} message @param {string} signature */
  return (message, signature) => crypto.subtle.verify('Ed25519', key, fromHex(signature, 64), toUtf8(message));
}

/**
 * The receipts that this key is found to have signed. There are none where the platform lacks Ed25519, or checks another equation.
 * @param {string} publicKey @param {Receipt[]} receipts
 * @param {(share: number) => boolean | Promise<boolean>} onProgress is awaited before each batch, and says whether to go on
 * @returns {Promise<SignedReceipts>}
 */
export async function findSignedReceipts(publicKey, receipts, onProgress) {
  /** @type {SignedReceipts} */
  const signed = { publicKey, receipts: new Set() };
  if (receipts.length === 0 || !isStrictKey(publicKey)) return signed;
  try {
    if (await (await nativeCheck(COFACTORED_ONLY.publicKey))(COFACTORED_ONLY.message, COFACTORED_ONLY.signature)) return signed;
    const isSigned = await nativeCheck(publicKey);
    for (let from = 0; from < receipts.length && (await onProgress(from / receipts.length)); from += BATCH) {
      await Promise.all(receipts.slice(from, from + BATCH).map(async (receipt) => {
        if (isStrictSignature(receipt.signature) && (await isSigned(receiptStatement(receipt), receipt.signature))) signed.receipts.add(receipt);
      }));
    }
  } catch {
    // Plain http has no `crypto.subtle`, and older browsers have no Ed25519.
  }
  return signed;
}
