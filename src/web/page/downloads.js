// Hands the player the files that `gemfall verify` needs.

import { html } from './dom.js';

/** @typedef {import('../practice/session.js').Session} Session */

const URL_LIFE_MS = 60_000;

/** @param {Session} session @param {string} ending @param {string | Uint8Array} contents */
export function download({ kept }, ending, contents) {
  const href = URL.createObjectURL(new Blob([/** @type {BlobPart} */ (contents)], { type: 'application/octet-stream' }));
  html('a', { href, download: `gemfall-${kept.commitment.slice(0, 16)}.${ending}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), URL_LIFE_MS);
}

/** @param {Session} session */
export function saveReceipts(session) {
  download(session, 'receipts.jsonl', session.receipts.map((receipt) => `${JSON.stringify(receipt)}\n`).join(''));
}

/** Everything kept but the rounds and the token. @param {Session} session */
export function saveCopies(session) {
  const { kept, rules } = session;
  const copies = {
    commitment: kept.commitment,
    rules_hash: rules.hash,
    client_seed: kept.clientSeed,
    public_key: kept.seal.publicKey,
    serial: kept.seal.serial,
    seal_signature: kept.seal.signature,
    next_commitment: kept.nextCommitment,
    server_seed: kept.serverSeed,
    open_round: kept.open ?? undefined,
    disputed_reply: kept.dispute?.reply,
    rules: JSON.parse(rules.canonical),
  };
  download(session, 'copies.json', `${JSON.stringify(copies, null, 2)}\n`);
}
