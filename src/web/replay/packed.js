// Unpacks one round (spec 5.6 and 5.8).

import { Cascade } from './cascade.js';
import { Problem } from './problem.js';
import { bySource } from './rules.js';
import { Scorer } from './score.js';

/** @typedef {import('./rules.js').Level} Level */
/** The reel set from 0, and each column's stop, followed by each refill stop if it has them. @typedef {{ set: number, stops: number[] }} Stops */
/** @typedef {import('./cascade.js').ChoiceMade} ChoiceMade */
/**
 * `stops` and `choices` have an entry for each spin. Its stops are null without reels.
 * @typedef {{ round: import('./score.js').Round, stops: (Stops | null)[], choices: ChoiceMade[][], prize: number | null }} Unpacked
 */

const MAX_STEPS = 1024;

/** The bits of a choice among so many. @param {number} options */
const bitsFor = (options) => 32 - Math.clz32(options - 1);

class RoundReader {
  /** The free spin being read, or 0. */
  spin = 0;
  #position = 0;

  /** @param {Uint8Array} bytes @param {number} nonce */
  constructor(bytes, nonce) {
    this.bytes = bytes;
    this.nonce = nonce;
  }

  /**
   * @param {import('./problem.js').ProblemCode} code
   * @param {import('../text/phrase.js').Values} [values]
   */
  problem(code, values) {
    return new Problem(code, values).at(this.nonce, { spin: this.spin });
  }

  bit() {
    const position = this.#position++;
    if (position >> 3 >= this.bytes.length) throw this.problem('packedCutShort');
    return (this.bytes[position >> 3] >> (position & 7)) & 1;
  }

  /** @param {number} width */
  field(width) {
    let value = 0;
    for (let i = 0; i < width; i++) value |= this.bit() << i;
    return value;
  }

  /** @param {Level} level */
  gem({ gems }) {
    const gem = this.field(bitsFor(gems.length)) + 1;
    if (gem > gems.length) throw this.problem('packedGem', { gem });
    return gem;
  }

  /** @param {Level} level */
  row(level) {
    const row = [];
    while (row.length < level.columns) row.push(this.gem(level));
    return row;
  }

  /** @param {Level} level @returns {import('./score.js').Swap} */
  swap({ columns, rows }) {
    const cell = this.field(8);
    const upward = this.bit();
    const other = cell + (upward ? columns : 1);
    if (other >= columns * rows || (!upward && other % columns === 0)) throw this.problem('packedSwap');
    return [cell, other];
  }

  /** @param {Level} level */
  cells({ cellCount }) {
    const cells = [];
    for (let cell = 0; cell < cellCount; cell++) if (this.bit()) cells.push(cell);
    return cells;
  }

  /** @param {Level} level */
  step(level) {
    if (level.effects.some(({ on }) => on === 'settle') && !this.bit()) return [];
    const mostGroups = Math.max(level.cellCount, level.paylines.length + 1);
    const matches = [];
    do {
      const [gem, cells] = [this.gem(level), this.cells(level)];
      if (cells.length === 0 || matches.length === mostGroups) throw this.problem('packedGroups');
      matches.push({ gem, cells });
    } while (this.bit());
    return matches;
  }

  /** @param {import('./rules.js').Reels} reels @returns {Stops} */
  stops({ sets }) {
    const set = this.field(4);
    if (!sets[set]) throw this.problem('packedStop');
    const strips = [...sets[set].strips, ...(sets[set].refillStrips ?? [])];
    const stops = strips.map(() => this.field(12));
    if (stops.some((stop, i) => stop >= strips[i].length)) throw this.problem('packedStop');
    return { set, stops };
  }

  /** @param {Level} level */
  multiplierGems({ cellCount, gems, gemWithRole: { multiplier } }) {
    /** @type {import('./score.js').MultiplierGem[]} */
    const found = [];
    while (multiplier && this.bit()) {
      const [cell, factor] = [this.field(8), this.field(14)];
      if (cell >= cellCount || cell <= (found.at(-1)?.cell ?? -1)) throw this.problem('packedMultiplierCell');
      if (!gems[multiplier - 1].values?.factors.includes(factor)) throw this.problem('packedFactor', { factor });
      found.push({ cell, factor });
    }
    return found;
  }

  finish() {
    const spare = this.bytes.length * 8 - this.#position;
    if (spare > 7 || this.field(spare) !== 0) throw this.problem('packedTrailingBits');
  }
}

/**
 * Plays the logged steps into the scorer, and reads each choice as it comes up.
 * @param {RoundReader} reader @param {Scorer} scorer @param {import('./score.js').Match[][]} steps @param {number[][]} matrix
 */
function replayOnBoard(reader, scorer, steps, matrix) {
  let rowsUsed = 0;
  const cascade = new Cascade(scorer, {
    nextRow() {
      if (rowsUsed === matrix.length) throw reader.problem('tooFewRows');
      return matrix[rowsUsed++];
    },
    choose(topic, of, odds) {
      const options = typeof odds === 'number' ? odds : odds.weights.length;
      const option = reader.field(bitsFor(options));
      if (option >= options) throw reader.problem('packedChoice');
      return option;
    },
  });
  for (const groups of steps) {
    if (scorer.isCapped) throw reader.problem('packedPastCap');
    if (groups.some(({ cells }) => cells.some((cell) => cascade.frame.gems[cell] === 0))) throw reader.problem('packedEmptyCell');
    if (!cascade.step(groups)) throw reader.problem('packedIdleStep');
  }
  // The settle effects that did nothing may still have drawn.
  if (!scorer.isCapped && cascade.step([])) throw reader.problem('packedSettleDropped');
  return cascade;
}

/** Reads the next spin into the scorer. @param {RoundReader} reader @param {Scorer} scorer */
function readSpin(reader, scorer) {
  scorer.startSpin();
  const { level } = scorer;
  const stops = bySource(level, { weights: () => null, reels: (reels) => reader.stops(reels) });
  const steps = [];
  while (reader.bit()) {
    if (scorer.isCapped || steps.length === MAX_STEPS) throw reader.problem('packedPastCap');
    const swap = level.moves && reader.bit() ? reader.swap(level) : undefined;
    if (level.moves && !swap && scorer.moves === 0) throw reader.problem('packedNoMove');
    if (swap && scorer.moves === level.moves) throw reader.problem('packedMoves', { moves: level.moves });
    steps.push(reader.step(level));
    // Where a step's pay depends on its board, the steps wait for the matrix.
    if (!level.replaysOnBoard) scorer.addStep(steps[steps.length - 1], swap);
  }

  const matrix = [];
  while (matrix.length < level.rows || reader.bit()) {
    if (matrix.length === level.rows * (steps.length + 1)) throw reader.problem('packedTooTall');
    matrix.push(reader.row(level));
  }

  const cascade = level.replaysOnBoard ? replayOnBoard(reader, scorer, steps, matrix) : null;
  scorer.addMultiplierGems(reader.multiplierGems(level));
  const { scatter } = level.gemWithRole;
  const listsScatters = scatter && !level.gems[scatter - 1].clears && reader.bit();
  if (listsScatters && !scorer.addScatters(reader.cells(level))) throw reader.problem('packedScatters');
  scorer.endSpin({ ...cascade?.dealt, matrix });
  return { stops, choices: cascade?.choices ?? [] };
}

/**
 * @param {import('./rules.js').Rules} rules
 * @param {number} nonce
 * @param {Uint8Array} packed
 * @returns {Unpacked} the prize is numbered from 1
 */
export function unpackRound(rules, nonce, packed) {
  const reader = new RoundReader(packed, nonce);
  const levelNumber = reader.field(4) + 1;
  const level = rules.levels[levelNumber - 1];
  if (!level) throw reader.problem('packedLevel', { level: levelNumber });

  const scorer = new Scorer(rules, level);
  const spins = [readSpin(reader, scorer)];
  while (level.feature) {
    reader.spin++;
    const follows = reader.bit() === 1;
    if (follows !== scorer.hasNextSpin) throw reader.problem(follows ? 'packedSpinAdded' : 'packedSpinDropped');
    if (!follows) break;
    spins.push(readSpin(reader, scorer));
  }
  reader.spin = 0;

  const prize = reader.bit() ? reader.field(8) + 1 : null;
  if (prize && prize > (rules.bonus?.pays.length ?? 0)) throw reader.problem('packedPrize', { prize });
  reader.finish();
  return { round: scorer.round(nonce), stops: spins.map(({ stops }) => stops), choices: spins.map(({ choices }) => choices), prize };
}
