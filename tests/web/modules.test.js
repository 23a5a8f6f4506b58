import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, readdirSync } from 'node:fs';
import { test } from 'node:test';

import { framesOf, gemAt } from '../../src/web/replay/frames.js';
import { winOf } from '../../src/web/replay/journey.js';
import { readLog } from '../../src/web/replay/log.js';
import { replayLog } from '../../src/web/replay/replay.js';
import { Timeline } from '../../src/web/replay/timeline.js';
import { LABELS } from '../../src/web/text/labels.js';
import { phrase } from '../../src/web/text/phrase.js';
import { PROBLEMS } from '../../src/web/text/problems.js';
import { Seeds } from '../../src/web/verify/seeds.js';
import { traceGem } from '../../src/web/verify/trace.js';
import { typedClientSeed, typedHex, typedKeys, typedNumber, typedRules, typedRulesHash } from '../../src/web/verify/typed.js';
import { finish, verify } from '../../src/web/verify/verify.js';
import { gemfall, inRepository, jsonLines, recordsIn, sample, sampleBytes } from './support.js';

const source = (path) => readFileSync(inRepository(`src/web/${path}`), 'utf8');

test('replay imports nothing that can draw a gem', () => {
  const imported = ['replay', 'text'].flatMap((directory) => readdirSync(inRepository(`src/web/${directory}`))
    .flatMap((file) => [...source(`${directory}/${file}`).matchAll(/^import .*'(.*)';$/gm)].map((match) => match[1])));
  assert.ok(imported.length > 10);
  assert.deepEqual(imported.filter((path) => !/^(\.|\.\.\/text)\/[\w-]+\.js$/.test(path)), []);
});

test('a timeline reaches each round as a replay does, and stops at an unreadable one', () => {
  const log = readLog(sampleBytes('valid/duobao-journey.gfr'));
  const timeline = finish(new Timeline(log).scanning());
  assert.deepEqual(timeline.summaries.map((_, i) => timeline.at(i)), [...replayLog(log)]);
  const broken = finish(new Timeline(readLog(sampleBytes('invalid/unknown-level.gfr'))).scanning());
  assert.deepEqual([broken.count, broken.problem.code], [3, 'packedLevel']);
});

test('frames put each group on its own gems, and refuse a matrix that is too short', () => {
  const log = readLog(sampleBytes('valid/match3.gfr'));
  const [level] = log.rules.levels;
  const rounds = [...replayLog(log)].map(({ played }) => played).filter(({ steps }) => steps.length > 1);
  for (const round of rounds) {
    const frames = framesOf(level, round);
    round.steps.forEach(({ groups }, i) => {
      for (const { gem, cells } of groups) for (const cell of cells) assert.equal(gemAt(round.matrix, frames[i].board[cell]), gem);
    });
  }
  assert.throws(() => framesOf(level, { ...rounds[0], matrix: rounds[0].matrix.slice(0, level.rows) }), { code: 'tooFewRows' });
});

for (const file of ['trial-with-discards', 'swap', 'swap-roles']) {
  test(`a trace finds every gem of ${file}, and accounts for every word`, () => {
    const log = readLog(sampleBytes(`valid/${file}.gfr`));
    const seeds = new Seeds(log.serverSeed, log.clientSeed);
    let discards = 0;
    for (const { played } of replayLog(log)) {
      const [gems, level] = [played.matrix.flat(), log.rules.levels[played.level - 1]];
      const traces = gems.map((_, cell) => traceGem(level, seeds.spinWords(level, played.nonce, 0), cell));
      assert.deepEqual(traces.map(({ gem }) => gem), gems);
      const indexes = traces.flatMap(({ attempts }) => attempts.map(({ index }) => index));
      assert.deepEqual(indexes, [...indexes.keys()]);
      discards += indexes.length - gems.length;
    }
    assert.ok(discards > 0);
  });
}

test('a win is exact where doubles are not', () => {
  assert.equal(winOf(999_999_999, 99_999_901), 999_999_009_000_000);
  assert.equal(winOf(10_000 * 1e9 - 1, 100_000_000, 10_000), 999_999_999_999_900);
});

test('every prefix of a log fails, and none throws', () => {
  const bytes = sampleBytes('valid/markup-in-names.gfr');
  for (let length = 0; length < bytes.length; length++) assert.equal(verify(bytes.subarray(0, length)).verdict, 'failed');
});

test('typed values are read exactly, or refused with the reason', () => {
  const canonical = gemfall(['check', 'duobao', '--canonical']);
  const toml = readFileSync(inRepository('configs/duobao.toml'), 'utf8');
  assert.equal(typedHex(` ${'AB'.repeat(32)}\n`), 'ab'.repeat(32));
  assert.equal(typedClientSeed(' a '), ' a ');
  assert.equal(typedRulesHash(JSON.stringify(JSON.parse(canonical), null, 2)), typedRules(canonical).hash);
  const refusals = [
    [typedHex, 'a'.repeat(63), 'inputHexLength'],
    [typedHex, `${'a'.repeat(64)}z`, 'inputHexDigit'],
    [typedHex, 'a'.repeat(16), 'inputSessionId'],
    [typedClientSeed, 'a\ud800', 'inputClientSeed'],
    [typedClientSeed, '玉'.repeat(86), 'inputClientSeed'],
    [typedRules, toml, 'rulesAreToml'],
    [typedRules, canonical.slice(0, -1), 'rulesNotJson'],
    [typedRules, canonical.replace('{', '{"__proto__":1,'), 'rulesUnknownKey'],
    [typedRulesHash, toml, 'rulesAreToml'],
    [typedRulesHash, 'duobao', 'inputRules'],
    [typedHex, `${'a'.repeat(64)} and ${'b'.repeat(64)}`, 'inputHexSeveral'],
  ];
  for (const [read, text, code] of refusals) assert.throws(() => read(text), { code });
});

test('pasted values are read as the table says, which the command also follows', () => {
  const readers = { hex: typedHex, nonce: (text) => typedNumber(text, 0, Number.MAX_SAFE_INTEGER) };
  for (const { kind, text, value } of jsonLines(readFileSync(inRepository('tests/web/pasted.jsonl'), 'utf8'))) {
    if (value === null) assert.throws(() => readers[kind](text), { name: 'Problem' }, text);
    else assert.equal(readers[kind](text), value, text);
  }
  assert.deepEqual(typedKeys(`keys: 0x${'A'.repeat(64)},\n${'b'.repeat(64)}`), ['a'.repeat(64), 'b'.repeat(64)]);
});

test('a file of copies gives anchors and receipts, also as version 1.0.0 saved it, and a damaged field is named', () => {
  const file = 'valid/carried-with-receipts.gfr';
  const { commitment, rules, clientSeed, seal } = readLog(sampleBytes(file));
  const receipts = jsonLines(readFileSync(sample('valid/carried-with-receipts.receipts.jsonl'), 'utf8'));
  const released = { commitment, rules_hash: rules.hash, client_seed: clientSeed, public_key: seal.publicKey, serial: seal.serial, seal_signature: seal.signature, server_seed: null };
  const check = (changes) => verify(sampleBytes(file), recordsIn(JSON.stringify({ ...released, ...changes })));
  assert.equal(check({}).verdict, 'verified');
  assert.equal(check({ gemfall_copies: 1, receipts }).roundsReceipted, receipts.length);
  assert.equal(check({ serial: seal.serial + 3 }).problem.code, 'otherSeal');
  assert.throws(() => check({ gemfall_copies: 2 }), { code: 'copiesLaterVersion' });
  for (const [name, value] of Object.entries({ client_seed: 5, public_key: 'x', serial: null, blind: 'yes', checkpoint: {}, receipts: 'none' })) {
    assert.throws(() => check({ [name]: value }), { values: { name } });
  }
  assert.throws(() => check({ receipts: [receipts[0], {}] }), { code: 'receiptsLine' });
});

test('a file of receipts is read whole, or not at all', () => {
  const [line] = readFileSync(sample('valid/carried-with-receipts.receipts.jsonl'), 'utf8').split('\n');
  assert.equal(recordsIn(`\ufeff${line}\r\n\r\n{"receipt":${line}}`).receipts.length, 2);
  const receipt = JSON.parse(line);
  const list = JSON.stringify([{ note: '}"\\', receipt }, { ...receipt, result: receipt.result.toUpperCase() }], null, 2);
  assert.deepEqual(recordsIn(list).receipts, [receipt, receipt]);
  const reply = JSON.stringify({ rounds: [{ receipt }, { receipt }], revealed: false });
  assert.deepEqual(recordsIn(reply + reply).receipts, Array(4).fill(receipt));
  assert.deepEqual(recordsIn(`{"open":{"nonce":0}}\n${line}`).receipts, [receipt]);
  assert.throws(() => recordsIn(JSON.stringify({ rounds: [{ receipt }, {}] })), { code: 'receiptsLine' });
  assert.throws(() => recordsIn(`${line}\n${line.slice(0, -1)}`), { values: { line: 2 } });
  assert.throws(() => recordsIn(`${line}\n${line.replace('"nonce":0', '"nonce":"0"')}`), { values: { line: 2 } });
  assert.throws(() => recordsIn('\n'), { code: 'receiptsEmpty' });
});

test('every message has both languages, with the same values', () => {
  const slots = (text) => new Set(text.match(/(?<=\{)\w+/g));
  for (const [key, [english, chinese]] of [...Object.entries(LABELS), ...Object.entries(PROBLEMS)]) {
    assert.deepEqual(slots(chinese), slots(english), key);
    if (key !== 'otherLanguage') assert.match(chinese, /\p{Script=Han}/u, key);
  }
  for (const [, key] of source('page.html').matchAll(/data-(?:text|label)="(\w+)"/g)) assert.ok(key in LABELS, key);
  assert.equal(phrase(['{a} {n|round|rounds}'], 'en', { a: '{n} $&', n: 1 }), '{n} $& 1 round');
});

test('the example in the manual runs', () => {
  const [, example] = readFileSync(inRepository('docs/client.md'), 'utf8').match(/```js\n(.*?)```/s);
  const printed = execFileSync(process.execPath, ['--input-type=module'], { input: example, cwd: inRepository(''), encoding: 'utf8' });
  assert.match(printed, /^0 \d+ \[.*\nconsistent\n$/s);
});
