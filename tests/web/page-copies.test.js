// End to end: a verdict rests only on what the player gave, and is the command's.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { readLog } from '../../src/web/replay/log.js';
import { giveCopies, pageUrl, useBrowser, verdictOf } from './browser.js';
import { SAMPLES, gemfall, sample, sampleBytes, scratch } from './support.js';

const open = useBrowser();
const logOf = (file) => readLog(sampleBytes(file));
const BLIND = SAMPLES.find(({ file, verdict, flags }) => verdict === 'verified' && flags.blind && logOf(file).records.length > 2).file;
const [ORDINARY, TRIAL, OTHER] = ['duobao-journey', 'trial-with-discards', 'match3'].map((name) => `valid/${name}.gfr`);

function anchorsOf(file) {
  const { commitment, rules, clientSeed } = logOf(file);
  return { commitment, rules_hash: rules.hash, client_seed: clientSeed };
}

test('the page and the command agree on each log, file of copies and typed value', async (t) => {
  const page = await open(t, pageUrl());
  const { commitment: other } = logOf(OTHER);
  // Where there is no verdict, the command exits 2.
  for (const [file, changes, flags, expected] of [
    [ORDINARY, {}, {}, 'verified'],
    [ORDINARY, { gemfall_copies: 1, receipts: [] }, {}, 'verified'],
    [ORDINARY, { client_seed: undefined }, {}, 'consistent'],
    [ORDINARY, { client_seed: undefined }, { 'client-seed': logOf(ORDINARY).clientSeed }, 'verified'],
    [ORDINARY, { commitment: other }, {}, 'failed'],
    [ORDINARY, { blind: false }, { blind: true }, 'failed'],
    [ORDINARY, { blind: true }, {}, 'failed'],
    [ORDINARY, {}, { commitment: other, blind: true }, null],
    [ORDINARY, {}, { rules: other }, null],
    [ORDINARY, {}, { 'client-seed': 'another' }, null],
    [ORDINARY, { public_key: logOf(ORDINARY).seal.publicKey }, { 'public-key': other }, null],
    [BLIND, { blind: true }, {}, 'verified'],
    [TRIAL, {}, {}, 'consistent'],
  ]) {
    const [copies, label] = [scratch('copies.json', JSON.stringify({ ...anchorsOf(file), ...changes })), JSON.stringify([file, changes, flags])];
    const typed = Object.entries(flags).flatMap(([name, value]) => (value === true ? [`--${name}`] : [`--${name}`, value]));
    const printed = gemfall(['verify', sample(file), '--copies', copies, ...typed, '--json'], expected ? [0, 1] : [2]);
    if (expected) assert.equal(JSON.parse(printed).verdict, expected, label);

    await page.reload();
    await page.setInputFiles('#log-file', sample(file));
    await verdictOf(page);
    await giveCopies(page, flags);
    await page.setInputFiles('#receipts-file', copies);
    await page.waitForSelector('#receipts-name:not(:empty)');
    if (expected) assert.equal(await verdictOf(page), expected, label);
    else assert.match(await page.textContent('#copies .problem'), /file of copies has another value/, label);
    assert.equal(await page.locator('[data-verdict]').count(), expected ? 1 : 0, label);
    assert.deepEqual([await page.inputValue('#commitment'), await page.isChecked('#must-be-blind')], [flags.commitment ?? '', Boolean(flags.blind)], label);
  }
});

test('a client seed that differs by an unseen character shows it', async (t) => {
  const page = await open(t, pageUrl(sample(ORDINARY)));
  for (const [ending, shown] of [['\u200b', '⟨U+200B⟩"'], [' ', '⟨U+0020⟩"'], ['\u00a0', '⟨U+00A0⟩"']]) {
    await page.fill('#client-seed', logOf(ORDINARY).clientSeed + ending);
    await page.click('#verify');
    assert.equal(await verdictOf(page), 'failed');
    assert.ok((await page.textContent('#verdict-reason')).includes(shown), shown);
  }
});

test('a blind round from seeds needs its own link, and its working shows the blind commitment', async (t) => {
  const { rules, serverSeed, clientSeed, commitment, records } = logOf(BLIND);
  const page = await open(t, pageUrl());
  await page.click('#source summary');
  await page.selectOption('#seeds-game', '');
  for (const [typed, problem] of [
    [{ rules: rules.canonical, server: serverSeed, client: clientSeed, nonce: '1' }, /may be a blind session/],
    [{ commitment }, /Give the link/],
    [{ link: records[0].link }, /not the link of round 1/],
  ]) {
    for (const [id, text] of Object.entries(typed)) await page.fill(`#seeds-${id}`, text);
    await page.click('#resolve');
    assert.match(await page.textContent('#seeds-link-problem'), problem);
    assert.equal(await page.locator('[data-verdict]').count(), 0);
  }
  await page.fill('#seeds-link', records[1].link);
  await page.click('#resolve');
  assert.equal(await verdictOf(page), 'consistent');
  await page.click('#working summary');
  assert.match(await page.textContent('#work-steps li'), new RegExp(commitment));
  assert.ok((await page.textContent('#work-steps')).includes(records[1].link));
});
