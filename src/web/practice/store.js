// Keeps sessions in the browser's storage. Each is one entry, so a round and its points are stored together.

import { isHex, toHex } from '../replay/bytes.js';
import { Problem } from '../replay/problem.js';

/** @typedef {import('./session.js').StoredSession} StoredSession */

const SESSION = 'gemfall/1/session/';
/** Changes with every write, so that a tab can tell when another has written. */
const REVISION = 'gemfall/1/revision';

/** @param {number} length in bytes */
export const randomHex = (length) => toHex(crypto.getRandomValues(new Uint8Array(length)));

/** @param {string} text @returns {StoredSession | null} */
function parseStored(text) {
  try {
    const kept = JSON.parse(text);
    const sound = isHex(kept.commitment, 32) && isHex(kept.seal.publicKey, 32) && Array.isArray(kept.rounds)
      && [kept.order, kept.points].every(Number.isInteger) && typeof kept.clientSeed === 'string';
    return sound ? kept : null;
  } catch {
    return null;
  }
}

export class SessionStore {
  /** Oldest first. Memory has them all, even when storage fails. @type {StoredSession[]} */
  sessions = [];
  /** @type {Problem | null} */
  warning = null;
  /** @type {Set<StoredSession>} */
  #unsaved = new Set();
  /** @type {string | null} */
  #revision = null;

  /** @param {() => Storage} storage A function, since even naming `localStorage` throws where it is blocked. */
  constructor(storage) {
    this.storage = storage;
    this.load();
  }

  load() {
    try {
      const storage = this.storage();
      this.#revision = storage.getItem(REVISION);
      const entries = Object.keys(storage).filter((key) => key.startsWith(SESSION)).map((key) => parseStored(storage[key]));
      const stored = entries.flatMap((kept) => kept ?? []);
      // A session that never reached storage exists only here.
      const onlyHere = [...this.#unsaved].filter(({ commitment }) => !stored.some((kept) => kept.commitment === commitment));
      this.#unsaved = new Set(onlyHere);
      this.sessions = [...stored, ...onlyHere].sort((a, b) => a.order - b.order);
      if (stored.length < entries.length) this.warning = new Problem('keptDamaged');
    } catch {
      this.warning = new Problem('storageFailed');
    }
  }

  /** Throws if another tab has written since this one last read. */
  checkCurrent() {
    let revision;
    try {
      revision = this.storage().getItem(REVISION);
    } catch {
      // Tabs without storage share nothing.
      return;
    }
    if (revision !== this.#revision) throw new Problem('otherTab');
  }

  /** @param {StoredSession} kept */
  save(kept) {
    this.checkCurrent();
    if (!this.sessions.includes(kept)) this.sessions.push(kept);
    this.#unsaved.add(kept);
    this.#write();
  }

  /** @param {StoredSession} kept */
  remove(kept) {
    this.checkCurrent();
    this.sessions = this.sessions.filter((other) => other !== kept);
    this.#unsaved.delete(kept);
    this.#write(kept);
  }

  /** @param {StoredSession} [removed] */
  #write(removed) {
    try {
      const storage = this.storage();
      if (removed) storage.removeItem(SESSION + removed.commitment);
      const revision = randomHex(8);
      storage.setItem(REVISION, revision);
      this.#revision = revision;
      for (const kept of this.#unsaved) {
        storage.setItem(SESSION + kept.commitment, JSON.stringify(kept));
        this.#unsaved.delete(kept);
      }
      this.warning = null;
    } catch {
      this.warning = new Problem('storageFailed');
      this.#markBehind();
    }
  }

  /** Otherwise, after a reload, the rounds that storage missed would look like the server's invention. */
  #markBehind() {
    try {
      for (const { commitment } of this.#unsaved) {
        const stored = parseStored(this.storage().getItem(SESSION + commitment) ?? '');
        // The entry keeps its length, so this fits in a full store.
        if (stored) this.storage().setItem(SESSION + commitment, JSON.stringify({ ...stored, behind: 1 }));
      }
    } catch {
      // The warning already says that storage cannot be relied on.
    }
  }
}
