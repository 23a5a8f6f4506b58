//! ChaCha20 with a round in each lane. `rand_chacha` cannot do this: its lanes are blocks of one stream.

use std::hint::black_box;

use fearless_simd::prelude::*;

use super::plan::BLOCK_WORDS;

/// One 32-bit word for each of several rounds.
pub(super) type Words<S> = <S as Simd>::u32s;

/// The same less 2^31, which keeps their order: before AVX-512, x86 compares only signed numbers.
pub(super) type SignedWords<S> = <S as Simd>::i32s;

pub(super) fn signed(word: u32) -> i32 {
    (word ^ 1 << 31).cast_signed()
}

/// A block's input, but for the low half of the nonce.
#[derive(Clone, Copy)]
pub(super) struct BlockInput {
    words: [u32; BLOCK_WORDS],
    signed: [i32; BLOCK_WORDS],
}

/// How many vectors of blocks are made at once, to hide the latency of each operation.
pub(super) const WAYS: usize = 2;
const LOW_NONCE_WORD: usize = 14;

impl BlockInput {
    pub fn new(key: &[u8; 32], block: usize, high_nonce: u32) -> Self {
        let mut words = [0; BLOCK_WORDS];
        let bytes = b"expand 32-byte k".as_chunks().0.iter().chain(key.as_chunks().0);
        words.iter_mut().zip(bytes).for_each(|(word, &bytes)| *word = u32::from_le_bytes(bytes));
        words[12] = block as u32;
        words[15] = high_nonce;
        // Opaque, or the compiler would add the 2^31 in a step of its own.
        Self { words, signed: black_box(words.map(signed)) }
    }

    /// The block for `WAYS` vectors of nonces.
    #[inline(always)]
    pub fn blocks<S: Simd>(
        &self,
        simd: S,
        low_nonces: [Words<S>; WAYS],
        output: &mut [[SignedWords<S>; BLOCK_WORDS]; WAYS],
    ) {
        let mut start = [[low_nonces[0]; BLOCK_WORDS]; WAYS];
        for way in 0..WAYS {
            for word in 0..BLOCK_WORDS {
                start[way][word] = Words::<S>::splat(simd, self.words[word]);
            }
            start[way][LOW_NONCE_WORD] = low_nonces[way];
        }
        let mut state = start;
        // Outside the loop, so that the compiler hoists the parts that no nonce has reached yet.
        double_round::<S>(&mut state);
        for _ in 1..10 {
            double_round::<S>(&mut state);
        }
        for way in 0..WAYS {
            for word in 0..BLOCK_WORDS {
                output[way][word] = state[way][word].cast_signed() + self.signed[word];
            }
            output[way][LOW_NONCE_WORD] += low_nonces[way].cast_signed();
        }
    }
}

#[inline(always)]
fn double_round<S: Simd>(state: &mut [[Words<S>; BLOCK_WORDS]; WAYS]) {
    quarter_round::<S>(state, [0, 4, 8, 12]);
    quarter_round::<S>(state, [1, 5, 9, 13]);
    quarter_round::<S>(state, [2, 6, 10, 14]);
    quarter_round::<S>(state, [3, 7, 11, 15]);
    quarter_round::<S>(state, [0, 5, 10, 15]);
    quarter_round::<S>(state, [1, 6, 11, 12]);
    quarter_round::<S>(state, [2, 7, 8, 13]);
    quarter_round::<S>(state, [3, 4, 9, 14]);
}

#[inline(always)]
fn quarter_round<S: Simd>(state: &mut [[Words<S>; BLOCK_WORDS]; WAYS], [a, b, c, d]: [usize; 4]) {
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
