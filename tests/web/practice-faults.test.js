// End to end: refusals, lost replies, failing storage and a second tab, against the real service.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { stopClock, useBrowser, verdictOf } from './browser.js';
import { playRounds, pointsOf, press, reload, saved, savedCopies, serve, settled, stopStage, testRules } from './service.js';
import { gemfall, jsonLines } from './support.js';

const open = useBrowser();

async function begin(t, flags = [], { blind = true, ...options } = {}) {
  const service = await serve(testRules('even'), '--practice', ...flags);
  const page = await open(t, service.url, { refusals: true, ...options });
  await page.setChecked('#blind', blind);
  await press(page, 'begin');
  return { page, ...service };
}

/** The server acts on the next such request, and the page gets something else. */
const loseReply = (page, route, instead) => page.route(`**/${route}`, async (request) => {
  await request.fetch();
  await instead(request);
}, { times: 1 });

/** Ends the session, and holds the server's log, the receipts and the points to one another. */
async function assertNothingLost(page, count) {
  if (await page.isVisible('#reveal')) await press(page, 'reveal');
  assert.equal(await verdictOf(page), 'verified');
  const rounds = jsonLines(gemfall(['replay', await saved(page, 'save-log'), '--json']));
  assert.equal(rounds.length, count);
  assert.equal((await savedCopies(page)).receipts.length, count);
  assert.equal(await pointsOf(page), rounds.reduce((points, { stake, win }) => points + win - stake, 10_000));
}

/** Reloads while the page still waits for the reply. */
async function reloadDuring(page, route, button) {
  let played;
  const reached = new Promise((resolve) => (played = resolve));
  await loseReply(page, route, played);
  await stopStage(page);
  await page.click(button);
  await reached;
  await reload(page);
}

test('a reload in the middle of a round plays it once', async (t) => {
  const { page } = await begin(t);
  await reloadDuring(page, 'rounds', '#bet-play');
  await reloadDuring(page, 'rounds', '#bet-play');
  await assertNothingLost(page, 2);
});

test('a reload in the middle of a rotation or a reveal completes it', async (t) => {
  const { page } = await begin(t);
  await playRounds(page, 1);
  const promised = await page.textContent('#kept-next');
  await reloadDuring(page, 'rotate', '#begin');
  assert.equal(await verdictOf(page), 'verified');
  assert.equal(await page.textContent('#kept-commitment'), promised);
  await playRounds(page, 1);
  await reloadDuring(page, 'reveal', '#reveal');
  assert.equal(await verdictOf(page), 'verified');
  assert.equal(await page.textContent('#verdict-subject'), 'Session 2');
});

test('a bet outlasts a 503, a lost connection and a garbled reply, and is sent again unchanged', async (t) => {
  const { page } = await begin(t);
  for (const [instead, reason] of [
    [(route) => route.fulfill({ status: 503, json: { code: 'busy' } }), /status 503/],
    [(route) => route.abort(), /did not answer/],
    [(route) => route.fulfill({ body: '<html>' }), /could not be read/],
  ]) {
    await loseReply(page, 'rounds', instead);
    await playRounds(page, 1);
    assert.match(await page.textContent('#practice-problem'), reason);
    assert.equal(await page.isEditable('#own-seed'), false);
    await page.fill('#bet-stake', '500');
  }
  await playRounds(page, 1);
  assert.equal(await page.textContent('[data-meter="stake"] dd'), '100');
  await assertNothingLost(page, 1);
});

test('a 429 after a lost reply does not drop the round that was played', async (t) => {
  const { page } = await begin(t);
  await loseReply(page, 'rounds', (route) => route.abort());
  await playRounds(page, 1);
  await page.route('**/rounds', (route) => route.fulfill({ status: 429, headers: { 'retry-after': '3' }, json: { code: 'too_fast' } }), { times: 1 });
  await playRounds(page, 1);
  assert.match(await page.textContent('#practice-problem'), /Wait 3 seconds.*bet is kept/);
  await reload(page);
  await assertNothingLost(page, 1);
});

test('a bet that is refused for good is dropped, so that the session can still end', async (t) => {
  const { page } = await begin(t, [], { blind: false });
  await playRounds(page, 1);
  await page.route('**/rounds', (route) => route.fulfill({ status: 409, json: { code: 'bad_stake', detail: '<b>no</b>' } }), { times: 1 });
  await playRounds(page, 1);
  assert.match(await page.textContent('#practice-problem'), /refused the bet: “<b>no<\/b>”/);
  await assertNothingLost(page, 1);
});

test('the server’s own rate limit is explained', async (t) => {
  const { url } = await serve(testRules('even'), '--practice', '--practice-rate', '1');
  const page = await open(t, url, { refusals: true });
  await page.route('**/practice/sessions', async (route) => {
    let response;
    do response = await route.fetch();
    while (response.ok());
    await route.fulfill({ response });
  });
  await press(page, 'begin');
  assert.match(await page.textContent('#practice-problem'), /too fast.*Wait \d+ second/);
  assert.equal(await page.isVisible('#retry'), true);
});

test('the round limit reveals the session, and play can go on in the next', async (t) => {
  const { page } = await begin(t, ['--max-session-rounds', '2']);
  await playRounds(page, 2);
  assert.match(await page.textContent('#practice-status'), /limit of rounds/);
  await assertNothingLost(page, 2);
  await press(page, 'begin');
  await playRounds(page, 1);
  assert.match(await page.textContent('#practice-status'), /^1 receipt /);
});

test('a session that the operator closes costs no stake', async (t) => {
  const { page, ledger } = await begin(t);
  await playRounds(page, 1);
  gemfall(['reveal', await page.textContent('#kept-commitment'), '--ledger', ledger]);
  await playRounds(page, 1);
  assert.match(await page.textContent('#practice-status'), /operator closed/);
  await assertNothingLost(page, 1);
});

test('after close-all, the session verifies and play goes on under the replaced next seed, with a notice', async (t) => {
  const { page, ledger } = await begin(t);
  await playRounds(page, 1);
  gemfall(['close-all', '--yes', '--ledger', ledger]);
  await reload(page);
  await assertNothingLost(page, 1);
  const [promised, clientSeed] = [await page.textContent('#kept-next'), await page.inputValue('#own-seed')];
  assert.equal(await page.isVisible('#unpromised'), false);
  await press(page, 'begin');
  await reload(page);
  assert.match(await page.innerText('#unpromised'), /not the one that you were promised/);
  assert.notEqual(await page.textContent('#kept-commitment'), promised);
  assert.notEqual(await page.inputValue('#own-seed'), clientSeed);
  await playRounds(page, 1);
  await press(page, 'begin');
  assert.equal(await verdictOf(page), 'verified');
  assert.equal(await page.isVisible('#unpromised'), false);
});

test('with the API down, the receipts can still be saved, and play resumes later', async (t) => {
  const { page } = await begin(t);
  await playRounds(page, 2);
  await page.route('**/v1/**', (route) => route.abort());
  await reload(page);
  assert.match(await page.textContent('#practice-problem'), /did not answer/);
  assert.equal((await savedCopies(page)).receipts.length, 2);
  await page.unrouteAll();
  await press(page, 'retry');
  await assertNothingLost(page, 2);
});

test('with storage blocked, the page warns and plays on', async (t) => {
  const prepare = (page) => page.addInitScript(() => Object.defineProperty(window, 'localStorage', {
    get() {
      throw new DOMException('blocked', 'SecurityError');
    },
  }));
  const { page } = await begin(t, [], { prepare });
  await playRounds(page, 2);
  assert.match(await page.textContent('#storage-warning'), /storage is blocked/);
  await assertNothingLost(page, 2);
});

test('with storage full no bet is sent, so that a reload rolls no points back', async (t) => {
  const { page } = await begin(t);
  await playRounds(page, 1);
  await page.evaluate(() => {
    for (let size = 2 ** 23; size >= 1; size /= 2) {
      try {
        localStorage.filler = (localStorage.filler ?? '') + 'x'.repeat(size);
      } catch {
        // A smaller piece may still fit.
      }
    }
  });
  await playRounds(page, 2);
  assert.match(await page.textContent('#storage-warning'), /storage is full/);
  assert.match(await page.textContent('#practice-problem'), /not sent/);
  const points = await pointsOf(page);
  await reload(page);
  assert.equal(await pointsOf(page), points);
  await page.evaluate(() => delete localStorage.filler);
  await playRounds(page, 1);
  await assertNothingLost(page, 2);
});

test('a session that an earlier version marked as behind its storage is not blamed on the server', async (t) => {
  const { page } = await begin(t);
  await playRounds(page, 1);
  const [key, text] = await page.evaluate(() => Object.entries(localStorage).find(([name]) => name.includes('/session/')));
  await playRounds(page, 2);
  await page.evaluate(([name, entry]) => (localStorage[name] = JSON.stringify({ ...entry, behind: 1 })), [key, JSON.parse(text)]);
  await reload(page);
  assert.match(await page.textContent('#practice-status'), /storage missed/);
  assert.equal(await verdictOf(page), 'verified');
  assert.match(await page.textContent('.unproved'), /after round 0/);
});

test('a damaged stored session is reported, and a new one can start', async (t) => {
  const { page } = await begin(t);
  await page.evaluate(() => Object.keys(localStorage).forEach((key) => (localStorage[key] = localStorage[key].replace('levels', 'lvls'))));
  await reload(page);
  assert.match(await page.textContent('#storage-warning'), /damaged/);
  await press(page, 'begin');
  await playRounds(page, 1);
  await assertNothingLost(page, 1);
});

async function secondTab(page, url) {
  const other = await page.context().newPage();
  await other.goto(url);
  await settled(other);
  return other;
}

test('a tab follows the rounds that another plays', async (t) => {
  const { page, url } = await begin(t);
  const other = await secondTab(page, url);
  await playRounds(other, 2);
  await page.getByText('2 receipts checked').waitFor();
  assert.equal(await pointsOf(page), await pointsOf(other));
  await playRounds(page, 1);
  await assertNothingLost(page, 3);
});

test('a click on what another tab has since changed is not acted on', async (t) => {
  const prepare = (page) => page.addInitScript(() => addEventListener('storage', (event) => event.stopImmediatePropagation()));
  const { page, url } = await begin(t, [], { prepare });
  await playRounds(await secondTab(page, url), 1);
  await page.waitForFunction(() => Object.values(localStorage).some((text) => text.includes('"rounds":[[') && text.includes('"pending":null')));
  await playRounds(page, 1);
  assert.match(await page.textContent('#practice-problem'), /Another tab/);
  await assertNothingLost(page, 1);
});

test('merely opening a second tab on a finished session drops no click', async (t) => {
  const { page, url } = await begin(t);
  await playRounds(page, 1);
  await press(page, 'reveal');
  assert.equal(await verdictOf(await secondTab(page, url)), 'verified');
  assert.equal(await verdictOf(page), 'verified');
  await press(page, 'go-on');
  assert.deepEqual([await page.textContent('#practice-problem'), await page.textContent('#practice-title')], ['', 'Session 2']);
});

test('a server that hangs is said to be slow, long before the request times out', async (t) => {
  const { page } = await begin(t);
  let hold;
  const held = new Promise((resolve) => (hold = resolve));
  await page.route('**/rounds', hold, { times: 1 });
  await stopClock(page);
  await page.click('#bet-play');
  await page.clock.runFor(2000);
  assert.match(await page.textContent('#stage #practice-waiting'), /Waiting for the server/);
  await (await held).continue();
  await settled(page);
  assert.equal(await page.isVisible('#practice-waiting'), false);
});

test('a refused blind bet ends the session, which shows what it would have won', async (t) => {
  const { page } = await begin(t);
  await playRounds(page, 1);
  const sent = [];
  await page.route('**/rounds', (route) => sent.push(route.request().postDataJSON()) && route.fulfill({ status: 409, json: { code: 'bad_stake', detail: 'no' } }));
  await page.fill('#bet-stake', '300');
  await playRounds(page, 1);
  assert.equal(sent.length, 1);
  assert.match(await page.textContent('#practice-problem'), /cost nothing.*ends this session/);
  await assertNothingLost(page, 1);

  const { server_seed: seed, unplayed_bet: bet } = await savedCopies(page);
  assert.deepEqual(bet, { nonce: 1, stake: 300, level: 1, client_seed: sent[0].link });
  const { pay } = JSON.parse(gemfall(['resolve', testRules('even'), '--server-seed', seed, '--client-seed', sent[0].link, '--nonce', 1, '--json']));
  assert.match(await page.textContent('#findings .note'), new RegExp(`bet of 300 on round 1 was not played.* won ${(3 * pay).toLocaleString('en')}\\.`));
  await page.click('#findings .note button');
  assert.match(await page.textContent('#stage-note'), /never played/);
});
