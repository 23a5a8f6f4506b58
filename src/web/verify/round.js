// Checks one round against the seeds and the rules (spec 7.2, checks 6.1 to 6.3, and 8.8).

import { levelAt, settle } from '../replay/journey.js';
import { unpackRound } from '../replay/packed.js';
import { Problem } from '../replay/problem.js';
import { tableAt } from '../replay/rules.js';
import { sameSwap, swapsOf } from '../replay/score.js';
import { isRedrawn } from './moves.js';
import { resolveRound } from './resolve.js';

/** @typedef {import('../replay/rules.js').Rules} Rules */
/** @typedef {import('../replay/rules.js').Level} Level */
/** @typedef {import('../replay/score.js').Round} Round */
/** @typedef {import('../replay/score.js').Group} Group */

/** @param {Level} level @param {Round} logged @param {number[][]} drawn */
function compareGems(level, logged, drawn) {
  for (let row = 0; row < Math.min(logged.matrix.length, drawn.length); row++) {
    const column = logged.matrix[row].findIndex((gem, at) => gem !== drawn[row][at]);
    if (column < 0) continue;
    const values = { row, column, logged: logged.matrix[row][column], drawn: drawn[row][column] };
    throw new Problem('wrongGem', values).at(logged.nonce, { cell: row * level.columns + column });
  }
}

/** What can be said of gems without the seeds. @param {Level} level @param {Pick<Round, 'matrix' | 'nonce'>} logged */
export function checkGemsPossible(level, { matrix, nonce }) {
  matrix.forEach((gems, row) => gems.forEach((gem, column) => {
    if (tableAt(level, row, column).weights[gem - 1] > 0) return;
    throw new Problem('impossibleGem', { row, column, gem }).at(nonce, { cell: row * level.columns + column });
  }));
  if (!level.moves) return;
  const gems = matrix.flat();
  const cell = gems.findIndex((gem, at) => isRedrawn(level, gems, at, gem));
  if (cell < 0) return;
  throw new Problem('gemNotRedrawn', { row: Math.floor(cell / level.columns), column: cell % level.columns, gem: gems[cell] }).at(nonce, { cell });
}

/** @param {Group[]} a @param {Group[]} b */
function sameGroups(a, b) {
  return a.length === b.length && a.every(({ gem, cells }, i) =>
    gem === b[i].gem && cells.length === b[i].cells.length && cells.every((cell, j) => cell === b[i].cells[j]));
}

/** @param {Round} logged @param {Round} ruled @param {number} count how many steps to compare */
function compareSteps(logged, ruled, count) {
  for (let index = 0; index < count; index++) {
    const [inLog, byRules] = [logged, ruled].map((round) => round.steps[index]?.groups ?? []);
    const swap = logged.steps[index]?.swap;
    if (swap && !ruled.steps[index]) throw new Problem('illegalSwap', { a: swap[0], b: swap[1] }).at(logged.nonce, { step: index + 1 });
    if (sameGroups(inLog, byRules)) {
      if (sameSwap(swap, ruled.steps[index].swap)) continue;
      throw new Problem('swapOutOfTurn').at(logged.nonce, { step: index + 1 });
    }
    const [logCells, ruleCells] = [inLog, byRules].map((groups) => new Set(groups.flatMap(({ cells }) => cells)));
    const disputed = [...logCells, ...ruleCells].filter((cell) => logCells.has(cell) !== ruleCells.has(cell));
    if (disputed.length === 0) throw new Problem('wrongGrouping').at(logged.nonce, { step: index + 1 });
    const cell = Math.min(...disputed);
    throw new Problem(logCells.has(cell) ? 'cellCleared' : 'cellLeft').at(logged.nonce, { step: index + 1, cell });
  }
}

/**
 * @param {Rules} rules
 * @param {import('./seeds.js').Seeds | null} seeds null before the reveal
 * @param {import('../replay/journey.js').Journey | null} before null in a trial
 * @param {import('../replay/log.js').RoundRecord} record
 * @returns {import('../replay/replay.js').Replayed}
 * @throws {Problem} with its place
 */
export function checkRound(rules, seeds, before, { nonce, stake, packed }) {
  const unpacked = unpackRound(rules, nonce, packed);
  const { round: logged, prize } = unpacked;
  const level = rules.levels[logged.level - 1];

  let rowsUsed = 0;
  const nextRow = seeds ? seeds.rows(level, nonce) : () => logged.matrix[rowsUsed++];
  const swaps = swapsOf(logged);
  const { round: ruled, complete, open } = resolveRound(rules, level, nonce, nextRow, (move) => swaps[move]);
  if (seeds) compareGems(level, logged, ruled.matrix);
  else checkGemsPossible(level, logged);
  // Once the log's own rows run out, the rules say nothing of later steps.
  compareSteps(logged, ruled, Math.max(ruled.steps.length, complete ? logged.steps.length : 0));
  if (!complete) throw new Problem('tooFewRows').at(nonce);
  if (logged.matrix.length !== ruled.matrix.length) {
    throw new Problem('wrongHeight', { logged: logged.matrix.length, drawn: ruled.matrix.length }).at(nonce);
  }
  if (open) throw new Problem('roundNotOver').at(nonce);
  if (seeds && prize && rules.bonus) {
    const drawn = seeds.prize(rules.bonus.table, nonce);
    if (drawn !== prize) throw new Problem('wrongPrize', { logged: prize, drawn }).at(nonce);
  }

  const due = before && levelAt(rules, before.progress);
  if (due && due !== logged.level) throw new Problem('wrongLevel', { logged: logged.level, due }).at(nonce);
  const { played, after, finished } = settle(rules, before, stake, unpacked);
  if (Boolean(prize) !== Boolean(finished && rules.bonus)) throw new Problem(prize ? 'prizeNotDue' : 'prizeMissing').at(nonce);
  return { played, before, after };
}
