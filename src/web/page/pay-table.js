// The pays, odds and rules of one level, and the bonus's prizes.

import { byId, field, fill, html } from './dom.js';
import { withCommas, onLanguage, say, times } from './language.js';
import { gemIcon, gemName, gemStyles } from './gem-styles.js';

/** @typedef {import('../replay/rules.js').Rules} Rules */
/** @typedef {import('../replay/rules.js').Level} Level */

const SHAPES = /** @type {const} */ (['L', 'T', 'cross', 'other']);

/** @param {number} share */
const percent = (share) => `${(100 * share).toLocaleString('en', { maximumSignificantDigits: 3 })}%`;

/** A range, where columns or refills differ. @param {Level} level @param {number} index */
function chanceOf(level, index) {
  const shares = [...level.openingTables, ...level.refillTables].map(({ weights, total }) => weights[index] / total);
  return [...new Set([Math.min(...shares), Math.max(...shares)].map(percent))].join('–');
}

/** @param {Level} level */
function gemTable(level) {
  const styles = gemStyles(level);
  const length = Math.max(1, ...level.gems.map(({ pays }) => pays.length));
  const sizes = Array.from({ length }, (_, i) => `${level.minGroup + i}${i === length - 1 ? '+' : ''}`);
  const rows = level.gems.map(({ role, pays }, index) => html('tr', {},
    html('th', { scope: 'row' }, gemIcon(styles[index]), html('small', {}, String(index + 1)), html('bdi', {}, gemName(level, index + 1))),
    html('td', { class: 'none' }, chanceOf(level, index)),
    ...(role
      ? [html('td', { colspan: length, class: 'role' }, say(role === 'drill' && level.bricks ? 'role_drillWithBricks' : `role_${role}`))]
      : sizes.map((_, i) => html('td', {}, withCommas(pays[Math.min(i, pays.length - 1)] / 100))))));
  const heads = [say('gem'), say('chance'), ...sizes].map((head) => html('th', { scope: 'col' }, head));
  return html('table', {}, html('thead', {}, html('tr', {}, ...heads)), html('tbody', {}, ...rows));
}

/** @param {Rules} rules @param {Level} level */
function notes(rules, level) {
  const matching = level.diagonals ? 'matchDiagonals' : level.lines ? 'matchLines' : 'matchGroups';
  const multiplied = level.multipliers.some((factor) => factor > 1);
  const shapes = SHAPES.filter((shape) => level.shapeFactors[shape]).map((shape) => `${say(`shape_${shape}`)}\u00a0×${level.shapeFactors[shape]}`);
  return [
    say(matching, { columns: level.columns, rows: level.rows, size: level.minGroup }),
    level.moves > 0 && say('movesNote', { moves: level.moves }),
    level.moves > 0 && say('redrawNote'),
    shapes.length > 0 && say('shapeFactorsNote', { factors: shapes.join(', ') }),
    multiplied && say('multipliersNote', { factors: level.multipliers.map((factor) => `×${factor}`).join(', ') }),
    multiplied && level.moves > 0 && say('multipliersPerMove'),
    level.bricks > 0 && say('bricksNote', { count: level.bricks }),
    say('capsNote', { pay: times(rules.maxPay), steps: rules.maxSteps }),
  ].filter(Boolean).join(' ');
}

/** @param {NonNullable<Rules['bonus']>} bonus */
function prizeList({ pays, table }) {
  return html('p', { class: 'prizes' }, say('prizesNote'), ...pays.map((pay, i) =>
    html('span', { class: 'chip' }, html('b', {}, times(pay)), percent(table.weights[i] / table.total))));
}

export class PayTable {
  /** @type {Rules | null} */
  #rules = null;
  #levelOnStage = 0;

  constructor() {
    byId('pay-level').addEventListener('change', () => this.#draw(Number(field('pay-level').value)));
    onLanguage(() => this.#draw(Number(field('pay-level').value)));
  }

  /**
   * Turns to a level when the stage does, and otherwise leaves the reader's choice alone.
   * @param {Rules | null} rules @param {number} [level]
   */
  follow(rules, level = 1) {
    if (rules === this.#rules && level === this.#levelOnStage) return;
    [this.#rules, this.#levelOnStage] = [rules, level];
    this.#draw(level);
  }

  /** @param {number} levelNumber */
  #draw(levelNumber) {
    const rules = this.#rules;
    byId('pays').hidden = !rules;
    if (!rules) return;
    const select = field('pay-level');
    fill(select, ...rules.levels.map(({ number }) => html('option', { value: number }, say('levelN', { level: number }))));
    select.value = String(levelNumber);
    select.hidden = rules.levels.length === 1;
    const level = rules.levels[levelNumber - 1];
    fill(byId('pay-table'), gemTable(level));
    fill(byId('pay-notes'), html('p', {}, notes(rules, level)),
      rules.levels.some(({ moves }) => moves > 0) && html('p', { id: 'skill-note' }, say('skillNote')), rules.bonus && prizeList(rules.bonus));
  }
}
