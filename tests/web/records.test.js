// The public log's proofs, and the records that a player keeps, against the definitions and against the command.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';

import { extendsTree, includes, readCheckpoint } from '../../src/web/verify/public-log.js';
import { verify } from '../../src/web/verify/verify.js';
import { consistencyOf, inclusionOf, rootOf } from './merkle.js';
import { gemfall, inRepository, jsonLines, outcome, recordsIn, scratch } from './support.js';

const LEAVES = Array.from({ length: 20 }, (_, i) => `leaf ${i}`);
const treeOf = (leaves) => ({ size: leaves.length, root: rootOf(leaves) });
const OTHER_HASH = 'ab'.repeat(32);

/** The proof with one hash changed, dropped or added. */
const damaged = (hashes) => [[...hashes, OTHER_HASH], [OTHER_HASH, ...hashes], ...hashes.flatMap((_, i) => [hashes.with(i, OTHER_HASH), hashes.toSpliced(i, 1)])];

test('every inclusion and consistency proof of small trees holds, and no damaged one does', () => {
  for (let size = 1; size <= LEAVES.length; size++) {
    const leaves = LEAVES.slice(0, size);
    const tree = treeOf(leaves);
    for (let index = 0; index < size; index++) {
      const proof = inclusionOf(index, leaves);
      assert.ok(includes(tree, proof));
      for (const change of [{ leaf: 'other' }, { index: index + 1 }, ...damaged(proof.hashes).map((hashes) => ({ hashes }))]) assert.ok(!includes(tree, { ...proof, ...change }));

      const [earlier, hashes] = [leaves.slice(0, index + 1), consistencyOf(index + 1, leaves)];
      assert.ok(extendsTree(tree, treeOf(earlier), hashes));
      assert.ok(!extendsTree(tree, treeOf(earlier.with(0, 'rewritten')), hashes));
      for (const other of damaged(hashes)) assert.ok(!extendsTree(tree, treeOf(earlier), other));
    }
  }
});

/** A finished session with moves, and all that its player was given. */
function swapSession() {
  const session = JSON.parse(gemfall(['commit', inRepository('tests/rules/swap-five.toml'), '--json']));
  const opened = JSON.parse(gemfall(['play', session.session, '--client-seed', 'lucky', '--json']));
  const moved = JSON.parse(gemfall(['swap', session.session, ...opened.open.legal.at(-1), '--json']));
  const [log, proof] = [scratch(`${session.session}.gfr`), scratch('proof.json')];
  const revealed = JSON.parse(gemfall(['reveal', session.session, '--json', '--out', log]));
  gemfall(['checkpoint', '--session', session.session, '--out', proof]);
  return { session, moved, revealed, log, proof: JSON.parse(readFileSync(proof, 'utf8')) };
}

test('kept seals, moves and checkpoints get the same verdict and place as from the command', () => {
  const [other, { session, moved, revealed, log, proof }] = [swapSession(), swapSession()];
  const copies = { gemfall_copies: 1, commitment: session.commitment, rules_hash: session.rules_hash, client_seed: 'lucky', serial: session.seal.serial, seal_signature: session.seal.signature };
  const withMoves = (changes) => ({ open: { receipt: { ...moved.open.receipt, ...changes } } });
  const cases = [
    ['verified', { checkpoint: proof, rounds: [session, moved, revealed] }],
    ['verified', { checkpoint: proof.checkpoint }],
    ['verified', { checkpoint: { ...proof, close: null } }],
    ['notBlind', { blind: true }],
    ['otherSeal', { serial: other.session.seal.serial }],
    ['otherClose', { rounds: [{ ...revealed, close: other.revealed.close }] }],
    ['badReceipt', withMoves({ stake: 200 })],
    ['badReceipt', withMoves({ swaps: [] })],
    ['sealNotInLog', { checkpoint: other.proof }],
    ['sealNotInLog', { checkpoint: { ...proof, checkpoint: other.proof.checkpoint } }],
    ['closeNotInLog', { checkpoint: { ...proof, close: proof.seal } }],
    ['checkpointUnsigned', { checkpoint: proof.checkpoint.replace('\n4\n', '\n5\n') }],
  ];
  for (const [expected, changes] of cases) {
    const text = JSON.stringify({ ...copies, ...changes });
    const ours = verify(readFileSync(log), recordsIn(text));
    assert.equal(ours.problem?.code ?? ours.verdict, expected);
    const [{ verdict, place }] = jsonLines(gemfall(['verify', log, '--json', '--copies', scratch('copies.json', text)], [0, 1]));
    assert.deepEqual(outcome(ours), { verdict, place }, expected);
  }

  const witnessed = `${proof.checkpoint}— witness.example ${Buffer.alloc(68).toString('base64')}\n`;
  assert.equal(readCheckpoint(witnessed, session.seal.public_key).size, 4);
  assert.throws(() => readCheckpoint(proof.checkpoint.trimEnd(), session.seal.public_key), { code: 'checkpointUnreadable' });
});
