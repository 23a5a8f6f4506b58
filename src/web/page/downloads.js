// Hands the player the files that `gemfall verify` needs.

import { html } from './dom.js';

/** @typedef {import('../practice/session.js').Session} Session */

const URL_LIFE_MS = 60_000;

/** @param {Session} session @param {string} ending @param {string | Uint8Array} contents */
export function download({ stored }, ending, contents) {
  const href = URL.createObjectURL(new Blob([/** @type {BlobPart} */ (contents)], { type: 'application/octet-stream' }));
  html('a', { href, download: `gemfall-${stored.commitment.slice(0, 16)}.${ending}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), URL_LIFE_MS);
}

/** @param {Session} session */
export function saveReceipts(session) {
  download(session, 'receipts.jsonl', session.receipts.map((receipt) => `${JSON.stringify(receipt)}\n`).join(''));
}

/** Everything kept but the rounds and the token. @param {Session} session */
export function saveCopies(session) {
  const { stored, rules } = session;
  const copies = {
    commitment: stored.commitment,
    rules_hash: rules.hash,
    client_seed: stored.clientSeed,
    public_key: stored.seal.publicKey,
    serial: stored.seal.serial,
    seal_signature: stored.seal.signature,
    next_commitment: stored.nextCommitment,
    server_seed: stored.serverSeed,
    open_round: stored.open ?? undefined,
    disputed_reply: stored.dispute?.reply,
    rules: JSON.parse(rules.canonical),
  };
  download(session, 'copies.json', `${JSON.stringify(copies, null, 2)}\n`);
}
