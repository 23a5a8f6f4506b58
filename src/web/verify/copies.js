// Compares the player's own copies with a log, and names the usual mix-ups (spec 7.2, checks 2 and 3).

import { Problem } from '../replay/problem.js';
import { commitmentOf } from './seeds.js';

/** @typedef {import('../replay/log.js').Log} Log */
/**
 * What a player kept. Hashes, keys and the server seed are lower-case hex.
 * @typedef {object} Copies
 * @property {string} [commitment]
 * @property {string} [rulesHash]
 * @property {string} [clientSeed]
 * @property {string} [serverSeed]
 * @property {string[]} [publicKeys]
 * @property {boolean} [blind] true if the session must be blind
 * @property {import('./statements.js').Receipt[]} [receipts]
 * @property {import('./statements.js').MovesReceipt[]} [moves]
 * @property {import('./receipts.js').ShownFigures[]} [shown]
 * @property {{ commitment: string, serial: number, signature: string, closeSignature?: string }[]} [seals] as the player was shown them
 * @property {string | import('./public-log.js').SessionProof} [checkpoint] of the public log, alone or with the proof that it holds the session
 */

/** @param {Log} log @param {string} given */
function commitmentProblem(log, given) {
  if (given === log.serverSeed || commitmentOf(log.rules.hash, given, log.blind) === log.commitment) return new Problem('commitmentIsSeed');
  if (given === log.rules.hash) return new Problem('commitmentIsRulesHash');
  if (given === log.seal?.publicKey) return new Problem('commitmentIsKey');
  if (given === log.carried?.commitment) return new Problem('commitmentIsEarlier');
  return new Problem('otherCommitment', { logged: log.commitment });
}

/** What leaves no mark on a screen, or passes for a plain space between two words. */
const UNSEEN = /[\p{C}\p{Default_Ignorable_Code_Point}]|[^\S ]|(?<=^ *) | (?= *$)|(?<= ) /gu;

/** In quotes, with each unseen character as its code point. @param {string} text */
const spelledOut = (text) => `"${text.replace(UNSEEN, (unseen) => `⟨U+${unseen.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}⟩`)}"`;

/** @param {string} logged @param {string} given */
function clientSeedProblem(logged, given) {
  const values = { logged: spelledOut(logged), given: spelledOut(given) };
  /** @param {string} text */
  const folded = (text) => text.normalize('NFKC').toLowerCase();
  if (logged === '') return new Problem('clientSeedUnused');
  if (logged.trim() === given.trim()) return new Problem('clientSeedSpaces', values);
  if (logged.replace(UNSEEN, '') === given.replace(UNSEEN, '')) return new Problem('clientSeedUnseen', values);
  return new Problem(folded(logged) === folded(given) ? 'clientSeedLookalike' : 'otherClientSeed', values);
}

/** @param {Log} log @param {Copies} copies */
export function checkAnchors(log, { commitment, rulesHash, clientSeed, blind }) {
  if (commitment !== undefined && commitment !== log.commitment) throw commitmentProblem(log, commitment);
  if (rulesHash !== undefined && rulesHash !== log.rules.hash) {
    throw new Problem(rulesHash === log.commitment ? 'rulesHashIsCommitment' : 'otherRules', { logged: log.rules.hash });
  }
  if (blind && !log.blind) throw new Problem('notBlind');
  // An unrevealed log without rounds may have been saved before the first, or while it was open (7.4).
  if (log.records.length === 0 && !log.serverSeed) return;
  if (clientSeed !== undefined && clientSeed !== log.clientSeed) throw clientSeedProblem(log.clientSeed, clientSeed);
}

/**
 * Throws unless a seed that the player gave is the one committed to.
 * @param {string} serverSeed @param {string} rulesHash @param {string} commitment @param {boolean} [blind]
 */
export function checkGivenSeed(serverSeed, rulesHash, commitment, blind) {
  if (commitmentOf(rulesHash, serverSeed, blind) === commitment) return;
  if (serverSeed === commitment) throw new Problem('seedIsCommitment');
  if (commitmentOf(rulesHash, commitment, blind) === serverSeed) throw new Problem('seedAndCommitmentSwapped');
  throw new Problem(serverSeed === rulesHash ? 'seedIsRulesHash' : 'otherServerSeed');
}

/**
 * @param {Log} log @param {Copies} copies
 * @returns {string | null} the seed that was committed to, if it is known
 */
export function checkServerSeed(log, { serverSeed }) {
  if (log.serverSeed && commitmentOf(log.rules.hash, log.serverSeed, log.blind) !== log.commitment) throw new Problem('brokenCommitment');
  if (serverSeed !== undefined) checkGivenSeed(serverSeed, log.rules.hash, log.commitment, log.blind);
  return log.serverSeed ?? serverSeed ?? null;
}
