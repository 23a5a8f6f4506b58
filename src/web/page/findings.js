// Puts a report into words: what was proved, what was not, and what the log merely says.

import { builtInWithHash } from './built-in.js';
import { withCommas, language, say } from './language.js';

/** @typedef {import('../verify/verify.js').Pass} Pass */
/**
 * @typedef {object} Findings
 * @property {import('../verify/verify.js').Verdict | null} verdict null for a log from a later version
 * @property {string} reason
 * @property {string} [subject] what was judged, where the stage may show something else
 * @property {import('../replay/problem.js').Problem} [problem]
 * @property {{ text: string, onShow?: () => void }[]} [notes] what the reader should know whatever the verdict
 * @property {string[]} [proved]
 * @property {string[]} [unproved]
 * @property {[label: string, value: string][]} [facts]
 */

/** @param {Pass} report */
function proofs({ log, serverSeed, missingAnchors, keyGiven, blindGiven, inPublicLog, roundsReceipted, receiptsPastEnd }) {
  const count = log.records.length;
  const proved = count === 0 ? [] : [say(serverSeed ? 'provedRounds' : 'provedRules', { count })];
  const unproved = serverSeed ? [] : [say('unprovedGems')];
  if (log.trial) unproved.push(say('unprovedTrial'));
  for (const anchor of /** @type {const} */ (['commitment', 'rulesHash', 'clientSeed'])) {
    // No copy could prove more of a trial, and a log without rounds has no client seed.
    const worthGiving = !log.trial && (anchor !== 'clientSeed' || count > 0);
    if (!missingAnchors.includes(anchor)) proved.push(say(`proved_${anchor}`));
    else if (worthGiving) unproved.push(say(`unproved_${anchor}`));
  }
  if (log.trial) return { proved, unproved };

  if (log.blind) (blindGiven ? proved : unproved).push(say(blindGiven ? 'provedBlind' : 'unprovedBlind'));
  if (keyGiven) proved.push(say('provedKey'));
  else unproved.push(say(log.seal ? 'unprovedKey' : 'unprovedUnsigned'));
  if (inPublicLog) proved.push(say(`provedInLog_${inPublicLog}`));
  if (roundsReceipted === 0) {
    unproved.push(say('unprovedStakes'));
  } else {
    proved.push(say('provedReceipts', { nonce: roundsReceipted - 1 }));
    unproved.push(say(roundsReceipted < count ? 'unprovedLaterStakes' : 'unprovedLaterRounds', { nonce: roundsReceipted - 1 }));
  }
  if (receiptsPastEnd > 0) unproved.push(say('unprovedPastEnd', { count: receiptsPastEnd }));
  return { proved, unproved };
}

/** @param {Pass} report */
function facts({ log, serverSeed, totalCost, totalWin }) {
  const { seal, close, carried } = log;
  /** @type {[import('./language.js').Label, string | null][]} */
  const all = [
    ['game', builtInWithHash(log.rules.hash) ? say('builtInGame', { name: log.rules.name }) : log.rules.name],
    ['commitment', log.commitment],
    ['rulesHash', log.rules.hash],
    ['clientSeed', log.clientSeed && `“${log.clientSeed}”`],
    ['sessionMode', log.blind ? say('blind') : null],
    ['serverSeed', serverSeed ?? say('notRevealed')],
    ['publicKey', seal && seal.publicKey],
    ['serial', seal && say(seal.practice ? 'serialPractice' : 'serialReal', { serial: seal.serial })],
    ['closedBy', close && say(`closer_${close.closer}`)],
    ['carried', carried && say('carriedFrom', carried)],
    ['rounds', say('totals', { count: withCommas(log.records.length), stake: withCommas(totalCost), win: withCommas(totalWin) })],
  ];
  return all.flatMap(([label, value]) => (value ? [/** @type {[string, string]} */ ([say(label), value])] : []));
}

/** @param {import('../verify/verify.js').Report} report @returns {Findings} */
export function findingsOf(report) {
  if ('problem' in report) return { verdict: report.verdict, reason: report.problem.explain(language()), problem: report.problem };
  const { verdict, log: { trial, records } } = report;
  const reason = say(records.length === 0 ? 'reason_noRounds' : trial ? 'reason_trial' : `reason_${verdict}`);
  return { verdict, reason, ...proofs(report), facts: facts(report) };
}
