// Seeded random games in canonical form, which between them use every key of spec section 1.

import { gcd, sum } from '../../src/web/replay/canonical.js';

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

function randomLevel(random, hasBricks, randomPay) {
  const [columns, rows] = listOf(2, () => random.pick([2, 3, 4, 5, 6, 7, 8, 16]));
  const lines = random.oneIn(2);
  const minGroup = random.between(2, Math.min(5, lines ? Math.max(columns, rows) : columns * rows));
  const roles = [
    ...listOf(random.pick([1, 2, 3, 4, 5, 7, 13]), () => null),
    ...['wild', 'blocker'].filter(() => random.oneIn(2)),
    ...(hasBricks || random.oneIn(4) ? ['drill'] : []),
  ];
  const tables = () => listOf(columns, () => weightTable(random, roles.length));
  const opening = tables();
  const refill = random.oneIn(2) ? tables() : opening;
  const gems = roles.map((role, i) => {
    const [weights, refillWeights] = [opening, refill].map((all) => all.map((table) => table[i]));
    const sizes = random.between(1, Math.min(6, columns * rows - minGroup + 1));
    return {
      name: `${random.pick(['gem', '玉', '"\\', '\ufeff', '💎\u2028'])}${i}`,
      weights,
      ...(refillWeights.join() !== weights.join() && { refill_weights: refillWeights }),
      ...(role ? { role } : { pays: withoutRepeatedEnd(listOf(sizes, randomPay)) }),
    };
  });
  const multipliers = withoutRepeatedEnd(listOf(random.between(1, 4), () => random.pick([1, 1, 2, 5, 1000])));
  const diagonals = lines && random.oneIn(2);
  return {
    columns,
    rows,
    min_group: minGroup,
    gems,
    ...(lines && { match: 'lines' }),
    ...(diagonals && { diagonals }),
    ...(lines && random.oneIn(2) && { shape_factors: randomShapeFactors(random) }),
    ...(lines && canHaveMoves(opening, roles, diagonals) && !random.oneIn(4) && { moves: random.pick([1, 2, 3, 6]) }),
    ...(multipliers.join() !== '1' && { multipliers }),
    ...(hasBricks && { bricks: random.between(1, 40) }),
  };
}

export function randomGame(random) {
  const unit = random.pick([1, 5, 10, 100, 999_999]);
  const randomPay = () => unit * random.between(0, 100);
  const hasBricks = random.oneIn(2);
  const prizes = weightTable(random, random.pick([1, 5, 256]));
  return {
    format: 1,
    name: 'random',
    levels: listOf(random.between(1, 3), () => randomLevel(random, hasBricks, randomPay)),
    ...(random.oneIn(3) && { max_pay: unit * random.between(1, 99) }),
    ...(!random.oneIn(6) && { max_steps: random.between(1, 12) }),
    ...(hasBricks && !random.oneIn(4) && { bonus: prizes.map((weight) => ({ pay: randomPay(), weight })) }),
  };
}
