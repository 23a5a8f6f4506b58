// SHA-256 (FIPS 180-4). `crypto.subtle` is missing on plain http, and too slow to await once a round.

import { toHex, toUtf8 } from './bytes.js';

/**
 * SHA-2's constants: the first 64 bits of the fractional parts of the roots of the first primes.
 * @param {number} count
 * @param {bigint} degree
 */
export function rootFractions(count, degree) {
  /** @type {bigint[]} */
  const primes = [];
  for (let n = 2n; primes.length < count; n++) {
    if (primes.every((prime) => n % prime !== 0n)) primes.push(n);
  }
  return primes.map((prime) => {
    let root = 0n;
    for (let bit = 1n << 68n; bit > 0n; bit >>= 1n) {
      if ((root | bit) ** degree <= prime << (64n * degree)) root |= bit;
    }
    return BigInt.asUintN(64, root);
  });
}

/** @param {bigint} fraction */
const highHalf = (fraction) => Number(fraction >> 32n);
const START = Int32Array.from(rootFractions(8, 2n), highHalf);
const ROUND_CONSTANTS = Int32Array.from(rootFractions(64, 3n), highHalf);
const state = new Int32Array(8);
const schedule = new Int32Array(64);
const tail = new Uint8Array(128);
const tailView = new DataView(tail.buffer);

/** @param {number} word @param {number} by */
const rotate = (word, by) => (word >>> by) | (word << (32 - by));

/** @param {Uint8Array} bytes @param {number} at */
function compress(bytes, at) {
  for (let i = 0; i < 16; i++, at += 4) {
    schedule[i] = (bytes[at] << 24) | (bytes[at + 1] << 16) | (bytes[at + 2] << 8) | bytes[at + 3];
  }
  for (let i = 16; i < 64; i++) {
    const x = schedule[i - 15], y = schedule[i - 2];
    const mixed = (rotate(x, 7) ^ rotate(x, 18) ^ (x >>> 3)) + (rotate(y, 17) ^ rotate(y, 19) ^ (y >>> 10));
    schedule[i] = schedule[i - 16] + schedule[i - 7] + mixed;
  }
  let a = state[0], b = state[1], c = state[2], d = state[3];
  let e = state[4], f = state[5], g = state[6], h = state[7];
  for (let i = 0; i < 64; i++) {
    const choice = (e & f) ^ (~e & g);
    const t1 = (h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + choice + ROUND_CONSTANTS[i] + schedule[i]) | 0;
    const t2 = ((rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c))) | 0;
    h = g; g = f; f = e; e = (d + t1) | 0;
    d = c; c = b; b = a; a = (t1 + t2) | 0;
  }
  state[0] += a; state[1] += b; state[2] += c; state[3] += d;
  state[4] += e; state[5] += f; state[6] += g; state[7] += h;
}

/** @param {Uint8Array} bytes */
export function sha256(bytes) {
  state.set(START);
  const rest = bytes.length % 64;
  const whole = bytes.length - rest;
  for (let at = 0; at < whole; at += 64) compress(bytes, at);

  const tailLength = rest < 56 ? 64 : 128;
  tail.fill(0).set(bytes.subarray(whole));
  tail[rest] = 0x80;
  tailView.setUint32(tailLength - 8, Math.floor(bytes.length / 2 ** 29));
  tailView.setUint32(tailLength - 4, bytes.length * 8);
  for (let at = 0; at < tailLength; at += 64) compress(tail, at);

  const digest = new Uint8Array(32);
  for (let i = 0; i < 32; i++) digest[i] = state[i >> 2] >>> (24 - 8 * (i & 3));
  return digest;
}

/**
 * The SHA-256 of a text, in hex.
 * @param {string} text
 */
export function hashText(text) {
  return toHex(sha256(toUtf8(text)));
}
