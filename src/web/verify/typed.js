// Reads what a person typed or pasted. Each function throws a `Problem` that says what to mend.

import { isPlainText } from '../replay/bytes.js';
import { Problem } from '../replay/problem.js';
import { parseRules } from '../replay/rules.js';

const INVISIBLE = /[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff]/g;
const FULL_WIDTH = /[\uff01-\uff5e]/g;
const WORD_BREAK = /[\s"'`,“”‘’>]+/;
const POWERS_OF_TEN = { k: 3, K: 3, M: 6, G: 9, B: 9, T: 12 };

/** Undoes what chat programs and input methods do to a pasted value. @param {string} text */
const plain = (text) => text.replace(INVISIBLE, '').replace(FULL_WIDTH, (wide) => String.fromCharCode(wide.charCodeAt(0) - 0xfee0)).trim();

/** A hash, key or server seed: the one run of 64 digits in a text, or its last words if the value is broken over lines. @param {string} text */
export function typedHex(text) {
  const long = plain(text).split(/[^0-9a-z]+/i).filter((word) => /[0-9a-f]{16}/i.test(word));
  if (long.length === 1 && /^(0x)?[0-9a-f]{64}$/i.test(long[0])) return long[0].slice(-64).toLowerCase();
  const [, label = '', value] = /^(.*[:=])?(.*)$/s.exec(plain(text)) ?? [];
  const words = value.split(WORD_BREAK).filter(Boolean);
  let digits = '';
  for (let word; (word = /^(0x)?([0-9a-f]+)$/i.exec(words.at(-1) ?? ''));) {
    words.pop();
    digits = word[2] + digits;
    if (word[1]) break;
  }
  const stray = /[^0-9a-f]/iu.exec(words.at(-1)?.replace(/^0x/i, '') ?? '');
  const labelHasValue = /[0-9a-f]{16}/i.test(`${label} ${words.join(' ')}`);
  if (stray && digits.length < 64 && (labelHasValue || !digits)) throw new Problem('inputHexDigit', { character: JSON.stringify(stray[0]) });
  if (labelHasValue) throw new Problem('inputHexSeveral');
  if (digits.length === 16) throw new Problem('inputSessionId');
  if (digits.length !== 64) throw new Problem('inputHexLength', { length: digits.length });
  return digits.toLowerCase();
}

/** One public key, or several that are each on one line. @param {string} text */
export function typedKeys(text) {
  const whole = plain(text).split(WORD_BREAK).filter((word) => word.length >= 64);
  return whole.length > 1 ? plain(text).split(WORD_BREAK).filter((word) => /[0-9a-f]{16}/i.test(word)).map(typedHex) : [typedHex(text)];
}

/** Never trimmed (spec 2.2). @param {string} text */
export function typedClientSeed(text) {
  if (!isPlainText(text, 256)) throw new Problem('inputClientSeed');
  return text;
}

/** A labelled hash, such as `rules = 1f…`, is not. @param {string} text */
const looksLikeToml = (text) => !text.startsWith('{') && /^\s*\[\[\w|^\s*name\s*=/m.test(text);

/** @param {string} text */
export function typedRules(text) {
  const trimmed = text.trim();
  if (looksLikeToml(trimmed)) throw new Problem('rulesAreToml');
  return parseRules(trimmed);
}

/** Whether a text is meant as rules, and not as their hash. @param {string} text */
export const looksLikeRules = (text) => text.trim().startsWith('{') || looksLikeToml(text.trim());

/** From the rules, or from the hash itself. @param {string} text */
export function typedRulesHash(text) {
  if (looksLikeRules(text)) return typedRules(text).hash;
  if (!/[0-9a-f]{8}/i.test(plain(text))) throw new Problem('inputRules');
  return typedHex(text);
}

/** A whole number, such as `13308`, `13,308`, `1_000`, `1e6` or `2.5k`. @param {string} text @param {number} min @param {number} max at most 2^53 − 1 */
export function typedNumber(text, min, max) {
  const digits = plain(text).replace(/^\d{1,3}(,\d{3})+$/, (grouped) => grouped.replaceAll(',', '')).replace(/(?<=\d)_(?=\d)/g, '');
  const [, whole, fraction = '', exponent, suffix] = /^(\d+)(?:\.(\d+))?(?:[eE](\d{1,2})|([kKMGBT]))?$/.exec(digits) ?? [];
  if (whole) {
    const power = suffix ? POWERS_OF_TEN[/** @type {keyof typeof POWERS_OF_TEN} */ (suffix)] : Number(exponent ?? 0);
    const [scaled, scale] = [BigInt(whole + fraction) * 10n ** BigInt(power), 10n ** BigInt(fraction.length)];
    if (scaled % scale === 0n && scaled / scale >= min && scaled / scale <= max) return Number(scaled / scale);
  }
  throw new Problem('inputNumber', { min, max });
}

/** @param {string} text @param {number} step the game's stake step @param {number} max @param {number} [min] */
export function typedStake(text, step, max, min = step) {
  const stake = typedNumber(text, min, max);
  if (stake % step !== 0) throw new Problem('stakeOffStep', { step });
  return stake;
}
