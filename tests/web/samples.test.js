import assert from 'node:assert/strict';
import { test } from 'node:test';

import { readLog } from '../../src/web/replay/log.js';
import { replayLog } from '../../src/web/replay/replay.js';
import { verify } from '../../src/web/verify/verify.js';
import { SAMPLES, copiesFrom, flagsOf, gemfall, jsonLines, outcome, sample, sampleBytes } from './support.js';

for (const { file, flags, verdict, place } of SAMPLES) {
  test(`${file} is ${verdict ?? 'from a later version'}`, () => {
    assert.deepEqual(outcome(verify(sampleBytes(file), copiesFrom(flags))), { verdict, place });
  });
}

test('every valid sample replays as the binary replays it', () => {
  for (const { file } of SAMPLES.filter(({ verdict }) => verdict && verdict !== 'failed')) {
    const rounds = [...replayLog(readLog(sampleBytes(file)))].map(({ played }) => played);
    assert.deepEqual(rounds, jsonLines(gemfall(['replay', sample(file), '--json'])), file);
  }
});

test('the usual mix-ups are named', () => {
  const file = 'valid/carried-with-receipts.gfr';
  const { commitment, serverSeed, rules, seal, carried } = readLog(sampleBytes(file));
  const mixUps = {
    commitmentIsSeed: { commitment: serverSeed },
    commitmentIsRulesHash: { commitment: rules.hash },
    commitmentIsKey: { commitment: seal.publicKey },
    commitmentIsEarlier: { commitment: carried.commitment },
    rulesHashIsCommitment: { rulesHash: commitment },
    seedIsCommitment: { serverSeed: commitment },
    seedIsRulesHash: { serverSeed: rules.hash },
    clientSeedSpaces: { clientSeed: 'lucky ' },
    clientSeedLookalike: { clientSeed: 'Ｌucky' },
  };
  for (const [code, copies] of Object.entries(mixUps)) assert.equal(verify(sampleBytes(file), copies).problem.code, code);
});

test('each missing anchor alone lowers the verdict', () => {
  const file = 'valid/duobao-journey.gfr';
  for (const anchor of ['commitment', 'rulesHash', 'clientSeed']) {
    const report = verify(sampleBytes(file), { ...copiesFrom(flagsOf(file)), [anchor]: undefined });
    assert.deepEqual([report.verdict, report.missingAnchors], ['consistent', [anchor]]);
  }
});

test('a receipt covers the rounds up to its own, and no later one', () => {
  const file = 'valid/carried-with-receipts.gfr';
  const { receipts } = copiesFrom(flagsOf(file));
  assert.equal(verify(sampleBytes(file), { receipts: [receipts[4], receipts[1], receipts[4]] }).roundsReceipted, 5);
});
