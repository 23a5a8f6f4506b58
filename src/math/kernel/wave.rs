//! The order of the passes over a batch of spins; the pseudocode at the top of the kernel, in Rust.

use std::mem;

use fearless_simd::dispatch;

use super::clear::{clear, route_by_tape};
use super::deal::{Dealer, ScalarStreams, deal};
use super::events::Events;
use super::fall::{Fill, advance};
use super::keystream::BatchKey;
use super::plan::{Plan, Source};
use super::queue::{LABEL, Queue, label};
use super::reels::{Positions, ReelPlan, draw_stops, gather_planes};
use super::scorer::Scorer;
use super::tape::TapePlan;

/// The working memory of the vector passes.
#[derive(Default)]
pub(super) struct Waves {
    active: Queue,
    ready: Queue,
    waiting: Queue,
    streams: ScalarStreams,
    pub positions: Positions,
    pub events: Events,
}

impl Waves {
    /// Starts a batch with a spin for each of these nonces, which count from their window's first.
    pub fn start(&mut self, nonces: impl ExactSizeIterator<Item = u32>) {
        (self.ready.len, self.waiting.len) = (nonces.len(), 0);
        for (slot, (label, nonce)) in
            self.ready.fields().field_mut(LABEL).iter_mut().zip(nonces).enumerate()
        {
            *label = slot as u64 | u64::from(nonce) << label::NONCE_SHIFT;
        }
    }

    /// Deals the batch and scores every step. The spins' ends are left in `events`.
    pub fn play(&mut self, plan: &Plan, key: BatchKey<'_>, scorer: &mut Scorer<'_>) {
        match &plan.source {
            Source::Tape(tape) => self.play_tape(plan, tape, key, scorer),
            Source::Reels(reels) => {
                let Self { ready, positions, .. } = self;
                dispatch!(plan.vectors, simd => draw_stops(simd, reels, &key, ready, positions));
                self.play_stops(plan, reels, scorer);
            }
        }
    }

    /// The labels of the spins that outgrew the tape.
    pub fn unfinished(&self) -> &[u64] {
        self.waiting.field(LABEL)
    }

    fn play_tape(
        &mut self,
        plan: &Plan,
        tape: &TapePlan,
        key: BatchKey<'_>,
        scorer: &mut Scorer<'_>,
    ) {
        let Self { active, ready, waiting, streams, events, .. } = self;
        let dealer = &mut Dealer::new(key, tape, streams);
        for block in 0..tape.opening_blocks {
            vector_pass!(deal(plan, dealer, block, ready));
        }
        let mut block = tape.opening_blocks - 1;
        let mut fill = Fill { is_opening: true, tape_words: tape.blocks[block].tape_words };
        loop {
            vector_pass!(advance(plan, fill, ready, active, &mut events.ends));
            if active.len > 0 {
                vector_pass!(clear(plan, active, events));
                scorer.score_step(events);
            } else if waiting.len > 0 && block + 1 < tape.blocks.len() {
                block += 1;
                vector_pass!(deal(plan, dealer, block, waiting));
                mem::swap(waiting, active);
            } else {
                return;
            }
            let dealt = &tape.blocks[block];
            dispatch!(plan.vectors, simd => route_by_tape(simd, plan, dealt, [active, ready, waiting]));
            fill = Fill { is_opening: false, tape_words: dealt.tape_words };
        }
    }

    /// The same as `play`, for a batch whose `positions` are set.
    pub fn play_stops(&mut self, plan: &Plan, reels: &ReelPlan, scorer: &mut Scorer<'_>) {
        let Self { active, ready, positions, events, .. } = self;
        reels.look_up_opening(ready.len, positions);
        let mut fill = Fill { is_opening: true, tape_words: 0 };
        while ready.len > 0 {
            dispatch!(plan.vectors, simd => gather_planes(simd, plan.planes, positions, ready));
            vector_pass!(advance(plan, fill, ready, active, &mut events.ends));
            vector_pass!(clear(plan, active, events));
            scorer.score_step(events);
            reels.look_up_refills(active, positions);
            mem::swap(active, ready);
            fill.is_opening = false;
        }
    }
}
