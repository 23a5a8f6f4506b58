//! Draws the factors of the multiplier gems on spins' last boards.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::events::Event;
use super::keystream::{
    BLOCK_WORDS, BatchKey, INTERLEAVED, Words, empty_blocks, make_blocks, signed,
};
use super::lookup::DrawTable;
use crate::game::fair::Purpose;

pub(super) struct FactorPlan {
    pub table: DrawTable,
    pub values: Vec<u32>,
}

/// Sets the sum of the factors beside each spin's end.
#[simd]
pub(super) fn draw_factors<S: Simd>(
    simd: S,
    factors: &FactorPlan,
    key: &BatchKey<'_>,
    ends: &mut [(Event, u32)],
) {
    let (input, lanes) = (key.block(Purpose::Factors.first_block(0)), Words::<S>::LEN);
    let mut words = empty_blocks(simd);
    let mut labels = [Words::<S>::splat(simd, 0); INTERLEAVED];
    for ends in ends.chunks_mut(INTERLEAVED * lanes) {
        for (index, (end, _)) in ends.iter().enumerate() {
            labels[index / lanes].as_mut_slice()[index % lanes] = end.0 as u32;
        }
        make_blocks(simd, &input, &key.low_nonces::<S>(labels), &mut words);
        for (index, (end, sum)) in ends.iter_mut().enumerate() {
            let (block, gems) = (&words[index / lanes], end.multiplier_gems());
            let mut block_suffices = gems <= BLOCK_WORDS;
            for word in block.iter().take(gems) {
                let word = word.as_slice()[index % lanes] ^ signed(0);
                match factors.table.entry_for(word.cast_unsigned()) {
                    Some(entry) => *sum += factors.values[usize::from(entry)],
                    None => block_suffices = false,
                }
            }
            if !block_suffices {
                *sum = factors.draw_again(key, *end);
            }
        }
    }
}

impl FactorPlan {
    /// The same from `rand_chacha`, for a spin with a discarded word or with very many gems.
    #[cold]
    fn draw_again(&self, key: &BatchKey<'_>, end: Event) -> u32 {
        let mut stream = key.stream_from(end.0, Purpose::Factors.first_block(0));
        let entries = (0..end.multiplier_gems()).map(|_| self.table.draw(|| stream.word()));
        entries.map(|entry| self.values[usize::from(entry)]).sum()
    }
}
