// End to end: the main paths, in Firefox.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { giveCopies, launchFirefox, pageUrl, useBrowser, verdictOf } from './browser.js';
import { playRounds, pointsOf, press, reload, serve, settled, testRules } from './service.js';
import { flagsOf, sample } from './support.js';

const open = useBrowser(launchFirefox);

test('a log verifies with its receipts, and an edited receipt fails', async (t) => {
  for (const [file, verdict] of [['valid/carried-with-receipts.gfr', 'verified'], ['invalid/edited-receipt.gfr', 'failed']]) {
    const page = await open(t, pageUrl(sample(file)));
    await giveCopies(page, flagsOf(file));
    await page.click('#verify');
    assert.equal(await verdictOf(page), verdict);
  }
});

test('on a phone, a blind session plays a feature and a move, outlasts a reload, and verifies', async (t) => {
  const { url } = await serve(testRules('features'), testRules('swap-five'), '--practice');
  // Firefox logs the feed's stream as failed when a reload cuts it.
  const page = await open(t, url, { viewport: { width: 390, height: 720 }, refusals: true });
  await press(page, 'begin');
  await page.selectOption('#bet-level', '2');
  await playRounds(page, 1);
  const [play, shortcuts] = [await page.locator('#bet-play').boundingBox(), await page.locator('#shortcuts').boundingBox()];
  assert.ok(play.y > 0 && play.y + play.height <= shortcuts.y);
  const points = await pointsOf(page);
  await reload(page);
  assert.equal(await pointsOf(page), points);

  await page.selectOption('#game', { index: 1 });
  await press(page, 'begin');
  assert.equal(await verdictOf(page), 'verified');
  await playRounds(page, 1);
  await page.waitForSelector('#cells');
  await press(page, 'move-help');
  for (const cell of await page.locator('.hinted').all()) await cell.click();
  await settled(page);
  assert.equal(await page.textContent('[data-meter="movesLeft"] dd'), '4');
  await press(page, 'reveal');
  assert.equal(await verdictOf(page), 'verified');
});
