// Lets the player pick two neighbours on the board, by click, drag or keyboard.

import { svg } from './dom.js';

/** @typedef {import('../replay/score.js').Swap} Swap */

/** Columns right and rows up. @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
/** The share of a cell's width after which a press is a drag. */
const DRAG_SHARE = 0.4;

export class SwapPicker {
  #layer = svg('g', { id: 'cells' });
  /** @type {SVGRectElement[]} */
  #cells;
  #selected = -1;
  /** @type {{ cell: number, x: number, y: number } | null} */
  #press = null;

  /**
   * @param {import('./board.js').Board} board
   * @param {number} cursor the cell that Tab reaches
   * @param {(swap: Swap) => void} onSwap gets any two neighbours, legal or not
   */
  constructor(board, cursor, onSwap) {
    this.board = board;
    this.onSwap = onSwap;
    const { columns, rows } = board.level;
    this.cursor = Math.min(cursor, columns * rows - 1);
    this.#cells = Array.from({ length: columns * rows }, (_, cell) => this.#target(cell));
    this.#layer.append(...this.#cells);
    this.#layer.addEventListener('pointermove', (event) => this.#drag(event));
    this.#layer.addEventListener('pointercancel', () => (this.#press = null));
    this.#select(-1);
    board.element.append(this.#layer);
    // The parts of an image are hidden from a screen reader.
    board.element.setAttribute('role', 'group');
    board.element.classList.add('picking');
  }

  remove() {
    this.#layer.remove();
    this.board.element.setAttribute('role', 'img');
    this.board.element.classList.remove('picking');
  }

  /** @param {(cell: number) => string} nameOf */
  label(nameOf) {
    this.#cells.forEach((target, cell) => target.setAttribute('aria-label', nameOf(cell)));
  }

  /** @param {'hinted' | 'refused'} kind @param {number[]} cells */
  mark(kind, cells) {
    this.#cells.forEach((target, cell) => target.classList.toggle(kind, cells.includes(cell)));
  }

  focus(cell = this.cursor) {
    this.cursor = cell;
    this.#select(this.#selected);
    this.#cells[cell].focus({ preventScroll: true });
  }

  /** @param {number} cell */
  #target(cell) {
    const target = this.board.tile('cell', cell, 0);
    target.setAttribute('role', 'button');
    target.dataset.cell = String(cell);
    let dragged = false;
    target.addEventListener('pointerdown', (event) => {
      if (event.button !== 0) return;
      this.#press = { cell, x: event.clientX, y: event.clientY };
      target.setPointerCapture(event.pointerId);
    });
    target.addEventListener('pointerup', (event) => {
      dragged = event.button === 0 && !this.#press;
      this.#press = null;
    });
    target.addEventListener('click', () => {
      if (!dragged) this.#pick(cell);
      dragged = false;
    });
    target.addEventListener('keydown', (event) => this.#key(event, cell));
    return target;
  }

  /** @param {number} cell @param {number[]} direction @returns {number | null} null off the board */
  #neighbour(cell, [right, up]) {
    const { columns, rows } = this.board.level;
    const [x, y] = [(cell % columns) + right, Math.floor(cell / columns) + up];
    return x >= 0 && x < columns && y >= 0 && y < rows ? y * columns + x : null;
  }

  /** @param {number} selected or −1 */
  #select(selected) {
    this.#selected = selected;
    this.#cells.forEach((target, cell) => {
      target.setAttribute('aria-pressed', String(cell === selected));
      target.setAttribute('tabindex', cell === this.cursor ? '0' : '-1');
    });
  }

  /** @param {number} cell */
  #pick(cell) {
    const first = this.#selected;
    this.cursor = cell;
    this.mark('refused', []);
    if (first >= 0 && Object.values(ARROWS).some((direction) => this.#neighbour(first, direction) === cell)) this.#swap(first, cell);
    else this.#select(cell === first ? -1 : cell);
  }

  /** @param {number} a @param {number} b */
  #swap(a, b) {
    this.#select(-1);
    this.onSwap([Math.min(a, b), Math.max(a, b)]);
  }

  /** @param {PointerEvent} event */
  #drag({ clientX, clientY }) {
    if (!this.#press) return;
    const { cell, x, y } = this.#press;
    const [right, up] = [clientX - x, y - clientY];
    if (Math.hypot(right, up) < DRAG_SHARE * this.#cells[cell].getBoundingClientRect().width) return;
    this.#press = null;
    const other = this.#neighbour(cell, Math.abs(right) > Math.abs(up) ? [Math.sign(right), 0] : [0, Math.sign(up)]);
    if (other !== null) this.#swap(cell, other);
  }

  /** @param {KeyboardEvent} event @param {number} cell */
  #key(event, cell) {
    const { key } = event;
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (key === 'Enter' || key === ' ') {
      this.#pick(cell);
    } else if (key === 'Escape') {
      this.#select(-1);
    } else if (key in ARROWS) {
      const other = this.#neighbour(cell, ARROWS[key]);
      if (other !== null && this.#selected === cell) this.#swap(cell, other);
      else if (other !== null) this.focus(other);
    } else {
      return;
    }
    // The stage would take these keys for its replay.
    event.stopPropagation();
    event.preventDefault();
  }
}
