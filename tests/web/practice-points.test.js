// The balance, over random sequences of bets, faults, tabs and new sessions, against the real service.

import assert from 'node:assert/strict';
import { before, test } from 'node:test';

import { Api } from '../../src/web/practice/api.js';
import { PracticeClient } from '../../src/web/practice/client.js';
import { SessionStore } from '../../src/web/practice/store.js';
import { asProblem } from '../../src/web/replay/problem.js';
import { serve, shortJourney, testRules } from './service.js';
import { gemfall, jsonLines, scratch, seeded } from './support.js';

/** Like `localStorage`, its entries are its only own keys. */
class MemoryStorage {
  getItem(key) {
    return this[key] ?? null;
  }

  setItem(key, text) {
    this[key] = text;
  }

  removeItem(key) {
    delete this[key];
  }
}

const openTab = (url, storage) => new PracticeClient(new Api(url), new SessionStore(() => storage));

/** What the operator's own logs say that these sessions won, less what they cost. */
async function netByLogs(api, sessions) {
  let net = 0;
  for (const stored of sessions) {
    const rounds = jsonLines(gemfall(['replay', scratch('points.gfr', await api.log(stored)), '--json']));
    for (const { cost, win, bonus } of rounds) net += win + (bonus?.win ?? 0) - cost;
  }
  return net;
}

/**
 * Loses some requests, and the replies to others. Returns a function that mends the network.
 * The faults have their own generator, so the nth request meets the same fate whatever the server's seeds make the tabs do.
 */
function breakNetwork(t, run) {
  const [{ fetch }, random] = [globalThis, seeded(`faults ${run}`)];
  const { mock } = t.mock.method(globalThis, 'fetch', async (...request) => {
    if (random.oneIn(10)) throw new TypeError('the request was lost');
    const response = await fetch(...request);
    if (!random.oneIn(8)) return response;
    await response.arrayBuffer();
    return new Response('{}', { status: random.pick([429, 503]) });
  });
  return () => mock.restore();
}

let url;
before(async () => ({ url } = await serve(shortJourney(), testRules('even'), testRules('swap-five'), '--practice')));

for (let run = 0; run < 3; run++) {
  test(`one balance follows from all rounds, whatever happens on the way (${run})`, async (t) => {
    const [random, storage] = [seeded(`points ${run}`), new MemoryStorage()];
    const tabs = [openTab(url, storage), openTab(url, storage)];
    const games = (await tabs[0].api.practiceGames()).map((game) => game.rules_hash);
    const [everStarted, problems] = [new Map(), new Set()];
    let refilled = 0;

    const start = (tab) => tab.start(random.pick(games), { blind: random.oneIn(2), keepBricks: !random.oneIn(4) });
    const play = (tab, session) => {
      if (!session.isOpen) return start(tab);
      if (session.stored.pending) return tab.resume(session);
      if (session.openRound) return tab.move(session, session.openRound.hint());
      return tab.play(session, 100 * random.between(1, 9), random.between(1, session.rules.levels.length));
    };
    const refill = ({ points }) => {
      refilled += Math.max(10_000 - points.balance, 0);
      points.refill();
    };
    const remove = (tab) => {
      const [{ balance }, old] = [tab.points, tab.sessions.slice(0, -1).find(({ isOpen }) => !isOpen)];
      if (old) tab.remove(old);
      assert.equal(tab.points.balance, balance);
    };
    const actions = [...Array(10).fill(play), start, start, (tab, session) => tab.end(session, 'reveal'), refill, remove];

    const act = async (tab, action, when) => {
      try {
        await (tab.current ? action(tab, tab.current) : start(tab));
      } catch (error) {
        problems.add(asProblem(error).code);
      }
      tab.store.sync();
      for (const stored of tab.store.sessions) everStarted.set(stored.commitment, stored);
      assert.equal(tab.points.balance, openTab(url, storage).points.balance, `a reload changes the balance ${when}`);
    };

    // Every run opens with a bet from a tab that has not seen the other tab's round. Chance alone may not bring that about.
    await act(tabs[0], start, 'after the start');
    tabs[1].store.sync();
    await act(tabs[0], play, 'after the first bet');
    await act(tabs[1], play, 'after the stale bet');
    assert.deepEqual([...problems], ['otherTab']);

    const mendNetwork = breakNetwork(t, run);
    for (let turn = 0; turn < 120; turn++) {
      const which = random.between(0, 1);
      if (random.oneIn(12)) tabs[which] = openTab(url, storage);
      const [tab, action] = [tabs[which], random.pick(actions)];
      // Now and then a tab acts on what it last saw, as when two write at once.
      if (action !== play || !random.oneIn(4)) tab.store.sync();
      await act(tab, action, `at turn ${turn}`);
    }
    mendNetwork();

    const last = openTab(url, storage);
    for (const game of games.slice(0, 2)) await last.start(game, { blind: false });
    assert.deepEqual(last.sessions.filter(({ isOpen, stored }) => isOpen || stored.dispute), [last.current]);
    assert.equal(last.points.balance, 10_000 + refilled + await netByLogs(last.api, everStarted.values()));
    for (const code of ['noAnswer', 'serverBusy', 'otherTab']) assert.ok(problems.has(code), code);
  });
}

test('a bet is paid for while it has no answer, and is settled by a new session', async (t) => {
  const tab = openTab(url, new MemoryStorage());
  const [, { rules_hash: game }] = await tab.api.practiceGames();
  const { fetch } = globalThis;
  for (const reachesServer of [false, true]) {
    await tab.start(game, { blind: false });
    const [session, earlier] = [tab.current, tab.points.balance];
    t.mock.method(globalThis, 'fetch', async (...request) => Promise.reject(reachesServer && await fetch(...request)), { times: 1 });
    await assert.rejects(tab.play(session, 1000, 1), { code: 'noAnswer' });
    assert.equal(tab.points.balance, earlier - 1000);
    await tab.start(game, { blind: false });
    assert.deepEqual([session.receipts.length, Boolean(session.forgoneRound)], [Number(reachesServer), !reachesServer]);
    assert.equal(tab.points.balance, earlier + await netByLogs(tab.api, [session.stored]));
  }
});

test('sessions that version 1.0.0 stored open whole, with the balance that it showed', async () => {
  const storage = new MemoryStorage();
  const tab = openTab(url, storage);
  const [, { rules_hash: game }] = await tab.api.practiceGames();
  for (let i = 0; i < 2; i++) {
    await tab.start(game, { blind: false });
    await tab.play(tab.current, 500, 1);
  }
  const fields = ['commitment', 'nextCommitment', 'unpromised', 'token', 'rules', 'seal', 'carried', 'order', 'clientSeed', 'rounds', 'pending', 'serverSeed', 'closer', 'dispute', 'behind'];
  for (const stored of tab.store.sessions) {
    const released = { ...Object.fromEntries(fields.map((name) => [name, stored[name]])), verdict: null, points: 7000 + stored.order };
    storage[`gemfall/1/session/${stored.commitment}`] = JSON.stringify(released);
  }
  const upgraded = openTab(url, storage);
  assert.deepEqual([upgraded.points.balance, upgraded.sessions.map(({ receipts }) => receipts.length)], [7002, [1, 1]]);
  await upgraded.play(upgraded.current, 100, 1);
  assert.equal(openTab(url, storage).points.balance, 7002 - 100 + upgraded.current.receipts[1].win);
});
