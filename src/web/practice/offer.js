// Checks a session that the server offers, before the player has a client seed for it.

import { isHex } from '../replay/bytes.js';
import { Problem } from '../replay/problem.js';
import { signatureCheck } from '../verify/ed25519.js';
import { nextStatement, sealStatement } from '../verify/statements.js';
import { expectReply } from './api.js';

/**
 * @typedef {object} Expected
 * @property {import('../replay/rules.js').Rules} rules
 * @property {boolean} blind
 * @property {unknown[]} publicKeys those that the operator publishes
 * @property {string[]} used the commitments of earlier sessions
 * @property {string | null} promised on a rotation, the `next_commitment` shown before
 * @property {import('../replay/log.js').Carried | null} carried
 */
/**
 * @typedef {object} Terms
 * @property {string} commitment
 * @property {boolean} [blind]
 * @property {string} nextCommitment
 * @property {string} [nextSignature]
 * @property {boolean} [unpromised] the commitment is not the one promised, as after an operator's `close-all`
 * @property {string} token
 * @property {string} rules in canonical form
 * @property {import('../replay/log.js').Seal} seal
 * @property {import('../replay/log.js').Carried | null} carried
 */

/** @param {any} offer an OpenedSession of the API @param {Expected} expected @returns {Terms} */
export function checkOffer(offer, { rules, blind, publicKeys, used, promised, carried }) {
  expectReply(offer?.seal && isHex(offer.seal.signature, 64) && isHex(offer.next_signature, 64) && Number.isSafeInteger(offer.seal.serial));
  const { commitment, next_commitment: nextCommitment, next_signature: nextSignature, token, seal: { public_key: publicKey, serial, signature } } = offer;
  expectReply([commitment, nextCommitment, token, publicKey].every((hex) => isHex(hex, 32)));
  const seal = { publicKey, practice: true, serial, signature };

  if (offer.rules_hash !== rules.hash) throw new Problem('offerOtherRules');
  if (!publicKeys.includes(publicKey)) throw new Problem('offerOtherKey');
  if (Boolean(offer.blind) !== blind) throw new Problem('offerOtherMode');
  const isSigned = signatureCheck(publicKey);
  if (!isSigned(sealStatement(seal, rules.hash, commitment, blind), signature)) throw new Problem('offerBadSeal');
  if (!isSigned(nextStatement(commitment, nextCommitment), nextSignature)) throw new Problem('offerBadNext');
  if (used.includes(commitment) || offer.rounds !== 0 || offer.client_seed !== null) throw new Problem('offerUsed');
  const sameCarried = offer.carried?.commitment === carried?.commitment && offer.carried?.progress === carried?.progress
    && offer.carried?.stake_sum === carried?.stakeSum;
  if (!sameCarried) throw new Problem('offerOtherCarried');
  // No cause to refuse: the client seed is still made after the commitment is seen.
  const unpromised = promised !== null && commitment !== promised;
  return { commitment, blind, nextCommitment, nextSignature, unpromised, token, rules: rules.canonical, seal, carried };
}
