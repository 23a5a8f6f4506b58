// Unpacks one round (spec 5.6).

import { Problem } from './problem.js';
import { Score } from './score.js';

/** @typedef {import('./rules.js').Level} Level */
/** @typedef {{ round: import('./score.js').Round, prize: number | null }} Unpacked */

class RoundReader {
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
    return new Problem(code, values).at(this.nonce);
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
    const gem = this.field(32 - Math.clz32(gems.length - 1)) + 1;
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
  step(level) {
    const cellCount = level.columns * level.rows;
    const matches = [];
    do {
      const gem = this.gem(level);
      const cells = [];
      for (let cell = 0; cell < cellCount; cell++) if (this.bit()) cells.push(cell);
      if (cells.length === 0 || matches.length === cellCount) throw this.problem('packedGroups');
      matches.push({ gem, cells });
    } while (this.bit());
    return matches;
  }

  finish() {
    const spare = this.bytes.length * 8 - this.#position;
    if (spare > 7 || this.field(spare) !== 0) throw this.problem('packedTrailingBits');
  }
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

  const score = new Score(rules, level);
  while (reader.bit()) {
    if (score.cap) throw reader.problem('packedPastCap');
    const swap = level.moves && reader.bit() ? reader.swap(level) : undefined;
    if (level.moves && !swap && score.moves === 0) throw reader.problem('packedNoMove');
    if (swap && score.moves === level.moves) throw reader.problem('packedMoves', { moves: level.moves });
    score.addStep(reader.step(level), swap);
  }

  const matrix = [];
  while (matrix.length < level.rows || reader.bit()) {
    if (matrix.length === level.rows * (score.steps.length + 1)) throw reader.problem('packedTooTall');
    matrix.push(reader.row(level));
  }

  const prize = reader.bit() ? reader.field(8) + 1 : null;
  if (prize && prize > (rules.bonus?.pays.length ?? 0)) throw reader.problem('packedPrize', { prize });
  reader.finish();
  return { round: score.round(nonce, matrix), prize };
}
