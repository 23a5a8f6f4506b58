// One spin's board through its steps (spec 3.6 to 3.8, and 12.2 to 12.8). Its caller says which groups win, and its source what is drawn.

import { fire, newcomers, winners } from './effects.js';
import { emptyFrame, frameAfter, frameChanged, frameSwapped } from './frames.js';

/** @typedef {import('./frames.js').Frame} Frame */
/** A choice of two or more options, and the one that it drew, from 0. @typedef {{ topic: import('./effects.js').Topic, of: number, option: number, options: number, total: number }} ChoiceMade */
/**
 * @typedef {object} Source
 * @property {(heights?: number[]) => number[] | undefined} nextRow of the big matrix, or undefined if a log has no more
 * @property {import('./effects.js').Choose} choose is asked only where there are two or more options
 */

export class Cascade {
  /** What the spin has drawn and done beside its steps. @type {import('./score.js').Dealt} */
  dealt = { matrix: [] };
  /** @type {ChoiceMade[]} */
  choices = [];
  /** Whether the source had every row that was needed. */
  complete = true;

  /** Deals the opening board. @param {import('./score.js').Scorer} scorer after `startSpin` @param {Source} source */
  constructor(scorer, source) {
    const { level } = scorer;
    this.scorer = scorer;
    this.source = source;
    if (level.heights) this.dealt.heights = level.heights.map(({ values, table }, i) => values[this.#choose('height', i + 1, table)]);
    this.sideStops = level.sideReels.map(({ strip }, i) => this.#choose('sideStop', i + 1, strip.length));
    if (level.sideReels.length > 0) this.dealt.side_reels = level.sideReels.map(() => []);
    this.#drawRows(level.rows);
    /** @type {Frame} */
    this.frame = emptyFrame(level, this.dealt.heights);
    const landings = this.#tumble({ groups: [] }, true);
    if (landings.length > 0) this.dealt.landings = landings;
  }

  /** @type {import('./effects.js').Choose} */
  #choose = (topic, of, odds) => {
    const [options, total] = typeof odds === 'number' ? [odds, odds] : [odds.weights.length, odds.total];
    if (options === 1) return 0;
    const option = this.source.choose(topic, of, odds);
    this.choices.push({ topic, of, option, options, total });
    return option;
  };

  /** @param {number} count */
  #drawRows(count) {
    for (let i = 0; i < count && this.complete; i++) {
      const row = this.source.nextRow(this.dealt.heights);
      if (row) this.dealt.matrix.push(row);
      else this.complete = false;
    }
  }

  /** @param {import('./rules.js').Effect['on']} moment @param {() => import('./effects.js').Cause[]} causes */
  #fire(moment, causes) {
    const { level } = this.scorer;
    const effects = level.effects.filter(({ on }) => on === moment);
    return effects.length > 0 ? fire(level, this.frame, effects, causes(), this.#choose) : [];
  }

  /** Clears, refills, and fires the land effects, whose changes it returns. @param {Parameters<typeof frameAfter>[2]} step @param {boolean} [isOpening] */
  #tumble(step, isOpening = false) {
    const [{ level }, { dealt }] = [this.scorer, this];
    this.frame = frameAfter(level, this.frame, step, (holes) => {
      // 3.7: the most holes and the shortest queue need not be in the same column.
      if (!isOpening) this.#drawRows(Math.max(...holes.slice(0, level.columns)) - (dealt.matrix.length - Math.max(...this.frame.nextRow)));
      dealt.side_reels?.forEach((gems, n) => {
        const { strip } = level.sideReels[n];
        for (let i = 0; i < holes[level.columns + n]; i++) gems.push(strip[(this.sideStops[n] + gems.length) % strip.length]);
      });
      return dealt;
    });
    const landings = this.#fire('land', () => newcomers(this.frame));
    this.frame = frameChanged(this.frame, landings);
    return landings;
  }

  /**
   * Makes the step that these groups win, or with none a settle effect's.
   * @param {import('./score.js').Match[]} groups @param {import('./score.js').Swap} [swap] if a move leads to them
   * @returns {boolean} whether there was a step
   */
  step(groups, swap) {
    const { scorer } = this;
    this.frame = frameSwapped(this.frame, swap);
    let changes = this.#fire('win', () => winners(groups));
    while (groups.length === 0 && changes.length === 0) {
      const effect = scorer.nextSettleEffect();
      if (!effect) return false;
      // It has one area, the whole board. Cell 0 always holds a gem, and every gem is its source.
      changes = fire(scorer.level, this.frame, [effect], [{ cell: 0, group: [] }], this.#choose);
    }
    scorer.addStep(groups, swap, this.frame.gems);
    if (scorer.level.cascade) scorer.addEffects(changes, this.#tumble({ groups, changes }));
    return true;
  }
}
