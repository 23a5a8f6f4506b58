// Keeps sessions in the browser's storage, which tabs share. A session is one entry, so a write stores all of a change or none.

import { isHex, toHex } from '../replay/bytes.js';
import { Problem } from '../replay/problem.js';

/** @typedef {import('./session.js').StoredSession} StoredSession */
/**
 * What is left of a session that the player removed: enough for the balance, and to refuse its commitment if it is offered again.
 * @typedef {{ removed: true, commitment: string, order: number, rulesHash: string, net: number }} RemovedSession
 */
/** @typedef {StoredSession | RemovedSession} Entry */

const PREFIX = 'gemfall/1/';
const SESSION = `${PREFIX}session/`;

/** @param {number} length in bytes */
export const randomHex = (length) => toHex(crypto.getRandomValues(new Uint8Array(length)));

/** @param {string | null} text @returns {any} null unless it is JSON */
function parsed(text) {
  try {
    return JSON.parse(text ?? '');
  } catch {
    return null;
  }
}

/** @param {string | null} text @returns {Entry | null} */
function parseEntry(text) {
  const entry = parsed(text);
  if (!isHex(entry?.commitment, 32) || !Number.isInteger(entry.order)) return null;
  if (entry.removed) return Number.isInteger(entry.net) ? entry : null;
  return isHex(entry.seal?.publicKey, 32) && Array.isArray(entry.rounds) && typeof entry.clientSeed === 'string' ? entry : null;
}

export class SessionStore {
  /** @type {Problem | null} */
  warning = null;
  /** Whether storage works, but had no room for the last change. */
  isFull = false;
  /**
   * By commitment. Memory has every entry, even when storage fails.
   * @type {Map<string, Entry>}
   */
  #entries = new Map();
  /**
   * Each entry's text as this tab last read or wrote it. Other text in storage is another tab's.
   * @type {Map<string, string>}
   */
  #texts = new Map();
  /** @type {Set<Entry>} */
  #unsaved = new Set();
  /** The values that storage refused. @type {Map<string, unknown>} */
  #unsavedValues = new Map();

  /** @param {() => Storage} storage A function, since even naming `localStorage` throws where it is blocked. */
  constructor(storage) {
    this.storage = storage;
    this.sync();
  }

  /** Oldest first, removed sessions included. */
  get entries() {
    return [...this.#entries.values()].sort((a, b) => a.order - b.order || (a.commitment < b.commitment ? -1 : 1));
  }

  /** Oldest first. */
  get sessions() {
    return this.entries.flatMap((entry) => ('removed' in entry ? [] : [entry]));
  }

  /** Reads what other tabs have written. An entry that they left alone stays the same object. */
  sync() {
    try {
      const storage = this.storage();
      for (const key of Object.keys(storage).filter((name) => name.startsWith(SESSION))) {
        const [commitment, text] = [key.slice(SESSION.length), storage.getItem(key)];
        if (text === null || text === this.#texts.get(commitment)) continue;
        const [outdated, entry] = [this.#entries.get(commitment), parseEntry(text)];
        if (outdated) this.#unsaved.delete(outdated);
        this.#texts.set(commitment, text);
        if (entry) this.#entries.set(commitment, entry);
        else this.warning = new Problem('keptDamaged');
      }
    } catch {
      this.warning = new Problem('storageFailed');
    }
  }

  /** @param {Entry} entry @throws {Problem} if another tab has changed this session since the entry was read */
  save(entry) {
    const { commitment } = entry;
    const inStorage = this.#read(SESSION + commitment);
    const replaced = !('removed' in entry) && (this.#entries.get(commitment) ?? entry) !== entry;
    if (replaced || (inStorage !== null && inStorage !== this.#texts.get(commitment))) throw new Problem('otherTab');
    this.#unsaved.delete(this.#entries.get(commitment) ?? entry);
    this.#entries.set(commitment, entry);
    this.#unsaved.add(entry);
    this.#flush();
  }

  /** A small value that tabs share, where the last write wins. @param {string} name @returns {any} null if there is none */
  value(name) {
    return this.#unsavedValues.has(name) ? this.#unsavedValues.get(name) : parsed(this.#read(PREFIX + name));
  }

  /** @param {string} name @param {unknown} value null removes it */
  setValue(name, value) {
    try {
      if (value === null) this.storage().removeItem(PREFIX + name);
      else this.storage().setItem(PREFIX + name, JSON.stringify(value));
      this.#unsavedValues.delete(name);
    } catch (error) {
      this.#unsavedValues.set(name, value);
      this.#noteFailedWrite(error);
    }
  }

  /** @param {unknown} error */
  #noteFailedWrite(error) {
    this.isFull = error instanceof DOMException && error.name === 'QuotaExceededError';
    this.warning = new Problem(this.isFull ? 'storageFull' : 'storageFailed');
  }

  /** @param {string} key */
  #read(key) {
    try {
      return this.storage().getItem(key);
    } catch {
      return null;
    }
  }

  /** @param {Entry} entry */
  #write(entry) {
    const text = JSON.stringify(entry);
    this.storage().setItem(SESSION + entry.commitment, text);
    this.#texts.set(entry.commitment, text);
  }

  /** The newest change goes first, since a removal makes room for the others. */
  #flush() {
    try {
      for (const entry of [...this.#unsaved].reverse()) {
        this.#write(entry);
        this.#unsaved.delete(entry);
      }
      [this.warning, this.isFull] = [null, false];
    } catch (error) {
      this.#noteFailedWrite(error);
    }
  }
}
