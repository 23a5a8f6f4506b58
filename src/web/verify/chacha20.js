// The original ChaCha20, with a 64-bit counter and a 64-bit nonce, as a stream of words (spec 2.5).

/** "expand 32-byte k" */
const CONSTANTS = [0x61707865, 0x3320646e, 0x79622d32, 0x6b206574];

/** @param {number} word @param {number} by */
const rotate = (word, by) => (word << by) | (word >>> (32 - by));

/** @param {Int32Array} x @param {number} a @param {number} b @param {number} c @param {number} d */
function quarterRound(x, a, b, c, d) {
  x[a] += x[b]; x[d] = rotate(x[d] ^ x[a], 16);
  x[c] += x[d]; x[b] = rotate(x[b] ^ x[c], 12);
  x[a] += x[b]; x[d] = rotate(x[d] ^ x[a], 8);
  x[c] += x[d]; x[b] = rotate(x[b] ^ x[c], 7);
}

export class Words {
  /** How many words have been taken. */
  taken = 0;
  #input = new Int32Array(16);
  #block = new Int32Array(16);

  /** @param {Uint8Array} key @param {number} nonce up to 2^53 − 1 @param {number} [firstBlock] */
  constructor(key, nonce, firstBlock = 0) {
    const input = this.#input;
    input.set(CONSTANTS);
    for (let i = 0; i < 32; i++) input[4 + (i >> 2)] |= key[i] << (8 * (i & 3));
    input[12] = firstBlock % 2 ** 32;
    input[13] = Math.floor(firstBlock / 2 ** 32);
    input[14] = nonce % 2 ** 32;
    input[15] = Math.floor(nonce / 2 ** 32);
  }

  next() {
    const index = this.taken++ % 16;
    if (index === 0) this.#nextBlock();
    return this.#block[index] >>> 0;
  }

  #nextBlock() {
    const input = this.#input, x = this.#block;
    x.set(input);
    for (let doubleRound = 0; doubleRound < 10; doubleRound++) {
      for (let i = 0; i < 4; i++) quarterRound(x, i, 4 + i, 8 + i, 12 + i);
      for (let i = 0; i < 4; i++) quarterRound(x, i, 4 + ((i + 1) & 3), 8 + ((i + 2) & 3), 12 + ((i + 3) & 3));
    }
    for (let i = 0; i < 16; i++) x[i] += input[i];
    // No spin takes anywhere near 2^30 blocks, so the counter never carries into its high word.
    input[12]++;
  }
}
