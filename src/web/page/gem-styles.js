// Gives each gem of a level a look that no other gem there has: a cut and a colour, and for a variant a frame.

import { svg } from './dom.js';
import { CUTS } from './gem-art.js';
import { language } from './language.js';

/** @typedef {import('../replay/rules.js').Level} Level */
/**
 * @typedef {object} GemStyle
 * @property {string} symbol
 * @property {string} colour
 * @property {number} [pips] dots that tell apart the gems beyond the sixteenth, whose cuts repeat
 * @property {{ stroke: string, 'stroke-dasharray': string }} [frame] a variant's
 * @property {number} [factor]
 */

const COLOURS = {
  red: '#ee2445', blue: '#2f74ff', green: '#14b85f', yellow: '#ffcf24', purple: '#a64df0', white: '#dfe6ee',
  orange: '#ff8a1c', cyan: '#35d6ee', pink: '#ff86c2', lime: '#a4dc2c', ink: '#46566b', teal: '#0f9c9c',
  brown: '#a9673a', lilac: '#b9aaff', wine: '#a8175f', olive: '#8a9440',
};

const FRAME_COLOURS = ['#ffd04a', '#d7dee8', ...Object.values(COLOURS).filter((colour) => colour !== COLOURS.yellow && colour !== COLOURS.white)];
const FRAME_DASHES = ['none', '22 12', '1 14', '44 14 1 14'];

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
  ['jade', '玉', 'shield', 'teal'], ['onyx', '缟玛瑙', 'brilliant', 'ink'], ['bomb', '炸弹'], ['mystery', '神秘宝石'],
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

/** @param {{ gems: Pick<Level['gems'][number], 'name' | 'role' | 'base' | 'factor'>[] }} level @returns {GemStyle[]} gem n is at n − 1 */
export function gemStyles({ gems }) {
  const bases = gems.filter(({ base }, i) => base === i + 1);
  const known = bases.slice(0, CUTS.length).map(({ name }) => knownGem(name));
  const cuts = assignDistinct(known.map((entry) => entry?.[2]), CUTS);
  const colours = assignDistinct(known.map((entry) => entry?.[3] && COLOURS[entry[3]]), Object.values(COLOURS));
  return gems.map((gem) => {
    const { base, name, factor } = gem;
    const [{ role }, rank] = [gems[base - 1], bases.indexOf(gems[base - 1])];
    const pips = Math.floor(rank / CUTS.length);
    const style = { symbol: `#gem-${role ?? cuts[rank % CUTS.length]}`, colour: colours[(rank + 5 * pips) % CUTS.length], pips: role ? 0 : pips, factor };
    if (gem === gems[base - 1]) return style;
    if (name === 'bomb') return { ...style, symbol: '#gem-bomb' };

    // A variant that is named after a metal has its frame.
    const variants = gems.filter((other) => other.base === base && other !== gems[base - 1]);
    const metals = variants.map((other) => ['gold', 'silver'].findIndex((metal) => other.name.startsWith(metal)));
    const look = assignDistinct(metals.map((metal) => (metal < 0 ? undefined : metal)), [...Array(FRAME_COLOURS.length * FRAME_DASHES.length).keys()])[variants.indexOf(gem)];
    return { ...style, frame: { stroke: FRAME_COLOURS[look % FRAME_COLOURS.length], 'stroke-dasharray': FRAME_DASHES[Math.floor(look / FRAME_COLOURS.length)] } };
  });
}

/** @param {Level} level @param {number} gem */
export function gemName({ gems }, gem) {
  const { name, base } = gems[gem - 1];
  const [english, chinese] = knownGem(name) ?? knownGem(gems[base - 1].name) ?? [];
  if (language() !== 'zh' || !english || !chinese || !name.includes(english)) return name;
  return name.replace(english, chinese).replace(/^gold /, '金框').replace(/^silver /, '银框');
}

/** A factor as a gem wears it. @param {string} name @param {number} factor @param {number} y */
export const factorTag = (name, factor, y) =>
  svg('text', { class: `tag ${name}`, y, 'font-size': factor < 100 ? 38 : factor < 1000 ? 30 : 23, 'stroke-width': 8 }, `×${factor}`);

/** @param {GemStyle} style @param {number} [height] in cells of 100 units */
export function gemPicture({ symbol, colour, pips = 0, frame, factor = 1 }, height = 1) {
  const slab = { x: -45, y: 5 - 50 * height, width: 90, height: 100 * height - 10, rx: 14 };
  return svg('g', { class: 'picture' },
    height > 1 && svg('rect', { class: 'slab', ...slab, fill: colour, stroke: colour }),
    frame && svg('rect', { class: 'frame', ...slab, ...frame, fill: frame.stroke }),
    svg('use', { href: symbol, color: colour, transform: frame ? 'scale(.82)' : '' }),
    ...Array.from({ length: pips }, (_, i) => svg('circle', { class: 'pip', cx: 18 * i - 9 * (pips - 1), r: 7 })),
    factor > 1 && factorTag('own-factor', factor, 42));
}

/** A picture to set in text. @param {GemStyle} style */
export const gemIcon = (style) => svg('svg', { class: 'icon', viewBox: '-50 -50 100 100', 'aria-hidden': 'true' }, gemPicture(style));
