// What a round's groups pay, and when a cap ends it (spec 3.5, 3.9 and 8.4).

import { shapeOf } from './lines.js';

/** @typedef {import('./rules.js').Level} Level */
/** @typedef {{ gem: number, cells: number[] }} Match */
/** @typedef {Match & { pay: number, shape?: import('./lines.js').Shape }} Group */
/** Two cells that share an edge, the lower first. @typedef {[number, number]} Swap */
/** @typedef {{ swap?: Swap, groups: Group[] }} Step */
/**
 * A round, as in spec 3.11.
 * @typedef {object} Round
 * @property {number} nonce
 * @property {number} level
 * @property {number[][]} matrix
 * @property {Step[]} steps
 * @property {number} pay
 * @property {number} drills
 * @property {'settled' | 'max_win' | 'max_steps' | 'out_of_moves' | 'no_legal_move'} ended
 */

/** @param {number[]} list @param {number} index */
const entryOrLast = (list, index) => list[Math.min(Math.max(index, 0), list.length - 1)] ?? 0;

export class Score {
  /** @type {Step[]} */
  steps = [];
  pay = 0;
  drills = 0;
  moves = 0;
  /** The latest step's factor. */
  multiplier = 1;
  /** @type {'max_win' | 'max_steps' | null} */
  cap = null;
  #payingSteps = 0;

  /** @param {import('./rules.js').Rules} rules @param {Level} level */
  constructor(rules, level) {
    this.rules = rules;
    this.level = level;
  }

  /** @param {Match[]} matches @param {Swap} [swap] if a move leads to this step */
  addStep(matches, swap) {
    const { level, rules } = this;
    if (swap) {
      this.moves++;
      this.#payingSteps = 0;
    }
    const paying = level.gems[matches[0].gem - 1].role !== 'drill';
    this.multiplier = paying ? entryOrLast(level.multipliers, this.#payingSteps++) : 1;
    const groups = matches.map(({ gem, cells }) => {
      const { role, pays } = level.gems[gem - 1];
      /** @type {Group} */
      const group = { gem, cells, pay: entryOrLast(pays, cells.length - level.minGroup) * this.multiplier };
      if (role === 'drill') this.drills += cells.length;
      else if (level.lines) group.shape = shapeOf(level, cells);
      if (group.shape) group.pay *= level.shapeFactors[group.shape] ?? 1;
      this.pay = Math.min(this.pay + group.pay, rules.maxPay);
      return group;
    });
    this.steps.push(swap ? { swap, groups } : { groups });
    if (this.pay === rules.maxPay) this.cap = 'max_win';
    else if (this.steps.length === rules.maxSteps) this.cap = 'max_steps';
  }

  /** @param {number} nonce @param {number[][]} matrix @returns {Round} */
  round(nonce, matrix) {
    const { level, steps, pay, drills } = this;
    const uncapped = !level.moves ? 'settled' : this.moves === level.moves ? 'out_of_moves' : 'no_legal_move';
    return { nonce, level: level.number, matrix, steps, pay, drills, ended: this.cap ?? uncapped };
  }
}

/** The moves that were made. @param {Pick<Round, 'steps'>} round */
export const swapsOf = ({ steps }) => steps.flatMap(({ swap }) => (swap ? [swap] : []));

/** @param {Swap | undefined} a @param {Swap | undefined} b */
export const sameSwap = (a, b) => a?.[0] === b?.[0] && a?.[1] === b?.[1];
