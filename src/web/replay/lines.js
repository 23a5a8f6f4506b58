// Straight runs of cells, and the shapes that they make (spec 3.4 and 3.10).

/** @typedef {import('./rules.js').Level} Level */
/** @typedef {'line' | 'L' | 'T' | 'cross' | 'other'} Shape */
/** @typedef {{ direction: number[], cells: number[] }} Run */

const STRAIGHT = [[1, 0], [0, 1]];
const WITH_DIAGONALS = [...STRAIGHT, [1, 1], [-1, 1]];

/**
 * The runs of at least `least` cells that cannot be made longer.
 * @param {Level} level
 * @param {number} least
 * @param {(cell: number) => boolean} includes
 */
export function longRuns({ columns, rows, diagonals }, least, includes) {
  /** @param {number} column @param {number} row */
  const holds = (column, row) =>
    column >= 0 && column < columns && row >= 0 && row < rows && includes(row * columns + column);
  /** @type {Run[]} */
  const runs = [];
  for (const direction of diagonals ? WITH_DIAGONALS : STRAIGHT) {
    const [right, up] = direction;
    for (let row = 0; row < rows; row++) {
      for (let column = 0; column < columns; column++) {
        if (!holds(column, row) || holds(column - right, row - up)) continue;
        const cells = [];
        for (let x = column, y = row; holds(x, y); x += right, y += up) cells.push(y * columns + x);
        if (cells.length >= least) runs.push({ direction, cells });
      }
    }
  }
  return runs;
}

/**
 * @param {Level} level
 * @param {import('./score.js').Match} group
 * @returns {Shape}
 */
export function shapeOf(level, { gem, cells }) {
  const members = new Set(cells);
  const runs = longRuns(level, level.gems[gem - 1].least, (cell) => members.has(cell));
  if (runs.length === 1) return 'line';
  if (runs.length !== 2) return 'other';
  const [a, b] = runs;
  const rightAngle = a.direction[0] * b.direction[0] + a.direction[1] * b.direction[1] === 0;
  const shared = a.cells.find((cell) => b.cells.includes(cell));
  if (!rightAngle || shared === undefined) return 'other';
  const ends = runs.filter((run) => run.cells[0] === shared || run.cells.at(-1) === shared).length;
  return /** @type {const} */ (['cross', 'T', 'L'])[ends];
}
