//! Turns one block of each spin's keystream into gems on its tape.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::align_stack;
use super::keystream::{
    BLOCK_WORDS, BatchKey, Blocks, INTERLEAVED, Words, empty_blocks, low_labels, make_blocks,
};
use super::plan::Plan;
use super::planes::{Lanes, MAX_BASE_GEMS, MAX_PLANES, bits, transposed};
use super::queue::{BATCH_SPINS, Fields, LABEL, Queue, label, tape_field};
use super::tape::{Half, Patch, Place, TapePlan};
use crate::game::board::Gem;
use crate::game::fair::Stream;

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
pub(super) fn deal<S: Simd, const PLANES: usize, const EXTENDED: bool>(
    simd: S,
    plan: &Plan,
    dealer: &mut Dealer<'_>,
    block: usize,
    queue: &mut Queue,
) {
    align_stack();
    let (tape, input, lanes) = (dealer.tape, dealer.key.block(block as u64), Words::<S>::LEN);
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
            if EXTENDED {
                for first in (0..plan.planes).step_by(MAX_PLANES) {
                    let halves = [
                        flip_half::<S>(simd, &patch.halves[0], first / MAX_PLANES, &words),
                        flip_half::<S>(simd, &patch.halves[1], first / MAX_PLANES, &words),
                    ];
                    store_patch::<S, MAX_PLANES>(
                        simd,
                        patch,
                        halves,
                        [first, plan.planes],
                        queue,
                        at,
                    );
                }
            } else {
                write_patch::<S, PLANES>(simd, plan.kinds, patch, &words, queue, at);
            }
        }
        for lane in bits(suspects) {
            dealer.deal_again(plan, block, queue, at + lane);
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
    let halves = match (PLANES, kinds) {
        (3, ..=5) => draw_halves::<S, PLANES, 5>(simd, patch, words),
        (3, 6) => draw_halves::<S, PLANES, 6>(simd, patch, words),
        (3, 7) => draw_halves::<S, PLANES, 7>(simd, patch, words),
        (3, _) => draw_halves::<S, PLANES, 8>(simd, patch, words),
        (_, ..=11) => draw_halves::<S, PLANES, 11>(simd, patch, words),
        (_, ..=13) => draw_halves::<S, PLANES, 13>(simd, patch, words),
        (_, _) => draw_halves::<S, PLANES, MAX_BASE_GEMS>(simd, patch, words),
    };
    store_patch::<S, PLANES>(simd, patch, halves, [0, PLANES], queue, at);
}

/// Stores the planes from `first` on, as far as the tape has `planes`.
#[inline(always)]
fn store_patch<S: Simd, const PLANES: usize>(
    simd: S,
    patch: &Patch,
    [low, high]: [[[Words<S>; PLANES]; INTERLEAVED]; 2],
    [first, planes]: [usize; 2],
    queue: &mut Fields<'_>,
    at: usize,
) {
    for plane in 0..PLANES {
        if first + plane == planes {
            break;
        }
        let field = tape_field(planes, patch.tape_word, first + plane);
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

/// The same for an extended plan: the planes of base gems if `part` is 0, and else those of forms.
#[inline(always)]
fn flip_half<S: Simd>(
    simd: S,
    half: &Half,
    part: usize,
    words: &Blocks<S>,
) -> [[Words<S>; MAX_PLANES]; INTERLEAVED] {
    let mut columns = [[Words::<S>::splat(simd, 0); 4]; INTERLEAVED];
    for column in 0..4 {
        let draws = &half.columns[column];
        let mut gems = [Words::<S>::splat(simd, draws.start[part]); INTERLEAVED];
        for flip in &draws.flips[part] {
            for vector in 0..INTERLEAVED {
                let passes =
                    words[vector][flip.word as usize % BLOCK_WORDS].simd_gt(flip.threshold);
                gems[vector] = passes.select(gems[vector] ^ flip.bits, gems[vector]);
            }
        }
        for vector in 0..INTERLEAVED {
            columns[vector][column] = gems[vector];
        }
    }
    for vector in 0..INTERLEAVED {
        columns[vector] = transposed::<S>(columns[vector]);
    }
    columns
}

impl<'a> Dealer<'a> {
    pub fn new(key: BatchKey<'a>, tape: &'a TapePlan, scalar: &'a mut ScalarStreams) -> Self {
        scalar.streams.clear();
        Self { key, tape, scalar }
    }

    /// Deals the block afresh from `rand_chacha` to one spin, and skips any discarded words.
    #[cold]
    #[inline(never)]
    fn deal_again(&mut self, plan: &Plan, block: usize, queue: &mut Fields<'_>, index: usize) {
        let Some(label) = queue.field_mut(LABEL).get_mut(index) else { return };
        let (slot, ScalarStreams { streams, index_of }) = (label::slot(*label), &mut *self.scalar);
        if *label & label::DISCARDED_A_WORD == 0 {
            *label |= label::DISCARDED_A_WORD;
            index_of[slot] = streams.len() as u16;
            streams.push(self.key.stream_from(*label, block as u64));
        }
        let stream = &mut streams[usize::from(index_of[slot])];
        for &Place { tape_word, bit, table } in &self.tape.blocks[block].places {
            let gem = self.tape.tables[table].draw(|| stream.word());
            let code = plan.codes.of(Gem::from_index(gem.into()));
            for plane in 0..plan.planes {
                let tape = &mut queue.field_mut(tape_field(plan.planes, tape_word, plane))[index];
                *tape = *tape & !(1 << bit) | u64::from(code.has(plane)) << bit;
            }
        }
    }
}
