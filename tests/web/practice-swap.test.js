// End to end: swap play against the real service.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { swapsOf } from '../../src/web/replay/score.js';
import { answering, pageUrl, useBrowser, verdictOf } from './browser.js';
import { pointsOf, press, reload, saved, serve, settled, testRules } from './service.js';
import { gemfall, jsonLines, sample } from './support.js';

const open = useBrowser();
const cell = (number) => `[data-cell="${number}"]`;
const movesLeft = async (page) => Number(await page.textContent('[data-meter="movesLeft"] dd'));

/** Opens a round. */
async function begin(t, options = {}) {
  const service = await serve(testRules('swap-five'), '--practice');
  const page = await open(t, service.url, { refusals: true, ...options });
  await press(page, 'begin');
  await page.selectOption('#speed', '16', { force: true });
  await press(page, 'bet-play');
  return { page, ...service };
}

async function hint(page) {
  await page.waitForSelector('#cells');
  await press(page, 'move-help');
  return page.locator('.hinted').evaluateAll((cells) => cells.map(({ dataset }) => Number(dataset.cell)));
}

const WAYS = {
  async click(page, [a, b]) {
    await page.click(cell(b));
    await page.click(cell(a));
  },
  async drag(page, [a, b]) {
    await page.hover(cell(a));
    const { x, y, width, height } = await page.locator(cell(b)).boundingBox();
    await page.mouse.down();
    await page.mouse.move(x + width / 2, y + height / 2, { steps: 4 });
    await page.mouse.up();
  },
  async keyboard(page, [a, b]) {
    const [there, back] = b === a + 1 ? ['ArrowRight', 'ArrowLeft'] : ['ArrowUp', 'ArrowDown'];
    for (const key of [there, 'Enter', back]) await page.keyboard.press(key);
  },
};

/** Makes the hinted move, and returns it. */
async function move(page, way = 'click') {
  const swap = await hint(page);
  await WAYS[way](page, swap);
  await settled(page);
  return swap;
}

/** Holds the log of the ended session to the points, and returns its one round's moves. */
async function loggedSwaps(page) {
  if (await page.isVisible('#reveal')) await press(page, 'reveal');
  assert.equal(await verdictOf(page), 'verified');
  const [round, ...others] = jsonLines(gemfall(['replay', await saved(page, 'save-log'), '--json']));
  assert.deepEqual(others, []);
  assert.equal(await pointsOf(page), 10_000 - round.stake + round.win);
  return swapsOf(round);
}

test('a round is played by click, drag and keyboard, across a reload, with no standby gem in sight', async (t) => {
  const { page } = await begin(t);
  assert.equal(await page.innerText('#points'), '9,900');
  assert.match(await page.innerText('#skill-note'), /no proved upper bound/);
  const made = [];
  for (const way of ['click', 'drag', 'keyboard', 'click', 'keyboard']) {
    if (made.length === 3) await reload(page);
    await page.waitForSelector('#cells');
    assert.equal(await movesLeft(page), 5 - made.length);
    assert.deepEqual([await page.locator('.gem').count(), await page.locator('.standby, .count').count()], [64, 0]);
    made.push(await move(page, way));
    assert.ok(await page.evaluate(() => document.getElementById('board').contains(document.activeElement)));
  }
  assert.deepEqual([await page.isVisible('#moves'), await page.isVisible('#bet')], [false, true]);
  // The focus stays on the board, so this places no bet.
  assert.equal(await page.evaluate(() => document.activeElement.id), 'board');
  await page.keyboard.press('Enter');
  assert.deepEqual(await loggedSwaps(page), made);
});

test('a hint counts rows and columns from 1, at the top left', async (t) => {
  const { page } = await begin(t);
  const [low] = await hint(page);
  assert.match(await page.textContent('#move-remark'), new RegExp(`row ${8 - Math.floor(low / 8)} from the top, column ${(low % 8) + 1},`));
});

test('an illegal swap is refused without a request', async (t) => {
  const service = await serve(testRules('swap-five'), '--practice');
  const page = await open(t, service.url, { hasTouch: true, viewport: { width: 390, height: 844 } });
  await press(page, 'begin');
  const [response] = await Promise.all([page.waitForResponse('**/rounds'), press(page, 'bet-play')]);
  const { legal } = (await response.json()).open;
  const low = [...Array(56).keys()].find((a) => !legal.some(([x, y]) => x === a && y === a + 8));
  const requests = [];
  page.on('request', (request) => request.url().endsWith('/moves') && requests.push(request.postDataJSON()));
  for (const number of [low, low + 8]) await page.tap(cell(number));
  assert.match(await page.textContent('#move-remark'), /not legal/);
  assert.equal(await movesLeft(page), 5);
  for (const number of legal[0]) await page.tap(cell(number));
  await settled(page);
  assert.deepEqual(requests, [{ move: 0, swap: legal[0] }]);
});

test('a move whose reply is lost is made once, by a retry or a reload', async (t) => {
  const { page } = await begin(t);
  const made = [];
  for (const recover of [() => press(page, 'move-help'), () => reload(page), null, null, () => reload(page)]) {
    if (recover) await page.route('**/moves', (route) => route.fetch().then(() => route.abort()), { times: 1 });
    made.push(await move(page));
    if (recover) assert.match(await page.textContent('#practice-problem'), /cannot make it twice/);
    await recover?.();
  }
  assert.deepEqual(await loggedSwaps(page), made);
});

const operatorReveals = async (page, ledger) => gemfall(['reveal', await page.textContent('#kept-commitment'), '--ledger', ledger]);

for (const [name, end] of [
  ['the player’s reveal', (page) => answering(page, true, () => press(page, 'reveal'))],
  ['the operator’s reveal, met by a move', (page, ledger) => operatorReveals(page, ledger).then(() => move(page))],
  ['the operator’s reveal, met by a reload', (page, ledger) => operatorReveals(page, ledger).then(() => reload(page))],
]) {
  test(`an open round is finished and credited after ${name}`, async (t) => {
    const { page, ledger } = await begin(t);
    const first = await move(page);
    await end(page, ledger);
    const swaps = await loggedSwaps(page);
    assert.deepEqual(swaps[0], first);
    assert.ok(swaps.length > 1);
  });
}

test('new seeds finish an open round, and play goes on', async (t) => {
  const { page } = await begin(t);
  await answering(page, true, () => press(page, 'begin'));
  assert.equal(await verdictOf(page), 'verified');
  assert.deepEqual([await page.textContent('#practice-title'), await page.isVisible('#bet')], ['Session 2', true]);
});

test('a gem that changes after it was seen stops play', async (t) => {
  const { page } = await begin(t);
  await page.route('**/moves', async (route) => {
    const json = await (await route.fetch()).json();
    json.open.columns[0][0] = (json.open.columns[0][0] % 5) + 1;
    await route.fulfill({ json });
  });
  await move(page);
  assert.equal(await verdictOf(page), 'failed');
  assert.match(await page.textContent('#verdict-reason'), /changed it since/);
  assert.deepEqual([await page.isVisible('#moves'), await pointsOf(page)], [false, 10_000]);
});

test('a signed round with a move that the player did not make stops play', async (t) => {
  const { page } = await begin(t);
  for (let i = 0; i < 3; i++) await move(page);
  await page.waitForSelector('#cells');
  const [response] = await Promise.all([page.waitForResponse('**/moves'), move(page)]);
  const { legal } = (await response.json()).open;
  if (legal.length < 2) return t.skip('these seeds leave no other move');
  await page.route('**/moves', (route) => {
    const sent = route.request().postDataJSON();
    return route.continue({ postData: { ...sent, swap: legal.find((swap) => swap.join() !== sent.swap.join()) } });
  });
  await move(page);
  assert.equal(await verdictOf(page), 'failed');
  assert.match(await page.textContent('#verdict-reason'), /Move 5 .* you did not make/);
});

test('a replay glides two gems past each other before their groups light up', async (t) => {
  const page = await open(t, pageUrl(sample('valid/swap.gfr')), { reducedMotion: 'no-preference' });
  await verdictOf(page);
  const [{ steps: [{ swap }] }] = jsonLines(gemfall(['replay', sample('valid/swap.gfr'), '--json']));
  await page.click('#round-rows button');
  const moving = await page.evaluate(() => {
    document.querySelector('#step').click();
    return [...document.querySelectorAll('.gem')].filter((gem) => gem.getAnimations().length > 0).map(({ dataset }) => Number(dataset.id));
  });
  assert.deepEqual([moving, await page.locator('.lit').count(), await movesLeft(page)], [swap, 0, 4]);
  await page.click('#step');
  assert.ok(await page.locator('.lit').count() >= 3);
  assert.match(await page.textContent('#pay-notes'), /5 moves.*L\s×2, T\s×2, cross\s×3/);
  await page.click('#language');
  assert.match(await page.textContent('#skill-note'), /上限/);
});
