// Wins, bricks and the bonus: what a round does to a session (spec section 4).

/** @typedef {import('./rules.js').Rules} Rules */
/** @typedef {{ progress: number, stakeSum: number }} Journey */
/** @typedef {{ prize: number, pay: number, win: number }} Bonus */
/**
 * A played round, as in spec 4.8.
 * @typedef {import('./score.js').Round & { stake: number, cost: number, win: number, progress: number, bonus?: Bonus, link?: string }} Played
 */

/** @type {Journey} */
export const JOURNEY_START = Object.freeze({ progress: 0, stakeSum: 0 });

/**
 * Where a log's journey stands before its first round. A trial has none.
 * @param {Pick<import('./log.js').Header, 'trial' | 'carried'>} header
 * @returns {Journey | null}
 */
export function openingJourney({ trial, carried }) {
  return trial ? null : (carried ?? JOURNEY_START);
}

/**
 * The number of the level that a progress is on (4.3), or null in a game without bricks.
 * @param {Rules} rules @param {number} progress
 */
export function levelAt(rules, progress) {
  let bricks = 0;
  return rules.levels.find((level) => (bricks += level.bricks) > progress)?.number ?? null;
}

/**
 * The product can pass 2^53, though no win does.
 * @param {number} stake @param {number} pay @param {number} [shares]
 */
export function winOf(stake, pay, shares = 1) {
  return Number((BigInt(stake) * BigInt(pay)) / BigInt(100 * shares));
}

/** The money to debit for a round. @param {Rules} rules @param {{ level: number, stake: number }} bet */
export const costOf = (rules, { level, stake }) => winOf(stake, rules.levels[level - 1].cost);

/**
 * @param {Rules} rules
 * @param {Journey | null} before
 * @param {number} stake
 * @param {Pick<import('./packed.js').Unpacked, 'round' | 'prize'>} unpacked
 * @returns {{ played: Played, after: Journey | null, finished: boolean }} `finished` if the journey ends here
 */
export function settle(rules, before, stake, { round, prize }) {
  const { level, pay, drills } = round;
  /** @type {Played} */
  const played = { ...round, stake, cost: costOf(rules, { level, stake }), win: winOf(stake, pay), progress: 0 };
  if (!before || rules.bricks === 0) return { played, after: before, finished: false };

  const collected = Math.min(drills, rules.bricks - before.progress);
  const reached = { progress: before.progress + collected, stakeSum: before.stakeSum + collected * stake };
  const finished = reached.progress === rules.bricks;
  if (finished && prize && rules.bonus) {
    const prizePay = rules.bonus.pays[prize - 1];
    played.bonus = { prize, pay: prizePay, win: winOf(reached.stakeSum, prizePay, rules.bricks) };
  }
  const after = finished ? JOURNEY_START : reached;
  played.progress = after.progress;
  return { played, after, finished };
}
