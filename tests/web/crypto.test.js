// The primitives, against Node's OpenSSL and the specification's worked round.

import assert from 'node:assert/strict';
import { createCipheriv, createHash, createPrivateKey, createPublicKey, sign } from 'node:crypto';
import { test } from 'node:test';

import { fromHex, fromUtf8, toHex, toUtf8 } from '../../src/web/replay/bytes.js';
import { unpackRound } from '../../src/web/replay/packed.js';
import { parseRules } from '../../src/web/replay/rules.js';
import { sha256 } from '../../src/web/replay/sha256.js';
import { Words } from '../../src/web/verify/chacha20.js';
import { signatureCheck } from '../../src/web/verify/ed25519.js';
import { COFACTORED_ONLY, findSignedReceipts } from '../../src/web/verify/native-ed25519.js';
import { receiptStatement } from '../../src/web/verify/statements.js';
import { resolveRound } from '../../src/web/verify/resolve.js';
import { draw } from '../../src/web/verify/dealing.js';
import { Seeds, commitmentOf } from '../../src/web/verify/seeds.js';
import { traceGem } from '../../src/web/verify/trace.js';
import { sha512 } from '../../src/web/verify/sha512.js';
import { gemfall, inRepository, seeded } from './support.js';

const hex = (digits) => Buffer.from(digits, 'hex');

test('SHA-256 and SHA-512 agree with OpenSSL across every padding boundary', () => {
  for (let length = 0; length < 300; length++) {
    const bytes = Uint8Array.from({ length }, (_, i) => i * 37 + length);
    assert.equal(toHex(sha256(bytes)), createHash('sha256').update(bytes).digest('hex'));
    assert.equal(toHex(sha512(bytes)), createHash('sha512').update(bytes).digest('hex'));
  }
});

test('ChaCha20 agrees with OpenSSL, with both halves of the nonce', () => {
  const key = hex(seeded('key').hex());
  for (const nonce of [0, 2 ** 31, 2 ** 32, Number.MAX_SAFE_INTEGER]) {
    const iv = Buffer.alloc(16);
    iv.writeBigUInt64LE(BigInt(nonce), 8);
    const stream = createCipheriv('chacha20', key, iv).update(Buffer.alloc(400));
    const words = new Words(key, nonce);
    for (let at = 0; at < stream.length; at += 4) assert.equal(words.next(), stream.readUInt32LE(at));
  }
});

test('a draw discards the words past the last whole ticket', () => {
  const table = { weights: [1, 0, 2], total: 3 };
  const drawFrom = (...words) => draw(table, { next: () => words.shift() });
  assert.deepEqual([drawFrom(1431655764), drawFrom(1431655765), drawFrom(2 ** 32 - 2), drawFrom(2 ** 32 - 1, 0)], [1, 3, 3, 1]);
});

test('the worked round of spec section 13', () => {
  const rules = parseRules(gemfall(['check', inRepository('tests/rules/duobao.toml'), '--canonical']));
  const seeds = new Seeds('0123456789abcdef'.repeat(4), 'lucky');
  const [level] = rules.levels;
  assert.equal(commitmentOf(rules.hash, seeds.serverSeed), 'aa7e150e37b33118013620f9082457faaaf8b43e567339cc032b022091fce956');
  assert.deepEqual(traceGem(level, seeds.spinWords(level, 1, 0), 1).attempts, [{ index: 1, word: 1175740431, ticket: 28, gem: 1 }]);
  const { round } = unpackRound(rules, 1, hex('b00001e207e000d02dc0000000308da66da164abc5b08302'));
  assert.deepEqual(resolveRound(rules, level, 1, seeds.dealers(level, 1)).round, round);
  assert.deepEqual([round.pay, round.drills], [150, 3]);
});

test('hex and UTF-8 lose nothing silently', () => {
  for (const bad of ['0', '000', '0g', 'AB', '0\n']) assert.throws(() => fromHex(bad, 1), RangeError);
  assert.throws(() => toUtf8('a\ud800'), RangeError);
  assert.equal(fromUtf8(toUtf8('\ufeff💎')), '\ufeff💎');
  assert.equal(fromUtf8(Uint8Array.of(0xed, 0xa0, 0x80)), null);
});

const ORDER = 2n ** 252n + 27742317777372353535851937790883648493n;
const IDENTITY = `01${'00'.repeat(31)}`;
const toScalar = (bytes) => BigInt(`0x${Buffer.from(bytes).reverse().toString('hex')}`);
const scalarHex = (scalar) => hex(scalar.toString(16).padStart(64, '0')).reverse().toString('hex');

function keyPair(seed) {
  const key = createPrivateKey({ key: hex(`302e020100300506032b657004220420${seed}`), format: 'der', type: 'pkcs8' });
  const publicKey = createPublicKey(key).export({ format: 'der', type: 'spki' }).subarray(-32).toString('hex');
  const half = toScalar(createHash('sha512').update(hex(seed)).digest().subarray(0, 32));
  const secret = (BigInt.asUintN(254, half) & ~7n) | (1n << 254n);
  return { publicKey, secret, signed: (message) => sign(null, Buffer.from(message), key).toString('hex') };
}

test('Ed25519 accepts what OpenSSL signs, and nothing near it', () => {
  const random = seeded('signatures');
  for (let i = 0; i < 16; i++) {
    const { publicKey, signed } = keyPair(random.hex());
    const message = '玉'.repeat(i * 7);
    const isSigned = signatureCheck(publicKey);
    assert.ok(isSigned(message, signed(message)));
    assert.ok(!isSigned(`${message}.`, signed(message)));
    const flipped = hex(signed(message));
    flipped[4 * i + 3] ^= 0x80;
    assert.ok(!isSigned(message, flipped.toString('hex')));
    assert.ok(!signatureCheck(random.hex())(message, signed(message)));
  }
});

// Each of these satisfies the group equation, so only strictness refuses it.
test('Ed25519 is strict', () => {
  const { publicKey, secret, signed } = keyPair('07'.repeat(32));
  const isSigned = signatureCheck(publicKey);
  const sound = signed('m');
  assert.ok(!isSigned('m', sound.slice(0, 64) + scalarHex(toScalar(hex(sound.slice(64))) + ORDER)), 'S past the order');

  const challenge = toScalar(createHash('sha512').update(hex(IDENTITY + publicKey)).update('m').digest());
  const smallR = IDENTITY + scalarHex((challenge * secret) % ORDER);
  assert.ok(!isSigned('m', smallR), 'R of small order');

  const forAnyMessage = publicKey + scalarHex(secret % ORDER);
  const orderEight = 'c7176a703d4dd84fba3c0b760d10670f2a2053fa2c39ccc64ec7fd7792ac037a';
  for (const smallKey of [IDENTITY, '00'.repeat(32), orderEight]) {
    const check = signatureCheck(smallKey);
    for (let i = 0; i < 64; i++) assert.ok(!check(String(i), forAnyMessage), 'a key of small order');
  }
});

test('the platform’s Ed25519 is believed only within the strict rules', async (t) => {
  const { publicKey, secret, signed } = keyPair('07'.repeat(32));
  const fields = { commitment: 'c', nonce: 0, level: 1, stake: 1, win: 0, bonus_win: 0, result: 'r', previous: 'p' };
  const sound = signed(receiptStatement(fields));
  const challenge = toScalar(createHash('sha512').update(hex(IDENTITY + publicKey)).update(receiptStatement(fields)).digest());
  const lax = [sound.slice(0, 64) + scalarHex(toScalar(hex(sound.slice(64))) + ORDER), IDENTITY + scalarHex((challenge * secret) % ORDER)];
  const receipts = [sound, ...lax, signed('other')].map((signature) => ({ ...fields, signature }));
  const accepted = async (key = publicKey) => [...(await findSignedReceipts(key, receipts, () => true)).receipts].map((receipt) => receipts.indexOf(receipt)).sort();
  assert.deepEqual(await accepted(), [0]);
  assert.ok(!signatureCheck(COFACTORED_ONLY.publicKey)(COFACTORED_ONLY.message, COFACTORED_ONLY.signature));

  // A platform that accepts everything but the probe shows which checks are ours.
  const { mock } = t.mock.method(crypto.subtle, 'verify', async (_, key, signature) => Buffer.from(signature).toString('hex') !== COFACTORED_ONLY.signature);
  assert.deepEqual([await accepted(), await accepted(IDENTITY)], [[0, 3], []]);
  mock.mockImplementation(async () => true);
  assert.deepEqual(await accepted(), []);
});
