// Reads what a person typed or pasted. Each function throws a `Problem` that says what to mend.

import { isPlainText } from '../replay/bytes.js';
import { Problem } from '../replay/problem.js';
import { parseRules } from '../replay/rules.js';

/** A hash, key or server seed, in either case. @param {string} text */
export function typedHex(text) {
  const digits = text.trim();
  const stray = /[^0-9a-fA-F]/u.exec(digits);
  if (stray) throw new Problem('inputHexDigit', { character: JSON.stringify(stray[0]) });
  if (digits.length === 16) throw new Problem('inputSessionId');
  if (digits.length !== 64) throw new Problem('inputHexLength', { length: digits.length });
  return digits.toLowerCase();
}

/** One or more public keys. @param {string} text */
export const typedKeys = (text) => text.trim().split(/[\s,]+/).map(typedHex);

/** Never trimmed (spec 2.2). @param {string} text */
export function typedClientSeed(text) {
  if (!isPlainText(text, 256)) throw new Problem('inputClientSeed');
  return text;
}

/** @param {string} text */
const looksLikeToml = (text) => !text.startsWith('{') && /^\s*(\[\[\w|\w+\s*=)/m.test(text);

/** @param {string} text */
export function typedRules(text) {
  const trimmed = text.trim();
  if (looksLikeToml(trimmed)) throw new Problem('rulesAreToml');
  return parseRules(trimmed);
}

/** From the rules, or from the hash itself. @param {string} text */
export function typedRulesHash(text) {
  const trimmed = text.trim();
  if (trimmed.startsWith('{') || looksLikeToml(trimmed)) return typedRules(trimmed).hash;
  if (trimmed.length < 60 && /[^0-9a-f]/i.test(trimmed)) throw new Problem('inputRules');
  return typedHex(trimmed);
}

/** @param {string} text @param {number} min @param {number} max at most 2^53 − 1 */
export function typedNumber(text, min, max) {
  const number = Number(text);
  if (!/^\d+$/.test(text.trim()) || number < min || number > max) throw new Problem('inputNumber', { min, max });
  return number;
}
