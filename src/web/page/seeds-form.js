// Plays one round straight from rules and seeds, for a player who has no log.

import { settle } from '../replay/journey.js';
import { linkBefore } from '../replay/links.js';
import { MAX_STAKE } from '../replay/log.js';
import { Problem, asProblem } from '../replay/problem.js';
import { checkGivenSeed } from '../verify/copies.js';
import { resolveRound } from '../verify/resolve.js';
import { Seeds, commitmentOf } from '../verify/seeds.js';
import { looksLikeRules, typedClientSeed, typedHex, typedRules, typedRulesHash, typedStake } from '../verify/typed.js';
import { builtInGames, builtInWithHash } from './built-in.js';
import { byId, field, fill, html, setText } from './dom.js';
import { focusFirstProblem, readField, showFieldProblem, wholeNumber } from './fields.js';
import { findingsOf } from './findings.js';
import { gameAbout, gameTitle, levelOptions, onLanguage, say, times } from './language.js';

/** Following a link further back than this to the client seed would freeze the page. */
const MOST_LINKS = 200_000;

/** The rules themselves, or the hash of a built-in game. @param {string} text */
function typedGame(text) {
  const rules = looksLikeRules(text) ? typedRules(text) : builtInWithHash(typedRulesHash(text));
  if (!rules) throw new Problem('hashNotBuiltIn');
  return rules;
}

/**
 * A blind round is drawn with its link. The client seed that the player kept would give a round that was never played.
 * @param {string | undefined} link @param {string} clientSeed @param {number} nonce
 * @param {boolean | null} blind what the commitment shows, if it shows either
 */
function linkProblem(link, clientSeed, nonce, blind) {
  if (!link) return blind ? new Problem('linkNeeded') : null;
  if (blind === false) return new Problem('linkNotBlind');
  if (nonce >= MOST_LINKS) return new Problem('linkTooFar');
  let first = link;
  for (let left = nonce + 1; left > 0; left--) first = linkBefore(first);
  return first === clientSeed ? null : new Problem('linkNotOfRound', { nonce });
}

/**
 * Like a trial's, these seeds are the author's own choice, so the verdict is `consistent` at best.
 * @param {import('../replay/rules.js').Rules} rules @param {Seeds} seeds @param {number} nonce
 * @param {{ commitment?: string, blind: boolean }} anchor
 * @returns {import('./findings.js').Findings}
 */
function findings(rules, seeds, nonce, { commitment, blind }) {
  try {
    if (commitment) checkGivenSeed(seeds.serverSeed, rules.hash, commitment, blind);
  } catch (error) {
    return findingsOf({ verdict: 'failed', problem: asProblem(error) });
  }
  /** @type {[string, string][]} */
  const facts = [[say('rulesHash'), rules.hash], [say('commitment'), commitmentOf(rules.hash, seeds.serverSeed, blind)]];
  if (rules.bonus) {
    const prize = seeds.prize(rules.bonus.table, nonce);
    facts.push([say('hunt'), say('prizeIfDue', { prize, pay: times(rules.bonus.pays[prize - 1]) })]);
  }
  return {
    verdict: 'consistent',
    reason: say('reason_seeds'),
    proved: commitment ? [say('provedSeed')] : [],
    unproved: [say('unprovedPlayed'), ...(commitment ? [] : [say('unprovedSeed')])],
    facts,
  };
}

export class SeedsForm {
  /** The game chosen or pasted so far. @type {import('../replay/rules.js').Rules | null} */
  #rules = null;

  /** @param {import('./viewer.js').Viewer} viewer @param {import('./verdict.js').VerdictPanel} verdict @param {() => void} clearStage */
  constructor(viewer, verdict, clearStage) {
    this.viewer = viewer;
    this.verdict = verdict;
    this.clearStage = clearStage;
    byId('seeds-game').prepend(...builtInGames().map(({ hash }) => html('option', { value: hash })));
    field('seeds-game').value = builtInGames()[0].hash;
    byId('seeds').addEventListener('input', ({ target }) => {
      if (verdict.owner === this) verdict.clear();
      if (!(target instanceof HTMLElement)) return;
      showFieldProblem(target.id, null);
      if (target.id === 'seeds-game' || target.id === 'seeds-rules') this.#draw();
      else this.#drawLevelHint();
    });
    byId('seeds').addEventListener('submit', (event) => {
      event.preventDefault();
      this.#play();
    });
    onLanguage(() => this.#draw());
  }

  #draw() {
    const chosen = builtInWithHash(field('seeds-game').value);
    builtInGames().forEach(({ name }, i) => fill(byId('seeds-game').children[i], gameTitle(name)));
    setText('seeds-about', chosen ? gameAbout(chosen.name) : '');
    try {
      this.#rules = chosen ?? typedGame(field('seeds-rules').value);
    } catch (error) {
      // Half-typed rules get their message only when the form is sent.
      asProblem(error);
      this.#rules = null;
    }
    const rules = this.#rules;
    byId('seeds-rules-box').hidden = Boolean(chosen);
    if (chosen) showFieldProblem('seeds-rules', null);
    const name = rules && (builtInWithHash(rules.hash) ? say('builtInGame', { name: rules.name }) : rules.name);
    setText('seeds-hash', rules && name ? say('gameWithHash', { name, hash: rules.hash }) : '');
    const level = Number(field('seeds-level').value) || 1;
    fill(byId('seeds-level'), ...levelOptions(rules?.levels ?? []));
    field('seeds-level').value = String(level <= (rules?.levels.length ?? 0) ? level : 1);
    this.#drawLevelHint();
  }

  #drawLevelHint() {
    const rules = this.#rules;
    const level = rules?.levels[Number(field('seeds-level').value) - 1];
    const hints = [rules && rules.levels.length > 1 && say(rules.bricks ? 'levelByBricks' : 'levelByChoice'), level?.moves && say('firstLegalMoves')];
    setText('seeds-hint', hints.filter(Boolean).join(' '));
  }

  #play() {
    const { viewer } = this;
    const rules = builtInWithHash(field('seeds-game').value) ?? readField('seeds-rules', typedGame, true);
    const serverSeed = readField('seeds-server', typedHex, true);
    const clientSeed = readField('seeds-client', typedClientSeed, true);
    const nonce = readField('seeds-nonce', wholeNumber(0, Number.MAX_SAFE_INTEGER), true);
    const stake = readField('seeds-stake', (text) => typedStake(text, rules?.stakeStep ?? 1, MAX_STAKE), true);
    const commitment = readField('seeds-commitment', typedHex);
    const link = readField('seeds-link', typedHex);
    if (focusFirstProblem(byId('seeds')) || !rules || !serverSeed || !clientSeed || !stake || nonce === undefined) return;
    const blind = [false, true].find((kind) => commitment === commitmentOf(rules.hash, serverSeed, kind)) ?? null;
    const isInDoubt = !link && !commitment && /^[0-9a-f]{64}$/.test(clientSeed);
    showFieldProblem('seeds-link', isInDoubt ? new Problem('linkOrCommitment') : linkProblem(link, clientSeed, nonce, blind));
    if (focusFirstProblem(byId('seeds'))) return;

    const [seeds, anchor] = [new Seeds(serverSeed, link ?? clientSeed), { commitment, blind: Boolean(link) }];
    const level = rules.levels[Number(field('seeds-level').value) - 1];
    const { round } = resolveRound(rules, level, nonce, seeds.dealers(level, nonce));
    const { played } = settle(rules, null, stake, { round, prize: null });
    this.clearStage();
    const note = level.moves ? () => say('firstLegalMoves') : undefined;
    viewer.load({ source: { rules, count: 1, at: () => ({ played, before: null, after: null }) }, seedsOf: () => seeds, anchor, note });
    viewer.playback.playFrom(0);
    viewer.bringIntoView();
    this.verdict.show(() => findings(rules, seeds, nonce, anchor), { owner: this });
  }
}
