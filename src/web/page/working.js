// "Show the working": one gem's way from the seeds to the key, the word, the ticket and the cell.

import { toHex } from '../replay/bytes.js';
import { gemAt } from '../replay/frames.js';
import { commitMessage, commitmentOf, keyMessage, wordsPerTicket } from '../verify/seeds.js';
import { byId, code, field, fill, html } from './dom.js';
import { readField, wholeNumber } from './fields.js';
import { onLanguage, say } from './language.js';
import { gemIcon, gemName, gemStyles } from './gem-styles.js';

/** @typedef {import('../replay/rules.js').Level} Level */
/**
 * @typedef {object} Subject
 * @property {import('../replay/rules.js').Rules} rules
 * @property {import('../replay/score.js').Round} round
 * @property {import('../verify/seeds.js').Seeds | null} seeds
 * @property {string | null} commitment the log's, or null for a round that came straight from seeds
 */

/** @param {import('./language.js').Label} title @param {import('./dom.js').Child[]} lines */
const step = (title, ...lines) => html('li', {}, html('h3', {}, say(title)), ...lines.map((line) => line && html('div', {}, line)));

/** @param {boolean} agrees @param {string} text */
const comparison = (agrees, text) => html('b', { class: agrees ? 'agrees' : 'differs' }, text);

/** @param {Level} level @param {number[]} weights @param {number} drawn */
function ticketRanges(level, weights, drawn) {
  const styles = gemStyles(level);
  let end = 0;
  return html('p', { class: 'ranges' }, ...weights.map((weight, i) => {
    const first = end;
    end += weight;
    const attributes = { class: i + 1 === drawn ? 'chip drawn' : 'chip', title: gemName(level, i + 1) };
    return weight > 0 && html('span', attributes, gemIcon(styles[i]), weight === 1 ? String(first) : `${first}–${end - 1}`);
  }));
}

/** @param {Level} level @param {{ index: number, word: number, ticket: number, gem: number | null }} attempt */
function discardNote(level, { gem, ...draw }) {
  if (!gem) return say('workDiscarded', draw);
  return say(level.gems[gem - 1].role ? 'workRedrawnRole' : 'workRedrawnRun', { ...draw, name: gemName(level, gem) });
}

/** @param {Subject} subject @param {import('../verify/seeds.js').Seeds} seeds @param {number} cell */
function steps({ rules, round, commitment }, seeds, cell) {
  const level = rules.levels[round.level - 1];
  const { gem, table, attempts } = seeds.trace(level, round.nonce, cell);
  const { index, word, ticket } = attempts[attempts.length - 1];
  const computed = commitmentOf(rules.hash, seeds.serverSeed);
  const logged = gemAt(round.matrix, cell);
  const [row, column] = [Math.floor(cell / level.columns), cell % level.columns];
  const divisor = wordsPerTicket(table);
  return [
    step('workSeeds', code(`SHA-256("${commitMessage(rules.hash, seeds.serverSeed)}")`), code(`= ${computed}`),
      commitment && comparison(computed === commitment, say(computed === commitment ? 'workCommitted' : 'workNotCommitted'))),
    step('workKey', code(`HMAC-SHA256("${seeds.serverSeed}", "${keyMessage(level.number, seeds.clientSeed)}")`),
      code(`= ${toHex(seeds.key(level.number))}`)),
    step('workWord', say('workWordIs', { nonce: round.nonce, index, cell, discarded: index - cell }),
      ...attempts.slice(0, -1).map((attempt) => discardNote(level, attempt)), code(String(word))),
    step('workTicket', say('workWeights', { total: table.total }), code(`2³² div ${table.total} = ${divisor}`),
      code(`${word} div ${divisor} = ${ticket}`)),
    step('workCell', ticketRanges(level, table.weights, gem),
      say(row < level.rows ? 'workOnBoard' : 'workOnStandby', { ticket, gem, name: gemName(level, gem), row, column }),
      commitment && comparison(gem === logged, say(gem === logged ? 'workSameGem' : 'workOtherGem', { gem: logged }))),
  ];
}

export class Working {
  /** @type {Subject | null} */
  #subject = null;
  #panel = /** @type {HTMLDetailsElement} */ (byId('working'));

  /** @param {(id: number) => void} onChoose gets the id of the gem followed, or −1 */
  constructor(onChoose) {
    this.onChoose = onChoose;
    for (const event of ['toggle', 'input']) this.#panel.addEventListener(event, () => this.#draw());
    onLanguage(() => this.#draw());
  }

  /** @param {Subject | null} subject */
  follow(subject) {
    const [before, now] = [this.#subject?.round, subject?.round];
    this.#subject = subject;
    this.#panel.hidden = !subject;
    if (now && now !== before) {
      // The cell chosen in one round may lie outside the next one's matrix.
      if (!(Number(field('work-row').value) < now.matrix.length)) field('work-row').value = '0';
      if (!(Number(field('work-column').value) < now.matrix[0].length)) field('work-column').value = '0';
    }
    this.#draw();
  }

  /** @param {number} id a cell of the big matrix */
  choose(id) {
    if (!this.#subject) return;
    const columns = this.#subject.round.matrix[0].length;
    field('work-row').value = String(Math.floor(id / columns));
    field('work-column').value = String(id % columns);
    this.#panel.open = true;
    this.#draw();
  }

  #draw() {
    const subject = this.#subject;
    fill(byId('work-steps'));
    this.onChoose(-1);
    if (!subject || !this.#panel.open) return;
    const { matrix } = subject.round;
    const [row, column] = Object.entries({ 'work-row': matrix.length, 'work-column': matrix[0].length }).map(([id, count]) => {
      field(id).max = String(count - 1);
      return readField(id, wholeNumber(0, count - 1), true);
    });
    if (typeof row !== 'number' || typeof column !== 'number') return;
    const cell = row * matrix[0].length + column;
    this.onChoose(cell);
    fill(byId('work-steps'), ...(subject.seeds ? steps(subject, subject.seeds, cell) : [step('workSeeds', say('workNeedsSeed'))]));
  }
}
