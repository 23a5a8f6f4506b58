// End to end: the page against an operator that lies, and signs its lies.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';

import { toHex } from '../../src/web/replay/bytes.js';
import { resolveRound } from '../../src/web/verify/resolve.js';
import { Seeds, commitmentOf } from '../../src/web/verify/seeds.js';
import { useBrowser, verdictOf } from './browser.js';
import { RULES, STINGY, seedOf, serveCheating } from './cheating-server.js';
import { packRound } from './forge.js';
import { playRounds, pointsOf, press, reload, saved } from './service.js';

const open = useBrowser();
const OTHER_SEED = seedOf('other');
const onRound = (nonce, change) => (value) => (value.nonce === nonce ? { ...value, ...change(value) } : value);

function recordOf(serverSeed, clientSeed, nonce) {
  const [level] = RULES.levels;
  const { round } = resolveRound(RULES, level, nonce, new Seeds(serverSeed, clientSeed).rows(level, nonce));
  return { nonce, stake: 100, packed: packRound(RULES, { round, prize: null }) };
}

/** A flawless log of other seeds. */
function replayedWith(log, { serverSeed = log.serverSeed, clientSeed = log.clientSeed }) {
  const records = log.records.map(({ nonce }) => recordOf(serverSeed, clientSeed, nonce));
  return { ...log, serverSeed, clientSeed, records, commitment: commitmentOf(RULES.hash, serverSeed) };
}

async function begin(t, cheat) {
  const page = await open(t, await serveCheating(cheat));
  await press(page, 'begin');
  if (await page.isVisible('#own-seed')) await page.fill('#own-seed', 'mine');
  return page;
}

test('the same operator, honest, is verified', async (t) => {
  const page = await begin(t, {});
  await playRounds(page, 3);
  await press(page, 'rotate');
  assert.equal(await verdictOf(page), 'verified');
  assert.equal(await page.textContent('#kept-commitment'), commitmentOf(RULES.hash, seedOf(2)));
});

for (const [name, cheat, reason] of [
  ['stingier rules than the hash', { servedRules: () => STINGY }, /do not give the hash/],
  ['a session under stingier rules', { offer: (offer) => ({ ...offer, rules_hash: STINGY.hash }) }, /other rules/],
  ['a commitment that is not the sealed one', { offer: (offer) => ({ ...offer, commitment: OTHER_SEED }) }, /seal is not valid/],
  ['an unpublished key', { publishedKey: () => OTHER_SEED }, /does not publish/],
  ['a client seed of the server’s', { offer: (offer) => ({ ...offer, client_seed: 'theirs' }) }, /client seed already/],
]) {
  test(`refused before any seed is made: ${name}`, async (t) => {
    const page = await begin(t, cheat);
    assert.match(await page.textContent('#practice-problem'), reason);
    assert.equal(await page.inputValue('#own-seed'), '');
    assert.equal(await page.isVisible('#bet'), false);
  });
}

for (const [name, cheat, reason] of [
  ['a searched client seed', { request: onRound(0, () => ({ client_seed: 'searched' })) }, /your client seed/],
  ['a changed stake', { request: onRound(0, () => ({ stake: 200 })) }, /asked for stake 100, and the operator signed 200/],
  ['a changed level', { request: onRound(0, () => ({ level: 2 })) }, /asked for level 1/],
  ['a skipped nonce', { request: onRound(0, () => ({ nonce: 1 })) }, /asked for nonce 0/],
  ['a wrong win', { played: onRound(0, ({ win }) => ({ win: win + 10 })) }, /signed win/],
  ['a group left standing', { round: onRound(0, () => ({ matrix: Array(4).fill([1, 1, 1, 1]), steps: [] })) }, /rules clear this cell/],
  ['an unsigned receipt', { receipt: onRound(0, () => ({ signature: OTHER_SEED.repeat(2) })) }, /not signed/],
]) {
  test(`caught as the round comes: ${name}`, async (t) => {
    const page = await begin(t, cheat);
    await playRounds(page, 1);
    assert.equal(await verdictOf(page), 'failed');
    await reload(page);
    assert.match(await page.textContent('#verdict-reason'), reason);
    assert.equal(await page.isVisible('#bet'), false);
    assert.equal(await pointsOf(page), 10_000);
    assert.equal(JSON.parse(readFileSync(await saved(page, 'save-copies'))).disputed_reply.rounds.length, 1);
  });
}

for (const [name, cheat, reason, place] of [
  ['a swapped commitment', { log: (log) => replayedWith(log, { serverSeed: OTHER_SEED }) }, /commitment is \w+, and not yours/],
  ['a swapped server seed in the log', { log: (log) => ({ ...log, serverSeed: OTHER_SEED }) }, /do not give its commitment/],
  ['a swapped server seed in the reveal', { revealedSeed: () => OTHER_SEED }, /does not give the commitment/],
  ['a searched client seed', { log: (log) => replayedWith(log, { clientSeed: 'searched' }) }, /client seed is "searched"/],
  ['a commitment to stingier rules', { committedRules: () => STINGY, log: (log) => ({ ...log, rules: STINGY }) }, /other rules/],
  ['a round dealt from another seed', { dealingSeed: (seed, nonce) => (nonce === 1 ? OTHER_SEED : seed) }, /the seeds give gem/, /round 1/],
  ['a dropped last round', { log: (log) => ({ ...log, records: log.records.slice(0, -1) }) }, /log ends before it/, /round 2/],
  ['an added round', { log: (log) => ({ ...log, records: [...log.records, recordOf(log.serverSeed, 'mine', 3)] }) }, /no record of asking/, /round 3/],
  ['a changed stake', { log: (log) => ({ ...log, records: log.records.map(onRound(1, () => ({ stake: 10 }))) }) }, /signed stake 100/, /round 1/],
]) {
  test(`caught at the reveal: ${name}`, async (t) => {
    const page = await begin(t, cheat);
    await playRounds(page, 3);
    await press(page, 'reveal');
    assert.equal(await verdictOf(page), 'failed');
    assert.match(await page.textContent('#verdict-reason'), reason);
    if (!place) return;
    assert.match(await page.textContent('#place'), place);
    await page.click('#show-place');
    assert.equal(await page.textContent('[data-meter="round"] dd'), place.test('round 1') ? '1' : '2');
  });
}

test('refused at the rotation: nothing carried', async (t) => {
  const page = await begin(t, { offer: (offer) => ({ ...offer, carried: null }) });
  await playRounds(page, 1);
  await press(page, 'rotate');
  assert.match(await page.textContent('#practice-problem'), /does not carry/);
  assert.equal(await page.textContent('#practice-title'), 'Session 1');
  assert.equal(await page.isVisible('#bet'), false);
});

test('an inflated top win is not shown, and a malformed one is not listed', async (t) => {
  const { packed } = recordOf(OTHER_SEED, 'mine', 0);
  const entry = { name: 'even', rules_hash: RULES.hash, nonce: 0, stake: 100, pay: 7, win: 7, bonus_win: 0, packed: toHex(packed) };
  const page = await open(t, await serveCheating({ top: () => [entry, null, { ...entry, packed: 'x' }] }));
  await page.click('#top button');
  assert.match(await page.textContent('#wins-problem:not(:empty)'), /does not pay what the server lists/);
  assert.equal(await page.locator('#top button').count(), 1);
  assert.equal(await page.isVisible('#stage'), false);
});
