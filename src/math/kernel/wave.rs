//! The order of the passes over a batch of spins; the pseudocode at the top of the kernel, in Rust.

use std::mem;

use fearless_simd::dispatch;

use super::clear::{clear, route_by_tape};
use super::deal::{Dealer, ScalarStreams, deal};
use super::events::Events;
use super::fall::{Fill, advance};
use super::firing::{EffectBuffers, EffectState, make_effect_words};
use super::keystream::BatchKey;
use super::layout::{SideStops, draw_layout};
use super::plan::{Plan, Source};
use super::queue::{LABEL, Queue, label};
use super::reels::{Positions, ReelPlan, draw_stops, gather_planes};
use super::scorer::Scorer;
use super::tape::TapePlan;

/// The working memory of the vector passes.
#[derive(Default)]
pub(super) struct Waves {
    queues: Queues,
    streams: ScalarStreams,
    pub positions: Positions,
    pub effects: EffectBuffers,
    pub events: Events,
}

struct Queues {
    active: Queue,
    ready: Queue,
    waiting: Queue,
    side_stops: Box<SideStops>,
}

impl Default for Queues {
    fn default() -> Self {
        let [active, ready, waiting] = Default::default();
        Self { active, ready, waiting, side_stops: Box::new([[0; _]; _]) }
    }
}

/// One batch on its way through the passes.
struct Batch<'a, 'b> {
    plan: &'a Plan,
    queues: &'a mut Queues,
    events: &'a mut Events,
    effects: EffectState<'a>,
    scorer: &'a mut Scorer<'b>,
}

impl Waves {
    /// Starts a batch with a spin for each of these nonces, which count from their window's first.
    pub fn start(&mut self, nonces: impl ExactSizeIterator<Item = u32>) {
        let Queues { ready, waiting, .. } = &mut self.queues;
        (ready.len, waiting.len) = (nonces.len(), 0);
        for (slot, (label, nonce)) in
            ready.fields().field_mut(LABEL).iter_mut().zip(nonces).enumerate()
        {
            *label = slot as u64 | u64::from(nonce) << label::NONCE_SHIFT;
        }
    }

    /// Deals the batch and scores every step. The spins' ends are left in `events`.
    pub fn play(&mut self, plan: &Plan, key: BatchKey<'_>, scorer: &mut Scorer<'_>) {
        let Self { queues, streams, positions, effects, events } = self;
        let mut effects = effects.start(&plan.effects, queues.ready.len, Some(key));
        let Queues { ready, side_stops, .. } = queues;
        if plan.layout.is_drawn() {
            dispatch!(plan.vectors, simd => draw_layout(simd, &plan.layout, &key, ready, side_stops));
        }
        if plan.effects.draws {
            dispatch!(plan.vectors, simd => make_effect_words(simd, &key, ready, &mut effects));
        }
        let batch = Batch { plan, queues, events, effects, scorer };
        match &plan.source {
            Source::Tape(tape) => batch.play_tape(tape, &mut Dealer::new(key, tape, streams)),
            Source::Reels(reels) => {
                let ready = &mut batch.queues.ready;
                dispatch!(plan.vectors, simd => draw_stops(simd, reels, &key, ready, positions));
                batch.play_reels(reels, positions);
            }
        }
    }

    /// The same for a batch whose `positions` are set, on a level that draws nothing else.
    pub fn play_stops(&mut self, plan: &Plan, reels: &ReelPlan, scorer: &mut Scorer<'_>) {
        let Self { queues, positions, effects, events, .. } = self;
        let effects = effects.start(&plan.effects, queues.ready.len, None);
        Batch { plan, queues, events, effects, scorer }.play_reels(reels, positions);
    }

    /// The labels of the spins that outgrew the tape.
    pub fn unfinished(&self) -> &[u64] {
        self.queues.waiting.field(LABEL)
    }
}

impl Batch<'_, '_> {
    fn play_tape(mut self, tape: &TapePlan, dealer: &mut Dealer<'_>) {
        let plan = self.plan;
        for block in 0..tape.opening_blocks {
            vector_pass!(deal(plan, dealer, block, &mut self.queues.ready));
        }
        let mut block = tape.opening_blocks - 1;
        let mut fill = Fill { is_opening: true, tape_words: tape.blocks[block].tape_words };
        loop {
            self.step(fill);
            let Queues { active, ready, waiting, .. } = &mut *self.queues;
            if active.len == 0 {
                if waiting.len == 0 || block + 1 == tape.blocks.len() {
                    return;
                }
                block += 1;
                vector_pass!(deal(plan, dealer, block, waiting));
                mem::swap(waiting, active);
            }
            let dealt = &tape.blocks[block];
            dispatch!(plan.vectors, simd => route_by_tape(simd, plan, dealt, [active, ready, waiting]));
            fill = Fill { is_opening: false, tape_words: dealt.tape_words };
        }
    }

    fn play_reels(mut self, reels: &ReelPlan, positions: &mut Positions) {
        let (plan, mut fill) = (self.plan, Fill { is_opening: true, tape_words: 0 });
        reels.look_up_opening(self.queues.ready.len, positions);
        while self.queues.ready.len > 0 {
            dispatch!(plan.vectors, simd => gather_planes(simd, plan.planes, positions, &mut self.queues.ready));
            self.step(fill);
            let Queues { active, ready, .. } = &mut *self.queues;
            reels.look_up_refills(active, positions);
            mem::swap(active, ready);
            fill.is_opening = false;
        }
    }

    /// Makes the ready spins' next boards, and searches and scores them. Those that may go on are
    /// left active.
    fn step(&mut self, fill: Fill) {
        let Self { plan, queues, events, effects, scorer } = self;
        let Queues { active, ready, side_stops, .. } = &mut **queues;
        plan.layout.look_up_side_gems(fill.is_opening, ready, side_stops);
        vector_pass!(advance(*plan, fill, [ready, active], events, effects));
        scorer.score_effects(&mut events.effects);
        if active.len > 0 {
            vector_pass!(clear(*plan, active, events, effects));
            scorer.score_step(events);
        }
        if !plan.cascades {
            active.len = 0;
        }
    }
}
