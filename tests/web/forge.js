// Writes logs, sound or not, so that tests can hand the same forgery to both verifiers.

import { createHash } from 'node:crypto';

const hex = (digits) => Buffer.from(digits, 'hex');
const maybe = (value, write) => (value ? [[1], ...write(value)] : [[0]]);
const string = (bytes) => Buffer.concat([number(bytes.length), bytes]);

function number(value) {
  if (value < 251) return Buffer.from([value]);
  const [marker, length] = value < 2 ** 16 ? [251, 2] : value < 2 ** 32 ? [252, 4] : [253, 8];
  const bytes = Buffer.alloc(9, marker);
  bytes.writeBigUInt64LE(BigInt(value), 1);
  return bytes.subarray(0, 1 + length);
}

export function withChecksum(body) {
  return new Uint8Array(Buffer.concat([body, createHash('sha256').update(body).digest()]));
}

/** The inverse of `readLog`. Of the rules, it uses only `canonical`. */
export function writeLog(log) {
  const session = [
    ...maybe(log.carried, (carried) => [hex(carried.commitment), number(carried.progress), number(carried.stakeSum)]),
    ...maybe(log.seal, (seal) => [hex(seal.publicKey), [Number(seal.practice)], number(seal.serial), hex(seal.signature)]),
  ];
  const parts = [
    hex('894746520d0a1a01'),
    string(Buffer.from(log.rules.canonical)),
    hex(log.commitment),
    string(Buffer.from(log.clientSeed)),
    ...(log.trial ? [[0], number(log.firstNonce)] : [[1], ...session]),
    ...log.records.flatMap(({ stake, packed }, i) =>
      [...(stake === log.records[i - 1]?.stake ? [] : [[1], number(stake)]), [2], string(packed)]),
    [0],
    number(log.records.length),
    ...maybe(log.serverSeed, (seed) => [hex(seed)]),
    ...maybe(log.close, (close) => [[['player', 'operator', 'limit'].indexOf(close.closer)], hex(close.signature)]),
  ];
  return withChecksum(Buffer.concat(parts.map((part) => Buffer.from(part))));
}

/** The inverse of `unpackRound`. */
export function packRound(rules, { round, prize }) {
  const { gems, columns, rows, moves } = rules.levels[round.level - 1];
  const bits = [];
  const put = (value, width = 1) => {
    for (let i = 0; i < width; i++) bits.push((value >> i) & 1);
  };
  const putGem = (gem) => put(gem - 1, Math.ceil(Math.log2(gems.length)));
  put(round.level - 1, 4);
  for (const { swap, groups } of round.steps) {
    put(1);
    if (moves) put(Boolean(swap));
    if (moves && swap) put(swap[0] + (swap[1] - swap[0] === 1 ? 0 : 256), 9);
    for (const [i, { gem, cells }] of groups.entries()) {
      if (i > 0) put(1);
      putGem(gem);
      for (let cell = 0; cell < columns * rows; cell++) put(cells.includes(cell));
    }
    put(0);
  }
  put(0);
  round.matrix.forEach((row, i) => {
    if (i >= rows) put(1);
    row.forEach(putGem);
  });
  put(0);
  put(Boolean(prize));
  if (prize) put(prize - 1, 8);
  const packed = new Uint8Array(Math.ceil(bits.length / 8));
  bits.forEach((bit, i) => (packed[i >> 3] |= bit << (i & 7)));
  return packed;
}
