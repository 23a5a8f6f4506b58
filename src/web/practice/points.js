// The one balance: the points granted, and what every session has won, lost or has at stake. No session holds a copy of it.

export const STARTING_POINTS = 10_000;

export class Points {
  /**
   * @param {import('./store.js').SessionStore} store
   * @param {(stored: import('./session.js').StoredSession) => import('./session.js').Session | null} sessionOf
   */
  constructor(store, sessionOf) {
    this.store = store;
    this.sessionOf = sessionOf;
    // Version 1.0.0 kept the balance in the last session, before any stake in play. Its refills are known only from that.
    const released = store.sessions.filter(({ points }) => Number.isInteger(points));
    const balance = released.at(-1)?.points;
    if (balance === undefined || store.value('granted') !== null) return;
    store.setValue('granted', released.reduce((rest, stored) => rest - (sessionOf(stored)?.settledNet ?? 0), balance));
  }

  /** The starting points and every refill. @returns {number} */
  get #granted() {
    const granted = this.store.value('granted');
    return Number.isInteger(granted) ? granted : STARTING_POINTS;
  }

  get balance() {
    return this.store.entries.reduce((total, entry) => total + ('removed' in entry ? entry.net : (this.sessionOf(entry)?.net ?? 0)), this.#granted);
  }

  /** Brings a lower balance back up to the starting points. */
  refill() {
    this.store.setValue('granted', this.#granted + Math.max(STARTING_POINTS - this.balance, 0));
  }
}
