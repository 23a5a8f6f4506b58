//! ChaCha20 with a spin in each lane. `rand_chacha` cannot do this: its lanes are blocks of one stream.

use std::hint::black_box;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::align_stack;
use super::queue::{Fields, LABEL, label};
use crate::game::fair::{Key, Nonce, Stream};

pub(super) const BLOCK_WORDS: usize = 16;
/// How many vectors of blocks are made at once, to hide the latency of each operation.
pub(super) const INTERLEAVED: usize = 2;
const LOW_NONCE_WORD: usize = 14;
/// A batch's nonces lie in one aligned window of this many. So they share their high 32 bits, and
/// a label has room for the rest.
pub(super) const NONCE_WINDOW: u64 = 1 << (32 - label::NONCE_SHIFT);

/// One 32-bit word for each of several spins.
pub(super) type Words<S> = <S as Simd>::u32s;

/// The same less 2^31, which keeps their order: before AVX-512, x86 compares only signed numbers.
pub(super) type SignedWords<S> = <S as Simd>::i32s;

/// A block for each lane of `INTERLEAVED` vectors.
pub(super) type Blocks<S> = [[SignedWords<S>; BLOCK_WORDS]; INTERLEAVED];

pub(super) fn signed(word: u32) -> i32 {
    (word ^ 1 << 31).cast_signed()
}

#[inline(always)]
pub(super) fn unsigned<S: Simd>(words: SignedWords<S>) -> Words<S> {
    words.cast_unsigned() ^ 1 << 31
}

#[inline(always)]
pub(super) fn empty_blocks<S: Simd>(simd: S) -> Blocks<S> {
    [[SignedWords::<S>::splat(simd, 0); BLOCK_WORDS]; INTERLEAVED]
}

/// What the spins of a batch share: all that selects their words, but the nonce in their labels.
#[derive(Clone, Copy)]
pub(super) struct BatchKey<'a> {
    pub key: &'a Key,
    /// The first nonce of the window.
    pub window: u64,
    /// The spins' number in their rounds. The paid spin is 0.
    pub spin: usize,
}

impl BatchKey<'_> {
    pub fn nonce(&self, label: u64) -> Nonce {
        let offset = label as u32 >> label::NONCE_SHIFT;
        Nonce::new(self.window + u64::from(offset)).expect("a batch holds valid nonces")
    }

    /// One spin's words from a block on, made by `rand_chacha`.
    pub fn stream_from(&self, label: u64, block: u64) -> Stream {
        self.key.stream_from(self.nonce(label), self.counter(block) * BLOCK_WORDS as u64)
    }

    fn counter(&self, block: u64) -> u64 {
        ((self.spin as u64) << 32) + block
    }

    /// The input for a block, counted from the spin's first.
    pub fn block(&self, block: u64) -> BlockInput {
        BlockInput::new(self.key.bytes(), self.counter(block), (self.window >> 32) as u32)
    }

    /// The low halves of the nonces that the low halves of some labels name.
    #[inline(always)]
    pub fn low_nonces<S: Simd>(&self, labels: [Words<S>; INTERLEAVED]) -> [Words<S>; INTERLEAVED] {
        let mut nonces = labels;
        for nonce in &mut nonces {
            *nonce = (*nonce >> label::NONCE_SHIFT) + self.window as u32;
        }
        nonces
    }
}

/// The low halves of the labels from `at` on.
#[inline(always)]
pub(super) fn low_labels<S: Simd>(
    simd: S,
    queue: &Fields<'_>,
    at: usize,
) -> [Words<S>; INTERLEAVED] {
    let lanes = Words::<S>::LEN;
    let mut labels = [Words::<S>::splat(simd, 0); INTERLEAVED];
    for vector in 0..INTERLEAVED {
        let low: Words<S> = queue.load(simd, LABEL, at + vector * lanes).bitcast();
        let high: Words<S> = queue.load(simd, LABEL, at + vector * lanes + lanes / 2).bitcast();
        labels[vector] = low.unzip_low(high);
    }
    labels
}

/// A block's input, but for the low half of the nonce.
#[derive(Clone, Copy)]
pub(super) struct BlockInput {
    /// The state after the three quarter rounds that the nonce's low half does not reach.
    head_start: [u32; BLOCK_WORDS],
    signed: [i32; BLOCK_WORDS],
}

impl BlockInput {
    pub fn new(key: &[u8; 32], counter: u64, high_nonce: u32) -> Self {
        let mut words = [0; BLOCK_WORDS];
        let bytes = b"expand 32-byte k".as_chunks().0.iter().chain(key.as_chunks().0);
        words.iter_mut().zip(bytes).for_each(|(word, &bytes)| *word = u32::from_le_bytes(bytes));
        (words[12], words[13], words[15]) = (counter as u32, (counter >> 32) as u32, high_nonce);
        let mut x = words;
        for [a, b, c, d] in [[0, 4, 8, 12], [1, 5, 9, 13], [3, 7, 11, 15]] {
            for (sum, term, mixed, bits) in
                [(a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)]
            {
                x[sum] = x[sum].wrapping_add(x[term]);
                x[mixed] = (x[mixed] ^ x[sum]).rotate_left(bits);
            }
        }
        // Opaque, or the compiler would add the 2^31 in a step of its own.
        Self { head_start: x, signed: black_box(words.map(signed)) }
    }
}

/// The block for each of the nonces. Every pass calls this one copy.
#[simd]
#[inline(never)]
pub(super) fn make_blocks<S: Simd>(
    simd: S,
    input: &BlockInput,
    low_nonces: &[Words<S>; INTERLEAVED],
    output: &mut Blocks<S>,
) {
    align_stack();
    let mut state = [[low_nonces[0]; BLOCK_WORDS]; INTERLEAVED];
    for vector in 0..INTERLEAVED {
        for word in 0..BLOCK_WORDS {
            state[vector][word] = Words::<S>::splat(simd, input.head_start[word]);
        }
        state[vector][LOW_NONCE_WORD] = low_nonces[vector];
    }
    quarter_round::<S>(&mut state, [2, 6, 10, 14]);
    diagonal_round::<S>(&mut state);
    for _ in 1..10 {
        column_round::<S>(&mut state);
        diagonal_round::<S>(&mut state);
    }
    for vector in 0..INTERLEAVED {
        for word in 0..BLOCK_WORDS {
            output[vector][word] = state[vector][word].cast_signed() + input.signed[word];
        }
        output[vector][LOW_NONCE_WORD] += low_nonces[vector].cast_signed();
    }
}

#[inline(always)]
fn column_round<S: Simd>(state: &mut [[Words<S>; BLOCK_WORDS]; INTERLEAVED]) {
    quarter_round::<S>(state, [0, 4, 8, 12]);
    quarter_round::<S>(state, [1, 5, 9, 13]);
    quarter_round::<S>(state, [2, 6, 10, 14]);
    quarter_round::<S>(state, [3, 7, 11, 15]);
}

#[inline(always)]
fn diagonal_round<S: Simd>(state: &mut [[Words<S>; BLOCK_WORDS]; INTERLEAVED]) {
    quarter_round::<S>(state, [0, 5, 10, 15]);
    quarter_round::<S>(state, [1, 6, 11, 12]);
    quarter_round::<S>(state, [2, 7, 8, 13]);
    quarter_round::<S>(state, [3, 4, 9, 14]);
}

#[inline(always)]
fn quarter_round<S: Simd>(
    state: &mut [[Words<S>; BLOCK_WORDS]; INTERLEAVED],
    [a, b, c, d]: [usize; 4],
) {
    for x in state {
        x[a] += x[b];
        x[d] = rotate::<S>(x[d] ^ x[a], 16);
        x[c] += x[d];
        x[b] = rotate::<S>(x[b] ^ x[c], 12);
        x[a] += x[b];
        x[d] = rotate::<S>(x[d] ^ x[a], 8);
        x[c] += x[d];
        x[b] = rotate::<S>(x[b] ^ x[c], 7);
    }
}

#[inline(always)]
fn rotate<S: Simd>(words: Words<S>, bits: u32) -> Words<S> {
    words << bits | words >> (32 - bits)
}
