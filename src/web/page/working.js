// "Show the working": one gem's way from the seeds to the key, the word, the ticket and the cell.

import { toHex } from '../replay/bytes.js';
import { gemAt, isOnSideReel, multiplierGemIds } from '../replay/frames.js';
import { spinsOf } from '../replay/score.js';
import { isOpening, ticketOf, wordsPerTicket } from '../verify/dealing.js';
import { resolveRound } from '../verify/resolve.js';
import { commitMessage, commitmentOf, keyMessage } from '../verify/seeds.js';
import { traceChoices, traceFactor, traceGem } from '../verify/trace.js';
import { byId, code, field, fill, html } from './dom.js';
import { readField, wholeNumber } from './fields.js';
import { onLanguage, say } from './language.js';
import { gemIcon, gemName, gemStyles } from './gem-styles.js';

/** @typedef {import('../replay/rules.js').Level} Level */
/**
 * @typedef {object} Subject
 * @property {import('../replay/rules.js').Rules} rules
 * @property {import('../replay/score.js').Round} round
 * @property {number} spin the one in view
 * @property {import('../verify/seeds.js').Seeds | null} seeds
 * @property {{ commitment?: string, blind?: boolean } | null} anchor the session's, as far as it is known
 */

const MAX_CHOICES_SHOWN = 100;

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

/** @param {number} total @param {number} word */
const ticketArithmetic = (total, word) => [code(`2³² div ${total} = ${wordsPerTicket(total)}`), code(`${word} div ${wordsPerTicket(total)} = ${ticketOf(total, word)}`)];

/** @param {Subject} subject */
const spinInView = ({ rules, round, spin }) => spinsOf(rules.levels[round.level - 1], round)[spin];

/**
 * The steps from the words to the gem.
 * @param {Subject} subject @param {ReturnType<typeof traceGem>} trace @param {number} cell @param {import('./dom.js').Child} comparedWithLog
 * @returns {HTMLElement[]}
 */
function drawingSteps(subject, trace, cell, comparedWithLog) {
  const { level, spin: { heights } } = spinInView(subject);
  const { spin, round: { nonce } } = subject;
  const place = { gem: trace.gem, name: gemName(level, trace.gem), row: Math.floor(cell / level.columns), column: cell % level.columns };
  const fromBlock = spin > 0 && say('workSpinBlock', { spin });
  switch (trace.kind) {
    case 'weights': {
      const { table, attempts } = trace;
      const { index, word, ticket } = attempts[attempts.length - 1];
      return [
        step('workWord', fromBlock, say('workWordIs', { nonce, index, cell, discarded: index - cell }),
          ...attempts.slice(0, -1).map((attempt) => discardNote(level, attempt)), code(String(word))),
        step('workTicket', say('workWeights', { total: table.total }), ...ticketArithmetic(table.total, word)),
        step('workCell', ticketRanges(level, table.weights, trace.gem), say(isOpening(level, cell, heights) ? 'workOnBoard' : 'workOnStandby', { ticket, ...place }), comparedWithLog),
      ];
    }
    case 'reels': {
      const { set, table, setWord, stopWord, stop, entry, length, isRefill } = trace;
      return [
        step('workReelSet', fromBlock, say('workReelSetIs', { nonce, index: setWord.index, set: set + 1 }), ...ticketArithmetic(table.total, setWord.word)),
        step(isRefill ? 'workRefillStop' : 'workStop', say('workStopIs', { index: stopWord.index, column: place.column, length }), ...ticketArithmetic(length, stopWord.word)),
        step('workCell', code(`(${stop} − ${place.row}) mod ${length} = ${entry}`), say('workOnStrip', { entry, ...place }), comparedWithLog),
      ];
    }
  }
}

/** The draw of a multiplier gem's factor, if the cell holds one that landed. @param {Subject} subject @param {import('../verify/seeds.js').Seeds} seeds @param {number} id */
function factorStep(subject, seeds, id) {
  const { level, spin } = spinInView(subject);
  const values = level.gems.find((gem) => gem.values)?.values;
  const earlier = multiplierGemIds(level, spin).indexOf(id);
  if (!values || earlier < 0) return null;
  const { rules, round } = subject;
  const { factor, index, word } = traceFactor(values, seeds.spinWords(rules.levels[round.level - 1], round.nonce, subject.spin, 'factors'), earlier);
  return step('workFactor', say('workFactorIs', { spin: subject.spin, index, factor }), ...ticketArithmetic(values.table.total, word));
}

/** The draws of the spin's heights, side reels and effects, as the seeds give them. @param {Subject} subject @param {import('../verify/seeds.js').Seeds} seeds */
function choicesStep(subject, seeds) {
  const { rules, spin, round: { level: number, nonce } } = subject;
  const level = rules.levels[number - 1];
  const choices = spinInView(subject).level.replaysOnBoard && resolveRound(rules, level, nonce, seeds.dealers(level, nonce)).choices[spin];
  if (!choices || choices.length === 0) return null;
  const lines = traceChoices(choices.slice(0, MAX_CHOICES_SHOWN), (purpose) => seeds.spinWords(level, nonce, spin, purpose)).flatMap(({ topic, of, index, word, option, options, total }) =>
    [say('workChoiceIs', { topic: say(`topic_${topic}`, { of }), index, option: option + 1, options }), ticketArithmetic(total, word)[1]]);
  return step('workChoices', say('workChoicesAre', { spin }), ...lines, choices.length > MAX_CHOICES_SHOWN && '…');
}

/** @param {Subject} subject @param {import('../verify/seeds.js').Seeds} seeds @param {number} cell */
function steps(subject, seeds, cell) {
  const { rules, round, anchor } = subject;
  const { commitment, blind } = anchor ?? {};
  const { level, spin } = spinInView(subject);
  const trace = traceGem(level, seeds.spinWords(rules.levels[round.level - 1], round.nonce, subject.spin), cell, spin.heights);
  const computed = commitmentOf(rules.hash, seeds.serverSeed, blind);
  const logged = gemAt(spin.matrix, cell);
  return [
    step('workSeeds', code(`SHA-256("${commitMessage(rules.hash, seeds.serverSeed, blind)}")`), code(`= ${computed}`),
      commitment && comparison(computed === commitment, say(computed === commitment ? 'workCommitted' : 'workNotCommitted'))),
    step('workKey', blind && say('workLink', { link: round.nonce + 1 }),
      code(`HMAC-SHA256("${seeds.serverSeed}", "${keyMessage(round.level, seeds.clientSeed)}")`), code(`= ${toHex(seeds.key(round.level))}`)),
    ...drawingSteps(subject, trace, cell, commitment && comparison(trace.gem === logged, say(trace.gem === logged ? 'workSameGem' : 'workOtherGem', { gem: logged }))),
    factorStep(subject, seeds, cell),
    choicesStep(subject, seeds),
  ];
}

export class Working {
  /** @type {Subject | null} */
  #subject = null;
  /** @type {number | null} the chosen gem, if it is on a side reel and so in no cell of the matrix */
  #sideGem = null;
  #panel = /** @type {HTMLDetailsElement} */ (byId('working'));

  /** @param {(id: number) => void} onChoose gets the id of the gem followed, or −1 */
  constructor(onChoose) {
    this.onChoose = onChoose;
    this.#panel.addEventListener('input', () => (this.#sideGem = null));
    for (const event of ['toggle', 'input']) this.#panel.addEventListener(event, () => this.#draw());
    onLanguage(() => this.#draw());
  }

  /** @param {Subject | null} subject */
  follow(subject) {
    const [before, now] = [this.#subject, subject].map((shown) => shown && spinInView(shown).spin);
    this.#subject = subject;
    this.#panel.hidden = !subject;
    if (now && now !== before) {
      this.#sideGem = null;
      // The cell chosen in one round may lie outside the next one's matrix.
      if (!(Number(field('work-row').value) < now.matrix.length)) field('work-row').value = '0';
      if (!(Number(field('work-column').value) < now.matrix[0].length)) field('work-column').value = '0';
    }
    this.#draw();
  }

  /** @param {number} id a gem's. One on a side reel is among the spin's choices, which are always shown */
  choose(id) {
    if (!this.#subject) return;
    const columns = spinInView(this.#subject).level.columns;
    if (!isOnSideReel(id)) [field('work-row').value, field('work-column').value] = [String(Math.floor(id / columns)), String(id % columns)];
    this.#sideGem = isOnSideReel(id) ? id : null;
    this.#panel.open = true;
    this.#draw();
  }

  #draw() {
    const subject = this.#subject;
    fill(byId('work-steps'));
    this.onChoose(-1);
    if (!subject || !this.#panel.open) return;
    const { matrix } = spinInView(subject).spin;
    const [row, column] = Object.entries({ 'work-row': matrix.length, 'work-column': matrix[0].length }).map(([id, count]) => {
      field(id).max = String(count - 1);
      return readField(id, wholeNumber(0, count - 1), true);
    });
    if (typeof row !== 'number' || typeof column !== 'number') return;
    const cell = row * matrix[0].length + column;
    this.onChoose(this.#sideGem ?? cell);
    fill(byId('work-steps'), ...(subject.seeds ? steps(subject, subject.seeds, cell) : [step('workSeeds', say('workNeedsSeed'))]));
  }
}
