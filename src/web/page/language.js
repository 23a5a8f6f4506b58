// The page's language, and the wording of numbers.

import { GAMES } from '../text/games.js';
import { LABELS } from '../text/labels.js';
import { phrase } from '../text/phrase.js';
import { html } from './dom.js';
import { preference, setPreference } from './preferences.js';

/** @typedef {keyof typeof LABELS} Label */

/** @type {import('../text/phrase.js').Language} */
let current = (preference('language') ?? navigator.language).startsWith('zh') ? 'zh' : 'en';
/** @type {(() => void)[]} */
const listeners = [];

export const language = () => current;

/** @param {Label} label @param {import('../text/phrase.js').Values} [values] */
export const say = (label, values) => phrase(LABELS[label], current, values);

/** @param {() => void} redraw */
export const onLanguage = (redraw) => listeners.push(redraw);

/** Words the elements with `data-text` or `data-label`, and has each panel redraw itself. */
export function applyLanguage() {
  document.documentElement.lang = current === 'zh' ? 'zh-Hans' : 'en';
  for (const element of document.querySelectorAll('[data-text]')) {
    element.textContent = say(/** @type {Label} */ (element.getAttribute('data-text')));
  }
  for (const element of document.querySelectorAll('[data-label]')) {
    const text = say(/** @type {Label} */ (element.getAttribute('data-label')));
    element.setAttribute('aria-label', text);
    if (element instanceof HTMLButtonElement) element.title = text;
  }
  for (const redraw of listeners) redraw();
}

export function switchLanguage() {
  current = current === 'zh' ? 'en' : 'zh';
  setPreference('language', current);
  applyLanguage();
}

/** @param {number | bigint} number */
export const withCommas = (number) => number.toLocaleString('en');

/** A pay as a multiple of the stake. @param {number} pay */
export const times = (pay) => `${withCommas(pay / 100)}×`;

/** Any other game goes by the name in its rules. @param {string} name */
export function gameTitle(name) {
  const game = GAMES.get(name);
  return game ? phrase(game.title, current) : name;
}

/** @param {string} name */
export const gameAbout = (name) => phrase(GAMES.get(name)?.about ?? ['', ''], current);

/** The names that the built-in games give to their bet modes and free spins. */
const CHINESE_LEVEL_NAMES = new Map([['base', '基础'], ['ante', '加注'], ['buy', '购买'], ['free', '免费游戏']]);

/** The name that the rules give a level, if they give one. @param {import('../replay/rules.js').Level} level */
export const givenName = ({ name }) => (current === 'zh' && CHINESE_LEVEL_NAMES.get(name ?? '')) || name;

/** @param {import('../replay/rules.js').Level} level */
const levelName = (level) => givenName(level) ?? say('levelN', { level: level.number });

/** Options for a select, with the price of any level that does not cost one stake. @param {import('../replay/rules.js').Level[]} levels */
export const levelOptions = (levels) =>
  levels.map((level) => html('option', { value: level.number }, level.cost === 100 ? levelName(level) : `${levelName(level)} · ${times(level.cost)}`));

/** @param {number} share */
export const percent = (share) => `${(100 * share).toLocaleString('en', { maximumSignificantDigits: 3 })}%`;
