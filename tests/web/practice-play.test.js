// End to end: play for points against the real service.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { answering, pageUrl, useBrowser, verdictOf } from './browser.js';
import { feedIsLive, playRounds, pointsOf, press, reload, saved, savedCopies, serve, settled, shortJourney, stopStage, testRules } from './service.js';
import { gemfall, jsonLines, sample, scratch } from './support.js';

const open = useBrowser();
const roundsIn = (log) => jsonLines(gemfall(['replay', log, '--json']));
const netOf = (rounds) => rounds.reduce((sum, { cost, win, bonus }) => sum + win + (bonus?.win ?? 0) - cost, 0);

async function begin(t, rules, { blind = true, ...options } = {}) {
  const { url } = await serve(rules, '--practice');
  const page = await open(t, url, options);
  await page.setChecked('#blind', blind);
  await press(page, 'begin');
  return page;
}

test('the whole loop is verified, by the page and by the command on the saved files', async (t) => {
  const page = await begin(t, testRules('even'), { blind: false });
  const commitment = await page.textContent('#kept-commitment');
  await page.fill('#own-seed', ' <b>玉</b> ');
  await reload(page);
  assert.equal(await page.inputValue('#own-seed'), ' <b>玉</b> ');
  await playRounds(page, 2);
  assert.equal(await page.isEditable('#own-seed'), false);
  await page.fill('#bet-stake', '250');
  await page.selectOption('#bet-level', '3');
  await playRounds(page, 1);
  await reload(page);
  await playRounds(page, 1);
  await press(page, 'check');
  assert.equal(await verdictOf(page), 'unrevealed');
  await press(page, 'reveal');
  assert.equal(await verdictOf(page), 'verified');

  const [log, copies] = [await saved(page, 'save-log'), await saved(page, 'save-copies')];
  assert.equal((await savedCopies(page)).commitment, commitment);
  assert.match(gemfall(['verify', log, '--copies', copies]), /: verified/);
  const offline = await open(t, pageUrl());
  await offline.setInputFiles('#log-file', [log, copies]);
  assert.equal(await verdictOf(offline), 'verified');
  assert.match(await offline.textContent('.proved'), /key that you kept or gave.*seal and close.*receipts match/);
  const rounds = roundsIn(log);
  assert.deepEqual(rounds.map(({ stake, level }) => [stake, level]), [[100, 1], [100, 1], [250, 3], [250, 3]]);
  assert.equal(await pointsOf(page), 10_000 + netOf(rounds));
});

test('no seed exists before the commitment, and each commitment gets a new one', async (t) => {
  const { url } = await serve(testRules('even'), '--practice');
  const page = await open(t, url);
  await settled(page);
  await page.evaluate(() => {
    const random = crypto.getRandomValues.bind(crypto);
    window.draws = 0;
    crypto.getRandomValues = (bytes) => ++window.draws && random(bytes);
  });
  let drawsBefore;
  await page.route('**/practice/sessions', async (route) => {
    const response = await route.fetch();
    drawsBefore ??= await page.evaluate(() => window.draws);
    await route.fulfill({ response });
  });
  await press(page, 'begin');
  assert.equal(drawsBefore, 0);
  const seeds = [await page.inputValue('#own-seed')];
  await press(page, 'begin');
  seeds.push(await page.inputValue('#own-seed'));
  await press(page, 'reveal');
  assert.equal(await verdictOf(page), 'consistent');
  await press(page, 'begin');
  seeds.push(await page.inputValue('#own-seed'));
  assert.equal(new Set(seeds.filter((seed) => /^[0-9a-f]{64}$/.test(seed))).size, 3);
});

test('a rotation keeps its promise, the bricks and the points, and earlier sessions stay at hand', async (t) => {
  const page = await begin(t, shortJourney());
  assert.equal(await page.isVisible('#bet-level'), false);
  await page.fill('#bet-stake', '10');
  const promised = await page.textContent('#kept-next');
  const isMidJourneyAfterBonus = (receipts) => receipts.some((receipt) => receipt.bonus_win > 0) && receipts.at(-1).level === 2;
  let rounds = [];
  for (let reply; !isMidJourneyAfterBonus(rounds.map(({ receipt }) => receipt)) || rounds.at(-1).progress === 0;) {
    [reply] = await Promise.all([page.waitForResponse('**/rounds'), playRounds(page, 1)]);
    rounds = [...rounds, ...(await reply.json()).rounds];
  }
  await press(page, 'begin');
  assert.equal(await verdictOf(page), 'verified');
  assert.equal(await page.textContent('#verdict-subject'), 'Session 1');
  assert.equal((await savedCopies(page)).receipts.length, rounds.length, 'Save gives the session that the verdict is on');
  assert.equal(await page.textContent('#kept-commitment'), promised);
  assert.equal(await pointsOf(page), 10_000 + netOf(rounds));
  const { progress } = rounds.at(-1);
  assert.match(await page.textContent('#bricks-carried'), new RegExp(`^${progress} broken`));
  await playRounds(page, 1);
  assert.equal(await page.textContent('[data-meter="level"] dd'), String(progress + 1));
  await press(page, 'reveal');
  assert.equal(await verdictOf(page), 'verified');

  await page.click('#history summary');
  await press(page, 'history-list li:last-child button');
  assert.equal(roundsIn(await saved(page, 'save-log')).length, rounds.length);
  await answering(page, true, () => press(page, 'remove-session'));
  await reload(page);
  assert.equal(await page.locator('#history-list li').count(), 1);
  assert.equal(await page.textContent('#practice-title'), 'Session 2');
});

test('the gold button keeps the bricks, after a reveal and across a change of game', async (t) => {
  const page = await open(t, (await serve(testRules('duobao'), testRules('even'), '--practice')).url);
  const startGame = async (index, button = 'begin') => {
    await page.selectOption('#game', { index });
    await press(page, button);
  };
  await press(page, 'begin');
  while (!(await page.isVisible('#begin-afresh'))) await playRounds(page, 1);
  const [bricks] = (await page.textContent('#begin')).match(/\d+/);
  await press(page, 'reveal');
  await press(page, 'go-on');
  assert.match(await page.textContent('#bricks-carried'), new RegExp(`^${bricks} broken`));

  await page.click('#change-game');
  assert.equal(await page.evaluate(() => document.activeElement.id), 'game');
  await startGame(1);
  assert.equal(await page.textContent('#game-name'), 'Even Odds');
  await reload(page);
  await startGame(0);
  assert.match(await page.textContent('#bricks-carried'), new RegExp(`^${bricks} broken`));
  assert.match(await answering(page, false, () => startGame(0, 'begin-afresh')), /Give up your broken bricks/);
  assert.equal(await page.isVisible('#bricks-carried'), true);
  await answering(page, true, () => startGame(0, 'begin-afresh'));
  assert.equal(await page.isVisible('#bricks-carried'), false);
});

test('a double click or a held key places one bet', async (t) => {
  const page = await begin(t, testRules('even'));
  await page.selectOption('#speed', '0.5', { force: true });
  await page.hover('#bet-play');
  for (const clickCount of [1, 2]) {
    await page.mouse.down({ clickCount });
    await page.mouse.up({ clickCount });
    await settled(page);
    await stopStage(page);
  }
  await page.focus('#bet-play');
  for (let repeats = 0; repeats < 3; repeats++) {
    await page.keyboard.down('Enter');
    await settled(page);
    await stopStage(page);
    await page.focus('#bet-play');
  }
  assert.match(await page.textContent('#practice-status'), /^2 receipts/);
});

test('the language, the speed, the stake and the feed outlast a reload, and a new tab has the feed too', async (t) => {
  const page = await begin(t, testRules('even'));
  await feedIsLive(page);
  await playRounds(page, 1);
  await page.waitForSelector('#feed button');
  await page.fill('#bet-stake', '1,200');
  await page.selectOption('#speed', '4');
  await page.click('#language');
  await reload(page);
  assert.deepEqual([await page.inputValue('#bet-stake'), await page.inputValue('#speed'), await page.getAttribute('html', 'lang')], ['1,200', '4', 'zh-Hans']);
  await page.waitForSelector('#feed button');
  const other = await page.context().newPage();
  await other.goto(page.url());
  await other.waitForSelector('#feed button');
});

test('a press on an earlier session counts, even if the page is redrawn before the button is let go', async (t) => {
  const page = await begin(t, testRules('even'));
  await press(page, 'begin');
  await page.click('#history summary');
  await page.hover('#history-list li:last-child button');
  await page.mouse.down();
  await page.evaluate(() => dispatchEvent(new StorageEvent('storage')));
  await page.mouse.up();
  await settled(page);
  assert.equal(await page.textContent('#practice-title'), 'Session 1');
});

test('a bad stake or seed is explained, and nothing is sent', async (t) => {
  const page = await begin(t, testRules('even'), { blind: false });
  const sent = [];
  page.on('request', (request) => request.method() === 'POST' && sent.push(request.url()));
  for (const [stake, reason] of [['15', /multiples of 10/], ['0', /whole number/], ['', /Fill this in/], ['10010', /10,000 points/]]) {
    await page.fill('#bet-stake', stake);
    await playRounds(page, 1);
    assert.match(await page.textContent('#bet-stake-problem'), reason);
  }
  await page.fill('#bet-stake', '10');
  await page.fill('#own-seed', '玉'.repeat(86));
  await playRounds(page, 1);
  assert.match(await page.textContent('#own-seed-problem'), /256 bytes/);
  assert.deepEqual(sent, []);
});

test('points can be refilled once they run out', async (t) => {
  const game = scratch('blank.toml', 'name = "blank"\nmax_steps = 1\n[[level]]\nsize = 2\nmin_group = 4\n'
    + 'gem = [{ name = "a", weight = 1, pays = [0.5] }, { name = "b", weight = 1, pays = [0.5] }]');
  const page = await begin(t, game);
  await page.fill('#bet-stake', '10000');
  assert.equal(await page.isVisible('#refill'), false);
  await playRounds(page, 1);
  assert.ok(await pointsOf(page) <= 5000);
  await press(page, 'refill');
  assert.equal(await pointsOf(page), 10_000);
});

test('another visitor’s rounds reach the feed and the top 20 as text, and replay without a verdict', async (t) => {
  const { url } = await serve(testRules('even'), testRules('markup'), '--practice');
  const page = await open(t, url);
  await press(page, 'begin');
  await playRounds(page, 1);
  await press(page, 'check');
  await feedIsLive(page);
  const post = async (path, body, token) => (await fetch(url + path, { method: 'POST', body: JSON.stringify(body), headers: { authorization: `Bearer ${token}` } })).json();
  const { games: [, game] } = await (await fetch(`${url}v1/games`)).json();
  const { session, token } = await post('v1/practice/sessions', { game: game.rules_hash });
  await page.mouse.move(0, 0);
  await post(`v1/sessions/${session}/rounds`, { nonce: 0, stake: 100, client_seed: 'a', rounds: 100 }, token);
  for (const list of ['feed', 'top']) await page.waitForSelector(`#${list} li:nth-child(20)`);
  assert.equal(await page.textContent('#feed bdi'), game.name);
  assert.equal(await page.textContent('#game option:last-child'), game.name);

  const { wins } = await (await fetch(`${url}v1/practice/top`)).json();
  // The page may have fetched the list before the last of the rounds was in it, and then fetches it again.
  for (const [i, { pay }] of wins.entries()) await page.waitForSelector(`#top li:nth-child(${i + 1}) b:text-is("${(pay / 100).toLocaleString('en')}×")`);
  assert.equal(await page.locator('#top button').count(), wins.length);
  await page.click('#top button');
  assert.match(await page.textContent('#stage-note:not(:empty)'), /proves nothing/);
  assert.equal(await page.textContent('#game-name'), wins[0].name);
  assert.equal(await page.textContent('[data-meter="round"] dd'), String(wins[0].nonce));
  assert.equal(await page.locator('[data-verdict]').count(), 0);
  assert.equal(await page.isVisible('#bet'), false);

  await page.setInputFiles('#log-file', sample('valid/match3.gfr'));
  assert.equal(await verdictOf(page), 'consistent');
  await press(page, 'back-to-session');
  await playRounds(page, 1);
  assert.match(await page.textContent('#practice-status'), /^2 receipts/);
});

test('it plays by keyboard alone, in Chinese, on a narrow phone', async (t) => {
  const { url } = await serve(testRules('even'), '--practice');
  const page = await open(t, url, { locale: 'zh-CN', viewport: { width: 320, height: 640 } });
  const focused = () => page.evaluate(() => document.activeElement.id);
  const activate = async (id, key) => {
    for (let tabs = 0; (await focused()) !== id; tabs++) {
      assert.ok(tabs < 40, `Tab never reaches #${id}`);
      await page.keyboard.press('Tab');
    }
    await page.keyboard.press(key);
    await settled(page);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);
  };
  await settled(page);
  await activate('begin', 'Enter');
  assert.equal(await focused(), 'bet-play');
  await activate('bet-play', 'Space');
  await stopStage(page);
  await activate('bet-play', 'Enter');
  assert.match(await page.textContent('#practice-status'), /2 张回执/);
  assert.equal(await page.evaluate(() => document.getAnimations().length), 0);
  await activate('reveal', 'Enter');
  assert.equal(await page.textContent('#verdict-word'), '验证通过');
});

test('without practice, or from a file, the panel is absent', async (t) => {
  const served = await open(t, (await serve(testRules('even'))).url);
  await served.waitForSelector('body[data-probed]');
  for (const page of [served, await open(t, pageUrl())]) {
    await page.setInputFiles('#log-file', sample('valid/match3.gfr'));
    assert.equal(await verdictOf(page), 'consistent');
    for (const id of ['practice', 'bet', 'wins']) assert.equal(await page.isVisible(`#${id}`), false);
  }
});
