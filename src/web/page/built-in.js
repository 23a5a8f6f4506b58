// The games built into the gemfall that wrote this page.

import { fromBase64, fromUtf8 } from '../replay/bytes.js';
import { parseRules } from '../replay/rules.js';
import { byId } from './dom.js';

/** @type {import('../replay/rules.js').Rules[] | undefined} */
let games;

/** The page holds one canonical form a line, in base64. */
export function builtInGames() {
  return (games ??= (fromUtf8(fromBase64(byId('games').textContent ?? '') ?? new Uint8Array()) ?? '').split('\n').map(parseRules));
}

/** @param {string} hash */
export const builtInWithHash = (hash) => builtInGames().find((rules) => rules.hash === hash);
