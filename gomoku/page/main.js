// Shows the state that the server pushes, and sends what the player asks for. It judges nothing.

import { Board } from './board.js';
import { call, entryFor, follow, keep, kept, seedSentFor } from './service.js';
import { isChinese, say, setLanguage } from './text.js';

/** @typedef {import('./service.js').Game} Game */

const COLOURS = /** @type {const} */ (['black', 'white']);

/** Undefined until the server has answered, and null without a login. @type {import('./service.js').State | null | undefined} */
let state;
let heardAt = 0;
/** An earlier game that the player has chosen to replay. @type {Game | null} */
let replayed = null;
/** On a phone the points are small, so the first tap only aims. @type {string | null} */
let aimed = null;
let problem = '';
let isBusy = false;

/** @param {string} id */
const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** Strings only ever become text. @param {string} tag @param {(Node | string)[]} children */
function html(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

/** Leaves equal text alone, so that it is not announced again. @param {string} selector @param {string} text */
function setText(selector, text) {
  const element = document.querySelector(selector);
  if (element && element.textContent !== text) element.textContent = text;
}

const shownGame = () => replayed ?? state?.game ?? null;

/** @param {import('./service.js').Seat} seat */
const nameOf = ({ nickname, computer }) => nickname ?? say('computer', { level: say(computer ?? '') });

/** @param {Game} game */
const opponentIn = (game) => game[game.you === 'black' ? 'white' : 'black'];

/** @param {Game} game */
const outcomeOf = ({ winner, you }) => say(winner ? (winner === you ? 'won' : 'lost') : 'undecided');

function drawClocks() {
  const game = shownGame();
  const left = game?.milliseconds_left ?? null;
  for (const colour of COLOURS) {
    const isRunning = left !== null && game?.turn === colour && problem !== 'offline';
    setText(`#${colour}-seat b`, isRunning ? say('seconds', { seconds: Math.max(Math.ceil((left - (performance.now() - heardAt)) / 1000), 0) }) : '');
  }
}

/** @param {Game} game */
function drawTable(game) {
  const { id, moves, turn, you, ending, commitment } = game;
  const [isAgainstComputer, file, seed] = [Boolean(opponentIn(game).computer), `gomoku-${id}.json`, seedSentFor(commitment)];
  board.draw(moves.slice(0, Number(byId('shown-moves').value)), aimed);
  for (const colour of COLOURS) {
    setText(`#${colour}-seat bdi`, nameOf(game[colour]));
    byId(`${colour}-seat`).classList.toggle('to-move', turn === colour);
  }
  drawClocks();
  const inPlay = aimed ? say('tapAgain', { point: aimed }) : say(turn === you ? 'yourMove' : 'theirMove');
  setText('#status', ending ? say('result', { outcome: outcomeOf(game), ending: say(ending) }) : inPlay);
  setText('#give-up', say(isAgainstComputer ? 'leave' : 'resign'));
  // Only values that this browser kept can show that the seeds were fixed in time.
  setText('#command', `gemfall-gomoku verify ${file}${seed ? ` --commitment ${commitment} --client-seed ${seed}` : ''}`);
  Object.assign(byId('save'), { href: `api/games/${id}`, download: file });
  [byId('restart').hidden, byId('in-play').hidden, byId('replay').hidden] = [!isAgainstComputer, Boolean(ending), !ending];
}

function draw() {
  const [game, live] = [shownGame(), state?.game?.turn ? state.game : null];
  const shown = { 'account': state === null, 'log-out': state, 'table': game, 'lobby': state && !(live && opponentIn(live).nickname), 'past': state && !live && byId('games').firstChild };
  for (const [id, isShown] of Object.entries(shown)) byId(id).hidden = !isShown;
  setText('#me', state?.nickname ?? '');
  setText('#problem', problem && say(problem));
  setText('#waiting', state?.waiting ? say('waiting') : '');
  setText('#queue', say(state?.waiting ? 'leaveQueue' : 'joinQueue'));
  for (const [mode, points] of Object.entries(state?.points ?? {})) setText(`#${mode}-points`, say('points', { points }));
  if (game) drawTable(game);
}

/** @param {Game | null} earlier null for the latest game */
function showLastMove(earlier) {
  [replayed, aimed] = [earlier, null];
  const count = String(shownGame()?.moves.length ?? 0);
  Object.assign(byId('shown-moves'), { max: count, value: count });
  draw();
}

async function drawLists() {
  /** @type {[Record<string, { nickname: string, points: number }[]>, Game[]]} */
  const [top, games] = await Promise.all([call('GET', 'top').catch(() => ({})), state ? call('GET', 'games').catch(() => []) : []]);
  for (const [mode, scores] of Object.entries(top)) {
    byId(`top-${mode}`).replaceChildren(...scores.map(({ nickname, points }) => html('li', html('bdi', nickname), html('b', String(points)))));
  }
  byId('games').replaceChildren(...games.map((game) => {
    const button = html('button', html('bdi', nameOf(opponentIn(game))), html('span', outcomeOf(game)));
    button.addEventListener('click', () => {
      showLastMove(game);
      scrollTo(0, 0);
    });
    return html('li', button);
  }));
  draw();
}

/** @param {import('./service.js').State | null} next */
function hear(next) {
  const before = state;
  [state, heardAt] = [next, performance.now()];
  /** @param {typeof state} one */
  const stageOf = (one) => JSON.stringify([one?.nickname, one?.game?.id, one?.game?.ending]);
  const isNewStage = before === undefined || stageOf(before) !== stageOf(next);
  const hasMoved = isNewStage || before?.game?.moves.length !== next?.game?.moves.length;
  if (hasMoved || problem === 'offline') problem = '';
  if (isNewStage) void drawLists();
  if (next?.game?.turn && isNewStage) scrollTo(0, 0);
  if (hasMoved) showLastMove(null);
  else draw();
}

function connect() {
  follow(hear, () => {
    problem = 'offline';
    draw();
  });
}

/** Sends one request at a time. Its result comes as an event. @param {string} method @param {string} path @param {object} [body] */
async function ask(method, path, body) {
  if (isBusy) return false;
  isBusy = true;
  problem = await call(method, path, body).then(() => '', (error) => error.message);
  isBusy = false;
  // These mean that the page is out of date, as after a login in another tab.
  if (['stale_commitment', 'no_such_game', 'already_moved', 'not_logged_in'].includes(problem)) connect();
  draw();
  return !problem;
}

/** @param {string} level @param {boolean} first */
const challenge = (level, first) => state && ask('POST', 'games', { level, first, ...entryFor(state.next_commitment) });

/** @param {number} moves */
function step(moves) {
  byId('shown-moves').stepUp(moves);
  draw();
}

const board = new Board(byId('board'), (point, byFinger) => {
  const game = shownGame();
  if (!game?.turn) return;
  aimed = byFinger && aimed !== point && game.turn === game.you && !game.moves.includes(point) ? point : null;
  if (aimed) draw();
  else void ask('POST', `games/${game.id}/moves`, { number: game.moves.length + 1, point });
});

/** @type {Record<string, () => unknown>} */
const BUTTONS = {
  'language': () => {
    keep('language', isChinese() ? 'en' : 'zh');
    setLanguage(kept('language'));
    draw();
    return drawLists();
  },
  'log-out': () => ask('POST', 'logout'),
  'challenge': () => challenge(byId('level').value, byId('order').value === 'first'),
  'restart': () => state?.game && challenge(opponentIn(state.game).computer ?? '', state.game.you === 'black'),
  'queue': () => state && (state.waiting ? ask('DELETE', 'queue') : ask('POST', 'queue', entryFor(state.next_commitment))),
  'give-up': () => state?.game && (opponentIn(state.game).computer || confirm(say('confirmResign'))) && ask('DELETE', `games/${state.game.id}`),
  'back': () => step(-1),
  'forward': () => step(1),
};
for (const [id, action] of Object.entries(BUTTONS)) byId(id).addEventListener('click', action);
byId('shown-moves').addEventListener('input', draw);
byId('account').addEventListener('submit', async (event) => {
  event.preventDefault();
  if (!(await ask('POST', event.submitter?.id ?? 'login', { nickname: byId('nickname').value, password: byId('password').value }))) return;
  byId('password').value = '';
  connect();
});

// Otherwise a player who has gone could be paired, and lose on time.
addEventListener('pagehide', () => state?.waiting && ask('DELETE', 'queue'));

setLanguage(kept('language') ?? navigator.language);
setInterval(drawClocks, 200);
connect();
