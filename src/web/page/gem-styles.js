// Gives each gem of a level a cut and a colour that no other gem there has.

import { svg } from './dom.js';
import { CUTS } from './gem-art.js';
import { language } from './language.js';

/** @typedef {import('../replay/rules.js').Level} Level */
/** @typedef {{ symbol: string, colour: string }} GemStyle */

const COLOURS = {
  red: '#ee2445', blue: '#2f74ff', green: '#14b85f', yellow: '#ffcf24', purple: '#a64df0', white: '#dfe6ee',
  orange: '#ff8a1c', cyan: '#35d6ee', pink: '#ff86c2', lime: '#a4dc2c', ink: '#46566b', teal: '#0f9c9c',
  brown: '#a9673a', lilac: '#b9aaff', wine: '#a8175f', olive: '#8a9440',
};

/**
 * The built-in games' gems, so that a ruby is red.
 * @type {[name: string, chinese: string, cut?: import('./gem-art.js').Cut, colour?: keyof typeof COLOURS][]}
 */
const KNOWN_GEMS = [
  ['white jade', '白玉', 'round', 'white'], ['green jade', '碧玉', 'square', 'green'], ['black jade', '墨玉', 'hexagon', 'ink'],
  ['agate', '玛瑙', 'triangle', 'red'], ['amber', '琥珀', 'drop', 'orange'], ['emerald', '祖母绿', 'bar', 'green'],
  ["cat's eye", '猫眼石', 'eye', 'yellow'], ['amethyst', '紫水晶', 'rhombus', 'purple'], ['jadeite', '翡翠', 'shield', 'cyan'],
  ['pearl', '珍珠', 'round', 'white'], ['ruby', '红宝石', 'heart', 'red'], ['beryl', '绿宝石', 'square', 'green'],
  ['topaz', '黄宝石', 'triangle', 'yellow'], ['sapphire', '蓝宝石', 'hexagon', 'blue'], ['diamond', '钻石', 'brilliant', 'white'],
  ['quartz', '石英', 'rhombus', 'white'], ['citrine', '黄水晶', 'triangle', 'yellow'], ['peridot', '橄榄石', 'square', 'lime'],
  ['garnet', '石榴石', 'drop', 'wine'], ['opal', '欧泊', 'round', 'cyan'], ['heart', '红心', 'heart', 'red'],
  ['spade', '黑桃', 'drop', 'blue'], ['club', '梅花', 'cross', 'green'], ['ring', '戒指', 'round', 'purple'],
  ['crown', '王冠', 'crown', 'yellow'], ['drill', '钻头'], ['wild', '百搭'], ['stone', '石块'], ['star', '星星'], ['orb', '宝珠'],
  ['black', '黑', 'hexagon', 'ink'], ['white', '白', 'round', 'white'], ['red', '红', 'rhombus', 'red'],
];

/** @param {string} name */
const knownGem = (name) => KNOWN_GEMS.find((entry) => entry[0] === name);

/**
 * Gives each gem its preferred cut or colour, unless an earlier gem prefers it too. The other gems get unused ones.
 * @template T
 * @param {(T | undefined)[]} preferences @param {T[]} available
 */
function assignDistinct(preferences, available) {
  const left = available.filter((item) => !preferences.includes(item));
  let used = 0;
  return preferences.map((preferred, i) => (preferred !== undefined && preferences.indexOf(preferred) === i ? preferred : left[used++]));
}

/** @param {{ gems: Pick<Level['gems'][number], 'name' | 'role'>[] }} level @returns {GemStyle[]} gem n is at n − 1 */
export function gemStyles({ gems }) {
  const known = gems.map(({ name }) => knownGem(name));
  const cuts = assignDistinct(known.map((entry) => entry?.[2]), CUTS);
  const colours = assignDistinct(known.map((entry) => entry?.[3] && COLOURS[entry[3]]), Object.values(COLOURS));
  return gems.map(({ role }, i) => ({ symbol: `#gem-${role ?? cuts[i]}`, colour: colours[i] }));
}

/** @param {Level} level @param {number} gem */
export function gemName({ gems }, gem) {
  const { name } = gems[gem - 1];
  return (language() === 'zh' && knownGem(name)?.[1]) || name;
}

/** @param {GemStyle} style */
export const gemPicture = ({ symbol, colour }) => svg('use', { href: symbol, color: colour });

/** A picture to set in text. @param {GemStyle} style */
export const gemIcon = (style) => svg('svg', { class: 'icon', viewBox: '-50 -50 100 100', 'aria-hidden': 'true' }, gemPicture(style));
