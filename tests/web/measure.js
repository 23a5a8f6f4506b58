// Times the page on a session of 100,000 rounds, for docs/client.md. It is not a test.

import { launch, pageUrl } from './browser.js';
import { gemfall, scratch } from './support.js';

const { session } = JSON.parse(gemfall(['commit', 'duobao', '--json']));
const receipts = scratch('receipts.jsonl', gemfall(['play', session, '--client-seed', 'lucky', '--rounds', 100_000, '--json']));
gemfall(['reveal', session, '--out', scratch('session.gfr')]);

const browser = await launch();
const page = await browser.newPage();
await page.goto(pageUrl());

const devTools = await browser.newBrowserCDPSession();

/** Of all the browser's processes. Other work on the machine changes this much less than it changes the elapsed time. */
async function cpuSeconds() {
  const { processInfo } = await devTools.send('SystemInfo.getProcessInfo');
  return processInfo.reduce((total, { cpuTime }) => total + cpuTime, 0);
}

async function time(label, action) {
  await page.evaluate(() => {
    window.longest = 0;
    new PerformanceObserver((list) => {
      for (const { duration } of list.getEntries()) window.longest = Math.max(window.longest, duration);
    }).observe({ type: 'longtask' });
  });
  const [cpuAtStart, start] = [await cpuSeconds(), performance.now()];
  await action();
  await page.waitForFunction(() => document.querySelector('[data-verdict="consistent"]') && document.querySelector('.board'), null, { timeout: 0 });
  const seconds = ((performance.now() - start) / 1000).toFixed(1);
  const cpu = ((await cpuSeconds()) - cpuAtStart).toFixed(1);
  console.log(`${label}: ${seconds} s; ${cpu} s of CPU; longest task ${(await page.evaluate(() => window.longest)) || 'under 50'} ms`);
}

await time('open, list and verify', () => page.setInputFiles('#log-file', scratch('session.gfr')));
await time('verify again', () => page.click('#verify'));
await time('verify with every receipt', () => page.setInputFiles('#receipts-file', receipts));
await browser.close();
