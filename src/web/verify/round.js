// Checks one round against the seeds and the rules (spec 7.2, checks 6.1 to 6.4, and 8.8).

import { levelAt, settle } from '../replay/journey.js';
import { unpackRound } from '../replay/packed.js';
import { Problem } from '../replay/problem.js';
import { Scorer, sameSwap, spinsOf, swapsOf } from '../replay/score.js';
import { checkDealPossible, dealerFromLog, purposeOf } from './dealing.js';
import { resolveSpin } from './resolve.js';

/** @typedef {import('../replay/rules.js').Rules} Rules */
/** @typedef {import('../replay/rules.js').Level} Level */
/** @typedef {import('../replay/score.js').Spin} Spin */
/** @typedef {import('../replay/score.js').Group} Group */
/** @typedef {import('../replay/packed.js').Stops} Stops */
/** @typedef {import('../replay/score.js').Change} Change */
/** @typedef {import('../replay/cascade.js').ChoiceMade} ChoiceMade */
/**
 * Makes a problem whose place is in the spin being compared.
 * @typedef {(code: import('../replay/problem.js').ProblemCode, values?: import('../text/phrase.js').Values, within?: { step?: number, cell?: number }) => Problem} Fault
 */

/** @param {number[]} a @param {number[]} b */
const sameNumbers = (a, b) => a.length === b.length && a.every((number, i) => number === b[i]);

/** The lowest cell that is in only one of two lists. @param {number[]} a @param {number[]} b */
function firstDisputed(a, b) {
  const [inA, inB] = [new Set(a), new Set(b)];
  return [...inA, ...inB].filter((cell) => inA.has(cell) !== inB.has(cell)).sort((x, y) => x - y).at(0);
}

/** @param {Level} level @param {Stops} logged @param {Stops} drawn @param {Fault} fault */
function compareStops({ columns }, logged, drawn, fault) {
  if (logged.set !== drawn.set) throw fault('wrongReelSet', { logged: logged.set + 1, drawn: drawn.set + 1 });
  const index = logged.stops.findIndex((stop, i) => stop !== drawn.stops[i]);
  if (index < 0) return;
  const column = index % columns;
  throw fault(index < columns ? 'wrongStop' : 'wrongRefillStop', { column, logged: logged.stops[index], drawn: drawn.stops[index] }, { cell: column });
}

/** @param {Level} level @param {number[][]} logged @param {number[][]} drawn @param {Fault} fault */
function compareGems({ columns }, logged, drawn, fault) {
  for (let row = 0; row < Math.min(logged.length, drawn.length); row++) {
    const column = logged[row].findIndex((gem, at) => gem !== drawn[row][at]);
    if (column >= 0) throw fault('wrongGem', { row, column, logged: logged[row][column], drawn: drawn[row][column] }, { cell: row * columns + column });
  }
}

/** Names the first choice that differs, if it has this purpose. @param {ChoiceMade[]} logged @param {ChoiceMade[]} drawn @param {import('./dealing.js').Purpose} purpose @param {Fault} fault */
function compareChoices(logged, drawn, purpose, fault) {
  const index = drawn.findIndex((made, i) => i < logged.length && JSON.stringify(made) !== JSON.stringify(logged[i]));
  if (index < 0 || purposeOf(drawn[index].topic) !== purpose) return;
  const { topic, of, option } = drawn[index];
  const code = topic === 'height' ? 'wrongColumnHeight' : topic === 'sideStop' ? 'wrongSideStop' : 'wrongChoice';
  throw fault(code, { of, logged: logged[index].option + 1, drawn: option + 1 });
}

/** @param {'wrongChange' | 'wrongLanding'} code @param {(Change[] | undefined)[]} lists the log's and the rules' @param {Fault} fault @param {number} [step] */
function compareChanges(code, [logged = [], ruled = []], fault, step) {
  /** @param {Change[]} changes @param {Change[]} others */
  const lacking = (changes, others) => changes.filter(({ cell, gem, effect }) => !others.some((other) => other.cell === cell && other.gem === gem && other.effect === effect));
  const disputed = [...lacking(logged, ruled), ...lacking(ruled, logged)].sort((a, b) => a.cell - b.cell);
  if (disputed.length > 0) throw fault(code, { effect: disputed[0].effect }, { step, cell: disputed[0].cell });
}

/** @param {Group[]} a @param {Group[]} b */
const sameGroups = (a, b) => a.length === b.length && a.every(({ gem, cells }, i) => gem === b[i].gem && sameNumbers(cells, b[i].cells));

/** @param {Spin} logged @param {Spin} ruled @param {number} count how many steps to compare @param {Fault} fault */
function compareSteps(logged, ruled, count, fault) {
  for (let index = 0; index < count; index++) {
    const step = index + 1;
    const [inLog, byRules] = [logged, ruled].map((spin) => spin.steps[index]?.groups ?? []);
    const swap = logged.steps[index]?.swap;
    if (swap && !ruled.steps[index]) throw fault('illegalSwap', { a: swap[0], b: swap[1] }, { step });
    const both = [logged.steps[index], ruled.steps[index]];
    if (both.every(Boolean) && sameGroups(inLog, byRules)) {
      if (!sameSwap(swap, both[1].swap)) throw fault('swapOutOfTurn', {}, { step });
      compareChanges('wrongChange', both.map(({ changes }) => changes), fault, step);
      compareChanges('wrongLanding', both.map(({ landings }) => landings), fault, step);
      continue;
    }
    const [logCells, ruleCells] = [inLog, byRules].map((groups) => groups.flatMap(({ cells }) => cells));
    const cell = firstDisputed(logCells, ruleCells);
    throw fault(cell === undefined ? 'wrongGrouping' : logCells.includes(cell) ? 'cellCleared' : 'cellLeft', {}, { step, cell });
  }
}

/** The multiplier gems and the scatters (9.5). @param {Spin} logged @param {Spin} ruled @param {Fault} fault */
function compareLastBoard(logged, ruled, fault) {
  const [inLog, byRules] = [logged.multiplier_gems ?? [], ruled.multiplier_gems ?? []];
  if (inLog.length + byRules.length > 0) {
    const cell = firstDisputed(inLog.map((gem) => gem.cell), byRules.map((gem) => gem.cell));
    if (cell !== undefined) throw fault('wrongMultiplierGems', {}, { cell });
    const index = inLog.findIndex(({ factor }, i) => factor !== byRules[i].factor);
    if (index >= 0) throw fault('wrongFactor', { logged: inLog[index].factor, drawn: byRules[index].factor }, { cell: inLog[index].cell });
  }
  if (!logged.scatter && !ruled.scatter) return;
  const cell = firstDisputed(logged.scatter?.cells ?? [], ruled.scatter?.cells ?? []);
  if (cell !== undefined || !logged.scatter || !ruled.scatter) throw fault('wrongScatters', {}, { cell });
}

/**
 * Plays the rules' next spin, and compares the log's with it.
 * @param {Scorer} scorer @param {import('./dealing.js').Dealer} dealer @param {Spin} logged @param {Stops | null} stops @param {ChoiceMade[]} choices @param {Fault} fault
 */
function checkSpin(scorer, dealer, logged, stops, choices, fault) {
  scorer.startSpin();
  const swaps = swapsOf(logged);
  const { spin: ruled, choices: drawn, complete, open } = resolveSpin(scorer, dealer, (move) => swaps[move]);
  if (stops && dealer.stops) compareStops(scorer.level, stops, dealer.stops, fault);
  compareChoices(choices, drawn, 'layout', fault);
  compareGems(scorer.level, logged.matrix, ruled.matrix, fault);
  compareChanges('wrongLanding', [logged.landings, ruled.landings], fault);
  // Once the log's own rows run out, the rules say nothing of later steps.
  compareSteps(logged, ruled, Math.max(ruled.steps.length, complete ? logged.steps.length : 0), fault);
  if (!complete) throw fault('tooFewRows');
  if (logged.matrix.length !== ruled.matrix.length) throw fault('wrongHeight', { logged: logged.matrix.length, drawn: ruled.matrix.length });
  compareChoices(choices, drawn, 'effects', fault);
  if (open) throw fault('roundNotOver');
  compareLastBoard(logged, ruled, fault);
}

/**
 * @param {Rules} rules
 * @param {import('./seeds.js').Seeds | null} seeds null before the reveal
 * @param {import('../replay/journey.js').Journey | null} before null in a trial
 * @param {import('../replay/log.js').RoundRecord} record
 * @returns {import('../replay/replay.js').Replayed}
 * @throws {Problem} with its place
 */
export function checkRound(rules, seeds, before, { nonce, stake, packed, link }) {
  const unpacked = unpackRound(rules, nonce, packed);
  const { round: logged, stops, choices, prize } = unpacked;
  const paidLevel = rules.levels[logged.level - 1];
  const spins = spinsOf(paidLevel, logged);

  if (!seeds) spins.forEach(({ level, spin }, index) => checkDealPossible(level, spin, stops[index], nonce, index));
  // The number of spins needs no check here: `unpackRound` has held it to the log's own spins, and each of those is compared.
  const scorer = new Scorer(rules, paidLevel);
  spins.forEach(({ spin }, index) => {
    const dealer = seeds ? seeds.dealer(paidLevel, nonce, index) : dealerFromLog(spin, stops[index], choices[index]);
    checkSpin(scorer, dealer, spin, stops[index], choices[index], (code, values, within) => new Problem(code, values).at(nonce, { spin: index, ...within }));
  });
  if (seeds && prize && rules.bonus) {
    const drawn = seeds.prize(rules.bonus.table, nonce);
    if (drawn !== prize) throw new Problem('wrongPrize', { logged: prize, drawn }).at(nonce);
  }

  const due = before && levelAt(rules, before.progress);
  if (due && due !== logged.level) throw new Problem('wrongLevel', { logged: logged.level, due }).at(nonce);
  const { played, after, finished } = settle(rules, before, stake, unpacked);
  if (Boolean(prize) !== Boolean(finished && rules.bonus)) throw new Problem(prize ? 'prizeNotDue' : 'prizeMissing').at(nonce);
  if (link) played.link = link;
  return { played, before, after };
}
