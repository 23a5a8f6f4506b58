// End to end: the page against an operator that lies, and signs its lies.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { toHex } from '../../src/web/replay/bytes.js';
import { resolveRound } from '../../src/web/verify/resolve.js';
import { Seeds, commitmentOf } from '../../src/web/verify/seeds.js';
import { useBrowser, verdictOf } from './browser.js';
import { RULES, STINGY, seedOf, serveCheating } from './cheating-server.js';
import { packRound } from './forge.js';
import { playRounds, pointsOf, press, reload, savedCopies } from './service.js';

const open = useBrowser();
const OTHER_SEED = seedOf('other');
const onRound = (nonce, change) => (value) => (value.nonce === nonce ? { ...value, ...change(value) } : value);

function recordOf(serverSeed, clientSeed, nonce) {
  const [level] = RULES.levels;
  const { round } = resolveRound(RULES, level, nonce, new Seeds(serverSeed, clientSeed).dealers(level, nonce));
  return { nonce, stake: 100, packed: packRound(RULES, { round, prize: null }) };
}

/** A flawless log of other seeds. */
function replayedWith(log, { serverSeed = log.serverSeed, clientSeed = log.clientSeed }) {
  const records = log.records.map(({ nonce }) => recordOf(serverSeed, clientSeed, nonce));
  return { ...log, serverSeed, clientSeed, records, commitment: commitmentOf(RULES.hash, serverSeed) };
}

async function begin(t, cheat, blind = false) {
  const page = await open(t, await serveCheating(cheat));
  await page.setChecked('#blind', blind);
  await press(page, 'begin');
  if (!blind && await page.isVisible('#own-seed')) await page.fill('#own-seed', 'mine');
  return page;
}

test('the same operator, honest, is verified', async (t) => {
  const page = await begin(t, {});
  await playRounds(page, 3);
  await press(page, 'begin');
  assert.equal(await verdictOf(page), 'verified');
  assert.equal(await page.textContent('#kept-commitment'), commitmentOf(RULES.hash, seedOf(2)));
});

for (const [name, cheat, reason] of [
  ['stingier rules than the hash', { servedRules: () => STINGY }, /do not give the hash/],
  ['a session under stingier rules', { offer: (offer) => ({ ...offer, rules_hash: STINGY.hash }) }, /other rules/],
  ['a commitment that is not the sealed one', { offer: (offer) => ({ ...offer, commitment: OTHER_SEED }) }, /seal is not valid/],
  ['an unpublished key', { publishedKey: () => OTHER_SEED }, /does not publish/],
  ['an unsigned next commitment', { offer: (offer) => ({ ...offer, next_commitment: OTHER_SEED }) }, /not signed/],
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
    assert.equal((await savedCopies(page)).disputed_reply.rounds.length, 1);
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

test('a blind session is refused if it is sealed as an ordinary one, and fails if its links are ignored', async (t) => {
  const ordinary = await begin(t, { blind: () => false, offer: (offer) => ({ ...offer, blind: true }) }, true);
  assert.match(await ordinary.textContent('#practice-problem'), /seal is not valid/);
  for (const [cheat, verdict] of [[{}, 'verified'], [{ dealingLink: (_, clientSeed) => clientSeed }, 'failed']]) {
    const page = await begin(t, cheat, true);
    await playRounds(page, 2);
    await press(page, 'reveal');
    assert.equal(await verdictOf(page), verdict);
  }
});

/** Honest until the second session is sealed, which makes three leaves. */
const afterFirstSession = (change) => (value, leaves = value) => (leaves.length > 2 ? change(value) : value);

for (const [name, cheat, reason] of [
  ['a rewritten history', { leaves: afterFirstSession((leaves) => ['other', ...leaves]) }, /does not start with the 2 that it signed/],
  ['a history that shrank', { leaves: afterFirstSession((leaves) => leaves.slice(2)) }, /had 2 entries, and now has 1/],
  ['a session left out', { leaves: afterFirstSession((leaves) => leaves.slice(0, 2)) }, /not shown to hold this session’s seal/],
  ['another ledger', { origin: afterFirstSession((origin) => `${origin}0`) }, /another ledger/],
]) {
  test(`the kept checkpoint exposes ${name}`, async (t) => {
    const page = await begin(t, cheat);
    await press(page, 'reveal');
    assert.match(await page.textContent('#public-log'), /2 entries holds this session, and extends/);
    await reload(page);
    await press(page, 'go-on');
    await reload(page);
    assert.match(await page.innerText('#public-log-fault'), reason);
    assert.match((await savedCopies(page)).earlier_checkpoint, /\n2\n/);
  });
}

test('refused at the rotation: nothing carried', async (t) => {
  const page = await begin(t, { offer: (offer) => ({ ...offer, carried: null }) });
  await playRounds(page, 1);
  await press(page, 'begin');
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
