// The words under the board: what happens in a scene, and how a round ended.

import { levelAt } from '../replay/journey.js';
import { sum } from '../replay/form-checks.js';
import { asBaseGems, listedPay, measure, paylineWins } from '../replay/matching.js';
import { html } from './dom.js';
import { gemIcon, gemName, gemStyles } from './gem-styles.js';
import { say, times, withCommas } from './language.js';
import { changeChips } from './mechanics.js';

/** @typedef {import('./scenes.js').Scene} Scene */
/** @typedef {import('../replay/rules.js').Level} Level */
/** @typedef {import('../replay/score.js').Spin} Spin */
/** @typedef {import('./dom.js').Child} Child */

const MAX_GROUPS_NAMED = 4;

/**
 * A log does not say on which payline a group lies, so this asks the board.
 * @param {Level} level @param {Scene} scene
 * @returns {(number | undefined)[]} for each of the scene's groups, an index of `level.paylines`
 */
export function paylinesOf(level, { frame, groups }) {
  const wins = paylineWins(level, asBaseGems(level, frame.gems));
  return groups.map(({ gem, cells }) => {
    const index = wins.findIndex((win) => win.gem === gem && win.cells.length === cells.length && win.cells.every((cell) => cells.includes(cell)));
    return index < 0 ? undefined : wins.splice(index, 1)[0].line;
  });
}

/** @param {Level} level @param {Scene} scene @returns {Child[]} */
function groupChips(level, scene) {
  const { groups, progress, cellValues } = scene;
  const [styles, lines] = [gemStyles(level), paylinesOf(level, scene)];
  const chips = groups.slice(0, MAX_GROUPS_NAMED).map(({ gem, cells, pay }, i) => {
    const { role, least } = level.gems[gem - 1];
    const { size, ways, shape, factor } = measure(level, { gem, cells }, scene.frame.gems);
    const cellSum = scene.kind === 'match' && role !== 'drill' ? cells.reduce((total, cell) => total + (cellValues[cell] ?? 0), 0) : 0;
    const line = lines[i];
    const isGroup = least > 0 && scene.kind === 'match';
    const shapeFactor = (shape && level.shapeFactors[shape]) || 1;
    const factors = [
      ways > 1 && say('waysN', { count: ways }), shape && shapeFactor > 1 && `${say(`shape_${shape}`)} ×${shapeFactor}`, factor > 1 && say('gemsTimes', { factor: withCommas(factor) }),
      cellSum > 0 && say('cellsTimes', { sum: cellSum }), scene.kind === 'match' && role !== 'drill' && scene.multiplier > 1 && say('stepTimes', { factor: scene.multiplier }),
    ].filter(Boolean);
    const details = [
      isGroup && level.match === 'ways' && say('inColumns', { count: size }), shape && shapeFactor === 1 && say(`shape_${shape}`), line !== undefined && say('lineN', { line: line + 1 }),
      factors.length > 0 && `${[times(listedPay(level, gem, size)), ...factors].join(' · ')} =`,
    ];
    const result = role !== 'drill' ? (pay > 0 || least > 0) && times(pay) : say(progress === null ? 'drillsClear' : 'drillsBreak', { count: cells.length });
    return html('span', { class: 'chip' },
      gemIcon(styles[gem - 1]), say('groupSize', { size: cells.length }), html('bdi', {}, gemName(level, gem)),
      details.filter(Boolean).map((detail) => `· ${detail}`).join(' '), result && html('b', {}, result));
  });
  return [...chips, groups.length > chips.length && say('moreGroups', { count: groups.length - chips.length })];
}

/** The multiplier gems' sum, with the part that earlier spins carried. @param {Scene} scene @param {Scene | undefined} previous */
function gemSum({ runningSum }, previous) {
  const carried = previous?.runningSum ?? 0;
  return carried > 0 ? say('sumWithCarried', { sum: withCommas(runningSum), carried: withCommas(carried), added: withCommas(runningSum - carried) }) : withCommas(runningSum);
}

/** @param {import('../replay/rules.js').Rules} rules @param {Scene} scene @param {Scene | undefined} previous @returns {Child} */
export function capNote({ maxPay }, { kind, pay, groups, runningSum }, previous) {
  const due = kind === 'multiply' ? (previous?.spinPay ?? 0) * (runningSum - 1) : sum(groups.map((group) => group.pay));
  const added = pay - (previous?.pay ?? 0);
  return pay === maxPay && due > added && html('b', {}, say('cappedStep', { cap: times(maxPay), added: times(added) }));
}

/** @param {Level} level @param {Spin} spin @param {Scene} scene @param {Scene | undefined} previous @returns {Child[]} */
export function captionOf(level, spin, scene, previous) {
  const { kind, step, moves } = scene;
  const stepLead = html('b', {}, say('stepOf', { step, steps: spin.steps.length }));
  /** @type {Record<Scene['kind'], () => Child[]>} */
  const captions = {
    deal: () => [scene.spin > 0 ? html('b', {}, say('freeSpinOf', { spin: scene.spin, spins: scene.spin + scene.spinsLeft })) : say('sceneDeal')],
    swap: () => [html('b', {}, say('moveOf', { move: moves, moves: level.moves })), say('sceneSwap')],
    match: () => [stepLead, ...groupChips(level, scene)],
    change: () => (previous ? changeChips(level, scene, previous) : []),
    land: () => captions.change(),
    fall: () => [stepLead, say('sceneFall')],
    multiply: () => [say('sceneMultiply', { before: times(previous?.spinPay ?? 0), sum: gemSum(scene, previous), after: times((previous?.spinPay ?? 0) * scene.runningSum) })],
    scatter: () => [html('b', {}, say('sceneScatter')), ...groupChips(level, scene)],
    award: () => [say('sceneAward', { count: spin.spins_won ?? 0 })],
    total: () => [say('sceneTotal')],
    hunt: () => [say('sceneHunt')],
    prize: () => [],
  };
  return captions[kind]();
}

/** @param {import('../replay/rules.js').Rules} rules @param {import('../replay/journey.js').Played} played @param {Scene} scene the last @param {Scene} [previous] @returns {Child[]} */
export function endingOf(rules, played, scene, previous) {
  const { kind, progress } = scene;
  const { pay, win, stake, cost, ended, bonus, steps, level, free_spins: free } = played;
  const next = progress === null ? level : levelAt(rules, progress);
  const nothingHappened = steps.length === 0 && !free && !rules.levels[level - 1].moves;
  const sentences = [
    kind === 'multiply' && say('gemsMultiply', { sum: gemSum(scene, previous) }),
    pay > 0 ? say('roundPays', { pay: times(pay), win: withCommas(win) }) : say(nothingHappened ? 'noGroup' : 'roundPaysNothing'),
    cost !== stake && say('roundCost', { cost: withCommas(cost) }),
    ended !== 'settled' && say(ended),
    next !== level && (next ? say('nextLevel', { level: next }) : say('journeyOver')),
    bonus && say('bonusPays', { win: withCommas(bonus.win), total: withCommas(win + bonus.win) }),
  ];
  return sentences.map((sentence) => sentence && html('span', {}, sentence));
}
