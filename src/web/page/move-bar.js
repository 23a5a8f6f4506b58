// The player's turn in an open round: the picker on the board, the hint, and what is said about a swap.

import { byId, setText, setUsable } from './dom.js';
import { say } from './language.js';
import { gemName } from './gem-styles.js';
import { SwapPicker } from './swap-picker.js';

/** @typedef {import('../replay/score.js').Swap} Swap */
/**
 * @typedef {object} Turn
 * @property {import('../practice/open-round.js').OpenRound | null} round null unless the stage has a session with one
 * @property {boolean} busy
 * @property {boolean} pending whether a request has had no answer
 */

/** As a player counts: from 1, at the top left. @param {import('../replay/rules.js').Level} level @param {number} cell */
const placeOf = ({ columns, rows }, cell) => ({ row: rows - Math.floor(cell / columns), column: (cell % columns) + 1 });

export class MoveBar {
  /** @type {Turn} */
  #turn = { round: null, busy: false, pending: false };
  /** @type {SwapPicker | null} */
  #picker = null;
  #cursor = 0;
  /** @type {(() => string) | null} */
  #remark = null;

  /**
   * @param {import('./playback.js').Playback} playback
   * @param {{ onMove: (swap: Swap) => void, onRetry: () => void }} listeners
   */
  constructor(playback, listeners) {
    this.playback = playback;
    this.listeners = listeners;
    byId('move-help').addEventListener('click', () => {
      const { round, busy, pending } = this.#turn;
      if (!round || busy) return;
      if (pending) listeners.onRetry();
      else if (this.#picker) this.#hint(round, this.#picker);
      else playback.openAtEnd(round.replayed.played.nonce);
    });
    // While gems fall, keys meant for the next move must not step or pause the replay.
    byId('board').addEventListener('keydown', (event) => {
      if (!this.#turn.round || !/^( |Arrow\w+)$/.test(event.key)) return;
      event.preventDefault();
      event.stopPropagation();
    });
  }

  /** @param {Turn} turn */
  draw(turn = this.#turn) {
    const { round, busy, pending } = (this.#turn = turn);
    const board = round && this.playback.boardAwaitingMove;
    if (this.#picker && this.#picker.board !== board) {
      this.#cursor = this.#picker.cursor;
      this.#picker.remove();
      [this.#picker, this.#remark] = [null, null];
    }
    byId('moves').hidden = !round;
    if (!round) return;
    if (board) this.#picker ??= new SwapPicker(board, this.#cursor, (swap) => this.#try(swap));
    if (!busy && document.activeElement === byId('board')) this.#picker?.focus();
    this.#picker?.label((cell) => say('cellOfBoard', { name: gemName(round.level, round.board[cell]), ...placeOf(round.level, cell) }));
    setText('move-remark', this.#remark?.() ?? (board ? say('howToMove') : ''));
    setText('move-help', say(pending && !busy ? 'retry' : board ? 'hint' : 'toMyMove'));
    setUsable('move-help', !busy);
  }

  /** An illegal swap never reaches the server. @param {Swap} swap */
  #try(swap) {
    const { round, busy, pending } = this.#turn;
    if (!round || busy || pending) return;
    const legal = round.allows(swap);
    this.#picker?.mark('refused', legal ? [] : swap);
    this.#remark = legal ? null : () => say('swapRefused');
    if (!legal) return this.draw();
    // The cells are replaced as the gems fall, so the board itself holds the focus until the next move.
    byId('board').focus({ preventScroll: true });
    this.listeners.onMove(swap);
  }

  /** @param {import('../practice/open-round.js').OpenRound} round @param {SwapPicker} picker */
  #hint(round, picker) {
    const [cell, other] = round.hint();
    picker.mark('refused', []);
    picker.mark('hinted', [cell, other]);
    picker.focus(cell);
    this.#remark = () => say(other === cell + 1 ? 'hintIs' : 'hintIsUpward', placeOf(round.level, cell));
    this.draw();
  }
}
