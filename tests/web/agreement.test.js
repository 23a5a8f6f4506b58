// The binary and these modules were written apart, so each is the other's oracle.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';

import { canonicalJson } from '../../src/web/replay/canonical.js';
import { linksUpTo } from '../../src/web/replay/links.js';
import { readLog } from '../../src/web/replay/log.js';
import { MECHANICS_KEYS, WORDS } from '../../src/web/replay/mechanics-form.js';
import { unpackRound } from '../../src/web/replay/packed.js';
import { replayLog } from '../../src/web/replay/replay.js';
import { parseRules } from '../../src/web/replay/rules.js';
import { spinsOf, swapsOf } from '../../src/web/replay/score.js';
import { resolveRound } from '../../src/web/verify/resolve.js';
import { Seeds, commitmentOf } from '../../src/web/verify/seeds.js';
import { verify } from '../../src/web/verify/verify.js';
import { packRound, withChecksum, writeLog } from './forge.js';
import { randomGame, randomMechanicsGame } from './games.js';
import { SAMPLES, gemfall, jsonLines, outcome, recordsIn, sampleBytes, scratch, seeded } from './support.js';

const VALID = SAMPLES.filter(({ verdict }) => verdict && verdict !== 'failed').map(({ file }) => file);
/** Set GAMES in the environment to try more. */
const GAMES = Array.from({ length: Number(process.env.GAMES ?? 270) }, (_, i) =>
  (i % 3 === 2 ? randomMechanicsGame(seeded(`game ${i}`)) : randomGame(seeded(`game ${i}`), i % 3 === 0)));

/** Hands each `{ label, bytes }` to both verifiers, and returns this one's reports. */
function assertSameOutcomes(cases) {
  const files = cases.map(({ bytes }, i) => scratch(`${i}.gfr`, bytes));
  const theirs = jsonLines(gemfall(['verify', '--json', '--threads', 1, ...files], [0, 1, 2, 3]));
  const ours = cases.map(({ bytes }) => verify(bytes));
  const disagreements = cases.flatMap(({ label }, i) => {
    const { verdict, place = null, reason } = theirs[i];
    const [binary, page] = [{ verdict, place }, outcome(ours[i])].map(canonicalJson);
    return binary === page ? [] : [`${label}: binary ${binary} ${reason}; page ${page} ${ours[i].problem?.message}`];
  });
  assert.equal(disagreements.length, 0, disagreements.slice(0, 30).join('\n'));
  return ours;
}

test('the random games use every key', () => {
  const text = JSON.stringify(GAMES);
  const words = ['max_pay', 'max_steps', 'bonus', 'lines', 'diagonals', 'multipliers', 'bricks', 'refill_weights', 'drill', 'wild', 'blocker'];
  const featureWords = [
    'max_spins', 'features', 'feature', 'keep', 'cost', 'anywhere', 'ways', 'paylines', 'cell_multipliers', 'multiplier_gems', 'reels', 'refill_strips',
    'scatter', 'spins', 'clears', 'multiplier', 'values',
  ];
  const mechanicsWords = [...Object.values(MECHANICS_KEYS).flat(), ...Object.values(WORDS).flat().filter((word) => word !== 'add')];
  for (const word of [...words, 'shape_factors', 'moves', ...featureWords, ...mechanicsWords]) assert.ok(text.includes(`"${word}"`), word);
});

test('random games resolve alike', () => {
  const seen = new Set();
  GAMES.forEach((game, i) => {
    const random = seeded(`resolve ${i}`);
    const file = scratch('game.json', canonicalJson(game));
    const rules = parseRules(JSON.stringify(game, null, 1));
    const level = random.pick(rules.levels);
    const seeds = new Seeds(random.hex(), random.pick(['lucky', ' 玩家 ', '\ufeffbom', '💎'.repeat(64)]));
    const first = random.pick([0, 2 ** 32 - 5, Number.MAX_SAFE_INTEGER - 19]);
    const theirs = jsonLines(gemfall([
      'resolve', file, '--json', '--level', level.number, '--nonce', first, '--rounds', 20, ...(level.moves ? ['--policy', 'random'] : []),
      '--server-seed', seeds.serverSeed, '--client-seed', seeds.clientSeed, '--out', scratch('trial.gfr'),
    ]));
    const ours = theirs.map(swapsOf).map((swaps, n) => resolveRound(rules, level, first + n, seeds.dealers(level, first + n), (move) => swaps[move]).round);
    assert.deepEqual(ours, theirs, `game ${i}`);
    const copies = { rulesHash: rules.hash, clientSeed: seeds.clientSeed };
    assert.equal(verify(readFileSync(scratch('trial.gfr')), copies).verdict, 'consistent', `game ${i}`);
    for (const { level: { match }, spin } of ours.flatMap((round) => spinsOf(level, round))) {
      for (const kind of [spin.ended, ...Object.keys(spin)]) seen.add(kind);
      for (const { groups } of spin.steps) for (const { shape, pay } of groups) seen.add(shape ?? match).add(pay);
    }
  });
  const endings = ['settled', 'max_win', 'max_steps', 'max_spins', 'out_of_moves', 'no_legal_move'];
  const wins = ['groups', 'line', 'L', 'T', 'cross', 'other', 'anywhere', 'ways', 'paylines', 'scatter', 'multiplier_gems', 'free_spins', 1e14, 'heights', 'side_reels', 'landings'];
  for (const kind of [...endings, ...wins]) assert.ok(seen.has(kind), kind);
});

test('the first legal swap is the binary’s', () => {
  const seeds = new Seeds('ab'.repeat(32), 'lucky');
  const levels = GAMES.map((game) => parseRules(canonicalJson(game))).flatMap((rules) => rules.levels.filter(({ moves }) => moves).map((level) => [rules, level]));
  assert.ok(levels.length > 15);
  for (const [rules, level] of levels) {
    const theirs = jsonLines(gemfall([
      'resolve', scratch('game.json', rules.canonical), '--json', '--level', level.number, '--nonce', 0, '--rounds', 4, '--policy', 'first',
      '--server-seed', seeds.serverSeed, '--client-seed', seeds.clientSeed,
    ]));
    assert.deepEqual(theirs.map((_, nonce) => resolveRound(rules, level, nonce, seeds.dealers(level, nonce)).round), theirs);
  }
});

// The ledger picks these server seeds, so a failure prints the one that it met.
test('sessions of random games verify, blind or not, with receipts and carried progress', () => {
  GAMES.filter(({ levels }) => !levels.some(({ moves }) => moves)).slice(0, 20).forEach((game, i) => {
    const random = seeded(`session ${i}`);
    const rules = parseRules(canonicalJson(game));
    const blind = i % 3 === 0;
    let origin = [scratch('game.json', rules.canonical), ...(blind ? ['--blind'] : [])];
    for (let turn = 0; turn < (rules.bricks ? 2 : 1); turn++) {
      const { session, commitment, seal } = JSON.parse(gemfall(['commit', '--json', ...origin]));
      const links = linksUpTo(random.hex(), 16);
      const clientSeed = blind ? links[0] : 'lucky';
      const printed = [rules.stakeStep, 1e9 - rules.stakeStep].map((stake, half) => gemfall([
        'play', session, '--json', '--client-seed', clientSeed, '--stake', stake, '--rounds', 8, ...(blind ? ['--link', links[8 * half + 8]] : []),
        ...(rules.bricks ? [] : ['--level', random.pick(rules.levels).number]),
      ])).join('');
      const label = `game ${i}, ${gemfall(['reveal', session, '--json', '--out', scratch(`${session}.gfr`)])}`;
      const copies = { ...recordsIn(printed), commitment, rulesHash: rules.hash, clientSeed, blind, publicKeys: [seal.public_key] };
      const report = verify(readFileSync(scratch(`${session}.gfr`)), copies);
      assert.deepEqual([report.verdict, report.roundsReceipted], ['verified', 16], label);
      const ours = [...replayLog(report.log)].map(({ played }, n) => ({ ...played, receipt: copies.receipts[n] }));
      assert.deepEqual(ours, jsonLines(printed), label);
      origin = ['--after', session];
    }
  });
});

/** Without a seal or a seed, the checks that those would mask get their turn. */
function variants(file) {
  const log = readLog(sampleBytes(file));
  const unsigned = { ...log, seal: null, close: null };
  return log.trial ? [log] : [log, unsigned, { ...unsigned, serverSeed: null }];
}

/** For each game with features, a session's log of a few rounds, revealed and not. */
function featureLogs() {
  return GAMES.filter(({ features, levels }) => features && !levels[0].bricks).slice(0, 40).flatMap((game, i) => {
    const rules = parseRules(canonicalJson(game));
    const [level, seeds] = [rules.levels.find(({ feature }) => feature) ?? rules.levels[0], new Seeds('cd'.repeat(32), 'lucky')];
    const records = [0, 1, 2].map((nonce) => ({ nonce, stake: 100, packed: packRound(rules, resolveRound(rules, level, nonce, seeds.dealers(level, nonce))) }));
    const log = { rules, commitment: commitmentOf(rules.hash, seeds.serverSeed), clientSeed: 'lucky', records };
    return [seeds.serverSeed, null].map((serverSeed) => [`feature game ${i}`, { ...log, serverSeed }]);
  });
}

const sampleLogs = () => VALID.flatMap((file) => variants(file).map((log) => [file, log])).filter(([, log]) => log.records.length < 1000);

test('bit flips under a fresh checksum get the same verdict and place', () => {
  const random = seeded('flips');
  const reports = assertSameOutcomes([...sampleLogs(), ...featureLogs()].flatMap(([file, log], variant) => {
    const sound = writeLog(log).subarray(0, -32);
    const afterRules = 8 + Buffer.byteLength(log.rules.canonical);
    return Array.from({ length: log.seal ? 10 : 30 }, () => {
      const bit = random.between(random.oneIn(6) ? 0 : afterRules * 8, sound.length * 8 - 1);
      const body = sound.slice();
      body[bit >> 3] ^= 1 << (bit & 7);
      return { label: `${file}, variant ${variant}, bit ${bit}`, bytes: withChecksum(body) };
    });
  }));
  assert.ok(new Set(reports.map(({ problem }) => problem?.code)).size > 25);
});

/** Each changes one spin, which is played on `level`, of an unpacked round. */
const FORGERIES = {
  'add a row': ({ spin }) => spin.matrix.push(spin.matrix[0]),
  'drop a row': ({ spin, level }) => spin.matrix.length > level.rows && spin.matrix.pop(),
  'drop every standby row': ({ spin, level }) => spin.matrix.splice(level.rows),
  'drop a step': ({ spin }) => spin.steps.pop(),
  'add a step': ({ spin }) => spin.steps.push({ groups: [{ gem: 1, cells: [0, 1] }] }),
  'reverse the groups': ({ spin }) => spin.steps.forEach(({ groups }) => groups.reverse()),
  'repeat a group': ({ spin }) => spin.steps[0]?.groups.push(...spin.steps[0].groups.slice(0, 1)),
  'rename a group': ({ spin, level }) => spin.steps[0]?.groups[0] && (spin.steps[0].groups[0].gem = level.gems.length),
  'change the last gem': ({ spin, level }) => (spin.matrix.at(-1)[level.columns - 1] = level.gems.length),
  'drop the last move': ({ spin }) => spin.steps.splice(spin.steps.findLastIndex(({ swap }) => swap)),
  'add a move': ({ spin }) => spin.steps.push({ swap: [0, 1], groups: [{ gem: 1, cells: [0, 1] }] }),
  'move in a cascade': ({ spin }) => Object.assign(spin.steps.find(({ swap }) => !swap) ?? {}, { swap: [0, 1] }),
  'hide a swap': ({ spin }) => delete spin.steps.findLast(({ swap }) => swap)?.swap,
  'shift a swap': ({ spin }) => spin.steps.findLast(({ swap }) => swap)?.swap.forEach((_, i, swap) => swap[i]++),
  'add a prize': ({ unpacked }) => (unpacked.prize = 1),
  'drop the prize': ({ unpacked }) => (unpacked.prize = null),
  'change a stop': ({ stops }) => stops && (stops.stops[1] ^= 1),
  'change the last stop': ({ stops }) => stops && (stops.stops[stops.stops.length - 1] ^= 1),
  'change the reel set': ({ stops, level }) => {
    const other = stops && level.source.sets[stops.set ^ 1];
    if (other) Object.assign(stops, { set: stops.set ^ 1, stops: [...other.strips, ...(other.refillStrips ?? [])].map(() => 0) });
  },
  'change a factor': ({ spin, level }) => Object.assign(spin.multiplier_gems?.at(-1) ?? {}, { factor: level.gems.find(({ values }) => values)?.values.factors[0] }),
  'drop a multiplier gem': ({ spin }) => spin.multiplier_gems?.pop(),
  'move a multiplier gem': ({ spin }) => spin.multiplier_gems?.[0] && spin.multiplier_gems.at(-1).cell++,
  'drop the scatters': ({ spin }) => delete spin.scatter,
  'add a scatter': ({ spin }) => (spin.scatter = { cells: [0, ...(spin.scatter?.cells ?? [1, 2])] }),
  'change the first choice': ({ choices }) => choices[0] && (choices[0].option = (choices[0].option + 1) % choices[0].options),
  'change the last choice': ({ choices }) => choices[0] && (choices.at(-1).option ^= 1),
  'drop a choice': ({ choices }) => choices.pop(),
  'drop a free spin': ({ unpacked }) => unpacked.round.free_spins?.pop(),
  'add a free spin': ({ unpacked: { round, stops } }) => round.free_spins?.[0] && round.free_spins.push(round.free_spins[0]) && stops.push(stops[1]),
  'reverse the free spins': ({ unpacked }) => unpacked.round.free_spins?.reverse(),
};

test('forged rounds get the same verdict and place', () => {
  const random = seeded('forgeries');
  const names = Object.keys(FORGERIES);
  const logs = [...sampleLogs(), ...featureLogs()].filter(([, log]) => !log.seal && log.records.length);
  const reports = assertSameOutcomes(logs.flatMap(([file, log]) => Array.from({ length: names.length }, (_, i) => {
    const record = random.pick(log.records);
    const unpacked = unpackRound(log.rules, record.nonce, record.packed);
    assert.deepEqual(packRound(log.rules, unpacked), record.packed);
    const spins = spinsOf(log.rules.levels[unpacked.round.level - 1], unpacked.round);
    const index = random.between(0, spins.length - 1);
    const chosen = [names[i % names.length], ...(random.oneIn(2) ? [random.pick(names)] : [])];
    for (const name of chosen) FORGERIES[name]({ ...spins[index], stops: unpacked.stops[index], choices: unpacked.choices[index], unpacked });
    const records = log.records.map((other) => (other === record ? { ...record, packed: packRound(log.rules, unpacked) } : other));
    const label = `${file}, ${log.serverSeed ? 'revealed' : 'unrevealed'}, round ${record.nonce}, spin ${index}: ${chosen.join(', ')}`;
    return { label, bytes: writeLog({ ...log, records }) };
  })));
  const found = new Set(reports.map(({ problem }) => problem?.code));
  const newWays = ['wrongReelSet', 'wrongStop', 'wrongRefillStop', 'gemNotOnStrip', 'wrongFactor', 'wrongMultiplierGems', 'wrongScatters', 'packedSpinAdded', 'packedSpinDropped'];
  newWays.push('wrongColumnHeight', 'wrongChange', 'wrongLanding', 'packedEmptyCell');
  assert.deepEqual(newWays.filter((code) => !found.has(code)), []);
});

test('forged headers get the same verdict', () => {
  const trial = readLog(sampleBytes('valid/trial-to-the-last-nonce.gfr'));
  const signed = readLog(sampleBytes('valid/carried-with-receipts.gfr'));
  const session = { ...signed, seal: null, close: null };
  const staked = (log, stake) => ({ ...log, records: log.records.map((record) => ({ ...record, stake })) });
  const carrying = (progress, stakeSum) => ({ ...session, clientSeed: '', records: [], carried: { ...session.carried, progress, stakeSum } });
  const logs = [
    staked(trial, 200), { ...trial, firstNonce: trial.firstNonce + 1 }, { ...trial, serverSeed: null }, { ...trial, close: signed.close },
    ...[2 ** 53 - 1, 2 ** 53].map((firstNonce) => ({ ...trial, firstNonce, clientSeed: '', records: [] })),
    ...[0, 5, 1e9, 1e9 + 10].map((stake) => staked(session, stake)),
    ...['', '\ufefflucky', 'a\n', 'a'.repeat(256), 'a'.repeat(257)].map((clientSeed) => ({ ...session, clientSeed, serverSeed: null })),
    ...[[0, 0], [0, 10], [44, 440], [44, 430], [44, 445], [45, 450], [2, 2e9], [2, 2e9 + 10]].map((state) => carrying(...state)),
    { ...session, version: 3 }, { ...session, version: 2 }, { ...session, version: 0 }, { ...trial, version: 2 },
    { ...session, records: [] }, { ...signed, serverSeed: null }, { ...signed, seal: null }, { ...signed, seal: { ...signed.seal, serial: 0 } },
  ];
  assertSameOutcomes(logs.map((log, i) => ({ label: `log ${i}`, bytes: writeLog(log) })));
});

test('a blind log’s chain is checked from each run to the next', () => {
  const log = { ...readLog(sampleBytes('valid/blind-two-runs.gfr')), seal: null, close: null, serverSeed: null };
  const records = log.records.with(-1, { ...log.records.at(-1), link: log.clientSeed });
  const [sound, broken] = assertSameOutcomes([log, { ...log, records }].map((variant, i) => ({ label: `log ${i}`, bytes: writeLog(variant) })));
  assert.deepEqual([sound.verdict, broken.problem.code, broken.problem.place.nonce], ['unrevealed', 'brokenLink', 4096]);
});

test('a client seed given for a log without rounds gets the same verdict', () => {
  const log = { ...readLog(sampleBytes('valid/swap.gfr')), seal: null, close: null, clientSeed: '', records: [] };
  const copies = { commitment: log.commitment, rulesHash: log.rules.hash, clientSeed: 'lucky' };
  for (const [logged, given] of [[log.serverSeed], [null], [null, log.serverSeed]]) {
    const bytes = writeLog({ ...log, serverSeed: logged });
    const flags = ['--commitment', log.commitment, '--rules', log.rules.hash, '--client-seed', 'lucky', ...(given ? ['--server-seed', given] : [])];
    const theirs = JSON.parse(gemfall(['verify', '--json', scratch('empty.gfr', bytes), ...flags], [0, 1, 3]));
    assert.equal(verify(bytes, { ...copies, serverSeed: given }).verdict, theirs.verdict);
  }
});

const ODD_VALUES = [
  undefined, null, true, false, -1, 0, 1, 2, 1.5, 16, 17, 256, 257, 1000, 1001, 1024, 1025, 10_000, 10_001, 1e6, 1e8, 1e8 + 1,
  '', 'lines', 'groups', 'drill', 'wild', 'gem0', 'x'.repeat(65), '\u0085', '\ud800', [], [1], [2, 2], {}, [{ pay: 1, weight: 1 }],
  100, 101, { L: 2 }, { T: 1 }, { line: 2 }, { cross: 1001 },
  250, 4096, 'ways', 'paylines', 'anywhere', 'scatter', 'multiplier', 'free 0', '玩法 0', ' 1_0.e+3 ', '1e', [0], [0, 1], [[1, 1]], [{ factor: 2, weight: 1 }],
  ['multipliers'], ['multipliers', 'cell_multipliers'], ['multipliers', 'multipliers'], ['sticky_wilds'],
  'win', 'land', 'settle', 'cell', 'group', 'board', 'add', 'multiply', 'split', ['meter'], [1, 2], [2, 1], [{ value: 1, weight: 1 }], [{ value: 2, weight: 0 }], [{ on: 'win', area: 'cell' }],
];
const OPTIONAL_KEYS = [
  'max_pay', 'max_steps', 'bonus', 'match', 'diagonals', 'multipliers', 'bricks', 'refill_weights', 'role', 'pays', 'moves', 'shape_factors',
  'max_spins', 'features', 'name', 'paylines', 'cell_multipliers', 'reels', 'refill_strips', 'weights', 'cost', 'feature', 'keep', 'spins', 'clears', 'values', 'new_key',
  ...Object.values(MECHANICS_KEYS).flat(),
];

test('edited rules are accepted or refused alike', () => {
  const random = seeded('rules');
  const empty = { commitment: '00'.repeat(32), clientSeed: '', records: [] };
  const reports = assertSameOutcomes(Array.from({ length: 6000 }, () => {
    const game = structuredClone(random.pick(GAMES));
    const level = random.pick([...game.levels, ...(game.features ?? [])]);
    const gem = random.pick(level.gems);
    const lists = [level.gems, gem.weights, gem.pays, level.multipliers, level.shape_factors, game.bonus?.[0], gem.spins, gem.values?.[0], level.keep];
    lists.push(level.cell_multipliers, level.paylines?.[0], level.reels?.[0], level.reels?.[0].strips, level.reels?.[0].strips[0]);
    lists.push(level.effects?.[0], level.effects?.at(-1), level.effects?.[0].becomes?.[0], level.heights?.[0], level.side_reels?.[0], level.side_reels?.[0].columns, level.tall_columns);
    const target = random.pick([game, level, level, gem, gem, ...lists.filter(Boolean)]);
    const key = random.pick(Array.isArray(target) || random.oneIn(2) ? Object.keys(target) : OPTIONAL_KEYS);
    const value = random.oneIn(20) ? [...(gem.weights ?? [])] : random.oneIn(3) ? undefined : random.pick(ODD_VALUES);
    if (Array.isArray(target) && value === undefined) target.splice(key, 1);
    else target[key] = value;
    const canonical = canonicalJson(JSON.parse(JSON.stringify(game)));
    return { label: `${key} = ${JSON.stringify(value)}`, bytes: writeLog({ ...empty, rules: { canonical } }) };
  }));
  assert.deepEqual(new Set(reports.map(({ verdict }) => verdict)), new Set(['failed', 'unrevealed', null]));
});
