// Verifies a log without freezing the page.

import { findSignedReceipts } from '../verify/native-ed25519.js';
import { verifying } from '../verify/verify.js';
import { inSlices, nextTask } from './slices.js';

/** About how much of the time goes to signatures, when every round has a receipt. */
const SIGNATURE_SHARE = 0.6;

/**
 * @param {Uint8Array | import('../replay/log.js').Log} log @param {import('../verify/copies.js').Copies} copies
 * @param {string | undefined} sealKey the key that the log is expected to be sealed with
 * @param {AbortSignal} signal @param {(share: number) => void} onProgress
 * @returns {Promise<import('../verify/verify.js').Report | null>} null if it was aborted
 */
export async function checkLog(log, copies, sealKey, signal, onProgress) {
  const signed = sealKey === undefined ? undefined : await findSignedReceipts(sealKey, copies.receipts ?? [], async (share) => {
    // Chromium checks a signature on the page's own thread, so awaiting the result does not let the page draw or take input.
    await nextTask();
    if (!signal.aborted) onProgress(share * SIGNATURE_SHARE);
    return !signal.aborted;
  });
  const done = signed?.receipts.size ? SIGNATURE_SHARE : 0;
  return inSlices(verifying(log, copies, signed), signal, (share) => onProgress(done + share * (1 - done)));
}
