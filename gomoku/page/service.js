// Calls the server, and keeps what this browser must remember.

/** @typedef {'black' | 'white'} Colour */
/** @typedef {{ nickname?: string, computer?: string }} Seat */
/**
 * @typedef {object} Game
 * @property {number} id
 * @property {Seat} black
 * @property {Seat} white
 * @property {Colour} you
 * @property {string[]} moves
 * @property {Colour | null} turn
 * @property {number | null} milliseconds_left
 * @property {string | null} ending
 * @property {Colour | null} winner
 * @property {string} commitment
 */
/** @typedef {{ nickname: string, points: { computer: number, player: number }, next_commitment: string, waiting: boolean, game: Game | null }} State */

const RECONNECT_MS = 1000;
/** The server sends a sign of life every three seconds. A connection can die without any error. */
const SILENCE_MS = 8000;
const KEPT_GAMES = 200;

/** Throws an error whose message is the refusal's code. @param {string} method @param {string} path @param {object} [body] @returns {Promise<any>} */
export async function call(method, path, body) {
  const request = { method, headers: { 'content-type': 'application/json' }, body: JSON.stringify(body), keepalive: true, signal: AbortSignal.timeout(15_000) };
  const response = await fetch(`api/${path}`, request).catch(() => null);
  const reply = await response?.json().catch(() => null);
  if (!response?.ok) throw new Error(reply?.code ?? 'no_answer');
  return reply;
}

/** @type {EventSource | undefined} */
let events;
let timer = 0;

/**
 * Follows the player's state through lost connections, until the login ends. A new call replaces the last.
 * @param {(state: State | null) => void} onState gets null when there is no login
 * @param {() => void} onOffline
 */
export function follow(onState, onOffline) {
  /** @param {number} milliseconds */
  const reconnectIn = (milliseconds) => {
    clearTimeout(timer);
    timer = setTimeout(() => follow(onState, onOffline), milliseconds);
  };
  events?.close();
  events = new EventSource('api/events');
  reconnectIn(SILENCE_MS);
  events.addEventListener('alive', () => reconnectIn(SILENCE_MS));
  events.onmessage = ({ data }) => {
    reconnectIn(SILENCE_MS);
    onState(JSON.parse(data));
  };
  events.onerror = async () => {
    events?.close();
    clearTimeout(timer);
    // An event stream does not say why it failed.
    const cause = await call('GET', 'state').then(() => null, (error) => error.message);
    if (cause === 'not_logged_in') return onState(null);
    onOffline();
    reconnectIn(RECONNECT_MS);
  };
}

/** Where storage is blocked, values last until the page closes. @type {Record<string, unknown>} */
const memory = {};

/** @param {string} name @returns {any} */
export function kept(name) {
  try {
    return JSON.parse(localStorage[`gomoku/${name}`]);
  } catch {
    return memory[name];
  }
}

/** @param {string} name @param {unknown} value */
export function keep(name, value) {
  try {
    localStorage[`gomoku/${name}`] = JSON.stringify(value);
  } catch {
    memory[name] = value;
  }
}

/** The client seed that this browser sent for a commitment. @param {string} commitment @returns {string | undefined} */
export const seedSentFor = (commitment) => kept('seeds')?.[commitment];

/** Makes a client seed only now that the commitment is known, and keeps the two for checking the game. @param {string} commitment */
export function entryFor(commitment) {
  const seed = seedSentFor(commitment) ?? [...crypto.getRandomValues(new Uint32Array(4))].map((word) => word.toString(16).padStart(8, '0')).join('');
  keep('seeds', Object.fromEntries([...Object.entries(kept('seeds') ?? {}).slice(-KEPT_GAMES), [commitment, seed]]));
  return { commitment, client_seed: seed };
}
