// Seeded random games in canonical form, which between them use every key of spec section 1.

import { gcd, sum } from '../../src/web/replay/form-checks.js';

const listOf = (length, make) => Array.from({ length }, (_, i) => make(i));

function withoutRepeatedEnd(list) {
  while (list.length > 1 && list.at(-1) === list.at(-2)) list.pop();
  return list;
}

/** The last entry is never 0. Large sums make draws discard words. */
function weightTable(random, length) {
  const heaviest = random.pick([3, 30, Math.floor(1e6 / length)]);
  const weights = listOf(length, (i) => (i < length - 1 && random.oneIn(8) ? 0 : random.between(1, heaviest)));
  const divisor = weights.reduce(gcd, 0);
  return weights.map((weight) => weight / divisor);
}

function randomShapeFactors(random) {
  const shapes = ['L', 'T', 'cross', 'other'].filter((_, i) => i === 0 || random.oneIn(2));
  return Object.fromEntries(shapes.map((shape) => [shape, random.pick([2, 3, 1000])]));
}

/** Spec 8.1, with a margin so that opening boards are quick to draw. */
function canHaveMoves(tables, roles, diagonals) {
  return tables.every((table) => {
    const paying = table.filter((_, i) => !roles[i]).sort((a, b) => b - a);
    return 100 * (sum(paying.slice(diagonals ? 4 : 2)) + (table[roles.indexOf('blocker')] ?? 0)) >= sum(table);
  });
}

/** A scatter's table, from 0 scatters. It may be left out. */
function byCount(random, key, cells, firstWinning, makeEntry) {
  const list = withoutRepeatedEnd(listOf(Math.min(cells + 1, firstWinning + random.between(1, 3)), (i) => (i < firstWinning ? 0 : makeEntry())));
  return list.join() !== '0' && { [key]: list };
}

function randomScatter(random, cells, winsSpins, randomPay) {
  const clears = random.oneIn(3);
  const firstWinning = () => random.between(clears ? 1 : 0, 3);
  return {
    ...(!random.oneIn(4) && byCount(random, 'pays', cells, firstWinning(), randomPay)),
    ...(winsSpins && byCount(random, 'spins', cells, firstWinning(), () => random.between(1, 3))),
    ...(clears && { clears }),
  };
}

/** Gems 1 to `count` can be drawn, and the first strip of the last set holds the last of them. */
function randomReels(random, columns, count) {
  const strips = () => listOf(columns, () => listOf(random.pick([1, 3, 10, 37]), () => random.between(1, count)));
  const reels = weightTable(random, random.between(1, 3)).map((weight) => ({ weight, strips: strips(), ...(random.oneIn(2) && { refill_strips: strips() }) }));
  reels.at(-1).strips[0].push(count);
  return reels;
}

/** A level or, without `drill`, a feature. With `plain` it has only the keys that version 1.0.0 knew. */
function randomLevel(random, { plain, drill, winsSpins, randomPay }) {
  const [columns, rows] = listOf(2, () => random.pick(plain ? [2, 3, 4, 5, 6, 7, 8, 16] : [2, 3, 3, 4, 5, 5, 6, 7]));
  const match = random.pick([null, 'lines', ...(plain ? [] : ['anywhere', 'ways', 'paylines'])]);
  const largest = match === 'ways' || match === 'paylines' ? columns : columns * rows;
  const minGroup = random.between(2, Math.min(5, match === 'lines' ? Math.max(columns, rows) : largest));
  const roles = [
    ...listOf(random.pick(plain ? [1, 2, 3, 4, 5, 7, 13] : [1, 2, 3, 4, 5, 7, 11]), () => null),
    ...['wild', 'blocker'].filter(() => random.oneIn(2)),
    ...['scatter', 'multiplier'].filter((role) => !plain && ((role === 'scatter' && winsSpins) || random.oneIn(2))),
    ...(drill ? ['drill'] : []),
  ];
  const reels = !plain && random.oneIn(2) && randomReels(random, columns, roles.length);
  const tables = () => listOf(columns, () => weightTable(random, roles.length));
  const opening = tables();
  const refill = random.oneIn(2) ? tables() : opening;
  const gems = roles.map((role, i) => {
    const [weights, refillWeights] = [opening, refill].map((all) => all.map((table) => table[i]));
    return {
      name: `${random.pick(['gem', '玉', '"\\', '\ufeff', '💎\u2028'])}${i}`,
      ...(!reels && { weights }),
      ...(!reels && refillWeights.join() !== weights.join() && { refill_weights: refillWeights }),
      ...(role ? { role } : { pays: withoutRepeatedEnd(listOf(random.between(1, Math.min(6, largest - minGroup + 1)), randomPay)) }),
      ...(role === 'scatter' && randomScatter(random, columns * rows, winsSpins, randomPay)),
      ...(role === 'multiplier' && { values: weightTable(random, random.between(1, 4)).map((weight) => ({ factor: random.pick([1, 2, 3, 50, 10_000]), weight })) }),
    };
  });
  const multipliers = withoutRepeatedEnd(listOf(random.between(1, 4), () => random.pick([1, 1, 2, 5, 1000])));
  const cellMultipliers = withoutRepeatedEnd(listOf(random.between(1, 4), () => random.pick([0, 0, 1, 2, 8, 10_000])));
  const diagonals = match === 'lines' && random.oneIn(2);
  return {
    columns,
    rows,
    min_group: minGroup,
    gems,
    ...(reels && { reels }),
    ...(match && { match }),
    ...(match === 'paylines' && { paylines: listOf(random.pick([1, 5, 30]), () => listOf(columns, () => random.between(1, rows))) }),
    ...(diagonals && { diagonals }),
    ...(match === 'lines' && random.oneIn(2) && { shape_factors: randomShapeFactors(random) }),
    ...(plain && match === 'lines' && canHaveMoves(opening, roles, diagonals) && !random.oneIn(4) && { moves: random.pick([1, 2, 3, 6]) }),
    ...(multipliers.join() !== '1' && { multipliers }),
    ...(!plain && cellMultipliers.join() !== '0' && random.oneIn(2) && { cell_multipliers: cellMultipliers }),
  };
}

const someOf = (random, count, most = count) => listOf(count, (i) => i + 1).filter(() => random.oneIn(2)).slice(0, most);

function randomChoice(random, min, max) {
  const values = [...new Set(listOf(random.between(1, 3), () => random.between(min, max)))].sort((a, b) => a - b);
  const weights = values.map(() => random.between(1, random.pick([3, 333_333])));
  return values.map((value, i) => ({ value, weight: weights[i] / weights.reduce(gcd) }));
}

function randomEffect(random, { columns, gems, cascade }) {
  const on = cascade === false ? 'land' : random.pick(['win', 'win', 'land', 'settle']);
  const lists = { ...(on !== 'settle' && { sources: gems.length }), targets: gems.length, columns };
  return {
    on,
    area: on === 'settle' ? 'board' : random.pick(['cell', 'cell', 'row', 'column', 'around', 'board', ...(on === 'win' ? ['group'] : [])]),
    ...Object.fromEntries(Object.entries(lists).map(([key, count]) => [key, someOf(random, count, count - 1)]).filter(([, list]) => list.length > 0 && random.oneIn(2))),
    ...(on === 'win' && random.oneIn(4) && { min_cells: random.between(2, 6) }),
    ...(on !== 'settle' && random.oneIn(6) && { min_height: 2 }),
    ...(on !== 'settle' && random.oneIn(4) && { each: true }),
    ...(on === 'settle' && random.oneIn(2) && { meter: random.between(1, 12) }),
    ...(random.oneIn(3) && { chance: [{ value: 0, weight: 2 }, { value: 1, weight: 3 }] }),
    ...(random.oneIn(3) && { count: randomChoice(random, 0, 4) }),
    ...((on === 'land' || !random.oneIn(3)) && { becomes: randomChoice(random, 1, gems.length) }),
  };
}

/** Gives a level without a drill some keys of format 2, and at least a variant. */
function addMechanics(random, level, winsSpins) {
  const { columns, rows, gems, reels, match } = level;
  const maybeFactor = ({ role }) => (!role || role === 'wild') && random.oneIn(3) && { factor: random.pick([2, 3, 10_000]) };
  const bases = gems.flatMap(({ role }, i) => (role === 'multiplier' ? [] : [i + 1]));
  for (const gem of gems) {
    Object.assign(gem, maybeFactor(gem), gem.role === 'wild' && random.oneIn(2) && { pays: [700] });
    if (gem.role === 'scatter' || !gem.pays) continue;
    Object.assign(gem, level.min_group > 2 && random.oneIn(4) && { min_group: 2 }, winsSpins && random.oneIn(6) && { spins: [1] });
  }
  for (const base of listOf(random.pick([1, 3, 40]), () => random.pick(bases))) {
    // A weight of 1 keeps each table free of common divisors, and those near the limit get no more.
    const weights = listOf(columns, (column) => Number(['weights', 'refill_weights'].every((key) => sum(gems.map((gem) => (gem[key] ?? gem.weights)?.[column] ?? 0)) < 1e6)));
    gems.push({ name: `variant ${gems.length}`, counts_as: base, ...maybeFactor(gems[base - 1]), ...(!reels && { weights }) });
    random.pick(reels?.[0].strips ?? [[]]).push(gems.length);
  }
  const factors = random.pick([null, 'multiply', ...(match === 'ways' ? ['split'] : [])]);
  Object.assign(level, factors && { factors }, factors !== 'split' && random.oneIn(3) && { max_group_factor: 5 }, random.oneIn(8) && { cascade: false });
  if (match === 'ways' || match === 'anywhere') {
    const [heights, tall] = [listOf(columns, () => randomChoice(random, 1, rows)), someOf(random, columns)];
    const sides = listOf(2, () => ({ columns: someOf(random, columns).reverse(), strip: listOf(random.pick([1, 7]), () => random.between(1, gems.length)) })).filter((reel) => reel.columns.length > 0);
    Object.assign(level, heights.some(([{ value }]) => value < rows) && { heights }, tall.length > 0 && { tall_columns: tall }, sides.length > 0 && { side_reels: sides });
  }
  if (!random.oneIn(5)) level.effects = listOf(random.between(1, 4), () => randomEffect(random, level));
}

/** A game of format 2. */
export function randomMechanicsGame(random) {
  for (;;) {
    const game = randomGame(random, false);
    if (game.levels.some(({ gems }) => gems.some(({ role }) => role === 'drill'))) continue;
    for (const level of game.levels) addMechanics(random, level, 'feature' in level);
    for (const feature of game.features ?? []) {
      addMechanics(random, feature, true);
      if (random.oneIn(2)) feature.keep = ['meter', ...(feature.keep ?? [])].sort();
    }
    return { ...game, format: 2 };
  }
}

/** With `plain`, a game that version 1.0.0 could play. */
export function randomGame(random, plain) {
  const unit = random.pick([1, 5, 10, 100, 999_999]);
  const randomPay = () => unit * random.between(0, 100);
  const hasBricks = random.oneIn(plain ? 2 : 4);
  const prizes = weightTable(random, random.pick([1, 5, 256]));
  const features = listOf(plain ? 0 : random.between(0, 2), (i) => {
    const keep = ['cell_multipliers', 'multiplier_gems', 'multipliers'].filter(() => random.oneIn(2));
    return { name: `free ${i}`, ...randomLevel(random, { winsSpins: random.oneIn(2), randomPay }), ...(keep.length > 0 && { keep }) };
  });
  const levels = listOf(random.between(1, 3), (i) => {
    const winsSpins = features.length > 0 && !random.oneIn(5);
    return {
      ...randomLevel(random, { plain, drill: hasBricks || random.oneIn(4), winsSpins, randomPay }),
      ...(winsSpins && { feature: random.pick(features).name }),
      ...(hasBricks && { bricks: random.between(1, 40) }),
      ...(!plain && !hasBricks && random.oneIn(2) && { cost: random.pick([1, 125, 10_000]) }),
      ...(!plain && random.oneIn(2) && { name: `玩法 ${i}` }),
    };
  });
  return {
    format: 1,
    name: 'random',
    levels,
    ...(features.length > 0 && { features, max_spins: random.pick([1, 4, 12]) }),
    ...(random.oneIn(3) && { max_pay: Math.min(unit * random.between(1, plain ? 99 : 5000), 99_999_999) }),
    ...((!plain || !random.oneIn(6)) && { max_steps: random.between(1, plain ? 12 : 6) }),
    ...(hasBricks && !random.oneIn(4) && { bonus: prizes.map((weight) => ({ pay: randomPay(), weight })) }),
  };
}
