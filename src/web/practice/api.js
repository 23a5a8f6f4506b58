// Calls the service, and turns each way that a call can go wrong into a `Problem`.

import { fromUtf8, isHex } from '../replay/bytes.js';
import { Problem } from '../replay/problem.js';
import { parseRules } from '../replay/rules.js';

/** @typedef {{ commitment: string, token: string }} Access */
/** One that `isEarlier` is only for those who play it already. @typedef {{ name: string, rules_hash: string, min_stake?: number, max_stake?: number, isEarlier?: boolean }} Game */

const TIMEOUT_MS = 30_000;

/** @param {Uint8Array} bytes @returns {any} null unless they are JSON */
function jsonOf(bytes) {
  try {
    return JSON.parse(fromUtf8(bytes) ?? '');
  } catch {
    return null;
  }
}

/** @param {Response} response @param {any} body */
function refusal({ status, headers }, body) {
  const values = { status, code: String(body?.code ?? status), detail: String(body?.detail ?? status).slice(0, 300) };
  if (status === 429) return new Problem('tooFast', { seconds: Number(headers.get('retry-after')) || 1 });
  if (status >= 500 || status === 408) return new Problem('serverBusy', values);
  if (status === 410) return new Problem('pruned', values);
  return new Problem(status === 401 || status === 404 ? 'unknownToServer' : 'refused', values);
}

/** Throws unless a reply has the expected form. @param {unknown} wellFormed @returns {asserts wellFormed} */
export function expectReply(wellFormed) {
  if (!wellFormed) throw new Problem('badReply');
}

/** Whether the same request may yet be answered. @param {Problem} problem */
export const isTemporary = ({ code }) => ['noAnswer', 'serverBusy', 'tooFast', 'badReply'].includes(code);

/** Whether the service itself, and not a proxy before it, says that it has no such session. @param {Problem} problem */
export const isLost = ({ code, values }) => code === 'unknownToServer' && values.code !== String(values.status);

export class Api {
  /** @type {Map<string, import('../replay/rules.js').Rules>} */
  #rules = new Map();
  #unanswered = 0;

  /** @param {string} pageUrl Routes are relative to it, so a proxy may put the service under a path. */
  constructor(pageUrl) {
    this.base = new URL('v1/', pageUrl).href;
  }

  get isWaiting() {
    return this.#unanswered > 0;
  }

  /** @param {string} path @param {object} [body] makes it a POST @param {string} [token] */
  async #bytes(path, body, token) {
    const headers = { ...(body && { 'content-type': 'application/json' }), ...(token && { authorization: `Bearer ${token}` }) };
    let response, bytes;
    this.#unanswered++;
    try {
      const signal = AbortSignal.timeout(TIMEOUT_MS);
      response = await fetch(this.base + path, { method: body ? 'POST' : 'GET', headers, body: JSON.stringify(body), signal });
      bytes = new Uint8Array(await response.arrayBuffer());
    } catch {
      throw new Problem('noAnswer');
    } finally {
      this.#unanswered--;
    }
    if (!response.ok) throw refusal(response, jsonOf(bytes));
    return bytes;
  }

  /** @param {string} path @param {object} [body] @param {string} [token] */
  async #json(path, body, token) {
    const reply = jsonOf(await this.#bytes(path, body, token));
    expectReply(reply && typeof reply === 'object');
    return reply;
  }

  /** @returns {Promise<Game[] | null>} null if the server offers no practice */
  async practiceGames() {
    const { practice, games, games_for_existing_players: earlier = [] } = await this.#json('games');
    if (practice !== true) return null;
    expectReply([games, earlier].every((list) => Array.isArray(list) && list.every((game) => typeof game?.name === 'string' && isHex(game.rules_hash, 32))));
    return [...games, ...earlier.map((/** @type {Game} */ game) => ({ ...game, isEarlier: true }))];
  }

  /** Only rules that give this hash. @param {string} hash */
  async rules(hash) {
    const rules = this.#rules.get(hash) ?? parseRules(fromUtf8(await this.#bytes(`rules/${hash}`)) ?? '');
    if (rules.hash !== hash) throw new Problem('rulesNotHash');
    this.#rules.set(hash, rules);
    return rules;
  }

  /** @returns {Promise<unknown[]>} */
  async publicKeys() {
    const { keys } = await this.#json('keys');
    expectReply(Array.isArray(keys));
    return keys.map((key) => key?.public_key);
  }

  /** @returns {Promise<unknown[]>} */
  async topWins() {
    const { wins } = await this.#json('practice/top');
    expectReply(Array.isArray(wins));
    return wins;
  }

  /** @param {string} rulesHash @param {boolean} blind */
  commit(rulesHash, blind) {
    return this.#json('practice/sessions', { game: rulesHash, blind: blind || undefined });
  }

  /** @param {string} commitment */
  sessionProof(commitment) {
    return this.#json(`log/practice/sessions/${commitment}`);
  }

  /** @param {number} from @param {number} to sizes of the public log */
  consistencyProof(from, to) {
    return this.#json(`log/practice/consistency?from=${from}&to=${to}`);
  }

  /** @param {Access} access */
  state({ commitment, token }) {
    return this.#json(`sessions/${commitment}`, undefined, token);
  }

  /** @param {Access} access @param {'rounds' | `rounds/${number}/moves` | 'reveal' | 'rotate'} route @param {object} [body] */
  post({ commitment, token }, route, body = {}) {
    return this.#json(`sessions/${commitment}/${route}`, body, token);
  }

  /** @param {Access} access @param {number} nonce */
  round({ commitment, token }, nonce) {
    return this.#json(`sessions/${commitment}/rounds/${nonce}`, undefined, token);
  }

  /** @param {Access} access */
  log({ commitment, token }) {
    return this.#bytes(`sessions/${commitment}/log`, undefined, token);
  }
}
