// Turns the page that verifies logs into one that also plays for points.

import { Api, isTemporary } from '../practice/api.js';
import { PracticeClient } from '../practice/client.js';
import { SessionStore } from '../practice/store.js';
import { asProblem } from '../replay/problem.js';
import { byId } from './dom.js';
import { applyLanguage } from './language.js';
import { PracticePanel, SLOW_MS } from './practice-panel.js';
import { WinsPanel } from './wins-panel.js';

/** Adds practice to the page, if the page came from a server that offers it. @param {import('./practice-panel.js').Page} page */
export async function offerPractice(page) {
  if (!location.protocol.startsWith('http')) return;
  const api = new Api(location.href);
  const store = new SessionStore(() => localStorage);
  let games = null;
  const timer = setTimeout(() => (byId('probing').hidden = false), SLOW_MS);
  try {
    games = await api.practiceGames();
    if (!games) return;
  } catch (error) {
    // A host that only serves the file has no such route. A service that is down gets the panel, which says so and can try again.
    const problem = asProblem(error);
    if (store.sessions.length === 0 && (!isTemporary(problem) || problem.code === 'badReply')) return;
  } finally {
    clearTimeout(timer);
    byId('probing').hidden = true;
    document.body.dataset.probed = '';
  }
  document.body.classList.add('practising');
  for (const id of ['practice', 'play-bar', 'change-game']) byId(id).hidden = false;
  byId('tagline').dataset.text = 'taglinePractice';
  byId('to-proof').setAttribute('href', '#side');
  byId('practice-intro').prepend(byId('showcase'));
  // Moved rather than reordered by style, so that the order of Tab is the order on screen.
  byId('side').append(byId('rounds'));
  byId('wins').after(byId('source'));
  const panel = new PracticePanel(new PracticeClient(api, store), page);
  new WinsPanel(api, page.viewer, page.clearStage, () => panel.isHidingWin);
  applyLanguage();
  await panel.run(() => panel.open(games));
}
