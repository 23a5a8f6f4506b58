//! Turns one block of each spin's keystream into gems on its tape.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::align_stack;
use super::keystream::{
    BLOCK_WORDS, BatchKey, Blocks, INTERLEAVED, Words, empty_blocks, low_labels, make_blocks,
    signed,
};
use super::plan::Plan;
use super::planes::{Code, Lanes, MAX_PLANES, bits};
use super::queue::{BATCH_SPINS, Fields, LABEL, Queue, label, tape_field};
use super::tape::{Half, Patch, TapePlan};
use crate::game::board::Gem;
use crate::game::fair::Stream;
use crate::input::limits::MAX_GEM_KINDS;

/// The keystreams of a batch's spins that are labelled `DISCARDED_A_WORD`.
pub(super) struct ScalarStreams {
    streams: Vec<Stream>,
    /// By slot, such a spin's index in `streams`.
    index_of: Vec<u16>,
}

impl Default for ScalarStreams {
    fn default() -> Self {
        Self { streams: Vec::new(), index_of: vec![0; BATCH_SPINS] }
    }
}

/// Deals to the spins of one batch.
pub(super) struct Dealer<'a> {
    key: BatchKey<'a>,
    tape: &'a TapePlan,
    scalar: &'a mut ScalarStreams,
}

#[simd]
pub(super) fn deal<S: Simd, const PLANES: usize>(
    simd: S,
    plan: &Plan,
    dealer: &mut Dealer<'_>,
    block: usize,
    queue: &mut Queue,
) {
    align_stack();
    let (tape, input, lanes) = (dealer.tape, dealer.key.block(block), Words::<S>::LEN);
    let (mut words, queue) = (empty_blocks(simd), &mut queue.fields());
    for at in (0..queue.len).step_by(INTERLEAVED * lanes) {
        let labels = low_labels(simd, queue, at);
        make_blocks(simd, &input, &dealer.key.low_nonces::<S>(labels), &mut words);

        let mut suspects = 0;
        for vector in 0..INTERLEAVED {
            let mut highest = words[vector][0];
            for &word in &words[vector] {
                highest = highest.max(word);
            }
            let discarded_earlier = (labels[vector] & label::DISCARDED_A_WORD as u32).simd_ne(0);
            let suspect = highest.simd_gt(tape.highest_safe_word) | discarded_earlier;
            suspects |= suspect.to_bitmask() << (vector * lanes);
        }
        for patch in &tape.blocks[block].patches {
            write_patch::<S, PLANES>(simd, plan.kinds, patch, &words, queue, at);
        }
        for lane in bits(suspects) {
            dealer.deal_again(PLANES, block, queue, at + lane);
        }
    }
}

#[inline(always)]
fn write_patch<S: Simd, const PLANES: usize>(
    simd: S,
    kinds: usize,
    patch: &Patch,
    words: &Blocks<S>,
    queue: &mut Fields<'_>,
    at: usize,
) {
    // With a constant number of gems the comparisons unroll, which halves their time.
    let [low, high] = match (PLANES, kinds) {
        (3, ..=5) => draw_halves::<S, PLANES, 5>(simd, patch, words),
        (3, 6) => draw_halves::<S, PLANES, 6>(simd, patch, words),
        (3, 7) => draw_halves::<S, PLANES, 7>(simd, patch, words),
        (3, _) => draw_halves::<S, PLANES, 8>(simd, patch, words),
        (_, ..=11) => draw_halves::<S, PLANES, 11>(simd, patch, words),
        (_, ..=13) => draw_halves::<S, PLANES, 13>(simd, patch, words),
        (_, _) => draw_halves::<S, PLANES, MAX_GEM_KINDS>(simd, patch, words),
    };
    for plane in 0..PLANES {
        let field = tape_field(PLANES, patch.tape_word, plane);
        for vector in 0..INTERLEAVED {
            let (first, second) = low[vector][plane].interleave(high[vector][plane]);
            for (index, drawn) in [first, second].into_iter().enumerate() {
                let at = at + (2 * vector + index) * Lanes::<S>::LEN;
                let mut cells: Lanes<S> = drawn.bitcast();
                if !patch.is_first {
                    cells |= queue.load(simd, field, at);
                }
                queue.store::<S>(field, at, cells);
            }
        }
    }
}

#[inline(always)]
fn draw_halves<S: Simd, const PLANES: usize, const KINDS: usize>(
    simd: S,
    patch: &Patch,
    words: &Blocks<S>,
) -> [[[Words<S>; PLANES]; INTERLEAVED]; 2] {
    [
        draw_half::<S, PLANES, KINDS>(simd, &patch.halves[0], words),
        draw_half::<S, PLANES, KINDS>(simd, &patch.halves[1], words),
    ]
}

/// The planes of one half of a tape word, on a level with at most `KINDS` gems.
#[inline(always)]
fn draw_half<S: Simd, const PLANES: usize, const KINDS: usize>(
    simd: S,
    half: &Half,
    words: &Blocks<S>,
) -> [[Words<S>; PLANES]; INTERLEAVED] {
    let zero = Words::<S>::splat(simd, 0);
    let mut planes = [[zero; PLANES]; INTERLEAVED];
    for draw in &half.draws {
        let bit = Words::<S>::splat(simd, draw.bit);
        for vector in 0..INTERLEAVED {
            let word = words[vector][draw.word % BLOCK_WORDS];
            for plane in 0..PLANES {
                // Passing to gem `n` flips the plane of the lowest bit of `n`.
                let (mut flipped, mut gem) = (S::mask32s::splat(simd, false), 1 << plane);
                while gem < KINDS {
                    flipped ^= word.simd_gt(draw.thresholds[gem - 1]);
                    gem += 2 << plane;
                }
                // Adding the bit, unlike XOR, compiles to one masked instruction.
                planes[vector][plane] += flipped.select(bit, zero);
            }
        }
    }
    for vector in 0..INTERLEAVED {
        for plane in 0..PLANES {
            planes[vector][plane] ^= half.start[plane];
        }
    }
    planes
}

impl<'a> Dealer<'a> {
    pub fn new(key: BatchKey<'a>, tape: &'a TapePlan, scalar: &'a mut ScalarStreams) -> Self {
        scalar.streams.clear();
        Self { key, tape, scalar }
    }

    /// Deals the block afresh from `rand_chacha` to one spin, and skips any discarded words.
    #[cold]
    #[inline(never)]
    fn deal_again(
        &mut self,
        plane_count: usize,
        block: usize,
        queue: &mut Fields<'_>,
        index: usize,
    ) {
        let Some(label) = queue.field_mut(LABEL).get_mut(index) else { return };
        let (slot, ScalarStreams { streams, index_of }) = (label::slot(*label), &mut *self.scalar);
        if *label & label::DISCARDED_A_WORD == 0 {
            *label |= label::DISCARDED_A_WORD;
            index_of[slot] = streams.len() as u16;
            streams.push(self.key.stream_from(*label, block));
        }
        let stream = &mut streams[usize::from(index_of[slot])];
        let block = &self.tape.blocks[block];
        let words = block.highest_kept_words.map(|highest| {
            loop {
                let word = signed(stream.word());
                if word <= highest {
                    break word;
                }
            }
        });

        for patch in &block.patches {
            let (mut planes, mut cells) = ([0; MAX_PLANES], 0);
            for (half, shift) in patch.halves.iter().zip([0, 32]) {
                for draw in &half.draws {
                    let passed =
                        draw.thresholds.iter().filter(|&&threshold| words[draw.word] > threshold);
                    let code = Code::of(Gem::from_index(draw.first_gem + passed.count()));
                    let bit = u64::from(draw.bit) << shift;
                    cells |= bit;
                    for (plane, bits) in planes.iter_mut().enumerate() {
                        *bits |= bit * u64::from(code.has(plane));
                    }
                }
            }
            for (plane, bits) in planes.into_iter().enumerate().take(plane_count) {
                let tape =
                    &mut queue.field_mut(tape_field(plane_count, patch.tape_word, plane))[index];
                *tape = *tape & !cells | bits;
            }
        }
    }
}
