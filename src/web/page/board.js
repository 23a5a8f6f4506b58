// Draws a board and its standby queues. Each gem keeps one node, and glides to wherever a frame puts it.

import { gemAt, multiplierGemIds } from '../replay/frames.js';
import { paylinesOf } from './captions.js';
import { fill, svg } from './dom.js';
import { say, times } from './language.js';
import { gemName, gemPicture, gemStyles } from './gem-styles.js';

/** @typedef {import('./scenes.js').Scene} Scene */
/** @typedef {{ x: number, y: number, scale: number }} Position */

const CELL = 100;
const STANDBY_SCALE = 0.56;
const STANDBY_PITCH = 56;
const TRAY_GAP = 34;
const RIM = 14;

/** @param {Position} position */
const transformOf = ({ x, y, scale }) => `translate(${x}px, ${y}px) scale(${scale})`;

/** @param {string} name @param {number} x @param {number} y @param {number} width @param {number} height @param {number} rx */
const box = (name, x, y, width, height, rx) => svg('rect', { class: name, x, y, width, height, rx });

export class Board {
  /** @type {Map<number, { node: SVGGElement, position: Position }>} */
  #gems = new Map();
  #lights = svg('g');
  #cellValues = svg('g', { class: 'labels' });
  #pieces = svg('g');
  #labels = svg('g', { class: 'labels' });
  #leaving = svg('g');
  #chosen = -1;

  /**
   * @param {import('../replay/rules.js').Level} level
   * @param {import('../replay/score.js').Spin} spin
   * @param {(id: number) => void} onChoose
   * @param {boolean} [unfinished] if so, the standby gems are not known
   */
  constructor(level, spin, onChoose, unfinished = false) {
    this.unfinished = unfinished;
    this.level = level;
    this.spin = spin;
    this.matrix = spin.matrix;
    this.factors = new Map(multiplierGemIds(level, spin).map((id, i) => [id, spin.multiplier_gems?.[i].factor]));
    this.onChoose = onChoose;
    this.styles = gemStyles(level);
    // The board needs the height: hidden queues get no room, and on a phone most of each queue is only counted.
    const rowsInView = matchMedia('(max-width: 600px)').matches ? 1 : Math.min(level.rows, level.rows > 8 ? 4 : 3);
    this.standbyRows = unfinished ? 0 : rowsInView;
    this.trayTop = this.standbyRows > 0 ? -TRAY_GAP - this.standbyRows * STANDBY_PITCH : 0;
    /** Text keeps about the same size on screen, however many cells there are. */
    this.textSize = 12 + 3.4 * Math.max(level.columns, level.rows);

    const [width, height] = [level.columns * CELL, level.rows * CELL];
    const top = this.trayTop - (this.standbyRows > 0 ? this.textSize : 4) - RIM;
    const tiles = Array.from({ length: level.columns * level.rows }, (_, cell) => this.tile('tile', cell));
    const queueTracks = Array.from({ length: level.columns }, (_, column) =>
      box('queue-track', column * CELL + 16, this.trayTop - 6, CELL - 32, -this.trayTop, 16));
    const viewBox = [-RIM - 4, top, width + 2 * RIM + 8, height + RIM + 4 - top].join(' ');
    this.element = svg('svg', { class: unfinished ? 'board unfinished' : 'board', viewBox, role: 'img' },
      ...queueTracks, box('rim', -RIM, -RIM, width + 2 * RIM, height + 2 * RIM, 22), ...tiles,
      this.#lights, this.#pieces, this.#leaving, this.#cellValues, this.#labels);
  }

  /** @param {number} cell @returns {Position} */
  #cellPosition(cell) {
    const { columns, rows } = this.level;
    return { x: ((cell % columns) + 0.5) * CELL, y: (rows - Math.floor(cell / columns) - 0.5) * CELL, scale: 1 };
  }

  /** @param {number} column @param {number} place from the queue's front @returns {Position} */
  #standbyPosition(column, place) {
    return { x: (column + 0.5) * CELL, y: -TRAY_GAP + 6 - (place + 0.5) * STANDBY_PITCH, scale: STANDBY_SCALE };
  }

  /** @param {string} name @param {number} cell @param {number} [gap] between one tile and the next */
  tile(name, cell, gap = 4) {
    const [{ x, y }, side] = [this.#cellPosition(cell), CELL - gap];
    return box(name, x - side / 2, y - side / 2, side, side, 12);
  }

  /** @param {number} id */
  #newGem(id) {
    const factor = this.factors.get(id);
    const node = svg('g', { class: 'gem', 'data-id': id },
      box('ring', -48, -48, 96, 96, 14), gemPicture(this.styles[gemAt(this.matrix, id) - 1]),
      factor !== undefined && svg('text', { class: 'tag factor', y: 13, 'font-size': factor < 100 ? 38 : factor < 1000 ? 30 : 23, 'stroke-width': 8 }, `×${factor}`));
    node.classList.toggle('chosen', id === this.#chosen);
    node.addEventListener('click', () => this.onChoose(id));
    this.#pieces.append(node);
    return node;
  }

  /** Rings the gem with this id, or none for −1. @param {number} chosen */
  choose(chosen) {
    this.#chosen = chosen;
    for (const [id, { node }] of this.#gems) node.classList.toggle('chosen', id === chosen);
  }

  /**
   * @param {Scene} scene
   * @param {number} duration in milliseconds; 0 draws at once
   * @param {DOMPoint | null} drillTarget where on screen cleared drills fly to
   */
  draw(scene, duration, drillTarget) {
    const { columns } = this.level;
    const { board } = scene.frame;
    const nextRow = this.unfinished ? [] : scene.frame.nextRow;
    const positions = new Map(board.map((id, cell) => [id, this.#cellPosition(cell)]));
    nextRow.forEach((front, column) => {
      for (let place = 0; place < this.standbyRows && front + place < this.matrix.length; place++) {
        positions.set((front + place) * columns + column, this.#standbyPosition(column, place));
      }
    });

    fill(this.#leaving);
    for (const [id, { node, position }] of this.#gems) {
      for (const animation of node.getAnimations()) animation.cancel();
      if (positions.has(id)) continue;
      this.#gems.delete(id);
      node.remove();
      if (duration > 0) this.#animateRemoval(id, position, duration, drillTarget);
    }
    const lit = new Set(scene.groups.flatMap(({ cells }) => cells));
    const litIds = new Set([...lit].map((cell) => board[cell]));
    for (const [id, position] of positions) {
      const known = this.#gems.get(id);
      const node = known?.node ?? this.#newGem(id);
      this.#gems.set(id, { node, position });
      node.style.transform = transformOf(position);
      node.classList.toggle('standby', position.scale < 1);
      node.classList.toggle('lit', litIds.has(id));
      if (duration > 0 && scene.kind === 'swap') this.#glide(node, known?.position ?? position, position, duration);
      else if (duration > 0) this.#move(node, known?.position, position, duration, scene.kind === 'deal');
    }
    this.element.classList.toggle('matching', lit.size > 0);
    const charged = scene.cellValues.flatMap((value, cell) => (value > 0 ? [{ value, cell }] : []));
    fill(this.#lights, ...charged.map(({ cell }) => this.tile('charged', cell)), ...[...lit].map((cell) => this.tile('light', cell)));
    fill(this.#cellValues, ...charged.map(({ value, cell }) => this.#cellValue(value, cell)));
    fill(this.#labels, ...this.#queueCounts(nextRow), ...this.#paylines(scene), ...this.#tags(scene.groups));
    this.element.setAttribute('aria-label', this.#describe(scene));
  }

  /** @param {SVGGElement} node @param {Position | undefined} from @param {Position} to @param {number} duration @param {boolean} dealing */
  #move(node, from, to, duration, dealing) {
    if (from && transformOf(from) === transformOf(to)) return;
    const start = from ? { transform: transformOf(from) } : { transform: transformOf({ ...to, y: this.trayTop, scale: STANDBY_SCALE }), opacity: 0 };
    const rest = transformOf(to);
    // A deal fills from the bottom up, and a fall waits for the cleared gems to burst.
    const wait = dealing ? 0.35 * (1 - Math.max(to.y, 0) / (this.level.rows * CELL)) : 0.3;
    node.animate([
      { ...start, easing: 'cubic-bezier(.4, 0, .9, .6)' },
      { transform: rest, offset: 0.72, easing: 'ease-out' },
      { transform: transformOf({ ...to, y: to.y - 8 * to.scale }), offset: 0.86, easing: 'ease-in' },
      { transform: rest },
    ], { duration: duration * 0.65, delay: duration * wait, fill: 'backwards' });
  }

  /** Each gem keeps to its own side, so that two pass rather than overlap. @param {SVGGElement} node @param {Position} from @param {Position} to @param {number} duration */
  #glide(node, from, to, duration) {
    if (transformOf(from) === transformOf(to)) return;
    const [dx, dy] = [to.x - from.x, to.y - from.y];
    const passing = { x: from.x + dx / 2 - dy / 4, y: from.y + dy / 2 + dx / 4, scale: 0.85 };
    node.animate([from, passing, to].map((position) => ({ transform: transformOf(position) })), { duration, easing: 'ease-in-out' });
  }

  /** @param {number} id @param {Position} position @param {number} duration @param {DOMPoint | null} drillTarget */
  #animateRemoval(id, position, duration, drillTarget) {
    const gem = gemAt(this.matrix, id);
    const style = this.styles[gem - 1];
    const copy = svg('g', { opacity: 0 }, gemPicture(style));
    this.#leaving.append(copy);
    const start = { transform: transformOf(position), opacity: 1 };
    if (drillTarget && this.level.gems[gem - 1].role === 'drill') {
      const { x, y } = drillTarget.matrixTransform(this.element.getScreenCTM()?.inverse());
      const aim = Math.atan2(position.x - x, y - position.y);
      const end = { transform: `${transformOf({ x, y, scale: 0.7 })} rotate(${aim}rad)`, opacity: 1 };
      copy.animate([start, end], { duration: duration * 0.6, easing: 'ease-in' });
      return;
    }
    copy.append(svg('use', { href: '#burst', color: style.colour }));
    copy.animate([start, { transform: transformOf({ ...position, scale: 1.6 }), opacity: 0 }], { duration: duration * 0.45, easing: 'ease-out' });
  }

  /** How many more gems wait above those shown. @param {number[]} nextRow */
  #queueCounts(nextRow) {
    return nextRow.map((front, column) => {
      const hidden = this.matrix.length - front - this.standbyRows;
      const label = { x: (column + 0.5) * CELL, y: this.trayTop - 14, 'font-size': Math.min(this.textSize * 0.75, 44) };
      return hidden > 0 && svg('text', { class: 'count', ...label }, `+${hidden}`);
    });
  }

  /** @param {number} value @param {number} cell */
  #cellValue(value, cell) {
    const { x, y } = this.#cellPosition(cell);
    return svg('text', { class: 'tag cell-value', 'data-at': cell, x: x + 46, y: y + 44, 'font-size': value < 1000 ? 34 : 26, 'stroke-width': 9 }, `×${value}`);
  }

  /** Each winning line, from edge to edge. @param {Scene} scene */
  #paylines(scene) {
    return paylinesOf(this.level, this.spin, scene).map((line) => {
      if (line === undefined) return null;
      const centres = this.level.paylines[line].map((cell) => this.#cellPosition(cell));
      const points = [{ ...centres[0], x: 0 }, ...centres, { ...centres[centres.length - 1], x: centres.length * CELL }];
      return svg('polyline', { class: `payline hue-${line % 5}`, 'data-line': line + 1, points: points.map(({ x, y }) => `${x},${y}`).join(' ') });
    });
  }

  /** The cell nearest a group's middle. @param {number[]} cells */
  #middle(cells) {
    const positions = cells.map((cell) => this.#cellPosition(cell));
    const spreads = positions.map((from) => positions.reduce((total, { x, y }) => total + (x - from.x) ** 2 + (y - from.y) ** 2, 0));
    return cells[spreads.indexOf(Math.min(...spreads))];
  }

  /** Each group's pay, in its middle. Groups with the same middle share a tag. @param {import('../replay/score.js').Group[]} groups */
  #tags(groups) {
    /** @type {Map<number, Pick<import('../replay/score.js').Group, 'pay' | 'shape'>>} */
    const byCell = new Map();
    for (const group of groups.filter(({ gem, pay }) => pay > 0 || !this.level.gems[gem - 1].role)) {
      const cell = this.#middle(group.cells);
      const other = byCell.get(cell);
      byCell.set(cell, other ? { pay: other.pay + group.pay } : group);
    }
    const size = this.textSize * 1.3;
    return [...byCell].map(([cell, { pay, shape }]) => {
      const { x, y } = this.#cellPosition(cell);
      return svg('text', { class: 'tag', x, y: y + size * (shape ? 0 : 0.35), 'font-size': size, 'stroke-width': size / 4 },
        times(pay), shape && svg('tspan', { x, dy: '1.15em', 'font-size': size * 0.62 }, say(`shape_${shape}`)));
    });
  }

  /** @param {Scene} scene */
  #describe({ frame: { board }, cellValues }) {
    const { columns, rows } = this.level;
    const names = board.map((id, cell) => {
      const factors = [this.factors.get(id), cellValues[cell]].map((factor) => (factor ? ` ×${factor}` : ''));
      return gemName(this.level, gemAt(this.matrix, id)) + factors.join('');
    });
    const lines = Array.from({ length: rows }, (_, row) => names.slice(row * columns, (row + 1) * columns).join(', '));
    return say('boardDescription', { rows: lines.reverse().join('; ') });
  }
}
