// End to end: two browsers play gomoku against each other, and one against the computer.

import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { after, test } from 'node:test';

import axe from 'axe-core';

import { answering, useBrowser } from './browser.js';
import { BINARY, scratch } from './support.js';

const GOMOKU = join(dirname(BINARY), 'gemfall-gomoku');
const [openFirst, openSecond] = [useBrowser(), useBrowser()];
const PHONE = { viewport: { width: 360, height: 640 }, hasTouch: true, locale: 'zh-CN' };
const stoppers = [];
after(() => Promise.all(stoppers.map((stop) => stop())));

async function serve(database, listen = '127.0.0.1:0') {
  const child = spawn(GOMOKU, ['serve', '--listen', listen, '--database', scratch(database), '--seconds-per-move', '600'], { stdio: ['ignore', 'pipe', 'inherit'] });
  const closed = once(child, 'close');
  const stop = () => child.kill('SIGKILL') && closed;
  stoppers.push(stop);
  const [line] = await once(createInterface(child.stdout), 'line');
  return { url: `${line.split(' ').at(-1)}/`, stop };
}

async function register(page, nickname) {
  await page.fill('#nickname', nickname);
  await page.fill('#password', 'correct horse');
  await page.click('#register');
  await page.waitForSelector('#lobby');
  return page;
}

/** Runs the command that the page shows, on the file that it saves. */
async function verifySaved(page) {
  const [download] = await Promise.all([page.waitForEvent('download'), page.click('#save')]);
  const file = scratch(download.suggestedFilename());
  await download.saveAs(file);
  return execFileSync(GOMOKU, (await page.textContent('#command')).split(' ').slice(1), { cwd: dirname(file), encoding: 'utf8' });
}

test('two browsers play a game through a reload and a restart, and its points count once', async (t) => {
  const { url, stop } = await serve('players.db');
  const names = ['<img src=x>', '棋手'];
  const pages = [await register(await openFirst(t, url, { refusals: true }), names[0]), await register(await openSecond(t, url, { refusals: true, locale: 'zh-CN' }), names[1])];
  for (const page of pages) await page.click('#queue');
  for (const page of pages) await page.waitForSelector('#black-seat.to-move');
  const first = names.indexOf(await pages[0].textContent('#black-seat bdi'));
  const [black, white] = [pages[first], pages[1 - first]];
  assert.match(await white.textContent('#black-seat b'), /^[56]\d\d /);
  await white.click('#h8');
  assert.match(await white.textContent('#problem:not(:empty)'), /not your turn|还没轮到你/);

  for (const [index, point] of ['h8', 'h9', 'i8', 'i9', 'j8', 'j9', 'k8', 'k9', 'l8'].entries()) {
    if (index === 3) await white.reload();
    if (index === 5) {
      await stop();
      for (const page of pages) await page.waitForSelector('#problem:not(:empty)');
      await serve('players.db', new URL(url).host);
      for (const page of pages) await page.waitForSelector('#problem', { state: 'hidden' });
    }
    await [black, white][index % 2].click(`#${point}`);
    for (const page of pages) await page.waitForSelector(`#${point}.last`);
  }
  assert.match(await black.textContent('#status'), /\+100/);
  await white.waitForSelector('#top-player li');
  assert.deepEqual(await white.locator('#top-player li').allTextContents(), [`${names[first]}100`, `${names[1 - first]}-10`]);
  assert.equal(await white.locator('img').count(), 0);
  await white.click('#back');
  assert.deepEqual([await white.locator('#board :is(.black, .white)').count(), await white.getAttribute('.last', 'id')], [8, 'k9']);
  for (const page of pages) assert.match(await verifySaved(page), /verified/);

  for (const page of pages) await page.click('#queue');
  await answering(black, true, () => black.click('#give-up'));
  await black.waitForSelector('#player-points:has-text("90")');
});

test('on a phone, a move takes two taps, the game fits the screen, and leaving costs nothing', async (t) => {
  const page = await register(await openFirst(t, (await serve('phone.db')).url, { ...PHONE, refusals: true }), '一个很长很长很长很长很长很长很长的昵称');
  await page.selectOption('#level', 'strong');
  await page.selectOption('#order', 'second');
  await page.tap('#challenge');
  await page.waitForSelector('#h8.black');
  await page.tap('#h9');
  assert.match(await page.textContent('#status'), /再点一次 h9/);
  await page.tap('#h9');
  await page.waitForFunction(() => document.querySelectorAll('#board .black').length === 2);
  const { y, height } = await page.locator('#give-up').boundingBox();
  assert.ok(y + height <= 640 && (await page.evaluate(() => document.documentElement.scrollWidth)) === 360);
  await page.evaluate(axe.source);
  assert.deepEqual((await page.evaluate(() => window.axe.run())).violations.map(({ id }) => id), []);

  await page.tap('#give-up');
  await page.waitForSelector('#replay');
  assert.equal(await page.textContent('#computer-points'), '0 分');
  assert.match(await verifySaved(page), /verified/);
  await page.tap('#log-out');
  await page.waitForSelector('#account');
});
