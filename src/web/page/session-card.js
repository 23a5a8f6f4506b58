// Draws what surrounds a practice session: the points and the bet under the board, and the card with its copies and what can be done next.

import { isTemporary } from '../practice/api.js';
import { STARTING_POINTS } from '../practice/points.js';
import { isBuying, nextCost } from './bet-form.js';
import { byId, field, fillRows, html, moveInto, setText, setUsable } from './dom.js';
import { fileName } from './downloads.js';
import { gameTitle, language, say, withCommas } from './language.js';
import { checksOf, publicLogFault } from './session-verdict.js';

/** @typedef {import('../practice/session.js').Session} Session */
/** @typedef {import('../practice/client.js').PracticeClient} PracticeClient */
/**
 * @typedef {object} CardState
 * @property {PracticeClient} client
 * @property {import('./game-picker.js').GamePicker} games
 * @property {Session | null} session
 * @property {boolean} latest whether it is the one in play
 * @property {boolean} staged whether the stage shows it
 * @property {boolean} busy
 * @property {boolean} waiting whether the server is slow to answer
 * @property {import('../replay/problem.js').Problem | null} problem
 * @property {boolean} fromCard whether the last action began on the card
 * @property {number | null} unseenWin the win of a round that the stage is still playing
 * @property {Session | null} toSave
 */

/** @param {Record<string, unknown>} shown by id */
function setShown(shown) {
  for (const [id, visible] of Object.entries(shown)) byId(id).hidden = !visible;
}

/** @param {Session} session */
function statusOf({ stored, openRound }) {
  if (stored.dispute) return say('statusDisputed');
  if (stored.lost) return say('statusLost');
  if (stored.behind) return say('statusBehind');
  if (stored.closer) return say(`statusClosed_${stored.closer}`);
  if (openRound) return say('statusMoving');
  if (stored.rounds.length > 0) return say('statusPlaying', { count: stored.rounds.length });
  return say(stored.pending ? 'statusAsked' : 'statusSealed');
}

/** What went wrong, beside the control that the player used. @param {CardState} state */
function drawNotice({ session, latest, staged, busy, waiting, problem, fromCard }) {
  const route = session?.stored.pending?.route;
  const stuck = Boolean(problem || route) && !busy;
  const reassurance = route === 'rounds' ? say(session?.stored.blind ? 'blindBetKept' : 'betKept') : route === 'moves' && say('moveKept');
  const inCard = fromCard || byId('stage').hidden;
  moveInto(inCard ? 'card-notice' : 'stage-notice', 'notice');
  setText('practice-problem', [problem?.explain(language()), stuck && reassurance].filter(Boolean).join(' '));
  setText('practice-waiting', waiting ? say('waitingForServer') : '');
  // Under the board, the button that sent a bet or a move offers to send it again.
  const offeredBelow = !inCard && latest && staged && reassurance;
  setShown({ retry: stuck && !offeredBelow && (route || (problem && isTemporary(problem))) });
}

/** @param {CardState} state */
function drawPlayBar({ client, games, session, latest, staged, busy, unseenWin }) {
  const betting = session?.isOpen && latest && staged && !session.openRound;
  const cost = session && nextCost(session);
  const { balance } = client.points;
  const falling = unseenWin !== null;
  moveInto(byId('stage').hidden ? 'card-actions' : 'play-bar', 'back-to-session');
  setShown({
    'play-bar': session,
    'bet': betting,
    'go-on': session && !session.isOpen && latest && staged,
    'back-to-session': session && !(latest && staged),
    'refill': betting && !falling && !session.stored.pending && balance < Math.min(cost ?? 0, STARTING_POINTS),
  });
  byId('rounds').classList.toggle('win-hidden', falling);
  setText('points', withCommas(balance - (unseenWin ?? 0)));
  if (!session) return;
  const priced = cost && session.rules.levels.some((level) => level.cost !== 100);
  const play = priced ? say(isBuying(session) ? 'buyFor' : 'playFor', { cost: withCommas(cost) }) : say('playRoundNow');
  setText('bet-play', session.stored.pending && !busy ? say('retry') : play);
  setUsable('bet-play', !busy && !falling);
  const bricks = games.find(session.rules.hash) && client.predecessor(session.rules.hash)?.journey.progress;
  setText('go-on', bricks ? say('goOnWithBricks', { count: bricks }) : say('goOn'));
}

/** Keeping the bricks is the default. Giving them up has its own button. @param {CardState} state */
function drawNewSession({ client, games, session }) {
  games.draw();
  const predecessor = client.predecessor(field('game').value);
  const bricks = predecessor?.journey.progress;
  const sameGame = predecessor && predecessor === client.current;
  setText('begin', bricks ? say('goOnWithBricks', { count: bricks }) : say(sameGame ? 'goOn' : 'begin'));
  const { current } = client;
  const leavesBricks = current?.journey.progress && current.rules.name === games.chosen?.name && !games.find(current.rules.hash);
  const changesMode = bricks && Boolean(predecessor.stored.blind) !== field('blind').checked;
  setText('mode-note', leavesBricks ? say('bricksOfOtherRules') : changesMode ? say('bricksKeepMode') : '');
  setShown({ 'begin-afresh': bricks, 'new-session-title': session, 'ends-session': client.current?.isOpen });
}

/** @param {Session} session @param {CardState} state */
function drawCopies(session, { client, busy }) {
  const { stored, seedIsFree } = session;
  const { publicLog } = checksOf(client.store, stored);
  const inLog = publicLog?.size && !publicLog.fault && say(publicLog.earlier ? 'publicLogExtends' : 'publicLogHolds', { size: publicLog.size });
  setText('practice-status', statusOf(session));
  setText('session-mode', say(stored.blind ? 'modeBlind' : 'modeOrdinary'));
  setText('public-log-fault', publicLogFault(publicLog) ?? '');
  setText('public-log', inLog || say('publicLogUnproved'));
  setText('unpromised', stored.unpromised ? say('unpromised') : '');
  setText('kept-commitment', stored.commitment);
  setText('kept-rules', session.rules.hash);
  setText('kept-key', stored.seal.publicKey);
  setText('kept-next', stored.nextCommitment);
  field('own-seed').readOnly = !seedIsFree || busy;
  setText('own-seed-label', say(seedIsFree ? 'seedFree' : stored.blind ? 'seedBlind' : 'clientSeed'));
}

/** @param {CardState} state */
export function drawCard(state) {
  const { client: { store }, session, latest, busy, toSave } = state;
  const stored = session?.stored;
  setShown({
    'practice-intro': !session,
    'practice-session': session,
    'practice-files': toSave,
    'reveal': stored && !stored.serverSeed && !stored.lost,
    'remove-session': session && !latest,
    'history': store.sessions.length > 1,
  });
  for (const id of ['begin', 'begin-afresh', 'go-on', 'retry', 'check', 'save-log', 'remove-session']) setUsable(id, !busy);
  setUsable('reveal', !busy && (!stored?.pending || stored.pending.route === 'rounds'));
  byId('practice').setAttribute('aria-busy', String(busy));
  setText('practice-title', stored ? say('sessionN', { serial: stored.seal.serial }) : say('practice'));
  drawNotice(state);
  drawPlayBar(state);
  drawNewSession(state);
  if (session) drawCopies(session, state);
  if (toSave) {
    setText('save-title', say('saveSession', { serial: toSave.stored.seal.serial }));
    setText('save-command', `gemfall verify ${fileName(toSave, 'gfr')} --copies ${fileName(toSave, 'copies.json')}`);
  }
  moveInto(byId('stage').hidden ? 'card-notice' : 'stage-notice', 'storage-warning');
  setText('storage-warning', store.warning?.explain(language()) ?? '');
}

/** @param {PracticeClient} client @param {Session | null} chosen @param {(session: Session) => void} onChoose */
export function drawHistory({ sessions, store }, chosen, onChoose) {
  const newestFirst = sessions.reverse();
  const rows = newestFirst.map((session) => {
    const { stored, rules } = session;
    const checked = checksOf(store, stored).verdict ?? stored.verdict ?? 'unrevealed';
    const verdict = stored.dispute ? 'failed' : stored.serverSeed && checked === 'unrevealed' ? 'unchecked' : checked;
    const button = html('button', { type: 'button', 'aria-current': String(session === chosen) },
      html('bdi', {}, `${say('sessionN', { serial: stored.seal.serial })} · ${gameTitle(rules.name)}`),
      html('span', {}, say('roundCount', { count: stored.rounds.length })), html('b', { class: verdict }, say(verdict)));
    return html('li', {}, button);
  });
  fillRows(byId('history-list'), rows, (index) => onChoose(newestFirst[index]));
}
