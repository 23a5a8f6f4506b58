// Plays a round by the rules (spec section 3).

import { frameAfter, gemAt, openingFrame } from '../replay/frames.js';
import { longRuns } from '../replay/lines.js';
import { Score } from '../replay/score.js';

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

/**
 * @param {import('../replay/rules.js').Rules} rules
 * @param {Level} level
 * @param {number} nonce
 * @param {() => number[] | undefined} nextRow gives the big matrix, row by row
 * @returns {{ round: import('../replay/score.js').Round, complete: boolean }} not complete if the rows ran out
 */
export function resolveRound(rules, level, nonce, nextRow) {
  const score = new Score(rules, level);
  /** @type {number[][]} */
  const matrix = [];
  for (let frame = openingFrame(level), height = level.rows; ;) {
    while (matrix.length < height) {
      const row = nextRow();
      if (!row) return { round: score.round(nonce, matrix), complete: false };
      matrix.push(row);
    }
    const groups = score.cap ? [] : findGroups(level, frame.board.map((id) => gemAt(matrix, id)));
    if (groups.length === 0) return { round: score.round(nonce, matrix), complete: true };
    score.addStep(groups);
    const after = frameAfter(level, frame, groups);
    // 3.7: the most holes and the shortest queue need not be in the same column.
    const needRows = Math.max(...after.nextRow.map((row, column) => row - frame.nextRow[column]));
    const availRows = height - Math.max(...frame.nextRow);
    height += Math.max(needRows - availRows, 0);
    frame = after;
  }
}
