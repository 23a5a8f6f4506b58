// Starts the real service, and works the practice panel.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { after } from 'node:test';

import { BINARY, inRepository, scratch } from './support.js';

let ledgers = 0;

/** Servers stop with the file's last test, since a page that outlived its server would log errors. */
export const stoppers = [];
after(() => Promise.all(stoppers.map((stop) => stop())));

export const testRules = (name) => inRepository(`tests/rules/${name}.toml`);

/** A game whose journey ends every few rounds. */
export const shortJourney = () => scratch('short.toml', readFileSync(testRules('duobao'), 'utf8').replace(/^bricks = \d+/gm, 'bricks = 1'));

/** Without these, a fast machine would meet the rate limit and a slow one the timeouts. A flag overrides them. */
const PATIENT_SETTINGS = 'practice_rate = 100000\nclient_timeout_seconds = 600\nledger_timeout_seconds = 600\n';

/** Serves on a free port with a ledger of its own. */
export function serve(...args) {
  return serveLedger({ ledger: scratch(`served-${ledgers++}.db`) }, ...args);
}

/** With the `url` of a server that was stopped, it takes that one's place. */
export async function serveLedger({ ledger, url = 'http://127.0.0.1:0', settings = '' }, ...args) {
  const flags = ['--listen', new URL(url).host, '--json', '--allow-rtp-over-100', '--ledger', ledger, '--config', scratch(`settings-${ledgers++}.toml`, PATIENT_SETTINGS + settings)];
  const child = spawn(BINARY, ['serve', ...args, ...flags], { stdio: ['ignore', 'pipe', 'pipe'] });
  let log = '';
  child.stderr.on('data', (chunk) => (log += chunk));
  const closed = once(child, 'close');
  const stop = () => child.kill('SIGKILL') && closed;
  stoppers.push(stop);
  for await (const line of createInterface(child.stdout)) return { ledger, stop, url: `${JSON.parse(line).url}/` };
  await closed;
  throw new Error(`gemfall serve did not start: ${log}`);
}

export const settled = (page) => page.waitForSelector('#practice[aria-busy="false"]');

/** The feed hears only of rounds that are played after it has connected. */
export const feedIsLive = (page) => page.waitForSelector('#feed-state[data-live="true"]');

export async function press(page, id) {
  await settled(page);
  await page.click(`#${id}`);
  await settled(page);
}

/** Until the stage has shown a round's end, Play does nothing, and the points leave out its win. */
export const stopStage = (page) => page.evaluate(() => (document.querySelector('#skip:not([hidden])') ?? document.querySelector('#play.playing'))?.click());

export async function playRounds(page, count) {
  for (let i = 0; i < count; i++) {
    await settled(page);
    await stopStage(page);
    await press(page, 'bet-play');
  }
}

export async function reload(page) {
  await page.reload();
  await settled(page);
}

/** The balance, once the stage has caught up with it. */
export async function pointsOf(page) {
  await stopStage(page);
  return Number((await page.textContent('#points')).replaceAll(',', ''));
}

/** Presses one of the buttons that save, and returns the file's path. */
export async function saved(page, id) {
  const [download] = await Promise.all([page.waitForEvent('download'), press(page, id)]);
  const path = scratch(download.suggestedFilename());
  await download.saveAs(path);
  return path;
}

export const savedCopies = async (page) => JSON.parse(readFileSync(await saved(page, 'save-copies'), 'utf8'));
