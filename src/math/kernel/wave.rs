//! The order of the passes over a batch; the pseudocode at the top of the kernel, in Rust.

use std::mem;
use std::ops::Range;

use fearless_simd::prelude::*;

use super::books::{Books, Counts};
use super::clear::{clear, sort};
use super::deal::{Dealer, deal};
use super::events::Events;
use super::fall::advance;
use super::plan::Plan;
use super::queue::{BATCH_ROUNDS, LABEL, Queue};
use crate::game::fair::Stream;
use crate::game::round::Resolver;
use crate::math::tally::Tally;

pub(super) struct Buffers {
    queues: [Queue; 3],
    events: Events,
    played: Vec<u64>,
    streams: Vec<Stream>,
    stream_of: Vec<u16>,
    counts: Counts,
}

impl Buffers {
    pub fn new() -> Self {
        Self {
            queues: [Queue::new(), Queue::new(), Queue::new()],
            events: Events::default(),
            played: Vec::with_capacity(BATCH_ROUNDS),
            streams: Vec::new(),
            stream_of: vec![0; BATCH_ROUNDS],
            counts: Counts::new(),
        }
    }
}

pub(super) fn play<S: Simd>(
    simd: S,
    resolver: &Resolver<'_>,
    plan: &Plan,
    nonces: Range<u64>,
    buffers: &mut Buffers,
    tally: &mut Tally,
) {
    let play = match (plan.planes, plan.matching.directions().len()) {
        (3, 2) => play_batches::<S, 3, 2>,
        (3, _) => play_batches::<S, 3, 4>,
        (_, 2) => play_batches::<S, 4, 2>,
        (_, _) => play_batches::<S, 4, 4>,
    };
    play(simd, resolver, plan, nonces, buffers, tally);
}

fn play_batches<S: Simd, const PLANES: usize, const DIRECTIONS: usize>(
    simd: S,
    resolver: &Resolver<'_>,
    plan: &Plan,
    mut nonces: Range<u64>,
    buffers: &mut Buffers,
    tally: &mut Tally,
) {
    let Buffers { queues: [active, ready, waiting], events, played, streams, stream_of, counts } =
        buffers;
    let mut books = Books::new(resolver, plan, tally, counts);
    while !nonces.is_empty() {
        // Ending at a multiple of the batch size keeps the high half of the nonce the same in all lanes.
        let first_nonce = nonces.start;
        nonces.start = nonces.end.min((first_nonce + 1).next_multiple_of(BATCH_ROUNDS as u64));
        let rounds = (nonces.start - first_nonce) as usize;
        streams.clear();
        let mut dealer = Dealer { key: &resolver.key, plan, first_nonce, streams, stream_of };

        ready.len = rounds;
        ready.field_mut(LABEL).iter_mut().zip(0..).for_each(|(label, slot)| *label = slot);
        for block in 0..plan.opening_blocks {
            deal::<S, PLANES>(simd, &mut dealer, block, ready);
        }
        let mut block = plan.opening_blocks - 1;
        advance::<S, PLANES, DIRECTIONS, true>(
            simd,
            plan,
            plan.blocks[block].tape_words,
            ready,
            active,
        );
        played.clear();
        played.extend(active.field(LABEL));

        loop {
            let dealt = &plan.blocks[block];
            while active.len > 0 {
                clear::<S, PLANES, DIRECTIONS>(simd, plan, active, events);
                books.enter(events);
                sort::<S, PLANES>(simd, dealt, active, ready, waiting);
                advance::<S, PLANES, DIRECTIONS, false>(
                    simd,
                    plan,
                    dealt.tape_words,
                    ready,
                    active,
                );
            }
            block += 1;
            let Some(dealt) = plan.blocks.get(block).filter(|_| waiting.len > 0) else { break };
            deal::<S, PLANES>(simd, &mut dealer, block, waiting);
            mem::swap(waiting, active);
            sort::<S, PLANES>(simd, dealt, active, ready, waiting);
            advance::<S, PLANES, DIRECTIONS, false>(simd, plan, dealt.tape_words, ready, active);
        }
        books.close(first_nonce, rounds, played, waiting.field(LABEL));
        waiting.len = 0;
    }
    books.finish();
}
