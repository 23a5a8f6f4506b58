//! ChaCha20 with a round in each lane. `rand_chacha` cannot do this: its lanes are blocks of one stream.

use std::hint::black_box;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::Engine;
use super::plan::BLOCK_WORDS;

/// One 32-bit word for each of several rounds.
pub(super) type Words<S> = <S as Simd>::u32s;

/// A block's input, but for the low half of the nonce.
#[derive(Clone, Copy)]
pub(super) struct BlockInput([u32; BLOCK_WORDS]);

const LOW_NONCE_WORD: usize = 14;

impl BlockInput {
    pub fn new(key: &[u8; 32], block: usize, high_nonce: u32) -> Self {
        let mut words = [0; BLOCK_WORDS];
        let bytes = b"expand 32-byte k".as_chunks().0.iter().chain(key.as_chunks().0);
        words.iter_mut().zip(bytes).for_each(|(word, &bytes)| *word = u32::from_le_bytes(bytes));
        words[12] = block as u32;
        words[15] = high_nonce;
        Self(words)
    }

    /// The block for `WAYS` vectors of nonces. Interleaving two hides the latency of each operation.
    #[inline(always)]
    pub fn blocks<S: Simd, const WAYS: usize>(
        &self,
        simd: S,
        low_nonces: [Words<S>; WAYS],
    ) -> [[Words<S>; BLOCK_WORDS]; WAYS] {
        let mut start = [[low_nonces[0]; BLOCK_WORDS]; WAYS];
        for way in 0..WAYS {
            for word in 0..BLOCK_WORDS {
                start[way][word] = Words::<S>::splat(simd, self.0[word]);
            }
            start[way][LOW_NONCE_WORD] = low_nonces[way];
        }
        let mut state = start;
        // Outside the loop, so that the compiler hoists the parts that no nonce has reached yet.
        double_round::<S, WAYS>(&mut state);
        for _ in 1..10 {
            double_round::<S, WAYS>(&mut state);
        }
        for way in 0..WAYS {
            for word in 0..BLOCK_WORDS {
                state[way][word] += start[way][word];
            }
        }
        state
    }
}

#[inline(always)]
fn double_round<S: Simd, const WAYS: usize>(state: &mut [[Words<S>; BLOCK_WORDS]; WAYS]) {
    quarter_round::<S, WAYS>(state, [0, 4, 8, 12]);
    quarter_round::<S, WAYS>(state, [1, 5, 9, 13]);
    quarter_round::<S, WAYS>(state, [2, 6, 10, 14]);
    quarter_round::<S, WAYS>(state, [3, 7, 11, 15]);
    quarter_round::<S, WAYS>(state, [0, 5, 10, 15]);
    quarter_round::<S, WAYS>(state, [1, 6, 11, 12]);
    quarter_round::<S, WAYS>(state, [2, 7, 8, 13]);
    quarter_round::<S, WAYS>(state, [3, 4, 9, 14]);
}

#[inline(always)]
fn quarter_round<S: Simd, const WAYS: usize>(
    state: &mut [[Words<S>; BLOCK_WORDS]; WAYS],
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

/// Makes at least `blocks` blocks and does nothing with them: the yardstick of the benchmarks.
/// Gives the XOR of the first words of the first `blocks` streams of the zero key.
pub(crate) fn burn_keystream(engine: Engine, blocks: u32) -> Option<u32> {
    Some(dispatch!(engine.vectors?, simd => burn(simd, blocks)))
}

#[simd]
fn burn<S: Simd>(simd: S, blocks: u32) -> u32 {
    let lanes = Words::<S>::LEN as u32;
    let input = black_box(BlockInput::new(&[0; 32], 0, 0));
    let mut nonces = Words::<S>::from_fn(simd, |lane| lane as u32);
    let mut sums = [Words::<S>::splat(simd, 0); BLOCK_WORDS];
    for _ in 0..blocks.div_ceil(2 * lanes) {
        for block in input.blocks::<S, 2>(simd, [nonces, nonces + lanes]) {
            for (sum, word) in sums.iter_mut().zip(block) {
                *sum ^= word;
            }
        }
        nonces += 2 * lanes;
    }
    black_box(sums)[0].as_slice().iter().fold(0, |all, word| all ^ word)
}
