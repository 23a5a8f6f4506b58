// SHA-512 (FIPS 180-4), which Ed25519 needs. Its messages are short, so BigInt is fast enough.

import { rootFractions } from '../replay/sha256.js';

const START = rootFractions(8, 2n);
const ROUND_CONSTANTS = rootFractions(80, 3n);

/** @param {bigint} value */
const wrap = (value) => BigInt.asUintN(64, value);

/** Leaves bits above the 64th for `wrap` to drop. @param {bigint} word @param {bigint} by */
const rotate = (word, by) => (word >> by) | (word << (64n - by));

/** @param {Uint8Array} bytes */
export function sha512(bytes) {
  const padded = new Uint8Array(Math.ceil((bytes.length + 17) / 128) * 128);
  padded.set(bytes);
  padded[bytes.length] = 0x80;
  const view = new DataView(padded.buffer);
  view.setBigUint64(padded.length - 8, BigInt(bytes.length) * 8n);

  let state = START;
  for (let at = 0; at < padded.length; at += 128) {
    const schedule = Array.from({ length: 16 }, (_, i) => view.getBigUint64(at + 8 * i));
    for (let i = 16; i < 80; i++) {
      const x = schedule[i - 15], y = schedule[i - 2];
      const mixed = (rotate(x, 1n) ^ rotate(x, 8n) ^ (x >> 7n)) + (rotate(y, 19n) ^ rotate(y, 61n) ^ (y >> 6n));
      schedule.push(wrap(schedule[i - 16] + schedule[i - 7] + mixed));
    }
    let [a, b, c, d, e, f, g, h] = state;
    for (let i = 0; i < 80; i++) {
      const choice = g ^ (e & (f ^ g));
      const t1 = h + (rotate(e, 14n) ^ rotate(e, 18n) ^ rotate(e, 41n)) + choice + ROUND_CONSTANTS[i] + schedule[i];
      const t2 = (rotate(a, 28n) ^ rotate(a, 34n) ^ rotate(a, 39n)) + ((a & b) | (c & (a | b)));
      h = g; g = f; f = e; e = wrap(d + t1);
      d = c; c = b; b = a; a = wrap(t1 + t2);
    }
    const worked = [a, b, c, d, e, f, g, h];
    state = state.map((word, i) => wrap(word + worked[i]));
  }

  state.forEach((word, i) => view.setBigUint64(8 * i, word));
  return padded.slice(0, 64);
}
