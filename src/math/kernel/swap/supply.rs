//! One round's draws in a row, for swap play. The first words come from the vector keystream.

use fearless_simd::prelude::*;

use crate::game::fair::{Key, Nonce, Stream};
use crate::math::kernel::keystream::{
    BLOCK_WORDS, BlockInput, INTERLEAVED, Words, empty_blocks, make_blocks, unsigned,
};

/// The rounds whose words are made together: two vectors at the widest.
pub(super) const GROUP_ROUNDS: usize = 32;
/// Enough for an 8×8 board and a dozen rows. Longer rounds go on from `rand_chacha`.
const READY_WORDS: usize = 10 * BLOCK_WORDS;

/// The first words of a group of rounds, by word and then by round.
pub(super) struct ReadyWords([[u32; GROUP_ROUNDS]; READY_WORDS]);

pub(super) struct WordSupply<'a> {
    ready: &'a ReadyWords,
    key: &'a Key,
    nonce: Nonce,
    taken: usize,
    rest: Option<Box<Stream>>,
}

impl ReadyWords {
    pub fn new() -> Box<Self> {
        Box::new(Self([[0; GROUP_ROUNDS]; READY_WORDS]))
    }

    /// `first_nonce` is a multiple of `GROUP_ROUNDS`.
    #[inline(always)]
    pub fn fill<S: Simd>(&mut self, simd: S, key: &Key, first_nonce: u64) {
        let lanes = Words::<S>::LEN;
        let mut words = empty_blocks(simd);
        for (block, rows) in self.0.chunks_exact_mut(BLOCK_WORDS).enumerate() {
            let input = BlockInput::new(key.bytes(), block as u64, (first_nonce >> 32) as u32);
            for at in (0..GROUP_ROUNDS).step_by(INTERLEAVED * lanes) {
                let nonces =
                    Words::<S>::from_fn(simd, |lane| first_nonce as u32 + (at + lane) as u32);
                make_blocks(simd, &input, &[nonces, nonces + lanes as u32], &mut words);
                for vector in 0..INTERLEAVED {
                    for word in 0..BLOCK_WORDS {
                        unsigned::<S>(words[vector][word])
                            .store_slice(&mut rows[word][at + vector * lanes..][..lanes]);
                    }
                }
            }
        }
    }

    pub fn supply<'a>(&'a self, key: &'a Key, nonce: Nonce) -> WordSupply<'a> {
        WordSupply { ready: self, key, nonce, taken: 0, rest: None }
    }
}

impl WordSupply<'_> {
    #[inline(always)]
    pub fn word(&mut self) -> u32 {
        self.taken += 1;
        match self.ready.0.get(self.taken - 1) {
            Some(words) => words[self.nonce.get() as usize % GROUP_ROUNDS],
            None => self.later_word(),
        }
    }

    #[cold]
    #[inline(never)]
    fn later_word(&mut self) -> u32 {
        let stream = || self.key.stream_from(self.nonce, READY_WORDS as u64).into();
        self.rest.get_or_insert_with(stream).word()
    }
}
