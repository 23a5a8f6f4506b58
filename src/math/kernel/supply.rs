//! One round's draws in a row, for swap play. The first words come from the vector keystream.

use fearless_simd::prelude::*;

use super::keystream::{BlockInput, SignedWords, WAYS, Words};
use super::plan::BLOCK_WORDS;
use crate::game::fair::{Key, Nonce, Stream};
use crate::game::rules::Weights;

/// The rounds whose words are made together: two vectors at the widest.
pub(super) const GROUP_ROUNDS: usize = 32;
/// Enough for an 8×8 board and a dozen rows. Longer rounds go on from `rand_chacha`.
const READY_WORDS: usize = 10 * BLOCK_WORDS;

/// The first words of a group of rounds, by word and then by round.
pub(super) struct ReadyWords([[u32; GROUP_ROUNDS]; READY_WORDS]);

pub(super) struct Supply<'a> {
    ready: &'a ReadyWords,
    key: &'a Key,
    nonce: Nonce,
    taken: usize,
    rest: Option<Box<Stream>>,
}

/// A column's weights, with the gem that each top byte of a word decides, if it decides one.
pub(super) struct Drawer<'a> {
    weights: &'a Weights,
    by_top_byte: [Option<u8>; 256],
}

impl ReadyWords {
    pub fn new() -> Box<Self> {
        Box::new(Self([[0; GROUP_ROUNDS]; READY_WORDS]))
    }

    /// `first_nonce` is a multiple of `GROUP_ROUNDS`.
    #[inline(always)]
    pub fn fill<S: Simd>(&mut self, simd: S, key: &Key, first_nonce: u64) {
        let lanes = Words::<S>::LEN;
        let mut words = [[SignedWords::<S>::splat(simd, 0); BLOCK_WORDS]; WAYS];
        for (block, rows) in self.0.chunks_exact_mut(BLOCK_WORDS).enumerate() {
            let input = BlockInput::new(key.bytes(), block, (first_nonce >> 32) as u32);
            for at in (0..GROUP_ROUNDS).step_by(WAYS * lanes) {
                let nonces =
                    Words::<S>::from_fn(simd, |lane| first_nonce as u32 + (at + lane) as u32);
                input.blocks(simd, [nonces, nonces + lanes as u32], &mut words);
                for way in 0..WAYS {
                    for word in 0..BLOCK_WORDS {
                        (words[way][word].cast_unsigned() ^ (1 << 31))
                            .store_slice(&mut rows[word][at + way * lanes..][..lanes]);
                    }
                }
            }
        }
    }

    pub fn supply<'a>(&'a self, key: &'a Key, nonce: Nonce) -> Supply<'a> {
        Supply { ready: self, key, nonce, taken: 0, rest: None }
    }
}

impl Supply<'_> {
    #[inline(always)]
    fn word(&mut self) -> u32 {
        self.taken += 1;
        match self.ready.0.get(self.taken - 1) {
            Some(words) => words[self.nonce.get() as usize % GROUP_ROUNDS],
            None => self
                .rest
                .get_or_insert_with(|| self.key.stream_from(self.nonce, READY_WORDS as u64).into())
                .word(),
        }
    }
}

impl<'a> Drawer<'a> {
    pub fn new(weights: &'a Weights) -> Self {
        let (mut by_top_byte, mut start) = ([None; 256], 0_u64);
        for (&weight, gem) in weights.each().iter().zip(0..) {
            let end = start + u64::from(weight) * weights.words_per_ticket();
            (start.div_ceil(1 << 24)..end >> 24)
                .for_each(|byte| by_top_byte[byte as usize] = Some(gem));
            start = end;
        }
        Self { weights, by_top_byte }
    }

    #[cold]
    fn gem_for(&self, word: u32) -> Option<u8> {
        let (words_per_ticket, mut end) = (self.weights.words_per_ticket(), 0);
        let found = self.weights.each().iter().position(|&weight| {
            end += u64::from(weight) * words_per_ticket;
            u64::from(word) < end
        });
        found.map(|gem| gem as u8)
    }

    #[inline(always)]
    pub fn draw(&self, supply: &mut Supply<'_>) -> u8 {
        loop {
            let word = supply.word();
            if let Some(gem) =
                self.by_top_byte[(word >> 24) as usize].or_else(|| self.gem_for(word))
            {
                return gem;
            }
        }
    }
}
