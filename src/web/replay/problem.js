// The one error that these modules throw for bad input. Its code lets a page translate it.

import { phrase } from '../text/phrase.js';
import { PROBLEMS } from '../text/problems.js';

/** @typedef {keyof typeof PROBLEMS} ProblemCode */
/** @typedef {{ nonce: number, spin?: number, step: number | null, cell: number | null }} Place */

export class Problem extends Error {
  /**
   * @param {ProblemCode} code
   * @param {import('../text/phrase.js').Values} [values]
   */
  constructor(code, values = {}) {
    super(phrase(PROBLEMS[code], 'en', values));
    this.name = 'Problem';
    this.code = code;
    this.values = values;
    /** @type {Place | null} */
    this.place = null;
  }

  /**
   * Gives the problem its place (spec 7.3).
   * @param {number} nonce
   * @param {{ spin?: number, step?: number, cell?: number }} [within] spin 0, the paid one, is left out
   */
  at(nonce, { spin, step, cell } = {}) {
    this.place = { nonce, ...(spin ? { spin } : {}), step: step ?? null, cell: cell ?? null };
    return this;
  }

  /** @param {import('../text/phrase.js').Language} language */
  explain(language) {
    return phrase(PROBLEMS[this.code], language, this.values);
  }
}

/**
 * Lets a `catch` keep bad input and pass on a bug.
 * @param {unknown} error
 */
export function asProblem(error) {
  if (error instanceof Problem) return error;
  throw error;
}
