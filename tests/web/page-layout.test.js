// End to end: what a phone shows without scrolling, the size of touch targets, and accessibility.

import assert from 'node:assert/strict';
import { before, test } from 'node:test';

import axe from 'axe-core';

import { answering, pageUrl, stopClock, useBrowser, verdictOf } from './browser.js';
import { feedIsLive, playRounds, press, reload, serve, settled, stopStage, testRules } from './service.js';
import { sample } from './support.js';

const open = useBrowser();
const PHONE = { viewport: { width: 390, height: 720 }, hasTouch: true };
/** Between them: bricks, moves on a large board, and bet modes. */
const GAMES = ['duobao', 'swap-five', 'features'];

/** Those of these elements that are not wholly between the top of the screen and the bar of shortcuts. */
const offScreen = (page, ...ids) => page.evaluate((all) => all.filter((id) => {
  const { top, bottom, height } = document.getElementById(id).getBoundingClientRect();
  return height === 0 || top < -1 || bottom > document.getElementById('shortcuts').getBoundingClientRect().top + 1;
}), ids);

const smallTargets = (page) => page.locator('button, select, summary, a, input, textarea, .cell').evaluateAll((all) => all.flatMap((control) => {
  const { width, height } = (control.type === 'checkbox' ? control.closest('label') : control).getBoundingClientRect();
  return control.checkVisibility() && Math.min(width, height) < 43.9 ? [`${control.id || control.textContent} is ${width}×${height}`] : [];
}));

async function assertAccessible(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run());
  assert.deepEqual(violations.map(({ id, nodes }) => `${id}: ${nodes.map(({ target }) => target)}`), []);
}

let url;
before(async () => ({ url } = await serve(...GAMES.map(testRules), '--practice')));

for (const locale of ['en-GB', 'zh-CN']) {
  test(`each kind of game has its board, points, stake and Play on a phone's first screen (${locale})`, async (t) => {
    const page = await open(t, url, { ...PHONE, locale });
    await feedIsLive(page);
    await stopClock(page);
    for (const [index, label] of GAMES.entries()) {
      await settled(page);
      await page.selectOption('#game', { index });
      await ((await page.isVisible('#moves')) ? answering(page, true, () => press(page, 'begin')) : press(page, 'begin'));
      await playRounds(page, 1);
      await page.evaluate(() => scrollTo(0, 0));
      const controls = (await page.isVisible('#moves')) ? ['move-remark', 'move-help'] : ['bet-stake', 'bet-play'];
      assert.deepEqual(await offScreen(page, 'board', 'caption', 'points', 'play', ...controls), [], label);
      assert.ok((await page.locator('#board').boundingBox()).height >= 300, label);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390, label);
      assert.deepEqual(await smallTargets(page), [], label);
    }
    await page.clock.resume();
    await page.waitForSelector('#feed button');
    await page.locator('details').evaluateAll((all) => all.forEach((details) => (details.open = true)));
    assert.deepEqual(await smallTargets(page), []);
  });
}

test('on a phone, an error, the way back, the rounds and the proof are all within a tap', async (t) => {
  const page = await open(t, url, { ...PHONE, refusals: true });
  await feedIsLive(page);
  await press(page, 'begin');
  await page.route('**/rounds', (route) => route.abort(), { times: 1 });
  await playRounds(page, 1);
  assert.deepEqual(await offScreen(page, 'practice-problem', 'bet-play', 'points'), []);
  await playRounds(page, 1);
  await stopStage(page);
  for (const [link, target] of [['to-rounds', 'round-rows'], ['to-proof', 'reveal'], ['to-stage', 'bet-play']]) {
    await page.tap(`#${link}`);
    assert.deepEqual(await offScreen(page, target), []);
  }
  await page.tap('.gem[data-id]:not(.standby)');
  assert.deepEqual(await offScreen(page, 'work-steps'), []);
  await page.tap('#feed button');
  await page.waitForSelector('#stage-note:not(:empty)');
  assert.deepEqual(await offScreen(page, 'board', 'back-to-session'), []);
});

test('on a phone, large numbers and the Chinese buy button stay whole', async (t) => {
  const page = await open(t, url, { ...PHONE, locale: 'zh-CN' });
  await page.selectOption('#game', { index: 2 });
  await press(page, 'begin');
  await page.selectOption('#bet-level', '2');
  await page.fill('#bet-stake', '800');
  await answering(page, true, () => playRounds(page, 1));
  await stopStage(page);
  const broken = await page.evaluate(() => {
    document.querySelector('[data-meter="win"] dd').textContent = '1,234,567';
    const isCut = (element) => element.scrollWidth > element.clientWidth || element.scrollHeight > element.clientHeight + 2;
    return [...document.querySelectorAll('#meters, #meters dd, #bet-play')].filter((element) => isCut(element) || (element.matches('dd') && element.clientHeight > 25)).map(({ textContent }) => textContent);
  });
  assert.deepEqual(broken, []);
});

test('the smallest phone shows the verdict, and one on its side the whole board and its controls', async (t) => {
  const page = await open(t, pageUrl(sample('valid/duobao-journey.gfr')), { viewport: { width: 320, height: 568 }, hasTouch: true });
  await verdictOf(page);
  await page.locator('.board').waitFor();
  const outOfView = (...ids) => page.evaluate((all) => all.filter((id) => {
    const { top, right, bottom, height } = document.getElementById(id).getBoundingClientRect();
    return height === 0 || top < -1 || bottom > innerHeight + 1 || right > innerWidth;
  }), ids);
  assert.deepEqual(await outOfView('verdict-badge', 'language', 'board'), []);
  await page.tap('#to-proof');
  assert.deepEqual(await outOfView('verdict-word', 'verdict-reason'), []);

  await page.setViewportSize({ width: 720, height: 360 });
  await page.tap('#round-rows tr');
  assert.deepEqual(await outOfView('board', 'meters', 'caption', 'play'), []);
  assert.ok((await page.locator('#board').boundingBox()).height > 300);
});

test('on a tablet or a small laptop, a log’s controls are on the first screen', async (t) => {
  const page = await open(t, pageUrl(sample('valid/duobao-journey.gfr')));
  await page.locator('.board').waitFor();
  for (const width of [768, 1024]) {
    await page.setViewportSize({ width, height: 768 });
    const { y, height } = await page.locator('#play').boundingBox();
    assert.ok(y + height <= (width < 1000 ? (await page.locator('#shortcuts').boundingBox()).y : 768), `at a width of ${width}`);
  }
});

test('axe-core finds nothing wrong, from the welcome to a verdict', async (t) => {
  const bare = await open(t, pageUrl());
  await bare.click('#source summary');
  await assertAccessible(bare);
  await bare.setInputFiles('#log-file', sample('valid/duobao-journey.gfr'));
  await verdictOf(bare);
  await bare.click('.gem[data-id="0"]');
  await assertAccessible(bare);

  const page = await open(t, url, PHONE);
  await feedIsLive(page);
  await page.selectOption('#game', { index: 1 });
  await press(page, 'begin');
  await playRounds(page, 1);
  await page.waitForSelector('#cells');
  await assertAccessible(page);
  await answering(page, true, () => press(page, 'reveal'));
  // After a reload the round rests on its last scene, so the page does not change while axe-core reads it.
  await reload(page);
  await feedIsLive(page);
  await assertAccessible(page);
});
