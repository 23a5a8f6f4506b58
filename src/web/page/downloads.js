// Hands the player the two files that `gemfall verify` needs: the operator's log, and the player's own copies.

import { COPIES_VERSION } from '../verify/records.js';
import { html } from './dom.js';

/** @typedef {import('../practice/session.js').Session} Session */

const URL_LIFE_MS = 60_000;

/** @param {Session} session @param {'gfr' | 'copies.json'} ending */
export const fileName = ({ stored }, ending) => `gemfall-${stored.commitment.slice(0, 16)}.${ending}`;

/** @param {string} name @param {string | Uint8Array} contents */
export function download(name, contents) {
  const href = URL.createObjectURL(new Blob([/** @type {BlobPart} */ (contents)], { type: 'application/octet-stream' }));
  html('a', { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), URL_LIFE_MS);
}

/**
 * Everything kept but the token and the unused links, with which someone else could play on.
 * @param {Session} session @param {import('../practice/checkpoints.js').PublicLogCheck} [publicLog]
 */
export function saveCopies(session, publicLog) {
  const { stored, rules, receipts } = session;
  const { unplayed } = stored;
  const copies = {
    gemfall_copies: COPIES_VERSION,
    commitment: stored.commitment,
    rules_hash: rules.hash,
    // A log without rounds has no client seed to compare.
    client_seed: receipts.length > 0 || stored.open ? stored.clientSeed : undefined,
    blind: Boolean(stored.blind),
    public_key: stored.seal.publicKey,
    serial: stored.seal.serial,
    seal_signature: stored.seal.signature,
    next_commitment: stored.nextCommitment,
    next_signature: stored.nextSignature,
    server_seed: stored.serverSeed,
    checkpoint: publicLog?.proof,
    earlier_checkpoint: publicLog?.fault && publicLog.earlier?.note,
    open: stored.open?.receipt && { receipt: stored.open.receipt },
    open_round: stored.open ?? undefined,
    unplayed_bet: unplayed ? { nonce: receipts.length, stake: unplayed.stake, level: unplayed.level, client_seed: session.clientSeedOf(receipts.length) } : undefined,
    disputed_reply: stored.dispute?.reply,
    rules: JSON.parse(rules.canonical),
    receipts,
  };
  download(fileName(session, 'copies.json'), `${JSON.stringify(copies, null, 1)}\n`);
}
