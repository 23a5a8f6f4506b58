// Draws a board and its standby queues. Each gem keeps one node, and glides to wherever a frame puts it.

import { gemAt, heightAt, isOnSideReel, multiplierGemIds } from '../replay/frames.js';
import { paylinesOf } from './captions.js';
import { fill, svg } from './dom.js';
import { say, times } from './language.js';
import { factorTag, gemName, gemPicture, gemStyles } from './gem-styles.js';

/** @typedef {import('./scenes.js').Scene} Scene */
/** @typedef {{ x: number, y: number, scale: number }} Position */

/** @typedef {{ gem: number, height: number, position: Position }} Piece */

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
  /** By id. @type {Map<number, Piece & { node: SVGGElement }>} */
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
   * @param {number[][]} lanes the spin's
   * @param {(id: number) => void} onChoose
   * @param {boolean} [unfinished] if so, the standby gems are not known
   */
  constructor(level, spin, lanes, onChoose, unfinished = false) {
    this.unfinished = unfinished;
    this.level = level;
    this.matrix = spin.matrix;
    this.factors = new Map(multiplierGemIds(level, spin).map((id, i) => [id, spin.multiplier_gems?.[i].factor]));
    this.onChoose = onChoose;
    /** With those of side reels. */
    this.rows = level.cellCount / level.columns;
    this.styles = gemStyles(level);
    // The board needs the height: hidden queues get no room, and on a phone most of each queue is only counted.
    const rowsInView = matchMedia('(max-width: 600px)').matches ? 1 : Math.min(level.rows, level.rows > 8 ? 4 : 3);
    this.standbyRows = unfinished ? 0 : rowsInView;
    this.trayTop = this.standbyRows > 0 ? -TRAY_GAP - this.standbyRows * STANDBY_PITCH : 0;
    /** Text keeps about the same size on screen, however many cells there are. */
    this.textSize = 12 + 3.4 * Math.max(level.columns, this.rows);

    const [width, height] = [level.columns * CELL, this.rows * CELL];
    const top = this.trayTop - (this.standbyRows > 0 ? this.textSize : 4) - RIM;
    const tiles = lanes.flatMap((cells, lane) => cells.map((cell) => this.tile(lane < level.columns ? 'tile' : 'side-track', cell)));
    const queueTracks = Array.from({ length: level.columns }, (_, column) =>
      box('queue-track', column * CELL + 16, this.trayTop - 6, CELL - 32, -this.trayTop, 16));
    const viewBox = [-RIM - 4, top, width + 2 * RIM + 8, height + RIM + 4 - top].join(' ');
    this.element = svg('svg', { class: unfinished ? 'board unfinished' : 'board', viewBox, role: 'img' },
      ...queueTracks, box('rim', -RIM, -RIM, width + 2 * RIM, height + 2 * RIM, 22), ...tiles,
      this.#lights, this.#pieces, this.#leaving, this.#cellValues, this.#labels);
  }

  /** The middle of a cell, or of a tall gem that stands in it. @param {number} cell @returns {Position} */
  #cellPosition(cell, height = 1) {
    const { columns } = this.level;
    return { x: ((cell % columns) + 0.5) * CELL, y: (this.rows - Math.floor(cell / columns) - height / 2) * CELL, scale: 1 };
  }

  /** @param {number} column @param {number} place from the queue's front @returns {Position} */
  #standbyPosition(column, place) {
    return { x: (column + 0.5) * CELL, y: -TRAY_GAP + 6 - (place + 0.5) * STANDBY_PITCH, scale: STANDBY_SCALE };
  }

  /** @param {string} name @param {number} cell @param {number} [gap] between one tile and the next */
  tile(name, cell, gap = 4, height = 1) {
    const [{ x, y }, across, down] = [this.#cellPosition(cell, height), CELL - gap, height * CELL - gap];
    return box(name, x - across / 2, y - down / 2, across, down, 12);
  }

  /** The factor that a multiplier gem drew. @param {number} id @param {number} gem */
  #drawnFactor(id, gem) {
    return this.level.gems[gem - 1].values ? this.factors.get(id) : undefined;
  }

  /** @param {SVGGElement} node @param {number} id @param {Piece} piece */
  #paint(node, id, { gem, height }) {
    const factor = this.#drawnFactor(id, gem);
    node.dataset.gem = String(gem);
    fill(node, box('ring', -48, 2 - height * 50, 96, height * 100 - 4, 14), gemPicture(this.styles[gem - 1], height), factor !== undefined && factorTag('factor', factor, 13));
  }

  /** @param {number} id */
  #newGem(id) {
    const node = svg('g', { class: 'gem', 'data-id': id });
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
    const { level } = this;
    const { board, gems } = scene.frame;
    const nextRow = this.unfinished ? [] : scene.frame.nextRow;
    /** @param {number} cell */
    const heightOf = (cell) => heightAt(level, scene.frame, cell);
    /** @type {Map<number, Piece>} */
    const pieces = new Map();
    board.forEach((id, cell) => id >= 0 && pieces.set(id, { gem: gems[cell], height: heightOf(cell), position: this.#cellPosition(cell, heightOf(cell)) }));
    nextRow.forEach((front, column) => {
      for (let place = 0; place < this.standbyRows && front + place < this.matrix.length; place++) {
        const id = (front + place) * level.columns + column;
        pieces.set(id, { gem: gemAt(this.matrix, id), height: 1, position: this.#standbyPosition(column, place) });
      }
    });

    fill(this.#leaving);
    for (const [id, piece] of this.#gems) {
      for (const animation of piece.node.getAnimations()) animation.cancel();
      if (pieces.has(id)) continue;
      this.#gems.delete(id);
      piece.node.remove();
      // A standby gem that is gone has become part of a tall one.
      if (duration > 0 && piece.position.scale === 1) this.#animateRemoval(piece, duration, drillTarget);
    }

    /** Each lit cell's kind of light. @type {Map<number, string>} */
    const lit = new Map(scene.groups.flatMap(({ cells }) => cells.map((cell) => [cell, 'light'])));
    for (const { cell, gem } of scene.changes) lit.set(cell, gem ? 'light changed' : 'light blasted');
    const litIds = new Set([...lit.keys()].map((cell) => board[cell]));
    for (const [id, piece] of pieces) {
      const [known, { position }] = [this.#gems.get(id), piece];
      const node = known?.node ?? this.#newGem(id);
      if (known?.gem !== piece.gem || known.height !== piece.height) this.#paint(node, id, piece);
      this.#gems.set(id, { ...piece, node });
      node.style.transform = transformOf(position);
      node.classList.toggle('standby', position.scale < 1);
      node.classList.toggle('lit', litIds.has(id));
      if (duration === 0) continue;
      if (known && known.gem !== piece.gem) this.#turn(node, known, duration);
      else if (scene.kind === 'swap') this.#glide(node, known?.position ?? position, position, duration);
      else this.#move(node, known?.position ?? this.#entrance(id, position), position, duration, scene.kind === 'deal');
    }
    this.element.classList.toggle('matching', lit.size > 0);
    const charged = scene.cellValues.flatMap((value, cell) => (value > 0 ? [{ value, cell }] : []));
    fill(this.#lights, ...charged.map(({ cell }) => this.tile('charged', cell)), ...[...lit].map(([cell, kind]) => this.tile(kind, cell, 4, heightOf(cell))));
    fill(this.#cellValues, ...charged.map(({ value, cell }) => this.#cellValue(value, cell)));
    fill(this.#labels, ...this.#queueCounts(nextRow), ...this.#paylines(scene), ...this.#tags(scene));
    this.element.setAttribute('aria-label', this.#describe(scene));
  }

  /** Where a side reel's new gem slides in from. Other gems fall. @param {number} id @param {Position} to */
  #entrance(id, to) {
    if (!isOnSideReel(id)) return undefined;
    const { columns } = this.level.sideReels[this.rows - this.level.rows - Math.ceil(to.y / CELL)];
    return { ...to, x: to.x + (columns[0] > columns[columns.length - 1] ? -CELL : CELL), scale: 0 };
  }

  /** A gem flips over, and shows what it has become. @param {SVGGElement} node @param {Piece} before @param {number} duration */
  #turn(node, { gem, height, position }, duration) {
    const old = svg('g', { opacity: 0 }, gemPicture(this.styles[gem - 1], height));
    this.#leaving.append(old);
    const [whole, edgeOn] = [1, 0].map((width) => ({ transform: `${transformOf(position)} scaleX(${width})`, opacity: 1 }));
    old.animate([whole, edgeOn], { duration: duration / 2, easing: 'ease-in' });
    node.animate([edgeOn, whole], { duration: duration / 2, delay: duration / 2, fill: 'backwards', easing: 'ease-out' });
  }

  /** @param {SVGGElement} node @param {Position | undefined} from @param {Position} to @param {number} duration @param {boolean} dealing */
  #move(node, from, to, duration, dealing) {
    if (from && transformOf(from) === transformOf(to)) return;
    const start = from ? { transform: transformOf(from) } : { transform: transformOf({ ...to, y: this.trayTop, scale: STANDBY_SCALE }), opacity: 0 };
    const rest = transformOf(to);
    // A deal fills from the bottom up, and a fall waits for the cleared gems to burst.
    const wait = dealing ? 0.35 * (1 - Math.max(to.y, 0) / (this.rows * CELL)) : 0.3;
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

  /** @param {Piece} piece @param {number} duration @param {DOMPoint | null} drillTarget */
  #animateRemoval({ gem, height, position }, duration, drillTarget) {
    const style = this.styles[gem - 1];
    const copy = svg('g', { opacity: 0 }, gemPicture(style, height));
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
    return paylinesOf(this.level, scene).map((line) => {
      if (line === undefined) return null;
      const centres = this.level.paylines[line].map((cell) => this.#cellPosition(cell));
      const points = [{ ...centres[0], x: 0 }, ...centres, { ...centres[centres.length - 1], x: centres.length * CELL }];
      return svg('polyline', { class: `payline hue-${line % 5}`, 'data-line': line + 1, points: points.map(({ x, y }) => `${x},${y}`).join(' ') });
    });
  }

  /** The candidate nearest the middle of the cells. @param {number[]} cells @param {number[]} candidates */
  #middle(cells, candidates) {
    const positions = cells.map((cell) => this.#cellPosition(cell));
    const spreads = candidates.map((cell) => this.#cellPosition(cell)).map((from) => positions.reduce((total, { x, y }) => total + (x - from.x) ** 2 + (y - from.y) ** 2, 0));
    return candidates[spreads.indexOf(Math.min(...spreads))];
  }

  /** Each group's pay, on the plain gem nearest its middle. Groups with the same middle share a tag. @param {Scene} scene */
  #tags({ groups, frame, cellValues }) {
    /** @type {Map<number, Pick<import('../replay/score.js').Group, 'pay' | 'shape'>>} */
    const byCell = new Map();
    for (const group of groups.filter(({ gem, pay }) => pay > 0 || this.level.gems[gem - 1].least > 0)) {
      const plain = group.cells.filter((cell) => frame.gems[cell] === group.gem);
      const cell = this.#middle(group.cells, plain.length > 0 ? plain : group.cells);
      const other = byCell.get(cell);
      byCell.set(cell, other ? { pay: other.pay + group.pay } : group);
    }
    return [...byCell].map(([cell, { pay, shape }]) => {
      const { x, y } = this.#cellPosition(cell);
      // It stays within its cell, and above any value in the cell's lower half.
      const size = Math.min(this.textSize * 1.3, CELL / 2.4, (1.6 * CELL) / times(pay).length);
      return svg('text', { class: 'tag', x, y: y + size * (shape || cellValues[cell] > 0 ? -0.15 : 0.35), 'font-size': size, 'stroke-width': size / 4 },
        times(pay), shape && svg('tspan', { x, dy: '1.15em', 'font-size': size * 0.62 }, say(`shape_${shape}`)));
    });
  }

  /** @param {Scene} scene */
  #describe({ frame, cellValues }) {
    const { level } = this;
    const names = frame.gems.map((gem, cell) => {
      if (gem === 0) return '–';
      const [height, factors] = [heightAt(level, frame, cell), [this.#drawnFactor(frame.board[cell], gem), cellValues[cell]]];
      return gemName(level, gem) + factors.map((factor) => (factor ? ` ×${factor}` : '')).join('') + (height > 1 ? ` (${say('tallBy', { height })})` : '');
    });
    const lines = Array.from({ length: this.rows }, (_, row) => names.slice(row * level.columns, (row + 1) * level.columns).join(', '));
    return say('boardDescription', { rows: lines.reverse().join('; ') });
  }
}
