// Each kind of match: what it clears on a board, and how its groups are measured (spec 3.3, 3.4, 9.3 and 12.4).

import { sum } from './form-checks.js';
import { longRuns, shapeOf } from './lines.js';

/** @typedef {import('./rules.js').Level} Level */
/** @typedef {import('./score.js').Match} Match */
/** @typedef {'groups' | 'lines' | 'anywhere' | 'ways' | 'paylines'} MatchKind */
/**
 * A board is each cell's gem number, with each variant as the gem that it counts as.
 * @typedef {object} Matching
 * @property {(level: Level, board: number[]) => Match[]} find the groups of the paying gems, in any order
 * @property {(level: Level, group: Match, factorAt: (cell: number) => number) => { size?: number, ways?: number, shape?: import('./lines.js').Shape }} measure
 *   for a group's price. By default its size is its number of cells, and it has one way and no shape
 * @property {(board: { columns: number, rows: number }) => number} largestGroup
 */

/** An entry of a list whose last stands for all later ones (1.4). @param {number[]} list @param {number} index */
export const entryOrLast = (list, index) => list[Math.min(Math.max(index, 0), list.length - 1)];

/** The entry of a gem's `pays` for a size, or for a number of scatters. @param {Level} level @param {number} gem @param {number} size */
export const listedPay = ({ gems }, gem, size) => entryOrLast(gems[gem - 1].pays, size - gems[gem - 1].least);

/** Each variant as the gem that it counts as. @param {Level} level @param {number[]} gems each cell's, or 0 */
export const asBaseGems = (level, gems) => (level.replaysOnBoard ? gems.map((gem) => gem && level.gems[gem - 1].base) : gems);

/**
 * What a group's cells and gems bring to its price.
 * @param {Level} level @param {Match} group @param {number[]} gems each cell's. It may be empty on a level without factors
 */
export function measure(level, group, gems) {
  const { cells } = group;
  /** @param {number} cell */
  const factorAt = (cell) => level.gems[gems[cell] - 1]?.factor ?? 1;
  const { size = cells.length, ways = 1, shape } = level.gems[group.gem - 1].least > 0 ? MATCH_KINDS[level.match].measure(level, group, factorAt) : {};
  const factors = level.replaysOnBoard && level.factors !== 'split' ? cells.map(factorAt).filter((factor) => factor > 1) : [];
  const joined = level.factors === 'multiply' ? factors.reduce((product, factor) => product * factor, 1) : sum(factors) || 1;
  return { size, ways, shape, factor: Math.min(joined, level.maxGroupFactor) };
}

/** @param {number[]} board @param {number | undefined} gem @param {number} [wild] */
export function cellsHolding(board, gem, wild = gem) {
  const cells = [];
  if (gem) for (let cell = 0; cell < board.length; cell++) if (board[cell] === gem || board[cell] === wild) cells.push(cell);
  return cells;
}

/**
 * The connected parts that hold the gem itself and are large enough.
 * @param {Level} level @param {number[]} board @param {number} gem @param {number} wild
 */
function connectedGroups({ columns, gems }, board, gem, wild) {
  const unseen = board.slice();
  const groups = [];
  for (let start = 0; start < board.length; start++) {
    if (unseen[start] !== gem) continue;
    /** @type {number[]} */
    const cells = [];
    /** @param {number} cell */
    const visit = (cell) => {
      if (unseen[cell] !== gem && unseen[cell] !== wild) return;
      unseen[cell] = -1;
      cells.push(cell);
    };
    visit(start);
    for (const cell of cells) {
      if (cell % columns > 0) visit(cell - 1);
      if (cell % columns < columns - 1) visit(cell + 1);
      if (cell >= columns) visit(cell - columns);
      if (cell + columns < board.length) visit(cell + columns);
    }
    if (cells.length >= gems[gem - 1].least) groups.push(cells);
  }
  return groups;
}

/**
 * The runs that hold the gem itself, merged where they share a cell.
 * @param {Level} level @param {number[]} board @param {number} gem @param {number} wild
 */
function lineGroups(level, board, gem, wild) {
  /** @type {number[][]} */
  let groups = [];
  for (const { cells } of longRuns(level, level.gems[gem - 1].least, (cell) => board[cell] === gem || board[cell] === wild)) {
    if (!cells.some((cell) => board[cell] === gem)) continue;
    const touching = groups.filter((group) => group.some((cell) => cells.includes(cell)));
    groups = groups.filter((group) => !touching.includes(group));
    groups.push([...new Set(cells.concat(...touching))]);
  }
  return groups;
}

/** @param {Level} level @param {number[]} board @param {number} gem @param {number} wild */
function anywhereGroups({ gems }, board, gem, wild) {
  const cells = cellsHolding(board, gem, wild);
  return cells.length >= gems[gem - 1].least && board.includes(gem) ? [cells] : [];
}

/** @param {Level} level @param {number[]} board @param {number} gem @param {number} wild */
function waysGroups({ columns, gems }, board, gem, wild) {
  const all = cellsHolding(board, gem, wild);
  let length = 0;
  while (all.some((cell) => cell % columns === length)) length++;
  const cells = all.filter((cell) => cell % columns < length);
  return length >= gems[gem - 1].least && cells.some((cell) => board[cell] === gem) ? [cells] : [];
}

/** @type {Matching['measure']} */
function measureWays({ columns, factors }, { cells }, factorAt) {
  const byColumn = new Array(columns).fill(0);
  for (const cell of cells) byColumn[cell % columns] += factors === 'split' ? factorAt(cell) : 1;
  const counts = byColumn.filter(Boolean);
  return { size: counts.length, ways: counts.reduce((product, count) => product * count) };
}

/**
 * The best run on each payline that has one.
 * @param {Level} level @param {number[]} board
 * @returns {(Match & { line: number })[]} `line` is an index of `level.paylines`
 */
export function paylineWins(level, board) {
  const { gems, gemWithRole: { wild } } = level;
  return level.paylines.flatMap((cells, line) => {
    let best = { gem: 0, pay: -1, length: 0 };
    for (let gem = 1; gem <= gems.length; gem++) {
      const { least } = gems[gem - 1];
      if (least === 0) continue;
      let length = 0;
      while (length < cells.length && (board[cells[length]] === gem || board[cells[length]] === wild)) length++;
      const pay = listedPay(level, gem, length);
      if (length >= least && (pay > best.pay || (pay === best.pay && length > best.length))) best = { gem, pay, length };
    }
    return best.gem ? [{ gem: best.gem, cells: cells.slice(0, best.length), line }] : [];
  });
}

/**
 * @param {(level: Level, board: number[], gem: number, wild: number) => number[][]} groupsOf one gem's. Without a wild, it is given the gem itself
 * @returns {Matching['find']}
 */
const gemByGem = (groupsOf) => (level, board) => {
  const matches = [];
  for (let gem = 1; gem <= level.gems.length; gem++) {
    if (level.gems[gem - 1].least === 0) continue;
    for (const cells of groupsOf(level, board, gem, level.gemWithRole.wild ?? gem)) matches.push({ gem, cells });
  }
  return matches;
};

/** @type {Matching['measure']} */
const byCells = () => ({});
/** @type {Matching['largestGroup']} */
const wholeBoard = ({ columns, rows }) => columns * rows;
/** @type {Matching['largestGroup']} */
const oneRow = ({ columns }) => columns;

/** A new kind of match is one more entry here. `tsc` then asks for its words on the page. @type {Record<MatchKind, Matching>} */
export const MATCH_KINDS = {
  groups: { find: gemByGem(connectedGroups), measure: byCells, largestGroup: wholeBoard },
  lines: { find: gemByGem(lineGroups), measure: (level, group) => ({ shape: shapeOf(level, group) }), largestGroup: wholeBoard },
  anywhere: { find: gemByGem(anywhereGroups), measure: byCells, largestGroup: wholeBoard },
  ways: { find: gemByGem(waysGroups), measure: measureWays, largestGroup: oneRow },
  paylines: { find: paylineWins, measure: byCells, largestGroup: oneRow },
};

/** By lowest cell, then by gem, then by their lists of cells. @param {Match} a @param {Match} b */
function compareMatches(a, b) {
  const index = a.cells.findIndex((cell, i) => cell !== b.cells[i]);
  const byCellList = index < 0 || index === b.cells.length ? a.cells.length - b.cells.length : a.cells[index] - b.cells[index];
  return a.cells[0] - b.cells[0] || a.gem - b.gem || byCellList;
}

/**
 * What clears next, in the order of 9.3.
 * @param {Level} level
 * @param {number[]} gems each cell's gem number
 * @returns {Match[]}
 */
export function findGroups(level, gems) {
  const board = asBaseGems(level, gems);
  const { drill, scatter } = level.gemWithRole;
  if (drill && board.includes(drill)) return [{ gem: drill, cells: cellsHolding(board, drill) }];

  const matches = MATCH_KINDS[level.match].find(level, board);
  for (const { cells } of matches) cells.sort((a, b) => a - b);
  if (scatter && level.gems[scatter - 1].clears) {
    const cells = cellsHolding(board, scatter);
    if (listedPay(level, scatter, cells.length) > 0 || entryOrLast(level.gems[scatter - 1].spins, cells.length) > 0) matches.push({ gem: scatter, cells });
  }
  return matches.sort(compareMatches);
}
