//! What the vectors tell the scalar half of the kernel.

use std::mem;

use fearless_simd::prelude::*;

use super::planes::{Code, LaneMask, Lanes, packed};
use super::queue::{PADDED_SPINS, label};
use crate::game::board::Shape;
use crate::input::limits::MAX_LIST_ENTRIES;

/// A spin's end has its scatters in place of a size, and its multiplier gems from this bit on.
pub(super) const END_GEMS_SHIFT: u32 = label::CODE_SHIFT;

/// A spin's label with something that was found on its board.
#[derive(Clone, Copy)]
pub(super) struct Event(pub u64);

impl Event {
    /// How many bits a group's size, gem and shape take together.
    pub const GROUP_BITS: u32 = label::SHAPE_SHIFT + 3 - label::SIZE_SHIFT;

    /// A group's size, gem and shape as one number.
    pub fn group(self) -> u32 {
        (self.0 >> label::SIZE_SHIFT) as u32 % (1 << Self::GROUP_BITS)
    }

    /// The inverse of `group`, for an event of no spin.
    pub fn of_group(group: u32) -> Self {
        Self(u64::from(group) << label::SIZE_SHIFT)
    }

    pub fn slot(self) -> usize {
        label::slot(self.0)
    }

    /// The spin's steps so far, with the one that this event is part of.
    pub fn step(self) -> u16 {
        (self.0 >> label::STEPS_SHIFT) as u16
    }

    pub fn size(self) -> usize {
        (self.0 >> label::SIZE_SHIFT) as usize % 128
    }

    pub fn code(self) -> Code {
        Code((self.0 >> label::CODE_SHIFT) as usize % 16)
    }

    /// An index into `Shape::ALL`.
    pub fn shape(self) -> usize {
        const _: () = assert!(Shape::ALL.len() <= 8);
        (self.0 >> label::SHAPE_SHIFT) as usize % 8
    }

    pub fn multiplier_gems(self) -> usize {
        (self.0 >> END_GEMS_SHIFT) as usize % 128
    }
}

#[derive(Default)]
pub(super) struct Events {
    /// These three are from one pass, in which each spin took one step.
    pub drills: EventList,
    pub groups: EventList,
    pub clearing_scatters: EventList,
    /// For some of those groups, by index, their ways times their gems' factor. It is 0 or absent for a
    /// group without such gems.
    pub group_factors: Vec<u64>,
    /// From one pass. Each has the cells that effects touched as its size, and in place of cells a bit for
    /// each effect that fired.
    pub effects: EventList,
    /// The last boards whose scatters or multiplier gems matter, from the whole batch.
    pub ends: EventList,
}

/// It always has room for one event from each spin of a batch.
pub(super) struct EventList {
    events: Vec<u64>,
    /// Each event's cells, if the plan needs them.
    cells: Vec<u64>,
    len: usize,
}

impl Default for EventList {
    fn default() -> Self {
        Self { events: vec![0; PADDED_SPINS], cells: vec![0; PADDED_SPINS], len: 0 }
    }
}

/// The groups of one vector of boards, which are the last in their lists.
pub(super) struct GroupsFound<'a> {
    /// Those of paying gems and those of scatters, each with the index of its first.
    pub lists: [(&'a EventList, usize); 2],
}

impl GroupsFound<'_> {
    /// The paying gems' groups, each with its index and its cells.
    #[inline(always)]
    pub fn paying(&self) -> impl Iterator<Item = (usize, Event, u64)> {
        let (list, first) = self.lists[0];
        (first..).zip(list.since(first)).map(|(index, (event, cells))| (index, event, cells))
    }

    /// All the groups of the spin with this label.
    #[inline(always)]
    pub fn of(&self, label: u64) -> impl Iterator<Item = (Event, u64)> {
        let [paying, scatters] = self.lists.map(|(list, first)| list.since(first));
        paying.chain(scatters).filter(move |(event, _)| event.slot() == label::slot(label))
    }
}

impl EventList {
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.len
    }

    #[inline(always)]
    fn since(&self, first: usize) -> impl Iterator<Item = (Event, u64)> {
        let events = self.events[first..self.len].iter().map(|&event| Event(event));
        events.zip(self.cells[first..self.len].iter().copied())
    }

    /// For the groups of one vector of boards. No board has more than paylines can give.
    #[inline(always)]
    pub fn make_room(&mut self) {
        if self.events.len() < self.len + 8 * (MAX_LIST_ENTRIES + 1) {
            self.grow();
        }
    }

    #[cold]
    fn grow(&mut self) {
        self.events.resize(2 * self.events.len(), 0);
        self.cells.resize(self.events.len(), 0);
    }

    #[inline(always)]
    pub fn push<S: Simd>(&mut self, chosen: LaneMask<S>, events: Lanes<S>) {
        packed::<S>(chosen, events)
            .store_slice(&mut self.events[self.len..self.len + Lanes::<S>::LEN]);
        self.len += chosen.to_bitmask().count_ones() as usize;
    }

    /// Sets the cells of the events that the next `push` adds.
    #[inline(always)]
    pub fn set_cells<S: Simd>(&mut self, chosen: LaneMask<S>, cells: Lanes<S>) {
        packed::<S>(chosen, cells)
            .store_slice(&mut self.cells[self.len..self.len + Lanes::<S>::LEN]);
    }

    /// Empties the list, and gives its events with their cells.
    pub fn take(&mut self) -> impl Iterator<Item = (Event, &u64)> + Clone {
        let len = mem::take(&mut self.len);
        self.events[..len].iter().map(|&event| Event(event)).zip(&self.cells[..len])
    }
}
