// End to end: no bet by accident, no win shown early, and a way on from whatever the operator does.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';

import { answering, stopClock, useBrowser, verdictOf } from './browser.js';
import { feedIsLive, playRounds, pointsOf, press, serve, serveLedger, settled, stopStage, testRules } from './service.js';
import { gemfall, scratch } from './support.js';

const open = useBrowser();
const DUOBAO = testRules('duobao');
const status = (page) => page.textContent('#practice-status');

async function begin(t, service) {
  const page = await open(t, service.url, { refusals: true });
  await press(page, 'begin');
  return page;
}

const bricksOf = async (page) => Number((await page.textContent('#begin')).match(/\d+/)?.[0] ?? 0);

async function playForBricks(page, least) {
  await page.fill('#bet-stake', '10');
  while ((await bricksOf(page)) < least) await playRounds(page, 1);
  return bricksOf(page);
}

test('a feature buy is confirmed, and neither Enter nor a pause nor Skip buys another or shows its win early', async (t) => {
  const page = await begin(t, await serve(testRules('features'), '--practice'));
  await feedIsLive(page);
  await page.selectOption('#bet-level', { label: 'buy · 12.5×' });
  assert.match(await page.textContent('#mode-gives'), /It buys \d+ free spins/);
  assert.match(await answering(page, false, () => press(page, 'bet-play')), /for 1,250 points/);
  assert.equal(await pointsOf(page), 10_000);

  await stopClock(page);
  await page.focus('#bet-play');
  await answering(page, true, () => page.keyboard.press('Enter'));
  await page.waitForSelector('#skip');
  for (let i = 0; i < 2; i++) await page.keyboard.press('Enter');
  await page.click('#play');
  await page.click('.gem[data-id="0"]');
  await page.clock.runFor(5000);
  assert.deepEqual([await page.textContent('#points'), await page.locator('#wins button').count(), await page.locator('#working[open]').count()], ['8,750', 0, 0]);
  await page.focus('#skip');
  for (let i = 0; i < 2; i++) await page.keyboard.press('Enter');
  await page.clock.resume();
  await page.waitForSelector('#feed button');
  assert.match(await status(page), /^1 receipt /);

  await page.selectOption('#bet-level', '3');
  assert.equal(await page.inputValue('#pay-level'), '3');
});

test('the limits are shown and checked first, and a bet that is refused all the same costs nothing', async (t) => {
  const upTo = (stake) => `[[game]]\nrules = ${JSON.stringify(DUOBAO)}\nmax_stake = ${stake}\n`;
  const first = await serveLedger({ ledger: scratch('limits.db'), settings: upTo(500) }, '--practice');
  const page = await begin(t, first);
  assert.equal(await page.textContent('#bet-limits'), '10–500, in steps of 10');
  await page.fill('#bet-stake', '1000');
  await playRounds(page, 1);
  assert.match(await page.textContent('#bet-stake-problem'), /10 to 500/);

  await first.stop();
  await serveLedger({ ...first, settings: upTo(200) }, '--practice');
  await page.fill('#bet-stake', '500');
  await playRounds(page, 1);
  assert.match(await page.textContent('#practice-problem'), /from 10 to 200.*cost nothing/);
  assert.equal(await pointsOf(page), 10_000);
  await press(page, 'go-on');
  await page.fill('#bet-stake', '200');
  await playRounds(page, 1);
  assert.match(await status(page), /^1 receipt /);
});

test('a server that has lost the session gives the stake back, and play goes on', async (t) => {
  const first = await serve(DUOBAO, '--practice');
  const page = await begin(t, first);
  await playForBricks(page, 1);
  const points = await pointsOf(page);
  await first.stop();
  await serveLedger({ url: first.url, ledger: scratch('empty.db') }, DUOBAO, '--practice');
  await playRounds(page, 1);
  assert.match(await status(page), /no longer knows/);
  assert.equal(await pointsOf(page), points);
  await press(page, 'go-on');
  await playRounds(page, 1);
  assert.match(await status(page), /^1 receipt /);
});

test('a session that the server knows again has its bricks back', async (t) => {
  const page = await begin(t, await serve(DUOBAO, '--practice'));
  const bricks = await playForBricks(page, 1);
  await page.route('**/rounds', (route) => route.fulfill({ status: 404, json: { code: 'not_found' } }), { times: 1 });
  await playRounds(page, 1);
  assert.match(await status(page), /no longer knows/);
  await press(page, 'go-on');
  assert.match(await page.textContent('#bricks-carried'), new RegExp(`^${bricks} broken`));
  assert.equal(await verdictOf(page), 'verified');
});

test('after a restore, play goes on with the bricks that the backup has', async (t) => {
  const [first, ledger] = [await serve(DUOBAO, '--practice'), scratch('backup.db')];
  const page = await begin(t, first);
  const bricks = await playForBricks(page, 1);
  gemfall(['backup', '--out', ledger, '--ledger', first.ledger]);
  await playForBricks(page, bricks + 1);
  await first.stop();
  gemfall(['close-all', '--yes', '--ledger', ledger]);
  await serveLedger({ url: first.url, ledger }, DUOBAO, '--practice');
  await press(page, 'begin');
  assert.match(await page.textContent('#bricks-carried'), new RegExp(`^${bricks} broken`));
  assert.equal(await verdictOf(page), 'failed', 'the lost rounds are not hidden');
  await playRounds(page, 1);
  assert.match(await status(page), /^1 receipt /);
});

test('after a change of rules, the session is not ended until the player has been told', async (t) => {
  const first = await serve(DUOBAO, '--practice');
  const page = await begin(t, first);
  await playForBricks(page, 1);
  await first.stop();
  await serveLedger(first, scratch('changed.toml', readFileSync(DUOBAO, 'utf8').replace('bricks = 15', 'bricks = 16')), '--practice');
  await press(page, 'begin');
  assert.match(await page.textContent('#practice-problem'), /no longer offers these rules/);
  assert.match(await page.textContent('#mode-note'), /bricks belong to the earlier rules/);
  assert.equal(await page.isVisible('#reveal'), true);
  await press(page, 'begin');
  await playRounds(page, 1);
  assert.match(await status(page), /^1 receipt /);
});

test('of two tabs that bet at the same instant, one gives way', async (t) => {
  const service = await serve(testRules('even'), '--practice');
  const page = await begin(t, service);
  const other = await page.context().newPage();
  // This tab never learns of the other's bet from storage, as in the instant before it is shared.
  await other.addInitScript(() => {
    const frozen = { ...localStorage };
    const storage = Object.assign(Object.create({ getItem: (key) => frozen[key] ?? null, setItem: Storage.prototype.setItem.bind(localStorage) }), frozen);
    Object.defineProperty(window, 'localStorage', { value: storage });
  });
  await other.goto(service.url);
  await settled(other);
  await other.fill('#bet-stake', '300');
  let hold;
  const held = new Promise((resolve) => (hold = resolve));
  await page.route('**/rounds', hold, { times: 1 });
  await page.click('#bet-play');
  const request = await held;
  await press(other, 'bet-play');
  assert.match(await other.textContent('#practice-problem'), /Another tab/);
  await request.continue();
  await press(page, 'reveal');
  assert.equal(await verdictOf(page), 'verified');
});

test('a 503 for the list of games is shown, and can be tried again', async (t) => {
  const prepare = (page) => page.route('**/v1/games', (route) => route.fulfill({ status: 503, json: { code: 'busy' } }));
  const page = await open(t, (await serve(DUOBAO, '--practice')).url, { refusals: true, prepare, locale: 'zh-CN' });
  await settled(page);
  assert.match(await page.innerText('#practice-problem'), /503/);
  await page.unrouteAll();
  await press(page, 'retry');
  assert.equal(await page.textContent('#game'), '连环夺宝');
  assert.match(await page.innerText('#game-about'), /龙珠/);
});

test('a pruned session is verified from the rounds that the page kept', async (t) => {
  const page = await begin(t, await serve(DUOBAO, '--practice'));
  await playRounds(page, 3);
  await page.route('**/sessions/*/log', (route) => route.fulfill({ status: 410, json: { code: 'pruned' } }));
  await press(page, 'reveal');
  assert.equal(await verdictOf(page), 'verified');
  assert.match(await page.textContent('#findings'), /deleted this session’s log.*of 3 rounds/);
});

test('swap states its goal, and asks before a round is left', async (t) => {
  const page = await begin(t, await serve(testRules('swap-five'), '--practice'));
  assert.match(await page.textContent('.waiting'), /line up 3 or more alike/);
  await playRounds(page, 1);
  await stopStage(page);
  for (const id of ['reveal', 'begin']) assert.match(await answering(page, false, () => press(page, id)), /still have moves/);
  assert.match(await status(page), /A round is open/);
});
