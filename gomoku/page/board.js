// The board: a button for each point, for mouse, finger and keyboard.

import { say } from './text.js';

const SIZE = 15;
/** @type {Record<string, number>} */
const ARROWS = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -SIZE, ArrowDown: SIZE };

export class Board {
  #points = Array.from({ length: SIZE * SIZE }, (_, index) => Object.assign(document.createElement('button'), {
    id: `${String.fromCharCode(97 + (index % SIZE))}${SIZE - Math.floor(index / SIZE)}`,
    tabIndex: index === (SIZE * SIZE) >> 1 ? 0 : -1,
  }));

  /** @param {HTMLElement} element @param {(point: string, byFinger: boolean) => void} onChoose */
  constructor(element, onChoose) {
    let byFinger = false;
    element.append(...this.#points);
    element.addEventListener('pointerdown', ({ pointerType }) => (byFinger = pointerType === 'touch'));
    this.#points.forEach((button, index) => {
      button.addEventListener('click', ({ detail }) => onChoose(button.id, byFinger && detail > 0));
      button.addEventListener('focus', () => this.#points.forEach((other) => (other.tabIndex = other === button ? 0 : -1)));
      button.addEventListener('keydown', (event) => {
        if (!(event.key in ARROWS)) return;
        event.preventDefault();
        this.#points[index + ARROWS[event.key]]?.focus();
      });
    });
  }

  /** @param {string[]} moves @param {string | null} aimed the point that one more tap plays */
  draw(moves, aimed) {
    for (const button of this.#points) {
      const colour = ['black', 'white'][moves.indexOf(button.id) % 2];
      button.className = [colour, button.id === moves.at(-1) && 'last', button.id === aimed && 'aimed'].filter(Boolean).join(' ');
      button.ariaLabel = colour ? `${button.id}, ${say(colour)}` : button.id;
    }
  }
}
