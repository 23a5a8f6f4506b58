// Writes logs, sound or not, so that tests can hand the same forgery to both verifiers.

import { createHash } from 'node:crypto';

import { spinsOf } from '../../src/web/replay/score.js';

const hex = (digits) => Buffer.from(digits, 'hex');
const maybe = (value, write) => (value ? [[1], ...write(value)] : [[0]]);
const string = (bytes) => Buffer.concat([number(bytes.length), bytes]);
const run = (records) => [[3], number(records.length), hex(records.at(-1).link)];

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
    hex('894746520d0a1a'),
    [log.version ?? (log.blind ? 2 : 1)],
    string(Buffer.from(log.rules.canonical)),
    hex(log.commitment),
    string(Buffer.from(log.clientSeed)),
    ...(log.trial ? [[0], number(log.firstNonce)] : [[1], ...session]),
    ...log.records.flatMap(({ stake, packed }, i) =>
      [...(log.blind && i % 4096 === 0 ? run(log.records.slice(i, i + 4096)) : []), ...(stake === log.records[i - 1]?.stake ? [] : [[1], number(stake)]), [2], string(packed)]),
    [0],
    number(log.records.length),
    ...maybe(log.serverSeed, (seed) => [hex(seed)]),
    ...maybe(log.close, (close) => [[['player', 'operator', 'limit'].indexOf(close.closer)], hex(close.signature)]),
  ];
  return withChecksum(Buffer.concat(parts.map((part) => Buffer.from(part))));
}

function packSpin(put, { gems, rows, moves, gemWithRole, cellCount, effects }, spin, stops, choices = []) {
  const putGem = (gem) => put(gem - 1, Math.ceil(Math.log2(gems.length)));
  const putCells = (cells) => {
    for (let cell = 0; cell < cellCount; cell++) put(cells.includes(cell));
  };
  if (stops) put(stops.set, 4);
  for (const stop of stops?.stops ?? []) put(stop, 12);
  for (const { swap, groups } of spin.steps) {
    put(1);
    if (moves) put(Boolean(swap));
    if (moves && swap) put(swap[0] + (swap[1] - swap[0] === 1 ? 0 : 256), 9);
    if (effects.some(({ on }) => on === 'settle')) put(groups.length > 0);
    if (groups.length === 0) continue;
    for (const [i, { gem, cells }] of groups.entries()) {
      if (i > 0) put(1);
      putGem(gem);
      putCells(cells);
    }
    put(0);
  }
  put(0);
  spin.matrix.forEach((row, i) => {
    if (i >= rows) put(1);
    row.forEach(putGem);
  });
  put(0);
  for (const { option, options } of choices) put(option, Math.ceil(Math.log2(options)));
  if (gemWithRole.multiplier) {
    for (const { cell, factor } of spin.multiplier_gems ?? []) put(1 + (cell << 1) + (factor << 9), 23);
    put(0);
  }
  if (!gemWithRole.scatter || gems[gemWithRole.scatter - 1].clears) return;
  put(Boolean(spin.scatter));
  if (spin.scatter) putCells(spin.scatter.cells);
}

/** The inverse of `unpackRound`. */
export function packRound(rules, { round, stops = [], choices = [], prize }) {
  const bits = [];
  const put = (value, width = 1) => {
    for (let i = 0; i < width; i++) bits.push((value >> i) & 1);
  };
  const paidLevel = rules.levels[round.level - 1];
  put(round.level - 1, 4);
  spinsOf(paidLevel, round).forEach(({ level, spin }, i) => {
    if (i > 0) put(1);
    packSpin(put, level, spin, stops[i], choices[i]);
  });
  if (paidLevel.feature) put(0);
  put(Boolean(prize));
  if (prize) put(prize - 1, 8);
  const packed = new Uint8Array(Math.ceil(bits.length / 8));
  bits.forEach((bit, i) => (packed[i >> 3] |= bit << (i & 7)));
  return packed;
}
