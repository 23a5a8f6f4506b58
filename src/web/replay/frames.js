// Where each gem is as a round goes on (spec 3.6, 3.8, 5.7, 8.7, 12.2 and 12.3).

import { Problem } from './problem.js';

/** @typedef {import('./rules.js').Level} Level */
/** @typedef {import('./score.js').Change} Change */
/** What a spin's gems are taken from. @typedef {Pick<import('./score.js').Spin, 'matrix' | 'side_reels'>} Supply */

/**
 * A gem's *id* is its cell in the big matrix, or a higher number on a side reel. It never changes, so a renderer can follow the gem.
 * A tall gem stands in its lowest cell. Its other cells have id −1 and gem 0, as do those above a column's height.
 * @typedef {object} Frame
 * @property {number[]} board for each cell, the id of the gem there
 * @property {number[]} gems for each cell, the number of that gem, with whatever effects have made of it
 * @property {number[]} dealt the same before the last land effects
 * @property {number[]} landed the cells whose gems have just entered or were changed, in order
 * @property {number[][]} lanes the cells of each column and then of each side reel, in the order in which they fill
 * @property {number[]} nextRow for each column, the big-matrix row at the front of its queue
 * @property {number[]} sideDealt for each side reel, how many of its gems have entered
 */

/** Side reel n's gems have the ids from (n + 1) times this. */
const SIDE_IDS = 2 ** 20;

/** @param {number} id */
export const isOnSideReel = (id) => id >= SIDE_IDS;

/** A board before its first gems. @param {Level} level @param {number[]} [heights] @returns {Frame} */
export function emptyFrame({ columns, rows, cellCount, sideReels }, heights = []) {
  const lanes = [];
  for (let column = 0; column < columns; column++) {
    const cells = [];
    for (let row = 0; row < (heights[column] ?? rows); row++) cells.push(row * columns + column);
    lanes.push(cells);
  }
  lanes.push(...sideReels.map((reel, n) => reel.columns.map((column) => (rows + n) * columns + column)));
  const gems = new Array(cellCount).fill(0);
  return { board: new Array(cellCount).fill(-1), gems, dealt: gems, landed: [], lanes, nextRow: new Array(columns).fill(0), sideDealt: sideReels.map(() => 0) };
}

/** A copy of a board with two cells exchanged. @param {number[]} board @param {import('./score.js').Swap} swap */
export function exchanged(board, [a, b]) {
  const after = board.slice();
  [after[a], after[b]] = [board[b], board[a]];
  return after;
}

/** The frame in which a step's groups lie. @param {Frame} frame @param {import('./score.js').Swap} [swap] the step's @returns {Frame} */
export const frameSwapped = (frame, swap) => (swap ? { ...frame, board: exchanged(frame.board, swap), gems: exchanged(frame.gems, swap) } : frame);

/** Gives cells their new gems where they stand. One that is cleared keeps its own. @param {Frame} frame @param {Change[]} [changes] @returns {Frame} */
export function frameChanged(frame, changes = []) {
  if (changes.length === 0) return frame;
  const gems = frame.gems.slice();
  for (const { cell, gem } of changes) gems[cell] = gem || gems[cell];
  return { ...frame, gems };
}

/** How many cells the gem on this one covers. @param {Level} level @param {Frame} frame @param {number} cell */
export function heightAt({ columns }, { gems, lanes }, cell) {
  const above = lanes[cell % columns].slice(Math.floor(cell / columns) + 1);
  const next = above.findIndex((other) => gems[other] > 0);
  return 1 + (next < 0 ? above.length : next);
}

/**
 * Makes a step's changes, clears its cells, drops the other gems, and fills the holes. No land effect has fired on the result.
 * @param {Level} level @param {Frame} frame @param {{ groups: import('./score.js').Match[], changes?: Change[] }} step
 * @param {(holes: number[]) => Supply} supplyFor gets each lane's number of holes. What it lacks is dealt as gem 0
 * @returns {Frame}
 */
export function frameAfter({ columns, tallColumns }, frame, { groups, changes = [] }, supplyFor) {
  const { lanes } = frame;
  /** For each cell, 0 if it clears, a gem if it changes, and otherwise undefined. @type {number[]} */
  const fates = [];
  for (const { cells } of groups) for (const cell of cells) fates[cell] = 0;
  for (const { cell, gem } of changes) fates[cell] = gem;
  const [board, gems, nextRow, sideDealt] = [frame.board.slice(), frame.gems.slice(), frame.nextRow.slice(), frame.sideDealt.slice()];
  /** @type {number[]} */
  const landed = [];

  const holes = lanes.map((cells) => {
    let [filled, stays] = [0, false];
    for (const cell of cells) {
      // The upper cells of a tall gem go with its lowest.
      if (frame.board[cell] >= 0) stays = fates[cell] !== 0;
      if (!stays) continue;
      const to = cells[filled++];
      [board[to], gems[to]] = [frame.board[cell], fates[cell] ?? frame.gems[cell]];
      if (fates[cell]) landed.push(to);
    }
    return cells.length - filled;
  });

  const { matrix, side_reels: sides = [] } = supplyFor(holes);
  lanes.forEach((cells, lane) => {
    let below = -1;
    for (let at = cells.length - holes[lane]; at < cells.length; at++) {
      const side = lane - columns;
      const [id, gem] = side < 0 ? [nextRow[lane] * columns + lane, matrix[nextRow[lane]++]?.[lane] ?? 0]
        : [(side + 1) * SIDE_IDS + sideDealt[side], sides[side][sideDealt[side]++]];
      const joins = gem === below && tallColumns.includes(lane);
      [board[cells[at]], gems[cells[at]], below] = joins ? [-1, 0, gem] : [id, gem, gem];
      if (!joins) landed.push(cells[at]);
    }
  });
  return { board, gems, dealt: gems, landed: landed.sort((a, b) => a - b), lanes, nextRow, sideDealt };
}

/**
 * The number of the gem that was dealt with this id, which must be a cell of the big matrix.
 * @param {number[][]} matrix @param {number} id
 */
export function gemAt(matrix, id) {
  const columns = matrix[0].length;
  return matrix[Math.floor(id / columns)][id % columns];
}

/**
 * The opening board, then the board after each step.
 * @param {Level} level for a free spin, the feature
 * @param {import('./score.js').Spin & { nonce?: number }} spin a round, for its paid spin, or one of its `free_spins`
 */
export function framesOf(level, spin) {
  let frame = frameChanged(frameAfter(level, emptyFrame(level, spin.heights), { groups: [] }, () => spin), spin.landings);
  const frames = [frame];
  for (const step of spin.steps) {
    if (level.cascade) frame = frameChanged(frameAfter(level, frameSwapped(frame, step.swap), step, () => spin), step.landings);
    frames.push(frame);
  }
  if (Math.max(...frame.nextRow) <= spin.matrix.length) return frames;
  throw spin.nonce === undefined ? new Problem('tooFewRows') : new Problem('tooFewRows').at(spin.nonce);
}

/**
 * The id of each of a spin's `multiplier_gems`, so that a renderer can show its factor from the moment that it lands.
 * @param {Level} level @param {import('./score.js').Spin} spin
 */
export function multiplierGemIds(level, spin) {
  if (!spin.multiplier_gems) return [];
  const { board } = framesOf(level, spin)[spin.steps.length];
  return spin.multiplier_gems.map(({ cell }) => board[cell]);
}
