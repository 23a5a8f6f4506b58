// Strict Ed25519 verification (RFC 8032, spec 6.1). WebCrypto does not promise to refuse points of
// small order. Only public values pass through here, so nothing needs to take constant time.

import { fromHex, joinBytes, toHex, toUtf8 } from '../replay/bytes.js';
import { sha512 } from './sha512.js';

/** Extended coordinates, each reduced only to above −P and below P. */
/** @typedef {{ x: bigint, y: bigint, z: bigint, t: bigint }} Point */

const P = 2n ** 255n - 19n;
const ORDER = 2n ** 252n + 27742317777372353535851937790883648493n;
const WINDOW_BITS = 6n;
const WINDOW_SIZE = 1n << WINDOW_BITS;

/** @param {bigint} value */
const reduce = (value) => ((value % P) + P) % P;

/** @param {bigint} base @param {bigint} exponent */
function power(base, exponent) {
  let result = 1n;
  for (; exponent > 0n; exponent >>= 1n, base = (base * base) % P) {
    if (exponent & 1n) result = (result * base) % P;
  }
  return reduce(result);
}

/** By Euclid's algorithm, which is several times faster than `power`. @param {bigint} value */
function invert(value) {
  let [a, b, x, y] = [reduce(value), P, 1n, 0n];
  while (a > 1n) {
    const quotient = b / a;
    [a, b, x, y] = [b - quotient * a, a, y - quotient * x, x];
  }
  return reduce(x);
}

const D = reduce(-121665n * invert(121666n));
const ROOT_OF_MINUS_ONE = power(2n, (P - 1n) / 4n);
const IDENTITY = { x: 0n, y: 1n, z: 1n, t: 0n };

/** @param {Uint8Array} bytes */
const littleEndian = (bytes) => BigInt(`0x${toHex(bytes.slice().reverse())}`);

/** The complete addition law, which also doubles. @param {Point} p @param {Point} q @returns {Point} */
function add(p, q) {
  const a = ((p.y - p.x) * (q.y - q.x)) % P;
  const b = ((p.y + p.x) * (q.y + q.x)) % P;
  const c = (2n * D * p.t * q.t) % P;
  const d = (2n * p.z * q.z) % P;
  const e = b - a, f = d - c, g = d + c, h = b + a;
  return { x: (e * f) % P, y: (g * h) % P, z: (f * g) % P, t: (e * h) % P };
}

/** @param {bigint} encoded @returns {Point | null} */
function decode(encoded) {
  const y = BigInt.asUintN(255, encoded);
  const odd = encoded >> 255n;
  const square = reduce((y * y - 1n) * invert(D * y * y + 1n));
  let x = power(square, (P + 3n) / 8n);
  if ((x * x) % P !== square) x = (x * ROOT_OF_MINUS_ONE) % P;
  if (y >= P || (x * x) % P !== square || (x === 0n && odd)) return null;
  if ((x & 1n) !== odd) x = P - x;
  return { x, y, z: 1n, t: (x * y) % P };
}

/** @param {Point} point */
function encode({ x, y, z }) {
  const scale = invert(z);
  return reduce(y * scale) | ((reduce(x * scale) & 1n) << 255n);
}

/**
 * One key signs every receipt, so its multiples are worth a table.
 * @param {Point} point
 * @returns {(scalar: bigint) => Point} for scalars below the group order
 */
function multiplier(point) {
  /** @type {Point[][]} */
  const windows = [];
  for (let covered = 1n; covered < ORDER; covered *= WINDOW_SIZE) {
    const multiples = [IDENTITY];
    while (multiples.length <= WINDOW_SIZE) multiples.push(add(multiples[multiples.length - 1], point));
    windows.push(multiples);
    point = multiples[multiples.length - 1];
  }
  return (scalar) => windows.reduce(
    (total, multiples, i) => add(total, multiples[Number((scalar >> (BigInt(i) * WINDOW_BITS)) % WINDOW_SIZE)]),
    IDENTITY,
  );
}

/** @type {((scalar: bigint) => Point) | undefined} */
let timesBase;

/** The y of each point of small order. Those of order 8 are the roots of d·y⁴ + 2y² = 1. */
const ORDER_8_Y = 55188659117513257062467267217118295137698188065244968500265048394206261417927n;
const SMALL_ORDER_YS = [0n, 1n, P - 1n, ORDER_8_Y, P - ORDER_8_Y];

/** @param {string} publicKey @returns {Point | null} null unless it is the canonical encoding of a point of large order */
function strictKey(publicKey) {
  const key = decode(littleEndian(fromHex(publicKey, 32)));
  return key && !SMALL_ORDER_YS.includes(key.y) ? key : null;
}

/** @param {string} publicKey */
export const isStrictKey = (publicKey) => strictKey(publicKey) !== null;

/** Whether S is below the group order, and R is canonical and not of small order. @param {string} signature */
export function isStrictSignature(signature) {
  const bytes = fromHex(signature, 64);
  const y = BigInt.asUintN(255, littleEndian(bytes.subarray(0, 32)));
  return littleEndian(bytes.subarray(32)) < ORDER && y < P && !SMALL_ORDER_YS.includes(y);
}

/** @typedef {(message: string, signature: string) => boolean} SignatureCheck */

/**
 * @param {string} publicKey in hex, as are the signatures
 * @returns {SignatureCheck}
 */
export function signatureCheck(publicKey) {
  const keyBytes = fromHex(publicKey, 32);
  const key = strictKey(publicKey);
  if (!key) return () => false;
  const timesMinusKey = multiplier({ ...key, x: -key.x, t: -key.t });

  return (message, signature) => {
    if (!isStrictSignature(signature)) return false;
    const bytes = fromHex(signature, 64);
    const r = bytes.subarray(0, 32);
    const s = littleEndian(bytes.subarray(32));
    const challenge = littleEndian(sha512(joinBytes(r, keyBytes, toUtf8(message)))) % ORDER;
    timesBase ??= multiplier(/** @type {Point} */ (decode(reduce(4n * invert(5n)))));
    const expected = add(timesBase(s), timesMinusKey(challenge));
    // Comparing encodings also refuses an R that is off the curve.
    return encode(expected) === littleEndian(r);
  };
}
