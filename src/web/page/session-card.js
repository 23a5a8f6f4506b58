// Draws the practice card: the session's kept copies, what can be done next, and the earlier sessions.

import { STARTING_POINTS } from '../practice/visit.js';
import { byId, field, fill, html, setText, setUsable } from './dom.js';
import { grouped, language, say } from './language.js';

/** @typedef {import('../practice/session.js').Session} Session */
/** @typedef {import('../practice/session.js').Kept} Kept */
/**
 * @typedef {object} CardState
 * @property {Session | null} session
 * @property {boolean} latest whether it is the one in play
 * @property {boolean} staged whether the stage shows it
 * @property {boolean} busy
 * @property {import('../replay/problem.js').Problem | null} problem
 * @property {import('../practice/shelf.js').Shelf} shelf
 * @property {number} unseenWin a win that the stage has yet to reach
 */

/** @param {Session} session */
function statusOf({ kept, seedIsFree, openRound }) {
  if (kept.dispute) return say('statusDisputed');
  if (kept.behind) return say('statusBehind');
  if (kept.closer) return say(`statusClosed_${kept.closer}`);
  if (openRound) return say('statusMoving');
  if (kept.rounds.length > 0) return say('statusPlaying', { count: kept.rounds.length });
  return say(seedIsFree ? 'statusSealed' : 'statusAsked');
}

/** @param {CardState} state */
export function drawCard({ session, latest, staged, busy, problem, shelf, unseenWin }) {
  const kept = session?.kept;
  const open = Boolean(session?.isOpen);
  const stuck = Boolean(problem || kept?.pending) && !busy;
  const playing = open && latest && staged;
  const betting = playing && !session?.openRound;
  /** @type {Record<string, unknown>} */
  const shown = {
    'practice-intro': !session,
    'practice-session': session,
    'practice-files': session,
    'new-session': !open || !latest || stuck,
    'back-to-session': session && !(latest && staged),
    'bet': betting,
    'retry': stuck && (kept?.pending || problem?.code === 'noAnswer' || problem?.code === 'serverBusy' || problem?.code === 'tooFast'),
    'card-points': session && !betting,
    'reveal': kept && !kept.serverSeed,
    'rotate': latest && !kept?.dispute && !kept?.behind,
    'save-receipts': kept?.rounds.length,
    'remove-session': !latest,
    'refill': kept && kept.points < Math.min(Number(field('bet-stake').value), STARTING_POINTS),
    'history': shelf.sessions.length > 1,
  };
  for (const [id, visible] of Object.entries(shown)) byId(id).hidden = !visible;
  for (const id of ['begin', 'bet-play', 'retry', 'check', 'save-log', 'remove-session']) setUsable(id, !busy);
  for (const id of ['reveal', 'rotate']) setUsable(id, !busy && !kept?.pending);
  byId('practice').setAttribute('aria-busy', String(busy));
  const route = kept?.pending?.route;
  const reassurance = route === 'rounds' ? say('betKept') : route === 'moves' && say('moveKept');
  const message = [problem?.explain(language()), stuck && reassurance].filter(Boolean).join(' ');
  // A refused bet or move is explained beside the control that sent it.
  const beside = playing && route === 'rounds' ? 'bet-problem' : playing && route === 'moves' ? 'move-problem' : 'practice-problem';
  for (const id of ['bet-problem', 'move-problem', 'practice-problem']) setText(id, id === beside ? message : '');
  setText('unpromised', kept?.unpromised ? say('unpromised') : '');
  setText('storage-warning', shelf.warning?.explain(language()) ?? '');
  setText('practice-title', kept ? say('sessionN', { serial: kept.seal.serial }) : say('practice'));
  if (!session || !kept) return;

  setText('bet-play', say(kept.pending && !busy ? 'retry' : 'playRoundNow'));
  setText('rotate', say(session.rules.bricks > 0 ? 'rotateWithBricks' : 'rotate'));
  setText('points', grouped(kept.points - unseenWin));
  setText('card-points', say('pointsN', { points: grouped(session.balance) }));
  setText('practice-status', statusOf(session));
  setText('kept-commitment', kept.commitment);
  setText('kept-rules', session.rules.hash);
  setText('kept-key', kept.seal.publicKey);
  setText('kept-next', kept.nextCommitment);
  field('own-seed').readOnly = !session.seedIsFree || busy;
  setText('own-seed-label', say(session.seedIsFree ? 'seedFree' : 'clientSeed'));
}

/** @param {Kept[]} sessions @param {Kept | undefined} chosen @param {(kept: Kept) => void} onChoose */
export function drawHistory(sessions, chosen, onChoose) {
  const list = byId('history-list');
  const focused = [...list.children].findIndex((row) => row.matches(':focus-within'));
  fill(list, ...[...sessions].reverse().map((kept) => {
    const verdict = kept.dispute ? 'failed' : (kept.verdict ?? (kept.serverSeed ? 'unchecked' : 'unrevealed'));
    const button = html('button', { type: 'button', 'aria-current': String(kept === chosen) },
      html('bdi', {}, say('sessionN', { serial: kept.seal.serial })),
      html('span', {}, say('roundCount', { count: kept.rounds.length })), html('b', { class: verdict }, say(verdict)));
    button.addEventListener('click', () => onChoose(kept));
    return html('li', {}, button);
  }));
  list.children[focused]?.querySelector('button')?.focus({ preventScroll: true });
}
