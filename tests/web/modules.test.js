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
import { readingReceipts } from '../../src/web/verify/receipts.js';
import { Seeds } from '../../src/web/verify/seeds.js';
import { typedClientSeed, typedHex, typedNumber, typedRules, typedRulesHash } from '../../src/web/verify/typed.js';
import { finish, verify } from '../../src/web/verify/verify.js';
import { gemfall, inRepository, sample, sampleBytes } from './support.js';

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
      const gems = played.matrix.flat();
      const traces = gems.map((_, cell) => seeds.trace(log.rules.levels[played.level - 1], played.nonce, cell));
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
    ...['9007199254740992', '1e3', '-1', '1.0'].map((text) => [(nonce) => typedNumber(nonce, 0, Number.MAX_SAFE_INTEGER), text, 'inputNumber']),
  ];
  for (const [read, text, code] of refusals) assert.throws(() => read(text), { code });
});

test('a file of receipts is read whole, or not at all', () => {
  const [line] = readFileSync(sample('valid/carried-with-receipts.receipts.jsonl'), 'utf8').split('\n');
  assert.equal(finish(readingReceipts(`\ufeff${line}\r\n\r\n{"receipt":${line}}`)).length, 2);
  const receipt = JSON.parse(line);
  const list = JSON.stringify([{ note: '}"\\', receipt }, { ...receipt, result: receipt.result.toUpperCase() }], null, 2);
  assert.deepEqual(finish(readingReceipts(list)), [receipt, receipt]);
  const reply = JSON.stringify({ rounds: [{ receipt }, { receipt }], revealed: false });
  assert.deepEqual(finish(readingReceipts(reply + reply)), Array(4).fill(receipt));
  assert.deepEqual(finish(readingReceipts(`{"open":{"nonce":0}}\n${line}`)), [receipt]);
  assert.throws(() => finish(readingReceipts(JSON.stringify({ rounds: [{ receipt }, {}] }))), { code: 'receiptsLine' });
  assert.throws(() => finish(readingReceipts(`${line}\n${line.slice(0, -1)}`)), { values: { line: 2 } });
  assert.throws(() => finish(readingReceipts(`${line}\n${line.replace('"nonce":0', '"nonce":"0"')}`)), { values: { line: 2 } });
  assert.throws(() => finish(readingReceipts('\n')), { code: 'receiptsEmpty' });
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
