// Finds what clears on a board (spec 3.3 and 3.4).

import { longRuns } from '../replay/lines.js';

/** @typedef {import('../replay/rules.js').Level} Level */
/** @typedef {import('../replay/score.js').Match} Match */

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

/**
 * What clears next (3.3 and 3.4), in the order of 3.5.
 * @param {Level} level
 * @param {number[]} board each cell's gem number
 * @returns {Match[]}
 */
export function findGroups(level, board) {
  const drill = level.gems.findIndex(({ role }) => role === 'drill') + 1;
  if (board.includes(drill)) return [{ gem: drill, cells: [...board.keys()].filter((cell) => board[cell] === drill) }];

  const wild = level.gems.findIndex(({ role }) => role === 'wild') + 1;
  const groupsOf = level.lines ? lineGroups : connectedGroups;
  const matches = [];
  for (let gem = 1; gem <= level.gems.length; gem++) {
    if (level.gems[gem - 1].role) continue;
    for (const cells of groupsOf(level, board, gem, wild)) matches.push({ gem, cells: cells.sort((a, b) => a - b) });
  }
  return matches.sort((a, b) => a.cells[0] - b.cells[0] || a.gem - b.gem);
}
