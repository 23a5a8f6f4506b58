// Hex and UTF-8 that refuse what they cannot convert exactly.

const HEX_PAIRS = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, '0'));
const encoder = new TextEncoder();
// By default a leading BOM would vanish, though it is part of a seed.
const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
const LONE_SURROGATE = /\p{Surrogate}/u;

/** @param {Uint8Array} bytes */
export function toHex(bytes) {
  let hex = '';
  for (let i = 0; i < bytes.length; i++) hex += HEX_PAIRS[bytes[i]];
  return hex;
}

/**
 * @param {unknown} value
 * @param {number} length in bytes
 * @returns {value is string}
 */
export function isHex(value, length) {
  return typeof value === 'string' && value.length === 2 * length && /^[0-9a-f]*$/.test(value);
}

/** @param {string} hex @param {number} index */
function digitAt(hex, index) {
  const code = hex.charCodeAt(index);
  return code < 97 ? code - 48 : code - 87;
}

/**
 * @param {string} hex
 * @param {number} length in bytes
 */
export function fromHex(hex, length) {
  if (!isHex(hex, length)) throw new RangeError(`expected ${2 * length} lower-case hex digits`);
  const bytes = new Uint8Array(length);
  for (let i = 0; i < length; i++) bytes[i] = 16 * digitAt(hex, 2 * i) + digitAt(hex, 2 * i + 1);
  return bytes;
}

/** @param {string} text */
export function toUtf8(text) {
  // Every lone surrogate would become U+FFFD, so different seeds would hash alike.
  if (LONE_SURROGATE.test(text)) throw new RangeError('text with a lone surrogate has no UTF-8 form');
  return encoder.encode(text);
}

/**
 * @param {Uint8Array} bytes
 * @returns {string | null} null unless the bytes are UTF-8
 */
export function fromUtf8(bytes) {
  try {
    return decoder.decode(bytes);
  } catch {
    return null;
  }
}

/**
 * Whether a value can be a name (spec 1.1) or a client seed (2.2).
 * @param {unknown} value
 * @param {number} maxBytes
 * @returns {value is string}
 */
export function isPlainText(value, maxBytes) {
  return typeof value === 'string' && /^[^\p{Cc}\p{Surrogate}]+$/u.test(value) && toUtf8(value).length <= maxBytes;
}

/** @param {Uint8Array[]} parts */
export function joinBytes(...parts) {
  const joined = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    joined.set(part, offset);
    offset += part.length;
  }
  return joined;
}

/**
 * @param {string} text with its padding
 * @returns {Uint8Array | null} null unless it is base64
 */
export function fromBase64(text) {
  if (text.length % 4 !== 0 || !/^[A-Za-z0-9+/]*={0,2}$/.test(text)) return null;
  const binary = atob(text);
  return new Uint8Array(binary.length).map((_, i) => binary.charCodeAt(i));
}
