// The one scorer: prices groups, applies multipliers and caps, and says whether a free spin comes next (spec 3.5, 3.9, 8.4, 9.4 to 9.7, and 12.8).

import { sum } from './form-checks.js';
import { entryOrLast, listedPay, measure } from './matching.js';

/** @typedef {import('./rules.js').Level} Level */
/** @typedef {{ gem: number, cells: number[] }} Match */
/** @typedef {Match & { pay: number, shape?: import('./lines.js').Shape }} Group */
/** Two cells that share an edge, the lower first. @typedef {[number, number]} Swap */
/** Gem 0 means cleared. `effect` numbers, from 1, the one that had the last word. @typedef {{ cell: number, gem: number, effect: number }} Change */
/** @typedef {{ swap?: Swap, groups: Group[], changes?: Change[], landings?: Change[] }} Step */
/** @typedef {Pick<Spin, 'matrix' | 'heights' | 'side_reels' | 'landings'>} Dealt */
/** @typedef {{ cell: number, factor: number }} MultiplierGem */
/**
 * An opening board and its cascade, as in spec 9.8.
 * @typedef {object} Spin
 * @property {number[][]} matrix
 * @property {number[]} [heights]
 * @property {number[][]} [side_reels]
 * @property {Change[]} [landings]
 * @property {Step[]} steps
 * @property {number} pay
 * @property {'settled' | 'max_win' | 'max_steps' | 'max_spins' | 'out_of_moves' | 'no_legal_move'} ended
 * @property {MultiplierGem[]} [multiplier_gems]
 * @property {{ cells: number[], pay: number }} [scatter]
 * @property {number} [spins_won]
 */
/**
 * The paid spin, with the whole round's `pay` and `ended` (3.11 and 9.8).
 * @typedef {Spin & { nonce: number, level: number, drills: number, free_spins?: Spin[] }} Round
 */

/** Doubles are exact up to here, and a product that passes it can only round to a value that also does. */
const MAX_GROUP_PAY = 1e14;
const MAX_ROUND_RECORDS = 32_768;

/** For each spin, call `startSpin`, `addStep` for each step, `addMultiplierGems`, `addScatters` and `endSpin`, in that order. */
export class Scorer {
  /** The spins that have ended. @type {Spin[]} */
  spins = [];
  /** The round's so far. */
  pay = 0;
  drills = 0;
  moves = 0;
  /** Not counting the spin in play, or any that it wins. */
  spinsLeft = 0;
  /** The spin's so far. @type {Step[]} */
  steps = [];
  /** The latest step's factor, or before a spin's first step, the one that it starts with. */
  multiplier = 1;
  /** Of the multiplier gems' factors (9.5). */
  runningSum = 0;
  /** How many gems have won (12.7). */
  meter = 0;

  #payBeforeSpin = 0;
  #payingSteps = 0;
  #records = 0;
  /** The settle effects that have been tried. @type {import('./rules.js').Effect[]} */
  #tried = [];
  #spinsWon = 0;
  /** How many groups each cell has been in. @type {number[]} */
  #cellCounts = [];
  /** @type {Pick<Spin, 'multiplier_gems' | 'scatter'>} */
  #spinEnd = {};

  /** @param {import('./rules.js').Rules} rules @param {Level} level */
  constructor(rules, level) {
    this.rules = rules;
    this.paidLevel = level;
    /** What the spin in play follows: the level, and then its feature. */
    this.level = level;
  }

  get isAtMaxPay() {
    return this.pay === this.rules.maxPay;
  }

  /** Whether the spin may have no further step. */
  get isCapped() {
    return this.isAtMaxPay || this.steps.length === (this.level.cascade ? this.rules.maxSteps : 1);
  }

  get spinPay() {
    return this.pay - this.#payBeforeSpin;
  }

  get hasNextSpin() {
    const played = this.spins.length;
    return played === 0 || (this.spinsLeft > 0 && !this.isAtMaxPay && played <= this.rules.maxSpins && this.#records < MAX_ROUND_RECORDS);
  }

  startSpin() {
    const { feature } = this.paidLevel;
    if (this.spins.length > 0 && feature) {
      this.level = feature;
      this.spinsLeft--;
    }
    const kept = this.spins.length > 1 ? this.level.keep : [];
    if (!kept.includes('multipliers')) this.#payingSteps = 0;
    this.multiplier = entryOrLast(this.level.multipliers, this.#payingSteps);
    if (!kept.includes('cell_multipliers')) this.#cellCounts = [];
    if (!kept.includes('multiplier_gems')) this.runningSum = 0;
    if (!kept.includes('meter')) this.meter = 0;
    this.#tried = this.#tried.filter(({ meter }) => meter > 0 && kept.includes('meter'));
    [this.steps, this.#spinEnd, this.#spinsWon, this.#payBeforeSpin] = [[], {}, 0, this.pay];
  }

  /** @param {number} cell */
  cellValue(cell) {
    const count = this.#cellCounts[cell];
    return count && this.level.cellMultipliers ? entryOrLast(this.level.cellMultipliers, count - 1) : 0;
  }

  /** @param {number} pay */
  #add(pay) {
    this.pay = Math.min(this.pay + pay, this.rules.maxPay);
  }

  /** @param {Match} match @param {number[]} gems @returns {Group} */
  #price({ gem, cells }, gems) {
    const { level } = this;
    const { size, ways, shape, factor } = measure(level, { gem, cells }, gems);
    this.#spinsWon += entryOrLast(level.gems[gem - 1].spins, size - level.gems[gem - 1].least);
    const cellFactor = level.cellMultipliers ? sum(cells.map((cell) => this.cellValue(cell))) || 1 : 1;
    const shapeFactor = (shape && level.shapeFactors[shape]) || 1;
    const pay = Math.min(listedPay(level, gem, size) * Math.min(ways * factor, MAX_GROUP_PAY) * shapeFactor * cellFactor * this.multiplier, MAX_GROUP_PAY);
    return shape ? { gem, cells, pay, shape } : { gem, cells, pay };
  }

  /** @param {Match[]} matches @param {Swap} [swap] if a move leads to this step @param {number[]} [gems] each cell's, for their factors */
  addStep(matches, swap, gems = []) {
    const { level } = this;
    if (swap) {
      this.moves++;
      this.#payingSteps = 0;
    }
    const paying = matches[0]?.gem !== level.gemWithRole.drill;
    if (matches.length > 0) this.multiplier = paying ? entryOrLast(level.multipliers, this.#payingSteps++) : 1;
    if (level.effects.length > 0) this.meter += new Set(matches.flatMap(({ cells }) => cells)).size;
    const groups = matches.map((match) => this.#price(match, gems));
    for (const { gem, cells, pay } of groups) {
      this.#add(pay);
      if (gem === level.gemWithRole.drill && this.spins.length === 0) this.drills += cells.length;
      if (paying && level.cellMultipliers) for (const cell of cells) this.#cellCounts[cell] = (this.#cellCounts[cell] ?? 0) + 1;
    }
    this.#records += groups.length;
    this.steps.push(swap ? { swap, groups } : { groups });
  }

  /** Adds to the last step what effects did before and after its fall. @param {Change[]} changes @param {Change[]} landings */
  addEffects(changes, landings) {
    const step = this.steps[this.steps.length - 1];
    if (changes.length > 0) step.changes = changes;
    if (landings.length > 0) step.landings = landings;
    this.#records += changes.length + landings.length;
  }

  /** The next settle effect to try, which then counts as tried (12.8). */
  nextSettleEffect() {
    const effect = this.level.effects.find((one) => one.on === 'settle' && one.meter <= this.meter && !this.#tried.includes(one));
    if (effect) this.#tried.push(effect);
    return effect;
  }

  /** Those on the last board (9.5, part 1). @param {MultiplierGem[]} gems @returns {boolean} whether they multiplied the spin's pay */
  addMultiplierGems(gems) {
    if (gems.length === 0) return false;
    this.#spinEnd.multiplier_gems = gems;
    if (this.spinPay === 0 || this.isAtMaxPay) return false;
    this.runningSum += sum(gems.map(({ factor }) => factor));
    this.#add(this.spinPay * (this.runningSum - 1));
    return true;
  }

  /** The scatters on the last board (9.5, part 2). @param {number[]} cells @returns {boolean} whether they won a pay or spins */
  addScatters(cells) {
    const scatter = this.level.gems[(this.level.gemWithRole.scatter ?? 0) - 1];
    if (!scatter || scatter.clears || this.isAtMaxPay) return false;
    const [pay, spins] = [entryOrLast(scatter.pays, cells.length), entryOrLast(scatter.spins, cells.length)];
    if (pay === 0 && spins === 0) return false;
    this.#spinEnd.scatter = { cells, pay };
    this.#spinsWon += spins;
    this.#add(pay);
    return true;
  }

  /** @returns {Spin['ended']} */
  get #spinEnding() {
    if (this.isAtMaxPay) return 'max_win';
    if (this.isCapped && this.level.cascade) return 'max_steps';
    if (!this.level.moves) return 'settled';
    return this.moves === this.level.moves ? 'out_of_moves' : 'no_legal_move';
  }

  /** @param {Dealt} dealt */
  endSpin(dealt) {
    this.#records += dealt.landings?.length ?? 0;
    /** @type {Spin} */
    const spin = { ...dealt, steps: this.steps, pay: this.spinPay, ended: this.#spinEnding, ...this.#spinEnd };
    if (this.#spinsWon > 0 && !this.isAtMaxPay) spin.spins_won = this.#spinsWon;
    this.spinsLeft += spin.spins_won ?? 0;
    this.spins.push(spin);
    return spin;
  }

  /** @param {number} nonce @returns {Round} */
  round(nonce) {
    const [paid, ...free] = this.spins;
    const ended = this.isAtMaxPay ? 'max_win' : this.spinsLeft > 0 ? 'max_spins' : paid.ended;
    /** @type {Round} */
    const round = { nonce, level: this.paidLevel.number, ...paid, pay: this.pay, drills: this.drills, ended };
    if (free.length > 0) round.free_spins = free;
    return round;
  }
}

/**
 * A round's spins, each with the level or feature that it is played on. The first is the round itself.
 * @param {Level} level @param {Round} round
 * @returns {{ level: Level, spin: Spin }[]}
 */
export const spinsOf = (level, round) => [{ level, spin: round }, ...(round.free_spins ?? []).map((spin) => ({ level: level.feature ?? level, spin }))];

/** The moves that were made. @param {Pick<Round, 'steps'>} round */
export const swapsOf = ({ steps }) => steps.flatMap(({ swap }) => (swap ? [swap] : []));

/** @param {Swap | undefined} a @param {Swap | undefined} b */
export const sameSwap = (a, b) => a?.[0] === b?.[0] && a?.[1] === b?.[1];
