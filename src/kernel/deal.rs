//! Turns one block of each round's keystream into gems on its tape.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::books::label;
use super::keystream::{BlockInput, Words};
use super::plan::{BLOCK_WORDS, Code, Draw, Patch, Plan, place_of_draw};
use super::queue::{LABEL, Lanes, Queue, tape_field};
use crate::board::Gem;
use crate::fair::Nonce;
use crate::round::Resolver;

/// Deals to the rounds of one batch, whose nonces share their high 32 bits.
pub(super) struct Dealer<'a> {
    pub resolver: &'a Resolver<'a>,
    pub plan: &'a Plan,
    pub first_nonce: u64,
    /// By slot, the words discarded so far. Valid only where the label has `OFF_BEAT`.
    pub discarded: &'a mut [u32],
}

#[simd]
pub(super) fn deal<S: Simd, const PLANES: usize, const WAYS: usize>(
    simd: S,
    dealer: &mut Dealer<'_>,
    block: usize,
    queue: &mut Queue,
) {
    let plan = dealer.plan;
    let input =
        BlockInput::new(dealer.resolver.key.bytes(), block, (dealer.first_nonce >> 32) as u32);
    let lanes = Words::<S>::LEN;
    for at in (0..queue.len).step_by(WAYS * lanes) {
        let mut labels = [Words::<S>::splat(simd, 0); WAYS];
        let mut nonces = labels;
        for way in 0..WAYS {
            let low: Words<S> = queue.load(simd, LABEL, at + way * lanes).bitcast();
            let high: Words<S> = queue.load(simd, LABEL, at + way * lanes + lanes / 2).bitcast();
            labels[way] = low.unzip_low(high);
            nonces[way] = (labels[way] & label::SLOT as u32) + dealer.first_nonce as u32;
        }
        let words = input.blocks::<S, WAYS>(simd, nonces);
        for patch in &plan.blocks[block].patches {
            write_patch::<S, PLANES, WAYS>(simd, plan.kinds, patch, &words, queue, at);
        }

        let mut suspects = 0;
        for way in 0..WAYS {
            let mut highest = words[way][0];
            for word in words[way] {
                highest = highest.max(word);
            }
            let off_beat = (labels[way] & label::OFF_BEAT as u32).simd_ne(0);
            suspects |=
                (highest.simd_gt(plan.highest_safe_word) | off_beat).to_bitmask() << (way * lanes);
        }
        if suspects != 0 {
            dealer.deal_again::<PLANES>(block, queue, at, suspects);
        }
    }
}

#[inline(always)]
fn write_patch<S: Simd, const PLANES: usize, const WAYS: usize>(
    simd: S,
    kinds: usize,
    patch: &Patch,
    words: &[[Words<S>; BLOCK_WORDS]; WAYS],
    queue: &mut Queue,
    at: usize,
) {
    let low = draw_half::<S, PLANES, WAYS>(simd, kinds, &patch.halves[0], words);
    let high = draw_half::<S, PLANES, WAYS>(simd, kinds, &patch.halves[1], words);
    for plane in 0..PLANES {
        let field = tape_field::<PLANES>(patch.tape_word, plane);
        for way in 0..WAYS {
            let (first, second) = low[way][plane].interleave(high[way][plane]);
            for (index, drawn) in [first, second].into_iter().enumerate() {
                let at = at + (2 * way + index) * Lanes::<S>::LEN;
                let mut cells = drawn.bitcast::<Lanes<S>>() ^ patch.start[plane];
                if !patch.is_first {
                    cells |= queue.load(simd, field, at);
                }
                queue.store::<S>(field, at, cells);
            }
        }
    }
}

#[inline(always)]
fn draw_half<S: Simd, const PLANES: usize, const WAYS: usize>(
    simd: S,
    kinds: usize,
    draws: &[Draw],
    words: &[[Words<S>; BLOCK_WORDS]; WAYS],
) -> [[Words<S>; PLANES]; WAYS] {
    let zero = Words::<S>::splat(simd, 0);
    let mut planes = [[zero; PLANES]; WAYS];
    for draw in draws {
        let bit = Words::<S>::splat(simd, draw.bit);
        for gem in 1..1_usize << PLANES {
            if gem >= kinds {
                break;
            }
            for way in 0..WAYS {
                let word = (words[way][draw.word % BLOCK_WORDS] ^ 1 << 31).cast_signed();
                let passed = word.simd_gt(draw.thresholds[gem - 1]);
                planes[way][gem.trailing_zeros() as usize] ^= passed.select(bit, zero);
            }
        }
    }
    planes
}

impl Dealer<'_> {
    /// Deals the block afresh from `rand_chacha`, to the rounds that `lanes` has bits for.
    #[cold]
    #[inline(never)]
    fn deal_again<const PLANES: usize>(
        &mut self,
        block: usize,
        queue: &mut Queue,
        at: usize,
        lanes: u64,
    ) {
        let level = self.resolver.level;
        let draws = block * BLOCK_WORDS..(block + 1) * BLOCK_WORDS;
        for index in (at..queue.len.min(at + 64)).filter(|index| lanes >> (index - at) & 1 == 1) {
            let label = &mut queue.field_mut(LABEL)[index];
            let slot = label::slot(*label);
            let discarded = if *label & label::OFF_BEAT == 0 { 0 } else { self.discarded[slot] };
            *label |= label::OFF_BEAT;

            let nonce =
                Nonce::new(self.first_nonce + slot as u64).expect("a batch holds valid nonces");
            let mut stream = self.resolver.key.stream(nonce);
            stream.seek(draws.start as u64 + u64::from(discarded));
            for n in draws.clone() {
                let weights = level.weights(n % level.columns(), n / level.columns());
                let code = Code::of(Gem::from_index(stream.draw(weights)));
                let (tape_word, bit) = place_of_draw(n, level.columns());
                for plane in 0..PLANES {
                    let cells = &mut queue.field_mut(tape_field::<PLANES>(tape_word, plane))[index];
                    *cells = *cells & !(1 << bit) | u64::from(code.has(plane)) << bit;
                }
            }
            self.discarded[slot] = (stream.position() - draws.end as u64) as u32;
        }
    }
}
