// End to end: the main paths, in Firefox. Puppeteer drives it, since Playwright needs a Firefox of its own build.

import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';

import puppeteer from 'puppeteer-core';

import { PATIENCE_MS, findProgram, pageUrl } from './browser.js';
import { pointsOf, reload, serve, settled, stopStage, testRules } from './service.js';
import { flagsOf, sample } from './support.js';

let browser;
before(async () => {
  const executablePath = findProgram('FIREFOX', 'firefox-esr', 'firefox');
  // With reduced motion the page scrolls at once. A smooth scroll that starts late could move a button from under a click.
  const extraPrefsFirefox = { 'ui.prefersReducedMotion': 1 };
  browser = await puppeteer.launch({ browser: 'firefox', executablePath, extraPrefsFirefox, timeout: PATIENCE_MS, protocolTimeout: PATIENCE_MS });
});
after(() => browser.close());

/** A phone's window. Its test fails on any error in the page. */
async function open(t, url) {
  const [page, errors] = [await browser.newPage(), []];
  page.setDefaultTimeout(PATIENCE_MS);
  page.on('pageerror', (error) => errors.push(error.message));
  t.after(async () => {
    await page.close();
    assert.deepEqual(errors, []);
  });
  await page.setViewport({ width: 390, height: 720 });
  await page.goto(url);
  assert.ok(await page.evaluate(() => matchMedia('(prefers-reduced-motion: reduce)').matches));
  // The helpers that are shared with the Chromium tests call this.
  return Object.assign(page, { textContent: (selector) => page.$eval(selector, (element) => element.textContent) });
}

const verdictOf = async (page) => (await page.waitForSelector('[data-verdict]')).evaluate(({ dataset }) => dataset.verdict);

async function press(page, selector) {
  await settled(page);
  await page.locator(selector).click();
  await settled(page);
}

test('a log is checked against its receipts, and an edited receipt fails', async (t) => {
  for (const [file, verdict] of [['valid/carried-with-receipts.gfr', 'consistent'], ['invalid/edited-receipt.gfr', 'failed']]) {
    const page = await open(t, pageUrl());
    await (await page.$('#log-file')).uploadFile(sample(file), sample(flagsOf(file).receipts));
    assert.equal(await verdictOf(page), verdict);
    assert.match(await page.textContent('#verdict'), verdict === 'failed' ? /receipt was not signed/ : /Your receipts match/);
  }
});

test('a blind session plays a feature and a move, outlasts a reload, and verifies', async (t) => {
  const page = await open(t, (await serve(testRules('features'), testRules('swap-five'), '--practice')).url);
  await press(page, '#begin');
  await page.select('#bet-level', '2');
  page.on('dialog', (dialog) => dialog.accept());
  await press(page, '#bet-play');
  const [play, shortcuts] = [await (await page.$('#bet-play')).boundingBox(), await (await page.$('#shortcuts')).boundingBox()];
  assert.ok(play.y > 0 && play.y + play.height <= shortcuts.y);
  const points = await pointsOf(page);
  await reload(page);
  assert.equal(await pointsOf(page), points);

  await page.select('#game', await page.$eval('#game option:last-child', ({ value }) => value));
  await press(page, '#begin');
  assert.equal(await verdictOf(page), 'verified');
  await stopStage(page);
  await press(page, '#bet-play');
  await page.waitForSelector('#cells');
  await press(page, '#move-help');
  for (const cell of await page.$$eval('.hinted', (all) => all.map(({ dataset }) => dataset.cell))) await press(page, `[data-cell="${cell}"]`);
  assert.equal(await page.textContent('[data-meter="movesLeft"] dd'), '4');
  await press(page, '#reveal');
  assert.equal(await verdictOf(page), 'verified');
});
