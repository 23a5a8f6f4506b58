// End to end: the board, its controls and the layout.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { pageUrl, useBrowser, verdictOf } from './browser.js';
import { gemfall, jsonLines, sample, scratch } from './support.js';

const open = useBrowser();
const JOURNEY = sample('valid/duobao-journey.gfr');
const roundsOf = (log) => jsonLines(gemfall(['replay', log, '--json']));
const meter = (page, name) => page.textContent(`[data-meter="${name}"] dd`);
const scene = (page) => page.getAttribute('#stage', 'data-scene');
const PHONE = { viewport: { width: 320, height: 640 } };

/** The cells of the lit gems, told from where they are on screen. */
const litCells = (page) => page.evaluate(() => {
  const middle = (node) => (({ x, y, width, height }) => [x + width / 2, y + height / 2])(node.getBoundingClientRect());
  const tiles = [...document.querySelectorAll('.tile')].map(middle).sort((a, b) => Math.round(b[1] - a[1]) || a[0] - b[0]);
  const lit = [...document.querySelectorAll('.lit .ring')].map(middle);
  return lit.map(([x, y]) => tiles.findIndex((tile) => Math.hypot(tile[0] - x, tile[1] - y) < 1)).sort((a, b) => a - b);
});

function trialOf(size, kinds) {
  const gems = Array.from({ length: kinds }, (_, i) => `{ name = "${'W'.repeat(62)}${i}", weight = 1, pays = [1] }`);
  const rules = scratch('rules.toml', `name = "${'W'.repeat(64)}"\n[[level]]\nsize = ${size}\nmin_group = 2\ngem = [${gems}]`);
  const log = scratch(`${size}.gfr`);
  gemfall(['resolve', rules, '--server-seed', '01'.repeat(32), '--client-seed', 'a', '--nonce', Number.MAX_SAFE_INTEGER, '--out', log]);
  return log;
}

test('the keyboard steps through a round, and each group lights up with its pay and shape', async (t) => {
  const log = sample('valid/match3.gfr');
  const round = roundsOf(log).find(({ steps }) => steps.length > 2);
  const page = await open(t, pageUrl(log, '--nonce', round.nonce));
  await page.locator('.board').waitFor();
  await page.focus('#stage');
  for (const { groups } of round.steps) {
    await page.keyboard.press('ArrowRight');
    assert.deepEqual(await litCells(page), groups.flatMap(({ cells }) => cells).sort((a, b) => a - b));
    assert.deepEqual(await page.locator('.tag').allTextContents(), groups.map(({ pay, shape }) => `${pay / 100}×${shape}`));
    await page.keyboard.press('ArrowRight');
  }
  assert.equal(await meter(page, 'win'), String(round.win));
  assert.equal(await page.evaluate(() => document.getAnimations().length), 0, 'reduced motion');
  await page.keyboard.press('PageDown');
  assert.equal(await meter(page, 'round'), String(round.nonce + 1));
  await page.keyboard.press('ArrowLeft');
  assert.deepEqual([await meter(page, 'round'), await scene(page)], [String(round.nonce), 'fall']);
});

test('drills break the last bricks, and the hunt finds the prize', async (t) => {
  const { nonce, bonus, win } = roundsOf(JOURNEY).find((round) => round.bonus);
  const page = await open(t, pageUrl(JOURNEY), { reducedMotion: 'no-preference' });
  await page.selectOption('#round-filter', 'bonuses');
  await page.click('#round-rows button');
  assert.equal(await meter(page, 'round'), String(nonce));
  assert.ok((await page.locator('.bricks b:not(.broken)').count()) > 0);
  while ((await scene(page)) !== 'prize') await page.click('#step');
  assert.equal(await page.locator('.bricks .broken').count(), 45);
  assert.equal(await page.textContent('#hunt .won'), `${bonus.pay / 100}×`);
  assert.equal(await meter(page, 'win'), String(win + bonus.win));
  assert.equal(await page.textContent('#hunt small'), `${bonus.pay / 100}× the drills’ average stake of ${((100 * bonus.win) / bonus.pay).toLocaleString('en')}`);
  const [total, scenery] = [await page.locator('[data-meter="win"]').boundingBox(), await page.locator('#hunt').boundingBox()];
  assert.ok(total.x + total.width <= scenery.x, 'the bonus leaves the total in sight');
});

test('play moves gems and rests at the end of a round, or with Auto at the end of the last', async (t) => {
  const last = roundsOf(JOURNEY).length - 1;
  const page = await open(t, pageUrl(JOURNEY, '--nonce', last - 3), { reducedMotion: 'no-preference' });
  await page.locator('.board').waitFor();
  const moving = await page.evaluate(() => {
    document.getElementById('next-round').click();
    return document.getAnimations().length;
  });
  assert.ok(moving >= 16);
  await page.selectOption('#speed', '16');
  await page.locator('#stage').press(' ');
  await page.locator('#play:not(.playing)').waitFor();
  assert.ok(Number(await meter(page, 'round')) < last);
  assert.match(await page.textContent('#caption'), /round pays/);
  await page.check('#continuous');
  await page.locator('#stage').press(' ');
  await page.locator('#play:not(.playing)').waitFor();
  assert.deepEqual([await meter(page, 'round'), await page.getAttribute('#step', 'aria-disabled')], [String(last), 'true']);
});

test('sixteen gems have sixteen shapes and colours', async (t) => {
  const page = await open(t, pageUrl(trialOf(16, 16)));
  await page.locator('.board').waitFor();
  for (const attribute of ['href', 'color']) {
    const values = await page.locator('#pay-table use').evaluateAll((uses, name) => uses.map((use) => use.getAttribute(name)), attribute);
    assert.equal(new Set(values).size, 16);
  }
  assert.equal(await page.locator('.gem:not(.standby)').count(), 256);
});

test('nothing overflows a narrow phone, in either language', async (t) => {
  for (const log of [JOURNEY, trialOf(2, 1), trialOf(16, 16)]) {
    const page = await open(t, pageUrl(log), PHONE);
    await verdictOf(page);
    await page.click('#step');
    for (let turn = 0; turn < 2; turn++) {
      await page.click('#language');
      await page.locator('details').evaluateAll((all) => all.forEach((details) => (details.open = true)));
      await page.locator('#work-steps li').first().waitFor();
      const overflowing = await page.locator('html, #stage').evaluateAll((all) =>
        all.filter((node) => node.scrollWidth > node.clientWidth).map((node) => node.id || node.tagName));
      assert.deepEqual(overflowing, [], log);
    }
  }
});
