// Reaches any round of a long log at once, by keeping a short summary of each.

import { asProblem } from './problem.js';
import { replayLog, replayRound } from './replay.js';

/**
 * @typedef {object} Summary
 * @property {number} nonce
 * @property {number} level
 * @property {number} stake
 * @property {number} cost
 * @property {number} freeSpins
 * @property {number} win with any bonus
 * @property {boolean} bonus
 * @property {import('./journey.js').Journey | null} before
 */

export class Timeline {
  /** @type {Summary[]} */
  summaries = [];
  /**
   * Why the rounds stop before the log's end, if they do.
   * @type {import('./problem.js').Problem | null}
   */
  problem = null;

  /** @param {import('./replay.js').Rounds} log */
  constructor(log) {
    this.log = log;
    this.rules = log.rules;
  }

  /**
   * Reads the log through, once, and yields the share done after each round.
   * @returns {Generator<number, Timeline>}
   */
  *scanning() {
    try {
      for (const replayed of replayLog(this.log)) {
        this.#summarise(replayed);
        yield this.count / this.log.records.length;
      }
    } catch (error) {
      this.problem = asProblem(error);
    }
    return this;
  }

  /** Adds a round that has just been played. @param {import('./log.js').RoundRecord} record @param {import('./replay.js').Replayed} replayed */
  append(record, replayed) {
    this.log.records.push(record);
    this.#summarise(replayed);
  }

  /** @param {import('./replay.js').Replayed} replayed */
  #summarise({ played: { nonce, level, stake, cost, win, bonus, free_spins: free }, before }) {
    this.summaries.push({ nonce, level, stake, cost, freeSpins: free?.length ?? 0, win: win + (bonus?.win ?? 0), bonus: Boolean(bonus), before });
  }

  get count() {
    return this.summaries.length;
  }

  /** @param {number} index */
  at(index) {
    return replayRound(this.rules, this.summaries[index].before, this.log.records[index]);
  }
}
