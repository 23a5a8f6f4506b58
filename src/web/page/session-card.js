// Draws the practice card: the session's kept copies, what can be done next, and the earlier sessions.

import { STARTING_POINTS } from '../practice/client.js';
import { byId, field, fill, html, setText, setUsable } from './dom.js';
import { withCommas, language, say } from './language.js';

/** @typedef {import('../practice/session.js').Session} Session */
/** @typedef {import('../practice/session.js').StoredSession} StoredSession */
/**
 * @typedef {object} CardState
 * @property {Session | null} session
 * @property {boolean} latest whether it is the one in play
 * @property {boolean} staged whether the stage shows it
 * @property {boolean} busy
 * @property {import('../replay/problem.js').Problem | null} problem
 * @property {import('../practice/store.js').SessionStore} store
 * @property {number} unseenWin a win that the stage has yet to reach
 */

/** @param {Session} session */
function statusOf({ stored, seedIsFree, openRound }) {
  if (stored.dispute) return say('statusDisputed');
  if (stored.behind) return say('statusBehind');
  if (stored.closer) return say(`statusClosed_${stored.closer}`);
  if (openRound) return say('statusMoving');
  if (stored.rounds.length > 0) return say('statusPlaying', { count: stored.rounds.length });
  return say(seedIsFree ? 'statusSealed' : 'statusAsked');
}

/** @param {CardState} state */
export function drawCard({ session, latest, staged, busy, problem, store, unseenWin }) {
  const stored = session?.stored;
  const open = Boolean(session?.isOpen);
  const stuck = Boolean(problem || stored?.pending) && !busy;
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
    'retry': stuck && (stored?.pending || problem?.code === 'noAnswer' || problem?.code === 'serverBusy' || problem?.code === 'tooFast'),
    'card-points': session && !betting,
    'reveal': stored && !stored.serverSeed,
    'rotate': latest && !stored?.dispute && !stored?.behind,
    'save-receipts': stored?.rounds.length,
    'remove-session': !latest,
    'refill': stored && stored.points < Math.min(Number(field('bet-stake').value), STARTING_POINTS),
    'history': store.sessions.length > 1,
  };
  for (const [id, visible] of Object.entries(shown)) byId(id).hidden = !visible;
  for (const id of ['begin', 'bet-play', 'retry', 'check', 'save-log', 'remove-session']) setUsable(id, !busy);
  for (const id of ['reveal', 'rotate']) setUsable(id, !busy && !stored?.pending);
  byId('practice').setAttribute('aria-busy', String(busy));
  const route = stored?.pending?.route;
  const reassurance = route === 'rounds' ? say('betKept') : route === 'moves' && say('moveKept');
  const message = [problem?.explain(language()), stuck && reassurance].filter(Boolean).join(' ');
  // A refused bet or move is explained beside the control that sent it.
  const beside = playing && route === 'rounds' ? 'bet-problem' : playing && route === 'moves' ? 'move-problem' : 'practice-problem';
  for (const id of ['bet-problem', 'move-problem', 'practice-problem']) setText(id, id === beside ? message : '');
  setText('unpromised', stored?.unpromised ? say('unpromised') : '');
  setText('storage-warning', store.warning?.explain(language()) ?? '');
  setText('practice-title', stored ? say('sessionN', { serial: stored.seal.serial }) : say('practice'));
  if (!session || !stored) return;

  setText('bet-play', say(stored.pending && !busy ? 'retry' : 'playRoundNow'));
  setText('rotate', say(session.rules.bricks > 0 ? 'rotateWithBricks' : 'rotate'));
  setText('points', withCommas(stored.points - unseenWin));
  setText('card-points', say('pointsN', { points: withCommas(session.balance) }));
  setText('practice-status', statusOf(session));
  setText('kept-commitment', stored.commitment);
  setText('kept-rules', session.rules.hash);
  setText('kept-key', stored.seal.publicKey);
  setText('kept-next', stored.nextCommitment);
  field('own-seed').readOnly = !session.seedIsFree || busy;
  setText('own-seed-label', say(session.seedIsFree ? 'seedFree' : 'clientSeed'));
}

/** @param {StoredSession[]} sessions @param {StoredSession | undefined} chosen @param {(kept: StoredSession) => void} onChoose */
export function drawHistory(sessions, chosen, onChoose) {
  const list = byId('history-list');
  const focused = [...list.children].findIndex((row) => row.matches(':focus-within'));
  fill(list, ...[...sessions].reverse().map((stored) => {
    const verdict = stored.dispute ? 'failed' : (stored.verdict ?? (stored.serverSeed ? 'unchecked' : 'unrevealed'));
    const button = html('button', { type: 'button', 'aria-current': String(stored === chosen) },
      html('bdi', {}, say('sessionN', { serial: stored.seal.serial })),
      html('span', {}, say('roundCount', { count: stored.rounds.length })), html('b', { class: verdict }, say(verdict)));
    button.addEventListener('click', () => onChoose(stored));
    return html('li', {}, button);
  }));
  list.children[focused]?.querySelector('button')?.focus({ preventScroll: true });
}
