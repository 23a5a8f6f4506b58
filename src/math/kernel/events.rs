//! What the vectors tell the scalar half of the kernel: one word for each group.

use std::mem;

use fearless_simd::prelude::*;

use super::plan::MAX_SIDE;
use super::queue::{BATCH_ROUNDS, Lanes, Which, packed};

/// The bits of a round's label. An event is a label with a group's size, gem and shape added.
pub(super) mod label {
    /// The round's place in its batch.
    pub const SLOT: u64 = super::BATCH_ROUNDS as u64 - 1;
    pub const SIZE_SHIFT: u32 = 16;
    pub const CODE_SHIFT: u32 = 23;
    pub const SHAPE_SHIFT: u32 = 27;
    /// The round may have discarded a word, so its draws no longer line up with the blocks.
    pub const OFF_BEAT: u64 = 1 << 31;
    pub const ONE_STEP: u64 = 1 << 32;
    pub const STEPS: u64 = 0xffff * ONE_STEP;
    pub const ONE_PAYING_STEP: u64 = 1 << 48;

    pub fn slot(label: u64) -> usize {
        (label & SLOT) as usize
    }
}

/// The groups found in one pass, with each round's in order.
#[derive(Default)]
pub(super) struct Events {
    events: Vec<u64>,
    len: usize,
}

impl Events {
    /// For one vector of boards, none of which has more groups than cells.
    #[inline(always)]
    pub fn make_room(&mut self) {
        const MOST: usize = 8 * (MAX_SIDE * MAX_SIDE + 1);
        if self.events.len() < self.len + MOST {
            self.events.resize(2 * (self.len + MOST), 0);
        }
    }

    #[inline(always)]
    pub fn push<S: Simd>(&mut self, chosen: Which<S>, events: Lanes<S>) {
        packed::<S>(chosen, events)
            .store_slice(&mut self.events[self.len..self.len + Lanes::<S>::LEN]);
        self.len += chosen.to_bitmask().count_ones() as usize;
    }

    pub fn take(&mut self) -> &[u64] {
        &self.events[..mem::take(&mut self.len)]
    }
}
