// End to end: uneven boards, variants and effects on the page.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { pageUrl, useBrowser, verdictOf } from './browser.js';
import { playRounds, pointsOf, press, saved, serve, testRules } from './service.js';
import { gemfall, jsonLines, sample, scratch } from './support.js';

const open = useBrowser();
const PHONE = { viewport: { width: 390, height: 720 } };

async function openRound(t, log, isWanted) {
  const round = jsonLines(gemfall(['replay', log, '--json'])).find(isWanted);
  const page = await open(t, pageUrl(log, '--nonce', round.nonce), PHONE);
  await page.locator('.board').waitFor();
  return { page, round };
}

async function stepTo(page, kind) {
  while ((await page.getAttribute('#stage', 'data-scene')) !== kind) await page.click('#step');
}

test('columns are as high as they drew, with the side reel above them and each tall gem as one', async (t) => {
  const { page, round } = await openRound(t, sample('valid/uneven-boards.gfr'), ({ matrix }) => matrix[0][1] === matrix[1][1] && matrix[1][1] !== matrix[2][1]);
  const columns = await page.locator('.tile').evaluateAll((tiles) => tiles.map((tile) => Math.floor(tile.x.baseVal.value / 100)));
  assert.deepEqual(round.heights.map((_, column) => columns.filter((other) => other === column).length), round.heights);
  assert.equal(await page.locator('.side-track').count(), 2);
  assert.equal(await page.getAttribute(`.gem[data-id="${2 ** 20}"]`, 'data-gem'), String(round.side_reels[0][0]));
  assert.deepEqual([await page.getAttribute('.gem[data-id="1"] .slab', 'height'), await page.locator('.gem[data-id="5"]').count()], ['190', 0]);
  await page.click(`.gem[data-id="${2 ** 20}"]`);
  assert.match(await page.textContent('#work-steps'), /Height of column 1: word 0 draws option \d of 3.*Stop of side reel 1: word 3/);
});

test('each change and landing is shown where it happens, with its cause', async (t) => {
  const { page, round } = await openRound(t, sample('valid/uneven-boards.gfr'), ({ landings, steps }) => landings && steps[0]?.changes?.length === 1);
  const [{ cell, gem }] = round.landings;
  const shown = () => page.getAttribute(`.gem[data-id="${cell}"]`, 'data-gem');
  assert.equal(await shown(), '8');
  await stepTo(page, 'land');
  assert.deepEqual([await shown(), await page.locator('.changed').count()], [String(gem), round.landings.length]);
  assert.match(await page.textContent('#caption'), /^mystery lands: \d gems? turns? into (ruby|jade|rock)/);
  await stepTo(page, 'change');
  assert.match(await page.textContent('#caption'), /^silver jade wins: 1 gem turns into (ruby|twin opal|wild)/);
  await page.click('#language');
  assert.match(await page.textContent('#caption'), /^银框玉中奖： 1 颗宝石变为/);
});

test('the pay table says each effect, and a settle effect has a scene without groups', async (t) => {
  const { page } = await openRound(t, sample('valid/effects.gfr'), ({ steps }) => steps.length > 1 && steps[0].groups.length === 0);
  assert.deepEqual(await page.locator('#effects li').allTextContents(), [
    'bomb wins: every plain gem in the 3×3 cells around it clears without pay.',
    'A group of 6 or more wins: 1 at random of every plain gem in that group becomes bomb.',
    'Nothing more wins: with a chance of 30%, 1 (66.7%) or 3 (33.3%) at random of every plain gem on the board becomes wild.',
    '12 gems have won: every pearl on the board clears without pay.',
  ]);
  assert.deepEqual(await page.locator('#pay-table thead th').allTextContents(), ['Gem', 'Chance', '2–3', '4', '5', '6+']);
  await page.click('#step');
  assert.match(await page.textContent('#caption'), /^Nothing more wins: \d gems? turns? into wild/);
});

test('sixty-four gems all look different, as plain gems or as variants of one', async (t) => {
  for (const keys of ['pays = [1]', 'counts_as = "g0"']) {
    const gems = Array.from({ length: 64 }, (_, i) => `{ name = "g${i}", weight = 1, ${i > 0 ? keys : 'pays = [1]'} }`);
    const rules = scratch('many.toml', `name = "many"\n[[level]]\nsize = 8\nmin_group = 4\ncascade = false\ngem = [${gems}]`);
    gemfall(['resolve', rules, '--server-seed', 'ab'.repeat(32), '--client-seed', 'a', '--out', scratch('many.gfr')]);
    const { page } = await openRound(t, scratch('many.gfr'), () => true);
    const pictures = await page.locator('#pay-table .icon').evaluateAll((icons) => icons.map(({ innerHTML }) => innerHTML));
    assert.equal(new Set(pictures).size, 64);
    assert.ok(!pictures.join().includes('undefined'));
  }
});

test('a forged landing is shown on its cell', async (t) => {
  const page = await open(t, pageUrl(sample('invalid/other-landing.gfr')));
  assert.equal(await verdictOf(page), 'failed');
  await page.locator('.board').waitFor();
  await page.click('#show-place');
  assert.equal(await page.getAttribute('.gem.chosen', 'data-gem'), '8');
});

test('a visitor plays such a game for points, and the session verifies', async (t) => {
  const page = await open(t, (await serve(testRules('mechanics'), '--practice')).url);
  await press(page, 'begin');
  await playRounds(page, 6);
  await press(page, 'reveal');
  assert.equal(await verdictOf(page), 'verified');
  const rounds = jsonLines(gemfall(['replay', await saved(page, 'save-log'), '--json']));
  assert.equal(await pointsOf(page), rounds.reduce((points, { win, cost }) => points + win - cost, 10_000));
});
