//! Turns one block of each round's keystream into gems on its tape.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::events::label;
use super::keystream::{BlockInput, SignedWords, WAYS, Words, signed};
use super::plan::{BLOCK_WORDS, Code, Half, Patch, Plan};
use super::queue::{LABEL, Lanes, Queue, tape_field};
use crate::game::board::Gem;
use crate::game::fair::{Key, Nonce, Stream};

/// Deals to the rounds of one batch, whose nonces share their high 32 bits.
pub(super) struct Dealer<'a> {
    pub key: &'a Key,
    pub plan: &'a Plan,
    pub first_nonce: u64,
    /// The keystreams of the rounds that are `OFF_BEAT`.
    pub streams: &'a mut Vec<Stream>,
    /// By slot, such a round's index in `streams`.
    pub stream_of: &'a mut [u16],
}

#[simd]
pub(super) fn deal<S: Simd, const PLANES: usize>(
    simd: S,
    dealer: &mut Dealer<'_>,
    block: usize,
    queue: &mut Queue,
) {
    let plan = dealer.plan;
    let input = BlockInput::new(dealer.key.bytes(), block, (dealer.first_nonce >> 32) as u32);
    let lanes = Words::<S>::LEN;
    let mut words = [[SignedWords::<S>::splat(simd, 0); BLOCK_WORDS]; WAYS];
    for at in (0..queue.len).step_by(WAYS * lanes) {
        let mut labels = [Words::<S>::splat(simd, 0); WAYS];
        let mut nonces = labels;
        for way in 0..WAYS {
            let low: Words<S> = queue.load(simd, LABEL, at + way * lanes).bitcast();
            let high: Words<S> = queue.load(simd, LABEL, at + way * lanes + lanes / 2).bitcast();
            labels[way] = low.unzip_low(high);
            nonces[way] = (labels[way] & label::SLOT as u32) + dealer.first_nonce as u32;
        }
        input.blocks(simd, nonces, &mut words);

        let mut suspects = 0;
        for way in 0..WAYS {
            let mut highest = words[way][0];
            for &word in &words[way] {
                highest = highest.max(word);
            }
            let off_beat = (labels[way] & label::OFF_BEAT as u32).simd_ne(0);
            suspects |=
                (highest.simd_gt(plan.highest_safe_word) | off_beat).to_bitmask() << (way * lanes);
        }
        for patch in &plan.blocks[block].patches {
            write_patch::<S, PLANES>(simd, plan.kinds, patch, &words, queue, at);
        }
        while suspects != 0 {
            dealer.deal_again::<PLANES>(block, queue, at + suspects.trailing_zeros() as usize);
            suspects &= suspects - 1;
        }
    }
}

#[inline(always)]
fn write_patch<S: Simd, const PLANES: usize>(
    simd: S,
    kinds: usize,
    patch: &Patch,
    words: &[[SignedWords<S>; BLOCK_WORDS]; WAYS],
    queue: &mut Queue,
    at: usize,
) {
    let low = draw_half::<S, PLANES>(simd, kinds, &patch.halves[0], words);
    let high = draw_half::<S, PLANES>(simd, kinds, &patch.halves[1], words);
    for plane in 0..PLANES {
        let field = tape_field::<PLANES>(patch.tape_word, plane);
        for way in 0..WAYS {
            let (first, second) = low[way][plane].interleave(high[way][plane]);
            for (index, drawn) in [first, second].into_iter().enumerate() {
                let at = at + (2 * way + index) * Lanes::<S>::LEN;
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
fn draw_half<S: Simd, const PLANES: usize>(
    simd: S,
    kinds: usize,
    half: &Half,
    words: &[[SignedWords<S>; BLOCK_WORDS]; WAYS],
) -> [[Words<S>; PLANES]; WAYS] {
    let zero = Words::<S>::splat(simd, 0);
    let mut start = [zero; PLANES];
    for (plane, &cells) in start.iter_mut().zip(&half.start) {
        *plane = Words::<S>::splat(simd, cells);
    }
    let mut planes = [start; WAYS];
    for draw in &half.draws {
        let bit = Words::<S>::splat(simd, draw.bit);
        for gem in 1..1_usize << PLANES {
            if gem >= kinds {
                break;
            }
            // Adding or subtracting the bit, unlike XOR, compiles to one masked instruction.
            let flipped = gem.trailing_zeros() as usize;
            let sets = Code::of(Gem::from_index(gem)).has(flipped);
            for way in 0..WAYS {
                let passed = words[way][draw.word % BLOCK_WORDS].simd_gt(draw.thresholds[gem - 1]);
                let (plane, change) = (&mut planes[way][flipped], passed.select(bit, zero));
                *plane = if sets { *plane + change } else { *plane - change };
            }
        }
    }
    planes
}

impl Dealer<'_> {
    /// Deals the block afresh from `rand_chacha` to one round, and skips any discarded words.
    #[cold]
    #[inline(never)]
    fn deal_again<const PLANES: usize>(&mut self, block: usize, queue: &mut Queue, index: usize) {
        let Some(label) = queue.field_mut(LABEL).get_mut(index) else { return };
        let slot = label::slot(*label);
        if *label & label::OFF_BEAT == 0 {
            *label |= label::OFF_BEAT;
            let nonce =
                Nonce::new(self.first_nonce + slot as u64).expect("a batch holds valid nonces");
            self.stream_of[slot] = self.streams.len() as u16;
            self.streams.push(self.key.stream_from(nonce, (block * BLOCK_WORDS) as u64));
        }
        let stream = &mut self.streams[usize::from(self.stream_of[slot])];
        let block = &self.plan.blocks[block];
        let words = block.highest_kept_words.map(|highest| {
            loop {
                let word = signed(stream.word());
                if word <= highest {
                    break word;
                }
            }
        });

        for patch in &block.patches {
            let (mut planes, mut cells) = ([0; PLANES], 0);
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
            for (plane, bits) in planes.into_iter().enumerate() {
                let tape =
                    &mut queue.field_mut(tape_field::<PLANES>(patch.tape_word, plane))[index];
                *tape = *tape & !cells | bits;
            }
        }
    }
}
