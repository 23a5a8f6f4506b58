//! Small tables that count alike groups and rounds. A tally takes much longer to add one, but can add
//! any number at once.

use std::mem;

use super::events::Event;
use super::plan::Plan;
use crate::math::tally::{Tally, WinCounts};

/// A prime, so that keys which are all multiples of a round number still spread over a table.
const COUNTERS: usize = 4093;

/// Rounds counted by their pay.
pub(super) struct PayCounters(Box<[(u64, u64); COUNTERS]>);

impl Default for PayCounters {
    fn default() -> Self {
        Self(Box::new([(0, 0); COUNTERS]))
    }
}

impl PayCounters {
    #[inline(always)]
    pub fn add(&mut self, pay: u64, tally: &mut Tally) {
        let (counted_pay, count) = &mut self.0[(pay as u32 % COUNTERS as u32) as usize];
        if *counted_pay != pay {
            Self::evict(mem::replace(counted_pay, pay), mem::take(count), tally);
        }
        *count += 1;
    }

    #[cold]
    fn evict(pay: u64, count: u64, tally: &mut Tally) {
        if count > 0 {
            tally.add_pays(pay, count);
        }
    }

    pub fn move_into(&mut self, tally: &mut Tally) {
        for (pay, count) in self.0.iter_mut().filter(|(_, count)| *count > 0) {
            tally.add_pays(*pay, mem::take(count));
        }
    }
}

/// The groups of one plan, counted by all that sets their pay when their cells do not matter.
pub(super) struct GroupCounters {
    table: [GroupCounter; COUNTERS],
    in_use: Vec<usize>,
}

#[derive(Clone, Copy, Default)]
struct GroupCounter {
    /// The group's depth above its size, gem and shape. It is 0 for a counter that is not in use.
    key: u32,
    pay: u64,
    count: u64,
}

impl Default for GroupCounters {
    fn default() -> Self {
        Self { table: [GroupCounter::default(); COUNTERS], in_use: Vec::new() }
    }
}

impl GroupCounters {
    /// Counts a group that follows `depth` paying steps, and gives its pay.
    #[inline(always)]
    pub fn add(
        &mut self,
        plan: &Plan,
        event: Event,
        depth: usize,
        counts: &mut WinCounts<'_>,
    ) -> u64 {
        let key = (depth as u32) << Event::GROUP_BITS | event.group();
        let index = (key % COUNTERS as u32) as usize;
        if self.table[index].key != key {
            self.reassign(plan, index, key, counts);
        }
        self.table[index].count += 1;
        self.table[index].pay
    }

    #[cold]
    #[inline(never)]
    fn reassign(&mut self, plan: &Plan, index: usize, key: u32, counts: &mut WinCounts<'_>) {
        let (event, depth) = split(key);
        let pay = plan.group_pay(event, depth, 1);
        match mem::replace(&mut self.table[index], GroupCounter { key, pay, count: 0 }) {
            GroupCounter { key: 0, .. } => self.in_use.push(index),
            before => before.add_to(plan, counts),
        }
    }

    /// Empties the table. It holds the pays of one plan, so empty it before another plan uses it.
    pub fn move_into(&mut self, plan: &Plan, mut counts: WinCounts<'_>) {
        for index in self.in_use.drain(..) {
            mem::take(&mut self.table[index]).add_to(plan, &mut counts);
        }
    }
}

impl GroupCounter {
    fn add_to(self, plan: &Plan, counts: &mut WinCounts<'_>) {
        let (event, depth) = split(self.key);
        let shape = plan.has_shapes.then_some(event.shape());
        counts.add_groups(
            plan.codes.base(event.code()),
            event.size(),
            shape,
            depth,
            self.pay,
            self.count,
        );
    }
}

fn split(key: u32) -> (Event, usize) {
    (Event::of_group(key % (1 << Event::GROUP_BITS)), (key >> Event::GROUP_BITS) as usize)
}
