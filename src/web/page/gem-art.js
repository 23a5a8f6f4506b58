// Cuts sixteen gems from their outlines. Each is a symbol 100 units wide that takes the current colour.

import { svg } from './dom.js';

/** @typedef {number[][]} Outline */

/** @param {number} corners @param {(angle: number, i: number) => number[]} point */
const around = (corners, point) => Array.from({ length: corners }, (_, i) => point((2 * Math.PI * i) / corners, i));

/** Corners at these distances from the centre in turn, clockwise from the top. @param {number} corners @param {number[]} radii */
const radial = (corners, ...radii) =>
  around(corners, (angle, i) => [Math.sin(angle), -Math.cos(angle)].map((unit) => unit * radii[i % radii.length]));

/** An outline from its right half, top to bottom. @param {Outline} half */
const mirrored = (...half) => [...half, ...half.filter(([x]) => x > 0).map(([x, y]) => [-x, y]).reverse()];

const OUTLINES = {
  round: radial(14, 41),
  square: mirrored([27, -37], [37, -27], [37, 27], [27, 37]),
  triangle: mirrored([5, -41], [44, 29], [39, 37]),
  hexagon: mirrored([22, -38], [44, 0], [22, 38]),
  drop: mirrored([0, -46], [22, -18], [33, 4], [32, 24], [19, 39], [0, 44]),
  rhombus: mirrored([0, -46], [37, 0], [0, 46]),
  heart: mirrored([0, -22], [12, -36], [29, -37], [42, -24], [42, -3], [25, 21], [0, 42]),
  brilliant: mirrored([25, -33], [45, -10], [0, 42]),
  eye: mirrored([0, -28], [20, -24], [36, -14], [47, 0], [36, 14], [20, 24], [0, 28]),
  bar: mirrored([14, -44], [25, -33], [25, 33], [14, 44]),
  cross: mirrored([15, -42], [15, -15], [42, -15], [42, 15], [15, 15], [15, 42]),
  shield: mirrored([0, -42], [36, -33], [36, 6], [22, 29], [0, 45]),
  crown: mirrored([0, -41], [19, -10], [43, -31], [33, 35]),
  sparkle: radial(8, 48, 22),
  hourglass: mirrored([37, -39], [16, 0], [37, 39]),
  // Gems take the first free cut, and this one is the most like a scatter.
  star: radial(10, 47, 25).map(([x, y]) => [x, y + 4]),
};

/** @typedef {keyof typeof OUTLINES} Cut */
export const CUTS = /** @type {Cut[]} */ (Object.keys(OUTLINES));

/** @param {Outline} outline */
const points = (outline) => outline.map(([x, y]) => `${x.toFixed(1)},${y.toFixed(1)}`).join(' ');

/** @param {Cut} cut */
function cutGem(cut) {
  const outline = OUTLINES[cut];
  const table = outline.map(([x, y]) => [x * 0.56, y * 0.56]);
  const facets = outline.map(([x, y], i) => {
    const j = (i + 1) % outline.length;
    const [dx, dy] = [outline[j][0] - x, outline[j][1] - y];
    // How squarely the facet faces a light at the upper left.
    const light = (0.8 * dx - 0.6 * dy) / Math.hypot(dx, dy);
    const shading = { fill: light > 0 ? '#fff' : '#10001c', opacity: (0.06 + Math.abs(light) * 0.44).toFixed(2) };
    return svg('polygon', { points: points([outline[i], outline[j], table[j], table[i]]), ...shading });
  });
  const [glintX, glintY] = table.reduce((best, corner) => (corner[0] + corner[1] < best[0] + best[1] ? corner : best));
  return svg('g', { id: `gem-${cut}`, 'stroke-linejoin': 'round' },
    svg('polygon', { points: points(outline), fill: '#000', opacity: 0.35, transform: 'translate(1.5 4)' }),
    svg('polygon', { points: points(outline), fill: 'currentColor' }),
    ...facets,
    svg('polygon', { points: points(table), fill: 'url(#sheen)', stroke: '#fff', 'stroke-opacity': 0.35 }),
    svg('polygon', { points: points(outline), fill: 'none', stroke: '#fff', 'stroke-opacity': 0.4, 'stroke-width': 1.5 }),
    svg('polygon', { points: points(radial(8, 9, 2.2)), fill: '#fff', transform: `translate(${glintX} ${glintY})` }));
}

/** The symbols, for a `<defs>`. Gems with a role are drawn in art.svg. */
export const gemSymbols = () => CUTS.map(cutGem);
