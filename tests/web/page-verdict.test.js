// End to end: the page's verdicts, forms and safety.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { test } from 'node:test';

import { readLog } from '../../src/web/replay/log.js';
import { giveCopies, pageUrl, useBrowser, verdictOf } from './browser.js';
import { SAMPLES, flagsOf, gemfall, inRepository, jsonLines, sample, sampleBytes, scratch } from './support.js';

const open = useBrowser();
const JOURNEY = 'valid/duobao-journey.gfr';
const RECEIPTED = 'valid/carried-with-receipts.gfr';
const SEED = '0123456789abcdef'.repeat(4);
const hasVerdict = async (page) => (await page.locator('[data-verdict]').count()) > 0;

test('every sample gets its verdict and place', async (t) => {
  const page = await open(t, pageUrl());
  for (const { file, flags, verdict, place } of SAMPLES) {
    await page.setInputFiles('#log-file', sample(file));
    await verdictOf(page);
    await giveCopies(page, flags);
    await page.click('#verify');
    assert.equal(await verdictOf(page), verdict, file);
    const shown = (await page.textContent('#place-line')).match(/\d+/g) ?? [];
    assert.deepEqual(shown.map(Number), [place?.nonce, place?.spin, place?.step, place?.cell].filter(Number.isInteger), file);
  }
});

test('an embedded log is verified on load, opens at its nonce, and fills no field', async (t) => {
  const page = await open(t, pageUrl(sample(JOURNEY), '--nonce', 17));
  assert.equal(await verdictOf(page), 'consistent');
  assert.equal(await page.textContent('[data-meter="round"] dd'), '17');
  assert.equal(await page.locator('#copies :is(input:not([type=checkbox]), textarea)').evaluateAll((fields) => fields.map(({ value }) => value).join('')), '');
  assert.match(await page.textContent('.unproved'), /give your commitment.*give the rules.*give yours.*only receipts/);
});

test('editing any field clears the verdict, and a bad copy gets none', async (t) => {
  const page = await open(t, pageUrl(sample(JOURNEY)));
  for (const id of ['commitment', 'rules', 'client-seed', 'server-seed', 'public-key']) {
    await giveCopies(page, flagsOf(JOURNEY));
    await page.click('#verify');
    assert.equal(await verdictOf(page), 'verified');
    await page.locator(`#${id}`).press('a');
    assert.ok(!(await hasVerdict(page)), id);
  }
  await page.click('#verify');
  assert.match(await page.textContent('#public-key-problem'), /64 hex digits, and has 1 character\./);
  assert.equal(await page.textContent('#verdict-word'), 'No verdict');
});

test('a log and its receipts can be dropped together, and bad receipts get no verdict', async (t) => {
  const page = await open(t, pageUrl());
  const files = [flagsOf(RECEIPTED).receipts, RECEIPTED].map((name) => [name, [...sampleBytes(name)]]);
  await page.evaluate((contents) => {
    const dataTransfer = new DataTransfer();
    for (const [name, bytes] of contents) dataTransfer.items.add(new File([Uint8Array.from(bytes)], name));
    document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true }));
  }, files);
  assert.equal(await verdictOf(page), 'consistent');
  assert.match(await page.textContent('.proved'), /Your receipts match/);
  await page.setInputFiles('#receipts-file', scratch('bad.jsonl', '\n{"nonce":1}'));
  assert.match(await page.textContent('#receipts-file-problem'), /line 2 is not a receipt/);
  assert.ok(!(await hasVerdict(page)));
});

test('what the player gave stays for the next log, until the player clears it', async (t) => {
  const page = await open(t, pageUrl(sample(RECEIPTED)));
  await giveCopies(page, { ...flagsOf(RECEIPTED), 'server-seed': readLog(sampleBytes(RECEIPTED)).serverSeed });
  await page.click('#verify');
  assert.equal(await verdictOf(page), 'verified');
  await page.selectOption('#round-filter', 'bonuses');
  await page.setInputFiles('#log-file', sample(RECEIPTED));
  assert.equal(await verdictOf(page), 'verified', 'another log of the same session keeps the copies');

  await page.selectOption('#round-filter', 'bonuses');
  await page.setInputFiles('#log-file', sample('valid/match3.gfr'));
  assert.equal(await verdictOf(page), 'failed', 'a substituted log must not pass');
  assert.equal(await page.inputValue('#commitment'), flagsOf(RECEIPTED).commitment);
  await page.click('#clear-copies');
  assert.equal(await verdictOf(page), 'consistent');
  assert.match(await page.textContent('#rounds:not([hidden]) #round-range'), /^1–8 of/);
  await page.click('#source summary');
  await page.fill('#seeds-client', 'typing here');
  assert.ok(await hasVerdict(page));
});

test('a JSON file that is not receipts gets a message, and blocks no verdict', async (t) => {
  const page = await open(t, pageUrl());
  await page.setInputFiles('#log-file', scratch('other.json', '{"name": "x"}'));
  assert.match(await page.innerText('#log-file-problem'), /not a receipt, so the file was not used/);
  await page.setInputFiles('#log-file', sample(JOURNEY));
  assert.equal(await verdictOf(page), 'consistent');
});

test('receipts that come before their log are used for it', async (t) => {
  const page = await open(t, pageUrl(sample(JOURNEY)));
  await page.setInputFiles('#log-file', sample(flagsOf(RECEIPTED).receipts));
  await page.locator('[data-verdict="failed"]').waitFor();
  await page.setInputFiles('#log-file', sample(RECEIPTED));
  assert.equal(await verdictOf(page), 'consistent');
  assert.match(await page.textContent('.proved'), /Your receipts match/);
});

test('a built-in game is chosen by name or known by its hash, and played at the stake given', async (t) => {
  const page = await open(t, pageUrl());
  const games = jsonLines(gemfall(['games', '--json']));
  await page.click('#source summary');
  assert.deepEqual(await page.locator('#seeds-game option').evaluateAll((all) => all.map(({ value }) => value)), [...games.map((game) => game.rules_hash), '']);
  await page.selectOption('#seeds-game', '');
  await page.fill('#seeds-rules', `rules hash: 0x${games.find(({ name }) => name === 'duobao').rules_hash}`);
  assert.match(await page.textContent('#seeds-hash'), /^duobao \(built in\)/);
  assert.match(await page.textContent('#seeds-hint'), /bricks decided the level/);
  const { nonce, pay } = jsonLines(gemfall(['resolve', 'duobao', '--server-seed', SEED, '--client-seed', 'a', '--level', 2, '--rounds', 40, '--json'])).find((round) => round.pay > 0);
  for (const [id, text] of Object.entries({ server: SEED, client: 'a', nonce: String(nonce), stake: '１,０００' })) await page.fill(`#seeds-${id}`, text);
  await page.selectOption('#seeds-level', '2');
  await page.click('#resolve');
  await page.selectOption('#speed', '16');
  await page.getByText(`and wins ${(10 * pay).toLocaleString('en')}.`).waitFor();
  await page.selectOption('#seeds-game', { label: 'Gem Swap' });
  assert.match(await page.textContent('#seeds-hint'), /first legal swap/);
});

test('a failure is explained in both languages, and shown on the board', async (t) => {
  const page = await open(t, pageUrl(sample('invalid/unused-standby-gem.gfr')), { locale: 'zh-CN' });
  assert.equal(await verdictOf(page), 'failed');
  assert.match(await page.textContent('#verdict-reason'), /第 6 行第 5 列，日志中是 1 号宝石，而种子算出的是 5 号/);
  await page.click('#language');
  assert.match(await page.textContent('#verdict-reason'), /row 6, column 5 .* has gem 1, and the seeds give gem 5/);
  await page.locator('.board').waitFor();
  await page.click('#show-place');
  assert.equal(await page.getAttribute('.chosen', 'data-id'), '41');
  assert.equal(await page.textContent('.differs'), 'The log has gem 1 instead.');
});

test('pasted rules and seeds give the worked round of the specification', async (t) => {
  const page = await open(t, pageUrl());
  const rules = inRepository('tests/rules/duobao.toml');
  await page.click('#source summary');
  await page.selectOption('#seeds-game', '');
  const typed = { rules: readFileSync(rules, 'utf8'), server: SEED, client: 'lucky', nonce: '1' };
  for (const [id, text] of Object.entries(typed)) await page.fill(`#seeds-${id}`, text);
  await page.click('#resolve');
  assert.match(await page.textContent('#seeds-rules-problem'), /TOML.*--canonical/);

  await page.fill('#seeds-rules', gemfall(['check', rules, '--canonical']));
  await page.click('#resolve');
  assert.equal(await verdictOf(page), 'consistent');
  await page.selectOption('#speed', '16');
  await page.getByText('The round pays 1.5× and wins 150.').waitFor();
  await page.click('#working summary');
  await page.fill('#work-column', '1');
  const working = await page.textContent('#work-steps');
  assert.match(working, /aa7e150e37b3.*320bba79401f.*1175740431 div 41698711 = 28.*Ticket 28 is gem 1, white jade, in row 0, column 1/);

  await page.fill('#seeds-commitment', SEED);
  assert.ok(!(await hasVerdict(page)));
  await page.click('#resolve');
  assert.equal(await verdictOf(page), 'failed');
});

test('names and seeds from a log stay text', async (t) => {
  const file = 'valid/markup-in-names.gfr';
  const page = await open(t, pageUrl(sample(file)));
  await verdictOf(page);
  await page.click('.gem[data-id="0"]');
  assert.equal(await page.textContent('#game-name'), '</script><b>"x" & \'y\' \\');
  assert.ok((await page.textContent('#pay-table')).includes('<img src=x onerror=alert(1)>'));
  for (const id of ['#findings', '#work-steps']) assert.ok((await page.textContent(id)).includes(flagsOf(file)['client-seed']));
  assert.equal(await page.locator('img, #game-name b').count(), 0);
});

test('served over http without WebCrypto, signatures are still checked', async (t) => {
  const html = readFileSync(new URL(pageUrl()));
  const server = createServer((_, response) => response.setHeader('content-type', 'text/html').end(html)).listen(0, '127.0.0.1');
  t.after(() => server.close().closeAllConnections());
  await once(server, 'listening');
  const page = await open(t, `http://127.0.0.1:${server.address().port}/`);
  // Browsers count the loopback address as secure, so it has WebCrypto where a LAN address would not.
  await page.addInitScript(() => delete Crypto.prototype.subtle);
  await page.reload();
  assert.equal(await page.evaluate(() => typeof crypto.subtle), 'undefined');
  await page.setInputFiles('#log-file', sample('invalid/serial-changed.gfr'));
  assert.equal(await verdictOf(page), 'failed');
  assert.equal(await page.textContent('#verdict-reason'), 'The seal’s signature is not valid.');
  await page.setInputFiles('#log-file', sample(JOURNEY));
  assert.equal(await verdictOf(page), 'consistent');
});

test('the policy allows one script and no other host', async (t) => {
  const page = await open(t, pageUrl());
  const policy = await page.getAttribute('meta[http-equiv="Content-Security-Policy"]', 'content');
  assert.match(policy, /^default-src 'none'; script-src 'sha256-[\w+/=]+'; style-src 'sha256-[\w+/=]+'; img-src data:; connect-src 'self';/);
});

test('the page runs other tasks while the browser’s own Ed25519 checks many receipts', async (t) => {
  const { session } = JSON.parse(gemfall(['commit', inRepository('tests/rules/even.toml'), '--json']));
  const receipts = scratch('many.jsonl', gemfall(['play', session, '--client-seed', 'lucky', '--rounds', 1000, '--json']));
  gemfall(['reveal', session, '--out', scratch('many.gfr')]);
  const page = await open(t, pageUrl());
  await page.evaluate(() => {
    const verify = crypto.subtle.verify.bind(crypto.subtle);
    const { port1, port2 } = new MessageChannel();
    let sinceLastTask = 0;
    window.mostInOneTask = 0;
    port1.onmessage = () => (sinceLastTask = 0);
    crypto.subtle.verify = (...args) => {
      if (sinceLastTask++ === 0) port2.postMessage(null);
      window.mostInOneTask = Math.max(window.mostInOneTask, sinceLastTask);
      return verify(...args);
    };
  });
  await page.setInputFiles('#log-file', [scratch('many.gfr'), receipts]);
  assert.equal(await verdictOf(page), 'consistent');
  const most = await page.evaluate(() => window.mostInOneTask);
  assert.ok(most > 1 && most < 1000, `${most} signatures were checked without a pause`);
});

test('100,000 rounds verify in slices, and an edit stops the check', async (t) => {
  const log = scratch('long.gfr');
  gemfall(['resolve', '--server-seed', SEED, '--client-seed', 'lucky', '--rounds', 100_000, '--out', log, '--json']);
  const page = await open(t, pageUrl(log));
  assert.equal(await verdictOf(page), 'consistent');
  assert.equal(await page.textContent('#round-range:not(:empty)'), '1–8 of 100,000');
  await page.fill('#go-to-nonce', '99999');
  await page.press('#go-to-nonce', 'Enter');
  assert.equal(await page.textContent('#round-rows [aria-current="true"] button'), '99999');

  const shares = await page.evaluate(async () => {
    const bar = document.getElementById('verify-progress');
    const nextTask = () => new Promise((resolve) => setTimeout(resolve));
    document.getElementById('verify').click();
    while (bar.value === 0) await nextTask();
    const atEdit = bar.value;
    document.getElementById('client-seed').dispatchEvent(new Event('input', { bubbles: true }));
    for (let i = 0; i < 50; i++) await nextTask();
    return { atEdit, later: bar.value };
  });
  assert.ok(shares.atEdit < 1, 'other tasks ran during the check');
  assert.equal(shares.later, shares.atEdit);
  assert.ok(!(await hasVerdict(page)));
});
