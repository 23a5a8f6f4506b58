// An operator with a key of its own, so that it can sign every lie. Each hook of `cheat` alters one thing.

import { generateKeyPairSync, sign } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

import { toHex } from '../../src/web/replay/bytes.js';
import { JOURNEY_START, settle } from '../../src/web/replay/journey.js';
import { replayRound } from '../../src/web/replay/replay.js';
import { parseRules } from '../../src/web/replay/rules.js';
import { hashText } from '../../src/web/replay/sha256.js';
import { resolveRound } from '../../src/web/verify/resolve.js';
import { Seeds, commitmentOf } from '../../src/web/verify/seeds.js';
import { Chain, nextStatement, receiptStatement, sealStatement } from '../../src/web/verify/statements.js';
import { packRound, writeLog } from './forge.js';
import { checkpointOf, consistencyOf, inclusionOf } from './merkle.js';
import { stoppers, testRules } from './service.js';
import { gemfall, scratch } from './support.js';

export const RULES = parseRules(gemfall(['check', testRules('even'), '--canonical']));
export const STINGY = parseRules(RULES.canonical.replace('"pays":[20,', '"pays":[10,'));
export const seedOf = (serial) => hashText(`seed ${serial}`);

gemfall(['page', '--out', scratch('served.html')]);
const PAGE = readFileSync(scratch('served.html'));

class Operator {
  #keys = generateKeyPairSync('ed25519');
  publicKey = this.#keys.publicKey.export({ format: 'der', type: 'spki' }).subarray(-32).toString('hex');
  sessions = [];
  /** Of the public log. */
  leaves = [];

  constructor(cheat) {
    this.alter = (hook, honest, ...context) => cheat[hook]?.(honest, ...context) ?? honest;
  }

  sign(statement) {
    return sign(null, Buffer.from(statement), this.#keys.privateKey).toString('hex');
  }

  commit(asked, carried = null) {
    const blind = this.alter('blind', asked);
    const serial = this.sessions.length + 1;
    const serverSeed = this.alter('serverSeed', seedOf(serial), serial);
    const commitment = commitmentOf(this.alter('committedRules', RULES).hash, serverSeed, blind);
    const session = { rules: RULES, blind, commitment, serverSeed, carried, clientSeed: '', records: [], seal: { serial } };
    this.sessions.push(this.#seal(session));
    this.leaves.push(sealStatement(session.seal, RULES.hash, commitment, blind));
    const next = commitmentOf(RULES.hash, seedOf(serial + 1), blind);
    return this.alter('offer', {
      commitment,
      blind,
      rules_hash: RULES.hash,
      next_commitment: next,
      next_signature: this.sign(nextStatement(commitment, next)),
      seal: { public_key: this.publicKey, practice: true, serial, signature: session.seal.signature },
      carried: carried && { commitment: carried.commitment, progress: 0, stake_sum: 0 },
      client_seed: null,
      rounds: 0,
      token: hashText('token'),
    });
  }

  #seal(session) {
    const seal = { publicKey: this.publicKey, practice: true, serial: session.seal.serial };
    return Object.assign(session, { seal: { ...seal, signature: this.sign(sealStatement(seal, session.rules.hash, session.commitment, session.blind)) } });
  }

  play(session, asked) {
    const { nonce, stake, level: number, client_seed: clientSeed, link } = this.alter('request', asked);
    session.clientSeed = clientSeed;
    session.chain ??= new Chain(session);
    const level = RULES.levels[number - 1];
    const seeds = new Seeds(this.alter('dealingSeed', session.serverSeed, nonce), this.alter('dealingLink', link, clientSeed) ?? clientSeed);
    const unpacked = { round: this.alter('round', resolveRound(RULES, level, nonce, seeds.dealers(level, nonce)).round), prize: null };
    const packed = packRound(RULES, unpacked);
    const fields = session.chain.add(this.alter('played', settle(RULES, JOURNEY_START, stake, unpacked).played), packed);
    session.records.push({ nonce, stake, packed, link });
    const receipt = this.alter('receipt', { ...fields, signature: this.sign(receiptStatement(fields)) });
    return { rounds: [{ packed: toHex(packed), receipt }], revealed: false };
  }

  reveal(session) {
    return { revealed: true, server_seed: this.alter('revealedSeed', session.serverSeed), close: { closed_by: 'player' } };
  }

  /** Sealed and closed afresh, so that an altered log agrees with itself and with the public log. */
  log(session) {
    const log = this.#seal(this.alter('log', { ...session }));
    const chain = new Chain(log);
    for (const { nonce, stake, packed } of log.records) chain.add(replayRound(log.rules, JOURNEY_START, { nonce, stake, packed }).played, packed);
    const close = chain.closeStatement('player');
    if (!this.leaves.includes(close)) this.leaves.push(close);
    return writeLog({ ...log, close: { closer: 'player', signature: this.sign(close) } });
  }

  publicLog(commitment, query) {
    const leaves = this.alter('leaves', this.leaves);
    if (!commitment) return { hashes: consistencyOf(Number(query.get('from')), leaves) };
    const [seal, close] = ['seal', 'close'].map((kind) => leaves.findIndex((leaf) => leaf.startsWith(`gemfall/1/${kind}`) && leaf.includes(commitment)));
    const checkpoint = checkpointOf(leaves, this.alter('origin', `gemfall/practice/${this.publicKey}`, leaves), this.publicKey, (text) => this.sign(text));
    return { checkpoint, seal: inclusionOf(Math.max(seal, 0), leaves), close: close < 0 ? null : inclusionOf(close, leaves) };
  }

  answer({ pathname, searchParams }, body) {
    const [, , resource, id, action, subject] = pathname.split('/');
    if (resource === 'log') return this.publicLog(subject, searchParams);
    const session = this.sessions.find(({ commitment }) => commitment === id);
    if (resource === 'games') return { practice: true, games: [{ name: RULES.name, rules_hash: RULES.hash }] };
    if (resource === 'rules') return Buffer.from(this.alter('servedRules', RULES).canonical);
    if (resource === 'keys') return { keys: [{ public_key: this.alter('publishedKey', this.publicKey) }] };
    if (resource === 'practice') return id === 'top' ? { wins: this.alter('top', []) } : this.commit(Boolean(body.blind));
    if (action === 'rounds') return this.play(session, body);
    if (action === 'reveal') return this.reveal(session);
    if (action === 'rotate') return { previous: this.reveal(session), next: this.commit(session.blind, { commitment: id, progress: 0, stakeSum: 0 }) };
    return action === 'log' ? this.log(session) : { revealed: false };
  }
}

/** Serves on a free port, and returns the address. */
export async function serveCheating(cheat) {
  const operator = new Operator(cheat);
  const server = createServer(async (request, response) => {
    if (request.url === '/') return response.setHeader('content-type', 'text/html').end(PAGE);
    if (request.url.endsWith('/feed')) return response.setHeader('content-type', 'text/event-stream').write('event: round\ndata: {\n\n');
    const answer = operator.answer(new URL(request.url, 'http://127.0.0.1'), JSON.parse((await text(request)) || '{}'));
    response.end(answer instanceof Uint8Array ? answer : JSON.stringify(answer));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  stoppers.push(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/`;
}
