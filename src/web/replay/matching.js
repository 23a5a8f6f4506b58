// Each kind of match: what it clears on a board, and how its groups are measured (spec 3.3, 3.4 and 9.3).

import { longRuns, shapeOf } from './lines.js';

/** @typedef {import('./rules.js').Level} Level */
/** @typedef {import('./score.js').Match} Match */
/** @typedef {'groups' | 'lines' | 'anywhere' | 'ways' | 'paylines'} MatchKind */
/**
 * A board is each cell's gem number.
 * @typedef {object} Matching
 * @property {(level: Level, board: number[]) => Match[]} find the groups of the gems without a role, in any order
 * @property {(level: Level, cells: number[]) => { size?: number, ways?: number, shape?: import('./lines.js').Shape }} measure
 *   for a group's price. By default its size is its number of cells, and it has one way and no shape
 * @property {(board: { columns: number, rows: number }) => number} largestGroup
 */

/** An entry of a list whose last stands for all later ones (1.4). @param {number[]} list @param {number} index */
export const entryOrLast = (list, index) => list[Math.min(Math.max(index, 0), list.length - 1)];

/** The entry of a gem's `pays` for a size, or for a number of scatters. @param {Level} level @param {number} gem @param {number} size */
export function listedPay({ gems, minGroup }, gem, size) {
  const { role, pays } = gems[gem - 1];
  return entryOrLast(pays, role === 'scatter' ? size : size - minGroup);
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
function connectedGroups({ columns, minGroup }, board, gem, wild) {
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
    if (cells.length >= minGroup) groups.push(cells);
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
  for (const { cells } of longRuns(level, (cell) => board[cell] === gem || board[cell] === wild)) {
    if (!cells.some((cell) => board[cell] === gem)) continue;
    const touching = groups.filter((group) => group.some((cell) => cells.includes(cell)));
    groups = groups.filter((group) => !touching.includes(group));
    groups.push([...new Set(cells.concat(...touching))]);
  }
  return groups;
}

/** @param {Level} level @param {number[]} board @param {number} gem @param {number} wild */
function anywhereGroups({ minGroup }, board, gem, wild) {
  const cells = cellsHolding(board, gem, wild);
  return cells.length >= minGroup && board.includes(gem) ? [cells] : [];
}

/** @param {Level} level @param {number[]} board @param {number} gem @param {number} wild */
function waysGroups({ columns, minGroup }, board, gem, wild) {
  const all = cellsHolding(board, gem, wild);
  let length = 0;
  while (all.some((cell) => cell % columns === length)) length++;
  const cells = all.filter((cell) => cell % columns < length);
  return length >= minGroup && cells.some((cell) => board[cell] === gem) ? [cells] : [];
}

/** @type {Matching['measure']} */
function measureWays({ columns }, cells) {
  const counts = Array.from({ length: columns }, (_, column) => cells.filter((cell) => cell % columns === column).length).filter(Boolean);
  return { size: counts.length, ways: counts.reduce((product, count) => product * count) };
}

/**
 * The best run on each payline that has one.
 * @param {Level} level @param {number[]} board
 * @returns {(Match & { line: number })[]} `line` is an index of `level.paylines`
 */
export function paylineWins(level, board) {
  const { gems, minGroup, gemWithRole: { wild } } = level;
  return level.paylines.flatMap((cells, line) => {
    let best = { gem: 0, pay: -1, length: 0 };
    for (let gem = 1; gem <= gems.length; gem++) {
      if (gems[gem - 1].role) continue;
      let length = 0;
      while (length < cells.length && (board[cells[length]] === gem || board[cells[length]] === wild)) length++;
      const pay = listedPay(level, gem, length);
      if (length >= minGroup && (pay > best.pay || (pay === best.pay && length > best.length))) best = { gem, pay, length };
    }
    return best.gem ? [{ gem: best.gem, cells: cells.slice(0, best.length), line }] : [];
  });
}

/**
 * @param {(level: Level, board: number[], gem: number, wild: number) => number[][]} groupsOf one gem's. Without a wild, it is given 0
 * @returns {Matching['find']}
 */
const gemByGem = (groupsOf) => (level, board) => {
  const matches = [];
  for (let gem = 1; gem <= level.gems.length; gem++) {
    if (level.gems[gem - 1].role) continue;
    for (const cells of groupsOf(level, board, gem, level.gemWithRole.wild ?? 0)) matches.push({ gem, cells });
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
  lines: { find: gemByGem(lineGroups), measure: (level, cells) => ({ shape: shapeOf(level, cells) }), largestGroup: wholeBoard },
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
 * @param {number[]} board each cell's gem number
 * @returns {Match[]}
 */
export function findGroups(level, board) {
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
