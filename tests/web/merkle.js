// An operator's side of the public log, straight from the definitions of RFC 6962, with Node's hashes.

import { createHash } from 'node:crypto';

const sha256 = (...parts) => createHash('sha256').update(Buffer.concat(parts.map((part) => Buffer.from(part)))).digest();
const split = (leaves) => {
  const size = 2 ** Math.ceil(Math.log2(leaves.length) - 1);
  return [leaves.slice(0, size), leaves.slice(size)];
};
const root = (leaves) => (leaves.length === 1 ? sha256([0], leaves[0]) : sha256([1], ...split(leaves).map(root)));

export const rootOf = (leaves) => root(leaves).toString('hex');

function path(index, leaves) {
  if (leaves.length === 1) return [];
  const [left, right] = split(leaves);
  return index < left.length ? [...path(index, left), rootOf(right)] : [...path(index - left.length, right), rootOf(left)];
}

export const inclusionOf = (index, leaves) => ({ index, leaf: leaves[index], hashes: path(index, leaves) });

export function consistencyOf(oldSize, leaves, fromStart = true) {
  if (oldSize === leaves.length) return fromStart ? [] : [rootOf(leaves)];
  const [left, right] = split(leaves);
  if (oldSize <= left.length) return [...consistencyOf(oldSize, left, fromStart), rootOf(right)];
  return [...consistencyOf(oldSize - left.length, right, false), rootOf(left)];
}

/** `sign` gives a text's signature in hex. */
export function checkpointOf(leaves, origin, publicKey, sign) {
  const text = `${origin}\n${leaves.length}\n${root(leaves).toString('base64')}\n`;
  const keyId = sha256(`${origin}\n`, [1], Buffer.from(publicKey, 'hex')).subarray(0, 4);
  return `${text}\n— ${origin} ${Buffer.concat([keyId, Buffer.from(sign(text), 'hex')]).toString('base64')}\n`;
}
