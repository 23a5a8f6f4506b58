// Checks the operator's public log of seals and closes: signed checkpoints, and Merkle proofs by RFC 6962.

import { fromBase64, fromHex, isHex, isPlainText, joinBytes, toHex, toUtf8 } from '../replay/bytes.js';
import { Problem } from '../replay/problem.js';
import { sha256 } from '../replay/sha256.js';
import { signatureCheck } from './ed25519.js';

/** The root is in hex. @typedef {{ origin: string, size: number, root: string }} Checkpoint */
/** @typedef {{ index: number, leaf: string, hashes: string[] }} Inclusion */
/** As the service gives it. @typedef {{ checkpoint: string, seal: Inclusion, close?: Inclusion | null }} SessionProof */

const NOTE = /^(([^\n]+)\n(0|[1-9]\d{0,14})\n(\S+)\n)\n((?:— \S+ \S+\n)+)$/;

/** @param {string} text */
const leafHash = (text) => toHex(sha256(joinBytes(Uint8Array.of(0), toUtf8(text))));

/** @param {string} left @param {string} right */
const nodeHash = (left, right) => toHex(sha256(fromHex(`01${left}${right}`, 65)));

/** How many of a tree's leaves are in its left subtree. @param {number} size at least 2 */
function leftSize(size) {
  let left = 1;
  while (2 * left < size) left *= 2;
  return left;
}

/** @param {unknown} hashes @returns {hashes is string[]} */
const isProof = (hashes) => Array.isArray(hashes) && hashes.every((hash) => isHex(hash, 32));

/** @param {any} value @returns {value is Inclusion} */
const isInclusion = (value) => Number.isSafeInteger(value?.index) && value.index >= 0 && isPlainText(value.leaf, 1024) && isProof(value.hashes);

/** @param {any} value @returns {value is SessionProof} */
export const isSessionProof = (value) => typeof value?.checkpoint === 'string' && isInclusion(value.seal) && (!value.close || isInclusion(value.close));

/**
 * Reads a signed note. Signatures by other keys, such as a witness's, are passed over.
 * @param {string} note @param {string} publicKey
 * @returns {Checkpoint}
 */
export function readCheckpoint(note, publicKey) {
  const [, text, origin, size, encodedRoot, signatureLines] = (/\p{Surrogate}/u.test(note) ? null : NOTE.exec(note)) ?? [];
  const root = text ? fromBase64(encodedRoot) : null;
  if (root?.length !== 32) throw new Problem('checkpointUnreadable');
  const keyId = toHex(sha256(joinBytes(toUtf8(`${origin}\n\u0001`), fromHex(publicKey, 32)))).slice(0, 8);
  const isSigned = signatureCheck(publicKey);
  const signed = signatureLines.trimEnd().split('\n').some((line) => {
    const [, name, encoded] = line.split(' ');
    const hex = toHex(fromBase64(encoded) ?? new Uint8Array());
    return name === origin && isHex(hex, 68) && hex.startsWith(keyId) && isSigned(text, hex.slice(8));
  });
  if (!signed) throw new Problem('checkpointUnsigned');
  return { origin, size: Number(size), root: toHex(root) };
}

/** @param {string} leaf a leaf's hash @param {number} index @param {number} size @param {string[]} hashes @returns {string | null} */
function rootAbove(leaf, index, size, hashes) {
  const sibling = hashes.at(-1);
  if (size === 1 || !sibling) return size === 1 && !sibling ? leaf : null;
  const left = leftSize(size);
  const below = index < left ? rootAbove(leaf, index, left, hashes.slice(0, -1)) : rootAbove(leaf, index - left, size - left, hashes.slice(0, -1));
  return below && (index < left ? nodeHash(below, sibling) : nodeHash(sibling, below));
}

/** Whether the tree holds the proof's leaf (RFC 6962, 2.1.1). @param {Checkpoint} tree @param {Inclusion} proof */
export function includes({ size, root }, { index, leaf, hashes }) {
  return index < size && rootAbove(leafHash(leaf), index, size, hashes) === root;
}

/**
 * Throws unless a session agrees with a checkpoint, and with any proof that comes with it (spec 11.4).
 * @param {string | SessionProof} kept @param {import('../replay/log.js').Seal} seal
 * @param {{ seal: string, close?: string }} statements the session's
 */
export function checkAgainstCheckpoint(kept, { publicKey, practice }, statements) {
  const tree = readCheckpoint(typeof kept === 'string' ? kept : kept.checkpoint, publicKey);
  if (!tree.origin.startsWith(`gemfall/${practice ? 'practice' : 'real'}/`)) throw new Problem('checkpointOtherSeries');
  if (typeof kept === 'string') return tree;
  if (kept.seal.leaf !== statements.seal || !includes(tree, kept.seal)) throw new Problem('sealNotInLog');
  if (kept.close && (kept.close.leaf !== (statements.close ?? kept.close.leaf) || !includes(tree, kept.close))) throw new Problem('closeNotInLog');
  return tree;
}

/**
 * The roots that a consistency proof gives for a subtree, before and after it grew.
 * @param {number} oldSize @param {number} size @param {string[]} hashes
 * @param {string | null} oldRoot known only while the subtree starts at leaf 0, where the proof leaves it out
 * @returns {[string, string] | null}
 */
function rootsOfGrowth(oldSize, size, hashes, oldRoot) {
  if (oldSize === size) {
    const roots = oldRoot ? [oldRoot, ...hashes] : hashes;
    return roots.length === 1 ? [roots[0], roots[0]] : null;
  }
  const [sibling, rest, left] = [hashes.at(-1), hashes.slice(0, -1), leftSize(size)];
  if (!sibling) return null;
  if (oldSize <= left) {
    const roots = rootsOfGrowth(oldSize, left, rest, oldRoot);
    return roots && [roots[0], nodeHash(roots[1], sibling)];
  }
  const roots = rootsOfGrowth(oldSize - left, size - left, rest, null);
  return roots && [nodeHash(sibling, roots[0]), nodeHash(sibling, roots[1])];
}

/** Whether the later tree starts with every leaf of the earlier (RFC 6962, 2.1.2). @param {Checkpoint} later @param {Checkpoint} earlier @param {unknown} hashes */
export function extendsTree(later, earlier, hashes) {
  if (!isProof(hashes) || earlier.size > later.size) return false;
  if (earlier.size === 0) return hashes.length === 0;
  const roots = rootsOfGrowth(earlier.size, later.size, hashes, earlier.root);
  return roots?.[0] === earlier.root && roots[1] === later.root;
}
