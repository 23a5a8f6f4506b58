// Drives Chromium for the end-to-end tests.

import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { after, before } from 'node:test';
import { pathToFileURL } from 'node:url';

import { chromium } from 'playwright-core';

import { gemfall, sample, scratch } from './support.js';

/** How long a test waits for anything. It is long enough that a loaded machine alone does not fail a test. */
export const PATIENCE_MS = 300_000;

/** The program that an environment variable names, or else the first of these on PATH. */
export function findProgram(variable, ...names) {
  const found = process.env[variable] ?? names.flatMap((name) => process.env.PATH.split(delimiter).map((directory) => join(directory, name))).find(existsSync);
  if (!found) throw new Error(`${names[0]} is not on PATH; install it, or set ${variable} to its path`);
  return found;
}

/** Playwright itself passes --no-sandbox, and turns off the browser's background traffic. */
export const launch = () => chromium.launch({ executablePath: findProgram('CHROMIUM', 'chromium'), args: ['--disable-gpu', '--disable-quic'] });

let pages = 0;

/** The address of the page as the binary writes it: bare, or around a log. */
export function pageUrl(log, ...flags) {
  const file = scratch(`page-${pages++}.html`);
  gemfall(log ? ['replay', log, '--html', file, ...flags] : ['page', '--out', file]);
  return pathToFileURL(file).href;
}

/**
 * Returns a function that opens an address. Its test fails on any error, dialog or request beyond that address.
 * With `refusals`, the browser may log failed requests. `prepare` gets the page before it loads.
 */
export function useBrowser() {
  let browser;
  before(async () => (browser = await launch()));
  after(() => browser.close());
  return async (t, url, { refusals, prepare, ...options } = {}) => {
    const context = await browser.newContext({ locale: 'en-GB', reducedMotion: 'reduce', ...options });
    context.setDefaultTimeout(PATIENCE_MS);
    const page = await context.newPage();
    const surprises = [];
    page.on('pageerror', (error) => surprises.push(error.stack));
    page.on('console', (message) => {
      const expected = refusals && message.text().startsWith('Failed to load resource');
      if (message.type() === 'error' && !expected) surprises.push(message.text());
    });
    page.on('dialog', (dialog) => page.listenerCount('dialog') === 1 && surprises.push(dialog.message()) && dialog.dismiss());
    page.on('request', (request) => !request.url().startsWith(url) && surprises.push(request.url()));
    t.after(async () => {
      await context.close();
      assert.deepEqual(surprises, []);
    });
    await prepare?.(page);
    await page.goto(url);
    return page;
  };
}

/** Answers the question that an action raises, and returns its text. */
export async function answering(page, agrees, action) {
  const asked = new Promise((resolve) => page.on('dialog', async function answer(dialog) {
    await (agrees ? dialog.accept() : dialog.dismiss());
    page.off('dialog', answer);
    resolve(dialog.message());
  }));
  await action();
  return asked;
}

/** Holds back the timers that the page sets from now on, so that a scene stays on the stage however slowly the test runs. */
export async function stopClock(page) {
  await page.clock.install({ time: 0 });
  await page.clock.pauseAt(PATIENCE_MS);
}

/** Waits for a verdict. A log from a later version has none. */
export const verdictOf = (page) => page.locator('[data-verdict], [data-state="later"]').getAttribute('data-verdict');

/** Fills the form from an entry of the samples' index. Its fields are named after the command's flags. */
export async function giveCopies(page, flags) {
  await page.locator('#more-copies').evaluate((details) => (details.open = true));
  for (const id of ['commitment', 'rules', 'client-seed', 'server-seed', 'public-key']) await page.fill(`#${id}`, flags[id] ?? '');
  await page.setChecked('#must-be-blind', Boolean(flags.blind));
  if (await page.isVisible('#forget-receipts')) await page.click('#forget-receipts');
  if (!flags.receipts) return;
  await page.setInputFiles('#receipts-file', sample(flags.receipts));
  await page.waitForSelector('#receipts-name:not(:empty)');
}
