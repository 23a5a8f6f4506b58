// End to end: free spins, multipliers, paylines and bet modes on the page.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { answering, pageUrl, stopClock, useBrowser, verdictOf } from './browser.js';
import { playRounds, pointsOf, press, saved, serve, testRules } from './service.js';
import { gemfall, jsonLines, sample, scratch } from './support.js';

const open = useBrowser();
const roundsOf = (log) => jsonLines(gemfall(['replay', log, '--json']));

/** Steps through the round on the stage, and returns what each scene shows. */
const scenesOf = (page) => page.evaluate(() => {
  const texts = (selector) => [...document.querySelectorAll(selector)].map(({ textContent }) => textContent);
  const meter = (name) => texts(`[data-meter="${name}"] dd`)[0];
  const scenes = [];
  for (const round = meter('round'); meter('round') === round; document.getElementById('step').click()) {
    scenes.push({
      kind: document.getElementById('stage').dataset.scene,
      spinsLeft: meter('spinsLeft'),
      win: Number(meter('win').replaceAll(',', '')),
      factors: texts('.gem:not(.standby) .factor').sort(),
      cellValues: Object.fromEntries([...document.querySelectorAll('.cell-value')].map(({ dataset, textContent }) => [dataset.at, textContent])),
      lines: [...document.querySelectorAll('.payline')].map(({ dataset }) => Number(dataset.line)),
      caption: texts('#caption')[0],
      underTags: [...document.querySelectorAll('.labels > .tag:not(.cell-value)')].map((tag) => {
        const { x, y, width, height } = tag.getBoundingClientRect();
        return document.elementFromPoint(x + width / 2, y + height / 2)?.closest('.gem')?.dataset.gem;
      }),
      lit: texts('.lit').length,
      banner: texts('#banner:not([hidden])').join(),
    });
    if (document.getElementById('step').ariaDisabled === 'true') break;
  }
  return scenes;
});

async function openRound(t, log, isWanted) {
  const round = roundsOf(log).find(isWanted);
  const page = await open(t, pageUrl(log, '--nonce', round.nonce));
  await page.locator('.board').waitFor();
  return { page, round };
}

test('free spins show the spins left, the running win, the factors and the cells’ values', async (t) => {
  const isRich = ({ free_spins: free = [], ended }) => ended !== 'max_win' && free.flatMap(({ steps }) => steps).length > 2 && free.some(({ multiplier_gems: gems, pay }) => gems && pay > 0);
  const log = scratch('buys.gfr');
  gemfall(['resolve', testRules('features'), '--level', 'buy', '--server-seed', 'ab'.repeat(32), '--client-seed', 'a', '--rounds', 200, '--out', log]);
  const { page, round } = await openRound(t, log, isRich);
  const scenes = await scenesOf(page);
  const starts = scenes.flatMap(({ kind }, i) => (kind === 'deal' ? [i] : []));
  assert.equal(starts.length, 1 + round.free_spins.length);

  let [left, pay] = [round.spins_won, round.free_spins.reduce((rest, spin) => rest - spin.pay, round.pay)];
  const counts = {};
  round.free_spins.forEach((spin, i) => {
    const [first, last] = [scenes[starts[i + 1]], scenes[(starts[i + 2] ?? scenes.length) - 1]];
    assert.deepEqual([first.spinsLeft, first.win], [String(--left), (round.stake * pay) / 100]);
    assert.deepEqual(last.factors, (spin.multiplier_gems ?? []).map(({ factor }) => `×${factor}`).sort());
    // The game's values are 0, 1 and 2, and last through the feature.
    for (const cell of spin.steps.flatMap(({ groups }) => groups.flatMap(({ cells }) => cells))) counts[cell] = (counts[cell] ?? 0) + 1;
    assert.deepEqual(last.cellValues, Object.fromEntries(Object.entries(counts).flatMap(([cell, count]) => (count > 1 ? [[cell, `×${Math.min(count - 1, 2)}`]] : []))));
    [left, pay] = [left + (spin.spins_won ?? 0), pay + spin.pay];
  });
  assert.ok(scenes.some(({ kind }) => kind === 'multiply'));
  assert.equal(scenes[starts[1] - 1].banner, `${round.spins_won} free spins`);
  assert.deepEqual([scenes.at(-1).win, scenes.at(-1).banner], [round.win, `Total win ${round.win.toLocaleString('en')}after ${round.free_spins.length} free spins`]);
});

test('scatters light up, and the pay table explains them and the multiplier gems', async (t) => {
  const { page, round } = await openRound(t, sample('valid/free-spins.gfr'), ({ scatter }) => scatter);
  assert.deepEqual(await page.locator('#pay-table thead th').allTextContents(), ['Gem', 'Chance', '5–6', '7+']);
  assert.deepEqual(await page.locator('#scatter-pays .chip').allTextContents(), ['3:2 free spins', '4+:3×+3 free spins']);
  assert.deepEqual(await page.locator('#gem-factors .chip').allTextContents(), ['×275%', '×525%']);
  await page.selectOption('#pay-level', { label: 'free' });
  assert.match(await page.textContent('#pay-notes'), /Its ways are.*along 0, 1, 2.*cells keep their values/);
  assert.equal((await scenesOf(page)).find(({ kind }) => kind === 'scatter').lit, round.scatter.cells.length);
  await page.click('#language');
  assert.deepEqual(await page.locator('#pay-level option').allTextContents(), ['基础', '购买 · 12.5×', 'lines', '免费游戏']);
});

test('each winning payline is drawn, and the working follows a gem to its stop', async (t) => {
  const LINES = [[3, 4, 5], [0, 1, 2], [3, 1, 5], [0, 1, 5]];
  const winsOnLines = ({ steps }) => steps[0]?.groups.every(({ gem }) => gem <= 2);
  const { page, round } = await openRound(t, sample('valid/paylines-on-strips.gfr'), winsOnLines);
  assert.equal(await page.locator('#paylines svg').count(), LINES.length);
  for (const id of [0, 5]) {
    await page.click(`.gem[data-id="${id}"]`);
    assert.match(await page.textContent('#work-steps'), /The reel set.*The stop.*mod \d+ = \d+.*The log has the same gem/);
  }
  const [, { lines }] = await scenesOf(page);
  const runs = round.steps[0].groups.map(({ cells }, i) => LINES[lines[i] - 1].slice(0, cells.length).sort());
  assert.deepEqual([runs, new Set(lines).size], [round.steps[0].groups.map(({ cells }) => cells), runs.length]);
});

test('a forged factor is shown in its free spin, beside the factor that the seeds give', async (t) => {
  const page = await open(t, pageUrl(sample('invalid/other-factor.gfr')));
  assert.equal(await verdictOf(page), 'failed');
  assert.equal(await page.textContent('#place'), 'At round 2 · free spin 2 · cell 1');
  const [, logged, drawn] = (await page.textContent('#verdict-reason')).match(/factor (\d+), and the seeds give (\d+)/);
  await page.locator('.board').waitFor();
  await page.click('#show-place');
  assert.equal(await page.textContent('.chosen .factor'), `×${logged}`);
  assert.match(await page.textContent('#work-steps'), new RegExp(`block 2 × 2³² \\+ 2³¹ draws the factor ${drawn}\\.`));
});

test('a visitor buys the feature, and pays its cost', async (t) => {
  const page = await open(t, (await serve(testRules('features'), '--practice')).url);
  await press(page, 'begin');
  await page.selectOption('#bet-level', { label: 'buy · 12.5×' });
  await page.fill('#bet-stake', '1000');
  await playRounds(page, 1);
  assert.match(await page.textContent('#bet-stake-problem'), /costs 12,500, and you have 10,000/);
  await page.fill('#bet-stake', '100');
  assert.equal(await page.textContent('#bet-play'), 'Buy for 1,250');
  await stopClock(page);
  await answering(page, true, () => playRounds(page, 1));
  assert.equal(await page.textContent('#points'), '8,750', 'the win is not given away while the spins play');
  await page.selectOption('#bet-level', '3');
  await playRounds(page, 1);
  await press(page, 'reveal');
  assert.equal(await verdictOf(page), 'verified');
  assert.match(await page.textContent('.proved'), /was blind/);
  const [bought, plain] = roundsOf(await saved(page, 'save-log'));
  assert.ok(bought.free_spins?.length > 0 || bought.ended === 'max_win');
  assert.equal(await pointsOf(page), 10_000 - 1250 + bought.win - 100 + plain.win);
});

test('each spin is listed with its pay and can be jumped to, and Watch plays a finished round again', async (t) => {
  const log = scratch('ways.gfr');
  gemfall(['resolve', 'ways', '--server-seed', '0'.repeat(64), '--client-seed', 'a', '--rounds', 1500, '--out', log, '--json']);
  const { page, round } = await openRound(t, log, ({ free_spins: free }) => free?.[0].steps.length > 0);
  const pays = (await page.locator('#spin option').allTextContents()).slice(1);
  assert.deepEqual(pays, round.free_spins.map(({ pay }, i) => `Free spin ${i + 1} · ${(pay / 100).toLocaleString('en')}×`));
  await page.selectOption('#spin', '1');
  assert.equal(await page.textContent('[data-meter="multiplier"] dd'), '×3');
  await page.click('#step');
  const { cells, pay } = round.free_spins[0].steps[0].groups[0];
  assert.match(await page.textContent('#caption .chip'), new RegExp(`^${cells.length}\\D+ \\d columns · [\\d.]+× .*step ×3 =${pay / 100}×$`));

  await page.selectOption('#spin', String(pays.length));
  while (await page.isHidden('#banner')) await page.click('#step');
  await stopClock(page);
  await page.click('#play');
  assert.deepEqual([await page.textContent('[data-meter="round"] dd'), await page.inputValue('#spin')], [String(round.nonce), '0']);
});

test('captions show what was carried and what the cap cut, and no tag covers a wild', async (t) => {
  const rules = scratch('capped.toml', `name = "capped"\nmax_win = 400\n[[level]]\nname = "base"\nsize = 3\nmin_group = 4\nfeature = "free"
    gem = [{ name = "a", weight = 5, pays = [2] }, { name = "b", weight = 5, pays = [3] }, { name = "w", weight = 1, role = "wild" },
      { name = "s", weight = 0, role = "scatter", spins = { 0 = 20 } }, { name = "m", weight = 2, role = "multiplier", values = [{ factor = 2, weight = 1 }] }]
    [[feature]]\nname = "free"\nlike = "base"\nkeep = ["multiplier_gems"]\ngem = [{ name = "s", spins = { 9 = 1 } }]`);
  const log = scratch('capped.gfr');
  gemfall(['resolve', rules, '--server-seed', '0'.repeat(64), '--client-seed', 'a', '--rounds', 20, '--out', log, '--json']);
  const { page } = await openRound(t, log, ({ ended }) => ended === 'max_win');
  const scenes = await scenesOf(page);
  const captions = scenes.map(({ caption }) => caption).join('\n');
  const [, sum, carried, added] = captions.match(/×(\d+) \((\d+) carried \+ (\d+)\)/).map(Number);
  assert.equal(sum, carried + added);
  assert.match(captions, /The cap of 400× leaves [\d.]+× of this/);
  assert.deepEqual([...new Set(scenes.flatMap(({ underTags }) => underTags))].sort(), ['1', '2']);
});
